//! The passes of a scan. Each invocation takes one *run* of consecutive steps along the axis: one
//! pass totals the runs, and when the totals have been scanned another scans the runs.
//!
//! The bindings are the input, the output, and the scanned totals.

use spirv::StorageClass;

use super::super::features::Features;
use super::arithmetic::combine;
use super::module::Module;
use super::scatter::neutral;
use super::value::Val;
use crate::dtype::DType;
use crate::kernel::ir::Axis;
use crate::op::Combine;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scan {
    pub combine: Combine,
    pub dtype: DType,
    /// Sees the input, and the scanned output, from the last element backward.
    pub reverse: bool,
    /// Writes only each run's total.
    pub totals: bool,
    /// Passes a work group's runs, which lie end to end, through shared memory, so that hardware
    /// reads and writes whole cache lines.
    pub shared: bool,
}

impl Scan {
    pub fn new(features: &Features, how: Combine, dtype: DType, axis: Axis, reverse: bool) -> Self {
        let shared = axis.inner == 1 && !features.software;
        Self { combine: how, dtype, reverse, totals: false, shared }
    }

    /// In shared memory, an odd length spreads the runs over the banks.
    fn run(self) -> u32 {
        if self.shared { 60 / self.dtype.size() as u32 } else { 32 }
    }

    /// The shape of the totals, which has an element for each invocation.
    pub fn runs(self, axis: Axis) -> Axis {
        Axis { length: axis.length.div_ceil(self.run() as usize), ..axis }
    }

    pub fn sizes(self, axis: Axis) -> [usize; 5] {
        let (runs, lines) = (self.runs(axis).length, axis.outer * axis.inner);
        [axis.length, axis.inner, runs, lines * runs, lines * axis.length]
    }

    pub fn emit<'m>(self, module: &'m Module) {
        let [length, inner, runs, invocations, elements] = Module::sizes();
        let (dtype, size, stride) = (self.dtype, module.features.group_size, module.number(inner));
        // An invocation's run: its number along the axis, its first element and its length.
        let locate = |invocation: Val<'m>| {
            let (line, column) = invocation.divide(inner);
            let (row, run) = line.divide(runs);
            let (start, length) = (run * self.run(), module.number(length));
            (run, (row * length + start) * stride + column, (length - start).min(self.run()))
        };
        let element = |binding, index: Val<'m>| {
            let index = if self.reverse { module.number(elements) - 1 - index } else { index };
            module.element(binding, dtype, index)
        };

        let shared = self.shared.then(|| {
            let first = module.group() * size;
            let last = (first + (size - 1)).min(module.number(invocations) - 1);
            let ((_, start, _), (_, last_start, last_length)) = (locate(first), locate(last));
            let array = module.array(StorageClass::Workgroup, dtype, size * self.run());
            (array, start, last_start + last_length - start)
        });
        let place = |binding, index: Val<'m>| match shared {
            Some((array, start, _)) => array.at(index - start),
            None => element(binding, index),
        };
        if let Some((array, start, count)) = shared {
            module.count(module.member(), count, size, |index| {
                array.at(index).store(element(0, start + index).load());
            });
            module.barrier();
        }

        let invocation = module.invocation();
        module.when(invocation.lt(module.number(invocations)), || {
            let (run, first, steps) = locate(invocation);
            let identity = module.constant(neutral(self.combine, dtype));
            let (total, carry) = (identity.variable(), identity.variable());
            if !self.totals {
                module.when(run.ne(0), || {
                    carry.store(module.element(2, dtype, invocation - stride).load());
                });
            }
            module.count(module.uint(0), steps, 1, |step| {
                let index = first + step * stride;
                total.update(|total| combine(self.combine, total, place(0, index).load()));
                if !self.totals {
                    place(1, index).store(combine(self.combine, carry.load(), total.load()));
                }
            });
            if self.totals {
                module.element(1, dtype, invocation).store(total.load());
            }
        });

        if let Some((array, start, count)) = shared.filter(|_| !self.totals) {
            module.barrier();
            module.count(module.member(), count, size, |index| {
                element(1, start + index).store(array.at(index).load());
            });
        }
    }
}
