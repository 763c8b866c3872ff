//! Reductions and scans that pass over NaN, which gets a gradient of 0.

use arrax_base::kernel::{Binary, Reduction};

use super::{
    extremes::locate,
    fold::{Fold, accumulator},
    moments::Average,
};
use crate::{
    Array, Axes, Axis, DType, Result, Scalar, error, op,
    ops::{
        deliver,
        elementwise::{Term, map},
        scan::scan,
    },
};

fn replace_nan(x: Term<'_>, replacement: f64) -> Term<'_> {
    if x.dtype().is_inexact() { x.unless(x.is_nan(), replacement) } else { x }
}

macro_rules! accumulations {
    ($($plain:ident, $running:ident: $name:ident, $scan:ident => $function:ident, $identity:literal;)+) => {$(
        #[doc = concat!(" [`", stringify!($plain), "`](crate::", stringify!($plain), ") of the elements that are not NaN.")]
        #[op]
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
            let fold = Fold { axis, dtype, out, keepdims, initial, mask: where_ };
            fold.apply_to(a, Binary::$function, |x| replace_nan(x, $identity))
        }

        #[doc = concat!(" [`", stringify!($running), "`](crate::", stringify!($running), ") with NaN taken as ", $identity, ".")]
        #[op]
        pub fn $scan(
            a: &Array,
            #[default] axis: Axis,
            #[option] dtype: Option<DType>,
            #[option] out: Option<&Array>,
        ) -> Result<Array> {
            let numbers = map([a], a.dtype(), |[x]| replace_nan(x, $identity))?;
            let (x, axis) = axis.resolve(&numbers)?;
            deliver(scan(&x, Binary::$function, axis, accumulator(a, dtype, out))?, out)
        }
    )+};
}

accumulations! {
    sum, cumsum: nansum, nancumsum => Add, 0.0;
    prod, cumprod: nanprod, nancumprod => Multiply, 1.0;
}

macro_rules! extremes {
    ($($which:literal: $name:ident => $function:ident, $position:ident => $reduction:ident, $worst:expr;)+) => {$(
        #[doc = concat!(" The ", $which, " element that is not NaN, or NaN if there is no other.")]
        ///
        /// The options are those of [`max`](crate::max).
        #[op]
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

        #[doc = concat!(" The position of the first ", $which, " element that is not NaN, along an axis or")]
        /// in the flattened array. It is an error if there is no such element.
        #[op]
        pub fn $position(
            a: &Array,
            #[default] axis: Axis,
            #[option] out: Option<&Array>,
            #[option(false)] keepdims: bool,
        ) -> Result<Array> {
            check_has_numbers(a, axis)?;
            deliver(locate(a, axis, keepdims, Reduction::$reduction, |x| replace_nan(x, $worst))?, out)
        }
    )+};
}

extremes! {
    "greatest": nanmax => Fmax, nanargmax => ArgMax, f64::NEG_INFINITY;
    "least": nanmin => Fmin, nanargmin => ArgMin, f64::INFINITY;
}

fn check_has_numbers(a: &Array, axis: Axis) -> Result<()> {
    if a.dtype().is_inexact() && a.size() > 0 {
        let (axis, dtype) = (axis.into(), DType::Bool);
        let all = Fold { axis, dtype, out: None, keepdims: false, initial: None, mask: None };
        let is_all_nan = all.apply_to(&a.detach(), Binary::And, |x| x.is_nan())?;
        is_all_nan.forbid([], |[]| error!(Value, "a lane holds nothing but NaN"))?;
    }
    Ok(())
}

/// The [`mean`](crate::mean) of the elements that are not NaN.
#[op]
pub fn nanmean(
    a: &Array,
    #[default] axis: Axes,
    #[option] dtype: Option<DType>,
    #[option] out: Option<&Array>,
    #[option(false)] keepdims: bool,
    #[option] where_: Option<&Array>,
) -> Result<Array> {
    deliver(Average::skipping_nan(a, &axis, keepdims, where_, dtype, out)?.mean()?, out)
}

macro_rules! spreads {
    ($($(#[doc = $doc:expr])+ $name:ident => $finish:expr;)+) => {$(
        $(#[doc = $doc])+
        ///
        /// The result is NaN unless there are more of them than `ddof`.
        #[op]
        pub fn $name(
            a: &Array,
            #[default] axis: Axes,
            #[option] dtype: Option<DType>,
            #[option] out: Option<&Array>,
            #[option(0.0)] #[alias("correction")] ddof: f64,
            #[option(false)] keepdims: bool,
            #[option] where_: Option<&Array>,
            #[option] mean: Option<&Array>,
        ) -> Result<Array> {
            let average = Average::skipping_nan(a, &axis, keepdims, where_, dtype, out)?;
            deliver(average.spread(&axis, mean, ddof, $finish)?, out)
        }
    )+};
}

spreads! {
    /// The [`var`](crate::var) of the elements that are not NaN.
    nanvar => |variance| variance;
    /// The [`std`](fn@crate::std) of the elements that are not NaN.
    nanstd => |variance| variance.norm_root();
}
