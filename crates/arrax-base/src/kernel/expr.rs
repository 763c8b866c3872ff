use smallvec::SmallVec;

use super::{Binary, Unary};
use crate::{DType, Scalar};

/// The position of a node in its [`Expr`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeId(u16);

impl NodeId {
    /// The position in [`Expr::nodes`].
    #[inline]
    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// How a node gets its value. Operands are earlier nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// The element of the kernel's input at this position in the list.
    Input(u16),
    /// One value throughout, as the bytes of an element.
    Constant([u8; 16]),
    /// The index, as `int64`, along the axis that lies this many before the last.
    Index(u8),
    /// Converts to the node's dtype. Floats round to nearest, and truncate on their way to
    /// integers; integers wrap; anything but zero is true; imaginary parts are dropped.
    Cast(NodeId),
    /// A function of one node.
    Unary(Unary, NodeId),
    /// A function of two nodes of one dtype.
    Binary(Binary, NodeId, NodeId),
    /// The second node where the first, a boolean, is true, and otherwise the third.
    Select(NodeId, NodeId, NodeId),
}

impl Op {
    /// The nodes that this one reads.
    #[inline]
    pub fn operands(self) -> impl Iterator<Item = NodeId> {
        let operands = match self {
            Self::Input(_) | Self::Constant(_) | Self::Index(_) => [None; 3],
            Self::Cast(a) | Self::Unary(_, a) => [Some(a), None, None],
            Self::Binary(_, a, b) => [Some(a), Some(b), None],
            Self::Select(a, b, c) => [Some(a), Some(b), Some(c)],
        };
        operands.into_iter().flatten()
    }

    /// The same operation on other nodes.
    #[inline]
    #[must_use]
    pub fn map_operands(self, mut map: impl FnMut(NodeId) -> NodeId) -> Self {
        match self {
            Self::Input(_) | Self::Constant(_) | Self::Index(_) => self,
            Self::Cast(a) => Self::Cast(map(a)),
            Self::Unary(function, a) => Self::Unary(function, map(a)),
            Self::Binary(function, a, b) => Self::Binary(function, map(a), map(b)),
            Self::Select(a, b, c) => Self::Select(map(a), map(b), map(c)),
        }
    }
}

/// One step of an [`Expr`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    /// How the value is found.
    pub op: Op,
    /// The dtype of the value.
    pub dtype: DType,
}

/// A formula for one element, as a list of well-typed steps whose last is the result.
///
/// An eager operator is an expression of one step with its casts; a fused one has more.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Expr {
    nodes: SmallVec<[Node; 6]>,
}

impl Expr {
    /// The expression that converts its one input from one dtype to another, or copies it.
    #[inline]
    pub fn conversion(from: DType, to: DType) -> Self {
        let mut expr = Self::default();
        let input = expr.input(0, from);
        expr.cast(input, to);
        expr
    }

    /// The steps, each after those that it reads.
    #[inline]
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The id of every step, in order.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = NodeId> + use<> {
        (0..self.nodes.len() as u16).map(NodeId)
    }

    /// The last step.
    #[inline]
    pub fn root(&self) -> NodeId {
        NodeId(self.nodes.len() as u16 - 1)
    }

    /// The dtype of the result.
    #[inline]
    pub fn dtype(&self) -> DType {
        self[self.root()].dtype
    }

    /// Appends a step. The typed methods below derive its dtype.
    #[inline]
    pub fn push(&mut self, op: Op, dtype: DType) -> NodeId {
        let id = u16::try_from(self.nodes.len()).expect("expressions have under 65,536 nodes");
        self.nodes.push(Node { op, dtype });
        NodeId(id)
    }

    /// Appends a read of an input.
    #[inline]
    pub fn input(&mut self, position: usize, dtype: DType) -> NodeId {
        self.push(Op::Input(position as u16), dtype)
    }

    /// Appends a constant.
    #[inline]
    pub fn constant(&mut self, value: Scalar, dtype: DType) -> NodeId {
        self.push(Op::Constant(value.to_bytes(dtype)), dtype)
    }

    /// Appends a conversion, unless `x` has that dtype already.
    #[inline]
    pub fn cast(&mut self, x: NodeId, dtype: DType) -> NodeId {
        if self[x].dtype == dtype { x } else { self.push(Op::Cast(x), dtype) }
    }

    /// Appends a function of one node.
    #[inline]
    pub fn unary(&mut self, function: Unary, x: NodeId) -> NodeId {
        let dtype = self[x].dtype;
        debug_assert!(function.domain().has(dtype), "{function:?} of {dtype}");
        self.push(Op::Unary(function, x), function.result(dtype))
    }

    /// Appends a function of two nodes.
    #[inline]
    pub fn binary(&mut self, function: Binary, a: NodeId, b: NodeId) -> NodeId {
        let dtype = self[a].dtype;
        debug_assert!(function.domain().has(dtype), "{function:?} of {dtype}");
        debug_assert_eq!(dtype, self[b].dtype, "{function:?}");
        self.push(Op::Binary(function, a, b), function.result(dtype))
    }

    /// Appends a choice between two nodes.
    #[inline]
    pub fn select(&mut self, condition: NodeId, a: NodeId, b: NodeId) -> NodeId {
        debug_assert!(self[condition].dtype.is_bool() && self[a].dtype == self[b].dtype);
        self.push(Op::Select(condition, a, b), self[a].dtype)
    }

    /// The expression whose result is `root`, without the steps that it does not need.
    #[must_use]
    pub fn pruned(&self, root: NodeId) -> Self {
        let nodes = &self.nodes[..=root.index()];
        let mut needed = SmallVec::<[bool; 32]>::from_elem(false, nodes.len());
        needed[root.index()] = true;
        for (position, node) in nodes.iter().enumerate().rev() {
            if needed[position] {
                node.op.operands().for_each(|operand| needed[operand.index()] = true);
            }
        }
        let mut pruned = Self::default();
        let mut moved = SmallVec::<[NodeId; 32]>::from_elem(root, nodes.len());
        for (position, node) in nodes.iter().enumerate().filter(|&(at, _)| needed[at]) {
            let op = node.op.map_operands(|operand| moved[operand.index()]);
            moved[position] = pruned.push(op, node.dtype);
        }
        pruned
    }
}

impl std::ops::Index<NodeId> for Expr {
    type Output = Node;

    #[inline]
    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }
}
