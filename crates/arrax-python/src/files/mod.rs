//! Files. `arrax._files` has sorted out the arguments: a file is a path as `str`, or an object.

mod reader;
mod stream;
mod text;

use std::path::{Path, PathBuf};

use arrax::{
    Array,
    io::{self, Contents, Format, RawElements},
};
use pyo3::{
    exceptions::PyValueError,
    prelude::*,
    types::{PyDict, PyList},
};

use self::stream::{File, Stream};
use crate::{dtype, error::OrRaise, ndarray::NdArray, value};

type Object<'py> = Bound<'py, PyAny>;

fn array(object: &Object<'_>) -> PyResult<Array> {
    Ok(object.cast::<NdArray>()?.get().array.clone())
}

/// Saves an array, a list of them or a dict. Without a format, the file's name decides.
#[pyfunction]
fn write_arrays(file: &Object<'_>, arrays: &Object<'_>, format: &Object<'_>) -> PyResult<()> {
    let contents = if let Ok(named) = arrays.cast::<PyDict>() {
        let pairs = named.iter().map(|(name, item)| Ok((name.extract::<String>()?, array(&item)?)));
        pairs.collect::<PyResult<_>>()?
    } else if let Ok(list) = arrays.cast::<PyList>() {
        Contents::List(list.iter().map(|item| array(&item)).collect::<PyResult<_>>()?)
    } else {
        Contents::One(array(arrays)?)
    };
    let (py, file) = (file.py(), File::new(file)?);
    let format = value::extract::<Option<Format>>(format)?;
    let format = format.unwrap_or_else(|| Format::for_path(file.name()));
    let save = || match file {
        File::Path(path) => io::save_as(path, contents, format),
        File::Stream(stream, _) => io::write(stream, contents, format),
    };
    py.detach(save).or_raise()
}

#[pyfunction]
fn write_raw(stream: Py<PyAny>, array: &Bound<'_, NdArray>) -> PyResult<()> {
    let (py, array) = (array.py(), &array.get().array);
    py.detach(|| io::tofile(Stream(stream), array)).or_raise()
}

/// Reads bytes as elements, or text if there is a separator.
#[pyfunction]
fn read_raw<'py>(
    file: &Object<'py>,
    dtype: &Object<'py>,
    is_big_endian: bool,
    count: Option<usize>,
    offset: u64,
    separator: &str,
) -> PyResult<Bound<'py, NdArray>> {
    let (py, file, dtype) = (file.py(), File::new(file)?, dtype::from_object(dtype)?);
    let read = || match (&mut file.into_source()?, separator) {
        (source, "") => io::fromfile(source, RawElements { dtype, is_big_endian, count, offset }),
        (source, _) => io::fromfile_text(source, dtype, count, separator),
    };
    NdArray::wrap(py, py.detach(read).or_raise()?, &[])
}

/// A file that is to take the place of another. `arrax._files.replacing` is the way to use it.
#[pyclass(module = "arrax._core")]
struct Replacement(Option<io::Replacement>);

#[pymethods]
impl Replacement {
    #[new]
    fn new(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        Ok(Self(Some(py.detach(|| io::Replacement::new(path)).or_raise()?)))
    }

    #[getter]
    fn draft_path(&self) -> PyResult<&Path> {
        self.0.as_ref().map(io::Replacement::draft_path).ok_or_else(closed)
    }

    fn commit(&mut self, py: Python<'_>) -> PyResult<()> {
        let replacement = self.0.take().ok_or_else(closed)?;
        py.detach(|| replacement.commit()).or_raise()
    }

    /// Deletes the new file, unless it is committed.
    fn close(&mut self) {
        self.0 = None;
    }
}

fn closed() -> PyErr {
    PyValueError::new_err("the file is closed")
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Replacement>()?;
    module.add_class::<reader::FileReader>()?;
    module.add_class::<reader::Memmap>()?;
    module.add_function(wrap_pyfunction!(write_arrays, module)?)?;
    module.add_function(wrap_pyfunction!(write_raw, module)?)?;
    module.add_function(wrap_pyfunction!(read_raw, module)?)?;
    module.add_function(wrap_pyfunction!(text::parse_text, module)?)?;
    module.add_function(wrap_pyfunction!(text::format_text, module)?)
}
