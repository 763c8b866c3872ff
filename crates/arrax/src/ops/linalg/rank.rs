//! What depends on which singular values count as zero.

use arrax_base::{
    Tuple,
    kernel::{Kernel, Linalg},
};

use super::{
    decompose::{Svd, singular_values},
    matrices::{
        Precision, adjoint, as_column, as_row, diagonal_matrix, epsilon, extents, lower_half,
        plus_adjoint, triple,
    },
    primitive::Vectors,
    solve,
};
use crate::{
    Array, DType, Operand, Result,
    array::Meta,
    dispatch, ensure, greater, matmul, op,
    ops::elementwise::map,
    table::{FromValue, IntoValue, Value},
    vecdot_with,
};

/// The number of singular values of each matrix that exceed `tol`, or `rtol` times the largest.
///
/// By default `rtol` is the dtype's epsilon times the longer side. `hermitian` reads the lower
/// triangle alone. A vector has rank 1 unless it is zero.
#[op]
pub fn matrix_rank(
    A: &Array,
    #[option] tol: Option<Operand<'_>>,
    #[option(false)] hermitian: bool,
    #[option] rtol: Option<Operand<'_>>,
) -> Result<Array> {
    ensure!(tol.is_none() || rtol.is_none(), Value, "`tol` and `rtol` cannot both be given");
    if A.ndim() < 2 {
        return A.any(..)?.cast(DType::Int64).map(Array::into_scalar);
    }
    let (s, (m, n)) = (singular_values(A, hermitian)?, extents(A)?);
    let is_kept = match tol {
        Some(tol) => greater(&s, per_matrix(tol, &s)?)?,
        None => exceeds(&s, rtol.unwrap_or((m.max(n) as f64 * epsilon(s.dtype())).into()))?,
    };
    is_kept.sum(-1)
}

/// The `rtol` of [`pinv`], for which leaving it out and `None` mean different things.
#[derive(Clone, Debug)]
pub enum Tolerance<'a> {
    /// Not given, so that `rcond` counts.
    Unset,
    /// The dtype's epsilon times the longer side: `None` in Python.
    Standard,
    /// One tolerance, or one for each matrix.
    Of(Operand<'a>),
}

impl<'a, T: Into<Operand<'a>>> From<T> for Tolerance<'a> {
    fn from(tolerance: T) -> Self {
        Self::Of(tolerance.into())
    }
}

impl<'a> FromValue<'a> for Tolerance<'a> {
    fn from_value(value: &'a mut Value) -> Result<Self> {
        match value {
            Value::Ellipsis => Ok(Self::Unset),
            Value::None => Ok(Self::Standard),
            given => Operand::from_value(given).map(Self::Of),
        }
    }

    fn hint() -> String {
        "Any".into()
    }
}

impl IntoValue for Tolerance<'_> {
    fn into_value(self) -> Value {
        match self {
            Self::Unset => Value::Ellipsis,
            Self::Standard => Value::None,
            Self::Of(Operand::Scalar(value)) => Value::Scalar(value),
            Self::Of(Operand::Array(array)) => Value::Array(array.into_owned()),
        }
    }

    fn hint() -> String {
        "Any".into()
    }
}

/// The Moore-Penrose pseudo-inverse of each matrix.
///
/// Singular values up to `rcond` times the largest count as zero; by default that is 1e-15. `rtol`
/// means the same, but as `None` it is the dtype's epsilon times the longer side. `hermitian`
/// reads the lower triangle alone. Derivatives hold the rank fixed.
#[op]
pub fn pinv(
    a: &Array,
    #[option] rcond: Option<Operand<'_>>,
    #[option(false)] hermitian: bool,
    #[option(Tolerance::Unset)] rtol: Tolerance<'_>,
) -> Result<Array> {
    let ((m, n), precision) = (extents(a)?, Precision::of(&[a])?);
    let cutoff = match (rcond, rtol) {
        (rcond, Tolerance::Unset) => rcond.unwrap_or(1e-15.into()),
        (None, Tolerance::Standard) => (m.max(n) as f64 * epsilon(precision.0)).into(),
        (None, Tolerance::Of(rtol)) => rtol,
        (Some(_), _) => crate::bail!(Value, "`rcond` and `rtol` cannot both be given"),
    };
    let mut a = precision.widen(a)?;
    let inverse = Truncated::new(&a, cutoff, hermitian)?;
    if hermitian && dispatch::is_transformed(&[&a]) {
        a = plus_adjoint(&lower_half(&a)?)?;
    }
    let value = matmul(&inverse.scaled_v, &inverse.uh)?;
    precision.round(&inverse.variation(&a)?.map_or(Ok(value.clone()), |change| value + change)?)
}

/// The shortest `x` that minimises the norm of `a @ x - b`, for one matrix and one or several
/// right-hand sides. After it come the squared residuals, the rank and the singular values.
///
/// The residuals are empty unless `a` is taller than wide and has full rank, which a trace takes
/// for granted. Singular values up to `rcond` times the largest count as zero; by default that is
/// epsilon times the longer side.
#[op]
pub fn lstsq(
    a: &Array,
    b: &Array,
    #[default] rcond: Option<f64>,
) -> Result<(Array, Array, Array, Array)> {
    ensure!(
        a.ndim() == 2 && matches!(b.ndim(), 1 | 2) && a.shape()[0] == b.shape()[0],
        LinAlg,
        "the shapes {} and {} are not those of a matrix and its right-hand sides",
        Tuple(a.shape()),
        Tuple(b.shape())
    );
    let ((m, n), precision) = (extents(a)?, Precision::of(&[a, b])?);
    let cutoff = match rcond {
        None => m.max(n) as f64 * f64::EPSILON,
        Some(rcond) if rcond > 0.0 && rcond < 1.0 => rcond,
        // LAPACK's meaning for a ratio out of range.
        Some(_) => f64::EPSILON / 2.0,
    };
    let (a, b) = (precision.widen(a)?, precision.widen(b)?);
    let (short_a, short_b) = shortened(&a, &b)?;
    let inverse = Truncated::new(&short_a, cutoff.into(), false)?;
    let (mut x, mut s) =
        (matmul(&inverse.scaled_v, &matmul(&inverse.uh, &short_b)?)?, inverse.s.clone());
    if let Some(change) = inverse.variation(&a)? {
        x = (x + matmul(&change, &b)?)?;
        s = (s + variation_of(&singular_values(&a, false)?)?)?;
    }
    let rank = inverse.is_kept.sum_with(-1).dtype(DType::Int32).run()?;
    // Where the rank cannot be seen it is taken to be full.
    let is_full = |ranks: Array| crate::equal(ranks, n)?.all(..)?.item::<bool>();
    let residuals = if m > n && rank.all_members().map_or(Ok(true), is_full)? {
        let misfit = (matmul(&a, &x)? - &b)?;
        crate::real(&vecdot_with(&misfit, &misfit).axis(0).run()?)?.with_rank(1).copy()?
    } else {
        crate::zeros_with(0, DType::Float64).device(a.device()).run()?
    };
    Ok((precision.round(&x)?, precision.round(&residuals)?, rank, precision.round(&s)?))
}

/// A square problem with the solutions of a tall one, which spares finding long singular vectors.
fn shortened(a: &Array, b: &Array) -> Result<(Array, Array)> {
    let (m, n) = extents(a)?;
    if n == 0 || 2 * m <= 3 * n || dispatch::is_transformed(&[a, b]) {
        return Ok((a.clone(), b.clone()));
    }
    let sides = if b.ndim() == 1 { as_column(b) } else { b.clone() };
    let both = Meta::new(&[n, n + sides.shape()[1]], a.dtype(), a.device())?;
    let both = dispatch::compute(Kernel::Linalg(Linalg::Shorten), &[a, &sides], both)?;
    let short_b = if b.ndim() == 1 { both.select(1, n) } else { both.narrow(1, n, b.shape()[1]) };
    Ok((both.narrow(1, 0, n), short_b))
}

/// A tolerance for each matrix, ready to meet its singular values.
fn per_matrix<'a>(tolerance: Operand<'a>, s: &Array) -> Result<Operand<'a>> {
    match tolerance.array() {
        Some(each) => Ok(as_column(&each.to_device(s.device())?).into()),
        None => Ok(tolerance),
    }
}

/// Whether each singular value exceeds a share of the largest.
fn exceeds(s: &Array, share: Operand<'_>) -> Result<Array> {
    greater(s, (s.max_with(-1).initial(0).keepdims(true).run()? * per_matrix(share, s)?)?)
}

/// Zero, with the derivatives of `x`.
fn variation_of(x: &Array) -> Result<Array> {
    x - x.detach()
}

/// A pseudo-inverse as the product of two factors, which are constants to every derivative.
struct Truncated {
    /// The right singular vectors over their values, or zero.
    scaled_v: Array,
    uh: Array,
    s: Array,
    reciprocals: Array,
    is_kept: Array,
}

impl Truncated {
    fn new(a: &Array, cutoff: Operand<'_>, hermitian: bool) -> Result<Self> {
        let Svd { u, s, vh } = Svd::of(&a.detach(), Vectors::Reduced, hermitian)?;
        let is_kept = exceeds(&s, cutoff)?;
        let reciprocals = map([&s, &is_kept], s.dtype(), |[s, kept]| kept.select(1.0 / s, 0))?;
        let scaled_v = (adjoint(&vh)? * as_row(&reciprocals))?;
        Ok(Self { scaled_v, uh: adjoint(&u)?, s, reciprocals, is_kept })
    }

    /// Zero with the derivatives of the pseudo-inverse, if a transform is there to take them.
    ///
    /// Singular vectors have no derivative where values repeat, though the pseudo-inverse has. So
    /// it is written again with them held fixed: near `a`, a matrix of the same rank is spanned by
    /// its products with the old vectors, and those are nearly orthonormal.
    fn variation(&self, a: &Array) -> Result<Option<Array>> {
        if !dispatch::is_transformed(&[a]) {
            return Ok(None);
        }
        let dropped = diagonal_matrix(&(!&self.is_kept)?.cast(a.dtype())?)?;
        let left_inverse = |basis: &Array| {
            let rows = adjoint(basis)?;
            solve(&(matmul(&rows, basis)? + &dropped)?, &rows)
        };
        let rows = matmul(&(&self.uh * as_column(&self.reciprocals))?, a)?;
        let (columns, core) = (matmul(a, &self.scaled_v)?, matmul(&rows, &self.scaled_v)?);
        let right_inverse = adjoint(&left_inverse(&adjoint(&rows)?)?)?;
        variation_of(&triple(&right_inverse, &core, &left_inverse(&columns)?)?).map(Some)
    }
}
