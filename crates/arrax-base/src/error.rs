use std::{
    fmt, io,
    path::{Path, PathBuf},
    sync::Arc,
};

/// The result of anything that bad input can make fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. Each kind is one exception class in Python.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A shape or value that the operator cannot take: `ValueError`.
    Value,
    /// A dtype or kind of argument that the operator cannot take: `TypeError`.
    Type,
    /// An index outside its axis, or a malformed one: `IndexError`.
    Index,
    /// An axis outside the array's rank: `numpy.exceptions.AxisError`.
    Axis,
    /// An integer that its dtype cannot hold: `OverflowError`.
    Overflow,
    /// A step of zero where a count has to be derived from it: `ZeroDivisionError`.
    ZeroDivision,
    /// A matrix that lacks the shape or the rank that is needed: `numpy.linalg.LinAlgError`.
    LinAlg,
    /// A NaN that was being searched for: `FloatingPointError`.
    FloatingPoint,
    /// Memory that could not be allocated: `MemoryError`.
    Memory,
    /// A request that the state of the program does not allow: `RuntimeError`.
    Runtime,
    /// A file that the system could not open, read or write: `OSError`. The error's `source` is
    /// the [`io::Error`]. What is wrong with a file's contents is a [`Value`](Self::Value).
    Io,
    /// A file or stream with no byte left where an array should start: `EOFError`.
    EndOfFile,
}

/// A failure, with the operator that met it and the values that caused it.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    operator: Option<&'static str>,
    path: Option<PathBuf>,
    message: String,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

impl Error {
    /// An error that names no operator yet. [`error!`](crate::error) is the short form.
    #[cold]
    #[inline(never)]
    pub fn new(kind: ErrorKind, message: fmt::Arguments<'_>) -> Self {
        let message = message.to_string();
        Self(Box::new(Details { kind, operator: None, path: None, message, source: None }))
    }

    /// Carries another error out of a callback. It comes back as this one's `source`.
    #[cold]
    pub fn other(source: impl std::error::Error + Send + Sync + 'static) -> Self {
        Self::new(ErrorKind::Runtime, format_args!("a function that was called back failed"))
            .caused_by(source)
    }

    /// Sets the error's `source`.
    #[cold]
    #[must_use]
    pub fn caused_by(mut self, source: impl std::error::Error + Send + Sync + 'static) -> Self {
        self.0.source = Some(Arc::new(source));
        self
    }

    /// Starts the message with the place where the fault is, such as a line of a file.
    #[cold]
    #[must_use]
    pub fn at(mut self, place: impl fmt::Display) -> Self {
        self.0.message = format!("{place}: {}", self.0.message);
        self
    }

    /// Names the file that was being read or written.
    #[cold]
    #[must_use]
    pub fn in_file(mut self, path: &Path) -> Self {
        self.0.path = Some(path.to_owned());
        self
    }

    /// Names the operator. The outermost name wins, since that is the one the user called.
    #[cold]
    #[must_use]
    pub fn in_operator(mut self, name: impl Into<Option<&'static str>>) -> Self {
        self.0.operator = name.into().or(self.0.operator);
        self
    }

    /// The class of the failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The file that the failure concerns.
    pub fn path(&self) -> Option<&Path> {
        self.0.path.as_deref()
    }

    /// The message without the names of the operator and the file.
    pub fn message(&self) -> &str {
        &self.0.message
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(operator) = self.0.operator {
            write!(f, "{operator}: ")?;
        }
        if let Some(path) = &self.0.path {
            write!(f, "{}: ", path.display())?;
        }
        f.write_str(&self.0.message)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}Error: {self}", self.0.kind)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.source.as_deref().map(|source| source as _)
    }
}

impl From<io::Error> for Error {
    /// An `Error` that a reader or writer has wrapped comes back as it was.
    fn from(error: io::Error) -> Self {
        use io::ErrorKind::{InvalidData, InvalidInput, UnexpectedEof};
        error.downcast().unwrap_or_else(|error| {
            // This is how decoders report bytes that they cannot make sense of.
            let is_in_contents = error.raw_os_error().is_none()
                && matches!(error.kind(), InvalidData | InvalidInput | UnexpectedEof);
            let kind = if is_in_contents { ErrorKind::Value } else { ErrorKind::Io };
            Self::new(kind, format_args!("{error}")).caused_by(error)
        })
    }
}

/// Builds an [`Error`] from a kind and a format string.
#[macro_export]
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::Error::new($crate::ErrorKind::$kind, format_args!($($message)+))
    };
}

/// Returns early with an [`Error`].
#[macro_export]
macro_rules! bail {
    ($($error:tt)+) => {
        return Err($crate::error!($($error)+))
    };
}

/// Returns early with an [`Error`] unless a condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($error:tt)+) => {
        if $condition {} else {
            $crate::bail!($($error)+);
        }
    };
}
