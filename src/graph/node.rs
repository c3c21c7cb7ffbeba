//! A node of the graph, and the operations that one can hold.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::call::Call;
use super::control::Control;
use super::host::{HostFunction, Rule};
use super::index_map::IndexMap;
use super::shape::Shape;
use super::view::Layout;
use crate::buffer::Stored;
use crate::dense::Dense;
use crate::dtype::DType;
use crate::ir::windows::Windows;
use crate::op::{Binary, Combine, Unary};

slotmap::new_key_type! {
    pub struct NodeId;
}

pub type Args = SmallVec<[NodeId; 3]>;

/// An operand of a per-element operation has as many elements as the result, or one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// Every element has these bits.
    Literal(u64, Source),
    /// A value with no history.
    Data,
    /// Each element's row-major index, as u32.
    Iota,
    /// A value from outside: a port of a body, or where a listing stops.
    Input(u32),
    /// A value of a body, or of a frozen function, whose recording has ended.
    Escaped,
    /// Its operand, until that is cut, plus a perturbation of its own.
    Variable,
    Detach,
    /// The per-element identity: a reshape, or the broadcast of one element.
    Copy,
    Unary(Unary),
    Binary(Binary),
    Fma,
    /// `mask, if_true, if_false`
    Select,
    Cast,
    Bitcast,
    /// `value, mask`: the value, which is logged under this label where the mask is true.
    Print(Arc<String>),
    View(Arc<Layout>),
    /// `pieces...`: zeros, but for each piece at its layout. No two pieces share an element.
    Pad(Arc<Vec<Layout>>),
    /// `source, index, [mask]`
    Gather,
    /// `target, index, value, [mask]`; the index has every lane. Outside a body, the indices of a
    /// traced overwrite are distinct.
    Scatter(Option<Combine>),
    /// `tree, axis, ray...`: the face that a ray hits first or, for `any`, only whether there is one.
    Intersect {
        any: bool,
    },
    /// Joins `length` elements that lie `inner` apart.
    Reduce {
        combine: Combine,
        length: u32,
        inner: u32,
    },
    /// Running sums of `length` elements that lie `inner` apart.
    PrefixSum {
        reverse: bool,
        length: u32,
        inner: u32,
    },
    /// Along the last axis.
    Argsort,
    /// Of the last two axes; the others are equal in both operands.
    MatMul {
        transposed: [bool; 2],
        chain: bool,
    },
    /// `input, right`: a matrix product whose left operand is the input's windows, or their transpose.
    Convolve {
        windows: Arc<Windows>,
        transposed: bool,
        chain: bool,
    },
    /// A routine of linear algebra, on the last two axes. `matrix::rules` has its derivatives.
    Dense(Dense),
    /// A tuple. Its shape is that of its lanes.
    Control(Shared<Control>),
    /// A tuple: a loop over whole arrays.
    Call(Shared<Call>),
    /// A tuple that the host computes.
    Host(Shared<HostFunction>),
    /// One member of a tuple.
    Output(u32),
    /// `inputs..., values...`: says how the values' derivatives follow from the inputs'.
    Rule(Shared<Rule>),
    /// `value, rule`: the rule's value of this number, with the rule's derivative.
    Ruled(u32),
    /// A lane's private array of this length, inside a body.
    Local(u32),
    /// `local, index`
    LoadLocal,
    /// `local, index, value`
    StoreLocal,
    /// `count, overflowed`: the count; where it has overflowed, the fault of a loop cut short.
    Trips,

    // The rest are never recorded. `rewrite` writes them into the listing of a plan.
    /// `source`: each lane's element of it, or 0 for a lane outside the map's box.
    Load(Arc<IndexMap>),
    /// Each lane's u32 index under the map.
    Index(Arc<IndexMap>),
    /// Whether each lane is inside the map's box.
    Inside(Arc<IndexMap>),
    /// `target, values...`: the target, with each value stored through its map. The maps have one
    /// number of lanes, and share no element.
    Put(Arc<Vec<IndexMap>>),
}

/// Where a literal comes from, which decides what a pass may do with its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// A user's number, or one that was folded from it. It may differ at each step, so nothing that
    /// is recorded or planned may depend on its value: that would compile a new kernel.
    User,
    /// A length, or a number in one of Tuff's own formulas. It reaches a kernel as a param too.
    Scalar,
    /// The compiler's own, such as the 1 that seeds a gradient. It is the same in every run, so a
    /// pass may rely on it: `x * 1 -> x`.
    Constant,
    /// A target of which every element will be overwritten, so that it need not be filled.
    Undefined,
    /// Only in a plan that runs many times. In place of its bits it has its index among the scalars
    /// that each run supplies.
    Varying,
}

/// How a body may use a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Role {
    /// An element for each lane.
    Lane,
    /// A whole array to gather from.
    Table,
    /// A whole array to scatter into.
    Target,
    Local,
}

/// Names an open body. A number is used again only once all the body's nodes have escaped.
pub type BodyId = std::num::NonZeroU16;

pub struct Node {
    pub op: Op,
    pub args: Args,
    pub dtype: DType,
    pub shape: Shape,
    pub role: Role,
    /// The value, once it is computed. Literals and tuples never have one.
    pub stored: Option<Arc<Stored>>,
    /// Order of creation, so operands come before their users.
    pub serial: u64,
    pub body: Option<BodyId>,
    /// Its derivative with respect to some variable, present or dropped, may not be zero.
    pub traced: bool,
    /// A variable whose operand is a constant to it, whatever that was recorded from.
    pub sealed: bool,
    /// Users, holders and the running call.
    pub(super) references: u32,
    /// The references that the user can reach: handles, and objects behind handles.
    pub(super) holders: u32,
    /// Its place in the listing being made; meaningful only if the listing agrees.
    pub(super) position: u32,
    /// Value numbering finds it.
    pub(super) numbered: bool,
    /// A user that value numbering finds here, and whether it may find others in its table.
    pub(super) filed_user: Option<NodeId>,
    pub(super) has_users_in_table: bool,
    pub(super) age: super::overdue::Age,
}

const _: () = assert!(size_of::<Node>() <= 104);

impl Node {
    pub fn is_held(&self) -> bool {
        self.holders > 0
    }

    pub fn has_one_holder(&self) -> bool {
        self.holders == 1
    }

    /// Its references from other nodes and from the running call.
    pub fn users(&self) -> u32 {
        self.references - self.holders
    }

    pub fn has_one_reference(&self) -> bool {
        self.references == 1
    }

    /// Whether reading it would need no kernel.
    pub fn is_known(&self) -> bool {
        self.stored.is_some() || matches!(self.op, Op::Literal(..))
    }
}

/// An `Arc` that compares by address.
pub struct Shared<T>(pub Arc<T>);

impl<T> Shared<T> {
    pub fn new(value: T) -> Self {
        Self(Arc::new(value))
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> Eq for Shared<T> {}

impl<T> Hash for Shared<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).hash(state);
    }
}

impl<T> fmt::Debug for Shared<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}
