//! The layers of networks, which MXNet has under the same parameters.

use arrax::{Ints, Result, table::Value};
use arrax_base::{bail, ensure};

use super::{Rule, attention, shape::batch_flatten};
use crate::symbol::{
    export::{
        build::{Spell, Tensor, node},
        extent::Extent,
        step::Step,
    },
    node::Entry,
};

pub fn rule(name: &str) -> Option<Rule> {
    Some(match name {
        "npx.fully_connected" => fully_connected,
        "npx.convolution" | "npx.deconvolution" => convolution,
        "npx.pooling" => pooling,
        "npx.batch_norm" => batch_norm,
        "npx.layer_norm" => |s| {
            let x = s.operand(0)?;
            let axis = s.axis("axis", x.rank())?;
            let (inputs, eps) = (with_affine(s, &x, axis)?, s.setting::<f64>("eps")?);
            Ok(x.like(node!(s, "LayerNorm", inputs, axis = axis, eps = eps)))
        },
        "npx.instance_norm" => |s| {
            let x = s.operand(0)?;
            Ok(x.like(node!(
                s,
                "InstanceNorm",
                with_affine(s, &x, 1)?,
                eps = s.setting::<f64>("eps")?
            )))
        },
        "npx.group_norm" => group_norm,
        "npx.dropout" => |s| {
            let (x, p) = (s.operand(0)?, s.setting::<f64>("p")?);
            let axes = if s.has("axes") { s.axes("axes", x.rank())? } else { Vec::new() };
            Ok(x.like(node!(s, "Dropout", [&x], p = p, mode = s.word("mode"), axes = axes)))
        },
        "npx.embedding" => |s| {
            let (tokens, weight) = (s.input(0)?, s.input(1)?);
            pass_over(s, &["input_dim", "output_dim", "sparse_grad"]);
            let [count, width] = [0, 1].map(|axis| s.fix(&weight.shape[axis]));
            let entry = node!(
                s,
                "Embedding",
                [&tokens, &weight],
                input_dim = count,
                output_dim = width,
                dtype = weight.dtype,
            );
            let own = if tokens.rank() == 0 { &[Extent::ONE][..] } else { &tokens.shape };
            let rows = weight.changed(entry, |shape| _ = shape.splice(..1, own.iter().cloned()));
            Ok(if tokens.rank() == 0 { s.remove_axis(&rows, 0) } else { rows })
        },
        "npx.softmax" | "npx.log_softmax" | "npx.masked_softmax" | "npx.masked_log_softmax" => {
            attention::softmax
        }
        "npx.sequence_mask" => attention::sequence_mask,
        "npx.attention" => attention::attention,
        _ => return None,
    })
}

/// For arguments that only repeat what the arrays say.
fn pass_over(s: &Step<'_>, keys: &[&str]) {
    keys.iter().for_each(|&key| _ = s.value(key));
}

fn bias(s: &Step<'_>) -> Result<Option<Entry>> {
    let is_used = s.setting::<Option<bool>>("no_bias")? != Some(true);
    Ok(s.optional_operand("bias")?.filter(|_| is_used).map(|bias| bias.entry))
}

fn fully_connected(s: &Step<'_>) -> Result<Tensor> {
    let (x, weight, bias) = (s.operand(0)?, s.operand(1)?, bias(s)?);
    pass_over(s, &["num_hidden"]);
    let flatten = s.setting("flatten")?;
    let shape = if flatten { batch_flatten(s, &x).shape } else { x.shape.clone() };
    let (leading, last) = shape.split_at(shape.len() - 1);
    s.imply(&last[0], &weight.shape[1]);

    let is_vector = shape.len() == 1;
    let x = if is_vector { s.insert_axis(&x, 0) } else { x };
    let inputs = [x.entry, weight.entry].into_iter().chain(bias).collect();
    let (count, no_bias) = (s.fix(&weight.shape[0]), bias.is_none());
    let entry = node!(
        s,
        "FullyConnected",
        inputs,
        num_hidden = count,
        no_bias = no_bias,
        flatten = flatten
    );
    let entry = if is_vector { s.remove_axis(&x.like(entry), 0).entry } else { entry };
    Ok(Tensor { entry, shape: [leading, &[Extent::of(count)]].concat(), dtype: x.dtype })
}

/// Images as MXNet's CPU operators take them: with the channels along axis 1.
struct Images<'a> {
    step: &'a Step<'a>,
    /// Where the function has the channels.
    channels: usize,
    rank: usize,
}

impl<'a> Images<'a> {
    fn new(step: &'a Step<'a>) -> Result<Self> {
        let rank = step.result()?.ndim();
        Ok(Self {
            step,
            channels: if step.word("layout").ends_with('c') { rank - 1 } else { 1 },
            rank,
        })
    }

    fn operand(&self, key: usize) -> Result<Tensor> {
        Ok(self.step.move_axis(&self.step.operand(key)?, self.channels, 1))
    }

    /// An argument with a number for each axis of an image.
    fn each_axis(&self, key: &str, default: isize) -> Result<Vec<isize>> {
        let given = self.step.setting::<Option<Ints>>(key)?.unwrap_or_default();
        Ok((0..self.rank - 2)
            .map(|axis| *given.get(axis).or(given.first()).unwrap_or(&default))
            .collect())
    }

    /// The result of a window that moves by `stride` over `x`.
    fn result(&self, entry: Entry, x: &Tensor, count: Extent, stride: &[isize]) -> Result<Tensor> {
        let mut example = self.step.result()?.shape().to_vec();
        example.remove(self.channels);
        let extent = |((old, &new), &stride): ((&Extent, &usize), &isize)| match stride {
            0 => Extent::ONE,
            1 if self.step.example(old) == new => old.clone(),
            _ => old.changed_to(new),
        };
        let image = x.shape[2..].iter().zip(&example[1..]).zip(stride).map(extent);
        let shape = [x.shape[0].clone(), count].into_iter().chain(image).collect();
        Ok(self.step.move_axis(&Tensor { entry, shape, dtype: x.dtype }, 1, self.channels))
    }
}

fn convolution(s: &Step<'_>) -> Result<Tensor> {
    let (images, is_transposed) = (Images::new(s)?, s.call.operator.name == "deconvolution");
    let (x, weight, bias) = (images.operand(0)?, images.operand(1)?, bias(s)?);
    pass_over(s, &["kernel", "num_filter"]);
    let extents: Vec<_> = weight.shape.iter().map(|extent| s.fix(extent)).collect();
    let (groups, stride) = (s.setting::<usize>("num_group")?, images.each_axis("stride", 1)?);
    let (channels, filters) = match is_transposed {
        true => (extents[0], extents[1] * groups),
        false => (extents[1] * groups, extents[0]),
    };
    s.imply(&x.shape[1], &Extent::of(channels));
    let mut settings = vec![
        ("kernel", extents[2..].to_vec().spell()),
        ("stride", stride.spell()),
        ("dilate", images.each_axis("dilate", 1)?.spell()),
        ("pad", images.each_axis("pad", 0)?.spell()),
        ("num_filter", filters.spell()),
        ("num_group", groups.spell()),
        ("no_bias", bias.is_none().spell()),
    ];
    if is_transposed {
        ensure!(
            images.each_axis("target_shape", 0)?.iter().all(|&to| to == 0),
            Value,
            "with `target_shape`"
        );
        settings.push(("adj", images.each_axis("adj", 0)?.spell()));
    }
    let inputs = [x.entry, weight.entry].into_iter().chain(bias).collect();
    let entry =
        s.add(if is_transposed { "Deconvolution" } else { "Convolution" }, inputs, settings);
    images.result(entry, &x, Extent::of(filters), &stride)
}

fn pooling(s: &Step<'_>) -> Result<Tensor> {
    let images = Images::new(s)?;
    let (x, is_global) = (images.operand(0)?, s.setting::<bool>("global_pool")?);
    let (stride, convention) = (images.each_axis("stride", 1)?, s.word("pooling_convention"));
    let entry = node!(
        s,
        "Pooling",
        [&x],
        pool_type = s.word("pool_type"),
        global_pool = is_global,
        kernel = images.each_axis("kernel", 1)?,
        stride = stride,
        pad = images.each_axis("pad", 0)?,
        pooling_convention = convention,
        p_value = s.setting::<Option<usize>>("p_value")?,
        count_include_pad = s.setting::<Option<bool>>("count_include_pad")?,
    );
    images.result(
        entry,
        &x,
        x.shape[1].clone(),
        &if is_global { vec![0; stride.len()] } else { stride },
    )
}

/// The data, `gamma` and `beta` of a normalisation whose channels lie along `axis`.
fn with_affine(s: &Step<'_>, x: &Tensor, axis: usize) -> Result<Vec<Entry>> {
    let is_wide = s.call.operator.name == "batch_norm";
    let dtype = if is_wide { x.dtype.computed() } else { x.dtype };
    let parameter = |key: &str, default: i32| {
        let vector = match s.has(key) {
            true => s.converted(&s.value(key), dtype)?,
            false => s.full(&x.shape[axis..=axis], default.into(), dtype),
        };
        s.imply(&x.shape[axis], &vector.shape[0]);
        Result::<_>::Ok(vector.entry)
    };
    Ok(vec![x.entry, parameter("gamma", 1)?, parameter("beta", 0)?])
}

fn batch_norm(s: &Step<'_>) -> Result<Tensor> {
    let x = s.operand(0)?;
    let axis = s.axis("axis", x.rank())?;
    let mut inputs = with_affine(s, &x, axis)?;
    for key in ["moving_mean", "moving_var"] {
        match s.value(key) {
            Value::Array(state) if s.parameter_name(&state).is_some() => {
                ensure!(
                    state.dtype() == x.dtype.computed(),
                    Type,
                    "statistics of {}",
                    state.dtype()
                );
                inputs.push(s.input(key)?.entry);
            }
            _ => bail!(Value, "running statistics that are not parameters"),
        }
    }
    Ok(x.like(node!(
        s,
        "BatchNorm",
        inputs,
        axis = axis,
        eps = s.setting::<f64>("eps")?,
        momentum = s.setting::<f64>("momentum")?,
        fix_gamma = s.setting::<bool>("fix_gamma")?,
        use_global_stats = s.setting::<bool>("use_global_stats")?,
    )))
}

/// MXNet 1.9.1 scales each group as one, so parameters for each channel are applied afterwards.
fn group_norm(s: &Step<'_>) -> Result<Tensor> {
    let (x, groups) = (s.operand(0)?, s.setting::<usize>("num_groups")?);
    let (mut inputs, mut afterwards) = (vec![x.entry], Vec::new());
    let given = [s.optional_operand("gamma")?, s.optional_operand("beta")?];
    let is_by_group = |vector: &Tensor| s.fix(&vector.shape[0]) == groups;
    let are_by_group = given.iter().flatten().all(is_by_group);
    for (vector, (default, operator)) in
        given.iter().zip([(1, "broadcast_mul"), (0, "broadcast_add")])
    {
        let neutral = || s.full(&[Extent::of(groups)], default.into(), x.dtype);
        inputs.push(vector.clone().filter(|_| are_by_group).unwrap_or_else(neutral).entry);
        if let Some(vector) = vector.clone().filter(|_| !are_by_group) {
            ensure!(!is_by_group(&vector), Value, "one parameter by group and one by channel");
            s.imply(&x.shape[1], &vector.shape[0]);
            afterwards.push((operator, (2..x.rank()).fold(vector, |v, _| s.insert_axis(&v, 1))));
        }
    }
    let entry = node!(s, "GroupNorm", inputs, num_groups = groups, eps = s.setting::<f64>("eps")?);
    Ok(afterwards
        .iter()
        .fold(x.like(entry), |y, (operator, vector)| s.binary(operator, &y, vector)))
}

pub fn rnn(s: &Step<'_>) -> Result<Vec<Tensor>> {
    let (x, weights) = (s.operand(0)?, s.operand(1)?);
    let states: Vec<_> = [s.operand(2)?].into_iter().chain(s.optional_operand(3)?).collect();
    pass_over(s, &["state_size", "num_layers", "projection_size", "use_sequence_length"]);
    ensure!(!s.has("sequence_length"), Value, "MXNet has `sequence_length` only on a GPU");
    states.iter().for_each(|state| s.imply(&state.shape[1], &x.shape[1]));
    s.imply(&x.shape[2], &Extent::of(s.example(&x.shape[2])));

    let (is_both, has_states): (bool, bool) =
        (s.setting("bidirectional")?, s.setting("state_outputs")?);
    let directions = 1 + usize::from(is_both);
    let [width, size] = [0, states.len() - 1].map(|at| s.example(&states[at].shape[2]));
    let layers = s.example(&states[0].shape[0]) / directions;
    let entry = node!(
        s,
        "RNN",
        [&x, &weights].into_iter().chain(&states).map(Entry::from).collect(),
        mode = s.word("mode"),
        state_size = size,
        projection_size = Some(width).filter(|&width| width != size),
        num_layers = layers,
        bidirectional = is_both,
        state_outputs = has_states,
        p = s.setting::<f64>("p")?,
    );
    let outputs = x.changed(entry, |shape| shape[2] = Extent::of(width * directions));
    let finals = (1..).zip(&states).map(|(output, state)| state.like(Entry { output, ..entry }));
    Ok([outputs].into_iter().chain(finals.filter(|_| has_states)).collect())
}
