//! Opaque storage on a device, and the record of faults in the launch that wrote it.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::dtype::DType;

/// Elements of one type, laid out as their device likes. Dropping it never waits for the device,
/// and is allowed while work that uses it is queued, on any thread, and after the device is gone.
pub struct Buffer {
    pub dtype: DType,
    pub len: usize,
    pub storage: Box<dyn Any + Send + Sync>,
}

impl Buffer {
    /// The storage as the back end that allocated it knows it.
    pub fn storage<T: Any>(&self) -> &T {
        self.storage.downcast_ref().expect("a buffer stays on the device that allocated it")
    }
}

/// Where a launch reports its faults once it has run: a bit for each site that found one.
#[derive(Clone, Default)]
pub struct FaultReport(Arc<AtomicU64>);

impl FaultReport {
    /// Kernels number their fault sites below this; sites may share a number.
    pub const SITES: u8 = 30;
    /// The bit for a launch that was stopped on request.
    pub const CANCELLED: u32 = 1 << 30;
    /// The bit for a loop that the driver cut short.
    pub const LOOP_CUT: u32 = 1 << 31;

    const FINISHED: u64 = 1 << 32;

    pub fn finish(&self, faults: u32) {
        self.0.store(Self::FINISHED | u64::from(faults), Ordering::Release);
    }

    /// `None` while the launch is in flight.
    pub fn faults(&self) -> Option<u32> {
        let word = self.0.load(Ordering::Acquire);
        (word & Self::FINISHED != 0).then_some(word as u32)
    }

    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// An array's value, and the launches whose faults would make it meaningless.
pub struct Stored {
    pub buffer: Arc<Buffer>,
    pub doubts: Vec<Doubt>,
}

/// The sites of one launch that a value depends on.
#[derive(Clone)]
pub struct Doubt {
    pub report: FaultReport,
    pub sites: u32,
}

impl Stored {
    pub fn new(buffer: Buffer) -> Arc<Self> {
        Arc::new(Self { buffer: Arc::new(buffer), doubts: Vec::new() })
    }

    pub fn bytes(&self) -> usize {
        self.buffer.len * self.buffer.dtype.size()
    }
}

impl Doubt {
    /// Those that are still open, once each; or one that has come true, which is enough.
    pub fn merge<'a>(doubts: impl Iterator<Item = &'a Self>) -> Vec<Self> {
        let mut open: Vec<Self> = Vec::new();
        for doubt in doubts {
            match (doubt.faults(), open.iter_mut().find(|known| known.report.is(&doubt.report))) {
                (Some(0), _) => {}
                (Some(_), _) => return vec![doubt.clone()],
                (None, Some(known)) => known.sites |= doubt.sites,
                (None, None) => open.push(doubt.clone()),
            }
        }
        open
    }

    /// The faults that matter here; `None` while the launch is in flight.
    pub fn faults(&self) -> Option<u32> {
        self.report.faults().map(|faults| faults & self.sites)
    }
}
