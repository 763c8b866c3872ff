//! Which elements of a sparse array are stored.

use std::{
    ops::Range,
    sync::{Arc, OnceLock},
};

use arrax_base::{
    Shape,
    kernel::{Binary, Kernel, Sparse},
};

use super::{
    SType,
    groups::{Groups, host_zeros, pick},
    view::check_fits,
};
use crate::{
    Array, DType, Device, Result,
    array::Meta,
    concatenate, dispatch, flatnonzero,
    ops::{elementwise::map, index::Picks},
    positions, searchsorted,
};

/// The places of a sparse array's entries, which are elements of a CSR matrix and whole rows of a
/// row-sparse array.
///
/// An entry's *key* is its row-major position among all such places, and keys always increase.
/// Kernels trust a pattern, so it never changes and none of its arrays is ever handed out.
#[derive(Clone)]
pub(crate) struct Pattern(Arc<Inner>);

struct Inner {
    shape: Shape,
    /// The column of each element, or the index of each row. It is contiguous, as `indptr` is.
    indices: Array,
    /// Of a CSR matrix, where each row's entries start, and where the last one's end.
    indptr: Option<Array>,
    by_column: OnceLock<ByColumn>,
}

/// The transpose of a CSR matrix, without the rows that would be empty.
pub(super) struct ByColumn {
    /// The columns that have entries.
    pub used: Array,
    /// A row for each of those.
    pub pattern: Pattern,
    /// For each entry of that pattern, the original one.
    pub order: Array,
}

impl Pattern {
    /// The indices must be in range, and `indptr` must suit them.
    pub(crate) fn new(shape: &[usize], indices: Array, indptr: Option<Array>) -> Self {
        assert!(indptr.iter().chain([&indices]).all(|vector| vector.layout().is_contiguous()));
        Self(Arc::new(Inner { shape: shape.into(), indices, indptr, by_column: OnceLock::new() }))
    }

    /// The keys must be in range, and increase.
    pub(super) fn from_keys(stype: SType, shape: &[usize], keys: Array) -> Result<Self> {
        if stype == SType::RowSparse {
            return Ok(Self::new(shape, keys, None));
        }
        let (rows, columns) = (shape[0], shape[1]);
        check_fits("a list of row starts", &[rows + 1], DType::Int64)?;
        let row_starts = (positions(rows + 1, Device::Cpu)? * columns)?;
        let indices = map([&keys], DType::Int64, |[key]| key.binary(Binary::Remainder, columns))?;
        Ok(Self::new(shape, indices, Some(searchsorted(&keys, &row_starts)?)))
    }

    pub(super) fn stype(&self) -> SType {
        if self.0.indptr.is_some() { SType::Csr } else { SType::RowSparse }
    }

    pub(super) fn shape(&self) -> &[usize] {
        &self.0.shape
    }

    /// The number of entries.
    pub(super) fn len(&self) -> usize {
        self.0.indices.size()
    }

    pub(super) fn indices(&self) -> &Array {
        &self.0.indices
    }

    pub(super) fn indptr(&self) -> &Array {
        self.0.indptr.as_ref().expect("only a CSR matrix is asked for its row starts")
    }

    pub(super) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// The number of leading axes that an entry's coordinates are for.
    pub(super) fn depth(&self) -> usize {
        if self.stype() == SType::Csr { 2 } else { 1 }
    }

    /// The shape of the values that go with the pattern.
    pub(super) fn values_shape(&self) -> Shape {
        std::iter::once(self.len()).chain(self.shape()[self.depth()..].iter().copied()).collect()
    }

    /// What picks the entries from a dense array, given their [coordinates](Self::coordinates).
    pub(super) fn picks(&self) -> Picks {
        Picks { axes: (0..self.depth()).collect(), place: 0 }
    }

    pub(super) fn coordinates(&self) -> Result<Vec<Array>> {
        let rows = self.0.indptr.as_ref().map(|indptr| entry_rows(indptr, self.len()));
        Ok(rows.transpose()?.into_iter().chain([self.indices().clone()]).collect())
    }

    pub(super) fn keys(&self) -> Result<Array> {
        match &self.coordinates()?[..] {
            [rows, columns] => element_keys(rows, columns, self.shape()[1]),
            _ => Ok(self.indices().clone()),
        }
    }

    /// The elements of an array, which broadcasts to the shape, that lie at the entries. They
    /// broadcast to the [shape of the values](Self::values_shape).
    pub(super) fn sample(&self, array: &Array) -> Result<Array> {
        let (mut array, mut varying) = (array.clone().with_rank(self.shape().len()), Vec::new());
        if array.shape()[..self.depth()].iter().all(|&extent| extent == 1) {
            return array.permute(self.depth()..array.ndim()).to_dense();
        }
        // Picking from a broadcast would make its gradient as large as the whole shape.
        for coordinate in self.coordinates()? {
            match array.shape()[varying.len()] {
                1 => array = array.select(varying.len(), 0),
                _ => varying.push(coordinate),
            }
        }
        Picks { axes: (0..varying.len()).collect(), place: 0 }.gather(&array, &varying)?.to_dense()
    }

    /// Of the keys that are stored, the position among those given and the entry.
    pub(super) fn locate(&self, keys: &Array) -> Result<[Array; 2]> {
        let own = self.keys()?;
        if self.len() == 0 {
            return Ok([own.clone(), own]);
        }
        let nearest = crate::minimum(searchsorted(&own, keys)?, self.len() - 1)?;
        let found = flatnonzero(&crate::equal(pick(&own, &nearest)?, keys)?)?;
        let entries = pick(&nearest, &found)?;
        Ok([found, entries])
    }

    /// The pattern of some consecutive rows, and their entries.
    pub(super) fn rows(&self, rows: Range<usize>) -> Result<(Self, Range<usize>)> {
        let ends = Array::from_slice(&[rows.start as i64, rows.end as i64], &[2])?;
        let bounds = match &self.0.indptr {
            Some(indptr) => pick(indptr, &ends)?,
            None => searchsorted(self.indices(), &ends)?,
        };
        let bounds = bounds.to_vec::<i64>()?;
        let entries = bounds[0] as usize..bounds[1] as usize;
        let indices = self.indices().narrow(0, entries.start, entries.len());
        let shape = [&[rows.len()], &self.shape()[1..]].concat();
        let pattern = match &self.0.indptr {
            Some(indptr) => {
                let indptr = (indptr.narrow(0, rows.start, rows.len() + 1) - entries.start)?;
                Self::new(&shape, indices.copy()?, Some(indptr))
            }
            None => Self::new(&shape, (indices - rows.start)?, None),
        };
        Ok((pattern, entries))
    }

    /// The pattern of any rows of a CSR matrix, and the original of each of its entries.
    pub(super) fn picked_rows(&self, rows: &Array) -> Result<(Self, Array)> {
        let (starts, lengths) = self.extents_of(rows)?;
        let indptr = host_zeros(&[rows.size() + 1], DType::Int64)?;
        let [earlier, later] = indptr.neighbours(0);
        later.assign(lengths.cumsum(0)?)?;
        let count = indptr.select(0, rows.size()).item::<u64>()? as usize;
        let shifts = pick(&(starts - earlier)?, &entry_rows(&indptr, count)?)?;
        let entries = (shifts + positions(count, Device::Cpu)?)?;
        let shape = [rows.size(), self.shape()[1]];
        Ok((Self::new(&shape, pick(self.indices(), &entries)?, Some(indptr)), entries))
    }

    /// The first entry of each of some rows of a CSR matrix, and how many it has.
    pub(super) fn extents_of(&self, rows: &Array) -> Result<(Array, Array)> {
        let [starts, ends] = self.indptr().neighbours(0).map(|bounds| pick(&bounds, rows));
        let starts = starts?;
        let lengths = (ends? - &starts)?;
        Ok((starts, lengths))
    }

    /// The pattern of some entries, which are in order.
    pub(super) fn keeping(&self, entries: &Array) -> Result<Self> {
        let indptr = self.0.indptr.as_ref().map(|indptr| searchsorted(entries, indptr));
        Ok(Self::new(self.shape(), pick(self.indices(), entries)?, indptr.transpose()?))
    }

    /// The pattern with the entries of two that are alike in type and shape, and the position in it
    /// of each entry of each.
    pub(super) fn union(&self, other: &Self) -> Result<(Self, [Array; 2])> {
        // To the kernel, the indices of a row-sparse array are one row.
        let indptr = |pattern: &Self| match &pattern.0.indptr {
            Some(indptr) => Ok(indptr.clone()),
            None => Array::from_slice(&[0, pattern.len() as i64], &[2]),
        };
        let (own, others, most) = (indptr(self)?, indptr(other)?, self.len() + other.len());
        let vector = |length| Array::uninit(Meta::new(&[length], DType::Int64, Device::Cpu)?);
        let outputs = [vector(most)?, vector(most)?, vector(own.size())?];
        let inputs = [self.indices(), &own, other.indices(), &others];
        dispatch::launch(Kernel::Sparse(Sparse::Union), &inputs, &outputs)?;
        let [slots, indices, indptr] = outputs;
        let count = indptr.select(0, own.size() - 1).item::<u64>()? as usize;
        let indices = super::pair::trimmed(&indices, count)?;
        let pattern = Self::new(self.shape(), indices, self.0.indptr.as_ref().map(|_| indptr));
        Ok((pattern, [slots.narrow(0, 0, self.len()), slots.narrow(0, self.len(), other.len())]))
    }

    /// The transpose of a CSR matrix, and the original of each of its entries.
    pub(super) fn transposed(&self) -> Result<(Self, &Array)> {
        let (ByColumn { used, pattern, order }, shape) = (self.by_column()?, self.shape());
        check_fits("a list of row starts", &[shape[1] + 1], DType::Int64)?;
        let earlier = searchsorted(used, &positions(shape[1] + 1, Device::Cpu)?)?;
        let indptr = pick(pattern.indptr(), &earlier)?;
        Ok((Self::new(&[shape[1], shape[0]], pattern.indices().clone(), Some(indptr)), order))
    }

    /// Patterns that differ only in their rows, one below the other.
    pub(super) fn stacked(patterns: &[&Self]) -> Result<Self> {
        let (mut shape, mut count) = (patterns[0].0.shape.clone(), 0);
        let (mut indices, mut indptr) = (Vec::new(), vec![host_zeros(&[1], DType::Int64)?]);
        shape[0] = 0;
        for pattern in patterns {
            if let Some(own) = &pattern.0.indptr {
                indptr.push((&own.neighbours(0)[1] + count)?);
                indices.push(pattern.indices().clone());
            } else {
                indices.push((pattern.indices() + shape[0])?);
            }
            (shape[0], count) = (shape[0] + pattern.shape()[0], count + pattern.len());
        }
        let indptr = (indptr.len() > 1).then(|| concatenate(indptr, 0)).transpose()?;
        Ok(Self::new(&shape, concatenate(indices, 0)?, indptr))
    }

    /// Copies of a CSR matrix along a diagonal.
    pub(super) fn block_diagonal(&self, count: usize) -> Result<Self> {
        let blocks = positions(count, Device::Cpu)?.insert_axis(1);
        let shifted = |values: &Array, step: usize| (values + (&blocks * step)?)?.reshape(-1);
        let ends = shifted(&self.indptr().neighbours(0)[1], self.len())?;
        let indptr = concatenate([host_zeros(&[1], DType::Int64)?, ends], 0)?;
        let shape = [0, 1].map(|axis| self.shape()[axis] * count);
        Ok(Self::new(&shape, shifted(self.indices(), self.shape()[1])?, Some(indptr)))
    }

    /// It costs a sort of the entries the first time, and nothing for the columns that have none.
    pub(super) fn by_column(&self) -> Result<&ByColumn> {
        if let Some(known) = self.0.by_column.get() {
            return Ok(known);
        }
        let Groups { keys: used, order, bounds } = Groups::of(self.indices())?;
        let rows = pick(&entry_rows(self.indptr(), self.len())?, &order)?;
        let pattern = Self::new(&[used.size(), self.shape()[0]], rows, Some(bounds));
        Ok(self.0.by_column.get_or_init(|| ByColumn { used, pattern, order }))
    }
}

/// The row of each of the `count` entries that `indptr` divides up.
pub(crate) fn entry_rows(indptr: &Array, count: usize) -> Result<Array> {
    let rows = Meta::new(&[count], DType::Int64, Device::Cpu)?;
    dispatch::compute(Kernel::Sparse(Sparse::Rows), &[indptr], rows)
}

/// The row-major positions of elements in a matrix of some width.
pub(super) fn element_keys(rows: &Array, columns: &Array, width: usize) -> Result<Array> {
    map([rows, columns], DType::Int64, |[row, column]| row * width + column)
}
