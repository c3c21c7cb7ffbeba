//! Generated code in executable memory, and how it is called.

use std::sync::atomic::AtomicBool;

use memmap2::{Mmap, MmapMut};

use super::memory::Span;

/// Generated code may read and write up to the next multiple of this many lanes.
pub const GRANULE: usize = 64;
/// The most lanes that it works on at once.
pub const WIDEST_STRIDE: usize = 128;
/// It may read this many elements of a table of 32-bit ones, however short that is.
pub const WINDOW: usize = 32;
/// The size of a spilled register.
pub const SLOT_BYTES: usize = 64;
/// Scratch that the code uses below its spills.
pub const RESERVED_BYTES: usize = 44 * SLOT_BYTES;

#[repr(C)]
pub struct Frame {
    /// The code runs the lanes from `start` to `end`, of which those from `lanes` on are padding.
    pub start: usize,
    pub end: usize,
    pub lanes: usize,
    pub registers: *const *mut u8,
    pub uniforms: *const u64,
    pub constants: *const u64,
    /// Each has fewer than 2^31 elements, if it is gathered from.
    pub buffers: *const Span,
    pub spills: *mut u8,
    pub faults: u64,
    /// Of the rows of locals.
    pub pitch: usize,
    pub cancel: *const AtomicBool,
    /// All bits if a loop may leave a few lanes unfinished, and else none.
    pub may_pause: usize,
}

/// Generated code follows System V's calling convention, on Windows too.
#[cfg(target_arch = "x86_64")]
type Function = unsafe extern "sysv64" fn(&mut Frame) -> usize;
/// Other processors have no generated code to call.
#[cfg(not(target_arch = "x86_64"))]
type Function = unsafe extern "C" fn(&mut Frame) -> usize;

/// The functions of one plan.
pub struct Code {
    memory: Mmap,
    pub constants: Vec<u64>,
    pub scratch_bytes: usize,
}

impl Code {
    /// The memory is never writable and executable at once.
    pub fn new(bytes: &[u8], constants: Vec<u64>, slots: usize) -> Option<Self> {
        let mut memory = MmapMut::map_anon(bytes.len()).ok().filter(|_| !bytes.is_empty())?;
        memory.copy_from_slice(bytes);
        let scratch_bytes = RESERVED_BYTES + slots * SLOT_BYTES;
        Some(Self { memory: memory.make_exec().ok()?, constants, scratch_bytes })
    }

    pub fn address(&self, entry: usize) -> *const u8 {
        self.memory[entry..].as_ptr()
    }

    /// Gives the lane at which the function stopped.
    ///
    /// # Safety
    /// A function begins at `entry`, and the frame is one of its plan's.
    pub unsafe fn call(&self, entry: usize, frame: &mut Frame) -> usize {
        // SAFETY: the caller vouches for it.
        unsafe { std::mem::transmute::<*const u8, Function>(self.address(entry))(frame) }
    }
}
