//! Says what a routine computes, in a form that is quick to make and to look up.

use arrax_base::{
    DType,
    kernel::{Binary, Expr, Op, Unary},
};
use smallvec::SmallVec;

use super::routine::{Compiled, MAX_CONSTANTS, MAX_OPERANDS, Routine};
use crate::{driver::Pitch, isa::Isa, reduce::Direction};

const MAX_LINES: usize = 512;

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

/// A boolean is a lane of all ones or all zeros.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Line {
    Read(u8),
    /// Reads a `float64` that is one number for a row, as `float32`.
    ReadNarrowed(u8),
    Constant(u8),
    FromBool(Ref),
    Unary(Unary, Ref),
    Binary(Binary, Ref, Ref),
    Select(Ref, Ref, Ref),
    Fold(Binary, Ref),
    Write(u8, Ref),
}

/// All that decides a routine's code. Every read sees memory as it was before any write.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Formula {
    pub dtype: DType,
    /// Whether its one fold runs across the rows. Otherwise any number run along them.
    pub is_across: bool,
    pub forms: SmallVec<[Form; 16]>,
    pub lines: SmallVec<[Line; 32]>,
}

/// Each method gives nothing if the formula cannot become machine code.
pub(crate) struct Builder {
    formula: Formula,
    constants: SmallVec<[u64; 8]>,
    /// Precompiled loops are faster for elementary functions where their vectors are wider.
    takes_elementary: bool,
    operations: usize,
}

impl Builder {
    /// Starts a formula in one float dtype, whose folds run in `direction`.
    #[inline]
    pub(crate) fn new(dtype: DType, direction: Direction) -> Option<Self> {
        let takes_elementary = match Isa::current() {
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512(_) => Some(false),
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2(_) => Some(true),
            Isa::Baseline(_) => None,
        }?;
        matches!(dtype, DType::Float32 | DType::Float64).then(|| {
            let (is_across, forms, lines) =
                (direction == Direction::Across, SmallVec::new(), SmallVec::new());
            let formula = Formula { dtype, is_across, forms, lines };
            Self { formula, constants: SmallVec::new(), takes_elementary, operations: 0 }
        })
    }

    /// Adds an operand, and gives its number.
    pub(crate) fn operand(&mut self, form: Form) -> Option<u8> {
        let forms = &mut self.formula.forms;
        forms.push(form);
        (forms.len() <= MAX_OPERANDS).then(|| forms.len() as u8 - 1)
    }

    /// The elements of an operand, in the formula's dtype.
    pub(crate) fn read(&mut self, operand: u8, dtype: DType) -> Option<Ref> {
        let is_number = self.formula.forms[usize::from(operand)] != Form::Element;
        match dtype {
            _ if dtype == self.formula.dtype => self.push(Line::Read(operand)),
            DType::Float64 if is_number => self.push(Line::ReadNarrowed(operand)),
            _ => None,
        }
    }

    /// The value of an expression, whose inputs `input` gives by their position and dtype.
    pub(crate) fn expression(
        &mut self,
        expr: &Expr,
        mut input: impl FnMut(&mut Self, usize, DType) -> Option<Ref>,
    ) -> Option<Ref> {
        let (own, mut values) = (self.formula.dtype, SmallVec::<[Ref; 32]>::new());
        let is_held = |dtype: DType| dtype == own || dtype.is_bool();
        for node in expr.nodes() {
            let value = |id: arrax_base::kernel::NodeId| values[id.index()];
            let is_typed =
                is_held(node.dtype) && node.op.operands().all(|id| is_held(expr[id].dtype));
            let is_logical = node.op.operands().all(|id| expr[id].dtype.is_bool());
            let found = match node.op {
                Op::Input(position) => input(self, position.into(), node.dtype),
                // Reading has narrowed it.
                Op::Cast(x) if node.dtype == own && !expr[x].dtype.is_bool() => Some(value(x)),
                _ if !is_typed => None,
                Op::Constant(bytes) => self.constant(bytes, node.dtype),
                Op::Cast(x) if is_logical => self.operate(Line::FromBool(value(x))),
                Op::Unary(function, x) if self.takes(function) => {
                    self.operate(Line::Unary(function, value(x)))
                }
                Op::Binary(function, a, b) if takes_binary(function, is_logical) => {
                    self.operate(Line::Binary(function, value(a), value(b)))
                }
                Op::Select(a, b, c) => self.operate(Line::Select(value(a), value(b), value(c))),
                _ => None,
            };
            values.push(found?);
        }
        values.pop().filter(|_| expr.dtype() == own)
    }

    /// A value folded in the formula's direction.
    pub(crate) fn fold(&mut self, function: Binary, terms: Ref) -> Option<Ref> {
        matches!(function, Binary::Add | Binary::Maximum | Binary::Minimum)
            .then(|| self.operate(Line::Fold(function, terms)))?
    }

    /// Stores a value, which changes no faster than the operand does.
    pub(crate) fn write(&mut self, operand: u8, value: Ref) -> Option<()> {
        self.push(Line::Write(operand, value)).map(drop)
    }

    /// The code, unless one precompiled loop does as well.
    pub(crate) fn compile(self) -> Option<Compiled> {
        let routine = (self.operations >= 2).then(|| Routine::of(&self.formula))??;
        Some(Compiled { routine, constants: self.constants })
    }

    fn takes(&self, function: Unary) -> bool {
        use Unary::*;
        match function {
            Negative | Abs | Sqrt | Relu | Floor | Ceil | Trunc | Rint | Not | IsNan => true,
            Erf | Exp | Log | Tanh | Sigmoid => self.takes_elementary,
            _ => false,
        }
    }

    fn constant(&mut self, bytes: [u8; 16], dtype: DType) -> Option<Ref> {
        let bits = u128::from_le_bytes(bytes) as u64;
        self.constants.push(if dtype.is_bool() && bits != 0 { u64::MAX } else { bits });
        let count = self.constants.len();
        (count <= MAX_CONSTANTS).then(|| self.push(Line::Constant(count as u8 - 1)))?
    }

    fn operate(&mut self, line: Line) -> Option<Ref> {
        self.operations += 1;
        self.push(line)
    }

    fn push(&mut self, line: Line) -> Option<Ref> {
        let lines = &mut self.formula.lines;
        lines.push(line);
        (lines.len() <= MAX_LINES).then(|| Ref(lines.len() as u16 - 1))
    }
}

fn takes_binary(function: Binary, on_booleans: bool) -> bool {
    use Binary::*;
    match function {
        And | Or | Xor => true,
        Add | Subtract | Multiply | Divide | Maximum | Minimum => true,
        Equal | NotEqual | Less | LessEqual => !on_booleans,
        _ => false,
    }
}
