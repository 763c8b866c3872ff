//! The loops over the windows of a block in which each position is one cache line of channels.

use arrax_base::{DType, kernel::Pool};
use fearless_simd::{Select, Simd, SimdFloat, f32x16, f64x8};

use crate::{
    image::volume::Volume,
    isa::vectorized,
    math::Float,
    matmul::{load, store},
};

/// The part of a window that lies in the image, along one axis.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub start: usize,
    pub len: usize,
    /// This axis's factor of what the window's sum is divided by.
    pub divisor: f64,
}

/// A block, whose volumes are row-major but for the channels.
#[derive(Clone, Copy)]
pub(super) struct Job<'a> {
    pub function: Pool,
    pub spans: &'a [Vec<Span>; 3],
    /// The images whose peaks are sought.
    pub keys: Volume,
    /// The images that are summed or picked from, or else added to.
    pub values: Volume,
    /// A number for each window.
    pub pooled: Volume,
}

impl Job<'_> {
    /// # Safety
    ///
    /// The volumes must be apart and initialised for whole cache lines, and must hold the spans.
    pub unsafe fn run(self) {
        // SAFETY: the contract is the same.
        unsafe {
            match self.pooled.dtype {
                DType::Float32 => vectorized!(move simd => self.each_window::<_, f32x16<_>>(simd)),
                _ => vectorized!(move simd => self.each_window::<_, f64x8<_>>(simd)),
            }
        }
    }

    #[inline(always)]
    unsafe fn each_window<S: Simd, V: SimdFloat<S, Element: Float>>(self, simd: S) {
        let [image_step, _, depth_step, row_step, _] =
            self.keys.steps.map(|step| step as usize / size_of::<V::Element>());
        let mut pooled = self.pooled.start.cast::<V::Element>();
        let mut rows = Vec::new();
        for image in 0..self.keys.shape[0] {
            for deep in &self.spans[0] {
                for down in &self.spans[1] {
                    rows.clear();
                    for depth in deep.start..deep.start + deep.len {
                        let plane = image * image_step + depth * depth_step;
                        rows.extend(
                            (down.start..down.start + down.len).map(|row| plane + row * row_step),
                        );
                    }
                    for across in &self.spans[2] {
                        let divisor = deep.divisor * down.divisor * across.divisor;
                        // SAFETY: the window lies in the volumes, and has its own line in `pooled`.
                        unsafe {
                            self.window::<S, V>(simd, &rows, across, divisor, pooled);
                            pooled = pooled.add(V::LEN);
                        }
                    }
                }
            }
        }
    }

    /// Does the window that has the columns `across` of the rows that start at `rows`.
    #[inline(always)]
    unsafe fn window<S: Simd, V: SimdFloat<S, Element: Float>>(
        self,
        simd: S,
        rows: &[usize],
        across: &Span,
        divisor: f64,
        pooled: *mut V::Element,
    ) {
        // A closure would not be built for the instruction set.
        macro_rules! each_position {
            ($at:ident => $body:expr) => {
                for row in rows {
                    for column in across.start..across.start + across.len {
                        let $at = row + column * V::LEN;
                        $body;
                    }
                }
            };
        }
        let (keys, values) =
            (self.keys.start.cast::<V::Element>(), self.values.start.cast::<V::Element>());
        let zero = V::splat(simd, Float::of(0.0));
        // SAFETY: the caller vouches for the window.
        unsafe {
            let mut peak = V::splat(simd, Float::of(f64::NEG_INFINITY));
            if matches!(self.function, Pool::Max | Pool::FromPeaks | Pool::ToPeaks) {
                // `max` may drop a NaN, which a sum keeps.
                let mut stray = zero;
                each_position!(at => {
                    let key: V = load(simd, keys.add(at));
                    peak = peak.max(key);
                    stray += key.is_nan().select(key, zero);
                });
                peak = stray.is_nan().select(stray, peak);
            }
            match self.function {
                Pool::Max => store(peak, pooled),
                Pool::FromPeaks => {
                    let (mut picked, mut is_open) = (zero, zero.simd_eq(zero));
                    each_position!(at => {
                        let is_peak = is_peak::<S, V>(load(simd, keys.add(at)), peak);
                        picked = (is_peak & is_open).select(load::<S, V>(simd, values.add(at)), picked);
                        is_open &= !is_peak;
                    });
                    store(picked, pooled);
                }
                Pool::ToPeaks => {
                    let mut left: V = load(simd, pooled);
                    each_position!(at => {
                        let is_peak = is_peak::<S, V>(load(simd, keys.add(at)), peak);
                        store(load::<S, V>(simd, values.add(at)) + is_peak.select(left, zero), values.add(at));
                        left = is_peak.select(zero, left);
                    });
                }
                Pool::Sum(_) => {
                    let mut sum = zero;
                    each_position!(at => sum += load::<S, V>(simd, values.add(at)));
                    store(sum / V::splat(simd, Float::of(divisor)), pooled);
                }
                Pool::Spread(_) => {
                    let share = load::<S, V>(simd, pooled) / V::splat(simd, Float::of(divisor));
                    each_position!(at => store(load::<S, V>(simd, values.add(at)) + share, values.add(at)));
                }
            }
        }
    }
}

#[inline(always)]
fn is_peak<S: Simd, V: SimdFloat<S>>(key: V, peak: V) -> V::Mask {
    key.simd_eq(peak) | key.is_nan()
}
