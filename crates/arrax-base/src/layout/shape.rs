use std::fmt;

use super::Shape;
use crate::{DType, Result, ensure, error};

/// The most axes that an array may have, as in NumPy.
pub const MAX_RANK: usize = 64;

/// Shows a list as Python shows a tuple, for messages.
pub struct Tuple<'a, T>(pub &'a [T]);

impl<T: fmt::Display> fmt::Display for Tuple<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let items: Vec<_> = self.0.iter().map(T::to_string).collect();
        write!(f, "({}{})", items.join(", "), if items.len() == 1 { "," } else { "" })
    }
}

/// Refuses more than [`MAX_RANK`] axes.
#[inline]
pub fn check_rank(rank: usize) -> Result<()> {
    ensure!(rank <= MAX_RANK, Value, "an array can have {MAX_RANK} axes at most, not {rank}");
    Ok(())
}

/// The bytes in an array, or an error if its rank or size is past the limits.
///
/// The extents of an empty array are checked too, since its strides are made from them.
#[inline]
pub fn byte_count(shape: &[usize], dtype: DType) -> Result<usize> {
    check_rank(shape.len())?;
    let bytes = shape.iter().try_fold(dtype.size(), |bytes, &n| bytes.checked_mul(n.max(1)));
    match bytes.filter(|&bytes| isize::try_from(bytes).is_ok()) {
        Some(bytes) => Ok(if shape.contains(&0) { 0 } else { bytes }),
        None => {
            Err(error!(Value, "an array of shape {} and dtype {dtype} is too big", Tuple(shape)))
        }
    }
}

/// Widens `shape` to what it and `other` broadcast to.
#[inline]
pub fn broadcast_into(shape: &mut Shape, other: &[usize]) -> Result<()> {
    if shape.is_empty() {
        *shape = Shape::from_slice(other);
        return Ok(());
    }
    let mut pairs = shape.iter().rev().zip(other.iter().rev());
    ensure!(
        pairs.all(|(&a, &b)| a == b || a == 1 || b == 1),
        Value,
        "shapes {} and {} cannot be broadcast together",
        Tuple(shape),
        Tuple(other)
    );
    if let Some(missing @ 1..) = other.len().checked_sub(shape.len()) {
        shape.insert_from_slice(0, &other[..missing]);
    }
    for (own, &extent) in shape.iter_mut().rev().zip(other.iter().rev()) {
        if *own == 1 {
            *own = extent;
        }
    }
    Ok(())
}
