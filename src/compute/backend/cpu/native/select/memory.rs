//! Loads, stores and gathers.

use super::super::listing::{Access, Class, Form, Kind, Operands, Source, Value};
use super::super::opcodes::*;
use super::Selector;
use crate::backend::cpu::code::WINDOW;
use crate::backend::cpu::plan::Register;
use crate::dtype::DType::{self, Bool, I32, U32};
use crate::ir::Slot;
use crate::op::Binary;

impl Selector<'_> {
    pub fn load(&mut self, register: Register, dtype: DType, prefetch: Option<Register>) -> Value {
        let (size, widened) = (dtype.size(), dtype.size().max(4));
        let opcode = match size {
            1 => VPMOVZXBD,
            2 => VPMOVZXWD,
            _ => VMOVUPS,
        };
        let length = (self.shape.lanes * widened).min(self.shape.bytes());
        let load = |selector: &mut Self, upper| {
            let access = Access { opcode, length, register, size, prefetch, upper };
            selector.listing.add(Kind::Load(access), Class::Vector(widened), [None; 4])
        };
        let value = load(self, false);
        if self.fills_two(size) {
            let upper = load(self, true);
            self.uppers.insert(value, upper);
        }
        if dtype != Bool {
            return value;
        }
        let zero = self.bits(value, 0);
        self.compare_integers(Binary::Lt, I32, zero, value)
    }

    pub fn store(
        &mut self,
        register: Register,
        dtype: DType,
        prefetch: Option<Register>,
        value: Value,
    ) {
        let size = dtype.size();
        let value = match dtype {
            Bool => self.bytes(value),
            _ if size < 4 => self.packed(value, size),
            _ => value,
        };
        let (opcode, length) = match self.shape.lanes * size {
            4 => (VMOVD_STORE, 16),
            8 => (VMOVQ_STORE, 16),
            length => (VMOVUPS_STORE, length.min(self.shape.bytes())),
        };
        let second = self.fills_two(size).then(|| (self.upper_half(value), true));
        for (value, upper) in [(value, false)].into_iter().chain(second) {
            let kind = Kind::Store(Access { opcode, length, register, size, prefetch, upper });
            self.listing.add(kind, Class::Nothing, [Some(value), None, None, None]);
        }
    }

    /// Neighbouring lanes often read neighbouring elements, and many tables are short. So AVX-512
    /// picks what it can from two vectors of the table, and gathers only if that leaves any lane.
    pub fn gather(&mut self, slot: Slot, size: usize, index: Value, admitted: Value) -> Value {
        let (mut mask, mut picked) = (self.resized(admitted, size), None);
        if self.shape.lanes * 2 == WINDOW {
            let (len, window) =
                (self.broadcast(Source::Length(slot), U32), self.bits(index, WINDOW as u64));
            let padded = self.binary(Binary::Max, U32, len, window);
            let (first, last) = (self.first(index), self.binary(Binary::Sub, U32, padded, window));
            let start = self.binary(Binary::Min, U32, first, last);
            let picks = self.binary(Binary::Sub, U32, index, start);
            let operands = [Some(start), Some(picks), Some(mask), None];
            picked = Some(self.listing.add(Kind::Window(slot), Class::Vector(size), operands));
            let beyond = self.compare_integers(Binary::Le, U32, window, picks);
            mask = self.logic(Binary::And, mask, beyond);
        }
        let operands = [Some(index), None, Some(mask), picked];
        self.listing.add(Kind::Gather(slot), Class::Vector(size), operands)
    }

    /// In every lane, the first u32.
    fn first(&mut self, a: Value) -> Value {
        self.convert(VPBROADCASTD, a, 4)
    }

    /// In every lane, the first u32 under the mask, or 0 if there is none. It needs AVX-512.
    pub fn first_under(&mut self, mask: Value, a: Value) -> Value {
        let form = Form { layout: Operands::Reversed, ..self.form(VPCOMPRESSD, 4) };
        let operands = [None, Some(a), Some(mask), Some(self.bits(a, 0))];
        let compressed = self.listing.add(Kind::Compute(form), Class::Vector(4), operands);
        self.first(compressed)
    }

    /// Small integers side by side, at the start of a vector.
    fn packed(&mut self, value: Value, size: usize) -> Value {
        if self.shape.avx512 {
            let form = self.form(if size == 1 { VPMOVDB } else { VPMOVDW }, 4);
            let form = Form { layout: Operands::Reversed, ..form };
            return self.compute(form, Class::Vector(4), None, value);
        }
        let words = self.pack_words(VPACKUSDW, value);
        if size == 1 { self.plain(VPACKUSWB, words, words) } else { words }
    }

    /// A mask as bytes of 0 and 1, at the start of a vector.
    fn bytes(&mut self, mask: Value) -> Value {
        let [zeros, ones] = [0u32, 0x0101_0101].map(|bits| self.constant(bits.into()));
        if self.shape.avx512 {
            let form = Form { length: 16, ..self.form(VPBLENDMB, 4) };
            let operands = [Some(zeros), Some(ones), Some(mask), None];
            return self.listing.add(Kind::Compute(form), Class::Vector(4), operands);
        }
        let mask = self.resized(mask, 4);
        let halves = self.pack_words(VPACKSSDW, mask);
        let bytes = self.plain(VPACKSSWB, halves, halves);
        self.logic(Binary::And, bytes, ones)
    }
}
