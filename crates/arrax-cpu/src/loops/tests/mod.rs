//! Tests of the loops and, through them, of the mathematics.

mod accuracy;
mod casts;
mod complex;
mod contract;
mod exact;

use arrax_base::{
    DType, Element,
    kernel::{Binary, Unary},
};

use super::{Pairing, UnaryLoop, binary, cast, unary};

const INFINITY: f64 = f64::INFINITY;
const NAN: f64 = f64::NAN;

fn run<T: Element, U: Element>(function: UnaryLoop, x: &[T]) -> Vec<U> {
    let mut out = vec![U::default(); x.len()];
    // SAFETY: the callers pick a loop from `T` to `U`, and both runs have this length.
    unsafe { function(x.as_ptr().cast(), out.as_mut_ptr().cast(), x.len()) };
    out
}

fn convert<T: Element, U: Element>(x: &[T]) -> Vec<U> {
    run(cast(T::DTYPE, U::DTYPE), x)
}

fn apply<T: Element, U: Element>(function: Unary, x: &[T]) -> Vec<U> {
    assert_eq!(function.result(T::DTYPE), U::DTYPE);
    run(unary(function, T::DTYPE), x)
}

fn combine<T: Element, U: Element>(function: Binary, a: &[T], b: &[T]) -> Vec<U> {
    assert_eq!((function.result(T::DTYPE), a.len()), (U::DTYPE, b.len()));
    let mut out = vec![U::default(); a.len()];
    let function = binary(function, T::DTYPE, Pairing::Runs);
    // SAFETY: the dtypes and lengths were checked above.
    unsafe { function(a.as_ptr().cast(), b.as_ptr().cast(), out.as_mut_ptr().cast(), a.len()) };
    out
}

/// Every ordered pair of the values, as two runs.
fn pairs<T: Copy>(values: &[T]) -> (Vec<T>, Vec<T>) {
    values.iter().flat_map(|&a| values.iter().map(move |&b| (a, b))).unzip()
}

/// Whether both are NaN, or the same down to the sign of a zero.
fn identical(a: f64, b: f64) -> bool {
    a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan()
}

/// Bits that spread evenly and without pattern as `i` counts up.
fn scrambled(i: usize) -> u64 {
    let spread = (i as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (spread ^ (spread >> 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// Zeros, small numbers, the ends of each range and NaN, with both signs.
fn special_values() -> Vec<f64> {
    let single = [f32::MAX, f32::MIN_POSITIVE, f32::from_bits(1), 8388609.0].map(f64::from);
    let double = [f64::MAX, f64::MIN_POSITIVE, f64::from_bits(1), 4503599627370497.0];
    let sizes =
        [0.0, 0.5, 1.0, 2.0, 2.5, 3.0, 88.7, 89.4, 103.9, 709.7, 710.4, 745.1, INFINITY, NAN];
    sizes.into_iter().chain(single).chain(double).flat_map(|x| [x, -x]).collect()
}

fn computed_dtypes() -> impl Iterator<Item = DType> {
    DType::ALL.into_iter().filter(|&dtype| dtype.computed() == dtype)
}
