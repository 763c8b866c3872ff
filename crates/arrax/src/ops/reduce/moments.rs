//! Means, variances and standard deviations.

use arrax_base::kernel::{Binary, Reduction};

use super::{Mapping, Over};
use crate::{
    Array, Axes, DType, Result, ensure, op,
    ops::{
        deliver,
        elementwise::{Formula, Term, map},
    },
};

const SUM: Reduction = Reduction::Fold(Binary::Add);

/// The arithmetic mean over some axes, or all, of the elements where `where` is true.
///
/// Booleans and integers give `float64` unless `dtype` is given. The mean of nothing is NaN.
#[op(method)]
pub fn mean(
    a: &Array,
    #[default] axis: Axes,
    #[option] dtype: Option<DType>,
    #[option] out: Option<&Array>,
    #[option(false)] keepdims: bool,
    #[option] where_: Option<&Array>,
) -> Result<Array> {
    deliver(Average::new(a, &axis, keepdims, where_, dtype)?.mean()?, out)
}

macro_rules! spreads {
    ($($(#[doc = $doc:expr])+ $name:ident => $finish:expr;)+) => {$(
        $(#[doc = $doc])+
        ///
        /// The sum of squared distances is divided by the count less `ddof`. `mean` gives the
        /// centre, with the reduced axes kept; only elements where `where` is true count.
        #[op(method)]
        pub fn $name(
            a: &Array,
            #[default] axis: Axes,
            #[option] dtype: Option<DType>,
            #[option] out: Option<&Array>,
            #[option(0.0)] #[alias("correction")] ddof: f64,
            #[option(false)] keepdims: bool,
            #[option] where_: Option<&Array>,
            #[option] mean: Option<&Array>,
        ) -> Result<Array> {
            let average = Average::new(a, &axis, keepdims, where_, dtype)?;
            deliver(average.spread(&axis, mean, ddof, $finish)?, out)
        }
    )+};
}

spreads! {
    /// The variance over some axes, or all. It is real for complex numbers too.
    var => |variance| variance;
    /// The standard deviation over some axes, or all. Its gradient is 0 where it is 0.
    std => |variance| variance.norm_root();
}

/// A sum over some axes of an array, divided by the number of terms.
pub(super) struct Average<'a> {
    array: &'a Array,
    over: Over<'a>,
    mask: Option<&'a Array>,
    skips_nan: bool,
    dtype: DType,
}

impl<'a> Average<'a> {
    fn new(
        array: &'a Array,
        axis: &Axes,
        keepdims: bool,
        mask: Option<&'a Array>,
        dtype: Option<DType>,
    ) -> Result<Self> {
        if mask.is_none() {
            // NumPy lets axis 0 of a 0-d array pass in other reductions, but not here.
            axis.resolve(array.ndim())?;
        }
        let dtype = dtype.unwrap_or(array.dtype().quotient());
        Ok(Self { array, over: Over::new(array, axis, keepdims)?, mask, skips_nan: false, dtype })
    }

    /// An average in which NaN does not count.
    pub fn skipping_nan(
        array: &'a Array,
        axis: &Axes,
        keepdims: bool,
        mask: Option<&'a Array>,
        dtype: Option<DType>,
        out: Option<&Array>,
    ) -> Result<Self> {
        if !array.dtype().is_inexact() {
            return Self::new(array, axis, keepdims, mask, dtype);
        }
        let dtype = dtype.unwrap_or(array.dtype());
        for dtype in [dtype, out.map_or(dtype, Array::dtype)] {
            ensure!(dtype.is_inexact(), Type, "the result may be NaN, which {dtype} cannot hold");
        }
        Ok(Self { array, over: Over::new(array, axis, keepdims)?, mask, skips_nan: true, dtype })
    }

    pub fn mean(&self) -> Result<Array> {
        let formula = Formula::default();
        let values = self.counted(&formula, formula.stored(self.array).cast(self.dtype))?;
        self.of(&formula, values, SUM, 0.0, |mean| mean)
    }

    pub fn spread(
        &self,
        axis: &Axes,
        centre: Option<&Array>,
        ddof: f64,
        finish: Mapping,
    ) -> Result<Array> {
        let working = self.dtype.quotient().promote(if self.array.dtype().is_complex() {
            DType::Complex64
        } else {
            DType::Bool
        });
        let centre = match centre {
            Some(centre) => Some(centre.expand(self.array.shape())?),
            None if self.counts_all() => None,
            None => {
                let over = Over::new(self.array, axis, true)?;
                Some(Self { over, dtype: working, ..*self }.mean()?)
            }
        };
        let formula = Formula::default();
        let values = formula.stored(self.array).cast(working);
        let Some(centre) = &centre else {
            return self.of(&formula, values, Reduction::Spread, ddof, finish);
        };
        // Masking before the square keeps a NaN that does not count out of the gradient too.
        let distance = values - formula.stored(centre).stored_as(values.dtype());
        let distance = self.counted(&formula, distance)?;
        self.of(&formula, (distance * distance.conj()).real(), SUM, ddof, finish)
    }

    fn counts_all(&self) -> bool {
        self.mask.is_none() && !self.skips_nan
    }

    /// The terms, with 0 for each element that does not count.
    fn counted<'f>(&self, formula: &'f Formula<'a>, mut terms: Term<'f>) -> Result<Term<'f>> {
        if let Some(mask) = self.mask {
            terms = self.over.mask(formula, mask)?.select(terms, 0);
        }
        if self.skips_nan {
            terms = terms.unless(formula.input(self.array).is_nan(), 0);
        }
        Ok(terms)
    }

    /// Reduces terms that have been [counted](Self::counted), and divides.
    fn of(
        &self,
        formula: &Formula<'a>,
        terms: Term<'_>,
        reduction: Reduction,
        ddof: f64,
        finish: Mapping,
    ) -> Result<Array> {
        let reduction = if reduction == SUM {
            Reduction::Fold(Binary::Add.on(terms.dtype()))
        } else {
            reduction
        };
        let total_dtype = reduction.result(terms.dtype());
        let dtype = if total_dtype.is_complex() { self.dtype } else { self.dtype.real() };
        let working = total_dtype.quotient();
        if self.counts_all() {
            let divisor = (self.over.count() as f64 - ddof).max(0.0);
            return self.over.reduce(formula, terms, reduction, Some(0.into()), &|total| {
                finish(divide_parts(
                    total.cast(working),
                    total.cast(working.real()).constant(divisor),
                ))
                .stored_as(dtype)
            });
        }
        let totals = self.over.reduce(formula, terms, reduction, Some(0.into()), &|total| total)?;
        let counting = Formula::default();
        let ones = self.counted(&counting, counting.constant(1, DType::Int64))?;
        let counts = self.over.reduce(&counting, ones, SUM, Some(0.into()), &|count| count)?;
        map([&totals, &counts], dtype, |[total, count]| {
            let divisor = count.cast(working.real()) - ddof;
            let nothing = if self.skips_nan { f64::NAN } else { 0.0 };
            finish(divide_parts(total.cast(working), divisor.unless(divisor.le(0), nothing)))
        })
    }
}

/// Divides by a real number, so that an infinite part of a complex one does not spoil the other.
fn divide_parts<'e>(total: Term<'e>, divisor: Term<'e>) -> Term<'e> {
    match total.dtype().is_complex() {
        true => (total.real() / divisor).binary(Binary::Complex, total.imag() / divisor),
        false => total / divisor,
    }
}
