//! Python's file objects as Rust's readers and writers.

use std::{
    io::{self, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use arrax::{Error, io::Source};
use pyo3::{
    exceptions::{PyOSError, PyTypeError},
    intern,
    prelude::*,
    pybacked::PyBackedBytes,
    types::PyString,
};

/// The most to ask for at once, since what comes back is copied.
const READ_BYTES: usize = 1 << 18;

pub enum File {
    Path(PathBuf),
    /// An object, and what to call it in errors.
    Stream(Stream, PathBuf),
}

impl File {
    pub fn new(object: &Bound<'_, PyAny>) -> PyResult<Self> {
        if object.is_instance_of::<PyString>() {
            return object.extract().map(Self::Path);
        }
        Ok(Self::Stream(Stream(object.clone().unbind()), name_of(object)?))
    }

    pub fn name(&self) -> &Path {
        match self {
            Self::Path(name) | Self::Stream(_, name) => name,
        }
    }

    pub fn into_source(self) -> arrax::Result<Source<'static>> {
        match self {
            Self::Path(path) => Source::open(path),
            Self::Stream(stream, name) => Source::new(stream, name),
        }
    }
}

/// A path itself, or the name of a file object, or else the object's type.
pub fn name_of(object: &Bound<'_, PyAny>) -> PyResult<PathBuf> {
    let named = object.getattr_opt("name")?.filter(|_| !object.is_instance_of::<PyString>());
    match named.as_ref().unwrap_or(object).extract() {
        Ok(path) => Ok(path),
        Err(_) => Ok(format!("<{}>", object.get_type().name()?).into()),
    }
}

/// A binary file object. What its methods raise comes back out of arrax as it was.
pub struct Stream(pub Py<PyAny>);

impl Stream {
    fn call<T>(&self, call: impl FnOnce(&Bound<'_, PyAny>) -> PyResult<T>) -> io::Result<T> {
        let called = Python::attach(|py| py.check_signals().and_then(|()| call(self.0.bind(py))));
        called.map_err(|raised| io::Error::other(Error::other(raised)))
    }
}

impl Read for Stream {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.call(|file| {
            let wanted = bytes.len().min(READ_BYTES);
            let found = file.call_method1(intern!(file.py(), "read"), (wanted,))?;
            let found: PyBackedBytes = found
                .extract()
                .map_err(|_| PyTypeError::new_err("the file must be open in binary mode"))?;
            let room = bytes.get_mut(..found.len());
            room.ok_or_else(|| PyOSError::new_err("`read` gave more than it was asked for"))?
                .copy_from_slice(&found);
            Ok(found.len())
        })
    }
}

impl Seek for Stream {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        self.call(|file| {
            match target {
                SeekFrom::Start(position) => file.call_method1("seek", (position,))?,
                SeekFrom::Current(step) => file.call_method1("seek", (step, 1))?,
                SeekFrom::End(step) => file.call_method1("seek", (step, 2))?,
            };
            file.call_method0("tell")?.extract()
        })
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.call(|file| {
            let py = file.py();
            let count =
                file.call_method1(intern!(py, "write"), (crate::value::from_bytes(py, bytes)?,))?;
            // An unbuffered file may take only some, and a simple object does not say.
            Ok(count.extract().map_or(bytes.len(), |count: usize| count.min(bytes.len())))
        })
    }

    /// Flushing is left to the object's owner.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
