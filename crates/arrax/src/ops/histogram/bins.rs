//! The ways to ask for bins, and the edges that they give.

use arrax_base::Tuple;

use super::BinEstimator;
use crate::{
    Array, DType, Result, ensure, error,
    ops::elementwise::map,
    table::{FromValue, Value},
};

/// The bins along one axis.
#[derive(Clone, Debug)]
pub enum Bins {
    /// This many, of equal width.
    Count(usize),
    /// As many, of equal width, as a rule finds right for the data.
    Estimated(BinEstimator),
    /// Those between these edges, which do not fall.
    Edges(Array),
}

impl Bins {
    /// The edges for a vector of values. Without a `range` even bins span the values.
    pub(super) fn edges(&self, values: &Array, range: Option<(f64, f64)>) -> Result<Array> {
        check_real(values)?;
        let ([low, high], count) = match self {
            Self::Edges(edges) => return checked(edges)?.to_device(values.device()),
            Self::Count(count) => (ends(values, range)?, *count),
            Self::Estimated(estimator) => {
                let ends = ends(values, range)?;
                let count = estimator.count(values, &ends)?;
                (ends, count)
            }
        };
        ensure!(count > 0, Value, "there must be at least one bin");
        Ok(crate::linspace(low, high, count.saturating_add(1))?.first)
    }
}

pub(super) fn check_real(values: &Array) -> Result<()> {
    ensure!(!values.dtype().is_complex(), Type, "numbers of {} have no bins", values.dtype());
    Ok(())
}

fn checked(edges: &Array) -> Result<Array> {
    check_real(edges)?;
    ensure!(
        edges.ndim() == 1 && edges.size() > 0,
        Value,
        "edges must be a vector that is not empty, not of shape {}",
        Tuple(edges.shape())
    );
    let [left, right] = edges.neighbours(0);
    crate::greater(left, right)?
        .forbid([edges], |[edges]| error!(Value, "the edges {edges} fall"))?;
    Ok(edges.clone())
}

/// The outer edges, which are moved apart if they are equal.
fn ends(values: &Array, range: Option<(f64, f64)>) -> Result<[Array; 2]> {
    let number = |end: f64| Array::from_scalar(end.into(), DType::Float64, values.device());
    let (low, high) = match range.or((values.size() == 0).then_some((0.0, 1.0))) {
        Some((low, high)) => (number(low)?, number(high)?),
        None => (values.min(..)?, values.max(..)?),
    };
    let dtype = low.dtype().quotient();
    let is_invalid = map([&low, &high], DType::Bool, |ends| {
        let [low, high] = ends.map(|end| end.cast(dtype));
        !(low.gt(f64::NEG_INFINITY) & low.le(high) & high.lt(f64::INFINITY))
    })?;
    is_invalid.forbid([&low, &high], |[low, high]| {
        error!(Value, "bins cannot run from {low} to {high}")
    })?;
    let moved = |end: &Array, margin: f64| {
        map([end, &low, &high], dtype, |[end, low, high]| {
            end.cast(dtype).unless(low.eq(high), end.cast(dtype) + margin)
        })
    };
    Ok([moved(&low, -0.5)?, moved(&high, 0.5)?])
}

/// The bins along each axis of a grid.
#[derive(Clone, Debug)]
pub enum GridBins {
    /// This many along every axis.
    Count(usize),
    /// An array with a count, or a row of edges, for each axis.
    Listed(Array),
    /// The bins of each axis.
    Each(Vec<Bins>),
}

impl GridBins {
    pub(super) fn per_axis(self, rank: usize) -> Result<Vec<Bins>> {
        let bins = match self {
            Self::Count(count) => vec![Bins::Count(count); rank],
            Self::Listed(array) => Vec::from_value(&mut Value::Array(array))?,
            Self::Each(bins) => bins,
        };
        ensure!(bins.len() == rank, Value, "bins for {} axes do not fit {rank}", bins.len());
        Ok(bins)
    }
}

macro_rules! conversions {
    ($($source:ty => $target:ident = |$value:ident| $convert:expr;)+) => {$(
        impl From<$source> for $target {
            fn from($value: $source) -> Self {
                $convert
            }
        }
    )+};
}

conversions! {
    usize => Bins = |count| Self::Count(count);
    i32 => Bins = |count| Self::Count(count.try_into().unwrap_or(0));
    BinEstimator => Bins = |estimator| Self::Estimated(estimator);
    &Array => Bins = |edges| Self::Edges(edges.clone());
    usize => GridBins = |count| Self::Count(count);
    i32 => GridBins = |count| Self::Count(count.try_into().unwrap_or(0));
}

impl<T: Into<Bins>, const N: usize> From<[T; N]> for GridBins {
    fn from(bins: [T; N]) -> Self {
        Self::Each(bins.map(T::into).into())
    }
}

fn is_sequence(value: &Value) -> bool {
    match value {
        Value::Array(array) => array.ndim() > 0,
        other => matches!(other, Value::List(_) | Value::Tuple(_)),
    }
}

impl FromValue<'_> for Bins {
    fn from_value(value: &mut Value) -> Result<Self> {
        match value {
            Value::Text(_) => BinEstimator::from_value(value).map(Self::Estimated),
            _ if is_sequence(value) => value.to_array(None).map(Self::Edges),
            _ => usize::from_value(value).map(Self::Count),
        }
    }

    fn hint() -> String {
        "ArrayLike | str".into()
    }
}

impl FromValue<'_> for GridBins {
    fn from_value(value: &mut Value) -> Result<Self> {
        if value.items().is_some_and(|items| items.iter().any(is_sequence)) {
            Vec::from_value(value).map(Self::Each)
        } else if is_sequence(value) {
            value.to_array(None).map(Self::Listed)
        } else {
            usize::from_value(value).map(Self::Count)
        }
    }

    fn hint() -> String {
        "ArrayLike | Sequence[ArrayLike]".into()
    }
}
