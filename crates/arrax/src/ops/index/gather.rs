//! Reading and writing the elements that integer arrays pick.

use arrax_base::{
    Shape, Tuple,
    kernel::{Indexing, Kernel, OnePass},
    layout::{AxisList, broadcast_into},
};
use smallvec::SmallVec;

use crate::{
    Array, DType, Result,
    array::Meta,
    autodiff::{Batch, Gradient, Pullback, Tangents, gate},
    dispatch::{self, Outputs, Primitive, Write},
    ensure, error,
    ops::{create::positions, elementwise::map},
    sparse,
};

/// Which axes some `int64` arrays index, and where their shape goes: see [`Indexing`].
///
/// As a primitive it gathers from `[source, indices..]`.
#[derive(Clone, Debug)]
pub(crate) struct Picks {
    pub axes: AxisList,
    pub place: usize,
}

impl Picks {
    /// One index array, whose shape takes the place of its axis.
    pub fn along(axis: usize) -> Self {
        Self { axes: [axis][..].into(), place: axis }
    }

    pub fn indexing(&self) -> Indexing<'_> {
        Indexing { axes: &self.axes, place: self.place }
    }

    pub fn gather(&self, source: &Array, indices: &[Array]) -> Result<Array> {
        let indices = harmless(indices)?;
        if source.is_sparse()
            && let Some(picked) = sparse::pick::gather(self, source, &indices)?
        {
            return Ok(picked);
        }
        self.apply(&with_indices(source, &indices))
    }

    /// The shape that a gather gives.
    pub fn result_shape(&self, source: &Array, indices: &[Array]) -> Result<Shape> {
        Ok(self.picked_shape(source.shape(), &index_shape(indices)?))
    }

    /// Scatters values of the target's dtype that broadcast to what a gather would give.
    pub fn write(
        &self,
        write: fn(Self) -> Write,
        target: &Array,
        values: &Array,
        indices: &[Array],
    ) -> Result<()> {
        let values = values.fitted_to(&self.result_shape(target, indices)?)?;
        write(self.clone()).apply(target, &with_indices(&values, &harmless(indices)?))
    }

    /// A gather that gives zero for each index that a later one repeats: the gradient of the values
    /// of a scatter, in which only the last survives.
    pub fn gather_for_last_writers(&self, source: &Array, indices: &[Array]) -> Result<Array> {
        let (shape, device) = (index_shape(indices)?, source.device());
        let extents: Shape = self.axes.iter().map(|&axis| source.shape()[axis]).collect();
        let leading = Self { axes: (0..extents.len()).collect(), place: 0 };
        let writers = Array::zeroed(Meta::new(&extents, DType::Int64, device)?)?;
        let serials = positions(shape.iter().product(), device)?.reshape(&shape[..])?;
        leading.write(Write::Scatter, &writers, &serials, indices)?;
        let survives = crate::equal(leading.gather(&writers, indices)?, &serials)?;

        let trailing = source.ndim() - self.axes.len() - self.place;
        let survives = (0..trailing).fold(survives, |mask, _| mask.insert_axis(mask.ndim()));
        crate::where_(&survives, self.gather(source, indices)?, 0)
    }

    /// The batching rule of a scatter into `members`, from `[values, indices..]`.
    pub fn batch_write(
        &self,
        write: fn(Self) -> Write,
        members: &Array,
        batch: &Batch<'_>,
    ) -> Result<()> {
        let (picks, indices) = self.batched(batch)?;
        let rank = members.ndim() - picks.axes.len() + indices[0].ndim();
        picks.write(write, members, &batch.aligned(0, rank - 1).move_axis(0, self.place), &indices)
    }

    /// Each member picks from its own subarray, so the batch axis is indexed too. It comes out as
    /// the first axis of the indices' shape.
    fn batched(&self, batch: &Batch<'_>) -> Result<(Self, Vec<Array>)> {
        let rank = batch.inputs[1..].iter().map(|index| index.ndim()).max().unwrap_or(0);
        let mut indices = vec![positions(batch.size, batch.inputs[0].device())?.along(0, rank + 1)];
        indices.extend((1..batch.inputs.len()).map(|input| batch.aligned(input, rank)));
        let axes = [0].into_iter().chain(self.axes.iter().map(|axis| axis + 1)).collect();
        Ok((Self { axes, place: self.place }, indices))
    }

    fn picked_shape(&self, source: &[usize], index_shape: &[usize]) -> Shape {
        let others = (0..source.len()).filter(|axis| !self.axes.contains(axis));
        let mut shape: Shape = others.map(|axis| source[axis]).collect();
        shape.insert_from_slice(self.place, index_shape);
        shape
    }
}

impl Primitive for Picks {
    fn infer(&self, inputs: &[&Array]) -> Result<Outputs<Meta>> {
        let shape =
            self.picked_shape(inputs[0].shape(), &index_shape(inputs[1..].iter().copied())?);
        Ok([Meta::new(&shape, inputs[0].dtype(), inputs[0].device())?].into())
    }

    fn kernel(&self) -> Kernel<'_> {
        Kernel::Gather(self.indexing())
    }

    fn pullback(&self, wanted: &[bool]) -> Pullback {
        let (picks, indices) = (self.clone(), 1..wanted.len());
        Pullback::each(move |back, input| {
            if input > 0 {
                return Ok(Gradient::Zero);
            }
            let indices = indices.clone().map(|input| back.input(input)).collect::<Result<_>>()?;
            Ok(Gradient::Scattered { picks: picks.clone(), values: back.grad().clone(), indices })
        })
        .reading(1..wanted.len())
        .taking_integers()
    }

    fn pushforward(&self, call: &Tangents<'_>) -> Result<Outputs<Option<Array>>> {
        call.multilinear(self)
    }

    fn batch(&self, batch: &Batch<'_>) -> Result<Outputs<Array>> {
        let (picks, indices) = self.batched(batch)?;
        Ok([picks.gather(&batch.full(0)?, &indices)?.move_axis(self.place, 0)].into())
    }
}

/// Adds values to the picked elements, once for each time that they are picked.
pub(crate) fn scatter_add(
    target: &Array,
    picks: &Picks,
    values: &Array,
    indices: &[Array],
) -> Result<()> {
    picks.write(Write::ScatterAdd, target, &values.cast(target.dtype())?, indices)
}

/// The rows of a table at indices that need no widening to `int64`, if there is such a kernel.
pub(super) fn looked_up(table: &Array, indices: &Array) -> Result<Option<Array>> {
    let (row, dtype) = (&table.shape()[1..], table.dtype());
    if !(OnePass::looks_up(indices.dtype(), row.iter().product::<usize>() * dtype.size())
        && table.layout().is_contiguous()
        && dispatch::needs_no_rules(&[table, indices]))
    {
        return Ok(None);
    }
    let shape: Shape = indices.shape().iter().chain(row).copied().collect();
    dispatch::in_one_pass(OnePass::LookUp, &[table, indices], &shape, dtype).map(Some)
}

fn harmless(indices: &[Array]) -> Result<SmallVec<[Array; 2]>> {
    indices.iter().map(gate::harmless).collect()
}

fn with_indices<'a>(first: &'a Array, indices: &'a [Array]) -> SmallVec<[&'a Array; 4]> {
    std::iter::once(first).chain(indices).collect()
}

fn index_shape<'a>(indices: impl IntoIterator<Item = &'a Array>) -> Result<Shape> {
    let mut shape = Shape::new();
    for index in indices {
        ensure!(
            index.dtype() == DType::Int64,
            Type,
            "indices must be int64, not {}",
            index.dtype()
        );
        broadcast_into(&mut shape, index.shape()).map_err(|_| {
            error!(
                Index,
                "index arrays of shapes {} and {} cannot be broadcast together",
                Tuple(&shape),
                Tuple(index.shape())
            )
        })?;
    }
    Ok(shape)
}

impl Array {
    /// Integers as `int64`. Those too large for it stay out of range, and do not turn negative.
    pub(crate) fn to_indices(&self) -> Result<Self> {
        let dtype = self.dtype();
        ensure!(!dtype.is_inexact() || self.size() == 0, Type, "expected integers, not {dtype}");
        match dtype {
            DType::UInt64 => map([self], DType::Int64, |[index]| index.min(i64::MAX)),
            _ => self.cast(DType::Int64),
        }
    }
}
