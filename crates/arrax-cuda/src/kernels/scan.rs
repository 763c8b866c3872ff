//! Running folds.

use arrax_base::{Result, kernel::Binary};

use super::row_major;
use crate::{
    Operand,
    operand::type_name,
    session::{Session, THREADS, Words},
    space::{Column, Walk, memory_order},
};

/// The elements that a thread takes at a time, as in `scan.cuh`.
const ITEMS: usize = 4;
/// A lane no longer than this is left to one thread, and so rounds as it does on the CPU.
const SHORT_LANE: usize = 64;
/// With fewer threads than this, lanes are cut into parts.
const WANTED_THREADS: usize = 1 << 16;
const LEAST_TILES_PER_PART: usize = 4;

pub(super) fn run(
    session: &mut Session,
    function: Binary,
    axis: usize,
    input: &Operand,
    output: &Operand,
) -> Result<()> {
    let (shape, length) = (output.shape(), output.shape()[axis]);
    let columns = [input, output].map(|operand| Column::of(operand, shape.len()));
    let order = memory_order(&columns[1]);
    let walk = Walk::new(shape, order.iter().copied().filter(|&own| own != axis), &columns);
    let (lanes, capacity) = (walk.count(), walk.capacity());

    let is_shared = function.is_reorderable() && length > SHORT_LANE;
    let is_along = order.iter().rfind(|&&own| shape[own] > 1) == Some(&axis);
    let team = match is_shared && is_along {
        true => length.div_ceil(ITEMS).next_power_of_two().min(THREADS),
        false => 1,
    };
    let wanted_parts = if is_shared { (WANTED_THREADS / (lanes * team)).max(1) } else { 1 };
    let tiles = length.div_ceil(team * ITEMS);
    let tiles_per_part = tiles.div_ceil(wanted_parts).max(LEAST_TILES_PER_PART).min(tiles);
    let parts = tiles.div_ceil(tiles_per_part);

    let launch = |session: &mut Session, totals: u64, finds_totals: bool| {
        let mut words = Words::default();
        words.extend(columns.iter().map(|column| column.first));
        words.extend(columns.iter().map(|column| column.strides[axis]));
        walk.write(&mut words, capacity);
        words.divisor(lanes).push(length).push(team.ilog2()).push(parts);
        words.push(tiles_per_part * team * ITEMS).push(totals).push(finds_totals);
        let [from, to] = [input.dtype, output.dtype].map(type_name);
        let name = format_args!("Scan<{from}, {to}, op::{function:?}, {capacity}>");
        session.launch(name, &words, (lanes * parts * team).div_ceil(THREADS))
    };
    if parts == 1 {
        return launch(session, 0, false);
    }
    let mut per_part = || session.temporary(row_major(&[lanes, parts]), output.dtype.computed());
    let (totals, running) = (per_part()?, per_part()?);
    launch(session, totals.address, true)?;
    run(session, function, 1, &totals, &running)?;
    launch(session, running.address, false)
}
