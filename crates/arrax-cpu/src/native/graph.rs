//! A formula as vector instructions, each of which stands once.

use std::{cell::RefCell, ops};

use arrax_base::DType;
use rustc_hash::FxHashMap;

use super::{
    builder::{Formula, Line, Ref},
    floats, integers,
    value::Value,
};

/// The position of a node.
pub(super) type Id = usize;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Function {
    Add,
    Subtract,
    Multiply,
    Divide,
    Sqrt,
    /// `a * b + c`.
    MulAdd,
    /// `if a > b { a } else { b }`.
    Greater,
    /// `if a < b { a } else { b }`.
    Lesser,
    /// As [`Self::Greater`], but any NaN wins.
    Maximum,
    Minimum,
    And,
    /// `!a & b`.
    AndNot,
    Or,
    Xor,
    AddBits,
    SubtractBits,
    /// The product of the low 32 bits of each lane at most, as wide as the lane.
    MultiplyBits,
    /// The high half of the unsigned product, in lanes of 16 or 32 bits.
    MultiplyHigh,
    EqualBits,
    /// Of signed integers.
    GreaterBits,
    /// These two give zero for a count past the lane's width. Lanes of 16 bits all take the count
    /// in the first 64 bits of `b`.
    ShiftLeftBy,
    ShiftRightBy,
    /// To the right, filling with the sign, in lanes of 16 or 32 bits.
    ShiftSignedBy,
    ShiftLeft(u8),
    ShiftRight(u8),
    /// With the processor's number for the comparison.
    Compare(u8),
    /// With the processor's number for the direction.
    Round(u8),
    /// `if a { b } else { c }`.
    Select,
    /// Exchanges neighbouring runs of this many bytes.
    Swap(u8),
    /// A `float64` in every lane, as `float32`.
    Narrow,
    /// The elements of this dtype at the start of a vector, or in memory, one to each lane.
    Widen(DType),
    /// Floats as `float16`, `float32` or truncated `int32`, at the start of a vector.
    ConvertTo(DType),
    /// Lanes of `int32` as `float32`.
    FromInt32,
    /// In each half of `a`, the bytes at the positions in `b`.
    PickBytes,
    /// This many bytes from the start of each half, side by side.
    JoinHalves(u8),
    Copy,
}

impl Function {
    pub const EQUAL: Self = Self::Compare(0);
    pub const LESS: Self = Self::Compare(1);
    pub const LESS_EQUAL: Self = Self::Compare(2);
    pub const UNORDERED: Self = Self::Compare(3);
    pub const NOT_EQUAL: Self = Self::Compare(4);
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Node {
    /// These eight bytes, repeated.
    Literal(u64),
    /// One of the constants that each call is given.
    Constant(u8),
    Read(u8),
    Apply(Function, Vec<Id>),
    /// A vector of running results, which starts as the second node.
    Fold(Function, [Id; 2]),
}

impl Node {
    pub fn arguments(&self) -> &[Id] {
        match self {
            Self::Apply(_, arguments) => arguments,
            Self::Fold(_, arguments) => arguments,
            _ => &[],
        }
    }
}

pub(super) struct Graph {
    pub nodes: Vec<Node>,
    /// Each operand that is written, with its value.
    pub writes: Vec<(u8, Id)>,
}

impl Graph {
    pub fn new(formula: &Formula) -> Self {
        let nodes = Nodes {
            lane_bytes: formula.lane_bytes,
            list: RefCell::default(),
            known: RefCell::default(),
        };
        let (mut values, mut writes) = (Vec::<Value<'_>>::new(), Vec::new());
        for &line in &formula.lines {
            let value = |Ref(line)| values[usize::from(line)];
            values.push(match line {
                Line::Read(operand) => {
                    let dtype = formula.dtypes[usize::from(operand)];
                    Value::loaded(nodes.push(Node::Read(operand)), dtype)
                }
                Line::Constant(number, dtype) => {
                    Value::exact(nodes.push(Node::Constant(number)), dtype)
                }
                Line::Cast(x, dtype) => value(x).cast(dtype),
                Line::Unary(function, x) => match value(x) {
                    x if x.dtype.is_integer() => integers::unary(function, x),
                    x => Value::exact(floats::unary(function, x.lanes), function.result(x.dtype)),
                },
                Line::Binary(function, a, b) => match (value(a), value(b)) {
                    (a, b) if a.dtype.is_integer() => integers::binary(function, a, b),
                    (a, b) => Value::exact(
                        floats::binary(function, a.lanes, b.lanes),
                        function.result(a.dtype),
                    ),
                },
                Line::Divide(function, x, first) => {
                    let constants =
                        [0, 1, 2].map(|number| nodes.push(Node::Constant(first + number)));
                    integers::divide(function, value(x), constants)
                }
                Line::Select(mask, a, b) => {
                    let (mask, a, b) = (value(mask).lanes, value(a), value(b));
                    Value::exact(mask.select(a.extended(), b.extended()), a.dtype)
                }
                Line::Fold(function, terms) => {
                    let Value { lanes, dtype, .. } = value(terms);
                    Value::exact(floats::fold(function, lanes, formula.is_across), dtype)
                }
                Line::Write(operand, x) => {
                    // What is read must be in hand before another write can change it.
                    let stored = value(x).stored();
                    let is_read = matches!(nodes.list.borrow()[stored.id], Node::Read(_));
                    writes.push((
                        operand,
                        if is_read { stored.apply(Function::Copy, []) } else { stored }.id,
                    ));
                    value(x)
                }
            });
        }
        Self { nodes: nodes.list.take(), writes }
    }
}

struct Nodes {
    lane_bytes: usize,
    list: RefCell<Vec<Node>>,
    known: RefCell<FxHashMap<Node, Id>>,
}

impl Nodes {
    fn push(&self, node: Node) -> Lanes<'_> {
        let id = *self.known.borrow_mut().entry(node).or_insert_with_key(|node| {
            let mut list = self.list.borrow_mut();
            list.push(node.clone());
            list.len() - 1
        });
        Lanes { nodes: self, id }
    }
}

/// A vector in a graph that is being built.
#[derive(Clone, Copy)]
pub(super) struct Lanes<'g> {
    nodes: &'g Nodes,
    id: Id,
}

impl Lanes<'_> {
    /// The first for `float32`, and the second for `float64`.
    pub fn pick<T>(self, single: T, double: T) -> T {
        if self.size() == 8 { double } else { single }
    }

    /// The bytes in a lane.
    pub fn size(self) -> usize {
        self.nodes.lane_bytes
    }

    /// Eight bytes, repeated.
    pub fn pattern(self, bytes: u64) -> Self {
        self.nodes.push(Node::Literal(bytes))
    }

    /// The same bits in every lane.
    pub fn bits(self, bits: u64) -> Self {
        let lane = u64::MAX >> (64 - 8 * self.size());
        self.pattern((bits & lane) * (u64::MAX / lane))
    }

    pub fn number(self, value: f64) -> Self {
        self.bits(self.pick((value as f32).to_bits().into(), value.to_bits()))
    }

    pub fn apply<const N: usize>(self, function: Function, others: [Self; N]) -> Self {
        let arguments = [self].into_iter().chain(others).map(|lanes| lanes.id);
        self.nodes.push(Node::Apply(function, arguments.collect()))
    }

    pub fn folded(self, function: Function, identity: Self) -> Self {
        self.nodes.push(Node::Fold(function, [self.id, identity.id]))
    }

    /// The elements that these lanes were widened from, if those are in a register.
    pub fn computed_before_widening(self, dtype: DType) -> Option<Self> {
        let list = self.nodes.list.borrow();
        let Node::Apply(Function::Widen(own), arguments) = &list[self.id] else { return None };
        let id = arguments[0];
        (*own == dtype && matches!(list[id], Node::Apply(..))).then_some(Self { id, ..self })
    }

    pub fn add_bits(self, other: Self) -> Self {
        self.apply(Function::AddBits, [other])
    }

    pub fn subtract_bits(self, other: Self) -> Self {
        self.apply(Function::SubtractBits, [other])
    }

    pub fn equal_bits(self, other: Self) -> Self {
        self.apply(Function::EqualBits, [other])
    }

    pub fn greater_bits(self, other: Self) -> Self {
        self.apply(Function::GreaterBits, [other])
    }

    pub fn shift_right(self, count: u8) -> Self {
        self.apply(Function::ShiftRight(count), [])
    }

    pub fn mul_add(self, factor: Self, term: Self) -> Self {
        self.apply(Function::MulAdd, [factor, term])
    }

    pub fn select(self, chosen: Self, otherwise: Self) -> Self {
        self.apply(Function::Select, [chosen, otherwise])
    }

    pub fn less(self, other: Self) -> Self {
        self.apply(Function::LESS, [other])
    }

    pub fn abs(self) -> Self {
        self.number(-0.0).apply(Function::AndNot, [self])
    }
}

impl ops::Neg for Lanes<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.apply(Function::Xor, [self.number(-0.0)])
    }
}

impl ops::Not for Lanes<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self ^ self.bits(u64::MAX)
    }
}

macro_rules! operators {
    ($($Trait:ident::$method:ident => $function:ident),+) => {$(
        impl ops::$Trait for Lanes<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.apply(Function::$function, [other])
            }
        }

        impl ops::$Trait<f64> for Lanes<'_> {
            type Output = Self;

            fn $method(self, other: f64) -> Self {
                self.apply(Function::$function, [self.number(other)])
            }
        }
    )+};
}

operators!(Add::add => Add, Sub::sub => Subtract, Mul::mul => Multiply, Div::div => Divide);
operators!(BitAnd::bitand => And, BitOr::bitor => Or, BitXor::bitxor => Xor);
