//! The argument types of operators. Each converts from whatever is natural to write.

use std::{borrow::Cow, ops::RangeFull};

use arrax_base::{Shape, Tuple, layout::AxisList};
use smallvec::SmallVec;

use crate::{
    Array, Complex32, Complex64, DType, Device, Layout, Result, Scalar,
    array::normalize_axis,
    bf16, ensure, f16,
    table::{Value, keywords},
};

/// An array, or a number that adapts to the dtype of the arrays beside it.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub enum Operand<'a> {
    Array(Cow<'a, Array>),
    Scalar(Scalar),
}

impl Operand<'_> {
    /// The array, unless this is a number.
    #[inline]
    pub fn array(&self) -> Option<&Array> {
        match self {
            Self::Array(array) => Some(array),
            Self::Scalar(_) => None,
        }
    }

    /// The number, unless this is an array.
    #[inline]
    pub fn scalar(&self) -> Option<Scalar> {
        match self {
            Self::Array(_) => None,
            Self::Scalar(value) => Some(*value),
        }
    }

    /// The dtype that the operand has by itself.
    #[inline]
    pub fn dtype(&self) -> DType {
        match self {
            Self::Array(array) => array.dtype(),
            Self::Scalar(value) => value.dtype(),
        }
    }

    /// The shape, which is empty for a number.
    pub fn shape(&self) -> &[usize] {
        self.array().map_or(&[], Array::shape)
    }

    /// The operand as an array of `dtype`. A number is put on `device`.
    pub(crate) fn to_array(&self, dtype: DType, device: Device) -> Result<Array> {
        match self {
            Self::Array(array) => array.cast(dtype).map(Array::into_strong),
            Self::Scalar(value) => Array::from_scalar(*value, dtype, device),
        }
    }

    /// The dtype in which operands meet: that of the arrays, lifted by any number of a higher kind.
    #[inline(always)]
    pub fn common_dtype(operands: &[Self]) -> DType {
        match operands {
            [Self::Array(x)] if !x.is_weak() => x.dtype(),
            [Self::Array(a), Self::Array(b)] if !a.is_weak() && !b.is_weak() => {
                a.dtype().promote(b.dtype())
            }
            _ => Self::dtype_among_numbers(operands),
        }
    }

    fn dtype_among_numbers(operands: &[Self]) -> DType {
        let arrays =
            operands.iter().filter_map(Self::array).filter(|x| !x.is_weak()).map(Array::dtype);
        let scalars = operands.iter().filter_map(|operand| match operand {
            Self::Array(array) => array.weak_zero(),
            Self::Scalar(value) => Some(*value),
        });
        match promote_all(arrays) {
            Some(dtype) => scalars.fold(dtype, |dtype, value| value.promote(dtype)),
            None => scalars.map(Scalar::dtype).reduce(DType::promote).unwrap_or(DType::Float64),
        }
    }

    /// The device of the first array.
    #[inline]
    pub(crate) fn common_device(operands: &[Self]) -> Device {
        operands.iter().find_map(Self::array).map(Array::device).unwrap_or_default()
    }
}

impl<'a> From<&'a Array> for Operand<'a> {
    #[inline]
    fn from(array: &'a Array) -> Self {
        Self::Array(Cow::Borrowed(array))
    }
}

impl From<Array> for Operand<'_> {
    #[inline]
    fn from(array: Array) -> Self {
        Self::Array(Cow::Owned(array))
    }
}

impl<'a> From<&'a Operand<'_>> for Operand<'a> {
    #[inline]
    fn from(operand: &'a Operand<'_>) -> Self {
        match operand {
            Operand::Array(array) => Self::from(&**array),
            Operand::Scalar(value) => Self::Scalar(*value),
        }
    }
}

macro_rules! operand_from_numbers {
    ($($number:ty),+) => {$(
        impl From<$number> for Operand<'_> {
            #[inline]
            fn from(value: $number) -> Self {
                Self::Scalar(value.into())
            }
        }
    )+};
}

operand_from_numbers!(Scalar, bool, i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);
operand_from_numbers!(f16, bf16, f32, f64, Complex32, Complex64);

/// One end of a range: an array, a number, or `..` for none.
#[derive(Clone, Debug, Default)]
pub struct Bound<'a>(pub Option<Operand<'a>>);

impl<'a, T: Into<Operand<'a>>> From<T> for Bound<'a> {
    fn from(bound: T) -> Self {
        Self(Some(bound.into()))
    }
}

impl From<RangeFull> for Bound<'_> {
    fn from(_: RangeFull) -> Self {
        Self(None)
    }
}

/// Values for an array whose dtype may be set elsewhere, which numbers are then checked against.
#[derive(Clone, Debug)]
pub enum Data<'a> {
    /// An array or a number.
    Operand(Operand<'a>),
    /// Nested lists from a dynamic front.
    Nested(&'a Value),
}

impl Data<'_> {
    /// An array as it is; anything else as a new array, of `dtype` if that is given.
    pub(crate) fn to_array(&self, dtype: Option<DType>) -> Result<Array> {
        match self {
            Self::Operand(Operand::Array(array)) => Ok((**array).clone()),
            Self::Operand(Operand::Scalar(value)) => Value::Scalar(*value).to_array(dtype),
            Self::Nested(lists) => lists.to_array(dtype),
        }
    }

    /// The values in the dtype of `target`, and on its device.
    pub(crate) fn to_array_beside(&self, target: &Array) -> Result<Array> {
        self.to_array(Some(target.dtype()))?.cast(target.dtype())?.to_device(target.device())
    }
}

impl<'a, T: Into<Operand<'a>>> From<T> for Data<'a> {
    fn from(operand: T) -> Self {
        Self::Operand(operand.into())
    }
}

/// An array that an operator changes. A dynamic front cannot pass a list, whose copy would be lost.
#[derive(Clone, Copy, Debug)]
pub struct Destination<'a>(pub &'a Array);

impl<'a> From<&'a Array> for Destination<'a> {
    fn from(array: &'a Array) -> Self {
        Self(array)
    }
}

impl std::ops::Deref for Destination<'_> {
    type Target = Array;

    fn deref(&self) -> &Array {
        self.0
    }
}

/// The result of an operator that gives one array, or several if an option asks for them.
///
/// It dereferences to the first. In Python it is an array or a tuple.
#[derive(Clone, Debug)]
pub struct Results {
    /// The array that the operator gives by default.
    pub first: Array,
    /// Every result, if more were asked for.
    pub all: Option<Vec<Array>>,
}

impl Results {
    /// `first`, and after it those extras that are there.
    pub(crate) fn new(first: Array, extras: impl IntoIterator<Item = Option<Array>>) -> Self {
        let all: Vec<_> = [first.clone()].into_iter().chain(extras.into_iter().flatten()).collect();
        Self { first, all: (all.len() > 1).then_some(all) }
    }
}

impl From<Array> for Results {
    fn from(first: Array) -> Self {
        Self { first, all: None }
    }
}

impl std::ops::Deref for Results {
    type Target = Array;

    fn deref(&self) -> &Array {
        &self.first
    }
}

/// A list of arrays: `[&a, &b]`, a slice or a vector.
#[derive(Clone, Debug, Default)]
pub struct Arrays(pub Vec<Array>);

impl Arrays {
    pub(crate) fn refs(&self) -> Vec<&Array> {
        self.0.iter().collect()
    }
}

impl std::ops::Deref for Arrays {
    type Target = [Array];

    fn deref(&self) -> &[Array] {
        &self.0
    }
}

impl<T: IntoIterator<Item: std::borrow::Borrow<Array>>> From<T> for Arrays {
    fn from(arrays: T) -> Self {
        Self(arrays.into_iter().map(|array| std::borrow::Borrow::borrow(&array).clone()).collect())
    }
}

/// The dtype that arrays of these dtypes meet in, whatever their order.
pub fn promote_all(dtypes: impl Iterator<Item = DType> + Clone) -> Option<DType> {
    // The highest kind leads: `int8` and `uint8` each fit `float16`, but their `int16` does not.
    let highest = dtypes.clone().max_by_key(|dtype| dtype.kind())?;
    Some(dtypes.fold(highest, DType::promote))
}

/// An integer or a list of them: a shape, shifts or counts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Ints(pub SmallVec<[isize; 4]>);

impl Ints {
    /// The integers as extents, which must not be negative.
    pub(crate) fn to_shape(&self) -> Result<Shape> {
        let mut shape = Shape::new();
        for &extent in self.iter() {
            ensure!(extent >= 0, Value, "extents cannot be negative, as in {}", Tuple(self));
            shape.push(extent as usize);
        }
        Ok(shape)
    }

    /// The integers as distinct axes of an array with `rank` axes.
    pub(crate) fn to_axes(&self, rank: usize) -> Result<AxisList> {
        let mut axes = AxisList::new();
        for &axis in self.iter() {
            let axis = normalize_axis(axis, rank)?;
            ensure!(!axes.contains(&axis), Value, "axis {axis} is repeated in {}", Tuple(self));
            axes.push(axis);
        }
        Ok(axes)
    }
}

impl std::ops::Deref for Ints {
    type Target = [isize];

    fn deref(&self) -> &[isize] {
        &self.0
    }
}

/// How far a diagonal lies above the main one. All that are past the matrix are alike, so a dynamic
/// front may give any integer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Offset(pub isize);

impl From<isize> for Offset {
    fn from(offset: isize) -> Self {
        Self(offset)
    }
}

/// One axis, several, or `..` for all of them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Axes(pub Option<Ints>);

impl Axes {
    /// The axes, checked against an array with `rank` of them.
    #[inline]
    pub(crate) fn resolve(&self, rank: usize) -> Result<AxisList> {
        self.0.as_ref().map_or_else(|| Ok(all_axes(rank)), |axes| axes.to_axes(rank))
    }
}

#[inline]
fn all_axes(rank: usize) -> AxisList {
    if rank <= 4 { AxisList::from_buf_and_len([0, 1, 2, 3], rank) } else { (0..rank).collect() }
}

/// One axis, or `..` for the flattened array.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Axis(pub Option<isize>);

impl Axis {
    /// The array, flattened if no axis is named, and the axis to work along.
    pub(crate) fn resolve(self, array: &Array) -> Result<(Array, usize)> {
        match self.0 {
            Some(axis) if array.ndim() > 0 => Ok((array.clone(), array.axis(axis)?)),
            axis => Ok((array.ravel()?, normalize_axis(axis.unwrap_or(0), 1)?)),
        }
    }
}

impl From<RangeFull> for Axes {
    fn from(_: RangeFull) -> Self {
        Self(None)
    }
}

impl From<RangeFull> for Axis {
    fn from(_: RangeFull) -> Self {
        Self(None)
    }
}

impl From<Axis> for Axes {
    fn from(axis: Axis) -> Self {
        Self(axis.0.map(Ints::from))
    }
}

impl<T: Into<Ints>> From<T> for Axes {
    fn from(axes: T) -> Self {
        Self(Some(axes.into()))
    }
}

macro_rules! lists_from_integers {
    ($($integer:ty),+) => {$(
        impl From<&[$integer]> for Ints {
            fn from(values: &[$integer]) -> Self {
                Self(values.iter().map(|&value| value.try_into().unwrap_or(isize::MAX)).collect())
            }
        }

        impl<const N: usize> From<[$integer; N]> for Ints {
            fn from(values: [$integer; N]) -> Self {
                values[..].into()
            }
        }

        impl From<Vec<$integer>> for Ints {
            fn from(values: Vec<$integer>) -> Self {
                values[..].into()
            }
        }

        impl From<SmallVec<[$integer; 4]>> for Ints {
            fn from(values: SmallVec<[$integer; 4]>) -> Self {
                values[..].into()
            }
        }

        impl From<$integer> for Ints {
            fn from(value: $integer) -> Self {
                [value].into()
            }
        }

        impl From<$integer> for Axis {
            fn from(axis: $integer) -> Self {
                Self(Some(Ints::from(axis)[0]))
            }
        }
    )+};
}

lists_from_integers!(i32, isize, usize);

keywords! {
    /// An order of elements, in memory or for reading.
    pub enum Order {
        /// Row-major: the last index changes fastest.
        C = "C",
        /// Column-major: the first index changes fastest.
        F = "F",
        /// Column-major if the input is laid out so, and otherwise row-major.
        A = "A",
        /// As near as can be to the input's layout.
        K = "K",
    }
}

impl Order {
    /// The axes of an array with `rank` of them that is modelled on `models`, the slowest first.
    pub(crate) fn axes(self, rank: usize, models: &[&Array]) -> AxisList {
        let layouts = || models.iter().map(|model| model.layout());
        let is_row_major = || layouts().all(Layout::is_contiguous);
        let is_column_major = || layouts().all(Layout::is_fortran_contiguous);
        match self {
            Self::K if !is_row_major() => {
                Layout::common_axis_order(rank, &layouts().collect::<SmallVec<[_; 4]>>())
            }
            Self::A if is_column_major() && !is_row_major() => (0..rank).rev().collect(),
            Self::F => (0..rank).rev().collect(),
            _ => all_axes(rank),
        }
    }

    /// Whether an array is laid out in this order already.
    pub(crate) fn describes(self, array: &Array) -> bool {
        let layout = array.layout();
        match self {
            Self::C => layout.is_contiguous(),
            Self::F => layout.is_fortran_contiguous(),
            Self::A | Self::K => true,
        }
    }
}
