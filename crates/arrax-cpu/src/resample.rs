//! Resizes images in two passes. The pass down the columns works on whole rows and is much the
//! faster, so the pass across comes where there are fewer rows.

use std::{mem::MaybeUninit, ops::Range};

use arrax_base::{
    DType, Result,
    kernel::{Resample, Taps},
};
use fearless_simd::Simd;

use crate::{
    Operand,
    driver::work,
    isa::vectorized,
    math::{Arithmetic, Float},
    memory::check_room,
};

/// The output rows of one image that are worked on together.
const BAND: usize = 32;

/// The channels that the pass across takes at once. Rows of sums have this much room to spare.
const LANES: usize = 4;

/// The bytes of [work](crate::driver::work) for one tap of one element.
const TAP_WORK: usize = 16;

/// What the taps and the rows of sums take at most, for each pixel along the two sides.
const BYTES_PER_SIDE_PIXEL: usize = 512;

trait Sample: Copy + Default + Sync {
    type Sum: Float + Sync;

    fn widen(self) -> Self::Sum;

    fn narrow(sum: Self::Sum) -> Self;
}

impl Sample for u8 {
    type Sum = f32;

    #[inline(always)]
    fn widen(self) -> f32 {
        self.into()
    }

    /// Adding 2^23 rounds, and leaves the integer in the low bits. Unlike a cast, it vectorises.
    #[inline(always)]
    fn narrow(sum: f32) -> Self {
        (sum.clamp(0.0, 255.0) + 8_388_608.0).to_bits() as Self
    }
}

macro_rules! float_samples {
    ($($T:ty),+) => {$(
        impl Sample for $T {
            type Sum = Self;

            #[inline(always)]
            fn widen(self) -> Self {
                self
            }

            #[inline(always)]
            fn narrow(sum: Self) -> Self {
                sum
            }
        }
    )+};
}

float_samples!(f32, f64);

/// # Safety
///
/// As for [`crate::run`].
pub(crate) unsafe fn run(how: Resample, input: &Operand<'_>, output: &Operand<'_>) -> Result<()> {
    if output.layout.size() == 0 {
        return Ok(());
    }
    // SAFETY: the contract is the same, and the operands have this dtype.
    unsafe {
        match output.dtype {
            DType::UInt8 => resample::<u8>(how, input, output),
            DType::Float32 => resample::<f32>(how, input, output),
            _ => resample::<f64>(how, input, output),
        }
    }
}

fn last_three<T: Copy>(items: &[T]) -> [T; 3] {
    *items.last_chunk().expect("an image has three axes")
}

/// # Safety
///
/// As for [`run`], with elements of `T`. The output is not empty.
unsafe fn resample<T: Sample>(
    how: Resample,
    input: &Operand<'_>,
    output: &Operand<'_>,
) -> Result<()> {
    let [old_height, old_width, channels] = last_three(input.layout.shape());
    let [height, width, _] = last_three(output.layout.shape());
    check_room(BYTES_PER_SIDE_PIXEL.saturating_mul(old_height.max(height) + old_width.max(width)))?;
    let [down, across] = how.taps([old_height, old_width], [height, width]).map(Pass::new);
    let (row_length, bands) = (width * channels, height.div_ceil(BAND));
    let images = output.layout.size() / (height * row_length);
    let work = output.layout.size().saturating_mul((down.count + across.count) * TAP_WORK);

    work::share(images * bands, work, &|tasks| {
        let mut worker = Worker::<T> {
            down: &down,
            across: &across,
            channels,
            is_across_first: height > old_height,
            packed: Vec::new(),
            old_row: vec![T::Sum::of(0.0); old_width * channels + LANES],
            new_row: vec![T::Sum::of(0.0); row_length + LANES],
            resized_rows: Vec::new(),
        };
        for (image, first) in tasks.map(|task| (task / bands, task % bands * BAND)) {
            let rows = first..height.min(first + BAND);
            // SAFETY: the input has this image, and the rows lie within the row-major output, in
            // which no other task has them.
            let (source, target) = unsafe {
                let start = output.first().cast::<T>().add((image * height + first) * row_length);
                let target = std::slice::from_raw_parts_mut(start.cast(), rows.len() * row_length);
                (Image::new(input, image), target)
            };
            vectorized!(simd => worker.band(simd, &source, rows, target));
        }
        Ok(())
    })
}

/// One image of an operand.
struct Image<T> {
    first: *const T,
    shape: [usize; 3],
    strides: [isize; 3],
}

impl<T: Sample> Image<T> {
    /// # Safety
    ///
    /// The operand must have elements of `T` and this image, and stay valid while that is used.
    unsafe fn new(operand: &Operand<'_>, index: usize) -> Self {
        let (layout, leading) = (operand.layout, 0..operand.layout.rank() - 3);
        let first = operand.at_nth(leading.rev(), index).cast();
        Self { first, shape: last_three(layout.shape()), strides: last_three(layout.strides()) }
    }

    /// A row, copied into `packed` unless it is dense.
    #[inline(always)]
    fn row<'a>(&'a self, y: usize, packed: &'a mut Vec<T>) -> &'a [T] {
        let ([height, width, channels], [down, across, deep]) = (self.shape, self.strides);
        assert!(y < height);
        let start = self.first.wrapping_offset(y as isize * down);
        if (channels == 1 || deep == 1) && across == channels as isize {
            // SAFETY: the row is in the image, and its elements are adjacent.
            return unsafe { std::slice::from_raw_parts(start, width * channels) };
        }
        packed.resize(width * channels, T::default());
        for (pixel, x) in packed.chunks_exact_mut(channels).zip(0..) {
            for (sample, channel) in pixel.iter_mut().zip(0..) {
                // SAFETY: all three indices are within the image.
                *sample = unsafe { start.offset(x * across + channel * deep).read() };
            }
        }
        packed
    }
}

/// [`Taps`] in the precision of the sums.
struct Pass<S> {
    count: usize,
    starts: Vec<usize>,
    weights: Vec<S>,
}

impl<S: Float> Pass<S> {
    fn new(Taps { count, starts, weights }: Taps) -> Self {
        Self { count, starts, weights: weights.into_iter().map(S::of).collect() }
    }

    /// The old rows that make up a new one, with their weights.
    #[inline(always)]
    fn terms(&self, y: usize) -> impl Iterator<Item = (usize, S)> {
        (self.starts[y]..).zip(self.weights[y * self.count..][..self.count].iter().copied())
    }

    /// Resizes a row. Lanes past a pixel's last channel are overwritten by the next pixel.
    #[inline(always)]
    fn resize_row(&self, simd: impl Simd, channels: usize, old: &[S], new: &mut [S]) {
        // The usual counts are constants, so that their loops unroll.
        match (self.count, channels) {
            (2, 1) => self.resize_row_by::<1>(simd, 2, 1, old, new),
            (2, 3) => self.resize_row_by::<LANES>(simd, 2, 3, old, new),
            (4, 3) => self.resize_row_by::<LANES>(simd, 4, 3, old, new),
            (count, _) => self.resize_row_by::<LANES>(simd, count, channels, old, new),
        }
    }

    #[inline(always)]
    fn resize_row_by<const N: usize>(
        &self,
        simd: impl Simd,
        count: usize,
        channels: usize,
        old: &[S],
        new: &mut [S],
    ) {
        let pixels = self.starts.iter().zip(self.weights.chunks_exact(count));
        for (x, (start, weights)) in pixels.enumerate() {
            for channel in (0..channels).step_by(N) {
                let window = &old[start * channels + channel..][..(count - 1) * channels + N];
                let mut sums = [S::of(0.0); N];
                for (tap, &weight) in weights.iter().enumerate() {
                    for (sum, &sample) in sums.iter_mut().zip(&window[tap * channels..][..N]) {
                        *sum = simd.mul_add(weight, sample, *sum);
                    }
                }
                new[x * channels + channel..][..N].copy_from_slice(&sums);
            }
        }
    }
}

/// One thread's rows of sums.
struct Worker<'a, T: Sample> {
    down: &'a Pass<T::Sum>,
    across: &'a Pass<T::Sum>,
    channels: usize,
    is_across_first: bool,
    packed: Vec<T>,
    old_row: Vec<T::Sum>,
    new_row: Vec<T::Sum>,
    /// The old rows under a band, at the new width.
    resized_rows: Vec<T::Sum>,
}

impl<T: Sample> Worker<'_, T> {
    #[inline(always)]
    fn band(
        &mut self,
        simd: impl Simd,
        source: &Image<T>,
        rows: Range<usize>,
        target: &mut [MaybeUninit<T>],
    ) {
        let (top, length) = (self.down.starts[rows.start], target.len() / rows.len());
        if self.is_across_first {
            let under = top..self.down.starts[rows.end - 1] + self.down.count;
            self.resized_rows.resize(under.len() * length + LANES, T::Sum::of(0.0));
            for y in under {
                let row = source.row(y, &mut self.packed);
                self.old_row.iter_mut().zip(row).for_each(|(sum, sample)| *sum = sample.widen());
                let resized = &mut self.resized_rows[(y - top) * length..];
                self.across.resize_row(simd, self.channels, &self.old_row, resized);
            }
        }
        for (y, target) in rows.zip(target.chunks_exact_mut(length)) {
            if self.is_across_first {
                for (tap, (old, weight)) in self.down.terms(y).enumerate() {
                    let row = &self.resized_rows[(old - top) * length..][..length];
                    accumulate(simd, &mut self.new_row, tap == 0, weight, row, |sum| sum);
                }
            } else {
                for (tap, (old, weight)) in self.down.terms(y).enumerate() {
                    let row = source.row(old, &mut self.packed);
                    accumulate(simd, &mut self.old_row, tap == 0, weight, row, T::widen);
                }
                self.across.resize_row(simd, self.channels, &self.old_row, &mut self.new_row);
            }
            for (sample, &sum) in target.iter_mut().zip(&self.new_row) {
                sample.write(T::narrow(sum));
            }
        }
    }
}

/// Adds a weighted row to the sums, or starts them with it.
#[inline(always)]
fn accumulate<T: Copy, S: Float>(
    simd: impl Simd,
    sums: &mut [S],
    is_first: bool,
    weight: S,
    row: &[T],
    widen: impl Fn(T) -> S,
) {
    for (sum, &sample) in sums.iter_mut().zip(row) {
        *sum = simd.mul_add(weight, widen(sample), if is_first { S::of(0.0) } else { *sum });
    }
}
