//! Runs an elementwise function on small arrays with no promotion, formula or plan.
//!
//! That work takes several times as long as the arithmetic on a few hundred elements, and its
//! outcome depends only on the dtype. So each function does it once for each.

use std::sync::OnceLock;

use arrax_base::kernel::Expr;
use arrax_cpu::{SingleLoop, Stretch};

use super::{interrupt, launch::LARGE_WORK, with_locks};
use crate::{Array, DType, Operand, Result, array::Meta};

/// A loop, and the dtype of its result.
type TypedLoop = (SingleLoop, DType);

/// For each dtype of operands, one function's loop, if it is one loop.
pub(crate) struct Shortcut([OnceLock<Option<Box<TypedLoop>>>; DType::ALL.len()]);

/// A shortcut that belongs to the place where this is written.
macro_rules! shortcut {
    () => {{
        static SHORTCUT: $crate::dispatch::Shortcut = $crate::dispatch::Shortcut::new();
        &SHORTCUT
    }};
}
pub(crate) use shortcut;

impl Shortcut {
    pub const fn new() -> Self {
        Self([const { OnceLock::new() }; DType::ALL.len()])
    }

    /// The result for one or two operands, if they are contiguous arrays of one shape and dtype,
    /// or single values of that dtype. `formula` gives the expression for arrays of a dtype.
    pub fn try_run(
        &self,
        operands: &[Operand<'_>],
        formula: &dyn Fn(DType) -> Option<Expr>,
    ) -> Option<Result<Array>> {
        let (model, other, is_model_first) = match operands {
            [Operand::Array(x)] => (&**x, None, true),
            [Operand::Array(a), b] if b.array().is_none_or(|b| b.ndim() <= a.ndim()) => {
                (&**a, Some(b), true)
            }
            [a, Operand::Array(b)] => (&**b, Some(a), false),
            _ => return None,
        };
        let (dtype, len) = (model.dtype(), model.size());
        if !is_a_run(model) || len >= LARGE_WORK {
            return None;
        }
        let &(ref function, result_dtype) = self.for_dtype(dtype, formula)?;
        let own = Stretch { start: first_element(model), is_repeated: false };
        let number;
        let (second, second_array) = match other {
            _ if len > function.longest() => return None,
            None => (own, model),
            Some(Operand::Array(array)) => {
                let is_repeated = array.ndim() == 0;
                let fits = is_repeated || array.shape().iter().eq(model.shape());
                let is_alike = array.dtype() == dtype && array.device() == model.device();
                (fits && is_alike && is_a_run(array)).then_some(())?;
                (Stretch { start: first_element(array), is_repeated }, &**array)
            }
            Some(Operand::Scalar(value)) => {
                (value.promote(dtype) == dtype && value.check_fits(dtype).is_ok()).then_some(())?;
                number = u128::from_ne_bytes(value.to_bytes(dtype));
                (Stretch { start: (&raw const number).cast(), is_repeated: true }, model)
            }
        };
        if let Err(interruption) = interrupt::count_kernel() {
            return Some(Err(interruption));
        }
        let (a, b) = if is_model_first { (own, second) } else { (second, own) };
        let result = Meta::new(model.shape(), result_dtype, model.device()).and_then(Array::uninit);
        Some(result.map(|result| {
            // SAFETY: the inputs are runs of the loop's dtype as just checked, and are locked. The
            // result is new and has the model's size.
            with_locks(&[model, second_array], &[], || unsafe {
                function.run(a, b, result.storage().pointer(), len);
            });
            result.into_scalar()
        }))
    }

    #[inline(always)]
    fn for_dtype(
        &self,
        dtype: DType,
        formula: &dyn Fn(DType) -> Option<Expr>,
    ) -> Option<&(SingleLoop, DType)> {
        let find = || {
            let expr = formula(dtype)?;
            Some(Box::new((SingleLoop::of(&expr)?, expr.dtype())))
        };
        let known = &self.0[dtype as usize];
        known.get().unwrap_or_else(|| initialize(known, &find)).as_deref()
    }
}

/// A fork waits for this as for a kernel, or the child could wait for it forever.
#[cold]
fn initialize<'a, T>(place: &'a OnceLock<T>, value: &dyn Fn() -> T) -> &'a T {
    let value = value();
    with_locks(&[], &[], || place.get_or_init(|| value))
}

#[inline(always)]
fn is_a_run(array: &Array) -> bool {
    array.is_ordinary() && !array.is_weak() && array.layout().is_contiguous()
}

#[inline(always)]
fn first_element(array: &Array) -> *const u8 {
    array.storage().pointer().wrapping_add(array.layout().offset() * array.dtype().size())
}
