//! The forms of a kernel for large launches.
//!
//! A software driver reaches a storage buffer much faster than an address, and pays dearly for each
//! atomic. A GPU can tally a small target in shared memory. Which buffers can be bound, and which
//! targets are small, only a launch knows.

use spirv::{Decoration, Op, StorageClass, Word};

use super::module::Module;
use super::value::Val;

/// The descriptor set of the bound buffers.
pub const BUFFER_SET: u32 = 1;

/// Each field has a bit for each of the first bindings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Variant {
    /// Those that are storage buffers.
    pub bound: u32,
    /// Targets of which each invocation has a copy to itself.
    pub private: u32,
    /// Targets that each work group tallies.
    pub tallied: u32,
}

pub fn has_bit(bits: u32, binding: u32) -> bool {
    bits.checked_shr(binding).is_some_and(|bits| bits & 1 != 0)
}

impl Module {
    /// A pointer to an element of a binding, if that is bound. Elements of the type `pointee` lie
    /// `stride` bytes apart.
    pub fn bound_element(
        &self,
        binding: u32,
        (pointee, stride): (Word, Word),
        index: impl FnOnce() -> Word,
    ) -> Option<Word> {
        if !has_bit(self.variant.bound, binding) {
            return None;
        }
        let block = self.once((None, pointee), || {
            let elements = self.declare(Op::TypeRuntimeArray, &[pointee]);
            self.decorate(elements, Decoration::ArrayStride, &[stride]);
            self.block_of(elements)
        });
        let buffer = self.once((Some(binding), pointee), || {
            let buffer = self.variable(StorageClass::StorageBuffer, block);
            self.decorate(buffer, Decoration::DescriptorSet, &[BUFFER_SET]);
            self.decorate(buffer, Decoration::Binding, &[binding]);
            buffer
        });
        let pointer = self.pointer_to(StorageClass::StorageBuffer, pointee);
        Some(self.instruction(Op::AccessChain, pointer, &[buffer, self.word(0), index()]))
    }

    /// Which copy of a target the invocation has to itself, if it has one.
    pub fn private_copy(&self, binding: u32) -> Option<Val<'_>> {
        has_bit(self.variant.private, binding)
            .then(|| self.group_in_dispatch() * self.features.group_size + self.member())
    }
}
