//! The memory of one launch, and the host's functions that scalar code calls.
//!
//! ```text
//! ... home 2, home 1 | Frame | a Span for each slot | the locals
//!                    ^ the FRAME register
//! ```
//!
//! A *home* is the word in which a value lies while it has no register.

use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicBool, AtomicU32};

use hashbrown::HashMap;

use super::super::assemble::{Address, General};
use crate::backend::cpu::drain::Drain;
use crate::backend::cpu::isa::{CACHE_LINE, Routine};
use crate::backend::cpu::memory::Span;
use crate::backend::cpu::routines::{Call, Operation};

/// Calls preserve these four registers, and no value gets one.
pub const FRAME: General = General(3);
pub const PARAMS: General = General(5);
pub const CONSTANTS: General = General(14);
/// Counts [`Frame::gap`] down.
pub const GAP: General = General(15);

/// The frame begins a cache line.
pub const LINE_WORDS: usize = CACHE_LINE / 8;

/// The fault site of an index that the kernel promises to be in range.
pub const MISMATCH_SITE: u8 = 32;

/// From this many calls of one function on, a vector routine is the faster.
pub const SMALLEST_PACK: usize = 4;

/// Independent calls of an elementary function, as one call of its vector routine.
pub struct Pack {
    pub routine: Routine<Call>,
    /// With the padding, whose operands are 0.
    pub lanes: usize,
    /// The homes at which the arrays begin, each of `words` words.
    pub operands: [usize; 2],
    pub results: usize,
    pub words: usize,
}

#[repr(C)]
pub struct Frame<'a> {
    pub lane: usize,
    /// The index of the lane's result in each reduction.
    pub reduced: usize,
    /// A bit for each site.
    pub faults: [u32; 2],
    pub cancel: &'a AtomicBool,
    pub params: *const u64,
    pub constants: *const u64,
    /// How many more f32 terms are scattered before one goes to [`drain`].
    pub gap: usize,
    pub operations: &'a [Operation],
    pub packs: &'a [Pack],
    /// By slot.
    pub drains: &'a mut HashMap<usize, Drain>,
    /// Of a [`Helper`].
    pub arguments: [u64; 2],
    /// The registers, while a helper runs.
    pub saved: MaybeUninit<[u64; 32]>,
}

/// The offset of a slot's span. That of one slot more is where the locals begin.
pub fn span_offset(slot: usize) -> usize {
    size_of::<Frame>() + slot * size_of::<Span>()
}

pub fn home_address(home: usize, bytes_beyond: usize) -> Address {
    FRAME.at(bytes_beyond as i64 - 8 * home as i64)
}

impl Frame<'_> {
    pub fn home(frame: *mut Self, home: usize) -> *mut u64 {
        frame.cast::<u64>().wrapping_sub(home)
    }

    pub fn span(frame: *mut Self, slot: usize) -> *mut Span {
        frame.wrapping_byte_add(span_offset(slot)).cast()
    }
}

/// Does what is too rare or too long for instructions of its own. Its caller keeps all its registers.
pub type Helper = unsafe extern "sysv64" fn(*mut Frame, usize) -> u64;

/// Applies one of [`Frame::operations`] to the first argument.
pub unsafe extern "sysv64" fn fold(frame: *mut Frame, operation: usize) -> u64 {
    // SAFETY: generated code passes its own frame.
    let frame = unsafe { &*frame };
    frame.operations[operation].fold([frame.arguments[0]; 3])
}

pub unsafe extern "sysv64" fn run_pack(frame: *mut Frame, pack: usize) -> u64 {
    // SAFETY: generated code passes its own frame, whose homes include the pack's arrays.
    unsafe {
        let packs = (*frame).packs;
        let Pack { routine, lanes, operands: [a, b], results, .. } = packs[pack];
        let [a, b, target] = [a, b, results].map(|home| Frame::home(frame, home).cast::<u8>());
        routine(&Call {
            target,
            operands: [a, b, a].map(<*mut u8>::cast_const),
            uniform: [false; 3],
            lanes,
        });
    }
    0
}

/// Follows the addition of an f32 term, the second argument, to the cell that the first names. Gives
/// the next gap.
pub unsafe extern "sysv64" fn drain(frame: *mut Frame, slot: usize) -> u64 {
    // SAFETY: generated code passes its own frame, and an index that it has checked.
    unsafe {
        let [index, term] = (*frame).arguments.map(|word| word as u32);
        let cell = &*(*Frame::span(frame, slot)).data.0.cast::<AtomicU32>().add(index as usize);
        let drain = (*frame).drains.entry(slot).or_insert_with(Drain::new);
        drain.draw(cell, index, f32::from_bits(term)) as u64
    }
}
