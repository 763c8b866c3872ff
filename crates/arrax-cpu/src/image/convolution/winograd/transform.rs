//! The changes of basis, with channels in the lanes.
//!
//! Four sums of three taps are the transpose of a product of polynomials, which is found from its
//! values at six points: 0, ±[`A`], ±[`B`] and infinity. Points on both sides of 1 and near it
//! round several times less than the usual ±1 and ±2.

use fearless_simd::{Simd, SimdBase, SimdFloat};

use crate::{
    isa::vectorized,
    matmul::{load, store},
};

const A: f32 = 0.625;
const B: f32 = 1.5;
const AA: f32 = A * A;
const BB: f32 = B * B;

/// The weights of Lagrange's interpolation at 0, at ±[`A`] and at ±[`B`].
const AT_ZERO: f32 = 1.0 / (AA * BB);
const AT_A: f32 = 1.0 / (2.0 * AA * (AA - BB));
const AT_B: f32 = 1.0 / (2.0 * BB * (BB - AA));

/// A linear map of `FROM` vectors to `TO`, which is applied down and across a square.
pub(super) trait Transform<const FROM: usize, const TO: usize> {
    fn line<S: Simd>(from: [S::f32s; FROM]) -> [S::f32s; TO];
}

/// From a patch of the image to the points.
pub(super) struct Patch;

impl Transform<6, 6> for Patch {
    #[inline(always)]
    fn line<S: Simd>(d: [S::f32s; 6]) -> [S::f32s; 6] {
        let (even_a, odd_a) = (d[2].mul_add(-BB, d[4]), d[1].mul_add(-BB, d[3]));
        let (even_b, odd_b) = (d[2].mul_add(-AA, d[4]), d[1].mul_add(-AA, d[3]));
        [
            d[0].mul_add(AA * BB, d[2].mul_add(-AA - BB, d[4])),
            odd_a.mul_add(A, even_a),
            odd_a.mul_add(-A, even_a),
            odd_b.mul_add(B, even_b),
            odd_b.mul_add(-B, even_b),
            d[1].mul_add(AA * BB, d[3].mul_add(-AA - BB, d[5])),
        ]
    }
}

/// From a filter to the points, and the transpose of that.
pub(super) struct Filter;

impl Transform<3, 6> for Filter {
    #[inline(always)]
    fn line<S: Simd>(g: [S::f32s; 3]) -> [S::f32s; 6] {
        let even_a = g[2].mul_add(AA * AT_A, g[0] * AT_A);
        let even_b = g[2].mul_add(BB * AT_B, g[0] * AT_B);
        [
            g[0] * AT_ZERO,
            g[1].mul_add(A * AT_A, even_a),
            g[1].mul_add(-A * AT_A, even_a),
            g[1].mul_add(B * AT_B, even_b),
            g[1].mul_add(-B * AT_B, even_b),
            g[2],
        ]
    }
}

impl Transform<6, 3> for Filter {
    #[inline(always)]
    fn line<S: Simd>(m: [S::f32s; 6]) -> [S::f32s; 3] {
        let (even_a, odd_a, even_b, odd_b) = (m[1] + m[2], m[1] - m[2], m[3] + m[4], m[3] - m[4]);
        [
            even_a.mul_add(AT_A, even_b.mul_add(AT_B, m[0] * AT_ZERO)),
            odd_a.mul_add(A * AT_A, odd_b * (B * AT_B)),
            even_a.mul_add(AA * AT_A, even_b.mul_add(BB * AT_B, m[5])),
        ]
    }
}

/// From the points to a tile of responses, and the transpose of that.
pub(super) struct Response;

impl Transform<6, 4> for Response {
    #[inline(always)]
    fn line<S: Simd>(m: [S::f32s; 6]) -> [S::f32s; 4] {
        let (even_a, odd_a, even_b, odd_b) = (m[1] + m[2], m[1] - m[2], m[3] + m[4], m[3] - m[4]);
        [
            m[0] + even_a + even_b,
            odd_a.mul_add(A, odd_b * B),
            even_a.mul_add(AA, even_b * BB),
            odd_a.mul_add(A * AA, odd_b.mul_add(B * BB, m[5])),
        ]
    }
}

impl Transform<4, 6> for Response {
    #[inline(always)]
    fn line<S: Simd>(y: [S::f32s; 4]) -> [S::f32s; 6] {
        let (even_a, odd_a) = (y[2].mul_add(AA, y[0]), y[3].mul_add(AA, y[1]));
        let (even_b, odd_b) = (y[2].mul_add(BB, y[0]), y[3].mul_add(BB, y[1]));
        [
            y[0],
            odd_a.mul_add(A, even_a),
            odd_a.mul_add(-A, even_a),
            odd_b.mul_add(B, even_b),
            odd_b.mul_add(-B, even_b),
            y[3],
        ]
    }
}

/// A series of squares of `float32`, in which each entry is a run of channels.
#[derive(Clone, Copy)]
pub(super) struct Squares {
    pub start: *mut u8,
    /// The elements from one square to the next, from row to row and from column to column.
    pub strides: [usize; 3],
}

/// Transforms `count` squares, in whole vectors that cover `channels`, and adds any `bias`.
///
/// # Safety
///
/// The squares and the bias must be valid for those vectors, and apart.
#[expect(clippy::needless_range_loop, reason = "the indices name registers")]
pub(super) unsafe fn apply<T: Transform<FROM, TO>, const FROM: usize, const TO: usize>(
    from: Squares,
    to: Squares,
    count: usize,
    channels: usize,
    bias: Option<*const f32>,
) {
    #[inline(always)]
    unsafe fn square<S: Simd, T: Transform<FROM, TO>, const FROM: usize, const TO: usize>(
        simd: S,
        from: Squares,
        to: Squares,
        [square, channel]: [usize; 2],
        bias: Option<*const f32>,
    ) {
        let zero = S::f32s::splat(simd, 0.0);
        // SAFETY: the caller vouches for the squares.
        unsafe {
            let source = from.start.cast::<f32>().add(square * from.strides[0] + channel);
            let target = to.start.cast::<f32>().add(square * to.strides[0] + channel);
            let mut halfway = [[zero; TO]; FROM];
            for row in 0..FROM {
                let mut line = [zero; FROM];
                for column in 0..FROM {
                    line[column] =
                        load(simd, source.add(row * from.strides[1] + column * from.strides[2]));
                }
                halfway[row] = T::line::<S>(line);
            }
            for column in 0..TO {
                let mut line = [zero; FROM];
                for row in 0..FROM {
                    line[row] = halfway[row][column];
                }
                let mut line = T::line::<S>(line);
                if TO == 4
                    && let Some(bias) = bias
                {
                    for row in 0..TO {
                        line[row] += load::<S, S::f32s>(simd, bias.add(channel));
                    }
                }
                for row in 0..TO {
                    store(line[row], target.add(row * to.strides[1] + column * to.strides[2]));
                }
            }
        }
    }

    fn lanes<S: Simd>(_: S) -> usize {
        S::f32s::LEN
    }

    vectorized!(move simd => for index in 0..count {
        for channel in (0..channels).step_by(lanes(simd)) {
            // SAFETY: the caller vouches for the squares.
            unsafe { square::<_, T, FROM, TO>(simd, from, to, [index, channel], bias) };
        }
    });
}
