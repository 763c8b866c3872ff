//! Kernels that slide a window, with one thread for each element of the output.

use arrax_base::{
    DType, Layout, Result,
    kernel::{Convolution, Divisor, Pool, Pooling, Sliding, Window},
};

use crate::{
    Operand,
    operand::type_name,
    session::{Session, Words},
    space::{Column, Walk, memory_order},
};

/// The axes of `Images` in `window.cuh`.
const RANK: usize = 5;
/// The room for axes in its `Pixels`.
const CAPACITY: usize = 8;

/// An image operand with three axes of space.
fn solid(images: &Operand) -> Operand {
    images.view(|layout| (layout.rank()..RANK).fold(layout, |it, _| it.insert_axis(2, 1, 0)))
}

/// The entries for those three axes.
fn solid_axes<T: Copy>(images: &Operand, axes: [T; 3], still: T) -> [T; 3] {
    let missing = RANK - images.layout.rank();
    std::array::from_fn(|axis| axis.checked_sub(missing).map_or(still, |own| axes[own]))
}

/// A `Pixels` and some `Images`, with the blocks that they take.
fn start(output: &Operand, inputs: &[&Operand]) -> (Words, usize) {
    let (output, mut words) = (solid(output), Words::default());
    let indices = (0..RANK).map(|axis| Column::index(axis, RANK));
    let columns: Vec<_> = [Column::of(&output, RANK)].into_iter().chain(indices).collect();
    let walk = Walk::new(output.shape(), memory_order(&columns[0]), &columns);
    let blocks = walk.write_elements(&mut words, CAPACITY, &columns);
    for input in inputs.iter().map(|input| solid(input)) {
        words.push(input.first()).extend(input.shape().iter().copied());
        words.extend((0..RANK).map(|axis| input.stride(axis)));
    }
    (words, blocks)
}

pub(super) fn pool(
    session: &mut Session,
    pooling: Pooling,
    inputs: &[Operand],
    output: &Operand,
) -> Result<()> {
    let (first, last) = (&inputs[0], &inputs[inputs.len() - 1]);
    let images = solid(if matches!(pooling.function, Pool::Spread(_)) { output } else { first });
    let axes = solid_axes(output, pooling.axes, Window { size: 1, stride: 1, pad: 0 });
    let launch = |session: &mut Session, function, read: [&Operand; 2], output, divisor| {
        let (mut words, blocks) = start(output, &read);
        for (axis, &extent) in axes.iter().zip(&images.shape()[2..]) {
            words.push(axis.size).push(axis.pad).push(extent).divisor(axis.stride as usize);
        }
        let name = format_args!("Pooling<{}, Pool::{function}>", type_name(first.dtype));
        let divide =
            [Divisor::One, Divisor::Inside, Divisor::Padded].iter().position(|&it| it == divisor);
        session.launch(name, words.push(divide.unwrap_or(0)), blocks)
    };
    match pooling.function {
        Pool::Max => launch(session, "Max", [first, last], output, Divisor::One),
        Pool::FromPeaks => launch(session, "FromPeaks", [first, last], output, Divisor::One),
        Pool::Sum(divisor) => launch(session, "Sum", [first, last], output, divisor),
        Pool::Spread(divisor) => launch(session, "Spread", [first, last], output, divisor),
        Pool::ToPeaks if last.layout.size() == 0 => super::fill_with_zeros(session, output),
        Pool::ToPeaks => {
            let layout = Layout::dense(last.shape().into(), first.layout.axis_order().into_iter());
            let peaks = session.temporary(layout, DType::Int64)?;
            launch(session, "Peaks", [first, first], &peaks, Divisor::One)?;
            launch(session, "ToPeaks", [last, &peaks], output, Divisor::One)
        }
    }
}

/// The `factors` are the images, the filters and the responses, of which one is the output.
pub(super) fn convolve(
    session: &mut Session,
    convolution: Convolution,
    factors: [&Operand; 3],
    output: &Operand,
) -> Result<()> {
    let (mut words, blocks) = start(output, &factors);
    for axis in solid_axes(output, convolution.axes, Sliding { stride: 1, dilation: 1, pad: 0 }) {
        words.extend([axis.stride, axis.dilation, axis.pad]);
    }
    let (dtype, unknown) = (type_name(output.dtype), convolution.unknown);
    let name = format_args!("Convolution<{dtype}, Factor::{unknown:?}>");
    session.launch(name, words.push(convolution.groups), blocks)
}

pub(super) fn correlate(
    session: &mut Session,
    lead: isize,
    inputs: &[Operand],
    output: &Operand,
) -> Result<()> {
    let (shape, rank) = (output.shape(), output.layout.rank());
    let lanes = |input| Column::of(input, rank).fixed_along(rank - 1);
    let (signal, taps) = (lanes(&inputs[0]), lanes(&inputs[1]));
    let columns = [Column::of(output, rank), signal, taps, Column::index(rank - 1, rank)];
    let (walk, mut words) = (Walk::new(shape, 0..rank, &columns), Words::default());
    let blocks = walk.write_elements(&mut words, walk.capacity(), &columns);
    for input in &inputs[..2] {
        words.push(input.shape()[rank - 1]).push(input.stride(rank - 1));
    }
    let name = format_args!("Correlate<{}, {}>", type_name(output.dtype), walk.capacity());
    session.launch(name, words.push(lead), blocks)
}
