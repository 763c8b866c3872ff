//! Stacks of recurrent layers.

mod sweep;

use arrax_base::{Kinds, Tuple};

use self::sweep::Sweep;
use super::dropout_with;
use crate::{
    Array, DType, Result, Results,
    dispatch::Composite,
    ensure, error, op,
    ops::{
        create::positions,
        elementwise::{Rule, map},
        index::check_range,
    },
    s,
    table::keywords,
};

keywords! {
    /// A kind of recurrent cell.
    pub enum Cell {
        /// One layer with a `relu`.
        Relu = "rnn_relu",
        /// One layer with a `tanh`.
        Tanh = "rnn_tanh",
        /// Long short-term memory, with its gates in the order input, forget, new, output.
        Lstm = "lstm",
        /// A gated recurrent unit, with its gates in the order reset, update, new.
        Gru = "gru",
    }
}

impl Cell {
    /// How many blocks of rows its weights have.
    pub fn gates(self) -> usize {
        match self {
            Self::Relu | Self::Tanh => 1,
            Self::Gru => 3,
            Self::Lstm => 4,
        }
    }
}

/// Runs recurrent layers over `data` of shape `(steps, batch, features)`.
///
/// `state`, and `state_cell` for an LSTM, have shape `(layers * directions, batch, size)`.
/// `parameters` is one vector: for each layer and direction the weights of the input, of the state
/// and of any projection, and then in the same order the biases of the input and of the state.
/// `state_size`, `num_layers` and `projection_size` follow from the states, and are checked if given.
///
/// It gives the last layer's outputs, and with `state_outputs` the final states too. Each sequence
/// stops at its `sequence_length`, past which its outputs are zero. `p` is the dropout between
/// layers. The bounds clip an LSTM's cell, whose NaN becomes the lower one with `lstm_state_clip_nan`.
#[op]
pub fn rnn(
    data: &Array,
    parameters: &Array,
    state: &Array,
    #[default] state_cell: Option<&Array>,
    #[option] sequence_length: Option<&Array>,
    #[option] mode: Option<Cell>,
    #[option] state_size: Option<usize>,
    #[option] num_layers: Option<usize>,
    #[option(false)] bidirectional: bool,
    #[option(false)] state_outputs: bool,
    #[option(0.0)] p: f64,
    #[option] use_sequence_length: Option<bool>,
    #[option] projection_size: Option<usize>,
    #[option] lstm_state_clip_min: Option<f64>,
    #[option] lstm_state_clip_max: Option<f64>,
    #[option(false)] lstm_state_clip_nan: bool,
) -> Result<Results> {
    let cell = mode.ok_or_else(|| error!(Type, "the argument `mode` is missing"))?;
    // Callers that pass arrays by position put the lengths right after the last state.
    let (state_cell, sequence_length) = match (cell, use_sequence_length, sequence_length) {
        (Cell::Relu | Cell::Tanh | Cell::Gru, Some(true), None) => (None, state_cell),
        _ => (state_cell, sequence_length),
    };
    let is_clipped = lstm_state_clip_min.is_some() || lstm_state_clip_max.is_some();
    ensure!(
        state_cell.is_some() == (cell == Cell::Lstm),
        Value,
        "an LSTM needs `state_cell`, and no other mode takes it"
    );
    ensure!(
        cell == Cell::Lstm || !(is_clipped || projection_size.is_some()),
        Value,
        "only an LSTM has a projection or a cell to clip"
    );
    ensure!((0.0..=1.0).contains(&p), Value, "`p` must be from 0 to 1, not {p}");
    ensure!(
        sequence_length.is_some() || use_sequence_length != Some(true),
        Value,
        "`use_sequence_length` needs `sequence_length`"
    );

    let dtype = Rule::FLOAT.resolve(&[data.into(), parameters.into()])?;
    let widened =
        |array: &Array| Rule::FLOAT.resolve(&[array.into()]).and(array.cast(dtype.computed()));
    let states = [state].into_iter().chain(state_cell).map(widened).collect::<Result<Vec<_>>>()?;
    let directions = 1 + usize::from(bidirectional);
    let stack =
        Stack::new(cell, data, &states, directions, [num_layers, state_size, projection_size])?;
    let weights = stack.split(&widened(parameters)?)?;
    let lengths = sequence_length.filter(|_| use_sequence_length != Some(false));
    let order = Steps::new(data, lengths)?;
    let bounds = [
        lstm_state_clip_min.unwrap_or(f64::NEG_INFINITY),
        lstm_state_clip_max.unwrap_or(f64::INFINITY),
    ];
    ensure!(bounds[0] <= bounds[1], Value, "the cell cannot be clipped to {}", Tuple(&bounds));
    let sweep = Sweep { cell, clip: is_clipped.then_some((bounds, lstm_state_clip_nan)) };

    let (mut x, mut finals) = (order.masked(&widened(data)?)?, vec![Vec::new(); states.len()]);
    for (layer, weights) in weights.chunks(directions).enumerate() {
        if layer > 0 && p > 0.0 {
            x = dropout_with(&x, p).run()?;
        }
        let mut outputs = Vec::new();
        for (direction, weights) in weights.iter().enumerate() {
            let oriented = |x: Array| if direction == 0 { Ok(x) } else { order.reversed(&x) };
            let starts = states.iter().map(|state| state.select(0, layer * directions + direction));
            let inputs: Vec<_> =
                [oriented(x.clone())?].into_iter().chain(starts).chain(weights.clone()).collect();
            let is_plain = !is_clipped && !stack.is_projected;
            let histories = if is_plain { sweep.apply(&inputs) } else { sweep.compute(&inputs) }?;
            for (finals, history) in finals.iter_mut().zip(&histories).filter(|_| state_outputs) {
                finals.push(order.last(history)?);
            }
            outputs.push(oriented(histories[0].narrow(0, 1, data.shape()[0]))?);
        }
        let joined =
            if bidirectional { crate::concatenate(outputs, 2)? } else { outputs.remove(0) };
        x = order.masked(&joined)?;
    }
    let finals = finals.iter().filter(|_| state_outputs);
    let finals = finals.map(|parts| crate::stack(parts, 0)?.cast(dtype).map(Some));
    Ok(Results::new(x.cast(dtype)?, finals.collect::<Result<Vec<_>>>()?))
}

/// The sizes of a stack of layers.
struct Stack {
    cell: Cell,
    layers: usize,
    directions: usize,
    features: usize,
    size: usize,
    /// The size of what a layer gives, which is `size` unless it is projected.
    outputs: usize,
    is_projected: bool,
}

impl Stack {
    fn new(
        cell: Cell,
        data: &Array,
        states: &[Array],
        directions: usize,
        [layers, size, projection]: [Option<usize>; 3],
    ) -> Result<Self> {
        for array in [data].into_iter().chain(states) {
            let shape = Tuple(array.shape());
            ensure!(array.ndim() == 3, Value, "data and states have 3 axes, unlike shape {shape}");
        }
        let layers = layers.unwrap_or(states[0].shape()[0] / directions);
        ensure!(layers > 0, Value, "a state of shape {} is for no layer", Tuple(states[0].shape()));
        let size = size.unwrap_or(states[states.len() - 1].shape()[2]);
        let outputs =
            projection.unwrap_or(if cell == Cell::Lstm { states[0].shape()[2] } else { size });
        for (state, width) in states.iter().zip([outputs, size]) {
            let wanted = [layers.saturating_mul(directions), data.shape()[1], width];
            ensure!(
                state.shape() == wanted,
                Value,
                "a state has shape {}, but these layers need {} for data of shape {}",
                Tuple(state.shape()),
                Tuple(&wanted),
                Tuple(data.shape())
            );
        }
        let (features, is_projected) = (data.shape()[2], projection.is_some() || outputs != size);
        Ok(Self { cell, layers, directions, features, size, outputs, is_projected })
    }

    /// For each layer and direction, its biases and then its weights.
    fn split(&self, parameters: &Array) -> Result<Vec<Vec<Array>>> {
        let (rows, sweeps) = (self.cell.gates() * self.size, self.layers * self.directions);
        let matrices = |sweep: usize| {
            let inputs = if sweep < self.directions {
                self.features
            } else {
                self.outputs * self.directions
            };
            let projection = self.is_projected.then_some([self.outputs, self.size]);
            [[rows, inputs], [rows, self.outputs]].into_iter().chain(projection)
        };
        let count = |sweep| matrices(sweep).map(|[a, b]| a as u128 * b as u128).sum::<u128>();
        let needed = count(0) * self.directions as u128
            + count(self.directions) * (sweeps - self.directions) as u128
            + 2 * rows as u128 * sweeps as u128;
        ensure!(
            parameters.ndim() == 1 && parameters.size() as u128 == needed && needed > 0,
            Value,
            "the parameters have shape {}, but these layers need ({needed},)",
            Tuple(parameters.shape())
        );
        let (mut weights, biases) = (0, parameters.size() - 2 * rows * sweeps);
        let parts = |sweep: usize| {
            let bias = |at: usize| Ok(parameters.narrow(0, biases + (2 * sweep + at) * rows, rows));
            let matrix = |shape @ [height, width]: [usize; 2]| {
                weights += height * width;
                parameters.narrow(0, weights - height * width, height * width).reshape(shape)
            };
            (0..2).map(bias).chain(matrices(sweep).map(matrix)).collect()
        };
        (0..sweeps).map(parts).collect()
    }
}

/// The steps that each sequence has. A short one runs on over zeros, and that part is discarded.
struct Steps {
    count: usize,
    /// The length of each sequence and its place in the batch, unless all are of full length.
    lengths: Option<(Array, Array)>,
}

impl Steps {
    fn new(data: &Array, lengths: Option<&Array>) -> Result<Self> {
        let (count, batch) = (data.shape()[0], data.shape()[1]);
        let Some(lengths) = lengths else { return Ok(Self { count, lengths: None }) };
        Rule::Within(Kinds::REAL).check(lengths.dtype())?;
        let shape = Tuple(lengths.shape());
        ensure!(
            lengths.shape() == [batch],
            Value,
            "lengths of shape {shape} do not match {batch} sequences"
        );
        check_range(&lengths.detach(), 0, count + 1, move |stray| {
            error!(Value, "a sequence of {count} steps cannot have length {stray}")
        })?;
        let lengths = (lengths.detach().cast(DType::Int64)?, positions(batch, data.device())?);
        Ok(Self { count, lengths: Some(lengths) })
    }

    fn masked(&self, x: &Array) -> Result<Array> {
        self.lengths.as_ref().map_or(Ok(x.clone()), |(lengths, _)| super::sequence_mask(x, lengths))
    }

    fn reversed(&self, x: &Array) -> Result<Array> {
        let Some((lengths, batch)) = &self.lengths else { return crate::flip(x, 0) };
        let steps = positions(self.count, x.device())?.along(0, 2);
        let mirrored = map([&steps, lengths], DType::Int64, |[step, length]| {
            step.lt(length).select(length - 1 - step, step)
        })?;
        x.get(s![mirrored, batch])
    }

    /// The state after each sequence's last step, from a history that starts before the first.
    fn last(&self, history: &Array) -> Result<Array> {
        match &self.lengths {
            Some((lengths, batch)) => history.get(s![lengths, batch]),
            None => Ok(history.select(0, self.count)),
        }
    }
}
