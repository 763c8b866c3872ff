//! Keeps track of where each operand's present row starts.

use std::mem::offset_of;

use super::{Emitter, FRAME, POINTERS, ROW};
use crate::native::{
    assembler::{Address, Gpr, Integer},
    builder::Form,
    routine::{Frame, Rows},
};

/// The registers that a callee has to restore. Each holds a start, and the frame has the others.
pub(in crate::native) const HOMES: [Gpr; 6] = [Gpr(3), Gpr(5), Gpr(12), Gpr(13), Gpr(14), Gpr(15)];

impl Emitter<'_> {
    /// Results go first, since every later load may have to wait for the address of a store.
    pub(super) fn take_homes(&mut self, spare_rows: usize) {
        let written = self.graph.writes.iter().map(|&(operand, _)| operand);
        let spare = (0..spare_rows).map(|row| (self.formula.forms.len() + row) as u8);
        for operand in written.chain(spare).chain(self.operands_of(&[Form::Element, Form::Row])) {
            if let Some(&home) = HOMES.get(self.housed.len())
                && self.home(operand).is_none()
            {
                self.assembler.integer(Integer::Store, home, saved(self.housed.len()));
                self.assembler.integer(Integer::Move, home, start(operand));
                self.housed.push(operand);
            }
        }
    }

    pub(super) fn restore_homes(&mut self) {
        for (number, &home) in HOMES[..self.housed.len()].iter().enumerate() {
            self.assembler.integer(Integer::Move, home, saved(number));
        }
    }

    /// The register with the start of an operand's present row: its home, or else `spare`.
    pub(super) fn point(&mut self, spare: Gpr, operand: u8) -> Gpr {
        if let Some(home) = self.home(operand) {
            return home;
        }
        if self.formula.is_across && self.formula.forms[usize::from(operand)] != Form::Uniform {
            self.assembler.integer(Integer::Move, spare, pitch(operand));
            self.assembler.integer(Integer::Multiply, spare, ROW);
            self.assembler.integer(Integer::Add, spare, start(operand));
        } else {
            self.assembler.integer(Integer::Move, spare, start(operand));
        }
        spare
    }

    /// Moves every operand on by a row.
    pub(super) fn advance_rows(&mut self) {
        for operand in self.operands_of(&[Form::Row, Form::Element]) {
            if let Some(home) = self.home(operand) {
                self.assembler.integer(Integer::Add, home, pitch(operand));
            } else {
                self.assembler.integer(Integer::Move, POINTERS[0], pitch(operand));
                self.assembler.integer(Integer::AddTo, POINTERS[0], start(operand));
            }
        }
    }

    fn home(&self, operand: u8) -> Option<Gpr> {
        self.housed.iter().position(|&own| own == operand).map(|number| HOMES[number])
    }
}

pub(super) fn start(operand: u8) -> Address {
    FRAME.plus(offset_of!(Frame, operands) + usize::from(operand) * size_of::<Rows>())
}

pub(super) fn pitch(operand: u8) -> Address {
    FRAME.plus(start(operand).offset + offset_of!(Rows, pitch))
}

fn saved(number: usize) -> Address {
    FRAME.plus(offset_of!(Frame, saved) + number * size_of::<usize>())
}
