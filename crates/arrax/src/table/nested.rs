//! Arrays from nested lists of numbers and arrays.

use arrax_base::{Shape, Tuple, layout::check_rank};

use super::Value;
use crate::{
    Array, DType, Device, Result, Scalar, array::Meta, array::reserve, bail, ensure, ops::join,
};

impl Value {
    /// The array that a number, an array or nested lists of them describe.
    ///
    /// Numbers are converted straight to `dtype` and must fit it. Gradients flow to listed arrays.
    pub fn to_array(&self, dtype: Option<DType>) -> Result<Array> {
        if let Self::Array(array) = self {
            return array.cast(dtype.unwrap_or(array.dtype()));
        }
        let shape = self.leading_shape()?;
        let mut survey = Survey::default();
        survey.visit(self, &shape, 0)?;
        let dtype = dtype.or(survey.dtype).unwrap_or(DType::Float64);

        let meta = Meta::new(&shape, dtype, survey.device.unwrap_or_default())?;
        if survey.device.is_none() {
            let mut bytes = reserve(meta.layout.size() * dtype.size())?;
            self.push_numbers(dtype, &mut bytes)?;
            return Array::from_bytes(&bytes, &shape, dtype)?.placed_on(meta.device);
        }
        if let Some(rows) = self.listed_arrays().filter(|rows| join::are_short_runs(rows, &meta)) {
            return join::end_to_end(&rows, meta);
        }
        let array = Array::uninit(meta)?;
        self.write_to(&array)?;
        Ok(array)
    }

    /// The items of a list that has only arrays.
    fn listed_arrays(&self) -> Option<Vec<&Array>> {
        let (Self::List(items) | Self::Tuple(items)) = self else { return None };
        items.iter().map(|item| if let Self::Array(x) = item { Some(x) } else { None }).collect()
    }

    /// The shape that the first item at each depth implies.
    fn leading_shape(&self) -> Result<Shape> {
        let (mut shape, mut next) = (Shape::new(), Some(self));
        while let Some(Self::List(items) | Self::Tuple(items)) = next {
            shape.push(items.len());
            check_rank(shape.len())?;
            next = items.first();
        }
        if let Some(Self::Array(array)) = next {
            shape.extend_from_slice(array.shape());
        }
        Ok(shape)
    }

    fn push_numbers(&self, dtype: DType, bytes: &mut Vec<u8>) -> Result<()> {
        let items = match self {
            Self::List(items) | Self::Tuple(items) => items,
            number => std::slice::from_ref(number),
        };
        for item in items {
            match item {
                Self::Scalar(Scalar::Float(value)) if dtype == DType::Float64 => {
                    bytes.extend(value.to_ne_bytes());
                }
                Self::Scalar(value) => {
                    value.check_fits(dtype)?;
                    bytes.extend_from_slice(&value.to_bytes(dtype)[..dtype.size()]);
                }
                list => list.push_numbers(dtype, bytes)?,
            }
        }
        Ok(())
    }

    fn write_to(&self, target: &Array) -> Result<()> {
        match self {
            Self::List(items) | Self::Tuple(items) => items
                .iter()
                .enumerate()
                .try_for_each(|(at, item)| item.write_to(&target.select(0, at))),
            Self::Scalar(value) => target.fill(*value),
            other => target.assign(other.to_array(None)?),
        }
    }
}

/// What the leaves of nested lists have in common.
#[derive(Default)]
struct Survey {
    dtype: Option<DType>,
    /// The device of the first array, if there is an array.
    device: Option<Device>,
}

impl Survey {
    fn visit(&mut self, value: &Value, shape: &[usize], depth: usize) -> Result<()> {
        let expected = &shape[depth..];
        let (is_right, dtype) = match value {
            Value::Scalar(value) => (expected.is_empty(), Some(Scalar::dtype(*value))),
            Value::Array(array) => {
                self.device.get_or_insert(array.device());
                (array.shape() == expected, Some(array.dtype()))
            }
            Value::List(items) | Value::Tuple(items) => {
                let length = items.len();
                (expected.first() == Some(&length) && (length > 0 || expected.len() == 1), None)
            }
            other => bail!(Type, "arrays hold numbers only, not {other}"),
        };
        ensure!(
            is_right,
            Value,
            "the nested lists are ragged: at depth {depth} shape {} was expected, but there is {value}",
            Tuple(expected)
        );
        if let Some(dtype) = dtype {
            self.dtype = Some(self.dtype.map_or(dtype, |seen| seen.promote(dtype)));
        }
        if let Value::List(items) | Value::Tuple(items) = value {
            let is_innermost = depth + 1 == shape.len();
            for item in items {
                match item {
                    Value::Scalar(value) if is_innermost && self.dtype == Some(value.dtype()) => {}
                    _ => self.visit(item, shape, depth + 1)?,
                }
            }
        }
        Ok(())
    }
}
