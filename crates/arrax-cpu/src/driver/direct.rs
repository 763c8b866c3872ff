//! Evaluates an expression over one small run, with no plan and no heap.

use std::mem::MaybeUninit;

use arrax_base::{
    Layout,
    kernel::{Expr, NodeId, Op},
};

use super::{Pitch, Tile, copy, copy::count};
use crate::{
    Operand,
    loops::{self, Pairing},
};

const MAX_NODES: usize = 24;

/// Room for the nodes' values, in units of 16 bytes.
const ARENA_UNITS: usize = 768;

/// Contiguous elements, or one element that stands for them all.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    pub start: *mut u8,
    pub is_scalar: bool,
}

// SAFETY: a run only describes memory. Every access through it is unsafe by itself.
unsafe impl Sync for Run {}

impl Run {
    /// The rest of the run, after some bytes.
    #[inline(always)]
    pub(crate) fn skip(self, bytes: usize) -> Self {
        Self { start: self.start.wrapping_add(if self.is_scalar { 0 } else { bytes }), ..self }
    }

    /// An operand that broadcasts to `len` elements, if it is a run of them in row-major order.
    #[inline(always)]
    pub(crate) fn of(operand: &Operand<'_>, len: usize) -> Option<Self> {
        let own = dense_len(operand.layout).filter(|&own| own == len || own == 1)?;
        Some(Self { start: operand.first(), is_scalar: own != len })
    }
}

/// The number of elements, if they lie in row-major order without gaps.
#[inline(always)]
pub(crate) fn dense_len(layout: &Layout) -> Option<usize> {
    layout.axes().rev().try_fold(1, |len, (extent, stride)| {
        (extent == 1 || stride == len as isize).then_some(len * extent)
    })
}

/// Stack memory for the values of an expression.
#[repr(align(64))]
pub(crate) struct Arena([MaybeUninit<u128>; ARENA_UNITS]);

impl Arena {
    #[inline(always)]
    pub(crate) fn new() -> Self {
        Self([const { MaybeUninit::uninit() }; ARENA_UNITS])
    }

    /// Gives the address of the `len` results, which is `target` if there is one. Gives nothing,
    /// and leaves the target alone, if an input is not a run or the expression does not fit.
    /// An index needs the results' `shape`.
    ///
    /// # Safety
    ///
    /// The inputs' runs and the target must be valid for `len` elements, which is not zero.
    #[inline(always)]
    pub(crate) unsafe fn evaluate(
        &mut self,
        expr: &Expr,
        input: impl Fn(usize) -> Option<Run>,
        (len, shape): (usize, Option<Tile>),
        target: Option<*mut u8>,
    ) -> Option<*mut u8> {
        let nodes = expr.nodes();
        if nodes.len() > MAX_NODES {
            return None;
        }
        let mut free = Free { start: self.0.as_mut_ptr().cast(), units: ARENA_UNITS };
        let mut values = [const { MaybeUninit::<Run>::uninit() }; MAX_NODES];
        for (position, node) in nodes.iter().enumerate() {
            let size = node.dtype.size();
            let target = target.filter(|_| position + 1 == nodes.len());
            let place = |free: &mut Free, is_scalar: bool| match target {
                Some(start) if !is_scalar => Some((Run { start, is_scalar }, len)),
                _ => {
                    let len = if is_scalar { 1 } else { len };
                    Some((Run { start: free.take(len * size)?, is_scalar }, len))
                }
            };
            // SAFETY: the slice ends before the first value that is not yet written.
            let value = |id: NodeId| unsafe { values[..position][id.index()].assume_init() };
            // SAFETY: each loop is of its operands' dtypes, and their runs have its length.
            let result = unsafe {
                match node.op {
                    Op::Input(position) => input(position.into())?,
                    Op::Constant(bytes) => {
                        let start = free.take(bytes.len())?;
                        start.cast::<[u8; 16]>().write(bytes);
                        Run { start, is_scalar: len > 1 }
                    }
                    Op::Index(before_last) => {
                        let (tile, (out, _)) = (shape?, place(&mut free, false)?);
                        let steps = Pitch {
                            row: (before_last == 1).into(),
                            col: (before_last == 0).into(),
                        };
                        count(
                            steps.at(std::ptr::null_mut()),
                            Pitch::dense(tile.cols, size).at(out.start),
                            tile,
                        );
                        out
                    }
                    Op::Cast(x) | Op::Unary(_, x) => {
                        let run = match node.op {
                            Op::Unary(function, _) => {
                                loops::unary(function, nodes[x.index()].dtype)
                            }
                            _ => loops::cast(nodes[x.index()].dtype, node.dtype),
                        };
                        let (out, len) = place(&mut free, value(x).is_scalar)?;
                        run(value(x).start, out.start, len);
                        out
                    }
                    Op::Binary(function, a, b) => {
                        let (dtype, a, b) = (nodes[a.index()].dtype, value(a), value(b));
                        let pairing = match (a.is_scalar, b.is_scalar) {
                            (true, false) => Pairing::ScalarLeft,
                            (false, true) => Pairing::ScalarRight,
                            _ => Pairing::Runs,
                        };
                        let (out, len) = place(&mut free, a.is_scalar && b.is_scalar)?;
                        loops::binary(function, dtype, pairing)(a.start, b.start, out.start, len);
                        out
                    }
                    Op::Select(condition, a, b) => {
                        let condition = free.expand(value(condition), 1, len)?;
                        let a = free.expand(value(a), size, len)?;
                        let b = free.expand(value(b), size, len)?;
                        let (out, len) = place(&mut free, false)?;
                        loops::select(size)(condition, a, b, out.start, len);
                        out
                    }
                }
            };
            values[position].write(result);
        }
        // SAFETY: every node was written, and the caller vouches for the target.
        unsafe {
            let (result, size) = (values[nodes.len() - 1].assume_init(), expr.dtype().size());
            match target {
                Some(target) if target != result.start || result.is_scalar => {
                    write_out(result, target, size, len);
                }
                Some(_) => {}
                None => return free.expand(result, size, len),
            }
        }
        target
    }
}

/// The part of an arena that is not yet used.
struct Free {
    start: *mut u128,
    units: usize,
}

impl Free {
    #[inline(always)]
    fn take(&mut self, bytes: usize) -> Option<*mut u8> {
        // Whole cache lines, so that vectors do not straddle them.
        let units = bytes.div_ceil(64) * 4;
        self.units = self.units.checked_sub(units)?;
        let next = self.start.wrapping_add(units);
        Some(std::mem::replace(&mut self.start, next).cast())
    }

    /// The address of `len` contiguous elements with the values of a run, which must be valid.
    #[inline(always)]
    unsafe fn expand(&mut self, run: Run, size: usize, len: usize) -> Option<*mut u8> {
        if !run.is_scalar {
            return Some(run.start);
        }
        let start = self.take(len * size)?;
        // SAFETY: that many bytes were just taken.
        unsafe { write_out(run, start, size, len) };
        Some(start)
    }
}

/// Writes the values of a run to `len` contiguous elements, under the contract of [`copy`].
#[inline]
unsafe fn write_out(run: Run, to: *mut u8, size: usize, len: usize) {
    // SAFETY: the caller vouches for both ends.
    unsafe {
        if run.is_scalar {
            let to = Pitch::row(size as isize).at(to);
            copy(size, Pitch::default().at(run.start), to, Tile::row(len));
        } else {
            std::ptr::copy(run.start, to, len * size);
        }
    }
}
