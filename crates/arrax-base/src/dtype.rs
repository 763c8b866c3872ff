use std::{fmt, str::FromStr};

use crate::{Error, Result, error};

/// The type of an array's elements: NumPy's 14 numeric types, and `bfloat16`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum DType {
    Bool,
    Int8,
    Int16,
    Int32,
    Int64,
    UInt8,
    UInt16,
    UInt32,
    UInt64,
    Float16,
    BFloat16,
    Float32,
    Float64,
    Complex64,
    Complex128,
}

/// A family of dtypes, in the order in which `same_kind` casting may climb.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub enum Kind {
    Bool,
    Unsigned,
    Signed,
    Float,
    Complex,
}

/// A set of [`Kind`]s.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kinds(u8);

#[allow(missing_docs)]
impl Kinds {
    pub const NONE: Self = Self(0);
    pub const BOOL: Self = Self::of(Kind::Bool);
    pub const INTEGER: Self = Self::of(Kind::Unsigned).or(Self::of(Kind::Signed));
    pub const FLOAT: Self = Self::of(Kind::Float);
    pub const COMPLEX: Self = Self::of(Kind::Complex);
    pub const BITS: Self = Self::BOOL.or(Self::INTEGER);
    pub const REAL: Self = Self::INTEGER.or(Self::FLOAT);
    pub const INEXACT: Self = Self::FLOAT.or(Self::COMPLEX);
    pub const NUMBER: Self = Self::INTEGER.or(Self::INEXACT);
    pub const ALL: Self = Self::BOOL.or(Self::NUMBER);

    const fn of(kind: Kind) -> Self {
        Self(1 << kind as u8)
    }

    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub const fn has(self, dtype: DType) -> bool {
        self.0 & Self::of(dtype.kind()).0 != 0
    }
}

/// How much a conversion between dtypes may lose.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Casting {
    /// No conversion at all.
    No,
    /// Only conversions that keep every value.
    Safe,
    /// Also to a narrower dtype of the same kind.
    SameKind,
    /// Any conversion.
    Unsafe,
}

use DType::*;

/// Name, NumPy's type code, kind and size in bytes, in the order of [`DType::ALL`].
const FACTS: [(&str, &str, Kind, u8); 15] = [
    ("bool", "b1", Kind::Bool, 1),
    ("int8", "i1", Kind::Signed, 1),
    ("int16", "i2", Kind::Signed, 2),
    ("int32", "i4", Kind::Signed, 4),
    ("int64", "i8", Kind::Signed, 8),
    ("uint8", "u1", Kind::Unsigned, 1),
    ("uint16", "u2", Kind::Unsigned, 2),
    ("uint32", "u4", Kind::Unsigned, 4),
    ("uint64", "u8", Kind::Unsigned, 8),
    ("float16", "f2", Kind::Float, 2),
    ("bfloat16", "bfloat16", Kind::Float, 2),
    ("float32", "f4", Kind::Float, 4),
    ("float64", "f8", Kind::Float, 8),
    ("complex64", "c8", Kind::Complex, 8),
    ("complex128", "c16", Kind::Complex, 16),
];

impl DType {
    /// Every dtype, at the position of its discriminant.
    pub const ALL: [Self; 15] = [
        Bool, Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64, Float16, BFloat16, Float32,
        Float64, Complex64, Complex128,
    ];

    /// NumPy's name for the dtype.
    pub const fn name(self) -> &'static str {
        FACTS[self as usize].0
    }

    /// The family of the dtype.
    #[inline]
    pub const fn kind(self) -> Kind {
        FACTS[self as usize].2
    }

    /// Bytes in one element.
    #[inline]
    pub const fn size(self) -> usize {
        FACTS[self as usize].3 as usize
    }

    /// The alignment that an element's address must have.
    pub const fn alignment(self) -> usize {
        self.real().size()
    }

    /// Whether this is `bool`.
    #[inline]
    pub const fn is_bool(self) -> bool {
        matches!(self, Bool)
    }

    /// Whether this is a signed or an unsigned integer.
    #[inline]
    pub const fn is_integer(self) -> bool {
        Kinds::INTEGER.has(self)
    }

    /// Whether this is a real floating-point dtype.
    #[inline]
    pub const fn is_float(self) -> bool {
        Kinds::FLOAT.has(self)
    }

    /// Whether this is a complex dtype.
    #[inline]
    pub const fn is_complex(self) -> bool {
        Kinds::COMPLEX.has(self)
    }

    /// Whether this is floating-point or complex: a dtype that can carry a gradient.
    #[inline]
    pub const fn is_inexact(self) -> bool {
        Kinds::INEXACT.has(self)
    }

    /// The dtype of the real part.
    #[inline]
    pub const fn real(self) -> Self {
        match self {
            Complex64 => Float32,
            Complex128 => Float64,
            other => other,
        }
    }

    /// The dtype that arithmetic is done in: `float32` for the two 16-bit floats.
    #[inline]
    pub const fn computed(self) -> Self {
        match self {
            Float16 | BFloat16 => Float32,
            other => other,
        }
    }

    /// The dtype of a sum or a product: booleans and integers widen to 64 bits.
    pub const fn accumulator(self) -> Self {
        match self.kind() {
            Kind::Bool | Kind::Signed => Int64,
            Kind::Unsigned => UInt64,
            Kind::Float | Kind::Complex => self,
        }
    }

    /// The narrowest inexact dtype that holds this one, which functions such as `exp` return.
    #[inline]
    pub const fn inexact(self) -> Self {
        match self {
            Bool | Int8 | UInt8 => Float16,
            Int16 | UInt16 => Float32,
            Int32 | UInt32 | Int64 | UInt64 => Float64,
            other => other,
        }
    }

    /// The dtype of a quotient or a mean: `float64` for booleans and all integers.
    #[inline]
    pub const fn quotient(self) -> Self {
        if self.is_inexact() { self } else { Float64 }
    }

    /// The least and the greatest value of an integer dtype.
    pub const fn integer_range(self) -> Option<(i128, i128)> {
        let bits = 8 * self.size();
        match self.kind() {
            Kind::Signed => Some((-(1 << (bits - 1)), (1 << (bits - 1)) - 1)),
            Kind::Unsigned => Some((0, (1 << bits) - 1)),
            _ => None,
        }
    }

    /// The dtype that two arrays meet in, by NumPy 2's rules.
    ///
    /// `bfloat16` promotes as `float16` does, and the two meet in `float32`.
    #[inline]
    pub fn promote(self, other: Self) -> Self {
        if self == other { self } else { self.promote_distinct(other) }
    }

    fn promote_distinct(self, other: Self) -> Self {
        let (low, high) = if self.kind() <= other.kind() { (self, other) } else { (other, self) };
        match (low.kind(), high.kind()) {
            (Kind::Bool, _) => high,
            (Kind::Unsigned, Kind::Signed) if low.size() >= high.size() => match low {
                UInt8 => Int16,
                UInt16 => Int32,
                UInt32 => Int64,
                _ => Float64,
            },
            (Kind::Float, Kind::Float) if low.size() == high.size() => Float32,
            (_, Kind::Float) if low.inexact().size() > high.size() => low.inexact(),
            (_, Kind::Complex) if low.inexact().real() == Float64 => Complex128,
            (a, b) if a == b && low.size() > high.size() => low,
            _ => high,
        }
    }

    /// Whether `casting` allows a conversion to `target`.
    #[inline]
    pub fn can_cast(self, target: Self, casting: Casting) -> bool {
        match casting {
            Casting::No => self == target,
            Casting::Safe => self.promote(target) == target,
            Casting::SameKind => self.kind() <= target.kind(),
            Casting::Unsafe => true,
        }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for DType {
    type Err = Error;

    /// Reads a name such as `float32`, or a type code such as `f4`.
    fn from_str(text: &str) -> Result<Self> {
        let position = FACTS.iter().position(|&(name, code, ..)| text == name || text == code);
        position.map(|position| Self::ALL[position]).ok_or_else(|| {
            let names = Self::ALL.map(Self::name).join(", ");
            error!(Type, "dtype {text:?} is not one of {names}")
        })
    }
}

impl fmt::Display for Kinds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let all = [
            (Bool, "boolean"),
            (Int64, "integer"),
            (Float64, "real floating-point"),
            (Complex128, "complex"),
        ];
        let names: Vec<_> =
            all.iter().filter(|(dtype, _)| self.has(*dtype)).map(|(_, name)| *name).collect();
        f.write_str(&names.join(" or "))
    }
}

impl fmt::Display for Casting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::No => "no",
            Self::Safe => "safe",
            Self::SameKind => "same_kind",
            Self::Unsafe => "unsafe",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_discriminants_agree_with_the_table() {
        for (position, dtype) in DType::ALL.into_iter().enumerate() {
            assert_eq!(dtype as usize, position);
            assert_eq!(dtype.name().parse::<DType>().unwrap(), dtype);
        }
    }

    #[test]
    fn promotion_is_symmetric_and_safe() {
        for a in DType::ALL {
            for b in DType::ALL {
                assert_eq!(a.promote(b), b.promote(a));
                assert!(a.can_cast(a.promote(b), Casting::Safe), "{a} with {b}");
            }
        }
    }

    #[test]
    fn bfloat16_promotes_like_float16() {
        assert_eq!(BFloat16.promote(Float16), Float32);
        assert_eq!(BFloat16.promote(UInt8), BFloat16);
        assert_eq!(BFloat16.promote(Int16), Float32);
        assert_eq!(BFloat16.promote(Int64), Float64);
        assert_eq!(BFloat16.promote(Complex64), Complex64);
    }
}
