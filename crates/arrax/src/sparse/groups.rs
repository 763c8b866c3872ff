//! Sorting the keys of entries, and other steps on vectors of positions.

use crate::{
    Array, DType, Device, Result,
    array::Meta,
    dispatch::{Primitive, Write},
    flatnonzero,
    ops::index::Picks,
};

/// Keys in sorted order, where equal ones form groups.
pub(super) struct Groups {
    /// The key of each group.
    pub keys: Array,
    /// For each place in the sorted order, the key that goes there. Equal keys keep their order.
    pub order: Array,
    /// Where in the sorted order each group starts, and after that where the last one ends.
    pub bounds: Array,
}

impl Groups {
    pub fn of(keys: &Array) -> Result<Self> {
        let (order, count) = (keys.argsort(0)?, keys.size());
        let sorted = pick(keys, &order)?;
        let is_bound = crate::ones_with(count + 1, DType::Bool).device(Device::Cpu).run()?;
        let [earlier, later] = sorted.neighbours(0);
        let between = is_bound.narrow(0, count.min(1), later.size());
        crate::not_equal_with(&earlier, &later).out(&between).run()?;
        let bounds = flatnonzero(&is_bound)?;
        Ok(Self { keys: pick(&sorted, &bounds.neighbours(0)[0])?, order, bounds })
    }

    /// For each of the keys as they were given, the group that it is in.
    pub fn slots(&self) -> Result<Array> {
        let count = self.order.size();
        spread(&super::pattern::entry_rows(&self.bounds, count)?, &self.order, count)
    }
}

/// Whether each key is greater than the one before it.
pub(super) fn is_increasing(keys: &Array) -> Result<bool> {
    let [earlier, later] = keys.neighbours(0);
    crate::less(&earlier, &later)?.all(..)?.item()
}

/// Zeros beside a sparse array's parts, whichever device is current.
pub(super) fn host_zeros(shape: &[usize], dtype: DType) -> Result<Array> {
    Array::zeroed(Meta::new(shape, dtype, Device::Cpu)?)
}

/// The subarrays of a dense array at positions that are in range.
pub(super) fn pick(array: &Array, positions: &Array) -> Result<Array> {
    Picks::along(0).apply(&[array, positions])
}

/// `count` subarrays: those of `values` at distinct positions that are in range, and zeros.
pub(super) fn spread(values: &Array, positions: &Array, count: usize) -> Result<Array> {
    let shape = [&[count], &values.shape()[1..]].concat();
    placed(&shape, Picks::along(0), values, std::slice::from_ref(positions))
}

/// Zeros, but for `values` at distinct coordinates that are in range.
pub(super) fn placed(
    shape: &[usize],
    picks: Picks,
    values: &Array,
    coordinates: &[Array],
) -> Result<Array> {
    let array = host_zeros(shape, values.dtype())?;
    // Adding has the cheaper gradient, and replacing keeps the sign of a zero.
    let write = if values.is_transformed() { Write::ScatterAdd } else { Write::Scatter };
    write(picks).apply(&array, &std::iter::once(values).chain(coordinates).collect::<Vec<_>>())?;
    Ok(array)
}
