//! The loop for each conversion. The 16-bit floats convert by way of `float32`.

use std::mem::MaybeUninit;

use arrax_base::{
    DType::{self, *},
    Element, with_element,
};
use num_complex::Complex;
use num_traits::AsPrimitive;

use super::{
    UnaryLoop,
    chunked::{map, map_resizing, map_scalar},
    float16,
};
use crate::math::{Float, Integer, complex, float};

/// The loop that converts between any two dtypes, or copies.
pub(crate) fn cast(from: DType, to: DType) -> UnaryLoop {
    if from.size() == to.size()
        && (from == to && from != Bool || from.is_integer() && to.is_integer())
    {
        return with_element!(from, T => copy::<T>);
    }
    match (from, to) {
        (Float32, Float16) => float16::narrow,
        (Float16, Float32) => float16::widen,
        (Float32, BFloat16) => map(|x: f32| float16::to_bfloat(x)),
        (BFloat16, Float32) => map(|x: u16| u32::from(x) << 16),
        (Float16, _) => with_element!(to, T => staged::<half::f16, T>),
        (BFloat16, _) => with_element!(to, T => staged::<half::bf16, T>),
        (_, Float16) => with_element!(from, T => staged::<T, half::f16>),
        (_, BFloat16) => with_element!(from, T => staged::<T, half::bf16>),
        (Bool, _) => from_bool(to),
        (Int8, _) => from_integer::<i8>(to),
        (Int16, _) => from_integer::<i16>(to),
        (Int32, _) => from_integer::<i32>(to),
        (Int64, _) => from_integer::<i64>(to),
        (UInt8, _) => from_integer::<u8>(to),
        (UInt16, _) => from_integer::<u16>(to),
        (UInt32, _) => from_integer::<u32>(to),
        (UInt64, _) => from_integer::<u64>(to),
        (Float32, _) => from_float::<f32>(to),
        (Float64, _) => from_float::<f64>(to),
        (Complex64, _) => from_complex::<f32>(to),
        (Complex128, _) => from_complex::<f64>(to),
    }
}

pub(super) unsafe fn copy<T>(x: *const u8, out: *mut u8, len: usize) {
    // SAFETY: both runs hold `len` elements, and this copy allows them to overlap.
    unsafe { out.copy_from(x, len * size_of::<T>()) };
}

fn from_bool(to: DType) -> UnaryLoop {
    match to {
        Bool | Int8 | UInt8 => truth::<u8>(),
        Int16 | UInt16 => map_resizing(|x: u8| u16::from(x != 0)),
        Int32 | UInt32 => map(|x: u8| u32::from(x != 0)),
        Int64 | UInt64 => map(|x: u8| u64::from(x != 0)),
        Float32 => map(|x: u8| f32::from(x != 0)),
        Float64 => map(|x: u8| f64::from(x != 0)),
        Complex64 => map_scalar(|x: u8| Complex::from(f32::from(x != 0))),
        Complex128 => map_scalar(|x: u8| Complex::from(f64::from(x != 0))),
        Float16 | BFloat16 => unreachable!("staged"),
    }
}

fn truth<T: Copy + Default + PartialEq>() -> UnaryLoop {
    map(|x: T| x != T::default())
}

fn from_integer<T: Integer + AsPrimitive<f32> + AsPrimitive<f64>>(to: DType) -> UnaryLoop {
    match to {
        Bool => truth::<T::Unsigned>(),
        Int8 | UInt8 => map(|x: T::Unsigned| x.extend() as u8),
        Int16 | UInt16 if const { T::BITS < 16 } => map_resizing(|x: T| x.extend() as u16),
        Int16 | UInt16 => map(|x: T::Unsigned| x.extend() as u16),
        Int32 | UInt32 if const { T::BITS < 32 } => map_resizing(|x: T| x.extend() as u32),
        Int32 | UInt32 => map(|x: T::Unsigned| x.extend() as u32),
        Int64 | UInt64 => map_resizing(|x: T| x.extend()),
        Float32 => map(|x: T| -> f32 { x.as_() }),
        Float64 if T::BITS == 64 && T::min_value().is_negative() => map(|x: i64| by_halves(x)),
        Float64 => map(|x: T| -> f64 { x.as_() }),
        Complex64 => map_scalar(|x: T| Complex::<f32>::new(x.as_(), 0.0)),
        Complex128 => map_scalar(|x: T| Complex::<f64>::new(x.as_(), 0.0)),
        Float16 | BFloat16 => unreachable!("staged"),
    }
}

/// The nearest `float64`. AVX2 has no such instruction, so each half goes into the fraction of a
/// large number.
#[inline(always)]
fn by_halves(x: i64) -> f64 {
    const LOW: f64 = (1_u64 << 52) as f64;
    const HIGH: f64 = ((1_u128 << 84) + (1 << 63)) as f64;
    let high = f64::from_bits((x.cast_unsigned() >> 32) ^ HIGH.to_bits());
    let low = f64::from_bits(u64::from(x as u32) | LOW.to_bits());
    (high - (HIGH + LOW)) + low
}

fn from_float<T: Float>(to: DType) -> UnaryLoop {
    match to {
        Bool => truth::<T>(),
        Int8 | UInt8 => map_resizing(|x: T| x.truncate_i32() as u8),
        Int16 | UInt16 => map_resizing(|x: T| x.truncate_i32() as u16),
        Int32 if const { T::SINGLE } => map(|x: T| x.truncate_i32()),
        Int32 => map_resizing(|x: T| x.truncate_i32()),
        UInt32 => map_scalar(|x: T| x.truncate_i64() as u32),
        Int64 => map(|x: T| x.truncate_i64()),
        UInt64 => map_scalar(float::truncate_u64::<T>),
        Float32 => map(|x: T| x.widen() as f32),
        Float64 => map(|x: T| x.widen()),
        Complex64 => map_scalar(|x: T| Complex::from(x.widen() as f32)),
        Complex128 => map_scalar(|x: T| Complex::from(x.widen())),
        Float16 | BFloat16 => unreachable!("staged"),
    }
}

fn from_complex<T: Float>(to: DType) -> UnaryLoop {
    match to {
        Bool => map_scalar(|z: Complex<T>| (z.re != T::zero()) | (z.im != T::zero())),
        Int8 | UInt8 => map_scalar(|z: Complex<T>| z.re.truncate_i32() as u8),
        Int16 | UInt16 => map_scalar(|z: Complex<T>| z.re.truncate_i32() as u16),
        Int32 => map_scalar(|z: Complex<T>| z.re.truncate_i32()),
        UInt32 => map_scalar(|z: Complex<T>| z.re.truncate_i64() as u32),
        Int64 => map_scalar(|z: Complex<T>| z.re.truncate_i64()),
        UInt64 => map_scalar(|z: Complex<T>| float::truncate_u64(z.re)),
        Float32 => map_scalar(|z: Complex<T>| z.re.widen() as f32),
        Float64 => map_scalar(|z: Complex<T>| z.re.widen()),
        Complex64 => map_scalar(|z: Complex<T>| complex::narrow::<f32>(complex::widen(z))),
        Complex128 => map_scalar(complex::widen::<T>),
        Float16 | BFloat16 => unreachable!("staged"),
    }
}

unsafe fn staged<T: Element, U: Element>(x: *const u8, out: *mut u8, len: usize) {
    // SAFETY: the caller keeps the contract of a loop from `T` to `U`.
    unsafe { through_float32(T::DTYPE, U::DTYPE, x, out, len) }
}

#[inline(never)]
unsafe fn through_float32(from: DType, to: DType, x: *const u8, out: *mut u8, len: usize) {
    const BLOCK: usize = 512;
    // A value that `float32` cannot hold must not be rounded to nearest twice.
    let first = match from {
        Int32 => map_scalar(|x: i32| float16::round_to_odd(x.into())),
        UInt32 => map_scalar(|x: u32| float16::round_to_odd(x.into())),
        Int64 => map_scalar(|x: i64| float16::round_to_odd(x as f64)),
        UInt64 => map_scalar(|x: u64| float16::round_to_odd(x as f64)),
        Float64 => map(|x: f64| float16::round_to_odd(x)),
        Complex128 => map_scalar(|z: Complex<f64>| float16::round_to_odd(z.re)),
        _ => cast(from, Float32),
    };
    let second = cast(Float32, to);
    let mut stage = MaybeUninit::<[f32; BLOCK]>::uninit();
    let stage = stage.as_mut_ptr().cast();
    for at in (0..len).step_by(BLOCK) {
        let count = BLOCK.min(len - at);
        // SAFETY: both runs hold `at + count` elements, and the stage holds `count`.
        unsafe {
            first(x.add(at * from.size()), stage, count);
            second(stage, out.add(at * to.size()), count);
        }
    }
}
