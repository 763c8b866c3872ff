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

/// Draws the elements from `first` on. An attempt takes two blocks.
pub(super) fn fill(draw: Draw, as_log: bool, first: usize, shapes: &[f64], output: &mut [f64]) {
    let (mut indices, mut pending) = ([0; CHUNK], [0.0; CHUNK]);
    let (mut normals, mut uniforms) = ([[0; 2]; CHUNK], [[0; 2]; CHUNK]);
    let (mut found, mut spare_words) = ([0.0; CHUNK], [0; CHUNK]);
    let (mut count, mut step) = (output.len(), 0);
    indices[..count].iter_mut().zip(first..).for_each(|(slot, index)| *slot = index);
    pending[..count].copy_from_slice(shapes);
    while count > 0 {
        philox::scattered(draw, &indices[..count], step, &mut normals);
        philox::scattered(draw, &indices[..count], step + 1, &mut uniforms);
        let attempts = found[..count].iter_mut().zip(&pending).zip(normals.iter().zip(&uniforms));
        vectorized!(move simd => for ((value, &shape), (&normal, uniform)) in attempts {
            *value = attempt(simd, shape, normal, uniform[0]);
        });
        let mut left = 0;
        for at in 0..count {
            let offset = indices[at] - first;
            (output[offset], spare_words[offset]) = (found[at], uniforms[at][1]);
            (indices[left], pending[left]) = (indices[at], pending[at]);
            left += usize::from(found[at] == REJECTED);
        }
        (count, step) = (left, step.wrapping_add(2));
    }

    if as_log || shapes.iter().any(|&shape| shape < 1.0) {
        let elements = output.iter_mut().zip(shapes).zip(&spare_words);
        vectorized!(move simd => for ((value, &shape), &word) in elements {
            // A draw for `shape + 1`, times a uniform to the power `1 / shape`, is one for `shape`.
            let shrink = if shape < 1.0 { log_normal(simd, open_unit(word)) / shape.abs() } else { 0.0 };
            *value = if as_log { log(simd, *value) + shrink } else { *value * exp(simd, shrink) };
        });
    }
}

/// A draw for `shape`, or for one more if that is below 1. A NaN is never rejected.
#[inline(always)]
fn attempt(simd: impl Simd, shape: f64, normal: Block, uniform: u64) -> f64 {
    let centre = if shape < 1.0 { shape + 2.0 / 3.0 } else { shape - 1.0 / 3.0 };
    let [x, _] = normal_pair::<f64>(simd, normal);
    let y = x / (3.0 * centre.sqrt());
    let cube = (1.0 + y) * (1.0 + y) * (1.0 + y);
    // This is `1 - cube + log(cube)`, without the cancellation that a large shape would magnify.
    let excess = 3.0 * (log1p(simd, y) - y) - y * y * (3.0 + y);
    let is_above = log_normal(simd, open_unit(uniform)) > 0.5 * x * x + centre * excess;
    if (y <= -1.0) | is_above { REJECTED } else { centre * cube }
}
