//! Type-erased inner loops over contiguous runs.
//!
//! Every loop has the same contract. The inputs point at `len` initialised elements, and `out` at
//! room for as many, all with element alignment. `out` is either the very address of an input
//! whose elements have its size, or disjoint from it. Any byte but zero is a true input, and a
//! boolean output is 0 or 1. An element's result depends on neither its position nor its
//! neighbours.

mod binary;
mod blocked;
mod by_scalar;
mod cast;
mod chunked;
mod float16;
#[cfg(test)]
mod tests;
mod unary;

pub(crate) use binary::binary;
pub(crate) use cast::cast;
pub(crate) use chunked::select;
pub(crate) use unary::unary;

pub(crate) type UnaryLoop = unsafe fn(x: *const u8, out: *mut u8, len: usize);
pub(crate) type BinaryLoop = unsafe fn(a: *const u8, b: *const u8, out: *mut u8, len: usize);
pub(crate) type SelectLoop =
    unsafe fn(condition: *const u8, a: *const u8, b: *const u8, out: *mut u8, len: usize);

/// Which operand of a [`BinaryLoop`], if any, points at one element that stands for a whole run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Pairing {
    Runs,
    ScalarLeft,
    ScalarRight,
}

/// A [`BinaryLoop`] that is told its pairing, so that one copy of the code serves all three.
trait Paired {
    /// # Safety
    ///
    /// The operands must keep the contract of this module.
    unsafe fn run(a: *const u8, b: *const u8, out: *mut u8, len: usize, pairing: Pairing);

    fn bind(pairing: Pairing) -> BinaryLoop {
        use Pairing::*;
        match pairing {
            // SAFETY: the closure is only reached as a `BinaryLoop`, which has the same contract.
            Runs => |a, b, out, len| unsafe { Self::run(a, b, out, len, Runs) },
            // SAFETY: as above.
            ScalarLeft => |a, b, out, len| unsafe { Self::run(a, b, out, len, ScalarLeft) },
            // SAFETY: as above.
            ScalarRight => |a, b, out, len| unsafe { Self::run(a, b, out, len, ScalarRight) },
        }
    }
}

#[cold]
fn outside_domain(function: impl std::fmt::Debug, dtype: arrax_base::DType) -> ! {
    unreachable!("{function:?} has no loop for {dtype}")
}
