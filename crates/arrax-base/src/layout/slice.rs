use std::ops::{Range, RangeFrom, RangeFull, RangeTo};

use crate::{Result, ensure};

/// Python's `start:stop:step`. Negative bounds count from the end, and all are clipped to the axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slice {
    /// The first index; by default, the end of the axis that the step leads away from.
    pub start: Option<isize>,
    /// The index to stop short of; by default the slice runs off the axis.
    pub stop: Option<isize>,
    /// The distance between indices, which must not be zero.
    pub step: isize,
}

impl Slice {
    /// The whole axis.
    pub const ALL: Self = Self { start: None, stop: None, step: 1 };

    /// The same bounds with another step.
    #[must_use]
    pub const fn step_by(self, step: isize) -> Self {
        Self { step, ..self }
    }

    /// The first index and the number of indices on an axis of `extent`.
    #[inline]
    pub fn resolve(self, extent: usize) -> Result<(usize, usize)> {
        ensure!(self.step != 0, Value, "the step of a slice cannot be zero");
        let extent = extent as isize;
        let (least, greatest) = if self.step > 0 { (0, extent) } else { (-1, extent - 1) };
        let clip = |at: isize| if at < 0 { (at + extent).max(least) } else { at.min(greatest) };
        let (from, to) = if self.step > 0 { (least, greatest) } else { (greatest, least) };
        let (start, stop) = (self.start.map_or(from, clip), self.stop.map_or(to, clip));
        let distance = (stop - start) * self.step.signum();
        if distance <= 0 {
            return Ok((0, 0));
        }
        let (distance, step) = (distance as usize - 1, self.step.unsigned_abs());
        // The usual steps need no division, which is slow beside the rest.
        let steps = if step.is_power_of_two() { distance >> step.ilog2() } else { distance / step };
        Ok((start as usize, steps + 1))
    }
}

impl From<RangeFull> for Slice {
    fn from(_: RangeFull) -> Self {
        Self::ALL
    }
}

macro_rules! slice_from_ranges {
    ($($bound:ty),+) => {$(
        impl From<Range<$bound>> for Slice {
            fn from(range: Range<$bound>) -> Self {
                Self { start: saturate(range.start), stop: saturate(range.end), step: 1 }
            }
        }

        impl From<RangeFrom<$bound>> for Slice {
            fn from(range: RangeFrom<$bound>) -> Self {
                Self { start: saturate(range.start), ..Self::ALL }
            }
        }

        impl From<RangeTo<$bound>> for Slice {
            fn from(range: RangeTo<$bound>) -> Self {
                Self { stop: saturate(range.end), ..Self::ALL }
            }
        }
    )+};
}

slice_from_ranges!(i32, isize, usize);

fn saturate(bound: impl TryInto<isize>) -> Option<isize> {
    Some(bound.try_into().unwrap_or(isize::MAX))
}
