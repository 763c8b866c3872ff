//! Making arrays, and rearranging them.

use arrax::{Array, DType, Result, Scalar, Slice};
use arrax_base::{bail, ensure};

use super::{Rule, index};
use crate::symbol::export::{
    build::{Tensor, node},
    extent::Extent,
    number::Number,
    step::Step,
};

pub fn rule(name: &str) -> Option<Rule> {
    Some(match name {
        "zeros" | "ones" | "full" => |s| filled(s, &s.extents("shape")?),
        "zeros_like" | "ones_like" | "full_like" => |s| filled(s, &s.input(0)?.shape),
        "arange" => arange,
        "npx.arange_like" => |s| {
            ensure!(s.has("axis"), Value, "without an `axis`");
            let (x, axis) = s.along_axis(s.input(0)?)?;
            counted(s, &x.shape[axis], s.setting("start")?, s.setting("step")?)
        },
        "tril" => |s| triangle(s, "broadcast_lesser_equal"),
        "triu" => |s| triangle(s, "broadcast_greater_equal"),
        "reshape" => reshape,
        "ravel" | "internal.flatten" => |s| Ok(s.reshape(&row_major(s)?, vec![Extent::UNKNOWN])),
        "npx.batch_flatten" => |s| Ok(batch_flatten(s, &s.input(0)?)),
        "npx.flatten" => |s| {
            let x = s.input(0)?;
            let (first, last) = (s.axis(1, x.rank())?, s.axis(2, x.rank())?);
            let after = x.shape.get(last + 1..).unwrap_or_default();
            Ok(s.reshape(&x, [&x.shape[..first], &[Extent::UNKNOWN], after].concat()))
        },
        "npx.reshape_like" => |s| Ok(s.reshape(&s.input(0)?, s.input(1)?.shape)),
        "npx.broadcast_like" => |s| Ok(s.broadcast_to(&s.input(0)?, &s.input(1)?.shape)),
        "broadcast_to" => |s| Ok(s.broadcast_to(&s.input(0)?, &s.extents("shape")?)),
        "expand_dims" => |s| {
            let axes = s.sorted_axes("axis", s.result()?.ndim())?;
            Ok(axes.into_iter().fold(s.input(0)?, |x, axis| s.insert_axis(&x, axis)))
        },
        "squeeze" => squeeze,
        "transpose" => |s| {
            let x = s.input(0)?;
            let mut axes = s.axes("axes", x.rank())?;
            if !s.has("axes") {
                axes.reverse();
            }
            Ok(s.transpose(&x, axes))
        },
        "swapaxes" => |s| {
            let x = s.input(0)?;
            let mut axes: Vec<_> = (0..x.rank()).collect();
            axes.swap(s.axis(1, x.rank())?, s.axis(2, x.rank())?);
            Ok(s.transpose(&x, axes))
        },
        "matrix_transpose" => |s| Ok(matrix_transpose(s, &s.input(0)?)),
        "moveaxis" => |s| {
            let x = s.input(0)?;
            let (from, to) = (s.axes(1, x.rank())?, s.axes(2, x.rank())?);
            let mut staying = (0..x.rank()).filter(|axis| !from.contains(axis));
            let moved_to = |place| to.iter().position(|&own| own == place).map(|at| from[at]);
            let axes = (0..x.rank()).filter_map(|place| moved_to(place).or_else(|| staying.next()));
            Ok(s.transpose(&x, axes.collect()))
        },
        "flip" => |s| {
            let (x, backwards) = (s.input(0)?, Slice::ALL.step_by(-1));
            let axes = s.axes("axis", x.rank())?;
            axes.into_iter().try_fold(x, |x, axis| index::slice(s, &x, axis, backwards))
        },
        "concatenate" => |s| {
            let parts = s.operands(0)?.into_iter().map(|part| s.along_axis(part));
            let (parts, axes): (Vec<_>, Vec<_>) = parts.collect::<Result<_>>()?;
            Ok(s.concatenate(&parts, axes[0]))
        },
        "stack" => |s| {
            let axis = s.axis("axis", s.result()?.ndim())?;
            let parts: Vec<_> = s.operands(0)?.iter().map(|x| s.insert_axis(x, axis)).collect();
            Ok(s.concatenate(&parts, axis))
        },
        "repeat" => |s| {
            let (x, axis) = s.along_axis(s.input(0)?)?;
            let [count] = &s.extents("repeats")?[..] else { bail!(Value, "with several counts") };
            Ok(repeated(s, &x, axis, axis + 1, count))
        },
        "tile" => |s| {
            let (x, counts, rank) = (s.input(0)?, s.extents("reps")?, s.result()?.ndim());
            let x = (x.rank()..rank).fold(x, |x, _| s.insert_axis(&x, 0));
            let counts = (rank - counts.len()..).zip(&counts);
            Ok(counts.fold(x, |x, (axis, count)| repeated(s, &x, axis, axis, count)))
        },
        "pad" => pad,
        _ => return None,
    })
}

pub fn batch_flatten(s: &Step<'_>, x: &Tensor) -> Tensor {
    s.reshape(x, vec![x.shape.first().cloned().unwrap_or(Extent::ONE), Extent::UNKNOWN])
}

pub fn matrix_transpose(s: &Step<'_>, x: &Tensor) -> Tensor {
    s.move_axis(x, x.rank() - 1, x.rank() - 2)
}

fn filled(s: &Step<'_>, shape: &[Extent]) -> Result<Tensor> {
    let value = match s.optional_operand("fill_value")? {
        Some(value) => value,
        None => s.scalar(s.call.operator.name.starts_with("ones").into(), s.result()?.dtype()),
    };
    Ok(s.broadcast_to(&value, shape))
}

fn arange(s: &Step<'_>) -> Result<Tensor> {
    let (start, stop) = match s.has("stop") {
        true => (s.setting("start")?, s.count("stop")?),
        false => (Scalar::from(0), s.count("start")?),
    };
    let mut count = stop.extent();
    if start.is_nonzero() || s.has("step") || !count.is_known() {
        s.fix_number(&stop);
        count = Extent::of(s.result()?.size());
    }
    counted(s, &count, start, s.setting::<Option<Scalar>>("step")?.unwrap_or(1.into()))
}

fn counted(s: &Step<'_>, count: &Extent, start: Scalar, step: Scalar) -> Result<Tensor> {
    let positions = s.positions(s.locate(count), count, 1);
    if !start.is_nonzero() && step.to_f64() == 1.0 {
        return Ok(positions);
    }
    let steps = s.with_scalar("_mul_scalar", &s.cast(&positions, DType::Float64), step.to_f64());
    Ok(s.with_scalar("_plus_scalar", &steps, start.to_f64()))
}

/// Keeps the elements whose column, less the diagonal's number, compares so with their row.
fn triangle(s: &Step<'_>, comparison: &str) -> Result<Tensor> {
    let x = s.input(0)?;
    ensure!(x.rank() >= 2, Value, "of a vector");
    let [rows, columns] = [2, 1].map(|back| s.positions_in(&x, x.rank() - back));
    let columns = s.binary("broadcast_sub", &columns, &s.converted(&s.value("k"), DType::Int64)?);
    let is_kept = s.binary(comparison, &columns, &rows);
    Ok(x.like(s.select(&is_kept, &x, &s.scalar(0.into(), x.dtype)).entry))
}

fn row_major(s: &Step<'_>) -> Result<Tensor> {
    ensure!(s.word("order") == "c", Value, "in an order other than \"C\"");
    s.input(0)
}

fn reshape(s: &Step<'_>) -> Result<Tensor> {
    let counts = s.counts("shape")?;
    // One extent can be left to follow from the others, however it was computed.
    let is_open = |count: &Number| matches!(count, Number::Plain(value) if value.to_f64() < 0.0);
    let is_derived = |count: &Number| !count.extent().is_known();
    let open = counts.iter().position(is_open).or_else(|| counts.iter().position(is_derived));
    let extent =
        |(axis, count)| if Some(axis) == open { Ok(Extent::UNKNOWN) } else { s.extent(count) };
    Ok(s.reshape(&row_major(s)?, counts.iter().enumerate().map(extent).collect::<Result<_>>()?))
}

fn squeeze(s: &Step<'_>) -> Result<Tensor> {
    let x = s.input(0)?;
    let mut axes = s.sorted_axes("axis", x.rank())?;
    axes.retain(|&axis| s.example(&x.shape[axis]) == 1);
    for &axis in &axes {
        match s.has("axis") && x.rank() > axes.len() {
            true => s.imply(&x.shape[axis], &Extent::ONE),
            false => _ = s.fix(&x.shape[axis]),
        }
    }
    Ok(axes.into_iter().rev().fold(x, |x, axis| s.remove_axis(&x, axis)))
}

/// Repeats along a new axis at `place`, and merges that with `axis`.
fn repeated(s: &Step<'_>, x: &Tensor, axis: usize, place: usize, count: &Extent) -> Tensor {
    let mut shape = x.shape.clone();
    shape[axis] = &shape[axis] * count;
    if *count == Extent::ONE || x.shape[axis] == Extent::ONE {
        return s.broadcast_to(x, &shape);
    }
    let mut spread = x.shape.clone();
    spread.insert(place, count.clone());
    s.reshape(&s.broadcast_to(&s.insert_axis(x, place), &spread), shape)
}

fn pad(s: &Step<'_>) -> Result<Tensor> {
    let (mut x, mode) = (s.input(0)?, s.word("mode"));
    let widths = arrax::broadcast_to(&s.setting::<Array>("pad_width")?, [x.rank(), 2])?;
    let widths = widths.astype(DType::Int64)?.to_vec::<i64>()?;
    let widths: Vec<_> = widths.into_iter().map(|width| width as usize).collect();
    let padded = s.result()?.shape();
    let extent = |(axis, old): (usize, &Extent)| match widths[2 * axis] + widths[2 * axis + 1] {
        0 => old.clone(),
        _ => old.changed_to(padded[axis]),
    };
    let shape = x.shape.iter().enumerate().map(extent).collect();
    if mode != "constant" {
        let is_image = matches!(x.rank(), 4 | 5) && widths[..4] == [0; 4];
        let is_known = is_image && matches!(mode.as_str(), "edge" | "reflect");
        ensure!(is_known, Value, "MXNet pads by \"edge\" or \"reflect\" only, and only images");
        let entry = node!(s, "Pad", [&x], mode = mode, pad_width = widths);
        return Ok(Tensor { entry, shape, ..x });
    }
    let value = s.setting::<Option<Scalar>>("constant_values")?.unwrap_or(0.into());
    for (axis, sides) in widths.chunks(2).enumerate().filter(|(_, sides)| *sides != [0, 0]) {
        let edge = index::slice(s, &x, axis, Slice::from(..1))?;
        let line = s.with_scalar("_plus_scalar", &s.unary("zeros_like", &edge), value.to_f64());
        let side = |width: usize| {
            let entry =
                (width > 0).then(|| node!(s, "broadcast_axis", [&line], axis = axis, size = width));
            entry.map(|entry| line.changed(entry, |shape| shape[axis] = Extent::of(width)))
        };
        let parts = [side(sides[0]), Some(x), side(sides[1])];
        x = s.concatenate(&parts.into_iter().flatten().collect::<Vec<_>>(), axis);
    }
    Ok(x)
}
