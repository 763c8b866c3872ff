use arrax_base::kernel::{Binary, Reduction};

use super::{Mapping, Over, fold::Fold};
use crate::{
    Array, Axes, Axis, DType, Result, Scalar, op,
    ops::{deliver, elementwise::Formula},
};

macro_rules! extremes {
    ($($which:literal: $name:ident | $alias:literal => $function:ident, $position:ident => $reduction:ident;)+) => {$(
        #[doc = concat!(" The ", $which, " element over some axes, or all.")]
        ///
        /// NaN wins, and tied elements share the gradient. `initial` is one more candidate, which
        /// an empty axis needs, and so does `where`.
        #[op(method, alias = $alias)]
        pub fn $name(
            a: &Array,
            #[default] axis: Axes,
            #[option] out: Option<&Array>,
            #[option(false)] keepdims: bool,
            #[option] initial: Option<Scalar>,
            #[option] where_: Option<&Array>,
        ) -> Result<Array> {
            Fold { axis, dtype: a.dtype(), out, keepdims, initial, mask: where_ }.apply(a, Binary::$function)
        }

        #[doc = concat!(" The position of the first NaN, or else of the first ", $which, " element,")]
        /// along an axis or in the flattened array.
        #[op(method)]
        pub fn $position(
            a: &Array,
            #[default] axis: Axis,
            #[option] out: Option<&Array>,
            #[option(false)] keepdims: bool,
        ) -> Result<Array> {
            deliver(locate(a, axis, keepdims, Reduction::$reduction, |element| element)?, out)
        }
    )+};
}

extremes! {
    "greatest": max | "amax" => Maximum, argmax => ArgMax;
    "least": min | "amin" => Minimum, argmin => ArgMin;
}

pub(super) fn locate(
    a: &Array,
    axis: Axis,
    keepdims: bool,
    reduction: Reduction,
    term: Mapping,
) -> Result<Array> {
    let formula = Formula::default();
    let terms =
        term(formula.stored(a).cast(if a.dtype().is_bool() { DType::UInt8 } else { a.dtype() }));
    Over::new(a, &axis.into(), keepdims)?
        .reduce(&formula, terms, reduction, None, &|position| position)
}
