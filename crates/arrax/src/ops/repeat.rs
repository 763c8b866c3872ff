//! Repeating and rotating elements, by block copies.

use arrax_base::{Layout, Shape, Tuple, layout::check_rank};

use super::index::Picks;
use crate::{
    Array, Axes, Axis, DType, Data, Device, Error, Ints, Operand, Result, Scalar, array::Meta,
    ensure, error, op, sparse::entry_rows,
};

/// Moves elements `shift` places along each axis, and those that fall off to the other end.
///
/// Shifts and axes broadcast together, and shifts along one axis add up. With no axis the array
/// is rolled as if it were flat.
///
/// ```
/// # use arrax::prelude::*;
/// assert_eq!(roll(&array![[1, 2, 3], [4, 5, 6]], [1, -1], [0, 1])?, array![[5, 6, 4], [2, 3, 1]]);
/// # Ok::<(), arrax::Error>(())
/// ```
#[op]
pub fn roll(a: &Array, shift: Ints, #[default] axis: Axes) -> Result<Array> {
    let Some(axes) = axis.0 else { return roll(&a.ravel()?, shift, 0)?.reshape(a.shape()) };
    ensure!(
        shift.len() == axes.len() || shift.len() == 1 || axes.len() == 1,
        Value,
        "shifts {} do not match axes {}",
        Tuple(&shift),
        Tuple(&axes)
    );
    let mut totals = Shape::from_elem(0, a.ndim());
    for (&shift, &axis) in
        shift.iter().cycle().zip(axes.iter().cycle()).take(shift.len().max(axes.len()))
    {
        let axis = a.axis(axis)?;
        let extent = a.shape()[axis].max(1);
        totals[axis] = (totals[axis] + shift.rem_euclid(extent as isize) as usize) % extent;
    }
    let rolled = Array::uninit(Meta::like(&[a], a.shape(), a.dtype(), a.device())?)?;
    if a.size() == 0 {
        return rolled.depending_on(a);
    }
    copy_rolled(a, &rolled, &totals).and(Ok(rolled))
}

/// Each shifted axis splits the copy in two. `shifts` are for the trailing axes.
fn copy_rolled(source: &Array, target: &Array, shifts: &[usize]) -> Result<()> {
    let Some(skipped) = shifts.iter().position(|&shift| shift != 0) else {
        return target.assign(source);
    };
    let (axis, shift, rest) =
        (source.ndim() - shifts.len() + skipped, shifts[skipped], &shifts[skipped + 1..]);
    let kept = source.shape()[axis] - shift;
    copy_rolled(&source.narrow(axis, kept, shift), &target.narrow(axis, 0, shift), rest)?;
    copy_rolled(&source.narrow(axis, 0, kept), &target.narrow(axis, shift, kept), rest)
}

/// The whole array repeated `reps` times along each axis. The shorter of the two is padded in front.
#[op]
pub fn tile(A: &Array, reps: Ints) -> Result<Array> {
    check_rank(reps.len())?;
    let (counts, source) = (reps.to_shape()?, A.clone().with_rank(reps.len()));
    let skipped = source.ndim() - counts.len();
    let copies = counts.iter().enumerate().map(|(axis, &count)| (skipped + axis, count));
    copy_repeated(&source, copies, false)
}

/// Each element repeated along an axis, or in the flattened array: all equally, or each by its own
/// count.
#[op(method)]
pub fn repeat(a: &Array, repeats: Data<'_>, #[default] axis: Axis) -> Result<Array> {
    let (source, axis) = axis.resolve(a)?;
    let repeat_all = |count: i64| {
        let count = usize::try_from(count).map_err(|_| negative_count(count))?;
        copy_repeated(&source, [(axis, count)].into_iter(), true)
    };
    if let Data::Operand(Operand::Scalar(Scalar::Int(count))) = repeats {
        Scalar::Int(count).check_fits(DType::Int64)?;
        return repeat_all(count as i64);
    }
    let (extent, counts) = (source.shape()[axis], repeats.to_array(None)?.to_indices()?);
    ensure!(
        counts.ndim() <= 1 && (counts.size() == 1 || counts.size() == extent),
        Value,
        "counts of shape {} do not match an axis of extent {extent}",
        Tuple(counts.shape())
    );
    if counts.size() == 1 {
        return repeat_all(counts.item()?);
    }
    // The kernel trusts what is checked here, so nobody else may change it.
    let counts = counts.to_device(Device::Cpu)?;
    let bounds =
        crate::concatenate([&crate::zeros_like(&counts.narrow(0, 0, extent.min(1)))?, &counts], 0)?;
    if let least @ ..0 = bounds.min_with(..).initial(0).run()?.item::<i64>()? {
        return Err(negative_count(least));
    }
    let most = bounds.max_with(..).initial(0).run()?.item::<i64>()?;
    if most.checked_mul(extent as i64).is_none() {
        // The total is checked as a float, since a sum of integers could wrap.
        let rough_total = bounds.sum_with(..).dtype(DType::Float64).run()?.item::<f64>()?;
        ensure!(rough_total < 2_f64.powi(62), Value, "{rough_total} repeats are too many");
    }
    let bounds = bounds.cumsum(0)?;
    let total = if extent == 0 { 0 } else { bounds.select(0, extent).item::<u64>()? as usize };
    Picks::along(axis).gather(&source, &[entry_rows(&bounds, total)?.to_device(a.device())?])
}

fn negative_count(count: i64) -> Error {
    error!(Value, "a count cannot be negative, as {count} is")
}

/// Copies a view that has a repeating axis beside each listed one: after it if `is_adjacent`, so
/// that the copies of an element lie together, and otherwise before it.
fn copy_repeated(
    source: &Array,
    copies: impl DoubleEndedIterator<Item = (usize, usize)>,
    is_adjacent: bool,
) -> Result<Array> {
    let (mut shape, mut repeating) = (Shape::from_slice(source.shape()), source.layout().clone());
    for (axis, count) in copies.rev().filter(|&(_, count)| count != 1) {
        shape[axis] = shape[axis].saturating_mul(count);
        repeating = repeating.insert_axis(axis + usize::from(is_adjacent), count, 0);
    }
    let result = Array::uninit(Meta::new(&shape, source.dtype(), source.device())?)?;
    if result.size() == 0 {
        return result.depending_on(source);
    }
    // Without its axes of extent 1, a view of a size that fits is within the limit on rank.
    let repeating =
        repeating.permute((0..repeating.rank()).filter(|&axis| repeating.shape()[axis] > 1));
    let target = result.view(Layout::contiguous(repeating.shape().into()));
    target.assign(source.repeating_view(repeating))?;
    Ok(result)
}
