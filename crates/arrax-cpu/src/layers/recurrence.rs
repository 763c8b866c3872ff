//! A recurrent layer. The weights of the state are packed once, and in each step a task takes the
//! same units through all their gates, so that its share of the weights stays in its cache.

use std::{mem::MaybeUninit, ops::Range};

use arrax_base::{Result, kernel::Recurrence};
use fearless_simd::Simd;

use super::{row, row_mut};
use crate::{
    Operand,
    driver::work,
    isa::vectorized,
    math::{Float, exponential::sigmoid, hyperbolic::tanh},
    matmul::{self, Matrix, Panels, Tiler},
    memory::Scratch,
    pool,
};

/// The multiplications in a step that are worth a task.
const TASK_VOLUME: usize = 48 << 10;
/// The fewest sequences that are worth a task of their own.
const LEAST_ROWS: usize = 12;

/// Runs [`Layer::Recurrence`](arrax_base::kernel::Layer::Recurrence) on operands of type `T`,
/// under the contract of [`crate::run`].
pub(super) unsafe fn run<T: Float>(
    cell: Recurrence,
    inputs: &[Operand<'_>],
    outputs: &[Operand<'_>],
) -> Result<()> {
    let ([x, input_weights, weights, bias, starts @ ..], [states, memory, gates]) =
        (inputs, outputs)
    else {
        unreachable!("a recurrence has these operands")
    };
    let &[steps, batch, width] = gates.layout.shape() else {
        unreachable!("gates have three axes")
    };
    let (tiler, weights) = (Tiler::new(gates.dtype), Matrix::first_of(weights));
    let (units, size) = (weights.rows, tiler.size);
    let panels = units.div_ceil(tiler.width);
    let packed =
        Scratch::<u8>::new(tiler.packed_bytes(units, units).saturating_mul(width / units))?;
    let layer = Layer {
        cell,
        tiler: &tiler,
        weights: tiler.packed(packed.as_ptr(), units),
        bias: Matrix::first_of(bias),
        units,
    };
    let at = |operand, step| Matrix::nth_of(operand, &[steps + 1], step);

    let tasks = (batch.max(3) * units).saturating_mul(width) / TASK_VOLUME;
    let tasks = tasks.clamp(1, pool::thread_count());
    let stripes = tasks.min(panels);
    let bands = (tasks / stripes).min(batch.div_ceil(LEAST_ROWS));
    let units_of = |stripe| {
        let own = work::part(panels, stripes, stripe);
        own.start * tiler.width..units.min(own.end * tiler.width)
    };
    // SAFETY: the outputs are filled in the order of time, and each task has its own part of a step.
    unsafe {
        matmul::run(x, input_weights, gates)?;
        at(states, 0).copy_from(&Matrix::first_of(&starts[0]), size);
        match starts.get(1) {
            Some(start) => at(memory, 0).copy_from(&Matrix::first_of(start), size),
            None => memory.first().write_bytes(0, at(memory, 0).columns * batch * size),
        }
        pool::for_each(stripes, &|stripe| {
            for gate in 0..width / units {
                let own = units_of(stripe);
                let from = weights.columns(gate * units + own.start..gate * units + own.end);
                tiler.pack(&from, layer.weights_of(gate, &own));
            }
        });
        for step in 0..steps {
            let all = [
                (gates, step),
                (states, step),
                (states, step + 1),
                (memory, step),
                (memory, step + 1),
            ]
            .map(|(operand, step)| at(operand, step));
            pool::for_each(stripes * bands, &|task| {
                let rows = work::part(batch, bands, task % bands);
                layer.advance::<T>(all.map(|all| all.rows(rows.clone())), units_of(task / bands));
            });
        }
    }
    Ok(())
}

struct Layer<'a> {
    cell: Recurrence,
    tiler: &'a Tiler,
    /// Those of each gate in turn, in whole panels.
    weights: Panels,
    /// A row of the biases of the gates, and for a GRU of the state's share of its new gate.
    bias: Matrix,
    units: usize,
}

impl Layer<'_> {
    fn weights_of(&self, gate: usize, units: &Range<usize>) -> Panels {
        let width = self.tiler.width;
        self.weights.skip(gate * self.units.div_ceil(width) + units.start / width)
    }

    /// Takes some units a step on. The gates hold the inputs' share. Nothing else may touch these
    /// units of the gates and of what comes after, nor write to what came before.
    unsafe fn advance<T: Float>(
        &self,
        [gates, before, after, cells, kept]: [Matrix; 5],
        own: Range<usize>,
    ) {
        let of_gate = |all: &Matrix, gate: usize| {
            all.columns(gate * self.units + own.start..gate * self.units + own.end)
        };
        // SAFETY: the caller vouches for the matrices, whose parts for each gate are apart.
        unsafe {
            for gate in 0..gates.columns / self.units {
                let is_apart = self.cell == Recurrence::Gru && gate == 2;
                let out = if is_apart { of_gate(&kept, 0) } else { of_gate(&gates, gate) };
                self.tiler.multiply(&before, self.weights_of(gate, &own), &out, !is_apart);
            }
            for line in 0..gates.rows {
                let gate = |gate| {
                    (row_mut::<T>(&of_gate(&gates, gate), line), row(&of_gate(&self.bias, gate), 0))
                };
                let fresh = |all| row_mut::<MaybeUninit<T>>(&of_gate(all, 0), line);
                let old = |all| row::<T>(&of_gate(all, 0), line);
                match self.cell {
                    Recurrence::Relu | Recurrence::Tanh => {
                        let (gate, after) = (gate(0), fresh(&after));
                        vectorized!(simd => plain(simd, self.cell, gate, after));
                    }
                    Recurrence::Lstm => {
                        let (gates, cells) = ([0, 1, 2, 3].map(gate), old(&cells));
                        let outputs = [fresh(&kept), fresh(&after)];
                        vectorized!(simd => lstm(simd, gates, cells, outputs));
                    }
                    Recurrence::Gru => {
                        let share =
                            (row_mut(&of_gate(&kept, 0), line), row(&of_gate(&self.bias, 3), 0));
                        let (gates, before) = ([gate(0), gate(1), gate(2), share], old(&before));
                        let after = fresh(&after);
                        vectorized!(simd => gru(simd, gates, before, after));
                    }
                }
            }
        }
    }
}

/// The sums of a gate, and their biases.
type Gate<'a, T> = (&'a mut [T], &'a [T]);

/// Replaces the sums of a gate by how far it is open.
#[inline(always)]
fn open<'a, T: Float>(simd: impl Simd, (sums, bias): Gate<'a, T>) -> &'a [T] {
    for (sum, &bias) in sums.iter_mut().zip(bias) {
        *sum = sigmoid(simd, *sum + bias);
    }
    sums
}

#[inline(always)]
fn plain<T: Float>(
    simd: impl Simd,
    cell: Recurrence,
    (sums, bias): Gate<'_, T>,
    after: &mut [MaybeUninit<T>],
) {
    let each = after.iter_mut().zip(sums.iter().zip(bias).map(|(&sum, &bias)| sum + bias));
    if cell == Recurrence::Tanh {
        for (after, x) in each {
            after.write(tanh(simd, x));
        }
    } else {
        for (after, x) in each {
            after.write(if x <= T::zero() { T::zero() } else { x });
        }
    }
}

#[inline(always)]
fn lstm<T: Float>(
    simd: impl Simd,
    [input, forget, (new, bias), output]: [Gate<'_, T>; 4],
    cells: &[T],
    [kept, after]: [&mut [MaybeUninit<T>]; 2],
) {
    let len = new.len();
    let (input, forget) = (&open(simd, input)[..len], &open(simd, forget)[..len]);
    let (output, cells) = (&open(simd, output)[..len], &cells[..len]);
    for (new, &bias) in new.iter_mut().zip(bias) {
        *new = tanh(simd, *new + bias);
    }
    let (kept, after) = (&mut kept[..len], &mut after[..len]);
    for unit in 0..len {
        let cell = input[unit] * new[unit] + forget[unit] * cells[unit];
        kept[unit].write(cell);
        after[unit].write(tanh(simd, cell) * output[unit]);
    }
}

#[inline(always)]
fn gru<T: Float>(
    simd: impl Simd,
    [reset, update, (new, bias), (share, share_bias)]: [Gate<'_, T>; 4],
    before: &[T],
    after: &mut [MaybeUninit<T>],
) {
    let len = new.len();
    let (reset, update) = (&open(simd, reset)[..len], &open(simd, update)[..len]);
    for (share, &bias) in share.iter_mut().zip(share_bias) {
        *share = *share + bias;
    }
    let (share, bias, before, after) =
        (&share[..len], &bias[..len], &before[..len], &mut after[..len]);
    for unit in 0..len {
        new[unit] = tanh(simd, reset[unit] * share[unit] + new[unit] + bias[unit]);
    }
    for unit in 0..len {
        after[unit].write((before[unit] - new[unit]) * update[unit] + new[unit]);
    }
}
