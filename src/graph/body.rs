//! Recording the body of a loop or a switch.
//!
//! While a body is open its nodes live in the graph, and each stands for one lane's scalar. Closing
//! it copies them to a listing, in which every value from outside arrives at a numbered *port*. The
//! body `x -> x * gain` has a declared port for the state `x`, and gains a port for the *capture*
//! `gain`. The nodes then become tombstones, so a handle that outlives the body gives an error.

use std::thread::ThreadId;

use hashbrown::HashMap;

use super::control::Port;
use super::listing::{Follow, Listing, Position};
use super::{BodyId, Graph, NodeId, Op, Role, Shape};
use crate::error::{Result, bail, ensure, error};

/// Users may nest 16 deep; a derivative nests each level in up to four of its own.
const MAX_OPEN_DEPTH: usize = 80;

#[derive(Default)]
pub struct OpenBodies {
    slots: Vec<Option<OpenBody>>,
    /// The innermost body of the thread that is using the graph.
    current: Option<BodyId>,
    /// Counts every opening. Ids are reused, so a draft needs this to recognise its own body.
    openings: u64,
    /// A body's lanes from before the running call changed them, to restore if the call fails.
    lanes_before: Option<(BodyId, Shape)>,
}

struct OpenBody {
    thread: ThreadId,
    parent: Option<BodyId>,
    depth: usize,
    opening: u64,
    /// In an outermost body: the broadcast of the outer arrays that have been used in it.
    lanes: Shape,
    /// The nodes recorded in it, as weak references.
    nodes: Vec<NodeId>,
}

impl OpenBodies {
    fn get(&self, id: BodyId) -> Option<&OpenBody> {
        self.slots.get(usize::from(id.get()) - 1)?.as_ref()
    }

    fn iter(&self) -> impl Iterator<Item = (BodyId, &OpenBody)> {
        let ids = (1..=u16::MAX).filter_map(BodyId::new);
        ids.zip(&self.slots).filter_map(|(id, slot)| Some((id, slot.as_ref()?)))
    }

    pub(super) fn note(&mut self, node: NodeId) {
        if let Some(id) = self.current
            && let Some(body) = &mut self.slots[usize::from(id.get()) - 1]
        {
            body.nodes.push(node);
        }
    }
}

/// The builder of one loop or switch. Its bodies share their ports: the declared ones, and then one
/// for each capture. Every draft must be passed to [`Graph::discard`] in the end.
#[derive(Default)]
pub struct Draft {
    pub ports: Vec<Port>,
    pub bodies: Vec<Listing>,
    /// The operands for the declared ports, if they are known yet. Each has a reference from here.
    pub(super) entering: Vec<NodeId>,
    /// The outer arrays that its bodies read. Each has a reference from here.
    captures: Vec<NodeId>,
    capture_ports: HashMap<(NodeId, Role), u32>,
    open: Option<(BodyId, u64)>,
    /// The broadcast of all outer arrays that its closed bodies used, even in dead code.
    pub(super) lanes: Shape,
}

impl Draft {
    pub fn new(ports: Vec<Port>) -> Self {
        Self { ports, ..Self::default() }
    }

    pub fn captures(&self) -> &[NodeId] {
        &self.captures
    }
}

impl Graph {
    /// Makes the calling thread's innermost body the one in which nodes are recorded.
    pub fn enter_thread(&mut self) {
        self.recordings.enter_thread();
        self.freezings.enter_thread();
        (self.bodies.current, self.bodies.lanes_before) = (None, None);
        if self.any_body_open() {
            let thread = std::thread::current().id();
            let own = self.bodies.iter().filter(|(_, body)| body.thread == thread);
            self.bodies.current = own.max_by_key(|(_, body)| body.depth).map(|(id, _)| id);
        }
    }

    pub fn body(&self) -> Option<BodyId> {
        self.bodies.current
    }

    pub fn in_body(&self) -> bool {
        self.bodies.current.is_some()
    }

    pub fn body_depth(&self) -> usize {
        self.body().and_then(|id| self.bodies.get(id)).map_or(0, |body| body.depth)
    }

    /// Whether any thread has a body open.
    pub fn any_body_open(&self) -> bool {
        !self.bodies.slots.is_empty()
    }

    /// Runs `record` as if no body were open, so that it makes whole arrays.
    pub fn outside_bodies<T>(&mut self, record: impl FnOnce(&mut Self) -> T) -> T {
        let body = self.bodies.current.take();
        let result = record(self);
        self.bodies.current = body;
        result
    }

    /// The shape that `x` has as an operand: a body sees one lane's scalar.
    pub fn shape_here(&self, x: NodeId) -> Shape {
        if self.in_body() { Shape::SCALAR } else { self[x].shape.clone() }
    }

    /// Fails for a value of a body that has ended, or that another thread is recording.
    pub fn check_visible(&self, x: NodeId) -> Result<()> {
        let node = &self[x];
        if matches!(node.op, Op::Escaped) {
            bail!(
                State,
                "the array is a value of a body, or of a mapped or frozen function, that has ended; \
                 pass it out as state or a result"
            );
        }
        let parent = |id: &BodyId| self.bodies.get(*id)?.parent;
        let mut visible = std::iter::successors(self.body(), parent);
        ensure!(
            node.body.is_none_or(|body| visible.any(|id| id == body)),
            State,
            "the array is a value of a body that another thread is recording"
        );
        Ok(())
    }

    /// Notes that each lane reads its own element of `x`. In a body, the shape of an outer array is
    /// broadcast into the shape of the lanes.
    pub fn use_in_lanes(&mut self, x: NodeId) -> Result<()> {
        self.check_readable(x)?;
        let parent = |id: &BodyId| self.bodies.get(*id)?.parent;
        if !self[x].shape.is_scalar()
            && let Some(id) = std::iter::successors(self.body(), parent).last()
            && let Some(body) = &mut self.bodies.slots[usize::from(id.get()) - 1]
        {
            self.bodies.lanes_before.get_or_insert_with(|| (id, body.lanes.clone()));
            body.lanes = body.lanes.broadcast(&self.nodes[x].shape)?;
        }
        Ok(())
    }

    /// Undoes what a failed call did to the shape of its body's lanes.
    pub fn restore_lanes(&mut self) {
        if let Some((id, lanes)) = self.bodies.lanes_before.take()
            && let Some(Some(body)) = self.bodies.slots.get_mut(usize::from(id.get()) - 1)
        {
            body.lanes = lanes;
        }
    }

    /// Fails in a body if `x` is a shared target, which lanes may only write.
    pub(super) fn check_readable(&self, x: NodeId) -> Result<()> {
        ensure!(
            !self.in_body() || self[x].role == Role::Lane,
            State,
            "a body only scatters into a shared target, and cannot read it; read the result after \
             the body"
        );
        Ok(())
    }

    /// Fails unless `x` is a whole array that may be gathered from.
    pub(super) fn check_table(&self, x: NodeId) -> Result<()> {
        let node = &self[x];
        if node.role != Role::Table {
            self.check_readable(x)?;
            ensure!(
                node.body.is_none(),
                State,
                "a value of a body is one lane's scalar and cannot be gathered from; compute the \
                 array before the body, or use iterate under vmap"
            );
        }
        Ok(())
    }

    /// Opens a body of `draft`, and returns its values for the declared ports.
    pub fn open_body(&mut self, draft: &mut Draft) -> Result<Vec<NodeId>> {
        let depth = self.body_depth() + 1;
        ensure!(depth <= MAX_OPEN_DEPTH, Limit, "bodies and their derivatives nest too deeply");
        let slots = &mut self.bodies.slots;
        let slot = slots.iter().position(Option::is_none).unwrap_or(slots.len());
        let id = (u16::try_from(slot + 1).ok().and_then(BodyId::new))
            .ok_or_else(|| error!(Limit, "too many bodies are open; end or release some"))?;
        slots.resize_with(slots.len().max(slot + 1), || None);
        self.bodies.openings += 1;
        let (thread, opening) = (std::thread::current().id(), self.bodies.openings);
        slots[slot] = Some(OpenBody {
            thread,
            parent: self.bodies.current,
            depth,
            opening,
            lanes: Shape::SCALAR,
            nodes: vec![],
        });
        self.bodies.current = Some(id);
        draft.open = Some((id, opening));

        let declared = &draft.ports[..draft.ports.len() - draft.captures.len()];
        let inputs = declared.iter().zip(0..).map(|(port, index)| {
            let id =
                self.make_unique(Op::Input(index), port.dtype, Shape::SCALAR, port.role, &[])?;
            self.nodes[id].traced = port.dtype.is_float();
            Ok(id)
        });
        inputs.collect()
    }

    /// Fails unless the draft's body is the calling thread's innermost.
    pub fn check_innermost(&self, draft: &Draft) -> Result<()> {
        let Some(id) = self.open_body_of(draft) else {
            bail!(State, "the body was abandoned with one that enclosed it; release it");
        };
        ensure!(
            self.body() == Some(id),
            State,
            "the body is not the innermost that this thread has open; end the inner ones first, \
             on the thread that began them"
        );
        Ok(())
    }

    fn open_body_of(&self, draft: &Draft) -> Option<BodyId> {
        let (id, opening) = draft.open?;
        self.bodies.get(id).is_some_and(|body| body.opening == opening).then_some(id)
    }

    /// Ends the draft's open body, which yields `outputs`.
    pub fn close_body(&mut self, draft: &mut Draft, outputs: &[NodeId]) -> Result<()> {
        self.check_innermost(draft)?;
        let body = self.body();
        let (recorded, nodes) = self.list(outputs, |node| {
            let is_scalar_literal = matches!(node.op, Op::Literal(..)) && node.shape.len() == 1;
            if node.body == body || is_scalar_literal { Follow::All } else { Follow::Nothing }
        })?;
        let own: Vec<bool> = nodes.iter().map(|&node| self[node].body == body).collect();
        let is_literal = |at: Position| matches!(recorded[at].op, Op::Literal(..));

        // A literal of one element is copied into the body and gets no port, so its axes, such as
        // [1, 1], must be added to the lanes here.
        let operands = recorded.positions().flat_map(|at| {
            let op = &recorded[at].op;
            recorded.args(at).iter().enumerate().map(|(index, &arg)| (arg, op.operand_role(index)))
        });
        for (at, role) in operands.chain(recorded.outputs.iter().map(|&at| (at, recorded[at].role)))
        {
            if role == Role::Lane && is_literal(at) && !recorded[at].shape.is_scalar() {
                self.use_in_lanes(nodes[at as usize])?;
            }
        }
        if let Some(open) = body.and_then(|id| self.bodies.get(id)) {
            draft.lanes = draft.lanes.broadcast(&open.lanes)?;
        }

        let mut closed = Listing::default();
        let mut moved: Vec<Position> = vec![0; recorded.len()];
        let mut captured: HashMap<(NodeId, Role), Position> = HashMap::new();
        let mut place = |closed: &mut Listing, moved: &[Position], at: Position, role: Role| {
            let (step, node) = (&recorded[at], nodes[at as usize]);
            if own[at as usize] || (is_literal(at) && role == Role::Lane) {
                return moved[at as usize];
            }
            *captured.entry((node, role)).or_insert_with(|| {
                let port = *draft.capture_ports.entry((node, role)).or_insert_with(|| {
                    self.retain(node);
                    draft.captures.push(node);
                    draft.ports.push(Port { dtype: step.dtype, role });
                    draft.ports.len() as u32 - 1
                });
                closed.push(Op::Input(port), step.dtype, role, Shape::SCALAR, [])
            })
        };
        for at in recorded.positions().filter(|&at| own[at as usize] || is_literal(at)) {
            let step = &recorded[at];
            let args: Vec<Position> = (recorded.args(at).iter().enumerate())
                .map(|(index, &arg)| place(&mut closed, &moved, arg, step.op.operand_role(index)))
                .collect();
            // No derivative can be asked for a body's variable once the body has ended.
            let op = if step.op == Op::Variable { Op::Copy } else { step.op.clone() };
            moved[at as usize] = closed.push(op, step.dtype, step.role, Shape::SCALAR, args);
        }
        for &at in &recorded.outputs {
            let output = place(&mut closed, &moved, at, recorded[at].role);
            closed.outputs.push(output);
        }
        draft.bodies.push(closed);
        self.leave_body(draft);
        Ok(())
    }

    /// Abandons the draft's open body, if it has one, and lets go of its captures when the call ends.
    pub fn discard(&mut self, draft: &mut Draft) {
        self.leave_body(draft);
        self.touched.append(&mut draft.entering);
        self.touched.append(&mut draft.captures);
    }

    /// Turns the nodes of the draft's body, and of any inside it, into tombstones.
    fn leave_body(&mut self, draft: &mut Draft) {
        let Some(id) = self.open_body_of(draft) else { return };
        draft.open = None;
        let OpenBody { thread, depth, .. } = *self.bodies.get(id).expect("the body is open");
        let is_ending = |body: &mut OpenBody| body.thread == thread && body.depth >= depth;
        let ending: Vec<OpenBody> =
            self.bodies.slots.iter_mut().filter_map(|slot| slot.take_if(is_ending)).collect();
        for id in ending.into_iter().flat_map(|body| body.nodes).rev() {
            self.mark_escaped(id);
        }
        while self.bodies.slots.last().is_some_and(Option::is_none) {
            self.bodies.slots.pop();
        }
        self.enter_thread();
    }
}
