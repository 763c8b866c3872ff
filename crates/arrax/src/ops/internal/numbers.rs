//! Plain numbers under a trace, with Python's arithmetic.

use crate::{Array, Device, Result, Scalar, error, jit, op};

/// A number as an array that promotes as the number would, so that a plan can take it as an input.
#[op(table_only)]
fn weak(value: crate::Operand<'_>) -> Result<Array> {
    Ok(match value.scalar() {
        Some(value) => Array::from_slice(&[value.to_f64()], &[])?,
        None => value
            .to_array(crate::Operand::common_dtype(std::slice::from_ref(&value)), Device::Cpu)?
            .detach(),
    }
    .into_weak())
}

/// Stops a traced program from being used where `value` is not what it was.
#[op(table_only)]
fn guard(value: Scalar, expected: Scalar) -> Result<()> {
    let is_same = value.dtype() == expected.dtype()
        && value.to_bytes(value.dtype()) == expected.to_bytes(value.dtype());
    if is_same { Ok(()) } else { Err(jit::mismatch()) }
}

/// The function of Python's `operator` module that has this name, on two integers or floats.
#[op(table_only)]
fn arithmetic(name: &str, a: Scalar, b: Scalar) -> Result<Scalar> {
    let is_exact = |x: Scalar| matches!(x, Scalar::Bool(_) | Scalar::Int(_));
    let is_real = |x: Scalar| is_exact(x) || matches!(x, Scalar::Float(_));
    let exact = (is_exact(a) && is_exact(b)).then(|| on_integers(name, a.to_i128(), b.to_i128()));
    let result = exact
        .unwrap_or_else(|| on_floats(name, a.to_f64(), b.to_f64()))
        .filter(|_| is_real(a) && is_real(b));
    result.ok_or_else(|| error!(Value, "`{name}` of {a} and {b} is not followed by a trace"))
}

fn on_integers(name: &str, a: i128, b: i128) -> Option<Scalar> {
    let floor_quotient = || Some(a.checked_div(b)? - i128::from(a % b != 0 && (a < 0) != (b < 0)));
    let result = match name {
        "add" => a.checked_add(b),
        "sub" => a.checked_sub(b),
        "mul" => a.checked_mul(b),
        "floordiv" => floor_quotient(),
        "mod" => floor_quotient().map(|quotient| a - quotient * b),
        "pow" if b >= 0 => a.checked_pow(b.try_into().ok()?),
        "pow" | "truediv" => return on_floats(name, a as f64, b as f64),
        _ => return compare(name, &a, &b),
    };
    result.map(Scalar::Int)
}

fn on_floats(name: &str, a: f64, b: f64) -> Option<Scalar> {
    let result = match name {
        "add" => a + b,
        "sub" => a - b,
        "mul" => a * b,
        "truediv" => a / b,
        "pow" => a.powf(b),
        _ => return compare(name, &a, &b),
    };
    // Python raises, or turns complex, where these would not be finite.
    result.is_finite().then_some(Scalar::Float(result))
}

fn compare<T: PartialOrd>(name: &str, a: &T, b: &T) -> Option<Scalar> {
    Some(Scalar::Bool(match name {
        "eq" => a == b,
        "ne" => a != b,
        "lt" => a < b,
        "le" => a <= b,
        "gt" => a > b,
        "ge" => a >= b,
        _ => return None,
    }))
}
