//! One strided line of an operand, and the passes that turn it into keys and back.

use std::mem::MaybeUninit;

use super::{
    CHUNK,
    key::{Bounds, Key},
};
use crate::{isa::vectorized, pool};

/// Evenly spaced elements.
#[derive(Clone, Copy)]
pub(super) struct Lane<T> {
    pub(super) first: *mut T,
    pub(super) stride: isize,
    pub(super) len: usize,
}

// SAFETY: a lane only describes memory. Every access through it is unsafe by itself.
unsafe impl<T> Send for Lane<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Lane<T> {}

impl<T: Copy> Lane<T> {
    pub(super) fn over(slice: &mut [MaybeUninit<T>]) -> Self {
        Self { first: slice.as_mut_ptr().cast(), stride: 1, len: slice.len() }
    }

    /// The same address, stride and length, for elements of another type.
    pub(super) fn cast<U>(self) -> Lane<U> {
        Lane { first: self.first.cast(), stride: self.stride, len: self.len }
    }

    /// # Safety
    ///
    /// The lane must be readable, and longer than `index`.
    #[inline(always)]
    pub(super) unsafe fn read(self, index: usize) -> T {
        // SAFETY: as the caller promises.
        unsafe { self.first.offset(index as isize * self.stride).read() }
    }

    /// # Safety
    ///
    /// The lane must be writable, and longer than `index`.
    #[inline(always)]
    pub(super) unsafe fn write(self, index: usize, element: T) {
        // SAFETY: as the caller promises.
        unsafe { self.first.offset(index as isize * self.stride).write(element) }
    }

    /// The lane's own memory as room for `len` keys, if it has just that form.
    ///
    /// # Safety
    ///
    /// The lane must be writable, and not be used in another way while the result lives.
    pub(super) unsafe fn as_room<'a, K>(self, len: usize) -> Option<&'a mut [MaybeUninit<K>]> {
        let fits = size_of::<K>() == size_of::<T>() && align_of::<K>() <= align_of::<T>();
        // SAFETY: the lane is contiguous, with the size and the alignment of the keys.
        (fits && self.stride == 1 && self.len == len)
            .then(|| unsafe { std::slice::from_raw_parts_mut(self.first.cast(), len) })
    }

    /// Fills the lane with `element(index)`, on threads if it is long.
    ///
    /// # Safety
    ///
    /// The lane must be writable.
    #[inline(always)]
    pub(super) unsafe fn fill(self, element: impl Fn(usize) -> T + Copy + Sync) {
        pool::for_each(self.len.div_ceil(CHUNK), &|chunk| {
            vectorized!(_ => {
                // Copies that no write can alias stay in registers.
                let (lane, element) = (self, element);
                for index in chunk * CHUNK..lane.len.min((chunk + 1) * CHUNK) {
                    // SAFETY: the index is within the lane, and in this task's chunk alone.
                    unsafe { lane.write(index, element(index)) };
                }
            });
        });
    }

    /// Writes the key of each element to `room`, on threads if the lane is long.
    ///
    /// # Safety
    ///
    /// The lane must be readable.
    #[inline(always)]
    pub(super) unsafe fn keys<K: Key>(
        self,
        room: &mut [MaybeUninit<K>],
        key: impl Fn(T) -> K + Copy + Sync,
    ) -> (&mut [K], Bounds<K>) {
        let room = &mut room[..self.len];
        let convert = |chunk: usize, room: &mut [MaybeUninit<K>]| {
            vectorized!(_ => {
                let (lane, key, mut bounds) = (self, key, Bounds::EMPTY);
                for (index, slot) in room.iter_mut().enumerate() {
                    // SAFETY: the room is as long as the lane.
                    bounds = bounds.with(*slot.write(key(unsafe { lane.read(chunk * CHUNK + index) })));
                }
                bounds
            })
        };
        let bounds = if self.len <= CHUNK {
            convert(0, room)
        } else {
            let mut bounds = vec![Bounds::EMPTY; self.len.div_ceil(CHUNK)];
            pool::for_each_item(
                room.chunks_mut(CHUNK).zip(&mut bounds).enumerate(),
                |(chunk, (room, bounds))| *bounds = convert(chunk, room),
            );
            bounds.into_iter().fold(Bounds::EMPTY, Bounds::union)
        };
        // SAFETY: every chunk has been written.
        (unsafe { room.assume_init_mut() }, bounds)
    }
}

/// Replaces each key with a function of it, on threads if there are many.
#[inline(always)]
pub(super) fn update<K: Key>(keys: &mut [K], function: impl Fn(K) -> K + Copy + Sync) {
    pool::for_each_item(keys.chunks_mut(CHUNK), |keys| {
        vectorized!(_ => {
            let function = function;
            for key in keys {
                *key = function(*key);
            }
        });
    });
}
