//! Softmax, masks and attention.

use arrax::{DType, Result};

use super::shape::matrix_transpose;
use crate::symbol::export::{
    build::{Tensor, node},
    step::Step,
};

/// All four of `softmax`, `log_softmax` and their masked forms.
pub fn softmax(s: &Step<'_>) -> Result<Tensor> {
    let mut x = s.operand(0)?;
    let (axis, is_log) = (s.axis("axis", x.rank())?, s.call.operator.name.contains("log"));
    _ = s.value("normalize");
    if let Some(temperature) = s.optional_operand("temperature")? {
        x = s.binary("broadcast_div", &x, &temperature);
    }
    let is_kept = if s.has("mask") {
        Some(s.converted(&s.value("mask"), DType::Bool)?)
    } else if s.has("length") & (s.setting::<Option<bool>>("use_length")? != Some(false)) {
        let lengths = s.insert_axis(&s.converted(&s.value("length"), DType::Float64)?, axis);
        let steps = s.cast(&s.positions_in(&x, axis), DType::Float64);
        Some(s.binary("broadcast_lesser", &steps, &lengths))
    } else {
        None
    };
    Ok(masked_softmax(s, &x, axis, is_kept, is_log))
}

/// A lane of which nothing is kept gives probabilities of 0.
fn masked_softmax(
    s: &Step<'_>,
    x: &Tensor,
    axis: usize,
    is_kept: Option<Tensor>,
    is_log: bool,
) -> Tensor {
    let plain = |x: &Tensor| {
        x.like(node!(s, if is_log { "log_softmax" } else { "softmax" }, [x], axis = axis))
    };
    let Some(is_kept) = is_kept else { return plain(x) };
    let is_kept =
        s.detached(&(is_kept.rank()..x.rank()).fold(is_kept, |mask, _| s.insert_axis(&mask, 0)));
    let [zero, least] = [0.0, f64::NEG_INFINITY].map(|value| s.scalar(value.into(), x.dtype));
    let filler = s.select(&s.reduce("max", &is_kept, &[axis], true), &least, &zero);
    let weights = plain(&s.select(&is_kept, x, &filler));
    x.like(s.select(&is_kept, &weights, if is_log { &least } else { &zero }).entry)
}

pub fn sequence_mask(s: &Step<'_>) -> Result<Tensor> {
    let x = s.input(0)?;
    let (axis, value) = (s.axis("axis", x.rank())?, s.setting::<f64>("value")?);
    if !s.has(1) | (s.setting::<Option<bool>>("use_sequence_length")? == Some(false)) {
        return Ok(x);
    }
    let lengths = s.input(1)?;
    s.imply(&lengths.shape[0], &x.shape[1 - axis]);
    let lengths = s.cast(&lengths, DType::Float64);
    let lengths = (2 - axis..x.rank()).fold(lengths, |lengths, _| s.insert_axis(&lengths, 1));
    let counts =
        s.with_scalar("_plus_scalar", &s.cast(&s.positions_in(&x, axis), DType::Float64), 1.0);
    let is_kept = s.detached(&s.binary("broadcast_lesser_equal", &counts, &lengths));
    Ok(x.like(s.select(&is_kept, &x, &s.scalar(value.into(), x.dtype)).entry))
}

pub fn attention(s: &Step<'_>) -> Result<Tensor> {
    let (query, key, value) = (s.operand(0)?, s.operand(1)?, s.operand(2)?);
    let scale = match s.optional_operand("scale")? {
        Some(scale) => scale,
        None => {
            let width = s.compute(&query.shape[query.rank() - 1].clone().into())?;
            s.cast(&s.with_scalar("_power_scalar", &width, -0.5), query.dtype)
        }
    };
    let mut scores =
        s.matmul(&s.binary("broadcast_mul", &query, &scale), &matrix_transpose(s, &key));
    let (keys, least) = (scores.rank() - 1, s.scalar(f64::NEG_INFINITY.into(), scores.dtype));
    if s.setting("causal")? {
        let [rows, columns] = [keys - 1, keys].map(|axis| s.positions_in(&scores, axis));
        let is_seen = s.binary("broadcast_lesser_equal", &columns, &rows);
        scores.entry = s.select(&is_seen, &scores, &least).entry;
    }
    let mut is_kept = None;
    if s.has("mask") {
        let mask = s.input("mask")?;
        scores.entry = match mask.dtype {
            DType::Bool => s.select(&mask, &scores, &least).entry,
            _ => s.binary("broadcast_add", &scores, &s.cast(&mask, scores.dtype)).entry,
        };
        is_kept = Some(s.binary("broadcast_not_equal", &scores, &least));
    }
    Ok(s.matmul(&masked_softmax(s, &scores, keys, is_kept, false), &value))
}
