//! Rust's operators on arrays. They give a `Result`, since shapes may not match.

use std::ops;

use crate::{Array, Operand, Result, Scalar};

macro_rules! binary_operators {
    ($($Trait:ident::$method:ident => $function:ident,)+) => {$(
        impl<'a, T: Into<Operand<'a>>> ops::$Trait<T> for &'a Array {
            type Output = Result<Array>;

            fn $method(self, other: T) -> Result<Array> {
                crate::$function(self, other)
            }
        }

        impl<'a, T: Into<Operand<'a>>> ops::$Trait<T> for Array {
            type Output = Result<Array>;

            fn $method(self, other: T) -> Result<Array> {
                crate::$function(self, other)
            }
        }

        binary_operators!(@number_first $Trait::$method => $function: i32, f64);
    )+};
    (@number_first $Trait:ident::$method:ident => $function:ident: $($number:ty),+) => {$(
        impl ops::$Trait<&Array> for $number {
            type Output = Result<Array>;

            fn $method(self, array: &Array) -> Result<Array> {
                crate::$function(self, array)
            }
        }

        impl ops::$Trait<Array> for $number {
            type Output = Result<Array>;

            fn $method(self, array: Array) -> Result<Array> {
                crate::$function(self, array)
            }
        }
    )+};
}

binary_operators! {
    Add::add => add,
    Sub::sub => subtract,
    Mul::mul => multiply,
    Div::div => divide,
    Rem::rem => remainder,
    BitAnd::bitand => bitwise_and,
    BitOr::bitor => bitwise_or,
    BitXor::bitxor => bitwise_xor,
    Shl::shl => left_shift,
    Shr::shr => right_shift,
}

macro_rules! unary_operators {
    ($($Trait:ident::$method:ident => $function:ident for $Self:ty,)+) => {$(
        impl ops::$Trait for $Self {
            type Output = Result<Array>;

            fn $method(self) -> Result<Array> {
                crate::$function(self)
            }
        }
    )+};
}

unary_operators! {
    Neg::neg => negative for Array,
    Neg::neg => negative for &Array,
    Not::not => invert for Array,
    Not::not => invert for &Array,
}

macro_rules! in_place_methods {
    ($($method:ident => $function:ident, $symbol:literal;)+) => {
        impl Array {$(
            #[doc = concat!("`self ", $symbol, " other`, as a method because it can fail.")]
            pub fn $method<'a>(&'a self, other: impl Into<Operand<'a>>) -> Result<()> {
                crate::$function(self, other).out(self).run().map(drop)
            }
        )+}
    };
}

in_place_methods! {
    add_assign => add_with, "+=";
    sub_assign => subtract_with, "-=";
    mul_assign => multiply_with, "*=";
    div_assign => divide_with, "/=";
}

/// Arrays are equal if their shapes, dtypes and elements are. [`equal`](crate::equal) compares
/// element by element.
impl PartialEq for Array {
    fn eq(&self, other: &Self) -> bool {
        let all_equal = || crate::equal(self, other)?.all(..)?.to_scalar();
        (self.shape(), self.dtype()) == (other.shape(), other.dtype())
            && all_equal().is_ok_and(Scalar::is_nonzero)
    }
}
