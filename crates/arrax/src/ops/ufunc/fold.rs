//! Folding an axis with any binary ufunc: wholly, step by step, or in segments.

use arrax_base::{
    Shape, Tuple,
    kernel::{Binary, OnePass},
};

use super::{Function, at::update};
use crate::{
    Array, Axes, Axis, DType, Ints, Result, Scalar,
    array::check_room,
    bail, dispatch, ensure, op,
    ops::{
        deliver,
        index::Picks,
        reduce::functions::{Fold, accumulator},
        scan::scan,
    },
    table::Value,
};

/// Folds some axes, or with no axis all of them, with a binary ufunc.
///
/// A ufunc whose result depends on the order of the elements, such as `subtract`, folds one axis
/// from its start. `initial` comes before the elements, and only those where `where` is true count.
/// A ufunc without an identity needs `initial` for an empty axis, and for `where`.
#[op]
pub fn reduce(
    ufunc: &str,
    array: &Array,
    #[default(0)] axis: Axes,
    #[option] dtype: Option<DType>,
    #[option] out: Option<&Array>,
    #[option(false)] keepdims: bool,
    #[option] initial: Option<Scalar>,
    #[option] where_: Option<&Array>,
) -> Result<Array> {
    let function = Function::named(ufunc)?;
    let dtype = function.fold_dtype(array, dtype, out)?;
    if let Some(kernel) = function.kernel(dtype).filter(|kernel| kernel.is_reorderable()) {
        // These two change even a lone element, to its magnitude.
        let initial = initial.or(matches!(kernel, Binary::Gcd | Binary::Hypot).then_some(0.into()));
        return Fold { axis, dtype, out, keepdims, initial, mask: where_ }.apply(array, kernel);
    }
    let axis = match axis.0.as_deref() {
        Some([0 | -1]) if array.ndim() == 0 => None,
        _ => match axis.resolve(array.ndim())?[..] {
            [] => None,
            [axis] => Some(axis),
            ref axes => {
                bail!(Value, "`{ufunc}` depends on order, so it cannot fold axes {}", Tuple(axes))
            }
        },
    };
    let steps = |x: Array| axis.map_or_else(|| x.insert_axis(0), |axis| x.move_axis(axis, 0));
    let mask = where_.map(|mask| mask.expand(array.shape()).map(steps)).transpose()?;
    let total = function.fold_in_order(&steps(array.cast(dtype)?), initial, mask)?;
    deliver(axis.filter(|_| keepdims).into_iter().fold(total, |x, axis| x.insert_axis(axis)), out)
}

/// Every intermediate result of [`reduce`] along an axis.
#[op]
pub fn accumulate(
    ufunc: &str,
    array: &Array,
    #[default(0)] axis: Axis,
    #[option] dtype: Option<DType>,
    #[option] out: Option<&Array>,
) -> Result<Array> {
    let function = Function::named(ufunc)?;
    let (axis, dtype) = (one_axis(array, axis)?, function.fold_dtype(array, dtype, out)?);
    deliver(function.scan(array, axis, dtype)?, out)
}

/// A segment with this many elements is worth a kernel of its own.
const LONG_SEGMENT: usize = 512;

/// The results of [`reduce`] for the segments of an axis that run from each of `indices` to the
/// next, and from the last to the end. An index that is not below the next gives its element alone.
#[op]
pub fn reduceat(
    ufunc: &str,
    array: &Array,
    indices: Ints,
    #[default(0)] axis: Axis,
    #[option] dtype: Option<DType>,
    #[option] out: Option<&Array>,
) -> Result<Array> {
    let function = Function::named(ufunc)?;
    let (axis, dtype) = (one_axis(array, axis)?, function.fold_dtype(array, dtype, out)?);
    let extent = array.shape()[axis];
    if let Some(stray) = indices.iter().find(|start| !(0..extent as isize).contains(start)) {
        bail!(Index, "index {stray} is out of bounds for an axis of size {extent}");
    }
    check_room(indices.len(), size_of::<i64>())?;
    let starts: Vec<_> = indices.iter().map(|&start| start as i64).collect();
    let listed = |at: &[i64]| Array::from_slice(at, &[at.len()])?.to_device(array.device());
    if let Some(kernel) = function.kernel(dtype).filter(|&kernel| OnePass::folds(kernel, dtype))
        && array.size() > 0
        && dispatch::needs_no_rules(&[array])
    {
        return deliver(fold_segments(&array.cast(dtype)?, axis, kernel, &listed(&starts)?)?, out);
    }
    // Lists that grow by doubling hold two numbers for each element of a short segment.
    check_room(extent.min(indices.len().saturating_mul(LONG_SEGMENT)), 32)?;
    let layers = |at: &[i64]| array.take(&listed(at)?, axis)?.cast(dtype);

    // Each total starts as its first element, and those of short segments take in the rest together.
    let (totals, mut owners, mut rest) = (layers(&starts)?, Vec::new(), Vec::new());
    for (segment, &start) in starts.iter().enumerate() {
        let end = starts.get(segment + 1).map_or(extent as i64, |&next| next.max(start + 1));
        let count = (end - start) as usize;
        if count > 1 && count * (array.size() / extent) >= LONG_SEGMENT {
            let elements = array.narrow(axis, start as usize, count).cast(dtype)?;
            let total = reduce_with(ufunc, &elements, axis).dtype(dtype).run()?;
            totals.select(axis, segment).assign(total)?;
        } else if array.size() > 0 {
            owners.resize(owners.len() + count - 1, segment as i64);
            rest.extend(start + 1..end);
        }
    }
    update(function, &totals, &Picks::along(axis), &[listed(&owners)?], Some(&layers(&rest)?))?;
    deliver(totals, out)
}

fn fold_segments(x: &Array, axis: usize, function: Binary, starts: &Array) -> Result<Array> {
    let mut shape = Shape::from_slice(x.shape());
    let [blocks, width] = [&shape[..axis], &shape[axis + 1..]].map(|part| part.iter().product());
    let values = x.reshape([blocks, shape[axis], width])?;
    shape[axis] = starts.size();
    dispatch::in_one_pass(OnePass::Segments(function), &[&values, starts], &shape, x.dtype())
}

fn one_axis(array: &Array, axis: Axis) -> Result<usize> {
    ensure!(array.ndim() > 0, Type, "an array without axes has none to run along");
    let shape = Tuple(array.shape());
    ensure!(
        axis.0.is_some() || array.ndim() == 1,
        Value,
        "one axis of shape {shape} must be named"
    );
    array.axis(axis.0.unwrap_or(0))
}

impl Function {
    /// The dtype of the elements and of the totals alike.
    fn fold_dtype(&self, x: &Array, asked: Option<DType>, out: Option<&Array>) -> Result<DType> {
        self.check_is_binary().and(self.check_has_one_result())?;
        let name = self.name();
        if matches!(name, "add" | "multiply") {
            return Ok(accumulator(x, asked, out));
        }
        let given = asked.unwrap_or(x.dtype());
        let result = self.result_dtype(&[given; 2])?;
        let may_differ = asked.is_none() && (self.is_logical() || !result.is_bool());
        ensure!(
            result == given || may_differ,
            Type,
            "`{name}` gives {result}, so it cannot fold {given}"
        );
        Ok(result)
    }

    fn scan(&self, x: &Array, axis: usize, dtype: DType) -> Result<Array> {
        if let Some(kernel) = self.kernel(dtype) {
            return scan(x, kernel, axis, dtype);
        }
        let totals = x.astype(dtype)?;
        for at in (1..x.shape()[axis]).take_while(|_| x.size() > 0) {
            let (before, own) = (totals.select(axis, at - 1), totals.select(axis, at));
            own.assign(self.apply(&[&before, &own])?)?;
        }
        Ok(totals)
    }

    /// Folds the first axis from its start.
    fn fold_in_order(
        &self,
        x: &Array,
        initial: Option<Scalar>,
        mask: Option<Array>,
    ) -> Result<Array> {
        let start =
            |value| Array::from_scalar(value, x.dtype(), x.device())?.expand(&x.shape()[1..]);
        let steps = match (initial.map(start).transpose()?, mask) {
            (Some(start), Some(mask)) => return self.fold_masked(x, start.copy()?, &mask),
            (Some(start), None) => crate::concatenate([&start.insert_axis(0), x], 0)?,
            (None, Some(_)) => bail!(Value, "`where` needs `initial` as well"),
            (None, None) => x.clone(),
        };
        let count = steps.shape()[0];
        ensure!(count > 0, Value, "`{}` has no identity to give for an empty axis", self.name());
        self.scan(&steps, 0, x.dtype())?.select(0, count - 1).copy()
    }

    fn fold_masked(&self, x: &Array, total: Array, mask: &Array) -> Result<Array> {
        for at in (0..x.shape()[0]).take_while(|_| x.size() > 0) {
            let options = [("out", total.clone()), ("where", mask.select(0, at))];
            self.call(
                &[&total, &x.select(0, at)],
                options.map(|(name, x)| (name, Value::Array(x))),
            )?;
        }
        Ok(total)
    }
}
