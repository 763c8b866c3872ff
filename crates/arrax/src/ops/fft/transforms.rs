//! The transforms along one axis, two, or any number.

use arrax_base::{Tuple, kernel::Fourier};

use super::primitive::{Transform, Yield, spectrum_dtype};
use crate::{Array, Ints, Result, dispatch::Primitive, ensure, op, ops::deliver, table::keywords};

keywords! {
    /// Which of a transform and its inverse is divided by the length.
    pub enum Norm {
        /// The inverse, which is the default.
        Backward = "backward",
        /// Both, by its square root, which keeps the norm of the data.
        Ortho = "ortho",
        /// The forward transform.
        Forward = "forward",
    }
}

/// A kind of transform, by the NumPy function that does it along one axis.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Fft,
    Ifft,
    Rfft,
    Irfft,
    Hfft,
    Ihfft,
}

impl Kind {
    fn along(self, a: &Array, n: Option<usize>, axis: isize, norm: Option<Norm>) -> Result<Array> {
        use Kind::*;
        let (axis, dtype) = (a.axis(axis)?, a.dtype());
        let (extent, gives_real) = (a.shape()[axis], matches!(self, Irfft | Hfft));
        let length = n.unwrap_or(if gives_real { extent.saturating_sub(1) * 2 } else { extent });
        ensure!(
            length > 0,
            Value,
            "a transform needs at least 1 point, and axis {axis} would have 0"
        );
        ensure!(
            !matches!(self, Rfft | Ihfft) || !dtype.is_complex(),
            Type,
            "the input must be real, not {dtype}"
        );
        let scale = match (norm.unwrap_or(Norm::Backward), matches!(self, Ifft | Irfft | Ihfft)) {
            (Norm::Ortho, _) => (length as f64).sqrt().recip(),
            (Norm::Backward, true) | (Norm::Forward, false) => (length as f64).recip(),
            _ => 1.0,
        };

        // Real numbers only go forward and only come back. Conjugation reverses the direction.
        let complex = spectrum_dtype(dtype);
        let x = a.cast(if dtype.is_complex() || gives_real { complex } else { complex.real() })?;
        let transform = |x: &Array, inverse, wanted| {
            Transform(Fourier { axis, length, inverse, scale }, wanted).apply(&[x])
        };
        let result = match self {
            Fft => transform(&x, false, Yield::All)?,
            Ifft if dtype.is_complex() => transform(&x, true, Yield::All)?,
            Ifft => transform(&x, false, Yield::All)?.conjugated()?,
            Rfft => transform(&x, false, Yield::Half)?,
            Ihfft => transform(&x, false, Yield::Half)?.conjugated()?,
            Irfft => transform(&x, true, Yield::Real)?,
            Hfft => transform(&x.conjugated()?, true, Yield::Real)?,
        };
        if gives_real && dtype.is_float() { result.cast(dtype) } else { Ok(result) }
    }

    /// This transform along the last of the axes, and the complex one along the others.
    fn over(
        self,
        a: &Array,
        s: Option<Ints>,
        axes: Option<Ints>,
        norm: Option<Norm>,
    ) -> Result<Array> {
        let count = s.as_ref().map_or(a.ndim(), |s| s.len()) as isize;
        let axes = axes.unwrap_or_else(|| Vec::from_iter(-count..0).into());
        if let Some(s) = &s {
            let (lengths, named) = (Tuple(s), Tuple(&axes));
            ensure!(
                s.len() == axes.len(),
                Value,
                "the lengths {lengths} do not match axes {named}"
            );
            ensure!(s.iter().all(|&n| n >= -1), Value, "the lengths {lengths} must be -1 or more");
        }
        let step = |x: &Array, kind: Self, at: usize| {
            let whole = a.shape()[a.axis(axes[at])?];
            let n = s.as_ref().map(|s| usize::try_from(s[at]).unwrap_or(whole));
            kind.along(x, n.or((kind != Self::Irfft).then_some(whole)), axes[at], norm)
        };
        let Some(last) = axes.len().checked_sub(1) else {
            let is_complex = matches!(self, Self::Fft | Self::Ifft);
            ensure!(is_complex, Index, "a transform of real numbers needs at least one axis");
            return Ok(a.clone());
        };
        if self == Self::Irfft {
            let rest = (0..last).try_fold(a.clone(), |x, at| step(&x, Self::Ifft, at))?;
            return step(&rest, self, last);
        }
        let others = if self == Self::Rfft { Self::Fft } else { self };
        (0..last).rev().try_fold(step(a, self, last)?, |x, at| step(&x, others, at))
    }
}

macro_rules! along_one_axis {
    ($($(#[doc = $doc:literal])+ $name:ident => $kind:ident;)+) => {$(
        $(#[doc = $doc])+
        ///
        /// The input is cut short or padded with zeros to suit `n`, the length of the signal.
        #[op]
        pub fn $name(
            a: &Array,
            #[option] n: Option<usize>,
            #[option(-1_isize)] axis: isize,
            #[option] norm: Option<Norm>,
            #[option] out: Option<&Array>,
        ) -> Result<Array> {
            deliver(Kind::$kind.along(a, n, axis, norm)?, out)
        }
    )+};
}

along_one_axis! {
    /// The spectrum along an axis, in the order of [`fftfreq`](super::fftfreq).
    fft => Fft;
    /// The signal whose spectrum lies along an axis: the inverse of [`fft`].
    ifft => Ifft;
    /// The spectrum of real numbers, without the negative frequencies, which mirror the others.
    rfft => Rfft;
    /// The inverse of [`rfft`]. The signal has an even length unless `n` says otherwise.
    irfft => Irfft;
    /// The real spectrum of a signal that is the conjugate of its reverse, from its first half.
    hfft => Hfft;
    /// The inverse of [`hfft`].
    ihfft => Ihfft;
}

macro_rules! over_axes {
    ($($two:ident, $many:ident => $kind:ident: $doc:literal;)+) => {$(
        over_axes!(@define $two, (Ints::from([-2, -1])), $kind, $doc, "the last two");
        over_axes!(@define $many, (None::<Ints>), $kind, $doc, "all, or the last `len(s)`");
    )+};
    (@define $name:ident, $axes:tt, $kind:ident, $doc:literal, $default:literal) => {
        #[doc = concat!(" ", $doc, " By default the axes are ", $default, ".")]
        ///
        /// `s` gives the length of the signal along each, with -1 for that of the input.
        #[op]
        pub fn $name(
            a: &Array,
            #[option] s: Option<Ints>,
            #[option $axes] axes: Option<Ints>,
            #[option] norm: Option<Norm>,
            #[option] out: Option<&Array>,
        ) -> Result<Array> {
            deliver(Kind::$kind.over(a, s, axes, norm)?, out)
        }
    };
}

over_axes! {
    fft2, fftn => Fft: "[`fft`] along several axes.";
    ifft2, ifftn => Ifft: "[`ifft`] along several axes.";
    rfft2, rfftn => Rfft: "[`rfft`] along the last of `axes`, then [`fft`] along the others.";
    irfft2, irfftn => Irfft: "[`ifft`] along all but the last of `axes`, then [`irfft`].";
}
