//! Divides a run of 64-bit integers by one scalar, with a multiplication for each element.

use super::BinaryLoop;
use crate::math::Integer;

/// The loop for [`Pairing::ScalarRight`](super::Pairing) that keeps the floored quotient, or else
/// its remainder.
pub(super) fn by_scalar<T: Integer, const QUOTIENT: bool>() -> BinaryLoop {
    |a, b, out, len| {
        if len == 0 {
            return;
        }
        // SAFETY: the scalar operand of a run that is not empty points at an element.
        let divisor = unsafe { *b.cast::<T>() };
        let size = divisor.magnitude().extend();
        let Some(reciprocal) = u64::MAX.checked_div(size) else {
            // SAFETY: the output has room for `len` elements.
            return unsafe { out.cast::<T>().write_bytes(0, len) };
        };
        for i in 0..len {
            // SAFETY: the run holds `len` elements.
            let dividend = unsafe { *a.cast::<T>().add(i) };
            // The floor of a negative `n / size` is the complement of that of `!n / size`.
            let (n, negative) = if divisor.is_negative() {
                (dividend.wrapping_neg(), dividend > T::zero())
            } else {
                (dividend, dividend.is_negative())
            };
            let complement = u64::from(negative).wrapping_neg();
            let n = n.extend() ^ complement;
            // The estimate is right, or one too small.
            let estimate = ((u128::from(n) * u128::from(reciprocal)) >> 64) as u64;
            let quotient =
                T::wrap((estimate + u64::from(n - estimate * size >= size)) ^ complement);
            let rest = dividend.wrapping_sub(&quotient.wrapping_mul(&divisor));
            // SAFETY: the output has room for `len` elements.
            unsafe { out.cast::<T>().add(i).write(if QUOTIENT { quotient } else { rest }) };
        }
    }
}
