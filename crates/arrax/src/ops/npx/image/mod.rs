//! Layers and boxes for images, whose axes are the batch, the channels, and one to three of space.

mod boxes;
mod convolution;
mod multibox;
mod pooling;
mod regions;

use arrax_base::{Shape, Tuple};

pub use self::{boxes::*, convolution::*, multibox::*, pooling::*, regions::*};
use crate::{Array, Ints, Result, array::Meta, autodiff::Batch, ensure, error, table::keywords};

keywords! {
    /// The order of the axes of images: the batch `N`, the channels `C`, and those of space.
    pub enum ImageLayout {
        /// Channels, then width.
        Ncw = "NCW",
        /// Channels, then height and width.
        Nchw = "NCHW",
        /// Channels, then depth, height and width.
        Ncdhw = "NCDHW",
        /// Width, then channels.
        Nwc = "NWC",
        /// Height and width, then channels.
        Nhwc = "NHWC",
        /// Depth, height and width, then channels.
        Ndhwc = "NDHWC",
    }
}

/// How the caller's arrays are arranged. Primitives always have the channels as their second axis.
#[derive(Clone, Copy)]
struct Arrangement {
    /// The axes of space.
    rank: usize,
    ends_with_channels: bool,
}

impl Arrangement {
    fn new(data: &Array, layout: Option<ImageLayout>) -> Result<Self> {
        use ImageLayout::*;
        ensure!(
            (3..=5).contains(&data.ndim()),
            Value,
            "expected a batch, channels and 1 to 3 axes of space, not shape {}",
            Tuple(data.shape())
        );
        let rank = data.ndim() - 2;
        let (first, last) = ([Ncw, Nchw, Ncdhw][rank - 1], [Nwc, Nhwc, Ndhwc][rank - 1]);
        let layout = layout.unwrap_or(first);
        ensure!(
            layout == first || layout == last,
            Value,
            "layout {} does not describe shape {}",
            format!("{layout:?}").to_uppercase(),
            Tuple(data.shape())
        );
        Ok(Self { rank, ends_with_channels: layout == last })
    }

    fn to_inner(self, x: Array) -> Array {
        if self.ends_with_channels { x.move_axis(self.rank + 1, 1) } else { x }
    }

    fn to_outer(self, x: Array) -> Array {
        if self.ends_with_channels { x.move_axis(1, self.rank + 1) } else { x }
    }

    /// The result that has `shape` on the inside, and lies in memory as `data` does.
    fn result(self, shape: Shape, data: &Array) -> Frame {
        let like = Frame::like(shape, data.layout());
        Frame { is_interleaved: like.is_interleaved || self.ends_with_channels, ..like }
    }

    /// A number for each axis of space, from an option that gives none, one for all, or each.
    fn each_axis(self, name: &str, given: Option<&Ints>, least: u32) -> Result<[u32; 3]> {
        let Some(given) = given.filter(|given| !given.is_empty()) else { return Ok([least; 3]) };
        ensure!(
            given.len() == 1 || given.len() == self.rank,
            Value,
            "`{name}` is {}, but there are {} axes of space",
            Tuple(given),
            self.rank
        );
        let mut numbers = [least; 3];
        for (number, &value) in numbers[..self.rank].iter_mut().zip(given.iter().cycle()) {
            let value = i32::try_from(value).ok().filter(|&value| value >= least as i32);
            *number = value.map(i32::cast_unsigned).ok_or_else(|| {
                error!(Value, "`{name}` must be from {least} to {}, not {}", i32::MAX, Tuple(given))
            })?;
        }
        Ok(numbers)
    }
}

/// The shape of a primitive's result, and whether its channels are neighbours in memory.
#[derive(Clone)]
struct Frame {
    shape: Shape,
    is_interleaved: bool,
}

impl Frame {
    fn like(shape: Shape, model: &crate::Layout) -> Self {
        let is_interleaved =
            model.shape()[1] > 1 && model.strides()[1] == 1 && !model.is_contiguous();
        Self { shape, is_interleaved }
    }

    /// For the gradient of an array.
    fn of(meta: &Meta) -> Self {
        Self::like(meta.shape().into(), &meta.layout)
    }

    fn meta(&self, model: &Array) -> Result<Meta> {
        let rank = self.shape.len();
        let mut order: Shape = (0..rank).collect();
        order[1..].rotate_left(self.is_interleaved.into());
        Meta::ordered(&self.shape, order.into_iter(), model.dtype(), model.device())
    }

    /// With the members of a batch side by side along an axis.
    fn widened(&self, axis: usize, members: usize) -> Self {
        let mut frame = self.clone();
        frame.shape[axis] = frame.shape[axis].saturating_mul(members);
        frame
    }

    /// Takes the members apart again.
    fn split(&self, joined: &Array, axis: usize, members: usize) -> Result<Array> {
        let mut shape = self.shape.clone();
        shape.insert(axis, members);
        Ok(joined.reshape(shape)?.move_axis(axis, 0))
    }
}

/// The members of an input, side by side along one of its axes.
fn joined(batch: &Batch<'_>, input: usize, axis: usize) -> Result<Array> {
    let mut shape = Shape::from_slice(batch.inputs[input].shape());
    shape[axis] = shape[axis].saturating_mul(batch.size);
    batch.full(input)?.move_axis(0, axis).reshape(shape)
}
