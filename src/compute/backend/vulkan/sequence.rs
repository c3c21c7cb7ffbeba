//! Dispatches and barriers that are worked out once, and run many times.
//!
//! The commands name no buffer and no scalar. Those are in the *arguments*, a block of bytes that
//! each run copies from a template and patches. So a command buffer can be recorded once for all
//! runs, as for a frozen function, or be the host's, as for a prepared one.

use std::sync::Arc;

use ash::vk;
use hashbrown::HashMap;

use super::barrier;
use super::batch::{Batch, Room, fault_word};
use super::capture::{Capture, KeptPass};
use super::compiler::Compiler;
use super::gpu::Gpu;
use super::pipeline::Pipeline;
use super::schedule::{self, is_small, turns};
use super::shader::{Binding, Inputs, Number, Source};
use crate::buffer::{FaultReport, Loan};
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure};

/// Where an array lies: so many bytes after one of a run's addresses, or after 0.
#[derive(Clone, Copy)]
struct Place {
    base: Option<usize>,
    offset: u64,
}

/// An argument that each run sets.
enum Patch {
    Address(Place),
    /// See [`Source::QuadMask`].
    QuadMask(Vec<Place>),
    /// The scalar's number, and the argument's bytes.
    Scalar(u32, usize),
    /// So many bytes into the arena.
    Arena(u64),
    /// The fault word of this number.
    Fault(u64),
    Stop,
}

struct Dispatch {
    pipeline: Arc<Pipeline>,
    /// Where its arguments start.
    offset: u64,
    groups: u32,
    follows_barrier: bool,
}

pub struct Sequence {
    gpu: Arc<Gpu>,
    dispatches: Vec<Dispatch>,
    template: Vec<u8>,
    patches: Vec<(usize, Patch)>,
    /// The bytes of each allocation that a run needs for its temporaries.
    pub temporaries: Vec<u64>,
    pub passes: Vec<KeptPass>,
    /// As in [`Capture`]. Each has the fault word of its number, and all other passes share the
    /// next.
    pub reports: Vec<Option<FaultReport>>,
    _kept: Vec<Loan>,
}

/// What one run supplies.
pub struct Run<'a> {
    /// Of the ports, and then of the temporaries.
    pub addresses: &'a [u64],
    pub scalars: &'a [Scalar],
    /// It has the arena and the fault words.
    pub batch: &'a Batch,
    /// Whether all faults go to the first word.
    pub has_one_fault_word: bool,
    pub stop_address: u64,
}

/// Some work groups of a pass.
#[derive(Clone, Copy)]
struct Part<'a> {
    pass: &'a KeptPass,
    first_group: u32,
    groups: u32,
}

impl Sequence {
    /// `ports` are the numbers of the placeholders whose memory each run supplies.
    pub fn new(
        gpu: &Arc<Gpu>,
        compiler: &Compiler,
        capture: Capture,
        ports: &[usize],
    ) -> Result<Self> {
        let levels = schedule::levels(&capture);
        let port_of: HashMap<usize, usize> = ports.iter().copied().zip(0..).collect();
        let temporaries = schedule::temporaries(&capture, &levels, |it| port_of.contains_key(&it));
        let place_of = |array: usize| match (capture.arrays[array].address, port_of.get(&array)) {
            (Some(offset), _) => Place { base: None, offset },
            (None, Some(&port)) => Place { base: Some(port), offset: 0 },
            (None, None) => {
                let (allocation, offset) = temporaries.places[&array];
                Place { base: Some(ports.len() + allocation), offset }
            }
        };

        let mut parts = Vec::new();
        for (pass, &level) in capture.passes.iter().zip(&levels) {
            for turn in 0..turns(pass) {
                let first_group = turn as u32 * pass.groups_in_dispatch;
                let groups = pass.groups_in_dispatch.min(pass.groups - first_group);
                parts.push((
                    level + turn,
                    is_small(&capture, pass),
                    Part { pass, first_group, groups },
                ));
            }
        }
        parts.sort_by_key(|&(level, is_small, _)| (level, is_small));

        let (dispatches, template, patches, passes, reports, _kept) = Default::default();
        let (gpu, temporaries) = (gpu.clone(), temporaries.sizes.clone());
        let mut sequence =
            Self { gpu, dispatches, template, patches, temporaries, passes, reports, _kept };
        // The trips of a scan repeat the same combinations.
        let mut shared: HashMap<Vec<vk::Pipeline>, Arc<Pipeline>> = HashMap::new();
        for level in parts.chunk_by(|a, b| a.0 == b.0) {
            let (mut rest, first) = (level, sequence.dispatches.len());
            while let [(_, is_small, part), ..] = rest {
                let pipelines = || rest.iter().map(|(.., part)| &*part.pass.pipeline);
                let count = if *is_small { compiler.most_to_share(pipelines()) } else { 1 };
                let pipeline = match count {
                    1 => part.pass.pipeline.clone(),
                    _ => {
                        let key: Vec<_> = pipelines().take(count).map(|it| it.raw).collect();
                        if !shared.contains_key(&key) {
                            let pipelines: Vec<_> = pipelines().take(count).collect();
                            shared.insert(key.clone(), compiler.shared(&pipelines)?);
                        }
                        shared[&key].clone()
                    }
                };
                let together: Vec<Part<'_>> = rest[..count].iter().map(|it| it.2).collect();
                sequence.add_dispatch(&capture, pipeline, &together, &place_of);
                rest = &rest[count..];
            }
            sequence.dispatches[first].follows_barrier = first > 0;
        }
        ensure!(
            u32::try_from(sequence.template.len()).is_ok(),
            Limit,
            "the function's launches have over 4 GiB of arguments; split it"
        );
        let Capture { passes, reports, kept, .. } = capture;
        Ok(Self { passes, reports, _kept: kept, ..sequence })
    }

    fn add_dispatch(
        &mut self,
        capture: &Capture,
        pipeline: Arc<Pipeline>,
        parts: &[Part<'_>],
        place_of: &impl Fn(usize) -> Place,
    ) {
        let start =
            self.template.len().next_multiple_of(self.gpu.features.uniform_alignment as usize);
        self.template.resize(start + (pipeline.arguments.bytes as usize).next_multiple_of(16), 0);
        let (region, mut groups) = (&capture.blank_region(), 0);
        for (number, part) in parts.iter().enumerate() {
            let pass = part.pass;
            let bindings: Vec<Binding<'_>> = (pass.uses.iter())
                .map(|it| Binding {
                    len: it.len,
                    pitch: it.pitch,
                    last_copy: it.last_copy,
                    ..Binding::bytes(region, it.writes)
                })
                .collect();
            let inputs = Inputs {
                bindings: &bindings,
                params: &pass.params,
                sizes: &pass.sizes,
                // A part numbers its work groups from 0, wherever they lie in the dispatch.
                first_group: part.first_group.wrapping_sub(groups),
                groups: pass.groups,
                own_address: 0,
                fault_address: 0,
                stop_address: 0,
            };
            let place = |binding: usize| {
                let Place { base, offset } = place_of(pass.uses[binding].array);
                Place { base, offset: offset + pass.uses[binding].offset }
            };
            for &(source, offset) in pipeline.arguments.of_part(number) {
                let (at, bytes) = (start + offset as usize, source.dtype().size());
                self.template[at..][..bytes]
                    .copy_from_slice(&inputs.value(source).to_le_bytes()[..bytes]);
                let patch = match source {
                    Source::Address(binding) => Some(Patch::Address(place(binding as usize))),
                    Source::QuadMask => {
                        Some(Patch::QuadMask((0..bindings.len()).map(place).collect()))
                    }
                    Source::Number(Number::Param(param)) | Source::WideParam(param) => {
                        let varying = pass.varying.iter().find(|it| it.0 == param as usize);
                        varying.map(|&(_, scalar)| Patch::Scalar(scalar, bytes))
                    }
                    Source::OwnAddress => Some(Patch::Arena(start as u64)),
                    Source::FaultAddress => {
                        Some(Patch::Fault(pass.report.unwrap_or(capture.reports.len()) as u64))
                    }
                    Source::StopAddress => Some(Patch::Stop),
                    // Only the sizes of views are divided by, and those never vary.
                    Source::Number(_) | Source::Reciprocal(_) | Source::Logarithm(_) => None,
                    Source::Zero | Source::FirstGroup | Source::Groups | Source::SealAddress => {
                        None
                    }
                };
                self.patches.extend(patch.map(|patch| (at, patch)));
            }
            groups += part.groups;
        }
        self.dispatches.push(Dispatch {
            pipeline,
            offset: start as u64,
            groups,
            follows_barrier: false,
        });
    }

    pub fn dispatches(&self) -> usize {
        self.dispatches.len()
    }

    pub fn pipelines(&self) -> impl Iterator<Item = &Arc<Pipeline>> {
        self.dispatches.iter().map(|dispatch| &dispatch.pipeline)
    }

    /// Where the arguments of the last dispatch start.
    pub fn last_dispatch(&self) -> Option<u64> {
        self.dispatches.last().map(|dispatch| dispatch.offset)
    }

    /// What a batch needs in order to run it.
    pub fn room(&self) -> Room {
        let most = self.pipelines().map(|it| it.arguments.bytes).fold(16, u32::max);
        Room {
            arena_bytes: self.template.len() as u64,
            window: most.next_multiple_of(16).min(self.gpu.features.uniform_range).into(),
            fault_words: self.reports.len() as u64 + 1,
        }
    }

    /// Puts the arguments of one run in `out`.
    pub fn arguments(&self, run: &Run<'_>, out: &mut Vec<u8>) {
        out.clone_from(&self.template);
        let address = |it: &Place| it.base.map_or(0, |base| run.addresses[base]) + it.offset;
        let (wide, narrow) = (DType::U64.size(), DType::U32.size());
        for (at, patch) in &self.patches {
            let (value, bytes) = match *patch {
                Patch::Address(ref place) => (address(place), wide),
                Patch::QuadMask(ref places) => {
                    let is_aligned = places.iter().all(|place| address(place).is_multiple_of(16));
                    (if is_aligned { !3 } else { 0 }, narrow)
                }
                Patch::Scalar(number, bytes) => (run.scalars[number as usize].bits, bytes),
                Patch::Arena(offset) => (run.batch.arena.address + offset, wide),
                Patch::Fault(number) => {
                    let number = if run.has_one_fault_word { 0 } else { number };
                    (run.batch.answers.address + fault_word(number), wide)
                }
                Patch::Stop => (run.stop_address, wide),
            };
            out[*at..][..bytes].copy_from_slice(&value.to_le_bytes()[..bytes]);
        }
    }

    /// Records into `commands`, which is recording. The arguments will be in the arena of `batch`.
    pub fn record(&self, batch: &Batch, commands: vk::CommandBuffer) {
        let mut bound = vk::Pipeline::null();
        for Dispatch { pipeline, offset, groups, follows_barrier } in &self.dispatches {
            if *follows_barrier {
                barrier::between_own(&self.gpu.device, commands);
            }
            if std::mem::replace(&mut bound, pipeline.raw) != pipeline.raw {
                pipeline.bind(commands);
            }
            batch.dispatch(commands, *offset, *groups);
        }
    }
}
