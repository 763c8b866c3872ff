//! Arithmetic, comparisons and functions of one element.

use arrax::{
    Array, DType, Operand, Result, Scalar,
    table::{IntoValue, Value},
};
use arrax_base::error;

use super::{Call, Operator, call::apply, forward, single};
use crate::dialect::{FLOAT, cast};

/// Functions that have the same name among the classic operators, after `_npi_`, and in NumPy.
const SHARED: &str = "arccos arccosh arcsin arcsinh arctan arctanh cbrt ceil cos cosh degrees exp \
                      expm1 fix floor log log10 log1p log2 negative radians sign sin sinh sqrt \
                      square tan tanh trunc";
const NUMPY_UNARY: &str = "isfinite isinf isnan isneginf isposinf logical_not reciprocal rint";
const NUMPY_BINARY: &str = "add arctan2 bitwise_and bitwise_or bitwise_xor copysign equal greater \
                            greater_equal lcm less less_equal mod multiply not_equal power \
                            subtract true_divide";
const NUMPY_REVERSED: &str = "arctan2 copysign mod power subtract true_divide";

/// NumPy's name, and the classic names: of two arrays, with a number after, and with one before.
const CLASSIC_BINARY: [(&str, &str, &str, &str); 18] = [
    (
        "add",
        "elemwise_add|_Plus|_add|_plus|_grad_add broadcast_add|broadcast_plus",
        "_plus_scalar|_PlusScalar",
        "",
    ),
    (
        "subtract",
        "elemwise_sub|_Minus|_minus|_sub broadcast_sub|broadcast_minus",
        "_minus_scalar|_MinusScalar",
        "_rminus_scalar|_RMinusScalar",
    ),
    ("multiply", "elemwise_mul|_Mul|_mul broadcast_mul", "_mul_scalar|_MulScalar", ""),
    (
        "divide",
        "elemwise_div|_Div|_div broadcast_div",
        "_div_scalar|_DivScalar",
        "_rdiv_scalar|_RDivScalar",
    ),
    ("mod", "_mod|_Mod broadcast_mod", "_mod_scalar|_ModScalar", "_rmod_scalar|_RModScalar"),
    (
        "power",
        "_power|_Power broadcast_power",
        "_power_scalar|_PowerScalar",
        "_rpower_scalar|_RPowerScalar",
    ),
    (
        "maximum",
        "_maximum|_Maximum broadcast_maximum|_npi_maximum",
        "_maximum_scalar|_MaximumScalar|_npi_maximum_scalar",
        "",
    ),
    (
        "minimum",
        "_minimum|_Minimum broadcast_minimum|_npi_minimum",
        "_minimum_scalar|_MinimumScalar|_npi_minimum_scalar",
        "",
    ),
    (
        "hypot",
        "_hypot|_Hypot broadcast_hypot _npi_hypot",
        "_hypot_scalar|_HypotScalar|_npi_hypot_scalar",
        "",
    ),
    ("equal", "_equal|_Equal broadcast_equal", "_equal_scalar|_EqualScalar", ""),
    (
        "not_equal",
        "_not_equal|_Not_Equal broadcast_not_equal",
        "_not_equal_scalar|_NotEqualScalar",
        "",
    ),
    ("greater", "_greater|_Greater broadcast_greater", "_greater_scalar|_GreaterScalar", ""),
    (
        "greater_equal",
        "_greater_equal|_Greater_Equal broadcast_greater_equal",
        "_greater_equal_scalar|_GreaterEqualScalar",
        "",
    ),
    ("less", "_lesser|_Lesser broadcast_lesser", "_lesser_scalar|_LesserScalar", ""),
    (
        "less_equal",
        "_lesser_equal|_Lesser_Equal broadcast_lesser_equal",
        "_lesser_equal_scalar|_LesserEqualScalar",
        "",
    ),
    (
        "logical_and",
        "_logical_and|_Logical_And broadcast_logical_and",
        "_logical_and_scalar|_LogicalAndScalar",
        "",
    ),
    (
        "logical_or",
        "_logical_or|_Logical_Or broadcast_logical_or",
        "_logical_or_scalar|_LogicalOrScalar",
        "",
    ),
    (
        "logical_xor",
        "_logical_xor|_Logical_Xor broadcast_logical_xor",
        "_logical_xor_scalar|_LogicalXorScalar",
        "",
    ),
];

pub fn rows() -> Vec<Operator> {
    let mut rows = vec![
        forward("abs(data)", "np.absolute"),
        forward("_npi_absolute|_npi_abs(x)", "np.absolute"),
        forward("_npi_bitwise_not(x)", "np.invert"),
        forward("_npi_around(x; decimals=0)", "np.round"),
        forward(
            "_npi_nan_to_num(data; copy=True, nan=0.0, posinf=None, neginf=None)",
            "np.nan_to_num",
        ),
        forward("relu|_npx_relu(data)", "npx.relu"),
        forward("sigmoid|_npx_sigmoid(data)", "npx.sigmoid"),
        forward("smooth_l1|_npx_smooth_l1(data; scalar)", "npx.smooth_l1"),
        single("softsign(data)", |c| {
            apply("npx.activation", [input(c, 0), "softsign".into_value()])
        }),
        single("hard_sigmoid(data; alpha=0.2, beta=0.5)", |c| {
            ((floating(&c[0])? * c.get::<f64>("alpha")?)? + c.get::<f64>("beta")?)?.clip(0, 1)
        }),
        single("reciprocal(data)", |c| arrax::reciprocal(floating(&c[0])?)),
        single("rsqrt(data)", |c| arrax::reciprocal(arrax::sqrt(floating(&c[0])?)?)),
        single("rcbrt(data)", |c| arrax::reciprocal(arrax::cbrt(floating(&c[0])?)?)),
        single("logical_not(data)", |c| cast(&arrax::logical_not(&c[0])?, c[0].dtype())),
        single("round(data)", |c| round_halves_away(&c[0])),
        single("rint(data)", |c| round_halves_down(&c[0])),
        single("clip|_npi_clip(data; a_min, a_max)", |c| {
            apply("np.clip", [input(c, 0), whole(c.value("a_min")?), whole(c.value("a_max")?)])
        }),
        single("add_n|ElementWiseSum(*args; num_args=None)", |c| {
            let (first, rest) =
                c.inputs.split_first().ok_or_else(|| error!(Value, "no arrays were given"))?;
            let add =
                |sum: Array, term: &Array| apply("np.add", [sum, term.clone()].map(Value::Array));
            rest.iter().try_fold(first.clone(), add)
        }),
        single("_contrib_div_sqrt_dim(data)", |c| {
            floating(&c[0])? / (c[0].shape()[c[0].axis(-1)?] as f64).sqrt()
        }),
        single("Cast|cast|_npi_cast|_npx_cast|amp_cast(data; dtype)", |c| {
            cast(&c[0], c.get("dtype")?)
        }),
        single("_copy|identity|_np_copy|_npi_copy(data)", |c| c[0].copy()),
        single("_copyto|_npi_copyto(data)", |c| match c.out {
            Some(out) if out.shape() == c[0].shape() => out.assign(&c[0]).map(|()| out.clone()),
            _ => c[0].copy(),
        }),
        single("BlockGrad|stop_gradient(data)", |c| Ok(c[0].detach())),
    ];
    for name in ["erf", "erfinv", "gamma", "gammaln"] {
        rows.push(forward(&format!("{name}|_npx_{name}(data)"), &format!("npx.{name}")));
    }
    for name in SHARED.split(' ') {
        rows.push(forward(&format!("{name}(data)"), &format!("np.{name}")));
    }
    for name in SHARED.split(' ').chain(NUMPY_UNARY.split(' ')) {
        rows.push(forward(&format!("_npi_{name}(x)"), &format!("np.{name}")));
    }
    for name in NUMPY_BINARY.split(' ') {
        rows.push(forward(&format!("_npi_{name}(lhs, rhs)"), &format!("np.{name}")));
        rows.push(binary(&format!("_npi_{name}_scalar"), Form::NumberAfter, name, apply));
    }
    rows.extend([
        binary("_npi_ldexp", Form::Arrays, "multiply", ldexp),
        binary("_npi_ldexp_scalar", Form::NumberAfter, "multiply", ldexp),
        binary("_npi_rldexp_scalar", Form::NumberBefore, "multiply", ldexp),
    ]);
    for name in NUMPY_REVERSED.split(' ') {
        rows.push(binary(&format!("_npi_r{name}_scalar"), Form::NumberBefore, name, apply));
    }
    for (name, of_arrays, after, before) in CLASSIC_BINARY {
        let forms =
            [(of_arrays, Form::Arrays), (after, Form::NumberAfter), (before, Form::NumberBefore)];
        for (names, form) in forms {
            rows.extend(names.split_whitespace().map(|names| binary(names, form, name, classic)));
        }
    }
    rows
}

#[derive(Clone, Copy)]
enum Form {
    Arrays,
    NumberAfter,
    NumberBefore,
}

fn binary(
    names: &str,
    form: Form,
    name: &str,
    run: fn(&str, [Value; 2]) -> Result<Array>,
) -> Operator {
    let (target, with_number) =
        (format!("np.{name}"), format!("{names}(data; scalar=1, is_int=True)"));
    match form {
        Form::Arrays => {
            single(&format!("{names}(lhs, rhs)"), move |c| run(&target, [input(c, 0), input(c, 1)]))
        }
        Form::NumberAfter => single(&with_number, move |c| run(&target, [input(c, 0), number(c)?])),
        Form::NumberBefore => {
            single(&with_number, move |c| run(&target, [number(c)?, input(c, 0)]))
        }
    }
}

/// A classic operator gives truth in the dtype of its operands, and divides integers as C does.
fn classic(target: &str, operands: [Value; 2]) -> Result<Array> {
    let [a, b] = operands.clone().map(|value| match value {
        Value::Array(array) => Operand::from(array),
        Value::Scalar(number) => number.into(),
        _ => Operand::from(f64::NAN),
    });
    if target == "np.divide" && Operand::common_dtype(&[a.clone(), b.clone()]).is_integer() {
        return arrax::floor_divide(arrax::subtract(&a, arrax::fmod(&a, &b)?)?, &b);
    }
    let result = apply(target, operands)?;
    match a.array() {
        Some(first) if result.dtype() == DType::Bool => cast(&result, first.dtype()),
        _ => Ok(result),
    }
}

/// Unlike NumPy's, it takes exponents that are not integers.
fn ldexp(multiply: &str, [factor, exponent]: [Value; 2]) -> Result<Array> {
    let power = match exponent {
        Value::Scalar(exponent) => exponent.to_f64().exp2().into_value(),
        exponents => Value::Array(apply("np.exp2", [exponents])?),
    };
    apply(multiply, [factor, power])
}

pub(super) fn input(call: &Call<'_>, at: usize) -> Value {
    Value::Array(call[at].clone())
}

fn number(call: &Call<'_>) -> Result<Value> {
    let number = Value::Scalar(call.get("scalar")?);
    // Only a float can be a zero with a sign, or too large for the integers beside it.
    let may_be_integer = call.get::<bool>("is_int")? && !call[0].dtype().is_inexact();
    Ok(if may_be_integer { whole(number) } else { number })
}

/// MXNet's fronts write 2 as `2.0`, which must not turn integers into floats.
fn whole(value: Value) -> Value {
    match value {
        Value::Scalar(Scalar::Float(number))
            if number.fract() == 0.0 && number.abs() < i64::MAX as f64 =>
        {
            (number as i64).into_value()
        }
        other => other,
    }
}

/// The array, as floats if it holds integers.
pub(super) fn floating(array: &Array) -> Result<Array> {
    if array.dtype().is_inexact() { Ok(array.clone()) } else { array.astype(FLOAT) }
}

fn round_halves_away(x: &Array) -> Result<Array> {
    if !x.dtype().is_inexact() {
        return x.copy();
    }
    let inner = arrax::trunc(x)?;
    let is_far = arrax::greater_equal(arrax::absolute((x - &inner)?)?, 0.5)?;
    arrax::where_(&is_far, (&inner + arrax::sign(x)?)?, &inner)
}

fn round_halves_down(x: &Array) -> Result<Array> {
    let below = arrax::floor(x)?;
    arrax::where_(&arrax::greater((x - &below)?, 0.5)?, arrax::ceil(x)?, &below)
}
