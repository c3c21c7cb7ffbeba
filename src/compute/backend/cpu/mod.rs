//! The CPU back end. docs/cpu-backend.md says how it works and why.

mod chain;
mod collective;
mod launch;
mod program;
mod worker;

#[cfg(target_arch = "x86_64")]
mod native;

mod layout;
mod lower;
mod plan;
mod rows;

mod join;
mod lanes;
mod products;
mod rays;
mod reduce;
mod routines;
mod scatter;
mod tiles;
mod transpose;
mod view;

mod code;
mod drain;
mod isa;
mod memory;
mod stripes;
mod threads;

use std::ptr::NonNull;
use std::sync::Arc;

pub(super) use self::collective::dense;
use self::launch::{Resources, data};

use self::memory::{Pool, Shared};
use self::program::Compiled;
use self::threads::Threads;
use super::{Description, Device, Launch, Memory, Options, Program, check_part};
use crate::buffer::{Buffer, FaultReport};
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure};
use crate::ir::{Collective, Kernel, Limits};

pub(super) use self::isa::Isa;
#[cfg(test)]
pub(super) use self::isa::{Level, control as float_control};
pub(super) use self::program::Generation;

/// How many bytes one thread copies or fills at a time, and about how many in a nanosecond.
const COPY_STEP: usize = 256 << 10;
const COPY_SPEED: usize = 16;

pub fn describe() -> Description {
    Description { name: "CPU".into(), is_gpu: false, is_complete: true }
}

pub fn open(options: &Options) -> Result<Box<dyn Device>> {
    let is_eager = std::env::var_os("TUFF_CPU_GENERATE").is_some_and(|value| value == "1");
    let generation = if is_eager { Generation::Always } else { Generation::WhenItPays };
    let avoids_avx512 = std::env::var_os("TUFF_CPU_AVX512").is_some_and(|value| value == "0");
    Ok(Box::new(Cpu::new(options, Isa::best(!avoids_avx512), generation)))
}

/// Does all its work before each call returns.
pub(super) struct Cpu {
    isa: Isa,
    generation: Generation,
    resources: Resources,
}

impl Cpu {
    pub fn new(options: &Options, isa: Isa, generation: Generation) -> Self {
        let resources = Resources {
            pool: Pool::new(options.memory_limit),
            threads: Threads::new(options.threads),
            cancel: Arc::clone(&options.cancel),
        };
        Self { isa, generation, resources }
    }

    /// Calls `work` with the offset and length of each part of that many bytes.
    fn in_parts(&self, bytes: usize, work: impl Fn(usize, usize) + Sync) {
        if bytes <= COPY_STEP {
            return work(0, bytes);
        }
        let threads = self.resources.threads.for_work((bytes / COPY_SPEED) as u64);
        threads.for_ranges(bytes, COPY_STEP, &|range| work(range.start, range.len()));
    }

    /// # Safety
    /// Both have that many bytes, and nothing else writes to either.
    unsafe fn copy_bytes(&self, from: *const u8, to: *mut u8, bytes: usize) {
        let (from, to) = (Shared(from.cast_mut()), Shared(to));
        // SAFETY: each part is within both, and is one thread's.
        self.in_parts(bytes, |at, len| unsafe { to.at(at).copy_from(from.at(at), len) });
    }
}

fn compiled(program: &Program) -> &Compiled {
    program.downcast_ref().expect("this device compiled it")
}

fn report(launch: &Launch, faults: u32) -> Result<()> {
    let is_whole = faults & FaultReport::CANCELLED == 0;
    ensure!(is_whole || launch.report.is_some(), Cancelled, "the evaluation was cancelled");
    launch.report.into_iter().for_each(|report| report.finish(faults));
    Ok(())
}

fn byte_len(buffer: &Buffer) -> usize {
    buffer.len * buffer.dtype.size()
}

fn ensure_size(buffer: &Buffer, bytes: usize) -> Result<()> {
    let size = byte_len(buffer);
    ensure!(size == bytes, Internal, "a copy of {bytes} bytes met a buffer of {size}");
    Ok(())
}

impl Device for Cpu {
    fn description(&self) -> Description {
        describe()
    }

    fn limits(&self) -> Limits {
        // Each value that crosses a cut takes a buffer, which costs as much as 1,000 scalar operations.
        let one_lane = Some((1 << 18, 2048));
        Limits { operations: 4096, slots: 256, one_lane, code: None, tiles_rows: true }
    }

    fn memory(&self) -> Memory {
        self.resources.pool.memory()
    }

    fn allocate(&mut self, dtype: DType, len: usize) -> Result<Buffer> {
        let storage = Box::new(self.resources.pool.allocate(len, dtype.size())?);
        Ok(Buffer { dtype, len, storage })
    }

    fn view_host_memory(&mut self, dtype: DType, elements: NonNull<[u8]>) -> Option<Buffer> {
        let storage = Box::new(self.resources.pool.borrow(elements.cast()));
        Some(Buffer { dtype, len: elements.len() / dtype.size(), storage })
    }

    fn host_address(&self, buffer: &Buffer) -> Option<*const u8> {
        Some(data(buffer))
    }

    fn write(&mut self, buffer: &Buffer, bytes: &[u8]) -> Result<()> {
        ensure_size(buffer, bytes.len())?;
        // SAFETY: the sizes agree, and only this device uses the buffer.
        unsafe {
            self.copy_bytes(bytes.as_ptr(), data(buffer), bytes.len());
            if buffer.dtype == DType::Bool {
                let bools = std::slice::from_raw_parts_mut(data(buffer), bytes.len());
                bools.iter_mut().for_each(|byte| *byte = u8::from(*byte != 0));
            }
        }
        Ok(())
    }

    fn read(&mut self, buffer: &Buffer, bytes: &mut [u8]) -> Result<()> {
        ensure_size(buffer, bytes.len())?;
        // SAFETY: the sizes agree, and only this device uses the buffer.
        unsafe { self.copy_bytes(data(buffer), bytes.as_mut_ptr(), bytes.len()) };
        Ok(())
    }

    fn fill(&mut self, buffer: &Buffer, value: Scalar) -> Result<()> {
        let (target, size) = (Shared(data(buffer)), buffer.dtype.size());
        self.in_parts(byte_len(buffer), |at, len| {
            // SAFETY: each part is whole elements of the buffer, and is one thread's.
            unsafe { lanes::fill(target.at(at), size, len / size, value.bits) };
        });
        Ok(())
    }

    fn copy(&mut self, from: &Buffer, to: &Buffer) -> Result<()> {
        ensure_size(to, byte_len(from))?;
        // SAFETY: the sizes agree, and only this device uses the buffers.
        unsafe { self.copy_bytes(data(from), data(to), byte_len(from)) };
        Ok(())
    }

    fn copy_part(
        &mut self,
        from: (&Buffer, usize),
        to: (&Buffer, usize),
        len: usize,
    ) -> Result<()> {
        check_part(from, to, len)?;
        let size = from.0.dtype.size();
        // SAFETY: both buffers have those elements, and only this device uses them.
        unsafe {
            let [from, to] = [from, to].map(|(buffer, start)| data(buffer).add(start * size));
            self.copy_bytes(from, to, len * size);
        }
        Ok(())
    }

    fn compile(&mut self, kernel: &Kernel) -> Result<Program> {
        Ok(Arc::new(Compiled::new(kernel, self.isa, self.generation)))
    }

    fn launch(&mut self, program: &Program, launch: &Launch<'_>) -> Result<()> {
        report(launch, compiled(program).run(&self.resources, launch)?)
    }

    fn launch_rows(
        &mut self,
        launches: &[(&Program, &Launch<'_>)],
        rows: usize,
        temporaries: &[&Buffer],
    ) -> Result<()> {
        if launches.iter().all(|(program, launch)| compiled(program).prefers_scalar(launch)) {
            return launches.iter().try_for_each(|(program, launch)| self.launch(program, launch));
        }
        let links = launches.iter().map(|&(program, it)| Ok((compiled(program).plan_for(it)?, it)));
        let links = links.collect::<Result<Vec<_>>>()?;
        match chain::run(&self.resources, &links, rows, temporaries)? {
            Some(faults) => {
                let reports = links.iter().zip(faults).map(|(link, faults)| report(link.1, faults));
                // Every report is finished, even after an error.
                reports.collect::<Vec<_>>().into_iter().collect()
            }
            None => links.iter().try_for_each(|&((plan, layout), launch)| {
                report(launch, launch::run(&self.resources, plan, layout, launch)?)
            }),
        }
    }

    fn collective(&mut self, work: Collective, inputs: &[&Buffer], output: &Buffer) -> Result<()> {
        collective::run(&self.resources, self.isa, work, inputs, output)
    }

    fn flush(&mut self) -> Result<()> {
        Ok(())
    }

    fn sync(&mut self) -> Result<()> {
        Ok(())
    }

    fn trim(&mut self) -> Result<()> {
        self.resources.pool.shrink_to(0);
        Ok(())
    }
}

impl Drop for Cpu {
    fn drop(&mut self) {
        self.resources.pool.close();
    }
}
