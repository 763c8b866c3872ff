//! Kernels that make one sparse matrix of two, whose rows' lengths are not known beforehand.

use std::{
    hint::select_unpredictable,
    mem::{MaybeUninit, take},
    ops::Range,
};

use arrax_base::{
    Result,
    kernel::{Binary, Sparse},
};
use num_traits::Float;

use super::{Matrix, Rows, first_where};
use crate::{memory::check_room, one_pass::tally::zeroed, pool};

/// The room and the rows of one piece, unless a row has more.
const PIECE: usize = 1 << 12;

const WORD: usize = u64::BITS as usize;

/// Room for entries, of which the first `count` are taken.
pub(super) struct Entries<'a, T> {
    pub(super) values: &'a mut [MaybeUninit<T>],
    pub(super) columns: &'a mut [MaybeUninit<i64>],
    pub(super) count: usize,
}

impl<T> Entries<'_, T> {
    #[inline(always)]
    fn push_if(&mut self, is_kept: bool, column: i64, value: T) {
        self.columns[self.count].write(column);
        self.values[self.count].write(value);
        self.count += usize::from(is_kept);
    }
}

/// Lists the entries of some rows, and notes where each row ends among them.
type Fill<'a, T> = dyn Fn(Range<usize>, Entries<'_, T>, &mut [i64]) + Sync + 'a;

/// Runs [`Sparse::Elementwise`] or [`Sparse::Matmul`].
pub(super) fn run<T: Float + Default + Send + Sync>(
    kernel: Sparse,
    [a, b]: [Matrix<'_, T>; 2],
    room: Rows<'_>,
    out: Entries<'_, T>,
    indptr: &mut [MaybeUninit<i64>],
) -> Result<()> {
    if let Sparse::Matmul { columns } = kernel {
        check_room(columns.saturating_mul((size_of::<T>() + 1) * pool::thread_count()))?;
    }
    let (piece, fill): (_, &Fill<'_, T>) = match kernel {
        Sparse::Elementwise(Binary::Add) => {
            (PIECE, &|rows, out, ends| merge([a, b], T::add, true, rows, out, ends))
        }
        Sparse::Elementwise(Binary::Subtract) => {
            (PIECE, &|rows, out, ends| merge([a, b], T::sub, true, rows, out, ends))
        }
        Sparse::Elementwise(Binary::Multiply) => {
            (PIECE, &|rows, out, ends| merge([a, b], T::mul, false, rows, out, ends))
        }
        // A piece has to repay clearing its dense row.
        Sparse::Matmul { columns } => (PIECE + 2 * columns, &move |rows, out, ends| {
            multiply([a, b], columns, rows, out, ends)
        }),
        other => unreachable!("{other:?} is not asked of two matrices"),
    };
    in_pieces(piece, fill, room, out, &mut zeroed(indptr)[1..]);
    Ok(())
}

/// Has threads fill pieces of about `size`, each in its own room, and then closes the gaps.
fn in_pieces<T: Copy + Send>(
    size: usize,
    fill: &Fill<'_, T>,
    room: Rows<'_>,
    Entries { values, columns, .. }: Entries<'_, T>,
    ends: &mut [i64],
) {
    let (start_of, height) = (|row: usize| room.0[row] as usize, ends.len());
    let (mut pieces, mut first) = (Vec::new(), 0);
    while first < height {
        let is_full = |end| start_of(end) + end >= start_of(first) + first + size;
        let end = first_where(first + 1..height, is_full);
        pieces.push(first..end);
        first = end;
    }

    let mut rest = (&mut *values, &mut *columns, &mut *ends);
    let tasks = pieces.iter().map(|rows| {
        let own = ..start_of(rows.end) - start_of(rows.start);
        let entries = rest.0.split_off_mut(own).zip(rest.1.split_off_mut(own));
        let ((values, columns), ends) =
            entries.zip(rest.2.split_off_mut(..rows.len())).expect("there is room for every row");
        (rows.clone(), Entries { values, columns, count: 0 }, ends)
    });
    pool::for_each_item(tasks, |(rows, entries, ends)| fill(rows, entries, ends));

    let mut total = 0;
    for rows in pieces {
        let (start, count) = (start_of(rows.start), ends[rows.end - 1] as usize);
        values.copy_within(start..start + count, total);
        columns.copy_within(start..start + count, total);
        ends[rows].iter_mut().for_each(|end| *end += total as i64);
        total += count;
    }
}

/// Which column comes next is a coin toss, so no branch asks.
fn merge<T: Float>(
    [a, b]: [Matrix<'_, T>; 2],
    function: impl Fn(T, T) -> T,
    keeps_zeros: bool,
    rows: Range<usize>,
    mut out: Entries<'_, T>,
    ends: &mut [i64],
) {
    let zero = T::zero();
    for (row, end) in rows.zip(ends) {
        let mut push = |column, x, y| {
            let value = function(x, y);
            out.push_if(keeps_zeros | (value != zero), column, value);
        };
        let ((left, xs), (right, ys), mut i, mut j) = (a.row(row), b.row(row), 0, 0);
        while let (Some(&left), Some(&right)) = (left.get(i), right.get(j)) {
            let x = select_unpredictable(left <= right, &xs[i], &zero);
            let y = select_unpredictable(right <= left, &ys[j], &zero);
            push(left.min(right), *x, *y);
            (i, j) = (i + usize::from(left <= right), j + usize::from(right <= left));
        }
        (i..left.len()).for_each(|i| push(left[i], xs[i], zero));
        (j..right.len()).for_each(|j| push(right[j], zero, ys[j]));
        *end = out.count as i64;
    }
}

/// Gustavson's method. A bit for each column that has a term, and one for each word of those,
/// give the columns in order with no sort.
fn multiply<T: Float + Default>(
    [a, b]: [Matrix<'_, T>; 2],
    width: usize,
    rows: Range<usize>,
    mut out: Entries<'_, T>,
    ends: &mut [i64],
) {
    let mut sums = vec![T::zero(); width];
    let [mut words, mut summary] =
        [WORD, WORD * WORD].map(|bits| vec![0_u64; width.div_ceil(bits)]);
    for (row, end) in rows.zip(ends) {
        let ((inner, factors), mut reach) = (a.row(row), 0);
        for (&inner, &factor) in inner.iter().zip(factors) {
            let (columns, values) = b.row(inner as usize);
            for (&column, &value) in columns.iter().zip(values) {
                let column = column as usize;
                sums[column] = sums[column] + factor * value;
                words[column / WORD] |= 1 << (column % WORD);
                summary[column / WORD / WORD] |= 1 << (column / WORD % WORD);
                reach = reach.max(column / WORD / WORD + 1);
            }
        }
        for group in 0..reach {
            for word in take_bits(&mut summary, group) {
                for column in take_bits(&mut words, word) {
                    out.push_if(true, column as i64, take(&mut sums[column]));
                }
            }
        }
        *end = out.count as i64;
    }
}

/// Clears one word of a bit set, and gives the members that it held.
#[inline(always)]
fn take_bits(words: &mut [u64], at: usize) -> impl Iterator<Item = usize> + use<> {
    let mut word = take(&mut words[at]);
    std::iter::from_fn(move || {
        let lowest = (word != 0).then(|| at * WORD + word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        lowest
    })
}
