//! The loop for each function of two elements.

use arrax_base::{
    DType::{self, *},
    kernel::Binary::{self, *},
};

use super::{
    BinaryLoop, Pairing,
    chunked::{zip, zip_scalar},
    outside_domain,
};
use crate::math::{Float, Integer, complex, float, integer};

/// The loop for a function on a dtype of its domain, other than the 16-bit floats.
pub(crate) fn binary(function: Binary, dtype: DType, pairing: Pairing) -> BinaryLoop {
    let found = match dtype {
        Bool => boolean(function, pairing),
        Int8 => integer::<i8>(function, pairing),
        Int16 => integer::<i16>(function, pairing),
        Int32 => integer::<i32>(function, pairing),
        Int64 => integer::<i64>(function, pairing),
        UInt8 => integer::<u8>(function, pairing),
        UInt16 => integer::<u16>(function, pairing),
        UInt32 => integer::<u32>(function, pairing),
        UInt64 => integer::<u64>(function, pairing),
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
        Equal => zip_scalar(pairing, |a: u8, b| (a == 0) == (b == 0)),
        Less => zip_scalar(pairing, |a: u8, b| (a == 0) & (b != 0)),
        LessEqual => zip_scalar(pairing, |a: u8, b| (a == 0) | (b != 0)),
        _ => return None,
    })
}

fn integer<T: Integer>(function: Binary, pairing: Pairing) -> Option<BinaryLoop> {
    Some(match function {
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
    Some(match function {
        Add => zip(pairing, |a: T, b| a + b),
        Subtract => zip(pairing, |a: T, b| a - b),
        Multiply => zip(pairing, |a: T, b| a * b),
        Divide => zip(pairing, |a: T, b| a / b),
        FloorDivide => zip_scalar(pairing, float::floor_divide::<T>),
        Remainder => zip_scalar(pairing, float::remainder::<T>),
        Fmod => zip_scalar(pairing, |a: T, b| a % b),
        Power => zip_scalar(pairing, T::powf),
        Maximum => zip(pairing, |a: T, b| if (a > b) | a.is_nan() { a } else { b }),
        Minimum => zip(pairing, |a: T, b| if (a < b) | a.is_nan() { a } else { b }),
        Fmax => zip(pairing, |a: T, b| if (a > b) | b.is_nan() { a } else { b }),
        Fmin => zip(pairing, |a: T, b| if (a < b) | b.is_nan() { a } else { b }),
        Atan2 => zip_scalar(pairing, T::atan2),
        Hypot => zip_scalar(pairing, T::hypot),
        LogAddExp => zip_scalar(pairing, |a: T, b| {
            if a == b { a + T::LN_2() } else { a.max(b) + (-(a - b).abs()).exp().ln_1p() }
        }),
        LogAddExp2 => zip_scalar(pairing, |a: T, b| {
            if a == b {
                a + T::one()
            } else {
                a.max(b) + (-(a - b).abs()).exp2().ln_1p() * T::LOG2_E()
            }
        }),
        CopySign => zip(pairing, |a: T, b| a.copysign(b)),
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
    Some(match function {
        Add => zip(pairing, |a: C<T>, b| a + b),
        Subtract => zip(pairing, |a: C<T>, b| a - b),
        Multiply => zip(pairing, |a: C<T>, b| a * b),
        Divide => zip_scalar(pairing, complex::divide::<T>),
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
