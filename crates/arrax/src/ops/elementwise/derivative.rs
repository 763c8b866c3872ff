//! The partial derivatives of the scalar functions, stated once for both modes.
//!
//! Each rule multiplies a change `d` by a partial derivative, and `None` is zero. At a kink the
//! subgradient of least norm is taken. Complex gradients are conjugated, as in PyTorch.

use std::f64::consts::{FRAC_2_SQRT_PI, LN_2, LN_10};

use arrax_base::kernel::{Binary, Op, Unary};

use super::Term;
use crate::Complex64;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    /// From an operand's tangent to the value's.
    Forward,
    /// From the value's gradient to an operand's.
    Reverse,
}

/// Carries a change across one node, whose operand on `side` varies and whose value is `y`.
pub(super) fn across<'e>(
    op: Op,
    operands: &[Term<'e>],
    y: Term<'e>,
    side: usize,
    d: Term<'e>,
    direction: Direction,
) -> Option<Term<'e>> {
    let x = operands[side];
    let is_forward = direction == Direction::Forward;
    let destination = if is_forward { y } else { x }.dtype().computed();
    let times_i = |d: Term<'e>| d.constant(0).binary(Binary::Complex, d);
    let is_complex = x.dtype().is_complex();
    Some(match op {
        Op::Input(_) | Op::Constant(_) | Op::Index(_) => return None,
        Op::Select(..) if side == 0 => return None,
        Op::Select(..) if side == 1 => operands[0].select(d, 0),
        Op::Select(..) => d.unless(operands[0], 0),
        // These are linear over the reals only, so the two directions differ.
        Op::Cast(_) | Op::Unary(Unary::Real, _) => d.stored_as(destination),
        Op::Binary(Binary::Complex, ..) if side == 0 => d.stored_as(destination),
        Op::Binary(Binary::Complex, ..) => {
            if is_forward {
                times_i(d)
            } else {
                d.imag()
            }
        }
        Op::Unary(Unary::Imag, _) => {
            if is_forward {
                d.imag()
            } else {
                times_i(d)
            }
        }
        Op::Unary(Unary::Conjugate, _) => d.conj(),
        Op::Unary(Unary::Abs, _) if is_forward => (d * x.sign().conj()).real(),
        Op::Unary(Unary::Abs, _) => d.stored_as(destination) * x.sign(),
        Op::Unary(Unary::Sign, _) if is_complex => {
            let turn = ((d * y.conj()).imag() / x.abs().unless(x.eq(0), 1)).stored_as(destination);
            turn * y * Complex64::I
        }
        _ if !x.dtype().is_inexact() => of_integers(op, side, operands, y, d)?,
        Op::Unary(function, _) if is_forward => unary(function, x, y, d)?,
        Op::Unary(function, _) => unary(function, x, y, d.conj())?.conj(),
        Op::Binary(function, ..) if is_forward => binary(function, side, operands, y, d)?,
        Op::Binary(function, ..) => binary(function, side, operands, y, d.conj())?.conj(),
    })
}

/// The rules that need no fractions. Any other function of integers goes in steps.
fn of_integers<'e>(
    op: Op,
    side: usize,
    operands: &[Term<'e>],
    y: Term<'e>,
    d: Term<'e>,
) -> Option<Term<'e>> {
    use Binary::*;
    match op {
        Op::Unary(function @ (Unary::Negative | Unary::Relu), _) => {
            unary(function, operands[0], y, d)
        }
        Op::Binary(function @ (Add | Subtract | Multiply | Remainder), ..) => {
            binary(function, side, operands, y, d)
        }
        Op::Binary(Power, ..) if side == 0 => {
            let (base, exponent) = (operands[0], operands[1]);
            Some(d * exponent * base.pow(exponent.max(1) - 1))
        }
        // A tie goes to the left.
        Op::Binary(Maximum | Minimum, ..) if side == 0 => Some(operands[0].eq(y).select(d, 0)),
        Op::Binary(Maximum | Minimum, ..) => Some(d.unless(operands[0].eq(y), 0)),
        _ => None,
    }
}

fn unary<'e>(function: Unary, x: Term<'e>, y: Term<'e>, d: Term<'e>) -> Option<Term<'e>> {
    use Unary::*;
    Some(match function {
        Negative => -d,
        Sqrt => d * 0.5 / y,
        Cbrt => d / (3.0 * y.square()),
        Exp => d * y,
        Exp2 => d * y * LN_2,
        Expm1 => d * x.exp(),
        Log => d / x,
        Log2 => d / (x * LN_2),
        Log10 => d / (x * LN_10),
        Log1p => d / (x + 1),
        Sin => d * x.cos(),
        Cos => -d * x.sin(),
        Tan => d * (y.square() + 1),
        Asin => d / ((1.0 - x) * (x + 1)).sqrt(),
        Acos => -d / ((1.0 - x) * (x + 1)).sqrt(),
        Atan => d / (x.square() + 1),
        Sinh => d * x.unary(Cosh),
        Cosh => d * x.unary(Sinh),
        Tanh => d * (1.0 - y.square()),
        Asinh if x.dtype().is_complex() => d / (x.square() + 1).sqrt(),
        Asinh => d / x.hypot(1),
        Acosh => d / ((x - 1).sqrt() * (x + 1).sqrt()),
        Atanh => d / ((1.0 - x) * (x + 1)),
        Sigmoid => d * y * (1.0 - y),
        Relu => d.unless(y.le(0), 0),
        Erf => d * (-x.square()).exp() * FRAC_2_SQRT_PI,
        Erfc => d * (-x.square()).exp() * -FRAC_2_SQRT_PI,
        ErfInv => d * y.square().exp() / FRAC_2_SQRT_PI,
        Gamma => d * y * x.digamma(),
        LogGamma => d * x.digamma(),
        Mantissa => d.binary(Binary::Ldexp, -x.unary(Exponent).stored_as(d.dtype())),
        Sign | Floor | Ceil | Trunc | Rint => return None,
        Not | CountOnes | IsNan | IsInf | IsFinite | SignBit | Exponent => return None,
        Abs | Conjugate | Real | Imag => unreachable!("`across` has the rule for {function:?}"),
    })
}

fn binary<'e>(
    function: Binary,
    side: usize,
    operands: &[Term<'e>],
    y: Term<'e>,
    d: Term<'e>,
) -> Option<Term<'e>> {
    use Binary::*;
    let (a, b) = (operands[0], operands[1]);
    let (own, other, is_left) = (operands[side], operands[1 - side], side == 0);
    let shared_at_ties = |wins: Term<'e>| wins.select(d, own.eq(other).select(d * 0.5, 0));
    Some(match function {
        Add => d,
        Subtract | Remainder | Fmod | NextAfter if is_left => d,
        Subtract => -d,
        Multiply => d * other,
        Divide if is_left => d / b,
        Divide => -d * y / b,
        Remainder => -d * a.binary(FloorDivide, b),
        Fmod => -d * ((a - y) / b).unary(Unary::Rint),
        // The guards keep 0 * ∞ out where the base is zero.
        Power if is_left => d * b * a.pow((b - 1).unless(a.eq(0) & b.eq(0), 0)),
        Power => d * y * a.unless(a.eq(0), 1).log(),
        Maximum => shared_at_ties(own.gt(other) | own.is_nan()),
        Minimum => shared_at_ties(own.lt(other) | own.is_nan()),
        Fmax => shared_at_ties(own.gt(other) | other.is_nan()),
        Fmin => shared_at_ties(own.lt(other) | other.is_nan()),
        Atan2 => {
            let radius = a.hypot(b);
            let radius = radius.unless(radius.eq(0), 1);
            d * (if is_left { b } else { -a } / radius) / radius
        }
        Hypot => d * own / y.unless(y.eq(0), 1),
        LogAddExp => d * difference(own, other).sigmoid(),
        LogAddExp2 => d * (difference(own, other) * LN_2).sigmoid(),
        CopySign if is_left => d * a.sign() * y.sign(),
        Ldexp if is_left => d.binary(Ldexp, b),
        Polygamma | BesselI if is_left => return None,
        Polygamma => d * (a + 1).binary(Polygamma, b),
        BesselI => d * ((a - 1).binary(BesselI, b) * 0.5 + (a + 1).binary(BesselI, b) * 0.5),
        FloorDivide | CopySign | NextAfter | Ldexp => return None,
        And | Or | Xor | ShiftLeft | ShiftRight | Gcd | Lcm => return None,
        Equal | NotEqual | Less | LessEqual => return None,
        Complex => unreachable!("`across` has the rule for {function:?}"),
    })
}

/// `a - b`, but 0 where both are the same infinity.
fn difference<'e>(a: Term<'e>, b: Term<'e>) -> Term<'e> {
    (a - b).unless(a.eq(b) & a.unary(Unary::IsInf), 0)
}
