//! Joining and splitting by rows, columns and blocks.

use super::{Sections, axes::with_depth, concatenate_with, split};
use crate::{
    Array, Arrays, Casting, DType, Device, Result, Scalar, bail, ensure, op,
    table::{FromValue, Value},
};

macro_rules! stacks {
    ($($(#[doc = $doc:expr])+ $name:ident $(| $alias:literal)?: $view:expr, $axis:expr;)+) => {$(
        $(#[doc = $doc])+
        #[op($(alias = $alias)?)]
        pub fn $name(
            tup: Arrays,
            #[option] dtype: Option<DType>,
            #[option(Casting::SameKind)] casting: Casting,
        ) -> Result<Array> {
            let parts: Vec<_> = tup.iter().map($view).collect();
            let axis = parts.first().map_or(0, |first| (first.ndim() - 1).min($axis));
            concatenate_with(parts, axis).maybe_dtype(dtype).casting(casting).run()
        }
    )+};
}

stacks! {
    /// Joins arrays along the first axis, with vectors as rows.
    vstack | "row_stack": |x| x.clone().with_rank(2), 0;
    /// Joins arrays along the second axis, or vectors end to end.
    hstack: |x| x.clone().with_rank(1), 1;
    /// Joins arrays along the third axis, which [`atleast_3d`](crate::atleast_3d) gives them.
    dstack: with_depth, 2;
    /// Joins arrays along the second axis, with vectors as columns.
    column_stack: |x| if x.ndim() < 2 { x.clone().with_rank(2).t() } else { x.clone() }, 1;
}

/// Views of the parts that [`split`] makes along the first axis, of two or more.
#[op]
pub fn vsplit(ary: &Array, indices_or_sections: Sections) -> Result<Vec<Array>> {
    ary.check_rank_from(2)?;
    split(ary, indices_or_sections, 0)
}

/// Views of the parts that [`split`] makes along the second axis, or the only one.
#[op]
pub fn hsplit(ary: &Array, indices_or_sections: Sections) -> Result<Vec<Array>> {
    ary.check_rank_from(1)?;
    split(ary, indices_or_sections, isize::from(ary.ndim() > 1))
}

/// Views of the parts that [`split`] makes along the third axis.
#[op]
pub fn dsplit(ary: &Array, indices_or_sections: Sections) -> Result<Vec<Array>> {
    ary.check_rank_from(3)?;
    split(ary, indices_or_sections, 2)
}

/// A view for each index of an axis, without that axis: the inverse of [`stack`](crate::stack).
#[op]
pub fn unstack(x: &Array, #[default(0_isize)] axis: isize) -> Result<Arrays> {
    x.check_rank_from(1)?;
    x.layers(x.axis(axis)?).map(Arrays)
}

/// Arrays and numbers in nested lists.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum Blocks {
    Array(Array),
    Number(Scalar),
    List(Vec<Blocks>),
}

impl From<&Array> for Blocks {
    fn from(array: &Array) -> Self {
        Self::Array(array.clone())
    }
}

impl<T: Into<Self>, const N: usize> From<[T; N]> for Blocks {
    fn from(items: [T; N]) -> Self {
        Self::List(items.map(T::into).into())
    }
}

impl FromValue<'_> for Blocks {
    fn from_value(value: &mut Value) -> Result<Self> {
        match value {
            Value::List(_) => Vec::from_value(value).map(Self::List),
            Value::Tuple(_) => Err(value.is_not("a list or an array")),
            Value::Scalar(number) => Ok(Self::Number(*number)),
            leaf => Array::from_value(leaf).map(Self::Array),
        }
    }

    fn hint() -> String {
        "Any".into()
    }
}

impl Blocks {
    /// How deep the lists go, and the most axes that an array has.
    fn measure(&self) -> Result<(usize, usize)> {
        let items = match self {
            Self::Array(array) => return Ok((0, array.ndim())),
            Self::Number(_) => return Ok((0, 0)),
            Self::List(items) => items,
        };
        let Some((first, rest)) = items.split_first() else {
            bail!(Value, "a list of blocks cannot be empty")
        };
        let (depth, mut rank) = first.measure()?;
        for item in rest {
            let (own_depth, own_rank) = item.measure()?;
            ensure!(
                own_depth == depth,
                Value,
                "lists {depth} and {own_depth} deep lie side by side"
            );
            rank = rank.max(own_rank);
        }
        Ok((depth + 1, rank))
    }

    /// The device of the first array.
    fn device(&self) -> Option<Device> {
        match self {
            Self::Array(array) => Some(array.device()),
            Self::Number(_) => None,
            Self::List(items) => items.iter().find_map(Self::device),
        }
    }

    fn joined(&self, axis: usize, rank: usize, device: Device) -> Result<Array> {
        match self {
            Self::Array(array) => Ok(array.clone().with_rank(rank)),
            Self::Number(x) => Ok(Array::from_scalar(*x, x.dtype(), device)?.with_rank(rank)),
            Self::List(items) => {
                let parts = items.iter().map(|item| item.joined(axis + 1, rank, device));
                crate::concatenate(parts.collect::<Result<Vec<_>>>()?, axis)
            }
        }
    }
}

/// Assembles an array from nested lists. The innermost are joined along the last axis, the next
/// along the one before it, and so on.
///
/// ```
/// # use arrax::prelude::*;
/// let (a, b) = (array![[1], [2]], array![[3], [4]]);
/// assert_eq!(block([[&a, &b], [&b, &a]])?, array![[1, 3], [2, 4], [3, 1], [4, 2]]);
/// # Ok::<(), arrax::Error>(())
/// ```
#[op]
pub fn block(arrays: Blocks) -> Result<Array> {
    if let Blocks::Array(array) = &arrays {
        return crate::copy(array);
    }
    let (depth, rank) = arrays.measure()?;
    arrays.joined(rank.saturating_sub(depth), rank.max(depth), arrays.device().unwrap_or_default())
}
