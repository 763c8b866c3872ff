//! Truth values packed eight to a byte.

use arrax_base::{Kinds, Shape, kernel::Binary};

use super::elementwise::{Formula, Rule};
use crate::{Array, Axis, DType, Result, array::Meta, ensure, error, op, table::keywords};

keywords! {
    /// Which bit of a byte comes first.
    pub enum BitOrder {
        /// The most significant.
        Big = "big",
        /// The least significant.
        Little = "little",
    }
}

impl BitOrder {
    fn shift(self, bit: usize) -> usize {
        if self == Self::Big { 7 - bit } else { bit }
    }
}

/// Whether each element differs from zero, as the bits of a `uint8` array: along an axis, or of
/// the flattened array. The last byte is filled up with zeros.
#[op]
pub fn packbits(
    a: &Array,
    #[default] axis: Axis,
    #[option(BitOrder::Big)] bitorder: BitOrder,
) -> Result<Array> {
    Rule::Within(Kinds::BITS).check(a.dtype())?;
    let (source, axis) = axis.resolve(a)?;
    let byte_count = source.shape()[axis].div_ceil(8);
    let bits = zeros_along(&source, axis, byte_count * 8, DType::Bool)?;
    bits.narrow(axis, 0, source.shape()[axis]).assign(&source)?;

    let planes: [_; 8] = std::array::from_fn(|bit| plane(&bits, axis, bit));
    let formula = Formula::default();
    let weighted =
        |bit: usize| formula.input(&planes[bit]).cast(DType::UInt8) * (1 << bitorder.shift(bit));
    formula.evaluate((1..8).fold(weighted(0), |byte, bit| byte | weighted(bit)))
}

/// The bits of a `uint8` array as zeros and ones: the inverse of [`packbits`].
///
/// `count` is the extent of the result along the axis, reached by cutting or by adding zeros. A
/// negative one is the number of bits to leave off.
#[op]
pub fn unpackbits(
    a: &Array,
    #[default] axis: Axis,
    #[option] count: Option<isize>,
    #[option(BitOrder::Big)] bitorder: BitOrder,
) -> Result<Array> {
    ensure!(a.dtype() == DType::UInt8, Type, "the dtype must be uint8, not {}", a.dtype());
    let (source, axis) = axis.resolve(a)?;
    let total = source.shape()[axis].saturating_mul(8);
    let extent = match count {
        Some(count @ ..0) => total
            .checked_add_signed(count)
            .ok_or_else(|| error!(Value, "a count of {count} leaves off more than {total} bits"))?,
        _ => count.map_or(total, isize::unsigned_abs),
    };
    let bits = zeros_along(&source, axis, extent, DType::UInt8)?;
    for bit in 0..8 {
        let target = plane(&bits.narrow(axis, 0, extent.min(total)), axis, bit);
        let (bytes, formula) = (source.narrow(axis, 0, target.shape()[axis]), Formula::default());
        let shifted = formula.input(&bytes).binary(Binary::ShiftRight, bitorder.shift(bit));
        formula.evaluate_into(shifted & 1, &target)?;
    }
    Ok(bits)
}

/// Zeros in the shape of `model` but for one axis.
fn zeros_along(model: &Array, axis: usize, extent: usize, dtype: DType) -> Result<Array> {
    let mut shape = Shape::from_slice(model.shape());
    shape[axis] = extent;
    Array::zeroed(Meta::new(&shape, dtype, model.device())?)
}

/// Every eighth element along an axis, from the one at `bit`.
fn plane(bits: &Array, axis: usize, bit: usize) -> Array {
    let count = bits.shape()[axis].saturating_sub(bit).div_ceil(8);
    bits.view(bits.layout().clone().narrow(axis, bit, count, 8))
}
