//! Gaussian elimination with partial pivoting.
//!
//! The right-hand sides ride along as extra columns, so the lower factor is never needed again,
//! and a swap of rows does not go back to the panels before it.

use std::sync::Mutex;

use faer::{
    MatMut, MatRef, Par,
    linalg::triangular_solve::{
        solve_unit_lower_triangular_in_place, solve_upper_triangular_in_place,
    },
};

use crate::{
    Failure, Result, Threads,
    blocks::{
        column, column_mut, even_width, filled, for_columns, subtract_multiple, subtract_product,
    },
    field::{Field, exponent, power_of_two},
    vectors::widened,
};

/// The columns that are factored before the rest of the matrix hears of them.
pub(crate) const PANEL: usize = 64;
/// Up to this many columns are factored by plain loops.
const LEAF: usize = 8;
/// Up to this many unknowns are found by plain loops.
const TINY: usize = 16;

/// For each column of a panel, the row that its pivot came from.
type Pivots = [usize; PANEL];

/// A system `[a | b]` whose left part has been made upper triangular.
pub(crate) struct Elimination<'a, T> {
    system: MatMut<'a, T>,
    swaps: usize,
    threads: Threads,
}

impl<'a, T: Field> Elimination<'a, T> {
    pub fn of(mut system: MatMut<'a, T>, threads: Threads) -> Self {
        let swaps = match system.nrows() {
            n @ ..=TINY => {
                let pivots = &mut [0; TINY][..n];
                eliminate_by_loops(system.as_mut(), pivots);
                count_swaps(pivots)
            }
            _ => eliminate_by_panels(system.as_mut(), None, threads),
        };
        Self { system, swaps, threads }
    }

    /// Solves `[a | 1]`. Were the columns of the identity in the order of the pivots, each would
    /// stay as it is until its own panel. So they are taken in that order, and then put back.
    pub fn inverse(mut system: MatMut<'a, T>, threads: Threads) -> Result<MatMut<'a, T>> {
        let mut pivots = filled(system.nrows(), 0)?;
        let swaps = eliminate_by_panels(system.as_mut(), Some(&mut pivots), threads);
        let mut x = Self { system, swaps, threads }.solution()?;
        for (j, &pivot) in pivots.iter().enumerate().rev().filter(|&(j, &pivot)| j != pivot) {
            let (left, right) = x.as_mut().split_at_col_mut(pivot);
            column_mut(left, j).swap_with_slice(column_mut(right, 0));
        }
        Ok(x)
    }

    pub fn solution(self) -> Result<MatMut<'a, T>> {
        let n = self.system.nrows();
        let (upper, mut x) = self.system.split_at_col_mut(n);
        let upper = upper.as_ref();
        if (0..n).any(|i| upper[(i, i)] == T::default()) {
            return Err(Failure::Singular);
        }
        if n > TINY {
            let width = even_width(x.ncols(), 2 * PANEL);
            for_columns(x.as_mut(), width, self.threads, &|_, x| {
                solve_upper_triangular_in_place(upper, x, Par::Seq);
            });
            return Ok(x);
        }
        for i in (0..n).rev() {
            let coefficients = column(upper, i);
            for j in 0..x.ncols() {
                let (above, rest) = column_mut(x.as_mut(), j).split_at_mut(i);
                rest[0] = rest[0].over(coefficients[i]);
                subtract_multiple(above, rest[0], coefficients);
            }
        }
        Ok(x)
    }

    /// A vector that a nearly singular matrix, scaled to 1, takes nearly to zero.
    pub fn write_null_vector(&self, x: &mut [T]) {
        const LARGE: f64 = 1e100;
        x.fill(T::real(1.0));
        for i in (0..x.len()).rev() {
            let coefficients = column(self.system.as_ref(), i);
            let pivot = Some(coefficients[i]).filter(|pivot| pivot.size() > f64::EPSILON);
            x[i] = x[i].over(pivot.unwrap_or(T::real(f64::EPSILON)));
            if x[i].size() > LARGE {
                x.iter_mut().for_each(|x| *x = *x / LARGE);
            }
            let (above, rest) = x.split_at_mut(i);
            subtract_multiple(above, rest[0], coefficients);
        }
    }

    pub fn determinant(&self) -> Determinant<T> {
        Determinant::of((0..self.system.nrows()).map(|i| self.system[(i, i)]), self.swaps)
    }
}

/// A fraction near 1 times a power of two of any size.
pub(crate) struct Determinant<T> {
    fraction: T,
    exponent: i64,
}

impl<T: Field> Determinant<T> {
    /// From the diagonal that elimination leaves, after some swaps of rows.
    #[inline(always)]
    pub fn of(pivots: impl Iterator<Item = T>, swaps: usize) -> Self {
        let mut fraction = T::real(if swaps.is_multiple_of(2) { 1.0 } else { -1.0 });
        let mut total = 0;
        let mut split = |x: T| {
            let exponent = exponent(x.size());
            total += i64::from(exponent);
            x * power_of_two(-exponent)
        };
        for pivot in pivots {
            let pivot = split(pivot);
            fraction = split(fraction * pivot);
        }
        Self { fraction, exponent: total }
    }

    pub fn value(&self) -> T {
        if self.fraction == T::default() {
            return T::default();
        }
        let exponent = self.exponent.clamp(-2000, 2000) as i32;
        self.fraction * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2)
    }

    pub fn sign_and_log(&self) -> (T, f64) {
        let size = self.fraction.abs();
        let sign = match size {
            0.0 => T::default(),
            f64::INFINITY if T::IS_REAL => T::real(self.fraction.re().signum()),
            _ => self.fraction / size,
        };
        // Adding the exponent's share would cancel digits when the determinant is just below 1.
        let log = match self.exponent {
            -1000..=1000 => self.value().abs().ln(),
            exponent => size.ln() + exponent as f64 * std::f64::consts::LN_2,
        };
        (sign, log)
    }
}

fn count_swaps(pivots: &[usize]) -> usize {
    pivots.iter().enumerate().filter(|&(row, &pivot)| row != pivot).count()
}

/// Returns the number of swaps. The task that updates the next panel also factors it, while the
/// other threads update the rest.
///
/// For an [inverse](Elimination::inverse) all the pivots are noted.
fn eliminate_by_panels<T: Field>(
    mut rest: MatMut<'_, T>,
    mut for_inverse: Option<&mut [usize]>,
    threads: Threads,
) -> usize {
    let order = rest.nrows();
    let factored = |block: MatMut<'_, T>| {
        let (mut pivots, width): (Pivots, _) = ([0; PANEL], PANEL.min(block.nrows()));
        factor_panel(block.subcols_mut(0, width), &mut pivots[..width]);
        pivots
    };
    let (mut pivots, mut swaps) = (factored(rest.as_mut()), 0);
    while rest.nrows() > 0 {
        let width = PANEL.min(rest.nrows());
        let (panel, mut right) = rest.split_at_col_mut(width);
        let (panel, next) = (panel.as_ref(), Mutex::new(pivots));
        let mut live = right.as_mut();
        if let Some(noted) = &mut for_inverse {
            let done = order - live.nrows();
            live = live.subcols_mut(0, order);
            // The columns that join now are unit vectors once the swaps have been made.
            for (row, &pivot) in pivots[..width].iter().enumerate().rev() {
                noted[done + row] = done + pivot;
                swap_rows(live.as_mut().get_mut(row.., order - width..), &[pivot - row]);
            }
        }
        for_columns(live, PANEL, threads, &|first, mut block| {
            update(panel, &pivots[..width], block.as_mut());
            if first == 0
                && block.nrows() > width
                && let Ok(mut next) = next.lock()
            {
                *next = factored(block.get_mut(width.., ..));
            }
        });
        swaps += count_swaps(&pivots[..width]);
        pivots = next.into_inner().expect("the panic of a task reaches the caller");
        rest = right.get_mut(width.., ..);
    }
    swaps
}

/// Factors a tall block by halves, which leaves nearly all the work to matrix products.
fn factor_panel<T: Field>(panel: MatMut<'_, T>, pivots: &mut [usize]) {
    if pivots.len() <= LEAF {
        return widened(
            #[inline(always)]
            || eliminate_by_loops(panel, pivots),
        );
    }
    let half = (pivots.len() / 2).next_multiple_of(LEAF);
    let (mut left, mut right) = panel.split_at_col_mut(half);
    let (early, late) = pivots.split_at_mut(half);
    factor_panel(left.as_mut(), early);
    update(left.as_ref(), early, right.as_mut());
    factor_panel(right.get_mut(half.., ..), late);
    swap_rows(left.get_mut(half.., ..), late);
    late.iter_mut().for_each(|pivot| *pivot += half);
}

/// Repeats on `block` the swaps and eliminations that factored `panel`.
fn update<T: Field>(panel: MatRef<'_, T>, pivots: &[usize], mut block: MatMut<'_, T>) {
    swap_rows(block.as_mut(), pivots);
    let (triangle, multipliers) = panel.split_at_row(pivots.len());
    let (mut top, bottom) = block.split_at_row_mut(pivots.len());
    solve_unit_lower_triangular_in_place(triangle, top.as_mut(), Par::Seq);
    subtract_product(bottom, multipliers, top.as_ref());
}

#[inline(always)]
fn swap_rows<T>(mut block: MatMut<'_, T>, pivots: &[usize]) {
    for j in 0..block.ncols() {
        let column = column_mut(block.as_mut(), j);
        pivots.iter().enumerate().for_each(|(row, &pivot)| column.swap(row, pivot));
    }
}

/// Eliminates below the first `pivots.len()` elements of the diagonal. A column of zeros is
/// passed over, and leaves its zero there.
#[inline(always)]
fn eliminate_by_loops<T: Field>(mut block: MatMut<'_, T>, pivots: &mut [usize]) {
    for (k, pivot_row) in pivots.iter_mut().enumerate() {
        let best = position_of_largest(&column(block.as_ref(), k)[k..]);
        *pivot_row = k + best;
        if best > 0 {
            swap_rows(block.as_mut().get_mut(k.., ..), &[best]);
        }
        let (left, mut right) = block.as_mut().split_at_col_mut(k + 1);
        let (above, multipliers) = column_mut(left, k).split_at_mut(k + 1);
        let pivot = above[k];
        if pivot != T::default() {
            // Unlike a product with the reciprocal, a quotient cancels equal rows exactly.
            multipliers.iter_mut().for_each(|x| *x = x.over(pivot));
        }
        for j in 0..right.ncols() {
            let (above, below) = column_mut(right.as_mut(), j).split_at_mut(k + 1);
            subtract_multiple(below, above[k], multipliers);
        }
    }
}

#[inline(always)]
pub(crate) fn position_of_largest<T: Field>(column: &[T]) -> usize {
    // The bits of magnitudes are ordered as their values are. A NaN wins, and so spreads.
    let (mut best, mut largest) = (0, 0);
    for (i, x) in column.iter().enumerate() {
        let size = if T::IS_REAL { x.size() } else { x.l1_norm() }.to_bits();
        if size > largest {
            (best, largest) = (i, size);
        }
    }
    best
}
