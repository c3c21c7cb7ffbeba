//! Runs a kernel of a few lanes as scalar x86-64 code: one function, called once for each lane.
//!
//! Vector code pays for 64 lanes, and returns to the worker at each scatter and nested loop. Here
//! the whole kernel is compiled in one pass over its statements, with ordinary branches, once
//! `fast_path` and `order` have prepared its loops. The bits are those of `math::fold`, as on the
//! vector path.

mod control;

mod memory;
mod operations;

mod calls;

mod emitter;
mod fast_path;
mod order;

mod registers;

mod moves;
mod uses;

mod frame;

use std::mem::MaybeUninit;
use std::slice;
use std::sync::atomic::Ordering;

use hashbrown::HashMap;

use self::emitter::{Function, Located};
use self::frame::Frame;
use crate::backend::Launch;
use crate::backend::cpu::drain::FIRST_GAP;
use crate::backend::cpu::isa::{IeeeMode, Isa, Level};
use crate::backend::cpu::lanes;
use crate::backend::cpu::launch::{Resources, data};
use crate::backend::cpu::memory::{Shared, Span};
use crate::buffer::FaultReport;
use crate::error::{Result, ensure};
use crate::ir::{Access, Kernel, Param, View};

/// A frame of up to this many words lies on the stack.
const STACK_WORDS: usize = 1024;

#[repr(align(64))]
struct Stack(#[expect(dead_code)] [u64; STACK_WORDS]);

pub struct ScalarCode(Function);

impl ScalarCode {
    /// `None` if the processor is too old, the kernel has a statement that only the vector path
    /// runs, or the system refuses executable memory.
    pub fn new(kernel: &Kernel, isa: Isa) -> Option<Self> {
        (isa.level() != Level::Baseline).then(|| control::compile(kernel, isa)).flatten().map(Self)
    }

    /// Gives the faults that the launch found. `kernel` is the one that was compiled.
    pub fn run(&self, resources: &Resources, kernel: &Kernel, launch: &Launch) -> Result<u32> {
        let Function { code, entry, homes, bytes, operations, packs, views } = &self.0;
        let types = launch.buffers.iter().map(|buffer| buffer.dtype);
        let matches = kernel.slots.iter().map(|slot| slot.dtype).eq(types);
        ensure!(matches && launch.params.len() == kernel.params.len(), Internal, "{MISMATCH}");

        let words = homes + bytes.div_ceil(8);
        let mut stack = MaybeUninit::<Stack>::uninit();
        let heap = (words > STACK_WORDS).then(|| resources.pool.allocate(words, 8)).transpose()?;
        let memory: *mut u64 =
            heap.as_ref().map_or(stack.as_mut_ptr().cast::<u64>(), |heap| heap.data().cast());

        let (_mode, mut drains) = (IeeeMode::enter(), HashMap::new());
        // SAFETY: the memory has room for the homes, the frame, its spans and the locals. The code
        // checks every index into a buffer against its span.
        let [faults, mismatches] = unsafe {
            let frame = memory.add(*homes).cast::<Frame>();
            frame.write(Frame {
                lane: 0,
                reduced: 0,
                faults: [0; 2],
                cancel: &resources.cancel,
                params: launch.params.as_ptr(),
                constants: code.constants.as_ptr(),
                gap: FIRST_GAP,
                operations,
                packs,
                drains: &mut drains,
                arguments: [0; 2],
                saved: MaybeUninit::uninit(),
            });
            for (index, (slot, buffer)) in kernel.slots.iter().zip(launch.buffers).enumerate() {
                let (data, len, dtype) = (data(buffer), buffer.len, buffer.dtype);
                Frame::span(frame, index).write(Span { data: Shared(data), len });
                if let Access::Reduce(combine) = slot.access {
                    lanes::fill(data, dtype.size(), len, combine.identity(dtype).bits);
                }
            }
            for pack in packs {
                for home in pack.operands {
                    Frame::home(frame, home).write_bytes(0, pack.words);
                }
            }
            let function: unsafe extern "sysv64" fn(*mut Frame) =
                std::mem::transmute(code.address(*entry));
            for lane in 0..launch.lanes {
                if resources.cancel.load(Ordering::Relaxed) {
                    (*frame).faults[0] |= FaultReport::CANCELLED;
                    break;
                }
                (*frame).lane = lane;
                (*frame).reduced = launch.axis.map_or(0, |axis| {
                    lane / (axis.length * axis.inner) * axis.inner + lane % axis.inner
                });
                for &Located { view, homes } in views {
                    let words = locate(view, launch.params, lane as u32);
                    for (home, word) in homes.into_iter().zip(words) {
                        Frame::home(frame, home).write(word.into());
                    }
                }
                function(frame);
            }
            let faults = (*frame).faults;
            for (&slot, drain) in &drains {
                let buffer = launch.buffers[slot];
                drain.restore(slice::from_raw_parts_mut(data(buffer).cast(), buffer.len));
            }
            faults
        };
        ensure!(mismatches == 0, Internal, "{MISMATCH}");
        Ok(faults)
    }
}

const MISMATCH: &str = "a launch's buffers do not match its kernel";

/// The lane's index in the view, and 1 if it is inside.
fn locate(view: View, params: &[u64], mut lane: u32) -> [u32; 2] {
    let word = |param: Param| params[param.index()] as u32;
    let (mut index, mut is_inside) = (word(view.offset()), true);
    for axis in (0..view.rank).rev() {
        let size = word(view.size(axis));
        let coordinate = lane % size;
        lane /= size;
        index = index.wrapping_add(coordinate.wrapping_mul(word(view.stride(axis))));
        if view.padded {
            is_inside &= coordinate.wrapping_sub(word(view.start(axis))) < word(view.count(axis));
        }
    }
    [index, is_inside.into()]
}
