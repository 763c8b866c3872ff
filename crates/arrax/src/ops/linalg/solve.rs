//! Square systems, inverses and determinants.

use arrax_base::{Tuple, kernel::Linalg, layout::AxisList};

use super::{
    matrices::{Precision, as_column, identity, order},
    primitive::{Routine, Vectors},
};
use crate::{Array, Ints, Result, ensure, op, table::record, where_};

/// The `x` with `a @ x == b`, by elimination with partial pivoting.
///
/// `b` is one vector if it has one axis, and otherwise a stack of matrices that broadcasts with
/// `a`. A matrix that is found exactly singular is an error.
#[op]
pub fn solve(a: &Array, b: &Array) -> Result<Array> {
    order(a)?;
    let precision = Precision::of(&[a, b])?;
    ensure!(b.ndim() > 0, Value, "`b` must be a vector or a matrix, not one number");
    let sides = if b.ndim() == 1 { as_column(b) } else { b.clone() };
    let x = Routine::solve(Linalg::Solve, &precision.widen(a)?, &precision.widen(&sides)?)?;
    let x = precision.round(&x)?;
    let layout = x.layout().permute(0..x.ndim() - usize::from(b.ndim() == 1));
    Ok(x.into_layout(layout))
}

/// The inverse of each matrix. One that is found exactly singular is an error.
#[op]
pub fn inv(a: &Array) -> Result<Array> {
    let (order, precision) = (order(a)?, Precision::of(&[a])?);
    let a = precision.widen(a)?;
    precision.round(&Routine::solve(Linalg::Solve, &a, &identity(order, &a)?)?)
}

/// The inverses, with the identity standing in for the matrices that are flagged.
pub(super) fn inverse_where_regular(a: &Array, is_singular: &Array) -> Result<Array> {
    inv(&where_(is_singular, identity(order(a)?, a)?, a)?)
}

/// The determinant of each matrix. Its gradient is right at singular matrices too.
#[op]
pub fn det(a: &Array) -> Result<Array> {
    let precision = order(a).and(Precision::of(&[a]))?;
    let [det] = Routine::run(Linalg::Det, Vectors::None, &precision.widen(a)?)?;
    precision.round(&det)
}

record! {
    /// What [`slogdet`] gives.
    pub struct Slogdet as "SlogdetResult" {
        /// The determinant over its magnitude, or 0.
        pub sign as "sign": Array,
        /// The natural logarithm of the magnitude.
        pub logabsdet as "logabsdet": Array,
    }
}

/// The sign and the logarithm of each determinant, which stay in range where [`det`] does not.
#[op]
pub fn slogdet(a: &Array) -> Result<Slogdet> {
    let precision = order(a).and(Precision::of(&[a]))?;
    let [sign, log] = Routine::run(Linalg::Slogdet, Vectors::None, &precision.widen(a)?)?;
    Ok(Slogdet { sign: precision.round(&sign)?, logabsdet: precision.round(&log)? })
}

/// The `x` with `tensordot(a, x, x.ndim) == b`, once `axes` of `a` have been moved to the end.
#[op]
pub fn tensorsolve(a: &Array, b: &Array, #[default] axes: Option<Ints>) -> Result<Array> {
    let moved = axes.map_or(Ok(AxisList::new()), |axes| axes.to_axes(a.ndim()))?;
    let a = a.permute((0..a.ndim()).filter(|axis| !moved.contains(axis)).chain(moved.clone()));
    // NumPy slices from `b.ndim - a.ndim`, which counts from the front once it is not negative.
    let unknown = &a.shape()[b.ndim().checked_sub(a.ndim()).unwrap_or(b.ndim()).min(a.ndim())..];
    let count: usize = unknown.iter().product();
    ensure!(
        count.checked_mul(count) == Some(a.size()),
        LinAlg,
        "the shapes {} and {} do not make a square system",
        Tuple(a.shape()),
        Tuple(b.shape())
    );
    solve(&a.reshape([count, count])?, &b.reshape(-1)?)?.reshape(unknown)
}

/// The inverse of `a` as a map from its later axes to its first `ind`. The two groups of axes
/// change places.
#[op]
pub fn tensorinv(a: &Array, #[default(2_usize)] ind: usize) -> Result<Array> {
    ensure!(ind > 0, Value, "`ind` must be 1 or more, not 0");
    let (rows, columns) = a.shape().split_at(ind.min(a.ndim()));
    let matrix = a.reshape([rows, columns].map(|axes| axes.iter().product::<usize>()))?;
    inv(&matrix)?.reshape([columns, rows].concat())
}
