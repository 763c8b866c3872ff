//! The one primitive behind every factorisation: its shapes, and which rules it has.

use arrax_base::{
    Shape, Tuple,
    kernel::{Kernel, Linalg},
    layout::broadcast_into,
};
use smallvec::smallvec;

use super::{
    matrices::{extents, order},
    rules,
};
use crate::{
    Array, DType, Result,
    array::Meta,
    autodiff::{Batch, Pullback, Tangents},
    dispatch::{self, Outputs, Primitive},
    ensure,
};

/// How much of its unitary factor, or of its eigenvectors, a routine gives.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Vectors {
    None,
    /// As many as the shorter side of the matrix has elements.
    Reduced,
    Full,
}

/// A routine of the device, on stacks in double precision.
#[derive(Clone, Copy)]
pub(super) struct Routine {
    pub kind: Linalg,
    pub vectors: Vectors,
}

impl Routine {
    /// Runs a routine on one stack. `N` is the number of its outputs.
    pub fn run<const N: usize>(kind: Linalg, vectors: Vectors, a: &Array) -> Result<[Array; N]> {
        let mut outputs = dispatch::apply(&Self { kind, vectors }, &[a])?.into_iter();
        Ok(std::array::from_fn(|_| outputs.next().expect("the caller knows the outputs")))
    }

    /// Solves `a x = b`, for stacks that broadcast together.
    pub fn solve(kind: Linalg, a: &Array, b: &Array) -> Result<Array> {
        let ((leading, square), (others, sides)) = (split(a), split(b));
        let (mut stack, dtype) = (Shape::from_slice(leading), a.dtype().promote(b.dtype()));
        broadcast_into(&mut stack, others)?;
        let spread = |x: &Array, matrix: &[usize]| {
            x.cast(dtype)?.expand(&stack.iter().chain(matrix).copied().collect::<Shape>())
        };
        Self { kind, vectors: Vectors::None }.apply(&[&spread(a, square)?, &spread(b, sides)?])
    }
}

/// The shape of a stack and that of its matrices.
fn split(a: &Array) -> (&[usize], &[usize]) {
    a.shape().split_at(a.ndim() - 2)
}

impl Primitive for Routine {
    fn infer(&self, inputs: &[&Array]) -> Result<Outputs<Meta>> {
        let (a, dtype) = (inputs[0], inputs[0].dtype());
        let is_double = matches!(dtype, DType::Float64 | DType::Complex128);
        ensure!(is_double, Type, "factorisations need double precision, not {dtype}");
        let ((m, n), real, complex) = (extents(a)?, DType::Float64, DType::Complex128);
        if !matches!(self.kind, Linalg::Qr | Linalg::Reflectors | Linalg::Svd) {
            order(a)?;
        }
        let k = m.min(n);
        let (left, right) = if self.vectors == Vectors::Full { (m, n) } else { (k, k) };
        let meta = |own: &[usize], dtype| {
            Meta::new(&split(a).0.iter().chain(own).copied().collect::<Shape>(), dtype, a.device())
        };
        let (first, others): (_, &[(&[usize], DType)]) = match self.kind {
            Linalg::Solve | Linalg::SolveLower => {
                let (rows, columns) = extents(inputs[1])?;
                let (square, sides) = (Tuple(split(a).1), Tuple(split(inputs[1]).1));
                ensure!(rows == n, Value, "a {square} matrix cannot have {sides} right-hand sides");
                return Ok(smallvec![meta(&[n, columns], dtype)?]);
            }
            Linalg::Shorten => unreachable!("it has no rules, and is launched directly"),
            Linalg::Det => return Ok(smallvec![meta(&[], dtype)?]),
            Linalg::Slogdet => return Ok(smallvec![meta(&[], dtype)?, meta(&[], real)?]),
            Linalg::Cholesky => return Ok(smallvec![meta(&[n, n], dtype)?]),
            Linalg::Reflectors => return Ok(smallvec![meta(&[m, n], dtype)?, meta(&[k], dtype)?]),
            Linalg::Qr => (meta(&[left, n], dtype), &[(&[m, left], dtype)]),
            Linalg::Svd => (meta(&[k], real), &[(&[m, left], dtype), (&[right, n], dtype)]),
            Linalg::Eigh => (meta(&[n], real), &[(&[n, n], dtype)]),
            Linalg::Eig => (meta(&[n], complex), &[(&[n, n], complex)]),
        };
        let others = others.iter().filter(|_| self.vectors != Vectors::None);
        std::iter::once(first).chain(others.map(|&(shape, dtype)| meta(shape, dtype))).collect()
    }

    fn kernel(&self) -> Kernel<'_> {
        Kernel::Linalg(self.kind)
    }

    fn pullback(&self, _: &[bool]) -> Pullback {
        rules::pullback(*self)
    }

    fn pushforward(&self, call: &Tangents<'_>) -> Result<Outputs<Option<Array>>> {
        rules::pushforward(*self, call)
    }

    fn batch(&self, batch: &Batch<'_>) -> Result<Outputs<Array>> {
        let stacks = (0..batch.inputs.len()).map(|input| batch.full(input));
        let stacks = stacks.collect::<Result<Vec<_>>>()?;
        dispatch::apply(self, &stacks.iter().collect::<Vec<_>>())
    }
}
