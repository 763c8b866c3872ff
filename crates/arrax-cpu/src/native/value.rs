//! Values of any dtype in a formula's lanes, and the conversions between them.
//!
//! A boolean is a lane of all ones or all zeros, and a narrower float is held as the formula's own.
//! An integer lies in the low bits of its lane, and the rest is put right only when it matters.

use arrax_base::DType::{self, *};

use super::graph::{Function, Lanes};

#[derive(Clone, Copy)]
pub(super) struct Value<'g> {
    pub lanes: Lanes<'g>,
    pub dtype: DType,
    /// Whether an integer is known to fill its lane with its sign, or with zeros.
    is_extended: bool,
}

impl<'g> Value<'g> {
    /// A value whose whole lane is right.
    pub fn exact(lanes: Lanes<'g>, dtype: DType) -> Self {
        Self { lanes, dtype, is_extended: true }
    }

    /// An integer of which only the low bits are right.
    pub fn wrapping(lanes: Lanes<'g>, dtype: DType) -> Self {
        Self { lanes, dtype, is_extended: dtype.size() == lanes.size() }
    }

    /// The value of elements that lie at the start of a vector, or in memory.
    pub fn loaded(elements: Lanes<'g>, dtype: DType) -> Self {
        let lanes = match dtype {
            // They have no masked loads, so each must be the only argument of a step.
            Int16 | UInt16 if elements.size() == 2 => elements.apply(Function::Copy, []),
            _ if dtype.size() == elements.size() => elements,
            Bool => elements.apply(Function::Widen(UInt8), []).greater_bits(elements.bits(0)),
            Float64 => elements.apply(Function::Narrow, []),
            _ => elements.apply(Function::Widen(dtype), []),
        };
        Self::exact(lanes, dtype)
    }

    /// The elements, at the start of a vector.
    pub fn stored(self) -> Lanes<'g> {
        let Self { lanes, dtype, .. } = self;
        match dtype {
            _ if dtype.size() == lanes.size() => lanes,
            _ if let Some(elements) = lanes.computed_before_widening(dtype) => elements,
            Float16 | Float32 => lanes.apply(Function::ConvertTo(dtype), []),
            Bool => low_bytes(lanes & lanes.bits(1), 1),
            _ => low_bytes(lanes, dtype.size()),
        }
    }

    /// The lanes of an integer, as integers of their own width.
    pub fn extended(self) -> Lanes<'g> {
        let (x, bits) = (self.lanes, 8 * self.dtype.size());
        if self.is_extended {
            return x;
        }
        let (low, sign) = (x & x.bits((1 << bits) - 1), x.bits(1 << (bits - 1)));
        if is_signed(self.dtype) { (low ^ sign).subtract_bits(sign) } else { low }
    }

    /// A conversion that the builder takes.
    pub fn cast(self, to: DType) -> Self {
        let (x, from) = (self.lanes, self.dtype);
        let exact = |lanes| Self::exact(lanes, to);
        match (from, to) {
            (Bool, _) => exact(x & if to.is_float() { x.number(1.0) } else { x.bits(1) }),
            (_, Bool) if from.is_float() => exact(x.apply(Function::NOT_EQUAL, [x.number(0.0)])),
            (_, Bool) => exact(!self.extended().equal_bits(x.bits(0))),
            _ if from.is_integer() && to.is_float() => exact(self.as_float()),
            _ if from.is_integer() && to.size() <= from.size() => Self::wrapping(x, to),
            _ if from.is_integer() && is_signed(from) && !is_signed(to) => {
                Self::wrapping(self.extended(), to)
            }
            _ if from.is_integer() => exact(self.extended()),
            (_, UInt32 | Int64) => Self::wrapping(truncated_to_int64(x), to),
            (_, Int32) => Self::loaded(x.apply(Function::ConvertTo(Int32), []), Int32),
            _ if to.is_integer() => self.cast(Int32).cast(to),
            // A `float64` in narrow lanes was rounded when it was read.
            _ if to.size() >= from.size().min(x.size()) => exact(x),
            _ => Self::loaded(x.apply(Function::ConvertTo(to), []), to),
        }
    }

    /// There is no instruction for `int64`, so its bits go into the fraction of a large number.
    fn as_float(self) -> Lanes<'g> {
        let (x, power) = (self.extended(), |exponent| 2_f64.powi(exponent));
        if x.size() == 4 {
            return x.apply(Function::FromInt32, []);
        } else if self.dtype.size() < 8 {
            return x.add_bits(x.number(1.5 * power(52))) - 1.5 * power(52);
        }
        let bias = if is_signed(self.dtype) { power(63) } else { 0.0 };
        let high = x.shift_right(32) ^ x.number(power(84) + bias);
        let low = (x & x.bits(u32::MAX.into())) | x.number(power(52));
        (high - (power(84) + bias + power(52))) + low
    }
}

pub(super) fn is_signed(integer: DType) -> bool {
    matches!(integer, Int8 | Int16 | Int32 | Int64)
}

/// Shifts the digits of a `float64` into place. What does not fit gives the least integer.
fn truncated_to_int64(x: Lanes<'_>) -> Lanes<'_> {
    const POINT: u64 = 1023 + 52;
    let digits = (x & x.bits((1 << 52) - 1)) | x.bits(1 << 52);
    let exponent = x.abs().shift_right(52);
    // A negative count is a huge one, and gives zero.
    let size = digits.apply(Function::ShiftLeftBy, [exponent.subtract_bits(x.bits(POINT))])
        | digits.apply(Function::ShiftRightBy, [x.bits(POINT).subtract_bits(exponent)]);
    let sign = x.bits(0).greater_bits(x);
    let fits = x.abs().less(x.number(2_f64.powi(63)));
    fits.select((size ^ sign).subtract_bits(sign), x.bits(1 << 63))
}

/// The first `size` bytes of each lane, side by side.
fn low_bytes(x: Lanes<'_>, size: usize) -> Lanes<'_> {
    let order = std::array::from_fn(|byte| (byte / size * x.size() + byte % size) as u8);
    let halves = x.apply(Function::PickBytes, [x.pattern(u64::from_le_bytes(order))]);
    halves.apply(Function::JoinHalves((16 / x.size() * size) as u8), [])
}
