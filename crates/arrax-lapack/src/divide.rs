//! Eigenvectors of tridiagonal matrices and singular vectors of bidiagonal ones, by divide and
//! conquer. Unlike `faer`'s own, the work is shared among the caller's threads.
//!
//! The two halves of a matrix are solved apart. In the basis of their vectors the whole is a
//! diagonal matrix with a change of rank one, whose values are the roots of a [`Secular`] equation.
//! Values come out in no particular order.

use faer::{MatMut, MatRef};

use crate::{
    Result, Threads,
    blocks::{Buffer, column, column_mut, filled, multiply, try_for_each, try_for_shares},
    secular::Secular,
};

/// What may be neglected in a problem that is scaled to 1.
const TOLERANCE: f64 = 4.0 * f64::EPSILON;
/// The orders whose two halves get a thread each. A larger half has work for all threads itself.
const SHARED_HALVES: std::ops::Range<usize> = 64..1000;

/// Replaces the diagonal `d` of a symmetric matrix with `e` beside it by the eigenvalues. The
/// eigenvectors go to `q`, which must be zero.
pub(crate) fn tridiagonal(
    d: &mut [f64],
    e: &[f64],
    mut q: MatMut<'_, f64>,
    threads: Threads,
) -> Result {
    let (n, half) = (d.len(), d.len() / 2);
    if n == 1 {
        q[(0, 0)] = 1.0;
        return Ok(());
    }
    let coupling = e[half - 1];
    d[half - 1..=half].iter_mut().for_each(|d| *d -= coupling.abs());
    let ((d1, d2), (q1, _, _, q2)) = (d.split_at_mut(half), q.as_mut().split_at_mut(half, half));
    let halves = [(d1, &e[..half - 1], q1), (d2, &e[half..], q2)];
    both(halves, n, threads, |(d, e, q)| tridiagonal(d, e, q, threads))?;

    let scale = largest(d, coupling);
    let strength = (coupling.abs() / scale).sqrt();
    let poles = poles(d, scale, half, |i| match i < half {
        true => strength * q[(half - 1, i)],
        false => strength.copysign(coupling) * q[(half, i)],
    })?;
    let sides = &mut [Side { basis: q, split: half }];
    Merge { poles, squared: false, scale, threads }.run(TOLERANCE / strength, d, sides)
}

/// Replaces the diagonal `d` of a matrix with `e` just above it by the singular values. The
/// vectors go to `u` and `v`, which must be zero.
///
/// If `e` is as long as `d` the matrix has one column more than rows, and the last column of `v`
/// spans its null space.
pub(crate) fn bidiagonal(
    d: &mut [f64],
    e: &[f64],
    [mut u, mut v]: [MatMut<'_, f64>; 2],
    threads: Threads,
) -> Result {
    let (n, middle) = (d.len(), d.len() / 2);
    if n == 0 {
        v.fill(1.0);
        return Ok(());
    }
    // The middle row joins the halves, and its own value is the pole at zero.
    let (alpha, beta) = (std::mem::take(&mut d[middle]), e.get(middle).copied().unwrap_or(0.0));
    u[(middle, middle)] = 1.0;
    let (d1, d2) = d.split_at_mut(middle + 1);
    let (u1, _, _, u2) = u.as_mut().split_at_mut(middle + 1, middle + 1);
    let (v1, _, _, v2) = v.as_mut().split_at_mut(middle + 1, middle + 1);
    let first = (&mut d1[..middle], &e[..middle], [u1.get_mut(..middle, ..middle), v1]);
    let second = (d2, e.get(middle + 1..).unwrap_or(&[]), [u2, v2]);
    both([first, second], n, threads, |(d, e, sides)| bidiagonal(d, e, sides, threads))?;

    let scale = largest(d, alpha.abs().max(beta.abs()));
    let weight = |i| match i <= middle {
        true => alpha / scale * v[(middle, i)],
        false => beta / scale * v[(middle + 1, i)],
    };
    let mut poles = poles(d, scale, middle + 1, weight)?;
    poles[..=middle].rotate_right(1);
    poles[0].reach = Reach::Both;
    if v.ncols() > n {
        let mut spare = Pole { column: n, weight: weight(n), ..poles[0] };
        if spare.weight.abs() > TOLERANCE {
            poles[0].absorb(&mut spare, [v.as_mut()].into_iter());
        }
    }
    poles[0].weight = poles[0].weight.abs().max(TOLERANCE).copysign(poles[0].weight);
    let sides = &mut [v.subcols_mut(0, n), u].map(|basis| Side { basis, split: middle + 1 });
    Merge { poles, squared: true, scale, threads }.run(TOLERANCE, d, sides)
}

fn both<H: Send>(
    halves: [H; 2],
    order: usize,
    threads: Threads,
    solve: impl Fn(H) -> Result + Sync,
) -> Result {
    match SHARED_HALVES.contains(&order) {
        true => try_for_each(halves.into_iter(), threads, solve),
        false => halves.into_iter().try_for_each(solve),
    }
}

/// The size to measure a problem by, which is never zero.
fn largest(values: &[f64], other: f64) -> f64 {
    values.iter().fold(other.abs().max(f64::MIN_POSITIVE), |most, value| most.max(value.abs()))
}

/// The vectors of both halves as columns. The rows from `split` on belong to the second half.
struct Side<'a> {
    basis: MatMut<'a, f64>,
    split: usize,
}

/// The rows of a side in which a column is not zero.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    First,
    Both,
    Second,
    /// The column is a vector of the whole already, and takes no part in the merge.
    Settled,
}

#[derive(Clone, Copy)]
struct Pole {
    column: usize,
    value: f64,
    weight: f64,
    reach: Reach,
}

fn poles(d: &[f64], scale: f64, split: usize, weight: impl Fn(usize) -> f64) -> Result<Vec<Pole>> {
    let mut poles =
        filled(d.len(), Pole { column: 0, value: 0.0, weight: 0.0, reach: Reach::First })?;
    for (column, pole) in poles.iter_mut().enumerate() {
        let reach = if column < split { Reach::First } else { Reach::Second };
        *pole = Pole { column, value: d[column] / scale, weight: weight(column), reach };
    }
    Ok(poles)
}

impl Pole {
    /// Takes the weight of a pole with the same value, by turning the columns of the two.
    fn absorb<'a>(&mut self, other: &mut Self, bases: impl Iterator<Item = MatMut<'a, f64>>) {
        let length = self.weight.hypot(other.weight);
        let (cos, sin) = (self.weight / length, other.weight / length);
        for basis in bases {
            let (own, others) = basis.two_cols_mut(self.column, other.column);
            for (x, y) in own.iter_mut().zip(others.iter_mut()) {
                (*x, *y) = (cos * *x + sin * *y, cos * *y - sin * *x);
            }
        }
        self.weight = length;
        self.reach = if self.reach == other.reach { self.reach } else { Reach::Both };
        other.reach = Reach::Settled;
    }
}

/// Two solved halves and what joins them. For singular values the first pole is the one at zero.
struct Merge {
    poles: Vec<Pole>,
    squared: bool,
    scale: f64,
    threads: Threads,
}

impl Merge {
    /// Writes the values of the whole, and turns the sides, the right one first, into its vectors.
    fn run(mut self, negligible: f64, values: &mut [f64], sides: &mut [Side<'_>]) -> Result {
        let count = self.deflate(negligible, sides);
        let (live, settled) = self.poles.split_at(count);
        let mut numbers = filled(4 * count, 0.0)?;
        let (given, found) = numbers.split_at_mut(2 * count);
        let ((old, weights), (exact, spare)) =
            (given.split_at_mut(count), found.split_at_mut(count));
        for (i, pole) in live.iter().enumerate() {
            (old[i], weights[i]) = (pole.value, pole.weight);
        }
        let equation = Secular { values: old, squared: self.squared, weights };
        let mut buffer = Buffer::default();
        let mut table = buffer.matrix(count + 1, count)?;
        equation.solve(table.as_mut(), self.threads);
        equation.write_exact_weights(table.as_ref(), exact, spare);
        let all = table.as_ref().row(count).iter().copied().chain(settled.iter().map(|x| x.value));
        values.iter_mut().zip(all).for_each(|(value, found)| *value = found * self.scale);

        let mut order = filled(self.poles.len(), 0)?;
        order.iter_mut().enumerate().for_each(|(i, place)| *place = i);
        order.sort_unstable_by_key(|&i| (self.poles[i].reach, i));
        for (is_left, side) in [false, true].into_iter().zip(sides) {
            if is_left {
                exact.iter_mut().zip(&*old).for_each(|(weight, value)| *weight *= value);
            }
            self.rotate(side, &order, table.as_ref(), exact, is_left)?;
        }
        Ok(())
    }

    /// Settles the poles that have no weight or that repeat, and moves them to the end. Returns
    /// the number of the others, which rise.
    fn deflate(&mut self, negligible: f64, sides: &mut [Side<'_>]) -> usize {
        let fixed = usize::from(self.squared);
        let free = &mut self.poles[fixed..];
        free.sort_unstable_by(|a, b| a.value.total_cmp(&b.value));
        let mut count: usize = 0;
        for i in 0..free.len() {
            let (before, [pole, ..]) = free.split_at_mut(i) else { break };
            if pole.weight.abs() <= negligible {
                pole.reach = Reach::Settled;
                continue;
            }
            if count > 0 && pole.value - before[count - 1].value <= TOLERANCE {
                count -= 1;
                pole.absorb(&mut before[count], sides.iter_mut().map(|side| side.basis.as_mut()));
            }
            free.swap(count, i);
            count += 1;
        }
        if self.squared && count > 0 {
            free[0].value = free[0].value.max(TOLERANCE / 2.0);
        }
        fixed + count
    }

    /// Multiplies a side by the vectors of the secular equation. `order` lists the poles by their
    /// reach, so that the product skips the blocks of zeros.
    fn rotate(
        &self,
        side: &mut Side<'_>,
        order: &[usize],
        table: MatRef<'_, f64>,
        numerators: &[f64],
        is_left: bool,
    ) -> Result {
        let (count, split, mut buffer) = (table.ncols(), side.split, Buffer::default());
        let mut old = buffer.matrix(side.basis.nrows(), order.len())?;
        for (place, &i) in order.iter().enumerate() {
            let source = column(side.basis.as_ref(), self.poles[i].column);
            column_mut(old.as_mut(), place).copy_from_slice(source);
        }
        let (old, (merged, mut settled)) =
            (old.as_ref(), side.basis.as_mut().split_at_col_mut(count));
        settled.copy_from(old.get(.., count..));
        let start_of = |reach| order.partition_point(|&i| self.poles[i].reach < reach);
        let (upper, lower) = (0..start_of(Reach::Second), start_of(Reach::Both)..count);
        try_for_shares(merged, 128, self.threads, &|first, share| {
            let mut buffer = Buffer::default();
            let mut vectors = buffer.matrix(count, share.ncols())?;
            for j in 0..share.ncols() {
                let (vector, distances) =
                    (column_mut(vectors.as_mut(), j), column(table, first + j));
                for (x, &i) in vector.iter_mut().zip(order) {
                    *x = if is_left && i == 0 { -1.0 } else { numerators[i] / distances[i] };
                }
                let factor = vectors.as_ref().col(j).squared_norm_l2().sqrt().recip();
                column_mut(vectors.as_mut(), j).iter_mut().for_each(|x| *x *= factor);
            }
            let ((top, bottom), vectors) = (share.split_at_row_mut(split), vectors.as_ref());
            multiply(top, old.get(..split, upper.clone()), vectors.get(upper.clone(), ..));
            multiply(bottom, old.get(split.., lower.clone()), vectors.get(lower.clone(), ..));
            Ok(())
        })
    }
}
