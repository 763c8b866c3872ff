//! Symmetric windows, which taper a signal to its ends.

use std::f64::consts::PI;

use super::elementwise::{Formula, Term};
use crate::{Array, DType, Device, Result, ensure, op};

/// A window as a function of a position that runs from -1 to 1.
fn window(
    length: isize,
    dtype: Option<DType>,
    device: Option<Device>,
    profile: impl for<'e> FnOnce(Term<'e>) -> Term<'e>,
) -> Result<Array> {
    let dtype = dtype.unwrap_or(DType::Float64);
    ensure!(dtype.is_float(), Type, "a window holds real floats, not {dtype}");
    let (formula, last) = (Formula::default(), length as f64 - 1.0);
    let offset = formula.index(0).cast(DType::Float64) * 2 - last;
    let values = if length > 1 { profile(offset / last) } else { offset.constant(1) };
    formula.evaluate_over(
        values.stored_as(dtype),
        &[length.max(0) as usize],
        device.unwrap_or_default(),
    )
}

macro_rules! windows {
    ($($(#[doc = $doc:literal])+ $name:ident = $profile:expr;)+) => {$(
        $(#[doc = $doc])+
        #[op]
        pub fn $name(
            M: isize,
            #[option] dtype: Option<DType>,
            #[option] device: Option<Device>,
        ) -> Result<Array> {
            window(M, dtype, device, $profile)
        }
    )+};
}

windows! {
    /// A triangle of `M` points, which is 0 at the ends.
    bartlett = |x| 1.0 - x.abs();
    /// Blackman's window of `M` points, a sum of two cosines with low side lobes.
    blackman = |x| (x * PI).cos() * 0.5 + 0.42 + (x * (2.0 * PI)).cos() * 0.08;
    /// Hamming's window of `M` points, a raised cosine that is 0.08 at the ends.
    hamming = |x| (x * PI).cos() * 0.46 + 0.54;
    /// Hann's window of `M` points, a raised cosine that is 0 at the ends.
    hanning = |x| (x * PI).cos() * 0.5 + 0.5;
}

/// Kaiser's window of `M` points. A greater `beta` lowers the side lobes and widens the main one.
#[op]
pub fn kaiser(
    M: isize,
    beta: f64,
    #[option] dtype: Option<DType>,
    #[option] device: Option<Device>,
) -> Result<Array> {
    window(M, dtype, device, |x| ((1.0 - x.square()).sqrt() * beta).i0() / x.constant(beta).i0())
}
