//! The loop for each function of one element.

use arrax_base::{
    DType::{self, *},
    kernel::Unary::{self, *},
};
use num_complex::Complex;
use num_traits::PrimInt;

use super::{
    UnaryLoop,
    blocked::{formula, map_blocks},
    cast::copy,
    chunked::{map, map_resizing, map_scalar},
    outside_domain,
};
use crate::math::{
    Float, Integer, complex, complex_elementary, erf, exponential, float, hyperbolic, logarithm,
    power, trigonometric,
};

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
        CountOnes => map_resizing(|x: T| x.count_ones() as u8),
        _ => return None,
    })
}

fn signed<T: Integer>(function: Unary) -> Option<UnaryLoop> {
    Some(match function {
        Abs => map(|x: T| x.magnitude()),
        Sign => map(|x: T| x.clamp(!T::zero(), T::one())),
        CountOnes => map_resizing(|x: T| x.magnitude().count_ones() as u8),
        _ => return unsigned::<T::Unsigned>(function),
    })
}

fn real<T: Float>(function: Unary) -> Option<UnaryLoop> {
    macro_rules! vector {
        ($($formula:tt)+) => { map_blocks::<T, _>(formula!(Float, 1, $($formula)+)) };
    }
    /// Leaves huge angles to the system's library.
    macro_rules! circular {
        ($name:ident) => {
            vector!(|simd, x| T::of(x.widen().$name()),
                Patched if trigonometric::is_moderate(simd, x) => trigonometric::$name(simd, x))
        };
    }
    Some(match function {
        Negative => map(|x: T| -x),
        Abs => map(|x: T| x.abs()),
        Sign => map(|x: T| float::sign(x)),
        Sqrt => map(|x: T| x.sqrt()),
        Cbrt => vector!(|simd, x| power::cbrt(simd, x)),
        Exp => {
            vector!(|simd, x| exponential::exp(simd, x), SameBits if exponential::has_normal_exp(x) => exponential::exp_normal(simd, x))
        }
        Exp2 => vector!(|simd, x| exponential::exp2(simd, x)),
        Expm1 => vector!(|simd, x| exponential::expm1(simd, x)),
        Sigmoid => vector!(|simd, x| exponential::sigmoid(simd, x)),
        Relu => map(|x: T| if x <= T::zero() { T::zero() } else { x }),
        Log => {
            vector!(|simd, x| logarithm::log(simd, x), SameBits if logarithm::is_positive_normal(x) => logarithm::log_normal(simd, x))
        }
        Log2 => vector!(|simd, x| logarithm::log2(simd, x)),
        Log10 => vector!(|simd, x| logarithm::log10(simd, x)),
        Log1p => vector!(|simd, x| logarithm::log1p(simd, x)),
        Sin => circular!(sin),
        Cos => circular!(cos),
        Tan => circular!(tan),
        Asin => vector!(|simd, x| trigonometric::asin(simd, x)),
        Acos => vector!(|simd, x| trigonometric::acos(simd, x)),
        Atan => vector!(|simd, x| trigonometric::atan(simd, x)),
        Sinh => vector!(|simd, x| hyperbolic::sinh(simd, x)),
        Cosh => vector!(|simd, x| hyperbolic::cosh(simd, x)),
        Tanh => vector!(|simd, x| hyperbolic::tanh(simd, x)),
        Asinh => vector!(|simd, x| hyperbolic::asinh(simd, x)),
        Acosh => vector!(|simd, x| hyperbolic::acosh(simd, x)),
        Atanh => vector!(|simd, x| hyperbolic::atanh(simd, x)),
        Erf => vector!(|simd, x| erf::erf(simd, x)),
        Erfc => vector!(|simd, x| erf::erfc(simd, x)),
        ErfInv => map_scalar(|x: T| T::of(erf::erfinv(x.widen()))),
        Gamma => map_scalar(|x: T| T::of(libm::tgamma(x.widen()))),
        LogGamma => map_scalar(|x: T| T::of(libm::lgamma(x.widen()))),
        Floor => map(|x: T| x.floor()),
        Ceil => map(|x: T| x.ceil()),
        Trunc => map(|x: T| x.trunc()),
        Rint => map(|x: T| x.rint()),
        IsNan => map(|x: T| x.is_nan()),
        IsInf => map_resizing(|x: T| x.is_infinite()),
        IsFinite => map_resizing(|x: T| x.is_finite()),
        SignBit => map(|x: T| x.is_sign_negative()),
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
    Some(match function {
        Negative => map_scalar(|z: Complex<T>| -z),
        Abs => map_resizing(
            #[inline(always)]
            |z: Complex<T>| power::hypot(z.re, z.im),
        ),
        Sign => in_double!(complex::sign),
        Sqrt => in_double!(complex_elementary::sqrt),
        Exp => in_double!(complex_elementary::exp),
        Exp2 => in_double!(complex_elementary::exp2),
        Expm1 => in_double!(complex_elementary::expm1),
        Log => in_double!(complex_elementary::log),
        Log2 => in_double!(complex_elementary::log2),
        Log10 => in_double!(complex_elementary::log10),
        Log1p => in_double!(complex_elementary::log1p),
        Sin => in_double!(complex_elementary::sin),
        Cos => in_double!(complex_elementary::cos),
        Tan => in_double!(complex_elementary::tan),
        Asin => in_double!(complex_elementary::asin),
        Acos => in_double!(complex_elementary::acos),
        Atan => in_double!(complex_elementary::atan),
        Sinh => in_double!(complex_elementary::sinh),
        Cosh => in_double!(complex_elementary::cosh),
        Tanh => in_double!(complex_elementary::tanh),
        Asinh => in_double!(complex_elementary::asinh),
        Acosh => in_double!(complex_elementary::acosh),
        Atanh => in_double!(complex_elementary::atanh),
        IsNan => map_scalar(complex::is_nan::<T>),
        IsInf => map_scalar(|z: Complex<T>| z.re.is_infinite() | z.im.is_infinite()),
        IsFinite => map_scalar(|z: Complex<T>| z.re.is_finite() & z.im.is_finite()),
        Conjugate => map_scalar(|z: Complex<T>| z.conj()),
        Real => map_scalar(|z: Complex<T>| z.re),
        Imag => map_scalar(|z: Complex<T>| z.im),
        _ => return None,
    })
}
