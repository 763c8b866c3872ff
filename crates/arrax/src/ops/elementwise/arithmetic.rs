use arrax_base::{Kinds, kernel::Binary};

use super::{Rule, Term, Ufunc, ufuncs};
use crate::{DType, Kind, Operand, Result, Scalar, ensure};

ufuncs! {
    /// `x1 + x2`. For booleans, whether either is true.
    add(x1, x2): Rule::ANY => x1 + x2;
    /// `x1 - x2`.
    subtract(x1, x2): Rule::NUMBER => x1 - x2;
    /// `x1 * x2`. For booleans, whether both are true.
    multiply(x1, x2): Rule::ANY => x1 * x2;
    /// `x1 / x2`. Integers give `float64`.
    divide | "true_divide"(x1, x2): Rule::Quotient => x1 / x2;
    /// The quotient rounded down. An integer divided by zero gives 0.
    floor_divide(x1, x2): Rule::Counting(Kinds::REAL) => x1.binary(Binary::FloorDivide, x2);
    /// What [`floor_divide`] leaves over, which has the sign of `x2`.
    remainder | "mod"(x1, x2): Rule::Counting(Kinds::REAL) => x1.binary(Binary::Remainder, x2);
    /// What a division that rounds toward zero leaves over, which has the sign of `x1`.
    fmod(x1, x2): Rule::Counting(Kinds::REAL) => x1.binary(Binary::Fmod, x2);
    /// The greatest common divisor of the magnitudes.
    gcd(x1, x2): Rule::Within(Kinds::INTEGER) => x1.binary(Binary::Gcd, x2);
    /// The least common multiple of the magnitudes.
    lcm(x1, x2): Rule::Within(Kinds::INTEGER) => x1.binary(Binary::Lcm, x2);
    /// `x1` to the power `x2`. An integer to a negative integer power is an error.
    power | "pow"(x1, x2); ufunc => {
        let (operands, rule) = ([x1, x2], Rule::Counting(Kinds::NUMBER));
        let has_bases = || operands[0].array().is_none_or(|bases| bases.size() > 0);
        if ufunc.working_dtype(&operands, rule)?.is_integer() && has_bases() {
            check_exponents(&operands[1], ufunc.mask)?;
        }
        ufunc.apply(operands, rule, |[base, exponent]| match real_constant(exponent) {
            // NumPy takes the root here and not in `float_power`, which shows at -0 and -inf.
            Some(0.5) if !base.dtype().is_complex() => base.sqrt(),
            _ => raise(base, exponent),
        })
    };
    /// [`power`] in `float64` or `complex128`, whatever the operands are.
    float_power(x1, x2); ufunc => {
        let operands = [x1, x2];
        let dtype = ufunc.dtype.unwrap_or(Operand::common_dtype(&operands).promote(DType::Float64));
        ensure!(dtype.real() == DType::Float64, Type, "`dtype` must be of double precision, not {dtype}");
        Ufunc { dtype: Some(dtype), ..ufunc }.apply(operands, Rule::INEXACT, |[x1, x2]| raise(x1, x2))
    };
    /// `-x`.
    negative(x): Rule::NUMBER => -x;
    /// `+x`: a copy.
    positive(x): Rule::NUMBER => x;
    /// The distance from zero, which is real for complex numbers.
    absolute | "abs"(x): Rule::ANY => x.abs();
    /// -1, 0 or 1; for a complex number, the nearest one on the unit circle.
    sign(x): Rule::NUMBER => x.sign();
    /// `x * x`.
    square(x): Rule::Counting(Kinds::NUMBER) => x.square();
    /// `1 / x`, in the dtype of `x`: for integers it is 0 but at 1 and -1.
    reciprocal(x): Rule::Counting(Kinds::NUMBER) => match x.dtype().is_integer() {
        true => x.constant(1).binary(Binary::Fmod, x).eq(0).select(x, 0),
        false => 1.0 / x,
    };
    /// The greater of two values. NaN wins, and at a tie the two share the gradient.
    maximum(x1, x2): Rule::ANY => x1.max(x2);
    /// The lesser of two values. NaN wins, and at a tie the two share the gradient.
    minimum(x1, x2): Rule::ANY => x1.min(x2);
    /// As [`maximum`], but NaN loses.
    fmax(x1, x2): Rule::ANY => x1.binary(Binary::Fmax, x2);
    /// As [`minimum`], but NaN loses.
    fmin(x1, x2): Rule::ANY => x1.binary(Binary::Fmin, x2);
    /// 0 where `x1` is negative, 1 where it is positive, and `x2` where it is zero.
    heaviside(x1, x2): Rule::FLOAT => x1.sign().max(0).unless(x1.eq(0), x2);
}

/// The commonest constant exponents have forms that are faster and no less accurate.
fn raise<'e>(base: Term<'e>, exponent: Term<'e>) -> Term<'e> {
    match real_constant(exponent) {
        Some(1.0) => base,
        Some(2.0) => base.square(),
        Some(3.0) => base.square() * base,
        Some(-1.0) if base.dtype().is_float() => 1.0 / base,
        _ => base.pow(exponent),
    }
}

fn real_constant(term: Term<'_>) -> Option<f64> {
    let constant = term.as_constant()?.to_complex();
    (constant.im == 0.0).then_some(constant.re)
}

/// Runs before the kernel, so that a refusal leaves `out` as it was.
fn check_exponents(exponents: &Operand<'_>, mask: Option<&crate::Array>) -> Result<()> {
    match exponents {
        Operand::Scalar(value) => check_least(*value),
        Operand::Array(array) if array.dtype().kind() == Kind::Signed => {
            let used =
                mask.map_or_else(|| Ok(array.detach()), |mask| crate::where_(mask, exponents, 0))?;
            used.check_values(|used| check_least(used.min_with(..).initial(0).run()?.to_scalar()?))
        }
        Operand::Array(_) => Ok(()),
    }
}

fn check_least(least: Scalar) -> Result<()> {
    ensure!(
        least.to_f64() >= 0.0,
        Value,
        "integers cannot be raised to a negative power such as {least}"
    );
    Ok(())
}
