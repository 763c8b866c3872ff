//! Coordinate grids, and numbers that are evenly spaced on a logarithmic scale.

use arrax_base::layout::check_rank;

use super::{broadcast_arrays, linspace_with};
use crate::{
    Array, Arrays, DType, Operand, Result, array::normalize_axis, error, op, table::keywords,
};

keywords! {
    /// Which axes of a grid its first two coordinates run along.
    pub enum GridIndexing {
        /// The first along a row, and the second down a column.
        Cartesian = "xy",
        /// Each along the axis of its own position.
        Matrix = "ij",
    }
}

/// For each of some vectors, its coordinate at every point of the grid that they span.
///
/// With `sparse` each result has extent 1 along the others' axes. Without `copy` they are views.
#[op]
pub fn meshgrid(
    #[variadic] xi: Arrays,
    #[option(true)] copy: bool,
    #[option(false)] sparse: bool,
    #[option(GridIndexing::Cartesian)] indexing: GridIndexing,
) -> Result<Arrays> {
    check_rank(xi.len())?;
    let is_swapped = indexing == GridIndexing::Cartesian && xi.len() > 1;
    let line = |(at, x): (usize, &Array)| {
        Ok(x.reshape(-1)?.along(if is_swapped && at < 2 { 1 - at } else { at }, xi.len()))
    };
    let lines = Arrays(xi.iter().enumerate().map(line).collect::<Result<_>>()?);
    let grids = if sparse { lines } else { broadcast_arrays(lines)? };
    if copy { grids.iter().map(Array::copy).collect::<Result<_>>().map(Arrays) } else { Ok(grids) }
}

/// `base` to the powers that [`linspace`](crate::linspace) gives.
#[op]
pub fn logspace(
    start: Operand<'_>,
    stop: Operand<'_>,
    #[default(50_usize)] num: usize,
    #[option(true)] endpoint: bool,
    #[option(10.0)] base: Operand<'_>,
    #[option] dtype: Option<DType>,
    #[option(0_isize)] axis: isize,
) -> Result<Array> {
    let device = Operand::common_device(&[(&start).into(), (&stop).into(), (&base).into()]);
    let exponents = linspace_with(start, stop, num).endpoint(endpoint).device(device).run()?.first;
    // The new axis goes before all of those that `base` brings.
    let added = base.shape().len().saturating_sub(exponents.ndim() - 1);
    let powers = crate::power(base, (0..added).fold(exponents, |x, _| x.insert_axis(1)))?;
    finish(&powers, dtype, axis)
}

/// `num` numbers from `start` to `stop`, each a constant multiple of the one before. The ends are
/// exact, and cannot be zero. The options are those of [`linspace`](crate::linspace).
#[op]
pub fn geomspace(
    start: Operand<'_>,
    stop: Operand<'_>,
    #[default(50_usize)] num: usize,
    #[option(true)] endpoint: bool,
    #[option] dtype: Option<DType>,
    #[option(0_isize)] axis: isize,
) -> Result<Array> {
    let working = start.dtype().promote(stop.dtype()).promote(dtype.unwrap_or(DType::Float64));
    let (ends, working) = ([start, stop], working.quotient());
    let device = Operand::common_device(&ends);
    let (start, stop) = (ends[0].to_array(working, device)?, ends[1].to_array(working, device)?);
    for end in [&start, &stop] {
        crate::equal(end, 0)?
            .forbid([], |[]| error!(Value, "a geometric sequence cannot include zero"))?;
    }
    // Turning the start onto the positive real axis lets negative sequences stay real.
    let direction = crate::sign(&start)?;
    let exponent = |end: &Array| crate::log10((end / &direction)?);
    let sizes = logspace_with(exponent(&start)?, exponent(&stop)?, num).endpoint(endpoint).run()?;
    let values = (sizes * &direction)?;
    if num > 0 {
        values.select(0, 0).assign(start)?;
    }
    if num > 1 && endpoint {
        values.select(0, num - 1).assign(stop)?;
    }
    finish(&values, dtype, axis)
}

/// Casts values that run along the first axis, and moves that axis.
fn finish(values: &Array, dtype: Option<DType>, axis: isize) -> Result<Array> {
    let axis = normalize_axis(axis, values.ndim())?;
    Ok(values.cast(dtype.unwrap_or(values.dtype()))?.move_axis(0, axis))
}
