//! An expression as CUDA source. Its constants are parameters, so they cause no compilation.

use std::{
    fmt::{self, Write},
    hash::{Hash, Hasher},
};

use arrax_base::{
    DType,
    kernel::{Expr, Node, Op},
};
use smallvec::SmallVec;

use crate::{Operand, operand::type_name, session::Words, space::Column};

pub(crate) struct Formula<'a> {
    expr: &'a Expr,
    /// The distinct inputs and indices that it reads.
    operands: SmallVec<[Node; 4]>,
}

impl Hash for Formula<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.expr.nodes().len().hash(state);
        for node in self.expr.nodes() {
            (!matches!(node.op, Op::Constant(_))).then_some(node.op).hash(state);
            node.dtype.hash(state);
        }
    }
}

fn constant_words(dtype: DType) -> usize {
    dtype.size().div_ceil(8)
}

impl<'a> Formula<'a> {
    pub fn new(expr: &'a Expr) -> Self {
        let mut operands = SmallVec::new();
        for node in expr.nodes() {
            if matches!(node.op, Op::Input(_) | Op::Index(_)) && !operands.contains(node) {
                operands.push(*node);
            }
        }
        Self { expr, operands }
    }

    /// A function of one value of `dtype`, whether or not the expression reads it.
    pub fn of_one(expr: &'a Expr, dtype: DType) -> Self {
        Self { expr, operands: SmallVec::from_slice(&[Node { op: Op::Input(0), dtype }]) }
    }

    pub fn dtype(&self) -> DType {
        self.expr.dtype()
    }

    /// For each operand, the input that it is, if it is not an index.
    pub fn inputs(&self) -> impl Iterator<Item = Option<usize>> {
        self.operands.iter().map(|node| match node.op {
            Op::Input(position) => Some(position.into()),
            _ => None,
        })
    }

    /// Its operands in a space of `rank` axes.
    pub fn columns(&self, inputs: &[Operand], rank: usize) -> SmallVec<[Column; 4]> {
        let column = |node: &Node| match node.op {
            Op::Input(position) => Column::of(&inputs[usize::from(position)], rank),
            Op::Index(from_end) => {
                Column::index(rank.wrapping_sub(1 + usize::from(from_end)), rank)
            }
            _ => unreachable!("only inputs and indices are operands"),
        };
        self.operands.iter().map(column).collect()
    }

    /// The fields of the struct: the constants, and one more word so that there is always one.
    pub fn write(&self, words: &mut Words) {
        for node in self.expr.nodes() {
            if let Op::Constant(bytes) = node.op {
                let halves = bytes.as_chunks().0.iter().map(|&half| i64::from_ne_bytes(half));
                words.extend(halves.take(constant_words(node.dtype)));
            }
        }
        words.push(0_i64);
    }

    /// A struct whose method `of` finds one result, and `over` those of a group.
    pub fn declare(&self, source: &mut String, name: &str) -> fmt::Result {
        let (result, mut constants) = (type_name(self.dtype()), 0);
        let each_operand = |separator, show: &dyn Fn(usize, &Node) -> String| {
            let shown = self.operands.iter().enumerate().map(|(at, node)| show(at, node));
            shown.collect::<Vec<_>>().join(separator)
        };
        let parameters = each_operand(", ", &|at, node| format!("{} x{at}", type_name(node.dtype)));
        writeln!(source, "struct {name} {{\n    INLINE {result} of({parameters}) const {{")?;
        for (position, node) in self.expr.nodes().iter().enumerate() {
            let own = type_name(node.dtype);
            let value = match node.op {
                Op::Input(_) | Op::Index(_) => {
                    format!("x{}", self.operands.iter().take_while(|other| *other != node).count())
                }
                Op::Constant(_) => {
                    let first = constants;
                    constants += constant_words(node.dtype);
                    format!("from_bytes<{own}>(constants + {first})")
                }
                Op::Cast(x) => format!("cast<{own}>(v{})", x.index()),
                Op::Unary(function, x) => format!("op::{function:?}::of(v{})", x.index()),
                Op::Binary(function, a, b) => {
                    format!("op::{function:?}::of(v{}, v{})", a.index(), b.index())
                }
                Op::Select(condition, a, b) => {
                    format!("v{} ? v{} : v{}", condition.index(), a.index(), b.index())
                }
            };
            writeln!(source, "        {own} v{position} = {value};")?;
        }
        let reads = each_operand("", &|at, node| match node.op {
            Op::Index(_) => format!("auto x{at} = group.indices({at});\n        "),
            _ => {
                let own = type_name(node.dtype);
                format!("auto x{at} = group.template read<{own}>({at});\n        ")
            }
        });
        let items = each_operand(", ", &|at, _| format!("x{at}.item[j]"));
        writeln!(
            source,
            "        return v{root};
    }}
    template <int V, int N> INLINE Pack<{result}, V> over(const Group<V, N>& group) const {{
        {reads}Pack<{result}, V> results;
        UNROLL for (int j = 0; j < V; j++) results.item[j] = of({items});
        return results;
    }}
    static constexpr int OPERANDS = {count};
    u64 constants[{constants} + 1];
}};",
            root = self.expr.root().index(),
            count = self.operands.len(),
        )
    }
}
