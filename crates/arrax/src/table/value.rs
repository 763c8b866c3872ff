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
    Function(super::Function),
    /// Stands for what an earlier call returned, while a function is being traced.
    Register(Register),
}

/// A place for a value in a [trace](crate::jit::trace).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Register {
    pub(crate) trace: u32,
    pub(crate) index: u32,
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
    pub(crate) fn of_arrays(arrays: &[Array]) -> Vec<Self> {
        arrays.iter().cloned().map(Self::Array).collect()
    }

    pub(crate) fn register(&self) -> Option<Register> {
        if let Self::Register(register) = self { Some(*register) } else { None }
    }

    /// Whether a write to one of its arrays would change a scalar.
    #[inline]
    pub(super) fn exposes_scalar(&self) -> bool {
        let exposes = |value: &Self| matches!(value, Self::Array(x) if x.exposes_scalar());
        match self {
            Self::List(items) | Self::Tuple(items) => items.iter().any(exposes),
            other => exposes(other),
        }
    }

    /// The same with a copy for each view of a scalar, since a scalar never changes.
    #[cold]
    pub(super) fn parted_from_scalars(&self) -> crate::Result<Self> {
        self.try_map_leaves(&mut |leaf| match leaf {
            Self::Array(view) if view.exposes_scalar() => view.copy().map(Self::Array),
            other => Ok(other.clone()),
        })
    }

    /// Visits all that is not a list, a tuple or a record.
    pub fn for_each_leaf(&self, visit: &mut dyn FnMut(&Self)) {
        match self {
            Self::List(items) | Self::Tuple(items) | Self::Record(_, items) => {
                items.iter().for_each(|item| item.for_each_leaf(visit))
            }
            leaf => visit(leaf),
        }
    }

    /// The same nesting of other leaves.
    pub fn try_map_leaves(
        &self,
        map: &mut dyn FnMut(&Self) -> crate::Result<Self>,
    ) -> crate::Result<Self> {
        let mut all = |items: &[Self]| {
            items.iter().map(|item| item.try_map_leaves(map)).collect::<crate::Result<_>>()
        };
        match self {
            Self::List(items) => all(items).map(Self::List),
            Self::Tuple(items) => all(items).map(Self::Tuple),
            Self::Record(fields, items) => all(items).map(|items| Self::Record(fields, items)),
            leaf => map(leaf),
        }
    }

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
            Self::Function(_) => f.write_str("a function"),
            Self::Register(_) => f.write_str("a value from inside a jitted function"),
            Self::Slice(_) => f.write_str("a slice"),
            Self::Ellipsis => f.write_str("an ellipsis"),
            Self::List(items) => write!(f, "a list of {}", items.len()),
            Self::Tuple(items) | Self::Record(_, items) => write!(f, "a tuple of {}", items.len()),
        }
    }
}
