//! Memory in a shader: variables, arrays, and buffers.

use spirv::{Capability, MemoryAccess, MemorySemantics, Op, Scope, StorageClass, Word};

use super::arguments::Source;
use super::module::Module;
use super::value::Val;
use super::variant::has_bit;
use crate::dtype::DType;

/// Where one value is kept.
#[derive(Clone, Copy)]
pub struct Place<'m> {
    module: &'m Module,
    pub pointer: Word,
    dtype: DType,
    /// The bytes that it takes, if it is in a buffer.
    stride: Option<Word>,
    is_in_work_group: bool,
}

/// An array of an invocation or of a work group.
#[derive(Clone, Copy)]
pub struct Array<'m> {
    module: &'m Module,
    variable: Word,
    type_id: Word,
    class: StorageClass,
    dtype: DType,
}

impl Module {
    pub fn uninitialised(&self, dtype: DType) -> Place<'_> {
        let pointer = self.variable(StorageClass::Function, self.type_of(dtype));
        Place { module: self, pointer, dtype, stride: None, is_in_work_group: false }
    }

    pub fn array(&self, class: StorageClass, dtype: DType, len: u32) -> Array<'_> {
        let array = self.declare(Op::TypeArray, &[self.type_of(dtype), self.word(len)]);
        Array { module: self, variable: self.variable(class, array), type_id: array, class, dtype }
    }

    /// The type that an element has in a buffer.
    fn stored_type(&self, dtype: DType, stride: Word) -> Word {
        match (stride, dtype) {
            (1, _) => self.require(Capability::StorageBuffer8BitAccess),
            (2, _) => self.require(Capability::StorageBuffer16BitAccess),
            (_, DType::Bool) => {}
            _ => return self.type_of(dtype),
        }
        self.declare(Op::TypeInt, &[8 * stride, 0])
    }

    pub fn at(&self, address: Val<'_>, dtype: DType) -> Place<'_> {
        let stride = self.features.stride(dtype) as Word;
        let pointee = self.stored_type(dtype, stride);
        let pointer_type = self.pointer_to(StorageClass::PhysicalStorageBuffer, pointee);
        let pointer = self.instruction(Op::ConvertUToPtr, pointer_type, &[address.id]);
        Place { module: self, pointer, dtype, stride: Some(stride), is_in_work_group: false }
    }

    /// A pointer to what no invocation writes. Told so, a GPU may move the load ahead of stores, and
    /// make one scalar load for a whole subgroup.
    fn read_only_pointer(&self, address: Val<'_>, pointee: Word) -> Word {
        let pointer_to = |pointee| self.pointer_to(StorageClass::PhysicalStorageBuffer, pointee);
        if !self.features.has_gpu_loads() {
            return self.instruction(Op::ConvertUToPtr, pointer_to(pointee), &[address.id]);
        }
        let block = pointer_to(self.read_only_block_of(pointee));
        let block = self.instruction(Op::ConvertUToPtr, block, &[address.id]);
        self.instruction(Op::AccessChain, pointer_to(pointee), &[block, self.word(0)])
    }

    /// As [`Self::at`], in a buffer that the dispatch only reads.
    pub fn input_at(&self, address: Val<'_>, dtype: DType) -> Place<'_> {
        let stride = self.features.stride(dtype) as Word;
        let pointer = self.read_only_pointer(address, self.stored_type(dtype, stride));
        Place { module: self, pointer, dtype, stride: Some(stride), is_in_work_group: false }
    }

    /// As [`Self::element`], of a binding that the dispatch only reads.
    pub fn input<'m>(&'m self, binding: u32, dtype: DType, index: Val<'m>) -> Place<'m> {
        match has_bit(self.variant.bound, binding) {
            true => self.element(binding, dtype, index),
            false => self.input_at(self.address(binding, dtype, index), dtype),
        }
    }

    /// A GPU's load can add a 32-bit offset itself, but a buffer may be larger than 4 GiB.
    pub fn address<'m>(&'m self, binding: u32, dtype: DType, index: Val<'m>) -> Val<'m> {
        let is_short = self.features.has_short_offsets && self.features.has_gpu_loads();
        let index = if is_short { index } else { index.wide() };
        let offset = index << self.uint(self.features.stride(dtype).ilog2());
        self.argument(Source::Address(binding)) + offset.wide()
    }

    pub fn element<'m>(&'m self, binding: u32, dtype: DType, index: Val<'m>) -> Place<'m> {
        let stride = self.features.stride(dtype) as Word;
        match self.bound_element(binding, (self.stored_type(dtype, stride), stride), || index.id) {
            Some(pointer) => Place {
                module: self,
                pointer,
                dtype,
                stride: Some(stride),
                is_in_work_group: false,
            },
            None => self.at(self.address(binding, dtype, index), dtype),
        }
    }

    /// A vector of four elements of 4 or 8 bytes, from an index that is a multiple of four. Gives
    /// its type and its pointer.
    fn four_elements<'m>(
        &'m self,
        binding: u32,
        dtype: DType,
        first: Val<'m>,
        is_input: bool,
    ) -> (Word, Word) {
        let vector = self.declare(Op::TypeVector, &[self.type_of(dtype), 4]);
        let layout = (vector, 4 * dtype.size() as Word);
        if let Some(pointer) = self.bound_element(binding, layout, || (first >> 2).id) {
            return (vector, pointer);
        }
        let pointer_type = self.pointer_to(StorageClass::PhysicalStorageBuffer, vector);
        let address = self.address(binding, dtype, first);
        if is_input {
            return (vector, self.read_only_pointer(address, vector));
        }
        (vector, self.instruction(Op::ConvertUToPtr, pointer_type, &[address.id]))
    }

    /// `first` is a multiple of four, and the dispatch only reads the binding.
    pub fn load_four<'m>(&'m self, binding: u32, dtype: DType, first: Val<'m>) -> [Val<'m>; 4] {
        if dtype.size() < 4 {
            return [0, 1, 2, 3].map(|offset| self.input(binding, dtype, first + offset).load());
        }
        let (vector, pointer) = self.four_elements(binding, dtype, first, true);
        let all = self.instruction(Op::Load, vector, &[pointer, MemoryAccess::ALIGNED.bits(), 16]);
        [0, 1, 2, 3].map(|offset| self.value(Op::CompositeExtract, dtype, &[all, offset]))
    }

    /// `first` is a multiple of four.
    pub fn store_four<'m>(&'m self, binding: u32, first: Val<'m>, values: [Val<'m>; 4]) {
        let dtype = values[0].dtype;
        if dtype.size() < 4 {
            for (offset, value) in (0..).zip(values) {
                self.element(binding, dtype, first + offset).store(value);
            }
            return;
        }
        let (vector, pointer) = self.four_elements(binding, dtype, first, false);
        let all = self.instruction(Op::CompositeConstruct, vector, &values.map(|value| value.id));
        self.effect(Op::Store, &[pointer, all, MemoryAccess::ALIGNED.bits(), 16]);
    }

    /// Waits for the work group, and makes its writes to its arrays visible.
    pub fn barrier(&self) {
        let group = self.word(Scope::Workgroup as Word);
        let mut semantics = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::WORKGROUP_MEMORY;
        if self.requires(Capability::VulkanMemoryModel) {
            semantics |= MemorySemantics::MAKE_AVAILABLE | MemorySemantics::MAKE_VISIBLE;
        }
        self.effect(Op::ControlBarrier, &[group, group, self.word(semantics.bits())]);
    }
}

impl<'m> Val<'m> {
    /// A variable that starts with this value.
    pub fn variable(self) -> Place<'m> {
        let place = self.module.uninitialised(self.dtype);
        place.store(self);
        place
    }
}

impl<'m> Array<'m> {
    /// A private array that starts with these values. There are some.
    pub fn of(values: &[Val<'m>]) -> Self {
        let Val { module, dtype, .. } = values[0];
        let array = module.array(StorageClass::Function, dtype, values.len() as u32);
        let ids: Vec<Word> = values.iter().map(|value| value.id).collect();
        let all = module.instruction(Op::CompositeConstruct, array.type_id, &ids);
        module.effect(Op::Store, &[array.variable, all]);
        array
    }

    /// The first `count` elements.
    pub fn load(self, count: u32) -> Vec<Val<'m>> {
        let all = self.module.instruction(Op::Load, self.type_id, &[self.variable]);
        (0..count)
            .map(|at| self.module.value(Op::CompositeExtract, self.dtype, &[all, at]))
            .collect()
    }

    pub fn at(self, index: Val<'m>) -> Place<'m> {
        let Self { module, variable, class, dtype, .. } = self;
        let pointer_type = module.pointer_to(class, module.type_of(dtype));
        let pointer = module.instruction(Op::AccessChain, pointer_type, &[variable, index.id]);
        Place {
            module,
            pointer,
            dtype,
            stride: None,
            is_in_work_group: class == StorageClass::Workgroup,
        }
    }
}

impl<'m> Place<'m> {
    /// In Vulkan's own memory model, a barrier orders only the accesses that ask for it.
    fn access(self) -> &'static [Word] {
        const SHARED: &[Word] = &[MemoryAccess::NON_PRIVATE_POINTER.bits()];
        let asks = self.is_in_work_group && self.module.requires(Capability::VulkanMemoryModel);
        if asks { SHARED } else { &[] }
    }

    pub fn load(self) -> Val<'m> {
        let Self { module, pointer, dtype, stride, .. } = self;
        let Some(stride) = stride else {
            return module.value(Op::Load, dtype, &[&[pointer], self.access()].concat());
        };
        let operands = [pointer, MemoryAccess::ALIGNED.bits(), stride];
        let id = module.instruction(Op::Load, module.stored_type(dtype, stride), &operands);
        match (stride, dtype) {
            (1 | 2, _) => module.value(Op::UConvert, DType::U32, &[id]).bits_as(dtype),
            (_, DType::Bool) => Val { module, id, dtype: DType::U32 }.bits_as(dtype),
            _ => Val { module, id, dtype },
        }
    }

    pub fn store(self, value: Val<'m>) {
        let Self { module, pointer, dtype, stride, .. } = self;
        let Some(stride) = stride else {
            return module.effect(Op::Store, &[&[pointer, value.id], self.access()].concat());
        };
        let mut id = if dtype == DType::Bool { value.bits().id } else { value.id };
        if stride < 4 {
            id = module.instruction(Op::UConvert, module.stored_type(dtype, stride), &[id]);
        }
        module.effect(Op::Store, &[pointer, id, MemoryAccess::ALIGNED.bits(), stride]);
    }

    pub fn update(self, change: impl FnOnce(Val<'m>) -> Val<'m>) {
        self.store(change(self.load()));
    }

    /// A relaxed atomic on 4 or 8 bytes of a buffer or of shared memory, which gives the old value.
    pub fn atomic(self, op: Op, values: &[Val<'m>]) -> Val<'m> {
        let module = self.module;
        match self.dtype {
            DType::F32 => module.require(Capability::AtomicFloat32AddEXT),
            DType::F64 => module.require(Capability::AtomicFloat64AddEXT),
            DType::I64 | DType::U64 => module.require(Capability::Int64Atomics),
            _ => {}
        }
        let relaxed = module.word(MemorySemantics::RELAXED.bits());
        let scope = if self.is_in_work_group { Scope::Workgroup } else { Scope::Device };
        let mut operands = vec![self.pointer, module.word(scope as Word), relaxed];
        if op == Op::AtomicCompareExchange {
            operands.push(relaxed);
        }
        operands.extend(values.iter().map(|value| value.id));
        module.value(op, self.dtype, &operands)
    }
}
