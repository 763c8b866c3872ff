//! Selection by a mask, which is first packed into bits so that it is read only once.

use std::{mem::MaybeUninit, ops::Range};

use arrax_base::{Result, ensure};
use fearless_simd::{prelude::*, u8x64};
use smallvec::{SmallVec, smallvec};

use super::{
    BLOCK, TASK_BYTES, packed,
    transfer::{Action, Block, INDEXED, LISTED, Listed, Transfer, with_width},
};
use crate::{
    Operand,
    grid::{Grid, Plane},
    isa::vectorized,
    memory::Scratch,
    pool,
};

const WORD: usize = u64::BITS as usize;

/// The words that one task packs.
const PACKED_WORDS: usize = 1024;

/// Runs [`Kernel::Compress`](arrax_base::kernel::Kernel::Compress).
///
/// # Safety
///
/// As for [`run`](crate::run).
pub(crate) unsafe fn compress(
    source: Operand<'_>,
    mask: Operand<'_>,
    out: Operand<'_>,
) -> Result<()> {
    // SAFETY: the caller vouches for the mask.
    let bits = unsafe { Bits::pack(mask, out.layout.shape()[0])? };
    if out.layout.size() == 0 {
        return Ok(());
    }
    let width = out.dtype.size();
    let in_bytes = |stride: isize| stride.wrapping_mul(width as isize);
    let (mut masked, mut subarray, mut axes) = (Grid::new(1), Grid::new(2), source.layout.axes());
    axes.by_ref()
        .take(mask.layout.rank())
        .for_each(|(extent, stride)| masked.push(extent, |_| in_bytes(stride)));
    for ((extent, stride), &out_stride) in axes.zip(&out.layout.strides()[1..]) {
        subarray.push(extent, |operand| in_bytes([stride, out_stride][operand]));
    }
    let (elements, out_stride) = (subarray.size(), in_bytes(out.layout.strides()[0]));
    let bytes = elements * width;

    let packed =
        [INDEXED, LISTED].iter().all(|&operand| subarray.steps_evenly(operand, width as isize));
    if packed
        && masked.steps_evenly(0, bytes as isize)
        && out_stride == bytes as isize
        && matches!(bytes, 1 | 2 | 4 | 8 | 16)
    {
        bits.in_parts(bytes, &|words, selected| {
            // SAFETY: both operands are contiguous, with a subarray for each bit and each set bit.
            with_width!(bytes, N => unsafe {
                let from = source.first().cast::<[u8; N]>().add(words.start * WORD);
                let to = out.first().cast::<[u8; N]>().add(selected.start);
                packed::compress(&bits.words()[words], from, to, selected.len());
            });
        });
        return Ok(());
    }

    let transfer = Transfer::new(Action::Read, source, out, &subarray);
    let axes: SmallVec<[_; 4]> = masked.axes(0).collect();
    bits.in_parts(bytes, &|words, selected| {
        bits.positions(words, selected.start, &mut |first, positions| {
            let mut offsets: SmallVec<[isize; BLOCK]> = smallvec![0; positions.len()];
            for (axis, &(extent, stride)) in axes.iter().enumerate() {
                peel_axis(positions, extent, axis + 1 == axes.len(), |pick, index| {
                    offsets[pick] += index as isize * stride
                });
            }
            let listed =
                Listed::Rows(Plane::line(first as isize * out_stride, out_stride), offsets.len());
            // SAFETY: the positions lie within the mask, and each part has its own rows of the output.
            unsafe { transfer.apply(Block { indexed: &offsets, listed }, 0..elements) };
        });
    });
    Ok(())
}

/// Runs [`Kernel::Nonzero`](arrax_base::kernel::Kernel::Nonzero).
///
/// # Safety
///
/// As for [`run`](crate::run).
pub(crate) unsafe fn nonzero(mask: Operand<'_>, out: Operand<'_>) -> Result<()> {
    // SAFETY: the caller vouches for the mask.
    let bits = unsafe { Bits::pack(mask, out.layout.shape()[1])? };
    let (shape, strides) = (mask.layout.shape(), out.layout.strides());
    bits.in_parts(shape.len() * size_of::<i64>(), &|words, selected| {
        bits.positions(words, selected.start, &mut |first, positions| {
            for (axis, &extent) in shape.iter().enumerate().rev() {
                let (start, stride) =
                    (axis as isize * strides[0] + first as isize * strides[1], strides[1]);
                let to = out.first().cast::<i64>().wrapping_offset(start);
                // SAFETY: the output has a column for each set bit, and each part has its own.
                peel_axis(positions, extent, axis == 0, |pick, index| unsafe {
                    to.offset(pick as isize * stride).write(index as i64)
                });
            }
        });
    });
    Ok(())
}

/// Visits the index along the fastest axis of each row-major position, and leaves the position
/// among the slower axes.
#[inline(always)]
fn peel_axis(
    positions: &mut [usize],
    extent: usize,
    slowest: bool,
    mut visit: impl FnMut(usize, usize),
) {
    if slowest {
        return positions.iter().enumerate().for_each(|(pick, &index)| visit(pick, index));
    }
    // Multiplying by this gives the quotient or one less, several times faster than dividing.
    let reciprocal = (usize::MAX / extent) as u128;
    for (pick, position) in positions.iter_mut().enumerate() {
        let quotient = ((*position as u128 * reciprocal) >> usize::BITS) as usize;
        let quotient = quotient + usize::from(*position - quotient * extent >= extent);
        visit(pick, *position - quotient * extent);
        *position = quotient;
    }
}

/// A mask as one bit for each element, in row-major order.
struct Bits {
    words: Scratch<u64>,
    len: usize,
    /// For each group of [`PACKED_WORDS`], and for the end, how many bits are set before it.
    totals: SmallVec<[usize; 4]>,
}

impl Bits {
    /// Reads a mask, and refuses one that does not have `expected` true elements.
    ///
    /// # Safety
    ///
    /// The mask must be readable.
    unsafe fn pack(mask: Operand<'_>, expected: usize) -> Result<Self> {
        let mut grid = Grid::new(1);
        mask.layout.axes().for_each(|(extent, stride)| grid.push(extent, |_| stride));
        let len = grid.size();
        let mut words = Scratch::new(len.div_ceil(WORD))?;
        let mut totals: SmallVec<_> = smallvec![0; len.div_ceil(WORD * PACKED_WORDS) + 1];
        let groups = words.as_uninit().chunks_mut(PACKED_WORDS).zip(&mut totals[1..]);
        pool::for_each_item(groups.enumerate(), |(group, (words, total))| {
            // SAFETY: the grid is that of the mask, which has an element for the start of each word.
            *total = unsafe { pack_words(mask, &grid, group * PACKED_WORDS * WORD, words) };
        });
        (1..totals.len()).for_each(|group| totals[group] += totals[group - 1]);
        let count = totals[totals.len() - 1];
        ensure!(count == expected, Value, "the mask selects {count} elements, not {expected}");
        Ok(Self { words, len, totals })
    }

    fn words(&self) -> &[u64] {
        // SAFETY: `pack` wrote every word.
        unsafe { std::slice::from_raw_parts(self.words.as_ptr(), self.len.div_ceil(WORD)) }
    }

    /// How many bits are set before a word.
    fn rank(&self, word: usize) -> usize {
        let within = &self.words()[word - word % PACKED_WORDS..word];
        self.totals[word / PACKED_WORDS] + vectorized!(_ => count_ones(within))
    }

    /// Shares ranges of words among threads, each with the numbers of its set bits. A set bit
    /// stands for `bytes` of work.
    fn in_parts(&self, bytes: usize, visit: &(dyn Fn(Range<usize>, Range<usize>) + Sync)) {
        let (words, count) = (self.words().len(), self.totals[self.totals.len() - 1]);
        let tasks = (count * bytes + self.len) / TASK_BYTES;
        if tasks <= 1 {
            return visit(0..words, 0..count);
        }
        let group = words.div_ceil(tasks).next_power_of_two();
        pool::for_each(words.div_ceil(group), &|task| {
            let (start, end) = (task * group, words.min((task + 1) * group));
            visit(start..end, self.rank(start)..self.rank(end));
        });
    }

    /// Visits the positions of the set bits of some words in blocks, each with the number of its
    /// first bit, counted from `first`.
    fn positions(
        &self,
        words: Range<usize>,
        mut first: usize,
        visit: &mut dyn FnMut(usize, &mut [usize]),
    ) {
        let mut buffer = [MaybeUninit::uninit(); BLOCK];
        let mut next = words.start;
        while next < words.end {
            let mut count = 0;
            vectorized!(_ => for &word in &self.words()[next..words.end] {
                let Some(room) = buffer[count..].first_chunk_mut() else { break };
                count += list_bits(word, next * WORD, room);
                next += 1;
            });
            if count > 0 {
                // SAFETY: `list_bits` wrote as many as it counted.
                visit(first, unsafe { buffer[..count].assume_init_mut() });
            }
            first += count;
        }
    }
}

/// Writes `start` plus the place of each set bit, and counts them.
#[inline(always)]
fn list_bits(mut word: u64, start: usize, positions: &mut [MaybeUninit<usize>; WORD]) -> usize {
    let count = word.count_ones() as usize;
    // Writing past the count, eight at a time, makes the branch rare and predictable.
    for positions in &mut positions.as_chunks_mut::<8>().0[..count.div_ceil(8)] {
        for position in positions {
            position.write(start + word.trailing_zeros() as usize);
            word &= word.wrapping_sub(1);
        }
    }
    count
}

#[inline(always)]
fn count_ones(words: &[u64]) -> usize {
    let mut count = 0;
    for word in words {
        count += word.count_ones() as usize;
    }
    count
}

/// Packs the elements from `start` on into `words`, and counts the true ones.
///
/// # Safety
///
/// The mask must be readable, with `grid` for its layout.
unsafe fn pack_words(
    mask: Operand<'_>,
    grid: &Grid,
    start: usize,
    words: &mut [MaybeUninit<u64>],
) -> usize {
    let end = grid.size().min(start + words.len() * WORD);
    if grid.steps_evenly(0, 1) {
        // SAFETY: the mask is contiguous, and reaches `end`.
        return pack_bytes(
            unsafe { std::slice::from_raw_parts(mask.first().add(start), end - start) },
            words,
        );
    }
    let mut bytes = Vec::with_capacity(end - start);
    grid.tiles(start..end, usize::MAX, &mut |tile| {
        let (plane, first) = (tile.plane(0), mask.first());
        for row in 0..tile.rows {
            // SAFETY: the tile lies within the mask.
            bytes.extend(
                (0..tile.columns)
                    .map(|column| unsafe { first.offset(plane.at(row, column)).read() }),
            );
        }
    });
    pack_bytes(&bytes, words)
}

fn pack_bytes(bytes: &[u8], words: &mut [MaybeUninit<u64>]) -> usize {
    let ((whole, rest), mut count) = (bytes.as_chunks::<WORD>(), 0);
    vectorized!(simd => for (word, bytes) in words.iter_mut().zip(whole) {
        let bits = !u8x64::from_slice(simd, bytes).simd_eq(0).to_bitmask();
        count += word.write(bits).count_ones() as usize;
    });
    if let Some(last) = words.get_mut(whole.len()) {
        let bits = rest.iter().rev().fold(0, |bits, &byte| bits << 1 | u64::from(byte != 0));
        count += last.write(bits).count_ones() as usize;
    }
    count
}
