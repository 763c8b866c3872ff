//! Arrays whose memory is a file's.

use std::{fs::File, sync::Arc};

use memmap2::{MmapOptions, MmapRaw};

use super::block::Block;
use crate::{Array, Result, ensure, table::keywords};

keywords! {
    /// What a write to a mapped array does.
    pub enum MapMode {
        /// It is refused.
        Read = "r" | "readonly",
        /// It changes the file.
        Write = "r+" | "readwrite",
        /// It changes the array, and not the file.
        CopyOnWrite = "c" | "copyonwrite",
    }
}

/// A whole file in memory. It stays mapped as long as any of its arrays lives.
#[derive(Clone)]
pub struct Mapping {
    memory: Arc<MmapRaw>,
    mode: MapMode,
}

impl Mapping {
    /// # Safety
    ///
    /// As for [`Source::map`](super::Source::map).
    pub(super) unsafe fn new(file: &File, mode: MapMode) -> Result<Self> {
        let options = MmapOptions::new();
        let memory = match mode {
            MapMode::Read => options.map_raw_read_only(file)?,
            MapMode::Write => options.map_raw(file)?,
            // SAFETY: the caller answers for changes to the file.
            MapMode::CopyOnWrite => unsafe { options.map_copy(file) }?.into(),
        };
        Ok(Self { memory: Arc::new(memory), mode })
    }

    /// What writes do.
    pub fn mode(&self) -> MapMode {
        self.mode
    }

    /// Waits until what was written is on the disk. Other readers of the file see it at once.
    pub fn flush(&self) -> Result<()> {
        if self.mode == MapMode::Write { Ok(self.memory.flush()?) } else { Ok(()) }
    }

    /// The array at an offset, unless kernels cannot use its bytes as they lie.
    pub(super) fn array(&self, block: &Block, offset: u64) -> Result<Option<Array>> {
        block.check_within((self.memory.len() as u64).saturating_sub(offset))?;
        if block.is_big_endian || !offset.is_multiple_of(block.dtype.alignment() as u64) {
            ensure!(
                self.mode != MapMode::Write,
                Value,
                "elements that are byte-swapped or unaligned cannot be mapped for writing"
            );
            return Ok(None);
        }
        let (first, layout) = (self.memory.as_mut_ptr().wrapping_add(offset as _), block.layout());
        let (is_writable, owner) = (self.mode != MapMode::Read, self.memory.clone());
        // SAFETY: the block lies within the mapping, which `owner` keeps and whose protection
        // `is_writable` follows. Whoever mapped the file answers for changes to it.
        let array = unsafe {
            let (shape, strides) = (layout.shape(), layout.strides());
            Array::from_foreign(first, shape, strides, block.dtype, is_writable, owner)
        };
        array.map(Some)
    }
}
