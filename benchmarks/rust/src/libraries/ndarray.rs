//! Ranks are known when this is compiled, and formulas are closures: ndarray at its fastest.

use anyhow::Result;
use ndarray::{
    Array, Array1, Array2, ArrayView1, ArrayView2, ArrayViewMut1, Axis, Dimension, Zip, arr0,
    concatenate,
};

use crate::{
    measure::{Answer, Measurement, measure},
    workloads::{EPSILON, GELU, Inputs, Operator},
};

impl<D: Dimension> Answer for Array<f32, D> {
    fn values(&self) -> Result<Vec<f32>> {
        Ok(self.iter().copied().collect())
    }
}

pub fn run(operator: Operator, inputs: &Inputs) -> Result<Option<Measurement>> {
    use Operator::*;
    if matches!(operator, Convolution | MlpStep) {
        return Ok(None);
    }
    let (a, b, gain, bias) = operands(inputs)?;
    let rows: Vec<_> = inputs.indices.iter().map(|&row| row as usize).collect();
    let mask = a.mapv(|x| x > 0.0);
    match operator {
        Add => time(|| &a + &b),
        AddRow => time(|| &a + &gain),
        AddTransposed => time(|| &a + &b.t()),
        Scale => time(|| &a * 2.5),
        Exp => time(|| a.exp()),
        Tanh => time(|| a.mapv(f32::tanh)),
        Where => time(|| Zip::from(&mask).and(a).and(b).map_collect(select)),
        SumAll => time(|| arr0(a.sum())),
        SumColumns => time(|| a.sum_axis(Axis(0))),
        MaxRows => time(|| a.map_axis(Axis(1), max)),
        ArgmaxRows => time(|| a.map_axis(Axis(1), argmax)),
        VarRows => time(|| a.map_axis(Axis(1), |row| variance(row, 1))),
        CumsumRows => time(|| changing_rows(a, cumsum)),
        Transpose => time(|| a.t().as_standard_layout().into_owned()),
        Concatenate => measure(|| concatenate(Axis(1), &[a, b])),
        TakeRows => time(|| a.select(Axis(0), &rows)),
        SortRows => time(|| changing_rows(a, sort)),
        Matmul => time(|| a.dot(&b)),
        Matvec => time(|| a.dot(&gain)),
        Gelu => time(|| a.mapv(gelu)),
        Softmax => time(|| changing_rows(a, softmax)),
        LayerNorm => time(|| changing_rows(a, |row| layer_norm(row, gain, bias))),
        Convolution | MlpStep => unreachable!("they were turned away above"),
    }
}

pub fn run_parallel(operator: Operator, inputs: &Inputs) -> Result<Option<Measurement>> {
    use Operator::*;
    if matches!(operator, Convolution | MlpStep) {
        return Ok(None);
    }
    let (a, b, gain, bias) = operands(inputs)?;
    let mask = a.mapv(|x| x > 0.0);
    match operator {
        Add => time(|| Zip::from(a).and(b).par_map_collect(|x, y| x + y)),
        AddRow => time(|| Zip::from(a).and_broadcast(gain).par_map_collect(|x, y| x + y)),
        AddTransposed => time(|| Zip::from(a).and(b.t()).par_map_collect(|x, y| x + y)),
        Scale => time(|| Zip::from(a).par_map_collect(|x| x * 2.5)),
        Exp => time(|| Zip::from(a).par_map_collect(|x| x.exp())),
        Tanh => time(|| Zip::from(a).par_map_collect(|x| x.tanh())),
        Where => time(|| Zip::from(&mask).and(a).and(b).par_map_collect(select)),
        SumAll => time(|| arr0(par_folding_rows(a, |row| row.sum()).sum())),
        MaxRows => time(|| par_folding_rows(a, max)),
        ArgmaxRows => time(|| par_folding_rows(a, argmax)),
        VarRows => time(|| par_folding_rows(a, |row| variance(row, 1))),
        CumsumRows => time(|| par_changing_rows(a, cumsum)),
        SortRows => time(|| par_changing_rows(a, sort)),
        Matvec => time(|| par_folding_rows(a, |row| row.dot(&gain))),
        Gelu => time(|| Zip::from(a).par_map_collect(|&x| gelu(x))),
        Softmax => time(|| par_changing_rows(a, softmax)),
        LayerNorm => time(|| par_changing_rows(a, |row| layer_norm(row, gain, bias))),
        _ => Ok(None),
    }
}

fn time<T: Answer>(call: impl Fn() -> T) -> Result<Option<Measurement>> {
    measure(|| anyhow::Ok(call()))
}

type Matrix<'a> = ArrayView2<'a, f32>;
type Row<'a> = ArrayView1<'a, f32>;
type RowMut<'a> = ArrayViewMut1<'a, f32>;

/// The first input, the last that is a matrix, and the second and the third as vectors.
fn operands(inputs: &Inputs) -> Result<(Matrix<'_>, Matrix<'_>, Row<'_>, Row<'_>)> {
    let as_matrix = |position: usize| {
        let input = &inputs.arrays[position];
        Matrix::from_shape((input.shape[0], input.shape[1]), &input.values)
    };
    let as_row = |position: usize| {
        Row::from(inputs.arrays.get(position).map_or(&[][..], |input| &input.values))
    };
    let last = inputs.arrays.iter().rposition(|input| input.shape.len() == 2).unwrap_or(0);
    Ok((as_matrix(0)?, as_matrix(last)?, as_row(1), as_row(2)))
}

fn changing_rows(a: Matrix, change: impl Fn(RowMut)) -> Array2<f32> {
    let mut result = a.to_owned();
    Zip::from(result.rows_mut()).for_each(change);
    result
}

fn par_changing_rows(a: Matrix, change: impl Fn(RowMut) + Send + Sync) -> Array2<f32> {
    let mut result = a.to_owned();
    Zip::from(result.rows_mut()).par_for_each(change);
    result
}

fn par_folding_rows(a: Matrix, fold: impl Fn(Row) -> f32 + Send + Sync) -> Array1<f32> {
    Zip::from(a.rows()).par_map_collect(fold)
}

fn select(&condition: &bool, &x: &f32, &y: &f32) -> f32 {
    if condition { x } else { y }
}

fn gelu(x: f32) -> f32 {
    0.5 * x * (1.0 + (GELU.0 * (x + GELU.1 * x * x * x)).tanh())
}

fn max(row: Row) -> f32 {
    row.fold(f32::NEG_INFINITY, |best, &x| best.max(x))
}

fn argmax(row: Row) -> f32 {
    let better = |best: (usize, f32), (i, &x)| if x > best.1 { (i, x) } else { best };
    row.iter().enumerate().fold((0, f32::NEG_INFINITY), better).0 as f32
}

/// In two passes, since ndarray's own `var` divides at each element.
fn variance(row: Row, ddof: usize) -> f32 {
    let mean = row.sum() / row.len() as f32;
    row.fold(0.0, |sum, x| sum + (x - mean) * (x - mean)) / (row.len() - ddof) as f32
}

fn cumsum(mut row: RowMut) {
    let mut sum = 0.0;
    row.map_inplace(|x| {
        sum += *x;
        *x = sum;
    });
}

fn sort(row: RowMut) {
    row.into_slice().expect("rows are contiguous").sort_unstable_by(f32::total_cmp);
}

fn softmax(mut row: RowMut) {
    let top = max(row.view());
    row.mapv_inplace(|x| (x - top).exp());
    row *= row.sum().recip();
}

fn layer_norm(row: RowMut, gain: Row, bias: Row) {
    let mean = row.sum() / row.len() as f32;
    let scale = (variance(row.view(), 0) + EPSILON).sqrt().recip();
    Zip::from(row).and(gain).and(bias).for_each(|x, g, b| *x = (*x - mean) * scale * g + b);
}
