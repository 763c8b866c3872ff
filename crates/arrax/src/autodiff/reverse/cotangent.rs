//! Summing the gradients that reach one output of a node.

use arrax_base::Layout;

use super::Gradient;
use crate::{
    Array, DType, Result,
    array::{Meta, reserve},
    autodiff::companion,
    dispatch::Write,
    ops::index::{Picks, scatter_add},
};

/// The sum so far.
#[derive(Default)]
pub(super) enum Cotangent {
    #[default]
    Zero,
    /// An array that others may hold too.
    Shared(Array),
    /// A companion that only this pass holds, so that a region's gradient costs only the region.
    Owned(Array),
}

impl Cotangent {
    pub fn into_array(self) -> Option<Array> {
        match self {
            Self::Zero => None,
            Self::Shared(array) | Self::Owned(array) => Some(array),
        }
    }

    /// The sum as a companion that may be written to.
    pub fn buffer(&mut self, frame: &Meta) -> Result<Array> {
        let buffer = match self {
            Self::Zero => companion::zeros(frame)?,
            Self::Shared(array) => companion::copy(frame, array)?,
            Self::Owned(buffer) => return Ok(buffer.clone()),
        };
        *self = Self::Owned(buffer.clone());
        Ok(buffer)
    }

    /// Adds the gradient of a region of the frame, or of all of it.
    pub fn add(&mut self, frame: &Meta, region: Option<&Meta>, gradient: Gradient) -> Result<()> {
        let read = region.unwrap_or(frame);
        match gradient {
            Gradient::Zero => Ok(()),
            Gradient::Dense(gradient) => match region {
                None => self.add_whole(frame, conform(&gradient, frame.shape(), frame.dtype)?),
                Some(region) => self.add_region(frame, region, &gradient),
            },
            Gradient::Scattered { picks, values, indices } if read.layout.may_repeat_elements() => {
                let dense = Array::zeroed(Meta::new(read.shape(), read.dtype, read.device)?)?;
                scatter_add(&dense, &picks, &values, &indices)?;
                self.add(frame, region, dense.into())
            }
            Gradient::Scattered { picks, values, indices } => scatter_add(
                &companion::part(&self.buffer(frame)?, frame, read),
                &picks,
                &values,
                &indices,
            ),
        }
    }

    fn add_whole(&mut self, frame: &Meta, gradient: Array) -> Result<()> {
        *self = match self {
            Self::Zero => Self::Shared(gradient),
            Self::Owned(buffer) => return buffer.add_assign(&gradient),
            Self::Shared(sum) => match (&*sum + &gradient)? {
                sum if companion::fits(frame, &sum) => Self::Owned(sum),
                sum => Self::Shared(sum),
            },
        };
        Ok(())
    }

    fn add_region(&mut self, frame: &Meta, region: &Meta, gradient: &Array) -> Result<()> {
        let gradient = conform(gradient, region.shape(), region.dtype)?;
        let region = &Meta { layout: region.layout.clone().without_repeats(), ..*region };
        let gradient = conform(&gradient, region.shape(), region.dtype)?;
        if covers(region, frame) && companion::fits(region, &gradient) && region.layout.size() > 0 {
            // A reshape or a transpose is undone by looking at the same memory as the frame does.
            let offset =
                gradient.layout().offset() + frame.layout.offset() - region.layout.offset();
            return self.add_whole(frame, gradient.view(frame.layout.clone().with_offset(offset)));
        }
        let part = companion::part(&self.buffer(frame)?, frame, region);
        if part.is_writable() {
            part.add_assign(&gradient)
        } else {
            add_to_overlapping(&part, &gradient)
        }
    }
}

/// Whether a region that repeats no element is all of its frame.
pub(super) fn covers(region: &Meta, frame: &Meta) -> bool {
    region.dtype == frame.dtype
        && region.layout.size() == frame.layout.size()
        && companion::is_dense(&region.layout)
        && companion::is_dense(&frame.layout)
}

/// Adds to a view such as sliding windows, in which several indices name one element.
fn add_to_overlapping(part: &Array, gradient: &Array) -> Result<()> {
    let span = part.layout().span();
    let mut positions = reserve(part.size())?;
    positions.extend(part.layout().positions().map(|at| (at - span.start) as i64));
    let positions = Array::from_slice(&positions, part.shape())?.to_device(part.device())?;
    let flat = Layout::contiguous([span.len()][..].into()).with_offset(span.start);
    Write::ScatterAdd(Picks::along(0))
        .apply(&part.view_as(flat, part.dtype(), true), &[gradient, &positions])
}

/// Undoes broadcasting and casting: sums down to `shape`, and converts to `dtype`.
pub(super) fn conform(gradient: &Array, shape: &[usize], dtype: DType) -> Result<Array> {
    if gradient.shape() == shape {
        return gradient.cast(dtype);
    }
    let mut full = gradient.shape().into();
    arrax_base::layout::broadcast_into(&mut full, shape)?;
    let added = full.len() - shape.len();
    let is_summed = |&axis: &usize| axis < added || shape[axis - added] != full[axis];
    let axes: Vec<_> = (0..full.len()).filter(is_summed).collect();
    gradient.expand(&full)?.sum(&axes[..])?.reshape(shape)?.cast(dtype)
}
