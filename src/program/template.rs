//! A frozen function's program, with what its replays must know.
//!
//! Unlike a loop's body, it keeps every step that the function recorded, whether or not that depends
//! on an argument, and its variables stay variables. So a replay has the history of a plain call.

use hashbrown::HashSet;

use super::Program;
use super::record::{Closure, Ports};
use crate::dtype::DType;
use crate::error::Result;
use crate::graph::freezing::Freezing;
use crate::graph::listing::Follow;
use crate::graph::steering::Parameters;
use crate::graph::{Graph, Node, NodeId, Op, Role, Shape};

pub struct Template {
    /// Its ports are the arguments, and then the captures.
    pub program: Program,
    pub arguments: Vec<Argument>,
    /// The arrays from outside that it reads. The caller must hold them before its call ends.
    pub captures: Vec<NodeId>,
    /// The ports of the variables that it takes derivatives for.
    pub differentiated: Vec<u32>,
    /// The arguments that the new values of an optimiser's parameters depend on.
    pub steering: Vec<(u32, Parameters)>,
    /// The serial at the end of the recording.
    pub recorded_at: u64,
    /// For each output: whether it was traced. For a variable, whether its operand was.
    pub traced_outputs: Vec<bool>,
    /// Some operation was recorded in a form that is right only for untraced operands.
    pub assumes_constants: bool,
    /// Whether one of its derivatives is an error depends on the history of each call's arrays.
    pub needs_plain_call: bool,
}

/// What an argument was like when the function was recorded.
pub struct Argument {
    pub dtype: DType,
    pub shape: Shape,
    pub role: Role,
    pub traced: bool,
    /// Its own port, or that of an earlier argument that was the same variable.
    pub port: u32,
}

impl Template {
    /// The frozen function that is being recorded, which computes `outputs` from the placeholders
    /// `arguments`.
    pub fn new(g: &mut Graph, arguments: &[NodeId], outputs: &[NodeId]) -> Result<Self> {
        let Freezing { recording, first_serial, assumes_constants, needs_plain_call, .. } =
            *g.freezing();
        let own_variables: HashSet<u64> =
            g.own_variables().into_iter().map(|id| g[id].serial).collect();
        let shared = std::mem::take(&mut g.freezing().shared);
        let (found, nodes) = g.list(outputs, |node| {
            let is_replayed = match node.op {
                Op::Literal(..) | Op::Iota => true,
                Op::Variable => own_variables.contains(&node.serial),
                _ if shared.contains(&node.serial) => false,
                // Another thread may have computed a node, and cut it from its operands.
                ref op => op.is_tuple() || (node.serial >= first_serial && !node.args.is_empty()),
            };
            if is_replayed { Follow::All } else { Follow::Nothing }
        })?;

        let steers = |(id, port)| Some((port, *g.freezing().steering.get(id)?));
        let steering = arguments.iter().zip(0..).filter_map(steers).collect();
        let mut ports = Ports::new(arguments);
        let describe = |id: &NodeId| {
            let Node { dtype, role, traced, ref shape, .. } = g[*id];
            Argument { dtype, shape: shape.clone(), role, traced, port: ports.numbers[id] }
        };
        let arguments: Vec<Argument> = arguments.iter().map(describe).collect();
        let mut differentiated = g.recording(recording)?.differentiated.clone();
        differentiated.retain(|id| ports.numbers.contains_key(id) || g[*id].serial < first_serial);

        let is_own = found.positions().map(|at| !matches!(found[at].op, Op::Input(_)));
        let listing = ports.close(&found, &nodes, &is_own.collect::<Vec<_>>(), Op::clone);
        let mut differentiated: Vec<u32> =
            differentiated.into_iter().map(|id| ports.number(id)).collect();
        differentiated.sort_unstable();
        differentiated.dedup();
        let Closure { program, captures } = ports.finish(g, listing);

        let is_traced = |&id: &NodeId| match &g[id] {
            Node { op: Op::Variable, args, .. } => args.iter().any(|&arg| g[arg].traced),
            node => node.traced,
        };
        Ok(Self {
            program,
            arguments,
            captures,
            differentiated,
            steering,
            recorded_at: g.now(),
            traced_outputs: outputs.iter().map(is_traced).collect(),
            assumes_constants,
            needs_plain_call,
        })
    }
}
