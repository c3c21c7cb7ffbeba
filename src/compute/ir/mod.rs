//! A kernel: one lane's program, in structured single-assignment form.
//!
//! A kernel is its own cache key, so it holds no lengths and no user's scalars: those arrive with
//! each launch. Invariants:
//!
//! - A value is defined once, before its uses, and is visible to the end of its block, nested
//!   blocks included. Only a loop's state changes.
//! - f16 and the small integers are storage types. They are loaded, stored, gathered, scattered,
//!   selected, cast and carried, and never an operand of arithmetic or of a reduction. A small
//!   integer is cast only to and from i32 and u32. [`storage`] writes the rest in those terms.
//! - A slot is only read or only written, and a written slot's buffer is bound to no other slot.
//! - `Store` and `Reduce` stand in the outermost block, one for each slot of theirs.
//! - `StoreView` stands in the outermost block. A slot may have several, and in a launch no two
//!   lanes or statements have the same index in it.
//! - The scatters into one slot all have one `combine`. One lane's take effect in program order,
//!   but sums may be taken in any.

pub mod code_size;
mod equal_params;
pub mod expand;
pub mod plain_first;
pub mod rays;
mod reads;
pub mod regular_factors;
pub mod storage;
mod text;
pub mod windows;

use self::code_size::CodeLimit;
use self::rays::Ray;
use self::windows::Windows;
use crate::dense::Dense;
use crate::dtype::{DType, Scalar};
use crate::op::{Binary, Combine, Unary};

macro_rules! index_types {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub u32);

        impl $name {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

index_types! {
    /// Indexes [`Kernel::values`].
    Value;
    /// Indexes [`Kernel::slots`] and a launch's buffers.
    Slot;
    /// Indexes [`Kernel::params`] and a launch's params.
    Param;
    /// Indexes [`Kernel::locals`].
    Local;
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Kernel {
    pub values: Vec<DType>,
    pub slots: Vec<SlotInfo>,
    pub params: Vec<DType>,
    /// Pairs of views' params that are equal in every launch, sorted. A device may ignore them.
    pub equal_params: Vec<(Param, Param)>,
    pub locals: Vec<LocalInfo>,
    pub body: Block,
    /// How the launches' reductions are laid out; `None` if there is no `Reduce`.
    pub reduction_layout: Option<ReductionLayout>,
}

pub type Block = Vec<Stmt>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SlotInfo {
    pub dtype: DType,
    pub access: Access,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    Read,
    /// One element a lane. The buffer arrives uninitialised.
    Store,
    /// The elements that views name. The others keep what they had, which may be uninitialised.
    StoreView,
    /// The buffer arrives initialised. `None` overwrites, and then one writer wins, whole.
    /// `Mul` does not occur, nor `Add` on bool.
    Scatter(Option<Combine>),
    /// `outer * inner` elements. The buffer arrives uninitialised. A short axis is joined in the
    /// order of [`math::order`](crate::math::order); longer sums are pairwise or blocked.
    Reduce(Combine),
}

/// A private array for each lane, uninitialised. Its memory follows the lanes in flight.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LocalInfo {
    pub dtype: DType,
    pub len: u32,
}

/// A row-major array of `outer × length × inner` elements, seen along its middle axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Axis {
    pub outer: usize,
    pub length: usize,
    pub inner: usize,
}

/// What a kernel may assume of the [`Axis`] along which it reduces its lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ReductionLayout {
    /// `outer` and `inner` are 1.
    Whole,
    /// `inner` is 1.
    Rows,
    Columns,
}

impl Axis {
    pub fn reduction_layout(self) -> ReductionLayout {
        match (self.outer, self.inner) {
            (1, 1) => ReductionLayout::Whole,
            (_, 1) => ReductionLayout::Rows,
            _ => ReductionLayout::Columns,
        }
    }
}

/// A strided map from lanes to indices, whose numbers arrive with each launch.
///
/// From `params` on, the u32 params are an offset, then a size and a stride for each axis from the
/// outermost, and then, if it is `padded`, a start and a count for each axis from the outermost.
///
/// The lane's number is row-major in the sizes, whose product is the number of lanes, and its index
/// is `offset + Σ coordinate × stride`, wrapping in u32. So a stride may be 0, or negative in two's
/// complement. With no axes, every lane has the index `offset`.
///
/// A lane is *inside* if `start <= coordinate < start + count` on every axis. The index of such a
/// lane is in range, and no other's need be. For example, `[0, a, b, 0]` is the buffer `[a, b]`
/// seen with offset -1, size 4, stride 1, start 1 and count 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct View {
    pub params: Param,
    pub rank: u8,
    pub padded: bool,
}

impl View {
    pub fn offset(self) -> Param {
        self.params
    }

    pub fn size(self, axis: u8) -> Param {
        Param(self.params.0 + 1 + 2 * u32::from(axis))
    }

    pub fn stride(self, axis: u8) -> Param {
        Param(self.size(axis).0 + 1)
    }

    pub fn start(self, axis: u8) -> Param {
        Param(self.size(self.rank).0 + 2 * u32::from(axis))
    }

    pub fn count(self, axis: u8) -> Param {
        Param(self.start(axis).0 + 1)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expr {
    /// The lane's number, as u32.
    Lane,
    /// Part of the kernel's structure, such as a polynomial's coefficient.
    Constant(Scalar),
    Param(Param),
    /// The lane's own element.
    Load(Slot),
    /// Element 0, for every lane.
    LoadFirst(Slot),
    /// The element at the lane's index, or 0 if the lane is not inside.
    LoadView {
        slot: Slot,
        view: View,
    },
    /// The lane's index, a u32, in a view that is not padded.
    ViewIndex(View),
    /// Whether the lane is inside a padded view, whose offset and strides are not used.
    InView(View),
    /// Gives 0 where the mask is false, and where the index is out of range, which is a fault.
    Gather(Address),
    Intersect(Box<Intersect>),
    /// The index is a u32, and in range.
    LoadLocal {
        local: Local,
        index: Value,
    },
    Unary(Unary, Value),
    Binary(Binary, Value, Value),
    /// `a * b + c` on floats, rounded once where the device can.
    Fma(Value, Value, Value),
    /// The mask, the value where it is true, and the value where it is false.
    Select(Value, Value, Value),
    /// To the defined value's type. Floats round to nearest; float to integer truncates and
    /// saturates, and NaN gives 0; integers wrap; to bool is `!= 0`.
    Cast(Value),
    /// To the defined value's type, which has the same size.
    Bitcast(Value),
}

/// The u32 face that a ray hits first in a tree, as [`rays`] defines, and the lowest in a
/// tie; or `NO_FACE`. It counts as a loop: it may be cancelled or cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Intersect {
    pub tree: Slot,
    /// Only whether the result is `NO_FACE` matters.
    pub any: bool,
    /// The u32 axis that serves the ray as z; the next two, in turn, are its x and y. With one above
    /// 2, it hits nothing.
    pub axis: Value,
    pub ray: Ray<Value>,
}

/// A checked place in a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub slot: Slot,
    /// A u32. Where it is not below the buffer's length, no memory is touched, and if the mask is
    /// true the launch reports `site`. The buffer may be empty.
    pub index: Value,
    pub mask: Option<Value>,
    pub site: u8,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Stmt {
    Let(Value, Expr),
    Store {
        slot: Slot,
        value: Value,
    },
    /// To the lane's index in a view that is not padded.
    StoreView {
        slot: Slot,
        view: View,
        value: Value,
    },
    Scatter {
        address: Address,
        value: Value,
    },
    Reduce {
        slot: Slot,
        value: Value,
    },
    StoreLocal {
        local: Local,
        index: Value,
        value: Value,
    },
    /// Reports `site` if the condition is true, and goes on.
    Fault {
        condition: Value,
        site: u8,
    },
    Product(Box<Product>),
    AddOuter(Box<Outer>),
    Loop(Box<Loop>),
    Switch(Box<Switch>),
}

/// The most values in a vector of a [`Product`] or an [`Outer`]. None is empty.
pub const LONGEST_SIDE: usize = 1024;

/// Defines `results[j] = Σᵢ vector[i] × matrix[i, j]`, in f32 or f64. The terms are added to 0 in
/// order, each as by [`Expr::Fma`]. It counts as a loop: it may be cut.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Product {
    /// It begins with the matrix in row-major order, or with its transpose if `transposed`.
    pub matrix: Slot,
    pub transposed: bool,
    /// A result that would be NaN is instead the sum of [`Binary::Chain`] products.
    pub chain: bool,
    pub vector: Vec<Value>,
    pub results: Vec<Value>,
}

/// Adds `Chain(column[i], row[j])` to element `i × row.len() + j` of a slot for sums of f32 or f64,
/// which has those elements. It counts as a loop: it may be cut.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Outer {
    pub target: Slot,
    pub column: Vec<Value>,
    pub row: Vec<Value>,
}

/// `state = initial; while { head; condition } { body; state = next }`.
///
/// The assignments to `state` are simultaneous. The body sees the head's values; after the loop
/// only `state` is visible, with its last values.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Loop {
    pub state: Vec<Value>,
    pub initial: Vec<Value>,
    pub head: Block,
    pub condition: Value,
    pub body: Block,
    pub next: Vec<Value>,
}

/// Runs one case for each lane, and defines `results` as what that case yields.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Switch {
    /// A u32 below the number of cases, or a bool, for which false is case 0 and true is case 1.
    pub selector: Value,
    pub cases: Vec<Case>,
    pub results: Vec<Value>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Case {
    pub body: Block,
    pub yields: Vec<Value>,
}

/// Work in which lanes cooperate, so that it is no one lane's program. No size is 0, and the type
/// is neither bool nor a storage type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Collective {
    /// The inclusive scan of one input along the axis; from its far end if `reverse`.
    Scan { combine: Combine, axis: Axis, reverse: bool },
    /// For each row of one input, the u32 positions in it that put it in ascending order. The
    /// sort is stable, the two zeros are equal, and NaN comes last.
    Argsort { rows: usize, length: usize },
    /// For each of `batch` pairs, `rows × depth` times `depth × columns`. An input is stored
    /// row-major, or as its transpose where `transposed` says so.
    MatMul {
        batch: usize,
        rows: usize,
        depth: usize,
        columns: usize,
        transposed: [bool; 2],
        /// Multiplies as [`Binary::Chain`] does.
        chain: bool,
        /// Every element of both f32 inputs is an f16 that has been widened.
        halves: bool,
    },
    /// As `MatMul`, where the left matrix is that of the first input's windows, or its transpose.
    Convolve { batch: usize, windows: Windows, columns: usize, transposed: bool, chain: bool },
    /// A routine of linear algebra, on each of `batch` matrices.
    Dense { dense: Dense, batch: usize },
}

impl Collective {
    /// Whether a device other than the CPU must wait, and pass the operands through the host.
    pub fn needs_host(self) -> bool {
        matches!(self, Self::Dense { dense, .. } if dense.needs_host())
    }
}

/// All that making kernels knows of a device.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Graph operations in a kernel, beyond which it is cut. A body is never cut, so a kernel may
    /// exceed this and the other limits.
    pub operations: usize,
    /// Slots in a kernel, beyond which it is cut.
    pub slots: usize,
    /// The operations and the slots of a kernel of one lane, if it may have more.
    pub one_lane: Option<(usize, usize)>,
    /// For a device whose compiler is slow on much code.
    pub code: Option<CodeLimit>,
    /// Whether it gains from running a chain of kernels a few rows at a time.
    pub tiles_rows: bool,
}

impl Kernel {
    pub fn dtype(&self, value: Value) -> DType {
        self.values[value.index()]
    }

    pub fn add_value(&mut self, dtype: DType) -> Value {
        self.values.push(dtype);
        Value(self.values.len() as u32 - 1)
    }

    pub fn add_slot(&mut self, dtype: DType, access: Access) -> Slot {
        self.slots.push(SlotInfo { dtype, access });
        Slot(self.slots.len() as u32 - 1)
    }

    pub fn add_param(&mut self, dtype: DType) -> Param {
        self.params.push(dtype);
        Param(self.params.len() as u32 - 1)
    }

    /// Appends `expr` to `block` and names its result.
    pub fn define(&mut self, block: &mut Block, dtype: DType, expr: Expr) -> Value {
        let value = self.add_value(dtype);
        block.push(Stmt::Let(value, expr));
        value
    }
}
