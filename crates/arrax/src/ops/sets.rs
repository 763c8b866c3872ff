//! Arrays as sets of their elements. NaN is in no set.

use super::{
    elementwise::{Formula, map},
    unique::Runs,
};
use crate::{Array, DType, Result, Results, ensure, op, s, table::keywords};

/// Up to this many members are compared one by one, in a single pass.
const FEW_MEMBERS: usize = 8;

/// A table pays while it has no more than this many entries for each element and member.
const ENTRIES_PER_VALUE: usize = 6;

keywords! {
    /// How [`isin`] looks elements up. Both give the same result.
    pub enum Lookup {
        /// By searching the sorted members.
        Sort = "sort",
        /// In a table with an entry for each integer from the least member to the greatest.
        Table = "table",
    }
}

/// Whether each element is among `test_elements`, or with `invert` is not.
///
/// Without `kind` the lookup that suits the data is chosen. None needs `assume_unique`.
///
/// ```
/// # use arrax::prelude::*;
/// assert_eq!(isin(&array![1, 2, 3], &array![3, 1])?, array![true, false, true]);
/// # Ok::<(), arrax::Error>(())
/// ```
#[op]
pub fn isin(
    element: &Array,
    test_elements: &Array,
    #[option(false)] assume_unique: bool,
    #[option(false)] invert: bool,
    #[option] kind: Option<Lookup>,
) -> Result<Array> {
    _ = assume_unique;
    let elements = element.detach();
    let members = test_elements.detach().ravel()?.to_device(elements.device())?;
    let are_integers = !elements.dtype().is_inexact() && !members.dtype().is_inexact();
    ensure!(
        are_integers || kind != Some(Lookup::Table),
        Value,
        "a table needs integers, not {} and {}",
        elements.dtype(),
        members.dtype()
    );
    let common = elements.dtype().promote(members.dtype());
    let found = if members.size() == 0 {
        crate::zeros_like_with(&elements).dtype(DType::Bool).run()?
    } else if are_integers && common.is_inexact() {
        // No dtype holds both. A search with wrapped elements finds the only member that can match.
        by_search(&elements, &members, members.dtype())?
    } else if kind.is_none() && members.size() <= FEW_MEMBERS {
        by_comparison(&elements, &members, common)?
    } else if are_integers && let Some(table) = Table::new(&members, elements.size(), kind)? {
        table.look_up(&elements)?
    } else {
        by_search(&elements, &members, common)?
    };
    let found = if invert { (!found)? } else { found };
    // NumPy gives an array even for one element.
    if found.is_scalar() { found.copy() } else { Ok(found) }
}

fn by_comparison(elements: &Array, members: &Array, dtype: DType) -> Result<Array> {
    let members: Vec<_> = (0..members.size()).map(|at| members.select(0, at)).collect();
    let formula = Formula::default();
    let element = formula.stored(elements).cast(dtype);
    let matches = |member| element.eq(formula.stored(member).cast(dtype));
    let found = members[1..].iter().fold(matches(&members[0]), |found, at| found | matches(at));
    formula.evaluate(found)
}

fn by_search(elements: &Array, members: &Array, dtype: DType) -> Result<Array> {
    let sorted = crate::sort(&members.cast(dtype)?, 0)?;
    // Leaving the last member out of the search keeps every place within the members.
    let places = sorted.narrow(0, 0, sorted.size() - 1).searchsorted(elements.cast(dtype)?)?;
    crate::equal(elements, sorted.get(s![places])?)
}

/// Whether each integer from `least` on is a member. The last entry stands for all others.
struct Table {
    least: i128,
    entries: Array,
}

impl Table {
    /// The table for `lookups` elements, if it is asked for or pays.
    fn new(members: &Array, lookups: usize, kind: Option<Lookup>) -> Result<Option<Self>> {
        let Some(all) =
            members.all_members().filter(|all| all.size() > 0 && kind != Some(Lookup::Sort))
        else {
            return Ok(None);
        };
        let least = all.min(..)?.to_scalar()?.to_i128();
        let size =
            usize::try_from(all.max(..)?.to_scalar()?.to_i128() - least + 2).unwrap_or(usize::MAX);
        if kind.is_none() && size / ENTRIES_PER_VALUE > lookups + members.size() {
            return Ok(None);
        }
        let entries = crate::zeros_with(size, DType::Bool).device(members.device()).run()?;
        let table = Self { least, entries };
        table.entries.set(s![table.slots(members)?], true)?;
        Ok(Some(table))
    }

    fn look_up(&self, elements: &Array) -> Result<Array> {
        self.entries.get(s![self.slots(elements)?])
    }

    fn slots(&self, values: &Array) -> Result<Array> {
        // Values below the least wrap around to beyond the greatest.
        map([values], DType::Int64, |[value]| {
            (value.cast(DType::UInt64) - self.least as u64).min(self.entries.size() - 1)
        })
    }
}

/// The distinct elements that are in both arrays, in order.
///
/// `return_indices` also asks for where each first occurs in either flattened array. The result
/// does not rest on `assume_unique`.
#[op]
pub fn intersect1d(
    ar1: &Array,
    ar2: &Array,
    #[option(false)] assume_unique: bool,
    #[option(false)] return_indices: bool,
) -> Result<Results> {
    _ = assume_unique;
    let dtype = ar1.dtype().promote(ar2.dtype());
    let runs = |x: &Array| Runs::of_elements(&x.cast(dtype)?, true, return_indices);
    let (first, second) = (runs(ar1)?, runs(ar2)?);
    let (candidates, members) = (first.values()?, second.values()?);
    let is_shared = isin(&candidates, &members)?;
    let shared = candidates.get(s![&is_shared])?;
    if !return_indices {
        return Ok(shared.into());
    }
    let in_first = first.first_positions()?.get(s![is_shared])?;
    let in_second = second.first_positions()?.get(s![members.searchsorted(&shared)?])?;
    Ok(Results::new(shared, [Some(in_first), Some(in_second)]))
}

/// The distinct elements that are in either array, in order.
#[op]
pub fn union1d(ar1: &Array, ar2: &Array) -> Result<Array> {
    distinct(&crate::concatenate([ar1, ar2], ..)?, false)
}

/// The distinct elements of `ar1` that are not in `ar2`: sorted, or with `assume_unique` as they come.
#[op]
pub fn setdiff1d(ar1: &Array, ar2: &Array, #[option(false)] assume_unique: bool) -> Result<Array> {
    let candidates = distinct(ar1, assume_unique)?;
    candidates.get(s![isin_with(&candidates, ar2).invert(true).run()?])
}

/// The distinct elements that are in just one of the arrays, in order.
///
/// `assume_unique` promises that neither repeats an element, which saves work.
#[op]
pub fn setxor1d(ar1: &Array, ar2: &Array, #[option(false)] assume_unique: bool) -> Result<Array> {
    let both = [distinct(ar1, assume_unique)?, distinct(ar2, assume_unique)?];
    let found = crate::unique_counts(&crate::concatenate(both, 0)?)?;
    found.values.get(s![crate::equal(found.counts, 1)?])
}

fn distinct(x: &Array, is_already: bool) -> Result<Array> {
    if is_already { x.ravel() } else { Ok(crate::unique(x)?.first) }
}
