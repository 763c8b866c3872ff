//! Attention, a block of queries at a time.

use std::ops::Range;

use arrax_base::{Kinds, Shape, Tuple, kernel::Layer, layout::broadcast_into};

use super::whole;
use crate::{
    Array, DType, Result,
    array::Meta,
    dispatch::{Composite, Pulled},
    ensure, error, matmul, matrix_transpose, op,
    ops::elementwise::{Rule, map, map_into},
};

/// The scores that exist at one time: about what the second-level caches hold.
const BLOCK_SCORES: usize = 1 << 18;
/// Fewer queries would not repay reading the keys.
const LEAST_QUERIES: usize = 96;
/// A causal block scores keys up to its last query, so a taller one would waste more.
const MOST_CAUSAL_QUERIES: usize = 144;
/// The kernel has queries in the lanes of its vectors, so fewer are better off without it.
const LEAST_LANES: usize = 4;

/// `softmax(query @ key.T * scale + mask) @ value` over the last two axes; the others broadcast.
///
/// The scores exist only a block at a time, in the gradient too. `scale` is by default one over the
/// square root of a query's length. A boolean `mask` says which keys each query may see, and any
/// other is added to the scores. With `causal`, query `i` sees keys `0` to `i`. A query that sees
/// no key gets zeros.
///
/// ```
/// # use arrax::prelude::*;
/// let (same, values) = (array![[1.0], [1.0]], array![[2.0], [4.0]]);
/// assert_eq!(npx::attention_with(&same, &same, &values).causal(true).run()?, array![[2.0], [3.0]]);
/// # Ok::<(), arrax::Error>(())
/// ```
#[op]
pub fn attention(
    query: &Array,
    key: &Array,
    value: &Array,
    #[option]
    #[alias("attn_mask")]
    mask: Option<&Array>,
    #[option(false)]
    #[alias("is_causal")]
    causal: bool,
    #[option] scale: Option<f64>,
) -> Result<Array> {
    let all = [query, key, value];
    let mismatch = || {
        let [query, key, value] = all.map(|array| Tuple(array.shape()));
        error!(Value, "queries of shape {query}, keys of {key} and values of {value} do not match")
    };
    let (&[.., queries, width], &[.., keys, key_width], &[.., values, _]) =
        (query.shape(), key.shape(), value.shape())
    else {
        return Err(mismatch());
    };
    let mut stack = Shape::new();
    let broadcasts = |x: &&Array| broadcast_into(&mut stack, &x.shape()[..x.ndim() - 2]).is_ok();
    if width != key_width || keys != values || !all.iter().all(broadcasts) {
        return Err(mismatch());
    }
    let dtype = Rule::FLOAT.resolve(&all.map(Into::into))?;
    let scale = scale.unwrap_or((width.max(1) as f64).sqrt().recip());
    let scaled = map([query], dtype.computed(), |[query]| query.cast(dtype) * scale)?;
    let stacked = |x: &Array| {
        x.cast(dtype.computed())?.expand(&[&stack[..], &x.shape()[x.ndim() - 2..]].concat())
    };
    let mut inputs = vec![stacked(&scaled)?, stacked(key)?, stacked(value)?];
    if let Some(mask) = mask {
        let (scores, kinds) =
            ([&stack[..], &[queries, keys]].concat(), Kinds::FLOAT.or(Kinds::BOOL));
        ensure!(kinds.has(mask.dtype()), Type, "a mask is boolean or float, not {}", mask.dtype());
        ensure!(
            mask.ndim() <= scores.len() && mask.layout().check_broadcasts_to(&scores).is_ok(),
            Value,
            "a mask of shape {} does not broadcast to scores of shape {}",
            Tuple(mask.shape()),
            Tuple(&scores)
        );
        inputs.push(mask.clone().with_rank(scores.len()));
    }
    Attention { causal }.apply(&inputs)?[0].cast(dtype)
}

/// Takes `[scaled queries, keys, values]`, which have the same leading axes, and perhaps a mask, to
/// the result and the logarithm of each query's sum of exponentials.
#[derive(Clone, Copy)]
struct Attention {
    causal: bool,
}

/// Some of the scores: a range along each of their axes.
struct Block(Vec<Range<usize>>);

impl Block {
    /// The part of an array whose axes are these of the scores', where `None` is one of its own.
    fn part(&self, array: &Array, last_two: [Option<usize>; 2]) -> Array {
        let stack = self.0.len() - 2;
        let axes = (0..stack).map(Some).chain(last_two.map(|axis| Some(stack + axis?)));
        let mut layout = array.layout().clone();
        for (own, range) in axes.enumerate().filter_map(|(own, axis)| Some((own, &self.0[axis?]))) {
            if array.shape()[own] != 1 {
                layout = layout.narrow(own, range.start, range.len(), 1);
            }
        }
        array.view(layout)
    }

    fn queries(&self, array: &Array) -> Array {
        self.part(array, [Some(0), None])
    }

    fn keys(&self, array: &Array) -> Array {
        self.part(array, [Some(1), None])
    }

    fn scores(&self, array: &Array) -> Array {
        self.part(array, [Some(0), Some(1)])
    }
}

impl Attention {
    fn blocks(self, query: &Array, key: &Array) -> Vec<Block> {
        let (rows, keys) = (query.ndim() - 2, key.shape()[key.ndim() - 2]);
        let (mut blocks, mut room) = (vec![vec![0..keys; rows + 2]], BLOCK_SCORES / keys.max(1));
        for (axis, &extent) in query.shape()[..=rows].iter().enumerate().rev() {
            let most = match axis == rows {
                true if self.causal => room.clamp(LEAST_QUERIES, MOST_CAUSAL_QUERIES),
                true => room.max(LEAST_QUERIES),
                false => room.max(1),
            };
            let step = extent.div_ceil(extent.div_ceil(most).max(1)).max(1);
            room /= step;
            let cut = |start: usize| {
                blocks.iter().cloned().map(move |mut ranges| {
                    ranges[axis] = start..extent.min(start + step);
                    ranges
                })
            };
            blocks = (0..extent).step_by(step).flat_map(cut).collect();
        }
        if self.causal {
            blocks.iter_mut().for_each(|ranges| ranges[rows + 1].end = keys.min(ranges[rows].end));
        }
        // The widest come first, so that the others find their memory.
        blocks.into_iter().rev().map(Block).collect()
    }

    /// The scores of a block, which are minus infinity where a query may not look.
    fn scores(self, block: &Block, inputs: &[Array]) -> Result<Array> {
        let scores =
            matmul(&block.queries(&inputs[0]), &matrix_transpose(&block.keys(&inputs[1]))?)?;
        if let Some(mask) = inputs.get(3) {
            map_into(&scores, [&scores, &block.scores(mask)], |[score, mask]| {
                match mask.dtype().is_bool() {
                    true => mask.select(score, f64::NEG_INFINITY),
                    false => score + mask.cast(score.dtype()),
                }
            })?;
        }
        let [.., queries, keys] = &block.0[..] else {
            unreachable!("scores have two axes or more")
        };
        if self.causal && queries.start + 1 < keys.end {
            let width = keys.end - queries.start;
            let recent = scores.narrow(scores.ndim() - 1, queries.start, width);
            let is_past = crate::tri_with(queries.len(), DType::Bool).M(width);
            let is_past = is_past.device(scores.device()).run()?;
            map_into(&recent, [&recent, &is_past], |[score, is_past]| {
                is_past.select(score, f64::NEG_INFINITY)
            })?;
        }
        Ok(scores)
    }
}

impl Composite for Attention {
    const FIRST_SAVED: usize = 0;

    fn compute(&self, inputs: &[Array]) -> Result<Vec<Array>> {
        let (query, value) = (&inputs[0], &inputs[2]);
        let rows = &query.shape()[..query.ndim() - 1];
        let [wide, narrow] =
            [value.shape()[value.ndim() - 1], 1].map(|width| [rows, &[width]].concat());
        if whole::suits(inputs) && rows[rows.len() - 1] >= LEAST_LANES {
            let mut inputs = inputs.to_vec();
            if let [query, key, _, mask] = &mut inputs[..] {
                let dtype = if mask.dtype().is_bool() { DType::Bool } else { query.dtype() };
                *mask =
                    mask.cast(dtype)?.expand(&[rows, &[key.shape()[key.ndim() - 2]]].concat())?;
            }
            return whole::run(
                Layer::Attention { causal: self.causal },
                &inputs,
                &[&wide, &narrow],
            );
        }
        let room = |shape| Array::uninit(Meta::new(shape, query.dtype(), query.device())?);
        let (result, norms) = (room(&wide)?, room(&narrow)?);
        for block in self.blocks(query, &inputs[1]) {
            let scores = self.scores(&block, inputs)?;
            let peaks =
                scores.detach().max_with(-1).keepdims(true).initial(f64::NEG_INFINITY).run()?;
            map_into(&peaks, [&peaks], |[peak]| peak.unless(peak.eq(f64::NEG_INFINITY), 0))?;
            map_into(&scores, [&scores, &peaks], |[score, peak]| (score - peak).exp())?;
            let totals = scores.sum_with(-1).keepdims(true).run()?;
            map_into(&totals, [&totals], |[total]| total.unless(total.eq(0), 1))?;
            let sums = matmul(&scores, &block.keys(value))?;
            map_into(&block.queries(&result), [&sums, &totals], |[sum, total]| sum / total)?;
            map_into(&block.queries(&norms), [&totals, &peaks], |[total, peak]| {
                total.log() + peak
            })?;
        }
        Ok(vec![result, norms])
    }

    fn gradients(&self, call: &Pulled) -> Result<Vec<Option<Array>>> {
        let (inputs, result, norms) = (&call.inputs, &call.saved[0], &call.saved[1]);
        let grad = call.grad(0, result)?;
        let means = crate::vecdot(&grad, result)?.insert_axis(result.ndim() - 1);
        let zeros = |(at, input): (usize, &Array)| {
            call.if_wanted(at, || {
                Array::zeroed(Meta::new(input.shape(), grad.dtype(), grad.device())?)
            })
        };
        let gradients = inputs.iter().enumerate().map(zeros).collect::<Result<Vec<_>>>()?;
        for block in self.blocks(&inputs[0], &inputs[1]) {
            let (weights, grad) = (self.scores(&block, inputs)?, block.queries(&grad));
            map_into(&weights, [&weights, &block.queries(norms)], |[score, norm]| {
                (score - norm).exp()
            })?;
            if let Some(for_values) = &gradients[2] {
                block.keys(for_values).add_assign(matmul(&matrix_transpose(&weights)?, &grad)?)?;
            }
            let pulls = matmul(&grad, &matrix_transpose(&block.keys(&inputs[2]))?)?;
            map_into(
                &pulls,
                [&pulls, &block.queries(&means), &weights],
                |[pull, mean, weight]| (pull - mean) * weight,
            )?;
            if let Some(for_queries) = &gradients[0] {
                block.queries(for_queries).assign(matmul(&pulls, &block.keys(&inputs[1]))?)?;
            }
            if let Some(for_keys) = &gradients[1] {
                let part = matmul(&matrix_transpose(&pulls)?, &block.queries(&inputs[0]))?;
                block.keys(for_keys).add_assign(part)?;
            }
            if let Some(Some(for_mask)) = gradients.get(3) {
                let shared: Vec<_> =
                    (0..pulls.ndim()).filter(|&at| for_mask.shape()[at] == 1).collect();
                block.scores(for_mask).add_assign(pulls.sum_with(shared).keepdims(true).run()?)?;
            }
        }
        Ok(gradients)
    }

    fn batch(&self, inputs: &[Array]) -> Result<Vec<Array>> {
        self.apply(inputs)
    }
}
