//! Writes the loops of a schedule.

mod block;
mod narrow;
mod rows;

use std::mem::offset_of;

use rustc_hash::FxHashMap;

pub(super) use self::rows::HOMES;
use self::rows::{pitch, start};
use super::{
    assembler::{Address, Assembler, FIRST_TEMPORARY, Gpr, Integer, Jump, Place},
    builder::{Form, Formula},
    graph::{Function, Graph, Id, Node},
    routine::{Frame, VECTOR},
    schedule::{Block, Schedule, Step},
};
use crate::memory::CACHE_LINE;

/// The two arguments, and registers that a callee may change.
const FRAME: Gpr = Gpr(7);
const LITERALS: Gpr = Gpr(6);
/// In bytes along a row: where the vectors in hand start, where they end, and where a loop does.
const COLUMN: Gpr = Gpr(0);
const NEXT_COLUMN: Gpr = Gpr(1);
const LIMIT: Gpr = Gpr(9);
const ROW: Gpr = Gpr(8);
/// For the start of each argument's row.
const POINTERS: [Gpr; 3] = [Gpr(2), Gpr(10), Gpr(11)];

/// Enough vectors in hand to hide the latency of their instructions, with room for two values.
const MOST_VECTORS: u8 = 6;

/// A block of no more steps has little to hold but its running value.
const SHORT_BLOCK: usize = 12;

/// A block that would send more than one value in this many to the frame takes fewer vectors.
const STEPS_PER_SPILL: usize = 8;

/// How far ahead a loop asks for an operand that comes from beyond the near caches.
const FETCH_DISTANCE: usize = 1536;

/// The terms that a lane sums in sequence, which bounds the rounding error.
const RUN: usize = 32;

/// What [`Emitter::emit`] gives.
pub(super) struct Emitted {
    pub code: Vec<u8>,
    pub literals: Vec<u64>,
    /// The vectors of the frame that the code uses.
    pub slots: usize,
}

/// How much of a row a block takes at a time.
#[derive(Clone, Copy, PartialEq)]
enum Width {
    /// This many vectors, whose instructions alternate so that none waits for the one before.
    Vectors(u8),
    /// The lanes that are left.
    Masked,
    /// One value for the whole row.
    Invariant,
}

impl Width {
    fn vectors(self) -> u8 {
        if let Self::Vectors(count) = self { count } else { 1 }
    }
}

pub(super) struct Emitter<'a> {
    assembler: Assembler,
    formula: &'a Formula,
    graph: &'a Graph,
    literals: Vec<u64>,
    /// The slot of each value that outlasts its block.
    kept: FxHashMap<Id, usize>,
    slots: usize,
    /// The operands whose starts are in the [`HOMES`].
    housed: Vec<u8>,
}

impl<'a> Emitter<'a> {
    /// Gives nothing if a pass has more folds than there are registers.
    pub fn emit(formula: &'a Formula, graph: &'a Graph, schedule: &Schedule) -> Option<Emitted> {
        let sweeps = || schedule.passes.iter().map(|(_, sweep)| sweep);
        if sweeps().any(|sweep| folds(graph, sweep).len() + 2 > FIRST_TEMPORARY.into()) {
            return None;
        }
        let invariants = schedule.passes.iter().map(|(before, _)| before).chain([&schedule.once]);
        let kept =
            invariants.chain(sweeps()).flat_map(|block| &block.steps).filter_map(
                |step| match *step {
                    Step::Keep(id) | Step::Fold(id) => Some(id),
                    _ => None,
                },
            );
        let kept: FxHashMap<_, _> = kept.zip(0..).collect();
        let assembler = Assembler { code: Vec::new(), lane_bytes: formula.lane_bytes };
        let mut emitter = Self {
            assembler,
            formula,
            graph,
            literals: Vec::new(),
            slots: kept.len(),
            kept,
            housed: Vec::new(),
        };
        emitter.block(&schedule.once, Width::Invariant);
        if formula.is_across {
            emitter.across(&schedule.passes[0].1)
        } else {
            emitter.along(schedule)
        }
        let Self { assembler, literals, slots, .. } = emitter;
        Some(Emitted { code: assembler.finish(), literals, slots })
    }

    /// Takes each row through all the passes.
    fn along(&mut self, schedule: &Schedule) {
        self.take_homes(schedule.spare_rows);
        let first_row = self.start_rows();
        for (number, (before, sweep)) in schedule.passes.iter().enumerate() {
            self.block(before, Width::Invariant);
            if !sweep.steps.is_empty() {
                // The first pass has the row in cache, so memory is free to bring the next.
                self.pass(sweep, number == 1);
            }
        }
        self.block(&schedule.last, Width::Invariant);
        self.advance_rows();
        self.next_row(first_row);
        self.restore_homes();
    }

    fn pass(&mut self, sweep: &Block, fetches_next_row: bool) {
        let folds = folds(self.graph, sweep);
        self.start_folds(&folds, Width::Masked);
        for (number, fold) in folds.iter().enumerate() {
            self.assembler.store(slot(self.kept[&fold.id]), accumulator(number, Width::Masked, 0));
        }
        self.each_width(sweep, &mut |emitter, width, repeats| {
            emitter.start_folds(&folds, width);
            if repeats {
                emitter.run(sweep, width, !folds.is_empty(), fetches_next_row);
            } else {
                emitter.block(sweep, width);
                emitter.assembler.integer(Integer::Move, COLUMN, NEXT_COLUMN);
            }
            for (number, fold) in folds.iter().enumerate() {
                let (total, mut count) = (accumulator(number, width, 0), width.vectors());
                while count > 1 {
                    let half = count.div_ceil(2);
                    for into in total..total + count - half {
                        emitter.assembler.apply(
                            fold.function,
                            into,
                            &[into, into + half].map(Place::Register),
                        );
                    }
                    count = half;
                }
                let home = slot(emitter.kept[&fold.id]);
                emitter.assembler.apply(
                    fold.function,
                    total,
                    &[Place::Register(total), home.into()],
                );
                emitter.assembler.store(home, total);
            }
        });
    }

    /// Repeats a block along the row for as long as it fits, or for one run of its folds.
    fn run(&mut self, sweep: &Block, width: Width, has_folds: bool, fetches_next_row: bool) {
        let (stride, assembler) = (usize::from(width.vectors()) * VECTOR, &mut self.assembler);
        if has_folds {
            assembler.integer(Integer::LoadAddress, LIMIT, COLUMN.plus(RUN * stride));
            assembler.integer(Integer::Compare, LIMIT, ROW_BYTES);
            assembler.integer(Integer::MoveIfAbove, LIMIT, ROW_BYTES);
        } else {
            assembler.integer(Integer::Move, LIMIT, ROW_BYTES);
        }
        let top = assembler.code.len();
        for operand in self.operands_of(&[Form::Element]) {
            if !fetches_next_row && !self.formula.far.contains(&operand) {
                continue;
            }
            let (mut base, mut ahead) = (self.point(POINTERS[0], operand), FETCH_DISTANCE);
            if fetches_next_row {
                self.assembler.integer(Integer::Move, POINTERS[1], pitch(operand));
                self.assembler.integer(Integer::Add, POINTERS[1], base);
                (base, ahead) = (POINTERS[1], 0);
            }
            for offset in (ahead..ahead + stride).step_by(CACHE_LINE) {
                self.assembler.prefetch(Address { base, index: Some(COLUMN), offset });
            }
        }
        self.block(sweep, width);
        self.assembler.integer(Integer::Move, COLUMN, NEXT_COLUMN);
        self.assembler.integer(Integer::LoadAddress, NEXT_COLUMN, COLUMN.plus(stride));
        self.assembler.integer(Integer::Compare, NEXT_COLUMN, LIMIT);
        self.assembler.jump_back(Jump::IfNotAbove, top);
    }

    /// Takes a few columns at a time down all the rows, with their one fold in registers.
    fn across(&mut self, sweep: &Block) {
        let (folds, output) = (folds(self.graph, sweep), self.graph.writes[0].0);
        self.each_width(sweep, &mut |emitter, width, _| {
            emitter.start_folds(&folds, width);
            let first_row = emitter.start_rows();
            emitter.block(sweep, width);
            emitter.next_row(first_row);
            emitter.assembler.integer(Integer::Move, POINTERS[0], start(output));
            (0..width.vectors())
                .for_each(|at| emitter.store(POINTERS[0], at, accumulator(0, width, at), width));
            emitter.assembler.integer(Integer::Move, COLUMN, NEXT_COLUMN);
        });
    }

    /// Goes along a row in narrower and narrower pieces. `body` takes one of a width, or more if it
    /// is told that they can follow, and moves [`COLUMN`] past them.
    fn each_width(&mut self, sweep: &Block, body: &mut dyn FnMut(&mut Self, Width, bool)) {
        let (widest, mut narrowest) = (self.most_vectors(sweep), 0);
        self.assembler.integer(Integer::Xor, COLUMN, COLUMN);
        for vectors in
            [widest].into_iter().chain([4, 2, 1].into_iter().filter(|&next| next < widest))
        {
            self.compare_with_row_end(vectors);
            let done = self.assembler.jump(Jump::IfAbove);
            narrowest = self.assembler.code.len();
            body(self, Width::Vectors(vectors), vectors == widest);
            if vectors == widest {
                self.compare_with_row_end(vectors);
                self.assembler.jump_back(Jump::IfNotAbove, narrowest);
            }
            self.assembler.land(done);
        }
        self.assembler.integer(Integer::Compare, COLUMN, ROW_BYTES);
        let done = self.assembler.jump(Jump::IfNotBelow);
        // Masked stores are slow, so the code for one vector, which came last, rather runs once more
        // on the end of the row.
        if self.formula.is_across || folds(self.graph, sweep).is_empty() {
            let last_vector = FRAME.plus(offset_of!(Frame, last_vector));
            self.assembler.integer(Integer::Compare, COLUMN, last_vector);
            let is_forbidden = self.assembler.jump(Jump::IfBelow);
            self.assembler.integer(Integer::Move, COLUMN, last_vector);
            self.assembler.integer(Integer::Move, NEXT_COLUMN, ROW_BYTES);
            self.assembler.jump_back(Jump::Always, narrowest);
            self.assembler.land(is_forbidden);
        }
        body(self, Width::Masked, false);
        self.assembler.land(done);
    }

    /// Sets [`NEXT_COLUMN`] for some vectors in hand, and compares it with the end of the row.
    fn compare_with_row_end(&mut self, vectors: u8) {
        let end = COLUMN.plus(usize::from(vectors) * VECTOR);
        self.assembler.integer(Integer::LoadAddress, NEXT_COLUMN, end);
        self.assembler.integer(Integer::Compare, NEXT_COLUMN, ROW_BYTES);
    }

    /// More vectors in hand hide more latency, but leave registers for fewer values.
    fn most_vectors(&mut self, sweep: &Block) -> u8 {
        let folds = folds(self.graph, sweep).len() as u8;
        let with_room_for =
            |values: u8| (FIRST_TEMPORARY / (values + folds)).clamp(1, MOST_VECTORS);
        if sweep.steps.len() <= SHORT_BLOCK {
            return with_room_for(1);
        }
        let (written, slots) = (self.assembler.code.len(), self.slots);
        let spills = self.block(sweep, Width::Vectors(with_room_for(2)));
        self.assembler.code.truncate(written);
        self.slots = slots;
        with_room_for(if spills * STEPS_PER_SPILL < sweep.steps.len() { 2 } else { 3 })
    }

    fn start_folds(&mut self, folds: &[Fold], width: Width) {
        for (number, fold) in folds.iter().enumerate() {
            let identity = self.literal(fold.identity).into();
            for register in (0..width.vectors()).map(|at| accumulator(number, width, at)) {
                self.assembler.broadcast(register, identity, size_of::<u64>());
            }
        }
    }

    fn start_rows(&mut self) -> usize {
        self.assembler.integer(Integer::Xor, ROW, ROW);
        self.assembler.code.len()
    }

    fn next_row(&mut self, first_row: usize) {
        self.assembler.integer(Integer::LoadAddress, ROW, ROW.plus(1));
        self.assembler.integer(Integer::Compare, ROW, FRAME.plus(offset_of!(Frame, rows)));
        self.assembler.jump_back(Jump::IfBelow, first_row);
    }

    fn operands_of(&self, forms: &[Form]) -> Vec<u8> {
        let numbered = self.formula.forms.iter().zip(0..);
        numbered.filter_map(|(form, operand)| forms.contains(form).then_some(operand)).collect()
    }

    fn literal(&mut self, bits: u64) -> Address {
        let position = self.literals.iter().position(|&known| known == bits).unwrap_or_else(|| {
            self.literals.push(bits);
            self.literals.len() - 1
        });
        LITERALS.plus(position * size_of::<u64>())
    }
}

struct Fold {
    id: Id,
    function: Function,
    identity: u64,
}

fn folds(graph: &Graph, block: &Block) -> Vec<Fold> {
    let fold = |step: &Step| {
        let Step::Fold(id) = *step else { return None };
        let Node::Fold(function, [_, identity]) = graph.nodes[id] else { return None };
        let Node::Literal(identity) = graph.nodes[identity] else { return None };
        Some(Fold { id, function, identity })
    };
    block.steps.iter().filter_map(fold).collect()
}

/// The first registers hold the running results of a block's folds.
fn accumulator(fold: usize, width: Width, vector: u8) -> u8 {
    fold as u8 * width.vectors() + vector
}

const ROW_BYTES: Address =
    Address { base: FRAME, index: None, offset: offset_of!(Frame, row_bytes) };

fn slot(number: usize) -> Address {
    FRAME.plus(offset_of!(Frame, slots) + number * VECTOR)
}
