//! Nodes that stand for the host's code: derivative rules, and functions that Tuff cannot trace.
//!
//! Attaching a rule to `y = f(x)` records a tuple `rule(x, y)` and a new result `ruled(y, tuple)`.
//! The new result takes its value from `y` and its derivative from the tuple, so evaluation never
//! looks at the rule, and differentiation never looks at how `y` was computed.

use std::any::Any;

use hashbrown::HashSet;

use super::{Graph, NodeId, Op, Role, Shape, Shared, Source};
use crate::dtype::DType;
use crate::error::{Result, ensure};

/// The host's callbacks. Only the runtime knows how to call them.
pub type Callbacks = Box<dyn Any + Send + Sync>;

pub struct Rule {
    /// How many of the tuple's operands are inputs; the rest are the values. The callbacks see the
    /// first `declared` inputs. The others are traced arrays that the values also depend on.
    pub inputs: usize,
    pub declared: usize,
    /// The error message for a derivative through an undeclared input.
    pub refusal: &'static str,
    pub has_forward: bool,
    pub has_reverse: bool,
    pub callbacks: Callbacks,
}

pub struct HostFunction {
    pub outputs: Vec<(DType, Shape)>,
    pub callbacks: Callbacks,
}

impl Graph {
    /// `values`, with derivatives that follow from those of `inputs` by the callbacks. A derivative
    /// through any other array that they were computed from is an error.
    pub fn attach_rule(
        &mut self,
        callbacks: Callbacks,
        [has_forward, has_reverse]: [bool; 2],
        inputs: &[NodeId],
        values: &[NodeId],
    ) -> Result<Vec<NodeId>> {
        let all = [inputs, &self.undeclared_inputs(inputs, values)].concat();
        let refusal = "a result with a custom rule was also computed from an array that has \
                       derivatives and is no input of the rule; make that array an input, or detach it";
        let (inputs, declared) = (all.len(), inputs.len());
        self.apply_rule(
            Rule { inputs, declared, refusal, has_forward, has_reverse, callbacks },
            &all,
            values,
        )
    }

    /// `values`, whose derivative through any of `inputs` is the error `refusal`.
    pub fn refuse_derivatives(
        &mut self,
        refusal: &'static str,
        inputs: &[NodeId],
        values: &[NodeId],
    ) -> Result<Vec<NodeId>> {
        let (has_forward, has_reverse, callbacks) = (false, false, Box::new(()));
        let rule = Rule {
            inputs: inputs.len(),
            declared: 0,
            refusal,
            has_forward,
            has_reverse,
            callbacks,
        };
        self.apply_rule(rule, inputs, values)
    }

    pub fn apply_rule(
        &mut self,
        rule: Rule,
        inputs: &[NodeId],
        values: &[NodeId],
    ) -> Result<Vec<NodeId>> {
        self.apply_shared_rule(Shared::new(rule), inputs, values)
    }

    pub fn apply_shared_rule(
        &mut self,
        rule: Shared<Rule>,
        inputs: &[NodeId],
        values: &[NodeId],
    ) -> Result<Vec<NodeId>> {
        let args = [inputs, values].concat();
        args.iter().try_for_each(|&arg| self.check_readable(arg))?;
        let tuple = self.make(Op::Rule(rule), DType::Bool, Shape::SCALAR, &args)?;
        values.iter().zip(0..).map(|(&value, index)| self.ruled(value, tuple, index)).collect()
    }

    /// The traced arrays that `values` depend on other than through `inputs`, such as those that
    /// the host's function captured in a closure.
    fn undeclared_inputs(&mut self, inputs: &[NodeId], values: &[NodeId]) -> Vec<NodeId> {
        self.assume_constants();
        let oldest = inputs.iter().map(|&id| self[id].serial).min().unwrap_or(u64::MAX);
        // A view of a view reads the first one's source directly.
        let viewed = |id: NodeId| matches!(self[id].op, Op::View(_)).then(|| self[id].args[0]);
        let sources: HashSet<NodeId> = inputs.iter().filter_map(|&input| viewed(input)).collect();
        let mut seen: HashSet<NodeId> = inputs.iter().copied().collect();
        let mut pending: Vec<NodeId> =
            values.iter().copied().filter(|&id| self[id].traced && seen.insert(id)).collect();
        let mut found = Vec::new();
        while let Some(id) = pending.pop() {
            let node = &self[id];
            if viewed(id).is_some_and(|source| sources.contains(&source)) {
                continue;
            }
            // In a body, a whole outer array cannot be the rule's operand, so the gather that reads
            // it is listed in its place.
            let reads_outside = || {
                let mut operands = self.derivative_operands(id);
                operands.any(|arg| self[arg].body != node.body && !inputs.contains(&arg))
            };
            let is_edge = !node.op.is_tuple()
                && (node.args.is_empty()
                    || node.serial < oldest
                    || node.op == Op::Gather && reads_outside());
            if is_edge || self.is_nameable(id) {
                found.push(id);
            }
            if !is_edge {
                pending.extend(self.derivative_operands(id).filter(|&arg| seen.insert(arg)));
            }
        }
        found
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

    /// A symbolic seed, on which a rule is called so that its result can be transposed. Evaluating
    /// anything that depends on it is an error until [`Graph::settle_probe`] makes it zero: a rule
    /// that read its seed's value would lose the derivative.
    pub fn probe(&mut self, like: NodeId) -> Result<NodeId> {
        let (dtype, shape) = (self[like].dtype, self.shape_here(like));
        let id = self.make_unique(Op::Input(0), dtype, shape, Role::Lane, &[])?;
        self.nodes[id].traced = true;
        Ok(id)
    }

    pub fn settle_probe(&mut self, probe: NodeId) {
        let node = &mut self.nodes[probe];
        (node.op, node.traced) = (Op::Literal(0, Source::Scalar), false);
    }
}
