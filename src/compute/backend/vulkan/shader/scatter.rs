//! Scatters that combine: atomics, or compare-and-swap where the device has no atomic to fit.

use spirv::Op;

use super::super::features::Features;
use super::super::wants::Feature;
use super::arguments::Number;
use super::arithmetic::{cast, combine};
use super::module::{Invariant, Module};
use super::place::Place;
use super::value::{Val, bits_type};
use super::variant::has_bit;
use crate::dtype::{DType, Scalar};
use crate::op::Combine;

/// The neighbouring invocations that share one copy of a target, unless the copies are private.
const SHARING_A_COPY: u32 = 32;

/// Unlike the identity of a sum, it leaves a negative zero as it is.
pub fn neutral(how: Combine, dtype: DType) -> Scalar {
    if how == Combine::Add { Scalar::from_f64(dtype, -0.0) } else { how.identity(dtype) }
}

/// Combines the copies in binding 0 into the target in binding 1, with a work group for each cell.
/// The sizes are the copies' pitch and their length in all.
pub fn emit_merge(module: &Module, how: Combine, dtype: DType) {
    let ([pitch, end], cell) = (Module::sizes().map(|size| module.number(size)), module.group());
    let untouched = module.constant(neutral(how, dtype));
    let (total, is_touched) = (untouched.variable(), module.constant(false).variable());
    let (first, step) = (module.member() * pitch + cell, pitch * module.features.group_size);
    module.count(first, end, step, |index| {
        let part = module.element(0, dtype, index).load();
        total.update(|total| combine(how, total, part));
        is_touched.update(|is_touched| is_touched | part.bits().ne(untouched.bits()));
    });
    let apply = || module.element(1, dtype, cell).update(|old| combine(how, old, total.load()));
    let own = [(how, total.load()), (Combine::Max, is_touched.load())];
    module.join_group(&own, None, |position, joined| match position {
        0 => total.store(joined),
        _ => module.when(joined, apply),
    });
}

/// Combines the one copy in binding 0 into the target in binding 1, with an invocation for each cell.
pub fn emit_merge_one(module: &Module, how: Combine, dtype: DType) {
    let cell = module.invocation();
    module.when(cell.lt(module.number(Number::Length(1))), || {
        let part = module.element(0, dtype, cell).load();
        module.when(part.bits().ne(module.constant(neutral(how, dtype)).bits()), || {
            module.element(1, dtype, cell).update(|old| combine(how, old, part));
        });
    });
}

fn atomic_for(features: &Features, how: Combine, dtype: DType) -> Option<Op> {
    match (how, dtype) {
        (Combine::Add, DType::F32) if features.has(Feature::Float32AtomicAdd) => {
            Some(Op::AtomicFAddEXT)
        }
        (Combine::Add, DType::F64) if features.has(Feature::Float64AtomicAdd) => {
            Some(Op::AtomicFAddEXT)
        }
        _ => integer_atomic(how, dtype),
    }
}

/// Floats get none, since their atomic minimum and maximum skip NaN.
pub fn integer_atomic(how: Combine, dtype: DType) -> Option<Op> {
    let signed = dtype.is_signed_integer();
    match how {
        _ if !dtype.is_integer() || dtype.size() < 4 => None,
        Combine::Add => Some(Op::AtomicIAdd),
        Combine::Min => Some(if signed { Op::AtomicSMin } else { Op::AtomicUMin }),
        Combine::Max => Some(if signed { Op::AtomicSMax } else { Op::AtomicUMax }),
        Combine::Mul => None,
    }
}

/// Whether the scatter loops until it succeeds.
pub fn retries(features: &Features, how: Combine, dtype: DType) -> bool {
    dtype != DType::Bool && atomic_for(features, how, dtype).is_none()
}

/// Where the invocation's copy of a target starts.
pub fn copy_of(module: &Module, binding: u32) -> Val<'_> {
    let in_turn = || module.invocation() >> SHARING_A_COPY.ilog2();
    let shared = || in_turn() & module.number(Number::LastCopy(binding));
    module.hoisted(Invariant::Copy(binding), DType::U32, || {
        module.private_copy(binding).unwrap_or_else(shared) * module.number(Number::Pitch(binding))
    })
}

/// Combines `value` into an element that others may be writing. The two have one type.
pub fn apply<'m>(binding: u32, how: Combine, place: Val<'m>, value: Val<'m>) {
    apply_as(value.dtype, binding, how, place, value);
}

/// `dtype` is the element's type. The value for a storage type has been widened.
fn apply_as<'m>(dtype: DType, binding: u32, how: Combine, place: Val<'m>, value: Val<'m>) {
    let module = value.module;
    match atomic_for(&module.features, how, dtype) {
        Some(op) => drop(module.element(binding, dtype, place).atomic(op, &[value])),
        None => swap_element(binding, dtype, how, place, value),
    }
}

/// Combines `value` into the element at `index`, in each invocation that gets here.
/// Where `is_crowded` gives true, a subgroup whose values all go to one element makes one write.
pub fn scatter<'m>(
    binding: u32,
    how: Combine,
    index: Val<'m>,
    value: Val<'m>,
    is_crowded: Option<&dyn Fn() -> Val<'m>>,
) {
    let Val { module, dtype, .. } = value;
    let place = copy_of(module, binding) + index;
    let element = || module.element(binding, dtype, place);
    if has_bit(module.variant.private, binding) {
        return element().update(|old| combine(how, old, value));
    }
    if dtype == DType::Bool {
        // Every writer writes the same value, so they need no atomic.
        let changes = if how == Combine::Max { value } else { !value };
        return module.when(changes, || element().store(value));
    }
    let value = cast(value, dtype.arithmetic());
    let apply = |value| apply_as(dtype, binding, how, place, value);
    let Some(is_crowded) = is_crowded.filter(|_| module.features.joins(value.dtype)) else {
        return apply(value);
    };
    let share = value.variable();
    let writes = join_where(is_crowded(), place, how, share);
    module.when(writes, || apply(share.load()));
}

/// Where `hint` is true and the subgroup has one `place`, one invocation's `share` becomes the join
/// of all. Gives false in the others, which have nothing left to write.
///
/// Without maximal reconvergence, a branch may change which invocations are active together. So the
/// vote that decides, the join and the election stand in one block, and the hint only saves time.
fn join_where<'m>(hint: Val<'m>, place: Val<'m>, how: Combine, share: Place<'m>) -> Val<'m> {
    let module = hint.module;
    let writes = module.constant(true).variable();
    module.when(hint, || {
        let is_same = place.is_same_in_subgroup();
        share.update(|value| is_same.select(value.join_subgroup(how), value));
        writes.store(!is_same | module.elect());
    });
    writes.load()
}

fn swap_element<'m>(binding: u32, dtype: DType, how: Combine, place: Val<'m>, value: Val<'m>) {
    let (module, address) = (value.module, value.module.address(binding, dtype, place));
    // A storage type is swapped with the rest of its word.
    let shift = dtype.is_storage().then(|| (address.resize(DType::U32) & 3) << 3);
    let word = if shift.is_some() { address & address.pattern(!3) } else { address };
    let word = module.at(word, bits_type(dtype));
    let joins = !module.features.software && module.features.joins(value.dtype);
    compare_and_swap(word, value, joins.then_some(place), how, |old, value| match shift {
        None => combine(how, old.bitcast(dtype), value).bits(),
        Some(shift) => {
            let own = (old >> shift) & dtype.mask() as u32;
            let joined = combine(how, cast(own.bitcast(dtype), value.dtype), value);
            old ^ ((own ^ cast(joined, dtype).bits()) << shift)
        }
    });
}

/// Stores `change(old, value)` in the word, and tries again if another invocation came between.
///
/// With the `place` of the word, those that fail at one place join their values before they try
/// again. A subgroup of 64 then takes about 8 rounds at worst, and not 64.
pub fn compare_and_swap<'m>(
    word: Place<'m>,
    value: Val<'m>,
    place: Option<Val<'m>>,
    how: Combine,
    change: impl FnOnce(Val<'m>, Val<'m>) -> Val<'m>,
) {
    let (seen, share) = (word.atomic(Op::AtomicLoad, &[]).variable(), value.variable());
    value.module.repeat(|exit| {
        let old = seen.load();
        let new = change(old, share.load());
        exit.unless(new.ne(old));
        let found = word.atomic(Op::AtomicCompareExchange, &[new, old]);
        seen.store(found);
        exit.unless(found.ne(old));
        if let Some(place) = place {
            exit.unless(join_where(place.eq(place.first_in_subgroup()), place, how, share));
        }
    });
}
