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

    /// The elements from `start` on, and `len` of them at most.
    #[inline(always)]
    pub(super) fn part(self, start: usize, len: usize) -> Self {
        Self {
            first: self.first.wrapping_offset(start as isize * self.stride),
            len: len.min(self.len - start),
            ..self
        }
    }

    /// Fills the lane from the first of some keys and their positions, on threads if it is long.
    ///
    /// # Safety
    ///
    /// The lane must be writable.
    #[inline(always)]
    pub(super) unsafe fn fill<K: Key>(
        self,
        keys: &[K],
        element: impl Fn(K, usize) -> T + Copy + Sync,
    ) {
        #[inline(always)]
        unsafe fn pass<K: Key, T: Copy>(
            lane: Lane<T>,
            keys: &[K],
            start: usize,
            element: impl Fn(K, usize) -> T,
        ) {
            for (index, &key) in keys.iter().enumerate() {
                // SAFETY: the caller vouches for the lane, which is as long as the keys.
                unsafe { lane.write(index, element(key, start + index)) };
            }
        }

        pool::for_each_item(keys[..self.len].chunks(CHUNK).enumerate(), |(chunk, keys)| {
            let (start, lane) = (chunk * CHUNK, self.part(chunk * CHUNK, CHUNK));
            // SAFETY: each chunk of keys has its own part of the lane.
            unsafe {
                match lane.stride {
                    1 => vectorized!(_ => pass(Self { stride: 1, ..lane }, keys, start, element)),
                    _ => pass(lane, keys, start, element),
                }
            }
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
        #[inline(always)]
        unsafe fn pass<K: Key, T: Copy>(
            lane: Lane<T>,
            room: &mut [MaybeUninit<K>],
            key: impl Fn(T) -> K,
        ) -> Bounds<K> {
            let mut bounds = Bounds::EMPTY;
            for (index, slot) in room.iter_mut().enumerate() {
                // SAFETY: the caller vouches for the lane, which is as long as the room.
                bounds = bounds.with(*slot.write(key(unsafe { lane.read(index) })));
            }
            bounds
        }

        let room = &mut room[..self.len];
        // SAFETY: each room has a part of the lane that is as long.
        let convert = |lane: Self, room: &mut [MaybeUninit<K>]| unsafe {
            match lane.stride {
                1 => vectorized!(_ => pass(Self { stride: 1, ..lane }, room, key)),
                _ => pass(lane, room, key),
            }
        };
        let bounds = if self.len <= CHUNK {
            convert(self, room)
        } else {
            let mut bounds = vec![Bounds::EMPTY; self.len.div_ceil(CHUNK)];
            pool::for_each_item(
                room.chunks_mut(CHUNK).zip(&mut bounds).enumerate(),
                |(chunk, (room, bounds))| {
                    *bounds = convert(self.part(chunk * CHUNK, CHUNK), room);
                },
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
    #[inline(always)]
    fn pass<K: Key>(keys: &mut [K], function: impl Fn(K) -> K) {
        for key in keys {
            *key = function(*key);
        }
    }

    pool::for_each_item(keys.chunks_mut(CHUNK), |keys| vectorized!(_ => pass(keys, function)));
}
