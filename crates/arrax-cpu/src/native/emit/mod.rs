//! Writes the loops of a schedule.

mod block;
mod narrow;

use std::mem::offset_of;

use rustc_hash::FxHashMap;

use super::{
    assembler::{Address, Assembler, FIRST_TEMPORARY, Gpr, Integer, Jump, Place},
    builder::{Form, Formula},
    graph::{Function, Graph, Id, Node},
    routine::{Frame, Rows, VECTOR},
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
        let mut emitter =
            Self { assembler, formula, graph, literals: Vec::new(), slots: kept.len(), kept };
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
        let first_row = self.start_rows();
        for (number, (before, sweep)) in schedule.passes.iter().enumerate() {
            self.block(before, Width::Invariant);
            if !sweep.steps.is_empty() {
                // The first pass has the row in cache, so memory is free to bring the next.
                self.pass(sweep, number == 1);
            }
        }
        self.block(&schedule.last, Width::Invariant);
        for operand in self.operands_of(&[Form::Row, Form::Element]) {
            self.assembler.integer(Integer::Move, POINTERS[0], pitch(operand));
            self.assembler.integer(Integer::AddTo, POINTERS[0], start(operand));
        }
        self.next_row(first_row);
    }

    fn pass(&mut self, sweep: &Block, fetches_ahead: bool) {
        let folds = folds(self.graph, sweep);
        self.start_folds(&folds, Width::Masked);
        for (number, fold) in folds.iter().enumerate() {
            self.assembler.store(slot(self.kept[&fold.id]), accumulator(number, Width::Masked, 0));
        }
        self.each_width(sweep, &mut |emitter, width| {
            emitter.start_folds(&folds, width);
            if width == Width::Masked {
                emitter.block(sweep, width);
            } else {
                emitter.run(sweep, width, !folds.is_empty(), fetches_ahead);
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
    fn run(&mut self, sweep: &Block, width: Width, has_folds: bool, fetches_ahead: bool) {
        let (stride, assembler) = (usize::from(width.vectors()) * VECTOR, &mut self.assembler);
        if has_folds {
            assembler.integer(Integer::LoadAddress, LIMIT, COLUMN.plus(RUN * stride));
            assembler.integer(Integer::Compare, LIMIT, ROW_BYTES);
            assembler.integer(Integer::MoveIfAbove, LIMIT, ROW_BYTES);
        } else {
            assembler.integer(Integer::Move, LIMIT, ROW_BYTES);
        }
        let top = assembler.code.len();
        for operand in self.operands_of(&[Form::Element]).into_iter().filter(|_| fetches_ahead) {
            self.assembler.integer(Integer::Move, POINTERS[0], start(operand));
            self.assembler.integer(Integer::Add, POINTERS[0], pitch(operand));
            for offset in (0..stride).step_by(CACHE_LINE) {
                self.assembler.prefetch(Address { base: POINTERS[0], index: Some(COLUMN), offset });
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
        self.each_width(sweep, &mut |emitter, width| {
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

    /// Goes along a row in narrower and narrower pieces. `body` takes one or more of a width, and
    /// moves [`COLUMN`] past them.
    fn each_width(&mut self, sweep: &Block, body: &mut dyn FnMut(&mut Self, Width)) {
        let values = if sweep.steps.len() > SHORT_BLOCK { 2 } else { 1 };
        let groups = values + folds(self.graph, sweep).len() as u8;
        let widest = MOST_VECTORS.min(FIRST_TEMPORARY / groups);
        self.assembler.integer(Integer::Xor, COLUMN, COLUMN);
        for vectors in
            [widest].into_iter().chain([4, 2, 1].into_iter().filter(|&next| next < widest))
        {
            let top = self.assembler.code.len();
            self.assembler.integer(
                Integer::LoadAddress,
                NEXT_COLUMN,
                COLUMN.plus(usize::from(vectors) * VECTOR),
            );
            self.assembler.integer(Integer::Compare, NEXT_COLUMN, ROW_BYTES);
            let done = self.assembler.jump(Jump::IfAbove);
            body(self, Width::Vectors(vectors));
            self.assembler.jump_back(Jump::Always, top);
            self.assembler.land(done);
        }
        self.assembler.integer(Integer::Compare, COLUMN, ROW_BYTES);
        let done = self.assembler.jump(Jump::IfNotBelow);
        body(self, Width::Masked);
        self.assembler.land(done);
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

fn start(operand: u8) -> Address {
    FRAME.plus(offset_of!(Frame, operands) + usize::from(operand) * size_of::<Rows>())
}

fn pitch(operand: u8) -> Address {
    FRAME.plus(start(operand).offset + offset_of!(Rows, pitch))
}

fn slot(number: usize) -> Address {
    FRAME.plus(offset_of!(Frame, slots) + number * VECTOR)
}
