//! The element types and functions that have reduction loops of their own.

use fearless_simd::{
    Select, Simd, SimdBase, SimdElement, SimdMask, f32x16, f64x8, i16x32, i32x16, i64x8, u8x64,
    u16x32,
};

use crate::driver::CACHE_LINE;

/// A number that vectors hold.
pub(crate) trait Lane: SimdElement {
    /// A cache line of elements. Where registers are narrower it is several, which hides latency.
    type Line<S: Simd>: SimdBase<S, Element = Self>;

    /// The number of elements in a line.
    const LEN: usize = CACHE_LINE / size_of::<Self>();

    fn plus(self, other: Self) -> Self;

    fn times(self, other: Self) -> Self;

    fn is_nan(self) -> bool;

    /// Converts a count that the type can hold.
    fn from_count(count: usize) -> Self;

    /// Converts back a small count.
    fn to_count(self) -> i32;
}

macro_rules! lanes {
    ($($T:ty: $Line:ident, $plus:path, $times:path, $is_nan:expr;)+) => {$(
        impl Lane for $T {
            type Line<S: Simd> = $Line<S>;

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                $plus(self, other)
            }

            #[inline(always)]
            fn times(self, other: Self) -> Self {
                $times(self, other)
            }

            #[inline(always)]
            fn is_nan(self) -> bool {
                $is_nan(self)
            }

            #[inline(always)]
            fn from_count(count: usize) -> Self {
                count as Self
            }

            #[inline(always)]
            fn to_count(self) -> i32 {
                self as i32
            }
        }
    )+};
}

lanes! {
    f32: f32x16, std::ops::Add::add, std::ops::Mul::mul, f32::is_nan;
    f64: f64x8, std::ops::Add::add, std::ops::Mul::mul, f64::is_nan;
    i16: i16x32, i16::wrapping_add, i16::wrapping_mul, |_| false;
    u16: u16x32, u16::wrapping_add, u16::wrapping_mul, |_| false;
    i32: i32x16, i32::wrapping_add, i32::wrapping_mul, |_| false;
    i64: i64x8, i64::wrapping_add, i64::wrapping_mul, |_| false;
    u8: u8x64, u8::wrapping_add, u8::wrapping_mul, |_| false;
}

/// Reads a line from any address that is valid for it.
#[inline(always)]
pub(crate) unsafe fn load<S: Simd, T: Lane>(simd: S, from: *const T) -> T::Line<S> {
    // SAFETY: the caller vouches for the line.
    T::Line::from_slice(simd, unsafe { std::slice::from_raw_parts(from, T::LEN) })
}

/// Writes a line to any address that is valid for it.
#[inline(always)]
pub(crate) unsafe fn store<S: Simd, T: Lane>(line: T::Line<S>, to: *mut T) {
    // SAFETY: the caller vouches for the line.
    unsafe { to.copy_from_nonoverlapping(line.as_slice().as_ptr(), T::LEN) };
}

/// The starts of lines that cover `len` elements, which is one line at least. The last overlaps.
#[inline(always)]
pub(crate) fn covering_lines<T: Lane>(len: usize) -> impl Iterator<Item = usize> {
    (0..len.div_ceil(T::LEN)).map(move |line| (line * T::LEN).min(len - T::LEN))
}

/// Zeroes all but the last `count` elements of a line.
#[inline(always)]
pub(crate) fn keep_last<S: Simd, T: Lane>(simd: S, line: T::Line<S>, count: usize) -> T::Line<S> {
    let places = T::Line::from_fn(simd, T::from_count);
    places.simd_ge(T::from_count(T::LEN - count)).select(line, T::Line::splat(simd, T::default()))
}

/// A function of two numbers, on single ones and on lines.
pub(crate) trait Combine {
    /// Whether counting a term twice changes nothing.
    const IDEMPOTENT: bool;

    fn one<T: Lane>(a: T, b: T) -> T;

    fn lines<S: Simd, V: SimdBase<S>>(a: V, b: V) -> V;

    /// Combines the elements of a line.
    fn collapse<S: Simd, V: SimdBase<S>>(line: V) -> V::Element;
}

pub(crate) struct Sum;

impl Combine for Sum {
    const IDEMPOTENT: bool = false;

    #[inline(always)]
    fn one<T: Lane>(a: T, b: T) -> T {
        a.plus(b)
    }

    #[inline(always)]
    fn lines<S: Simd, V: SimdBase<S>>(a: V, b: V) -> V {
        a + b
    }

    #[inline(always)]
    fn collapse<S: Simd, V: SimdBase<S>>(line: V) -> V::Element {
        line.reduce_sum()
    }
}

/// The greater or the lesser of two numbers. NaN wins.
pub(crate) struct Extreme<const GREATEST: bool>;

impl<const GREATEST: bool> Combine for Extreme<GREATEST> {
    const IDEMPOTENT: bool = true;

    #[inline(always)]
    fn one<T: Lane>(a: T, b: T) -> T {
        if (if GREATEST { a > b } else { a < b }) || a.is_nan() { a } else { b }
    }

    #[inline(always)]
    fn lines<S: Simd, V: SimdBase<S>>(a: V, b: V) -> V {
        let wins = if GREATEST { a.simd_gt(b) } else { a.simd_lt(b) };
        a.simd_eq(a).select(wins.select(a, b), a)
    }

    #[inline(always)]
    fn collapse<S: Simd, V: SimdBase<S>>(line: V) -> V::Element {
        let has_nan = !line.simd_eq(line).all_true();
        match (has_nan, GREATEST) {
            (true, _) => line.reduce_sum(),
            (false, true) => line.reduce_max(),
            (false, false) => line.reduce_min(),
        }
    }
}
