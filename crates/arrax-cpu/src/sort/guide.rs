//! Cuts the range of some sorted keys into even buckets, so that a search need look only in one.

use arrax_base::DType;

use super::key::{Bounds, Coding, Key, RealBits};
use crate::isa::vectorized;

/// There is a bucket for each key, and more while they fit the cache.
const MOST_SPARE_BUCKETS: usize = 1 << 13;
const SPARE_PER_KEY: usize = 4;

/// The keys whose buckets are found at a time.
const TILE: usize = 256;

/// Gives each key a bucket, which is never lower for a greater key.
#[derive(Clone, Copy)]
struct Scale<K> {
    /// Keys beyond these count as these.
    ends: Bounds<K>,
    spacing: Spacing,
}

#[derive(Clone, Copy)]
enum Spacing {
    /// Even in the keys.
    Keys { shift: u32 },
    /// Even in the floats that they stand for. Their keys are nearer to logarithms.
    Floats { coding: Coding, origin: f64, factor: f64 },
}

/// The float of a `float32` or a `float64` key.
#[inline(always)]
fn float_of<K: Key>(key: K, coding: Coding) -> f64 {
    match size_of::<K>() {
        4 => f32::from_bits(i32::decode(key.low_bits() as i32, coding) as u32).into(),
        _ => f64::from_bits(i64::decode(key.low_bits(), coding) as u64),
    }
}

impl<K: Key> Scale<K> {
    /// A scale of `buckets`, which is a power of two, unless the keys span nothing or too much.
    fn new(keys: &[K], dtype: DType, buckets: usize) -> Option<Self> {
        let between = |low, high| (low < high).then_some(Bounds { low, high });
        if !matches!(dtype, DType::Float32 | DType::Float64) {
            let ends = between(*keys.first()?, *keys.last()?)?;
            let shift = ends.bits().saturating_sub(buckets.ilog2());
            return Some(Self { ends, spacing: Spacing::Keys { shift } });
        }
        let coding = Coding::new(dtype, false);
        let mut finite = keys.iter().copied().filter(|&key| float_of(key, coding).is_finite());
        let ends = between(finite.next()?, finite.next_back()?)?;
        let origin = float_of(ends.low, coding);
        let factor = (buckets - 1) as f64 / (float_of(ends.high, coding) - origin);
        factor
            .is_normal()
            .then_some(Self { ends, spacing: Spacing::Floats { coding, origin, factor } })
    }

    fn place(self, keys: &[K], buckets: &mut [u32]) {
        /// Adding this leaves the nearest whole number in the low bits.
        const ROUNDER: f64 = (1_u64 << 52) as f64;
        let (Bounds { low, high }, pairs) = (self.ends, buckets.iter_mut().zip(keys));
        match self.spacing {
            Spacing::Keys { shift } => vectorized!(move _ => for (bucket, &key) in pairs {
                *bucket = key.max(low).min(high).above(low, shift) as u32;
            }),
            Spacing::Floats { coding, origin, factor } => {
                vectorized!(move _ => for (bucket, &key) in pairs {
                    let place = (float_of(key.max(low).min(high), coding) - origin) * factor;
                    *bucket = (place + ROUNDER).to_bits() as u32;
                })
            }
        }
    }
}

pub(super) struct Guide<K> {
    scale: Scale<K>,
    /// For each bucket, and for the end, how many keys are in those before it.
    starts: Vec<u32>,
}

impl<K: Key> Guide<K> {
    /// A guide to the ascending keys of a dtype, if they have one and there is room for it.
    pub(super) fn new(keys: &[K], dtype: DType) -> Option<Self> {
        i32::try_from(keys.len()).ok()?;
        let buckets =
            1 << keys.len().max(MOST_SPARE_BUCKETS.min(keys.len() * SPARE_PER_KEY)).ilog2();
        let (scale, mut starts) = (Scale::new(keys, dtype, buckets)?, Vec::new());
        starts.try_reserve_exact(buckets + 1).ok()?;
        starts.resize(buckets + 1, 0);
        let mut places = [0; TILE];
        for keys in keys.chunks(TILE) {
            scale.place(keys, &mut places);
            places[..keys.len()].iter().for_each(|&bucket| starts[bucket as usize + 1] += 1);
        }
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        Some(Self { scale, starts })
    }

    /// Finds for each target a window of the keys, with only lesser ones before it and greater
    /// ones after. It writes their starts, and gives the length that they share.
    pub(super) fn windows(&self, targets: &[K], starts: &mut [u32]) -> usize {
        self.scale.place(targets, starts);
        let mut length = 0;
        for place in &mut starts[..targets.len()] {
            let bounds = &self.starts[*place as usize..][..2];
            (*place, length) = (bounds[0], length.max(bounds[1] - bounds[0]));
        }
        let last = self.starts[self.starts.len() - 1] - length;
        starts.iter_mut().for_each(|start| *start = last.min(*start));
        length as usize
    }
}
