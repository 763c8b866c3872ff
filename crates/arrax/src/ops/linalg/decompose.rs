//! Matrices as products of simpler ones.

use arrax_base::kernel::Linalg;

use super::{
    matrices::{Precision, adjoint, as_row, extents, order, transposed},
    primitive::{Routine, Vectors},
};
use crate::{
    Array, Result, op,
    ops::elementwise::map,
    table::{IntoValue, Value, keywords, record},
    take_along_axis,
};

/// The lower triangular `L` with `L @ L.conj().mT == a`, for Hermitian positive definite matrices.
/// With `upper` it is the conjugate transpose of that.
///
/// Only the triangle of `a` that the result fills is read, and only it has a gradient.
#[op]
pub fn cholesky(a: &Array, #[option(false)] upper: bool) -> Result<Array> {
    let precision = order(a).and(Precision::of(&[a]))?;
    let turned = |a: Array| if upper { transposed(&a) } else { a };
    let [factor] = Routine::run(Linalg::Cholesky, Vectors::None, &turned(precision.widen(a)?))?;
    precision.round(&factor).map(turned)
}

keywords! {
    /// What [`qr`] gives for an `(m, n)` matrix, where `k` is the lesser of the two.
    pub enum QrMode {
        /// `Q` of shape `(m, k)`, and `R` of shape `(k, n)`.
        Reduced = "reduced",
        /// `Q` of shape `(m, m)`, and `R` of shape `(m, n)`.
        Complete = "complete",
        /// The reduced `R` alone.
        R = "r",
        /// The reflectors of LAPACK's `geqrf`, transposed, and their `k` scale factors.
        Raw = "raw",
    }
}

record! {
    /// The factors of `a = q r`.
    pub struct Qr as "QRResult" {
        /// Orthonormal columns.
        pub q as "Q": Array,
        /// Upper triangular, with a real diagonal.
        pub r as "R": Array,
    }
}

record! {
    /// The factors of `a = u diag(s) vh`.
    pub struct Svd as "SVDResult" {
        /// Orthonormal columns.
        pub u as "U": Array,
        /// The singular values, the largest first.
        pub s as "S": Array,
        /// Orthonormal rows.
        pub vh as "Vh": Array,
    }
}

/// The result of a decomposition, or the part of it that an option asked for.
#[derive(Clone, Debug)]
pub enum Factors<T> {
    /// Every factor.
    All(T),
    /// `R` alone, or the singular values alone.
    One(Array),
    /// What [`QrMode::Raw`] gives.
    Raw(Array, Array),
}

impl<T> Factors<T> {
    /// Every factor, which is what a call without options gives.
    pub fn all(self) -> Result<T> {
        let Self::All(factors) = self else {
            crate::bail!(Value, "the options of the call left out some factors")
        };
        Ok(factors)
    }
}

impl<T: IntoValue> IntoValue for Factors<T> {
    fn into_value(self) -> Value {
        match self {
            Self::All(factors) => factors.into_value(),
            Self::One(factor) => factor.into_value(),
            Self::Raw(packed, tau) => (packed, tau).into_value(),
        }
    }

    fn hint() -> String {
        "Any".into()
    }
}

/// Each matrix as `Q @ R`, with orthonormal columns in `Q` and an upper triangular `R`.
///
/// `mode` is "reduced", "complete" for a square `Q`, "r" for `R` alone, or "raw" for Householder
/// reflectors. The signs are those that LAPACK gives.
#[op]
pub fn qr(a: &Array, #[option(QrMode::Reduced)] mode: QrMode) -> Result<Factors<Qr>> {
    let precision = extents(a).and(Precision::of(&[a]))?;
    let (a, round) = (precision.widen(a)?, |x| precision.round(&x));
    Ok(match mode {
        QrMode::R => {
            let [r] = Routine::run(Linalg::Qr, Vectors::None, &a)?;
            Factors::One(round(r)?)
        }
        QrMode::Raw => {
            let [packed, tau] = Routine::run(Linalg::Reflectors, Vectors::None, &a)?;
            Factors::Raw(transposed(&round(packed)?), round(tau)?)
        }
        _ => {
            let vectors = if mode == QrMode::Complete { Vectors::Full } else { Vectors::Reduced };
            let [r, q] = Routine::run(Linalg::Qr, vectors, &a)?;
            Factors::All(Qr { q: round(q)?, r: round(r)? })
        }
    })
}

/// The singular value decomposition: each matrix as `(U * S) @ Vh`, with `S` falling.
///
/// With `full_matrices` both `U` and `Vh` are square, and the larger has no derivative. Without
/// `compute_uv` only `S` is given. `hermitian` reads the lower triangle alone, which is faster.
#[op]
pub fn svd(
    a: &Array,
    #[option(true)] full_matrices: bool,
    #[option(true)] compute_uv: bool,
    #[option(false)] hermitian: bool,
) -> Result<Factors<Svd>> {
    let precision = extents(a).and(Precision::of(&[a]))?;
    let (a, round) = (precision.widen(a)?, |x| precision.round(&x));
    if !compute_uv {
        return Ok(Factors::One(round(singular_values(&a, hermitian)?)?));
    }
    let vectors = if full_matrices { Vectors::Full } else { Vectors::Reduced };
    let Svd { u, s, vh } = Svd::of(&a, vectors, hermitian)?;
    Ok(Factors::All(Svd { u: round(u)?, s: round(s)?, vh: round(vh)? }))
}

/// The singular values of each matrix, the largest first.
#[op]
pub fn svdvals(x: &Array) -> Result<Array> {
    singular_values(x, false)
}

pub(super) fn singular_values(a: &Array, hermitian: bool) -> Result<Array> {
    if hermitian {
        return crate::sort_with(&crate::absolute(eigvalsh(a)?)?, -1).descending(true).run();
    }
    let precision = extents(a).and(Precision::of(&[a]))?;
    let [s] = Routine::run(Linalg::Svd, Vectors::None, &precision.widen(a)?)?;
    precision.round(&s)
}

impl Svd {
    /// Decomposes a stack in double precision.
    pub(super) fn of(a: &Array, vectors: Vectors, hermitian: bool) -> Result<Self> {
        if !hermitian {
            let [s, u, vh] = Routine::run(Linalg::Svd, vectors, a)?;
            return Ok(Self { u, s, vh });
        }
        let [w, v] = Routine::run(Linalg::Eigh, vectors, a)?;
        let falling = crate::flip(&crate::absolute(&w)?.argsort(-1)?, -1)?;
        let (w, u) =
            (take_along_axis(&w, &falling, -1)?, take_along_axis(&v, &as_row(&falling), -1)?);
        let v = map([&u, &as_row(&w)], u.dtype(), |[u, w]| u.unless(w.lt(0), -u))?;
        Ok(Self { u, s: crate::absolute(w)?, vh: adjoint(&v)? })
    }
}

keywords! {
    /// The triangle of a Hermitian matrix that is read.
    pub enum Triangle {
        /// On and below the diagonal.
        Lower = "L",
        /// On and above the diagonal.
        Upper = "U",
    }
}

impl Triangle {
    /// The stack in double precision, with this triangle as the lower one.
    fn lowered(self, a: &Array) -> Result<(Array, Precision)> {
        let precision = order(a).and(Precision::of(&[a]))?;
        let a = precision.widen(a)?;
        Ok((if self == Self::Upper { adjoint(&a)? } else { a }, precision))
    }
}

record! {
    /// What [`eigh`] gives.
    pub struct Eigh as "EighResult" {
        /// Real, the least first.
        pub eigenvalues as "eigenvalues": Array,
        /// An orthonormal column for each eigenvalue.
        pub eigenvectors as "eigenvectors": Array,
    }
}

/// The eigenvalues of Hermitian matrices, the least first, and orthonormal eigenvectors as columns.
///
/// Only the triangle that `UPLO` names is read, and only it has a gradient.
#[op]
pub fn eigh(a: &Array, #[option(Triangle::Lower)] UPLO: Triangle) -> Result<Eigh> {
    let (a, precision) = UPLO.lowered(a)?;
    let [w, v] = Routine::run(Linalg::Eigh, Vectors::Full, &a)?;
    Ok(Eigh { eigenvalues: precision.round(&w)?, eigenvectors: precision.round(&v)? })
}

/// The eigenvalues of [`eigh`] alone.
#[op]
pub fn eigvalsh(a: &Array, #[option(Triangle::Lower)] UPLO: Triangle) -> Result<Array> {
    let (a, precision) = UPLO.lowered(a)?;
    let [w] = Routine::run(Linalg::Eigh, Vectors::None, &a)?;
    precision.round(&w)
}

record! {
    /// What [`eig`] gives.
    pub struct Eig as "EigResult" {
        /// In no particular order.
        pub eigenvalues as "eigenvalues": Array,
        /// A column of unit length for each eigenvalue.
        pub eigenvectors as "eigenvectors": Array,
    }
}

/// The eigenvalues of square matrices, in no particular order, and right eigenvectors as columns.
///
/// The results are always complex, as the Array API standard has them; NumPy 2.4 makes them real
/// if all eigenvalues are. [`eigh`] gives real results for symmetric matrices.
#[op]
pub fn eig(a: &Array) -> Result<Eig> {
    let [eigenvalues, eigenvectors] = general_eigen(a, Vectors::Full)?;
    Ok(Eig { eigenvalues, eigenvectors })
}

/// The eigenvalues of [`eig`] alone.
#[op]
pub fn eigvals(a: &Array) -> Result<Array> {
    general_eigen(a, Vectors::None).map(|[eigenvalues]| eigenvalues)
}

fn general_eigen<const N: usize>(a: &Array, vectors: Vectors) -> Result<[Array; N]> {
    let precision = order(a).and(Precision::of(&[a]))?;
    let mut results: [Array; N] = Routine::run(Linalg::Eig, vectors, &precision.widen(a)?)?;
    for result in &mut results {
        *result = precision.round(result)?;
    }
    Ok(results)
}
