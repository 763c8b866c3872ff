//! Sums, products and their logical kin.

use arrax_base::kernel::{Binary, Reduction};

use super::{Mapping, Over};
use crate::{
    Array, Axes, DType, Result, Scalar, error, op,
    ops::{deliver, elementwise::Formula},
};

/// The arguments that all folds share.
pub(crate) struct Fold<'a> {
    pub axis: Axes,
    pub dtype: DType,
    pub out: Option<&'a Array>,
    pub keepdims: bool,
    pub initial: Option<Scalar>,
    pub mask: Option<&'a Array>,
}

impl Fold<'_> {
    /// Folds an array, cast to `dtype`, with a reorderable function.
    pub fn apply(&self, a: &Array, function: Binary) -> Result<Array> {
        self.apply_to(a, function, |element| element)
    }

    /// As [`Self::apply`], for a function of each element.
    pub fn apply_to(&self, a: &Array, function: Binary, term: Mapping) -> Result<Array> {
        let (over, formula, dtype) =
            (Over::new(a, &self.axis, self.keepdims)?, Formula::default(), self.dtype);
        self.initial.map_or(Ok(()), |initial| initial.check_fits(dtype))?;
        // Where there is no identity, as for a maximum, repeating the initial value does no harm.
        let neutral = identity_of(function).or(self.initial);
        let mut terms = term(formula.input(a)).cast(dtype);
        if let Some(mask) = self.mask {
            let neutral =
                neutral.ok_or_else(|| error!(Value, "`where` needs `initial` as well"))?;
            terms = over.mask(&formula, mask)?.select(terms, neutral);
        }
        let reduction = Reduction::Fold(function.on(dtype));
        let result = over.reduce(&formula, terms, reduction, neutral, &|total| {
            self.initial.map_or(total, |initial| total.binary(function, initial)).stored_as(dtype)
        })?;
        deliver(result, self.out)
    }
}

/// The value that changes nothing when folded in.
pub(crate) fn identity_of(function: Binary) -> Option<Scalar> {
    match function {
        Binary::Add | Binary::Or | Binary::Xor | Binary::Hypot | Binary::Gcd => Some(0.into()),
        Binary::Multiply => Some(1.into()),
        Binary::And => Some((-1).into()),
        Binary::LogAddExp | Binary::LogAddExp2 => Some(f64::NEG_INFINITY.into()),
        _ => None,
    }
}

/// The dtype of a sum: the one asked for, or else one that holds both the terms and `out`.
pub(crate) fn accumulator(a: &Array, dtype: Option<DType>, out: Option<&Array>) -> DType {
    dtype.unwrap_or_else(|| match out {
        Some(out) if out.dtype().kind() >= a.dtype().kind() => a.dtype().promote(out.dtype()),
        _ => a.dtype().accumulator(),
    })
}

macro_rules! accumulations {
    ($($(#[doc = $doc:expr])+ $name:ident => $function:ident;)+) => {$(
        $(#[doc = $doc])+
        ///
        /// Booleans and integers widen to 64 bits unless `dtype` is given. `initial` is one more
        /// term, and only terms where `where` is true count. `keepdims` leaves the reduced axes in
        /// the result, with extent 1.
        #[op(method)]
        pub fn $name(
            a: &Array,
            #[default] axis: Axes,
            #[option] dtype: Option<DType>,
            #[option] out: Option<&Array>,
            #[option(false)] keepdims: bool,
            #[option] initial: Option<Scalar>,
            #[option] where_: Option<&Array>,
        ) -> Result<Array> {
            let dtype = accumulator(a, dtype, out);
            Fold { axis, dtype, out, keepdims, initial, mask: where_ }.apply(a, Binary::$function)
        }
    )+};
}

accumulations! {
    /// The sum over some axes, or all. Its rounding error grows with the logarithm of the count.
    sum => Add;
    /// The product over some axes, or all.
    prod => Multiply;
}

macro_rules! quantifiers {
    ($($(#[doc = $doc:expr])+ $name:ident => $function:ident;)+) => {$(
        $(#[doc = $doc])+
        #[op(method)]
        pub fn $name(
            a: &Array,
            #[default] axis: Axes,
            #[option] out: Option<&Array>,
            #[option(false)] keepdims: bool,
            #[option] where_: Option<&Array>,
        ) -> Result<Array> {
            Fold { axis, dtype: DType::Bool, out, keepdims, initial: None, mask: where_ }.apply(a, Binary::$function)
        }
    )+};
}

quantifiers! {
    /// Whether every element over some axes, or all, differs from zero.
    all => And;
    /// Whether some element over some axes, or all, differs from zero.
    any => Or;
}

/// How many elements over some axes, or all, differ from zero.
#[op]
pub fn count_nonzero(
    a: &Array,
    #[default] axis: Axes,
    #[option(false)] keepdims: bool,
) -> Result<Array> {
    let count = Fold { axis, dtype: DType::Int64, out: None, keepdims, initial: None, mask: None };
    count.apply_to(a, Binary::Add, |element| element.truth())
}
