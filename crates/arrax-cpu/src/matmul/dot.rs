//! The method for outputs of few columns: vectors run along the sums, a few sums at a time.

use std::ops::Range;

use fearless_simd::{Select, Simd, SimdBase, SimdMask};

use super::{
    engine::Vectors,
    format::Format,
    matrix::{Product, blocks},
    number::Number,
};

/// The rows that are computed together.
pub(super) const HEIGHT: usize = 4;
const WIDTH: usize = 3;

/// The two kinds of [`dots`].
const REAL: bool = false;
const COMPLEX: bool = true;

/// Up to this depth one sum neither repays threads nor gathers much error.
const LONE_DEPTH: usize = 16 << 10;

/// Whether a product is a single sum that [`multiply`] can take as it lies.
#[inline]
pub(super) fn needs_no_plan(product: &Product, format: &Format, lanes: usize) -> bool {
    let Product { left, right, out } = product;
    (out.rows, out.columns, format.parts()) == (1, 1, 1)
        && (lanes..=LONE_DEPTH).contains(&product.depth())
        && format.has_rows_of_lanes(left)
        && format.has_rows_of_lanes(&right.transposed())
}

/// Computes a product and stores it, or adds it to the output.
///
/// # Safety
///
/// The product must be valid and at least a vector deep, with dense rows on the left and dense
/// columns on the right.
pub(super) unsafe fn multiply<V: Vectors>(vectors: V, product: &Product, accumulate: bool) {
    let Product { out, .. } = product;
    let grouped = out.rows - out.rows % HEIGHT;
    // With one block of columns nothing is reused between blocks, so all the rows go in one call.
    let band = if out.columns <= WIDTH { grouped } else { HEIGHT };
    let groups = [
        dots::<V, HEIGHT, 1, 1, REAL>,
        dots::<V, HEIGHT, 2, 1, REAL>,
        dots::<V, HEIGHT, 3, 1, REAL>,
    ];
    let singles = [dots::<V, 1, 1, 4, REAL>, dots::<V, 1, 2, 2, REAL>, dots::<V, 1, 3, 2, REAL>];
    let run = |rows, loops: [unsafe fn(V, &Product, bool); WIDTH]| {
        let band = product.rows(rows);
        for columns in blocks(out.columns, WIDTH) {
            // SAFETY: this is a part of the caller's product, and goes to the loop of its shape.
            unsafe { loops[columns.len() - 1](vectors, &band.columns(columns), accumulate) };
        }
    };
    blocks(grouped, band).for_each(|rows| run(rows, groups));
    if grouped < out.rows {
        run(grouped..out.rows, singles);
    }
}

/// As [`multiply`] for complex numbers, whose parts are pairs of lanes along the depth and along the
/// rows of the output.
pub(super) unsafe fn multiply_complex<V: Vectors>(vectors: V, product: &Product, accumulate: bool) {
    let Product { left, right, out } = *product;
    let grouped = out.rows - out.rows % HEIGHT;
    let band = if right.columns == 1 { grouped } else { HEIGHT };
    let run = |rows: Range<usize>, dots: unsafe fn(V, &Product, bool)| {
        for at in 0..right.columns {
            let (right, out) = (right.columns(at..at + 1), out.columns(2 * at..2 * at + 2));
            // SAFETY: this is a part of the caller's product, and goes to the loop of its shape.
            unsafe { dots(vectors, &Product { left, right, out }.rows(rows.clone()), accumulate) };
        }
    };
    blocks(grouped, band).for_each(|rows| run(rows, dots::<V, HEIGHT, 2, 1, COMPLEX>));
    run(grouped..out.rows, dots::<V, 1, 2, 4, COMPLEX>);
}

/// Computes `W` columns, `H` rows at a time. Each sum has `U` vectors, to hide their latency.
///
/// The two columns of a complex number come from one on the right: as it is, and with the parts of
/// each element swapped.
#[expect(clippy::needless_range_loop, reason = "the indices name registers")]
unsafe fn dots<
    V: Vectors,
    const H: usize,
    const W: usize,
    const U: usize,
    const IS_COMPLEX: bool,
>(
    vectors: V,
    product: &Product,
    accumulate: bool,
) {
    vectors.simd().vectorize(
        #[inline(always)]
        // SAFETY: every vector lies within a row on the left or a column on the right.
        move || unsafe {
            let (product, depth) = (*product, product.depth());
            for first in (0..product.out.rows / H).map(|group| group * H) {
                let group = product.rows(first..first + H);
                let mut sums = [[[vectors.zero(); W]; H]; U];
                let mut done = 0;
                while done + U * V::LANES <= depth {
                    for chain in 0..U {
                        step::<V, H, W, IS_COMPLEX>(vectors, &group, done, &mut sums[chain], None);
                        done += V::LANES;
                    }
                }
                // A last vector that would pass the end moves back, and masks what it has seen.
                while done < depth {
                    let at = done.min(depth - V::LANES);
                    let fresh = Mask::<V>::from_bitmask(vectors.simd(), u64::MAX << (done - at));
                    step::<V, H, W, IS_COMPLEX>(vectors, &group, at, &mut sums[0], Some(fresh));
                    done += V::LANES;
                }
                for row in 0..H {
                    for column in 0..W {
                        let mut sum = sums[0][row][column];
                        for chain in 1..U {
                            sum += sums[chain][row][column];
                        }
                        if IS_COMPLEX && column == 0 {
                            let is_real = Mask::<V>::from_bitmask(vectors.simd(), 0x5555);
                            sum = is_real.select(sum, vectors.zero() - sum);
                        }
                        let (sum, to) = (sum.reduce_sum(), group.out.at::<V::Lane>(row, column));
                        *to = if accumulate { sum.plus(*to) } else { sum };
                    }
                }
            }
        },
    );
}

type Mask<V> = <<V as Vectors>::Vector as SimdBase<<V as Vectors>::Simd>>::Mask;

#[inline(always)]
fn swap_pairs<V: Vectors>(vectors: V, lanes: V::Vector) -> V::Vector {
    type Bytes<V> = <<V as Vectors>::Vector as SimdBase<<V as Vectors>::Simd>>::ByteVector;
    let partners = Bytes::<V>::from_fn(
        vectors.simd(),
        #[inline(always)]
        |byte| ((byte % 16) ^ size_of::<V::Lane>()) as u8,
    );
    lanes.swizzle_dyn_within_blocks(partners)
}

/// Adds one vector of terms, starting `at` that depth, to each sum.
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "the indices name registers")]
unsafe fn step<V: Vectors, const H: usize, const W: usize, const IS_COMPLEX: bool>(
    vectors: V,
    group: &Product,
    at: usize,
    sums: &mut [[V::Vector; W]; H],
    mask: Option<Mask<V>>,
) {
    // SAFETY: the caller keeps the vector within the depth.
    unsafe {
        let mut terms = [vectors.zero(); W];
        for column in 0..W {
            terms[column] = match IS_COMPLEX && column == 1 {
                true => swap_pairs(vectors, terms[0]),
                false => vectors.load(group.right.at::<V::Lane>(0, column).add(at)),
            };
        }
        for row in 0..H {
            let factors = vectors.load(group.left.at::<V::Lane>(row, 0).add(at));
            for column in 0..W {
                let old = sums[row][column];
                let new = V::mul_add(factors, terms[column], old);
                sums[row][column] = if let Some(mask) = mask { mask.select(new, old) } else { new };
            }
        }
    }
}
