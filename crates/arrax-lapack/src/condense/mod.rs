//! Reflects a matrix down to real tridiagonal or bidiagonal form.
//!
//! These are bound by memory, so each step goes through the matrix once: it applies the change
//! that the step before left pending, and on the way finds the products for its own.

mod bidiagonal;
mod tridiagonal;

use std::{
    array::from_fn,
    sync::{Mutex, PoisonError},
};

use faer::MatMut;

pub(crate) use self::{bidiagonal::bidiagonal, tridiagonal::tridiagonal};
use crate::{
    Result, Threads,
    blocks::{column_mut, filled},
    field::Field,
    vectors::GROUP,
};

/// The elements that are worth a hand of their own.
const HAND_ELEMENTS: usize = 40_000;
/// A pass over fewer elements than this does not repay the threads.
const SHARED_PASS: usize = 24_000;

/// A real diagonal, and the elements beside it.
pub(crate) struct Diagonals {
    pub main: Vec<f64>,
    pub beside: Vec<f64>,
}

/// Neighbouring columns of a matrix that is padded with zeros to whole groups.
struct Block<'a, T> {
    first: usize,
    columns: [&'a mut [T]; GROUP],
}

/// The blocks that one task always takes, which so stay in one cache, and its share of `N` sums.
#[repr(align(128))]
struct Hand<'a, T, const N: usize> {
    blocks: Vec<Block<'a, T>>,
    sums: [Vec<T>; N],
}

/// A matrix whose blocks are dealt out in turn, so that the hands shrink alike.
struct Deal<'a, T, const N: usize> {
    hands: Vec<Mutex<Hand<'a, T, N>>>,
    threads: Threads,
}

impl<'a, T: Field, const N: usize> Deal<'a, T, N> {
    /// Deals a padded matrix, of which `elements` count, with sums of these `lengths`.
    fn new(
        matrix: MatMut<'a, T>,
        elements: usize,
        lengths: [usize; N],
        threads: Threads,
    ) -> Result<Self> {
        let mut deal = Self { hands: Vec::new(), threads };
        for _ in 0..1 << (elements / HAND_ELEMENTS).clamp(1, 32).ilog2() {
            let mut sums = from_fn(|_| Vec::new());
            for (sum, len) in sums.iter_mut().zip(lengths) {
                *sum = filled(len, T::default())?;
            }
            deal.hands.push(Mutex::new(Hand { blocks: Vec::new(), sums }));
        }
        let count = matrix.ncols();
        let mut columns = columns_of(matrix);
        for first in (0..count).step_by(GROUP) {
            let columns = from_fn(|_| columns.next().expect("the groups are whole"));
            deal.hand_of(first).blocks.push(Block { first, columns });
        }
        Ok(deal)
    }

    /// A thread takes a run of hands, so neighbouring blocks go to hands that are far apart.
    fn hand_of(&mut self, column: usize) -> &mut Hand<'a, T, N> {
        let turn = ((column / GROUP) as u8).reverse_bits();
        let hand = usize::from(turn) * self.hands.len() / 256;
        self.hands[hand].get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    fn column(&mut self, j: usize) -> &[T] {
        let block = j / GROUP / self.hands.len();
        self.hand_of(j).blocks[block].columns[j % GROUP]
    }

    /// Visits the blocks from column `first` on, in which `elements` count. The visits add to
    /// sums, whose totals are written from position `first` on.
    fn pass(
        &mut self,
        first: usize,
        elements: usize,
        mut totals: [&mut [T]; N],
        visit: impl Fn(&mut Block<'a, T>, &mut [Vec<T>; N]) + Sync,
    ) {
        let play = |index: usize| {
            let Hand { blocks, sums } =
                &mut *self.hands[index].lock().unwrap_or_else(PoisonError::into_inner);
            sums.iter_mut().for_each(|sum| sum[first..].fill(T::default()));
            let live = blocks.iter_mut().filter(|block| block.first >= first);
            live.for_each(|block| visit(block, sums));
        };
        match elements >= SHARED_PASS {
            true => (self.threads)(self.hands.len(), &play),
            false => (0..self.hands.len()).for_each(play),
        }
        for (index, hand) in self.hands.iter_mut().enumerate() {
            let hand = hand.get_mut().unwrap_or_else(PoisonError::into_inner);
            for (total, sum) in totals.iter_mut().zip(&hand.sums) {
                let (total, sum) = (&mut total[first..], &sum[first..]);
                match index {
                    0 => total.copy_from_slice(sum),
                    _ => total.iter_mut().zip(sum).for_each(|(total, &term)| *total += term),
                }
            }
        }
    }
}

/// The start of the group that a position is in.
fn group_of(position: usize) -> usize {
    position - position % GROUP
}

/// The columns of a matrix, to use as lists.
fn lists<T, const N: usize>(matrix: MatMut<'_, T>) -> [&mut [T]; N] {
    let mut columns = columns_of(matrix);
    from_fn(|_| columns.next().expect("there is a column for each list"))
}

fn columns_of<T>(matrix: MatMut<'_, T>) -> impl Iterator<Item = &mut [T]> {
    matrix.col_iter_mut().map(|column| column_mut(column.as_mat_mut(), 0))
}
