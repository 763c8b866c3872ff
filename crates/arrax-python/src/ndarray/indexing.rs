//! Brackets, `len` and iteration.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use arrax::{
    Data, Index,
    jit::trace,
    table::{BasicIndex, FromValue},
};
use pyo3::{
    exceptions::{PyIndexError, PyTypeError, PyValueError},
    prelude::*,
    types::{PySlice, PyTuple},
};
use smallvec::SmallVec;

use super::NdArray;
use crate::{
    error::OrRaise,
    function::binding::operator,
    mxnet::{self, Style},
    value,
};

/// Applies a key that has only integers, slices and `None`.
#[inline(always)]
fn read_basic(index: &mut BasicIndex<'_>, key: &Bound<'_, PyAny>) -> Option<()> {
    let Ok(tuple) = key.cast_exact::<PyTuple>() else { return apply(index, key) };
    for item in tuple.iter_borrowed() {
        apply(index, &item)?;
    }
    Some(())
}

#[inline(always)]
fn apply(index: &mut BasicIndex<'_>, item: &Bound<'_, PyAny>) -> Option<()> {
    if let Ok(slice) = item.cast_exact::<PySlice>() {
        index.slice(value::from_slice(slice).ok()?)
    } else if item.is_none() {
        index.new_axis()
    } else {
        index.at(value::small_integer(item)?.try_into().ok()?)
    }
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
    if let Some(position) = value::small_integer(item).and_then(|int| int.try_into().ok()) {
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
        if trace::is_active() || slf.get().array.is_scalar() {
            return operator!(internal::getitem).call_on([slf.as_any(), key]);
        }
        let array = &slf.get().array;
        let mut basic = BasicIndex::new(array);
        if read_basic(&mut basic, key).is_some()
            && let Some(picked) = basic.get()
        {
            return Self::wrap(slf.py(), picked, &[slf.as_borrowed()]).map(Bound::into_any);
        }
        let mut index = SmallVec::new();
        read_key(key, &mut index)?;
        let picked = array.get(&index);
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
        let mut basic = BasicIndex::new(&slf.get().array);
        if let Some(value) = value::plain_operand(values)
            && read_basic(&mut basic, key).and_then(|()| basic.set(&value)).is_some()
        {
            return Ok(());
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
