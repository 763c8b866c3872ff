//! The commonest ways to combine two elements, as types, for loops that take one at a time.

use std::marker::PhantomData;

/// A function that gives the bits of its [elementwise loop](crate::loops::binary).
pub(crate) trait Combine {
    type Element: Copy + Send + Sync;

    fn apply(old: Self::Element, new: Self::Element) -> Self::Element;
}

pub(crate) struct Sum<T>(PhantomData<T>);
pub(crate) struct Product<T>(PhantomData<T>);
pub(crate) struct Greater<T>(PhantomData<T>);
pub(crate) struct Lesser<T>(PhantomData<T>);

macro_rules! combinations {
    ($($Name:ident<$($T:ty),+> = |$a:ident, $b:ident| $result:expr;)+) => {$($(
        impl Combine for $Name<$T> {
            type Element = $T;

            #[inline(always)]
            fn apply($a: $T, $b: $T) -> $T {
                $result
            }
        }
    )+)+};
}

combinations! {
    Sum<f32, f64> = |a, b| a + b;
    Sum<i32, i64> = |a, b| a.wrapping_add(b);
    Product<f32, f64> = |a, b| a * b;
    Product<i32, i64> = |a, b| a.wrapping_mul(b);
    Greater<f32, f64> = |a, b| if (a > b) | a.is_nan() { a } else { b };
    Greater<i32, i64> = |a, b| a.max(b);
    Lesser<f32, f64> = |a, b| if (a < b) | a.is_nan() { a } else { b };
    Lesser<i32, i64> = |a, b| a.min(b);
}

/// Evaluates an expression with a type alias bound to the [`Combine`] for a function and a dtype,
/// if there is one.
macro_rules! with_combination {
    ($function:expr, $dtype:expr, $C:ident => $body:expr) => {{
        use arrax_base::{DType, kernel::Binary};
        match ($function, $dtype) {
            (_, DType::Float32) => with_combination!(@of f32, $function, $C => $body),
            (_, DType::Float64) => with_combination!(@of f64, $function, $C => $body),
            (_, DType::Int32) | (Binary::Add | Binary::Multiply, DType::UInt32) => {
                with_combination!(@of i32, $function, $C => $body)
            }
            (_, DType::Int64) | (Binary::Add | Binary::Multiply, DType::UInt64) => {
                with_combination!(@of i64, $function, $C => $body)
            }
            _ => None,
        }
    }};
    (@of $T:ty, $function:expr, $C:ident => $body:expr) => {
        with_combination!(@match $T, $function, $C, $body;
            Add Sum, Multiply Product, Maximum Greater, Minimum Lesser)
    };
    (@match $T:ty, $function:expr, $C:ident, $body:expr; $($variant:ident $Name:ident),+) => {
        match $function {
            $(arrax_base::kernel::Binary::$variant => {
                type $C = $crate::combining::$Name<$T>;
                Some($body)
            })+
            _ => None,
        }
    };
}
pub(crate) use with_combination;
