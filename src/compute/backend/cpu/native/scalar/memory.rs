//! The statements that are neither loops nor switches, and most of all those that touch memory.
//!
//! Every access to a buffer is a gather or a scatter here. A load is a gather at the lane's number,
//! and a reduction is a scatter into the lane's result.

use std::mem::offset_of;

use super::super::assemble::{self, Condition, General, Jump, Place};
use super::emitter::{Emitter, Located};
use super::frame::{self, FRAME, Frame, GAP, MISMATCH_SITE, PARAMS, span_offset};
use super::moves::{SCRATCH, SCRATCH_INDEX, WithNumber, general, in_frame};
use crate::backend::cpu::memory::Span;
use crate::backend::cpu::routines::Operation;
use crate::dtype::DType;
use crate::ir::{Access, Address, Expr, Local, Param, Slot, Stmt, Value, View};
use crate::op::Combine;

/// An [`Address`] whose operands have their places.
struct Cell {
    slot: Slot,
    index: Place,
    mask: Option<Place>,
    site: u8,
}

impl Cell {
    fn in_range(slot: Slot, index: Place) -> Self {
        Self { slot, index, mask: None, site: MISMATCH_SITE }
    }
}

/// The way to a cell, and the two ways round it.
struct Checked {
    element: assemble::Address,
    index: Place,
    masked: Option<Jump>,
    out_of_range: Jump,
}

fn param(param: Param) -> Place {
    Place::Memory(PARAMS.at(8 * param.index()))
}

fn lane() -> Place {
    in_frame(offset_of!(Frame, lane))
}

impl Emitter<'_> {
    /// Kept out of `block`, whose frame is on the stack once for each level of nesting.
    #[inline(never)]
    pub fn statement(&mut self, statement: &Stmt) {
        match *statement {
            Stmt::Let(value, ref expr) => self.expr(value, expr),
            Stmt::Store { slot, value } => self.scatter(Cell::in_range(slot, lane()), value),
            Stmt::StoreView { slot, view, value } => {
                let [index, _] = self.locate(view);
                self.scatter(Cell::in_range(slot, index), value);
            }
            Stmt::Reduce { slot, value } => {
                self.scatter(Cell::in_range(slot, in_frame(offset_of!(Frame, reduced))), value);
            }
            Stmt::Scatter { address, value } => {
                let cell = self.cell(address);
                self.scatter(cell, value);
            }
            Stmt::StoreLocal { local, index, value } => {
                let (element, register) =
                    (self.local(local, index), self.registers.register(value));
                self.registers.code.store_element(self.kernel.dtype(value), element, register);
            }
            Stmt::Fault { condition, site } => {
                let condition = self.registers.place(condition);
                self.code().compare_with(condition, 0);
                let jump = self.code().jump_if(Condition::NotZero);
                self.slow_path(jump, move |code| code.report(site));
            }
            _ => unreachable!("`block` handles loops and switches, and `Uses` refuses the rest"),
        }
    }

    fn expr(&mut self, value: Value, expr: &Expr) {
        let home = match *expr {
            Expr::Lane => lane(),
            Expr::Constant(scalar) => self.constant(scalar.bits),
            Expr::Param(number) => param(number),
            Expr::ViewIndex(view) => self.locate(view)[0],
            Expr::InView(view) => self.locate(view)[1],
            Expr::Load(slot) => return self.gather(value, Cell::in_range(slot, lane())),
            Expr::LoadFirst(slot) => {
                let zero = self.constant(0);
                return self.gather(value, Cell::in_range(slot, zero));
            }
            Expr::LoadView { slot, view } => {
                let [index, inside] = self.locate(view);
                let mask = view.padded.then_some(inside);
                return self.gather(value, Cell { mask, ..Cell::in_range(slot, index) });
            }
            Expr::Gather(address) => {
                let cell = self.cell(address);
                return self.gather(value, cell);
            }
            Expr::LoadLocal { local, index } => {
                let (element, target) = (self.local(local, index), self.registers.define(value));
                return self.registers.code.load_element(self.kernel.dtype(value), target, element);
            }
            _ => {
                let (operation, operands) =
                    Operation::of(self.kernel, value, expr).expect("`Uses` refuses the rest");
                return self.operation(value, operation, operands);
            }
        };
        self.registers.set_home(value, home);
    }

    /// Where the lane's index in the view is, and whether it is inside.
    fn locate(&mut self, view: View) -> [Place; 2] {
        if view.rank == 0 {
            return [param(view.offset()), self.constant(1)];
        }
        self.views.push(Located { view, homes: [1, 2].map(|it| self.registers.words + it) });
        [(); 2].map(|()| self.registers.new_home())
    }

    fn local(&mut self, local: Local, index: Value) -> assemble::Address {
        let size = self.kernel.locals[local.index()].dtype.size();
        FRAME.at(self.locals[local.index()]).indexed(self.registers.register(index), size)
    }

    fn cell(&mut self, Address { slot, index, mask, site }: Address) -> Cell {
        let (index, mask) = (self.registers.place(index), mask.map(|it| self.registers.place(it)));
        Cell { slot, index, mask, site }
    }

    /// It branches, so the statement must have all its registers by now.
    fn check(&mut self, cell: &Cell) -> Checked {
        let size = self.kernel.slots[cell.slot.index()].dtype.size();
        let (span, code) = (span_offset(cell.slot.index()), self.code());
        let masked = cell.mask.map(|mask| {
            code.compare_with(mask, 0);
            code.jump_if(Condition::Zero)
        });
        let index = if let Place::Register(index) = cell.index { index } else { SCRATCH_INDEX };
        code.copy(Place::Register(index), cell.index);
        code.general(8, general::CMP, index, in_frame(span + offset_of!(Span, len)));
        let out_of_range = code.jump_if(Condition::AboveOrEqual);
        code.copy(Place::Register(SCRATCH), in_frame(span + offset_of!(Span, data)));
        let element = General(SCRATCH).at(0).indexed(index, size);
        Checked { element, index: Place::Register(index), masked, out_of_range }
    }

    fn gather(&mut self, value: Value, cell: Cell) {
        let target = self.registers.define(value);
        let Checked { element, masked, out_of_range, .. } = self.check(&cell);
        self.registers.code.load_element(self.kernel.dtype(value), target, element);
        masked.into_iter().for_each(|jump| self.slow_path(jump, move |code| code.clear(target)));
        self.slow_path(out_of_range, move |code| {
            code.report(cell.site);
            code.clear(target);
        });
    }

    fn scatter(&mut self, cell: Cell, value: Value) {
        let (dtype, access) =
            (self.kernel.dtype(value), self.kernel.slots[cell.slot.index()].access);
        let term = self.registers.register(value);
        let joining = match access {
            Access::Scatter(Some(combine)) | Access::Reduce(combine) => {
                Some((combine.binary(dtype), [(); 2].map(|()| self.registers.temporary(dtype))))
            }
            _ => None,
        };
        let Checked { element, index, masked, out_of_range } = self.check(&cell);
        let stored = joining.map_or(term, |(op, [old, new])| {
            // No join takes a general scratch register, so the element's address survives.
            self.code().load_element(dtype, old, element);
            self.binary(op, dtype, [new, old], Place::Register(term));
            new
        });
        self.code().store_element(dtype, element, stored);
        if (dtype, access) == (DType::F32, Access::Scatter(Some(Combine::Add))) {
            self.code().with_number(WithNumber::Sub, 8, Place::Register(GAP.0), 1);
            let (is_drawn, slot) = (self.code().jump_if(Condition::Below), cell.slot.index());
            self.slow_path(is_drawn, move |code| {
                code.call_helper(frame::drain, slot, &[index, Place::Register(term)], GAP.0);
            });
        }
        masked.into_iter().for_each(|jump| self.code().land(jump));
        self.slow_path(out_of_range, move |code| code.report(cell.site));
    }
}
