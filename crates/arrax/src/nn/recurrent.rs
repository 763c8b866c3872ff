use super::{
    Layer,
    layers::{biases, weights},
};
use crate::{
    Array, Result, Results,
    io::Named,
    npx::{self, Cell},
};

/// One [recurrent layer](npx::rnn), over inputs of shape `(steps, batch, features)`.
pub struct Recurrent {
    cell: Cell,
    /// The weights of the input and of the state, and then their biases.
    arrays: [Array; 4],
}

impl Recurrent {
    /// With random weights and biases of zeros.
    pub fn new(cell: Cell, inputs: usize, size: usize) -> Result<Self> {
        let rows = size.saturating_mul(cell.gates());
        let arrays =
            [weights(&[rows, inputs])?, weights(&[rows, size])?, biases(rows)?, biases(rows)?];
        Ok(Self { cell, arrays })
    }

    /// The outputs and then the last states, from these states or else from zeros. An LSTM has two
    /// states, and each has shape `(1, batch, size)`.
    pub fn run(&self, x: &Array, states: Option<&[Array]>) -> Result<Results> {
        x.check_rank_from(3)?;
        let (dtype, size) = (self.arrays[0].dtype(), self.arrays[1].shape()[1]);
        let zeros = crate::zeros_with([1, x.shape()[1], size], dtype).device(x.device()).run()?;
        let zeros = vec![zeros; 1 + usize::from(self.cell == Cell::Lstm)];
        let (states, x) = (states.unwrap_or(&zeros), x.cast(dtype)?);
        let (given, wanted) = (states.len(), zeros.len());
        crate::ensure!(given == wanted, Value, "the layer has {wanted} states, not {given}");
        let parameters = crate::concatenate(&self.arrays, ..)?;
        npx::rnn_with(&x, &parameters, &states[0], states.get(1))
            .mode(self.cell)
            .state_outputs(true)
            .run()
    }
}

impl Layer for Recurrent {
    fn forward(&self, x: &Array) -> Result<Array> {
        Ok(self.run(x, None)?.first)
    }

    fn arrays(&self) -> Named {
        let names = ["l0_i2h_weight", "l0_h2h_weight", "l0_i2h_bias", "l0_h2h_bias"];
        names.into_iter().map(String::from).zip(self.arrays.clone()).collect()
    }
}
