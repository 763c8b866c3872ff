//! Lowers an expression to calls of precompiled loops over one tile.

mod fused;

use arrax_base::{
    DType,
    kernel::{Binary, Expr, Node, NodeId, Op},
};
use smallvec::SmallVec;

pub(super) use self::fused::Fused;
use self::fused::Use;
use super::{
    CACHE_LINE, Pitch, Tile,
    chain::{self, Chain, Link},
};
use crate::{
    loops::{self, BinaryLoop, Pairing, SelectLoop, UnaryLoop},
    reduce::Direction,
};

/// Rows shorter than this are packed into one run, since a call for each would cost more.
const SHORT_ROW: usize = 48;

/// Packing costs more than the calls for this many rows.
const FEW_ROWS: usize = 8;

/// Smaller tiles do not repay looking for their machine code.
const LEAST_FUSED: usize = 128;

/// Tiles shrink so that a huge expression needs no more than this, were all its nodes live.
const MAX_SCRATCH: usize = 2 << 20;

/// How many elements of every node of `expr` fit a buffer of `bytes`.
#[inline]
pub(crate) fn elements_in(bytes: usize, expr: &Expr) -> usize {
    let widest = expr.nodes().iter().fold(1, |widest, node| node.dtype.size().max(widest));
    (bytes.min(MAX_SCRATCH >> expr.nodes().len().ilog2()) >> widest.ilog2()).max(1)
}

/// An input or an index counter.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Source {
    pub pitch: Pitch,
    /// Whether tiles come back to the same unchanged elements, so that a packed copy can be kept.
    pub repeats: bool,
    /// Whether it is gone through once, and comes from beyond the near caches.
    pub is_far: bool,
}

impl From<Pitch> for Source {
    fn from(pitch: Pitch) -> Self {
        Self { pitch, repeats: false, is_far: false }
    }
}

/// Where a program leaves its result.
#[derive(Clone, Copy)]
pub(crate) enum Sink {
    /// In the caller's plane, which has this pitch.
    Target(Pitch),
    /// Wherever is cheapest, in contiguous rows.
    Rows,
    /// Wherever is cheapest, as one contiguous run. Every tile must have the full width.
    Run,
}

/// The axes of the tile along which a value changes. It is computed along those alone.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Span {
    rows: bool,
    cols: bool,
}

impl Span {
    pub(super) const ONE: Self = Self { rows: false, cols: false };
    const ROW: Self = Self { rows: false, cols: true };
    const COLUMN: Self = Self { rows: true, cols: false };
    const WHOLE: Self = Self { rows: true, cols: true };

    fn of(pitch: Pitch) -> Self {
        Self { rows: pitch.row != 0, cols: pitch.col != 0 }
    }

    fn union(self, other: Self) -> Self {
        Self { rows: self.rows | other.rows, cols: self.cols | other.cols }
    }

    /// The part of a tile that is computed. A column is laid on its side, to make one run.
    #[inline(always)]
    pub(super) fn part_of(self, tile: Tile) -> Tile {
        match (self.rows, self.cols) {
            (true, true) => tile,
            (true, false) => Tile::row(tile.rows),
            (false, true) => Tile::row(tile.cols),
            (false, false) => Tile::row(1),
        }
    }

    /// A pitch in the terms of [`Self::part_of`].
    fn orient(self, pitch: Pitch) -> Pitch {
        if self == Self::COLUMN { pitch.transposed() } else { pitch }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Source(u32),
    Constant(u32),
    /// An offset into the scratch memory.
    Buffer(u32),
    Target,
}

#[derive(Clone, Copy)]
pub(super) struct Value {
    pub place: Place,
    pub pitch: Pitch,
}

#[derive(Clone, Copy)]
pub(super) enum Action {
    /// Copies elements of this size.
    Copy(usize),
    /// Copies unless the buffer still holds the same elements, which the numbered memo tells.
    CopyOnce {
        size: u32,
        memo: u32,
    },
    /// Writes out the values of a counter.
    Count,
    Unary(UnaryLoop),
    Binary(BinaryLoop),
    Select(SelectLoop),
    /// Runs the program's chain of this number.
    Chain(u32),
}

#[derive(Clone, Copy)]
pub(super) struct Step {
    pub action: Action,
    pub span: Span,
    /// An action that reads fewer has its first one repeated.
    pub reads: [Value; 3],
    pub writes: Value,
    /// What it would be as a link of a chain, if it can be one.
    pub arithmetic: Option<(Link, DType)>,
}

/// An expression made ready for tiles of known pitches. A [`super::Frame`] runs it.
pub(crate) struct Program {
    pub(super) steps: SmallVec<[Step; 4]>,
    pub(super) chains: Vec<Chain>,
    /// Machine code for the whole expression, which runs after steps that only pack.
    pub(super) fused: Option<Fused>,
    pub(super) constants: SmallVec<[u128; 2]>,
    pub(super) scratch_bytes: usize,
    pub(super) memos: usize,
    pub(super) result: Value,
}

impl Program {
    /// Lowers `expr` for tiles no larger than `tile`. Its sources are its inputs, followed by a
    /// counter for each index node.
    #[inline]
    pub(crate) fn new(expr: &Expr, sources: &[Source], tile: Tile, sink: Sink) -> Self {
        let fused =
            (tile.len() >= LEAST_FUSED).then(|| Self::fused(expr, sources, tile, sink, Use::Brief));
        fused.flatten().unwrap_or_else(|| Self::in_steps(expr, sources, tile, sink))
    }

    /// As [`Self::new`], for a program that will run often enough to repay any search for code.
    pub(crate) fn lasting(expr: &Expr, sources: &[Source], tile: Tile, sink: Sink) -> Self {
        Self::fused(expr, sources, tile, sink, Use::Lasting)
            .unwrap_or_else(|| Self::in_steps(expr, sources, tile, sink))
    }

    #[inline]
    fn in_steps(expr: &Expr, sources: &[Source], tile: Tile, sink: Sink) -> Self {
        let mut program = Self::empty();
        Lowering::new(&mut program, expr, sources, tile).run(sink);
        chain::join_steps(&mut program);
        program
    }

    /// A program that writes the fold of each lane to its target, if that can be one loop.
    pub(crate) fn folding(
        expr: &Expr,
        sources: &[Source],
        tile: Tile,
        (function, direction): (Binary, Direction),
    ) -> Option<Self> {
        let lanes = Pitch::row(expr.dtype().size() as isize);
        let pitch = if direction == Direction::Along { lanes.transposed() } else { lanes };
        let (sink, fold) = (Sink::Target(pitch), Use::Fold(function, direction));
        (tile.len() >= LEAST_FUSED).then(|| Self::fused(expr, sources, tile, sink, fold))?
    }

    #[inline]
    fn empty() -> Self {
        Self {
            steps: SmallVec::new(),
            chains: Vec::new(),
            fused: None,
            constants: SmallVec::new(),
            scratch_bytes: 0,
            memos: 0,
            result: Value { place: Place::Target, pitch: Pitch::default() },
        }
    }

    /// Whether the expression is one loop of machine code.
    pub(crate) fn is_fused(&self) -> bool {
        self.fused.is_some()
    }

    /// Whether the program has no buffers, and so runs on tiles of any size.
    pub(crate) fn is_unbuffered(&self) -> bool {
        self.scratch_bytes == 0
    }

    /// The bytes of all its buffers.
    pub(crate) fn buffered_bytes(&self) -> usize {
        self.scratch_bytes
    }

    /// Whether the program keeps packed copies from one tile to the next.
    pub(crate) fn keeps_copies(&self) -> bool {
        self.memos > 0
    }

    /// The pitch of the planes that the program gives.
    pub(crate) fn pitch(&self) -> Pitch {
        self.result.pitch
    }
}

struct Buffer {
    offset: u32,
    /// The span and element size of its contents. A buffer is reused only for the same, so that
    /// a loop may write over its own input.
    form: (Span, usize),
    /// The last node that reads the present contents.
    last_reader: usize,
}

struct Lowering<'a> {
    program: &'a mut Program,
    expr: &'a Expr,
    sources: &'a [Source],
    tile: Tile,
    buffers: SmallVec<[Buffer; 8]>,
    /// The value of each node so far. Their count is the position of the node being lowered.
    values: SmallVec<[Value; 12]>,
}

impl<'a> Lowering<'a> {
    #[inline]
    fn new(program: &'a mut Program, expr: &'a Expr, sources: &'a [Source], tile: Tile) -> Self {
        Self { program, expr, sources, tile, buffers: SmallVec::new(), values: SmallVec::new() }
    }

    fn run(&mut self, sink: Sink) {
        let nodes = self.expr.nodes();
        let mut last_readers = SmallVec::<[usize; 16]>::from_elem(0, nodes.len());
        let mut counter = self.sources.len();
        for (position, node) in nodes.iter().enumerate() {
            node.op.operands().for_each(|operand| last_readers[operand.index()] = position);
            counter -= usize::from(matches!(node.op, Op::Index(_)));
        }
        let (&root, earlier) = nodes.split_last().expect("an expression has a result");
        for (&node, &last_reader) in earlier.iter().zip(&last_readers) {
            let mut value = self.lower(node, &mut counter, last_reader, None);
            let (span, size) = (Span::of(value.pitch), node.dtype.size());
            if span.cols && !self.suits_loops(value.pitch, span, size) {
                value = self.pack(value, span, size, last_reader);
            }
            self.values.push(value);
        }

        let target = if let Sink::Target(pitch) = sink { Some(pitch) } else { None };
        let (value, size) = (self.lower(root, &mut counter, usize::MAX, target), root.dtype.size());
        self.program.result = match sink {
            Sink::Target(_) if value.place == Place::Target => value,
            Sink::Target(pitch) => {
                let target = Value { place: Place::Target, pitch };
                self.emit(Action::Copy(size), Span::of(pitch), [value; 3], target);
                target
            }
            Sink::Rows if value.pitch.col == size as isize => value,
            Sink::Rows => {
                self.pack(value, Span::of(value.pitch).union(Span::ROW), size, usize::MAX)
            }
            Sink::Run if value.pitch == Pitch::dense(self.tile.cols, size) => value,
            Sink::Run => self.pack(value, Span::WHOLE, size, usize::MAX),
        };
    }

    /// Emits the steps of one node, which write straight to `target` if loops can.
    fn lower(
        &mut self,
        node: Node,
        counter: &mut usize,
        last_reader: usize,
        target: Option<Pitch>,
    ) -> Value {
        let spans = node.op.operands().map(|id| Span::of(self.values[id.index()].pitch));
        let mut span = spans.fold(Span::of(Pitch::default()), Span::union);
        let (action, reads) = match node.op {
            Op::Input(position) => return self.source(position.into()),
            Op::Constant(bytes) => {
                let place = Place::Constant(self.program.constants.len() as u32);
                self.program.constants.push(u128::from_ne_bytes(bytes));
                return Value { place, pitch: Pitch::default() };
            }
            Op::Index(_) => {
                let source = self.source(*counter);
                *counter += 1;
                span = Span::of(source.pitch);
                (Action::Count, [source; 3])
            }
            Op::Cast(x) => {
                let cast = loops::cast(self.expr[x].dtype, node.dtype);
                (Action::Unary(cast), [self.runs(x, span); 3])
            }
            Op::Unary(function, x) => {
                (Action::Unary(loops::unary(function, self.expr[x].dtype)), [self.runs(x, span); 3])
            }
            Op::Binary(function, a, b) => {
                let (pairing, left, right) = match (self.scalars(a, span), self.scalars(b, span)) {
                    (_, Some(right)) => (Pairing::ScalarRight, self.runs(a, span), right),
                    (Some(left), _) => (Pairing::ScalarLeft, left, self.runs(b, span)),
                    _ => (Pairing::Runs, self.runs(a, span), self.runs(b, span)),
                };
                let binary = loops::binary(function, self.expr[a].dtype, pairing);
                (Action::Binary(binary), [left, right, left])
            }
            Op::Select(condition, a, b) => {
                let reads = [condition, a, b].map(|id| self.runs(id, span));
                (Action::Select(loops::select(node.dtype.size())), reads)
            }
        };
        let size = node.dtype.size();
        let writes = match target {
            Some(pitch) if Span::of(pitch) == span && self.suits_loops(pitch, span, size) => {
                Value { place: Place::Target, pitch }
            }
            _ => self.buffer(span, size, self.values.len() + 1, last_reader),
        };
        self.emit(action, span, reads, writes);
        let link = match node.op {
            Op::Unary(function, _) => Link::of_unary(function),
            Op::Binary(function, ..) => Link::of_binary(function),
            _ => None,
        };
        if let Some(step) = self.program.steps.last_mut().filter(|_| node.dtype.is_float()) {
            step.arithmetic = link.map(|link| (link, node.dtype));
        }
        writes
    }

    fn source(&self, position: usize) -> Value {
        Value { place: Place::Source(position as u32), pitch: self.sources[position].pitch }
    }

    fn needs_one_run(&self, span: Span) -> bool {
        span == Span::WHOLE && self.tile.rows > FEW_ROWS && self.tile.cols < SHORT_ROW
    }

    /// Whether loops over `span` can read or write elements at `pitch`.
    fn suits_loops(&self, pitch: Pitch, span: Span, size: usize) -> bool {
        let contiguous = span.orient(pitch).col == size as isize || !(span.rows || span.cols);
        contiguous && (pitch.is_flat(self.tile.cols) || !self.needs_one_run(span))
    }

    /// A node's value, if it is one element for each run of `span`.
    fn scalars(&self, id: NodeId, span: Span) -> Option<Value> {
        let value = self.values[id.index()];
        let pitch = span.orient(value.pitch);
        (pitch.col == 0 && (pitch.row == 0 || !self.needs_one_run(span))).then_some(value)
    }

    /// A node's value as contiguous runs over `span`.
    fn runs(&mut self, id: NodeId, span: Span) -> Value {
        let (value, size) = (self.values[id.index()], self.expr[id].dtype.size());
        if self.suits_loops(value.pitch, span, size) {
            return value;
        }
        let one_row_serves = span.cols && value.pitch.row == 0 && !self.needs_one_run(span);
        self.pack(value, if one_row_serves { Span::ROW } else { span }, size, self.values.len())
    }

    /// Copies a value into a buffer that covers `span`.
    fn pack(&mut self, value: Value, span: Span, size: usize, last_reader: usize) -> Value {
        let repeats = match value.place {
            Place::Source(position) => self.sources[position as usize].repeats,
            place => matches!(place, Place::Constant(_)),
        };
        let (action, packed) = if repeats {
            let action = Action::CopyOnce { size: size as u32, memo: self.program.memos as u32 };
            self.program.memos += 1;
            (action, self.buffer(span, size, 0, usize::MAX))
        } else {
            (Action::Copy(size), self.buffer(span, size, self.values.len(), last_reader))
        };
        self.emit(action, span, [value; 3], packed);
        packed
    }

    /// Takes a buffer that no node from `free_from` on reads, or else a new one.
    fn buffer(&mut self, span: Span, size: usize, free_from: usize, last_reader: usize) -> Value {
        let (form, part) = ((span, size), span.part_of(self.tile));
        let is_free = |buffer: &Buffer| buffer.form == form && buffer.last_reader < free_from;
        let position = self.buffers.iter().rposition(is_free).unwrap_or_else(|| {
            let offset = self.program.scratch_bytes as u32;
            self.program.scratch_bytes += (part.len() * size).next_multiple_of(CACHE_LINE);
            self.buffers.push(Buffer { offset, form, last_reader });
            self.buffers.len() - 1
        });
        self.buffers[position].last_reader = last_reader;
        let pitch = match span {
            Span::WHOLE => Pitch::dense(part.cols, size),
            Span::ROW | Span::COLUMN => span.orient(Pitch::row(size as isize)),
            _ => Pitch::default(),
        };
        Value { place: Place::Buffer(self.buffers[position].offset), pitch }
    }

    fn emit(&mut self, action: Action, span: Span, reads: [Value; 3], writes: Value) {
        let orient = |value: Value| Value { pitch: span.orient(value.pitch), ..value };
        let step = Step {
            action,
            span,
            reads: reads.map(orient),
            writes: orient(writes),
            arithmetic: None,
        };
        self.program.steps.push(step);
    }
}
