//! The loop driver, which turns strided operands into calls of loops over contiguous runs.
//!
//! A [`Space`] sorts and merges the operands' axes. A kernel picks two of them to cut into
//! [tiles](Tile), and a [`Walk`] visits those. A [`Program`] evaluates an expression on one tile,
//! and [`copy`] brings whatever is not contiguous into a buffer. Small dense operands skip all
//! that and go through [`direct`], and those too large for the caches through [`stream`].

mod chain;
mod copy;
pub(crate) mod direct;
mod frame;
mod lanes;
pub(crate) mod outlet;
mod plane;
mod program;
mod space;
#[cfg(target_arch = "x86_64")]
mod spaced;
pub(crate) mod stream;
mod transpose;
mod walk;
pub(crate) mod work;

pub(crate) use crate::memory::CACHE_LINE;
pub(crate) use copy::copy;
pub(crate) use frame::Frame;
pub(crate) use lanes::Lanes;
pub(crate) use plane::{Pitch, Plane, Tile};
pub(crate) use program::{Program, Sink, Source, elements_in};
pub(crate) use space::{Addresses, Space};
pub(crate) use stream::Streams;
pub(crate) use walk::{Tiling, Walk, even_step};

/// The size of each buffer of a program, such that a few of them fit the L1 cache together.
pub(crate) const BLOCK_BYTES: usize = 4 << 10;

/// The size of a tile that needs some length along both of its axes.
pub(crate) const WIDE_BLOCK_BYTES: usize = 16 << 10;
