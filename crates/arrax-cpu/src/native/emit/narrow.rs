//! Reaches operands whose elements are narrower than the lanes, or than 32 bits.
//!
//! They have no masked loads or stores, so the end of a row goes through the frame, byte by byte.

use std::mem::offset_of;

use super::{COLUMN, Emitter, FRAME, LIMIT, POINTERS, ROW_BYTES, Width};
use crate::native::{
    assembler::{Address, Gpr, Integer, Jump},
    routine::{Frame, VECTOR},
};

/// Free, since a step that reads or writes such an operand has one argument.
const BYTES: Gpr = POINTERS[2];

/// Free at the end of a row, where no loop runs.
const BYTE: Gpr = LIMIT;

const TAIL: Address = Address { base: FRAME, index: None, offset: offset_of!(Frame, tail) };

/// The elements of an operand for the vectors in hand.
#[derive(Clone, Copy)]
pub(super) struct NarrowRow {
    start: Gpr,
    pub vector_bytes: usize,
    /// Whether they end the row. [`BYTES`] then holds their size.
    is_tail: bool,
}

impl Emitter<'_> {
    pub(super) fn is_narrow(&self, operand: u8) -> bool {
        self.formula.size_of(operand) < self.formula.lane_bytes.max(4)
    }

    pub(super) fn point_narrow(&mut self, start: Gpr, operand: u8, width: Width) -> NarrowRow {
        let shift = (self.formula.lane_bytes / self.formula.size_of(operand)).ilog2();
        let row = self.point(start, operand);
        self.assembler.integer(Integer::Move, BYTES, COLUMN);
        self.assembler.shift_right(BYTES, shift);
        self.assembler.integer(
            Integer::LoadAddress,
            start,
            Address { index: Some(BYTES), ..row.plus(0) },
        );
        let is_tail = width == Width::Masked;
        if is_tail {
            self.assembler.integer(Integer::Move, BYTES, ROW_BYTES);
            self.assembler.integer(Integer::Subtract, BYTES, COLUMN);
            self.assembler.shift_right(BYTES, shift);
        }
        NarrowRow { start, vector_bytes: VECTOR >> shift, is_tail }
    }

    /// An address at which whole vectors of the elements can be read.
    pub(super) fn load_narrow(&mut self, row: NarrowRow) -> Address {
        if !row.is_tail {
            return row.start.plus(0);
        }
        self.copy_tail(row.start.plus(0), TAIL);
        TAIL
    }

    /// Stores the elements at the start of a register, as one of the vectors in hand.
    pub(super) fn store_narrow(&mut self, row: NarrowRow, vector: u8, register: u8) {
        let own = row.start.plus(usize::from(vector) * row.vector_bytes);
        self.assembler.store_start(
            if row.is_tail { TAIL } else { own },
            register,
            row.vector_bytes,
        );
        if row.is_tail {
            self.copy_tail(TAIL, own);
        }
    }

    fn copy_tail(&mut self, from: Address, to: Address) {
        let (top, index) = (self.assembler.code.len(), Some(BYTES));
        self.assembler.decrement(BYTES);
        self.assembler.integer(Integer::LoadByte, BYTE, Address { index, ..from });
        self.assembler.integer(Integer::StoreByte, BYTE, Address { index, ..to });
        self.assembler.jump_back(Jump::IfNotZero, top);
    }
}
