//! The elements of a dense array as one run of bytes, which is how every format stores them.

use std::io::Write;

use arrax_base::{Layout, Shape, Tuple, layout::byte_count};

use crate::{Array, DType, Device, Result, array::Meta, ensure};

/// Elements are written, and checksummed, in pieces that stay in the processor's cache.
pub(super) const PIECE_BYTES: usize = 1 << 20;

/// How to read a run of bytes as an array.
#[derive(Clone)]
pub(super) struct Block {
    pub shape: Shape,
    pub dtype: DType,
    pub is_fortran: bool,
    pub is_big_endian: bool,
    pub bytes: u64,
}

impl Block {
    /// Little-endian elements in row-major order, if an array can be so large.
    pub fn new(shape: &[usize], dtype: DType) -> Result<Self> {
        let bytes = byte_count(shape, dtype)? as u64;
        Ok(Self { shape: shape.into(), dtype, is_fortran: false, is_big_endian: false, bytes })
    }

    /// Refuses a block that needs more bytes than are left for it.
    pub fn check_within(&self, available: u64) -> Result<()> {
        ensure!(
            self.bytes <= available,
            Value,
            "cut short or corrupt: shape {} of {} takes {} bytes, but only {available} are left",
            Tuple(&self.shape),
            self.dtype,
            self.bytes
        );
        Ok(())
    }

    pub fn layout(&self) -> Layout {
        let (shape, axes) = (self.shape.clone(), 0..self.shape.len());
        if self.is_fortran { Layout::dense(shape, axes.rev()) } else { Layout::dense(shape, axes) }
    }

    /// A new array, into whose own memory `fill` puts the bytes.
    pub fn read(&self, fill: impl FnOnce(&mut [u8]) -> Result<()>) -> Result<Array> {
        let meta = Meta { layout: self.layout(), dtype: self.dtype, device: Device::Cpu };
        Array::filled_by(meta, |bytes| fill(bytes).map(|()| self.make_native(bytes)))
    }

    fn make_native(&self, bytes: &mut [u8]) {
        match self.dtype.real().size() {
            // Any byte but 0 is true, and other libraries that share the memory expect a 1.
            1 if self.dtype.is_bool() => bytes.iter_mut().for_each(|byte| *byte = 1.min(*byte)),
            2 if self.is_big_endian => swap(bytes, u16::from_be_bytes, u16::to_ne_bytes),
            4 if self.is_big_endian => swap(bytes, u32::from_be_bytes, u32::to_ne_bytes),
            8 if self.is_big_endian => swap(bytes, u64::from_be_bytes, u64::to_ne_bytes),
            _ => {}
        }
    }
}

fn swap<const N: usize, T>(
    bytes: &mut [u8],
    load: impl Fn([u8; N]) -> T,
    store: impl Fn(T) -> [u8; N],
) {
    bytes.as_chunks_mut().0.iter_mut().for_each(|word| *word = store(load(*word)));
}

/// Writes the elements in row-major order.
pub(super) fn write(stream: &mut dyn Write, array: &Array) -> Result<()> {
    for_each_piece(array, &mut |bytes| Ok(stream.write_all(bytes)?))
}

/// Hands over the elements in row-major order.
///
/// Each piece is a copy, so no lock is held while `take` waits for a disk or calls back, and
/// an array with gaps or on another device needs no second array of its size.
pub(super) fn for_each_piece(
    array: &Array,
    take: &mut dyn FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let (array, bytes) = (array.untracked(), array.size() * array.dtype().size());
    if bytes <= PIECE_BYTES {
        return take(&array.to_device(Device::Cpu)?.to_bytes()?);
    }
    let rows = array.shape()[0];
    match PIECE_BYTES / (bytes / rows) {
        0 => (0..rows).try_for_each(|row| for_each_piece(&array.select(0, row), take)),
        step => (0..rows)
            .step_by(step)
            .try_for_each(|row| for_each_piece(&array.narrow(0, row, step.min(rows - row)), take)),
    }
}
