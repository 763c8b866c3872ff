use std::{error::Error as _, io};

use arrax::{Error, ErrorKind};
use pyo3::{PyErr, PyResult, Python, exceptions::*, import_exception};

import_exception!(numpy.exceptions, AxisError);
import_exception!(numpy.linalg, LinAlgError);
import_exception!(arrax._files, EndOfFile);

/// Turns arrax's errors into the exceptions that NumPy raises for the same faults.
pub trait OrRaise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T> OrRaise<T> for arrax::Result<T> {
    #[inline]
    fn or_raise(self) -> PyResult<T> {
        self.map_err(|error| exception(&error))
    }
}

/// Carries what Python code raised through arrax, whose fallbacks must not catch Ctrl-C.
#[cold]
pub fn carried(py: Python<'_>, raised: PyErr) -> Error {
    match raised.is_instance_of::<PyException>(py) {
        true => Error::other(raised),
        false => arrax::Interruption(raised.into()).into(),
    }
}

#[cold]
fn exception(error: &Error) -> PyErr {
    let mut sources = std::iter::successors(error.source(), |&source| source.source());
    let Some(raised) = sources.find_map(|source| source.downcast_ref::<PyErr>()) else {
        return system_error(error).unwrap_or_else(|| of_kind(error));
    };
    Python::attach(|py| {
        // What a callback raised goes on as it is, unless arrax has given it a kind and a place.
        if error.kind() == ErrorKind::Runtime {
            return raised.clone_ref(py);
        }
        let located = of_kind(error);
        located.set_cause(py, Some(raised.clone_ref(py)));
        located
    })
}

/// `OSError` chooses its subclass from the number.
fn system_error(error: &Error) -> Option<PyErr> {
    let number = error.source()?.downcast_ref::<io::Error>()?.raw_os_error()?;
    let message = error.message().trim_end_matches(&format!(" (os error {number})")).to_owned();
    let path = error.path().map(|path| path.as_os_str().to_owned());
    Some(PyOSError::new_err((number, message, path)))
}

fn of_kind(error: &Error) -> PyErr {
    let message = error.to_string();
    match error.kind() {
        ErrorKind::Value => PyValueError::new_err(message),
        ErrorKind::Type => PyTypeError::new_err(message),
        ErrorKind::Index => PyIndexError::new_err(message),
        ErrorKind::Axis => AxisError::new_err(message),
        ErrorKind::Overflow => PyOverflowError::new_err(message),
        ErrorKind::ZeroDivision => PyZeroDivisionError::new_err(message),
        ErrorKind::LinAlg => LinAlgError::new_err(message),
        ErrorKind::FloatingPoint => PyFloatingPointError::new_err(message),
        ErrorKind::Memory => PyMemoryError::new_err(message),
        ErrorKind::Io => PyOSError::new_err(message),
        ErrorKind::EndOfFile => EndOfFile::new_err(message),
        _ => PyRuntimeError::new_err(message),
    }
}
