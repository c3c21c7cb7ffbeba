//! The words of one SPIR-V module with one function: its types, constants and instructions.

use std::cell::{Cell, RefCell};

use hashbrown::HashMap;
use smallvec::SmallVec;
use spirv::{BuiltIn, Capability, Decoration, ExecutionMode, Op, StorageClass, Word};

use super::super::features::Features;
use super::super::wants::Feature;
use super::arguments::{Arguments, Source};
use super::variant::Variant;
use crate::dtype::DType;
use crate::error::{Result, ensure};

const VERSION_1_5: Word = 0x0001_0500;
const HEADER_WORDS: usize = 5;
/// Ids that every module has.
const MAIN: Word = 1;
pub const GLSL: Word = 2;
pub const ARGUMENTS: Word = 3;

pub struct Shader {
    pub words: Vec<Word>,
    pub arguments: Arguments,
    pub variant: Variant,
}

/// A value that is the same throughout an invocation.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Invariant {
    /// At this offset, and of this type.
    Argument(u32, DType),
    /// Where the invocation's copy of this binding starts.
    Copy(u32),
}

#[derive(Default)]
struct Sections {
    capabilities: Vec<Capability>,
    interface: Vec<Word>,
    decorations: Vec<Word>,
    globals: Vec<Word>,
    variables: Vec<Word>,
    /// Runs before `code`.
    prologue: Vec<Word>,
    code: Vec<Word>,
    hoisted: HashMap<Invariant, Word>,
    /// The results of the current block's pure instructions, by opcode, exactness, type and operands.
    numbered: HashMap<(Op, bool, SmallVec<[Word; 6]>), Word>,
    /// Types and constants, by their opcode and operands.
    declared: HashMap<(Op, [Word; 5]), Word>,
    built_ins: HashMap<BuiltIn, Word>,
    /// The types of storage buffers by their elements, and their variables by their bindings too.
    buffers: HashMap<(Option<u32>, Word), Word>,
    /// By the type that they hold.
    read_only_blocks: HashMap<Word, Word>,
}

/// Methods take `&self`, so that values can hold the module and expressions can nest.
pub struct Module {
    pub features: Features,
    pub variant: Variant,
    pub arguments: RefCell<Arguments>,
    /// While this is set, the driver may fuse the float operations that are emitted.
    pub may_contract: Cell<bool>,
    next_id: Cell<Word>,
    sections: RefCell<Sections>,
}

fn encode(section: &mut Vec<Word>, op: Op, parts: &[&[Word]]) {
    let count = 1 + parts.iter().map(|part| part.len()).sum::<usize>();
    section.push(Word::from(u16::try_from(count).expect("an instruction fits")) << 16 | op as Word);
    parts.iter().for_each(|part| section.extend_from_slice(part));
}

fn text(text: &str) -> Vec<Word> {
    let mut words = vec![0; text.len() / 4 + 1];
    for (index, byte) in text.bytes().enumerate() {
        words[index / 4] |= Word::from(byte) << (index % 4 * 8);
    }
    words
}

/// Whether a module has cooperative matrices, which only whole subgroups can multiply.
pub fn needs_full_subgroups(words: &[Word]) -> bool {
    let capabilities = words[HEADER_WORDS..].chunks(2);
    let mut capabilities = capabilities.take_while(|it| it[0] & 0xffff == Op::Capability as Word);
    capabilities.any(|it| it[1] == Capability::CooperativeMatrixKHR as Word)
}

impl Module {
    pub fn new(features: &Features) -> Self {
        let module = Self {
            features: features.clone(),
            variant: Variant::default(),
            arguments: RefCell::default(),
            may_contract: Cell::new(false),
            next_id: Cell::new(ARGUMENTS + 1),
            sections: RefCell::default(),
        };
        module.require(Capability::Shader);
        module.require(Capability::Int64);
        module.require(Capability::PhysicalStorageBufferAddresses);
        module
    }

    pub fn id(&self) -> Word {
        self.next_id.replace(self.next_id.get() + 1)
    }

    pub fn require(&self, capability: Capability) {
        let capabilities = &mut self.sections.borrow_mut().capabilities;
        if !capabilities.contains(&capability) {
            capabilities.push(capability);
        }
    }

    pub fn requires(&self, capability: Capability) -> bool {
        self.sections.borrow().capabilities.contains(&capability)
    }

    pub fn contracting<T>(&self, may_contract: bool, emit: impl FnOnce() -> T) -> T {
        self.may_contract.set(may_contract);
        let result = emit();
        self.may_contract.set(false);
        result
    }

    pub fn decorate(&self, id: Word, decoration: Decoration, operands: &[Word]) {
        let decorations = &mut self.sections.borrow_mut().decorations;
        encode(decorations, Op::Decorate, &[&[id, decoration as Word], operands]);
    }

    /// Declares a type or, if the first operand is a type, a constant, once.
    pub fn declare(&self, op: Op, operands: &[Word]) -> Word {
        let mut key = [0; 5];
        key[..operands.len()].copy_from_slice(operands);
        let Sections { declared, globals, .. } = &mut *self.sections.borrow_mut();
        *declared.entry((op, key)).or_insert_with(|| {
            let is_constant = matches!(op, Op::Constant | Op::ConstantTrue | Op::ConstantFalse);
            let (before, after) = operands.split_at(is_constant.into());
            let id = self.id();
            encode(globals, op, &[before, &[id], after]);
            id
        })
    }

    /// Integers are all unsigned, since instructions carry the sign. A storage type is the low
    /// bits of a word, whose other bits are zeros.
    pub fn type_of(&self, dtype: DType) -> Word {
        match dtype {
            DType::Bool => self.declare(Op::TypeBool, &[]),
            DType::I8
            | DType::U8
            | DType::I16
            | DType::U16
            | DType::F16
            | DType::I32
            | DType::U32 => self.declare(Op::TypeInt, &[32, 0]),
            DType::I64 | DType::U64 => self.declare(Op::TypeInt, &[64, 0]),
            DType::F32 => self.declare(Op::TypeFloat, &[32]),
            DType::F64 => {
                self.require(Capability::Float64);
                self.declare(Op::TypeFloat, &[64])
            }
        }
    }

    pub fn pointer_to(&self, class: StorageClass, pointee: Word) -> Word {
        self.declare(Op::TypePointer, &[class as Word, pointee])
    }

    pub fn word(&self, value: u32) -> Word {
        self.declare(Op::Constant, &[self.type_of(DType::U32), value])
    }

    pub fn variable(&self, class: StorageClass, pointee: Word) -> Word {
        let (pointer, id) = (self.pointer_to(class, pointee), self.id());
        let sections = &mut *self.sections.borrow_mut();
        let section = if class == StorageClass::Function {
            &mut sections.variables
        } else {
            sections.interface.push(id);
            &mut sections.globals
        };
        encode(section, Op::Variable, &[&[pointer, id, class as Word]]);
        id
    }

    pub fn built_in_variable(&self, which: BuiltIn, pointee: Word) -> Word {
        if let Some(&id) = self.sections.borrow().built_ins.get(&which) {
            return id;
        }
        let id = self.variable(StorageClass::Input, pointee);
        self.decorate(id, Decoration::BuiltIn, &[which as Word]);
        self.sections.borrow_mut().built_ins.insert(which, id);
        id
    }

    /// Declares the type or the variable of a storage buffer, once.
    pub(super) fn once(&self, key: (Option<u32>, Word), declare: impl FnOnce() -> Word) -> Word {
        let known = self.sections.borrow().buffers.get(&key).copied();
        let id = known.unwrap_or_else(declare);
        self.sections.borrow_mut().buffers.insert(key, id);
        id
    }

    /// The type of a buffer that has one member.
    pub(super) fn block_of(&self, member: Word) -> Word {
        let block = self.declare(Op::TypeStruct, &[member]);
        self.decorate(block, Decoration::Block, &[]);
        let offset = [block, 0, Decoration::Offset as Word, 0];
        encode(&mut self.sections.borrow_mut().decorations, Op::MemberDecorate, &[&offset]);
        block
    }

    /// The type of a buffer that holds one value, and is only read.
    pub(super) fn read_only_block_of(&self, pointee: Word) -> Word {
        if let Some(&block) = self.sections.borrow().read_only_blocks.get(&pointee) {
            return block;
        }
        let (block, Sections { decorations, read_only_blocks, .. }) =
            (self.block_of(pointee), &mut *self.sections.borrow_mut());
        encode(decorations, Op::MemberDecorate, &[&[block, 0, Decoration::NonWritable as Word]]);
        read_only_blocks.insert(pointee, block);
        block
    }

    /// Appends an instruction that has no result.
    pub fn effect(&self, op: Op, operands: &[Word]) {
        let sections = &mut *self.sections.borrow_mut();
        if op == Op::Label {
            sections.numbered = HashMap::new();
        }
        encode(&mut sections.code, op, &[operands]);
    }

    /// As `instruction`, for one whose result follows from its operands alone. A block has it only once.
    /// `is_exact` forbids the driver to reassociate or fuse it.
    pub fn pure(&self, op: Op, result_type: Word, operands: &[Word], is_exact: bool) -> Word {
        let is_exact = is_exact && !self.may_contract.get();
        let key = (op, is_exact, [result_type].iter().chain(operands).copied().collect());
        if let Some(&id) = self.sections.borrow().numbered.get(&key) {
            return id;
        }
        let id = self.instruction(op, result_type, operands);
        if is_exact {
            self.decorate(id, Decoration::NoContraction, &[]);
        }
        self.sections.borrow_mut().numbered.insert(key, id);
        id
    }

    /// Appends an instruction, and gives its result.
    pub fn instruction(&self, op: Op, result_type: Word, operands: &[Word]) -> Word {
        let id = self.id();
        encode(&mut self.sections.borrow_mut().code, op, &[&[result_type, id], operands]);
        id
    }

    /// Computes a value once, at the start of the function.
    pub fn hoist(&self, key: Invariant, load: impl FnOnce() -> Word) -> Word {
        if let Some(&id) = self.sections.borrow().hoisted.get(&key) {
            return id;
        }
        let start = self.sections.borrow().code.len();
        // The prologue cannot use what the current block has computed.
        let of_block = std::mem::take(&mut self.sections.borrow_mut().numbered);
        let id = load();
        let Sections { prologue, code, hoisted, numbered, .. } = &mut *self.sections.borrow_mut();
        *numbered = of_block;
        prologue.extend(code.drain(start..));
        hoisted.insert(key, id);
        id
    }

    /// Gives the code that follows arguments of its own.
    pub fn begin_part(&self) {
        self.arguments.borrow_mut().begin_part();
        self.sections.borrow_mut().hoisted.clear();
    }

    /// The uniform buffer is an array of pairs of u64.
    fn declare_arguments(&self) {
        let bytes = self.arguments.borrow().bytes.min(self.features.uniform_range);
        let row = self.declare(Op::TypeVector, &[self.type_of(DType::U64), 2]);
        let rows = self.declare(Op::TypeArray, &[row, self.word(bytes.div_ceil(16))]);
        let pointer = self.pointer_to(StorageClass::Uniform, self.block_of(rows));
        self.decorate(rows, Decoration::ArrayStride, &[16]);
        self.decorate(ARGUMENTS, Decoration::DescriptorSet, &[0]);
        self.decorate(ARGUMENTS, Decoration::Binding, &[0]);
        let sections = &mut *self.sections.borrow_mut();
        let operands = [pointer, ARGUMENTS, StorageClass::Uniform as Word];
        encode(&mut sections.globals, Op::Variable, &[&operands]);
        sections.interface.push(ARGUMENTS);
    }

    /// Fails if the code needs a feature that the device lacks.
    pub fn finish(self) -> Result<Shader> {
        if !self.features.software {
            let seal = self.argument(Source::SealAddress);
            let is_first = (self.group_in_dispatch() | self.member()).eq(0);
            self.when(seal.ne(0) & is_first, || self.at(seal, DType::U32).store(self.uint(1)));
        }
        self.arguments.borrow().check_size()?;
        self.declare_arguments();
        let void = self.declare(Op::TypeVoid, &[]);
        let (signature, entry) = (self.declare(Op::TypeFunction, &[void]), self.id());
        let features = &self.features;
        let mut modes = vec![vec![ExecutionMode::LocalSize as Word, features.group_size, 1, 1]];
        for (capability, mode, widths) in [
            (
                Capability::SignedZeroInfNanPreserve,
                ExecutionMode::SignedZeroInfNanPreserve,
                &features.preserving_widths,
            ),
            (
                Capability::RoundingModeRTE,
                ExecutionMode::RoundingModeRTE,
                &features.rounding_widths,
            ),
        ] {
            for &width in widths {
                self.require(capability);
                modes.push(vec![mode as Word, width]);
            }
        }

        // Otherwise nothing says which invocations are active together after a branch or a loop.
        let reconverges = features.has(Feature::MaximalReconvergence)
            && self.requires(Capability::GroupNonUniform);
        modes.extend(reconverges.then(|| vec![ExecutionMode::MaximallyReconvergesKHR as Word]));

        let sections = self.sections.into_inner();
        let uses = |capability| sections.capabilities.contains(&capability);
        for (capability, wanted, feature, cure) in [
            (
                Capability::Float64,
                Feature::Float64,
                "shaderFloat64, which f64 needs",
                "make the context with f32 as its default_float and cast any f64 data to f32",
            ),
            (
                Capability::Int64Atomics,
                Feature::Int64Atomics,
                "shaderBufferInt64Atomics, which a scatter that combines 64-bit values needs",
                "use a 32-bit type",
            ),
        ] {
            ensure!(
                features.has(wanted) || !uses(capability),
                Unsupported,
                "{} lacks {feature}; {cure}, or use the CPU",
                features.name
            );
        }

        let mut words = vec![spirv::MAGIC_NUMBER, VERSION_1_5, 0, self.next_id.get(), 0];
        let out = &mut words;
        for &capability in &sections.capabilities {
            encode(out, Op::Capability, &[&[capability as Word]]);
        }
        let adds_floats =
            uses(Capability::AtomicFloat32AddEXT) || uses(Capability::AtomicFloat64AddEXT);
        for (is_used, extension) in [
            (adds_floats, "SPV_EXT_shader_atomic_float_add"),
            (uses(Capability::RayQueryKHR), "SPV_KHR_ray_query"),
            (uses(Capability::FloatControls2), "SPV_KHR_float_controls2"),
            (uses(Capability::CooperativeMatrixKHR), "SPV_KHR_cooperative_matrix"),
            (reconverges, "SPV_KHR_maximal_reconvergence"),
        ] {
            if is_used {
                encode(out, Op::Extension, &[&text(extension)]);
            }
        }
        encode(out, Op::ExtInstImport, &[&[GLSL], &text("GLSL.std.450")]);
        let addressing = spirv::AddressingModel::PhysicalStorageBuffer64 as Word;
        let memory = match uses(Capability::VulkanMemoryModel) {
            true => spirv::MemoryModel::Vulkan,
            false => spirv::MemoryModel::GLSL450,
        };
        encode(out, Op::MemoryModel, &[&[addressing, memory as Word]]);
        let model = spirv::ExecutionModel::GLCompute as Word;
        encode(out, Op::EntryPoint, &[&[model, MAIN], &text("main"), &sections.interface]);
        modes.iter().for_each(|mode| encode(out, Op::ExecutionMode, &[&[MAIN], mode]));
        out.extend(sections.decorations);
        out.extend(sections.globals);
        encode(out, Op::Function, &[&[void, MAIN, 0, signature]]);
        encode(out, Op::Label, &[&[entry]]);
        out.extend(sections.variables);
        out.extend(sections.prologue);
        out.extend(sections.code);
        encode(out, Op::Return, &[]);
        encode(out, Op::FunctionEnd, &[]);
        Ok(Shader { words, arguments: self.arguments.into_inner(), variant: self.variant })
    }
}
