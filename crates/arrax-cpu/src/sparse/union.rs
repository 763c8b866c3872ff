//! Merging two sorted lists of keys, in pieces that threads take apart.

use std::mem::MaybeUninit;

use crate::pool;

/// The keys of the longer list that go in one piece.
const PIECE: usize = 1 << 15;

/// Some keys of one list, with a slot for each.
struct Side<'a> {
    keys: &'a [i64],
    slots: &'a mut [MaybeUninit<i64>],
}

impl Side<'_> {
    fn take_front(&mut self, count: usize) -> Self {
        let keys = self.keys.split_off(..count);
        let front = keys.zip(self.slots.split_off_mut(..count));
        front.map(|(keys, slots)| Self { keys, slots }).expect("there is a slot for each key")
    }
}

/// The keys of both lists that lie in one range.
struct Piece<'a> {
    sides: [Side<'a>; 2],
    /// The number of distinct keys in it, and in all the pieces before it.
    count: i64,
    earlier: i64,
}

impl Piece<'_> {
    /// Fills the slots as if the piece were alone. Which key is less is a coin toss, so no branch
    /// asks: both slots are written, and that of the greater key is written again later.
    fn merge(&mut self) {
        let ([a, b], mut i, mut j, mut count) = (&mut self.sides, 0, 0, 0);
        while let (Some(left), Some(right)) = (a.keys.get(i), b.keys.get(j)) {
            a.slots[i].write(count);
            b.slots[j].write(count);
            i += usize::from(left <= right);
            j += usize::from(right <= left);
            count += 1;
        }
        for slot in a.slots[i..].iter_mut().chain(&mut b.slots[j..]) {
            slot.write(count);
            count += 1;
        }
        self.count = count;
    }
}

/// Gives each key of `first`, and then of `second`, its position in their union.
pub(super) fn place(first: &[i64], second: &[i64], slots: &mut [MaybeUninit<i64>]) {
    let (for_first, for_second) = slots.split_at_mut(first.len());
    let mut sides =
        [Side { keys: first, slots: for_first }, Side { keys: second, slots: for_second }];
    sides.sort_by_key(|side| side.keys.len());
    let ([mut short, mut long], mut pieces) = (sides, Vec::new());
    while let Some(&limit) = long.keys.get(PIECE) {
        let below = short.keys.partition_point(|&key| key < limit);
        pieces.push([short.take_front(below), long.take_front(PIECE)]);
    }
    pieces.push([short, long]);
    let mut pieces: Vec<_> =
        pieces.into_iter().map(|sides| Piece { sides, count: 0, earlier: 0 }).collect();

    pool::for_each_item(pieces.iter_mut(), Piece::merge);
    let mut total = 0;
    for piece in &mut pieces {
        (piece.earlier, total) = (total, total + piece.count);
    }
    pool::for_each_item(pieces[1..].iter_mut(), |Piece { sides, earlier, .. }| {
        for side in sides {
            // SAFETY: merging has filled every slot.
            side.slots.iter_mut().for_each(|slot| unsafe { *slot.assume_init_mut() += *earlier });
        }
    });
}
