//! Correlation and convolution of vectors, by direct sums.

use arrax_base::{
    Shape, Tuple,
    kernel::{Binary, Kernel},
};

use super::elementwise::map;
use crate::{
    Array, DType, Result,
    array::Meta,
    autodiff::{Batch, Pullback, Tangents},
    dispatch::{Outputs, Primitive},
    ensure, flip, imag, op, real,
    table::keywords,
};

keywords! {
    /// The shifts of one vector along another that give a result.
    pub enum Shifts {
        /// All in which the two meet.
        Full = "full",
        /// The middle ones, as many as the longer vector has elements.
        Same = "same",
        /// Those in which the shorter vector lies within the longer.
        Valid = "valid",
    }
}

/// The convolution of two vectors: element `i` of the full one is the sum of `a[i - k] * v[k]`.
///
/// ```
/// # use arrax::prelude::*;
/// assert_eq!(convolve(&array![1, 2, 3], &array![1, 10], Shifts::Full)?, array![1, 12, 23, 30]);
/// # Ok::<(), arrax::Error>(())
/// ```
#[op]
pub fn convolve(a: &Array, v: &Array, #[default(Shifts::Full)] mode: Shifts) -> Result<Array> {
    let (a, v) = (a.clone().with_rank(1), v.clone().with_rank(1));
    sliding_sums(&a, &flip(&v, -1)?, mode, false)
}

/// The sum of `a[i + k] * conj(v[k])` for each shift `i`, in increasing order.
#[op]
pub fn correlate(a: &Array, v: &Array, #[default(Shifts::Valid)] mode: Shifts) -> Result<Array> {
    sliding_sums(a, &v.conjugated()?, mode, v.size() > a.size())
}

/// `starts_late` settles which shifts are the middle ones when there is a choice.
fn sliding_sums(signal: &Array, taps: &Array, mode: Shifts, starts_late: bool) -> Result<Array> {
    for x in [signal, taps] {
        let is_vector = x.ndim() == 1 && x.size() > 0;
        ensure!(
            is_vector,
            Value,
            "expected a vector that is not empty, not shape {}",
            Tuple(x.shape())
        );
    }
    let (short, long) = (signal.size().min(taps.size()), signal.size().max(taps.size()));
    let (skipped, length) = match mode {
        Shifts::Full => (0, long + short - 1),
        Shifts::Same => ((short - 1 + usize::from(starts_late)) / 2, long),
        Shifts::Valid => (short - 1, long - short + 1),
    };
    let correlation = Correlation { lead: (taps.size() - 1 - skipped) as isize, length };
    let dtype = signal.dtype().promote(taps.dtype());
    let working = if dtype.is_inexact() { dtype.computed().real() } else { DType::Int64 };
    let sums = |a: &Array, b: &Array| correlation.of(&a.cast(working)?, &b.cast(working)?);
    if !dtype.is_complex() {
        return sums(signal, taps)?.cast(dtype);
    }
    let (a, b, c, d) = (real(signal)?, imag(signal)?, real(taps)?, imag(taps)?);
    map(
        [&sums(&a, &c)?, &sums(&b, &d)?, &sums(&a, &d)?, &sums(&b, &c)?],
        dtype,
        |[ac, bd, ad, bc]| (ac - bd).binary(Binary::Complex, ad + bc),
    )
}

/// The first `length` results of [`Kernel::Correlate`].
#[derive(Clone, Copy)]
struct Correlation {
    lead: isize,
    length: usize,
}

fn lane_length(shape: &[usize]) -> usize {
    shape[shape.len() - 1]
}

impl Correlation {
    /// Reversing both lets them trade places, and the kernel is fastest with the shorter as taps.
    fn of(self, signal: &Array, taps: &Array) -> Result<Array> {
        let surplus = lane_length(signal.shape()) as isize - lane_length(taps.shape()) as isize;
        if surplus >= 0 {
            return self.apply(&[signal, taps]);
        }
        Self { lead: self.lead + surplus, ..self }.apply(&[&flip(taps, -1)?, &flip(signal, -1)?])
    }
}

impl Primitive for Correlation {
    fn infer(&self, inputs: &[&Array]) -> Result<Outputs<Meta>> {
        let mut shape = Shape::from_slice(inputs[0].shape());
        shape[inputs[0].ndim() - 1] = self.length;
        Ok([Meta::new(&shape, inputs[0].dtype(), inputs[0].device())?].into())
    }

    fn kernel(&self) -> Kernel<'_> {
        Kernel::Correlate { lead: self.lead }
    }

    fn pullback(&self, wanted: &[bool]) -> Pullback {
        let lead = self.lead;
        Pullback::each(move |back, input| {
            let (length, other) = (lane_length(back.meta(input).shape()), back.input(1 - input)?);
            if input == 1 {
                return Self { lead, length }.of(&other, back.grad());
            }
            let lead = lane_length(other.shape()) as isize - 1 - lead;
            Self { lead, length }.of(back.grad(), &flip(&other, -1)?)
        })
        .reading((0..2).filter(|input| wanted[1 - input]))
    }

    fn pushforward(&self, call: &Tangents<'_>) -> Result<Outputs<Option<Array>>> {
        call.multilinear(self)
    }

    fn batch(&self, batch: &Batch<'_>) -> Result<Outputs<Array>> {
        Ok([self.apply(&[&batch.full(0)?, &batch.full(1)?])?].into())
    }
}
