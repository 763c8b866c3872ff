use std::fmt;

use crate::{Complex32, Complex64, DType, Element, Kind, Result, bail, bf16, ensure, f16};

/// A number that has no dtype of its own, like a Python literal.
///
/// Beside an array it takes the array's dtype where its kind allows: `float32` times `2.5` is
/// `float32`, while `int32` times `2.5` is `float64`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Scalar {
    Bool(bool),
    Int(i128),
    /// An integer past 128 bits, rounded. It fits no integer dtype.
    Huge(f64),
    Float(f64),
    Complex(Complex64),
}

impl Scalar {
    /// The dtype that the number has by itself.
    #[inline]
    pub fn dtype(self) -> DType {
        match self {
            Self::Bool(_) => DType::Bool,
            Self::Int(value) if value > i64::MAX.into() => DType::UInt64,
            Self::Int(_) | Self::Huge(_) => DType::Int64,
            Self::Float(_) => DType::Float64,
            Self::Complex(_) => DType::Complex128,
        }
    }

    /// The dtype in which the number meets an array of `dtype`.
    #[inline]
    pub fn promote(self, dtype: DType) -> DType {
        match (self, dtype.kind()) {
            (Self::Int(_) | Self::Huge(_), Kind::Bool) => DType::Int64,
            (Self::Float(_), _) => dtype.quotient(),
            (Self::Complex(_), _) => dtype.quotient().promote(DType::Complex64),
            _ => dtype,
        }
    }

    /// The real part as a float.
    #[inline]
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Bool(value) => u8::from(value).into(),
            // The 64-bit conversion is one instruction; the 128-bit one is a call.
            Self::Int(value) => i64::try_from(value).map_or_else(|_| value as f64, |v| v as f64),
            Self::Huge(value) | Self::Float(value) => value,
            Self::Complex(value) => value.re,
        }
    }

    /// The number as a complex one.
    pub fn to_complex(self) -> Complex64 {
        match self {
            Self::Complex(value) => value,
            real => real.to_f64().into(),
        }
    }

    /// The real part, truncated toward zero.
    #[inline]
    pub fn to_i128(self) -> i128 {
        match self {
            Self::Bool(value) => value.into(),
            Self::Int(value) => value,
            other => other.to_f64() as i128,
        }
    }

    /// Whether the number differs from zero, as NaN does.
    pub fn is_nonzero(self) -> bool {
        self.to_complex() != Complex64::ZERO
    }

    /// Refuses a number that storing as `dtype` would wrap, or rob of its imaginary part.
    #[inline]
    pub fn check_fits(self, dtype: DType) -> Result<()> {
        if matches!(self, Self::Complex(_)) && !dtype.is_complex() && !dtype.is_bool() {
            bail!(Type, "cannot convert the complex number {self} to {dtype}");
        }
        if let Some((least, greatest)) = dtype.integer_range() {
            ensure!(!self.to_f64().is_nan(), Value, "cannot convert NaN to {dtype}");
            let fits = (least..=greatest).contains(&self.to_i128());
            ensure!(fits, Overflow, "{self} is out of bounds for {dtype}");
        }
        Ok(())
    }

    /// The bytes of the number as an element of `dtype`, padded with zeros.
    #[inline]
    pub fn to_bytes(self, dtype: DType) -> [u8; 16] {
        let mut bytes = [0; 16];
        crate::with_element!(dtype, T => T::from_scalar(self).store(&mut bytes));
        bytes
    }

    /// Reads the element of `dtype` at the start of `bytes`.
    #[inline]
    pub fn from_bytes(bytes: &[u8], dtype: DType) -> Self {
        crate::with_element!(dtype, T => T::load(bytes).into())
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => f.write_str(if *value { "True" } else { "False" }),
            Self::Int(value) => write!(f, "{value}"),
            Self::Huge(value) | Self::Float(value) => write!(f, "{value:?}"),
            Self::Complex(value) => write!(f, "({}{:+}j)", value.re, value.im),
        }
    }
}

macro_rules! scalar_from {
    ($($($source:ty),+ => |$value:ident| $scalar:expr;)+) => {$($(
        impl From<$source> for Scalar {
            #[inline]
            fn from($value: $source) -> Self {
                $scalar
            }
        }
    )+)+};
}

scalar_from! {
    bool => |value| Self::Bool(value);
    i8, i16, i32, i64, isize, u8, u16, u32, u64, usize => |value| Self::Int(value as i128);
    f16, bf16, f32 => |value| Self::Float(value.into());
    f64 => |value| Self::Float(value);
    Complex32 => |value| Self::Complex(Complex64::new(value.re.into(), value.im.into()));
    Complex64 => |value| Self::Complex(value);
}
