//! Bookkeeping for a caching allocator: it cuts segments into blocks, and joins freed ones again.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};

/// Every block starts at a multiple of this, which suits all of NVIDIA's libraries.
const GRAIN: u64 = 512;
/// Blocks up to this size have segments of their own, so that they keep no large one from release.
const SMALL: u64 = 1 << 20;
const PAGE: u64 = 2 << 20;
const LEAST_LARGE_SEGMENT: u64 = 20 << 20;

/// Some bytes of a segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Block {
    pub start: u64,
    pub size: u64,
    segment: Segment,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Segment {
    start: u64,
    size: u64,
    is_small: bool,
}

impl Block {
    fn end(&self) -> u64 {
        self.start + self.size
    }

    fn rank(&self) -> (bool, u64, u64) {
        (self.segment.is_small, self.size, self.start)
    }
}

/// The blocks that are free. The same requests in the same state get the same addresses.
#[derive(Default)]
pub(super) struct Pool {
    by_start: BTreeMap<u64, Block>,
    by_rank: BTreeSet<(bool, u64, u64)>,
}

fn block_size(bytes: usize) -> u64 {
    (bytes as u64).max(1).next_multiple_of(GRAIN)
}

impl Pool {
    pub const fn new() -> Self {
        Self { by_start: BTreeMap::new(), by_rank: BTreeSet::new() }
    }

    /// The sizes of segment to ask for if nothing holds `bytes`: the best, and the least.
    pub fn segment_sizes(bytes: usize) -> [usize; 2] {
        let least = block_size(bytes).next_multiple_of(PAGE);
        let best = if bytes as u64 <= SMALL { least } else { least.max(LEAST_LARGE_SEGMENT) };
        [best as usize, least as usize]
    }

    /// The start of the smallest free block that holds `bytes`.
    pub fn take(&mut self, bytes: usize) -> Option<Block> {
        let (size, is_small) = (block_size(bytes), bytes as u64 <= SMALL);
        let suitable = (is_small, size, 0)..(is_small, u64::MAX, 0);
        let &(.., start) = self.by_rank.range(suitable).next()?;
        let block = self.remove(start);
        Some(self.cut(block, size))
    }

    /// As [`Self::take`], from a new segment.
    pub fn take_from_new(&mut self, start: u64, size: usize, bytes: usize) -> Block {
        let segment = Segment { start, size: size as u64, is_small: bytes as u64 <= SMALL };
        self.cut(Block { start, size: segment.size, segment }, block_size(bytes))
    }

    pub fn give_back(&mut self, mut block: Block) {
        let before = self.by_start.range(..block.start).next_back().map(|(_, other)| *other);
        for other in [before, self.by_start.get(&block.end()).copied()].into_iter().flatten() {
            let touches = other.end() == block.start || other.start == block.end();
            if touches && other.segment == block.segment {
                self.remove(other.start);
                (block.start, block.size) = (block.start.min(other.start), block.size + other.size);
            }
        }
        self.insert(block);
    }

    /// Whether one free block has all of the bytes.
    pub fn is_free(&self, bytes: &Range<u64>) -> bool {
        let nearest = self.by_start.range(..=bytes.start).next_back();
        nearest.is_some_and(|(_, block)| block.end() >= bytes.end)
    }

    /// Forgets the segments that are not in use, and gives their addresses.
    pub fn take_idle_segments(&mut self) -> Vec<u64> {
        let idle = self.by_start.values().filter(|block| block.size == block.segment.size);
        let starts: Vec<_> = idle.map(|block| block.start).collect();
        starts.iter().for_each(|&start| _ = self.remove(start));
        starts
    }

    fn cut(&mut self, block: Block, size: u64) -> Block {
        if block.size > size {
            self.insert(Block { start: block.start + size, size: block.size - size, ..block });
        }
        Block { size, ..block }
    }

    fn insert(&mut self, block: Block) {
        self.by_rank.insert(block.rank());
        self.by_start.insert(block.start, block);
    }

    fn remove(&mut self, start: u64) -> Block {
        let block = self.by_start.remove(&start).expect("both lists have the same blocks");
        self.by_rank.remove(&block.rank());
        block
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn freed_blocks_join_within_their_segment_only() {
        let mut pool = Pool::new();
        let first = pool.take_from_new(0, PAGE as usize, 100);
        let [second, third] = [700, 1].map(|bytes| pool.take(bytes).unwrap());
        assert_eq!([second.start, third.start], [512, 1536]);
        assert_eq!(pool.take(PAGE as usize / 2 + 1), None);

        let neighbour = pool.take_from_new(PAGE, PAGE as usize, 100);
        [first, third, neighbour].into_iter().for_each(|block| pool.give_back(block));
        assert!(pool.is_free(&(0..512)) && !pool.is_free(&(0..513)));
        assert_eq!(pool.take_idle_segments(), [PAGE]);
        pool.give_back(second);
        assert_eq!(pool.take_idle_segments(), [0]);
    }
}
