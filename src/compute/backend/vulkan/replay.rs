//! A frozen function's commands, which are recorded once and submitted at each call.
//!
//! A call takes memory for its results and temporaries from the pool, writes the arguments, and
//! submits. Since the arguments of a call must last until it ends, there are a few copies of the
//! command buffer, each with an arena of its own.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use super::batch::{Batch, SEAL, Shelf, Verdict, fault_word};
use super::device::Vulkan;
use super::engine::{Engine, binding};
use super::flight::BATCHES;
use super::pace::{Slice, TARGET};
use super::pipeline::Pipeline;
use super::sequence::{Run, Sequence};
use crate::buffer::{Buffer, FaultReport};
use crate::dtype::{DType, Scalar};
use crate::error::{Cause, Result, ensure};

/// A call holds all its temporaries at once. With more than this, the host's time does not matter.
const MOST_TEMPORARY_BYTES: u64 = 1 << 30;

pub struct Replay {
    sequence: Arc<Sequence>,
    outputs: Vec<(DType, usize)>,
    /// The passes whose time may matter, and a guess at that of all the others.
    notable: Vec<usize>,
    other_time: Duration,
    shelf: Shelf,
    batches: usize,
    arguments: Vec<u8>,
}

/// What a call has queued.
pub struct Replayed {
    pub outputs: Vec<Buffer>,
    /// In the order of [`Replay::reports`].
    pub reports: Vec<FaultReport>,
}

impl Vulkan {
    /// Ends the capture. The buffers are distinct placeholders.
    pub fn finish_replay(&mut self, inputs: &[&Buffer], outputs: &[&Buffer]) -> Result<Replay> {
        let engine = &mut *self.engine()?;
        let sequence = engine.finish_capture(&[inputs, outputs].concat())?;
        ensure!(
            sequence.dispatches() > 0
                && sequence.temporaries.iter().sum::<u64>() <= MOST_TEMPORARY_BYTES,
            Limit,
            "the function has too little or too much work to reuse its commands"
        );
        let (guess, mut notable, mut other_time) =
            (Slice::guess(&engine.gpu.features), Vec::new(), Duration::ZERO);
        for (number, pass) in sequence.passes.iter().enumerate() {
            match guess.time_of(pass.group_cost.saturating_mul(pass.groups.into())) {
                time if pass.pipeline.pace.is_notable(time) => notable.push(number),
                time => other_time += time,
            }
        }
        Ok(Replay {
            sequence: Arc::new(sequence),
            outputs: outputs.iter().map(|it| (it.dtype, it.len)).collect(),
            notable,
            other_time,
            shelf: Shelf::default(),
            batches: 0,
            arguments: Vec::new(),
        })
    }

    /// Submits a call. `None` if this one must be launched pass by pass: it would take too long for
    /// one submission, it has to be timed, or its memory is not there all at once.
    pub fn replay(
        &mut self,
        replay: &mut Replay,
        inputs: &[&Buffer],
        scalars: &[Scalar],
    ) -> Result<Option<Replayed>> {
        let engine = &mut *self.engine()?;
        let Some(time) = replay.time(engine, scalars).filter(|&time| time <= TARGET) else {
            return Ok(None);
        };
        let words =
            replay.sequence.temporaries.iter().map(|&bytes| (DType::U32, bytes as usize / 4));
        let forms = replay.outputs.iter().copied().chain(words);
        let made: Result<Vec<Buffer>> =
            forms.map(|(dtype, len)| engine.allocate(dtype, len)).collect();
        let (mut made, mut batch) =
            match made.and_then(|made| Ok((made, replay.idle_batch(engine)?))) {
                Ok((made, Some(batch))) => (made, batch),
                Err(error) if error.cause != Cause::OutOfMemory => return Err(error),
                _ => return Ok(None),
            };

        let written = made.iter().map(|buffer| binding(buffer, true));
        let bindings: Vec<_> =
            inputs.iter().map(|buffer| binding(buffer, false)).chain(written).collect();
        let addresses: Vec<u64> = bindings.iter().map(|it| it.region.address()).collect();
        let reports = replay.fill_in(engine, &mut batch, &addresses, scalars);
        batch.contents.time = time;
        engine.stream.submit_recorded(batch, &bindings)?;
        let mut is_compiling = false;
        for pipeline in replay.sequence.pipelines() {
            is_compiling |= engine.stream.must_wait_for_compiler(pipeline)?;
        }
        if is_compiling {
            engine.stream.flight.is_idle_within(Duration::from_secs(1))?;
        }
        made.truncate(replay.outputs.len());
        Ok(Some(Replayed { outputs: made, reports }))
    }
}

impl Replay {
    /// Those of the launches that were captured.
    pub fn reports(&self) -> impl Iterator<Item = &FaultReport> {
        self.sequence.reports.iter().flatten()
    }

    /// How long a call should take; `None` if one of its passes must be timed first.
    fn time(&self, engine: &Engine, scalars: &[Scalar]) -> Option<Duration> {
        let time_of = |&number: &usize| {
            let pass = &self.sequence.passes[number];
            let mut params = pass.params.clone();
            pass.varying
                .iter()
                .for_each(|&(at, scalar)| params[at] = scalars[scalar as usize].bits);
            let size = (pass.groups, pass.group_cost);
            let slice = pass.pipeline.pace.slice(&engine.gpu.features, &params, size)?;
            Some(slice.time_of(pass.group_cost.saturating_mul(pass.groups.into())))
        };
        Some(self.other_time + self.notable.iter().map(time_of).sum::<Option<Duration>>()?)
    }

    /// A batch that has the commands. `None` if all are in flight, behind a wait for the host.
    fn idle_batch(&mut self, engine: &mut Engine) -> Result<Option<Batch>> {
        let flight = &mut engine.stream.flight;
        if self.shelf.lock().is_empty() {
            flight.retire()?;
        }
        while self.shelf.lock().is_empty() && self.batches == BATCHES {
            if flight.is_held_up()? {
                return Ok(None);
            }
            // Finding that out may have brought one back.
            if self.shelf.lock().is_empty() {
                flight.wait_for_oldest()?;
            }
        }
        if let Some(batch) = self.shelf.lock().pop() {
            return Ok(Some(batch));
        }
        let batch = Batch::with_room(&engine.stream.layout, self.sequence.room())?;
        batch.begin_for_reuse()?;
        self.sequence.record(&batch, batch.commands);
        if engine.gpu.features.software {
            batch.seal_by_command();
        }
        batch.end()?;
        self.batches += 1;
        Ok(Some(batch))
    }

    /// Makes an idle batch that of one call, and gives the call's reports.
    fn fill_in(
        &mut self,
        engine: &Engine,
        batch: &mut Batch,
        addresses: &[u64],
        scalars: &[Scalar],
    ) -> Vec<FaultReport> {
        let (sequence, stop_address) =
            (&self.sequence, engine.stream.flight.timeline.stop_address());
        let run = Run { addresses, scalars, batch, has_one_fault_word: false, stop_address };
        sequence.arguments(&run, &mut self.arguments);
        let arena = batch.arena.host(0).expect("the arena is host-visible");
        // SAFETY: the arena was made for these arguments, and the batch is not in flight.
        unsafe { arena.copy_from_nonoverlapping(self.arguments.as_ptr(), self.arguments.len()) };
        batch.answers.word(SEAL).store(0, Ordering::Relaxed);
        if let Some(offset) = sequence.last_dispatch().filter(|_| !engine.gpu.features.software) {
            batch.seal_by_dispatch(offset);
        }

        let mut reports = Vec::new();
        for (word, captured) in (0..).map(fault_word).zip(&sequence.reports) {
            batch.answers.word(word).store(0, Ordering::Relaxed);
            let report = captured.as_ref().map(|_| FaultReport::default());
            reports.extend(report.clone());
            batch.contents.faults.push((word, report.map_or(Verdict::Fatal, Verdict::Report)));
        }
        let pipeline = |&number: &usize| Arc::<Pipeline>::clone(&sequence.passes[number].pipeline);
        batch.contents.notable.extend(self.notable.iter().map(pipeline));
        batch.contents.kept.push(sequence.clone());
        batch.contents.shelf = Some(self.shelf.clone());
        reports
    }
}
