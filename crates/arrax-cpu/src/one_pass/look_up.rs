//! Gathers small rows by indices that are narrower than `int64`, such as the pixels of an image.

use std::mem::MaybeUninit;

use arrax_base::{Result, error};

use super::Position;
use crate::driver::work;

/// The [work] of one index.
const INDEX_WORK: usize = 48;

pub(super) fn rows<I: Position>(
    table: &[u8],
    row_bytes: usize,
    indices: &[I],
    out: &mut [MaybeUninit<u8>],
) -> Result<()> {
    let outcome = match row_bytes {
        1 => copy::<I, 1>(table, indices, out),
        2 => copy::<I, 2>(table, indices, out),
        3 => copy::<I, 3>(table, indices, out),
        4 => copy::<I, 4>(table, indices, out),
        8 => copy::<I, 8>(table, indices, out),
        _ => unreachable!("rows of {row_bytes} bytes are not asked for"),
    };
    // A thread may have met a later bad index first.
    outcome.map_err(|failure| {
        let extent = (table.len() / row_bytes) as i64;
        let mut all = indices.iter().map(|&index| index.into());
        all.find(|index| !(-extent..extent).contains(index)).map_or(failure, |index| {
            error!(Index, "index {index} is out of bounds for axis 0 with size {extent}")
        })
    })
}

fn copy<I: Position, const N: usize>(
    table: &[u8],
    indices: &[I],
    out: &mut [MaybeUninit<u8>],
) -> Result<()> {
    let table = table.as_chunks::<N>().0;
    work::share_slice(out.as_chunks_mut::<N>().0, 1, INDEX_WORK, &|first, out| {
        copy_part(table, &indices[first..][..out.len()], out)
            .ok_or_else(|| error!(Runtime, "the indices changed while they were being read"))
    })
}

#[inline(never)]
fn copy_part<I: Position, const N: usize>(
    table: &[[u8; N]],
    indices: &[I],
    out: &mut [[MaybeUninit<u8>; N]],
) -> Option<()> {
    // No byte can miss such a table, so the loop has no checks and is unrolled.
    if let (1, Some(table)) = (size_of::<I>(), table.first_chunk::<256>()) {
        for (row, &index) in out.iter_mut().zip(indices) {
            row.write_copy_of_slice(&table[usize::from(index.into() as u8)]);
        }
        return Some(());
    }
    for (row, &index) in out.iter_mut().zip(indices) {
        let index: i64 = index.into();
        row.write_copy_of_slice(table.get((index + (index >> 63 & table.len() as i64)) as usize)?);
    }
    Some(())
}
