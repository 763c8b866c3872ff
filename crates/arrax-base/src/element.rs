use std::fmt::Debug;

use crate::{Complex32, Complex64, DType, Scalar, bf16, f16};

/// The Rust type of a dtype's elements. Implemented for those 15 types and no others.
pub trait Element:
    Copy + Default + Debug + PartialEq + Into<Scalar> + Send + Sync + 'static + sealed::Sealed
{
    /// The dtype that has this type for its elements.
    const DTYPE: DType;

    /// Converts a number: floats round or truncate, and integers wrap.
    fn from_scalar(value: Scalar) -> Self;

    /// Reads an element from the start of `bytes`.
    fn load(bytes: &[u8]) -> Self;

    /// Writes the element to the start of `bytes`.
    fn store(self, bytes: &mut [u8]);
}

mod sealed {
    pub trait Sealed {}
}

/// Evaluates an expression with a type alias bound to the [`Element`] type of a dtype.
///
/// ```
/// use arrax_base::{DType, with_element};
/// assert_eq!(with_element!(DType::Int16, T => size_of::<T>()), 2);
/// ```
#[macro_export]
macro_rules! with_element {
    ($dtype:expr, $T:ident => $body:expr) => {
        $crate::with_element!(@match $dtype, $T, $body;
            Bool bool, Int8 i8, Int16 i16, Int32 i32, Int64 i64,
            UInt8 u8, UInt16 u16, UInt32 u32, UInt64 u64,
            Float16 $crate::f16, BFloat16 $crate::bf16, Float32 f32, Float64 f64,
            Complex64 $crate::Complex32, Complex128 $crate::Complex64)
    };
    (@match $dtype:expr, $T:ident, $body:expr; $($variant:ident $element:ty),+) => {
        match $dtype {
            $($crate::DType::$variant => {
                type $T = $element;
                $body
            })+
        }
    };
}

macro_rules! real_elements {
    ($($($element:ty: $dtype:ident),+ => |$value:ident| $convert:expr;)+) => {$($(
        impl sealed::Sealed for $element {}

        impl Element for $element {
            const DTYPE: DType = DType::$dtype;

            #[inline]
            fn from_scalar($value: Scalar) -> Self {
                $convert
            }

            #[inline]
            fn load(bytes: &[u8]) -> Self {
                Self::from_ne_bytes(std::array::from_fn(|i| bytes[i]))
            }

            #[inline]
            fn store(self, bytes: &mut [u8]) {
                bytes[..size_of::<Self>()].copy_from_slice(&self.to_ne_bytes());
            }
        }
    )+)+};
}

real_elements! {
    i8: Int8, i16: Int16, i32: Int32, i64: Int64, u8: UInt8, u16: UInt16, u32: UInt32, u64: UInt64
        => |value| value.to_i128() as Self;
    f16: Float16, bf16: BFloat16 => |value| Self::from_f32(round_to_odd(value.to_f64()));
    f32: Float32 => |value| value.to_f64() as f32;
    f64: Float64 => |value| value.to_f64();
}

/// Narrows so that a second rounding, to 16 bits, gives what a single one would.
fn round_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    if f64::from(nearest) == value || !nearest.is_finite() {
        return nearest;
    }
    let toward_zero = nearest.to_bits() - u32::from(f64::from(nearest).abs() > value.abs());
    f32::from_bits(toward_zero | 1)
}

impl sealed::Sealed for bool {}

impl Element for bool {
    const DTYPE: DType = DType::Bool;

    #[inline]
    fn from_scalar(value: Scalar) -> Self {
        value.is_nonzero()
    }

    /// Memory from elsewhere may hold any byte, so all but zero count as true.
    #[inline]
    fn load(bytes: &[u8]) -> Self {
        bytes[0] != 0
    }

    #[inline]
    fn store(self, bytes: &mut [u8]) {
        bytes[0] = self.into();
    }
}

macro_rules! complex_elements {
    ($($element:ty: $dtype:ident of $part:ty),+) => {$(
        impl sealed::Sealed for $element {}

        impl Element for $element {
            const DTYPE: DType = DType::$dtype;

            #[inline]
            fn from_scalar(value: Scalar) -> Self {
                let value = value.to_complex();
                Self::new(value.re as $part, value.im as $part)
            }

            #[inline]
            fn load(bytes: &[u8]) -> Self {
                Self::new(<$part>::load(bytes), <$part>::load(&bytes[size_of::<$part>()..]))
            }

            #[inline]
            fn store(self, bytes: &mut [u8]) {
                self.re.store(bytes);
                self.im.store(&mut bytes[size_of::<$part>()..]);
            }
        }
    )+};
}

complex_elements!(Complex32: Complex64 of f32, Complex64: Complex128 of f64);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_double_rounds_once_on_its_way_to_float16() {
        let just_above_a_tie = 1.0 + 2_f64.powi(-11) + 2_f64.powi(-40);
        assert_eq!(f16::from_scalar(just_above_a_tie.into()).to_f64(), 1.0 + 2_f64.powi(-10));
    }

    #[test]
    fn every_dtype_round_trips_through_bytes() {
        for dtype in DType::ALL {
            let bytes = Scalar::Int(1).to_bytes(dtype);
            assert_eq!(Scalar::from_bytes(&bytes, dtype).to_complex(), Complex64::ONE);
        }
    }
}
