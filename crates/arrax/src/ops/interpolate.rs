//! Piecewise linear interpolation.

use arrax_base::{
    Tuple,
    kernel::{Binary, OnePass, Unary},
};

use super::{
    Side,
    create::positions,
    elementwise::{Term, map},
    index::Picks,
};
use crate::{Array, DType, Result, dispatch, ensure, op, s};

/// The values at `x` of the straight lines between the points `(xp, fp)`, in double precision.
///
/// `xp` must not fall. Beyond its ends the result is `left` and `right`, which are the first and
/// the last of `fp` by default. With a `period` the points repeat, and may come in any order.
///
/// ```
/// # use arrax::prelude::*;
/// assert_eq!(interp(&array![0.5, 9.0], &array![0, 2], &array![0, 8])?, array![2.0, 8.0]);
/// # Ok::<(), arrax::Error>(())
/// ```
#[op]
pub fn interp(
    x: &Array,
    xp: &Array,
    fp: &Array,
    #[option] left: Option<&Array>,
    #[option] right: Option<&Array>,
    #[option] period: Option<f64>,
) -> Result<Array> {
    ensure!(
        xp.ndim() == 1 && xp.shape() == fp.shape() && xp.size() > 0,
        Value,
        "`xp` and `fp` must be vectors of one length above 0, not of shapes {} and {}",
        Tuple(xp.shape()),
        Tuple(fp.shape())
    );
    let common = x.dtype().promote(xp.dtype());
    ensure!(!common.is_complex(), Type, "coordinates must be real, not {common}");
    let wide =
        |array: &Array| array.cast(array.dtype().promote(DType::Float64))?.to_device(x.device());
    let (x, xp, fp) = (wide(x)?, wide(xp)?, wide(fp)?);
    let Some(period) = period.map(f64::abs) else {
        return between_knots(&x, &xp, &fp, [left, right]);
    };
    ensure!(period != 0.0, Value, "the period cannot be zero");
    let xp = (xp % period)?;
    let order = xp.argsort(0)?;
    let (xp, fp) = (xp.get(s![&order])?, fp.get(s![order])?);
    // One more knot on either side closes the circle.
    let xp = crate::concatenate(
        [(xp.get(s![-1..])? - period)?, xp.clone(), (xp.get(s![..1])? + period)?],
        0,
    )?;
    let fp = crate::concatenate([fp.get(s![-1..])?, fp.clone(), fp.get(s![..1])?], 0)?;
    between_knots(&(x % period)?, &xp, &fp, [None, None])
}

fn between_knots(x: &Array, xp: &Array, fp: &Array, beyond: [Option<&Array>; 2]) -> Result<Array> {
    let (last, dtype) = (xp.size() - 1, fp.dtype());
    let outside = |given: Option<&Array>, end| match given {
        Some(value) => {
            ensure!(value.size() == 1, Type, "`left` and `right` must be numbers, not {value}");
            super::check_cast("`left` or `right`", value.dtype(), dtype, crate::Casting::Safe)?;
            value.reshape(crate::Ints::default())?.cast(dtype)?.to_device(x.device())
        }
        None => Ok(fp.select(0, end)),
    };
    let (left, right) = (outside(beyond[0], 0)?, outside(beyond[1], last)?);
    let operands = [x, xp, fp, &left, &right];
    if dtype == DType::Float64 && dispatch::needs_no_rules(&operands) {
        let values = dispatch::in_one_pass(OnePass::Interpolate, &operands, x.shape(), dtype);
        return values.map(Array::into_scalar);
    }

    // The knot at or before each point, or else the first.
    let knots = xp.narrow(0, 1, last).searchsorted_with(x).side(Side::Right).run()?;
    let slopes = match x.size() > xp.size() {
        true => pick(&slopes_after(&positions(xp.size(), x.device())?, xp, fp)?, &knots)?,
        false => slopes_after(&knots, xp, fp)?,
    };
    let (x0, y0, end) = (pick(xp, &knots)?, pick(fp, &knots)?, xp.select(0, last));
    let inputs = [x, &x0, &y0, &slopes, &end, &left, &right];
    let values = map(inputs, dtype, |[x, x0, y0, slope, end, left, right]| {
        let offset = x - x0;
        let inside = by_parts([y0, slope], |y0, slope| {
            let value = slope * offset + y0;
            // A knot has its own value, whatever the slope after it.
            value.unless(value.is_nan() & offset.eq(0), y0)
        });
        inside.unless(x.lt(x0), left).unless(x.gt(end), right)
    });
    values.map(Array::into_scalar)
}

/// The slope from each of some knots to the next. It is 0 after the last, and after an infinite
/// value, which the whole segment then has.
fn slopes_after(knots: &Array, xp: &Array, fp: &Array) -> Result<Array> {
    let next = map([knots], DType::Int64, |[knot]| (knot + 1).min(xp.size() - 1))?;
    let ends = [pick(xp, knots)?, pick(xp, &next)?, pick(fp, knots)?, pick(fp, &next)?];
    map(ends.each_ref(), fp.dtype(), |[x0, x1, y0, y1]| {
        let is_point = x0.eq(x1);
        by_parts([y0, y1], |y0, y1| {
            let is_level = is_point | (y0.unary(Unary::IsInf) & !(y0 + y1).is_nan());
            ((y1 - y0) / (x1 - x0).unless(is_point, 1)).unless(is_level, 0)
        })
    })
}

fn pick(vector: &Array, at: &Array) -> Result<Array> {
    Picks::along(0).gather(vector, std::slice::from_ref(at))
}

/// A real function of two numbers, for their real parts and for any imaginary ones.
fn by_parts<'e>(
    [a, b]: [Term<'e>; 2],
    function: impl Fn(Term<'e>, Term<'e>) -> Term<'e>,
) -> Term<'e> {
    let real = function(a.real(), b.real());
    if a.dtype().is_complex() {
        real.binary(Binary::Complex, function(a.imag(), b.imag()))
    } else {
        real
    }
}
