//! An open file of arrays, and arrays that are mapped from one.

use std::sync::{Mutex, PoisonError};

use arrax::{
    Array,
    io::{Contents, MapMode, Mapping, Reader, Source},
    table::IntoValue,
};
use pyo3::{
    IntoPyObjectExt,
    exceptions::PyValueError,
    prelude::*,
    types::{PyDict, PyTuple},
};

use super::{Object, closed, stream::File};
use crate::{dtype, error::OrRaise, ndarray::NdArray, value};

/// A file in any format, whose arrays are read on demand.
#[pyclass(frozen, module = "arrax._core")]
pub struct FileReader {
    reader: Mutex<Option<Reader<'static>>>,
    /// The file's path, or what stands for one in messages.
    #[pyo3(get)]
    name: std::ffi::OsString,
}

impl FileReader {
    /// The lock is taken without the GIL, which its holder may need for a file object.
    fn with<R: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut Reader<'static>) -> arrax::Result<R> + Send,
    ) -> PyResult<R> {
        let lock = || self.reader.lock().unwrap_or_else(PoisonError::into_inner);
        py.detach(|| lock().as_mut().map(work)).ok_or_else(closed)?.or_raise()
    }

    fn mapping(&self, py: Python<'_>) -> PyResult<Option<Mapping>> {
        self.with(py, |reader| Ok(reader.mapping().cloned()))
    }

    fn wrap<'py>(&self, py: Python<'py>, array: Array) -> PyResult<Object<'py>> {
        let Some(mapping) = self.mapping(py)? else {
            return NdArray::wrap(py, array, &[]).map(Bound::into_any);
        };
        let memmap = Memmap { mapping, filename: self.name.clone() };
        let memmap = PyClassInitializer::from(NdArray::from(array)).add_subclass(memmap);
        Bound::new(py, memmap).map(Bound::into_any)
    }
}

#[pymethods]
impl FileReader {
    #[new]
    #[pyo3(signature = (file, mmap_mode=None, max_header_size=None))]
    fn new(
        file: &Object<'_>,
        mmap_mode: Option<&Object<'_>>,
        max_header_size: Option<usize>,
    ) -> PyResult<Self> {
        let (py, file) = (file.py(), File::new(file)?);
        let (mode, name) = (mmap_mode.map(value::extract::<MapMode>), file.name().into());
        let mode = mode.transpose()?;
        if mode.is_some() && matches!(file, File::Stream(..)) {
            return Err(PyValueError::new_err("`mmap_mode` needs a path, not an open file"));
        }
        let open = || {
            let source = match mode {
                // SAFETY: leaving a mapped file alone is up to the program, as it is with NumPy.
                Some(mode) => unsafe { Source::map(file.name(), mode) }?,
                None => file.into_source()?,
            };
            Reader::new(match max_header_size {
                Some(size) => source.max_header_size(size),
                None => source,
            })
        };
        Ok(Self { reader: Mutex::new(Some(py.detach(open).or_raise()?)), name })
    }

    #[getter]
    fn format<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        value::to_object(py, self.with(py, |reader| Ok(reader.format()))?.into_value(), &[])
    }

    fn names(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        self.with(py, |reader| Ok(reader.names().map(String::from).collect()))
    }

    /// The shape, the dtype and the storage type of the array at a position.
    fn describe<'py>(&self, py: Python<'py>, position: usize) -> PyResult<Object<'py>> {
        let array = self.with(py, |reader| reader.describe(position))?;
        let (shape, dtype) = (PyTuple::new(py, array.shape)?, dtype::to_object(py, array.dtype)?);
        (shape, dtype, array.stype.to_string()).into_bound_py_any(py)
    }

    /// The array at a position, or the bytes of a member that is not one.
    fn read<'py>(&self, py: Python<'py>, position: usize) -> PyResult<Object<'py>> {
        match self.with(py, |reader| reader.read_attachment(position))? {
            Some(bytes) => Ok(crate::value::from_bytes(py, &bytes)?.into_any()),
            None => self.wrap(py, self.with(py, |reader| reader.read(position))?),
        }
    }

    /// An array, a list or a dict.
    fn read_all<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        match self.with(py, Reader::read_all)? {
            Contents::One(array) => self.wrap(py, array),
            Contents::List(arrays) => {
                let objects = arrays.into_iter().map(|array| self.wrap(py, array));
                objects.collect::<PyResult<Vec<_>>>()?.into_bound_py_any(py)
            }
            Contents::Named(arrays) => {
                let dict = PyDict::new(py);
                for (name, array) in arrays {
                    dict.set_item(name, self.wrap(py, array)?)?;
                }
                Ok(dict.into_any())
            }
        }
    }

    fn close(&self, py: Python<'_>) {
        drop(py.detach(|| self.reader.lock().unwrap_or_else(PoisonError::into_inner).take()));
    }
}

/// An array that was loaded with `mmap_mode`. Its views and results are plain arrays.
#[pyclass(frozen, extends = NdArray, module = "arrax._core", name = "memmap")]
pub struct Memmap {
    mapping: Mapping,
    /// The path that it was loaded from.
    #[pyo3(get)]
    filename: std::ffi::OsString,
}

#[pymethods]
impl Memmap {
    /// `"r"`, `"r+"` or `"c"`.
    #[getter]
    fn mode<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        value::to_object(py, self.mapping.mode().into_value(), &[])
    }

    /// Waits until what was written is on the disk.
    fn flush(&self, py: Python<'_>) -> PyResult<()> {
        py.detach(|| self.mapping.flush()).or_raise()
    }
}
