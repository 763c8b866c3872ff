//! The frequencies that the elements of a spectrum stand for.

use crate::{
    Array, Axes, DType, Device, Ints, Operand, Result, ensure, op, ops::elementwise::Formula, roll,
};

/// The first `count` frequencies of `n` points that lie `d` apart, negative from `turn` on.
fn frequencies(
    [n, count, turn]: [usize; 3],
    d: &Operand<'_>,
    device: Option<Device>,
    dtype: Option<DType>,
) -> Result<Array> {
    let dtype = dtype.unwrap_or(DType::Float64);
    ensure!(dtype.is_float(), Type, "frequencies are real floats, not {dtype}");
    ensure!(!d.dtype().is_complex(), Type, "the spacing must be real, not {}", d.dtype());
    let is_spaced = d.scalar().is_none_or(|spacing| spacing.is_nonzero());
    ensure!(n > 0 && is_spaced, ZeroDivision, "the {n} points must span some time");
    let device = device.or(d.array().map(Array::device)).unwrap_or_default();
    let spacing = d.to_array(DType::Float64, device)?.to_device(device)?;
    let formula = Formula::default();
    let index = formula.index(0);
    let cycles = index.unless(index.ge(turn), index - n).cast(DType::Float64);
    let frequency = cycles * (1.0 / (formula.input(&spacing) * n));
    formula.evaluate_over(frequency.stored_as(dtype), &[count], device)
}

/// The frequency of each element of the [`fft`](super::fft) of `n` points that lie `d` apart:
/// zero, the positive ones, then the negative ones.
#[op]
pub fn fftfreq(
    n: usize,
    #[default(1.0)] d: Operand<'_>,
    #[option] device: Option<Device>,
    #[option] dtype: Option<DType>,
) -> Result<Array> {
    frequencies([n, n, n.div_ceil(2)], &d, device, dtype)
}

/// The frequency of each element of the [`rfft`](super::rfft) of `n` points that lie `d` apart.
#[op]
pub fn rfftfreq(
    n: usize,
    #[default(1.0)] d: Operand<'_>,
    #[option] device: Option<Device>,
    #[option] dtype: Option<DType>,
) -> Result<Array> {
    frequencies([n, n / 2 + 1, n], &d, device, dtype)
}

fn rolled_by_half(x: &Array, axes: Axes, direction: isize) -> Result<Array> {
    let axes = axes.0.unwrap_or_else(|| Vec::from_iter(0..x.ndim()).into());
    let shift = |&axis: &isize| Ok(direction * (x.shape()[x.axis(axis)?] / 2) as isize);
    roll(x, Ints(axes.iter().map(shift).collect::<Result<_>>()?), axes)
}

/// A spectrum with its frequencies in increasing order along some axes, or along all.
#[op]
pub fn fftshift(x: &Array, #[default] axes: Axes) -> Result<Array> {
    rolled_by_half(x, axes, 1)
}

/// The inverse of [`fftshift`], from which it differs at odd lengths.
#[op]
pub fn ifftshift(x: &Array, #[default] axes: Axes) -> Result<Array> {
    rolled_by_half(x, axes, -1)
}
