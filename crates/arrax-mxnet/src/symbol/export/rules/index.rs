//! Taking parts of arrays.

use arrax::{DType, Result, Scalar, Slice, table::Value};
use arrax_base::{bail, ensure};

use super::Rule;
use crate::symbol::{
    export::{
        build::{Tensor, node},
        extent::Extent,
        facts::Fact,
        number::Number,
        step::Step,
        translator::Item,
    },
    node::Entry,
};

type Bounds = [Option<Number>; 3];

pub fn rule(name: &str) -> Option<Rule> {
    Some(match name {
        "internal.getitem" => getitem,
        "take" => |s| {
            let (x, axis) = s.along_axis(s.input(0)?)?;
            let mode = if s.word("mode") == "clip" { "clip" } else { "wrap" };
            Ok(take(s, &x, axis, &s.converted(&s.value(1), DType::Int64)?, mode))
        },
        "npx.pick" => |s| {
            let ((x, axis), index) = (s.along_axis(s.input(0)?)?, s.input(1)?);
            let mode = if s.word("mode") == "wrap" { "wrap" } else { "clip" };
            let entry = node!(s, "pick", [&x, &index], axis = axis, mode = mode, keepdims = true);
            let picked = x.changed(entry, |shape| shape[axis] = Extent::ONE);
            Ok(if s.setting("keepdims")? { picked } else { s.remove_axis(&picked, axis) })
        },
        "npx.one_hot" => |s| {
            let labels = s.converted(&s.value(0), DType::Int64)?;
            let depth = s.extent(&s.count("depth")?)?;
            let classes = s.positions(s.locate(&depth), &depth, 1);
            let is_on =
                s.binary("broadcast_equal", &s.insert_axis(&labels, labels.rank()), &classes);
            Ok(s.select(&is_on, &s.operand("on_value")?, &s.operand("off_value")?))
        },
        _ => return None,
    })
}

/// The arguments of a slice that has an extent in it.
pub fn bounds(s: &Step<'_>) -> Result<Bounds> {
    let bound = |key: usize| s.has(key).then(|| s.count(key)).transpose();
    Ok([bound(0)?, bound(1)?, bound(2)?])
}

pub fn slice(s: &Step<'_>, x: &Tensor, axis: usize, slice: Slice) -> Result<Tensor> {
    // Python gives a bound that was left out as the farthest number.
    let near = |bound: Option<isize>| bound.filter(|&at| i32::try_from(at).is_ok());
    let (start, stop) =
        (near(slice.start).filter(|&at| at != 0 || slice.step < 0), near(slice.stop));
    let extent = match (start, stop, slice.step) {
        (None, None, 1) => return Ok(x.clone()),
        (None, None, -1) => x.shape[axis].clone(),
        (None, Some(1), 1) | (Some(-1), None, 1) => Extent::ONE,
        _ => x.shape[axis].changed_to(slice.resolve(s.example(&x.shape[axis]))?.1),
    };
    let last = |bound| [vec![None; axis], vec![bound]].concat();
    let (begin, end, step) = (last(start), last(stop), last(Some(slice.step)));
    let entry = node!(s, "slice", [x], begin = begin, end = end, step = step);
    Ok(x.changed(entry, |shape| shape[axis] = extent))
}

/// A position as a constant: from the end, if it was written as the extent less something.
fn position(s: &Step<'_>, number: &Number, extent: &Extent) -> isize {
    match (number.shortfall(extent), extent.axis()) {
        (Some(back), Some(axis)) if back <= s.example(extent) => {
            if back > 1 {
                s.find(axis, Fact::AtLeast(back));
            }
            -(back as isize)
        }
        _ => s.fix_number(number).to_f64() as isize,
    }
}

fn slice_by(s: &Step<'_>, x: &Tensor, axis: usize, bounds: &Bounds) -> Result<Tensor> {
    let ([start, stop, step], extent) = (bounds, &x.shape[axis]);
    let step = step.as_ref().map_or(1, |step| s.fix_number(step).to_f64() as isize);
    let start = start.as_ref().map(|start| position(s, start, extent));
    let stop = match stop {
        Some(stop) if step > 0 && stop.extent().is(extent) => None,
        Some(Number::Extent(stop)) if step > 0 && s.example(stop) <= s.example(extent) => {
            let mut model = vec![Extent::ONE; x.rank()];
            model[axis] = stop.clone();
            let model = s.detached(&s.full(&model, 0.into(), x.dtype));
            let entry = node!(s, "slice_like", [x, &model], axes = vec![axis]);
            let prefix = x.changed(entry, |shape| shape[axis] = stop.clone());
            // A start that counts from the end would count from the wrong one.
            if start.is_none_or(|start| start >= 0) {
                return slice(s, &prefix, axis, Slice { start, stop: None, step });
            }
            Some(s.fix(stop) as isize)
        }
        stop => stop.as_ref().map(|stop| position(s, stop, extent)),
    };
    slice(s, x, axis, Slice { start, stop, step })
}

fn take(s: &Step<'_>, x: &Tensor, axis: usize, indices: &Tensor, mode: &str) -> Tensor {
    let kept = if indices.rank() == 0 { vec![Extent::ONE] } else { indices.shape.clone() };
    let entry = node!(s, "take", [x, indices], axis = axis, mode = mode);
    let taken = x.changed(entry, |shape| _ = shape.splice(axis..=axis, kept));
    if indices.rank() == 0 { s.remove_axis(&taken, axis) } else { taken }
}

fn getitem(s: &Step<'_>) -> Result<Tensor> {
    let (mut x, key) = (s.input(0)?, s.value(1));
    let items = if let Value::Tuple(items) = key { items } else { vec![key] };
    let is_filler = |item: &&Value| matches!(item, Value::None | Value::Ellipsis);
    let spare = x.rank().saturating_sub(items.len() - items.iter().filter(is_filler).count());
    let (mut axis, mut numbers, mut arrays) = (0, 0, 0);
    for item in &items {
        let held = match item {
            Value::Register(register) => s.items[register].clone(),
            other => Item::Known(other.clone()),
        };
        let rank = x.rank();
        x = match (held, s.number(item)) {
            (Item::Known(Value::Ellipsis), _) => {
                axis += spare;
                continue;
            }
            (Item::Known(Value::None), _) => {
                x = s.insert_axis(&x, axis);
                axis += 1;
                continue;
            }
            (Item::Known(Value::Slice(bounds)), _) => slice(s, &x, axis, bounds)?,
            (Item::Slice(bounds), _) => slice_by(s, &x, axis, &bounds)?,
            (_, Some(Number::Plain(Scalar::Bool(_)))) => bail!(Value, "a boolean index"),
            (_, Some(Number::Plain(at))) => {
                numbers += 1;
                let at = at.to_f64() as isize;
                let end = Some(at + 1).filter(|&end| end != 0);
                let entry = node!(s, "slice_axis", [&x], axis = axis, begin = at, end = end);
                s.remove_axis(&x.like(entry), axis)
            }
            (_, number) => {
                let indices = s.tensor(item)?;
                ensure!(!indices.dtype.is_bool(), Value, "a boolean index");
                *if number.is_some() { &mut numbers } else { &mut arrays } += 1;
                take(s, &x, axis, &indices, "wrap")
            }
        };
        axis = axis + 1 + x.rank() - rank;
    }
    ensure!(arrays == 0 || arrays + numbers == 1, Value, "an index array beside other indices");
    Ok(x)
}

pub fn split(s: &Step<'_>) -> Result<Vec<Tensor>> {
    let x = s.input(0)?;
    let (axis, is_unstack) = (s.axis("axis", x.rank())?, s.call.operator.name == "unstack");
    if !is_unstack && s.number(&s.value(1)).is_none() {
        let cuts = s.setting::<Vec<isize>>(1)?.into_iter().map(Some);
        let cuts: Vec<_> = [None].into_iter().chain(cuts).chain([None]).collect();
        let part =
            |ends: &[_]| slice(s, &x, axis, Slice { start: ends[0], stop: ends[1], step: 1 });
        return cuts.windows(2).map(part).collect();
    }
    let count = if is_unstack { s.fix(&x.shape[axis]) } else { s.setting(1)? };
    let first = node!(s, "SliceChannel", [&x], axis = axis, num_outputs = count);
    let extent = x.shape[axis].over(&Extent::of(count));
    let part = |output| {
        let part = x.changed(Entry { output, ..first }, |shape| shape[axis] = extent.clone());
        if is_unstack { s.remove_axis(&part, axis) } else { part }
    };
    Ok((0..count).map(part).collect())
}
