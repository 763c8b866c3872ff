//! Means, variances and standard deviations.

use arrax_base::kernel::{Binary, Reduction};

use super::Over;
use crate::{
    Array, Axes, DType, Result, op,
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
    let average = Average::new(a, &axis, keepdims, where_, dtype)?;
    let formula = Formula::default();
    deliver(
        average.of(&formula, formula.stored(a).cast(average.dtype), SUM, 0.0, |mean| mean)?,
        out,
    )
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

type Finish = for<'e> fn(Term<'e>) -> Term<'e>;

/// A sum over some axes of an array, divided by the number of terms.
struct Average<'a> {
    array: &'a Array,
    over: Over<'a>,
    mask: Option<&'a Array>,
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
        Ok(Self { array, over: Over::new(array, axis, keepdims)?, mask, dtype })
    }

    fn spread(
        &self,
        axis: &Axes,
        centre: Option<&Array>,
        ddof: f64,
        finish: Finish,
    ) -> Result<Array> {
        let working = self.dtype.quotient().promote(if self.array.dtype().is_complex() {
            DType::Complex64
        } else {
            DType::Bool
        });
        let centre = match (centre, self.mask) {
            (None, None) => None,
            (Some(centre), _) => Some(centre.expand(self.array.shape())?),
            (None, Some(mask)) => Some(
                mean_with(self.array, axis.clone())
                    .where_(mask)
                    .dtype(working)
                    .keepdims(true)
                    .run()?,
            ),
        };
        let formula = Formula::default();
        let values = formula.stored(self.array).cast(working);
        let Some(centre) = &centre else {
            return self.of(&formula, values, Reduction::Spread, ddof, finish);
        };
        let distance = values - formula.stored(centre).stored_as(values.dtype());
        self.of(&formula, (distance * distance.conj()).real(), SUM, ddof, finish)
    }

    fn of(
        &self,
        formula: &Formula<'a>,
        terms: Term<'_>,
        reduction: Reduction,
        ddof: f64,
        finish: Finish,
    ) -> Result<Array> {
        let reduction = if reduction == SUM {
            Reduction::Fold(Binary::Add.on(terms.dtype()))
        } else {
            reduction
        };
        let total_dtype = reduction.result(terms.dtype());
        let dtype = if total_dtype.is_complex() { self.dtype } else { self.dtype.real() };
        let working = total_dtype.quotient();
        let Some(mask) = self.mask else {
            let divisor = (self.over.count() as f64 - ddof).max(0.0);
            return self.over.reduce(formula, terms, reduction, Some(0.into()), &|total| {
                finish(divide_parts(
                    total.cast(working),
                    total.cast(working.real()).constant(divisor),
                ))
                .stored_as(dtype)
            });
        };
        let terms = self.over.mask(formula, mask)?.select(terms, 0);
        let totals = self.over.reduce(formula, terms, reduction, Some(0.into()), &|total| total)?;
        let counting = Formula::default();
        let ones = self.over.mask(&counting, mask)?.cast(DType::Int64);
        let counts = self.over.reduce(&counting, ones, SUM, Some(0.into()), &|count| count)?;
        map([&totals, &counts], dtype, |[total, count]| {
            finish(divide_parts(total.cast(working), (count.cast(working.real()) - ddof).max(0)))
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
