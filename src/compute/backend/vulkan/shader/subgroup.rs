//! Joining the values of a subgroup, and of a work group. Nothing depends on a subgroup's size.

use hashbrown::HashMap;
use spirv::{BuiltIn, Capability, GroupOperation, Op, Scope, StorageClass, Word};

use super::arithmetic::combine;
use super::module::Module;
use super::value::{Val, is_real};
use crate::dtype::DType;
use crate::op::Combine;

/// Values that share a pair of barriers. Their arrays fit the 16 KiB that every device has.
const JOINED_AT_ONCE: usize = 3;

impl Module {
    fn across_subgroup(&self, op: Op, dtype: DType, operands: &[Word]) -> Val<'_> {
        self.require(Capability::GroupNonUniform);
        self.value(op, dtype, &[&[self.word(Scope::Subgroup as Word)], operands].concat())
    }

    /// True in one active invocation of the subgroup.
    pub fn elect(&self) -> Val<'_> {
        self.across_subgroup(Op::GroupNonUniformElect, DType::Bool, &[])
    }

    /// How many active invocations of the subgroup come before this one.
    pub fn rank_in_subgroup(&self) -> Val<'_> {
        self.require(Capability::GroupNonUniformArithmetic);
        let operands = [GroupOperation::ExclusiveScan as Word, self.word(1)];
        self.across_subgroup(Op::GroupNonUniformIAdd, DType::U32, &operands)
    }

    /// Joins each value over the work group, and calls `deliver` in one invocation with its
    /// position and its total. Every invocation must get here.
    ///
    /// If `in_order` is above 0, only that many members have values, which are joined left to right.
    pub fn join_group<'m>(
        &'m self,
        values: &[(Combine, Val<'m>)],
        in_order: Option<Val<'m>>,
        deliver: impl Fn(usize, Val<'m>),
    ) {
        let size = self.features.group_size;
        let in_order = in_order.unwrap_or(self.uint(0));
        let (is_ordered, mut arrays) = (in_order.ne(0), HashMap::new());
        for (round, values) in values.chunks(JOINED_AT_ONCE).enumerate() {
            if round > 0 {
                self.barrier();
            }
            let subgroups = values.iter().all(|(_, value)| self.features.joins(value.dtype));
            let mut shared = Vec::new();
            for (position, &(how, value)) in values.iter().enumerate() {
                let dtype = value.bits().dtype;
                let array = *arrays
                    .entry((position, dtype))
                    .or_insert_with(|| self.array(StorageClass::Workgroup, dtype, size));
                if subgroups {
                    let part = is_ordered.select(value, value.join_subgroup(how)).bits();
                    let index =
                        is_ordered.select(self.member(), self.built_in(BuiltIn::SubgroupId));
                    self.when(is_ordered | self.elect(), || array.at(index).store(part));
                } else {
                    array.at(self.member()).store(value.bits());
                }
                shared.push(move |index| array.at(index).load().bits_as(value.dtype));
            }
            self.barrier();
            self.when(self.member().eq(0), || {
                let totals: Vec<_> = shared.iter().map(|at| at(self.uint(0)).variable()).collect();
                let parts =
                    if subgroups { self.built_in(BuiltIn::NumSubgroups) } else { self.uint(size) };
                self.count(self.uint(1), is_ordered.select(in_order, parts), 1, |part| {
                    for ((total, at), &(how, _)) in totals.iter().zip(&shared).zip(values) {
                        total.update(|total| combine(how, total, at(part)));
                    }
                });
                for (position, total) in totals.iter().enumerate() {
                    deliver(round * JOINED_AT_ONCE + position, total.load());
                }
            });
        }
    }

    /// The most loop trips that [`Self::join_group`] makes for `count` values.
    pub fn join_group_trips(&self, count: usize) -> usize {
        count.div_ceil(JOINED_AT_ONCE) * self.features.group_size as usize
    }
}

impl Val<'_> {
    /// Whether all active invocations of the subgroup hold one value.
    pub fn is_same_in_subgroup(self) -> Self {
        self.module.require(Capability::GroupNonUniformVote);
        self.module.across_subgroup(Op::GroupNonUniformAllEqual, DType::Bool, &[self.id])
    }

    /// That of the subgroup's first active invocation.
    pub fn first_in_subgroup(self) -> Self {
        self.module.require(Capability::GroupNonUniformBallot);
        self.module.across_subgroup(Op::GroupNonUniformBroadcastFirst, self.dtype, &[self.id])
    }

    /// Joins the values of the subgroup's active invocations.
    pub fn join_subgroup(self, how: Combine) -> Self {
        let Self { module, dtype, .. } = self;
        if dtype == DType::Bool {
            let all = matches!(how, Combine::Min | Combine::Mul);
            module.require(Capability::GroupNonUniformVote);
            let op = if all { Op::GroupNonUniformAll } else { Op::GroupNonUniformAny };
            return module.across_subgroup(op, dtype, &[self.id]);
        }
        let op = match (how, is_real(dtype), dtype.is_signed_integer()) {
            (Combine::Add, true, _) => Op::GroupNonUniformFAdd,
            (Combine::Add, false, _) => Op::GroupNonUniformIAdd,
            (Combine::Mul, true, _) => Op::GroupNonUniformFMul,
            (Combine::Mul, false, _) => Op::GroupNonUniformIMul,
            (Combine::Min, true, _) => Op::GroupNonUniformFMin,
            (Combine::Min, false, true) => Op::GroupNonUniformSMin,
            (Combine::Min, false, false) => Op::GroupNonUniformUMin,
            (Combine::Max, true, _) => Op::GroupNonUniformFMax,
            (Combine::Max, false, true) => Op::GroupNonUniformSMax,
            (Combine::Max, false, false) => Op::GroupNonUniformUMax,
        };
        module.require(Capability::GroupNonUniformArithmetic);
        let total = module.across_subgroup(op, dtype, &[GroupOperation::Reduce as Word, self.id]);
        if is_real(dtype) && matches!(how, Combine::Min | Combine::Max) {
            // The device's minimum and maximum skip NaN.
            let any_nan = self.is_nan().join_subgroup(Combine::Max);
            return any_nan.select(self.number(f64::NAN), total);
        }
        total
    }
}
