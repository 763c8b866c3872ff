//! Views that add, move, turn or broadcast axes, under the names of their common uses.

use arrax_base::{
    Shape, Tuple,
    layout::{AxisList, broadcast_into, check_rank},
};

use crate::{Array, Arrays, Ints, Result, Results, ensure, op};

/// One view for one array, and otherwise the list of them.
fn each_viewed(arrays: &Arrays, view: fn(&Array) -> Array) -> Result<Results> {
    let views: Vec<_> = arrays.iter().map(view).collect();
    let first = views.first().cloned().map_or_else(|| crate::empty(0, None), Ok)?;
    Ok(Results { first, all: (views.len() != 1).then_some(views) })
}

/// Each array with at least one axis. One array comes back alone.
#[op]
pub fn atleast_1d(#[variadic] arys: Arrays) -> Result<Results> {
    each_viewed(&arys, |x| x.clone().with_rank(1))
}

/// Each array with at least two axes, so that a vector is a row. One array comes back alone.
#[op]
pub fn atleast_2d(#[variadic] arys: Arrays) -> Result<Results> {
    each_viewed(&arys, |x| x.clone().with_rank(2))
}

/// Each array with at least three axes: shape `(n,)` becomes `(1, n, 1)`, and `(m, n)` becomes
/// `(m, n, 1)`. One array comes back alone.
#[op]
pub fn atleast_3d(#[variadic] arys: Arrays) -> Result<Results> {
    each_viewed(&arys, with_depth)
}

pub(super) fn with_depth(x: &Array) -> Array {
    if x.ndim() < 3 { x.clone().with_rank(2).insert_axis(2) } else { x.clone() }
}

/// A view with some axes moved to new places. The others keep their order.
///
/// ```
/// # use arrax::prelude::*;
/// assert_eq!(moveaxis(&zeros([3, 4, 5], None)?, 0, -1)?.shape(), [4, 5, 3]);
/// # Ok::<(), arrax::Error>(())
/// ```
#[op]
pub fn moveaxis(a: &Array, source: Ints, destination: Ints) -> Result<Array> {
    let (from, to) = (source.to_axes(a.ndim())?, destination.to_axes(a.ndim())?);
    ensure!(
        from.len() == to.len(),
        Value,
        "axes {} and {} do not pair up",
        Tuple(&source),
        Tuple(&destination)
    );
    let mut order: AxisList = (0..a.ndim()).filter(|axis| !from.contains(axis)).collect();
    let mut moves: Vec<_> = to.into_iter().zip(from).collect();
    moves.sort_unstable();
    moves.into_iter().for_each(|(to, from)| order.insert(to, from));
    Ok(a.permute(order))
}

/// A view with `axis` moved to lie before the axis that is now at `start`.
#[op]
pub fn rollaxis(a: &Array, axis: isize, #[default(0_isize)] start: isize) -> Result<Array> {
    let axis = a.axis(axis)?;
    let before = if start == a.ndim() as isize { a.ndim() } else { a.axis(start)? };
    Ok(a.move_axis(axis, before - usize::from(axis < before)))
}

/// A view with the second axis reversed.
#[op]
pub fn fliplr(m: &Array) -> Result<Array> {
    m.check_rank_from(2)?;
    crate::flip(m, 1)
}

/// A view with the first axis reversed.
#[op]
pub fn flipud(m: &Array) -> Result<Array> {
    m.check_rank_from(1)?;
    crate::flip(m, 0)
}

/// A view turned by `k` right angles, from the first of two `axes` toward the second.
#[op]
pub fn rot90(
    m: &Array,
    #[default(1_isize)] k: isize,
    #[option(Ints::from([0, 1]))] axes: Ints,
) -> Result<Array> {
    ensure!(axes.len() == 2, Value, "a plane has two axes, not {}", Tuple(&axes));
    axes.to_axes(m.ndim())?;
    match k.rem_euclid(4) {
        0 => Ok(m.view(m.layout().clone())),
        1 => crate::flip(m, axes[1])?.swapaxes(axes[0], axes[1]),
        2 => crate::flip(m, axes),
        _ => crate::flip(m, axes[0])?.swapaxes(axes[0], axes[1]),
    }
}

/// The shape that some shapes broadcast to.
#[op]
pub fn broadcast_shapes(#[variadic] args: Vec<Ints>) -> Result<Ints> {
    let mut shape = Shape::new();
    args.iter().try_for_each(|other| broadcast_into(&mut shape, &other.to_shape()?))?;
    check_rank(shape.len())?;
    Ok(shape.into())
}

/// The arrays as views of one shape. Those that repeat elements are read-only.
#[op]
pub fn broadcast_arrays(#[variadic] args: Arrays) -> Result<Arrays> {
    let mut shape = Shape::new();
    args.iter().try_for_each(|x| broadcast_into(&mut shape, x.shape()))?;
    args.iter().map(|x| x.expand(&shape)).collect::<Result<_>>().map(Arrays)
}

impl Array {
    /// Refuses an array with fewer than `least` axes.
    pub(crate) fn check_rank_from(&self, least: usize) -> Result<()> {
        let shape = Tuple(self.shape());
        ensure!(self.ndim() >= least, Value, "shape {shape} has fewer axes than {least}");
        Ok(())
    }
}
