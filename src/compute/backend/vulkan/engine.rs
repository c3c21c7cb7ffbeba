//! The parts of an open device, and the few steps that all its work is made of.

use std::sync::Arc;

use super::capture::Capture;
use super::compiler::{Compiler, Routine};
use super::gpu::Gpu;
use super::memory::Region;
use super::pipeline::{Layout, Pipeline};
use super::pool::{Pool, region};
use super::sequence::Sequence;
use super::shader::{Binding, Tiling, bits_type};
use super::stream::{Faults, Pass, Stream};
use super::transfer::Staging;
use crate::backend::Options;
use crate::buffer::{Buffer, Loan};
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure};
use crate::ir::Axis;

/// Must be dropped only when the device is idle.
pub struct Engine {
    pub gpu: Arc<Gpu>,
    pub compiler: Compiler,
    pub stream: Stream,
    pub pool: Pool,
    pub staging: Staging,
    /// While there is one, it takes the passes and the allocations.
    pub capture: Option<Capture>,
    pub options: Options,
}

pub fn binding(buffer: &Buffer, writes: bool) -> Binding<'_> {
    Binding {
        len: buffer.len.try_into().unwrap_or(u32::MAX),
        ..Binding::bytes(region(buffer), writes)
    }
}

/// The type in which a shader copies elements.
fn moved_as(dtype: DType) -> DType {
    if dtype.size() < 4 { dtype } else { bits_type(dtype) }
}

/// How much work a routine does.
pub struct Work<'a> {
    pub invocations: usize,
    /// An estimate of one invocation's operations.
    pub cost: usize,
    pub sizes: &'a [usize],
    pub params: &'a [u64],
}

impl Engine {
    pub fn new(gpu: Arc<Gpu>, options: &Options) -> Result<Self> {
        let layout = Layout::new(&gpu)?;
        Ok(Self {
            stream: Stream::new(&layout, options.cancel.clone())?,
            compiler: Compiler::new(layout, options.fast_math),
            pool: Pool::new(gpu.clone(), options.memory_limit),
            staging: Staging::new(&gpu)?,
            capture: None,
            options: options.clone(),
            gpu,
        })
    }

    /// The bytes of `len` elements on the device.
    pub fn bytes(&self, dtype: DType, len: usize) -> u64 {
        (len as u64).saturating_mul(self.gpu.features.stride(dtype) as u64)
    }

    pub fn allocate(&mut self, dtype: DType, len: usize) -> Result<Buffer> {
        let bytes = self.bytes(dtype, len);
        if let Some(capture) = &mut self.capture {
            return Ok(capture.placeholder((dtype, len), bytes));
        }
        let storage = self.pool.take(bytes, &mut self.stream)?;
        Ok(Buffer { dtype, len, storage: Box::new(storage) })
    }

    /// Room for intermediate results, which shaders index with a u32.
    pub fn scratch(&mut self, dtype: DType, len: usize) -> Result<Buffer> {
        ensure!(
            u32::try_from(len).is_ok(),
            Limit,
            "an operation needs {len} intermediate results, which is too many; split it"
        );
        self.allocate(dtype, len)
    }

    /// The buffer is not empty.
    pub fn fill(&mut self, buffer: &Buffer, value: Scalar) -> Result<()> {
        let (low, bytes) = (value.bits as u32, self.bytes(buffer.dtype, buffer.len));
        let (stride, target) = (self.gpu.features.stride(buffer.dtype), [binding(buffer, true)]);
        let word = match stride {
            // The value may change from run to run, so it goes as it is.
            _ if self.capture.is_some() => {
                let routine = Routine::Fill(moved_as(buffer.dtype));
                return self.sweep(routine, &target, buffer.len, &[value.bits]);
            }
            1 => low * 0x0101_0101,
            2 => low * 0x0001_0001,
            8 if self.moves_by_shader() || value.bits >> 32 != low.into() => {
                return self.sweep(Routine::Fill(DType::U64), &target, buffer.len, &[value.bits]);
            }
            _ => low,
        };
        if !self.moves_by_shader() {
            return self.stream.fill(region(buffer), bytes, word);
        }
        self.sweep(Routine::Fill(DType::U32), &target, bytes.div_ceil(4) as usize, &[word.into()])
    }

    /// The buffers are not empty.
    pub fn copy(&mut self, from: &Buffer, to: &Buffer) -> Result<()> {
        if self.capture.is_none() && (!self.moves_by_shader() || from.dtype.size() < 4) {
            let bytes = self.bytes(from.dtype, from.len);
            return self.stream.copy((region(from), 0), (region(to), 0), bytes);
        }
        let bindings = [binding(from, false), binding(to, true)];
        self.sweep(Routine::Copy(moved_as(from.dtype)), &bindings, from.len, &[])
    }

    pub fn copy_part(
        &mut self,
        from: (&Buffer, usize),
        to: (&Buffer, usize),
        len: usize,
    ) -> Result<()> {
        let [source, target, bytes] =
            [from.1, to.1, len].map(|count| self.bytes(from.0.dtype, count));
        if self.capture.is_none() {
            return self.stream.copy((region(from.0), source), (region(to.0), target), bytes);
        }
        let [source, target] = [(region(from.0), source), (region(to.0), target)]
            .map(|(whole, start)| Region::new(whole.block.clone(), whole.offset + start, bytes));
        let bindings = [Binding::bytes(&source, false), Binding::bytes(&target, true)];
        self.sweep(Routine::Copy(moved_as(from.0.dtype)), &bindings, len, &[])
    }

    /// A GPU's transfer commands may reach a quarter of a shader's bandwidth, and take three times
    /// as long to start.
    fn moves_by_shader(&self) -> bool {
        !self.gpu.features.software
    }

    /// Runs a routine that has a lane for each of `length` elements.
    fn sweep(
        &mut self,
        routine: Routine,
        bindings: &[Binding<'_>],
        length: usize,
        params: &[u64],
    ) -> Result<()> {
        let routine = self.compiler.routine(routine)?;
        let axis = Axis { outer: 1, length, inner: 1 };
        let tiling = Tiling::new(axis, 4, self.gpu.features.group_size);
        let (invocations, sizes) = (tiling.invocations(), &tiling.sizes());
        self.run(&routine, bindings, &Work { invocations, cost: 32, sizes, params })
    }

    pub fn run(
        &mut self,
        routine: &Arc<Pipeline>,
        bindings: &[Binding<'_>],
        work: &Work<'_>,
    ) -> Result<()> {
        let group_size = self.gpu.features.group_size as usize;
        self.run_pass(&Pass {
            pipeline: routine,
            bindings,
            params: work.params,
            sizes: work.sizes,
            groups: work.invocations.div_ceil(group_size) as u32,
            group_cost: (work.cost * group_size) as u64,
            groups_at_once: None,
            faults: Faults::Impossible,
        })
    }

    pub fn run_pass(&mut self, pass: &Pass<'_>) -> Result<()> {
        match &mut self.capture {
            Some(capture) => capture.add(pass),
            None => self.stream.run(pass),
        }
    }

    /// Holds something for as long as the last pass may run.
    pub fn keep(&mut self, kept: Loan) {
        match &mut self.capture {
            Some(capture) => capture.kept.push(kept),
            None => self.stream.keep(kept),
        }
    }

    /// Tells a capture which params of its last pass each run sets, and from which scalars.
    pub fn note_varying(&mut self, varying: &[(usize, u32)]) {
        if let Some(pass) = self.capture.as_mut().and_then(|capture| capture.passes.last_mut()) {
            pass.varying = varying.to_vec();
        }
    }

    /// `ports` are the placeholders whose memory each run supplies.
    pub fn finish_capture(&mut self, ports: &[&Buffer]) -> Result<Sequence> {
        let capture = self.capture.take().expect("a capture is open");
        let ports: Vec<usize> = ports.iter().map(|port| capture.number(port)).collect();
        Sequence::new(&self.gpu, &self.compiler, capture, &ports)
    }
}
