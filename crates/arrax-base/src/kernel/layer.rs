/// A layer of a network as one kernel. Only the CPU is asked to; elsewhere layers are composed.
///
/// No extent is zero unless it is said to be. The operands are all `float32` or all `float64`,
/// and the outputs are row-major.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layer {
    /// Reads `[queries, keys, values, (mask)]`, and gives `softmax(queries keysᵀ + mask) values`
    /// and, as a column, the logarithm of each query's sum of exponentials. All have the same
    /// leading axes. A mask may be boolean, and a query that sees no key gets zeros.
    Attention {
        /// Whether query `i` sees only keys `0` to `i`.
        causal: bool,
    },
    /// Reads `[x, input weights, state weights, bias, state, (cell)]`, and gives the states, the
    /// memory and the opened gates at each step, which is the first of their three axes.
    ///
    /// The weights have a column for each gate of each unit, and so has the one dense row of the
    /// bias. The states and the memory start with a row from before the first step.
    Recurrence(Recurrence),
    /// Reads row-major matrices `[x, gain, bias]`, and gives `(x - mean) / √(variance + eps) *
    /// gain + bias` and, as columns, the mean and the variance of each row. The rows of the gain
    /// and the bias take turns, and each of their columns is for an equal run of those of `x`.
    Standardize {
        /// What is added to the variance.
        eps: f64,
    },
}

/// The cell of a [`Layer::Recurrence`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recurrence {
    /// One gate, which is left as it was summed, and memory without columns.
    Relu,
    /// As [`Self::Relu`].
    Tanh,
    /// The gates are input, forget, new and output. The memory is the cell.
    Lstm,
    /// The gates are reset, update and new. The memory is the state's share of the new gate,
    /// whose bias follows those of the gates.
    Gru,
}
