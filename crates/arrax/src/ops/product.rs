//! Matrix products, and the contractions that reduce to them.

use arrax_base::{
    Shape, Tuple,
    kernel::Kernel,
    layout::{AxisList, broadcast_into},
};

use super::{check_cast, deliver};
use crate::{
    Array, Casting, DType, Ints, Operand, Result,
    array::Meta,
    autodiff::{Backward, Batch, Pullback, Tangents},
    dispatch::{Outputs, Primitive},
    ensure, op, sparse,
    table::{FromValue, Value},
};

/// The matrix product over the last two axes; the others broadcast.
///
/// A vector counts as a row on the left and as a column on the right, and that axis is dropped.
/// `dtype` is the dtype to multiply in, and `casting` limits the conversions to it. The result is
/// dense, unless both are CSR matrices.
#[op]
pub fn matmul(
    x1: &Array,
    x2: &Array,
    #[option] out: Option<&Array>,
    #[option(Casting::SameKind)] casting: Casting,
    #[option] dtype: Option<DType>,
) -> Result<Array> {
    let inner =
        |x: &Array, from_end: usize| x.shape().get(x.ndim().saturating_sub(from_end)).copied();
    ensure!(
        inner(x1, 1).is_some() && inner(x1, 1) == inner(x2, 2),
        Value,
        "shapes {} and {} have no inner axis in common",
        Tuple(x1.shape()),
        Tuple(x2.shape())
    );
    let dtype = dtype.unwrap_or(x1.dtype().promote(x2.dtype()));
    check_cast("an operand", x1.dtype(), dtype, casting)?;
    check_cast("an operand", x2.dtype(), dtype, casting)?;
    if sparse::any(&[x1, x2])
        && let Some(product) = sparse::product::matmul(x1, x2, dtype)?
    {
        let is_csr = product.stype() == sparse::SType::Csr;
        return deliver(if is_csr { product } else { product.to_dense()? }, out);
    }
    let a = x1.cast(dtype)?.with_rank(2);
    let b = if x2.ndim() == 1 { x2.cast(dtype)?.insert_axis(1) } else { x2.cast(dtype)? };
    let mut product = Matmul.apply(&[&a, &b])?;
    if x1.ndim() == 1 || x2.ndim() == 1 {
        let rank = product.ndim();
        let is_kept = |&axis: &usize| {
            (axis + 2 != rank || x1.ndim() > 1) && (axis + 1 != rank || x2.ndim() > 1)
        };
        let layout = product.layout().permute((0..rank).filter(is_kept));
        product = product.into_layout(layout);
    }
    deliver(product, out)
}

/// The sum of products over the last axis of `a` and the second to last, or only, axis of `b`.
/// If either has no axes it is their plain product.
#[op(method)]
pub fn dot(a: &Array, b: Operand<'_>, #[option] out: Option<&Array>) -> Result<Array> {
    let b = b.to_array(b.dtype(), a.device())?;
    let product = match (a.ndim(), b.ndim()) {
        (0, _) | (_, 0) => (a * &b)?,
        (1, _) | (_, 1 | 2) => matmul(a, &b)?,
        _ => tensordot(a, &b, (-1, -2))?,
    };
    deliver(product, out)
}

/// The axes that [`tensordot`] sums over.
#[derive(Clone, Debug)]
pub enum Contraction {
    /// This many of the last axes of the first array, and of the first axes of the second.
    Count(usize),
    /// These axes of the first array, each with its partner in the second.
    Pairs(Ints, Ints),
}

impl From<usize> for Contraction {
    fn from(count: usize) -> Self {
        Self::Count(count)
    }
}

impl<A: Into<Ints>, B: Into<Ints>> From<(A, B)> for Contraction {
    fn from((first, second): (A, B)) -> Self {
        Self::Pairs(first.into(), second.into())
    }
}

impl FromValue<'_> for Contraction {
    fn from_value(value: &mut Value) -> Result<Self> {
        match value.items() {
            Some(_) => <(Ints, Ints)>::from_value(value).map(Self::from),
            None => usize::from_value(value).map(Self::Count),
        }
    }

    fn hint() -> String {
        "int | Sequence[int | Sequence[int]]".into()
    }
}

/// The sum of products over pairs of axes. The other axes of `a`, then those of `b`, remain.
#[op]
pub fn tensordot(a: &Array, b: &Array, #[default(2_usize)] axes: Contraction) -> Result<Array> {
    let (summed_a, summed_b): (AxisList, AxisList) = match axes {
        Contraction::Pairs(first, second) => (first.to_axes(a.ndim())?, second.to_axes(b.ndim())?),
        Contraction::Count(count) => {
            ensure!(
                count <= a.ndim().min(b.ndim()),
                Axis,
                "shapes {} and {} do not both have {count} axes",
                Tuple(a.shape()),
                Tuple(b.shape())
            );
            ((a.ndim() - count..a.ndim()).collect(), (0..count).collect())
        }
    };
    let extents =
        |x: &Array, axes: &[usize]| axes.iter().map(|&axis| x.shape()[axis]).collect::<Shape>();
    ensure!(
        extents(a, &summed_a) == extents(b, &summed_b),
        Value,
        "axes {} of shape {} do not match axes {} of shape {}",
        Tuple(&summed_a),
        Tuple(a.shape()),
        Tuple(&summed_b),
        Tuple(b.shape())
    );
    let others = |x: &Array, axes: &[usize]| {
        (0..x.ndim()).filter(|axis| !axes.contains(axis)).collect::<AxisList>()
    };
    let matrix = |x: &Array, rows: &[usize], columns: &[usize]| {
        let size = |axes| extents(x, axes).iter().product::<usize>();
        x.permute(rows.iter().chain(columns).copied()).reshape([size(rows), size(columns)])
    };
    let (kept_a, kept_b) = (others(a, &summed_a), others(b, &summed_b));
    let product = matmul(&matrix(a, &kept_a, &summed_a)?, &matrix(b, &summed_b, &kept_b)?)?;
    product.reshape([&extents(a, &kept_a)[..], &extents(b, &kept_b)].concat())
}

/// The sum along a [`diagonal`](crate::diagonal).
#[op(method)]
pub fn trace(
    a: &Array,
    #[option(0_isize)] offset: isize,
    #[option(0_isize)] axis1: isize,
    #[option(1_isize)] axis2: isize,
    #[option] dtype: Option<DType>,
    #[option] out: Option<&Array>,
) -> Result<Array> {
    let diagonal = a.diagonal_with().offset(offset).axis1(axis1).axis2(axis2).run()?;
    diagonal.sum_with(-1).maybe_dtype(dtype).maybe_out(out).run()
}

/// Multiplies two stacks of matrices of one dtype.
struct Matmul;

impl Primitive for Matmul {
    #[inline]
    fn infer(&self, inputs: &[&Array]) -> Result<Outputs<Meta>> {
        let (a, b) = (inputs[0].shape(), inputs[1].shape());
        let mut shape = Shape::from_slice(&a[..a.len() - 2]);
        broadcast_into(&mut shape, &b[..b.len() - 2])?;
        shape.push(a[a.len() - 2]);
        shape.push(b[b.len() - 1]);
        Ok([Meta::new(&shape, inputs[0].dtype(), inputs[0].device())?].into())
    }

    fn kernel(&self) -> Kernel<'_> {
        Kernel::Matmul
    }

    fn pullback(&self, wanted: &[bool]) -> Pullback {
        Pullback::each(gradient).reading((0..2).filter(|input| wanted[1 - input])).taking_integers()
    }

    fn pushforward(&self, call: &Tangents<'_>) -> Result<Outputs<Option<Array>>> {
        call.multilinear(self)
    }

    fn batch(&self, batch: &Batch<'_>) -> Result<Outputs<Array>> {
        let aligned = batch.all_aligned(batch.inputs[0].ndim().max(batch.inputs[1].ndim()));
        Ok([self.apply(&[&aligned[0], &aligned[1]])?].into())
    }
}

fn gradient(back: &Backward<'_>, input: usize) -> Result<Array> {
    let transposed = crate::matrix_transpose;
    let adjoint = transposed(&back.input(1 - input)?.conjugated()?)?;
    let (mut left, mut right) =
        if input == 0 { (back.grad().clone(), adjoint) } else { (adjoint, back.grad().clone()) };
    let own = &back.meta(input).layout;
    if own.rank() == 2 && left.ndim() > 2 {
        // One matrix met a whole stack. Summing inside the product spares a stack of gradients.
        let inner = right.shape()[..right.ndim() - 1].iter().product::<usize>();
        left = left.move_axis(left.ndim() - 2, 0).reshape([own.shape()[0], inner])?;
        right = right.reshape([inner, own.shape()[1]])?;
    }
    // The gradient of a transposed matrix is made transposed, so that its owner's needs no copy.
    match own.is_fortran_contiguous() && !own.is_contiguous() {
        true => transposed(&Matmul.apply(&[&transposed(&right)?, &transposed(&left)?])?),
        false => Matmul.apply(&[&left, &right]),
    }
}

impl Array {
    /// The complex conjugate: the array itself, if it is real.
    pub(crate) fn conjugated(&self) -> Result<Self> {
        match self.dtype().is_complex() {
            true => super::elementwise::map([self], self.dtype(), |[z]| z.conj()),
            false => Ok(self.clone()),
        }
    }
}
