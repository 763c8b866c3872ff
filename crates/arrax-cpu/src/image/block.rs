//! Cutting a stack of images into boxes.

use std::{array::from_fn, ops::Range};

/// A range of images, and one along each of three axes of space.
pub(super) type Block = [Range<usize>; 4];

/// Rows are cut at this length, so that a block of a wide image still has several of them.
const LONG_ROW: usize = 256;

/// Blocks of one size, but for those at the far edges. No extent is zero.
#[derive(Clone, Copy, Debug)]
pub(super) struct Blocks {
    pub extents: [usize; 4],
    pub size: [usize; 4],
}

impl Blocks {
    /// Blocks of at most `positions`, which are whole along the later axes where they can be.
    pub fn new(extents: [usize; 4], positions: usize) -> Self {
        let (mut size, mut room) = ([1; 4], positions.max(1));
        for axis in (0..4).rev() {
            let limit = if axis == 3 && extents[2] > 1 { room.min(LONG_ROW) } else { room };
            size[axis] = even_part(extents[axis], limit, 1);
            room /= size[axis];
        }
        Self { extents, size }
    }

    /// About `count` blocks, cut along the earliest axes.
    pub fn counted(extents: [usize; 4], mut count: usize) -> Self {
        let size = extents.map(|extent| {
            let parts = count.min(extent);
            count /= parts;
            extent.div_ceil(parts)
        });
        Self { extents, size }
    }

    /// The positions in a block of full size.
    pub fn positions(&self) -> usize {
        self.size.iter().product()
    }

    pub fn count(&self) -> usize {
        (0..4).map(|axis| self.extents[axis].div_ceil(self.size[axis])).product()
    }

    pub fn get(&self, mut index: usize) -> Block {
        let mut block = Block::default();
        for axis in (0..4).rev() {
            let count = self.extents[axis].div_ceil(self.size[axis]);
            block[axis] = part(self.extents[axis], self.size[axis], index % count);
            index /= count;
        }
        block
    }

    pub fn iter(self) -> impl Iterator<Item = Block> {
        (0..self.count()).map(move |index| self.get(index))
    }
}

pub(super) fn size_of_block(block: &Block) -> [usize; 4] {
    from_fn(|axis| block[axis].len())
}

/// Where each row of a block starts, in a volume with these strides.
pub(super) fn rows_of(size: [usize; 4], strides: [usize; 5]) -> impl Iterator<Item = usize> {
    let [image, _, depth, row, _] = strides;
    let planes = (0..size[0]).flat_map(move |i| (0..size[1]).map(move |d| i * image + d * depth));
    planes.flat_map(move |plane| (0..size[2]).map(move |r| plane + r * row))
}

/// The size that cuts `len` into the fewest parts of at most `limit`, as evenly as multiples of
/// `unit` can.
pub(super) fn even_part(len: usize, limit: usize, unit: usize) -> usize {
    len.div_ceil(len.div_ceil(limit.max(1))).next_multiple_of(unit).min(len)
}

/// The `index`th of the parts of `size` that `0..len` is cut into.
pub(super) fn part(len: usize, size: usize, index: usize) -> Range<usize> {
    index * size..len.min((index + 1) * size)
}

pub(super) fn parts(len: usize, size: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len.div_ceil(size)).map(move |index| part(len, size, index))
}
