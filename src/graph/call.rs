//! Calls: programs over whole arrays that run as a task of their own, such as the loop of a `scan`.
//!
//! Like a control, a call is one node, a tuple, however many trips it makes. The graph knows only its
//! results and what they depend on; `program` defines what it computes.

use std::any::Any;
use std::sync::Arc;

use super::dependence::Dependence;
use super::listing::Listing;
use super::{Graph, NodeId, Op, Role, Shape, Shared};
use crate::dtype::DType;
use crate::error::Result;

pub struct Call {
    pub name: &'static str,
    /// What each trip does.
    pub body: Arc<Listing>,
    pub results: Vec<(DType, Shape)>,
    /// How many of the body's first ports may take values that earlier trips computed.
    pub carried: usize,
    /// For each of the first results: whether its computed zeros are -0; see `ad::crossing`.
    pub marked: Vec<bool>,
    pub dependence: Dependence,
    pub callee: Box<dyn Any + Send + Sync>,
}

impl Op {
    /// For a control or a call: which operands each of its members depends on.
    pub fn dependence(&self) -> Option<&Dependence> {
        match self {
            Self::Control(control) => Some(&control.dependence),
            Self::Call(call) => Some(&call.dependence),
            _ => None,
        }
    }
}

impl Graph {
    /// Records a call on operands that fit it, and returns its results.
    pub fn call(&mut self, call: &Shared<Call>, args: &[NodeId]) -> Result<Vec<NodeId>> {
        let op = Op::Call(call.clone());
        let tuple = self.make_unique(op, DType::Bool, Shape::SCALAR, Role::Lane, args)?;
        (0..call.results.len() as u32).map(|index| self.output(tuple, index)).collect()
    }

    /// The results of the calls among `nodes` that are pending and in use. A call should compute them
    /// all at once, since it would run again for each that it left out.
    pub fn pending_results(&self, nodes: &[NodeId]) -> Vec<NodeId> {
        let mut pending = Vec::new();
        for &tuple in nodes {
            let Op::Call(call) = &self[tuple].op else { continue };
            let member = |((dtype, shape), index): (&(DType, Shape), u32)| {
                self.find_numbered(&Op::Output(index), *dtype, shape, Role::Lane, &[tuple])
            };
            let members = call.results.iter().zip(0..).filter_map(member);
            pending.extend(members.filter(|&id| !self[id].is_known()));
        }
        pending
    }
}
