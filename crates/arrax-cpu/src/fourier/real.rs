//! Transforms between a real lane and the first half of its spectrum.
//!
//! An even lane is read as half as many complex numbers, whose spectrum mixes those of the even and
//! the odd elements. An odd lane is transformed as complex numbers of its own length.

use arrax_base::Result;
use bytemuck::{cast_slice, cast_slice_mut};
use num_complex::Complex;

use super::{
    Real,
    complex::{ComplexPlan, root},
};
use crate::isa::vectorized;

pub(super) struct RealPlan<T> {
    length: usize,
    complex: ComplexPlan<T>,
    /// For an even length, what [`untangle`] turns the odd elements' spectrum by.
    turns: Vec<Complex<T>>,
}

impl<T: Real> RealPlan<T> {
    pub(super) fn new(length: usize, inverse: bool) -> Self {
        if length % 2 == 1 {
            return Self { length, complex: ComplexPlan::new(length, inverse), turns: Vec::new() };
        }
        let quarter = Complex::new(T::zero(), if inverse { T::one() } else { -T::one() });
        let turns = (0..length.div_ceil(4)).map(|power| quarter * root(power, length, inverse));
        Self { length, complex: ComplexPlan::new(length / 2, inverse), turns: turns.collect() }
    }

    fn is_even(&self) -> bool {
        self.length.is_multiple_of(2)
    }

    /// The scratch that comes before that of the complex plan, which stays aligned to cache lines.
    fn own_scratch(&self) -> usize {
        (if self.is_even() { self.length / 2 + 1 } else { 2 * self.length }).next_multiple_of(8)
    }

    pub(super) fn scratch_length(&self) -> usize {
        self.own_scratch() + self.complex.scratch_length()
    }

    /// Fills `to`, which holds half of the spectrum or all of it.
    pub(super) fn forward(
        &self,
        from: &[T],
        to: &mut [Complex<T>],
        scratch: &mut [Complex<T>],
        scale: T,
    ) -> Result<()> {
        let (half, (own, scratch)) = (self.length / 2, scratch.split_at_mut(self.own_scratch()));
        let (front, back) = to.split_at_mut(half + 1);
        if self.is_even() {
            self.complex.apply(cast_slice(from), &mut own[..half], scratch, T::one())?;
            own[half] = own[0];
            untangle(&own[..=half], &self.turns, scale * T::of(0.5), front);
            let Complex { re: even, im: odd } = own[0];
            (front[0], front[half]) =
                (((even + odd) * scale).into(), ((even - odd) * scale).into());
        } else {
            let (signal, spectrum) = own[..2 * self.length].split_at_mut(self.length);
            signal.iter_mut().zip(from).for_each(|(to, &real)| *to = real.into());
            self.complex.apply(signal, spectrum, scratch, scale)?;
            front.copy_from_slice(&spectrum[..=half]);
            front[0].im = T::zero();
        }
        mirror(front, back);
        Ok(())
    }

    /// The imaginary parts that symmetry makes zero are not read.
    pub(super) fn inverse(
        &self,
        from: &[Complex<T>],
        to: &mut [T],
        scratch: &mut [Complex<T>],
        scale: T,
    ) -> Result<()> {
        let (half, (own, scratch)) = (self.length / 2, scratch.split_at_mut(self.own_scratch()));
        if self.is_even() {
            untangle(from, &self.turns, scale, &mut own[..=half]);
            own[0] = Complex::new(from[0].re + from[half].re, from[0].re - from[half].re) * scale;
            return self.complex.apply(&own[..half], cast_slice_mut(to), scratch, T::one());
        }
        let (spectrum, signal) = own[..2 * self.length].split_at_mut(self.length);
        spectrum[..=half].copy_from_slice(from);
        spectrum[0].im = T::zero();
        mirror(from, &mut spectrum[half + 1..]);
        self.complex.apply(spectrum, signal, scratch, T::one())?;
        to.iter_mut().zip(signal).for_each(|(to, value)| *to = value.re * scale);
        Ok(())
    }
}

/// Fills in the negative frequencies of a real signal.
fn mirror<T: Real>(front: &[Complex<T>], back: &mut [Complex<T>]) {
    back.iter_mut().rev().zip(&front[1..]).for_each(|(to, from)| *to = from.conj());
}

/// Goes between the mixed spectrum and the true one, a pair of opposite frequencies at a time.
fn untangle<T: Real>(from: &[Complex<T>], turns: &[Complex<T>], scale: T, to: &mut [Complex<T>]) {
    let pairs = turns.len();
    let (low, rest) = to.split_at_mut(pairs);
    let (middle, high) = rest.split_at_mut(rest.len() - pairs);
    if let [middle] = middle {
        *middle = from[pairs].conj() * (scale + scale);
    }
    let from = [&from[..pairs], &from[from.len() - pairs..]];
    vectorized!(move _ => untangle_pairs(from, turns, scale, low, high));
}

#[inline(always)]
fn untangle_pairs<T: Real>(
    [from_low, from_high]: [&[Complex<T>]; 2],
    turns: &[Complex<T>],
    scale: T,
    low: &mut [Complex<T>],
    high: &mut [Complex<T>],
) {
    let sources = from_low.iter().zip(from_high.iter().rev()).zip(turns);
    for (((&a, b), turn), (low, high)) in sources.zip(low.iter_mut().zip(high.iter_mut().rev())) {
        let (even, odd) = (a + b.conj(), (a - b.conj()) * turn);
        (*low, *high) = ((even + odd) * scale, (even - odd).conj() * scale);
    }
}
