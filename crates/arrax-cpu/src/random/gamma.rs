//! Marsaglia and Tsang's gamma sampler, on vectors. The few rejected elements go round again.

use arrax_base::kernel::Draw;
use fearless_simd::Simd;

use super::{
    CHUNK,
    packed::normal_pair,
    philox::{self, Block, open_unit},
};
use crate::{
    isa::vectorized,
    math::{
        exp, log,
        logarithm::{log_normal, log1p},
    },
};

/// No draw is negative.
const REJECTED: f64 = -1.0;

/// Draws the elements from `first` on. Step 0 is kept for small shapes, and each later step is
/// an attempt.
pub(super) fn fill(draw: Draw, as_log: bool, first: usize, shapes: &[f64], output: &mut [f64]) {
    let mut indices: [usize; CHUNK] = std::array::from_fn(|at| first + at);
    let (mut blocks, mut pending, mut found) = ([[0; 2]; CHUNK], [0.0; CHUNK], [0.0; CHUNK]);
    let (mut count, mut step) = (output.len(), 1);
    pending[..count].copy_from_slice(shapes);
    while count > 0 {
        philox::scattered(draw, &indices[..count], step, &mut blocks);
        let attempts = found[..count].iter_mut().zip(&pending).zip(&blocks);
        vectorized!(move simd => for ((value, &shape), &block) in attempts {
            *value = attempt(simd, shape, block);
        });
        let mut left = 0;
        for at in 0..count {
            output[indices[at] - first] = found[at];
            (indices[left], pending[left]) = (indices[at], pending[at]);
            left += usize::from(found[at] == REJECTED);
        }
        (count, step) = (left, step.wrapping_add(1));
    }

    if shapes.iter().any(|&shape| shape < 1.0) {
        philox::consecutive(draw, first, &mut blocks[..output.len()]);
        let elements = output.iter_mut().zip(shapes).zip(&blocks);
        vectorized!(move simd => for ((value, &shape), &[word, _]) in elements {
            // A draw for `shape + 1`, times a uniform to the power `1 / shape`, is one for `shape`.
            let shrink = if shape < 1.0 { log_normal(simd, open_unit(word)) / shape.abs() } else { 0.0 };
            *value = if as_log { log(simd, *value) + shrink } else { *value * exp(simd, shrink) };
        });
    } else if as_log {
        vectorized!(move simd => for value in output {
            *value = log(simd, *value);
        });
    }
}

/// A draw for `shape`, or for one more if that is below 1. A NaN is never rejected.
#[inline(always)]
fn attempt(simd: impl Simd, shape: f64, [length, rest]: Block) -> f64 {
    let centre = if shape < 1.0 { shape + 2.0 / 3.0 } else { shape - 1.0 / 3.0 };
    let (angle, uniform) = (rest << 32 | 1 << 31, rest | u64::from(u32::MAX));
    let [x, _] = normal_pair::<f64>(simd, [length, angle]);
    let y = x / (3.0 * centre.sqrt());
    let cube = (1.0 + y) * (1.0 + y) * (1.0 + y);
    // This is `1 - cube + log(cube)`, without the cancellation that a large shape would magnify.
    let excess = 3.0 * (log1p(simd, y) - y) - y * y * (3.0 + y);
    let is_above = log_normal(simd, open_unit(uniform)) > 0.5 * x * x + centre * excess;
    if (y <= -1.0) | is_above { REJECTED } else { centre * cube }
}
