//! Sorting and searching.

use arrax_base::{Result, kernel::Sort};

use crate::{
    Operand,
    operand::type_name,
    session::{Session, THREADS, Words},
    space::{Column, Walk, memory_order},
};

/// The items that a block sorts in shared memory, as in `sort.cuh`.
const TILE: usize = 1024;

#[derive(Clone, Copy)]
enum Phase {
    Tiles,
    Merge,
    Deliver,
}

pub(super) fn sort(
    session: &mut Session,
    order: Sort,
    input: &Operand,
    output: &Operand,
) -> Result<()> {
    let (shape, axis, dtype) = (input.shape(), order.axis, input.dtype);
    let (length, kept) = (shape[axis], output.shape()[axis]);
    let columns = [input, output].map(|operand| Column::of(operand, shape.len()));
    let walk = Walk::new(shape, (0..shape.len()).filter(|&own| own != axis), &columns);
    let (lanes, capacity, tile_run) =
        (walk.count(), walk.capacity(), length.next_power_of_two().min(TILE));
    let runs_per_lane = length.div_ceil(tile_run);

    let (position, item_bytes) = match dtype.size() {
        ..=4 if i32::try_from(length).is_ok() => ("u32", 8),
        _ => ("i64", if dtype.is_complex() { 24 } else { 16 }),
    };
    let launch = |session: &mut Session, phase: Phase, run: usize, buffers: [u64; 2], blocks| {
        let mut words = Words::default();
        words.extend(columns.iter().map(|column| column.first));
        words.extend(columns.iter().map(|column| column.strides[axis]));
        walk.write(&mut words, capacity);
        words.push(lanes).divisor(length).divisor(kept).divisor(runs_per_lane);
        words.push(order.descending).push(order.positions).push(phase as u32).push(run.ilog2());
        let name = format_args!("Sort<{}, {position}, {capacity}>", type_name(dtype));
        session.launch(name, words.extend(buffers), blocks)
    };

    let bytes = (lanes * length).saturating_mul(item_bytes);
    let mut sorted = session.scratch(bytes)?;
    let mut spare = session.scratch(if runs_per_lane > 1 { bytes } else { 0 })?;
    let tiles = (lanes * runs_per_lane * tile_run).div_ceil(TILE);
    launch(session, Phase::Tiles, tile_run, [0, sorted.address()], tiles)?;
    for run in std::iter::successors(Some(tile_run), |run| Some(2 * run)) {
        if run >= length {
            break;
        }
        let buffers = [sorted.address(), spare.address()];
        launch(session, Phase::Merge, run, buffers, (lanes * length).div_ceil(THREADS))?;
        std::mem::swap(&mut sorted, &mut spare);
    }
    launch(session, Phase::Deliver, 1, [sorted.address(), 0], (lanes * kept).div_ceil(THREADS))
}

pub(super) fn search(
    session: &mut Session,
    right: bool,
    inputs: &[Operand],
    output: &Operand,
) -> Result<()> {
    let (sorted, shape) = (&inputs[0], output.shape());
    let columns = [output, &inputs[1]].map(|operand| Column::of(operand, shape.len()));
    let (walk, mut words) =
        (Walk::new(shape, memory_order(&columns[0]), &columns), Words::default());
    let blocks = walk.write_elements(&mut words, walk.capacity(), &columns);
    words.push(sorted.first()).push(sorted.stride(0)).push(sorted.shape()[0]).push(right);
    let name = format_args!("SearchSorted<{}, {}>", type_name(sorted.dtype), walk.capacity());
    session.launch(name, &words, blocks)
}
