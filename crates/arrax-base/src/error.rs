use std::{fmt, sync::Arc};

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
}

/// A failure, with the operator that met it and the values that caused it.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    operator: Option<&'static str>,
    message: String,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

impl Error {
    /// An error that names no operator yet. [`error!`](crate::error) is the short form.
    #[cold]
    #[inline(never)]
    pub fn new(kind: ErrorKind, message: fmt::Arguments<'_>) -> Self {
        Self(Box::new(Details { kind, operator: None, message: message.to_string(), source: None }))
    }

    /// Carries another error out of a callback. It comes back as this one's `source`.
    #[cold]
    pub fn other(source: impl std::error::Error + Send + Sync + 'static) -> Self {
        let mut error =
            Self::new(ErrorKind::Runtime, format_args!("a function that was called back failed"));
        error.0.source = Some(Arc::new(source));
        error
    }

    /// Names the operator. The outermost name wins, since that is the one the user called.
    #[cold]
    #[must_use]
    pub fn in_operator(mut self, name: &'static str) -> Self {
        self.0.operator = Some(name);
        self
    }

    /// The class of the failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The message without the operator's name.
    pub fn message(&self) -> &str {
        &self.0.message
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(operator) = self.0.operator {
            write!(f, "{operator}: ")?;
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
