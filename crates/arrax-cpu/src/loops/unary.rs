//! The loop for each function of one element.

use arrax_base::{
    DType::{self, *},
    kernel::Unary::{self, *},
};
use num_complex::Complex;
use num_traits::PrimInt;

use super::{
    UnaryLoop,
    cast::copy,
    chunked::{map, map_scalar},
    outside_domain,
};
use crate::math::{Float, Integer, complex, float};

/// The loop for a function on a dtype of its domain, other than the 16-bit floats.
pub(crate) fn unary(function: Unary, dtype: DType) -> UnaryLoop {
    let found = match dtype {
        Bool => (function == Not).then(|| map(|x: u8| x == 0)),
        Int8 => signed::<i8>(function),
        Int16 => signed::<i16>(function),
        Int32 => signed::<i32>(function),
        Int64 => signed::<i64>(function),
        UInt8 => unsigned::<u8>(function),
        UInt16 => unsigned::<u16>(function),
        UInt32 => unsigned::<u32>(function),
        UInt64 => unsigned::<u64>(function),
        Float16 | BFloat16 => None,
        Float32 => real::<f32>(function),
        Float64 => real::<f64>(function),
        Complex64 => complex::<f32>(function),
        Complex128 => complex::<f64>(function),
    };
    found.unwrap_or_else(|| outside_domain(function, dtype))
}

fn unsigned<T: Integer>(function: Unary) -> Option<UnaryLoop> {
    Some(match function {
        Negative => map(|x: T| x.wrapping_neg()),
        Abs => copy::<T>,
        Sign => map_scalar(|x: T| x.min(T::one())),
        Not => map(|x: T| !x),
        CountOnes => map_scalar(|x: T| x.count_ones() as u8),
        _ => return None,
    })
}

fn signed<T: Integer>(function: Unary) -> Option<UnaryLoop> {
    Some(match function {
        Abs => map(|x: T| x.magnitude()),
        Sign => map_scalar(|x: T| x.clamp(!T::zero(), T::one())),
        CountOnes => map_scalar(|x: T| x.magnitude().count_ones() as u8),
        _ => return unsigned::<T::Unsigned>(function),
    })
}

fn real<T: Float>(function: Unary) -> Option<UnaryLoop> {
    Some(match function {
        Negative => map(|x: T| -x),
        Abs => map(|x: T| x.abs()),
        Sign => map(|x: T| float::sign(x)),
        Sqrt => map(|x: T| x.sqrt()),
        Cbrt => map_scalar(|x: T| T::of(libm::cbrt(x.widen()))),
        Exp => map_scalar(T::exp),
        Exp2 => map_scalar(T::exp2),
        Expm1 => map_scalar(T::exp_m1),
        Log => map_scalar(T::ln),
        Log2 => map_scalar(T::log2),
        Log10 => map_scalar(T::log10),
        Log1p => map_scalar(T::ln_1p),
        Sin => map_scalar(T::sin),
        Cos => map_scalar(T::cos),
        Tan => map_scalar(T::tan),
        Asin => map_scalar(T::asin),
        Acos => map_scalar(T::acos),
        Atan => map_scalar(T::atan),
        Sinh => map_scalar(T::sinh),
        Cosh => map_scalar(T::cosh),
        Tanh => map_scalar(T::tanh),
        Asinh => map_scalar(|x: T| T::of(libm::asinh(x.widen()))),
        Acosh => map_scalar(|x: T| T::of(libm::acosh(x.widen()))),
        Atanh => map_scalar(|x: T| T::of(libm::atanh(x.widen()))),
        Sigmoid => map_scalar(|x: T| (T::one() + (-x).exp()).recip()),
        Floor => map(|x: T| x.floor()),
        Ceil => map(|x: T| x.ceil()),
        Trunc => map(|x: T| x.trunc()),
        Rint => map(|x: T| x.rint()),
        IsNan => map(|x: T| x.is_nan()),
        IsInf => map(|x: T| x.is_infinite()),
        IsFinite => map(|x: T| x.is_finite()),
        SignBit => map_scalar(|x: T| x.is_sign_negative()),
        Mantissa => map_scalar(|x: T| T::of(libm::frexp(x.widen()).0)),
        Exponent => map_scalar(|x: T| libm::frexp(x.widen()).1),
        _ => return None,
    })
}

fn complex<T: Float>(function: Unary) -> Option<UnaryLoop> {
    /// A function of `complex128`, which serves `complex64` too.
    macro_rules! in_double {
        ($function:expr) => {
            map_scalar(|z: Complex<T>| complex::narrow::<T>($function(complex::widen(z))))
        };
    }
    use arrax_base::Complex64 as C;
    Some(match function {
        Negative => map_scalar(|z: Complex<T>| -z),
        Abs => map_scalar(|z: Complex<T>| z.re.hypot(z.im)),
        Sign => in_double!(complex::sign),
        Sqrt => in_double!(C::sqrt),
        Exp => in_double!(C::exp),
        Exp2 => in_double!(C::exp2),
        Expm1 => in_double!(|z: C| z.exp() - 1.0),
        Log => in_double!(C::ln),
        Log2 => in_double!(C::log2),
        Log10 => in_double!(C::log10),
        Log1p => in_double!(|z: C| (z + 1.0).ln()),
        Sin => in_double!(C::sin),
        Cos => in_double!(C::cos),
        Tan => in_double!(C::tan),
        Asin => in_double!(C::asin),
        Acos => in_double!(C::acos),
        Atan => in_double!(C::atan),
        Sinh => in_double!(C::sinh),
        Cosh => in_double!(C::cosh),
        Tanh => in_double!(C::tanh),
        Asinh => in_double!(C::asinh),
        Acosh => in_double!(C::acosh),
        Atanh => in_double!(C::atanh),
        IsNan => map_scalar(complex::is_nan::<T>),
        IsInf => map_scalar(|z: Complex<T>| z.re.is_infinite() | z.im.is_infinite()),
        IsFinite => map_scalar(|z: Complex<T>| z.re.is_finite() & z.im.is_finite()),
        Conjugate => map_scalar(|z: Complex<T>| z.conj()),
        Real => map_scalar(|z: Complex<T>| z.re),
        Imag => map_scalar(|z: Complex<T>| z.im),
        _ => return None,
    })
}
