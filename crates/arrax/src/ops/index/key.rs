//! What can stand between an array's brackets.

use std::ops;

use smallvec::SmallVec;

use crate::{
    Array, Result, Scalar, Slice, bail, error,
    table::{FromValue, Value},
};

/// One item of an index. [`s!`](crate::s) builds a list of them.
#[derive(Clone, Debug)]
pub enum Index {
    /// One position, which counts from the end if negative. The axis is dropped.
    At(isize),
    /// Evenly spaced positions.
    Slice(Slice),
    /// A new axis of extent 1.
    NewAxis,
    /// As many whole axes as the other items leave.
    Ellipsis,
    /// Integer positions along one axis, or a boolean mask over as many axes as it has.
    Array(Array),
}

/// An index in Python's notation, with `start..stop;step` for a slice.
///
/// ```
/// # use arrax::prelude::*;
/// let x = arange(12)?.reshape([3, 4])?;
/// assert_eq!(x.get(s![-1, ..;-2])?, array![11_i64, 9]);
/// assert_eq!(x.get(s![Index::Ellipsis, &array![3, 0]])?.shape(), [3, 2]);
/// x.set(s![&greater(&x, 2)?], 0)?;
/// assert_eq!(x.sum(..)?.item::<i64>()?, 3);
/// # Ok::<(), arrax::Error>(())
/// ```
#[macro_export]
macro_rules! s {
    (@item $item:expr) => { $crate::Index::from($item) };
    (@item $range:expr; $step:expr) => { $crate::Index::Slice($crate::Slice::from($range).step_by($step)) };
    ($($item:expr $(; $step:expr)?),* $(,)?) => {
        &{
            // A range such as `1..-1` is not empty here.
            #[allow(clippy::reversed_empty_ranges)]
            let index = [$($crate::s!(@item $item $(; $step)?)),*];
            index
        }
    };
}

impl From<Slice> for Index {
    fn from(slice: Slice) -> Self {
        Self::Slice(slice)
    }
}

macro_rules! index_from_ranges {
    ($($range:ident $(<$T:ident>)?),+) => {$(
        impl $(<$T>)? From<ops::$range $(<$T>)?> for Index where Slice: From<ops::$range $(<$T>)?> {
            fn from(range: ops::$range $(<$T>)?) -> Self {
                Self::Slice(range.into())
            }
        }
    )+};
}

index_from_ranges!(RangeFull, Range<T>, RangeFrom<T>, RangeTo<T>);

impl From<Array> for Index {
    fn from(array: Array) -> Self {
        Self::Array(array)
    }
}

impl From<&Array> for Index {
    fn from(array: &Array) -> Self {
        Self::Array(array.clone())
    }
}

macro_rules! index_from_integers {
    ($($integer:ty),+) => {$(
        impl From<$integer> for Index {
            fn from(position: $integer) -> Self {
                Self::At(position.try_into().unwrap_or(isize::MAX))
            }
        }
    )+};
}

index_from_integers!(i32, isize, usize);

impl Index {
    /// The items of what a dynamic front put between the brackets: a tuple of them, or one.
    pub fn list_from(key: &mut Value) -> Result<SmallVec<[Self; 4]>> {
        match key {
            Value::Tuple(items) => items.iter_mut().map(Self::from_value).collect(),
            single => Ok([Self::from_value(single)?].into_iter().collect()),
        }
    }
}

impl FromValue<'_> for Index {
    fn from_value(value: &mut Value) -> Result<Self> {
        Ok(match value {
            Value::None => Self::NewAxis,
            Value::Ellipsis => Self::Ellipsis,
            Value::Slice(slice) => Self::Slice(*slice),
            Value::Scalar(Scalar::Int(position)) => Self::At(
                isize::try_from(*position)
                    .map_err(|_| error!(Index, "index {position} is out of bounds"))?,
            ),
            Value::Array(array) => Self::Array(array.clone()),
            Value::Scalar(Scalar::Bool(_)) => Self::Array(value.to_array(None)?),
            Value::List(_) | Value::Tuple(_) => match value.to_array(None)? {
                empty if empty.size() == 0 && !empty.dtype().is_bool() => {
                    Self::Array(empty.to_indices()?)
                }
                array => Self::Array(array),
            },
            other => bail!(
                Index,
                "an index is an integer, a slice, an ellipsis, None, or an array of integers or \
                 booleans, not {other}"
            ),
        })
    }

    fn hint() -> String {
        "Any".into()
    }
}
