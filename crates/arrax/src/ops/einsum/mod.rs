//! Einstein summation, as views, sums and matrix products.

mod order;
mod subscripts;

use arrax_base::{
    Layout, Shape, Strides, Tuple,
    layout::{AxisList, check_rank},
};

pub use self::order::Optimize;
use self::{
    order::{Network, path_of},
    subscripts::{Equation, Label, LabelSet, Labels, contains, set_of},
};
use super::{check_cast, vector::sum_of_products};
use crate::{Array, Arrays, Casting, DType, Order, Result, ensure, matmul, op};

/// Sums products of elements, as subscripts such as `"ij,jk->ik"` say.
///
/// Each operand has a letter for each axis, or `...` for axes that broadcast. Axes with one letter
/// run together, and the letters that the output lacks are summed over. Without `->` the output
/// has the letters that occur once, in alphabetical order. One operand with nothing to sum gives a
/// view. Operands are contracted in a cheap order whatever `optimize` is, unless it spells out a
/// path. `dtype` is the dtype to work in, and `casting` limits the conversions to and from it.
///
/// ```
/// # use arrax::prelude::*;
/// let (a, x) = (array![[1, 2], [3, 4]], array![1, 10]);
/// assert_eq!(einsum("ij,j->i", [&a, &x])?, array![21, 43]);
/// assert_eq!(einsum("ii->i", [&a])?, array![1, 4]);
/// # Ok::<(), arrax::Error>(())
/// ```
#[op]
pub fn einsum(
    subscripts: &str,
    #[variadic] operands: Arrays,
    #[option] out: Option<&Array>,
    #[option] dtype: Option<DType>,
    #[option(Order::K)] order: Order,
    #[option(Casting::Safe)] casting: Casting,
    #[option(Optimize::Search)] optimize: Optimize,
) -> Result<Array> {
    let equation = Equation::new(subscripts, &operands)?;
    let dtypes = operands.iter().chain(out).map(Array::dtype);
    let dtype = dtype.or_else(|| crate::promote_all(dtypes)).unwrap_or(DType::Bool);
    operands.iter().try_for_each(|x| check_cast("an operand", x.dtype(), dtype, casting))?;
    let result = evaluate(&equation, &operands, dtype, &optimize)?;
    let Some(out) = out else {
        // A scalar is never a view of an operand.
        let arranged = result.astype_with(dtype).order(order).copy(result.ndim() == 0).run()?;
        return Ok(arranged.into_scalar());
    };
    let (shape, wanted) = (Tuple(out.shape()), Tuple(result.shape()));
    ensure!(out.ndim() == result.ndim(), Value, "`out` has shape {shape}, not {wanted}");
    check_cast("the result", dtype, out.dtype(), casting)?;
    out.assign(result)?;
    Ok(out.clone())
}

/// An order of contraction that [`einsum`] takes as `optimize`, and a line that describes it.
#[op]
pub fn einsum_path(
    subscripts: &str,
    #[variadic] operands: Arrays,
    #[option(Optimize::Search)] optimize: Optimize,
) -> Result<(Optimize, String)> {
    let equation = Equation::new(subscripts, &operands)?;
    let (output, extents) = (set_of(&equation.output), &equation.extents);
    let operands: Vec<_> = equation.inputs.iter().map(|labels| set_of(labels)).collect();
    let count = operands.len();
    let path = path_of(&Network { operands, output, extents }.steps(&optimize)?, count);
    let description = format!("{subscripts} contracts the operands at {path:?} in turn");
    Ok((Optimize::Path(path), description))
}

fn evaluate(
    equation: &Equation,
    operands: &[Array],
    dtype: DType,
    optimize: &Optimize,
) -> Result<Array> {
    let labelled = operands.iter().zip(&equation.inputs);
    let mut factors: Vec<_> =
        labelled.map(|(x, labels)| Some(Factor::new(x, labels, &equation.extents))).collect();
    let output = set_of(&equation.output);
    let needed_beside = |factors: &[Option<Factor>]| {
        factors.iter().flatten().fold(output, |set, factor| set | factor.set())
    };
    let take = |slot: &mut Option<Factor>| slot.take().expect("a step names live operands");

    for at in 0..factors.len() {
        let factor = take(&mut factors[at]);
        factors[at] = Some(factor.summed_to(needed_beside(&factors), dtype)?);
    }
    let operands = factors.iter().flatten().map(Factor::set).collect();
    for (first, second) in
        (Network { operands, output, extents: &equation.extents }).steps(optimize)?
    {
        let (a, b) = (take(&mut factors[first]), take(&mut factors[second]));
        factors[first] = Some(a.contract(b, needed_beside(&factors), &equation.output)?);
    }
    Ok(take(&mut factors[0]).arranged(&equation.output))
}

/// An array with a distinct label on each axis.
struct Factor {
    array: Array,
    labels: Labels,
}

impl Factor {
    /// A view along the diagonals of repeated labels, without the axes that only broadcast.
    fn new(array: &Array, all: &[Label], extents: &[usize]) -> Self {
        let (mut labels, mut shape, mut strides) = (Labels::new(), Shape::new(), Strides::new());
        for (&label, (extent, stride)) in all.iter().zip(array.layout().axes()) {
            if let Some(axis) = labels.iter().position(|&other| other == label) {
                strides[axis] = stride.wrapping_add(strides[axis]);
            } else if extent == extents[usize::from(label)] {
                labels.push(label);
                shape.push(extent);
                strides.push(stride);
            }
        }
        Self { array: array.view(Layout::new(shape, strides, array.layout().offset())), labels }
    }

    fn set(&self) -> LabelSet {
        set_of(&self.labels)
    }

    /// Those of its labels that are in a set, the slowest axis first, so that they merge in place.
    fn labels_in(&self, set: LabelSet) -> Labels {
        let by_stride = self.array.layout().axis_order().into_iter().map(|axis| self.labels[axis]);
        by_stride.filter(|&label| contains(set, label)).collect()
    }

    /// A view with these labels, all of its own among them. Those that it lacks have extent 1.
    fn arranged(&self, labels: &[Label]) -> Array {
        let own = self.array.layout();
        let axis = |label| self.labels.iter().position(|other| other == label);
        let axes = labels.iter().map(axis);
        let (shape, strides) =
            axes.map(|axis| axis.map_or((1, 0), |at| (own.shape()[at], own.strides()[at]))).unzip();
        self.array.view(Layout::new(shape, strides, own.offset()))
    }

    /// Sums over the labels that are not `needed`, in `dtype`.
    fn summed_to(mut self, needed: LabelSet, dtype: DType) -> Result<Self> {
        let axes: AxisList =
            (0..self.labels.len()).filter(|&axis| !contains(needed, self.labels[axis])).collect();
        self.labels.retain(|label| contains(needed, *label));
        self.array = match axes.is_empty() {
            true => self.array.cast(dtype)?,
            false => self.array.sum_with(axes).dtype(dtype).run()?,
        };
        Ok(self)
    }

    /// Multiplies two factors, and sums over the labels that are not `needed`, which both have.
    /// Where it is free to, the result keeps the order of `output`.
    fn contract(self, other: Self, needed: LabelSet, output: &[Label]) -> Result<Self> {
        let (mine, theirs) = (self.set(), other.set());
        let place = |label: &Label| output.iter().position(|other| other == label);
        let mut stack = self.labels_in(mine & theirs & needed);
        stack.sort_by_key(place);
        let (rows, columns) = (self.labels_in(!theirs), other.labels_in(!mine));
        if !rows.is_empty() && columns.first().is_some_and(|first| place(first) < place(&rows[0])) {
            return other.contract(self, needed, output);
        }
        let larger = if self.array.size() < other.array.size() { &other } else { &self };
        let summed = larger.labels_in(!needed);
        let mut labels: Labels = [&stack, &rows, &columns].into_iter().flatten().copied().collect();

        if summed.is_empty() || labels.len() == stack.len() {
            labels.sort_by_key(place);
            let all = [&labels[..], &summed].concat();
            check_rank(all.len())?;
            let (a, b) = (self.arranged(&all), other.arranged(&all));
            let array = match summed.is_empty() {
                true => (a * b)?,
                false => sum_of_products(&a, &b, (labels.len()..all.len()).collect(), false)?,
            };
            return Ok(Self { array, labels });
        }
        let a = self.arranged(&[&stack[..], &rows, &summed].concat());
        let b = other.arranged(&[&stack[..], &summed, &columns].concat());
        let kept = [&a.shape()[..a.ndim() - summed.len()], &b.shape()[b.ndim() - columns.len()..]];
        let (left, right) = (stack.len() + rows.len(), stack.len() + summed.len());
        let product =
            matmul(&matrices(&a, stack.len(), left)?, &matrices(&b, stack.len(), right)?)?;
        Ok(Self { array: product.reshape(kept.concat())?, labels })
    }
}

/// Merges the axes from `rows` up to `columns` into one, and those from there on into another.
fn matrices(x: &Array, rows: usize, columns: usize) -> Result<Array> {
    let mut shape = Shape::from_slice(&x.shape()[..rows]);
    shape.push(x.shape()[rows..columns].iter().product());
    shape.push(x.shape()[columns..].iter().product());
    x.reshape(shape)
}
