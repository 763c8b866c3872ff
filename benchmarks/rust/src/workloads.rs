//! What every library is timed on: each operator at each size, in `f32`.

use clap::ValueEnum;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Size {
    /// Matrices of 6 by 6, where the cost of a call is all.
    Small,
    /// 150 by 150, which fit in the cache.
    Medium,
    /// 1,500 by 1,500.
    Large,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Operator {
    Add,
    AddRow,
    AddTransposed,
    Scale,
    Exp,
    Tanh,
    /// The first input where it is positive, and the second elsewhere.
    Where,
    SumAll,
    SumColumns,
    MaxRows,
    ArgmaxRows,
    /// With one degree of freedom less.
    VarRows,
    CumsumRows,
    Transpose,
    Concatenate,
    TakeRows,
    SortRows,
    Matmul,
    Matvec,
    /// The form with `tanh`, as a user would write it or find it.
    Gelu,
    Softmax,
    LayerNorm,
    /// 3 by 3, padded by 1.
    Convolution,
    /// The gradients of a network with one hidden layer, under cross entropy.
    MlpStep,
}

/// What keeps the divisor of a normalisation from zero.
pub const EPSILON: f32 = 1e-5;
/// The two constants of [`Operator::Gelu`].
pub const GELU: (f32, f32) = (0.797_884_6, 0.044_715);

/// An array in no library's form.
pub struct Input {
    pub shape: Vec<usize>,
    pub values: Vec<f32>,
}

/// The same inputs in every process.
pub struct Inputs {
    pub arrays: Vec<Input>,
    /// One for each row of the first array, and below their number: rows to take, or labels.
    pub indices: Vec<u32>,
}

impl Inputs {
    pub fn new(operator: Operator, size: Size) -> Self {
        let mut random = fastrand::Rng::with_seed(0);
        let uniform = |shape: Vec<usize>| {
            let values = (0..shape.iter().product()).map(|_| random.f32() * 2.0 - 1.0).collect();
            Input { shape, values }
        };
        let arrays: Vec<_> = shapes(operator, size).into_iter().map(uniform).collect();
        let rows = arrays[0].shape[0] as u32;
        Self { arrays, indices: (0..rows).map(|_| random.u32(..rows)).collect() }
    }
}

fn shapes(operator: Operator, size: Size) -> Vec<Vec<usize>> {
    use Operator::*;
    let (n, images) = match size {
        Size::Small => (6, [1, 2, 6, 6]),
        Size::Medium => (150, [4, 16, 20, 20]),
        Size::Large => (1500, [16, 64, 40, 40]),
    };
    match operator {
        Add | AddTransposed | Where | Concatenate | Matmul => vec![vec![n, n]; 2],
        AddRow | Matvec => vec![vec![n, n], vec![n]],
        LayerNorm => vec![vec![n, n], vec![n], vec![n]],
        Convolution => vec![images.into(), vec![images[1], images[1], 3, 3]],
        MlpStep => {
            let (batch, hidden) = (n / 6 + 3, n / 3);
            let layers = [vec![hidden, n], vec![hidden], vec![batch, hidden], vec![batch]];
            [vec![batch, n]].into_iter().chain(layers).collect()
        }
        _ => vec![vec![n, n]],
    }
}
