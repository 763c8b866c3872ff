//! Runs a program on one thread.

use std::ptr;

use arrax_base::Result;
use smallvec::SmallVec;

use super::{
    Plane, Program, Streams, Tile, copy,
    copy::count,
    program::{Action, Fused, Place, Value},
};
use crate::memory::Scratch;

/// A program with buffers of its own.
pub(crate) struct Frame<'a> {
    program: &'a Program,
    scratch: Option<Scratch<u8>>,
    /// What each buffer that outlasts a tile was last copied from.
    memos: SmallVec<[(*mut u8, Tile); 4]>,
    streams: Option<&'a Streams>,
}

impl<'a> Frame<'a> {
    #[inline]
    pub(crate) fn new(program: &'a Program) -> Result<Self> {
        let scratch = (!program.is_unbuffered()).then(|| Scratch::new(program.scratch_bytes));
        let memos = SmallVec::from_elem((ptr::null_mut(), Tile::row(0)), program.memos);
        Ok(Self { program, scratch: scratch.transpose()?, memos, streams: None })
    }

    /// Makes each step fetch a part of the next tile, so that memory is busy while steps compute.
    pub(crate) fn fetch_ahead(&mut self, streams: &'a Streams) {
        self.streams = Some(streams).filter(|streams| streams.len() > 0);
    }

    /// Evaluates a program that has no target. The plane is valid until the next call.
    ///
    /// # Safety
    ///
    /// As for [`Self::write`].
    #[inline]
    pub(crate) unsafe fn evaluate(&mut self, sources: &[*mut u8], tile: Tile) -> Plane {
        // SAFETY: the caller vouches for the sources, and no step writes to the target.
        unsafe { self.write(sources, ptr::null_mut(), tile) }
    }

    /// Evaluates the program on the tile whose sources and target start at these addresses.
    ///
    /// # Safety
    ///
    /// They must be valid for the tile at the pitches that the program was made for. The tile
    /// must not be empty, nor larger than the program's unless that is unbuffered.
    pub(crate) unsafe fn write(
        &mut self,
        sources: &[*mut u8],
        target: *mut u8,
        tile: Tile,
    ) -> Plane {
        let program = self.program;
        let scratch = self.scratch.as_ref().map_or(ptr::null_mut(), Scratch::as_ptr);
        let constants = program.constants.as_ptr().cast_mut();
        let locate = |value: &Value| {
            value.pitch.at(match value.place {
                Place::Source(position) => sources[position as usize],
                Place::Constant(position) => constants.wrapping_add(position as usize).cast(),
                Place::Buffer(offset) => scratch.wrapping_add(offset as usize),
                Place::Target => target,
            })
        };
        let ahead =
            self.streams.map(|streams| (streams, tile.len().div_ceil(program.steps.len().max(1))));
        for (number, step) in program.steps.iter().enumerate() {
            if let Some((streams, share)) = ahead {
                streams.fetch(sources, tile.len() + number * share, share);
            }
            let (part, [a, b, c]) = (step.span.part_of(tile), &step.reads);
            let is_flat = |value: &Value| value.pitch.is_flat(part.cols);
            let one_run = part.rows == 1 || [a, b, c, &step.writes].into_iter().all(is_flat);
            let Tile { rows, cols } = if one_run { Tile::row(part.len()) } else { part };
            let (a, out) = (locate(a), locate(&step.writes));
            // SAFETY: lowering gave each loop contiguous runs of its dtypes, in the caller's
            // planes or in buffers that are large enough and that earlier steps filled.
            unsafe {
                match step.action {
                    Action::Copy(size) => copy(size, a, out, part),
                    Action::CopyOnce { size, memo } => {
                        let (start, held) = &mut self.memos[memo as usize];
                        if *start != a.start || held.rows < part.rows || held.cols < part.cols {
                            copy(size as usize, a, out, part);
                            (*start, *held) = (a.start, part);
                        }
                    }
                    Action::Chain(chain) => program.chains[chain as usize].run(&locate, part),
                    Action::Count => count(a, out, Tile { rows, cols }),
                    Action::Unary(run) => (0..rows).for_each(|i| run(a.row(i), out.row(i), cols)),
                    Action::Binary(run) => {
                        let b = locate(b);
                        (0..rows).for_each(|i| run(a.row(i), b.row(i), out.row(i), cols));
                    }
                    Action::Select(run) => {
                        let (b, c) = (locate(b), locate(c));
                        (0..rows).for_each(|i| run(a.row(i), b.row(i), c.row(i), out.row(i), cols));
                    }
                }
            }
        }
        if let Some(Fused { compiled, operands, folds }) = &program.fused {
            let is_flat = !folds && operands.iter().all(|value| value.pitch.is_flat(tile.cols));
            let tile = if is_flat { Tile::row(tile.len()) } else { tile };
            // SAFETY: lowering gave each operand its form, and the steps have packed those in need.
            unsafe { compiled.run(operands.iter().map(locate), tile) };
        }
        locate(&program.result)
    }
}
