//! Sorting, and searching what is sorted. NaN is greater than every number.

use arrax_base::{
    Shape, Tuple,
    kernel::{Kernel, Sort},
};

use super::index::Picks;
use crate::{
    Array, Arrays, Axis, DType, Operand, Result,
    array::Meta,
    autodiff::{Batch, Pullback, Tangents},
    bail,
    dispatch::{self, Outputs, Primitive},
    ensure, op, s,
    table::keywords,
};

keywords! {
    /// NumPy's names for sorting algorithms. All give the same result here: every sort is stable.
    #[allow(missing_docs)]
    pub enum SortKind {
        Quick = "quicksort",
        Merge = "mergesort",
        Heap = "heapsort",
        Stable = "stable",
    }
}

keywords! {
    /// Which side of a run of equal elements a search stops at.
    pub enum Side {
        /// Before the first.
        Left = "left",
        /// After the last.
        Right = "right",
    }
}

/// A sorted copy, along an axis or of the flattened array, with NaN last.
///
/// Every sort is stable, whatever `kind` and `stable` say. `descending` reverses the order.
#[op]
pub fn sort(
    a: &Array,
    #[default(-1)] axis: Axis,
    #[option] kind: Option<SortKind>,
    #[option] stable: Option<bool>,
    #[option(false)] descending: bool,
) -> Result<Array> {
    check_algorithm(kind, stable)?;
    axis.0.map_or(Ok(0), |axis| a.axis(axis))?;
    let (x, axis) = axis.resolve(a)?;
    Ranking { axis, descending, count: x.shape()[axis] }.values(&x)
}

/// The positions that would [`sort`] an array. Equal elements keep their order.
#[op(method)]
pub fn argsort(
    a: &Array,
    #[default(-1)] axis: Axis,
    #[option] kind: Option<SortKind>,
    #[option] stable: Option<bool>,
    #[option(false)] descending: bool,
) -> Result<Array> {
    check_algorithm(kind, stable)?;
    let (x, axis) = axis.resolve(a)?;
    Ranking { axis, descending, count: x.shape()[axis] }.apply(&[&x])
}

/// The positions that sort by the last of the `keys`, then among ties by the one before, and so on.
///
/// ```
/// # use arrax::prelude::*;
/// assert_eq!(lexsort([array![2, 1, 0], array![5, 5, 9]], -1)?, array![1_i64, 0, 2]);
/// # Ok::<(), arrax::Error>(())
/// ```
#[op]
pub fn lexsort(keys: Arrays, #[default(-1_isize)] axis: isize) -> Result<Array> {
    let Some((first, others)) = keys.split_first() else { bail!(Type, "there must be a key") };
    let mut order = first.argsort(axis)?;
    for key in others {
        ensure!(
            key.shape() == first.shape(),
            Value,
            "keys have shapes {} and {}",
            Tuple(first.shape()),
            Tuple(key.shape())
        );
        let arranged = crate::take_along_axis(&key.detach(), &order, axis)?;
        order = crate::take_along_axis(&order, &arranged.argsort(axis)?, axis)?;
    }
    if first.ndim() == 0 { order.get(s![0]) } else { Ok(order) }
}

/// [`sort`] along the last axis, as complex numbers: by real part, and then by imaginary part.
#[op]
pub fn sort_complex(a: &Array) -> Result<Array> {
    let dtype = match a.dtype() {
        complex if complex.is_complex() => complex,
        narrow if narrow.is_integer() && narrow.size() <= 2 => DType::Complex64,
        _ => DType::Complex128,
    };
    sort(a, -1)?.cast(dtype)
}

fn check_algorithm(kind: Option<SortKind>, stable: Option<bool>) -> Result<()> {
    ensure!(
        kind.is_none() || stable.is_none(),
        Value,
        "only one of `kind` and `stable` can be given"
    );
    Ok(())
}

/// The first `count` of each ordered lane. As a primitive it gives their positions.
#[derive(Clone, Copy)]
pub(crate) struct Ranking {
    pub axis: usize,
    pub descending: bool,
    pub count: usize,
}

impl Ranking {
    /// The values. Under a transform they are picked by position, which the gradient then follows.
    pub fn values(self, x: &Array) -> Result<Array> {
        if dispatch::is_transformed(&[x]) {
            return crate::take_along_axis(x, &self.apply(&[x])?, self.axis);
        }
        dispatch::compute(self.sort(false), &[x], self.output(x, x.dtype())?)
    }

    fn sort(self, positions: bool) -> Kernel<'static> {
        Kernel::Sort(Sort { axis: self.axis, descending: self.descending, positions })
    }

    fn output(self, x: &Array, dtype: DType) -> Result<Meta> {
        let mut shape = Shape::from_slice(x.shape());
        let extent = std::mem::replace(&mut shape[self.axis], self.count);
        ensure!(
            self.count <= extent,
            Value,
            "{} elements cannot be taken from an axis of {extent}",
            self.count
        );
        Meta::new(&shape, dtype, x.device())
    }
}

impl Primitive for Ranking {
    fn infer(&self, inputs: &[&Array]) -> Result<Outputs<Meta>> {
        Ok([self.output(inputs[0], DType::Int64)?].into())
    }

    fn kernel(&self) -> Kernel<'_> {
        self.sort(true)
    }

    fn pullback(&self, _: &[bool]) -> Pullback {
        Pullback::zero()
    }

    fn pushforward(&self, _: &Tangents<'_>) -> Result<Outputs<Option<Array>>> {
        Ok([None].into())
    }

    fn batch(&self, batch: &Batch<'_>) -> Result<Outputs<Array>> {
        Ok([Self { axis: self.axis + 1, ..*self }.apply(&[&batch.full(0)?])?].into())
    }
}

/// For each of `v`, the position in the sorted vector `a` where inserting it keeps the order.
///
/// `sorter` gives the positions that sort `a`, if it is not sorted itself.
#[op(method)]
pub fn searchsorted(
    a: &Array,
    v: Operand<'_>,
    #[option(Side::Left)] side: Side,
    #[option] sorter: Option<&Array>,
) -> Result<Array> {
    ensure!(
        a.ndim() == 1,
        Value,
        "the sorted array must have one axis, not shape {}",
        Tuple(a.shape())
    );
    let sorted = match sorter {
        Some(sorter) => {
            ensure!(
                sorter.shape() == a.shape(),
                Value,
                "`sorter` has shape {}, not {}",
                Tuple(sorter.shape()),
                Tuple(a.shape())
            );
            Picks::along(0).gather(a, &[sorter.to_indices()?])?
        }
        None => a.clone(),
    };
    let dtype = a.dtype().promote(v.dtype());
    let search = Search { right: side == Side::Right };
    Ok(search.apply(&[&sorted.cast(dtype)?, &v.to_array(dtype, a.device())?])?.into_scalar())
}

/// Finds places in `[sorted, values]`.
struct Search {
    right: bool,
}

impl Primitive for Search {
    fn infer(&self, inputs: &[&Array]) -> Result<Outputs<Meta>> {
        Ok([Meta::new(inputs[1].shape(), DType::Int64, inputs[1].device())?].into())
    }

    fn kernel(&self) -> Kernel<'_> {
        Kernel::SearchSorted { right: self.right }
    }

    fn pullback(&self, _: &[bool]) -> Pullback {
        Pullback::zero()
    }

    fn pushforward(&self, _: &Tangents<'_>) -> Result<Outputs<Option<Array>>> {
        Ok([None].into())
    }

    fn batch(&self, batch: &Batch<'_>) -> Result<Outputs<Array>> {
        let values = batch.full(1)?;
        if !batch.is_batched(0) {
            return Ok([self.apply(&[batch.inputs[0], &values])?].into());
        }
        let (sorted, places) = (
            batch.full(0)?,
            Array::uninit(Meta::new(values.shape(), DType::Int64, values.device())?)?,
        );
        for member in 0..batch.size {
            places
                .select(0, member)
                .assign(self.apply(&[&sorted.select(0, member), &values.select(0, member)])?)?;
        }
        Ok([places].into())
    }
}
