//! Lays runs of bytes end to end.

use std::mem::MaybeUninit;

use arrax_base::Result;

use crate::{driver::work, memory::CACHE_LINE};

/// The [work] of copying one byte.
const BYTE_WORK: usize = 2;

pub(super) fn run<'a>(
    parts: impl Iterator<Item = &'a [u8]> + Clone + Sync,
    out: &mut [MaybeUninit<u8>],
) -> Result<()> {
    work::share_slice(out, CACHE_LINE, BYTE_WORK, &|mut skipped, mut out| {
        for part in parts.clone() {
            let rest = &part[skipped.min(part.len())..];
            let (room, later) = out.split_at_mut(rest.len().min(out.len()));
            room.write_copy_of_slice(&rest[..room.len()]);
            (skipped, out) = (skipped.saturating_sub(part.len()), later);
        }
        assert!(out.is_empty());
        Ok(())
    })
}
