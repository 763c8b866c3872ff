//! Sparse arrays where they enter and leave transforms, and gradients that are row-sparse.

use super::{Parts, Pattern, SType, pick::within};
use crate::{Array, Device, Result, array::Meta, autodiff::Gradient, concatenate, positions};

/// The dense array that a transform follows in the place of any array: a sparse one's values.
pub(crate) struct Carrier {
    pub values: Array,
    pub pattern: Option<Pattern>,
}

impl Carrier {
    pub fn of(array: &Array) -> Result<Self> {
        Ok(match Parts::for_kernel(array)? {
            Some(Parts { pattern, values, .. }) => Self { values, pattern: Some(pattern) },
            None if array.is_sparse() => {
                Self { values: array.to_dense()?.read_only(), pattern: None }
            }
            None => Self { values: array.clone(), pattern: None },
        })
    }

    /// The part of a tangent or a gradient, for the whole array, that goes with the values.
    pub fn restrict(&self, whole: &Array) -> Result<Array> {
        let part = self.pattern.as_ref().map_or_else(|| whole.to_dense(), |it| it.sample(whole))?;
        part.expand(self.values.shape())
    }

    /// The array for a transformed function. It is read-only if sparse, since the function's caller
    /// would not see a change to the pattern.
    pub fn array(&self) -> Result<Array> {
        let array = with_pattern(self.pattern.as_ref(), self.values.clone())?;
        Ok(if array.is_sparse() { array.read_only() } else { array })
    }
}

/// The sparse array with these values, or without a pattern the values themselves.
pub(crate) fn with_pattern(pattern: Option<&Pattern>, values: Array) -> Result<Array> {
    match pattern {
        Some(pattern) => Parts::new(pattern.clone(), values).into_array(),
        None => Ok(values),
    }
}

/// The outputs of a transformed function, dense wherever the transform has to follow one.
pub(crate) fn followable(outputs: Vec<Array>) -> Result<Vec<Array>> {
    let dense = |x: Array| match x.is_sparse() && x.is_transformed() {
        true => x.tostype(SType::Default),
        false => Ok(x),
    };
    outputs.into_iter().map(dense).collect()
}

/// The gradients that have reached some rows of a variable.
#[derive(Default)]
pub(crate) struct RowGradients {
    indices: Vec<Array>,
    values: Vec<Array>,
}

impl RowGradients {
    /// Takes the gradient of what was `read` of a variable, if that is for some whole rows.
    pub fn try_add(&mut self, frame: &Meta, read: &Meta, gradient: &Gradient) -> Result<bool> {
        let (count, row) = (frame.shape()[0], &frame.shape()[1..]);
        let (width, size) = (row.iter().product::<usize>(), read.layout.size());
        let is_packed = frame.layout.is_contiguous() && read.layout.is_contiguous();
        let is_reshaped =
            is_packed && size == count * width && read.shape().first() == Some(&count);
        let start = read.layout.offset().saturating_sub(frame.layout.offset());
        let (indices, values) = match gradient {
            _ if read.dtype != frame.dtype || size == 0 => return Ok(false),
            Gradient::Scattered { picks, values, indices }
                if picks.axes[..] == [0] && picks.place == 0 && (read == frame || is_reshaped) =>
            {
                (within(&indices[0], 0, count)?.reshape(-1)?, values)
            }
            Gradient::Dense(values)
                if is_packed
                    && values.shape() == read.shape()
                    && size < count * width
                    && [start, size].iter().all(|extent| extent.is_multiple_of(width)) =>
            {
                ((positions(size / width, Device::Cpu)? + start / width)?, values)
            }
            _ => return Ok(false),
        };
        let rows = values.to_dense()?.cast(frame.dtype)?;
        self.values.push(rows.reshape([&[indices.size()], row].concat())?);
        self.indices.push(indices);
        Ok(true)
    }

    /// The sum of these and of the gradient for the `whole` variable, if there is either.
    pub fn total(self, frame: &Meta, whole: Option<Array>) -> Result<Option<Array>> {
        let values = match &self.values[..] {
            [] => return Ok(whole),
            [only] => only.clone(),
            several => concatenate(several, 0)?,
        };
        let keys = concatenate(self.indices, 0)?;
        let rows = Parts::summed(SType::RowSparse, frame.shape(), keys, &values)?.into_array()?;
        whole.map_or(Ok(rows.clone()), |whole| whole + &rows).map(Some)
    }
}
