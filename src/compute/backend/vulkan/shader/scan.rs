//! The passes of a scan. Each invocation takes one *run* of consecutive steps along the axis, and a
//! *stretch* is one run or a work group's. One pass totals the stretches, and when the totals have
//! been scanned another scans the stretches.
//!
//! The bindings are the input, the output, the scanned totals, and the totals.

use spirv::StorageClass;

use super::super::features::Features;
use super::arithmetic::combine;
use super::module::Module;
use super::place::Place;
use super::scatter::neutral;
use super::value::{Val, is_real};
use crate::dtype::DType;
use crate::ir::Axis;
use crate::op::Combine;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scan {
    combine: Combine,
    dtype: DType,
    /// Sees the input, and the scanned output, from the last element backward.
    reverse: bool,
    /// Writes only each stretch's total.
    totals: bool,
    method: Method,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Method {
    Direct,
    /// Passes a work group's runs, which lie end to end, through shared memory, so that hardware
    /// reads and writes whole cache lines.
    Shared,
    /// Likewise, and the runs are one stretch, which saves most of the passes.
    Joined,
}

impl Scan {
    pub fn new(features: &Features, how: Combine, dtype: DType, axis: Axis, reverse: bool) -> Self {
        let size = features.group_size as usize;
        let method = if axis.inner > 1 || features.software {
            Method::Direct
        } else if axis.length < size && axis.outer * size > features.busy_invocations() {
            Method::Shared
        } else {
            Method::Joined
        };
        Self { combine: how, dtype, reverse, totals: false, method }
    }

    pub fn totalling(self) -> Self {
        Self { totals: true, ..self }
    }

    /// The scan of this one's totals, which have the shape `stretches`.
    pub fn of_totals(self, features: &Features, stretches: Axis) -> Self {
        Self::new(features, self.combine, self.dtype, stretches, false)
    }

    /// In shared memory, an odd length spreads the runs over the banks. With one more element for
    /// each invocation, they fill the 16 KiB that every device has.
    fn run(self) -> u32 {
        if self.method == Method::Direct { 32 } else { 60 / self.dtype.size() as u32 }
    }

    pub fn runs_in_stretch(self, features: &Features) -> usize {
        if self.method == Method::Joined { features.group_size as usize } else { 1 }
    }

    /// The shape of the totals.
    pub fn stretches(self, features: &Features, axis: Axis) -> Axis {
        let steps = self.run() as usize * self.runs_in_stretch(features);
        Axis { length: axis.length.div_ceil(steps), ..axis }
    }

    pub fn sizes(self, features: &Features, axis: Axis) -> [usize; 5] {
        let (in_line, lines) = (self.stretches(features, axis).length, axis.outer * axis.inner);
        [axis.length, axis.inner, in_line, lines * in_line, lines * axis.length]
    }

    pub fn emit(self, module: &Module) {
        if self.method == Method::Joined {
            self.emit_joined(module)
        } else {
            self.emit_runs(module)
        }
    }

    fn element<'m>(self, module: &'m Module, binding: u32, index: Val<'m>) -> Place<'m> {
        let [.., elements] = Module::sizes::<5>();
        let index = if self.reverse { module.number(elements) - 1 - index } else { index };
        module.element(binding, self.dtype, index)
    }

    /// A result, from the scan `within` a stretch that comes to `total`, and the results just
    /// `before` the stretch and `at_end` of it.
    ///
    /// `at_end` was added in another order than `before + total`, and may round otherwise. So a sum
    /// of floats is made to reach it exactly and never to pass it. A running sum then stays level
    /// at a zero, and never falls while its terms are positive, as a table of odds needs.
    fn carry<'m>(self, within: Val<'m>, total: Val<'m>, [before, at_end]: [Val<'m>; 2]) -> Val<'m> {
        let result = combine(self.combine, before, within);
        if self.combine != Combine::Add || !is_real(self.dtype) {
            return result;
        }
        let passes =
            (within.le(total) & at_end.le(result)) | (total.le(within) & result.le(at_end));
        (passes & within.ne(0)).select(at_end, result)
    }

    fn emit_joined<'m>(self, module: &'m Module) {
        let [length, _, in_row] = Module::sizes();
        let (dtype, size, member) = (self.dtype, module.features.group_size, module.member());
        let (row, stretch) = module.group().divide(in_row);
        let (offset, length) = (stretch * (size * self.run()), module.number(length));
        let (start, count) = (row * length + offset, (length - offset).min(size * self.run()));
        let identity = module.constant(neutral(self.combine, dtype));
        let join = |earlier, later| combine(self.combine, earlier, later);
        let steps = module.array(StorageClass::Workgroup, dtype, size * self.run());
        let totals = module.array(StorageClass::Workgroup, dtype, size);
        let across = || (0..self.run()).map(|turn| member + turn * size);
        let own = || (0..self.run()).map(|step| steps.at(member * self.run() + step));

        // With no branch between them, the loads are all under way at once.
        let load = |index| self.element(module, 0, start + (count - 1).min(index)).load();
        let loaded: Vec<_> = across().map(load).collect();
        for (index, value) in across().zip(loaded) {
            steps.at(index).store(index.lt(count).select(value, identity));
        }
        module.barrier();
        let mut sums: Vec<_> = own().map(Place::load).collect();
        for step in 1..sums.len() {
            sums[step] = join(sums[step - 1], sums[step]);
        }

        let mut total = sums[sums.len() - 1];
        // The total of the member before `first`, where it `is_wanted`.
        let before = |first: Val<'m>, is_wanted: Val<'m>| {
            is_wanted.select(totals.at(is_wanted.select(first - 1, 0)).load(), identity)
        };
        // Each round joins the last of a block's lower half with all of its upper half. Unlike
        // joining each member with one at a distance, that keeps the sums in order.
        for half in (0..size.ilog2()).map(|round| 1_u32 << round) {
            totals.at(member).store(total);
            module.barrier();
            total = join(before(member & !(half - 1), (member & half).ne(0)), total);
            module.barrier();
        }
        if self.totals {
            let result = || module.element(1, dtype, module.group()).store(total);
            return module.when(member.eq(size - 1), result);
        }

        totals.at(member).store(total);
        module.barrier();
        let (of_run, of_stretch) = (sums[sums.len() - 1], totals.at(module.uint(size - 1)).load());
        let run_ends = [before(member, member.ne(0)), total];
        let stretch_ends = [identity, of_stretch].map(Val::variable);
        module.when(stretch.ne(0), || {
            // A driver may load from a uniform address even in a branch that no invocation takes.
            let previous = module.group() - stretch.min(1);
            for (end, index) in stretch_ends.iter().zip([previous, module.group()]) {
                end.store(module.element(2, dtype, index).load());
            }
        });
        let stretch_ends = stretch_ends.map(Place::load);
        for (place, sum) in own().zip(sums) {
            place.store(self.carry(self.carry(sum, of_run, run_ends), of_stretch, stretch_ends));
        }
        module.barrier();
        for index in across() {
            let result = || self.element(module, 1, start + index).store(steps.at(index).load());
            module.when(index.lt(count), result);
        }
    }

    fn emit_runs<'m>(self, module: &'m Module) {
        let [length, inner, runs, invocations] = Module::sizes();
        let (dtype, size, stride) = (self.dtype, module.features.group_size, module.number(inner));
        // An invocation's run: its number along the axis, its first element and its length.
        let locate = |invocation: Val<'m>| {
            let (line, column) = invocation.divide(inner);
            let (row, run) = line.divide(runs);
            let (start, length) = (run * self.run(), module.number(length));
            (run, (row * length + start) * stride + column, (length - start).min(self.run()))
        };
        let element = |binding, index| self.element(module, binding, index);

        let shared = (self.method == Method::Shared).then(|| {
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
            // The first run takes nothing from the others, and the identity leaves it as it is.
            let [total, before, at_end, of_run] = [identity; 4].map(Val::variable);
            if !self.totals {
                module.when(run.ne(0), || {
                    before.store(module.element(2, dtype, invocation - stride).load());
                    at_end.store(module.element(2, dtype, invocation).load());
                    of_run.store(module.element(3, dtype, invocation).load());
                });
            }
            module.count(module.uint(0), steps, 1, |step| {
                let index = first + step * stride;
                total.update(|total| combine(self.combine, total, place(0, index).load()));
                if !self.totals {
                    let ends = [before, at_end].map(Place::load);
                    place(1, index).store(self.carry(total.load(), of_run.load(), ends));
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
