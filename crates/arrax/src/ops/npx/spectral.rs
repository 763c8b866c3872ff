//! Short-time Fourier transforms and complex numbers as pairs, with PyTorch's meaning.

use arrax_base::{Shape, Tuple, kernel::Binary};

use crate::{
    Array, DType, PadMode, Result,
    array::Meta,
    ensure,
    fft::{self, Norm},
    op,
    ops::{
        create::positions,
        elementwise::map,
        index::{Picks, scatter_add},
    },
    reinterpret,
    stride_tricks::sliding_window_view,
    table::keywords,
};

/// A view of complex numbers as real ones, with the two parts along a new last axis.
#[op]
pub fn view_as_real(input: &Array) -> Result<Array> {
    ensure!(input.dtype().is_complex(), Type, "expected complex numbers, not {}", input.dtype());
    arrax_base::layout::check_rank(input.ndim() + 1)?;
    let layout = input.layout().clone().subdivide(2).insert_axis(input.ndim(), 2, 1);
    Ok(input.view_as(layout, input.dtype().real(), input.is_writable()))
}

/// Complex numbers from the real and imaginary parts along a last axis of 2.
///
/// The result is a view if the parts lie side by side and no transform follows them, and otherwise
/// a read-only copy, so that no write is lost.
#[op]
pub fn view_as_complex(input: &Array) -> Result<Array> {
    let (dtype, shape) = (input.dtype(), input.shape());
    let is_part = matches!(dtype, DType::Float32 | DType::Float64);
    ensure!(is_part, Type, "the parts must be float32 or float64, not {dtype}");
    ensure!(shape.last() == Some(&2), Value, "shape {} does not end in 2", Tuple(shape));
    let (last, complex) = (input.ndim() - 1, dtype.promote(DType::Complex64));
    if let Ok(view) = reinterpret(input, complex) {
        return Ok(view.select(last, 0));
    }
    let parts = [&input.select(last, 0), &input.select(last, 1)];
    let copy = map(parts, complex, |[real, imaginary]| real.binary(Binary::Complex, imaginary))?;
    Ok(copy.view_as(copy.layout().clone(), complex, false))
}

keywords! {
    /// What lies beyond the ends of a signal.
    pub enum Extension {
        /// Its mirror image, without the end itself.
        Reflect = "reflect",
        /// Zeros.
        Constant = "constant",
        /// The nearest element.
        Replicate = "replicate",
        /// The other end.
        Circular = "circular",
    }
}

/// How a signal is cut into frames.
struct Framing {
    length: usize,
    hop: usize,
    /// The window in the middle of a frame of zeros.
    window: Array,
    norm: Norm,
}

impl Framing {
    fn new(
        input: &Array,
        [hop, width]: [Option<usize>; 2],
        length: usize,
        window: Option<&Array>,
        normalized: bool,
    ) -> Result<Self> {
        let (hop, width) = (hop.unwrap_or(length / 4), width.unwrap_or(length));
        ensure!(input.dtype().is_inexact(), Type, "expected floats, not {}", input.dtype());
        ensure!(hop > 0, Value, "`hop_length` must be above 0; by default it is `n_fft // 4`");
        ensure!(
            (1..=length).contains(&width),
            Value,
            "`win_length` must be from 1 to the {length} of `n_fft`, not {width}"
        );
        let dtype = window.map_or(input.dtype().real(), Array::dtype);
        let padded = Array::zeroed(Meta::new(&[length], dtype, input.device())?)?;
        let middle = padded.narrow(0, (length - width) / 2, width);
        match window {
            Some(window) => {
                let shape = Tuple(window.shape());
                ensure!(
                    window.shape() == [width],
                    Value,
                    "the window has shape {shape}, not ({width},)"
                );
                middle.assign(window)?;
            }
            None => middle.fill(1)?,
        }
        let norm = if normalized { Norm::Ortho } else { Norm::Backward };
        Ok(Self { length, hop, window: padded, norm })
    }

    /// Adds up frames along the last two axes, each at its place in a signal.
    fn overlap(&self, frames: &Array) -> Result<Array> {
        let (axis, device) = (frames.ndim() - 2, frames.device());
        let count = frames.shape()[axis];
        let mut shape = Shape::from_slice(&frames.shape()[..axis]);
        shape.push((count - 1).saturating_mul(self.hop).saturating_add(self.length));
        let signal = Array::zeroed(Meta::new(&shape, frames.dtype(), device)?)?;
        let (starts, offsets) =
            (positions(count, device)?.insert_axis(1), positions(self.length, device)?);
        let places =
            map([&starts, &offsets], DType::Int64, |[start, offset]| start * self.hop + offset)?;
        scatter_add(&signal, &Picks::along(axis), frames, &[places])?;
        Ok(signal)
    }
}

/// The spectra of frames of `n_fft` elements that start `hop_length` apart along the last axis,
/// with shape `(.., frequencies, frames)`.
///
/// Each frame is multiplied by `window`, which has `win_length` elements and lies in its middle.
/// With `center` the signal is first extended by half a frame at both ends. `normalized` divides by
/// `sqrt(n_fft)`. `onesided` leaves out negative frequencies, which is the default for real input.
/// Without `return_complex`, the two parts lie along a further axis.
#[op]
pub fn stft(
    input: &Array,
    n_fft: usize,
    #[option] hop_length: Option<usize>,
    #[option] win_length: Option<usize>,
    #[option] window: Option<&Array>,
    #[option(true)] center: bool,
    #[option(Extension::Reflect)] pad_mode: Extension,
    #[option(false)] normalized: bool,
    #[option] onesided: Option<bool>,
    #[option] return_complex: Option<bool>,
) -> Result<Array> {
    let axis = input.axis(-1)?;
    let Framing { hop, window, norm, .. } =
        Framing::new(input, [hop_length, win_length], n_fft, window, normalized)?;
    let mode = match pad_mode {
        Extension::Reflect => PadMode::Reflect,
        Extension::Constant => PadMode::Constant,
        Extension::Replicate => PadMode::Edge,
        Extension::Circular => PadMode::Wrap,
    };
    let signal = if center { padded_at_both_ends(input, n_fft / 2, mode)? } else { input.clone() };
    let windows = sliding_window_view(&signal, n_fft, -1)?;
    let count = windows.shape()[axis].div_ceil(hop);
    let step = hop.min(windows.shape()[axis]) as isize;
    let frames = (windows.view(windows.layout().clone().narrow(axis, 0, count, step)) * window)?;
    let spectra = match onesided.unwrap_or(!frames.dtype().is_complex()) {
        true => fft::rfft_with(&frames).norm(norm).run()?,
        false => fft::fft_with(&frames).norm(norm).run()?,
    };
    let spectra = spectra.move_axis(axis, axis + 1);
    if return_complex == Some(false) { view_as_real(&spectra) } else { Ok(spectra) }
}

fn padded_at_both_ends(input: &Array, margin: usize, mode: PadMode) -> Result<Array> {
    let leading = &input.shape()[..input.ndim() - 1];
    let rows = input.reshape([leading.iter().product(), input.shape()[leading.len()]])?;
    let padded = crate::pad(&rows, [[0, 0], [margin, margin]], mode)?;
    padded.reshape([leading, &padded.shape()[1..]].concat())
}

/// The inverse of [`stft`]. For spectra that no signal has, a real window gives the best fit.
///
/// `length` cuts it short or pads it with zeros. The windows must leave no element uncovered.
#[op]
pub fn istft(
    input: &Array,
    n_fft: usize,
    #[option] hop_length: Option<usize>,
    #[option] win_length: Option<usize>,
    #[option] window: Option<&Array>,
    #[option(true)] center: bool,
    #[option(false)] normalized: bool,
    #[option] onesided: Option<bool>,
    #[option] length: Option<usize>,
    #[option(false)] return_complex: bool,
) -> Result<Array> {
    ensure!(input.dtype().is_complex(), Type, "expected complex spectra, not {}", input.dtype());
    let axis = input.axis(-2)?;
    let framing = Framing::new(input, [hop_length, win_length], n_fft, window, normalized)?;
    let (spectra, window) = (input.move_axis(axis, axis + 1), &framing.window);
    let (count, frequencies) = (spectra.shape()[axis], spectra.shape()[axis + 1]);
    let onesided = onesided.unwrap_or(frequencies != n_fft);
    let expected = if onesided { n_fft / 2 + 1 } else { n_fft };
    ensure!(
        frequencies == expected && count > 0,
        Value,
        "expected {expected} frequencies of at least one frame, not shape {}",
        Tuple(input.shape())
    );
    ensure!(
        !(return_complex && onesided),
        Value,
        "a complex signal needs both sides of its spectra"
    );
    let is_real = !window.dtype().is_complex();
    ensure!(return_complex || is_real, Value, "a complex window needs `return_complex`");
    let frames = match return_complex {
        true => fft::ifft_with(&spectra).norm(framing.norm).run()?,
        false => fft::irfft_with(&spectra).n(n_fft).norm(framing.norm).run()?,
    };

    let signal = framing.overlap(&(frames * window)?)?;
    let coverage = framing.overlap(&(window * window)?.expand(&[count, n_fft])?)?;
    let margin = if center { n_fft / 2 } else { 0 };
    let kept = length.unwrap_or(coverage.size() - 2 * margin).min(coverage.size() - margin);
    let coverage = coverage.narrow(0, margin, kept);
    coverage.check_values(|all| {
        let least: f64 = crate::absolute(all)?.min_with(..).initial(1).run()?.item()?;
        ensure!(
            least > 1e-11,
            Value,
            "the squared windows add up to {least} somewhere, losing the signal"
        );
        Ok(())
    })?;
    (signal.narrow(axis, margin, kept) / coverage)?.resized_along(axis, length.unwrap_or(kept))
}
