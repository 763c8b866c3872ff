//! A formula as vector instructions, each of which stands once.

use std::{cell::RefCell, ops};

use arrax_base::{
    DType,
    kernel::{Binary, Unary},
};
use rustc_hash::FxHashMap;

use super::{
    builder::{Formula, Line, Ref},
    elementary,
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
    /// These bits in every lane.
    Literal(u64),
    /// One of the constants that each call is given.
    Constant(u8),
    Read {
        operand: u8,
        is_double: bool,
    },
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
        let is_double = formula.dtype == DType::Float64;
        let nodes = Nodes { is_double, list: RefCell::default(), known: RefCell::default() };
        let (mut values, mut writes) = (Vec::<Lanes<'_>>::new(), Vec::new());
        for &line in &formula.lines {
            let value = |Ref(line)| values[usize::from(line)];
            values.push(match line {
                Line::Read(operand) => nodes.push(Node::Read { operand, is_double }),
                Line::ReadNarrowed(operand) => {
                    nodes.push(Node::Read { operand, is_double: true }).apply(Function::Narrow, [])
                }
                Line::Constant(number) => nodes.push(Node::Constant(number)),
                Line::FromBool(x) => value(x).apply(Function::And, [value(x).number(1.0)]),
                Line::Unary(function, x) => unary(function, value(x)),
                Line::Binary(function, a, b) => value(a).apply(binary(function), [value(b)]),
                Line::Select(mask, a, b) => value(mask).select(value(a), value(b)),
                Line::Fold(function, terms) => fold(function, value(terms), formula.is_across),
                Line::Write(operand, x) => {
                    // What is read must be in hand before another write can change it.
                    let is_read = matches!(nodes.list.borrow()[value(x).id], Node::Read { .. });
                    let x = if is_read { value(x).apply(Function::Copy, []) } else { value(x) };
                    writes.push((operand, x.id));
                    x
                }
            });
        }
        Self { nodes: nodes.list.take(), writes }
    }
}

fn unary(function: Unary, x: Lanes<'_>) -> Lanes<'_> {
    // Rounding raises no exception.
    let rounded = |direction: u8| x.apply(Function::Round(direction | 8), []);
    match function {
        Unary::Negative => -x,
        Unary::Abs => x.abs(),
        Unary::Sqrt => x.apply(Function::Sqrt, []),
        Unary::Relu => x.apply(Function::LESS_EQUAL, [x.number(0.0)]).apply(Function::AndNot, [x]),
        Unary::Rint => rounded(0),
        Unary::Floor => rounded(1),
        Unary::Ceil => rounded(2),
        Unary::Trunc => rounded(3),
        Unary::Not => x.apply(Function::Xor, [x.bits(u64::MAX)]),
        Unary::IsNan => x.apply(Function::UNORDERED, [x]),
        Unary::Erf => elementary::erf(x),
        Unary::Exp => elementary::exp(x),
        Unary::Log => elementary::log(x),
        Unary::Tanh => elementary::tanh(x),
        Unary::Sigmoid => elementary::sigmoid(x),
        other => unreachable!("the builder takes no {other:?}"),
    }
}

fn binary(function: Binary) -> Function {
    match function {
        Binary::Add => Function::Add,
        Binary::Subtract => Function::Subtract,
        Binary::Multiply => Function::Multiply,
        Binary::Divide => Function::Divide,
        Binary::Maximum => Function::Maximum,
        Binary::Minimum => Function::Minimum,
        Binary::And => Function::And,
        Binary::Or => Function::Or,
        Binary::Xor => Function::Xor,
        Binary::Equal => Function::EQUAL,
        Binary::NotEqual => Function::NOT_EQUAL,
        Binary::Less => Function::LESS,
        Binary::LessEqual => Function::LESS_EQUAL,
        other => unreachable!("the builder takes no {other:?}"),
    }
}

/// Along a row the lanes are then folded too, so that each holds the result.
fn fold(function: Binary, terms: Lanes<'_>, is_across: bool) -> Lanes<'_> {
    let identity = terms.number(match function {
        Binary::Maximum => f64::NEG_INFINITY,
        Binary::Minimum => f64::INFINITY,
        _ => -0.0,
    });
    let function = binary(function);
    let lanes = terms.nodes.push(Node::Fold(function, [terms.id, identity.id]));
    let distances = [16, 8, 4].into_iter().take(terms.pick(3, 2)).filter(|_| !is_across);
    distances.fold(lanes, |x, bytes| x.apply(function, [x.apply(Function::Swap(bytes), [])]))
}

struct Nodes {
    is_double: bool,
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
        if self.nodes.is_double { double } else { single }
    }

    pub fn bits(self, bits: u64) -> Self {
        self.nodes.push(Node::Literal(bits))
    }

    pub fn number(self, value: f64) -> Self {
        self.bits(self.pick((value as f32).to_bits().into(), value.to_bits()))
    }

    pub fn apply<const N: usize>(self, function: Function, others: [Self; N]) -> Self {
        let arguments = [self].into_iter().chain(others).map(|lanes| lanes.id);
        self.nodes.push(Node::Apply(function, arguments.collect()))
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
