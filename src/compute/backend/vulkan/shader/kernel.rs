//! A kernel as a shader. Its slots are the first bindings; then come scratch memory, if it has
//! any, the structures for its ray queries, and the places for its drained sums.

use std::mem;

use spirv::{GlslStd450Op as Glsl, Op, StorageClass};

use super::super::features::Features;
use super::arguments::{Number, Source};
use super::arithmetic::{cast, combine};
use super::crowding::Crowding;
use super::drain::Drain;
use super::floats::Floats;
use super::module::{Module, Shader};
use super::place::{Array, Place};
use super::profile::{LONGEST_RUN, LONGEST_SUM, Profile};
use super::quad::Quad;
use super::scatter::scatter;
use super::tally::Tally;
use super::tiling::Share;
use super::value::Val;
use super::variant::{Variant, has_bit};
use super::views::Location;
use super::{products, rays};
use crate::buffer::FaultReport;
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure};
use crate::ir::rays::Ray;
use crate::ir::{
    Access, Address, Block, Expr, Kernel, Local, Loop, Outer, ReductionLayout, Slot, SlotInfo,
    Stmt, Switch, Value, View,
};
use crate::op::Combine;

/// The loop trips, all told, after which the strictest known driver ends every loop.
const TRIP_BUDGET: usize = 65_535;
/// Trips between two looks at the word that stops loops.
const TRIPS_BETWEEN_POLLS: u32 = 1024;
/// Bounds the length of the instruction that lists a switch's cases.
const MAX_CASES: usize = 16_383;

/// One kernel; or several that share a dispatch, each in its own range of work groups. Those have one
/// size of work group, and no scratch memory.
pub fn emit(
    kernels: &[(&Kernel, &Profile)],
    (features, variant): (&Features, Variant),
    fast_math: bool,
) -> Result<Shader> {
    let mut module = Module::new(features);
    (module.features.group_size, module.variant) = (kernels[0].1.group_size, variant);
    if fast_math && features.rounding_is_slow {
        module.features.rounding_widths.clear();
    }
    for (number, &(kernel, profile)) in kernels.iter().enumerate() {
        if number > 0 {
            module.begin_part();
        }
        let mut emitter = Emitter::new(&module, kernel, profile, fast_math);
        match kernels.len() {
            1 => emitter.main(),
            _ => module.when(module.group().lt(module.argument(Source::Groups)), || emitter.main()),
        }
        ensure!(
            emitter.most_cases <= MAX_CASES,
            Limit,
            "Vulkan takes {MAX_CASES} cases in a switch"
        );
        // A kernel without a report has no way to say that it was cut short.
        ensure!(
            LONGEST_RUN + module.join_group_trips(emitter.totals.len()) < TRIP_BUDGET,
            Limit,
            "a kernel has {} reductions, which is too many for Vulkan",
            emitter.totals.len()
        );
    }
    module.finish()
}

struct Emitter<'m> {
    module: &'m Module,
    kernel: &'m Kernel,
    profile: &'m Profile,
    values: Vec<Option<Val<'m>>>,
    floats: Floats<'m>,
    crowding: Crowding<'m>,
    lane: Val<'m>,
    /// Present while the lane is one of four that are loaded and stored together.
    quad: Option<Quad<'m>>,
    /// What the invocation has reduced so far.
    totals: Vec<(Slot, Combine, Place<'m>)>,
    private_arrays: Vec<Option<Array<'m>>>,
    drains: Vec<Drain<'m>>,
    tallies: Vec<Tally<'m>>,
    faults: Place<'m>,
    /// The trips that are left until the next poll; 0 only on the way to one.
    fuel: Place<'m>,
    most_cases: usize,
    /// The blocks round the statement that is being emitted.
    depth: usize,
}

impl<'m> Emitter<'m> {
    fn new(module: &'m Module, kernel: &'m Kernel, profile: &'m Profile, fast_math: bool) -> Self {
        let totals = (0..).zip(&kernel.slots).filter_map(|(index, slot)| {
            let Access::Reduce(how) = slot.access else { return None };
            Some((Slot(index), how, module.constant(how.identity(slot.dtype)).variable()))
        });
        let arrays = kernel.locals.iter().zip(&profile.scratch_offsets).map(|(local, offset)| {
            let array = || module.array(StorageClass::Function, local.dtype, local.len.max(1));
            offset.is_none().then(array)
        });
        let tallies = (0..).zip(&kernel.slots).filter_map(|(index, slot)| {
            let Access::Scatter(Some(how)) = slot.access else { return None };
            has_bit(module.variant.tallied, index)
                .then(|| Tally::new(module, index, how, slot.dtype))
        });
        // A private copy or a tally takes too few terms to stall.
        let drains = (profile.sums.iter().zip(profile.first_drain_binding(kernel)..))
            .filter(|(sum, _)| !has_bit(module.variant.private | module.variant.tallied, sum.slot))
            .map(|(&sum, binding)| Drain::new(module, sum, binding));
        Self {
            module,
            kernel,
            profile,
            values: vec![None; kernel.values.len()],
            floats: Floats::new(fast_math),
            crowding: Crowding::default(),
            lane: module.uint(0),
            quad: None,
            totals: totals.collect(),
            private_arrays: arrays.collect(),
            drains: drains.collect(),
            tallies: tallies.collect(),
            faults: module.uint(0).variable(),
            fuel: module.uint(TRIPS_BETWEEN_POLLS).variable(),
            most_cases: 0,
            depth: 0,
        }
    }

    fn main(&mut self) {
        let (module, kernel, profile) = (self.module, self.kernel, self.profile);
        let share = Share::new(module, kernel.reduction_layout.unwrap_or(ReductionLayout::Whole));
        if profile.has_quads {
            let mut whole_quads = share.end & module.argument(Source::QuadMask);
            // A quad is summed pairwise, which is the wrong order for a short axis.
            if !self.totals.is_empty() {
                whole_quads = share.is_short().select(module.uint(0), whole_quads);
            }
            if profile.is_for_variants && !self.totals.is_empty() {
                self.quads_in_blocks(&share, whole_quads);
            } else {
                self.quads(&share, share.first * 4, whole_quads);
            }
            module.count(whole_quads + share.first, share.end, share.stride, |step| {
                self.one_lane(share.lane(step));
            });
        } else if profile.has_runs {
            module.count(share.first, share.end, share.stride, |step| {
                self.one_lane(share.lane(step))
            });
        } else {
            module.when(share.first.lt(share.end), || self.one_lane(share.lane(share.first)));
        }

        self.tallies.iter().for_each(Tally::pass_on);
        match kernel.reduction_layout {
            None => {}
            Some(ReductionLayout::Whole) => {
                self.store_joined_totals(Some(share.is_short().select(share.length, 0)));
            }
            Some(ReductionLayout::Rows) => {
                module.switch(
                    share.stride.eq(module.features.group_size),
                    2,
                    |joins| match joins {
                        0 => self.store_own_totals(&share),
                        _ => self.store_joined_totals(None),
                    },
                );
            }
            Some(ReductionLayout::Columns) => self.store_own_totals(&share),
        }

        if profile.can_be_cut() {
            self.detect_cut();
        }
        if profile.can_be_cut() || profile.has_fault_sites {
            let faults = self.faults.load();
            module.when(faults.ne(0), || {
                let word = module.at(module.argument(Source::FaultAddress), DType::U32);
                word.atomic(Op::AtomicOr, &[faults]);
            });
        }
    }

    fn one_lane(&mut self, lane: Val<'m>) {
        self.lane = lane;
        self.block(&self.kernel.body);
        self.drains.iter_mut().for_each(|drain| drain.end_lane(lane));
    }

    fn quads(&mut self, share: &Share<'m>, start: Val<'m>, end: Val<'m>) {
        let module = self.module;
        module.count(start, end, share.stride * 4, |step| self.four_lanes(share.lane(step)));
    }

    /// Keeps a long run's sums accurate, by starting each block of it afresh.
    fn quads_in_blocks(&mut self, share: &Share<'m>, end: Val<'m>) {
        let (module, block) = (self.module, share.stride * (4 * LONGEST_SUM as u32));
        module.count(share.first * 4, end, block, |start| {
            let before: Vec<_> = self.totals.iter().map(|(.., total)| total.load()).collect();
            for (&(_, how, total), before) in self.totals.iter().zip(&before) {
                total.store(module.constant(how.identity(before.dtype)));
            }
            self.quads(share, start, end.min(start + block));
            for (&(_, how, total), before) in self.totals.iter().zip(before) {
                total.update(|total| combine(how, before, total));
            }
        });
    }

    fn four_lanes(&mut self, first: Val<'m>) {
        self.quad = Some(Quad::load(self.kernel, &self.profile.loaded, first));
        for offset in 0..4 {
            self.one_lane(first + offset);
            self.quad.iter_mut().for_each(Quad::advance);
        }
        let mut quad = self.quad.take().expect("the four lanes share one");
        for &(slot, how, total) in &self.totals {
            let [a, b, c, d] = quad.take(slot);
            let all = combine(how, combine(how, a, b), combine(how, c, d));
            total.update(|total| combine(how, total, all));
        }
        quad.store();
    }

    fn store_own_totals(&self, share: &Share<'m>) {
        self.module.when(share.in_team, || {
            for &(slot, _, total) in &self.totals {
                self.element(slot, share.position).store(total.load());
            }
        });
    }

    fn store_joined_totals(&self, in_order: Option<Val<'m>>) {
        let values: Vec<_> =
            self.totals.iter().map(|&(_, how, total)| (how, total.load())).collect();
        self.module.join_group(&values, in_order, |position, total| {
            self.element(self.totals[position].0, self.module.group()).store(total);
        });
    }

    /// Once a driver's budget of trips is spent it runs each loop once, so a last loop shows
    /// whether any before it was cut. Two trips are too few: a compiler may count one ahead.
    fn detect_cut(&self) {
        let module = self.module;
        let (trips, three) = (module.uint(0).variable(), module.argument(Source::Zero) + 3);
        module.repeat(|exit| {
            exit.unless(trips.load().lt(three));
            trips.update(|trips| trips + 1);
        });
        self.fault(trips.load().ne(three), FaultReport::LOOP_CUT);
    }

    fn fault(&self, condition: Val<'m>, bits: u32) {
        self.faults.update(|faults| faults | condition.select(self.module.uint(bits), 0));
    }

    fn get(&self, value: Value) -> Val<'m> {
        self.values[value.index()].expect("a value is defined before its uses")
    }

    fn element(&self, slot: Slot, index: Val<'m>) -> Place<'m> {
        let SlotInfo { dtype, access } = self.kernel.slots[slot.index()];
        match access {
            Access::Read => self.module.input(slot.0, dtype, index),
            _ => self.module.element(slot.0, dtype, index),
        }
    }

    fn local(&self, local: Local, index: Value) -> Place<'m> {
        let (module, info) = (self.module, self.kernel.locals[local.index()]);
        // After a loop is cut or stopped, an index may be anything.
        let index = self.get(index).min(info.len.saturating_sub(1));
        let Some(offset) = self.profile.scratch_offsets[local.index()] else {
            return self.private_arrays[local.index()].expect("it is not in scratch").at(index);
        };
        // The members of a work group are interleaved, so that they touch neighbouring addresses.
        let size = module.features.group_size;
        let group = module.group_in_dispatch().wide() * module.constant(self.profile.scratch_bytes);
        let start = (group + module.constant(offset)) * size;
        let entry = index.wide() * size + module.member().wide();
        let address = module.address(self.kernel.slots.len() as u32, info.dtype, entry);
        module.at(address + start, info.dtype)
    }

    /// The lane's index in a view, and whether it is inside, if it can fail to be.
    fn locate(&mut self, view: View) -> (Val<'m>, Option<Val<'m>>) {
        let (kernel, lane) = (self.kernel, self.lane);
        // What a nested block computes is out of the next lane's sight.
        let location = match self.quad.as_mut().filter(|_| self.depth == 1) {
            Some(quad) => quad.locate(kernel, view, lane),
            None => Location::of(kernel, view, lane),
        };
        (location.index(kernel), location.is_inside(kernel))
    }

    /// The index, and whether the lane uses it. Records the fault if it is out of range.
    fn check(&self, address: Address) -> (Val<'m>, Val<'m>) {
        let index = self.get(address.index);
        let in_range = index.lt(self.module.number(Number::Length(address.slot.0)));
        let masked = |value| address.mask.map_or(value, |mask| self.get(mask) & value);
        self.fault(masked(!in_range), 1 << address.site);
        (index, masked(in_range))
    }

    fn block(&mut self, block: &'m Block) {
        let outer_votes = mem::take(&mut self.crowding.votes);
        self.depth += 1;
        for stmt in block {
            match *stmt {
                Stmt::Let(value, ref expr) => {
                    self.values[value.index()] = Some(self.expr(value, expr));
                }
                Stmt::Store { slot, value } => match (self.get(value), &mut self.quad) {
                    (value, Some(quad)) => quad.set(slot, value),
                    (value, None) => self.element(slot, self.lane).store(value),
                },
                Stmt::StoreView { slot, view, value } => {
                    let (index, _) = self.locate(view);
                    self.element(slot, index).store(self.get(value));
                }
                Stmt::Scatter { address, value } => self.scatter(address, self.get(value)),
                Stmt::Reduce { slot, value } => {
                    let value = self.get(value);
                    if let Some(quad) = &mut self.quad {
                        quad.set(slot, value);
                        continue;
                    }
                    let found = self.totals.iter().find(|total| total.0 == slot);
                    let &(_, how, total) = found.expect("the slot is reduced");
                    total.update(|total| combine(how, total, value));
                }
                Stmt::StoreLocal { local, index, value } => {
                    self.local(local, index).store(self.get(value));
                }
                Stmt::Fault { condition, site } => self.fault(self.get(condition), 1 << site),
                Stmt::Product(ref it) => {
                    let results = products::multiply(it, &self.get_all(&it.vector));
                    for (value, result) in it.results.iter().zip(results) {
                        self.values[value.index()] = Some(result);
                    }
                }
                Stmt::AddOuter(ref it) => self.add_outer(it),
                Stmt::Loop(ref inner) => self.repeat(inner),
                Stmt::Switch(ref switch) => self.switch(switch),
            }
        }
        self.depth -= 1;
        self.crowding.votes = outer_votes;
    }

    fn scatter(&mut self, address: Address, value: Val<'m>) {
        let (module, slot, (index, active)) = (self.module, address.slot.0, self.check(address));
        let Access::Scatter(Some(how)) = self.kernel.slots[address.slot.index()].access else {
            return module.when(active, || self.element(address.slot, index).store(value));
        };
        if let Some(tally) = self.tallies.iter().find(|it| it.slot == slot) {
            return module.when(active, || tally.add(index, value));
        }
        let joins = module.features.subgroups
            && self.profile.joins_scatters()
            && self.crowding.is_possible(address.index);
        // Lanes that a mask leaves out must not spoil the vote, so such a scatter has its own.
        let shared =
            (joins && address.mask.is_none()).then(|| self.crowding.vote(address.index, index));
        let vote = || shared.unwrap_or_else(|| index.is_same_in_subgroup());
        module.when(active, || scatter(slot, how, index, value, joins.then_some(&vote)));
        if let Some(drain) = self.drains.iter_mut().find(|it| it.sum.slot == slot) {
            drain.follow(self.lane, index, active);
        }
    }

    fn get_all(&self, values: &[Value]) -> Vec<Val<'m>> {
        values.iter().map(|&value| self.get(value)).collect()
    }

    fn add_outer(&mut self, it: &Outer) {
        let (column, row, slot) = (self.get_all(&it.column), self.get_all(&it.row), it.target.0);
        let mut drain = self.drains.iter_mut().find(|drain| drain.sum.slot == slot);
        products::add_outer(&column, &row, |index, sum| {
            scatter(slot, Combine::Add, index, sum, None);
            if let Some(drain) = &mut drain {
                drain.follow(self.lane, index, self.module.constant(true));
            }
        });
    }

    fn expr(&mut self, value: Value, expr: &Expr) -> Val<'m> {
        let (module, dtype) = (self.module, self.kernel.dtype(value));
        if dtype.is_integer() {
            self.crowding.note(value, expr);
        }
        match *expr {
            Expr::Lane => self.lane,
            Expr::Constant(scalar) => {
                self.floats.note_constant(value, scalar);
                module.constant(scalar)
            }
            Expr::Param(param) if dtype.size() == 8 => {
                module.argument(Source::WideParam(param.0)).bits_as(dtype)
            }
            Expr::Param(param) => module.number(Number::Param(param.0)).bits_as(dtype),
            Expr::Load(slot) => match &self.quad {
                Some(quad) => quad.get(slot),
                None => self.element(slot, self.lane).load(),
            },
            Expr::LoadFirst(slot) => self.element(slot, module.uint(0)).load(),
            Expr::LoadView { slot, view } => match self.locate(view) {
                (index, None) => self.element(slot, index).load(),
                (index, Some(inside)) => {
                    let loaded = self.element(slot, inside.select(index, 0)).load();
                    inside.select(loaded, module.constant(Scalar::zero(dtype)))
                }
            },
            Expr::ViewIndex(view) => self.locate(view).0,
            Expr::InView(view) => self.locate(view).1.unwrap_or_else(|| module.constant(true)),
            // Even an empty buffer has room for an element 0, so idle lanes need no branch.
            Expr::Gather(address) => {
                let (index, active) = self.check(address);
                let loaded = self.element(address.slot, active.select(index, 0)).load();
                active.select(loaded, module.constant(Scalar::zero(dtype)))
            }
            Expr::Intersect(ref it) => {
                let ray = Ray::from_list(it.ray.list().map(|part| self.get(part)));
                let structure = self.profile.structure_binding(self.kernel, it.tree);
                rays::search(
                    (it.tree.0, structure),
                    self.floats.fast_math,
                    it.any,
                    self.get(it.axis),
                    ray,
                )
            }
            Expr::LoadLocal { local, index } => self.local(local, index).load(),
            Expr::Unary(op, a) => self.floats.unary(value, op, self.get(a)),
            Expr::Binary(op, a, b) => {
                let is_expanded = [value, a, b].iter().any(|&it| self.profile.is_expanded(it));
                self.floats.binary((value, is_expanded), op, (a, self.get(a)), (b, self.get(b)))
            }
            Expr::Fma(a, b, c) => self.get(a).glsl(Glsl::Fma, &[self.get(b), self.get(c)]),
            Expr::Select(mask, a, b) => self.get(mask).select(self.get(a), self.get(b)),
            Expr::Cast(a) => cast(self.get(a), dtype),
            Expr::Bitcast(a) => self.get(a).bitcast(dtype),
        }
    }

    fn define_from(&mut self, values: &[Value], places: &[Place<'m>]) {
        for (value, place) in values.iter().zip(places) {
            self.values[value.index()] = Some(place.load());
        }
    }

    fn store_all(&self, values: &[Value], places: &[Place<'m>]) {
        values.iter().zip(places).for_each(|(&value, place)| place.store(self.get(value)));
    }

    fn repeat(&mut self, inner: &'m Loop) {
        let module = self.module;
        let state: Vec<_> = inner.initial.iter().map(|&value| self.get(value).variable()).collect();
        if self.profile.is_expanded(inner.condition) {
            module.repeat(|exit| self.trip(inner, &state, |condition| exit.unless(condition)));
        } else {
            self.repeat_until_stopped(inner, &state);
        }
        self.define_from(&inner.state, &state);
    }

    fn trip(&mut self, inner: &'m Loop, state: &[Place<'m>], leave_unless: impl FnOnce(Val<'m>)) {
        self.define_from(&inner.state, state);
        self.block(&inner.head);
        leave_unless(self.get(inner.condition));
        self.block(&inner.body);
        self.store_all(&inner.next, state);
    }

    /// The loop runs inside another that polls the stop word whenever the fuel runs out, which
    /// keeps memory traffic out of the trips.
    fn repeat_until_stopped(&mut self, inner: &'m Loop, state: &[Place<'m>]) {
        let (module, fuel) = (self.module, self.fuel);
        // A head that can run twice lets the loop have a single exit, which is faster.
        let head_is_pure = inner.head.iter().all(|stmt| matches!(stmt, Stmt::Let(..)));
        module.repeat(|polling| {
            module.repeat(|trips| {
                let has_fuel = || fuel.load().ne(0);
                self.trip(inner, state, |condition| {
                    trips.unless(if head_is_pure { condition & has_fuel() } else { condition });
                });
                fuel.update(|fuel| fuel - 1);
                if !head_is_pure {
                    trips.unless(has_fuel());
                }
            });
            polling.unless(fuel.load().eq(0));
            let word = module.at(module.argument(Source::StopAddress), DType::U32);
            self.fault(word.atomic(Op::AtomicLoad, &[]).ne(0), FaultReport::CANCELLED);
            let goes_on = (self.faults.load() & FaultReport::CANCELLED).eq(0);
            // Once stopped, every other loop polls at the end of its trip.
            fuel.store(goes_on.select(module.uint(TRIPS_BETWEEN_POLLS), 1));
            polling.unless(goes_on);
        });
    }

    fn switch(&mut self, switch: &'m Switch) {
        let module = self.module;
        self.most_cases = self.most_cases.max(switch.cases.len());
        let dtypes = switch.results.iter().map(|&result| self.kernel.dtype(result));
        let results: Vec<_> = dtypes.map(|dtype| module.uninitialised(dtype)).collect();
        module.switch(self.get(switch.selector), switch.cases.len().min(MAX_CASES), |index| {
            self.block(&switch.cases[index].body);
            self.store_all(&switch.cases[index].yields, &results);
        });
        self.define_from(&switch.results, &results);
    }
}
