//! Arrays that are laid out like another one, so that its views apply to them too.
//!
//! A gradient, a tangent or a batch accompanies a whole owner, the *frame*. Given the same
//! strides, the part that belongs to a view is found by that view's own layout, however the view
//! was made. A batch has one more axis in front.

use arrax_base::{Layout, layout::byte_count};

use super::{cell::Value, level::Level};
use crate::{Array, Result, array::Meta};

/// A companion of zeros.
pub(crate) fn zeros(frame: &Meta) -> Result<Array> {
    Array::zeroed(frame.rebased())
}

/// A companion with a copy of `values`.
pub(crate) fn copy(frame: &Meta, values: &Array) -> Result<Array> {
    let companion =
        if is_dense(&frame.layout) { Array::uninit(frame.rebased())? } else { zeros(frame)? };
    companion.assign(values)?;
    Ok(companion)
}

/// A companion with `size` copies of `values`.
pub(crate) fn batch(frame: &Meta, size: usize, values: &Array) -> Result<Array> {
    let (frame, span) = (frame.rebased(), frame.layout.span().len());
    byte_count(&[size, span], frame.dtype)?;
    let layout = frame.layout.insert_axis(0, size, span as isize);
    let companion = Array::uninit(Meta { layout, ..frame })?;
    companion.assign(values)?;
    Ok(companion)
}

/// Whether `array` can serve as a companion as it is.
pub(crate) fn fits(frame: &Meta, array: &Array) -> bool {
    let mut axes = frame.layout.axes().zip(array.layout().axes());
    (frame.dtype, frame.shape()) == (array.dtype(), array.shape())
        && axes.all(|((extent, own), (_, other))| extent <= 1 || own == other)
}

/// The part of a companion that belongs to a view of the frame.
pub(crate) fn part(companion: &Array, frame: &Meta, view: &Meta) -> Array {
    // A view of complex numbers' real parts counts in halves.
    let ratio = frame.dtype.size() / view.dtype.size();
    let origin = companion.layout().offset() * ratio;
    let offset = (origin + view.layout.offset()).saturating_sub(frame.layout.offset() * ratio);
    let mut layout = view.layout.clone().with_offset(offset);
    if companion.ndim() > frame.layout.rank() {
        let (size, stride) = (companion.shape()[0], companion.layout().strides()[0]);
        layout = layout.insert_axis(0, size, stride * ratio as isize);
    }
    let is_writable = companion.is_writable() && !layout.may_repeat_elements();
    companion.view_as(layout, view.dtype, is_writable)
}

/// The part that belongs to `array` of its owner's companion at a level.
pub(crate) fn of(array: &Array, level: &Level) -> Option<Array> {
    let owner = array.owner();
    let Value::Companion(companion) = owner.cell().get(level)? else { return None };
    Some(if owner.is(array) {
        companion
    } else {
        part(&companion, &Meta::of(owner), &Meta::of(array))
    })
}

/// Whether the elements fill their span, each once, in whatever order.
pub(crate) fn is_dense(layout: &Layout) -> bool {
    layout.span().len() == layout.size() && !layout.may_repeat_elements()
}
