//! The scalar functions, each with the dtypes that a device must run it on.
//!
//! All have NumPy's meaning. Integers wrap, floats follow IEEE 754 and C99 silently, and complex
//! numbers are ordered by their real part and then by their imaginary part. No function is asked
//! of the 16-bit floats, which are cast to `float32` first.

use crate::{DType, Kinds};

macro_rules! functions {
    (
        $(#[$enum_doc:meta])*
        $Enum:ident { $($(#[$doc:meta])* $name:ident: $($domain:ident)|+ -> $result:ident,)+ }
    ) => {
        $(#[$enum_doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[allow(missing_docs)]
        pub enum $Enum {
            $($(#[$doc])* $name,)+
        }

        impl $Enum {
            /// Every function.
            pub const ALL: &[Self] = &[$(Self::$name),+];

            /// The kinds of dtype that the function takes.
            #[inline]
            pub const fn domain(self) -> Kinds {
                match self {
                    $(Self::$name => const { Kinds::NONE$(.or(Kinds::$domain))+ },)+
                }
            }

            /// The dtype of the result for operands of `dtype`.
            #[inline]
            pub const fn result(self, dtype: DType) -> DType {
                match self {
                    $(Self::$name => functions!(@$result dtype),)+
                }
            }
        }
    };
    (@same $dtype:ident) => { $dtype };
    (@real $dtype:ident) => { $dtype.real() };
    (@complex $dtype:ident) => {
        if matches!($dtype, DType::Float64) { DType::Complex128 } else { DType::Complex64 }
    };
    (@bool $dtype:ident) => { DType::Bool };
    (@int32 $dtype:ident) => { DType::Int32 };
    (@uint8 $dtype:ident) => { DType::UInt8 };
}

functions! {
    /// A function of one element.
    Unary {
        Negative: NUMBER -> same,
        Abs: NUMBER -> real,
        /// `z / |z|` for complex numbers.
        Sign: NUMBER -> same,
        Sqrt: INEXACT -> same,
        Cbrt: FLOAT -> same,
        Exp: INEXACT -> same,
        Exp2: INEXACT -> same,
        Expm1: INEXACT -> same,
        Log: INEXACT -> same,
        Log2: INEXACT -> same,
        Log10: INEXACT -> same,
        Log1p: INEXACT -> same,
        Sin: INEXACT -> same,
        Cos: INEXACT -> same,
        Tan: INEXACT -> same,
        Asin: INEXACT -> same,
        Acos: INEXACT -> same,
        Atan: INEXACT -> same,
        Sinh: INEXACT -> same,
        Cosh: INEXACT -> same,
        Tanh: INEXACT -> same,
        Asinh: INEXACT -> same,
        Acosh: INEXACT -> same,
        Atanh: INEXACT -> same,
        /// `1 / (1 + exp(-x))`.
        Sigmoid: FLOAT -> same,
        /// `x`, but 0 where that is no more than 0.
        Relu: FLOAT -> same,
        Erf: FLOAT -> same,
        Erfc: FLOAT -> same,
        /// The inverse of [`Self::Erf`].
        ErfInv: FLOAT -> same,
        /// C's `tgamma`.
        Gamma: FLOAT -> same,
        /// C's `lgamma`.
        LogGamma: FLOAT -> same,
        Floor: FLOAT -> same,
        Ceil: FLOAT -> same,
        Trunc: FLOAT -> same,
        /// To the nearest integer, with ties to even.
        Rint: FLOAT -> same,
        /// Flips every bit; on booleans, the truth value.
        Not: BITS -> same,
        /// The set bits of the absolute value.
        CountOnes: INTEGER -> uint8,
        IsNan: INEXACT -> bool,
        IsInf: INEXACT -> bool,
        IsFinite: INEXACT -> bool,
        SignBit: FLOAT -> bool,
        /// The first result of C's `frexp`.
        Mantissa: FLOAT -> same,
        /// The second result of C's `frexp`; 0 for infinities and NaN.
        Exponent: FLOAT -> int32,
        Conjugate: COMPLEX -> same,
        Real: COMPLEX -> real,
        Imag: COMPLEX -> real,
    }
}

functions! {
    /// A function of two elements of one dtype.
    Binary {
        Add: NUMBER -> same,
        Subtract: NUMBER -> same,
        Multiply: NUMBER -> same,
        Divide: INEXACT -> same,
        /// Rounds down. An integer divided by zero is 0.
        FloorDivide: REAL -> same,
        /// Has the divisor's sign. An integer modulo zero is 0.
        Remainder: REAL -> same,
        /// Has the dividend's sign. An integer modulo zero is 0.
        Fmod: REAL -> same,
        /// An integer to a negative power is 0; callers refuse those beforehand.
        Power: NUMBER -> same,
        /// NaN wins.
        Maximum: NUMBER -> same,
        /// NaN wins.
        Minimum: NUMBER -> same,
        /// NaN loses.
        Fmax: INEXACT -> same,
        /// NaN loses.
        Fmin: INEXACT -> same,
        Atan2: FLOAT -> same,
        Hypot: FLOAT -> same,
        LogAddExp: FLOAT -> same,
        LogAddExp2: FLOAT -> same,
        CopySign: FLOAT -> same,
        NextAfter: FLOAT -> same,
        /// `x * 2^n`, where `n` is a whole number held as a float.
        Ldexp: FLOAT -> same,
        /// The `n`th derivative of the digamma function at `x`, for a whole `n` from 0 to 170.
        Polygamma: FLOAT -> same,
        /// The modified Bessel function `Iₙ(x)`, for a whole `n` from -170 to 170.
        BesselI: FLOAT -> same,
        And: BITS -> same,
        Or: BITS -> same,
        Xor: BITS -> same,
        /// A count that is negative or past the width shifts everything out.
        ShiftLeft: INTEGER -> same,
        /// A count that is negative or past the width shifts everything out.
        ShiftRight: INTEGER -> same,
        Gcd: INTEGER -> same,
        Lcm: INTEGER -> same,
        Equal: ALL -> bool,
        NotEqual: ALL -> bool,
        Less: ALL -> bool,
        LessEqual: ALL -> bool,
        /// A complex number from its real and imaginary parts.
        Complex: FLOAT -> complex,
    }
}

impl Binary {
    /// The function that means the same on `dtype` and has it in its domain, where there is one.
    #[inline]
    #[must_use]
    pub const fn on(self, dtype: DType) -> Self {
        match self {
            Self::Add | Self::Maximum | Self::Fmax if dtype.is_bool() => Self::Or,
            Self::Multiply | Self::Minimum | Self::Fmin if dtype.is_bool() => Self::And,
            Self::Fmax if dtype.is_integer() => Self::Maximum,
            Self::Fmin if dtype.is_integer() => Self::Minimum,
            other => other,
        }
    }

    /// Whether the order and grouping of operands change a fold by rounding at most.
    pub const fn is_reorderable(self) -> bool {
        use Binary::*;
        matches!(self, Add | Multiply | Maximum | Minimum | Fmax | Fmin | And | Or | Xor)
            || matches!(self, Hypot | LogAddExp | LogAddExp2 | Gcd)
    }
}
