//! Functions of truth values and of bits.

use arrax_base::{
    Kinds,
    kernel::{Binary, Unary},
};

use super::{Formula, Rule, Term, Ufunc, ufuncs};
use crate::{Array, DType, Operand, Result};

const SHIFT: Rule = Rule::Counting(Kinds::INTEGER);

ufuncs! {
    /// Whether both values differ from zero.
    logical_and(x1, x2); ufunc => on_truths(ufunc, [x1, x2], |[a, b]| a & b);
    /// Whether either value differs from zero.
    logical_or(x1, x2); ufunc => on_truths(ufunc, [x1, x2], |[a, b]| a | b);
    /// Whether exactly one value differs from zero.
    logical_xor(x1, x2); ufunc => on_truths(ufunc, [x1, x2], |[a, b]| a ^ b);
    /// Whether the value is zero.
    logical_not(x); ufunc => on_truths(ufunc, [x], |[x]| !x);

    /// `x1 & x2`.
    bitwise_and(x1, x2): Rule::BITS => x1 & x2;
    /// `x1 | x2`.
    bitwise_or(x1, x2): Rule::BITS => x1 | x2;
    /// `x1 ^ x2`.
    bitwise_xor(x1, x2): Rule::BITS => x1 ^ x2;
    /// Flips every bit of an integer, or a truth value.
    invert | "bitwise_not" | "bitwise_invert"(x): Rule::BITS => !x;
    /// `x1 << x2`. A shift past the width gives 0.
    left_shift | "bitwise_left_shift"(x1, x2): SHIFT => x1.binary(Binary::ShiftLeft, x2);
    /// `x1 >> x2`, which keeps the sign.
    right_shift | "bitwise_right_shift"(x1, x2): SHIFT => x1.binary(Binary::ShiftRight, x2);
    /// The number of set bits in the absolute value, as `uint8`.
    bitwise_count(x): Rule::Counting(Kinds::INTEGER) => x.unary(Unary::CountOnes);
}

fn on_truths<const N: usize>(
    ufunc: Ufunc<'_>,
    operands: [Operand<'_>; N],
    body: for<'e> fn([Term<'e>; N]) -> Term<'e>,
) -> Result<Array> {
    ufunc.check_is_predicate()?;
    let formula = Formula::default();
    let truths = operands.each_ref().map(|operand| match operand {
        Operand::Array(array) => formula.stored(array).truth(),
        Operand::Scalar(value) => formula.constant(*value, DType::Bool),
    });
    ufunc.finish(&formula, body(truths))
}
