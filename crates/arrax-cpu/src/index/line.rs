//! Follows one run of indices to single elements, checking each index as it goes.

use super::transfer::with_width;
use crate::Operand;

/// Acts on each pick of a line in order, and tells whether all its indices were in range.
pub(super) type LineLoop = unsafe fn(&Line) -> bool;

/// Addresses that advance by so many bytes from each pick to the next.
#[derive(Clone, Copy)]
pub(super) struct Steps(pub(super) *mut u8, pub(super) isize);

impl Steps {
    #[inline(always)]
    fn at(self, pick: usize) -> *mut u8 {
        self.0.wrapping_offset(pick as isize * self.1)
    }
}

/// Picks along which a single index array varies.
#[derive(Clone, Copy)]
pub(super) struct Line {
    /// Where index 0 would lead.
    pub(super) indexed: Steps,
    pub(super) listed: Steps,
    pub(super) indices: Steps,
    pub(super) len: usize,
    /// The extent and the byte stride of the indexed axis.
    pub(super) axis: (i64, isize),
}

impl Line {
    /// The loop that copies elements of so many bytes, if there is one.
    pub(super) fn copier(reads: bool, bytes: usize) -> Option<LineLoop> {
        matches!(bytes, 1 | 2 | 4 | 8 | 16).then(
            || with_width!(bytes, N => if reads { read::<N> as LineLoop } else { write::<N> }),
        )
    }

    /// The one line that a vector of indices makes in a vector, which needs no planning.
    #[inline]
    pub(super) fn of_vectors(
        indexed: Operand<'_>,
        indices: Operand<'_>,
        listed: Operand<'_>,
    ) -> Option<Self> {
        let (&[extent], &[len]) = (indexed.layout.shape(), indices.layout.shape()) else {
            return None;
        };
        let steps = |operand: Operand<'_>| {
            let stride = operand.layout.broadcast_stride(1, 0);
            Steps(operand.first(), stride.wrapping_mul(operand.dtype.size() as isize))
        };
        let Steps(first, stride) = steps(indexed);
        let (listed, indices, axis) = (steps(listed), steps(indices), (extent as i64, stride));
        Some(Self { indexed: Steps(first, 0), listed, indices, len, axis })
    }

    /// Visits each pick's indexed and listed element, which have `width` bytes, until an index is
    /// bad. The loop is short enough that the processor overlaps its cache misses unaided.
    ///
    /// # Safety
    ///
    /// The indices must be readable.
    #[inline(always)]
    pub(super) unsafe fn for_each(self, width: usize, visit: impl Fn(*mut u8, *mut u8)) -> bool {
        let Self { indexed, listed, indices, len, axis: (extent, stride) } = self;
        // SAFETY: only picks of the line are passed.
        let index = |indices: Steps, pick| unsafe { indices.at(pick).cast::<i64>().read() };
        if indices.1 == 0 && len > 0 {
            let index = index(indices, 0);
            return self.follow(0, |_| index, visit);
        }
        // The commonest strides are constants here, until an index is negative.
        let plain = |listed: Steps| {
            for pick in 0..len {
                let index = index(Steps(indices.0, 8), pick) as usize;
                if index >= extent as usize {
                    return pick;
                }
                visit(indexed.0.wrapping_add(index * width), listed.at(pick));
            }
            len
        };
        let done = match (indexed.1, indices.1) == (0, 8) && stride == width as isize {
            true if listed.1 == width as isize => plain(Steps(listed.0, width as isize)),
            true => plain(listed),
            false => 0,
        };
        self.follow(done, |pick| index(indices, pick), visit)
    }

    #[inline(always)]
    fn follow(
        self,
        first: usize,
        index: impl Fn(usize) -> i64,
        visit: impl Fn(*mut u8, *mut u8),
    ) -> bool {
        let (extent, stride) = self.axis;
        for pick in first..self.len {
            // Adding the extent to a negative index in range wraps it round to the lesser number.
            let index = index(pick) as u64;
            let index = index.min(index.wrapping_add(extent as u64));
            if index >= extent as u64 {
                return false;
            }
            visit(
                self.indexed.at(pick).wrapping_offset(index as isize * stride),
                self.listed.at(pick),
            );
        }
        true
    }
}

unsafe fn read<const N: usize>(line: &Line) -> bool {
    // SAFETY: the caller vouches for the line, whose elements have `N` bytes.
    unsafe { line.for_each(N, |indexed, listed| listed.copy_from_nonoverlapping(indexed, N)) }
}

unsafe fn write<const N: usize>(line: &Line) -> bool {
    // SAFETY: the caller vouches for the line, whose elements have `N` bytes.
    unsafe { line.for_each(N, |indexed, listed| indexed.copy_from_nonoverlapping(listed, N)) }
}
