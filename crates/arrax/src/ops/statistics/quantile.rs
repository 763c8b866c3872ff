//! Medians and quantiles. The gradient goes to the elements that each result is made of.

use arrax_base::{
    Shape,
    kernel::{Binary, Reduction},
    layout::AxisList,
};

use super::{QuantileMethod, aligned_weights};
use crate::{
    Array, Axes, DType, Ints, Operand, Result, ensure, error, op,
    ops::{
        deliver,
        elementwise::{Formula, Term, map},
        partition::Partition,
        reduce::Over,
    },
};

/// With more ranks than this to find, the lanes are sorted.
const MOST_SELECTED: usize = 64;

macro_rules! medians {
    ($($(#[doc = $doc:expr])+ $name:ident: $skips_nan:literal;)+) => {$(
        $(#[doc = $doc])+
        ///
        /// Booleans and integers give `float64`, and the median of nothing is NaN. The input is
        /// left as it is, even where `overwrite_input` allows otherwise.
        #[op]
        pub fn $name(
            a: &Array,
            #[default] axis: Axes,
            #[option] out: Option<&Array>,
            #[option(false)] overwrite_input: bool,
            #[option(false)] keepdims: bool,
        ) -> Result<Array> {
            _ = overwrite_input;
            let samples = Samples::new(a, &axis, $skips_nan)?;
            deliver(samples.shaped(samples.medians()?, &[], keepdims)?, out)
        }
    )+};
}

medians! {
    /// The middle element over some axes, or all, or the mean of the middle two. NaN wins.
    median: false;
    /// The [`median`] of the elements that are not NaN.
    nanmedian: true;
}

macro_rules! quantiles {
    ($($(#[doc = $doc:expr])+ $name:ident: $whole:literal, $skips_nan:literal;)+) => {$(
        $(#[doc = $doc])+
        ///
        /// The axes of `q` come first in the result. `method` says what to give between two
        /// elements. `weights`, with the shape of the array or of the named axes, need the method
        /// "inverted_cdf". The input is left as it is, even where `overwrite_input` allows otherwise.
        #[op]
        pub fn $name(
            a: &Array,
            q: Operand<'_>,
            #[default] axis: Axes,
            #[option] out: Option<&Array>,
            #[option(false)] overwrite_input: bool,
            #[option(QuantileMethod::Linear)] method: QuantileMethod,
            #[option(false)] keepdims: bool,
            #[option] weights: Option<&Array>,
        ) -> Result<Array> {
            _ = overwrite_input;
            let request = Request::new(a, &q, $whole, method)?;
            let samples = Samples::new(a, &axis, $skips_nan)?;
            let found = match weights {
                Some(weights) => samples.weighted_quantiles(&request, &aligned_weights(weights, a, &axis)?)?,
                None => samples.quantiles(&request)?,
            };
            deliver(samples.shaped(found, q.shape(), keepdims)?, out)
        }
    )+};
}

quantiles! {
    /// The value that a share `q` of the elements lies below, over some axes or all. NaN wins.
    quantile: 1, false;
    /// The [`quantile`] for `q` in percent.
    percentile: 100, false;
    /// The [`quantile`] of the elements that are not NaN.
    nanquantile: 1, true;
    /// The [`percentile`] of the elements that are not NaN.
    nanpercentile: 100, true;
}

/// The quantiles that are wanted of each sample.
struct Request {
    /// A vector of numbers from 0 to 1.
    shares: Array,
    method: QuantileMethod,
    /// The dtype of the results.
    dtype: DType,
}

impl Request {
    /// `q` runs from 0 to `whole`.
    fn new(a: &Array, q: &Operand<'_>, whole: i32, method: QuantileMethod) -> Result<Self> {
        let common = a.dtype().promote(q.dtype());
        ensure!(!common.is_complex(), Type, "numbers of {common} have no quantiles");
        let given = q.to_array(q.dtype().quotient(), a.device())?.to_device(a.device())?;
        let shares = map([&given.ravel()?], given.dtype().computed(), |[q]| q / whole)?;
        let is_outside = map([&shares], DType::Bool, |[q]| !(q.ge(0) & q.le(1)))?;
        is_outside.forbid([&given], move |[given]| {
            error!(Value, "`q` must be from 0 to {whole}, not {given}")
        })?;

        let names_ends = method == QuantileMethod::Linear && whole == 1 && !q.dtype().is_inexact();
        let method = if names_ends { QuantileMethod::Lower } else { method };
        ensure!(
            method.is_discrete() || !a.dtype().is_bool(),
            Type,
            "booleans cannot be interpolated"
        );
        let dtype = match q {
            _ if method.is_discrete() => a.dtype(),
            Operand::Scalar(_) => a.dtype().quotient(),
            Operand::Array(number) if number.is_weak() => a.dtype().quotient(),
            Operand::Array(_) => a.dtype().promote(given.dtype()),
        };
        Ok(Self { shares, method, dtype })
    }
}

/// An array as a matrix with a row for each sample. Its statistics have a row for each as well.
struct Samples<'a> {
    shape: &'a [usize],
    axes: AxisList,
    rows: Array,
    /// A column with the number of elements in each row that are not NaN, or one for all rows.
    numbers: Array,
    skips_nan: bool,
}

impl<'a> Samples<'a> {
    fn new(a: &'a Array, axis: &Axes, skips_nan: bool) -> Result<Self> {
        let axes = axis.resolve(a.ndim())?;
        let rows = as_rows(a, &axes)?;
        let numbers = if a.dtype().is_inexact() {
            let (values, formula) = (rows.detach(), Formula::default());
            let is_number = (!formula.input(&values).is_nan()).cast(DType::Int64);
            let (over, sum) = (Over::new(&values, &1.into(), true)?, Reduction::Fold(Binary::Add));
            over.reduce(&formula, is_number, sum, Some(0.into()), &|count| count)?
        } else {
            length_of(&rows)?
        };
        Ok(Self { shape: a.shape(), axes, rows, numbers, skips_nan })
    }

    fn length(&self) -> usize {
        self.rows.shape()[1]
    }

    /// How many elements of each row take part.
    fn sizes(&self) -> Result<Array> {
        if self.skips_nan { Ok(self.numbers.clone()) } else { length_of(&self.rows) }
    }

    fn medians(&self) -> Result<Array> {
        let (sizes, dtype) = (self.sizes()?, self.rows.dtype().quotient());
        if self.length() == 0 {
            return self.undefined(1, dtype);
        }
        let half = |less: i32| {
            map([&sizes], DType::Int64, |[size]| (size - less).max(0).binary(Binary::ShiftRight, 1))
        };
        let [lower, upper] = self.at_ranks([half(1)?, half(0)?])?;
        map([&lower, &upper, &sizes, &self.numbers], dtype, |[lower, upper, size, numbers]| {
            let (lower, upper) = (lower.cast(dtype), upper.cast(dtype));
            self.or_nan(((lower + upper) * 0.5).unless((size & 1).truth(), lower), numbers)
        })
    }

    fn quantiles(&self, request: &Request) -> Result<Array> {
        let Request { shares, method, dtype } = request;
        if self.length() == 0 {
            ensure!(self.skips_nan, Index, "an empty sample has no quantiles");
            return self.undefined(shares.size(), dtype.quotient());
        }
        let sizes = self.sizes()?;
        let places = map([&sizes, shares], shares.dtype(), |[size, share]| {
            method.place(size.cast(share.dtype()), share)
        })?;
        let ranks = |step: i32| {
            map([&places, &sizes], DType::Int64, |[place, size]| {
                (place.floor().cast(DType::Int64) + step).min(size - 1).max(0)
            })
        };
        if method.is_discrete() {
            let [found] = self.at_ranks([ranks(0)?])?;
            return map([&found, &self.numbers], *dtype, |[x, numbers]| self.or_nan(x, numbers));
        }
        let [lower, upper] = self.at_ranks([ranks(0)?, ranks(1)?])?;
        map([&lower, &upper, &places, &self.numbers], *dtype, |[lower, upper, place, numbers]| {
            // As in NumPy, the gap between floats has their own precision.
            let own = if lower.dtype().is_inexact() { lower.dtype() } else { *dtype };
            let gap = (upper.cast(own) - lower.cast(own)).cast(*dtype);
            let (lower, upper) = (lower.cast(*dtype), upper.cast(*dtype));
            let way = (place - place.floor()).cast(gap.dtype());
            // Starting from the nearer end keeps the result monotonic, and exact at both.
            self.or_nan(way.lt(0.5).select(lower + gap * way, upper - gap * (1.0 - way)), numbers)
        })
    }

    fn weighted_quantiles(&self, request: &Request, weights: &Array) -> Result<Array> {
        let Request { shares, method, dtype } = request;
        let is_supported = *method == QuantileMethod::InvertedCdf;
        ensure!(is_supported, Value, "`weights` need the method \"inverted_cdf\"");
        ensure!(
            !weights.dtype().is_complex(),
            Type,
            "weights must be real, not {}",
            weights.dtype()
        );
        crate::less(weights, 0)?.forbid([], |[]| error!(Value, "weights cannot be negative"))?;
        if self.length() == 0 {
            return self.quantiles(request);
        }
        let order = self.rows.argsort(1)?;
        let in_order = |rows: &Array| crate::take_along_axis(rows, &order, 1);
        let sorted = in_order(&self.rows)?;
        let weights = in_order(&as_rows(&weights.detach().expand(self.shape)?, &self.axes)?)?;
        let running = map([&weights, &sorted.detach()], DType::Float64, |[weight, x]| {
            if self.skips_nan { weight.unless(x.is_nan(), 0) } else { weight }
        })?
        .cumsum(1)?;
        let (totals, sizes) = (running.narrow(1, self.length() - 1, 1), self.sizes()?);
        let is_invalid = map([&totals, &sizes], DType::Bool, |[total, size]| {
            size.gt(0) & !(total.gt(0) & total.lt(f64::INFINITY))
        })?;
        is_invalid.forbid([], |[]| error!(Value, "weights must have a finite, positive sum"))?;

        // A binary search in all rows at once. Leading elements without weight are passed over.
        let zeros = crate::zeros_with([self.rows.shape()[0], shares.size()], DType::Int64);
        let mut ranks = zeros.device(sorted.device()).run()?;
        let mut choices = self.length();
        while choices > 1 {
            let half = choices / 2;
            let reached = crate::take_along_axis(&running, &(&ranks + (half - 1))?, 1)?;
            ranks =
                map([&ranks, &reached, &totals, shares], DType::Int64, |[rank, sum, total, q]| {
                    rank.unless((sum / total).cast(q.dtype()).lt(q) | sum.eq(0), rank + half)
                })?;
            choices -= half;
        }
        let found = crate::take_along_axis(&sorted, &ranks, 1)?;
        map([&found, &self.numbers], *dtype, |[x, numbers]| self.or_nan(x, numbers))
    }

    /// What each row would hold at some ranks if it were sorted.
    fn at_ranks<const N: usize>(&self, ranks: [Array; N]) -> Result<[Array; N]> {
        let known = ranks
            .iter()
            .map(|ranks| ranks.all_members().filter(|all| all.size() * N <= MOST_SELECTED));
        let settled = match known.collect::<Option<Vec<_>>>() {
            Some(known) => {
                let mut kth = Ints::default();
                for ranks in known {
                    kth.0.extend(ranks.to_vec::<i64>()?.into_iter().map(|rank| rank as isize));
                }
                Partition::checked(&self.rows, 1, &kth)?.values(&self.rows)?
            }
            None => crate::sort(&self.rows, 1)?,
        };
        let mut found = ranks;
        for ranks in &mut found {
            *ranks = crate::take_along_axis(&settled, ranks, 1)?;
        }
        Ok(found)
    }

    /// A statistic, or NaN if that was in its row and is not skipped.
    fn or_nan<'e>(&self, statistic: Term<'e>, numbers: Term<'e>) -> Term<'e> {
        match self.rows.dtype().is_inexact() && !self.skips_nan {
            true => statistic.unless(numbers.lt(self.length()), f64::NAN),
            false => statistic,
        }
    }

    fn undefined(&self, columns: usize, dtype: DType) -> Result<Array> {
        let shape = [self.rows.shape()[0], columns];
        crate::full_with(shape, f64::NAN, dtype).device(self.rows.device()).run()
    }

    /// Statistics with the `leading` axes for their columns, followed by the array's own.
    fn shaped(&self, statistics: Array, leading: &[usize], keepdims: bool) -> Result<Array> {
        let own = self.shape.iter().enumerate().filter_map(|(axis, &extent)| {
            if self.axes.contains(&axis) { keepdims.then_some(1) } else { Some(extent) }
        });
        let shape: Shape = leading.iter().copied().chain(own).collect();
        statistics.t().reshape(shape)?.copy()
    }
}

/// A matrix whose rows run over `axes`.
fn as_rows(a: &Array, axes: &[usize]) -> Result<Array> {
    let (along, across): (AxisList, AxisList) = (0..a.ndim()).partition(|axis| axes.contains(axis));
    let size = |axes: &AxisList| axes.iter().map(|&axis| a.shape()[axis]).product::<usize>();
    let shape = [size(&across), size(&along)];
    a.permute(across.into_iter().chain(along)).reshape(shape)
}

fn length_of(rows: &Array) -> Result<Array> {
    crate::full_with([1, 1], rows.shape()[1], DType::Int64).device(rows.device()).run()
}
