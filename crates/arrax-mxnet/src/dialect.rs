//! Where MXNet's programs count on something other than NumPy's meaning.
//!
//! The rule for dtypes is that `float64` never appears unasked: new arrays are `float32`, and a
//! result is no wider than the floating-point arrays that it came from. What MXNet gets wrong, such
//! as truncating a factor of 0.5 beside integers, is not imitated.

mod values;

use std::{
    cell::Cell,
    collections::HashMap,
    sync::{
        LazyLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use arrax::{
    Array, DType, Device, Result, Scalar,
    table::{self, Value},
};

pub use self::values::{get_item, set_item};

/// The dtype of new arrays, and of fractions that come from integers.
pub const FLOAT: DType = DType::Float32;

/// Operators that make [`FLOAT`] unless they are given a dtype or a wider array.
const MAKERS: &str = "arange bartlett blackman empty eye geomspace hamming hanning identity kaiser \
                      linspace logspace ones tri zeros";
/// Operators that make [`FLOAT`] of numbers and lists, and keep the dtype of an array.
const CONVERTERS: &str = "array asarray full";
/// The samplers whose draws are not [`FLOAT`].
const COUNTERS: &str = "binomial geometric hypergeometric integers logseries multinomial \
                        negative_binomial poisson randint zipf";
/// Operators whose purpose is to give their argument, or a view of it.
const VIEWERS: &str = "as_strided asarray asarray_chkfinite ascontiguousarray asfortranarray imag \
                       real reinterpret sliding_window_view";

/// An operator of arrax, with the dialect's dtypes.
pub struct Function {
    /// The name that Python gives it: `np.add`, `np.linalg.norm`, `npx.relu`.
    pub name: &'static str,
    /// The operator itself.
    pub operator: &'static table::Operator,
    /// Its parameters.
    pub parameters: Vec<table::Parameter>,
    fills_dtype: Option<Filling>,
    gives_views: bool,
    /// Where the parameters are that the dialect looks at.
    dtype_slot: Option<usize>,
    out_slot: Option<usize>,
    copy_slot: Option<usize>,
    indices_slot: Option<usize>,
}

#[derive(Clone, Copy)]
enum Filling {
    Float,
    FloatUnlessArray,
    Fixed(DType),
}

static FUNCTIONS: LazyLock<HashMap<&str, Function>> = LazyLock::new(|| {
    let public = table::operators().filter(|operator| operator.namespace() != "internal");
    let named = public.flat_map(|operator| {
        let names = operator.aliases.iter().chain([&operator.name]);
        names.map(move |name| Function::new(operator, name))
    });
    named.map(|function| (function.name, function)).collect()
});

/// The function for an operator of arrax. Those that stand for syntax have none.
pub fn function_for(operator: &table::Operator) -> Option<&'static Function> {
    functions().find(|function| std::ptr::eq(function.operator, operator))
}

/// The function of this [name](Function::name).
pub fn function(name: &str) -> Option<&'static Function> {
    FUNCTIONS.get(name)
}

/// Every function, in no particular order.
pub fn functions() -> impl Iterator<Item = &'static Function> {
    FUNCTIONS.values()
}

impl Function {
    fn new(operator: &'static table::Operator, name: &str) -> Self {
        let is_among = |names: &str| names.split(' ').any(|name| name == operator.name);
        let fills_dtype = match operator.namespace() {
            "" if is_among(MAKERS) => Some(Filling::Float),
            "" if is_among(CONVERTERS) => Some(Filling::FloatUnlessArray),
            "" if operator.name == "indices" => Some(Filling::Fixed(DType::Int32)),
            "sparse" if operator.name == "zeros" => Some(Filling::Float),
            "" if operator.name == "astype" => Some(Filling::Fixed(DType::Float64)),
            "random" if !is_among(COUNTERS) => Some(Filling::Float),
            _ => None,
        };
        let name = match operator.namespace() {
            "" => format!("np.{name}"),
            inner @ ("fft" | "linalg" | "random" | "stride_tricks" | "ufunc") => {
                format!("np.{inner}.{name}")
            }
            outer => format!("{outer}.{name}"),
        };
        let parameters = (operator.parameters)();
        let slot = |keyword| parameters.iter().position(|known| known.name == keyword);
        Self {
            name: name.leak(),
            operator,
            fills_dtype,
            gives_views: is_among(VIEWERS),
            dtype_slot: slot("dtype"),
            out_slot: slot("out"),
            copy_slot: slot("copy"),
            indices_slot: slot("indices").filter(|_| operator.name.starts_with("take")),
            parameters,
        }
    }

    /// The position of the parameter with this keyword.
    pub fn slot(&self, keyword: &str) -> Option<usize> {
        self.parameters
            .iter()
            .position(|known| known.name == keyword || known.alias == Some(keyword))
    }

    /// The dtype that the dialect gives a call that names none, from those of its array arguments.
    pub fn default_dtype(&self, arrays: &[DType]) -> Option<DType> {
        match self.fills_dtype? {
            Filling::Float => Some(widest_inexact(arrays).unwrap_or(FLOAT)),
            Filling::FloatUnlessArray => arrays.is_empty().then_some(FLOAT),
            Filling::Fixed(dtype) => Some(dtype),
        }
    }

    /// Calls the operator with one slot for each parameter, as [`table::Operator::call`] does.
    pub fn call(&self, slots: &mut [Option<Value>]) -> Result<Value> {
        if let Some(indices) = self.indices_slot.and_then(|at| slots.get_mut(at)?.as_mut()) {
            values::truncate(indices)?;
        }
        if given(slots, self.dtype_slot).or(given(slots, self.out_slot)).is_some() {
            return self.operator.call(slots);
        }
        let deciding = self.deciding_dtype(slots);
        let dtype_slot = self.dtype_slot.filter(|&at| at < slots.len());
        if let (Some(at), Some(dtype)) = (dtype_slot, self.default_dtype(deciding.as_slice())) {
            slots[at] = Some(Value::DType(dtype));
            return self.operator.call(slots);
        }

        let mut result = self.operator.call(slots)?;
        // NumPy takes the sine of a byte in `float16`, and no cast brings back what that loses.
        let is_coarse = values::inspect(&result, Array::dtype) == Some(DType::Float16);
        if is_coarse && !deciding.is_some_and(DType::is_inexact) {
            slots.iter_mut().flatten().try_for_each(|value| values::recast(value, |_| FLOAT))?;
            result = self.operator.call(slots)?;
        }
        values::recast(&mut result, |natural| result_dtype(natural, deciding.as_slice()))?;
        Ok(result)
    }

    /// As [`Self::call`], but no result shares memory with an argument unless that is asked for.
    pub fn call_unshared(&self, slots: &mut [Option<Value>]) -> Result<Value> {
        let copy = self.copy_slot.and_then(|at| slots.get(at)?.as_ref());
        let may_share = self.gives_views
            || given(slots, self.out_slot).is_some()
            || matches!(copy, Some(Value::None | Value::Scalar(Scalar::Bool(false))));
        let mut result = self.call(slots)?;
        if !may_share {
            values::unshare(&mut result, slots)?;
        }
        Ok(result)
    }

    /// The widest inexact dtype of the arrays among the arguments, or else that of any of them.
    fn deciding_dtype(&self, slots: &[Option<Value>]) -> Option<DType> {
        let mut deciding = None::<DType>;
        let mut note = |value: &Value| {
            let own = values::inspect(value, |x| (!x.is_weak()).then(|| x.dtype())).flatten();
            deciding = match deciding.zip(own) {
                Some((known, own)) => widest_inexact(&[known, own]).or(Some(own)),
                None => deciding.or(own),
            };
        };
        for value in slots.iter().flatten() {
            // To a converter a list is numbers, even if its items are arrays.
            match self.fills_dtype {
                Some(Filling::FloatUnlessArray) => note(value),
                _ => value.for_each_leaf(&mut note),
            }
        }
        deciding
    }
}

/// The argument in a slot, unless it was left out or is `None`.
fn given(slots: &[Option<Value>], at: Option<usize>) -> Option<&Value> {
    slots.get(at?)?.as_ref().filter(|value| !matches!(value, Value::None))
}

/// The dialect's dtype for a result to which NumPy gives `natural`, from those of the arrays that
/// went in.
pub fn result_dtype(natural: DType, arrays: &[DType]) -> DType {
    let precision = || widest_inexact(arrays).unwrap_or(FLOAT).real();
    match natural {
        DType::Float64 => precision(),
        DType::Complex128 => precision().promote(DType::Complex64),
        other => other,
    }
}

fn widest_inexact(dtypes: &[DType]) -> Option<DType> {
    dtypes.iter().copied().filter(|dtype| dtype.is_inexact()).reduce(DType::promote)
}

/// The array itself if it has the dtype already.
pub(crate) fn cast(array: &Array, dtype: DType) -> Result<Array> {
    if array.dtype() == dtype { Ok(array.clone()) } else { array.astype(dtype) }
}

/// An array that can stand between brackets: MXNet truncates floating-point indices.
pub fn index(array: &Array) -> Result<Array> {
    if array.dtype().is_float() { array.detach().astype(DType::Int64) } else { Ok(array.clone()) }
}

/// A result that can be written to without changing any of `inputs`: MXNet's operators never give
/// views.
pub fn unshared(result: Array, inputs: &[Array]) -> Result<Array> {
    if !result.is_writable() || shares_memory(&result, inputs)? {
        result.copy()
    } else {
        Ok(result)
    }
}

pub(crate) fn shares_memory<'a>(
    array: &Array,
    others: impl IntoIterator<Item = &'a Array>,
) -> Result<bool> {
    let shares = |other| Ok(array.is(other) || arrax::may_share_memory(array, other)?);
    others
        .into_iter()
        .try_fold(false, |is_shared, other| if is_shared { Ok(true) } else { shares(other) })
}

/// The device that MXNet writes as `cpu(0)` or `gpu(1)`. Arrax's own names are accepted too.
pub fn device(context: &str) -> Result<Device> {
    match context.trim_end_matches(')').split_once('(').unwrap_or((context, "0")) {
        ("cpu", "-1") | ("cpu_shared", _) => Ok(Device::Cpu),
        ("cpu_pinned", _) => Ok(Device::Pinned),
        ("cpu", number) => format!("cpu:{number}").parse(),
        ("gpu", number) => format!("cuda:{number}").parse(),
        _ => context.parse(),
    }
}

static IS_NUMPY_SHAPE: AtomicBool = AtomicBool::new(false);
thread_local!(static IS_NUMPY_SHAPE_HERE: Cell<Option<bool>> = const { Cell::new(None) });

/// Whether arrays may have no axes. If not, as at first, a classic operator such as `sum` gives
/// shape `(1,)` in their place.
pub fn is_numpy_shape() -> bool {
    IS_NUMPY_SHAPE_HERE.get().unwrap_or_else(|| IS_NUMPY_SHAPE.load(Relaxed))
}

/// Sets [`is_numpy_shape`] for threads that have no setting of their own, and gives what it was.
pub fn set_numpy_shape(is_on: bool) -> bool {
    IS_NUMPY_SHAPE.swap(is_on, Relaxed)
}

/// Gives this thread its own setting of [`is_numpy_shape`], or none, and returns the earlier one.
pub fn set_numpy_shape_here(setting: Option<bool>) -> Option<bool> {
    IS_NUMPY_SHAPE_HERE.replace(setting)
}
