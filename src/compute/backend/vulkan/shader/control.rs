//! Structured control flow. Values leave a construct through variables.

use spirv::{LoopControl, Op, Word};

use super::module::Module;
use super::value::{Operand, Val};
use crate::dtype::DType;

/// The way out of a loop, for use in its outermost block.
pub struct Exit(Word);

impl Exit {
    pub fn unless(&self, condition: Val<'_>) {
        let module = condition.module;
        let onward = module.id();
        module.effect(Op::BranchConditional, &[condition.id, onward, self.0]);
        module.effect(Op::Label, &[onward]);
    }
}

impl Module {
    fn arm(&self, label: Word, merge: Word, body: impl FnOnce()) {
        self.effect(Op::Label, &[label]);
        body();
        self.effect(Op::Branch, &[merge]);
    }

    pub fn when(&self, condition: Val<'_>, body: impl FnOnce()) {
        let (label, merge) = (self.id(), self.id());
        self.effect(Op::SelectionMerge, &[merge, 0]);
        self.effect(Op::BranchConditional, &[condition.id, label, merge]);
        self.arm(label, merge, body);
        self.effect(Op::Label, &[merge]);
    }

    /// Runs `case` with the selector's value: a bool, or a u32 below `count`.
    pub fn switch(&self, selector: Val<'_>, count: usize, mut case: impl FnMut(usize)) {
        let labels: Vec<Word> = (0..count).map(|_| self.id()).collect();
        let merge = self.id();
        self.effect(Op::SelectionMerge, &[merge, 0]);
        if selector.dtype == DType::Bool {
            self.effect(Op::BranchConditional, &[selector.id, labels[1], labels[0]]);
        } else {
            let mut operands = vec![selector.id, labels[count - 1]];
            operands.extend((0..).zip(&labels[..count - 1]).flat_map(|(n, &label)| [n, label]));
            self.effect(Op::Switch, &operands);
        }
        for (index, &label) in labels.iter().enumerate() {
            self.arm(label, merge, || case(index));
        }
        self.effect(Op::Label, &[merge]);
    }

    pub fn repeat(&self, body: impl FnOnce(&Exit)) {
        self.repeat_with(LoopControl::NONE, body);
    }

    fn repeat_with(&self, control: LoopControl, body: impl FnOnce(&Exit)) {
        let [header, first, again, merge] = [(); 4].map(|()| self.id());
        self.effect(Op::Branch, &[header]);
        self.arm(header, first, || self.effect(Op::LoopMerge, &[merge, again, control.bits()]));
        self.arm(first, again, || body(&Exit(merge)));
        self.arm(again, header, || {});
        self.effect(Op::Label, &[merge]);
    }

    /// Runs `body` with each number below `count`, in a loop that the driver is asked to write out. So
    /// an array that the number indexes stays in registers.
    pub fn unrolled<'m>(&'m self, count: u32, body: impl FnOnce(Val<'m>)) {
        let counter = self.uint(0).variable();
        self.repeat_with(LoopControl::UNROLL, |exit| {
            let index = counter.load();
            exit.unless(index.lt(count));
            body(index);
            counter.store(index + 1);
        });
    }

    /// Runs `body` with `start`, `start + step` and so on, below `end`.
    pub fn count<'m>(
        &'m self,
        start: Val<'m>,
        end: impl Operand<'m>,
        step: impl Operand<'m>,
        body: impl FnOnce(Val<'m>),
    ) {
        let counter = start.variable();
        self.repeat(|exit| {
            let index = counter.load();
            exit.unless(index.lt(end));
            body(index);
            counter.store(index + step);
        });
    }
}
