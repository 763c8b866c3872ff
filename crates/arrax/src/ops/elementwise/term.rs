//! Writing expressions in ordinary notation.

use std::{cell::RefCell, ops};

use arrax_base::kernel::{Binary, Expr, NodeId, Op, Unary};

use crate::{Casting, DType, Scalar};

/// One element's value in an expression that is being built.
///
/// Terms do not promote: both sides of a function have one dtype, and a Rust number takes it.
#[derive(Clone, Copy)]
pub(crate) struct Term<'e> {
    expr: &'e RefCell<Expr>,
    pub(super) id: NodeId,
}

/// A term, or a number that becomes a constant of the other side's dtype.
pub(crate) trait Beside<'e> {
    fn beside(self, other: Term<'e>) -> Term<'e>;
}

impl<'e> Beside<'e> for Term<'e> {
    #[inline]
    fn beside(self, _: Term<'e>) -> Term<'e> {
        self
    }
}

impl<'e, T: Into<Scalar>> Beside<'e> for T {
    #[inline]
    fn beside(self, other: Term<'e>) -> Term<'e> {
        other.constant(self)
    }
}

impl<'e> Term<'e> {
    #[inline]
    pub(super) fn new(expr: &'e RefCell<Expr>, id: NodeId) -> Self {
        Self { expr, id }
    }

    #[inline(always)]
    pub(super) fn build(expr: &'e RefCell<Expr>, push: impl FnOnce(&mut Expr) -> NodeId) -> Self {
        Self { expr, id: push(&mut expr.borrow_mut()) }
    }

    #[inline]
    pub fn dtype(self) -> DType {
        self.expr.borrow()[self.id].dtype
    }

    /// The value, if it is the same for every element.
    pub fn as_constant(self) -> Option<Scalar> {
        let node = self.expr.borrow()[self.id];
        let Op::Constant(bytes) = node.op else { return None };
        Some(Scalar::from_bytes(&bytes, node.dtype))
    }

    /// A constant of this term's dtype.
    pub fn constant(self, value: impl Into<Scalar>) -> Self {
        let dtype = self.dtype();
        Self::build(self.expr, |expr| expr.constant(value.into(), dtype))
    }

    /// The value in exactly this dtype, which for a 16-bit float is fit only for storing.
    #[inline]
    pub fn stored_as(self, dtype: DType) -> Self {
        Self::build(self.expr, |expr| expr.cast(self.id, dtype))
    }

    /// The value rounded to `dtype`, and ready for arithmetic.
    #[inline(always)]
    pub fn cast(self, dtype: DType) -> Self {
        if self.dtype() == dtype && dtype == dtype.computed() {
            self
        } else {
            self.converted(dtype)
        }
    }

    fn converted(self, dtype: DType) -> Self {
        let rounds = dtype != dtype.computed() && !self.dtype().can_cast(dtype, Casting::Safe);
        if rounds { self.stored_as(dtype) } else { self }.stored_as(dtype.computed())
    }

    /// Whether the value is not zero.
    pub fn truth(self) -> Self {
        self.stored_as(DType::Bool)
    }

    #[inline]
    pub fn unary(self, function: Unary) -> Self {
        Self::build(self.expr, |expr| expr.unary(function, self.id))
    }

    /// Booleans take part in sums, products and extremes as truth values.
    #[inline]
    pub fn binary(self, function: Binary, other: impl Beside<'e>) -> Self {
        let (function, other) = (function.on(self.dtype()), other.beside(self));
        Self::build(self.expr, |expr| expr.binary(function, self.id, other.id))
    }

    /// `if self { chosen } else { otherwise }`.
    pub fn select(self, chosen: Self, otherwise: impl Beside<'e>) -> Self {
        let otherwise = otherwise.beside(chosen);
        Self::build(self.expr, |expr| expr.select(self.id, chosen.id, otherwise.id))
    }

    /// `if condition { replacement } else { self }`.
    pub fn unless(self, condition: Self, replacement: impl Beside<'e>) -> Self {
        condition.select(replacement.beside(self), self)
    }

    pub fn gt(self, other: impl Beside<'e>) -> Self {
        other.beside(self).lt(self)
    }

    pub fn ge(self, other: impl Beside<'e>) -> Self {
        other.beside(self).le(self)
    }

    pub fn square(self) -> Self {
        self * self
    }

    pub fn abs(self) -> Self {
        if self.dtype().is_bool() { self } else { self.unary(Unary::Abs) }
    }

    /// The positive part. A float's derivative reads the result, which the next layer keeps anyway.
    pub fn relu(self) -> Self {
        if self.dtype().is_float() { self.unary(Unary::Relu) } else { self.max(0) }
    }

    pub fn is_nan(self) -> Self {
        self.ne(self)
    }

    pub fn is_inf(self) -> Self {
        if self.dtype().is_inexact() { self.unary(Unary::IsInf) } else { self.ne(self) }
    }

    pub fn is_finite(self) -> Self {
        if self.dtype().is_inexact() { self.unary(Unary::IsFinite) } else { self.eq(self) }
    }

    /// Applies a real function to a real value, or to each part of a complex one.
    pub fn by_parts(self, function: impl Fn(Self) -> Self) -> Self {
        match self.dtype().is_complex() {
            true => function(self.real()).binary(Binary::Complex, function(self.imag())),
            false => function(self),
        }
    }

    pub fn conj(self) -> Self {
        if self.dtype().is_complex() { self.unary(Unary::Conjugate) } else { self }
    }

    pub fn real(self) -> Self {
        if self.dtype().is_complex() { self.unary(Unary::Real) } else { self }
    }

    pub fn imag(self) -> Self {
        if self.dtype().is_complex() { self.unary(Unary::Imag) } else { self.constant(0) }
    }

    pub fn digamma(self) -> Self {
        self.constant(0).binary(Binary::Polygamma, self)
    }

    /// The modified Bessel function of the first kind, of order 0.
    pub fn i0(self) -> Self {
        self.constant(0).binary(Binary::BesselI, self)
    }

    /// A square root whose derivative at 0 is 0, the subgradient of a norm.
    pub fn norm_root(self) -> Self {
        let is_zero = self.eq(0);
        self.unless(is_zero, 1).sqrt().unless(is_zero, 0)
    }
}

macro_rules! methods {
    ($($unary:ident => $Unary:ident),+; $($binary:ident => $Binary:ident),+) => {
        impl<'e> Term<'e> {
            $(pub fn $unary(self) -> Self {
                self.unary(Unary::$Unary)
            })+

            $(pub fn $binary(self, other: impl Beside<'e>) -> Self {
                self.binary(Binary::$Binary, other)
            })+
        }
    };
}

methods! {
    sign => Sign, sqrt => Sqrt, exp => Exp, log => Log, sin => Sin, cos => Cos, floor => Floor,
    tanh => Tanh, sigmoid => Sigmoid;
    pow => Power, max => Maximum, min => Minimum, hypot => Hypot,
    eq => Equal, ne => NotEqual, lt => Less, le => LessEqual
}

macro_rules! operators {
    ($($Trait:ident::$method:ident => $function:ident),+) => {$(
        impl<'e, T: Beside<'e>> ops::$Trait<T> for Term<'e> {
            type Output = Self;

            #[inline]
            fn $method(self, other: T) -> Self {
                self.binary(Binary::$function, other)
            }
        }

        impl<'e> ops::$Trait<Term<'e>> for f64 {
            type Output = Term<'e>;

            fn $method(self, term: Term<'e>) -> Term<'e> {
                term.constant(self).binary(Binary::$function, term)
            }
        }
    )+};
}

operators! {
    Add::add => Add, Sub::sub => Subtract, Mul::mul => Multiply, Div::div => Divide,
    BitAnd::bitand => And, BitOr::bitor => Or, BitXor::bitxor => Xor
}

impl ops::Neg for Term<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(Unary::Negative)
    }
}

impl ops::Not for Term<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.unary(Unary::Not)
    }
}
