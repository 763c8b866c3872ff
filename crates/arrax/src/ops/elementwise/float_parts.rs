//! The sign, the exponent and the neighbours of a floating-point number.

use arrax_base::kernel::{Binary, Unary};

use super::{Formula, Rule, Term, ufuncs};
use crate::{Casting, DType, ensure};

ufuncs! {
    /// The absolute value, as a float.
    fabs(x): Rule::FLOAT => x.abs();
    /// The magnitude of `x1` with the sign bit of `x2`.
    copysign(x1, x2): Rule::FLOAT => x1.binary(Binary::CopySign, x2);
    /// `x1 * 2^x2`, for an integer `x2`.
    ldexp(x1, x2); ufunc => {
        let is_whole = x2.dtype().can_cast(DType::Int64, Casting::Safe);
        ensure!(is_whole, Type, "the exponent must be an integer within int64, not {}", x2.dtype());
        // The exponent has no say in the dtype, so a plain integer beside an array takes the least.
        let adapts = x1.scalar().is_some() && x1.dtype().is_integer() && x2.array().is_some();
        let own = if adapts { DType::Float16 } else { x1.dtype().inexact() };
        let (dtype, formula) = (Rule::FLOAT.check(ufunc.dtype.unwrap_or(own))?, Formula::default());
        ufunc.check_operand(&x1, dtype)?;
        let (x, exponent) = (formula.operand(&x1, dtype)?, formula.operand(&x2, dtype.computed())?);
        ufunc.finish(&formula, x.binary(Binary::Ldexp, exponent).stored_as(dtype))
    };
    /// The float next to `x1` in the direction of `x2`.
    nextafter(x1, x2); ufunc => {
        let operands = [x1, x2];
        let dtype = ufunc.working_dtype(&operands, Rule::FLOAT)?;
        ufunc.apply(operands, Rule::FLOAT, |[x, goal]| neighbour(x, goal, dtype))
    };
    /// The step from `x` to the next float away from zero; in `float16`, to the next greater one.
    spacing(x); ufunc => {
        let operands = [x];
        let dtype = ufunc.working_dtype(&operands, Rule::FLOAT)?;
        ufunc.apply(operands, Rule::FLOAT, |[x]| {
            let up = x.constant(f64::INFINITY);
            let goal = if dtype == DType::Float16 { up } else { up.unless(x.lt(0), -up) };
            (neighbour(x, goal, dtype).cast(dtype) - x).unless(x.is_inf(), f64::NAN)
        })
    };
}

/// The 16-bit floats are computed in `float32`, whose neighbour only shows which way to step.
fn neighbour<'e>(x: Term<'e>, goal: Term<'e>, dtype: DType) -> Term<'e> {
    let nudged = x.binary(Binary::NextAfter, goal);
    if dtype == dtype.computed() {
        return nudged;
    }
    let format = Format::of(dtype);
    let exponent = nudged.unary(Unary::Exponent).max(format.least_exponent()) - format.precision;
    let step = x.constant(1).binary(Binary::Ldexp, exponent.stored_as(x.dtype()));
    let stepped = (x + step.unless(goal.lt(x), -step)).unless(x.is_inf(), format.greatest());
    (goal.gt(x) | goal.lt(x)).select(stepped.binary(Binary::CopySign, nudged), nudged)
}

/// A binary floating-point format. Exponents are those of `frexp`.
pub(crate) struct Format {
    /// The bits of the mantissa, with the implied one.
    precision: i32,
    greatest_exponent: i32,
}

impl Format {
    pub fn of(dtype: DType) -> Self {
        let (precision, greatest_exponent) = match dtype {
            DType::Float16 => (11, 16),
            DType::BFloat16 => (8, 128),
            DType::Float32 => (24, 128),
            _ => (53, 1024),
        };
        Self { precision, greatest_exponent }
    }

    /// The step from 1 to the next greater number.
    pub fn epsilon(&self) -> f64 {
        2_f64.powi(1 - self.precision)
    }

    /// The greatest finite number.
    pub fn greatest(&self) -> f64 {
        (2.0 - self.epsilon()) * 2_f64.powi(self.greatest_exponent - 1)
    }

    /// The exponent of the least normal number.
    fn least_exponent(&self) -> i32 {
        3 - self.greatest_exponent
    }
}
