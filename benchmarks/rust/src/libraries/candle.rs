use anyhow::{Context, Result};
use candle_core::{DType, Device, Tensor, Var};
use candle_nn::{Linear, loss, ops};

use crate::{
    measure::{Answer, Measurement, measure},
    workloads::{EPSILON, Input, Inputs, Operator},
};

impl Answer for Tensor {
    fn values(&self) -> Result<Vec<f32>> {
        Ok(self.to_dtype(DType::F32)?.flatten_all()?.to_vec1()?)
    }
}

pub fn run(operator: Operator, inputs: &Inputs) -> Result<Option<Measurement>> {
    use Operator::*;
    let convert = |input: &Input| Tensor::from_slice(&input.values, &*input.shape, &Device::Cpu);
    let arrays = inputs.arrays.iter().map(convert).collect::<Result<Vec<_>, _>>()?;
    let indices = &Tensor::new(&*inputs.indices, &Device::Cpu)?;
    let (a, b) = (&arrays[0], arrays.get(1).unwrap_or(&arrays[0]));
    match operator {
        Add => measure(|| a + b),
        AddRow => measure(|| a.broadcast_add(b)),
        AddTransposed => measure(|| a + b.t()?),
        Scale => measure(|| a * 2.5),
        Exp => measure(|| a.exp()),
        Tanh => measure(|| a.tanh()),
        Where => {
            let mask = a.gt(0_f32)?;
            measure(|| mask.where_cond(a, b))
        }
        SumAll => measure(|| a.sum_all()),
        SumColumns => measure(|| a.sum(0)),
        MaxRows => measure(|| a.max(1)),
        ArgmaxRows => measure(|| a.argmax(1)),
        VarRows => measure(|| a.var(1)),
        CumsumRows => measure(|| a.cumsum(1)),
        Transpose => measure(|| a.t()?.contiguous()),
        Concatenate => measure(|| Tensor::cat(&[a, b], 1)),
        TakeRows => measure(|| a.index_select(indices, 0)),
        SortRows => measure(|| a.sort_last_dim(true).map(|(sorted, _)| sorted)),
        Matmul => measure(|| a.matmul(b)),
        Matvec => measure(|| a.mv(b)),
        Gelu => measure(|| a.gelu()),
        Softmax => measure(|| ops::softmax_last_dim(a)),
        LayerNorm => measure(|| ops::layer_norm(a, b, &arrays[2], EPSILON)),
        Convolution => measure(|| a.conv2d(b, 1, 1, 1, 1)),
        MlpStep => {
            let p = arrays[1..].iter().map(Var::from_tensor).collect::<Result<Vec<_>, _>>()?;
            let layer =
                |i: usize| Linear::new(Tensor::clone(&p[i]), Some(Tensor::clone(&p[i + 1])));
            let (first, second) = (layer(0), layer(2));
            measure(|| {
                let logits = a.apply(&first)?.relu()?.apply(&second)?;
                let mut gradients = loss::cross_entropy(&logits, indices)?.backward()?;
                let take = |parameter: &Var| gradients.remove(parameter).context("no gradient");
                p.iter().map(take).collect::<Result<Vec<_>>>()
            })
        }
    }
}
