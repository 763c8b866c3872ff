use anyhow::Result;
use arrax::{nn::cross_entropy, prelude::*};

use crate::{
    measure::{Answer, Measurement, measure},
    workloads::{EPSILON, GELU, Input, Inputs, Operator},
};

impl Answer for Array {
    fn values(&self) -> Result<Vec<f32>> {
        Ok(self.to_vec()?)
    }
}

pub fn run(operator: Operator, inputs: &Inputs) -> Result<Option<Measurement>> {
    use Operator::*;
    let convert = |input: &Input| Array::from_slice(&input.values, &input.shape);
    let arrays = inputs.arrays.iter().map(convert).collect::<Result<Vec<_>, _>>()?;
    let indices = Array::from_slice(&inputs.indices, &[inputs.indices.len()])?;
    let indices = &indices.astype(DType::Int64)?;
    let (a, b) = (&arrays[0], arrays.get(1).unwrap_or(&arrays[0]));
    match operator {
        Add | AddRow => measure(|| a + b),
        AddTransposed => measure(|| a + b.transpose(..)?),
        Scale => measure(|| a * 2.5),
        Exp => measure(|| exp(a)),
        Tanh => measure(|| tanh(a)),
        Where => {
            let mask = greater(a, 0)?;
            measure(|| where_(&mask, a, b))
        }
        SumAll => measure(|| a.sum(..)),
        SumColumns => measure(|| a.sum(0)),
        MaxRows => measure(|| a.max(1)),
        ArgmaxRows => measure(|| a.argmax(1)),
        VarRows => measure(|| a.var_with(1).ddof(1.0).run()),
        CumsumRows => measure(|| a.cumsum(1)),
        Transpose => measure(|| ascontiguousarray(a.transpose(..)?, None)),
        Concatenate => measure(|| concatenate([a, b], 1)),
        TakeRows => measure(|| a.take(indices, 0)),
        SortRows => measure(|| sort(a, 1)),
        Matmul | Matvec => measure(|| matmul(a, b)),
        Gelu => {
            let gelu = jit(|x: &Array| {
                let inner = ((x + (((x * x)? * x)? * GELU.1)?)? * GELU.0)?;
                (x * 0.5)? * (tanh(inner)? + 1)?
            });
            measure(|| gelu.call(a))
        }
        Softmax => measure(|| npx::softmax(a, -1)),
        LayerNorm => {
            let normalize = || npx::layer_norm_with(a, b, &arrays[2]).eps(EPSILON.into()).run();
            measure(|| normalize().map(|results| results.first))
        }
        Convolution => measure(|| npx::convolution_with(a, b, None).pad([1, 1]).run()),
        MlpStep => {
            let parameters = arrays[1..].to_vec();
            let step = jit(grad(|p: &Vec<Array>| {
                let hidden = npx::relu(&npx::fully_connected(a, &p[0], &p[1])?)?;
                cross_entropy(&npx::fully_connected(&hidden, &p[2], &p[3])?, indices)
            }));
            measure(|| step.call(&parameters))
        }
    }
}
