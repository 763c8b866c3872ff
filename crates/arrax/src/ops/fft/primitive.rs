//! The transform along one axis, which all others are made of.

use arrax_base::{
    Shape,
    kernel::{Fourier, Kernel},
};

use crate::{
    Array, DType, Result,
    array::Meta,
    autodiff::{Batch, Pullback, Tangents},
    dispatch::{Outputs, Primitive},
    ops::elementwise::Formula,
};

/// What a transform gives.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Yield {
    /// Every frequency, from real numbers (forward only) or complex ones.
    All,
    /// The frequencies that are not negative, forward from real numbers.
    Half,
    /// Real numbers, inverse from the frequencies that are not negative.
    Real,
}

/// Its input is `float32`, `float64` or complex, as [`Yield`] says.
#[derive(Clone, Copy)]
pub(super) struct Transform(pub Fourier, pub Yield);

/// The complex dtype that a transform of `dtype` gives.
pub(super) fn spectrum_dtype(dtype: DType) -> DType {
    dtype.quotient().promote(DType::Complex64)
}

impl Transform {
    /// The conjugate transpose, which is the opposite transform with the same scale.
    fn adjoint(self, gradient: &Array, input: &Meta) -> Result<Array> {
        let Self(fourier, given) = self;
        let opposite = |wanted| Self(Fourier { inverse: !fourier.inverse, ..fourier }, wanted);
        let result = match given {
            Yield::All if input.dtype.is_complex() => opposite(Yield::All).apply(&[gradient])?,
            Yield::All => crate::real(&opposite(Yield::All).apply(&[gradient])?)?,
            Yield::Half => opposite(Yield::Real).apply(&[&self.weigh_pairs(gradient, 0.5)?])?,
            Yield::Real => self.weigh_pairs(&opposite(Yield::Half).apply(&[gradient])?, 2.0)?,
        };
        result.resized_along(fourier.axis, input.shape()[fourier.axis])
    }

    /// Scales the frequencies of half a spectrum that stand for their negatives too.
    fn weigh_pairs(self, spectrum: &Array, weight: f64) -> Result<Array> {
        let formula = Formula::default();
        let (value, frequency) =
            (formula.input(spectrum), formula.index(spectrum.ndim() - 1 - self.0.axis));
        let is_alone = frequency.eq(0) | (frequency * 2).eq(self.0.length);
        formula.evaluate(is_alone.select(value, value * weight))
    }
}

impl Array {
    /// The array cut short, or padded at its end with zeros, along an axis.
    pub(crate) fn resized_along(self, axis: usize, extent: usize) -> Result<Self> {
        let mut shape = Shape::from_slice(self.shape());
        let present = std::mem::replace(&mut shape[axis], extent);
        if extent <= present {
            return Ok(if extent == present { self } else { self.narrow(axis, 0, extent) });
        }
        let padded = Self::zeroed(Meta::new(&shape, self.dtype(), self.device())?)?;
        padded.narrow(axis, 0, present).assign(self)?;
        Ok(padded)
    }
}

impl Primitive for Transform {
    fn infer(&self, inputs: &[&Array]) -> Result<Outputs<Meta>> {
        let (Self(Fourier { axis, length, .. }, wanted), x) = (*self, inputs[0]);
        let (mut shape, complex) = (Shape::from_slice(x.shape()), spectrum_dtype(x.dtype()));
        shape[axis] = if wanted == Yield::Half { length / 2 + 1 } else { length };
        let dtype = if wanted == Yield::Real { complex.real() } else { complex };
        Ok([Meta::like(inputs, &shape, dtype, x.device())?].into())
    }

    fn kernel(&self) -> Kernel<'_> {
        Kernel::Fourier(self.0)
    }

    fn pullback(&self, _: &[bool]) -> Pullback {
        let transform = *self;
        Pullback::each(move |back, input| transform.adjoint(back.grad(), back.meta(input)))
    }

    fn pushforward(&self, call: &Tangents<'_>) -> Result<Outputs<Option<Array>>> {
        call.multilinear(self)
    }

    fn batch(&self, batch: &Batch<'_>) -> Result<Outputs<Array>> {
        let transform = Self(Fourier { axis: self.0.axis + 1, ..self.0 }, self.1);
        Ok([transform.apply(&[&batch.full(0)?])?].into())
    }
}
