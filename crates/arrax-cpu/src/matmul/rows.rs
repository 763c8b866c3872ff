//! The method for outputs of one or two rows: multiples of the rows on the right are added up.
//!
//! A tile would have too few sums to keep busy, and would read many rows at a time. Here the sums
//! stay in the first-level cache instead, and the right side streams past in the order of memory.

use fearless_simd::Simd;

use super::{
    engine::{Vectors, store},
    matrix::Product,
};

/// The most rows in an output.
pub(super) const HEIGHT: usize = 2;

/// Computes a product and stores it, or adds it to the output.
///
/// # Safety
///
/// The product must be valid, with dense rows of whole vectors on the right and in the output.
pub(super) unsafe fn multiply<V: Vectors>(vectors: V, product: &Product, accumulate: bool) {
    let (Product { out, .. }, depth) = (product, product.depth());
    // SAFETY: each call takes some terms of the product, and goes to the loop of its shape.
    unsafe {
        if !accumulate {
            (0..out.rows).for_each(|row| out.at::<V::Lane>(row, 0).write_bytes(0, out.columns));
        }
        if out.rows == 1 {
            add::<V, 1, 8>(vectors, product);
            add::<V, 1, 1>(vectors, &product.terms(depth - depth % 8..depth));
        } else {
            add::<V, HEIGHT, 4>(vectors, product);
            add::<V, HEIGHT, 1>(vectors, &product.terms(depth - depth % 4..depth));
        }
    }
}

/// Adds as many whole groups of `D` terms as there are to `H` rows.
#[expect(clippy::needless_range_loop, reason = "the indices name registers")]
unsafe fn add<V: Vectors, const H: usize, const D: usize>(vectors: V, product: &Product) {
    vectors.simd().vectorize(
        #[inline(always)]
        // SAFETY: every vector lies within a row on the right or a row of the output.
        move || unsafe {
            let Product { left, right, out } = *product;
            for first in (0..left.columns / D).map(|group| group * D) {
                let mut factors = [[vectors.zero(); D]; H];
                for row in 0..H {
                    for term in 0..D {
                        factors[row][term] = vectors.splat(*left.at(row, first + term));
                    }
                }
                for at in (0..out.columns / V::LANES).map(|vector| vector * V::LANES) {
                    let mut sums = [vectors.zero(); H];
                    for term in 0..D {
                        let terms = vectors.load(right.at::<V::Lane>(first + term, 0).add(at));
                        for row in 0..H {
                            sums[row] = V::mul_add(factors[row][term], terms, sums[row]);
                        }
                    }
                    for row in 0..H {
                        let to = out.at::<V::Lane>(row, 0).add(at);
                        store(sums[row] + vectors.load(to), to);
                    }
                }
            }
        },
    );
}
