//! Views with strides of one's own choosing: NumPy's `lib.stride_tricks`.

use arrax_base::{Layout, Strides, Tuple, layout::byte_count};

use crate::{Array, Axes, Ints, Result, ensure, op};

/// A view of every window of `window_shape` along some axes, or all. The windows' own axes come
/// last.
///
/// It is read-only unless `writeable` is set, which is refused where windows overlap.
///
/// ```
/// # use arrax::prelude::*;
/// let windows = stride_tricks::sliding_window_view(&array![1, 2, 3], 2, ..)?;
/// assert_eq!(windows, array![[1, 2], [2, 3]]);
/// # Ok::<(), arrax::Error>(())
/// ```
#[op]
pub fn sliding_window_view(
    x: &Array,
    window_shape: Ints,
    #[default] axis: Axes,
    #[option(false)] writeable: bool,
) -> Result<Array> {
    let axes = axis.0.unwrap_or_else(|| Vec::from_iter(0..x.ndim()).into());
    let windows = window_shape.to_shape()?;
    ensure!(
        windows.len() == axes.len(),
        Value,
        "a window of shape {} does not match axes {}",
        Tuple(&windows),
        Tuple(&axes)
    );
    let mut layout = x.layout().clone();
    for (&axis, &window) in axes.iter().zip(&windows) {
        let axis = x.axis(axis)?;
        let (extent, stride, rank) = (layout.shape()[axis], layout.strides()[axis], layout.rank());
        ensure!(window <= extent, Value, "a window of {window} does not fit in {extent} elements");
        layout = layout.narrow(axis, 0, extent - window + 1, 1).insert_axis(rank, window, stride);
    }
    byte_count(layout.shape(), x.dtype())?;
    let is_refused = writeable && layout.may_repeat_elements();
    ensure!(!is_refused, Value, "windows that overlap cannot be written to");
    Ok(x.view_as(layout, x.dtype(), writeable && x.is_writable()))
}

/// A view from the first element of `x`, with any `shape` and any `strides`, which count bytes.
///
/// It may name only elements of the array that owns the memory, and that array must have no gaps.
/// It is read-only if it may name an element twice.
#[op]
pub fn as_strided(
    x: &Array,
    #[default] shape: Option<Ints>,
    #[default] strides: Option<Ints>,
    #[option(true)] writeable: bool,
) -> Result<Array> {
    let new_shape = shape.as_ref().map_or_else(|| Ok(x.shape().into()), Ints::to_shape)?;
    let is_empty = byte_count(&new_shape, x.dtype())? == 0;
    let strides = match strides {
        Some(strides) => in_elements(&strides, x.dtype().size())?,
        None if shape.is_none() || !x.layout().is_contiguous() => x.layout().strides().into(),
        None => Layout::contiguous(new_shape.clone()).strides().into(),
    };
    ensure!(
        strides.len() == new_shape.len(),
        Value,
        "{} strides do not match shape {}",
        strides.len(),
        Tuple(&new_shape)
    );
    // A stride that is never taken may be of any size, and must not reach later arithmetic.
    let taken =
        |(&stride, &extent): (&isize, &usize)| if extent > 1 && !is_empty { stride } else { 0 };
    let strides = strides.iter().zip(&new_shape).map(taken).collect();
    let layout = Layout::new(new_shape, strides, x.layout().offset());
    if !is_empty {
        check_within_owner(&layout, x)?;
    }
    let is_writable = writeable && x.is_writable() && !layout.may_repeat_elements();
    Ok(x.view_as(layout, x.dtype(), is_writable))
}

fn in_elements(strides: &Ints, item_size: usize) -> Result<Strides> {
    let item_size = item_size as isize;
    ensure!(
        strides.iter().all(|stride| stride % item_size == 0),
        Value,
        "strides {} are not multiples of the {item_size} bytes of an element",
        Tuple(strides)
    );
    Ok(strides.iter().map(|stride| stride / item_size).collect())
}

/// Refuses a layout, in elements of `x`, that leaves the memory of the owner of `x`.
fn check_within_owner(layout: &Layout, x: &Array) -> Result<()> {
    let (owner, span) = (x.owner(), x.owner().layout().span());
    let is_dense = span.len() == owner.size() && !owner.layout().may_repeat_elements();
    ensure!(is_dense, Value, "the array that owns the memory has gaps or repeats; copy it first");

    // The size of the layout fits a `usize`, so these sums fit an `i128`.
    let reaches = || layout.axes().map(|(extent, stride)| (extent as i128 - 1) * stride as i128);
    let first = layout.offset() as i128 + reaches().filter(|&reach| reach < 0).sum::<i128>();
    let last = layout.offset() as i128 + reaches().filter(|&reach| reach > 0).sum::<i128>();
    let [start, end] = [span.start, span.end].map(|at| at * owner.dtype().size());
    let (start, end) = (start.div_ceil(x.dtype().size()) as i128, (end / x.dtype().size()) as i128);
    ensure!(
        start <= first && last < end,
        Value,
        "the view reaches from element {} to {} of an array that has {}",
        first - start,
        last - start,
        end - start
    );
    Ok(())
}
