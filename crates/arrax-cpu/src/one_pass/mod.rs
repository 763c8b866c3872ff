//! Runs [`OnePass`]s. Their operands become slices here, and the loops are safe code.

mod bits;
mod interpolate;
mod join;
mod look_up;
mod segments;
pub(crate) mod tally;

use arrax_base::{DType, Result, kernel::OnePass};

use crate::{Operand, combining::with_combination};

/// An index or a slot.
trait Position: Copy + Into<i64> + Sync {}

impl<T: Copy + Into<i64> + Sync> Position for T {}

/// Evaluates an expression with a type alias bound to a [narrow](OnePass::is_narrow) dtype.
macro_rules! with_narrow {
    ($dtype:expr, $I:ident => $body:expr) => {
        with_narrow!(@match $dtype, $I, $body; UInt8 u8, UInt16 u16, Int32 i32)
    };
    (@match $dtype:expr, $I:ident, $body:expr; $($variant:ident $T:ty),+) => {
        match $dtype {
            $(DType::$variant => {
                type $I = $T;
                $body
            })+
            other => unreachable!("{other} is not narrow"),
        }
    };
}

/// # Safety
///
/// As for [`crate::run`].
pub(crate) unsafe fn run(pass: OnePass, inputs: &[Operand<'_>], out: &Operand<'_>) -> Result<()> {
    let first = &inputs[0];
    // SAFETY: the caller vouches for the operands, and each type is that of its operand's elements
    // or rows, or else a byte. The output is borrowed once.
    unsafe {
        let doubles = |input: usize| inputs[input].as_slice::<f64>();
        match pass {
            OnePass::LookUp => with_narrow!(inputs[1].dtype, I => {
                let (table, indices) = (first.as_slice(), inputs[1].as_slice::<I>());
                let row = first.layout.shape()[1..].iter().product::<usize>() * first.dtype.size();
                look_up::rows(table, row, indices, out.as_uninit())
            }),
            OnePass::Tally => {
                macro_rules! tally {
                    ($I:ty) => {
                        match inputs.len() {
                            1 => tally::count(first.as_slice::<$I>(), out.as_uninit()),
                            _ => tally::weigh(first.as_slice::<$I>(), doubles(1), out.as_uninit()),
                        }
                    };
                }
                match first.dtype {
                    DType::Int64 => tally!(i64),
                    narrow => with_narrow!(narrow, I => tally!(I)),
                }
            }
            OnePass::Histogram if inputs.len() == 2 => {
                tally::histogram(doubles(0), doubles(1), |_| 1_i64, out.as_uninit())
            }
            OnePass::Histogram => {
                let weights = doubles(2);
                tally::histogram(doubles(0), doubles(1), |at| weights[at], out.as_uninit())
            }
            OnePass::Interpolate => {
                let beyond = [doubles(3)[0], doubles(4)[0]];
                interpolate::run(doubles(0), doubles(1), doubles(2), beyond, out.as_uninit())
            }
            OnePass::Segments(function) => {
                let (shape, starts) = (first.layout.shape(), inputs[1].as_slice());
                with_combination!(function, first.dtype, C => {
                    segments::fold::<C>(first.as_slice(), [shape[1], shape[2]], starts, out.as_uninit())
                })
                .expect("only the functions and dtypes that it takes are asked for")
            }
            OnePass::Join => join::run(inputs.iter().map(|part| part.as_slice()), out.as_uninit()),
            OnePass::PackBits { little } => {
                let length = first.layout.shape()[first.layout.rank() - 1];
                bits::pack(first.as_slice(), length, little, out.as_uninit());
                Ok(())
            }
        }
    }
}
