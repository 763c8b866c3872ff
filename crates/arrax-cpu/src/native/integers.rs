//! The functions of integers as instructions.

use arrax_base::{
    DType,
    kernel::{Binary, Unary},
};

use super::{
    graph::{Function, Lanes},
    value::{Value, is_signed},
};

pub(super) fn has_unary(function: Unary) -> bool {
    matches!(function, Unary::Negative | Unary::Not | Unary::Abs | Unary::Sign)
}

pub(super) fn unary(function: Unary, value: Value<'_>) -> Value<'_> {
    let (dtype, zero) = (value.dtype, value.lanes.bits(0));
    let x =
        if matches!(function, Unary::Abs | Unary::Sign) { value.extended() } else { value.lanes };
    let negative = if is_signed(dtype) { zero.greater_bits(x) } else { zero };
    let lanes = match function {
        Unary::Negative => zero.subtract_bits(x),
        Unary::Not => !x,
        Unary::Abs => (x ^ negative).subtract_bits(negative),
        Unary::Sign => negative.subtract_bits(greater(x, zero, dtype)),
        other => unreachable!("the builder takes no {other:?}"),
    };
    Value::wrapping(lanes, dtype)
}

pub(super) fn has_binary(function: Binary) -> bool {
    use Binary::*;
    matches!(function, Add | Subtract | Multiply | And | Or | Xor | ShiftLeft | ShiftRight)
        || matches!(function, Maximum | Minimum | Equal | NotEqual | Less | LessEqual)
}

pub(super) fn binary<'g>(function: Binary, left: Value<'g>, right: Value<'g>) -> Value<'g> {
    let (dtype, a, b) = (left.dtype, left.lanes, right.lanes);
    let lanes = match function {
        Binary::Add => a.add_bits(b),
        Binary::Subtract => a.subtract_bits(b),
        Binary::Multiply => product(a, b, dtype),
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::ShiftLeft => shifted(Function::ShiftLeftBy, a, right.extended()),
        _ => {
            let lanes = of_whole_lanes(function, left.extended(), right.extended(), dtype);
            return Value::exact(lanes, function.result(dtype));
        }
    };
    Value::wrapping(lanes, dtype)
}

/// The functions in which high bits bear on low ones.
fn of_whole_lanes<'g>(function: Binary, a: Lanes<'g>, b: Lanes<'g>, dtype: DType) -> Lanes<'g> {
    match function {
        Binary::ShiftRight if !is_signed(dtype) => shifted(Function::ShiftRightBy, a, b),
        Binary::ShiftRight if a.size() < 8 => shifted(Function::ShiftSignedBy, a, b),
        Binary::ShiftRight => {
            let negative = a.bits(0).greater_bits(a);
            (a ^ negative).apply(Function::ShiftRightBy, [b]) ^ negative
        }
        Binary::Maximum => greater(a, b, dtype).select(a, b),
        Binary::Minimum => greater(a, b, dtype).select(b, a),
        Binary::Equal => a.equal_bits(b),
        Binary::NotEqual => !a.equal_bits(b),
        Binary::Less => greater(b, a, dtype),
        Binary::LessEqual => !greater(a, b, dtype),
        other => unreachable!("the builder takes no {other:?}"),
    }
}

/// The floored quotient or the remainder, as [`Reciprocal`](crate::math::integer::Reciprocal)
/// finds them. The constants are the divisor, and that reciprocal for the lanes' width.
pub(super) fn divide<'g>(
    function: Binary,
    value: Value<'g>,
    [divisor, fraction, shift]: [Lanes<'g>; 3],
) -> Value<'g> {
    let (x, dtype) = (value.extended(), value.dtype);
    let complemented = |y| if is_signed(dtype) { y ^ x.bits(0).greater_bits(x) } else { y };
    let (size, high) = (complemented(x), high_product(complemented(x), fraction));
    let scaled = size.subtract_bits(high).shift_right(1).add_bits(high);
    let quotient = complemented(shifted(Function::ShiftRightBy, scaled, shift));
    match function {
        Binary::FloorDivide => Value::exact(quotient, dtype),
        _ => Value::wrapping(x.subtract_bits(product(quotient, divisor, dtype)), dtype),
    }
}

/// In lanes of 16 bits the count must be a constant.
fn shifted<'g>(direction: Function, x: Lanes<'g>, count: Lanes<'g>) -> Lanes<'g> {
    x.apply(direction, [if x.size() == 2 { count & x.pattern(0xffff) } else { count }])
}

fn high_product<'g>(a: Lanes<'g>, b: Lanes<'g>) -> Lanes<'g> {
    if a.size() < 8 {
        return a.apply(Function::MultiplyHigh, [b]);
    }
    let times = |a: Lanes<'g>, b| a.apply(Function::MultiplyBits, [b]);
    let (a_high, b_high) = (a.shift_right(32), b.shift_right(32));
    let first = times(a_high, b).add_bits(times(a, b).shift_right(32));
    let second = times(a, b_high).add_bits(first & a.bits(u32::MAX.into()));
    times(a_high, b_high).add_bits(first.shift_right(32)).add_bits(second.shift_right(32))
}

/// The processor compares only signed lanes.
fn greater<'g>(a: Lanes<'g>, b: Lanes<'g>, dtype: DType) -> Lanes<'g> {
    if is_signed(dtype) || dtype.size() < a.size() {
        return a.greater_bits(b);
    }
    let top = a.bits(1 << (8 * a.size() - 1));
    (a ^ top).greater_bits(b ^ top)
}

fn product<'g>(a: Lanes<'g>, b: Lanes<'g>, dtype: DType) -> Lanes<'g> {
    let times = |a: Lanes<'g>, b| a.apply(Function::MultiplyBits, [b]);
    if dtype.size() < 8 {
        return times(a, b);
    }
    let crossed = times(a.shift_right(32), b).add_bits(times(a, b.shift_right(32)));
    times(a, b).add_bits(crossed.apply(Function::ShiftLeft(32), []))
}
