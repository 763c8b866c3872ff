//! Gets the same integers with cheaper arithmetic: by shifts, and in fewer bits.

use arrax_base::kernel::{Binary, Expr, Node, NodeId, Op, Unary};

use crate::{DType, Scalar, jit::step::Graph};

/// The least and the greatest value of a node.
type Bounds = (i128, i128);

pub(super) fn cheapen(graph: &mut Graph) {
    for step in &mut graph.steps {
        let is_on_host = |buffer: usize| graph.buffers[buffer].device.is_host();
        if step.outputs.iter().all(|output| is_on_host(output.buffer))
            && let Some(expr) = step.expression_mut()
            && expr.nodes().iter().any(|node| node.dtype.is_integer())
        {
            let shifted = with_shifts(expr);
            *expr = narrowed(&shifted).unwrap_or(shifted);
        }
    }
}

/// The expression with shifts and masks for powers of two.
fn with_shifts(expr: &Expr) -> Expr {
    let power = |id: NodeId| match expr[id] {
        Node { op: Op::Constant(bytes), dtype } if dtype.is_integer() => {
            let value = u128::try_from(Scalar::from_bytes(&bytes, dtype).to_i128()).ok()?;
            value.is_power_of_two().then(|| i128::from(value.ilog2()))
        }
        _ => None,
    };
    let (mut result, mut moved) = (Expr::default(), Vec::<NodeId>::new());
    for node in expr.nodes() {
        let cheaper = match node.op {
            Op::Binary(Binary::FloorDivide, x, y) => {
                power(y).map(|bits| (Binary::ShiftRight, x, bits))
            }
            Op::Binary(Binary::Remainder, x, y) => {
                power(y).map(|bits| (Binary::And, x, (1 << bits) - 1))
            }
            _ => None,
        };
        moved.push(match cheaper {
            Some((function, x, number)) => {
                let number = result.constant(Scalar::Int(number), node.dtype);
                result.binary(function, moved[x.index()], number)
            }
            None => result.push(node.op.map_operands(|x| moved[x.index()]), node.dtype),
        });
    }
    result.pruned(result.root())
}

/// The expression in the narrowest integers that hold all of its values, if those are narrower.
/// Programs widen pixels and counts just so that sums cannot overflow.
fn narrowed(expr: &Expr) -> Option<Expr> {
    let is_arithmetic =
        |node: &Node| node.dtype.is_integer() && matches!(node.op, Op::Binary(..) | Op::Select(..));
    let widest = expr.nodes().iter().filter(|node| is_arithmetic(node));
    let widest = widest.map(|node| node.dtype.size()).max()?;
    let mut known = Vec::new();
    for node in expr.nodes() {
        known.push(bounds(*node, &known));
    }
    let holds_all = |narrow: &DType| {
        let holds = |(node, &own): (&Node, &Option<Bounds>)| {
            node.dtype.size() <= narrow.size() || own.is_some_and(|own| fits(own, *narrow))
        };
        narrow.size() < widest && expr.nodes().iter().zip(&known).all(holds)
    };
    // AVX2 cannot shift 16-bit lanes each by a count of its own.
    let has_counts = expr.nodes().iter().any(|node| {
        matches!(node.op, Op::Binary(Binary::ShiftLeft | Binary::ShiftRight, _, count)
            if !matches!(expr[count].op, Op::Constant(_)))
    });
    let choices = [DType::Int16, DType::UInt16, DType::Int32].into_iter();
    let narrow = choices.filter(|dtype| dtype.size() > 2 || !has_counts).find(holds_all)?;

    let (mut result, mut moved) = (Expr::default(), Vec::<NodeId>::new());
    for node in expr.nodes() {
        let dtype = if node.dtype.size() > narrow.size() { narrow } else { node.dtype };
        moved.push(match node.op.map_operands(|operand| moved[operand.index()]) {
            Op::Cast(x) => result.cast(x, dtype),
            Op::Constant(bytes) if dtype != node.dtype => {
                result.constant(Scalar::from_bytes(&bytes, node.dtype), dtype)
            }
            op => result.push(op, dtype),
        });
    }
    let root = result.cast(moved.pop()?, expr.dtype());
    Some(result.pruned(root))
}

fn fits((low, high): Bounds, dtype: DType) -> bool {
    dtype.integer_range().is_some_and(|(least, greatest)| least <= low && high <= greatest)
}

/// The bounds of an integer or a boolean, given those of the nodes before it.
fn bounds(node: Node, known: &[Option<Bounds>]) -> Option<Bounds> {
    if node.dtype.is_bool() {
        return Some((0, 1));
    }
    let (whole, of) = (node.dtype.integer_range()?, |id: NodeId| known[id.index()]);
    let exact = || match node.op {
        Op::Constant(bytes) => {
            let value = Scalar::from_bytes(&bytes, node.dtype).to_i128();
            Some((value, value))
        }
        Op::Cast(x) => of(x),
        Op::Unary(Unary::Negative, x) => of(x).map(|(low, high)| (-high, -low)),
        Op::Unary(Unary::Abs, x) => of(x).map(|(low, high)| (0, high.max(-low))),
        Op::Binary(function, a, b) => of_binary(function, of(a)?, of(b)?),
        Op::Select(_, a, b) => Some((of(a)?.0.min(of(b)?.0), of(a)?.1.max(of(b)?.1))),
        _ => None,
    };
    Some(exact().filter(|&own| fits(own, node.dtype)).unwrap_or(whole))
}

/// The bounds of a function's true value, which it has in any dtype that holds it and its operands.
fn of_binary(function: Binary, a: Bounds, b: Bounds) -> Option<Bounds> {
    // Each of these is monotonic in one operand while the other is fixed.
    let at_corners = |value: fn(i128, i128) -> i128| {
        let corners = [value(a.0, b.0), value(a.0, b.1), value(a.1, b.0), value(a.1, b.1)];
        Some((corners.into_iter().min()?, corners.into_iter().max()?))
    };
    let is_count = 0 <= b.0 && b.1 < 16;
    match function {
        Binary::Add => at_corners(i128::saturating_add),
        Binary::Subtract => at_corners(i128::saturating_sub),
        Binary::Multiply => at_corners(i128::saturating_mul),
        Binary::Maximum => at_corners(i128::max),
        Binary::Minimum => at_corners(i128::min),
        Binary::ShiftLeft if is_count => at_corners(|x, count| x << count),
        Binary::ShiftRight if is_count => at_corners(|x, count| x >> count),
        Binary::FloorDivide if b.0 > 0 => at_corners(i128::div_euclid),
        Binary::Remainder if b.0 > 0 => Some((0, b.1 - 1)),
        Binary::And if b.0 >= 0 => Some((0, b.1)),
        Binary::And | Binary::Or | Binary::Xor if a.0 >= 0 && b.0 >= 0 => {
            Some((0, (a.1.max(b.1) as u128 + 1).next_power_of_two() as i128 - 1))
        }
        _ => None,
    }
}
