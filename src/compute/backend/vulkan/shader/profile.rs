//! What the emitter and the launcher need to know of a kernel as a whole.

use super::super::features::Features;
use super::drain::Sum;
use super::scatter::retries;
use super::tally;
use crate::dtype::DType;
use crate::ir::{Access, Block, Expr, Kernel, ReductionLayout, Slot, SlotInfo, Stmt, Value};
use crate::math::order::SHORT_AXIS;
use crate::op::Combine;

/// Arrays stay in the invocation's own memory until they add up to this.
const PRIVATE_BYTES: u64 = 512;
/// What a loop is taken to multiply its body's cost by.
const ASSUMED_TRIPS: u64 = 256;
/// Some thirty visits to nodes and leaves.
const SEARCH_COST: u64 = 16_384;
/// On hardware, a kernel that costs more gains nothing from several lanes an invocation.
const LIGHT_COST: u64 = 128;
/// In a kernel that costs more, a scatter's atomics hide behind the arithmetic.
const TALLYING_COST: u64 = 2048;
/// A software driver runs a work group's subgroups in turn, so narrow groups read memory in order.
const NARROW_GROUP: u32 = 16;
const _: () =
    assert!(SHORT_AXIS <= NARROW_GROUP as usize, "a member for each step of a short axis");
/// The most additions that one invocation makes in a row.
pub const LONGEST_SUM: usize = 64;
/// The most lanes that an invocation takes.
pub const LONGEST_RUN: usize = 16 * LONGEST_SUM;

#[derive(Debug, Default)]
pub struct Profile {
    /// Values from this number on come from expanding elementary functions.
    first_expanded: usize,
    /// It is that of the kernel's variants on a software driver.
    pub is_for_variants: bool,
    /// It is that of its variants on a GPU.
    pub has_tallies: bool,
    pub group_size: u32,
    /// An estimate of one lane's operations.
    pub cost: u64,
    pub has_loops: bool,
    /// Whether a scatter loops until it succeeds.
    pub has_retries: bool,
    pub has_fault_sites: bool,
    /// Whether an invocation can take more than one lane. With loops it cannot, since a driver
    /// that limits trips would divide its budget among the lanes.
    pub has_runs: bool,
    /// Whether it takes four neighbouring lanes at a time, with vector loads and stores. Runs are
    /// then multiples of four.
    pub has_quads: bool,
    /// The slots from which lanes load their own elements.
    pub loaded: Vec<Slot>,
    /// The trees that it searches with ray queries, which take only f32.
    pub queried: Vec<Slot>,
    /// The targets that it adds f32 to.
    pub sums: Vec<Sum>,
    /// How many loops are round the statement that is being visited.
    depth: u32,
    /// For each local array, its offset in a lane's scratch memory if that is where it is.
    pub scratch_offsets: Vec<Option<u64>>,
    pub scratch_bytes: u64,
}

impl Profile {
    pub fn of(
        kernel: &Kernel,
        first_expanded: usize,
        features: &Features,
        is_for_variants: bool,
    ) -> Self {
        let has_tallies = is_for_variants && !features.software;
        let is_for_variants = is_for_variants && features.software;
        let mut profile = Self { first_expanded, is_for_variants, has_tallies, ..Self::default() };
        let summed = SlotInfo { dtype: DType::F32, access: Access::Scatter(Some(Combine::Add)) };
        let sums = (0..).zip(&kernel.slots).filter(|(_, slot)| **slot == summed);
        profile.sums =
            sums.map(|(slot, _)| Sum { slot, statements: 0, is_in_loop: false }).collect();
        profile.cost = profile.visit(&kernel.body);
        profile.queried.retain(|tree| {
            features.has_ray_queries() && kernel.slots[tree.index()].dtype == DType::U32
        });
        profile.has_runs = !profile.has_loops
            && (kernel.reduction_layout.is_some()
                || features.software
                || has_tallies
                || profile.is_light());
        let is_flat = kernel
            .reduction_layout
            .is_none_or(|reduction_layout| reduction_layout == ReductionLayout::Whole);
        let is_narrow = is_for_variants && profile.has_runs && is_flat;
        profile.group_size = if is_narrow { NARROW_GROUP } else { features.group_size };
        profile.has_quads = profile.has_runs
            && profile.is_light()
            && !profile.has_fault_sites
            && is_flat
            && (!features.software || is_for_variants);
        profile.has_retries = kernel.slots.iter().any(|slot| {
            let Access::Scatter(Some(how)) = slot.access else { return false };
            retries(features, how, slot.dtype)
                || (has_tallies
                    && tally::takes(*slot)
                    && tally::atomic_for(features, how, slot.dtype).is_none())
        });
        let mut private_bytes = 0;
        for local in &kernel.locals {
            let bytes = u64::from(local.len.max(1)) * features.stride(local.dtype) as u64;
            let is_private = private_bytes + bytes <= PRIVATE_BYTES;
            profile.scratch_offsets.push((!is_private).then_some(profile.scratch_bytes));
            *if is_private { &mut private_bytes } else { &mut profile.scratch_bytes } += bytes;
        }
        profile
    }

    fn first_structure_binding(&self, kernel: &Kernel) -> u32 {
        kernel.slots.len() as u32 + u32::from(self.scratch_bytes > 0)
    }

    pub fn structure_binding(&self, kernel: &Kernel, tree: Slot) -> Option<u32> {
        let position = self.queried.iter().position(|&slot| slot == tree)?;
        Some(self.first_structure_binding(kernel) + position as u32)
    }

    pub fn first_drain_binding(&self, kernel: &Kernel) -> u32 {
        self.first_structure_binding(kernel) + self.queried.len() as u32
    }

    /// Such code is never contracted, and its loops end within a few hundred trips.
    pub fn is_expanded(&self, value: Value) -> bool {
        value.index() >= self.first_expanded
    }

    /// Retries spend a driver's budget of trips, which the lanes of a run share.
    pub fn longest_run(&self, reduces: bool) -> usize {
        let is_long = self.is_for_variants && !self.has_retries && (self.has_quads || !reduces);
        if is_long { LONGEST_RUN } else { LONGEST_SUM }
    }

    /// Whether a scatter looks for a subgroup whose values all go to one element. In a short
    /// kernel, looking costs a software driver a third as much as the atomics do.
    pub fn joins_scatters(&self) -> bool {
        !(self.is_for_variants && self.has_runs) || self.has_retries
    }

    /// Whether a variant with tallies could repay its time to compile.
    pub fn may_tally(&self, kernel: &Kernel) -> bool {
        !self.has_loops
            && self.cost <= TALLYING_COST
            && kernel.slots.iter().copied().any(tally::takes)
    }

    pub fn can_be_cut(&self) -> bool {
        self.has_loops || self.has_retries
    }

    pub fn is_light(&self) -> bool {
        self.cost <= LIGHT_COST
    }

    fn note_sum(&mut self, target: Slot, is_in_loop: bool) {
        if let Ok(at) = self.sums.binary_search_by_key(&target.0, |sum| sum.slot) {
            self.sums[at].statements += 1;
            self.sums[at].is_in_loop |= is_in_loop;
        }
    }

    /// Gives the block's cost.
    fn visit(&mut self, block: &Block) -> u64 {
        let costs = block.iter().map(|stmt| match stmt {
            Stmt::Let(_, Expr::Constant(_) | Expr::Param(_) | Expr::Lane) => 0,
            Stmt::Scatter { address, .. } => {
                self.note_sum(address.slot, self.depth > 0);
                self.has_fault_sites = true;
                16
            }
            Stmt::Let(_, Expr::Gather(_)) | Stmt::Fault { .. } => {
                self.has_fault_sites = true;
                16
            }
            Stmt::Let(_, Expr::Intersect(it)) => {
                if !self.queried.contains(&it.tree) {
                    self.queried.push(it.tree);
                }
                self.has_loops = true;
                SEARCH_COST
            }
            Stmt::Product(it) => {
                self.has_loops = true;
                2 * (it.vector.len() * it.results.len()) as u64
            }
            Stmt::AddOuter(it) => {
                self.note_sum(it.target, true);
                self.has_loops = true;
                16 * (it.column.len() * it.row.len()) as u64
            }
            Stmt::Let(_, Expr::Load(slot)) => {
                self.loaded.push(*slot);
                8
            }
            Stmt::Let(_, Expr::LoadView { .. } | Expr::ViewIndex(_) | Expr::InView(_)) => 8,
            Stmt::Store { .. } | Stmt::StoreView { .. } => 8,
            Stmt::Let(..) | Stmt::Reduce { .. } | Stmt::StoreLocal { .. } => 1,
            Stmt::Loop(inner) => {
                self.has_loops = true;
                let trips = if self.is_expanded(inner.condition) { 1 } else { ASSUMED_TRIPS };
                self.depth += 1;
                let cost = 1 + self.visit(&inner.head) + self.visit(&inner.body);
                self.depth -= 1;
                cost * trips
            }
            Stmt::Switch(switch) => switch.cases.iter().map(|case| self.visit(&case.body)).sum(),
        });
        costs.fold(0, |total, cost| (total + cost).min(1 << 32))
    }
}
