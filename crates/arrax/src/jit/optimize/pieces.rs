//! Does away with buffers that maps fill piece by piece, as `pad`, `roll` and `concatenate` do.
//!
//! The maps that read such a buffer are cut along the borders of its pieces. Each part then reads
//! within one piece, and can take in the map that would have filled it.

use std::cmp::Reverse;

use arrax_base::{
    Shape,
    kernel::{Expr, Op},
};

use super::{
    inline::{distinct, weight},
    region::{Grid, Region},
    remap::Affine,
    substitute::substitute,
};
use crate::{
    Device,
    jit::step::{Access, Graph, Step},
};

/// A smaller buffer costs less to fill than further kernels do to start.
const LEAST_ELEMENTS: usize = 1 << 12;
/// The most pieces of a buffer, and the most parts of a map.
const MOST_PIECES: usize = 32;
/// Pieces that are dear to make may be made again if they are no more than one part in so many.
const SMALL_SHARE: usize = 8;
/// For each operand of a map, in elements that could be copied meanwhile: the cost of starting, and
/// that of an element in a short run.
const START_COST: usize = 256;
const SHORT_RUN_COST: usize = 32;
const SHORT_RUN: usize = 16;

pub(super) fn inline(graph: &mut Graph) {
    let (is_result, buffers) = (graph.is_result(), &graph.buffers);
    let mut pass = Pass {
        writers: vec![Vec::new(); buffers.len()],
        readers: vec![Vec::new(); buffers.len()],
        parts: Vec::new(),
    };
    for (position, step) in graph.steps.iter().enumerate() {
        step.outputs.iter().for_each(|output| pass.writers[output.buffer].push(position));
        step.inputs.iter().for_each(|input| pass.readers[input.buffer].push(position));
    }
    let is_candidate = |&buffer: &usize| {
        buffers[buffer].is_local()
            && buffers[buffer].device == Device::Cpu
            && buffers[buffer].bytes >= LEAST_ELEMENTS * buffers[buffer].widest.size()
            && !is_result[buffer]
            && (2..=MOST_PIECES).contains(&pass.writers[buffer].len())
    };
    let mut candidates: Vec<_> = (0..buffers.len()).filter(is_candidate).collect();
    if candidates.is_empty() {
        return;
    }
    // A buffer goes before those that its pieces are made from, whose readers it hands on.
    candidates.sort_by_key(|&buffer| Reverse(pass.writers[buffer].last().copied()));
    pass.parts = graph.steps.drain(..).map(|step| vec![step]).collect();
    for buffer in candidates {
        pass.remove(buffer, buffers[buffer].bytes / buffers[buffer].widest.size());
    }
    graph.steps = pass.parts.concat();
}

struct Pass {
    /// What has become of each step.
    parts: Vec<Vec<Step>>,
    /// For each buffer, the positions of the steps that wrote it at first, in order.
    writers: Vec<Vec<usize>>,
    /// For each buffer, the positions of the steps that may read it.
    readers: Vec<Vec<usize>>,
}

impl Pass {
    /// Changes nothing unless every reader of the buffer can do without it.
    fn remove(&mut self, buffer: usize, elements: usize) -> Option<()> {
        let (writers, mut readers) = (&self.writers[buffer], self.readers[buffer].clone());
        let reads = |step: &Step| step.inputs.iter().any(|input| input.buffer == buffer);
        readers.sort_unstable();
        readers.dedup();
        readers.retain(|at| !writers.contains(at) && self.parts[*at].iter().any(reads));
        let steps_at = |positions: &[usize]| -> Vec<&Step> {
            positions.iter().flat_map(|&position| &self.parts[position]).collect()
        };
        let (filling, reading) = (steps_at(writers), steps_at(&readers));

        let (&first_reader, &last_reader) = (readers.first()?, readers.last()?);
        let is_unchanged = |&position: &usize| {
            let inputs = self.parts[position].iter().flat_map(|step| &step.inputs);
            inputs.filter(|input| input.buffer != buffer).all(|input| {
                // `substitute` sees to it if the last reader itself writes to the input.
                let writes = &self.writers[input.buffer];
                let next = writes.get(writes.partition_point(|&write| write < position));
                next.is_none_or(|&write| write >= last_reader)
            })
        };
        let is_sound =
            writers.iter().all(|&writer| writer < first_reader) && writers.iter().all(is_unchanged);
        (is_sound && is_worthwhile(buffer, elements, &filling, &reading)).then_some(())?;
        let spared = elements + overhead(filling.iter().chain(&reading).copied());
        let pieces = Pieces::new(buffer, filling, &reading)?;
        let replaced = readers.iter().map(|&position| pieces.inlined(&self.parts[position]));
        let replaced = replaced.collect::<Option<Vec<_>>>()?;
        (overhead(replaced.iter().flatten()) <= spared).then_some(())?;

        for (position, parts) in readers.into_iter().zip(replaced) {
            let inputs = parts.iter().flat_map(|part| &part.inputs);
            inputs.for_each(|input| self.readers[input.buffer].push(position));
            self.parts[position] = parts;
        }
        writers.iter().for_each(|&position| self.parts[position].clear());
        Some(())
    }
}

/// Whether all the steps are maps, and no piece that is dear to make would be made more than once.
fn is_worthwhile(buffer: usize, elements: usize, filling: &[&Step], reading: &[&Step]) -> bool {
    if !filling.iter().chain(reading).all(|step| step.is_map() && size(step) > 0) {
        return false;
    }
    let views = |step: &Step| distinct(&step.inputs).filter(|view| view.buffer == buffer).count();
    let read = reading.iter().map(|step| size(step).saturating_mul(views(step)));
    let dear: usize = filling.iter().filter(|step| is_dear(step)).map(|step| size(step)).sum();
    reading.iter().all(|step| size(step) <= elements)
        && (read.fold(0, usize::saturating_add) <= elements || dear <= elements / SMALL_SHARE)
}

/// Whether a map does more than fill, or copy in order and perhaps widen short integers.
fn is_dear(map: &Step) -> bool {
    let is_out_of_order = |input: &Access| {
        let stride = |axis| input.layout.broadcast_stride(map.outputs[0].layout.rank(), axis);
        fastest_axis(map).is_some_and(|axis| !matches!(stride(axis), 0 | 1))
    };
    let computes = |expr: &Expr| {
        expr.nodes().iter().any(|node| match node.op {
            Op::Cast(x) => expr[x].dtype.is_inexact() || expr[x].dtype.size() > 2,
            op => weight(op) > 0,
        })
    };
    map.inputs.iter().any(is_out_of_order) || map.expression().is_some_and(computes)
}

/// What some maps cost beyond their work on long runs.
fn overhead<'a>(maps: impl Iterator<Item = &'a Step>) -> usize {
    let of_one = |map: &Step| {
        let layout = &map.outputs[0].layout;
        let is_long =
            |axis: usize| layout.shape()[axis] >= SHORT_RUN && layout.strides()[axis].abs() == 1;
        let in_short_runs = if fastest_axis(map).is_some_and(is_long) { 0 } else { size(map) };
        (START_COST + SHORT_RUN_COST * in_short_runs) * (map.inputs.len() + 1)
    };
    maps.map(of_one).sum()
}

fn size(map: &Step) -> usize {
    map.outputs[0].layout.size()
}

/// The axis along which a map's output lies closest in memory.
fn fastest_axis(map: &Step) -> Option<usize> {
    let layout = &map.outputs[0].layout;
    let moving = (0..layout.rank()).filter(|&axis| layout.shape()[axis] > 1);
    moving.min_by_key(|&axis| layout.strides()[axis].unsigned_abs())
}

/// The maps that fill a buffer, in order, with what each of them fills.
struct Pieces<'a> {
    buffer: usize,
    grid: Grid,
    fills: Vec<(&'a Step, Region)>,
}

impl<'a> Pieces<'a> {
    fn new(buffer: usize, filling: Vec<&'a Step>, reading: &[&Step]) -> Option<Self> {
        let accesses = || {
            let all = filling.iter().chain(reading).flat_map(|step| step.accesses());
            all.filter(|access| access.buffer == buffer)
        };
        let dtype = filling.first()?.outputs[0].dtype;
        accesses().all(|access| access.dtype == dtype).then_some(())?;
        let grid = Grid::of(accesses().map(|access| &access.layout))?;
        let fill =
            |step: &'a Step| Some((step, grid.region(&step.outputs[0].layout, step.space()?)?));
        let fills = filling.iter().copied().map(fill).collect::<Option<Vec<_>>>()?;
        // A piece may be made from earlier ones, if what it reads of them is never changed.
        for (position, (step, _)) in fills.iter().enumerate() {
            for input in step.inputs.iter().filter(|input| input.buffer == buffer) {
                let read = grid.region(&input.layout, step.space()?)?;
                fills[position..].iter().all(|(_, later)| !read.overlaps(later)).then_some(())?;
            }
        }
        Some(Self { buffer, grid, fills })
    }

    /// Maps that do what some parts of one map do and never read the buffer, the largest first.
    fn inlined(&self, parts: &[Step]) -> Option<Vec<Step>> {
        let (mut pending, mut done) = (parts.to_vec(), Vec::new());
        while let Some(part) = pending.pop() {
            let Some(view) = part.inputs.iter().find(|input| input.buffer == self.buffer) else {
                done.push(part);
                continue;
            };
            let space = part.space()?;
            let read = self.grid.region(&view.layout, space)?;
            let (filler, filled) = self.fills.iter().rfind(|(_, filled)| read.overlaps(filled))?;
            if let Some((axis, index)) = read.crossing(filled) {
                pending
                    .extend([cut(&part, axis, 0, index)?, cut(&part, axis, index, space[axis])?]);
            } else {
                let restate = |own: &Affine| read.restate(space.len(), filled, own);
                let restate = |functions: &[Affine]| Some(functions.iter().map(restate).collect());
                pending.push(substitute(&part, view, filler, restate)?);
            }
            (pending.len() + done.len() <= MOST_PIECES).then_some(())?;
        }
        done.sort_by_key(|part| Reverse(size(part)));
        Some(done)
    }
}

/// A map on the indices from `start` up to `end` of one axis, unless it uses its index.
fn cut(map: &Step, axis: usize, start: usize, end: usize) -> Option<Step> {
    let mut space = Shape::from_slice(map.space()?);
    space[axis] = end - start;
    let narrowed = |access: &Access| {
        let mut function = Affine::of(&access.layout, space.len());
        function.offset += start as isize * function.strides[axis];
        Access { layout: function.to_layout(&space), ..*access }
    };
    let [inputs, outputs] =
        [&map.inputs, &map.outputs].map(|own| own.iter().map(narrowed).collect());
    let is_indexed = map.expression()?.nodes().iter().any(|node| matches!(node.op, Op::Index(_)));
    (!is_indexed).then(|| Step { inputs, outputs, ..map.clone() })
}
