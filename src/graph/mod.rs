//! The graph of recorded operations.
//!
//! Recording `sin(x) * sin(x)` makes two nodes: value numbering finds that the second `sin(x)` is
//! the first. Nodes are reference counted, and freed as soon as nothing uses or holds them. Every
//! node that a call makes or finds stays alive until [`Graph::end_call`], so builders pass plain
//! ids and an error leaks nothing. No function here recurses over the graph.
//!
//! The modules below share these words:
//!
//! - A *call* is one call of the C ABI, and the *host* is the program that makes it.
//! - A *user* of a node has it as an operand. A *holder* is a handle to it, or an object behind
//!   one.
//! - A node's *serial* is its place in the order of recording.
//! - A *pending* node has not been computed yet.
//! - A *traced* node may have a nonzero derivative for some variable.
//! - A node's *history* is all that it was computed from. To *cut* a node is to drop its history.
//! - A *control* is a loop or a switch. Each of its *lanes* runs the control's *body* on scalars.
//!   A lane's vector times a shared matrix is a control too, with no body.

mod body;
pub mod call;
mod class;
mod collective;
pub mod columns;
pub mod control;
mod conversion;
pub mod dependence;
pub mod dropped;
mod elementwise;
mod flow;
pub mod freezing;
mod half_sums;
pub mod history;
pub mod host;
pub mod index_map;
mod indexing;
mod inline;
pub mod listing;
mod node;
mod numbering;
mod overdue;
pub mod pad;
pub mod print;
pub mod product;
mod quick;
mod rays;
pub mod recording;
mod room;
mod shape;
pub mod steering;
mod sweep;
#[cfg(test)]
mod tests;
pub mod view;
mod winners;

use std::ops::Index;
use std::sync::Arc;

use hashbrown::HashMap;
use slotmap::SlotMap;

pub use body::Draft;
pub use class::Class;
pub use node::{Args, BodyId, Node, NodeId, Op, Role, Shared, Source};
pub use shape::{Dims, MAX_ELEMENTS, MAX_RANK, Shape};

use crate::buffer::Stored;
use crate::dtype::{DType, Scalar};
use crate::error::Result;
use crate::headroom;

/// Keeps every count of nodes, and of references to one, within a u32.
pub const MAX_NODES: usize = 1 << 30;

#[derive(Default)]
pub struct Graph {
    nodes: SlotMap<NodeId, Node>,
    /// The count of nodes at which [`Graph::make_room`] is next needed.
    room: usize,
    numbering: numbering::Numbering,
    /// One reference to each node that the running call has made or found.
    touched: Vec<NodeId>,
    next_serial: u64,
    labels: HashMap<NodeId, Box<str>>,
    bodies: body::OpenBodies,
    traced_outputs: Option<control::TracedOutputs>,
    recordings: recording::Recordings,
    freezings: freezing::Freezings,
    history: history::History,
    sweeper: sweep::Sweeper,
    conversions: conversion::Conversions,
    overdue: overdue::Overdue,
    has_had_loops: bool,
    /// Whether the device runs a long kernel of one lane well, and compiles it quickly.
    pub has_scalar_code: bool,
    /// Those of Tuff's own rules that hold no state, once each.
    pub own_rules: Vec<Shared<host::Rule>>,
    /// The shape of the last freed node, reused to save two atomic operations.
    spare_shape: Shape,
    /// Lets a test reach `MAX_NODES`, which real nodes would need 100 GiB for.
    #[cfg(test)]
    phantom_nodes: usize,
}

/// The nodes that a call keeps alive while it has unlocked the graph to run the host's code.
pub struct SuspendedCall(Vec<NodeId>);

impl Index<NodeId> for Graph {
    type Output = Node;

    #[inline(always)]
    fn index(&self, id: NodeId) -> &Node {
        self.node(id)
    }
}

impl Graph {
    /// The serials of nodes start at `first_serial`.
    pub fn new(first_serial: u64, has_scalar_code: bool) -> Self {
        Self { next_serial: first_serial, has_scalar_code, ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// Whether an operation that may never end has been recorded, at any time.
    pub fn has_had_loops(&self) -> bool {
        self.has_had_loops
    }

    pub fn get(&self, id: NodeId) -> Option<&Node> {
        self.nodes.get(id)
    }

    /// Unlike the slotmap's own indexing, this and `node_mut` are always inlined.
    #[inline(always)]
    fn node(&self, id: NodeId) -> &Node {
        self.nodes.get(id).expect("a counted node exists")
    }

    #[inline(always)]
    fn node_mut(&mut self, id: NodeId) -> &mut Node {
        self.nodes.get_mut(id).expect("a counted node exists")
    }

    pub fn nodes(&self) -> impl Iterator<Item = (NodeId, &Node)> {
        self.nodes.iter()
    }

    pub fn label(&self, id: NodeId) -> Option<&str> {
        self.labels.get(&id).map(|label| &**label)
    }

    pub fn set_label(&mut self, id: NodeId, label: &str) {
        self.labels.insert(id, label.into());
    }

    pub fn literal(&mut self, value: Scalar, shape: Shape) -> Result<NodeId> {
        self.leaf(Op::Literal(value.bits, Source::Scalar), value.dtype, shape)
    }

    /// A user's number. It is merged with the user's equal numbers, so that an expression that is
    /// written twice is computed once, but never with Tuff's own.
    pub fn user_literal(&mut self, value: Scalar, shape: Shape) -> Result<NodeId> {
        self.leaf(Op::Literal(value.bits, Source::User), value.dtype, shape)
    }

    pub fn user_scalar(&mut self, value: Scalar) -> Result<NodeId> {
        self.user_literal(value, Shape::SCALAR)
    }

    /// A scalar of the type of `like`, which may differ at each step. It is merged with no other.
    pub fn varying_number(&mut self, like: NodeId, value: f64) -> Result<NodeId> {
        let Scalar { dtype, bits } = Scalar::from_f64(self[like].dtype, value);
        self.repeat_literal(Op::Literal(bits, Source::User), dtype, Shape::SCALAR)
    }

    /// Records the literal `op` again. A user's number gets a node of its own: were it merged with
    /// another that happens to be equal, the graph's structure would depend on its value.
    fn repeat_literal(&mut self, op: Op, dtype: DType, shape: Shape) -> Result<NodeId> {
        if matches!(op, Op::Literal(_, Source::User)) && shape.len() > 0 {
            self.outside_bodies(|graph| graph.make_unique(op, dtype, shape, Role::Lane, &[]))
        } else {
            self.leaf(op, dtype, shape)
        }
    }

    /// A literal of the compiler's own; see [`Source::Constant`].
    pub fn constant(&mut self, value: Scalar, shape: Shape) -> Result<NodeId> {
        self.leaf(Op::Literal(value.bits, Source::Constant), value.dtype, shape)
    }

    pub fn is_constant(&self, id: NodeId) -> bool {
        matches!(self[id].op, Op::Literal(_, Source::Constant))
    }

    pub fn is_user_literal(&self, id: NodeId) -> bool {
        matches!(self[id].op, Op::Literal(_, Source::User))
    }

    fn leaf(&mut self, op: Op, dtype: DType, shape: Shape) -> Result<NodeId> {
        if shape.len() == 0 {
            self.history.latest_empty = self.next_serial;
        }
        self.outside_bodies(|graph| graph.make(op, dtype, shape, &[]))
    }

    pub fn scalar(&mut self, value: impl Into<Scalar>) -> Result<NodeId> {
        self.literal(value.into(), Shape::SCALAR)
    }

    /// A scalar of the type of `like`.
    pub fn number(&mut self, like: NodeId, value: f64) -> Result<NodeId> {
        self.scalar(Scalar::from_f64(self[like].dtype, value))
    }

    /// `value` in the type and shape of `like`; in a body, as a scalar.
    pub fn full_like(&mut self, like: NodeId, value: f64) -> Result<NodeId> {
        self.literal(Scalar::from_f64(self[like].dtype, value), self.shape_here(like))
    }

    #[inline]
    pub fn literal_value(&self, id: NodeId) -> Option<Scalar> {
        let node = &self[id];
        if let Op::Literal(bits, _) = node.op {
            Some(Scalar { dtype: node.dtype, bits })
        } else {
            None
        }
    }

    /// The value of a literal that is the same at every step, on which the graph's structure may
    /// therefore depend.
    pub fn fixed_value(&self, id: NodeId) -> Option<Scalar> {
        self.literal_value(id).filter(|_| !self.is_user_literal(id))
    }

    pub fn iota(&mut self, shape: Shape) -> Result<NodeId> {
        let op = if shape.len() > 1 { Op::Iota } else { Op::Literal(0, Source::Scalar) };
        self.leaf(op, DType::U32, shape)
    }

    pub fn data(&mut self, stored: Arc<Stored>, shape: Shape) -> Result<NodeId> {
        let dtype = stored.buffer.dtype;
        let id = self.outside_bodies(|g| g.make_unique(Op::Data, dtype, shape, Role::Lane, &[]))?;
        self.nodes[id].stored = Some(stored);
        Ok(id)
    }

    /// Finds or makes a node in the current body. The caller has checked the operands.
    fn make(&mut self, op: Op, dtype: DType, shape: Shape, args: &[NodeId]) -> Result<NodeId> {
        self.make_in_role(op, dtype, shape, Role::Lane, args)
    }

    fn make_in_role(
        &mut self,
        op: Op,
        dtype: DType,
        shape: Shape,
        role: Role,
        args: &[NodeId],
    ) -> Result<NodeId> {
        if let Some(id) = self.find_numbered(&op, dtype, &shape, role, args) {
            headroom::reserve(&mut self.touched, 1)?;
            self.touch(id);
            return Ok(id);
        }
        let id = self.make_unique(op, dtype, shape, role, args)?;
        self.enter_numbered(id, args);
        Ok(id)
    }

    /// Makes a node that bypasses value numbering.
    fn make_unique(
        &mut self,
        op: Op,
        dtype: DType,
        shape: Shape,
        role: Role,
        args: &[NodeId],
    ) -> Result<NodeId> {
        if !self.has_room() {
            self.make_room()?;
        }
        headroom::reserve(&mut self.touched, 1)?;
        self.has_had_loops |= op.may_loop();
        let id = self.insert(op, dtype, shape, role, args);
        self.touched.push(id);
        self.bodies.note(id);
        self.note_recorded(id);
        Ok(id)
    }

    /// A new node with one reference.
    #[inline(always)]
    fn insert(
        &mut self,
        op: Op,
        dtype: DType,
        shape: Shape,
        role: Role,
        args: &[NodeId],
    ) -> NodeId {
        let (mut traced, mut has_history) = (false, false);
        for (index, &arg) in args.iter().enumerate() {
            let operand = self.node_mut(arg);
            operand.references += 1;
            traced |= operand.traced && op.passes_derivative(index);
            has_history |= !operand.args.is_empty();
        }
        let node = Node {
            traced: traced && (dtype.is_float() || op.is_tuple()),
            age: self.age_after(if has_history { op.value_operands(args) } else { &[] }),
            op,
            args: match *args {
                [a] => Args::from_buf_and_len([a; 3], 1),
                [a, b] => Args::from_buf_and_len([a, b, b], 2),
                _ => Args::from_slice(args),
            },
            dtype,
            shape,
            role,
            stored: None,
            serial: self.next_serial,
            body: self.body(),
            sealed: false,
            references: 1,
            holders: 0,
            position: 0,
            numbered: false,
            filed_user: None,
            has_users_in_table: false,
        };
        if node.traced {
            self.conversions.latest_traced = self.next_serial;
        }
        self.next_serial += 1;
        let id = self.nodes.insert(node);
        if has_history {
            self.count_hidden_history(id);
        }
        id
    }

    /// Keeps a node alive until the running call ends.
    pub fn touch(&mut self, id: NodeId) {
        self.retain(id);
        self.touched.push(id);
    }

    pub fn retain(&mut self, id: NodeId) {
        self.nodes[id].references += 1;
    }

    pub fn release(&mut self, id: NodeId) {
        let node = &mut self.nodes[id];
        if node.references > 1 {
            node.references -= 1;
        } else {
            self.release_all(Args::from_slice(&[id]));
        }
    }

    /// Drops one reference to each node, and frees all that become unused.
    ///
    /// It allocates nothing, since releasing is the cure for a shortage of memory: the list of
    /// nodes to free is linked through their `filed_user` fields, which an unused node does not
    /// need.
    fn release_all(&mut self, mut released: Args) {
        let mut unused = None;
        loop {
            for &id in &released {
                let node = &mut self.nodes[id];
                node.references -= 1;
                if node.references == 0 {
                    node.filed_user = unused.replace(id);
                }
            }
            let Some(id) = unused else { return };
            unused = self.nodes[id].filed_user.take();
            self.unnumber(id);
            self.forget_history(id);
            if !self.labels.is_empty() {
                self.labels.remove(&id);
            }
            released = self.nodes.remove(id).expect("a counted node exists").args;
        }
    }

    /// Adds a holder: a reference from a handle, or from an object behind one.
    pub fn hold(&mut self, id: NodeId) {
        let node = &mut self.nodes[id];
        node.references += 1;
        node.holders += 1;
    }

    /// Undoes [`Graph::hold`].
    pub fn let_go(&mut self, id: NodeId) {
        self.drop_holder(id);
        self.release(id);
    }

    /// Removes a holder. The caller must still release that holder's reference.
    #[inline(always)]
    fn drop_holder(&mut self, id: NodeId) {
        let node = self.node_mut(id);
        node.holders -= 1;
        if node.holders == 0 && matches!(node.op, Op::Variable) && node.references > 1 {
            self.sweeper.note_unnamed_variable();
        }
    }

    /// Releases a node's operands, and changes its operation to `op`.
    fn strip(&mut self, id: NodeId, op: Op) {
        self.unnumber(id);
        let node = &mut self.nodes[id];
        node.op = op;
        let args = std::mem::take(&mut node.args);
        self.release_all(args);
    }

    /// Turns a node, unless it has been freed, into a tombstone: using it is an error.
    fn mark_escaped(&mut self, id: NodeId) {
        if self.get(id).is_some() {
            self.forget_history(id);
            self.strip(id, Op::Escaped);
            let node = &mut self.nodes[id];
            (node.body, node.traced) = (None, false);
        }
    }

    /// Frees what the running call made and nothing has kept.
    pub fn end_call(&mut self) {
        while let Some(id) = self.touched.pop() {
            self.release(id);
        }
        self.touched.shrink_to(1 << 12);
        self.forget_spare_room();
    }

    pub fn suspend_call(&mut self) -> SuspendedCall {
        SuspendedCall(std::mem::take(&mut self.touched))
    }

    pub fn resume_call(&mut self, call: SuspendedCall) {
        self.end_call();
        self.touched = call.0;
    }

    /// Returns the memory of tables that a large graph once needed.
    pub fn shrink(&mut self) {
        self.numbering.shrink();
        self.labels.shrink_to_fit();
        if self.nodes.is_empty() {
            (self.nodes, self.room) = (SlotMap::default(), 0);
            self.overdue = overdue::Overdue::default();
            self.sweeper = sweep::Sweeper::default();
        }
    }
}
