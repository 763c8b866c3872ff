//! Convolution and its two gradients.
//!
//! The gradient of the images is a few forward convolutions, so there are two kinds of
//! [`Problem`]. [`direct`] finds responses and [`gradient`] finds filters, both by running the
//! register tiles of [`loops`] over [`patches`] of the images. The responses to many filters are
//! [`unfolded`] into matrix products. For wide layers with filters of 3 by 3, [`winograd`] does
//! either job with a quarter of the products.

mod direct;
mod gradient;
mod loops;
mod patches;
mod problem;
mod unfolded;
mod winograd;

use std::array::from_fn;

use arrax_base::{
    DType, Layout, Result, Shape,
    kernel::{Binary, Convolution, Expr, Factor, Reduce, Reduction},
};

use self::problem::{Problem, Walk};
use super::volume::{Buffer, Volume};
use crate::{Operand, reduce::reduce};

/// Runs [`Kernel::Convolution`](arrax_base::kernel::Kernel::Convolution).
///
/// # Safety
///
/// As for [`run`](crate::run).
pub(crate) unsafe fn run(
    spec: Convolution,
    inputs: &[Operand<'_>],
    output: &Operand<'_>,
) -> Result<()> {
    let [first, second, result] = [&inputs[0], &inputs[1], output].map(Volume::of);
    if result.is_empty() {
        return Ok(());
    }
    let channels = result.shape[1];
    let bias = Buffer::zeroed(channels, result.dtype.computed())?;
    if let Some(given) = inputs.get(2) {
        let step = given.layout.strides()[0].wrapping_mul(given.dtype.size() as isize);
        let (shape, steps) = ([1, channels, 1, 1, 1], [0, step, 0, 0, 0]);
        let given = Volume { start: given.first(), dtype: given.dtype, shape, steps };
        // SAFETY: the bias has an element for each channel, as its copy has.
        unsafe { bias.view(0, shape, [0, 1, 0, 0, 0]).copy_from(&given) };
    }
    let only_bias = bias.view(0, result.shape, [0, 1, 0, 0, 0]);
    let (images, filters, responses) = match spec.unknown {
        Factor::Responses => (first, second, result),
        Factor::Images => (result, second, first),
        Factor::Filters => (first, result, second),
    };
    let missing = 5 - output.layout.rank();
    let walks = from_fn(|axis| match axis.checked_sub(missing).map(|axis| spec.axes[axis]) {
        Some(sliding) => Walk {
            origin: -(sliding.pad as isize),
            stride: sliding.stride as usize,
            dilation: sliding.dilation as usize,
            taps: filters.shape[2 + axis],
        },
        None => Walk::POINT,
    });
    let rows = filters.shape[0] / spec.groups;
    let problem = Problem {
        images,
        filters: filters.narrow(0, 0..rows),
        group_step: filters.steps[0].wrapping_mul(rows as isize),
        groups: spec.groups,
        responses,
        bias: bias.at(0),
        walks,
        allows_shortcuts: true,
    };
    // SAFETY: the problem names the operands, for which the caller vouches, and the bias.
    let solve = |problem: &Problem| unsafe {
        match spec.unknown {
            _ if first.is_empty() || second.is_empty() => {
                result.copy_from(&only_bias);
                Ok(false)
            }
            Factor::Responses => respond(problem),
            Factor::Images => transposed(problem, &only_bias),
            Factor::Filters => gradient::run(problem).map(|()| winograd::suits(problem)),
        }
    };
    // Winograd's method spreads an infinity or a NaN to results that do not depend on it.
    // SAFETY: the output has just been filled.
    if solve(&problem)? && !unsafe { is_finite(output) }? {
        solve(&Problem { allows_shortcuts: false, ..problem })?;
    }
    Ok(())
}

/// Whether the sum of a readable operand is finite in `float32`.
unsafe fn is_finite(values: &Operand<'_>) -> Result<bool> {
    let (shape, dtype, mut total) = (values.layout.shape(), DType::Float32, 0_f32);
    let (terms, reduction) = (&Expr::conversion(values.dtype, dtype), Reduction::Fold(Binary::Add));
    let layout = &Layout::contiguous(Shape::from_elem(1, shape.len()));
    let output = Operand { data: (&raw mut total).cast(), dtype, layout };
    // SAFETY: the output is one element, with the rank of the input.
    unsafe { reduce(Reduce { shape, terms, reduction, finish: None }, &[*values], &output) }?;
    Ok(total.is_finite())
}

/// Finds the responses of a valid problem, and says whether by Winograd's method.
unsafe fn respond(problem: &Problem) -> Result<bool> {
    let is_shortcut = winograd::suits(problem);
    let method = match is_shortcut {
        true => winograd::respond,
        false if unfolded::suits(problem) => unfolded::run,
        false => direct::run,
    };
    // SAFETY: the contract is the same.
    unsafe { method(problem) }?;
    Ok(is_shortcut)
}

/// Finds the images of a valid problem, whose bias is that of the images, as [`respond`] does.
///
/// The positions that are a stride apart meet the same taps, so each such phase of the images is a
/// convolution of the responses, without a stride, by those taps in reverse.
unsafe fn transposed(problem: &Problem, only_bias: &Volume) -> Result<bool> {
    let [depths, rows, columns]: [Vec<_>; 3] =
        from_fn(|axis| problem.walks[axis].phases(problem.images.shape[2 + axis]).collect());
    let is_covered = [&depths, &rows, &columns].iter().enumerate().all(|(axis, phases)| {
        phases.iter().map(|phase| phase.count).sum::<usize>() == problem.images.shape[2 + axis]
    });
    if !is_covered {
        // SAFETY: the images are the output.
        unsafe { problem.images.copy_from(only_bias) };
    }
    let (images, responses) = (problem.responses, problem.images);
    let mut whole = Problem { images, filters: problem.filters.swapped(), responses, ..*problem };
    // Transposing all taps at once is much faster than picking out those of each phase.
    let shares_copy = depths.len() * rows.len() * columns.len() > 1;
    // SAFETY: the filters are readable.
    let _copy =
        shares_copy.then(|| unsafe { direct::make_filters_dense(&mut whole) }).transpose()?;
    let mut took_shortcut = false;
    for depth in &depths {
        for row in &rows {
            for column in &columns {
                let mut part = whole;
                for (axis, phase) in [depth, row, column].into_iter().enumerate() {
                    let stride = problem.walks[axis].stride as isize;
                    part.responses =
                        part.responses.stepped(2 + axis, phase.first, phase.count, stride);
                    part.filters = part.filters.stepped(
                        2 + axis,
                        phase.last_tap,
                        phase.walk.taps,
                        -phase.tap_step,
                    );
                    part.walks[axis] = phase.walk;
                }
                // SAFETY: the part names some elements of the same operands.
                took_shortcut |= unsafe { respond(&part)? };
            }
        }
    }
    Ok(took_shortcut)
}
