//! Sparse arrays from what users have. All indices are copied, and then checked.

use std::ops::RangeFull;

use arrax_base::{Shape, Tuple};

use super::{
    Parts, Pattern, SType,
    groups::is_increasing,
    parts::check_shape,
    pattern::{element_keys, entry_rows},
};
use crate::{
    Array, DType, Device, Ints, Result, bail, ensure, error,
    jit::recorder,
    op,
    ops::index::check_range,
    table::{FromValue, Value},
};

/// What a sparse array is made from.
#[derive(Clone, Debug)]
pub enum Source {
    /// `(data, indices, indptr)`: the parts of a CSR matrix.
    Compressed(Array, Array, Array),
    /// `(data, (row, column))`: elements of a CSR matrix, with their coordinates.
    Triples(Array, Array, Array),
    /// `(data, indices)`: rows of a row-sparse array, with their indices.
    Rows(Array, Array),
    /// An array of any storage type.
    Array(Array),
    /// The shape of an array of zeros.
    Shape(Ints),
}

impl From<(&Array, &Array, &Array)> for Source {
    fn from((data, indices, indptr): (&Array, &Array, &Array)) -> Self {
        Self::Compressed(data.clone(), indices.clone(), indptr.clone())
    }
}

impl From<(&Array, (&Array, &Array))> for Source {
    fn from((data, (row, column)): (&Array, (&Array, &Array))) -> Self {
        Self::Triples(data.clone(), row.clone(), column.clone())
    }
}

impl From<(&Array, &Array)> for Source {
    fn from((data, indices): (&Array, &Array)) -> Self {
        Self::Rows(data.clone(), indices.clone())
    }
}

impl From<&Array> for Source {
    fn from(array: &Array) -> Self {
        Self::Array(array.clone())
    }
}

impl FromValue<'_> for Source {
    fn from_value(value: &mut Value) -> Result<Self> {
        let Value::Tuple(items) = value else { return value.to_array(None).map(Self::Array) };
        let arrays = items.iter().map(|item| item.to_array(None)).collect::<Result<Vec<_>>>()?;
        Ok(match &arrays[..] {
            extents if extents.iter().all(|extent| extent.ndim() == 0) => {
                Self::Shape(Ints::from_value(value)?)
            }
            [data, indices, indptr] => (data, indices, indptr).into(),
            [data, both] if both.ndim() == 2 && both.shape()[0] == 2 => {
                (data, (&both.select(0, 0), &both.select(0, 1))).into()
            }
            [data, indices] => (data, indices).into(),
            _ => return Err(value.is_not("a shape, or a tuple of two or three parts")),
        })
    }

    fn hint() -> String {
        "Any".into()
    }
}

/// A shape, or `..` to have it inferred.
#[derive(Clone, Debug, Default)]
pub struct Extents(pub Option<Ints>);

impl<T: Into<Ints>> From<T> for Extents {
    fn from(shape: T) -> Self {
        Self(Some(shape.into()))
    }
}

impl From<RangeFull> for Extents {
    fn from(_: RangeFull) -> Self {
        Self(None)
    }
}

impl FromValue<'_> for Extents {
    fn from_value(value: &mut Value) -> Result<Self> {
        FromValue::from_value(value).map(Self)
    }

    fn hint() -> String {
        Option::<Ints>::hint()
    }
}

/// A matrix in compressed sparse row form, with a copy of `(data, indices, indptr)`, of
/// `(data, (row, column))` or of another array; or one of zeros, from a shape.
///
/// Row `i` has the values `data[indptr[i]:indptr[i + 1]]`, in the columns that the same part of
/// `indices` lists. They may come in any order, and those for one element are summed. Without
/// `shape` the matrix is as small as they allow.
///
/// ```
/// # use arrax::{prelude::*, sparse};
/// let x = sparse::csr_matrix((&array![1, 2, 4], (&array![1, 0, 1], &array![2, 0, 2])), ..)?;
/// assert_eq!(x, array![[2, 0, 0], [0, 0, 5]]);
/// # Ok::<(), arrax::Error>(())
/// ```
#[op]
pub fn csr_matrix(
    arg1: Source,
    #[default] shape: Extents,
    #[option] device: Option<Device>,
    #[option] dtype: Option<DType>,
) -> Result<Array> {
    Request::new(SType::Csr, &shape, device, dtype)?.make(arg1)
}

/// An array that stores only some subarrays along its first axis, with a copy of
/// `(data, indices)` or of another array; or one of zeros, from a shape.
///
/// `data[i]` is the row at `indices[i]`. Rows may come in any order, and those for one index are
/// summed. Without `shape` the array ends at the last of them.
///
/// ```
/// # use arrax::{prelude::*, sparse};
/// let x = sparse::row_sparse_array((&array![[1, 2]], &array![1]), [3, 2])?;
/// assert_eq!(x, array![[0, 0], [1, 2], [0, 0]]);
/// # Ok::<(), arrax::Error>(())
/// ```
#[op]
pub fn row_sparse_array(
    arg1: Source,
    #[default] shape: Extents,
    #[option] device: Option<Device>,
    #[option] dtype: Option<DType>,
) -> Result<Array> {
    Request::new(SType::RowSparse, &shape, device, dtype)?.make(arg1)
}

/// An array of zeros under a storage type, `float64` by default.
#[op]
pub fn zeros(
    stype: SType,
    shape: Ints,
    #[option] device: Option<Device>,
    #[option] dtype: Option<DType>,
) -> Result<Array> {
    match stype {
        SType::Default => crate::zeros_with(shape, dtype).maybe_device(device).run(),
        _ => Request::new(stype, &Extents(None), device, dtype)?.make(Source::Shape(shape)),
    }
}

struct Request {
    stype: SType,
    shape: Option<Shape>,
    dtype: Option<DType>,
}

impl Request {
    fn new(
        stype: SType,
        shape: &Extents,
        device: Option<Device>,
        dtype: Option<DType>,
    ) -> Result<Self> {
        recorder::decline_sparse()?;
        device.map_or(Ok(()), check_device)?;
        let shape = shape.0.as_ref().map(Ints::to_shape).transpose()?;
        shape.iter().try_for_each(|shape| check_shape(stype, shape, DType::Bool))?;
        Ok(Self { stype, shape, dtype })
    }

    fn make(&self, source: Source) -> Result<Array> {
        let parts = match (source, self.stype) {
            (Source::Compressed(data, indices, indptr), SType::Csr) => {
                self.compressed(&self.values(&data)?, &indices, &indptr)
            }
            (Source::Triples(data, rows, columns), SType::Csr) => {
                self.triples(&self.values(&data)?, &rows, &columns)
            }
            (Source::Rows(data, indices), SType::RowSparse) => {
                self.rows(&self.values(&data)?, &indices)
            }
            (Source::Array(array), stype) => {
                self.check_is(array.shape())?;
                Parts::copy_of(&array, stype, self.dtype.unwrap_or(array.dtype()))
            }
            (Source::Shape(shape), stype) => {
                let shape = shape.to_shape()?;
                self.check_is(&shape)?;
                Parts::empty(stype, &shape, self.dtype.unwrap_or(DType::Float64))
            }
            (_, SType::Csr) => {
                bail!(Value, "the parts must be (data, indices, indptr) or (data, (row, column))")
            }
            _ => bail!(Value, "the parts must be (data, indices), with a vector of indices"),
        };
        parts?.into_array()
    }

    fn compressed(&self, data: &Array, indices: &Array, indptr: &Array) -> Result<Parts> {
        let (indices, indptr) = (own_indices("indices", indices)?, own_indices("indptr", indptr)?);
        check_data(data, &[indices.size()])?;
        check_indptr(&indptr, indices.size())?;
        let shape = [indptr.size() - 1, self.extent(1, "column", &indices)?];
        ensure!(
            self.shape.as_ref().is_none_or(|given| given[0] == shape[0]),
            Value,
            "`indptr` has {} items, which is not one more than the rows of shape {}",
            indptr.size(),
            Tuple(self.shape.as_deref().unwrap_or_default())
        );
        check_shape(SType::Csr, &shape, data.dtype())?;
        let keys = element_keys(&entry_rows(&indptr, indices.size())?, &indices, shape[1])?;
        if !is_increasing(&keys)? {
            return Parts::summed(SType::Csr, &shape, keys, data);
        }
        drop(keys);
        Ok(Parts::new(Pattern::new(&shape, indices, Some(indptr)), data.copy()?))
    }

    fn triples(&self, data: &Array, rows: &Array, columns: &Array) -> Result<Parts> {
        let (rows, columns) = (own_indices("row", rows)?, own_indices("column", columns)?);
        check_data(data, &[rows.size()])?;
        check_data(data, &[columns.size()])?;
        let shape = [self.extent(0, "row", &rows)?, self.extent(1, "column", &columns)?];
        check_shape(SType::Csr, &shape, data.dtype())?;
        let keys = element_keys(&rows, &columns, shape[1])?;
        drop((rows, columns));
        Parts::summed(SType::Csr, &shape, keys, data)
    }

    fn rows(&self, data: &Array, indices: &Array) -> Result<Parts> {
        let indices = own_indices("indices", indices)?;
        let row = self.shape.as_deref().unwrap_or(data.shape()).get(1..).unwrap_or_default();
        let stored = [&[indices.size()], row].concat();
        // An empty list cannot show the shape of a row.
        let data =
            if data.shape() == [0] && stored[0] == 0 { &data.reshape(&*stored)? } else { data };
        check_data(data, &stored)?;
        let shape = [&[self.extent(0, "row", &indices)?], row].concat();
        check_shape(SType::RowSparse, &shape, data.dtype())?;
        Parts::summed(SType::RowSparse, &shape, indices, data)
    }

    fn values(&self, data: &Array) -> Result<Array> {
        check_device(data.device())?;
        data.to_dense()?.cast(self.dtype.unwrap_or(data.dtype()))
    }

    /// The extent of an axis, given or inferred, which the indices must lie within.
    fn extent(&self, axis: usize, name: &'static str, indices: &Array) -> Result<usize> {
        let extent = match &self.shape {
            Some(shape) => shape[axis],
            None => {
                (indices.max_with(..).initial(-1).run()?.item::<i64>()? as usize).wrapping_add(1)
            }
        };
        check_range(indices, 0, extent.min(i64::MAX as usize), move |index| {
            error!(Value, "{name} index {index} is out of bounds for {extent} {name}s")
        })?;
        Ok(extent)
    }

    fn check_is(&self, shape: &[usize]) -> Result<()> {
        let given = self.shape.as_deref().unwrap_or(shape);
        ensure!(
            given == shape,
            Value,
            "`shape` is {}, but the source's is {}",
            Tuple(given),
            Tuple(shape)
        );
        Ok(())
    }
}

fn check_device(device: Device) -> Result<()> {
    ensure!(device == Device::Cpu, Value, "a sparse array is on the CPU, not on {device}");
    Ok(())
}

/// A copy of a vector of integers, as `int64`.
pub(super) fn own_indices(name: &str, indices: &Array) -> Result<Array> {
    let (shape, dtype) = (Tuple(indices.shape()), indices.dtype());
    ensure!(indices.ndim() == 1, Value, "`{name}` must have one axis, not shape {shape}");
    ensure!(
        dtype.is_integer() || indices.size() == 0,
        Type,
        "`{name}` must hold integers, not {dtype}"
    );
    let indices = indices.to_dense()?.to_indices()?.into_exclusive()?;
    indices.storage().data()?;
    crate::ascontiguousarray(&indices, None)
}

fn check_data(data: &Array, shape: &[usize]) -> Result<()> {
    ensure!(
        data.shape() == shape,
        Value,
        "`data` has shape {}, but the indices call for {}",
        Tuple(data.shape()),
        Tuple(shape)
    );
    Ok(())
}

fn check_indptr(indptr: &Array, count: usize) -> Result<()> {
    ensure!(indptr.size() > 0, Value, "`indptr` is empty, but must start with 0");
    let item = |at: usize| indptr.select(0, at).item::<i64>();
    let (first, last) = (item(0)?, item(indptr.size() - 1)?);
    ensure!(
        first == 0 && last == count as i64,
        Value,
        "`indptr` must run from 0 to the {count} stored elements, not from {first} to {last}"
    );
    let [starts, ends] = indptr.neighbours(0);
    let falls = crate::greater(&starts, &ends)?;
    if falls.any(..)?.item()? {
        let row = falls.argmax(..)?.item::<u64>()? as usize;
        bail!(Value, "`indptr` falls from {} to {} at row {row}", item(row)?, item(row + 1)?);
    }
    Ok(())
}
