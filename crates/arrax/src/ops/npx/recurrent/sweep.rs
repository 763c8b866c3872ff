//! One layer's way through a sequence, and its gradient's way back.
//!
//! Only the product with the state is made step by step. The inputs' share of the gates, and the
//! gradients of the weights, are each one product over all steps.

use arrax_base::kernel::{Binary, Layer, Recurrence};

use super::Cell;
use crate::{
    Array, Result,
    array::Meta,
    dispatch::{Composite, Pulled},
    matmul,
    ops::{
        elementwise::{Term, map, map_into},
        npx::whole,
    },
};

/// Fewer steps do not repay a copy of the state's weights.
const LEAST_STEPS: usize = 3;

/// Takes `[x, states.., biases.., weights..]` to three arrays over time: the outputs, the memory and
/// the gates. The first two start with a row from before the first step.
///
/// The memory is an LSTM's cell, or the state's share of a GRU's new gate. The gradient is stated
/// for layers that neither clip nor project.
#[derive(Clone, Copy)]
pub(super) struct Sweep {
    pub cell: Cell,
    /// The bounds of the cell, and whether they apply to NaN.
    pub clip: Option<([f64; 2], bool)>,
}

struct Inputs<'a> {
    x: &'a Array,
    starts: &'a [Array],
    input_bias: &'a Array,
    state_bias: &'a Array,
    input_weight: &'a Array,
    state_weight: &'a Array,
    projection: Option<&'a Array>,
}

impl Sweep {
    fn name(self, inputs: &[Array]) -> Inputs<'_> {
        let (starts, rest) = inputs[1..].split_at(1 + usize::from(self.cell == Cell::Lstm));
        let [input_bias, state_bias, input_weight, state_weight] = [0, 1, 2, 3].map(|at| &rest[at]);
        let (x, projection) = (&inputs[0], rest.get(4));
        Inputs { x, starts, input_bias, state_bias, input_weight, state_weight, projection }
    }

    /// The outputs of a layer that neither clips nor projects, by the CPU's kernel.
    fn whole(self, inputs: &[Array]) -> Result<Vec<Array>> {
        let Inputs { x, starts, input_bias, state_bias, input_weight, state_weight, .. } =
            self.name(inputs);
        let (&[steps, batch, _], &[width, units]) = (x.shape(), state_weight.shape()) else {
            unreachable!("the operator has checked the shapes")
        };
        let mut bias = (input_bias + state_bias)?;
        let (cell, memory) = match self.cell {
            Cell::Relu => (Recurrence::Relu, 0),
            Cell::Tanh => (Recurrence::Tanh, 0),
            Cell::Lstm => (Recurrence::Lstm, units),
            Cell::Gru => {
                let [of_input, of_state] =
                    [input_bias, state_bias].map(|all| all.narrow(0, 2 * units, units));
                bias =
                    crate::concatenate(vec![bias.narrow(0, 0, 2 * units), of_input, of_state], 0)?;
                (Recurrence::Gru, units)
            }
        };
        let bias = crate::ascontiguousarray(&bias, None)?.insert_axis(0);
        let inputs = [&[x.clone(), input_weight.t(), state_weight.t(), bias], starts].concat();
        let shapes: [&[usize]; 3] =
            [&[steps + 1, batch, units], &[steps + 1, batch, memory], &[steps, batch, width]];
        whole::run(Layer::Recurrence(cell), &inputs, &shapes)
    }

    fn clipped(self, cell: Term<'_>) -> Term<'_> {
        match self.clip {
            None => cell,
            Some(([low, high], false)) => cell.max(low).min(high),
            Some(([low, high], true)) => cell.binary(Binary::Fmax, low).min(high),
        }
    }
}

/// The equal parts of the last axis of a matrix.
fn parts<const N: usize>(gates: &Array) -> [Array; N] {
    let size = gates.shape()[1] / N;
    std::array::from_fn(|gate| gates.narrow(1, gate * size, size))
}

/// The matrices of a stack, one below the other.
fn rows(stack: &Array) -> Result<Array> {
    stack.reshape([stack.shape()[0] * stack.shape()[1], stack.shape()[2]])
}

fn room(shape: [usize; 3], like: &Array) -> Result<Array> {
    Array::uninit(Meta::new(&shape, like.dtype(), like.device())?)
}

fn sigmoid_slope(y: Term<'_>) -> Term<'_> {
    (1.0 - y) * y
}

fn tanh_slope(y: Term<'_>) -> Term<'_> {
    1.0 - y.square()
}

impl Composite for Sweep {
    const FIRST_SAVED: usize = 0;

    fn compute(&self, inputs: &[Array]) -> Result<Vec<Array>> {
        let Inputs { x, starts, input_bias, state_bias, input_weight, state_weight, projection } =
            self.name(inputs);
        let (steps, batch, width) = (x.shape()[0], x.shape()[1], input_bias.size());
        if self.clip.is_none()
            && projection.is_none()
            && steps >= LEAST_STEPS
            && whole::suits(inputs)
        {
            return self.whole(inputs);
        }
        let size = if self.cell.gates() > 1 { width / self.cell.gates() } else { 0 };
        let outputs = room([steps + 1, batch, starts[0].shape()[1]], x)?;
        let memory = room([steps + 1, batch, size], x)?;
        outputs.select(0, 0).assign(&starts[0])?;
        memory.select(0, 0).assign(starts.get(1).map_or(0.into(), crate::Operand::from))?;
        let gates = matmul(&rows(x)?, &input_weight.t())?.reshape([steps, batch, width])?;
        let bias =
            if self.cell == Cell::Gru { input_bias.clone() } else { (input_bias + state_bias)? };
        // Every step reads this matrix, and it is quicker to read with its rows along the gates.
        let by_gates = if steps >= LEAST_STEPS {
            crate::ascontiguousarray(state_weight.t(), None)?
        } else {
            state_weight.t()
        };

        for step in 0..steps {
            let (before, after) = (outputs.select(0, step), outputs.select(0, step + 1));
            let (gates, kept) = (gates.select(0, step), memory.select(0, step + 1));
            let recurrent = matmul(&before, &by_gates)?;
            let bias = bias.insert_axis(0);
            let open = |first: usize, count: usize, function: for<'e> fn(Term<'e>) -> Term<'e>| {
                let [gate, recurrent, bias] = [&gates, &recurrent, &bias]
                    .map(|all| all.narrow(1, first * size, count * size));
                map_into(&gate, [&gate, &recurrent, &bias], |[x, h, bias]| function(x + h + bias))
            };
            match self.cell {
                Cell::Relu => {
                    map_into(&after, [&gates, &recurrent, &bias], |[x, h, b]| (x + h + b).relu())?
                }
                Cell::Tanh => {
                    map_into(&after, [&gates, &recurrent, &bias], |[x, h, b]| (x + h + b).tanh())?
                }
                Cell::Lstm => {
                    open(0, 2, |x| x.sigmoid())?;
                    open(2, 1, |x| x.tanh())?;
                    open(3, 1, |x| x.sigmoid())?;
                    let [input, forget, new, output] = parts(&gates);
                    map_into(&kept, [&input, &new, &forget, &memory.select(0, step)], |terms| {
                        let [input, new, forget, cell] = terms;
                        self.clipped(input * new + forget * cell)
                    })?;
                    let shown = match projection {
                        Some(_) => room([1, batch, size], x)?.select(0, 0),
                        None => after.clone(),
                    };
                    map_into(&shown, [&kept, &output], |[cell, output]| cell.tanh() * output)?;
                    if let Some(projection) = projection {
                        after.assign(matmul(&shown, &projection.t())?)?;
                    }
                }
                Cell::Gru => {
                    recurrent.add_assign(state_bias)?;
                    open(0, 2, |x| x.sigmoid())?;
                    let ([reset, update, new], [.., bias]) = (parts(&gates), parts::<3>(&bias));
                    kept.assign(&parts::<3>(&recurrent)[2])?;
                    map_into(&new, [&reset, &kept, &new, &bias], |[reset, h, x, bias]| {
                        (reset * h + x + bias).tanh()
                    })?;
                    map_into(&after, [&before, &new, &update], |[old, new, update]| {
                        (old - new) * update + new
                    })?;
                }
            }
        }
        Ok(vec![outputs, memory, gates])
    }

    fn gradients(&self, call: &Pulled) -> Result<Vec<Option<Array>>> {
        let Inputs { x, starts, input_weight, state_weight, .. } = self.name(&call.inputs);
        let [outputs, memory, gates] = [0, 1, 2].map(|at| &call.saved[at]);
        let (steps, dtype) = (x.shape()[0], x.dtype());
        let (for_outputs, for_memory) = (call.grad(0, outputs)?, call.grad(1, memory)?);
        let new_pulls = || room([steps, x.shape()[1], gates.shape()[2]], x);
        // The gradients of the inputs' and of the state's share of the gates.
        let input_pulls = new_pulls()?;
        let state_pulls = if self.cell == Cell::Gru { new_pulls()? } else { input_pulls.clone() };
        let (mut for_state, mut for_cell) =
            (for_outputs.select(0, steps), for_memory.select(0, steps));

        for step in (0..steps).rev() {
            let (gates, pulls) = (gates.select(0, step), input_pulls.select(0, step));
            let (after, kept) = (outputs.select(0, step + 1), memory.select(0, step + 1));
            let mut direct = for_outputs.select(0, step);
            match self.cell {
                Cell::Relu => {
                    map_into(&pulls, [&for_state, &after], |[d, y]| d.unless(y.le(0), 0))?
                }
                Cell::Tanh => map_into(&pulls, [&for_state, &after], |[d, y]| tanh_slope(y) * d)?,
                Cell::Lstm => {
                    let ([input, forget, new, output], pulls) = (parts(&gates), parts::<4>(&pulls));
                    let (shown, old) = (crate::tanh(&kept)?, memory.select(0, step));
                    let d = map([&shown, &output, &for_state, &for_cell], dtype, |terms| {
                        let [shown, output, for_state, for_cell] = terms;
                        tanh_slope(shown) * output * for_state + for_cell
                    })?;
                    let gated = [
                        (0, &input, &new, &d),
                        (1, &forget, &old, &d),
                        (3, &output, &shown, &for_state),
                    ];
                    for (at, gate, passed, d) in gated {
                        map_into(&pulls[at], [gate, passed, d], |[gate, x, d]| {
                            sigmoid_slope(gate) * x * d
                        })?;
                    }
                    map_into(&pulls[2], [&new, &input, &d], |[new, gate, d]| {
                        tanh_slope(new) * gate * d
                    })?;
                    for_cell = map(
                        [&d, &forget, &for_memory.select(0, step)],
                        dtype,
                        |[d, forget, own]| d * forget + own,
                    )?;
                }
                Cell::Gru => {
                    let ([reset, update, new], [for_reset, for_update, for_new]) =
                        (parts(&gates), parts(&pulls));
                    map_into(&for_new, [&new, &update, &for_state], |[new, update, d]| {
                        tanh_slope(new) * (1.0 - update) * d
                    })?;
                    map_into(
                        &for_update,
                        [&update, &outputs.select(0, step), &new, &for_state],
                        |terms| {
                            let [update, old, new, d] = terms;
                            sigmoid_slope(update) * (old - new) * d
                        },
                    )?;
                    map_into(&for_reset, [&reset, &kept, &for_new], |[reset, h, d]| {
                        sigmoid_slope(reset) * h * d
                    })?;
                    let state_pulls = state_pulls.select(0, step);
                    state_pulls.assign(&pulls)?;
                    parts::<3>(&state_pulls)[2].mul_assign(&reset)?;
                    direct = map([&for_state, &update, &direct], dtype, |[d, update, own]| {
                        d * update + own
                    })?;
                }
            }
            for_state = (matmul(&state_pulls.select(0, step), state_weight)? + direct)?;
        }

        let (input_pulls, state_pulls) = (rows(&input_pulls)?, rows(&state_pulls)?);
        let mut gradients =
            vec![call.if_wanted(0, || matmul(&input_pulls, input_weight)?.reshape(x.shape()))?];
        gradients.extend([for_state, for_cell].into_iter().take(starts.len()).map(Some));
        for pulls in [&input_pulls, &state_pulls] {
            gradients.push(call.if_wanted(gradients.len(), || pulls.sum(0))?);
        }
        for (pulls, read) in [(&input_pulls, x), (&state_pulls, &outputs.narrow(0, 0, steps))] {
            gradients.push(call.if_wanted(gradients.len(), || matmul(&pulls.t(), &rows(read)?))?);
        }
        Ok(gradients)
    }
}
