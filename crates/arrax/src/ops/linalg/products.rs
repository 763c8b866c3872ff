//! Chains of products, and the Array API's stricter forms of some top-level operators.

use arrax_base::Tuple;

use super::{
    matrices::{as_column, identity, order},
    solve::inv,
};
use crate::{Array, Arrays, Contraction, DType, Result, ensure, op, ops::deliver};

/// Each matrix to an integer power, by repeated squaring. A negative power is that of the inverse.
#[op]
pub fn matrix_power(a: &Array, n: i64) -> Result<Array> {
    let order = order(a)?;
    let base = if n < 0 { inv(a)? } else { a.clone() };
    let Some(highest) = n.unsigned_abs().checked_ilog2() else {
        return identity(order, a)?.expand(a.shape())?.copy();
    };
    (0..highest).rev().try_fold(base.clone(), |power, bit| {
        let square = crate::matmul(&power, &power)?;
        if n.unsigned_abs() >> bit & 1 == 1 { crate::matmul(&square, &base) } else { Ok(square) }
    })
}

/// The product of two or more matrices, in the order that takes the fewest multiplications. The
/// first and the last may be vectors.
#[op]
pub fn multi_dot(arrays: Arrays, #[option] out: Option<&Array>) -> Result<Array> {
    let [first, middle @ .., last] = &arrays[..] else {
        crate::bail!(Value, "a product needs two arrays or more, not {}", arrays.len());
    };
    if middle.is_empty() {
        return first.dot_with(last).maybe_out(out).run();
    }
    let mut chain = arrays.to_vec();
    if first.ndim() == 1 {
        chain[0] = first.insert_axis(0);
    }
    if last.ndim() == 1 {
        chain[middle.len() + 1] = as_column(last);
    }
    for matrix in &chain {
        ensure!(
            matrix.ndim() == 2,
            LinAlg,
            "the shape {} is not a matrix's",
            Tuple(matrix.shape())
        );
    }
    let kept = [first, last].map(|end| end.ndim() == 2);
    deliver(cheapest_product(&chain)?.permute((0..2).filter(|&axis| kept[axis])), out)
}

/// Finds the best place to split each run of the chain from those of the shorter runs.
fn cheapest_product(chain: &[Array]) -> Result<Array> {
    let count = chain.len();
    let extent = |matrix: usize, axis: usize| chain[matrix].shape()[axis] as f64;
    // For the run from `i` to `j`, its cost and the last matrix of its first part.
    let mut best = crate::array::reserve(count.saturating_mul(count))?;
    best.resize(count * count, (0.0, 0));
    for i in (0..count).rev() {
        for j in i + 1..count {
            let splits = (i..j).map(|k| {
                let own = extent(i, 0) * extent(k, 1) * extent(j, 1);
                (best[i * count + k].0 + best[(k + 1) * count + j].0 + own, k)
            });
            best[i * count + j] = splits.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
        }
    }
    let (mut pending, mut joins) = (vec![(0, count - 1)], Vec::new());
    while let Some((i, j)) = pending.pop() {
        if i < j {
            let k = best[i * count + j].1;
            joins.push((i, k + 1));
            pending.extend([(i, k), (k + 1, j)]);
        }
    }
    let mut products = chain.to_vec();
    for (left, right) in joins.into_iter().rev() {
        products[left] = crate::matmul(&products[left], &products[right])?;
        products[right] = chain[right].clone();
    }
    Ok(products.swap_remove(0))
}

/// The matrix product over the last two axes, as the top-level `matmul` gives it.
#[op]
pub fn matmul(x1: &Array, x2: &Array) -> Result<Array> {
    crate::matmul(x1, x2)
}

/// A view with the last two axes exchanged.
#[op]
pub fn matrix_transpose(x: &Array) -> Result<Array> {
    crate::matrix_transpose(x)
}

/// The sum of products over pairs of axes, as the top-level `tensordot` gives it.
#[op]
pub fn tensordot(x1: &Array, x2: &Array, #[default(2_usize)] axes: Contraction) -> Result<Array> {
    crate::tensordot(x1, x2, axes)
}

/// The sum of `conj(x1) * x2` along `axis`. The other axes broadcast.
#[op]
pub fn vecdot(x1: &Array, x2: &Array, #[option(-1_isize)] axis: isize) -> Result<Array> {
    crate::vecdot_with(x1, x2).axis(axis).run()
}

/// The matrix of products of the elements of two vectors.
#[op]
pub fn outer(x1: &Array, x2: &Array) -> Result<Array> {
    let (first, second) = (Tuple(x1.shape()), Tuple(x2.shape()));
    ensure!(x1.ndim() == 1 && x2.ndim() == 1, Value, "{first} and {second} are not both vectors");
    crate::outer(x1, x2)
}

/// The cross products of vectors of three elements along `axis`.
#[op]
pub fn cross(x1: &Array, x2: &Array, #[option(-1_isize)] axis: isize) -> Result<Array> {
    for x in [x1, x2] {
        let count = x.shape()[x.axis(axis)?];
        ensure!(count == 3, Value, "vectors must have 3 elements, not {count}");
    }
    crate::cross_with(x1, x2).axis(axis).run()
}

/// A read-only view of the diagonal of each matrix that lies `offset` above the main one.
#[op]
pub fn diagonal(x: &Array, #[option(0_isize)] offset: isize) -> Result<Array> {
    x.diagonal_with().offset(offset).axis1(-2).axis2(-1).run()
}

/// The sum along the [`diagonal`] of each matrix.
#[op]
pub fn trace(
    x: &Array,
    #[option(0_isize)] offset: isize,
    #[option] dtype: Option<DType>,
) -> Result<Array> {
    x.trace_with().offset(offset).axis1(-2).axis2(-1).maybe_dtype(dtype).run()
}
