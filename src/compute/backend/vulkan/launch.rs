//! A kernel's launch: its tiling, its scratch memory, and the reductions that follow it.

use super::capture::Purpose;
use super::compiler::Compiled;
use super::drain::{Log, MOST_TERMS};
use super::engine::{Engine, binding};
use super::features::Features;
use super::reduction::Reduction;
use super::shader::{Binding, Profile, Tiling, Variant, has_bit, scatter};
use super::spread::Spread;
use super::stream::{Faults, Pass};
use super::structure::Structure;
use super::tallies;
use crate::backend::Launch;
use crate::buffer::Buffer;
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::ir::{Access, Axis, ReductionLayout, Slot};
use crate::math::order::SHORT_AXIS;

/// Fewer lanes do not pay for compiling a variant.
const LANES_FOR_VARIANT: usize = 1 << 16;
/// The fewest work groups that run at once if each invocation has its own copy of a target.
const PRIVATE_GROUPS: u32 = 64;

/// The lanes that each invocation takes.
fn run_length(features: &Features, profile: &Profile, launch: &Launch<'_>) -> usize {
    if !profile.has_runs {
        return 1;
    }
    let busy_groups = features.busy_invocations() / features.group_size as usize;
    let spare = launch.lanes / (busy_groups * profile.group_size as usize);
    let longest = profile.longest_run(launch.axis.is_some());
    let Some(axis) = launch.axis else {
        if profile.has_tallies {
            return (spare / 4).clamp(4, longest);
        }
        return if features.software { spare.clamp(1, longest) } else { 1 };
    };
    // A short axis is worth finishing in one pass.
    let team = if axis.reduction_layout() == ReductionLayout::Whole {
        profile.group_size as usize
    } else {
        1
    };
    let whole_axis = axis.length.div_ceil(team);
    if whole_axis <= SHORT_AXIS
        && (profile.is_light() || axis.outer * axis.inner >= features.busy_invocations())
    {
        return whole_axis;
    }
    // Partial sums would change the order of a short axis.
    if axis.length <= SHORT_AXIS {
        return 1;
    }
    spare.clamp(if profile.is_light() { 4 } else { 2 }, longest)
}

/// Memory for the local arrays of some work groups, and how many those are.
fn scratch(engine: &mut Engine, profile: &Profile, groups: u32) -> Result<Option<(Buffer, u32)>> {
    let group_bytes = profile.scratch_bytes * u64::from(profile.group_size);
    if group_bytes == 0 {
        return Ok(None);
    }
    let room = engine.gpu.features.scratch_bytes.min(engine.pool.room() / 2);
    let at_once = (room / group_bytes).clamp(1, groups.into());
    let buffer = engine.allocate(DType::U32, (at_once * group_bytes / 4) as usize)?;
    Ok(Some((buffer, at_once as u32)))
}

/// A bit for each of the bindings that can be a storage buffer.
fn bindable(features: &Features, bindings: &[Binding<'_>]) -> u32 {
    let fits = |Binding { region, .. }: &Binding<'_>| {
        region.size <= features.storage_range && region.offset % features.storage_alignment == 0
    };
    let most = if features.software { features.storage_buffers } else { 0 };
    (0..most).zip(bindings).map(|(at, it)| u32::from(fits(it)) << at).sum()
}

/// `varying` is for [`Engine::note_varying`].
pub fn launch(
    engine: &mut Engine,
    compiled: &Compiled,
    launch: &Launch<'_>,
    varying: &[(usize, u32)],
) -> Result<()> {
    let is_fixed = |index| engine.capture.is_none() || varying.iter().all(|it| it.0 != index);
    let fixed_param = |index| is_fixed(index).then(|| launch.params[index]);
    let compiled = engine.compiler.form_for(compiled, fixed_param)?;
    let is_large = launch.lanes >= LANES_FOR_VARIANT || engine.gpu.switches.always_bind;
    let (variants, slots) = (compiled.variants.as_ref().filter(|_| is_large), &compiled.slots);
    let tallied = variants.filter(|it| it.profile.has_tallies).map_or(0, |it| {
        let run = run_length(&engine.gpu.features, &it.profile, launch);
        tallies::choose(&engine.gpu.features, (slots, &it.profile), launch, run)
    });
    let variants = variants.filter(|it| !it.profile.has_tallies || tallied != 0);
    let purpose = engine.capture.as_ref().map(|capture| capture.purpose);
    ensure!(
        variants.is_none() || tallied != 0 || purpose != Some(Purpose::Replay),
        Unsupported,
        "a software driver gains more from binding buffers than from reusing commands"
    );
    let profile = variants.map_or(&compiled.profile, |variants| &variants.profile);
    let (group_size, run) = (profile.group_size, run_length(&engine.gpu.features, profile, launch));
    let run = if profile.has_quads { run.next_multiple_of(4) } else { run };
    let axis = launch.axis.unwrap_or(Axis { outer: 1, length: launch.lanes, inner: 1 });
    let tiling = Tiling::new(axis, run, group_size);
    let groups = tiling.invocations().div_ceil(group_size as usize) as u32;

    // Private copies are not drained, so there must be enough of them to keep each sum short.
    let most_statements = profile.sums.iter().map(|sum| sum.statements as usize).max();
    let fewest_copies = (launch.lanes * most_statements.unwrap_or(0)).div_ceil(MOST_TERMS);
    let private_groups = fewest_copies.div_ceil(group_size as usize).min(groups as usize) as u32;
    let private_groups = private_groups.max(PRIVATE_GROUPS);

    let (mut reductions, mut spreads, mut logs) = (Vec::new(), Vec::new(), Vec::new());
    for (index, (slot, buffer)) in slots.iter().zip(launch.buffers).enumerate() {
        match slot.access {
            Access::Reduce(how) => {
                reductions.push(Reduction::plan(engine, how, tiling.parts(), buffer)?)
            }
            Access::Scatter(Some(how)) => {
                let at_once = (groups.min(private_groups) * group_size) as usize;
                let may_be_private = profile.is_for_variants && profile.has_runs && index < 32;
                // Tallies leave so few updates that only those which may fail and retry need room.
                let is_tallied = has_bit(tallied, index as u32);
                let is_calm =
                    is_tallied && !scatter::retries(&engine.gpu.features, how, slot.dtype);
                let mut spread = Spread::plan(
                    engine,
                    how,
                    buffer,
                    if is_calm { 0 } else { launch.lanes },
                    may_be_private.then_some(at_once),
                )?;
                if let Some(&sum) = profile.sums.iter().find(|sum| sum.slot as usize == index) {
                    if sum.is_in_loop && spread.is_none() && buffer.len > 0 {
                        spread = Some(Spread::once(engine, how, buffer)?);
                    }
                    let copies = spread.as_ref().map_or(1, Spread::copies);
                    let is_long = launch.lanes * sum.statements as usize > copies * MOST_TERMS;
                    let is_private = spread.as_ref().is_some_and(|spread| spread.is_private);
                    let needs_log = is_long && !sum.is_in_loop && !is_private && !is_tallied;
                    logs.push(
                        needs_log
                            .then(|| Log::new(engine, sum, buffer, launch.lanes))
                            .transpose()?,
                    );
                }
                spreads.extend(spread.map(|spread| (index, spread)));
            }
            Access::Read | Access::Store | Access::StoreView | Access::Scatter(None) => {}
        }
    }
    let scratch = scratch(engine, profile, groups)?;
    let structure = |tree: &Slot| Structure::of(engine, launch.buffers[tree.index()]);
    let structures = profile.queried.iter().map(structure).collect::<Result<Vec<_>>>()?;

    let mut parts = reductions.iter().map(Reduction::parts);
    let mut bindings: Vec<_> = (slots.iter().zip(launch.buffers))
        .map(|(slot, &buffer)| match slot.access {
            Access::Reduce(_) => binding(parts.next().unwrap_or(buffer), true),
            access => binding(buffer, access != Access::Read),
        })
        .chain(scratch.iter().map(|(buffer, _)| binding(buffer, true)))
        .chain(structures.iter().map(|structure| binding(&structure.memory, false)))
        .chain(profile.sums.iter().zip(&logs).map(|(sum, log)| {
            let target = binding(launch.buffers[sum.slot as usize], true);
            let unlogged = if sum.is_in_loop { target } else { Binding { len: 0, ..target } };
            log.as_ref().map_or(unlogged, Log::binding)
        }))
        .collect();
    let mut private = 0;
    for (index, spread) in &spreads {
        bindings[*index] = spread.binding();
        private |= if spread.is_private { 1 << index } else { 0 };
    }
    let variant = variants.map(|variants| {
        // A captured pass has no buffers yet.
        let known = if purpose.is_some() { 0 } else { slots.len() };
        let bound = bindable(&engine.gpu.features, &bindings[..known]);
        engine.compiler.variant(variants, Variant { bound, private, tallied })
    });
    let turns = [scratch.as_ref().map(|it| it.1), (private != 0).then_some(private_groups)];
    let unreported = if profile.can_be_cut() { Faults::Fatal } else { Faults::Impossible };
    engine.run_pass(&Pass {
        pipeline: variant.transpose()?.as_ref().unwrap_or(&compiled.pipeline),
        bindings: &bindings,
        params: launch.params,
        sizes: &tiling.sizes(),
        groups,
        group_cost: profile.cost * run as u64 * u64::from(group_size),
        groups_at_once: turns.into_iter().flatten().min(),
        faults: launch.report.map_or(unreported, Faults::Reported),
    })?;
    engine.note_varying(varying);
    structures.iter().for_each(|structure| engine.keep(structure.handles.clone()));
    spreads.iter().try_for_each(|(_, spread)| spread.merge(engine))?;
    logs.iter().flatten().try_for_each(|log| log.restore(engine))?;
    Reduction::run_all(&reductions, engine)
}
