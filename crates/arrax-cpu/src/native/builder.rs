//! Says what a routine computes, in a form that is quick to make and to look up.

use arrax_base::{
    DType,
    kernel::{Binary, Expr, Node, NodeId, Op, Unary},
};
use smallvec::SmallVec;

use super::{
    floats, integers,
    routine::{Compiled, MAX_CONSTANTS, MAX_OPERANDS, Routine},
    value::is_signed,
};
use crate::{driver::Pitch, isa::Isa, math::integer::Reciprocal, reduce::Direction};

const MAX_LINES: usize = 768;

/// How an operand changes over a tile.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Form {
    /// Not at all.
    Uniform,
    /// From row to row.
    Row,
    /// Along each row, in which its elements are adjacent.
    Element,
}

impl Form {
    /// The form of elements at a pitch, which must be adjacent if they change along a row.
    pub(crate) fn of(pitch: Pitch) -> Self {
        match pitch {
            Pitch { row: 0, col: 0 } => Self::Uniform,
            Pitch { col: 0, .. } => Self::Row,
            _ => Self::Element,
        }
    }
}

/// A value of a formula: the position of its line.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Ref(pub(super) u16);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Line {
    Read(u8),
    Constant(u8, DType),
    Cast(Ref, DType),
    Unary(Unary, Ref),
    Binary(Binary, Ref, Ref),
    /// By the constant of this number, after which come the two of its reciprocal.
    Divide(Binary, Ref, u8),
    Select(Ref, Ref, Ref),
    Fold(Binary, Ref),
    Write(u8, Ref),
}

/// All that decides a routine's code. Every read sees memory as it was before any write.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Formula {
    /// 2, 4 or 8. Floats that do not fill a lane are only converted, and no integer is wider.
    pub lane_bytes: usize,
    /// Whether its one fold runs across the rows. Otherwise any number run along them.
    pub is_across: bool,
    pub forms: SmallVec<[Form; 16]>,
    pub dtypes: SmallVec<[DType; 16]>,
    /// The operands that come from beyond the near caches, and fill their lanes.
    pub far: SmallVec<[u8; 8]>,
    pub lines: SmallVec<[Line; 32]>,
}

impl Formula {
    /// The bytes in an element of an operand, or of a spare row.
    pub fn size_of(&self, operand: u8) -> usize {
        self.dtypes.get(usize::from(operand)).map_or(self.lane_bytes, |dtype| dtype.size())
    }
}

/// Each method gives nothing if the formula cannot become machine code.
pub(crate) struct Builder {
    formula: Formula,
    constants: SmallVec<[u64; 8]>,
    /// Precompiled loops are faster for elementary functions where their vectors are wider.
    takes_elementary: bool,
    operations: usize,
    /// Precompiled loops do as well on fewer.
    least_operations: usize,
    /// The bytes that precompiled loops would take for an element, in all those operations.
    bytes: usize,
}

impl Builder {
    /// Starts a formula with lanes of `lane_bytes`, whose folds run in `direction`.
    #[inline]
    pub(crate) fn new(lane_bytes: usize, direction: Direction) -> Option<Self> {
        matches!(lane_bytes, 2 | 4 | 8).then_some(())?;
        let takes_elementary = match Isa::current() {
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512(_) => Some(false),
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2(_) => Some(true),
            Isa::Baseline(_) => None,
        }?;
        let formula = Formula {
            lane_bytes,
            is_across: direction == Direction::Across,
            forms: SmallVec::new(),
            dtypes: SmallVec::new(),
            far: SmallVec::new(),
            lines: SmallVec::new(),
        };
        Some(Self {
            formula,
            constants: SmallVec::new(),
            takes_elementary,
            operations: 0,
            least_operations: 2,
            bytes: 0,
        })
    }

    /// Adds an operand, and gives its number.
    pub(crate) fn operand(&mut self, form: Form, dtype: DType) -> Option<u8> {
        self.formula.dtypes.push(dtype);
        let forms = &mut self.formula.forms;
        forms.push(form);
        (forms.len() <= MAX_OPERANDS).then(|| forms.len() as u8 - 1)
    }

    /// Has the code ask for an operand's elements ahead of their use.
    pub(crate) fn fetch_ahead(&mut self, operand: u8) {
        if self.formula.size_of(operand) == self.formula.lane_bytes {
            self.formula.far.push(operand);
        }
    }

    /// The bytes in the lanes that an expression needs. A scalar that is only rounded to
    /// `float32` does not count.
    #[inline]
    pub(crate) fn lane_bytes(expr: &Expr) -> usize {
        let size = |id: NodeId| match expr[id].op {
            Op::Input(_) => 0,
            Op::Cast(_) if expr[id].dtype == DType::Float32 => 4,
            _ => widest(expr, id),
        };
        expr.ids().map(size).fold(expr.dtype().size(), usize::max)
    }

    /// The elements of an operand.
    pub(crate) fn read(&mut self, operand: u8) -> Option<Ref> {
        let (form, dtype) = self.described(operand);
        let is_scalar =
            dtype == DType::Float64 && form != Form::Element && self.computes_in(DType::Float32);
        (self.holds(dtype) || is_scalar).then(|| self.push(Line::Read(operand)))?
    }

    /// The value of an expression. `input` gives its inputs by their position and dtype.
    pub(crate) fn expression(
        &mut self,
        expr: &Expr,
        mut input: impl FnMut(&mut Self, usize, DType) -> Option<Ref>,
    ) -> Option<Ref> {
        let mut values = SmallVec::<[Ref; 32]>::new();
        for (id, node) in expr.ids().zip(expr.nodes()) {
            let value = |id: NodeId| values[id.index()];
            let line = match node.op {
                Op::Input(position) => {
                    values.push(input(self, position.into(), node.dtype)?);
                    continue;
                }
                _ if !self.holds(node.dtype) => return None,
                Op::Constant(bytes) => self.constant(bytes, node.dtype)?,
                Op::Cast(x) if self.takes_cast(expr[x].dtype, node.dtype) => {
                    Line::Cast(value(x), node.dtype)
                }
                Op::Unary(function, x) if self.takes_unary(function, expr[x].dtype) => {
                    Line::Unary(function, value(x))
                }
                Op::Binary(function @ (Binary::FloorDivide | Binary::Remainder), a, b) => {
                    Line::Divide(function, value(a), self.divisor(expr[b])?)
                }
                Op::Binary(function, a, b) if self.takes_binary(function, expr[b]) => {
                    Line::Binary(function, value(a), value(b))
                }
                Op::Select(a, b, c) => Line::Select(value(a), value(b), value(c)),
                _ => return None,
            };
            if node.op.operands().next().is_some_and(|first| self.holds(expr[first].dtype)) {
                self.count(widest(expr, id));
            }
            values.push(self.push(line)?);
        }
        values.pop().filter(|_| self.holds(expr.dtype()))
    }

    /// Terms of a dtype, folded in the formula's direction.
    pub(crate) fn fold(&mut self, function: Binary, terms: Ref, dtype: DType) -> Option<Ref> {
        self.count(dtype.size());
        let is_taken = matches!(function, Binary::Add | Binary::Maximum | Binary::Minimum);
        (is_taken && self.computes_in(dtype)).then(|| self.push(Line::Fold(function, terms)))?
    }

    /// Stores a value of the operand's dtype, which changes no faster than the operand does.
    pub(crate) fn write(&mut self, operand: u8, value: Ref) -> Option<()> {
        let (form, dtype) = self.described(operand);
        let is_written = form == Form::Element || dtype.size() == self.formula.lane_bytes.max(4);
        is_written.then(|| self.push(Line::Write(operand, value)))?.map(drop)
    }

    /// Notes that precompiled loops would have more to do: packing, or a call for each short row.
    pub(crate) fn note_spared_work(&mut self) {
        self.least_operations = 1;
    }

    /// The code, unless precompiled loops do as well: one of them, or on much narrower elements.
    pub(crate) fn compile(self) -> Option<Compiled> {
        let fills_lanes = 2 * self.bytes > self.operations * self.formula.lane_bytes;
        let routine = (self.operations >= self.least_operations && fills_lanes)
            .then(|| Routine::of(&self.formula))??;
        Some(Compiled { routine, constants: self.constants })
    }

    fn described(&self, operand: u8) -> (Form, DType) {
        (self.formula.forms[usize::from(operand)], self.formula.dtypes[usize::from(operand)])
    }

    fn holds(&self, dtype: DType) -> bool {
        match dtype {
            DType::BFloat16 | DType::Complex64 => false,
            // The processor converts it only to and from `float32`.
            DType::Float16 => self.formula.lane_bytes == 4,
            _ => dtype.size() <= self.formula.lane_bytes,
        }
    }

    /// Whether this is the float that fills a lane.
    fn computes_in(&self, dtype: DType) -> bool {
        matches!(dtype, DType::Float32 | DType::Float64) && dtype.size() == self.formula.lane_bytes
    }

    /// Whether a conversion to a dtype that is held has instructions, and rounds only once.
    fn takes_cast(&self, from: DType, to: DType) -> bool {
        use DType::*;
        match (from, to) {
            (Float64, Float32) => true,
            _ if !self.holds(from) => false,
            (Bool, _) | (_, Bool) => true,
            (_, Float16) => from == Float32 && self.computes_in(from),
            _ if from.is_float() == to.is_float() => true,
            (UInt32, _) | (_, UInt32) if self.computes_in(Float32) => false,
            _ if from.is_integer() => self.computes_in(to),
            _ => to != UInt64,
        }
    }

    fn takes_unary(&self, function: Unary, dtype: DType) -> bool {
        if dtype.is_integer() {
            return integers::has_unary(function);
        }
        let is_known =
            floats::has_unary(function) || self.takes_elementary && floats::is_elementary(function);
        is_known && (dtype.is_bool() || self.computes_in(dtype))
    }

    fn takes_binary(&self, function: Binary, right: Node) -> bool {
        let is_shift = matches!(function, Binary::ShiftLeft | Binary::ShiftRight);
        match right.dtype {
            DType::Bool => matches!(function, Binary::And | Binary::Or | Binary::Xor),
            _ if is_shift && self.formula.lane_bytes == 2 => matches!(right.op, Op::Constant(_)),
            dtype if dtype.is_integer() => integers::has_binary(function),
            dtype => self.computes_in(dtype) && floats::has_binary(function),
        }
    }

    fn constant(&mut self, bytes: [u8; 16], dtype: DType) -> Option<Line> {
        let bits = match dtype {
            DType::Bool => u64::from(bytes[0] != 0).wrapping_neg(),
            _ if dtype.is_integer() || self.computes_in(dtype) => extended(bytes, dtype) as u64,
            _ => return None,
        };
        Some(Line::Constant(self.add_constants(&[bits])?, dtype))
    }

    /// The constants for a division by an integer constant of 2 or more.
    fn divisor(&mut self, node: Node) -> Option<u8> {
        let Op::Constant(bytes) = node.op else { return None };
        let divisor = u64::try_from(extended(bytes, node.dtype)).ok();
        let divisor = divisor.filter(|&divisor| divisor > 1 && node.dtype.is_integer())?;
        let Reciprocal { fraction, shift } =
            Reciprocal::of(divisor, 8 * self.formula.lane_bytes as u64);
        self.add_constants(&[divisor, fraction, shift.into()])
    }

    /// Gives the number of the first.
    fn add_constants(&mut self, values: &[u64]) -> Option<u8> {
        let first = self.constants.len() as u8;
        self.constants.extend_from_slice(values);
        (self.constants.len() <= MAX_CONSTANTS).then_some(first)
    }

    fn count(&mut self, bytes: usize) {
        self.operations += 1;
        self.bytes += bytes;
    }

    fn push(&mut self, line: Line) -> Option<Ref> {
        let lines = &mut self.formula.lines;
        lines.push(line);
        (lines.len() <= MAX_LINES).then(|| Ref(lines.len() as u16 - 1))
    }
}

/// The size of the widest element that a node reads or gives.
#[inline]
fn widest(expr: &Expr, id: NodeId) -> usize {
    let sizes = expr[id].op.operands().map(|operand| expr[operand].dtype.size());
    sizes.fold(expr[id].dtype.size(), usize::max)
}

/// The bytes of a constant as a number, which is negative only for a signed integer.
fn extended(bytes: [u8; 16], dtype: DType) -> i128 {
    let spare = 128 - 8 * dtype.size();
    let bits = u128::from_le_bytes(bytes) << spare;
    if is_signed(dtype) { bits.cast_signed() >> spare } else { (bits >> spare).cast_signed() }
}
