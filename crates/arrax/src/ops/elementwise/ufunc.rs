//! What NumPy's elementwise functions share: promotion, and `out`, `where`, `casting` and `dtype`.

use arrax_base::{Kinds, kernel::Expr};
use smallvec::SmallVec;

use super::{Formula, Term};
use crate::{
    Array, Casting, DType, Device, Operand, Order, Result, array::Meta, bail, dispatch::Shortcut,
    ensure, ops::check_cast,
};

/// How the dtype that a function works in follows from its operands.
#[derive(Clone, Copy)]
pub(crate) enum Rule {
    /// Their common dtype, which must be of these kinds.
    Within(Kinds),
    /// As `Within`, with booleans counting as `int8`.
    Counting(Kinds),
    /// The narrowest inexact dtype that holds each of them, which must be of these kinds.
    Inexact(Kinds),
    /// Their common dtype if it is inexact, and otherwise `float64`.
    Quotient,
}

impl Rule {
    pub const ANY: Self = Self::Within(Kinds::ALL);
    pub const NUMBER: Self = Self::Within(Kinds::NUMBER);
    pub const BITS: Self = Self::Within(Kinds::BITS);
    pub const INEXACT: Self = Self::Inexact(Kinds::INEXACT);
    pub const FLOAT: Self = Self::Inexact(Kinds::FLOAT);

    #[inline]
    pub fn resolve(self, operands: &[Operand<'_>]) -> Result<DType> {
        let common = Operand::common_dtype(operands);
        self.check(match self {
            Self::Counting(_) if common.is_bool() => DType::Int8,
            Self::Inexact(_) if !common.is_inexact() => {
                let lifted = |dtype| {
                    operands
                        .iter()
                        .filter_map(Operand::scalar)
                        .fold(dtype, |dtype, x| x.promote(dtype))
                };
                let arrays = operands.iter().filter_map(Operand::array);
                arrays
                    .map(|x| lifted(x.dtype()).inexact())
                    .reduce(DType::promote)
                    .unwrap_or(common.inexact())
            }
            Self::Quotient => common.quotient(),
            _ => common,
        })
    }

    #[inline]
    pub fn check(self, dtype: DType) -> Result<DType> {
        let kinds = match self {
            Self::Within(kinds) | Self::Counting(kinds) | Self::Inexact(kinds) => kinds,
            Self::Quotient => Kinds::INEXACT,
        };
        ensure!(kinds.has(dtype), Type, "{dtype} is not supported; the dtype must be {kinds}");
        Ok(dtype)
    }
}

type Body<'a> = &'a dyn for<'e> Fn(&[Term<'e>]) -> Term<'e>;

/// The expression for `count` arrays of one dtype, if the function works in that dtype as it is.
fn of_alike(count: usize, dtype: DType, rule: Rule, body: Body<'_>) -> Option<Expr> {
    let model = Array::placeholder(Meta::new(&[], dtype, Device::Meta).ok()?, false);
    let is_unconverted =
        rule.resolve(&[(&model).into()]).ok()? == dtype && dtype.computed() == dtype;
    is_unconverted.then(|| {
        let formula = Formula::default();
        let terms: Vec<_> = (0..count).map(|_| formula.input(&model)).collect();
        formula.expr(body(&terms))
    })
}

/// The options of one call of an elementwise function.
#[derive(Clone, Copy)]
pub(crate) struct Ufunc<'a> {
    pub out: Option<&'a Array>,
    pub mask: Option<&'a Array>,
    pub casting: Casting,
    pub order: Order,
    pub dtype: Option<DType>,
}

impl Default for Ufunc<'_> {
    fn default() -> Self {
        Self { out: None, mask: None, casting: Casting::SameKind, order: Order::K, dtype: None }
    }
}

impl Ufunc<'_> {
    /// Evaluates `body` on the operands, converted to the dtype that `rule` gives.
    ///
    /// A result in the dtype that the arithmetic was done in is rounded to that dtype.
    #[inline]
    pub fn apply<const N: usize>(
        &self,
        operands: [Operand<'_>; N],
        rule: Rule,
        body: impl for<'e> Fn([Term<'e>; N]) -> Term<'e>,
    ) -> Result<Array> {
        self.apply_to_list(&operands, rule, &|terms| body(std::array::from_fn(|i| terms[i])))
    }

    /// As [`Self::apply`], for a function that always has this rule and this body, which does not
    /// look at the values of constants. It takes the function's shortcut where that gives the same.
    #[inline]
    pub fn apply_fixed<const N: usize>(
        &self,
        shortcut: &Shortcut,
        operands: [Operand<'_>; N],
        rule: Rule,
        body: impl for<'e> Fn([Term<'e>; N]) -> Term<'e>,
    ) -> Result<Array> {
        let body: Body<'_> = &|terms| body(std::array::from_fn(|i| terms[i]));
        if let Self { out: None, mask: None, order: Order::K, dtype: None, .. } = self
            && let Some(result) =
                shortcut.try_run(&operands, &|dtype| of_alike(N, dtype, rule, body))
        {
            return result;
        }
        self.apply_to_list(&operands, rule, body)
    }

    /// [`Self::apply`] for any number of operands.
    pub fn apply_to_list(
        &self,
        operands: &[Operand<'_>],
        rule: Rule,
        body: Body<'_>,
    ) -> Result<Array> {
        let dtype = self.working_dtype(operands, rule)?;
        let formula = Formula::default();
        let mut terms = SmallVec::<[Term<'_>; 4]>::new();
        for operand in operands {
            self.check_operand(operand, dtype)?;
            terms.push(formula.operand(operand, dtype)?);
        }
        let result = body(&terms);
        let is_rounded = dtype != dtype.computed() && result.dtype() == dtype.computed();
        self.finish(&formula, if is_rounded { result.stored_as(dtype) } else { result })
    }

    /// The dtype that was asked for, or else the one that `rule` gives.
    #[inline]
    pub fn working_dtype(&self, operands: &[Operand<'_>], rule: Rule) -> Result<DType> {
        self.dtype.map_or_else(|| rule.resolve(operands), |dtype| rule.check(dtype))
    }

    #[inline]
    pub(super) fn check_operand(&self, operand: &Operand<'_>, dtype: DType) -> Result<()> {
        let own = match operand {
            Operand::Array(array) => array.dtype(),
            Operand::Scalar(value) => value.promote(dtype),
        };
        if own == dtype { Ok(()) } else { check_cast("an operand", own, dtype, self.casting) }
    }

    /// Evaluates a finished formula as `out`, `where` and `order` ask.
    #[inline]
    pub fn finish<'f>(&'f self, formula: &Formula<'f>, result: Term<'_>) -> Result<Array> {
        if let (None, None, Order::K) = (self.out, self.mask, self.order) {
            return formula.evaluate(result).map(Array::into_scalar);
        }
        let mask = self.mask.map(|mask| match mask.dtype() {
            DType::Bool => Ok(formula.input(mask)),
            other => bail!(Type, "`where` must be boolean, not {other}"),
        });
        let mask = mask.transpose()?;
        let Some(out) = self.out else {
            let result = mask.map_or(result, |mask| mask.select(result, 0));
            let array = formula.evaluate(result)?;
            return Ok(array
                .astype_with(array.dtype())
                .order(self.order)
                .copy(false)
                .run()?
                .into_scalar());
        };
        check_cast("the result", result.dtype(), out.dtype(), self.casting)?;
        let result = result.stored_as(out.dtype());
        formula.evaluate_into(
            mask.map_or(result, |mask| mask.select(result, formula.stored(out))),
            out,
        )?;
        Ok(out.clone())
    }
}

/// Defines elementwise operators with NumPy's ufunc options, one to a row.
///
/// `name(operands): rule => term;` is the short form. `name(operands); ufunc => result;` gives
/// the body the options and the operands as they came. Only that may look at a constant's value.
macro_rules! ufuncs {
    ($(
        $(#[doc = $doc:expr])*
        $name:ident $(| $alias:literal)* ($($x:ident),+) $(: $rule:expr)? $(; $ufunc:ident)? => $body:expr;
    )+) => {$(
        $(#[doc = $doc])*
        ///
        /// The result goes to `out` if that is given, and only where `where` is true. `dtype` is
        /// the dtype to work in, and `casting` limits the conversions to and from it.
        #[$crate::op(elementwise $(, alias = $alias)*)]
        pub fn $name(
            $($x: $crate::Operand<'_>,)+
            #[option] out: Option<&$crate::Array>,
            #[option] where_: Option<&$crate::Array>,
            #[option($crate::Casting::SameKind)] casting: $crate::Casting,
            #[option($crate::Order::K)] order: $crate::Order,
            #[option] dtype: Option<$crate::DType>,
        ) -> $crate::Result<$crate::Array> {
            let ufunc = $crate::ops::elementwise::Ufunc { out, mask: where_, casting, order, dtype };
            $crate::ops::elementwise::ufuncs!(@body ufunc ($($x),+) $(: $rule)? $(; $ufunc)? => $body)
        }
    )+};
    (@body $options:ident ($($x:ident),+): $rule:expr => $body:expr) => {
        $options.apply_fixed($crate::dispatch::shortcut!(), [$($x),+], $rule, |[$($x),+]| $body)
    };
    (@body $options:ident ($($x:ident),+); $ufunc:ident => $body:expr) => {{
        let $ufunc = $options;
        $body
    }};
}
pub(crate) use ufuncs;
