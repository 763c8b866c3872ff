//! Piecewise linear interpolation.

use arrax_base::{Tuple, kernel::Binary};

use super::{
    Side,
    elementwise::{Term, map},
    index::Picks,
};
use crate::{Array, DType, Result, ensure, op, s};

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
    let (count, dtype) = (xp.size().max(2), fp.dtype());
    let (xp, fp) = (xp.expand(&[count])?, fp.expand(&[count])?);
    let outside = |given: Option<&Array>, end| match given {
        Some(value) => {
            ensure!(value.size() == 1, Type, "`left` and `right` must be numbers, not {value}");
            super::check_cast("`left` or `right`", value.dtype(), dtype, crate::Casting::Safe)?;
            value.reshape(crate::Ints::default())?.cast(dtype)?.to_device(x.device())
        }
        None => Ok(fp.select(0, end)),
    };
    let (left, right) = (outside(beyond[0], 0)?, outside(beyond[1], count - 1)?);

    // The first and the last segment reach outward without end.
    let segments = [xp.narrow(0, 1, count - 2).searchsorted_with(x).side(Side::Right).run()?];
    let pick = |knots: &Array| Picks::along(0).gather(knots, &segments);
    let ([x0, x1], [y0, y1]) = (xp.neighbours(0), fp.neighbours(0));
    let inputs = [x, &pick(&x0)?, &pick(&x1)?, &pick(&y0)?, &pick(&y1)?, &left, &right];
    let values = map(inputs, dtype, |[x, x0, x1, y0, y1, left, right]| {
        let inside = match dtype.is_complex() {
            true => on_segment(x, [x0, x1], [y0.real(), y1.real()])
                .binary(Binary::Complex, on_segment(x, [x0, x1], [y0.imag(), y1.imag()])),
            false => on_segment(x, [x0, x1], [y0, y1]),
        };
        inside.unless(x.lt(x0), left).unless(x.gt(x1), right)
    });
    values.map(Array::into_scalar)
}

/// The line through two points, which gives their own values exactly, infinite ones included.
fn on_segment<'e>(x: Term<'e>, [x0, x1]: [Term<'e>; 2], [y0, y1]: [Term<'e>; 2]) -> Term<'e> {
    let (width, rise) = (x1 - x0, y1 - y0);
    let slope = rise / width.unless(width.eq(0), 1);
    let starts_at_end = x.ge(x1) | (y0.abs().eq(f64::INFINITY) & x.gt(x0));
    let (offset, base) = (x - x0.unless(starts_at_end, x1), y0.unless(starts_at_end, y1));
    let value = slope * offset + base;
    value.unless(value.is_nan() & (offset.eq(0) | (y0.eq(y1) & !x.is_nan())), base)
}
