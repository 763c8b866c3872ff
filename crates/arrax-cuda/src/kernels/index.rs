//! Gathers, scatters and masks. The host waits for the check of the indices, and for nothing else.

use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use arrax_base::{
    DType, Result, Shape, bail, ensure,
    kernel::{Binary, Indexing, Sort},
    layout::broadcast_into,
};
use smallvec::SmallVec;

use super::{packed, row_major, scan, sort};
use crate::{
    Allocation, Operand,
    memory::Heap,
    operand::type_name,
    session::{Session, THREADS, Temporary, Words},
    space::{Column, Walk},
};

/// Each thread that finds picks out of order crosses the bus, so longer lists are just sorted.
const MOST_ORDER_CHECKS: usize = 1 << 16;

/// Indices that have been checked.
struct Picks {
    /// What the indices broadcast to.
    shape: Shape,
    /// For each pick in row-major order, the bytes to its subarray.
    offsets: Temporary,
    /// Whether those are known to rise, so that no two are the same.
    are_rising: bool,
}

/// Two words that a kernel sets and the host reads, cleared.
fn flags(session: &mut Session) -> Result<&'static [AtomicU32; 2]> {
    if session.libraries.flags.is_none() {
        session.libraries.flags = Some(Heap::pinned().allocate(session, 8)?);
    }
    let address = session.libraries.flags.as_ref().map_or(0, Allocation::address) as usize;
    // SAFETY: the block is never freed. Under unified addressing every GPU sees it at this address.
    let flags: &[AtomicU32; 2] = unsafe { &*std::ptr::with_exposed_provenance(address) };
    flags.iter().for_each(|flag| flag.store(0, SeqCst));
    Ok(flags)
}

impl Picks {
    /// There are none if an array of indices is empty, and NumPy then does not look at the others.
    fn new(
        session: &mut Session,
        indexing: Indexing<'_>,
        indexed: &Operand,
        indices: &[Operand],
        checks_order: bool,
    ) -> Result<Option<Self>> {
        let mut shape = Shape::new();
        indices.iter().try_for_each(|index| broadcast_into(&mut shape, index.shape()))?;
        if shape.contains(&0) {
            return Ok(None);
        }
        let columns: Vec<_> = indices.iter().map(|index| Column::of(index, shape.len())).collect();
        let (walk, mut words) = (Walk::new(&shape, 0..shape.len(), &columns), Words::default());
        let offsets = session.temporary(row_major(&[walk.count()]), DType::Int64)?;
        let [has_stray, is_unordered] = flags(session)?;

        let blocks = walk.write_elements(&mut words, walk.capacity(), &columns);
        words.extend(indexing.axes.iter().map(|&axis| indexed.shape()[axis]));
        words.extend(indexing.axes.iter().map(|&axis| indexed.stride(axis)));
        words.push(offsets.address).push(has_stray.as_ptr().addr());
        let checks_order = checks_order && walk.count() <= MOST_ORDER_CHECKS;
        words.push(if checks_order { is_unordered.as_ptr().addr() } else { 0 });
        let name = format_args!("Locate<{}, {}>", indices.len(), walk.capacity());
        session.launch(name, &words, blocks)?;
        session.wait()?;
        if has_stray.load(SeqCst) != 0 {
            find_stray(session, indexing, indexed, indices)?;
        }
        Ok(Some(Self {
            shape,
            offsets,
            are_rising: checks_order && is_unordered.load(SeqCst) == 0,
        }))
    }

    /// The indexed operand in the space of a gather's result, where it stays put along the picks.
    fn column(&self, indexing: Indexing<'_>, indexed: &Operand) -> (Shape, Column) {
        let others = || (0..indexed.layout.rank()).filter(|axis| !indexing.axes.contains(axis));
        let mut shape: Shape = others().map(|axis| indexed.shape()[axis]).collect();
        let mut strides: SmallVec<_> = others().map(|axis| indexed.stride(axis)).collect();
        shape.insert_from_slice(indexing.place, &self.shape);
        strides.insert_many(indexing.place, self.shape.iter().map(|_| 0));
        (shape, Column { first: indexed.first(), size: indexed.dtype.size(), strides })
    }
}

/// Gives the error for the first index that is out of range.
fn find_stray(
    session: &mut Session,
    indexing: Indexing<'_>,
    indexed: &Operand,
    indices: &[Operand],
) -> Result<()> {
    for (array, &axis) in indices.iter().zip(indexing.axes) {
        let distinct = array.view(|layout| layout.without_repeats());
        let distinct = packed(session, &distinct, row_major(distinct.shape()))?;
        let extent = indexed.shape()[axis] as i64;
        let is_stray = |index: &i64| !(-extent..extent).contains(index);
        if let Some(index) = session.read(&distinct)?.into_iter().find(is_stray) {
            bail!(Index, "index {index} is out of bounds for axis {axis} with size {extent}");
        }
    }
    bail!(Index, "an index was out of bounds, and has been changed since")
}

pub(super) fn gather(
    session: &mut Session,
    indexing: Indexing<'_>,
    inputs: &[Operand],
    output: &Operand,
) -> Result<()> {
    let (source, indices) = (&inputs[0], &inputs[1..]);
    let picks = Picks::new(session, indexing, source, indices, false)?;
    let Some(picks) = picks.filter(|_| output.layout.size() > 0) else { return Ok(()) };
    let (mut shape, from) = picks.column(indexing, source);
    let picked = indexing.place..indexing.place + picks.shape.len();
    let mut offsets = Column::position(&shape, |axis| picked.contains(&axis));
    offsets.strides.iter_mut().for_each(|stride| *stride *= 8);
    offsets.first = picks.offsets.address;
    let mut columns = [Column::of(output, shape.len()), from, offsets];

    // Neighbours along the last axis move together, where alignment allows.
    let mut width = output.dtype.size() as i64;
    if let Some(last) = shape.len().checked_sub(1)
        && columns[..2].iter().all(|column| column.strides[last] == width)
    {
        let starts = columns[..2].iter().map(|column| column.first as i64);
        let strides = columns[..2].iter().flat_map(|column| column.strides[..last].iter().copied());
        let jumps = indexing.axes.iter().map(|&axis| source.stride(axis));
        let row = shape[last] as i64 * width;
        width =
            1 << starts.chain(strides).chain(jumps).fold(row | 16, |a, b| a | b).trailing_zeros();
        shape[last] = (row / width) as usize;
        columns[..2].iter_mut().for_each(|column| column.strides[last] = width);
    }
    let (walk, mut words) = (Walk::new(&shape, 0..shape.len(), &columns), Words::default());
    let blocks = walk.write_elements(&mut words, walk.capacity(), &columns);
    session.launch(format_args!("Gather<{}>", walk.capacity()), words.push(width), blocks)
}

pub(super) fn scatter(
    session: &mut Session,
    indexing: Indexing<'_>,
    combine: Option<Binary>,
    inputs: &[Operand],
    output: &Operand,
) -> Result<()> {
    let (dtype, indices) = (output.dtype, &inputs[1..]);
    // Integers add to the same sum in any order.
    let is_atomic = combine == Some(Binary::Add) && dtype.is_integer() && dtype.size() >= 4;
    let picks = Picks::new(session, indexing, output, indices, !is_atomic)?;
    let Some(picks) = picks.filter(|_| output.layout.size() > 0) else { return Ok(()) };
    let mut order = None;
    if !is_atomic && !picks.are_rising {
        let order = order.insert(session.temporary(picks.offsets.layout.clone(), DType::Int64)?);
        let stably = Sort { axis: 0, descending: false, positions: true };
        sort::sort(session, stably, &picks.offsets, order)?;
    }

    let (shape, target) = picks.column(indexing, output);
    let picked = indexing.place..indexing.place + picks.shape.len();
    let values = Column::of(&inputs[0], shape.len());
    let by_pick = Walk::new(&shape, picked.clone(), std::slice::from_ref(&values));
    let turns = Column::position(&shape, |axis| picked.contains(&axis));
    let columns = [target, picked.clone().fold(values, Column::fixed_along), turns];
    let (walk, mut words) = (Walk::new(&shape, 0..shape.len(), &columns), Words::default());
    let capacity = walk.capacity().max(by_pick.capacity());
    let blocks = walk.write_elements(&mut words, capacity, &columns);
    by_pick.write(&mut words, capacity);
    words.push(by_pick.count()).push(picks.offsets.address);
    words.push(order.as_ref().map_or(0, |order| order.address));

    let bits = ["u8", "u16", "u32", "u64", "c128"][dtype.size().ilog2() as usize];
    let (element, function) = match combine {
        None => (bits, "Replace".into()),
        Some(_) if is_atomic => (bits, "AddAtomically".into()),
        Some(function) => (type_name(dtype), format!("op::{function:?}")),
    };
    session.launch(format_args!("Scatter<{element}, {function}, {capacity}>"), &words, blocks)
}

pub(super) fn nonzero(session: &mut Session, mask: &Operand, output: &Operand) -> Result<()> {
    let (size, rank, expected) = (mask.layout.size(), mask.layout.rank(), output.shape()[1]);
    let check = |count: i64| {
        ensure!(
            count == expected as i64,
            Value,
            "the mask selects {count} elements, not {expected}"
        );
        Ok(())
    };
    if size == 0 {
        return check(0);
    }
    let flat = packed(session, mask, row_major(mask.shape()))?;
    let counts = session.temporary(row_major(&[size]), DType::Int64)?;
    let lane = flat.view(|layout| row_major(&[size]).with_offset(layout.offset()));
    scan::run(session, Binary::Add, 0, &lane, &counts)?;
    check(session.read(&counts.view(|layout| layout.select(0, size - 1)))?[0])?;
    if output.layout.size() == 0 {
        return Ok(());
    }
    let (capacity, mut words) = (rank.next_multiple_of(8), Words::default());
    words.push(size).push(counts.address).push(rank).push(output.first());
    words.push(output.stride(0)).push(output.stride(1));
    for axis in 0..capacity {
        words.divisor(mask.shape().get(axis).copied().unwrap_or(1));
    }
    session.launch(format_args!("Nonzero<{capacity}>"), &words, size.div_ceil(THREADS))
}

pub(super) fn compress(
    session: &mut Session,
    source: &Operand,
    mask: &Operand,
    output: &Operand,
) -> Result<()> {
    if mask.layout.rank() == 0 {
        let [source, mask] = [source, mask].map(|own| own.view(|it| it.insert_axis(0, 1, 0)));
        return compress(session, &source, &mask, output);
    }
    let axes: Vec<_> = (0..mask.layout.rank()).collect();
    let indices = session.temporary(row_major(&[axes.len(), output.shape()[0]]), DType::Int64)?;
    nonzero(session, mask, &indices)?;
    let rows = axes.iter().map(|&axis| indices.view(|layout| layout.select(0, axis)));
    let inputs: Vec<_> = [source.clone()].into_iter().chain(rows).collect();
    gather(session, Indexing { axes: &axes, place: 0 }, &inputs, output)
}
