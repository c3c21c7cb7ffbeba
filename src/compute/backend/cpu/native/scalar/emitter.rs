//! The state of one compilation, and the function's beginning and end.

use std::mem::offset_of;

use super::super::assemble::{Assembler, General, Jump, Place, RDI};
use super::super::listing::Constants;
use super::frame::{CONSTANTS, FRAME, Frame, GAP, LINE_WORDS, PARAMS, Pack, span_offset};
use super::moves::in_frame;
use super::registers::Registers;
use super::uses::Uses;
use crate::backend::cpu::code::Code;
use crate::backend::cpu::isa::Isa;
use crate::backend::cpu::routines::Operation;
use crate::buffer::FaultReport;
use crate::ir::{Kernel, View};

/// Those that the function must preserve, and one more, which aligns the stack for calls.
const PUSHED: [General; 7] = [FRAME, PARAMS, General(12), General(13), CONSTANTS, GAP, RDI];

pub struct Function {
    pub code: Code,
    pub entry: usize,
    /// The words below the frame.
    pub homes: usize,
    /// Of the frame, the spans and the locals.
    pub bytes: usize,
    /// Those that are left to `frame::fold`.
    pub operations: Vec<Operation>,
    pub packs: Vec<Pack>,
    pub views: Vec<Located>,
}

/// A view with axes. Before each lane, the host writes its index and whether it is inside.
pub struct Located {
    pub view: View,
    pub homes: [usize; 2],
}

type Path = Box<dyn FnOnce(&mut Assembler)>;

pub struct Emitter<'a> {
    pub kernel: &'a Kernel,
    pub isa: Isa,
    pub registers: Registers<'a>,
    /// The offset of each local from the frame, and then of their end.
    pub locals: Vec<usize>,
    pub operations: Vec<Operation>,
    pub packs: Vec<Pack>,
    pub views: Vec<Located>,
    /// The jumps that are taken on seeing the cancel flag.
    pub cancellations: Vec<Jump>,
    constants: Constants,
    /// Code that seldom runs goes after the function, so that the usual path takes no branch.
    slow_paths: Vec<Path>,
    entry: usize,
}

impl<'a> Emitter<'a> {
    pub fn new(kernel: &'a Kernel, isa: Isa) -> Option<Self> {
        let mut locals = vec![span_offset(kernel.slots.len())];
        for (index, local) in kernel.locals.iter().enumerate() {
            // The odd word keeps the same cell of many locals out of one cache set.
            let words = (local.len as usize * local.dtype.size()).div_ceil(8) | 1;
            locals.push(locals[index] + 8 * words);
        }
        i32::try_from(locals[kernel.locals.len()]).ok()?;

        let mut registers = Registers::new(&kernel.values, Uses::of(kernel)?);
        let code = &mut registers.code;
        code.helper_gate();
        let entry = code.here();
        PUSHED.into_iter().for_each(|register| code.push(register));
        code.copy(Place::Register(FRAME.0), Place::Register(RDI.0));
        code.copy(Place::Register(PARAMS.0), in_frame(offset_of!(Frame, params)));
        code.copy(Place::Register(CONSTANTS.0), in_frame(offset_of!(Frame, constants)));
        code.copy(Place::Register(GAP.0), in_frame(offset_of!(Frame, gap)));
        Some(Self {
            kernel,
            isa,
            registers,
            packs: Vec::new(),
            locals,
            operations: Vec::new(),
            views: Vec::new(),
            cancellations: Vec::new(),
            constants: Constants::default(),
            slow_paths: Vec::new(),
            entry,
        })
    }

    pub fn code(&mut self) -> &mut Assembler {
        &mut self.registers.code
    }

    pub fn constant(&mut self, bits: u64) -> Place {
        Place::Memory(CONSTANTS.at(8 * self.constants.position(bits) as usize))
    }

    /// Makes `jump` run `path`, and then go on from here.
    pub fn slow_path(&mut self, jump: Jump, path: impl FnOnce(&mut Assembler) + 'static) {
        let back = self.code().here();
        self.slow_paths.push(Box::new(move |code| {
            code.land(jump);
            path(code);
            code.jump_to(back);
        }));
    }

    pub fn finish(mut self) -> Option<Function> {
        for jump in std::mem::take(&mut self.cancellations) {
            self.slow_path(jump, |code| code.report(FaultReport::CANCELLED.ilog2() as u8));
        }
        let Self { registers, locals, operations, packs, views, mut constants, entry, .. } = self;
        let (mut code, homes) = (registers.code, registers.words.next_multiple_of(LINE_WORDS));
        code.copy(in_frame(offset_of!(Frame, gap)), Place::Register(GAP.0));
        PUSHED.into_iter().rev().for_each(|register| code.pop(register));
        code.leave();
        self.slow_paths.into_iter().for_each(|path| path(&mut code));
        #[cfg(test)]
        super::super::tests::verify(&code.bytes, false);
        // A logical instruction on floats reads two words.
        constants.words.push(0);
        let code = Code::new(&code.bytes, constants.words, 0)?;
        Some(Function {
            code,
            entry,
            homes,
            bytes: locals[locals.len() - 1],
            operations,
            packs,
            views,
        })
    }
}
