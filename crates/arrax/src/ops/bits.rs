//! Truth values packed eight to a byte.

use arrax_base::{Kinds, Shape, kernel::OnePass};

use super::{
    Margins, PadMode,
    elementwise::{Formula, Rule},
    pad,
};
use crate::{Array, Axis, DType, Result, dispatch, ensure, error, op, table::keywords};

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
    const fn shift(self, bit: usize) -> usize {
        if matches!(self, Self::Big) { 7 - bit } else { bit }
    }

    /// The bits of each byte.
    const fn table(self) -> [u8; 256 * 8] {
        let (mut table, mut at) = ([0; _], 0);
        while at < table.len() {
            table[at] = ((at / 8) >> self.shift(at % 8) & 1) as u8;
            at += 1;
        }
        table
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
    // To the kernel, any byte but zero is true already.
    let truths =
        |x: &Array| if x.dtype().size() == 1 { Ok(x.clone()) } else { x.cast(DType::Bool) };
    if axis + 1 == source.ndim() && dispatch::needs_no_rules(&[&source]) {
        let shape = [&source.shape()[..axis], &[byte_count]].concat();
        let pass = OnePass::PackBits { little: bitorder == BitOrder::Little };
        return dispatch::in_one_pass(pass, &[&truths(&source)?], &shape, DType::UInt8);
    }
    let bits = resized(&source.cast(DType::Bool)?, axis, byte_count * 8)?;
    let plane = |bit| bits.view(bits.layout().clone().narrow(axis, bit, byte_count, 8));
    let planes: [_; 8] = std::array::from_fn(plane);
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
    let table = match bitorder {
        BitOrder::Big => &const { BitOrder::Big.table() },
        BitOrder::Little => &const { BitOrder::Little.table() },
    };
    let table = Array::from_slice(table, &[256, 8])?.to_device(a.device())?;
    let mut shape = Shape::from_slice(source.shape());
    shape[axis] = total;
    let bits = table.take(&source, 0)?.move_axis(source.ndim(), axis + 1).reshape(shape)?;
    resized(&bits, axis, extent)
}

/// Cut off along an axis, or filled up with zeros.
fn resized(bits: &Array, axis: usize, extent: usize) -> Result<Array> {
    let mut margins = vec![[0, 0]; bits.ndim()];
    match extent.checked_sub(bits.shape()[axis]) {
        Some(0) => return Ok(bits.clone()),
        Some(missing) => margins[axis][1] = missing,
        None => return bits.narrow(axis, 0, extent).copy(),
    }
    pad(bits, Margins(margins), PadMode::Constant)
}
