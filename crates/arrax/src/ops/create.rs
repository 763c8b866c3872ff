//! New arrays from a shape and a rule.

use arrax_base::{Shape, layout::broadcast_into};

use super::elementwise::Formula;
use crate::{
    Array, DType, Data, Device, Ints, Offset, Operand, Order, Result, Results, Scalar,
    array::{Meta, normalize_axis},
    ensure, op,
};

/// Checks the arguments that describe a new array, which is `float64` by default.
fn describe(
    shape: &Ints,
    dtype: Option<DType>,
    order: Order,
    device: Option<Device>,
) -> Result<Meta> {
    ensure!(matches!(order, Order::C | Order::F), Value, "the order must be C or F, not {order:?}");
    let axes = order.axes(shape.len(), &[]).into_iter();
    Meta::ordered(
        &shape.to_shape()?,
        axes,
        dtype.unwrap_or(DType::Float64),
        device.unwrap_or_default(),
    )
}

/// As [`describe`], with a model for all that is not given.
fn describe_like(
    model: &Array,
    dtype: Option<DType>,
    order: Order,
    shape: Option<Ints>,
    device: Option<Device>,
) -> Result<Meta> {
    let shape = shape.map_or_else(|| Ok(model.shape().into()), |shape| shape.to_shape())?;
    let order = if order == Order::K && shape.len() != model.ndim() { Order::C } else { order };
    let axes = order.axes(shape.len(), &[model]).into_iter();
    Meta::ordered(&shape, axes, dtype.unwrap_or(model.dtype()), device.unwrap_or(model.device()))
}

fn filled(meta: Meta, values: &Data<'_>) -> Result<Array> {
    let array = Array::uninit(meta)?;
    match values {
        Data::Operand(Operand::Scalar(value)) => array.fill(*value)?,
        other => array.assign(other.to_array(Some(array.dtype()))?.to_device(array.device())?)?,
    }
    Ok(array)
}

/// Defines the creation functions that differ only in what they put in the array.
macro_rules! constant_arrays {
    ($($name:ident, $like:ident: $contents:literal => $make:expr;)+) => {$(
        #[doc = concat!(" A new array ", $contents, ", `float64` by default.")]
        #[op]
        pub fn $name(
            shape: Ints,
            #[default] dtype: Option<DType>,
            #[option(Order::C)] order: Order,
            #[option] device: Option<Device>,
        ) -> Result<Array> {
            describe(&shape, dtype, order, device).and_then($make)
        }

        #[doc = concat!(" A new array ", $contents, ", like `a` in all that is not given.")]
        #[op]
        pub fn $like(
            a: &Array,
            #[option] dtype: Option<DType>,
            #[option(Order::K)] order: Order,
            #[option] shape: Option<Ints>,
            #[option] device: Option<Device>,
        ) -> Result<Array> {
            describe_like(a, dtype, order, shape, device).and_then($make)
        }
    )+};
}

constant_arrays! {
    // Zeros, since memory that was never written may not be read, and may hold others' data.
    empty, empty_like: "whose elements are unspecified" => Array::zeroed;
    zeros, zeros_like: "of zeros" => Array::zeroed;
    ones, ones_like: "of ones" => |meta| filled(meta, &1.into());
}

/// A new array filled with a value, or with an array that broadcasts, whose dtype is the default.
#[op]
pub fn full(
    shape: Ints,
    fill_value: Data<'_>,
    #[default] dtype: Option<DType>,
    #[option(Order::C)] order: Order,
    #[option] device: Option<Device>,
) -> Result<Array> {
    let values = fill_value.to_array(dtype)?;
    let meta =
        describe(&shape, dtype.or(Some(values.dtype())), order, device.or(Some(values.device())))?;
    filled(meta, &values.into())
}

/// A new array filled with a value, like `a` in all that is not given.
#[op]
pub fn full_like(
    a: &Array,
    fill_value: Data<'_>,
    #[option] dtype: Option<DType>,
    #[option(Order::K)] order: Order,
    #[option] shape: Option<Ints>,
    #[option] device: Option<Device>,
) -> Result<Array> {
    filled(describe_like(a, dtype, order, shape, device)?, &fill_value)
}

/// An `N` by `M` matrix with ones on the diagonal that lies `k` above the main one.
#[op]
pub fn eye(
    N: usize,
    #[option] M: Option<usize>,
    #[option(0_isize)] k: Offset,
    #[default] dtype: Option<DType>,
    #[option(Order::C)] order: Order,
    #[option] device: Option<Device>,
) -> Result<Array> {
    let matrix = Array::zeroed(describe(&[N, M.unwrap_or(N)].into(), dtype, order, device)?)?;
    matrix.diagonal_view(k.0, 0, 1).fill(1)?;
    Ok(matrix)
}

/// The `n` by `n` identity matrix.
#[op]
pub fn identity(
    n: usize,
    #[default] dtype: Option<DType>,
    #[option] device: Option<Device>,
) -> Result<Array> {
    eye_with(n, dtype).maybe_device(device).run()
}

/// The numbers from `start` up to but without `stop`, `step` apart. One argument is the `stop`.
///
/// ```
/// # use arrax::prelude::*;
/// assert_eq!(arange(3)?, array![0_i64, 1, 2]);
/// assert_eq!(arange_with(1).stop(2).step(0.5).run()?, array![1.0, 1.5]);
/// # Ok::<(), arrax::Error>(())
/// ```
#[op]
pub fn arange(
    #[default(0)] start: Scalar,
    #[option] stop: Option<Scalar>,
    #[option] step: Option<Scalar>,
    #[option] dtype: Option<DType>,
    #[option] device: Option<Device>,
) -> Result<Array> {
    let (start, stop) = stop.map_or((0.into(), start), |stop| (start, stop));
    let step = step.unwrap_or(1.into());
    let natural =
        [start, stop, step].map(Scalar::dtype).into_iter().fold(DType::Int64, DType::promote);
    ensure!(!natural.is_complex(), Type, "the range from {start} to {stop} by {step} is not real");
    ensure!(step.is_nonzero(), ZeroDivision, "the step cannot be zero");
    let (count, second) = match (start, stop, step) {
        (Scalar::Int(start), Scalar::Int(stop), Scalar::Int(step)) => {
            let distance = stop.saturating_sub(start).saturating_mul(step.signum()).max(0);
            (
                distance.unsigned_abs().div_ceil(step.unsigned_abs()),
                Scalar::Int(start.saturating_add(step)),
            )
        }
        _ => {
            let (distance, stride) = (stop.to_f64() - start.to_f64(), step.to_f64());
            let steps = (distance / stride).ceil();
            ensure!(
                !steps.is_nan(),
                Value,
                "the range from {start} to {stop} by {step} has no length"
            );
            let has_first = distance * stride.signum() > 0.0;
            ((steps as u128).max(has_first.into()), Scalar::Float(start.to_f64() + stride))
        }
    };
    ensure!(
        count <= isize::MAX as u128,
        Value,
        "the range from {start} to {stop} by {step} is too long"
    );
    let dtype = dtype.unwrap_or(natural);
    ensure!(
        !dtype.is_bool() || count <= 2,
        Type,
        "a boolean range has 2 elements at most, not {count}"
    );
    [start, second][..count.min(2) as usize]
        .iter()
        .try_for_each(|value| value.check_fits(dtype))?;

    // As in NumPy, the step is the distance between the first two elements once they are rounded.
    let formula = Formula::default();
    let working = if dtype.is_inexact() { dtype } else { DType::Int64 };
    let (first, second) = (formula.constant(start, working), formula.constant(second, working));
    let index = formula.index(0);
    let offsets = match index.stored_as(first.dtype()) {
        _ if count <= 1 => first,
        index if (start.to_f64(), step.to_f64()) == (0.0, 1.0) => index,
        index => index * (second - first) + first,
    };
    formula.evaluate_over(offsets.stored_as(dtype), &[count as usize], device.unwrap_or_default())
}

/// The `int64` positions below `count`.
pub(crate) fn positions(count: usize, device: Device) -> Result<Array> {
    let formula = Formula::default();
    formula.evaluate_over(formula.index(0), &[count], device)
}

/// `num` evenly spaced numbers from `start` to `stop`, along a new `axis` if those are arrays.
///
/// Without `endpoint`, `stop` is left out. `retstep` asks for the spacing as a second result.
#[op]
pub fn linspace(
    start: Operand<'_>,
    stop: Operand<'_>,
    #[default(50_usize)] num: usize,
    #[option(true)] endpoint: bool,
    #[option(false)] retstep: bool,
    #[option] dtype: Option<DType>,
    #[option(0_isize)] axis: isize,
    #[option] device: Option<Device>,
) -> Result<Results> {
    let ends = [start, stop];
    let working = Operand::common_dtype(&ends).quotient();
    let device = device.unwrap_or(Operand::common_device(&ends));
    let start = ends[0].to_array(working, device)?.to_device(device)?;
    let stop = ends[1].to_array(working, device)?.to_device(device)?;
    let mut shape = Shape::from_slice(start.shape());
    broadcast_into(&mut shape, stop.shape())?;
    let (rank, intervals) = (shape.len(), num.saturating_sub(endpoint.into()));
    shape.insert(0, num);

    let formula = Formula::default();
    let (first, last, index) = (formula.input(&start), formula.input(&stop), formula.index(rank));
    let (steps, distance) = (index.stored_as(first.dtype()), last - first);
    let step = distance / intervals.max(1);
    // A step that underflows is avoided by dividing last.
    let mut values = (steps * step).unless(step.eq(0), steps / intervals.max(1) * distance) + first;
    if endpoint && num > 1 {
        values = values.unless(index.eq(intervals), last);
    }
    let dtype = dtype.unwrap_or(working);
    let values = if dtype.is_integer() { values.real().floor() } else { values };
    let values = formula.evaluate_over(values.stored_as(dtype), &shape, device)?;
    let values = values.move_axis(0, normalize_axis(axis, rank + 1)?);

    let divisor = if intervals == 0 { f64::NAN } else { intervals as f64 };
    let step = retstep.then(|| (&stop - &start)? / divisor).transpose()?;
    Ok(Results::new(values, [step]))
}

/// The index along each axis of a grid, stacked along a new first axis.
///
/// With `sparse` there is one array for each axis, with extent 1 along the others.
#[op]
pub fn indices(
    dimensions: Ints,
    #[default] dtype: Option<DType>,
    #[option(false)] sparse: bool,
    #[option] device: Option<Device>,
) -> Result<Results> {
    let (shape, dtype) = (dimensions.to_shape()?, dtype.unwrap_or(DType::Int64));
    let (rank, device) = (shape.len(), device.unwrap_or_default());
    let stacked_shape: Shape = [rank].into_iter().chain(shape.iter().copied()).collect();
    let along = |axis: usize| Ok(positions(shape[axis], device)?.cast(dtype)?.along(axis, rank));
    if sparse && rank > 0 {
        let all = (0..rank).map(along).collect::<Result<Vec<_>>>()?;
        return Ok(Results { first: all[0].clone(), all: Some(all) });
    }
    let stacked = Array::uninit(Meta::new(&stacked_shape, dtype, device)?)?;
    if stacked.size() > 0 {
        (0..rank).try_for_each(|axis| stacked.select(0, axis).assign(along(axis)?))?;
    }
    Ok(Results { first: stacked, all: sparse.then(Vec::new) })
}
