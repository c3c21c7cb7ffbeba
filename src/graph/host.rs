//! Nodes that stand for the host's code: derivative rules, and functions that Tuff cannot trace.

use std::any::Any;

use super::{Graph, NodeId, Op, Role, Shape, Shared};
use crate::dtype::DType;
use crate::error::{Result, ensure};

/// The host's callbacks. Only the runtime knows how to call them.
pub type Callbacks = Box<dyn Any + Send + Sync>;

pub struct Rule {
    pub inputs: usize,
    pub has_forward: bool,
    pub has_reverse: bool,
    pub callbacks: Callbacks,
}

pub struct HostFunction {
    pub outputs: Vec<(DType, Shape)>,
    pub callbacks: Callbacks,
}

impl Graph {
    /// `values`, with derivatives that follow from those of `inputs` by `rule` alone.
    pub fn attach_rule(
        &mut self,
        rule: Shared<Rule>,
        inputs: &[NodeId],
        values: &[NodeId],
    ) -> Result<Vec<NodeId>> {
        let tuple = self.rule_tuple(rule, &[inputs, values].concat())?;
        values.iter().zip(0..).map(|(&value, index)| self.ruled(value, tuple, index)).collect()
    }

    pub(super) fn rule_tuple(&mut self, rule: Shared<Rule>, args: &[NodeId]) -> Result<NodeId> {
        args.iter().try_for_each(|&arg| self.check_readable(arg))?;
        self.make(Op::Rule(rule), DType::Bool, Shape::SCALAR, args)
    }

    pub fn ruled(&mut self, value: NodeId, tuple: NodeId, index: u32) -> Result<NodeId> {
        let (dtype, shape) = (self[value].dtype, self.shape_here(value));
        let id = self.make(Op::Ruled(index), dtype, shape, &[value, tuple])?;
        self.share_value(id);
        Ok(id)
    }

    pub fn host_call(&mut self, function: HostFunction, inputs: &[NodeId]) -> Result<Vec<NodeId>> {
        ensure!(
            !self.in_body(),
            State,
            "a body runs on the device and cannot call the host; make the call before or after it"
        );
        let count = function.outputs.len() as u32;
        let op = Op::Host(Shared::new(function));
        let tuple = self.make_unique(op, DType::Bool, Shape::SCALAR, Role::Lane, inputs)?;
        (0..count).map(|index| self.output(tuple, index)).collect()
    }

    /// A stand-in for a tangent, to transpose a rule with. Computing from it is an error until
    /// [`Graph::settle_probe`] makes it zero, since a rule that did so would lose its derivative.
    pub fn probe(&mut self, like: NodeId) -> Result<NodeId> {
        let (dtype, shape) = (self[like].dtype, self.shape_here(like));
        let id = self.make_unique(Op::Input(0), dtype, shape, Role::Lane, &[])?;
        self.nodes[id].traced = true;
        Ok(id)
    }

    pub fn settle_probe(&mut self, probe: NodeId) {
        let node = &mut self.nodes[probe];
        (node.op, node.traced) = (Op::Literal(0), false);
    }
}
