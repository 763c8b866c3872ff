//! A pattern with its values, and conversions between storage types.

use std::ops::Range;

use arrax_base::{Tuple, layout::byte_count};

use super::{
    Pattern, SType,
    groups::{Groups, host_zeros, is_increasing, pick, placed},
    pattern::element_keys,
    view::check_fits,
};
use crate::{
    Array, DType, Device, Result,
    dispatch::Write,
    ensure, flatnonzero,
    ops::index::{Picks, scatter_add},
    positions,
};

/// What a sparse array holds. The values are an ordinary array, so transforms follow those.
#[derive(Clone)]
pub(crate) struct Parts {
    pub pattern: Pattern,
    pub values: Array,
    /// The dense array that this was made of, if a transform was following it. Gradients for the
    /// elements that are not stored go there.
    pub original: Option<Array>,
}

impl Parts {
    pub fn new(pattern: Pattern, values: Array) -> Self {
        Self { pattern, values, original: None }
    }

    pub(super) fn empty(stype: SType, shape: &[usize], dtype: DType) -> Result<Self> {
        check_shape(stype, shape, dtype)?;
        let pattern = Pattern::from_keys(stype, shape, positions(0, Device::Cpu)?)?;
        let values = host_zeros(&pattern.values_shape(), dtype)?;
        Ok(Self::new(pattern, values))
    }

    /// The entries of a dense array that are not all zero.
    pub(super) fn of_dense(dense: &Array, stype: SType) -> Result<Self> {
        check_shape(stype, dense.shape(), dense.dtype())?;
        let keys = nonzero_entries(dense, if stype == SType::Csr { 2 } else { 1 })?;
        let pattern = Pattern::from_keys(stype, dense.shape(), keys)?;
        let values = pattern.picks().gather(dense, &pattern.coordinates()?)?;
        let original = dense.is_transformed().then(|| dense.copy()).transpose()?;
        Ok(Self { pattern, values, original })
    }

    /// A copy of entries whose keys are in range, in any order. Those with one key are summed.
    pub(super) fn summed(
        stype: SType,
        shape: &[usize],
        keys: Array,
        values: &Array,
    ) -> Result<Self> {
        if is_increasing(&keys)? {
            return Ok(Self::new(Pattern::from_keys(stype, shape, keys)?, values.copy()?));
        }
        let groups = Groups::of(&keys)?;
        let pattern = Pattern::from_keys(stype, shape, groups.keys.clone())?;
        if pattern.len() == keys.size() {
            return Ok(Self::new(pattern, pick(values, &groups.order)?));
        }
        let sums = host_zeros(&pattern.values_shape(), values.dtype().computed())?;
        scatter_add(&sums, &Picks::along(0), values, &[groups.slots()?])?;
        Ok(Self::new(pattern, sums.cast(values.dtype())?))
    }

    /// Parts that differ only in their rows, one below the other.
    pub(super) fn stacked(blocks: &[Self]) -> Result<Self> {
        let patterns: Vec<_> = blocks.iter().map(|block| &block.pattern).collect();
        let values = crate::concatenate(blocks.iter().map(|block| &block.values), 0)?;
        Ok(Self::new(Pattern::stacked(&patterns)?, values))
    }

    pub(super) fn stype(&self) -> SType {
        self.pattern.stype()
    }

    pub(super) fn shape(&self) -> &[usize] {
        self.pattern.shape()
    }

    /// The same pattern with a copy of the values.
    pub fn converted(&self, dtype: DType) -> Result<Self> {
        Ok(Self::new(self.pattern.clone(), self.values.astype(dtype)?))
    }

    /// Whether a transform needs derivatives by the elements that are not stored, too.
    pub(super) fn follows_zeros(&self) -> bool {
        self.original.as_ref().is_some_and(Array::is_transformed)
    }

    /// Some consecutive rows, which share their values with these.
    pub(super) fn rows(&self, rows: Range<usize>) -> Result<Self> {
        if rows.len() == self.shape()[0] {
            return Ok(self.clone());
        }
        let (pattern, entries) = self.pattern.rows(rows)?;
        Ok(Self::new(pattern, self.values.narrow(0, entries.start, entries.len())))
    }

    /// The row-major position of each stored element, and its value.
    pub(super) fn elements(&self) -> Result<[Array; 2]> {
        if self.stype() == SType::Csr {
            return Ok([self.pattern.keys()?, self.values.clone()]);
        }
        let width = self.shape()[1..].iter().product();
        let columns = positions(if self.pattern.len() > 0 { width } else { 0 }, Device::Cpu)?;
        let keys = element_keys(&self.pattern.indices().insert_axis(1), &columns, width)?;
        Ok([keys.reshape(-1)?, self.values.reshape(-1)?])
    }

    /// Without the entries that are zero, unless a transform needs derivatives by them.
    pub(super) fn pruned(self) -> Result<Self> {
        if self.values.is_transformed() {
            return Ok(self);
        }
        let kept = nonzero_entries(&self.values, 1)?;
        Ok(Self::new(self.pattern.keeping(&kept)?, pick(&self.values, &kept)?))
    }

    /// The same elements under a sparse storage type. The values may be shared with these.
    pub(super) fn stored_as(self, stype: SType) -> Result<Self> {
        if stype == self.stype() {
            return Ok(self);
        }
        check_shape(stype, self.shape(), self.values.dtype())?;
        if stype == SType::Csr {
            let [keys, values] = self.elements()?;
            return Self::new(Pattern::from_keys(stype, self.shape(), keys)?, values).pruned();
        }
        let [starts, ends] = self.pattern.indptr().neighbours(0);
        let used = flatnonzero(&crate::less(&starts, &ends)?)?;
        let rows = Self::new(self.pattern.picked_rows(&used)?.0, self.values.clone()).dense()?;
        Ok(Self::new(Pattern::new(self.shape(), used, None), rows))
    }

    /// A new row-major array with every element.
    pub(super) fn dense(&self) -> Result<Array> {
        check_fits("a dense copy", self.shape(), self.values.dtype())?;
        if let Some(original) = self.original.as_ref().filter(|_| self.follows_zeros()) {
            let dense = original.copy()?;
            return self.write_to(&dense).map(|()| dense);
        }
        placed(self.shape(), self.pattern.picks(), &self.values, &self.pattern.coordinates()?)
    }

    /// Replaces the elements of a dense array that lie at the entries.
    pub(super) fn write_to(&self, dense: &Array) -> Result<()> {
        let coordinates = self.pattern.coordinates()?;
        let inputs: Vec<_> = std::iter::once(&self.values).chain(&coordinates).collect();
        Write::Scatter(self.pattern.picks()).apply(dense, &inputs)
    }
}

/// The row-major positions, along the first `depth` axes, of the subarrays that are not all zero.
fn nonzero_entries(array: &Array, depth: usize) -> Result<Array> {
    let others: Vec<_> = (depth..array.ndim()).collect();
    flatnonzero(&if others.is_empty() { array.clone() } else { array.any(others)? })
}

/// Refuses a shape that a sparse storage type cannot have.
pub(super) fn check_shape(stype: SType, shape: &[usize], dtype: DType) -> Result<()> {
    let (fits, needed) = match stype {
        SType::Csr => (shape.len() == 2, "two axes"),
        _ => (!shape.is_empty(), "an axis"),
    };
    ensure!(fits, Value, "a {stype} array needs {needed}, but the shape is {}", Tuple(shape));
    byte_count(shape, dtype).map(drop)
}
