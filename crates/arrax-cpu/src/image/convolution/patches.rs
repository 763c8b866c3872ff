//! A padded copy of a block of the images, in which each tap reads at one distance from any place.
//!
//! Along each axis the copy has some *sources*: sequences of positions that are a stride apart.
//! Taps may share a source, which they read at different shifts, so that it is longer than the
//! block by a *halo*. Or each tap has its own, as in im2col: more to copy, but no halo to skip.

use std::array::from_fn;

use arrax_base::{DType, Result};

use super::problem::Walk;
use crate::{
    image::{
        block::{Block, rows_of},
        volume::{Buffer, Volume, skewed},
    },
    memory::CACHE_LINE,
};

/// The choices of the axes along which taps share sources.
pub(super) const SHARINGS: [[bool; 3]; 3] = [[true; 3], [true, true, false], [false; 3]];

/// The sources and the halo along each axis.
#[derive(Clone, Copy, Debug)]
pub(super) struct Unfolding {
    walks: [Walk; 3],
    sources: [usize; 3],
    /// The places by which each further tap of a source is shifted.
    shifts: [usize; 3],
    pub halo: [usize; 3],
}

impl Unfolding {
    pub fn new(walks: [Walk; 3], shares: [bool; 3]) -> Self {
        let periods = walks.map(|walk| walk.period());
        let sources = from_fn(|axis| match shares[axis] {
            true => periods[axis].0.min(walks[axis].taps),
            false => walks[axis].taps,
        });
        let shifts = periods.map(|(_, shift)| shift);
        let halo = from_fn(|axis| (walks[axis].taps - 1) / sources[axis] * shifts[axis]);
        Self { walks, sources, shifts, halo }
    }

    /// The one that takes the least copying for blocks of this size.
    pub fn cheapest(walks: [Walk; 3], size: [usize; 4]) -> Self {
        let all = SHARINGS.map(|shares| Self::new(walks, shares)).into_iter();
        all.min_by(|a, b| a.cycles(size).total_cmp(&b.cycles(size))).expect("there are choices")
    }

    /// The copies of each channel.
    pub fn sources(&self) -> usize {
        self.sources.iter().product()
    }

    /// The size of one source of a block.
    pub fn padded(&self, size: [usize; 4]) -> [usize; 4] {
        from_fn(|axis| size[axis] + if axis > 0 { self.halo[axis - 1] } else { 0 })
    }

    /// A rough count of the cycles that it takes to copy one channel of a block.
    pub fn cycles(&self, size: [usize; 4]) -> f64 {
        let [images, depth, rows, columns] = self.padded(size).map(|extent| extent as f64);
        let for_each_column = if self.walks[2].stride == 1 { 0.25 } else { 0.7 };
        self.sources() as f64 * images * depth * (30.0 + rows * (4.0 + columns * for_each_column))
    }
}

/// The copy, with room for a number of channels of a block. Positions count elements.
pub(super) struct Patches {
    pub buffer: Buffer,
    /// Along the axes of a [`Volume`].
    pub strides: [usize; 5],
    source_strides: [usize; 3],
    unfolding: Unfolding,
    /// The shape of a source.
    shape: [usize; 5],
    len: usize,
    /// What the last copy wrote of each source. All else is zero.
    written: Vec<Option<([usize; 5], usize)>>,
}

impl Patches {
    /// Each source of each channel is a plane, and a vector can be read from any of its positions.
    pub fn planar(
        unfolding: Unfolding,
        size: [usize; 4],
        channels: usize,
        dtype: DType,
    ) -> Result<Self> {
        let [images, depth, rows, columns] = unfolding.padded(size);
        let image = depth * rows * columns;
        let plane = skewed(images * image + CACHE_LINE / dtype.size(), dtype);
        let [_, down, across] = unfolding.sources;
        let channel = plane * unfolding.sources();
        let strides = [image, channel, rows * columns, columns, 1];
        let source_strides = [plane * across * down, plane * across, plane];
        let shape = [images, channels, depth, rows, columns];
        Self::new(unfolding, shape, strides, source_strides, channels * channel, dtype)
    }

    /// The channels of a position are neighbours, and as far as can be so are those of its row of
    /// taps. A vector can be read from any position.
    pub fn interleaved(
        unfolding: Unfolding,
        size: [usize; 4],
        channels: usize,
        dtype: DType,
    ) -> Result<Self> {
        let [images, depth, rows, columns] = unfolding.padded(size);
        let [deep, down, across] = unfolding.sources;
        let dense = channels * across;
        let aliases = (dense * dtype.size()).is_multiple_of(2 * CACHE_LINE);
        let column = if aliases { skewed(dense, dtype) } else { dense };
        let line = column * columns;
        let row = line * down * deep;
        let strides = [row * rows * depth, 1, row * rows, row, column];
        let len = images * strides[0] + CACHE_LINE / dtype.size();
        let shape = [images, channels, depth, rows, columns];
        Self::new(unfolding, shape, strides, [line * down, line, channels], len, dtype)
    }

    fn new(
        unfolding: Unfolding,
        shape: [usize; 5],
        strides: [usize; 5],
        source_strides: [usize; 3],
        len: usize,
        dtype: DType,
    ) -> Result<Self> {
        let (buffer, written) = (Buffer::zeroed(len, dtype)?, Vec::new());
        Ok(Self { buffer, strides, source_strides, unfolding, shape, len, written })
    }

    /// Where each tap reads the first channel for the first place, in row-major order.
    pub fn taps(&self) -> Vec<usize> {
        let Unfolding { walks, sources, shifts, .. } = self.unfolding;
        (0..3).fold(vec![0], |outer, axis| {
            let along = |tap: usize| {
                tap % sources[axis] * self.source_strides[axis]
                    + tap / sources[axis] * shifts[axis] * self.strides[2 + axis]
            };
            outer
                .iter()
                .flat_map(|at| (0..walks[axis].taps).map(move |tap| at + along(tap)))
                .collect()
        })
    }

    /// The position of the first place in each row of a block.
    pub fn rows(&self, size: [usize; 4]) -> impl Iterator<Item = usize> + use<> {
        rows_of(size, self.strides)
    }

    /// Copies what a block of places reads of `images`.
    ///
    /// # Safety
    ///
    /// `images` must be readable.
    pub unsafe fn fill(&mut self, images: &Volume, block: &Block) {
        let images = images.narrow(0, block[0].clone());
        let [_, down, across] = self.unfolding.sources;
        let source = |index: usize| {
            self.overlap(
                images,
                block,
                [index / across / down, index / across % down, index % across],
            )
        };
        let copies: Vec<_> = (0..self.unfolding.sources()).map(source).collect();
        let written = copies.iter().map(|copy| copy.map(|(from, to)| (from.shape, to)));
        if !self.written.iter().copied().eq(written.clone()) {
            if !self.written.is_empty() {
                self.buffer.clear(self.len);
            }
            self.written = written.collect();
        }
        for (from, to) in copies.into_iter().flatten() {
            assert!(from.shape.iter().zip(self.shape).all(|(&extent, room)| extent <= room));
            // SAFETY: `from` lies within the images, and its copy within one source.
            unsafe { self.buffer.view(to, from.shape, self.strides).copy_from(&from) };
        }
    }

    /// The part of the images that lies in one source, and its position in the copy.
    fn overlap(
        &self,
        mut images: Volume,
        block: &Block,
        source: [usize; 3],
    ) -> Option<(Volume, usize)> {
        let mut position = 0;
        for (axis, walk) in self.unfolding.walks.iter().enumerate() {
            let places = &block[1 + axis];
            let first =
                walk.origin + (places.start * walk.stride + source[axis] * walk.dilation) as isize;
            let before = |bound: isize| ((bound - first).max(0) as usize).div_ceil(walk.stride);
            let len = places.len() + self.unfolding.halo[axis];
            let (start, end) = (before(0), before(images.shape[2 + axis] as isize).min(len));
            if start >= end {
                return None;
            }
            let first = (first + (start * walk.stride) as isize) as usize;
            images = images.stepped(2 + axis, first, end - start, walk.stride as isize);
            position += source[axis] * self.source_strides[axis] + start * self.strides[2 + axis];
        }
        Some((images, position))
    }
}

/// The starts of the fewest vectors that cover runs of `len` positions, which come in order.
pub(super) fn cover(runs: impl Iterator<Item = usize>, len: usize, lanes: usize) -> Vec<usize> {
    let (mut starts, mut covered) = (Vec::new(), 0);
    for run in runs {
        covered = run.max(covered);
        while covered < run + len {
            starts.push(covered);
            covered += lanes;
        }
    }
    starts
}
