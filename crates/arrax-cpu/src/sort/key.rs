//! Maps elements to signed integers that have the same order.

use arrax_base::{DType, Kind, bf16, f16};

/// An integer that stands for an element.
pub(super) trait Key: Copy + Ord + Send + Sync + 'static {
    const MIN: Self;
    const MAX: Self;

    /// The distance from `low`, without its last `shift` bits.
    fn above(self, low: Self, shift: u32) -> u64;

    /// The bits in the distance from `low`.
    fn bits_above(self, low: Self) -> u32;

    fn low_bits(self) -> i64;
}

macro_rules! keys {
    ($($key:ty),+) => {$(
        impl Key for $key {
            const MIN: Self = Self::MIN;
            const MAX: Self = Self::MAX;

            #[inline(always)]
            fn above(self, low: Self, shift: u32) -> u64 {
                (self.wrapping_sub(low).cast_unsigned() >> shift) as u64
            }

            fn bits_above(self, low: Self) -> u32 {
                Self::BITS - self.wrapping_sub(low).leading_zeros()
            }

            #[inline(always)]
            fn low_bits(self) -> i64 {
                self as i64
            }
        }
    )+};
}

keys!(i32, i64, i128);

/// The least and the greatest of some keys.
#[derive(Clone, Copy)]
pub(super) struct Bounds<K> {
    pub(super) low: K,
    pub(super) high: K,
}

impl<K: Key> Bounds<K> {
    pub(super) const EMPTY: Self = Self { low: K::MAX, high: K::MIN };

    #[inline(always)]
    pub(super) fn with(self, key: K) -> Self {
        Self { low: self.low.min(key), high: self.high.max(key) }
    }

    pub(super) fn union(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// The bits that it takes to tell the keys apart.
    pub(super) fn bits(self) -> u32 {
        self.high.bits_above(self.low)
    }
}

/// The constants that make one formula order every real dtype of a width, in either direction.
#[derive(Clone, Copy)]
pub(super) struct Coding {
    /// The bits to flip in a negative element: the magnitude of a float.
    fold: i64,
    /// Subtracted with wrapping. It centres unsigned integers, and takes negative NaNs to the top.
    bias: i64,
    /// All ones for a descending order.
    invert: i64,
    /// The bits that are not a float's sign.
    magnitude: i64,
    /// Magnitudes past this one are all equal: NaNs, and true booleans.
    limit: i64,
}

impl Coding {
    pub(super) fn new(dtype: DType, descending: bool) -> Self {
        let greatest = i64::MAX >> (64 - 8 * dtype.real().size());
        let signed =
            Self { fold: 0, bias: 0, invert: -i64::from(descending), magnitude: -1, limit: -1 };
        let infinity = match dtype.real() {
            DType::Bool => return Self { limit: 0, bias: !greatest, ..signed },
            DType::Float16 => f16::INFINITY.to_bits().into(),
            DType::BFloat16 => bf16::INFINITY.to_bits().into(),
            DType::Float32 => f32::INFINITY.to_bits().into(),
            DType::Float64 => f64::INFINITY.to_bits().cast_signed(),
            _ if dtype.kind() == Kind::Unsigned => return Self { bias: !greatest, ..signed },
            _ => return signed,
        };
        Self {
            fold: greatest,
            bias: greatest - infinity,
            magnitude: greatest,
            limit: infinity,
            ..signed
        }
    }
}

/// The bits of an element.
pub(super) trait Bits: Copy + Send + Sync + 'static {
    type Key: Key;

    /// A key that is the same for elements that count as equal: both zeros, and all NaNs.
    fn rank(self, coding: Coding) -> Self::Key;
}

/// The bits of a real element, which also has a key that it can be recovered from.
pub(super) trait RealBits: Bits + Into<Self::Key> {
    fn encode(self, coding: Coding) -> Self::Key;
    fn decode(key: Self::Key, coding: Coding) -> Self;
}

macro_rules! real_bits {
    ($($bits:ty: $key:ty),+) => {$(
        impl Bits for $bits {
            type Key = $key;

            #[inline(always)]
            fn rank(self, coding: Coding) -> $key {
                let (magnitude, limit) = (self & coding.magnitude as Self, coding.limit as Self);
                let element = if magnitude == 0 { 0 } else { self };
                let past_limit = magnitude.cast_unsigned() > limit.cast_unsigned();
                if past_limit { limit.wrapping_add(1) } else { element }.encode(coding)
            }
        }

        impl RealBits for $bits {
            #[inline(always)]
            fn encode(self, coding: Coding) -> $key {
                let folded = self ^ (self >> (Self::BITS - 1) & coding.fold as Self);
                (folded.wrapping_sub(coding.bias as Self) ^ coding.invert as Self).into()
            }

            #[inline(always)]
            fn decode(key: $key, coding: Coding) -> Self {
                let folded = (key as Self ^ coding.invert as Self).wrapping_add(coding.bias as Self);
                folded ^ (folded >> (Self::BITS - 1) & coding.fold as Self)
            }
        }
    )+};
}

real_bits!(i8: i32, i16: i32, i32: i32, i64: i64);

macro_rules! complex_bits {
    ($($part:ty: $key:ty),+) => {$(
        impl Bits for [$part; 2] {
            type Key = $key;

            /// After all other numbers come those with NaN for the imaginary part, then for the
            /// real part, then for both. Each group is ordered by the part that it has left.
            #[inline(always)]
            fn rank(self, coding: Coding) -> $key {
                let ascending = Coding { invert: 0, ..coding };
                let (re, im, nan) = (self[0].rank(ascending), self[1].rank(ascending), <$part>::MAX.rank(ascending));
                let (major, minor) = match (re == nan, im == nan) {
                    (false, false) => (re, im),
                    (false, true) => (nan, re),
                    (true, _) => (nan + 1, im),
                };
                let minor = (minor ^ <$part>::MIN).cast_unsigned();
                (<$key>::from(major) << <$part>::BITS | <$key>::from(minor)) ^ <$key>::from(coding.invert)
            }
        }
    )+};
}

complex_bits!(i32: i64, i64: i128);

/// Evaluates one expression for real dtypes and another for complex ones, with a type alias bound
/// to the [`Bits`] of an element.
macro_rules! with_bits {
    ($dtype:expr, $T:ident => $real:expr, $complex:expr) => {
        match ($dtype, $dtype.size()) {
            (arrax_base::DType::Complex64, _) => with_bits!(@as [i32; 2], $T => $complex),
            (arrax_base::DType::Complex128, _) => with_bits!(@as [i64; 2], $T => $complex),
            (_, 1) => with_bits!(@as i8, $T => $real),
            (_, 2) => with_bits!(@as i16, $T => $real),
            (_, 4) => with_bits!(@as i32, $T => $real),
            _ => with_bits!(@as i64, $T => $real),
        }
    };
    (@as $bits:ty, $T:ident => $body:expr) => {{
        type $T = $bits;
        $body
    }};
}
pub(super) use with_bits;
