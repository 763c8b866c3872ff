//! Arithmetic, comparisons and activations.

use std::f64::consts::{FRAC_2_SQRT_PI, SQRT_2};

use arrax::{DType, Result, table::Value};
use arrax_base::{bail, ensure};

use super::Rule;
use crate::symbol::export::{
    build::{Tensor, node, stored},
    number::Number,
    step::{Step, exact},
};

/// Functions of floats that have the same name in MXNet.
const OF_FLOATS: [&str; 32] = [
    "arccos",
    "arccosh",
    "arcsin",
    "arcsinh",
    "arctan",
    "arctanh",
    "cbrt",
    "ceil",
    "cos",
    "cosh",
    "degrees",
    "exp",
    "expm1",
    "floor",
    "log",
    "log10",
    "log1p",
    "log2",
    "radians",
    "reciprocal",
    "sin",
    "sinh",
    "sqrt",
    "tan",
    "tanh",
    "trunc",
    "npx.erf",
    "npx.erfinv",
    "npx.gamma",
    "npx.gammaln",
    "npx.sigmoid",
    "npx.relu",
];

/// Our name, and MXNet's for two arrays, for a number on the right and for one on the left.
const BINARY: [[&str; 4]; 17] = [
    ["add", "broadcast_add", "_plus_scalar", "_plus_scalar"],
    ["subtract", "broadcast_sub", "_minus_scalar", "_rminus_scalar"],
    ["multiply", "broadcast_mul", "_mul_scalar", "_mul_scalar"],
    ["divide", "broadcast_div", "_div_scalar", "_rdiv_scalar"],
    ["remainder", "broadcast_mod", "_mod_scalar", "_rmod_scalar"],
    ["power", "broadcast_power", "_power_scalar", "_rpower_scalar"],
    ["maximum", "broadcast_maximum", "_maximum_scalar", "_maximum_scalar"],
    ["minimum", "broadcast_minimum", "_minimum_scalar", "_minimum_scalar"],
    ["equal", "broadcast_equal", "_equal_scalar", "_equal_scalar"],
    ["not_equal", "broadcast_not_equal", "_not_equal_scalar", "_not_equal_scalar"],
    ["less", "broadcast_lesser", "_lesser_scalar", "_greater_scalar"],
    ["less_equal", "broadcast_lesser_equal", "_lesser_equal_scalar", "_greater_equal_scalar"],
    ["greater", "broadcast_greater", "_greater_scalar", "_lesser_scalar"],
    ["greater_equal", "broadcast_greater_equal", "_greater_equal_scalar", "_lesser_equal_scalar"],
    ["and", "broadcast_minimum", "_minimum_scalar", "_minimum_scalar"],
    ["or", "broadcast_maximum", "_maximum_scalar", "_maximum_scalar"],
    ["xor", "broadcast_not_equal", "_not_equal_scalar", "_not_equal_scalar"],
];

pub fn rule(name: &str) -> Option<Rule> {
    Some(match name {
        "array" | "asarray" | "ascontiguousarray" | "astype" | "copy" | "internal.copy"
        | "positive" => |s| s.operand(0),
        "internal.detach" => |s| Ok(s.detached(&s.input(0)?)),
        "absolute" | "fabs" => |s| Ok(s.unary("abs", &s.operand(0)?)),
        "negative" | "sign" | "square" => |s| Ok(s.unary(s.call.operator.name, &s.operand(0)?)),
        _ if OF_FLOATS.contains(&name) => |s| Ok(s.unary(s.call.operator.name, &floats(s)?)),
        "logical_not" | "invert" => |s| {
            ensure!(s.result()?.dtype().is_bool(), Type, "of integers");
            Ok(s.with_scalar("_rminus_scalar", &s.operand(0)?, 1.0))
        },
        "logical_and" | "logical_or" | "logical_xor" | "bitwise_and" | "bitwise_or"
        | "bitwise_xor" => |s| {
            ensure!(s.result()?.dtype().is_bool(), Type, "of integers");
            binary(s, s.call.operator.name.rsplit('_').next().unwrap_or_default(), DType::Bool)
        },
        "equal" | "not_equal" | "less" | "less_equal" | "greater" | "greater_equal" => |s| {
            let outcome = binary(s, s.call.operator.name, common_dtype(s)?)?;
            Ok(s.cast(&outcome, stored(DType::Bool)).into_boolean())
        },
        _ if BINARY.iter().any(|row| row[0] == name) => |s| match s.result()?.dtype() {
            DType::Bool if s.call.operator.name == "add" => binary(s, "or", DType::Bool),
            dtype => binary(s, s.call.operator.name, dtype),
        },
        "where" => |s| {
            ensure!(s.has(1), Value, "with one argument");
            Ok(s.select(&s.converted(&s.value(0), DType::Bool)?, &s.operand(1)?, &s.operand(2)?))
        },
        "clip" => |s| {
            let mut x = s.operand(0)?;
            for (bound, operator) in [("min", "broadcast_maximum"), ("max", "broadcast_minimum")] {
                if let Some(bound) = s.optional_operand(bound)? {
                    x = s.binary(operator, &x, &bound);
                }
            }
            Ok(x)
        },
        "npx.activation" => |s| Ok(activation(s, &s.word("act_type"), &floats(s)?)),
        "npx.gelu" => gelu,
        "npx.leaky_relu" => leaky_relu,
        _ => return None,
    })
}

fn floats(s: &Step<'_>) -> Result<Tensor> {
    s.operand(0)
        .and_then(|x| if x.dtype.is_float() { Ok(x) } else { bail!(Type, "of {}", x.dtype) })
}

/// The dtype in which the first two arguments are compared.
fn common_dtype(s: &Step<'_>) -> Result<DType> {
    let example = |key: usize| match s.value(key) {
        Value::Register(register) => s.listing.example(register).clone(),
        other => other,
    };
    Ok(match (example(0), example(1)) {
        (Value::Scalar(number), other) | (other, Value::Scalar(number)) => {
            let dtype = number.promote(other.to_array(None)?.dtype());
            if number.check_fits(dtype).is_ok() { dtype } else { DType::Float64 }
        }
        _ => s.input(0)?.dtype.promote(s.input(1)?.dtype),
    })
}

fn binary(s: &Step<'_>, name: &str, dtype: DType) -> Result<Tensor> {
    let Some([_, both, right, left]) = BINARY.iter().find(|row| row[0] == name) else {
        bail!(Value, "there is no translation for it")
    };
    let (a, b) = (s.value(0), s.value(1));
    let (operator, x, number) = match (s.number(&a), s.number(&b)) {
        (_, Some(Number::Plain(number))) if !dtype.is_bool() => (right, a, number),
        (Some(Number::Plain(number)), _) if !dtype.is_bool() => (left, b, number),
        _ => return Ok(s.binary(both, &s.converted(&a, dtype)?, &s.converted(&b, dtype)?)),
    };
    Ok(s.with_scalar(operator, &s.converted(&x, dtype)?, exact(number)?.to_f64()))
}

fn activation(s: &Step<'_>, name: &str, x: &Tensor) -> Tensor {
    let gated = |gate: Tensor| x.like(node!(s, "elemwise_mul", [x, &gate]));
    match name {
        "log_sigmoid" => s.unary("negative", &activation(s, "softrelu", &s.unary("negative", x))),
        "softplus" => activation(s, "softrelu", x),
        "silu" | "swish" => gated(s.unary("sigmoid", x)),
        "mish" => gated(s.unary("tanh", &activation(s, "softrelu", x))),
        "gelu" => x.like(node!(s, "LeakyReLU", [x], act_type = name)),
        _ => x.like(node!(s, "Activation", [x], act_type = name)),
    }
}

fn gelu(s: &Step<'_>) -> Result<Tensor> {
    let x = floats(s)?;
    let logits = match s.word("approximate").as_str() {
        "tanh" => {
            let cubic =
                s.with_scalar("_mul_scalar", &s.with_scalar("_power_scalar", &x, 3.0), 0.044715);
            s.with_scalar(
                "_mul_scalar",
                &s.binary("elemwise_add", &x, &cubic),
                SQRT_2 * FRAC_2_SQRT_PI,
            )
        }
        "sigmoid" => s.with_scalar("_mul_scalar", &x, 1.702),
        _ => return Ok(activation(s, "gelu", &x)),
    };
    Ok(s.binary("elemwise_mul", &x, &s.unary("sigmoid", &logits)))
}

fn leaky_relu(s: &Step<'_>) -> Result<Tensor> {
    let x = floats(s)?;
    let inputs = [x.entry].into_iter().chain(s.optional_operand("gamma")?.map(|gamma| gamma.entry));
    let [slope, lower, upper] =
        ["slope", "lower_bound", "upper_bound"].map(|key| s.setting::<f64>(key));
    Ok(x.like(node!(
        s,
        "LeakyReLU",
        inputs.collect(),
        act_type = s.word("act_type"),
        slope = slope?,
        lower_bound = lower?,
        upper_bound = upper?,
    )))
}
