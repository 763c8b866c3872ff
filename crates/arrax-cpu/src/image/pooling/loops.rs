//! The loops over the windows of a block in which each position is one cache line of channels.

use arrax_base::{DType, kernel::Pool};
use fearless_simd::{Select, Simd, SimdFloat, f32x16, f64x8};
use num_traits::{NumCast, ToPrimitive, Zero};

use crate::{
    image::volume::Volume,
    isa::vectorized,
    math::Float,
    matmul::{load, store},
    memory::CACHE_LINE,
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
    /// The images that are summed or picked from, or else added to. Where only their peaks
    /// matter, each channel may be a plane.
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
            self.keys.steps.map(|step| step as usize / CACHE_LINE);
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
                        let $at = row + column;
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
            match self.function {
                Pool::Max | Pool::FromPeaks | Pool::ToPeaks => {
                    let mut peak = V::splat(simd, Float::of(f64::NEG_INFINITY));
                    let Some(first) = rows.first().filter(|_| across.len > 0) else {
                        return store(if self.function == Pool::Max { peak } else { zero }, pooled);
                    };
                    let mut positions = as_bits::<S, V>(simd, first + across.start);
                    each_position!(at => {
                        let key: V = load(simd, keys.add(at * V::LEN));
                        let stays = key.simd_le(peak) | peak.is_nan();
                        peak = stays.select(peak, key);
                        positions = stays.select(positions, as_bits::<S, V>(simd, at));
                    });
                    if self.function == Pool::Max {
                        return store(peak, pooled);
                    }
                    let [_, lane_step, .., step] = self.values.steps;
                    for (lane, position) in (0..).zip(positions.as_slice()) {
                        let position = Float::to_bits(*position).to_isize().unwrap_or(0);
                        let (value, pooled) = (
                            values.byte_offset(position * step + lane * lane_step),
                            pooled.offset(lane),
                        );
                        match self.function {
                            Pool::ToPeaks => value.write(*value + *pooled),
                            _ => *pooled = *value,
                        }
                    }
                }
                Pool::Sum(_) => {
                    let mut sum = zero;
                    each_position!(at => sum += load::<S, V>(simd, values.add(at * V::LEN)));
                    store(sum / V::splat(simd, Float::of(divisor)), pooled);
                }
                Pool::Spread(_) => {
                    let share = load::<S, V>(simd, pooled) / V::splat(simd, Float::of(divisor));
                    each_position!(at => {
                        let value = values.add(at * V::LEN);
                        store(load::<S, V>(simd, value) + share, value);
                    });
                }
            }
        }
    }
}

/// A position in the bits of each lane, where a mask of the keys can select it.
#[inline(always)]
fn as_bits<S: Simd, V: SimdFloat<S, Element: Float>>(simd: S, position: usize) -> V {
    V::splat(simd, Float::from_bits(NumCast::from(position).unwrap_or_else(Zero::zero)))
}
