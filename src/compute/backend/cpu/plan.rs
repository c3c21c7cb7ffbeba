//! A kernel as the CPU runs it: steps over blocks of lanes.
//!
//! A *register* holds one value for each lane of a block. Steps find its memory through a table,
//! so a register can lie in a buffer, and can be moved while a loop or a switch has fewer lanes.
//! A *uniform* is the same for every lane, and is computed once for a launch.

use std::sync::Arc;

use smallvec::SmallVec;

use super::code::Code;
use super::isa::{Isa, Routine};
use super::routines::{Call, Operation};
use crate::dtype::DType;
use crate::ir::{LocalInfo, Slot, SlotInfo, View};

/// The most lanes in a block, and in a reduction's tile.
pub const TILE: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Register(pub u32);

impl Register {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Varying(Register),
    Uniform(u32),
}

impl Operand {
    pub fn register(self) -> Option<Register> {
        match self {
            Self::Varying(register) => Some(register),
            Self::Uniform(_) => None,
        }
    }
}

#[derive(Clone)]
pub struct Plan {
    pub isa: Isa,
    pub slots: Vec<SlotInfo>,
    pub locals: Vec<LocalInfo>,
    pub uniforms: Uniforms,
    /// The size of each register's elements.
    pub sizes: Vec<u8>,
    /// Registers that lie in the buffer that they are loaded from or stored to.
    pub loads: Vec<(Register, Slot)>,
    pub stores: Vec<(Register, Slot)>,
    pub reductions: Vec<Reduction>,
    /// Registers that are filled from views before the steps, or stored to views after them.
    pub views: Vec<Viewed>,
    pub gathered: Vec<Slot>,
    pub steps: Vec<Step>,
    pub code: Option<Arc<Code>>,
    /// Steps may read and write up to the next multiple of this many lanes.
    pub granule: usize,
    /// A guess at the picoseconds that one lane takes.
    pub cost: u64,
    /// For each slot, a guess at how often one lane scatters into it.
    pub scatters_per_lane: Vec<usize>,
}

#[derive(Clone, Default)]
pub struct Uniforms {
    /// Room for the params, and then the constants among room for the rest.
    pub initial: Vec<u64>,
    /// A uniform that is loaded from a slot, at the index that the last uniform holds.
    pub elements: Vec<(u32, Slot, u32)>,
    pub computed: Vec<Computed>,
}

#[derive(Clone)]
pub struct Computed {
    pub operation: Operation,
    pub operands: [u32; 3],
    pub target: u32,
}

#[derive(Clone, Copy)]
pub struct Viewed {
    pub register: Register,
    pub view: View,
    pub viewing: Viewing,
    /// False for a store of a register that has its place for the whole block already.
    pub is_own: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Viewing {
    Load(Slot),
    Index,
    /// Whether the lane is inside.
    Mask,
    Store(Slot),
}

#[derive(Clone, Copy)]
pub struct Reduction {
    pub slot: Slot,
    pub source: Reduced,
}

#[derive(Clone, Copy)]
pub enum Reduced {
    /// The lanes' own elements of a buffer.
    Loaded(Slot),
    /// A register that lies in a tile of scratch.
    Computed(Register),
}

#[derive(Clone)]
pub enum Step {
    Map(Map),
    /// Numbers the lanes, within the launch or else within the block.
    Number {
        target: Register,
        in_launch: bool,
    },
    Gather {
        target: Register,
        place: Place,
    },
    Scatter {
        value: Register,
        place: Place,
    },
    GatherRow(Box<Row>),
    /// It adds floats.
    ScatterRow(Box<Row>),
    LoadLocal {
        target: Register,
        cell: Cell,
    },
    StoreLocal {
        value: Register,
        cell: Cell,
    },
    Fault {
        condition: Register,
        site: u8,
    },
    Intersect(Box<Intersect>),
    Product(Box<Product>),
    AddOuter(Box<Outer>),
    Loop(Box<Loop>),
    Switch(Box<Switch>),
    Generated(Box<Generated>),
}

/// A run of steps as a function in the plan's code.
#[derive(Clone)]
pub struct Generated {
    pub exact: usize,
    /// A quicker one, which stops at the first lanes that it cannot do.
    pub fast_path: Option<usize>,
    /// They work on this many lanes at a time, a power of two.
    pub stride: usize,
    pub reads: Vec<Register>,
    pub writes: Vec<Register>,
}

/// One operation on each lane. Operands that it does not have repeat the first.
#[derive(Clone, Copy)]
pub struct Map {
    pub operation: Operation,
    pub routine: Routine<Call>,
    pub operands: [Operand; 3],
    pub target: Register,
}

#[derive(Clone, Copy)]
pub struct Intersect {
    pub target: Register,
    pub tree: Slot,
    pub any: bool,
    pub axis: Register,
    pub ray: [Register; 8],
}

#[derive(Clone)]
pub struct Product {
    pub matrix: Slot,
    pub transposed: bool,
    pub chain: bool,
    pub vector: Vec<Register>,
    pub results: Vec<Register>,
}

#[derive(Clone)]
pub struct Outer {
    pub target: Slot,
    pub column: Vec<Register>,
    pub row: Vec<Register>,
}

#[derive(Clone, Copy)]
pub struct Place {
    pub slot: Slot,
    pub index: Register,
    /// The uniform by which the index rises from each lane to the next, if there is one.
    pub stride: Option<u32>,
    pub mask: Option<Register>,
    pub site: u8,
}

/// Accesses at constant offsets from the index of one place.
#[derive(Clone)]
pub struct Row {
    pub place: Place,
    /// In ascending order, each with a fault site and the register that it moves.
    pub offsets: Vec<u32>,
    pub sites: Vec<u8>,
    pub values: Vec<Register>,
}

#[derive(Clone, Copy)]
pub struct Cell {
    pub local: u32,
    pub index: Operand,
    /// Where the lane stood in its block before any were moved.
    pub position: Register,
}

/// Steps before it give the state its first values, and steps that end its body the next.
#[derive(Clone)]
pub struct Loop {
    pub state: Vec<Register>,
    /// The part of the state that is used after the loop.
    pub results: Vec<Register>,
    /// Registers from outside that it reads.
    pub captures: Vec<Register>,
    /// Registers of the head that the body reads.
    pub carried: Vec<Register>,
    pub head: Vec<Step>,
    pub condition: Operand,
    pub body: Vec<Step>,
}

#[derive(Clone)]
pub struct Switch {
    pub selector: Operand,
    pub on_bool: bool,
    pub cases: Vec<Case>,
    /// Steps that end each case write these.
    pub results: Vec<Register>,
}

#[derive(Clone)]
pub struct Case {
    pub captures: Vec<Register>,
    pub body: Vec<Step>,
}

pub type Registers = SmallVec<[Register; 4]>;

impl Step {
    /// The blocks of a loop or a switch.
    pub fn blocks(&self) -> impl Iterator<Item = &Vec<Step>> {
        let (parts, cases) = match self {
            Self::Loop(it) => (Some([&it.head, &it.body]), &[][..]),
            Self::Switch(it) => (None, &it.cases[..]),
            _ => (None, &[][..]),
        };
        parts.into_iter().flatten().chain(cases.iter().map(|case| &case.body))
    }

    pub fn blocks_mut(&mut self) -> impl Iterator<Item = &mut Vec<Step>> {
        let (parts, cases) = match self {
            Self::Loop(it) => (Some([&mut it.head, &mut it.body]), &mut [][..]),
            Self::Switch(it) => (None, &mut it.cases[..]),
            _ => (None, &mut [][..]),
        };
        parts.into_iter().flatten().chain(cases.iter_mut().map(|case| &mut case.body))
    }

    /// What the step reads, as its own block sees it.
    pub fn reads(&self) -> Registers {
        let operand = |operand: &Operand| operand.register();
        let place = |place: &Place| [place.index].into_iter().chain(place.mask);
        let cell = |cell: &Cell| [cell.position].into_iter().chain(cell.index.register());
        match self {
            Self::Map(map) => map.operands.iter().filter_map(operand).collect(),
            Self::Number { .. } => Registers::new(),
            Self::GatherRow(row) => place(&row.place).collect(),
            Self::ScatterRow(row) => place(&row.place).chain(row.values.iter().copied()).collect(),
            Self::Gather { place: at, .. } => place(at).collect(),
            Self::Scatter { value, place: at } => place(at).chain([*value]).collect(),
            Self::LoadLocal { cell: at, .. } => cell(at).collect(),
            Self::StoreLocal { value, cell: at } => cell(at).chain([*value]).collect(),
            Self::Fault { condition, .. } => [*condition].into_iter().collect(),
            Self::Intersect(it) => it.ray.into_iter().chain([it.axis]).collect(),
            Self::Product(it) => it.vector[..].into(),
            Self::AddOuter(it) => it.column.iter().chain(&it.row).copied().collect(),
            Self::Generated(it) => it.reads[..].into(),
            Self::Loop(it) => it.captures.iter().chain(&it.state).copied().collect(),
            Self::Switch(it) => {
                let captures = it.cases.iter().flat_map(|case| &case.captures).copied();
                captures.chain(it.selector.register()).collect()
            }
        }
    }

    /// What the step writes, but for a loop's state.
    pub fn writes(&self) -> &[Register] {
        match self {
            Self::Map(Map { target, .. })
            | Self::Number { target, .. }
            | Self::Gather { target, .. }
            | Self::LoadLocal { target, .. } => std::slice::from_ref(target),
            Self::GatherRow(row) => &row.values,
            Self::Scatter { .. } | Self::ScatterRow(_) | Self::AddOuter(_) => &[],
            Self::Product(it) => &it.results,
            Self::StoreLocal { .. } | Self::Fault { .. } => &[],
            Self::Intersect(it) => std::slice::from_ref(&it.target),
            Self::Generated(it) => &it.writes,
            Self::Loop(_) => &[],
            Self::Switch(it) => &it.results,
        }
    }
}

impl Plan {
    pub fn size(&self, register: Register) -> usize {
        self.sizes[register.index()].into()
    }

    pub fn dtype(&self, slot: Slot) -> DType {
        self.slots[slot.index()].dtype
    }

    /// Generated loops find more in the table of registers: a u32 for each lane, which is 0 for
    /// padding, and the memory of each local.
    pub fn presence(&self) -> Register {
        Register(self.sizes.len() as u32)
    }

    pub fn local(&self, local: u32) -> Register {
        Register(self.presence().0 + 1 + local)
    }

    /// And for each view, each load and each store, in that order: an address in its buffer that
    /// later lanes will need.
    pub fn ahead(&self, stream: usize) -> Register {
        self.local((self.locals.len() + stream) as u32)
    }

    /// The registers that lie in buffers, in a view's memory or in a reduction's tile.
    pub fn bound_registers(&self) -> impl Iterator<Item = Register> {
        let reduced = self.reductions.iter().filter_map(|reduction| match reduction.source {
            Reduced::Computed(register) => Some(register),
            Reduced::Loaded(_) => None,
        });
        let streamed = self.loads.iter().chain(&self.stores).map(|&(register, _)| register);
        streamed.chain(self.views.iter().map(|view| view.register)).chain(reduced)
    }
}
