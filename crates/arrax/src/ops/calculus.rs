//! Differences, derivatives and integrals of sampled functions.

use std::f64::consts::TAU;

use arrax_base::{
    Shape, Tuple,
    kernel::{Binary, Reduction},
    layout::broadcast_into,
};

use super::{
    check_cast,
    elementwise::{Formula, Term, map},
    reduce::Over,
};
use crate::{
    Array, Axes, Casting, DType, Operand, Result, Results, Scalar, array::Meta, bail, dispatch,
    ensure, op,
};

/// Each element less the one before it along an axis, `n` times over. Booleans give whether they differ.
///
/// `prepend` and `append` are joined to the array first; a number stands for a whole layer.
///
/// ```
/// # use arrax::prelude::*;
/// assert_eq!(diff(&array![1, 3, 6])?, array![2, 3]);
/// # Ok::<(), arrax::Error>(())
/// ```
#[op]
pub fn diff(
    a: &Array,
    #[option(1_usize)] n: usize,
    #[option(-1_isize)] axis: isize,
    #[option] prepend: Option<&Array>,
    #[option] append: Option<&Array>,
) -> Result<Array> {
    if n == 0 {
        return Ok(a.clone());
    }
    ensure!(a.ndim() > 0, Value, "an array without axes has no differences");
    let (axis, mut x) = (a.axis(axis)?, a.clone());
    if prepend.or(append).is_some() {
        let mut layer = Shape::from_slice(a.shape());
        layer[axis] = 1;
        let parts =
            [prepend, Some(a), append].into_iter().flatten().map(|part| match part.ndim() {
                0 => part.to_device(a.device())?.expand(&layer),
                _ => part.to_device(a.device()),
            });
        x = crate::concatenate(parts.collect::<Result<Vec<_>>>()?, axis)?;
    }
    for _ in 0..n.min(x.shape()[axis].max(1)) {
        let [earlier, later] = x.neighbours(axis);
        x = if x.dtype().is_bool() { later ^ earlier } else { later - earlier }?;
    }
    Ok(x)
}

/// The differences of the flattened array, with `to_begin` before them and `to_end` after.
#[op]
pub fn ediff1d(
    ary: &Array,
    #[option] to_end: Option<&Array>,
    #[option] to_begin: Option<&Array>,
) -> Result<Array> {
    let [earlier, later] = ary.ravel()?.neighbours(0);
    let differences = (later - earlier)?;
    if to_begin.or(to_end).is_none() {
        return Ok(differences);
    }
    let parts = [to_begin, Some(&differences), to_end].into_iter().flatten().map(|part| {
        check_cast("an end", part.dtype(), ary.dtype(), Casting::SameKind)?;
        part.cast(ary.dtype())?.to_device(ary.device())
    });
    crate::concatenate(parts.collect::<Result<Vec<_>>>()?, ..)
}

/// The derivative of sampled values along some axes, or all: one array for each, if there are several.
///
/// `varargs` has, for each axis, the spacing or the coordinates of the samples; one spacing serves
/// for all, and the default is 1. Interior points get the slope of the parabola through their
/// neighbours, and the ends that of a line, or of a parabola if `edge_order` is 2.
#[op]
pub fn gradient(
    f: &Array,
    #[variadic] varargs: Vec<Array>,
    #[option] axis: Axes,
    #[option(1_usize)] edge_order: usize,
) -> Result<Results> {
    let axes = axis.resolve(f.ndim())?;
    ensure!(!f.dtype().is_bool(), Type, "booleans have no derivative");
    ensure!(matches!(edge_order, 1 | 2), Value, "`edge_order` must be 1 or 2, not {edge_order}");
    let spacings = match &varargs[..] {
        [] => vec![Array::from_scalar(1.into(), DType::Float64, f.device())?; axes.len()],
        [step] if step.ndim() == 0 => vec![step.clone(); axes.len()],
        each if each.len() == axes.len() => varargs,
        other => bail!(Type, "{} spacings do not fit {} axes", other.len(), axes.len()),
    };
    let along = |(&axis, spacing): (&usize, &Array)| derivative(f, axis, spacing, edge_order);
    let all = axes.iter().zip(&spacings).map(along).collect::<Result<Vec<_>>>()?;
    Ok(Results { first: all.first().unwrap_or(f).clone(), all: (all.len() != 1).then_some(all) })
}

fn derivative(f: &Array, axis: usize, spacing: &Array, edge_order: usize) -> Result<Array> {
    let (count, dtype) = (f.shape()[axis], f.dtype().quotient());
    ensure!(
        count > edge_order,
        Value,
        "{count} samples are too few for edges of order {edge_order}"
    );
    let steps = steps_between(spacing, count)?.to_device(f.device())?;
    let is_even = steps.ndim() == 0;
    let steps = if is_even { steps } else { steps.along(axis, f.ndim()) };
    let result = Array::uninit(Meta::like(&[f], f.shape(), dtype, f.device())?)?;

    // Fills `len` samples from `target` on, each from `width` neighbours that begin at `start`.
    let fill = |target, start: usize, width: usize, len, slope: &Stencil| {
        let values: Vec<_> = (0..width).map(|at| f.narrow(axis, start + at, len)).collect();
        let step = |at| if is_even { steps.clone() } else { steps.narrow(axis, start + at, len) };
        let (widths, target): (Vec<_>, _) =
            ((0..width - 1).map(step).collect(), result.narrow(axis, target, len));
        let formula = Formula::default();
        let terms: Vec<_> = values
            .iter()
            .chain(&widths)
            .map(|x| formula.stored(x).cast(dtype.computed()))
            .collect();
        formula.evaluate_into(slope(&terms[..width], &terms[width..]), &target)
    };
    let line: &Stencil = &|y, h| (y[1] - y[0]) / h[0];
    let (first, last): (&Stencil, &Stencil) = match edge_order {
        1 => (line, line),
        _ => (&|y, h| parabola(y, h, -h[0]), &|y, h| parabola(y, h, h[0] + h[1] * 2)),
    };
    let interior: &Stencil = match is_even {
        true => &|y, h| (y[2] - y[0]) / (h[0] * 2),
        false => &|y, h| parabola(y, h, h[0]),
    };
    fill(0, 0, edge_order + 1, 1, first)?;
    if count > 2 {
        fill(1, 0, 3, count - 2, interior)?;
    }
    fill(count - 1, count - 1 - edge_order, edge_order + 1, 1, last)?;
    Ok(result)
}

/// A slope from some neighbouring values and the steps between them.
type Stencil = dyn for<'e> Fn(&[Term<'e>], &[Term<'e>]) -> Term<'e>;

/// The slope of the parabola through three samples, at `reach / 2` past the middle of the first two.
fn parabola<'e>(y: &[Term<'e>], h: &[Term<'e>], reach: Term<'e>) -> Term<'e> {
    let (first, second) = ((y[1] - y[0]) / h[0], (y[2] - y[1]) / h[1]);
    first + (second - first) * (reach / (h[0] + h[1]))
}

/// The steps between `count` samples, or just one if they are all the same.
fn steps_between(spacing: &Array, count: usize) -> Result<Array> {
    if spacing.ndim() == 0 {
        return Ok(spacing.clone());
    }
    let shape = spacing.shape();
    ensure!(
        shape == [count],
        Value,
        "coordinates of shape {} do not fit {count} samples",
        Tuple(shape)
    );
    let steps = diff(&spacing.cast(spacing.dtype().quotient())?)?;
    // An even stencil leaves the centre out, so a NaN there does no harm. It would hide how the
    // result depends on single coordinates, though.
    let may_merge = !dispatch::is_transformed(&[&steps]) && steps.all_members().is_some();
    let first = steps.select(0, 0);
    Ok(if may_merge && !crate::not_equal(&steps, &first)?.any(..)?.item::<bool>()? {
        first
    } else {
        steps
    })
}

/// The integral along an axis of the straight lines between samples `y`.
///
/// The samples lie at `x`, which is a vector or broadcasts with `y`, or else `dx` apart.
#[op]
pub fn trapezoid(
    y: &Array,
    #[option] x: Option<&Array>,
    #[option(1.0)] dx: Operand<'_>,
    #[option(-1_isize)] axis: isize,
) -> Result<Array> {
    let own = y.axis(axis)?;
    let [earlier, later] = y.neighbours(own);
    let widths = match x {
        Some(x) if x.ndim() == 1 => diff(x)?.along(own, y.ndim()).into(),
        Some(x) => diff_with(x).axis(axis).run()?.into(),
        None => dx,
    };
    let dtype = Operand::common_dtype(&[y.into(), (&widths).into()]).quotient();
    let mut shape = Shape::from_slice(later.shape());
    broadcast_into(&mut shape, widths.shape())?;
    let later = later.expand(&shape)?;
    let formula = Formula::default();
    let heights = formula.stored(&earlier).cast(dtype) + formula.stored(&later).cast(dtype);
    let (areas, sum) = (formula.operand(&widths, dtype)? * heights, Reduction::Fold(Binary::Add));
    Over::new(&later, &axis.into(), false)?
        .reduce(&formula, areas, sum, Some(0.into()), &|total| (total * 0.5).stored_as(dtype))
        .map(Array::into_scalar)
}

/// Adds multiples of `period` along an axis, so that no step is longer than half of it.
///
/// Steps shorter than `discont` are left alone. Integers stay integers if `period` is one.
#[op]
pub fn unwrap(
    p: &Array,
    #[option] discont: Option<f64>,
    #[option(-1_isize)] axis: isize,
    #[option(TAU)] period: Scalar,
) -> Result<Array> {
    let dtype = period.promote(p.dtype());
    ensure!(!dtype.is_complex(), Type, "phases must be real, not {dtype}");
    period.check_fits(dtype)?;
    let steps = diff_with(&p.detach()).axis(axis).run()?;
    let discont = discont.unwrap_or(period.to_f64() / 2.0);
    let corrections = map([&steps], dtype, |[step]| {
        let is_short = step.cast(dtype.quotient()).abs().lt(discont);
        let step = step.cast(if dtype.is_inexact() { dtype } else { DType::Int64 });
        let whole = step.constant(period);
        let half =
            if dtype.is_inexact() { whole * 0.5 } else { whole.binary(Binary::FloorDivide, 2) };
        let wrapped = (step + half).binary(Binary::Remainder, whole) - half;
        // A step of exactly half a period keeps its direction.
        let is_half_up = wrapped.eq(-half) & step.gt(0) & (half * 2).eq(whole);
        (wrapped.unless(is_half_up, half) - step).unless(is_short, 0)
    })?;
    let (axis, result) = (p.axis(axis)?, p.astype(dtype)?);
    let [_, later] = result.neighbours(axis);
    later.add_assign(corrections.cumsum_with(axis).dtype(dtype).run()?)?;
    Ok(result)
}
