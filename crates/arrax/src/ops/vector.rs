//! Products of vectors, and products that sum nothing.

use arrax_base::{
    Kinds, Shape, Tuple,
    kernel::{Binary, Reduction},
    layout::{AxisList, broadcast_into, check_rank},
};

use super::{
    check_cast, deliver,
    elementwise::{Formula, Rule, map},
    reduce::Over,
};
use crate::{
    Array, Casting, DType, Ints, Result, ensure, matmul, multiply_with, op, stack, tensordot,
};

/// The sum of products over the last axes of both arrays. The other axes of `a`, then those of
/// `b`, remain. If either has no axes it is their plain product.
#[op]
pub fn inner(a: &Array, b: &Array) -> Result<Array> {
    let product = if a.ndim().min(b.ndim()) == 0 { a * b } else { tensordot(a, b, (-1, -1)) };
    product.map(Array::into_scalar)
}

/// The matrix of products of each element of `a` with each of `b`.
#[op]
pub fn outer(a: &Array, b: &Array, #[option] out: Option<&Array>) -> Result<Array> {
    multiply_with(a.reshape([a.size(), 1])?, b.reshape([1, b.size()])?).maybe_out(out).run()
}

/// The sum of `conj(a) * b` over two flattened arrays.
#[op]
pub fn vdot(a: &Array, b: &Array) -> Result<Array> {
    vecdot(&a.reshape(-1)?, &b.reshape(-1)?)
}

/// The sum of `conj(x1) * x2` along `axis`, which each array counts for itself. The other axes
/// broadcast.
///
/// `dtype` is the dtype to multiply in, and `casting` limits the conversions to it.
#[op]
pub fn vecdot(
    x1: &Array,
    x2: &Array,
    #[option] out: Option<&Array>,
    #[option(Casting::SameKind)] casting: Casting,
    #[option] dtype: Option<DType>,
    #[option(-1_isize)] axis: isize,
    #[option(false)] keepdims: bool,
) -> Result<Array> {
    let (a, b) = operands([(x1, 1), (x2, 1)], dtype, casting)?;
    let (a, b) = (axis_last(&a, axis)?, axis_last(&b, axis)?);
    ensure!(
        a.shape().last() == b.shape().last(),
        Value,
        "shapes {} and {} differ along axis {axis}",
        Tuple(x1.shape()),
        Tuple(x2.shape())
    );
    let sums = match a.ndim().max(b.ndim()) - 1 {
        0 => matmul(&a.conjugated()?, &b)?,
        last => sum_of_products(&a, &b, [last][..].into(), true)?,
    };
    deliver(if keepdims { crate::expand_dims(&sums, axis)? } else { sums }, out)
}

/// Each matrix in the last two axes of `x1` times a vector in the last axis of `x2`. The other axes
/// broadcast, and the options are those of [`matmul`].
#[op]
pub fn matvec(
    x1: &Array,
    x2: &Array,
    #[option] out: Option<&Array>,
    #[option(Casting::SameKind)] casting: Casting,
    #[option] dtype: Option<DType>,
) -> Result<Array> {
    let (matrices, vectors) = operands([(x1, 2), (x2, 1)], dtype, casting)?;
    deliver(matmul(&matrices, &vectors.insert_axis(x2.ndim()))?.squeeze(-1)?, out)
}

/// The conjugate of each vector in the last axis of `x1` times a matrix in the last two axes of
/// `x2`. The other axes broadcast, and the options are those of [`matmul`].
#[op]
pub fn vecmat(
    x1: &Array,
    x2: &Array,
    #[option] out: Option<&Array>,
    #[option(Casting::SameKind)] casting: Casting,
    #[option] dtype: Option<DType>,
) -> Result<Array> {
    let (vectors, matrices) = operands([(x1, 1), (x2, 2)], dtype, casting)?;
    let rows = vectors.conjugated()?.insert_axis(x1.ndim() - 1);
    deliver(matmul(&rows, &matrices)?.squeeze(-2)?, out)
}

/// The Kronecker product: a copy of `b` for each element of `a`, scaled by it and put in its place.
#[op]
pub fn kron(a: &Array, b: &Array) -> Result<Array> {
    let rank = a.ndim().max(b.ndim());
    let (a, b) = (a.clone().with_rank(rank), b.clone().with_rank(rank));
    let pairs = || a.shape().iter().zip(b.shape());
    let shape: Shape = pairs().map(|(outer, inner)| outer.saturating_mul(*inner)).collect();
    // The axes of the two take turns. Those of extent 1 are left out, to stay within the rank.
    let turns = pairs().flat_map(|(&outer, &inner)| [(outer, 1), (1, inner)]);
    let (of_a, of_b): (Shape, Shape) = turns.filter(|&extents| extents != (1, 1)).unzip();
    check_rank(of_a.len())?;
    let product = multiply_with(a.reshape(of_a)?, b.reshape(of_b)?).order(crate::Order::C).run()?;
    product.reshape(shape).map(Array::into_scalar)
}

/// The cross products of vectors along `axisa` of `a` and `axisb` of `b`, along `axisc` of the
/// result. `axis` sets all three.
///
/// A vector of two elements has a third of zero. If both have two, only the third element of the
/// product is given.
#[op]
pub fn cross(
    a: &Array,
    b: &Array,
    #[option(-1_isize)] axisa: isize,
    #[option(-1_isize)] axisb: isize,
    #[option(-1_isize)] axisc: isize,
    #[option] axis: Option<isize>,
) -> Result<Array> {
    let [axisa, axisb, axisc] = axis.map_or([axisa, axisb, axisc], |axis| [axis; 3]);
    let (a, b) = operands([(a, 1), (b, 1)], None, Casting::Safe)?;
    let (a, b) = (components(&a, axisa)?, components(&b, axisb)?);
    let dtype = Rule::Within(Kinds::NUMBER).check(a[0].dtype())?;
    let element = |i: usize, j: usize| match (a.get(i).zip(b.get(j)), a.get(j).zip(b.get(i))) {
        (Some((p, q)), Some((r, s))) => map([p, q, r, s], dtype, |[p, q, r, s]| p * q - r * s),
        (Some((p, q)), None) => p * q,
        (None, _) => map([&a[j], &b[i]], dtype, |[r, s]| -(r * s)),
    };
    if a.len() == 2 && b.len() == 2 {
        return element(0, 1);
    }
    let product = stack([element(1, 2)?, element(2, 0)?, element(0, 1)?], -1)?;
    Ok(product.move_axis(product.ndim() - 1, product.axis(axisc)?))
}

fn components(x: &Array, axis: isize) -> Result<Vec<Array>> {
    let axis = x.axis(axis)?;
    let count = x.shape()[axis];
    ensure!(matches!(count, 2 | 3), Value, "vectors must have 2 or 3 elements, not {count}");
    Ok((0..count).map(|index| x.select(axis, index)).collect())
}

/// Two arrays, each with the least rank that it needs, in the dtype that they are multiplied in.
fn operands(
    arrays: [(&Array, usize); 2],
    dtype: Option<DType>,
    casting: Casting,
) -> Result<(Array, Array)> {
    let dtype = dtype.unwrap_or(arrays[0].0.dtype().promote(arrays[1].0.dtype()));
    let [a, b] = arrays.map(|(x, rank)| {
        ensure!(
            x.ndim() >= rank,
            Value,
            "the shape {} has fewer than {rank} axes",
            Tuple(x.shape())
        );
        check_cast("an operand", x.dtype(), dtype, casting)?;
        x.cast(dtype)
    });
    Ok((a?, b?))
}

fn axis_last(x: &Array, axis: isize) -> Result<Array> {
    Ok(x.move_axis(x.axis(axis)?, x.ndim() - 1))
}

/// The sums of `a * b` over some axes of the shape that they broadcast to, in one kernel. Both
/// have one dtype, and `a` may be conjugated first.
pub(super) fn sum_of_products(
    a: &Array,
    b: &Array,
    axes: AxisList,
    conjugate: bool,
) -> Result<Array> {
    let (mut shape, dtype) = (Shape::from_slice(a.shape()), a.dtype());
    broadcast_into(&mut shape, b.shape())?;
    let (whole, formula) = (a.expand(&shape)?, Formula::default());
    let first = if conjugate { formula.input(a).conj() } else { formula.input(a) };
    let (terms, sum) = (first * formula.input(b), Reduction::Fold(Binary::Add.on(dtype)));
    let over = Over::new(&whole, &Ints::from(axes).into(), false)?;
    over.reduce(&formula, terms, sum, Some(0.into()), &|total| total.stored_as(dtype))
}
