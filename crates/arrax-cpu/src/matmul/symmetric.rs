//! The product of a matrix and its own transpose, of which nearly half is a mirror image.

use arrax_base::Result;

use super::matrix::{Product, blocks};
use crate::pool;

/// A smaller output is computed whole.
const LEAST_ORDER: usize = 128;
/// Fewer terms cost no more than copying their sum across the diagonal.
const LEAST_DEPTH: usize = 128;
/// The output is cut at multiples of this, which are whole register tiles.
const UNIT: usize = 48;

pub(super) fn suits(product: &Product) -> bool {
    product.out.rows >= LEAST_ORDER
        && product.depth() >= LEAST_DEPTH
        && product.right == product.left.transposed()
}

/// Computes a product with elements of `size` bytes, by parts that go to `whole`.
///
/// # Safety
///
/// The product must be valid.
pub(super) unsafe fn multiply(
    product: Product,
    size: usize,
    whole: &dyn Fn(Product) -> Result<()>,
) -> Result<()> {
    if !suits(&product) {
        return whole(product);
    }
    let order = product.out.rows;
    let half = (order + UNIT) / (2 * UNIT) * UNIT;
    let corner = product.rows(0..half).columns(half..order);
    whole(corner)?;
    let mirror = product.out.rows(half..order).columns(0..half);
    pool::for_each_item(Vec::from_iter(blocks(mirror.rows, UNIT)).into_iter(), |rows| {
        // SAFETY: the corner has been written, and each band of its image is one task's.
        unsafe { mirror.rows(rows.clone()).copy_from(&corner.out.transposed().rows(rows), size) }
    });
    [0..half, half..order].into_iter().try_for_each(|part| {
        // SAFETY: this is a part of the product.
        unsafe { multiply(product.rows(part.clone()).columns(part), size, whole) }
    })
}
