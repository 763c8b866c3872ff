//! Norms and condition numbers. The gradient of a norm at zero is zero.

use arrax_base::{
    Tuple,
    kernel::{Binary, Reduction},
};

use super::{
    decompose::svdvals,
    matrices::{Precision, as_matrix, extents, order},
    solve::{inverse_where_regular, slogdet},
};
use crate::{
    Array, Axes, Ints, Result, absolute, bail, ensure, op,
    ops::{
        elementwise::{Formula, Term, map},
        reduce::Over,
    },
    table::{FromValue, IntoValue, Value, choose},
};

/// Which norm to take.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Norm {
    /// For vectors the p-norm, of any order. For matrices the norm that it induces, of order 1, 2
    /// or infinity; the negatives of those take the least where the norm takes the greatest.
    Of(f64),
    /// The root of the sum of a matrix's squares: "fro".
    Frobenius,
    /// The sum of a matrix's singular values: "nuc".
    Nuclear,
}

impl<T: Into<f64>> From<T> for Norm {
    fn from(order: T) -> Self {
        Self::Of(order.into())
    }
}

impl FromValue<'_> for Norm {
    fn from_value(value: &mut Value) -> Result<Self> {
        let names = [("fro", Self::Frobenius), ("f", Self::Frobenius), ("nuc", Self::Nuclear)];
        match value {
            Value::Text(_) => choose(value, &names),
            order => f64::from_value(order).map(Self::Of),
        }
    }

    fn hint() -> String {
        "float | str".into()
    }
}

impl IntoValue for Norm {
    fn into_value(self) -> Value {
        match self {
            Self::Of(order) => order.into_value(),
            Self::Frobenius => "fro".into_value(),
            Self::Nuclear => "nuc".into_value(),
        }
    }

    fn hint() -> String {
        "float | str".into()
    }
}

/// The norm of vectors along one axis, or of matrices along two.
///
/// `ord` is as for [`vector_norm`] or [`matrix_norm`], and by default the root of the sum of
/// squares. Without `axis` the array is one vector or one matrix, or has any shape for that default.
#[op]
pub fn norm(
    x: &Array,
    #[option] ord: Option<Norm>,
    #[option] axis: Axes,
    #[option(false)] keepdims: bool,
) -> Result<Array> {
    let count = axis.0.as_ref().map_or(x.ndim(), |axes| axes.len());
    match (ord, count) {
        (None, _) if axis.0.is_none() => of_vectors(x, 2.0, &axis, keepdims),
        (None, 1 | 2) => of_vectors(x, 2.0, &axis.resolve(x.ndim())?.into(), keepdims),
        (Some(Norm::Of(order)), 1) => {
            of_vectors(x, order, &axis.resolve(x.ndim())?.into(), keepdims)
        }
        (Some(ord), 1) => bail!(Value, "vectors have no {ord:?} norm"),
        (Some(ord), 2) => of_matrices(x, ord, &axis, keepdims),
        _ => bail!(Value, "a norm runs over one axis or two, not {count} of {}", Tuple(x.shape())),
    }
}

/// The `ord`-norm over some axes, or all: `sum(abs(x) ** ord) ** (1 / ord)`.
///
/// An infinite order gives the greatest or the least magnitude, and 0 counts what is not zero.
#[op]
pub fn vector_norm(
    x: &Array,
    #[option] axis: Axes,
    #[option(false)] keepdims: bool,
    #[option(2.0)] ord: f64,
) -> Result<Array> {
    of_vectors(x, ord, &axis, keepdims)
}

/// The norm of each matrix.
///
/// `ord` is "fro" for the root of the sum of squares, "nuc" for the sum of the singular values, 2
/// for the greatest of those, and 1 or infinity for the greatest sum of magnitudes in a column or
/// a row. A negative order takes the least instead.
#[op]
pub fn matrix_norm(
    x: &Array,
    #[option(false)] keepdims: bool,
    #[option(Norm::Frobenius)] ord: Norm,
) -> Result<Array> {
    of_matrices(x, ord, &[-2, -1].into(), keepdims)
}

/// The condition number of each matrix: its norm of order `p` times that of its inverse.
///
/// By default, and for 2 and -2, it is a ratio of singular values, and any shape will do. It is
/// infinite for a singular matrix.
#[op]
pub fn cond(x: &Array, #[option] p: Option<Norm>) -> Result<Array> {
    extents(x)?;
    let is_empty = x.shape()[x.ndim() - 2..].contains(&0);
    ensure!(!is_empty, LinAlg, "the shape {} has no condition number", Tuple(x.shape()));
    let (p, precision) = (p.unwrap_or(Norm::Of(2.0)), Precision::of(&[x])?);
    let x = precision.widen(x)?;
    let ratio = if let Norm::Of(order @ (2.0 | -2.0)) = p {
        let s = svdvals(&x)?;
        let end = |index| s.select(s.ndim() - 1, index);
        let (first, last) = (end(0), end(s.shape()[s.ndim() - 1] - 1));
        if order > 0.0 { first / last } else { last / first }?
    } else {
        let is_singular = crate::equal(order(&x).and_then(|_| slogdet(&x))?.sign, 0)?;
        let inverse = inverse_where_regular(&x, &as_matrix(&is_singular))?;
        let size = |x| matrix_norm_with(x).ord(p).run();
        crate::where_(&is_singular, f64::NAN, (size(&x)? * size(&inverse)?)?)?
    };
    let has_nan = crate::isnan(&x)?.any([-2, -1])?;
    precision.round(&map([&ratio, &has_nan], ratio.dtype(), |[ratio, has_nan]| {
        ratio.unless(ratio.is_nan() & !has_nan, f64::INFINITY)
    })?)
}

fn of_vectors(x: &Array, order: f64, axes: &Axes, keepdims: bool) -> Result<Array> {
    let (over, formula) = (Over::new(x, axes, keepdims)?, Formula::default());
    let (dtype, zero) = (x.dtype().quotient(), Some(0.into()));
    let z = formula.stored(x).cast(dtype);
    let (terms, fold, identity) = match order {
        f64::INFINITY => (z.abs(), Binary::Maximum, zero),
        f64::NEG_INFINITY => (z.abs(), Binary::Minimum, None),
        0.0 => (z.ne(0).cast(dtype.real()), Binary::Add, zero),
        1.0 => (z.abs(), Binary::Add, zero),
        2.0 if dtype.is_complex() => (z.real().square() + z.imag().square(), Binary::Add, zero),
        2.0 => (z.square(), Binary::Add, zero),
        _ => (flat_power(z.abs(), order), Binary::Add, zero),
    };
    let norms = over.reduce(&formula, terms, Reduction::Fold(fold), identity, &|total| {
        let norm = match order {
            f64::INFINITY | f64::NEG_INFINITY | 0.0 | 1.0 => total,
            2.0 => total.norm_root(),
            _ => flat_power(total, order.recip()),
        };
        norm.stored_as(dtype.real())
    })?;
    Ok(norms.into_scalar())
}

/// A power whose derivative at 0 is 0.
fn flat_power(base: Term<'_>, exponent: f64) -> Term<'_> {
    let is_zero = base.eq(0);
    base.unless(is_zero, 1).pow(exponent).unless(is_zero, 0_f64.powf(exponent))
}

fn of_matrices(x: &Array, ord: Norm, axes: &Axes, keepdims: bool) -> Result<Array> {
    let pair = axes.resolve(x.ndim())?;
    let x = x.permute((0..x.ndim()).filter(|axis| !pair.contains(axis)).chain(pair.clone()));
    let extreme = |sizes: Array, order: f64| match order > 0.0 {
        true => sizes.max_with(-1).initial(0).run(),
        false => sizes.min(-1),
    };
    let sums = |axis: isize| of_vectors(&x, 1.0, &axis.into(), false);
    // The magnitude changes no singular value, but gives one of zero a gradient of zero.
    let singular_values = || absolute(svdvals(&x)?);
    let norms = match ord {
        Norm::Frobenius => of_vectors(&x, 2.0, &[-2, -1].into(), false),
        Norm::Nuclear => singular_values()?.sum(-1),
        Norm::Of(order) => match order.abs() {
            1.0 => extreme(sums(-2)?, order),
            2.0 => extreme(singular_values()?, order),
            f64::INFINITY => extreme(sums(-1)?, order),
            _ => bail!(Value, "matrices have no norm of order {order}"),
        },
    }?;
    if keepdims { crate::expand_dims(&norms, Ints::from(pair)) } else { Ok(norms) }
}
