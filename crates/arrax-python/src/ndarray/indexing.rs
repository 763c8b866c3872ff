//! Brackets, `len` and iteration.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use arrax::{Data, Index, Slice, jit::trace, table::FromValue};
use pyo3::{
    exceptions::{PyIndexError, PyTypeError, PyValueError},
    prelude::*,
    types::{PyInt, PySlice, PyTuple},
};
use smallvec::SmallVec;

use super::NdArray;
use crate::{
    error::OrRaise,
    function::binding::operator,
    mxnet::{self, Style},
    value,
};

/// Fills in the slices of a key that has some and nothing else, and counts them.
#[inline(always)]
fn read_slices(key: &Bound<'_, PyAny>, slices: &mut [Slice; 4]) -> PyResult<Option<usize>> {
    if let Ok(slice) = key.cast_exact::<PySlice>() {
        slices[0] = value::from_slice(slice)?;
        return Ok(Some(1));
    }
    let Ok(tuple) = key.cast_exact::<PyTuple>() else { return Ok(None) };
    let items = tuple.iter_borrowed();
    let count = items.len();
    for (slot, item) in slices.iter_mut().zip(items) {
        let Ok(slice) = item.cast_exact::<PySlice>() else { return Ok(None) };
        *slot = value::from_slice(&slice)?;
    }
    Ok((1..=slices.len()).contains(&count).then_some(count))
}

#[inline]
fn read_key(key: &Bound<'_, PyAny>, items: &mut SmallVec<[Index; 4]>) -> PyResult<()> {
    let mut push = |item: &Bound<'_, PyAny>| read_item(item).map(|item| items.push(item));
    match key.cast::<PyTuple>() {
        Ok(tuple) => tuple.iter_borrowed().try_for_each(|item| push(&item)),
        Err(_) => push(key),
    }
}

#[inline]
fn read_item(item: &Bound<'_, PyAny>) -> PyResult<Index> {
    if let Ok(slice) = item.cast_exact::<PySlice>() {
        return value::from_slice(slice).map(Index::Slice);
    }
    if item.is_exact_instance_of::<PyInt>()
        && let Ok(position) = item.extract()
    {
        return Ok(Index::At(position));
    }
    match value::try_from_object(item)? {
        Some(mut value) => Index::from_value(&mut value).or_raise(),
        None => {
            Err(PyIndexError::new_err(format!("an object of {} is not an index", item.get_type())))
        }
    }
}

#[pymethods]
impl NdArray {
    fn __getitem__<'py>(
        slf: &Bound<'py, Self>,
        key: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let style = slf.get().style.max(Style::of(key));
        if style != Style::Plain {
            return style.govern(slf.py(), || mxnet::get_item(slf, key));
        }
        if trace::is_active() {
            return operator!(internal::getitem).call_on([slf.as_any(), key]);
        }
        let (array, mut slices) = (&slf.get().array, [Slice::ALL; 4]);
        let picked = match read_slices(key, &mut slices)? {
            Some(count) => {
                array.sliced(&slices[..count]).map_err(|error| error.in_operator("getitem"))
            }
            None => {
                let mut index = SmallVec::new();
                read_key(key, &mut index)?;
                array.get(&index)
            }
        };
        Self::wrap(slf.py(), picked.or_raise()?, &[slf.as_borrowed()]).map(Bound::into_any)
    }

    fn __setitem__<'py>(
        slf: &Bound<'py, Self>,
        key: &Bound<'py, PyAny>,
        values: &Bound<'py, PyAny>,
    ) -> PyResult<()> {
        let style = slf.get().style.max(Style::of(key));
        if style != Style::Plain {
            return style.during(slf.py(), || mxnet::set_item(slf.get(), key, values)).map(drop);
        }
        if trace::is_active() {
            return operator!(internal::setitem).call_on([slf.as_any(), key, values]).map(drop);
        }
        let mut index = SmallVec::new();
        read_key(key, &mut index)?;
        slf.get()
            .array
            .set(&index, Data::from_value(&mut value::from_object(values)?).or_raise()?)
            .or_raise()
    }

    fn __delitem__(&self, _key: &Bound<'_, PyAny>) -> PyResult<()> {
        Err(PyValueError::new_err("elements cannot be deleted from an array"))
    }

    fn __len__(slf: &Bound<'_, Self>) -> PyResult<usize> {
        match slf.get().array.shape().first() {
            None => Err(PyTypeError::new_err("an array without axes has no length")),
            Some(_) if trace::is_active() => slf.getattr("shape")?.get_item(0)?.extract(),
            Some(&extent) => Ok(extent),
        }
    }

    fn __iter__(slf: Bound<'_, Self>) -> PyResult<Rows> {
        if slf.get().array.ndim() == 0 {
            return Err(PyTypeError::new_err("an array without axes cannot be iterated over"));
        }
        let count = Self::__len__(&slf)?;
        Ok(Rows { array: slf.unbind(), count, next: AtomicUsize::new(0) })
    }
}

/// Iterates over an array's first axis.
#[pyclass(frozen, module = "arrax._core")]
struct Rows {
    array: Py<NdArray>,
    count: usize,
    next: AtomicUsize,
}

#[pymethods]
impl Rows {
    fn __iter__(slf: Bound<'_, Self>) -> Bound<'_, Self> {
        slf
    }

    fn __next__<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let position = self.next.fetch_add(1, Relaxed);
        (position < self.count).then(|| self.array.bind(py).get_item(position)).transpose()
    }
}
