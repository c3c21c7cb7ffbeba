//! Blocks, loops and switches.

use std::mem::offset_of;
use std::ops::Range;

use super::super::assemble::{Condition, General, Jump, Place};
use super::emitter::{Emitter, Function};
use super::fast_path::add_fast_paths;
use super::frame::Frame;
use super::moves::{SCRATCH, in_frame};
use super::order::reorder;
use super::registers::Contents;
use super::uses::Uses;
use crate::backend::cpu::isa::Isa;
use crate::ir::{Access, Block, Kernel, Loop, SlotInfo, Stmt, Switch};

pub fn compile(kernel: &Kernel, isa: Isa) -> Option<Function> {
    let joins_storage =
        |it: &SlotInfo| it.dtype.is_storage() && matches!(it.access, Access::Scatter(Some(_)));
    if kernel.slots.iter().any(joins_storage) {
        return None;
    }
    let (uses, mut kernel) = (Uses::of(kernel)?, kernel.clone());
    let mut body = std::mem::take(&mut kernel.body);
    within_loops(&mut body, false, &mut |block| add_fast_paths(&mut kernel, &uses, block));
    within_loops(&mut body, false, &mut |block| reorder(&kernel, block));
    kernel.body = body;
    let mut emitter = Emitter::new(&kernel, isa)?;
    emitter.block(&kernel.body);
    emitter.finish()
}

/// Calls `change` for each block that repeats, the inner ones first.
fn within_loops(block: &mut Block, repeats: bool, change: &mut dyn FnMut(&mut Block)) {
    for statement in block.iter_mut() {
        match statement {
            Stmt::Loop(it) => {
                within_loops(&mut it.head, true, change);
                within_loops(&mut it.body, true, change);
            }
            Stmt::Switch(it) => {
                it.cases.iter_mut().for_each(|it| within_loops(&mut it.body, repeats, change));
            }
            _ => {}
        }
    }
    if repeats {
        change(block);
    }
}

/// What all the cases of a switch share.
struct Branching<'a> {
    switch: &'a Switch,
    selector: Place,
    before: Contents,
    results: Vec<Place>,
    exits: Vec<Jump>,
}

impl Emitter<'_> {
    fn block(&mut self, mut block: &[Stmt]) {
        loop {
            while let Some(count) = self.pack(block) {
                block = &block[count..];
            }
            let Some(statement) = block.split_off_first() else { return };
            self.registers.advance();
            match statement {
                Stmt::Loop(it) => self.repeat(it),
                Stmt::Switch(it) => self.switch(it),
                _ => self.statement(statement),
            }
        }
    }

    /// Each trip begins with the state in fixed places, and everything else in its home.
    #[inline(never)]
    fn repeat(&mut self, it: &Loop) {
        let places = self.registers.meeting_places(&it.state);
        self.registers.save(u32::MAX);
        self.registers.assign(&places, &it.initial, &[]);
        self.registers.meet(&it.state, &places);
        let top = self.code().here();

        self.block(&it.head);
        self.registers.advance();
        let condition = self.registers.place(it.condition);
        self.code().compare_with(condition, 0);
        let (exit, at_exit) = (self.code().jump_if(Condition::Zero), self.registers.contents);

        self.block(&it.body);
        self.registers.advance();
        self.registers.assign(&places, &it.next, &it.state);
        let code = self.code();
        code.copy(Place::Register(SCRATCH), in_frame(offset_of!(Frame, cancel)));
        code.test_byte(General(SCRATCH).at(0));
        let again = code.jump_if(Condition::Zero);
        code.aim(again, top);
        let cancellation = code.jump();
        code.land(exit);
        self.cancellations.push(cancellation);
        self.registers.contents = at_exit;
    }

    /// Each case ends with the results in fixed places, and everything else in its home.
    #[inline(never)]
    fn switch(&mut self, switch: &Switch) {
        self.registers.save(u32::MAX);
        let mut it = Branching {
            switch,
            selector: self.registers.place(switch.selector),
            before: self.registers.contents,
            results: self.registers.meeting_places(&switch.results),
            exits: Vec::new(),
        };
        self.cases(&mut it, 0..switch.cases.len());
        it.exits.into_iter().for_each(|exit| self.code().land(exit));
        self.registers.meet(&switch.results, &it.results);
    }

    /// Finds the case by bisection.
    fn cases(&mut self, it: &mut Branching, range: Range<usize>) {
        if range.len() > 1 {
            let middle = range.start.midpoint(range.end);
            self.code().compare_with(it.selector, middle as u32);
            let upper = self.code().jump_if(Condition::AboveOrEqual);
            self.cases(it, range.start..middle);
            it.exits.push(self.code().jump());
            self.code().land(upper);
            return self.cases(it, middle..range.end);
        }
        let case = &it.switch.cases[range.start];
        self.registers.contents = it.before;
        self.block(&case.body);
        self.registers.advance();
        self.registers.assign(&it.results, &case.yields, &[]);
    }
}
