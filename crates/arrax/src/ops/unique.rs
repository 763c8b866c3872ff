//! The distinct elements of an array, found by sorting it.

use arrax_base::Shape;

use super::{elementwise::Formula, index::Picks};
use crate::{Array, Arrays, Axis, DType, Result, Results, dispatch, op, s, table::record};

/// The distinct elements of the flattened array, or the distinct subarrays along `axis`.
///
/// Further results are the position of the first occurrence of each (`return_index`), the
/// positions in the result that rebuild the input (`return_inverse`), and how often each occurs
/// (`return_counts`). With `equal_nan` all NaNs count as one, though not within subarrays. The
/// result is in order even where `sorted` allows otherwise. The gradient goes to first occurrences.
///
/// ```
/// # use arrax::prelude::*;
/// assert_eq!(*unique(&array![3, 1, 3, 2])?, array![1, 2, 3]);
/// # Ok::<(), arrax::Error>(())
/// ```
#[op]
pub fn unique(
    ar: &Array,
    #[option(false)] return_index: bool,
    #[option(false)] return_inverse: bool,
    #[option(false)] return_counts: bool,
    #[option] axis: Axis,
    #[option(true)] equal_nan: bool,
    #[option(true)] sorted: bool,
) -> Result<Results> {
    _ = sorted;
    let axis = axis.0.map(|axis| ar.axis(axis)).transpose()?.filter(|_| ar.ndim() > 1);
    let (runs, inverse_shape) = match axis {
        Some(axis) => (Runs::of_subarrays(&ar.move_axis(axis, 0))?, &ar.shape()[axis..=axis]),
        None => (Runs::of_elements(ar, equal_nan, return_index || return_inverse)?, ar.shape()),
    };
    let extras = [
        return_index.then(|| runs.first_positions()).transpose()?,
        return_inverse.then(|| runs.inverse(inverse_shape)).transpose()?,
        return_counts.then(|| runs.lengths()).transpose()?,
    ];
    let values = runs.values()?;
    Ok(Results::new(axis.map_or(values.clone(), |axis| values.move_axis(0, axis)), extras))
}

record! {
    /// What [`unique_all`] gives.
    pub struct UniqueAll as "UniqueAllResult" {
        /// The distinct elements, in order.
        pub values as "values": Array,
        /// Where each first occurs in the flattened input.
        pub indices as "indices": Array,
        /// For each element of the input, its position in `values`.
        pub inverse_indices as "inverse_indices": Array,
        /// How often each occurs.
        pub counts as "counts": Array,
    }
}

record! {
    /// What [`unique_counts`] gives.
    pub struct UniqueCounts as "UniqueCountsResult" {
        /// The distinct elements, in order.
        pub values as "values": Array,
        /// How often each occurs.
        pub counts as "counts": Array,
    }
}

record! {
    /// What [`unique_inverse`] gives.
    pub struct UniqueInverse as "UniqueInverseResult" {
        /// The distinct elements, in order.
        pub values as "values": Array,
        /// For each element of the input, its position in `values`.
        pub inverse_indices as "inverse_indices": Array,
    }
}

/// Every result of [`unique`], by name. Each NaN is distinct.
#[op]
pub fn unique_all(x: &Array) -> Result<UniqueAll> {
    let runs = Runs::of_elements(x, false, true)?;
    Ok(UniqueAll {
        values: runs.values()?,
        indices: runs.first_positions()?,
        inverse_indices: runs.inverse(x.shape())?,
        counts: runs.lengths()?,
    })
}

/// The distinct elements, in order, and how often each occurs. Each NaN is distinct.
#[op]
pub fn unique_counts(x: &Array) -> Result<UniqueCounts> {
    let runs = Runs::of_elements(x, false, false)?;
    Ok(UniqueCounts { values: runs.values()?, counts: runs.lengths()? })
}

/// The distinct elements, in order, and the positions among them that rebuild the input. Each NaN
/// is distinct.
#[op]
pub fn unique_inverse(x: &Array) -> Result<UniqueInverse> {
    let runs = Runs::of_elements(x, false, true)?;
    Ok(UniqueInverse { values: runs.values()?, inverse_indices: runs.inverse(x.shape())? })
}

/// The distinct elements, in order. Each NaN is distinct.
#[op]
pub fn unique_values(x: &Array) -> Result<Array> {
    Runs::of_elements(x, false, false)?.values()
}

/// Items that are sorted along the first axis, so that equal ones form runs.
pub(super) struct Runs {
    items: Array,
    /// Where each item came from. Sorting is faster without.
    order: Option<Array>,
    /// Whether each item starts a run.
    is_first: Array,
}

impl Runs {
    pub fn of_elements(x: &Array, equal_nan: bool, needs_order: bool) -> Result<Self> {
        let flat = x.ravel()?;
        let needs_order = needs_order || dispatch::is_transformed(&[x]);
        let order = needs_order.then(|| flat.argsort(0)).transpose()?;
        let items = order.as_ref().map_or_else(|| crate::sort(&flat, 0), |at| flat.get(s![at]))?;
        let is_first = crate::ones_like_with(&items).dtype(DType::Bool).run()?;
        let ([previous, own], [_, target]) = (items.detach().neighbours(0), is_first.neighbours(0));
        let formula = Formula::default();
        let (previous, own) = (formula.input(&previous), formula.input(&own));
        let mut differs = own.ne(previous);
        if equal_nan && x.dtype().is_inexact() {
            // Only NaN follows NaN.
            differs = differs & !previous.is_nan();
        }
        formula.evaluate_into(differs, &target)?;
        Ok(Self { items, order, is_first })
    }

    fn of_subarrays(x: &Array) -> Result<Self> {
        let (count, width) = (x.shape()[0], x.shape()[1..].iter().product());
        let rows = x.detach().reshape([count, width])?;
        let order = match rows.size() {
            0 => super::create::positions(count, x.device())?,
            _ => crate::lexsort(Arrays::from(rows.layers(1)?.iter().rev()), 0)?,
        };
        let items = x.get(s![&order])?;
        let is_first = crate::ones_like_with(&order).dtype(DType::Bool).run()?;
        let ([previous, own], [_, target]) = (items.neighbours(0), is_first.neighbours(0));
        target.assign(crate::not_equal(own, previous)?.any((1..x.ndim()).collect::<Shape>())?)?;
        Ok(Self { items, order: Some(order), is_first })
    }

    /// The first item of each run.
    pub fn values(&self) -> Result<Array> {
        self.items.get(s![&self.is_first])
    }

    pub fn first_positions(&self) -> Result<Array> {
        self.order().get(s![&self.is_first])
    }

    /// The number of each item's run, in the order of the input.
    fn inverse(&self, shape: &[usize]) -> Result<Array> {
        let numbers = (self.is_first.cumsum(0)? - 1)?;
        let inverse = crate::empty_like(&numbers)?;
        let order = std::slice::from_ref(self.order());
        Picks::along(0).write(dispatch::Write::Scatter, &inverse, &numbers, order)?;
        inverse.reshape(shape)
    }

    fn lengths(&self) -> Result<Array> {
        let end =
            Array::from_scalar(self.is_first.size().into(), DType::Int64, self.items.device())?;
        crate::diff_with(&self.is_first.nonzero()?[0]).append(&end).run()
    }

    fn order(&self) -> &Array {
        self.order.as_ref().expect("positions are asked only of runs that were made with them")
    }
}
