//! The two steps of a quicksort that are built for each instruction set.

use std::{marker::PhantomData, mem::MaybeUninit, slice};

use fearless_simd::{Simd, SimdIntElement, prelude::*};

use super::{key::Key, network};
use crate::{isa::Isa, shuffle::Shuffle};

/// A partition of this many keys or fewer goes through a buffer on the stack.
pub(super) const BUFFERED: usize = 2048;

/// The most keys that any machine sorts in one window.
pub(super) const MAX_WINDOW: usize = 16 * network::MAX_ROWS;

/// The vectors that a partition in place reads between two choices of a side to read from.
const UNROLL: usize = 8;

/// Partitions and small sorts for one type of key.
pub(super) trait Machine<K>: Sync {
    /// The keys in a vector.
    fn lanes(&self) -> usize;

    /// Moves the keys below `bound` to the front, and counts them. Among [`BUFFERED`] keys or
    /// fewer, those keep their order.
    fn partition(&self, keys: &mut [K], bound: K) -> usize;

    /// Sorts a power of two of vectors, from 2 to [`network::MAX_ROWS`].
    fn sort_window(&self, keys: &mut [K]);
}

/// A key that fits a vector's lane.
pub(super) trait VectorKey: Key + SimdIntElement + Into<i64> {
    /// The machine for the current instruction set. It has no size, so the box costs nothing.
    fn machine() -> Box<dyn Machine<Self>>;

    /// The key with these low bits.
    fn truncate(bits: i64) -> Self;
}

macro_rules! vector_keys {
    ($($key:ty: $avx2:ident, $avx512:ident;)+) => {$(
        impl VectorKey for $key {
            fn machine() -> Box<dyn Machine<Self>> {
                match Isa::current() {
                    #[cfg(target_arch = "x86_64")]
                    Isa::Avx512(simd) => Box::new(Vectors::<_, fearless_simd::$avx512<_>>::new(simd)),
                    #[cfg(target_arch = "x86_64")]
                    Isa::Avx2(simd) => Box::new(Vectors::<_, fearless_simd::$avx2<_>>::new(simd)),
                    Isa::Baseline(_) => Box::new(Scalars),
                }
            }

            #[inline(always)]
            fn truncate(bits: i64) -> Self {
                bits as Self
            }
        }
    )+};
}

vector_keys! {
    i32: i32x8, i32x16;
    i64: i64x4, i64x8;
}

/// For vectors of 128 bits, which are too short to repay the shuffling.
struct Scalars;

impl<K: Key> Machine<K> for Scalars {
    fn lanes(&self) -> usize {
        2
    }

    fn partition(&self, keys: &mut [K], bound: K) -> usize {
        let mut low = 0;
        for next in 0..keys.len() {
            let below = keys[next] < bound;
            keys.swap(low, next);
            low += usize::from(below);
        }
        low
    }

    fn sort_window(&self, keys: &mut [K]) {
        keys.sort_unstable();
    }
}

#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
pub(super) struct Vectors<S, V>(S, PhantomData<fn() -> V>);

impl<S, V> Vectors<S, V> {
    #[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
    pub(super) fn new(simd: S) -> Self {
        Self(simd, PhantomData)
    }
}

impl<S: Simd, K: VectorKey, V: Shuffle<S, Element = K>> Machine<K> for Vectors<S, V> {
    fn lanes(&self) -> usize {
        V::LEN
    }

    fn partition(&self, keys: &mut [K], bound: K) -> usize {
        let simd = self.0;
        if keys.len() <= BUFFERED {
            simd.vectorize(
                #[inline(always)]
                move || partition_buffered::<S, K, V>(simd, keys, bound),
            )
        } else {
            simd.vectorize(
                #[inline(always)]
                move || partition_in_place::<S, K, V>(simd, keys, bound),
            )
        }
    }

    fn sort_window(&self, keys: &mut [K]) {
        let simd = self.0;
        match keys.len() / V::LEN {
            2 => simd.vectorize(
                #[inline(always)]
                move || network::sort::<S, V, 2>(simd, keys),
            ),
            4 => simd.vectorize(
                #[inline(always)]
                move || network::sort::<S, V, 4>(simd, keys),
            ),
            8 => simd.vectorize(
                #[inline(always)]
                move || network::sort::<S, V, 8>(simd, keys),
            ),
            _ => simd.vectorize(
                #[inline(always)]
                move || network::sort::<S, V, 16>(simd, keys),
            ),
        }
    }
}

/// Where the next keys go: those below the bound upwards from `low`, the rest downwards from `high`.
#[derive(Clone, Copy)]
struct Ends<K> {
    low: *mut K,
    high: *mut K,
}

impl<K: VectorKey> Ends<K> {
    /// # Safety
    ///
    /// Each end must have room for a whole vector, apart from the other's.
    #[inline(always)]
    unsafe fn push_vector<S: Simd, V: Shuffle<S, Element = K>>(&mut self, keys: V, bound: V) {
        let below = keys.simd_lt(bound).to_bitmask();
        let ((low, high), count) = (keys.sift(below), below.count_ones() as usize);
        // SAFETY: the caller vouches for the room.
        unsafe {
            self.low.cast::<V::Array>().write(low.to_array());
            self.high.sub(V::LEN).cast::<V::Array>().write(high.to_array());
            (self.low, self.high) = (self.low.add(count), self.high.sub(V::LEN).add(count));
        }
    }

    /// # Safety
    ///
    /// Each end must have room for one key.
    #[inline(always)]
    unsafe fn push(&mut self, key: K, bound: K) {
        let count = usize::from(key < bound);
        // SAFETY: the caller vouches for the room.
        unsafe {
            self.low.write(key);
            self.high.sub(1).write(key);
            (self.low, self.high) = (self.low.add(count), self.high.sub(1).add(count));
        }
    }
}

/// # Safety
///
/// A whole vector of keys must be readable.
#[inline(always)]
unsafe fn load<S: Simd, V: Shuffle<S>>(simd: S, keys: *const V::Element) -> V {
    // SAFETY: as the caller promises.
    V::from_slice(simd, unsafe { slice::from_raw_parts(keys, V::LEN) })
}

/// The low keys close up where they are, and the others return from a buffer.
#[inline(always)]
fn partition_buffered<S: Simd, K: VectorKey, V: Shuffle<S, Element = K>>(
    simd: S,
    keys: &mut [K],
    bound: K,
) -> usize {
    let (len, start, bounds) = (keys.len(), keys.as_mut_ptr(), V::splat(simd, bound));
    let mut buffer = [MaybeUninit::<K>::uninit(); BUFFERED];
    let mut ends = Ends { low: start, high: buffer[..len].as_mut_ptr_range().end.cast() };
    // SAFETY: neither end has moved by more than the keys already read, so the low end writes only
    // over those, and the high end stays in the buffer.
    unsafe {
        for vector in 0..len / V::LEN {
            ends.push_vector(load::<S, V>(simd, start.add(vector * V::LEN)), bounds);
        }
        for next in len - len % V::LEN..len {
            ends.push(start.add(next).read(), bound);
        }
        let count = ends.low.offset_from_unsigned(start);
        ends.low.copy_from_nonoverlapping(ends.high, len - count);
        count
    }
}

/// Sets aside some blocks to make room at each end, and always reads next to the end with less.
///
/// That choice goes by where the ends were a block ago, so that it does not hold up the loads.
#[inline(always)]
fn partition_in_place<S: Simd, K: VectorKey, V: Shuffle<S, Element = K>>(
    simd: S,
    keys: &mut [K],
    bound: K,
) -> usize {
    let (len, block, bounds) = (keys.len(), UNROLL * V::LEN, V::splat(simd, bound));
    let head = 2 * block + len % block;
    let mut aside = [MaybeUninit::<K>::uninit(); 4 * UNROLL * 16];
    aside[..head].write_copy_of_slice(&keys[..head]);
    aside[head..][..block].write_copy_of_slice(&keys[len - block..]);

    let all = keys.as_mut_ptr_range();
    let mut ends = Ends { low: all.start, high: all.end };
    // SAFETY: the unread keys are whole blocks. Seen from the old ends, each choice leaves room for
    // two blocks on both sides: for the last one read and for this one. In the end there is one
    // room, of just the size of what was set aside, which takes vectors while it has space for two.
    unsafe {
        let (mut unread, mut old) = (all.start.add(head)..all.end.sub(block), ends);
        while !unread.is_empty() {
            let low_is_tighter =
                unread.start.offset_from(old.low) <= old.high.offset_from(unread.end);
            old = ends;
            let from = if low_is_tighter {
                unread.start = unread.start.add(block);
                unread.start.sub(block)
            } else {
                unread.end = unread.end.sub(block);
                unread.end
            };
            let mut vectors = [bounds; UNROLL];
            for (index, vector) in vectors.iter_mut().enumerate() {
                *vector = load(simd, from.add(index * V::LEN));
            }
            for &vector in &vectors {
                ends.push_vector(vector, bounds);
            }
        }
        let mut aside = aside[..head + block].assume_init_ref();
        while aside.len() >= 2 * V::LEN {
            ends.push_vector(load::<S, V>(simd, aside.as_ptr()), bounds);
            aside = &aside[V::LEN..];
        }
        for &key in aside {
            ends.push(key, bound);
        }
        ends.low.offset_from_unsigned(all.start)
    }
}
