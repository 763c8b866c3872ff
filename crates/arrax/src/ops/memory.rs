//! Operators that concern an array's memory rather than its values.

use arrax_base::{Layout, Shape, Strides, Tuple};

use super::{all, asarray_with, isfinite};
use crate::{Array, DType, Data, Order, Result, bail, ensure, error, op};

/// The array in column-major order and with at least one axis, copied only if need be.
#[op]
pub fn asfortranarray(a: Data<'_>, #[default] dtype: Option<DType>) -> Result<Array> {
    Ok(asarray_with(a, dtype).order(Order::F).run()?.with_rank(1))
}

/// As `asarray`, but NaN and infinities are an error.
#[op]
pub fn asarray_chkfinite(
    a: Data<'_>,
    #[default] dtype: Option<DType>,
    #[option] order: Option<Order>,
) -> Result<Array> {
    let array = asarray_with(a, dtype).maybe_order(order).run()?;
    array.check_values(|values| {
        ensure!(all(&isfinite(values)?, ..)?.item()?, Value, "the array holds NaN or an infinity");
        Ok(())
    })?;
    Ok(array)
}

/// Whether two arrays have a byte in common.
///
/// Odd strides can make the search long. `max_work` limits its guesses, past which it is an error;
/// -1 sets no limit, and 0 only compares the bounds.
///
/// ```
/// # use arrax::prelude::*;
/// let x = arange(6)?;
/// let (even, odd) = (x.get(s![..;2])?, x.get(s![1..;2])?);
/// assert!(!shares_memory(&even, &odd)? && may_share_memory(&even, &odd)?);
/// # Ok::<(), arrax::Error>(())
/// ```
#[op]
pub fn shares_memory(a: &Array, b: &Array, #[option(-1_isize)] max_work: isize) -> Result<bool> {
    overlap(a, b, max_work)?
        .ok_or_else(|| error!(Runtime, "{max_work} guesses did not settle whether they overlap"))
}

/// As [`shares_memory`], but true when in doubt. By default only the bounds are compared.
#[op]
pub fn may_share_memory(a: &Array, b: &Array, #[option(0_isize)] max_work: isize) -> Result<bool> {
    Ok(overlap(a, b, max_work)?.unwrap_or(true))
}

fn overlap(a: &Array, b: &Array, max_work: isize) -> Result<Option<bool>> {
    ensure!(max_work >= -1, Value, "`max_work` must be -1 or more, not {max_work}");
    let have_addresses = a.storage().has_data() && b.storage().has_data();
    if !std::ptr::eq(a.storage(), b.storage()) && (!have_addresses || a.device() != b.device()) {
        return Ok(Some(false));
    }
    let (a, b) = (a.footprint(), b.footprint());
    Ok(match max_work {
        0 => Some(a.bytes().start.max(b.bytes().start) < a.bytes().end.min(b.bytes().end)),
        limit => a.overlaps(&b, usize::try_from(limit).unwrap_or(usize::MAX)),
    })
}

/// A view that reads the same bytes as elements of `dtype`, which is `ndarray.view` in Python.
///
/// If the sizes differ, the last axis must be contiguous, and its extent changes to match.
/// Gradients flow only from complex numbers to their parts, as every other view is one of bits.
///
/// ```
/// # use arrax::prelude::*;
/// assert_eq!(reinterpret(&array![1.0_f32], DType::UInt32)?, array![0x3f80_0000_u32]);
/// # Ok::<(), arrax::Error>(())
/// ```
#[op]
pub fn reinterpret(a: &Array, dtype: DType) -> Result<Array> {
    let view = a.view_as(resized_layout(a, dtype)?, dtype, a.is_writable());
    if dtype != a.dtype() && dtype != a.dtype().real() {
        ensure!(
            !a.is_transformed() || (!dtype.is_inexact() && a.storage().has_data()),
            Type,
            "a transform cannot follow {} into a view as {dtype}; use `astype`, or `detach` first",
            a.dtype()
        );
        // What transforms know about the base's elements says nothing about these.
        view.cell().set_variable(None);
    }
    Ok(if a.is_scalar() { view.into_scalar() } else { view })
}

/// The layout of the same bytes, counted in elements of `dtype`.
fn resized_layout(a: &Array, dtype: DType) -> Result<Layout> {
    let (old, new) = (a.dtype().size() as isize, dtype.size() as isize);
    let recount = |count: isize| (count * old % new == 0).then_some(count * old / new);
    let mut shape = Shape::from_slice(a.shape());
    // The stride of an axis with one index is never taken, and may be anything.
    let strides = a.layout().axes().map(|(extent, stride)| if extent > 1 { stride } else { 0 });
    let mut strides: Strides = strides.collect();
    if old != new {
        let (Some(extent), Some(stride)) = (shape.last_mut(), strides.last_mut()) else {
            bail!(Value, "an array of {} without axes cannot be viewed as {dtype}", a.dtype());
        };
        ensure!(
            *stride == 1 || *extent <= 1 || a.size() == 0,
            Value,
            "the last axis must be contiguous to be viewed as {dtype}, but its stride is {stride}"
        );
        *extent = recount(*extent as isize).ok_or_else(|| {
            error!(Value, "{extent} elements of {} are no whole number of {dtype}", a.dtype())
        })? as usize;
        *stride = 0;
    }
    if a.size() == 0 {
        return Ok(Layout::contiguous(shape));
    }
    let offset = a.layout().offset();
    let is_aligned = a.storage().pointer().addr().is_multiple_of(dtype.alignment());
    let recounted: Option<Strides> = strides.into_iter().map(recount).collect();
    let (Some(mut strides), Some(offset), true) = (recounted, recount(offset as isize), is_aligned)
    else {
        let strides = Tuple(a.layout().strides());
        bail!(
            Value,
            "offset {offset} and strides {strides} are not aligned for {dtype}; copy first"
        );
    };
    if let Some(last) = strides.last_mut().filter(|_| old != new) {
        *last = 1;
    }
    Ok(Layout::new(shape, strides, offset as usize))
}
