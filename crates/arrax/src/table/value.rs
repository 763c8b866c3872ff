use std::{borrow::Cow, fmt};

use arrax_base::Tuple;

use crate::{Array, DType, Device, Scalar, Slice};

/// An argument or a result of a call by name.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum Value {
    None,
    Scalar(Scalar),
    Array(Array),
    Text(Cow<'static, str>),
    DType(DType),
    Device(Device),
    Generator(crate::random::Generator),
    Slice(Slice),
    Ellipsis,
    List(Vec<Value>),
    Tuple(Vec<Value>),
    /// A tuple whose items have names.
    Record(&'static Fields, Vec<Value>),
}

/// The names of a [`Value::Record`] and of its items.
#[derive(Debug)]
pub struct Fields {
    /// The name of the record's type.
    pub name: &'static str,
    /// The name of each item.
    pub items: &'static [&'static str],
}

impl Value {
    /// The items of a list or a tuple.
    pub fn items(&mut self) -> Option<&mut [Self]> {
        match self {
            Self::List(items) | Self::Tuple(items) => Some(items),
            _ => None,
        }
    }
}

/// Describes the value briefly, for messages.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => f.write_str("None"),
            Self::Scalar(value) => value.fmt(f),
            Self::Array(x) => {
                write!(f, "an array of {} with shape {}", x.dtype(), Tuple(x.shape()))
            }
            Self::Text(text) => write!(f, "the string {text:?}"),
            Self::DType(dtype) => write!(f, "the dtype {dtype}"),
            Self::Device(device) => write!(f, "the device {device}"),
            Self::Generator(_) => f.write_str("a bit generator"),
            Self::Slice(_) => f.write_str("a slice"),
            Self::Ellipsis => f.write_str("an ellipsis"),
            Self::List(items) => write!(f, "a list of {}", items.len()),
            Self::Tuple(items) | Self::Record(_, items) => write!(f, "a tuple of {}", items.len()),
        }
    }
}
