//! Opaque storage on a device, and the record of faults in the launch that wrote it.

use std::any::Any;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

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
        let lent = || self.borrowed().map(|it| it.copy.get().unwrap_or(&it.view).storage());
        let storage = self.storage.downcast_ref().or_else(lent);
        storage.expect("a buffer stays on the device that allocated it")
    }

    pub fn borrowed(&self) -> Option<&Borrowed> {
        self.storage.downcast_ref()
    }

    /// Whether it is, or once was, the host's memory. Nothing may write to it.
    pub fn is_borrowed(&self) -> bool {
        self.borrowed().is_some()
    }
}

/// Dropping the last of these tells the host that its memory is its own again.
pub type Loan = Arc<dyn Any + Send + Sync>;

/// The storage of a buffer whose elements lie in the host's memory.
pub struct Borrowed {
    view: Buffer,
    /// Queued work that reads the view holds the loan too.
    loan: Mutex<Option<Loan>>,
    /// Stands in for the view once the loan has been ended early.
    copy: OnceLock<Buffer>,
}

impl Borrowed {
    pub fn buffer(view: Buffer, loan: Loan) -> Buffer {
        let (dtype, len) = (view.dtype, view.len);
        let storage = Self { view, loan: Mutex::new(Some(loan)), copy: OnceLock::new() };
        Buffer { dtype, len, storage: Box::new(storage) }
    }

    pub fn is_on_loan(&self) -> bool {
        self.copy.get().is_none()
    }

    /// `None` once the loan has ended.
    pub fn loan(&self) -> Option<Loan> {
        self.loan.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// `copy` has the same elements.
    pub fn end_loan(&self, copy: Buffer) {
        self.copy.get_or_init(|| copy);
        self.loan.lock().unwrap_or_else(PoisonError::into_inner).take();
    }
}

/// Where a launch reports its faults once it has run: a bit for each site that found one.
#[derive(Clone, Default)]
pub struct FaultReport(Arc<AtomicU64>);

impl FaultReport {
    /// Kernels number their fault sites below this. Sites that reach the same results may share one.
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
    pub pending_faults: Vec<PendingFault>,
}

/// The sites of one launch that a value depends on.
#[derive(Clone)]
pub struct PendingFault {
    pub report: FaultReport,
    pub sites: u32,
}

impl Stored {
    pub fn new(buffer: Buffer) -> Arc<Self> {
        Arc::new(Self { buffer: Arc::new(buffer), pending_faults: Vec::new() })
    }

    pub fn bytes(&self) -> usize {
        self.buffer.len * self.buffer.dtype.size()
    }
}

impl PendingFault {
    /// Those that are still open, once each; or one that has come true, which is enough.
    pub fn merge<'a>(pending_faults: impl Iterator<Item = &'a Self>) -> Vec<Self> {
        let mut open: Vec<Self> = Vec::new();
        for pending in pending_faults {
            match (pending.faults(), open.iter_mut().find(|known| known.report.is(&pending.report)))
            {
                (Some(0), _) => {}
                (Some(_), _) => return vec![pending.clone()],
                (None, Some(known)) => known.sites |= pending.sites,
                (None, None) => open.push(pending.clone()),
            }
        }
        open
    }

    /// The faults that matter here; `None` while the launch is in flight.
    pub fn faults(&self) -> Option<u32> {
        self.report.faults().map(|faults| faults & self.sites)
    }
}
