//! Writes the instructions of a block, and finds registers for its values.
//!
//! A value takes a group of registers, one for each vector in hand. When none is free, the value
//! that is needed last goes to the frame, and is read there from then on.

use std::mem::offset_of;

use super::{COLUMN, Emitter, FRAME, POINTERS, Width, accumulator, folds, slot};
use crate::native::{
    assembler::{Address, FIRST_TEMPORARY, Gpr, Place, SCRATCH},
    builder::Form,
    graph::{Function, Id, Node},
    routine::{Frame, VECTOR},
    schedule::{Block, Step},
};

/// Where the vectors of an argument are.
#[derive(Clone, Copy)]
enum Source {
    /// In the registers from this one on.
    Group(u8),
    /// All the same, in this register.
    Shared(u8),
    /// From this address, and this many bytes apart.
    Memory(Address, usize),
}

impl Source {
    fn vector(self, at: u8) -> Place {
        match self {
            Self::Group(first) => Place::Register(first + at),
            Self::Shared(register) => Place::Register(register),
            Self::Memory(first, stride) => {
                Address { offset: first.offset + usize::from(at) * stride, ..first }.into()
            }
        }
    }
}

struct Writer<'e, 'a> {
    emitter: &'e mut Emitter<'a>,
    block: &'e Block,
    width: Width,
    /// The first register of each group, and the value in it.
    groups: Vec<(u8, Option<Id>)>,
    /// The value in each run of spare slots.
    spilled: Vec<Id>,
    spills: usize,
    /// For each value, the positions of the steps that read it.
    uses: Vec<Vec<usize>>,
}

impl Emitter<'_> {
    /// Gives the number of values that had to go to the frame.
    pub(super) fn block(&mut self, block: &Block, width: Width) -> usize {
        let (vectors, graph) = (width.vectors(), self.graph);
        let free = accumulator(folds(graph, block).len(), width, 0)..=FIRST_TEMPORARY - vectors;
        let groups = free.step_by(vectors.into()).map(|first| (first, None)).collect();
        let mut uses = vec![Vec::new(); graph.nodes.len()];
        for (position, step) in block.steps.iter().enumerate() {
            reads(&graph.nodes, step).iter().for_each(|&id| uses[id].push(position));
        }
        Writer { emitter: self, block, width, groups, spilled: Vec::new(), spills: 0, uses }.write()
    }

    /// Stores one of the vectors in hand to the row that starts at `row`.
    pub(super) fn store(&mut self, row: Gpr, vector: u8, register: u8, width: Width) {
        let target =
            Address { base: row, index: Some(COLUMN), offset: usize::from(vector) * VECTOR };
        match width {
            Width::Vectors(_) => self.assembler.store(target, register),
            Width::Invariant => {
                self.assembler.store_start(row.plus(0), register, self.formula.lane_bytes)
            }
            Width::Masked => {
                self.load_mask();
                self.assembler.store_masked(target, SCRATCH, register);
            }
        }
    }

    fn load_mask(&mut self) {
        self.assembler.load(SCRATCH, FRAME.plus(offset_of!(Frame, mask)).into());
    }
}

fn reads<'a>(nodes: &'a [Node], step: &'a Step) -> &'a [Id] {
    match step {
        Step::Compute(id) => nodes[*id].arguments(),
        Step::Fold(id) => &nodes[*id].arguments()[..1],
        Step::Keep(id) | Step::Write(_, id) => std::slice::from_ref(id),
    }
}

impl Writer<'_, '_> {
    fn write(mut self) -> usize {
        let (nodes, width, mut fold) = (&self.emitter.graph.nodes, self.width, 0);
        for (position, step) in self.block.steps.iter().enumerate() {
            // A fold's running result is its first argument.
            let first = usize::from(matches!(step, Step::Fold(_)));
            let sources = self.fetch_all(reads(nodes, step), first);
            let arguments =
                |at: u8| sources.iter().map(|source| source.vector(at)).collect::<Vec<_>>();
            match *step {
                Step::Compute(id) | Step::Fold(id) if let Node::Apply(function, _) = nodes[id] => {
                    let group = self.make_room(id, position);
                    for at in 0..width.vectors() {
                        self.emitter.assembler.apply(function, group + at, &arguments(at));
                    }
                }
                Step::Compute(id) | Step::Fold(id) => {
                    let Node::Fold(function, _) = nodes[id] else {
                        unreachable!("leaves are not steps")
                    };
                    for at in 0..width.vectors() {
                        self.fold(function, accumulator(fold, width, at), arguments(at)[0]);
                    }
                    fold += 1;
                }
                Step::Keep(id) => {
                    let register = self.emitter.assembler.held(&arguments(0), 0);
                    self.emitter.assembler.store(slot(self.emitter.kept[&id]), register);
                }
                Step::Write(operand, _) if self.emitter.is_narrow(operand) => {
                    let row = self.emitter.point_narrow(POINTERS[1], operand, width);
                    for at in 0..width.vectors() {
                        let register = self.emitter.assembler.held(&arguments(at), 0);
                        self.emitter.store_narrow(row, at, register);
                    }
                }
                Step::Write(operand, _) => {
                    let width = self.width_for(operand);
                    let row = self.emitter.point(POINTERS[1], operand);
                    for at in 0..width.vectors() {
                        let register = self.emitter.assembler.held(&arguments(at), 0);
                        self.emitter.store(row, at, register, width);
                    }
                }
            }
        }
        self.spills
    }

    /// A spare row has room for a whole last vector.
    fn width_for(&self, operand: u8) -> Width {
        let is_spare = usize::from(operand) >= self.emitter.formula.forms.len();
        if is_spare && self.width == Width::Masked { Width::Vectors(1) } else { self.width }
    }

    fn fold(&mut self, function: Function, total: u8, term: Place) {
        let running = Place::Register(total);
        if self.width == Width::Masked && !self.emitter.formula.is_across {
            // These are the only terms of their run, and the other lanes keep the identity.
            self.emitter.load_mask();
            let arguments = [Place::Register(SCRATCH), term, running];
            self.emitter.assembler.apply(Function::Select, total, &arguments);
        } else {
            self.emitter.assembler.apply(function, total, &[running, term]);
        }
    }

    /// Readies the arguments of a step, which take their temporaries from the `first` on.
    fn fetch_all(&mut self, ids: &[Id], first: usize) -> Vec<Source> {
        let mut sources = Vec::new();
        for (position, &id) in ids.iter().enumerate() {
            let known = ids[..position].iter().position(|&other| other == id).map(|at| sources[at]);
            sources.push(known.unwrap_or_else(|| self.fetch(id, first + position)));
        }
        sources
    }

    fn fetch(&mut self, id: Id, position: usize) -> Source {
        if let Some(&(first, _)) = self.groups.iter().find(|&&(_, value)| value == Some(id)) {
            return Source::Group(first);
        }
        if let Some(run) = self.spilled.iter().position(|&value| value == id) {
            return Source::Memory(self.spare_slots(run), VECTOR);
        }
        if let Some(&operand) = self.block.recalled.get(&id) {
            return self.elements(operand, position);
        }
        let (emitter, temporary) = (&mut *self.emitter, FIRST_TEMPORARY + position as u8);
        let (number, size) = match emitter.graph.nodes[id] {
            Node::Literal(bits) => (emitter.literal(bits), size_of::<u64>()),
            Node::Constant(number) => {
                let offset = offset_of!(Frame, constants) + usize::from(number) * size_of::<u64>();
                (FRAME.plus(offset), emitter.formula.lane_bytes)
            }
            Node::Read(operand) if emitter.formula.forms[usize::from(operand)] == Form::Element => {
                return self.elements(operand, position);
            }
            Node::Read(operand) => (
                emitter.point(POINTERS[position], operand).plus(0),
                emitter.formula.size_of(operand),
            ),
            Node::Apply(..) | Node::Fold(..) => {
                emitter.assembler.load(temporary, slot(emitter.kept[&id]).into());
                return Source::Shared(temporary);
            }
        };
        emitter.assembler.broadcast(temporary, number.into(), size);
        Source::Shared(temporary)
    }

    fn elements(&mut self, operand: u8, position: usize) -> Source {
        let (base, temporary) = (POINTERS[position], FIRST_TEMPORARY + position as u8);
        if self.emitter.is_narrow(operand) {
            let row = self.emitter.point_narrow(base, operand, self.width);
            return Source::Memory(self.emitter.load_narrow(row), row.vector_bytes);
        }
        let address =
            Address { base: self.emitter.point(base, operand), index: Some(COLUMN), offset: 0 };
        if self.width_for(operand) != Width::Masked {
            return Source::Memory(address, VECTOR);
        }
        self.emitter.load_mask();
        self.emitter.assembler.load_masked(temporary, SCRATCH, address);
        Source::Shared(temporary)
    }

    /// The group for the value of the step at `position`, which may hold one of its arguments.
    fn make_room(&mut self, id: Id, position: usize) -> u8 {
        let next_use =
            |value: Id, from: usize| self.uses[value].iter().copied().find(|&at| at >= from);
        let distance = |&(_, value): &(u8, Option<Id>)| {
            let later = value.and_then(|value| next_use(value, position + 1));
            // Of the free groups, one that the step reads may spare it a copy.
            (
                later.unwrap_or(usize::MAX),
                value.and_then(|value| next_use(value, position)).is_some(),
            )
        };
        let chosen =
            (0..self.groups.len()).max_by_key(|&at| distance(&self.groups[at])).unwrap_or(0);
        let (first, evicted) = self.groups[chosen];
        if let Some(evicted) = evicted.filter(|&value| next_use(value, position + 1).is_some()) {
            let vacant = self.spilled.iter().position(|&value| next_use(value, position).is_none());
            let run = vacant.unwrap_or(self.spilled.len());
            self.spilled.splice(run..self.spilled.len().min(run + 1), [evicted]);
            self.spills += 1;
            let home = self.spare_slots(run);
            for at in 0..self.width.vectors() {
                let target = Address { offset: home.offset + usize::from(at) * VECTOR, ..home };
                self.emitter.assembler.store(target, first + at);
            }
        }
        self.groups[chosen].1 = Some(id);
        first
    }

    fn spare_slots(&mut self, run: usize) -> Address {
        let vectors = usize::from(self.width.vectors());
        let first = self.emitter.kept.len() + run * vectors;
        self.emitter.slots = self.emitter.slots.max(first + vectors);
        slot(first)
    }
}
