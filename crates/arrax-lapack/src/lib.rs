//! Factorisations of one dense matrix, in double precision.
//!
//! `faer` is generic and slow to compile, so it is instantiated here, once, behind [`Solver`].
//! It always runs on one thread. Large matrices are cut into blocks by their shape alone, and the
//! blocks go to the caller's [`Threads`], so no result depends on how many there are.

#![forbid(unsafe_code)]

mod bisection;
mod blocks;
mod cholesky;
mod condense;
mod divide;
mod eig;
mod field;
mod lu;
mod ql;
mod qr;
mod reflections;
mod secular;
mod spectral;
mod tiny;
mod vectors;

pub use faer::{MatMut, MatRef};
use num_complex::Complex64;

use self::{field::Field, lu::Elimination, tiny::Tiny};

/// Calls a task once for each index below a count, on any threads, and waits for them all.
pub type Threads = fn(usize, &(dyn Fn(usize) + Sync));

/// Why a factorisation has no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// Elimination met a pivot of exactly zero.
    Singular,
    /// The leading minor of this order is not positive.
    NotPositiveDefinite(usize),
    /// The matrix holds a NaN or an infinity.
    NotFinite,
    /// An iteration did not converge.
    NoConvergence,
    /// This many bytes of working memory could not be had.
    Memory(usize),
}

/// The result of a factorisation. After a failure the outputs hold anything.
pub type Result<T = ()> = std::result::Result<T, Failure>;

/// The factorisations, for elements of type `T`.
///
/// Matrices may have any strides and any extent may be zero. Shapes that do not fit together
/// cause a panic. Outputs are overwritten whole, and lists of values are single columns.
pub trait Solver<T> {
    /// Solves `a x = b` by elimination with partial pivoting.
    fn solve(&mut self, a: MatRef<'_, T>, b: MatRef<'_, T>, x: MatMut<'_, T>) -> Result;

    /// Solves `a x = b`, reading the lower triangle of `a` alone.
    fn solve_lower(&mut self, a: MatRef<'_, T>, b: MatRef<'_, T>, x: MatMut<'_, T>) -> Result;

    /// The determinant, which overflows or underflows only if its value does.
    fn det(&mut self, a: MatRef<'_, T>) -> Result<T>;

    /// The sign of the determinant and the logarithm of its magnitude.
    fn slogdet(&mut self, a: MatRef<'_, T>) -> Result<(T, f64)>;

    /// The lower triangular `l` with `l lᴴ = a`, from the lower triangle of `a`. An element that
    /// is not finite spreads, and is no failure.
    fn cholesky(&mut self, a: MatRef<'_, T>, l: MatMut<'_, T>) -> Result;

    /// `a = q r` with a real diagonal in `r`. `q` has as many columns as `r` has rows.
    fn qr(&mut self, a: MatRef<'_, T>, r: MatMut<'_, T>, q: Option<MatMut<'_, T>>) -> Result;

    /// `[r | qᴴ b]`, where `a = q r` is tall and has columns, and `r` is square. It has the
    /// singular values and the solutions in least squares of `[a | b]`.
    fn shorten(&mut self, a: MatRef<'_, T>, b: MatRef<'_, T>, short: MatMut<'_, T>) -> Result;

    /// The factors of [`Self::qr`], as LAPACK's `geqrf` stores them.
    fn reflectors(&mut self, a: MatRef<'_, T>, packed: MatMut<'_, T>, tau: MatMut<'_, T>)
    -> Result;

    /// The singular values, falling, and perhaps `[u, vᴴ]`, whose shapes say if they are full.
    /// A NaN is a failure, and an infinity makes every result NaN.
    fn svd(
        &mut self,
        a: MatRef<'_, T>,
        values: MatMut<'_, f64>,
        vectors: Option<[MatMut<'_, T>; 2]>,
    ) -> Result;

    /// The rising eigenvalues of the Hermitian matrix with the lower triangle of `a`. An element
    /// that is not finite makes every result NaN.
    fn eigh(
        &mut self,
        a: MatRef<'_, T>,
        values: MatMut<'_, f64>,
        vectors: Option<MatMut<'_, T>>,
    ) -> Result;

    /// The eigenvalues, and perhaps right eigenvectors of unit length.
    fn eig(
        &mut self,
        a: MatRef<'_, T>,
        values: MatMut<'_, Complex64>,
        vectors: Option<MatMut<'_, Complex64>>,
    ) -> Result;
}

/// A solver for real matrices. It keeps working memory from one matrix to the next.
#[inline(never)]
pub fn real(threads: Threads) -> Box<dyn Solver<f64>> {
    Box::new(Workspace::new(threads))
}

/// As [`real`], for complex matrices.
#[inline(never)]
pub fn complex(threads: Threads) -> Box<dyn Solver<Complex64>> {
    Box::new(Workspace::new(threads))
}

struct Workspace<T> {
    threads: Threads,
    buffer: blocks::Buffer<T>,
}

impl<T: Field> Workspace<T> {
    fn new(threads: Threads) -> Self {
        Self { threads, buffer: blocks::Buffer::default() }
    }

    fn determinant(&mut self, a: MatRef<'_, T>) -> Result<lu::Determinant<T>> {
        Ok(match a.nrows() {
            2 => Tiny::<T, 2>::of(a).determinant(),
            3 => Tiny::<T, 3>::of(a).determinant(),
            4 => Tiny::<T, 4>::of(a).determinant(),
            _ => Elimination::of(self.buffer.copy_of(a, self.threads)?, self.threads).determinant(),
        })
    }
}

impl<T: Field> Solver<T> for Workspace<T> {
    fn solve(&mut self, a: MatRef<'_, T>, b: MatRef<'_, T>, x: MatMut<'_, T>) -> Result {
        let work = match a.nrows() {
            2 => return Tiny::<T, 2>::of(a).solve(b, x),
            3 => return Tiny::<T, 3>::of(a).solve(b, x),
            4 => return Tiny::<T, 4>::of(a).solve(b, x),
            _ => self.buffer.copy_of_both(a, b, self.threads)?,
        };
        let sides = work.as_ref().get(.., a.ncols()..);
        let solution = match a.nrows() > lu::PANEL && blocks::is_identity(sides) {
            true => Elimination::inverse(work, self.threads)?,
            false => Elimination::of(work, self.threads).solution()?,
        };
        blocks::copy(x, solution.as_ref(), self.threads);
        Ok(())
    }

    fn solve_lower(&mut self, a: MatRef<'_, T>, b: MatRef<'_, T>, x: MatMut<'_, T>) -> Result {
        let mut work = self.buffer.copy_of(b, self.threads)?;
        cholesky::solve_lower(a, work.as_mut(), self.threads);
        blocks::copy(x, work.as_ref(), self.threads);
        Ok(())
    }

    fn det(&mut self, a: MatRef<'_, T>) -> Result<T> {
        Ok(self.determinant(a)?.value())
    }

    fn slogdet(&mut self, a: MatRef<'_, T>) -> Result<(T, f64)> {
        Ok(self.determinant(a)?.sign_and_log())
    }

    fn cholesky(&mut self, a: MatRef<'_, T>, mut l: MatMut<'_, T>) -> Result {
        if let Err(failure) = cholesky::factor(a, l.as_mut(), &mut self.buffer, self.threads) {
            if (0..a.ncols()).all(|j| a.get(j.., j).is_all_finite()) {
                return Err(failure);
            }
            l.fill(T::real(f64::NAN));
        }
        blocks::keep_lower(l);
        Ok(())
    }

    fn shorten(&mut self, a: MatRef<'_, T>, b: MatRef<'_, T>, short: MatMut<'_, T>) -> Result {
        qr::shorten(self.buffer.copy_of_both(a, b, self.threads)?, short, self.threads)
    }

    fn qr(&mut self, a: MatRef<'_, T>, r: MatMut<'_, T>, q: Option<MatMut<'_, T>>) -> Result {
        let factors = qr::Factors::of(self.buffer.copy_of(a, self.threads)?, self.threads)?;
        factors.write_r(r);
        q.map_or(Ok(()), |q| factors.write_q(q))
    }

    fn reflectors(
        &mut self,
        a: MatRef<'_, T>,
        packed: MatMut<'_, T>,
        tau: MatMut<'_, T>,
    ) -> Result {
        let factors = qr::Factors::of(self.buffer.copy_of(a, self.threads)?, self.threads)?;
        factors.write_packed(packed, tau);
        Ok(())
    }

    fn svd(
        &mut self,
        a: MatRef<'_, T>,
        values: MatMut<'_, f64>,
        vectors: Option<[MatMut<'_, T>; 2]>,
    ) -> Result {
        // Transposing `a = u s vᴴ` swaps the two sides and conjugates neither.
        let (a, vectors) = if a.nrows() < a.ncols() {
            (a.transpose(), vectors.map(|[u, vh]| [vh.transpose_mut(), u.transpose_mut()]))
        } else {
            (a, vectors)
        };
        spectral::svd(self.buffer.copy_of(a, self.threads)?, values, vectors, self.threads)
    }

    fn eigh(
        &mut self,
        a: MatRef<'_, T>,
        values: MatMut<'_, f64>,
        vectors: Option<MatMut<'_, T>>,
    ) -> Result {
        spectral::eigh(self.buffer.copy_of(a, self.threads)?, values, vectors, self.threads)
    }

    fn eig(
        &mut self,
        a: MatRef<'_, T>,
        values: MatMut<'_, Complex64>,
        vectors: Option<MatMut<'_, Complex64>>,
    ) -> Result {
        eig::eig(self.buffer.copy_of(a, self.threads)?, values, vectors, self.threads)
    }
}
