//! Shuffling and choosing. Each draws positions, and gathers from them.

use arrax_base::{Shape, Tuple, kernel::Distribution};

use super::{
    Generator, Size,
    multivariate::rounding_allowance,
    request::{COUNT, Request},
};
use crate::{
    Array, Axis, DType, Device, Operand, Result, Side,
    dispatch::Primitive,
    ensure, op,
    ops::{deliver, index::Picks, sort::Ranking},
};

fn request<'a>(shape: &[usize], device: Device, generator: Option<&'a Generator>) -> Request<'a> {
    Request { shape: shape.into(), dtype: DType::Int64, device, generator }
}

/// Distinct positions below `population` in each lane, which must not be longer than that.
fn distinct(request: &Request<'_>, population: usize) -> Result<Array> {
    request.sample(Distribution::Shuffle { population }, DType::Int64, &[])
}

/// What there is to choose from: the subarrays along an axis, or the integers below a count.
struct Population<'a> {
    items: Option<(&'a Array, usize)>,
    count: usize,
    device: Device,
}

impl<'a> Population<'a> {
    fn new(source: &'a Operand<'_>, axis: isize, device: Option<Device>) -> Result<Self> {
        let device = device.or(source.array().map(Array::device)).unwrap_or_default();
        let count = match source {
            Operand::Array(array) if array.ndim() > 0 => {
                let axis = array.axis(axis)?;
                return Ok(Self { items: Some((array, axis)), count: array.shape()[axis], device });
            }
            Operand::Array(array) => array.to_scalar()?,
            Operand::Scalar(count) => *count,
        };
        let fits = !count.dtype().is_inexact() && (0..=i64::MAX.into()).contains(&count.to_i128());
        ensure!(fits, Value, "expected an array or a count of items, not {count}");
        Ok(Self { items: None, count: count.to_i128() as usize, device })
    }

    fn take(&self, positions: Array) -> Result<Array> {
        let Some((items, axis)) = self.items else { return Ok(positions) };
        Picks::along(axis).gather(&items.to_device(self.device)?, &[positions])
    }
}

/// The subarrays of `x` along `axis` in a random order, or the integers below `x` if it is one.
///
/// ```
/// # use arrax::prelude::*;
/// assert_eq!(sort(&random::permutation(5)?, 0)?, arange(5)?);
/// # Ok::<(), arrax::Error>(())
/// ```
#[op]
pub fn permutation(
    x: Operand<'_>,
    #[option(0_isize)] axis: isize,
    #[option] device: Option<Device>,
    #[option] generator: Option<&Generator>,
) -> Result<Array> {
    let population = Population::new(&x, axis, device)?;
    let request = request(&[population.count], population.device, generator);
    population.take(distinct(&request, population.count)?)
}

/// Puts the subarrays of `x` along `axis` in a random order, in place.
#[op]
pub fn shuffle(
    x: &Array,
    #[option(0_isize)] axis: isize,
    #[option] generator: Option<&Generator>,
) -> Result<()> {
    ensure!(x.ndim() > 0, Type, "an array without axes cannot be shuffled");
    x.check_writable()?;
    x.assign(__permutation(x.into(), axis, None, generator)?)
}

/// `x` with each lane along `axis` in a random order of its own, or all of it without an axis.
#[op]
pub fn permuted(
    x: &Array,
    #[default] axis: Axis,
    #[option] out: Option<&Array>,
    #[option] generator: Option<&Generator>,
) -> Result<Array> {
    let (source, axis) = axis.resolve(x)?;
    let last = source.ndim() - 1;
    let request = request(source.move_axis(axis, last).shape(), x.device(), generator);
    let positions = distinct(&request, source.shape()[axis])?.move_axis(last, axis);
    let (picks, indices) = Picks::along_lanes(source.shape(), &positions, axis)?;
    deliver(picks.gather(&source, &indices)?.reshape(x.shape())?, out)
}

/// Subarrays of `a` along `axis`, or integers below `a` if it is one, chosen at random.
///
/// `p` gives the probability of each, and without `replace` none is chosen twice. The order is
/// random too, whatever `shuffle` is: it costs nothing here.
#[op]
pub fn choice(
    a: Operand<'_>,
    #[default] size: Size,
    #[option(true)] replace: bool,
    #[option] p: Option<&Array>,
    #[option(0_isize)] axis: isize,
    #[option(true)] shuffle: bool,
    #[option] device: Option<Device>,
    #[option] generator: Option<&Generator>,
) -> Result<Array> {
    let _ = shuffle;
    let population = Population::new(&a, axis, device.or(p.map(Array::device)))?;
    let Population { count, device, .. } = population;
    let shape: Shape = size.resolve([])?;
    let wanted = arrax_base::layout::byte_count(&shape, DType::Int64)? / DType::Int64.size();
    ensure!(count > 0 || wanted == 0, Value, "there is nothing to choose {wanted} items from");
    ensure!(
        replace || wanted <= count,
        Value,
        "cannot choose {wanted} of {count} items without replacement"
    );
    let weights = p.map(|p| checked_weights(p, count)?.to_device(device)).transpose()?;

    let positions = match weights {
        None if replace => {
            let integers = super::integers_with(0, count, shape);
            integers.device(device).maybe_generator(generator).run()?
        }
        None => distinct(&request(&[wanted], device, generator), count)?.reshape(shape)?,
        Some(weights) if replace => {
            let (request, bounds) = (request(&shape, device, generator), weights.cumsum(0)?);
            let total = bounds.select(0, count - 1).into();
            let draws = request.noise(Distribution::Uniform)?;
            let draws = request.shaped(draws, [&total], |u, [total]| u * total)?;
            crate::searchsorted_with(&bounds, draws).side(Side::Right).run()?
        }
        Some(weights) => {
            crate::not_equal(&weights, 0)?.sum(-1)?.check_values(move |counts| {
                let possible = counts.min_with(..).initial(count).run()?.item::<i64>()? as usize;
                ensure!(
                    wanted <= possible,
                    Value,
                    "cannot choose {wanted} items without replacement when {possible} are possible"
                );
                Ok(())
            })?;
            // The order in which exponential clocks ring, each at the rate of its weight.
            let request = request(&[count], device, generator);
            let speeds =
                request.shaped(request.unit()?, [&weights.into()], |u, [p]| p / -u.log())?;
            Ranking { axis: 0, descending: true, count: wanted }
                .apply(&[&speeds])?
                .reshape(shape)?
        }
    };
    deliver(population.take(positions)?, None)
}

/// Probabilities as `float64`, once they are known to be one for each item and to add up to 1.
fn checked_weights(p: &Array, count: usize) -> Result<Array> {
    ensure!(p.shape() == [count], Value, "`p` has shape {}, for {count} items", Tuple(p.shape()));
    COUNT.check("p", &p.into())?;
    let weights = p.cast(DType::Float64)?;
    let allowance = rounding_allowance(p.dtype());
    weights.sum(0)?.check_values(move |sums| {
        for sum in sums.to_vec::<f64>()? {
            let is_one = (sum - 1.0).abs() <= allowance;
            ensure!(is_one, Value, "the probabilities `p` add up to {sum}, not 1");
        }
        Ok(())
    })?;
    Ok(weights)
}
