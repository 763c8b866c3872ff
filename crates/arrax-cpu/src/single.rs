//! An expression of one function, bound to its inner loop ahead of any call.

use arrax_base::kernel::{Expr, Op};

use crate::{
    driver::work::{self, GRAIN},
    loops::{self, BinaryLoop, Pairing, UnaryLoop},
};

/// Gives what [`Kernel::Map`](arrax_base::kernel::Kernel::Map) would, for short contiguous runs.
#[derive(Clone, Copy)]
pub struct SingleLoop {
    function: Function,
    longest: usize,
}

#[derive(Clone, Copy)]
enum Function {
    Unary(UnaryLoop),
    /// Its loop for two runs, for an element and a run, and for a run and an element.
    Binary {
        loops: [BinaryLoop; 3],
        is_swapped: bool,
    },
}

/// An input of a [`SingleLoop`].
#[derive(Clone, Copy)]
pub struct Stretch {
    /// The first element.
    pub start: *const u8,
    /// Whether that one element stands for the whole run.
    pub is_repeated: bool,
}

impl SingleLoop {
    /// The loop of an expression that applies one function to all of its inputs.
    pub fn of(expr: &Expr) -> Option<Self> {
        let (root, inputs) = expr.nodes().split_last()?;
        let dtype = inputs.first()?.dtype;
        let function = match (root.op, inputs) {
            (Op::Unary(function, _), [x]) if x.op == Op::Input(0) => {
                Function::Unary(loops::unary(function, dtype))
            }
            (Op::Binary(function, left, right), [a, b])
                if (a.op, b.op) == (Op::Input(0), Op::Input(1)) && left != right =>
            {
                let pairings = [Pairing::Runs, Pairing::ScalarLeft, Pairing::ScalarRight];
                let loops = pairings.map(|pairing| loops::binary(function, dtype, pairing));
                Function::Binary { loops, is_swapped: left.index() == 1 }
            }
            _ => return None,
        };
        Some(Self { function, longest: 2 * GRAIN / work::cost(expr) })
    }

    /// The length past which threads would be faster.
    #[inline]
    pub fn longest(&self) -> usize {
        self.longest
    }

    /// Fills `len` elements from `output`. A function of one input takes `a` and ignores `b`.
    ///
    /// # Safety
    ///
    /// Each input must be initialised elements of the expression's dtype, which no thread writes:
    /// one if it is repeated, and otherwise `len`. Some input that the function takes must not be
    /// repeated. The output must be room for `len` results, apart from the inputs.
    #[inline(always)]
    pub unsafe fn run(&self, a: Stretch, b: Stretch, output: *mut u8, len: usize) {
        // SAFETY: the contract is that of the loops.
        unsafe {
            match &self.function {
                Function::Unary(run) => run(a.start, output, len),
                Function::Binary { loops, is_swapped } => {
                    let (a, b) = if *is_swapped { (b, a) } else { (a, b) };
                    let pairing = if a.is_repeated { 1 } else { 2 * usize::from(b.is_repeated) };
                    loops[pairing](a.start, b.start, output, len);
                }
            }
        }
    }
}
