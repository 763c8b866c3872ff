//! Reductions and products.

use arrax::{DType, Result, table::Value};
use arrax_base::{bail, ensure};

use super::{Rule, shape::matrix_transpose};
use crate::symbol::export::{
    build::{Tensor, node},
    extent::{Extent, broadcast},
    step::Step,
};

pub fn rule(name: &str) -> Option<Rule> {
    Some(match name {
        "sum" | "prod" | "mean" | "max" | "min" => {
            |s| fold(s, s.call.operator.name, &s.operand(0)?)
        }
        "any" => |s| fold(s, "max", &s.operand(0)?),
        "all" => |s| fold(s, "min", &s.operand(0)?),
        "var" => variance,
        "std" => |s| Ok(s.unary("sqrt", &variance(s)?)),
        "argmax" | "argmin" => |s| {
            // MXNet gives the positions in the dtype of the data.
            let (x, axis) = s.along_axis(s.converted(&s.value(0), DType::Float64)?)?;
            let entry = node!(s, s.call.operator.name, [&x], axis = axis, keepdims = true);
            let best = s.detached(&x.changed(entry, |shape| shape[axis] = Extent::ONE));
            let kept = if s.setting("keepdims")? { best } else { s.remove_axis(&best, axis) };
            Ok((kept.rank()..s.result()?.ndim()).fold(kept, |x, _| s.insert_axis(&x, 0)))
        },
        "cumsum" => |s| {
            let (x, axis) = s.along_axis(s.operand(0)?)?;
            Ok(x.like(node!(s, "_np_cumsum", [&x], axis = axis)))
        },
        "matmul" | "dot" => product,
        "einsum" => einsum,
        "npx.batch_dot" => |s| {
            let oriented = |key: usize, flag: &str| {
                let x = s.operand(key)?;
                s.setting(flag).map(|is_set| if is_set { matrix_transpose(s, &x) } else { x })
            };
            let (a, b) = (oriented(0, "transpose_a")?, oriented(1, "transpose_b")?);
            a.shape[..a.rank() - 2].iter().zip(&b.shape).for_each(|(a, b)| s.imply(a, b));
            Ok(s.matmul(&a, &b))
        },
        _ => return None,
    })
}

fn fold(s: &Step<'_>, operator: &str, x: &Tensor) -> Result<Tensor> {
    ensure!(!x.dtype.is_bool() || operator != "sum", Type, "into booleans");
    Ok(s.reduce(operator, x, &s.sorted_axes("axis", x.rank())?, s.setting("keepdims")?))
}

fn variance(s: &Step<'_>) -> Result<Tensor> {
    let x = s.operand(0)?;
    let axes = s.sorted_axes("axis", x.rank())?;
    let deviations =
        x.like(s.binary("broadcast_sub", &x, &s.reduce("mean", &x, &axes, true)).entry);
    let count = s.compute(&Extent::product(axes.iter().map(|&axis| &x.shape[axis])).into())?;
    let freedom = s.with_scalar("_minus_scalar", &count, s.setting("ddof")?);
    let freedom = s.cast(&s.with_scalar("_maximum_scalar", &freedom, 0.0), x.dtype);
    Ok(s.binary("broadcast_div", &fold(s, "sum", &s.unary("square", &deviations))?, &freedom))
}

fn product(s: &Step<'_>) -> Result<Tensor> {
    let (a, b) = (s.operand(0)?, s.operand(1)?);
    ensure!(a.dtype.is_float(), Type, "of {}", a.dtype);
    let is_matmul = s.call.operator.name == "matmul" || (a.rank() > 0 && matches!(b.rank(), 1 | 2));
    ensure!(is_matmul, Value, "of arrays with {} and {} axes", a.rank(), b.rank());
    let (is_row, is_column) = (a.rank() == 1, b.rank() == 1);
    let a = if is_row { s.insert_axis(&a, 0) } else { a };
    let b = if is_column { s.insert_axis(&b, 1) } else { b };
    let mut result = s.matmul(&a, &b);
    for (is_vector, back) in [(is_row, 2), (is_column, 1)] {
        if is_vector {
            result = s.remove_axis(&result, result.rank() - back);
        }
    }
    Ok(result)
}

fn einsum(s: &Step<'_>) -> Result<Tensor> {
    let Value::Text(subscripts) = s.value("subscripts") else { bail!(Value, "without a string") };
    let (subscripts, operands) = (subscripts.replace(' ', ""), s.operands("operands")?);
    let (rank, dtype) = (s.result()?.ndim(), s.result()?.dtype());
    _ = s.value("optimize");
    ensure!(dtype.is_float(), Type, "of {dtype}");
    let has_axes = rank > 0 && operands.iter().all(|operand| operand.rank() > 0);
    ensure!(has_axes, Value, "to or from an array without axes");

    let mut shape = vec![Extent::UNKNOWN; rank];
    if let Some((terms, result)) = subscripts.split_once("->").filter(|_| !subscripts.contains('.'))
    {
        let letters = terms.chars().filter(|&letter| letter != ',');
        let axes = letters.zip(operands.iter().flat_map(|operand| &operand.shape));
        let extent = |letter| {
            let own = axes.clone().filter(|&(own, _)| own == letter);
            own.fold(vec![Extent::ONE], |met, (_, extent)| {
                broadcast(&met, std::slice::from_ref(extent))
            })
        };
        shape = result.chars().flat_map(extent).collect();
    }
    let inputs = operands.iter().map(|operand| operand.entry).collect();
    let entry = node!(s, "_npi_einsum", inputs, num_args = operands.len(), subscripts = subscripts);
    Ok(Tensor { entry, shape, dtype })
}
