//! Integer loops for [`Pairing::ScalarRight`] that work the scalar out once for the whole run.

use arrax_base::kernel::Binary;

use super::{BinaryLoop, Pairing, binary::integer, chunked::map_with};
use crate::math::{Integer, integer::Reciprocal};

/// The loop for a function, if it gains from that.
pub(super) fn by_scalar<T: Integer>(function: Binary) -> Option<BinaryLoop> {
    Some(match function {
        Binary::FloorDivide => divide::<T, true>,
        Binary::Remainder => divide::<T, false>,
        Binary::ShiftLeft => shift::<T::Unsigned, true>,
        Binary::ShiftRight => shift::<T, false>,
        _ => return None,
    })
}

/// The scalar operand of a valid call, unless the run is empty.
#[inline(always)]
unsafe fn scalar<T: Copy>(b: *const u8, len: usize) -> Option<T> {
    // SAFETY: the scalar operand of a run that is not empty points at an element.
    (len > 0).then(|| unsafe { *b.cast::<T>() })
}

fn general<T: Integer>(function: Binary) -> BinaryLoop {
    integer::<T>(function, Pairing::ScalarRight).expect("integers have this function")
}

unsafe fn shift<T: Integer, const LEFT: bool>(
    a: *const u8,
    b: *const u8,
    out: *mut u8,
    len: usize,
) {
    // SAFETY: the caller keeps the contract of a `BinaryLoop`.
    unsafe {
        match scalar::<T>(b, len).map(T::extend).filter(|&count| count < T::BITS) {
            Some(count) if LEFT => map_with(a, out, len, move |x: T| x << count as usize),
            Some(count) => map_with(a, out, len, move |x: T| x >> count as usize),
            None if LEFT => general::<T>(Binary::ShiftLeft)(a, b, out, len),
            None => general::<T>(Binary::ShiftRight)(a, b, out, len),
        }
    }
}

/// Keeps the floored quotient, or else its remainder.
unsafe fn divide<T: Integer, const QUOTIENT: bool>(
    a: *const u8,
    b: *const u8,
    out: *mut u8,
    len: usize,
) {
    // SAFETY: the caller keeps the contract of a `BinaryLoop`.
    unsafe {
        let Some(divisor) = scalar::<T>(b, len).filter(|&divisor| divisor > T::one()) else {
            let function = if QUOTIENT { Binary::FloorDivide } else { Binary::Remainder };
            return general::<T>(function)(a, b, out, len);
        };
        let reciprocal = Reciprocal::of(divisor.extend(), T::BITS);
        map_with(
            a,
            out,
            len,
            #[inline(always)]
            move |x: T| {
                // The floor of a negative `x / divisor` is the complement of that of `!x / divisor`.
                let complement = if x.is_negative() { !T::zero() } else { T::zero() };
                let quotient = reciprocal.times(T::Unsigned::wrap((x ^ complement).extend()));
                let quotient = T::wrap(quotient.extend()) ^ complement;
                if QUOTIENT { quotient } else { x.wrapping_sub(&quotient.wrapping_mul(&divisor)) }
            },
        );
    }
}
