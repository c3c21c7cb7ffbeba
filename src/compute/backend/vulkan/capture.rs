//! Passes that are kept instead of being run, so that they can become a `Sequence`.
//!
//! While a capture is open, each buffer that is allocated is a *placeholder*: a range of a block
//! that has no memory. None is used for two arrays, so the buffers that a pass names tell exactly
//! what it depends on. Copies and fills become passes too, since a dispatch reaches its buffers
//! through its arguments, which can change after it is recorded.

use std::sync::Arc;

use ash::vk;
use hashbrown::HashMap;

use super::gpu::Gpu;
use super::memory::{Block, Region};
use super::pipeline::Pipeline;
use super::pool::{Storage, region};
use super::shader::Binding;
use super::stream::{Faults, Pass};
use crate::buffer::{Buffer, FaultReport, Loan};
use crate::dtype::DType;
use crate::error::{Result, ensure};

/// Whose command buffer the passes are for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// Tuff's own, as one submission. Work that is too large for that is launched pass by pass
    /// instead.
    Replay,
    Host,
}

/// The passes of a replay, and those of them that can fault.
const MOST_IN_REPLAY: (usize, usize) = (4096, 256);
const MOST_FOR_HOST: usize = 1 << 18;

/// An array that passes use.
pub struct Array {
    pub bytes: u64,
    /// Its address, if it has memory already.
    pub address: Option<u64>,
}

/// A [`Binding`] that names its array by number.
#[derive(Clone, Copy)]
pub struct Use {
    pub array: usize,
    pub offset: u64,
    pub len: u32,
    pub pitch: u32,
    pub last_copy: u32,
    pub writes: bool,
}

pub struct KeptPass {
    pub pipeline: Arc<Pipeline>,
    pub uses: Vec<Use>,
    pub params: Vec<u64>,
    /// The params that each run sets, with the number of the scalar that it takes for each.
    pub varying: Vec<(usize, u32)>,
    pub sizes: Vec<usize>,
    pub groups: u32,
    pub group_cost: u64,
    pub groups_in_dispatch: u32,
    /// Indexes [`Capture::reports`].
    pub report: Option<usize>,
}

pub struct Capture {
    pub purpose: Purpose,
    nowhere: Arc<Block>,
    /// The offset and the number of each placeholder, in order.
    placeholders: Vec<(u64, usize)>,
    /// The numbers of the other arrays, by address.
    real: HashMap<u64, usize>,
    pub arrays: Vec<Array>,
    pub passes: Vec<KeptPass>,
    /// For each pass that can fault: the launch's report, or `None` if a fault is fatal.
    pub reports: Vec<Option<FaultReport>>,
    /// Whatever else the passes need.
    pub kept: Vec<Loan>,
}

impl Capture {
    pub fn new(gpu: &Arc<Gpu>, purpose: Purpose) -> Self {
        let nowhere = Block::borrowed(gpu, vk::Buffer::null(), 0);
        let (placeholders, real, arrays, passes, reports, kept) = Default::default();
        Self { purpose, nowhere, placeholders, real, arrays, passes, reports, kept }
    }

    pub fn placeholder(&mut self, (dtype, len): (DType, usize), bytes: u64) -> Buffer {
        // Kernels read element 0 of even an empty buffer.
        let size = bytes.max(1).next_multiple_of(16);
        let offset = self.placeholders.last().map_or(0, |&(at, last)| at + self.arrays[last].bytes);
        self.placeholders.push((offset, self.arrays.len()));
        self.arrays.push(Array { bytes: size, address: None });
        let region = Region::new(self.nowhere.clone(), offset, size);
        Buffer { dtype, len, storage: Box::new(Storage::unpooled(region)) }
    }

    /// A region that stands for any other where only a binding's numbers matter.
    pub fn blank_region(&self) -> Region {
        Region::new(self.nowhere.clone(), 0, 0)
    }

    pub fn is_placeholder(&self, region: &Region) -> bool {
        Arc::ptr_eq(&region.block, &self.nowhere)
    }

    /// The number of the array that a placeholder stands for.
    pub fn number(&self, placeholder: &Buffer) -> usize {
        self.locate(region(placeholder)).0
    }

    fn locate(&self, part: &Region) -> (usize, u64) {
        assert!(self.is_placeholder(part));
        let after = self.placeholders.partition_point(|&(start, _)| start <= part.offset);
        let (start, number) = self.placeholders[after - 1];
        (number, part.offset - start)
    }

    fn use_of(&mut self, &Binding { region, len, pitch, last_copy, writes }: &Binding<'_>) -> Use {
        let (array, offset) = if self.is_placeholder(region) {
            self.locate(region)
        } else {
            assert!(!writes, "a capture only reads the arrays that exist");
            let number = self.real.entry(region.address()).or_insert_with(|| {
                self.arrays.push(Array { bytes: region.size, address: Some(region.address()) });
                self.arrays.len() - 1
            });
            (*number, 0)
        };
        Use { array, offset, len, pitch, last_copy, writes }
    }

    pub fn add(&mut self, pass: &Pass<'_>) -> Result<()> {
        let (passes, reports) = (self.passes.len(), self.reports.len());
        match self.purpose {
            Purpose::Replay => {
                ensure!(
                    passes < MOST_IN_REPLAY.0 && reports < MOST_IN_REPLAY.1,
                    Limit,
                    "the function has too many launches for one submission"
                );
            }
            Purpose::Host => {
                ensure!(
                    passes < MOST_FOR_HOST,
                    Limit,
                    "a prepared function has at most {MOST_FOR_HOST} launches, with those of each trip \
                     of a scan; prepare fewer trips, and record them several times"
                );
            }
        }
        match pass.faults {
            Faults::Impossible => {}
            Faults::Fatal => self.reports.push(None),
            Faults::Reported(report) => {
                // The host's commands have one word for all faults, so no array need track them.
                if self.purpose == Purpose::Host {
                    report.finish(0);
                }
                self.reports.push(Some(report.clone()));
            }
        }
        let uses = pass.bindings.iter().map(|binding| self.use_of(binding)).collect();
        self.passes.push(KeptPass {
            pipeline: pass.pipeline.clone(),
            uses,
            params: pass.params.to_vec(),
            varying: Vec::new(),
            sizes: pass.sizes.to_vec(),
            groups: pass.groups,
            group_cost: pass.group_cost,
            groups_in_dispatch: pass.groups_in_dispatch(),
            report: (self.reports.len() > reports).then_some(reports),
        });
        Ok(())
    }
}
