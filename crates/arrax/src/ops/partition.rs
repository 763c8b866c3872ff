//! Putting some elements in their sorted places, in linear time.

use arrax_base::kernel::Kernel;

use crate::{
    Array, Axis, DType, Ints, Result,
    array::{Meta, wrap_index},
    autodiff::{Batch, Pullback, Tangents},
    dispatch::{self, Outputs, Primitive},
    error, op,
    table::keywords,
};

keywords! {
    /// NumPy's name for its selection algorithm.
    pub enum SelectionKind {
        /// A quickselect that is guarded against its worst case.
        Introselect = "introselect",
    }
}

/// A copy in which each position in `kth` holds what [`sort`](crate::sort) would put there.
///
/// Nothing before such a position is greater, and nothing after it is less. The order is otherwise
/// unspecified.
#[op]
pub fn partition(
    a: &Array,
    kth: Ints,
    #[default(-1)] axis: Axis,
    #[option(SelectionKind::Introselect)] kind: SelectionKind,
) -> Result<Array> {
    let SelectionKind::Introselect = kind;
    axis.0.map_or(Ok(0), |axis| a.axis(axis))?;
    let (x, axis) = axis.resolve(a)?;
    Partition::checked(&x, axis, &kth)?.values(&x)
}

/// The positions that would [`partition`] an array.
#[op(method)]
pub fn argpartition(
    a: &Array,
    kth: Ints,
    #[default(-1)] axis: Axis,
    #[option(SelectionKind::Introselect)] kind: SelectionKind,
) -> Result<Array> {
    let SelectionKind::Introselect = kind;
    let (x, axis) = axis.resolve(a)?;
    Partition::checked(&x, axis, &kth)?.apply(&[&x])
}

/// Settles some ranks of each lane. As a primitive it gives positions.
pub(crate) struct Partition {
    axis: usize,
    ranks: Vec<usize>,
}

impl Partition {
    /// `kth` counts from the end if negative. An empty array has nothing to settle.
    pub fn checked(x: &Array, axis: usize, kth: &[isize]) -> Result<Self> {
        let extent = x.shape()[axis];
        let rank = |&rank: &isize| {
            wrap_index(rank, extent)
                .ok_or_else(|| error!(Value, "rank {rank} is outside an axis of {extent}"))
        };
        let wanted = if x.size() == 0 { &[] } else { kth };
        let mut ranks = wanted.iter().map(rank).collect::<Result<Vec<_>>>()?;
        ranks.sort_unstable();
        ranks.dedup();
        Ok(Self { axis, ranks })
    }

    /// The values. Under a transform they are picked by position, which the gradient then follows.
    pub fn values(&self, x: &Array) -> Result<Array> {
        if dispatch::is_transformed(&[x]) {
            return crate::take_along_axis(x, &self.apply(&[x])?, self.axis);
        }
        dispatch::compute(self.select(false), &[x], Meta::new(x.shape(), x.dtype(), x.device())?)
    }

    fn select(&self, positions: bool) -> Kernel<'_> {
        Kernel::Partition { axis: self.axis, ranks: &self.ranks, positions }
    }
}

impl Primitive for Partition {
    fn infer(&self, inputs: &[&Array]) -> Result<Outputs<Meta>> {
        Ok([Meta::new(inputs[0].shape(), DType::Int64, inputs[0].device())?].into())
    }

    fn kernel(&self) -> Kernel<'_> {
        self.select(true)
    }

    fn pullback(&self, _: &[bool]) -> Pullback {
        Pullback::zero()
    }

    fn pushforward(&self, _: &Tangents<'_>) -> Result<Outputs<Option<Array>>> {
        Ok([None].into())
    }

    fn batch(&self, batch: &Batch<'_>) -> Result<Outputs<Array>> {
        let shifted = Self { axis: self.axis + 1, ranks: self.ranks.clone() };
        Ok([shifted.apply(&[&batch.full(0)?])?].into())
    }
}
