//! Views that rearrange axes. Their gradients need no rules: a layout says where each element went.

use arrax_base::{
    Layout, Shape, Tuple,
    layout::{AxisList, byte_count, check_rank, list_of},
};

use crate::{Array, Axes, Ints, Order, Result, bail, ensure, op};

/// The same elements under another shape, in which one extent may be -1 to have it inferred.
///
/// The result is a view where strides allow. `copy` true always copies, and false makes a needed
/// copy an error. `order` is the order in which elements are read and placed.
#[op(method)]
pub fn reshape(
    a: &Array,
    shape: Ints,
    #[option(Order::C)] order: Order,
    #[option] copy: Option<bool>,
) -> Result<Array> {
    ensure!(order != Order::K, Value, "the order must be C, F or A, not K");
    let mut shape = infer_shape(&shape, a)?;
    let is_reversed = order == Order::F || (order == Order::A && is_only_column_major(a));
    let transposed = is_reversed.then(|| a.t());
    let source = transposed.as_ref().unwrap_or(a);
    if is_reversed {
        shape.reverse();
    }
    let reshaped = match source.layout().reshape(&shape).filter(|_| copy != Some(true)) {
        Some(layout) => source.view(layout),
        None if copy == Some(false) => {
            bail!(
                Value,
                "an array with strides {} needs a copy to take shape {}",
                Tuple(a.layout().strides()),
                Tuple(&shape)
            )
        }
        None => source.copy()?.into_layout(Layout::contiguous(shape)),
    };
    Ok(if is_reversed { reshaped.t() } else { reshaped })
}

fn is_only_column_major(a: &Array) -> bool {
    a.layout().is_fortran_contiguous() && !a.layout().is_contiguous()
}

fn infer_shape(wanted: &Ints, a: &Array) -> Result<Shape> {
    let unknown = wanted.iter().position(|&extent| extent < 0);
    let is_one_unknown = wanted.iter().filter(|&&extent| extent < 0).count() <= 1;
    ensure!(is_one_unknown, Value, "only one extent of {} can be inferred", Tuple(wanted));
    let mut shape: Shape =
        wanted.iter().map(|&extent| usize::try_from(extent).unwrap_or(1)).collect();
    let known = shape.iter().try_fold(1_usize, |size, &extent| size.checked_mul(extent));
    match (unknown, known) {
        (Some(axis), Some(known @ 1..)) if a.size().is_multiple_of(known) => {
            shape[axis] = a.size() / known
        }
        (None, Some(size)) if size == a.size() => {}
        _ => bail!(
            Value,
            "an array of shape {} cannot take shape {}",
            Tuple(a.shape()),
            Tuple(wanted)
        ),
    }
    byte_count(&shape, a.dtype())?;
    Ok(shape)
}

/// The elements along one contiguous axis, in `order`. It is a view where that is possible.
#[op(method)]
pub fn ravel(a: &Array, #[option(Order::C)] order: Order) -> Result<Array> {
    if order == Order::C && a.layout().is_contiguous() {
        return Ok(a.view(Layout::new(list_of(&[a.size()]), list_of(&[1]), a.layout().offset())));
    }
    let ordered = a.permute(order.axes(a.ndim(), &[a]));
    if ordered.layout().is_contiguous() { ordered.reshape(-1) } else { a.flatten(order) }
}

/// A view with the axes in another order, which by default is the reverse.
#[op(method, alias = "permute_dims")]
pub fn transpose(a: &Array, #[default] axes: Axes) -> Result<Array> {
    let Some(axes) = axes.0 else { return Ok(a.t().flagged_like(a)) };
    ensure!(
        axes.len() == a.ndim(),
        Value,
        "axes {} do not match an array of shape {}",
        Tuple(&axes),
        Tuple(a.shape())
    );
    Ok(a.permute(axes.to_axes(a.ndim())?).flagged_like(a))
}

/// A view with two axes exchanged.
#[op(method)]
pub fn swapaxes(a: &Array, axis1: isize, axis2: isize) -> Result<Array> {
    let mut axes: AxisList = (0..a.ndim()).collect();
    axes.swap(a.axis(axis1)?, a.axis(axis2)?);
    Ok(a.permute(axes))
}

/// A view with the last two axes exchanged.
#[op]
pub fn matrix_transpose(x: &Array) -> Result<Array> {
    ensure!(x.ndim() >= 2, Value, "a matrix needs two axes, but the shape is {}", Tuple(x.shape()));
    x.swapaxes(-2, -1)
}

/// A view with axes of extent 1 at the given positions of the result.
#[op]
pub fn expand_dims(a: &Array, axis: Ints) -> Result<Array> {
    check_rank(a.ndim() + axis.len())?;
    let mut axes = axis.to_axes(a.ndim() + axis.len())?;
    axes.sort_unstable();
    Ok(a.view(
        axes.into_iter().fold(a.layout().clone(), |layout, axis| layout.insert_axis(axis, 1, 0)),
    ))
}

/// A view without the given axes, which must have extent 1; by default, without all such axes.
#[op(method)]
pub fn squeeze(a: &Array, #[default] axis: Axes) -> Result<Array> {
    // NumPy lets an array without axes pass for a vector here.
    if a.ndim() == 0 && axis.resolve(1).is_ok() {
        return Ok(a.permute(0..0).flagged_like(a));
    }
    let mut dropped = axis.resolve(a.ndim())?;
    if axis.0.is_none() {
        dropped.retain(|axis| a.shape()[*axis] == 1);
    }
    if let Some(axis) = dropped.iter().find(|&&axis| a.shape()[axis] != 1) {
        bail!(Value, "axis {axis} of shape {} does not have extent 1", Tuple(a.shape()));
    }
    Ok(a.permute((0..a.ndim()).filter(|axis| !dropped.contains(axis))).flagged_like(a))
}

/// A view with the elements reversed along some axes; by default, along all.
#[op]
pub fn flip(m: &Array, #[default] axis: Axes) -> Result<Array> {
    let view = m.view(axis.resolve(m.ndim())?.into_iter().fold(m.layout().clone(), Layout::flip));
    if m.ndim() == 0 { view.copy().map(Array::into_scalar) } else { Ok(view) }
}

/// A read-only view that repeats the array along new leading axes and axes of extent 1.
#[op]
pub fn broadcast_to(array: &Array, shape: Ints) -> Result<Array> {
    let shape = shape.to_shape()?;
    byte_count(&shape, array.dtype())?;
    Ok(array.view_as(array.layout().broadcast_to(&shape)?, array.dtype(), false))
}

/// A read-only view of the diagonal that lies `offset` above the main one of two axes, as the last
/// axis of the result.
#[op(method)]
pub fn diagonal(
    a: &Array,
    #[option(0_isize)] offset: isize,
    #[option(0_isize)] axis1: isize,
    #[option(1_isize)] axis2: isize,
) -> Result<Array> {
    ensure!(
        a.ndim() >= 2,
        Value,
        "a diagonal needs two axes, but the shape is {}",
        Tuple(a.shape())
    );
    let axes = Ints::from([axis1, axis2]).to_axes(a.ndim())?;
    let diagonal = a.diagonal_view(offset, axes[0], axes[1]);
    Ok(diagonal.view_as(diagonal.layout().clone(), a.dtype(), false))
}

/// The real parts: a view of a complex array, and any other array itself.
#[op]
pub fn real(val: &Array) -> Result<Array> {
    Ok(if val.dtype().is_complex() { val.complex_part(0) } else { val.clone() })
}

/// The imaginary parts: a view of a complex array, and read-only zeros for any other.
#[op]
pub fn imag(val: &Array) -> Result<Array> {
    if val.dtype().is_complex() {
        return Ok(val.complex_part(1));
    }
    let zero = Array::from_scalar(0.into(), val.dtype(), val.device())?;
    Ok(broadcast_to(&zero, val.shape())?.flagged_like(val))
}

/// Shorthands. Those that are not public take axes and indices that have been checked.
impl Array {
    /// A view with the axes reversed.
    pub fn t(&self) -> Self {
        let (mut shape, mut strides) = (list_of(self.shape()), list_of(self.layout().strides()));
        shape.reverse();
        strides.reverse();
        self.view(Layout::new(shape, strides, self.layout().offset()))
    }

    /// A new array with the elements along one axis, in `order`.
    pub fn flatten(&self, order: Order) -> Result<Self> {
        reshape_with(&self.permute(order.axes(self.ndim(), &[self])), -1).copy(true).run()
    }

    /// The listed axes in the listed order. Those left out stay at index 0.
    pub(crate) fn permute(&self, axes: impl IntoIterator<Item = usize>) -> Self {
        self.view(self.layout().permute(axes))
    }

    pub(crate) fn move_axis(&self, from: usize, to: usize) -> Self {
        if from == to { self.clone() } else { self.view(self.layout().clone().move_axis(from, to)) }
    }

    pub(crate) fn insert_axis(&self, axis: usize) -> Self {
        self.view(self.layout().clone().insert_axis(axis, 1, 0))
    }

    pub(crate) fn select(&self, axis: usize, index: usize) -> Self {
        self.view(self.layout().clone().select(axis, index))
    }

    /// `count` indices of an axis, from `start`.
    pub(crate) fn narrow(&self, axis: usize, start: usize, count: usize) -> Self {
        self.view(self.layout().clone().narrow(axis, start, count, 1))
    }

    /// All but the last index of an axis, and all but the first.
    pub(crate) fn neighbours(&self, axis: usize) -> [Self; 2] {
        let extent = self.shape()[axis];
        [0, extent.min(1)].map(|start| self.narrow(axis, start, extent.saturating_sub(1)))
    }

    /// Broadcast to a shape: itself, if it has that one already.
    pub(crate) fn expand(&self, shape: &[usize]) -> Result<Self> {
        if self.shape() == shape {
            return Ok(self.clone());
        }
        byte_count(shape, self.dtype())?;
        Ok(self.repeating_view(self.layout().broadcast_to(shape)?))
    }

    /// With leading axes of extent 1 until there are at least `rank`.
    pub(crate) fn with_rank(self, rank: usize) -> Self {
        (self.ndim()..rank).fold(self, |array, _| array.insert_axis(0))
    }

    /// A vector as an array of `rank` axes that lies along one of them.
    pub(crate) fn along(self, axis: usize, rank: usize) -> Self {
        let others = (0..rank).filter(|&other| other != axis);
        let layout =
            others.fold(self.layout().clone(), |layout, other| layout.insert_axis(other, 1, 0));
        self.into_layout(layout)
    }

    /// As [`diagonal`], but writable.
    pub(crate) fn diagonal_view(&self, offset: isize, row_axis: usize, column_axis: usize) -> Self {
        let (shape, strides) = (self.shape(), self.layout().strides());
        let (row, column) = (offset.min(0).unsigned_abs(), offset.max(0).unsigned_abs());
        let count =
            shape[row_axis].saturating_sub(row).min(shape[column_axis].saturating_sub(column));
        let square = self.layout().clone().narrow(row_axis, row, count, 1).narrow(
            column_axis,
            column,
            count,
            1,
        );
        let others = square
            .permute((0..self.ndim()).filter(|&axis| axis != row_axis && axis != column_axis));
        self.view(others.insert_axis(
            self.ndim() - 2,
            count,
            strides[row_axis].wrapping_add(strides[column_axis]),
        ))
    }

    fn complex_part(&self, part: usize) -> Self {
        let layout = self.layout().clone().subdivide(2);
        let offset = layout.offset() + part;
        let view =
            self.view_as(layout.with_offset(offset), self.dtype().real(), self.is_writable());
        if self.is_scalar() { view.into_scalar() } else { view }
    }
}
