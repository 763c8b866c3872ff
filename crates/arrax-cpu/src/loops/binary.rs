//! The loop for each function of two elements.

use arrax_base::{
    DType::{self, *},
    kernel::Binary::{self, *},
};

use super::{
    BinaryLoop, Pairing,
    blocked::{Formula, formula, zip_blocks},
    by_scalar::by_scalar,
    chunked::{zip, zip_scalar},
    outside_domain,
};
use crate::math::{
    Float, Integer, complex, float, integer, logarithm, power, special, trigonometric,
};

macro_rules! vector {
    ($Bound:ident, $T:ty, $pairing:expr, $($formula:tt)+) => {
        zip_blocks::<$T, _>($pairing, formula!($Bound, 2, $($formula)+))
    };
}

/// The loop for a function on a dtype of its domain, other than the 16-bit floats.
pub(crate) fn binary(function: Binary, dtype: DType, pairing: Pairing) -> BinaryLoop {
    let found = match dtype {
        Bool => boolean(function, pairing),
        Int8 => whole::<i8>(function, pairing),
        Int16 => whole::<i16>(function, pairing),
        Int32 => whole::<i32>(function, pairing),
        Int64 => whole::<i64>(function, pairing),
        UInt8 => whole::<u8>(function, pairing),
        UInt16 => whole::<u16>(function, pairing),
        UInt32 => whole::<u32>(function, pairing),
        UInt64 => whole::<u64>(function, pairing),
        Float16 | BFloat16 => None,
        Float32 => real::<f32>(function, pairing),
        Float64 => real::<f64>(function, pairing),
        Complex64 => complex::<f32>(function, pairing),
        Complex128 => complex::<f64>(function, pairing),
    };
    found.unwrap_or_else(|| outside_domain(function, dtype))
}

fn boolean(function: Binary, pairing: Pairing) -> Option<BinaryLoop> {
    Some(match function {
        And => zip(pairing, |a: u8, b| a.min(b).min(1)),
        Or => zip(pairing, |a: u8, b| (a | b).min(1)),
        Xor | NotEqual => zip(pairing, |a: u8, b| a.min(1) ^ b.min(1)),
        Equal => zip(pairing, |a: u8, b| (a == 0) == (b == 0)),
        Less => zip(pairing, |a: u8, b| (a == 0) & (b != 0)),
        LessEqual => zip(pairing, |a: u8, b| (a == 0) | (b != 0)),
        _ => return None,
    })
}

fn whole<T: Integer>(function: Binary, pairing: Pairing) -> Option<BinaryLoop> {
    let prepared = by_scalar::<T>(function).filter(|_| pairing == Pairing::ScalarRight);
    prepared.or_else(|| integer::<T>(function, pairing))
}

pub(super) fn integer<T: Integer>(function: Binary, pairing: Pairing) -> Option<BinaryLoop> {
    Some(match function {
        FloorDivide if const { T::BITS < 64 } => {
            vector!(Integer, T, pairing, |simd, a, b| integer::div_mod(a, b).0)
        }
        Remainder if const { T::BITS < 64 } => {
            vector!(Integer, T, pairing, |simd, a, b| integer::div_mod(a, b).1)
        }
        FloorDivide => zip_scalar(pairing, |a: T, b| integer::div_mod(a, b).0),
        Remainder => zip_scalar(pairing, |a: T, b| integer::div_mod(a, b).1),
        Fmod => zip_scalar(pairing, integer::fmod::<T>),
        Power => zip_scalar(pairing, integer::power::<T>),
        Maximum => zip(pairing, |a: T, b| if a > b { a } else { b }),
        Minimum => zip(pairing, |a: T, b| if a < b { a } else { b }),
        ShiftRight => zip(pairing, |a: T, b| integer::shift_right(a, b)),
        Gcd => zip_scalar(pairing, integer::gcd::<T>),
        Lcm => zip_scalar(pairing, integer::lcm::<T>),
        Less => zip(pairing, |a: T, b| a < b),
        LessEqual => zip(pairing, |a: T, b| a <= b),
        _ => return signless::<T::Unsigned>(function, pairing),
    })
}

/// The functions whose bits are the same for signed and unsigned integers.
fn signless<T: Integer>(function: Binary, pairing: Pairing) -> Option<BinaryLoop> {
    Some(match function {
        Add => zip(pairing, |a: T, b| a.wrapping_add(&b)),
        Subtract => zip(pairing, |a: T, b| a.wrapping_sub(&b)),
        Multiply => zip(pairing, |a: T, b| a.wrapping_mul(&b)),
        And => zip(pairing, |a: T, b| a & b),
        Or => zip(pairing, |a: T, b| a | b),
        Xor => zip(pairing, |a: T, b| a ^ b),
        ShiftLeft => zip(pairing, |a: T, b| integer::shift_left(a, b)),
        Equal => zip(pairing, |a: T, b| a == b),
        NotEqual => zip(pairing, |a: T, b| a != b),
        _ => return None,
    })
}

fn real<T: Float>(function: Binary, pairing: Pairing) -> Option<BinaryLoop> {
    /// A function of two numbers and their `fmod`, which leaves huge quotients to the system's library.
    macro_rules! dividing {
        ($function:expr) => {
            vector!(Float, T, pairing, |simd, a, b| $function(a, b, a % b),
                Patched if float::has_small_quotient(simd, a, b) => $function(a, b, float::fmod(simd, a, b)))
        };
    }
    Some(match function {
        Add => zip(pairing, |a: T, b| a + b),
        Subtract => zip(pairing, |a: T, b| a - b),
        Multiply => zip(pairing, |a: T, b| a * b),
        Divide => zip(pairing, |a: T, b| a / b),
        FloorDivide => dividing!(float::floor_divide),
        Remainder => dividing!(float::remainder),
        Fmod => dividing!(|_, _, rest| rest),
        Power => vector!(Float, T, pairing, |simd, x, y| power::pow(simd, x, y),
            SameBits if power::is_plain_power(x, y) => power::pow_plain(simd, x, y)),
        Maximum => zip(pairing, |a: T, b| if (a > b) | a.is_nan() { a } else { b }),
        Minimum => zip(pairing, |a: T, b| if (a < b) | a.is_nan() { a } else { b }),
        Fmax => zip(pairing, |a: T, b| if (a > b) | b.is_nan() { a } else { b }),
        Fmin => zip(pairing, |a: T, b| if (a < b) | b.is_nan() { a } else { b }),
        Atan2 => vector!(Float, T, pairing, |simd, y, x| trigonometric::atan2(simd, y, x)),
        Hypot => vector!(Float, T, pairing, |simd, a, b| power::hypot(a, b)),
        LogAddExp => vector!(Float, T, pairing, |simd, a, b| logarithm::logaddexp(simd, a, b)),
        LogAddExp2 => vector!(Float, T, pairing, |simd, a, b| logarithm::logaddexp2(simd, a, b)),
        CopySign => zip(pairing, |a: T, b| a.copysign(b)),
        Polygamma => zip_scalar(pairing, |n: T, x| T::of(special::polygamma(n.widen(), x.widen()))),
        BesselI => zip_scalar(pairing, |n: T, x| T::of(special::bessel_i(n.widen(), x.widen()))),
        NextAfter => zip_scalar(pairing, T::next_after),
        Ldexp => zip_scalar(pairing, |x: T, n| T::of(libm::ldexp(x.widen(), n.widen() as i32))),
        Equal => zip(pairing, |a: T, b| a == b),
        NotEqual => zip(pairing, |a: T, b| a != b),
        Less => zip(pairing, |a: T, b| a < b),
        LessEqual => zip(pairing, |a: T, b| a <= b),
        Complex => zip_scalar(pairing, num_complex::Complex::<T>::new),
        _ => return None,
    })
}

fn complex<T: Float>(function: Binary, pairing: Pairing) -> Option<BinaryLoop> {
    use complex::{is_nan, less, less_equal, narrow, widen};
    type C<T> = num_complex::Complex<T>;
    struct Quotient;
    impl<T: Float> Formula<C<T>, 2> for Quotient {
        #[inline(always)]
        fn general(_: impl fearless_simd::Simd, [a, b]: [C<T>; 2]) -> C<T> {
            narrow(complex::divide(widen(a), widen(b)))
        }
    }
    Some(match function {
        Add => zip(pairing, |a: C<T>, b| a + b),
        Subtract => zip(pairing, |a: C<T>, b| a - b),
        Multiply => zip(pairing, |a: C<T>, b| a * b),
        Divide => zip_blocks::<C<T>, _>(pairing, Quotient),
        Power => zip_scalar(pairing, |a: C<T>, b| narrow::<T>(complex::power(widen(a), widen(b)))),
        Maximum => {
            zip_scalar(pairing, |a: C<T>, b| if is_nan(a) || less_equal(b, a) { a } else { b })
        }
        Minimum => {
            zip_scalar(pairing, |a: C<T>, b| if is_nan(a) || less_equal(a, b) { a } else { b })
        }
        Fmax => zip_scalar(pairing, |a: C<T>, b| if is_nan(b) || less_equal(b, a) { a } else { b }),
        Fmin => zip_scalar(pairing, |a: C<T>, b| if is_nan(b) || less_equal(a, b) { a } else { b }),
        Equal => zip_scalar(pairing, |a: C<T>, b| a == b),
        NotEqual => zip_scalar(pairing, |a: C<T>, b| a != b),
        Less => zip_scalar(pairing, less::<T>),
        LessEqual => zip_scalar(pairing, less_equal::<T>),
        _ => return None,
    })
}
