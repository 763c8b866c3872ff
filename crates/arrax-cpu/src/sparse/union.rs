//! Merging two patterns row by row, in pieces that threads take apart.

use std::{mem::MaybeUninit, ops::Range};

use super::Rows;
use crate::pool;

/// The entries and rows of one piece, unless a row has more.
const PIECE: usize = 1 << 12;

/// Some rows of one pattern, with a slot for each entry.
struct Side<'a> {
    /// Counted from the pattern's first entry, which need not be among these.
    rows: Rows<'a>,
    columns: &'a [i64],
    slots: &'a mut [MaybeUninit<i64>],
}

impl Side<'_> {
    fn take_front(&mut self, rows: usize) -> Self {
        let front = Rows(&self.rows.0[..=rows]);
        let count = front.entry_count() - front.0[0] as usize;
        self.rows.0 = &self.rows.0[rows..];
        let parts = self.columns.split_off(..count).zip(self.slots.split_off_mut(..count));
        let (columns, slots) = parts.expect("there is a column and a slot for each entry");
        Self { rows: front, columns, slots }
    }

    fn entries(&self, row: usize) -> Range<usize> {
        let (entries, skipped) = (self.rows.entries(row), self.rows.0[0] as usize);
        entries.start - skipped..entries.end - skipped
    }
}

/// The same rows of both patterns.
struct Piece<'a> {
    sides: [Side<'a>; 2],
    /// Where each row of the union ends.
    ends: &'a mut [MaybeUninit<i64>],
    /// The entries of the union.
    count: usize,
}

impl Piece<'_> {
    /// Fills the slots and the ends as if the piece were alone. Which column is less is a coin
    /// toss, so no branch asks: both slots are written, and the greater's is written again later.
    fn merge(&mut self) {
        let ([a, b], mut count) = (&mut self.sides, 0);
        for (row, end) in self.ends.iter_mut().enumerate() {
            let (in_a, in_b, mut i, mut j) = (a.entries(row), b.entries(row), 0, 0);
            let (left, left_slots) = (&a.columns[in_a.clone()], &mut a.slots[in_a]);
            let (right, right_slots) = (&b.columns[in_b.clone()], &mut b.slots[in_b]);
            while let (Some(left), Some(right)) = (left.get(i), right.get(j)) {
                left_slots[i].write(count);
                right_slots[j].write(count);
                i += usize::from(left <= right);
                j += usize::from(right <= left);
                count += 1;
            }
            for slot in if i < left.len() { &mut left_slots[i..] } else { &mut right_slots[j..] } {
                slot.write(count);
                count += 1;
            }
            end.write(count);
        }
        self.count = count as usize;
    }

    /// Lists the columns of the union, and puts it after `earlier` entries.
    ///
    /// # Safety
    ///
    /// The piece must have been merged.
    unsafe fn finish(self, earlier: i64, columns: &mut [MaybeUninit<i64>]) {
        for side in self.sides {
            // SAFETY: merging has filled every slot.
            let slots = unsafe { side.slots.assume_init_mut() };
            for (slot, &column) in slots.iter_mut().zip(side.columns) {
                columns[*slot as usize].write(column);
                *slot += earlier;
            }
        }
        // SAFETY: and every end.
        unsafe { self.ends.assume_init_mut() }.iter_mut().for_each(|end| *end += earlier);
    }
}

/// Runs [`Sparse::Union`](arrax_base::kernel::Sparse::Union) on the columns and rows of each.
pub(super) fn merge(patterns: [(&[i64], Rows<'_>); 2], outputs: [&mut [MaybeUninit<i64>]; 3]) {
    let ([(first, a), (second, b)], [slots, mut columns, indptr]) = (patterns, outputs);
    let (for_first, for_second) = slots.split_at_mut(first.len());
    let mut sides = [
        Side { rows: a, columns: first, slots: for_first },
        Side { rows: b, columns: second, slots: for_second },
    ];
    indptr[0].write(0);
    let (mut ends, mut pieces) = (&mut indptr[1..], Vec::new());
    while !ends.is_empty() {
        let [a, b] = [0, 1].map(|side| sides[side].rows.0);
        let size = |rows: usize| (a[rows] - a[0] + b[rows] - b[0]) as usize + rows;
        let rows = super::first_where(1..ends.len(), |rows| size(rows) >= PIECE);
        let ends = ends.split_off_mut(..rows).expect("no more rows are taken than are left");
        pieces.push(Piece {
            sides: sides.each_mut().map(|side| side.take_front(rows)),
            ends,
            count: 0,
        });
    }
    pool::for_each_item(pieces.iter_mut(), Piece::merge);

    let mut total = 0;
    let placed = pieces.into_iter().map(|piece| {
        let own = columns.split_off_mut(..piece.count).expect("there is room for every entry");
        total += piece.count;
        ((total - piece.count) as i64, own, piece)
    });
    // SAFETY: all pieces have been merged.
    pool::for_each_item(placed, |(earlier, own, piece)| unsafe { piece.finish(earlier, own) });
    columns.fill(MaybeUninit::new(0));
}
