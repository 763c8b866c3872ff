//! Runs a reduction tile by tile, on any number of threads.

use std::{ops::Range, sync::OnceLock};

use arrax_base::{
    DType, Result, Strides,
    kernel::{Expr, Reduce, Reduction},
};

use super::{
    form::Form,
    reducer::{Cascade, Partial, Partials, Reducer},
    search,
};
use crate::{
    Operand,
    driver::{
        Frame, Pitch, Program, Sink, Space, Tile, Walk,
        work::{self, GRAIN},
    },
};

/// Groups are cut into parts until there are this many, since the cuts may not follow the threads.
const MAX_PARTS: usize = 32;

/// Runs any reduction, under the contract of [`crate::run`].
#[inline(never)]
pub(super) unsafe fn reduce_by_tiles(
    spec: Reduce<'_>,
    reducer: Reducer,
    inputs: &[Operand<'_>],
    output: &Operand<'_>,
) -> Result<()> {
    let len = spec.shape.iter().product::<usize>();
    if len == 0 {
        return Ok(());
    }
    let mut space = Space::new(spec.shape);
    space.add_sources(spec.terms, inputs);
    let target = space.add(output);
    let is_search = matches!(reducer, Reducer::Search(_));
    if is_search {
        let strides = position_strides(spec.shape, output.layout.shape());
        space.add_counter(|axis| strides[axis]);
    } else if !inputs.is_empty() {
        space.flip_to_ascend(0);
    }
    space.simplify(0..inputs.len());

    let (space, dtype) = (&space, spec.terms.dtype());
    let is_kept = |axis: &usize| space.stride(target, *axis) != 0;
    let cost = cost(spec);
    let form = Form::choose(space, target, dtype, reducer);
    let mut tiling = form.buffered_tiles(space, spec.terms);
    let sink = if form.joins_rows { Sink::Run } else { Sink::Rows };
    let sources = space.sources(target, &tiling);
    let folding = match spec.reduction {
        Reduction::Fold(function) if !form.joins_rows => {
            Program::folding(spec.terms, &sources, tiling.tile, (function, form.direction))
        }
        _ => None,
    };
    let terms_fold = folding.is_some();
    let terms = folding.unwrap_or_else(|| Program::new(spec.terms, &sources, tiling.tile, sink));
    if terms.is_unbuffered() {
        let tile_len = (len / MAX_PARTS).clamp(GRAIN / cost, 16 * GRAIN / cost);
        tiling = form.unbuffered_tiles(space, tiling.tile, tile_len);
    }
    let ((lane_axis, term_axis), lanes) = (form.lane_and_term_axes(), form.lanes(tiling.tile));

    let result_dtype = reducer.dtype(dtype);
    let unchanged = Expr::conversion(result_dtype, result_dtype);
    let finish = Program::new(
        spec.finish.unwrap_or(&unchanged),
        &[Pitch::row(result_dtype.size() as isize).into()],
        Tile::row(lanes),
        Sink::Target(Pitch::row(space.stride(target, lane_axis))),
    );
    // A packed copy of a repeated operand lasts only while the walk stays on the same lanes.
    let slowest = lane_axis.filter(|_| terms.keeps_copies());
    let kept = space.axes().filter(|axis| is_kept(axis) && Some(*axis) != slowest).chain(slowest);
    let plan = Plan {
        reducer,
        dtype,
        form,
        lanes,
        target,
        position_step: is_search.then(|| space.stride(target + 1, term_axis)),
        groups: Walk::new(space, tiling, kept),
        tiles: Walk::new(space, tiling, space.axes().filter(|axis| !is_kept(axis))),
        terms: &terms,
        terms_fold,
        finish: &finish,
    };
    // SAFETY: the plan was made for the caller's operands.
    unsafe { plan.run(len.saturating_mul(cost)) }
}

/// The strides of the row-major position among the reduced axes.
fn position_strides(shape: &[usize], kept: &[usize]) -> Strides {
    let (mut strides, mut stride) = (Strides::from_elem(0, shape.len()), 1);
    for axis in (0..shape.len()).rev().filter(|&axis| kept[axis] == 1) {
        strides[axis] = stride;
        stride *= shape[axis] as isize;
    }
    strides
}

/// The work for one term.
pub(super) fn cost(spec: Reduce<'_>) -> usize {
    let weight = match spec.reduction {
        Reduction::Fold(function) => work::binary_weight(function),
        Reduction::ArgMax | Reduction::ArgMin => 1,
        Reduction::Spread => 3,
    };
    let size = spec.terms.dtype().size();
    // Terms that are read in place are not stored, as the result of a map would be.
    weight * size + if spec.terms.nodes().len() == 1 { size } else { work::cost(spec.terms) }
}

struct Plan<'a> {
    reducer: Reducer,
    /// The dtype of the terms.
    dtype: DType,
    form: Form,
    /// The most lanes in a group.
    lanes: usize,
    /// The output's place among the operands. A search has its position counter next.
    target: usize,
    /// For a search, how far apart in position the neighbouring terms of a tile are.
    position_step: Option<isize>,
    groups: Walk<'a>,
    /// The tiles of one group.
    tiles: Walk<'a>,
    terms: &'a Program,
    /// Whether that program folds its terms too.
    terms_fold: bool,
    finish: &'a Program,
}

impl Plan<'_> {
    /// Fills the output. The operands of the plan must be valid.
    unsafe fn run(&self, work: usize) -> Result<()> {
        let (groups, tiles) = (self.groups.len(), self.tiles.len());
        let parts = ((work / GRAIN).min(MAX_PARTS) / groups).min(tiles);
        if parts > 1 {
            // SAFETY: the contract is the same.
            return unsafe { self.run_in_parts(parts, work) };
        }
        work::share(groups, work, &|range| {
            let (mut terms, mut finish) = (Frame::new(self.terms)?, Frame::new(self.finish)?);
            let mut cascade = Cascade::new(self.reducer, self.dtype, self.lanes, tiles)?;
            // SAFETY: the walks stay inside the operands, and give each group to one task.
            self.groups.visit(range, |starts, group| unsafe {
                let (result, _) = self.combine(&mut terms, &mut cascade, starts, group, 0..tiles);
                self.store(&mut finish, result, starts, group);
            });
            Ok(())
        })
    }

    /// Shares out the tiles of each group, when the groups are too few to share.
    unsafe fn run_in_parts(&self, parts: usize, work: usize) -> Result<()> {
        let (groups, tiles) = (self.groups.len(), self.tiles.len());
        let results = Partials::new(groups * parts, self.lanes, self.reducer.fields(self.dtype))?;
        let counts = [const { OnceLock::new() }; MAX_PARTS];
        work::share(groups * parts, work, &|range| {
            let mut terms = Frame::new(self.terms)?;
            let mut cascade = Cascade::new(self.reducer, self.dtype, self.lanes, tiles)?;
            for index in range {
                // SAFETY: the walks stay inside the operands, and each part has its own result.
                self.groups.visit(index / parts..index / parts + 1, |starts, group| unsafe {
                    let part = work::part(tiles, parts, index % parts);
                    let (result, count) =
                        self.combine(&mut terms, &mut cascade, starts, group, part);
                    results.set(index, result);
                    counts[index].get_or_init(|| count);
                });
            }
            Ok(())
        })?;

        let mut counts = counts.map(|count| count.into_inner().unwrap_or(0));
        let (mut finish, mut first) = (Frame::new(self.finish)?, 0);
        // SAFETY: every part was written above.
        self.groups.visit(0..groups, |starts, group| unsafe {
            let lanes = self.form.lanes(group);
            for gap in (0..parts.next_power_of_two().ilog2()).map(|level| 1 << level) {
                for left in (first..first + parts - gap).step_by(2 * gap) {
                    let pair = [counts[left], counts[left + gap]];
                    self.reducer.merge(results.get(left), results.get(left + gap), lanes, pair);
                    counts[left] += pair[1];
                }
            }
            self.store(&mut finish, results.get(first), starts, group);
            first += parts;
        });
        Ok(())
    }

    /// Reduces some tiles of a group, and gives the result with its number of terms.
    unsafe fn combine(
        &self,
        terms: &mut Frame<'_>,
        cascade: &mut Cascade,
        starts: &[*mut u8],
        group: Tile,
        tiles: Range<usize>,
    ) -> (Partial, usize) {
        let lanes = self.form.lanes(group);
        // SAFETY: the caller vouches for the group, and the cascade has room for its lanes.
        unsafe {
            self.tiles.visit_within(starts, group, tiles, &mut |at, tile| {
                let partial = cascade.vacancy();
                let (plane, tile) = (terms.write(at, partial.start, tile), self.form.joined(tile));
                if !self.terms_fold {
                    self.reducer.tile(plane, tile, self.form.direction, partial);
                }
                if let Some(step) = self.position_step {
                    search::place(partial, lanes, at[self.target + 1].addr() as i64, step as i64);
                }
                cascade.push(lanes, self.form.direction.lanes_and_terms(tile).1);
            });
            cascade.take(lanes)
        }
    }

    /// Writes the output of a group from a valid result that covers all its terms.
    unsafe fn store(
        &self,
        finish: &mut Frame<'_>,
        result: Partial,
        starts: &[*mut u8],
        group: Tile,
    ) {
        let lanes = self.form.lanes(group);
        // SAFETY: the caller vouches for the result and the group.
        unsafe {
            let results = self.reducer.conclude(result, lanes);
            finish.write(&[results], starts[self.target], Tile::row(lanes));
        }
    }
}
