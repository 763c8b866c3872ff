//! The functions of floats and booleans as instructions.

use arrax_base::kernel::{Binary, Unary};

use super::{
    elementary,
    graph::{Function, Lanes},
};

pub(super) fn has_unary(function: Unary) -> bool {
    use Unary::*;
    matches!(function, Negative | Abs | Sign | Sqrt | Relu | Floor | Ceil | Trunc | Rint)
        || matches!(function, Not | IsNan | IsInf | IsFinite | SignBit)
}

pub(super) fn is_elementary(function: Unary) -> bool {
    matches!(function, Unary::Erf | Unary::Exp | Unary::Log | Unary::Tanh | Unary::Sigmoid)
}

pub(super) fn unary(function: Unary, x: Lanes<'_>) -> Lanes<'_> {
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
        Unary::Not => !x,
        Unary::IsNan => x.apply(Function::UNORDERED, [x]),
        Unary::IsInf => x.abs().apply(Function::EQUAL, [x.number(f64::INFINITY)]),
        Unary::IsFinite => x.abs().less(x.number(f64::INFINITY)),
        Unary::SignBit => x.bits(0).greater_bits(x),
        Unary::Sign => {
            let unit = binary(Binary::CopySign, x.number(1.0), x);
            x.number(0.0).less(x.abs()).select(unit, x.abs())
        }
        Unary::Erf => elementary::erf(x),
        Unary::Exp => elementary::exp(x),
        Unary::Log => elementary::log(x),
        Unary::Tanh => elementary::tanh(x),
        Unary::Sigmoid => elementary::sigmoid(x),
        other => unreachable!("the builder takes no {other:?}"),
    }
}

pub(super) fn has_binary(function: Binary) -> bool {
    instruction(function).is_some()
        || matches!(function, Binary::Fmax | Binary::Fmin | Binary::CopySign)
}

pub(super) fn binary<'g>(function: Binary, a: Lanes<'g>, b: Lanes<'g>) -> Lanes<'g> {
    let unless_nan = |plain| b.apply(Function::UNORDERED, [b]).select(a, a.apply(plain, [b]));
    match function {
        Binary::Fmax => unless_nan(Function::Greater),
        Binary::Fmin => unless_nan(Function::Lesser),
        Binary::CopySign => a.abs() | (b & b.number(-0.0)),
        _ => a.apply(instruction(function).expect("the builder takes no other"), [b]),
    }
}

fn instruction(function: Binary) -> Option<Function> {
    Some(match function {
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
        _ => return None,
    })
}

/// Along a row the lanes are then folded too, so that each holds the result.
pub(super) fn fold(function: Binary, terms: Lanes<'_>, is_across: bool) -> Lanes<'_> {
    let (function, identity) = match function {
        Binary::Maximum => (Function::Maximum, f64::NEG_INFINITY),
        Binary::Minimum => (Function::Minimum, f64::INFINITY),
        _ => (Function::Add, -0.0),
    };
    let lanes = terms.folded(function, terms.number(identity));
    let distances = [16, 8, 4].into_iter().take(terms.pick(3, 2)).filter(|_| !is_across);
    distances.fold(lanes, |x, bytes| x.apply(function, [x.apply(Function::Swap(bytes), [])]))
}
