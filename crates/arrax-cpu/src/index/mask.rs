//! Selection by a mask, which is first packed into bits so that it is read only once.

use std::{mem::MaybeUninit, ops::Range};

use arrax_base::{Layout, Result, Shape, ensure};
use fearless_simd::{Simd, prelude::*, u8x64};
use smallvec::{SmallVec, smallvec};

use super::{
    BLOCK, TASK_BYTES, packed,
    transfer::{Action, Block, Listed, Transfer, with_width},
};
use crate::{
    Operand,
    driver::{Pitch, Space, Tiling, WIDE_BLOCK_BYTES, Walk, copy},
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
    let (masked_shape, inner_shape) = source.layout.shape().split_at(mask.layout.rank());
    let stride = |operand: Operand<'_>, axis| {
        operand.layout.broadcast_stride(operand.layout.rank(), axis) * operand.dtype.size() as isize
    };
    let (mut masked, mut subarray) = (Space::new(masked_shape), Space::new(inner_shape));
    let offsets = masked.add_counter(|axis| stride(source, axis));
    masked.simplify(0..0);
    subarray.add_strided(source.first(), |axis| stride(source, masked_shape.len() + axis));
    subarray.add_strided(out.first(), |axis| stride(out, 1 + axis));
    let transfer = Transfer::new(Action::Read, out.dtype, subarray);
    let (bytes, out_stride) = (transfer.bytes(), stride(out, 0));

    if source.layout.is_contiguous()
        && out.layout.is_contiguous()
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

    bits.in_parts(bytes, &|words, selected| {
        bits.positions(words, selected.start, &mut |first, positions| {
            let mut indexed: SmallVec<[isize; BLOCK]> = smallvec![0; positions.len()];
            let indexed = &mut indexed[..];
            for axis in masked.axes() {
                let (stride, slowest) =
                    (masked.stride(offsets, axis), axis + 1 == masked.axes().end);
                peel_axis(positions, masked.extent(axis), slowest, |pick, index| {
                    indexed[pick] += index as isize * stride
                });
            }
            let start = std::ptr::null_mut::<u8>().wrapping_offset(first as isize * out_stride);
            let listed = Listed::Rows(Pitch::row(out_stride).at(start), indexed.len());
            // SAFETY: the positions lie within the mask, and each part has its own rows of the output.
            unsafe { transfer.apply(Block { indexed, listed }, 0..transfer.runs()) };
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
                let write =
                    move |at: isize, index: usize| unsafe { to.offset(at).write(index as i64) };
                // Constants let the compiler vectorise.
                match (axis, stride) {
                    (0, 1) => peel_axis(positions, extent, true, |pick, index| {
                        write(pick as isize, index)
                    }),
                    _ => peel_axis(positions, extent, axis == 0, |pick, index| {
                        write(pick as isize * stride, index)
                    }),
                }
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
        let len = mask.layout.size();
        // SAFETY: the mask is readable.
        let copied =
            (!mask.layout.is_contiguous()).then(|| unsafe { row_major(mask) }).transpose()?;
        let bytes = match len {
            0 => &[],
            // SAFETY: either is the whole mask, without gaps.
            _ => unsafe {
                std::slice::from_raw_parts(
                    copied.as_ref().map_or(mask.first(), Scratch::as_ptr).cast_const(),
                    len,
                )
            },
        };
        let mut words = Scratch::new(len.div_ceil(WORD))?;
        let mut totals: SmallVec<_> = smallvec![0; len.div_ceil(WORD * PACKED_WORDS) + 1];
        let groups =
            bytes.chunks(WORD * PACKED_WORDS).zip(words.as_uninit().chunks_mut(PACKED_WORDS));
        pool::for_each_item(groups.zip(&mut totals[1..]), |((bytes, words), total)| {
            *total = vectorized!(simd => pack_bytes(simd, bytes, words));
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
    /// With more set bits than this, a word is faster to list byte by byte.
    const DENSE: usize = 16;
    /// For each byte, the places of its set bits and then zeros.
    static PLACES: [[u32; 8]; 256] = {
        let (mut places, mut at) = ([[0; 8]; 256], 0_usize);
        while at < 256 * 8 {
            let (byte, bit) = (at / 8, at % 8);
            if byte >> bit & 1 == 1 {
                places[byte][(byte % (1 << bit)).count_ones() as usize] = bit as u32;
            }
            at += 1;
        }
        places
    };

    let count = word.count_ones() as usize;
    if count > DENSE {
        let mut done = 0;
        for (at, byte) in word.to_le_bytes().into_iter().enumerate() {
            let places = PLACES[usize::from(byte)];
            for (position, place) in positions[done..][..8].iter_mut().zip(places) {
                position.write(start + 8 * at + place as usize);
            }
            done += byte.count_ones() as usize;
        }
        return count;
    }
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

/// Copies a readable mask that is not empty.
unsafe fn row_major(mask: Operand<'_>) -> Result<Scratch<u8>> {
    let layout = &Layout::contiguous(Shape::from_slice(mask.layout.shape()));
    let (bytes, mut space) = (Scratch::new(layout.size())?, Space::new(layout.shape()));
    let operands =
        [mask, Operand { data: bytes.as_ptr(), layout, ..mask }].map(|operand| space.add(&operand));
    space.simplify(0..0);
    let tiling = Tiling::in_order(&space, WIDE_BLOCK_BYTES);
    let walk = Walk::new(&space, tiling, space.axes());
    pool::for_each(walk.len(), &|task| {
        walk.visit(task..task + 1, |starts, tile| {
            let [from, to] =
                operands.map(|operand| space.pitch(operand, &tiling).at(starts[operand]));
            // SAFETY: the tile lies within both, and is this task's alone.
            unsafe { copy(1, from, to, tile) };
        });
    });
    Ok(bytes)
}

/// Packs bytes into words, and counts the true ones.
#[inline(always)]
fn pack_bytes(simd: impl Simd, bytes: &[u8], words: &mut [MaybeUninit<u64>]) -> usize {
    let ((whole, rest), mut count) = (bytes.as_chunks::<WORD>(), 0);
    for (word, bytes) in words.iter_mut().zip(whole) {
        let bits = !u8x64::from_slice(simd, bytes).simd_eq(0).to_bitmask();
        count += word.write(bits).count_ones() as usize;
    }
    if let Some(last) = words.get_mut(whole.len()) {
        let bits = rest.iter().rev().fold(0, |bits, &byte| bits << 1 | u64::from(byte != 0));
        count += last.write(bits).count_ones() as usize;
    }
    count
}
