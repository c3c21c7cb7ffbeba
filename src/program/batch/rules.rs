//! Batching a custom rule, which was written for one element.
//!
//! The batch gets a rule of its own. That calls the host's rule once, on placeholders, and batches what
//! it records. A rule that reads its arrays is called for each element instead.

use super::{Batch, Value};
use crate::ad::{Direction, Tracer, fit_rule_results, or_zeros};
use crate::error::Result;
use crate::graph::host::{Callbacks, Rule};
use crate::graph::{Graph, NodeId, Shared};
use crate::op::Combine;
use crate::program::implicit::equation::Equation;

/// The callbacks of a batch's rule.
pub struct MappedRule {
    of_element: Shared<Rule>,
    batch: Batch,
    /// For each declared input. The results are all mapped.
    is_mapped: Vec<bool>,
}

impl Batch {
    /// The rule's results.
    pub(super) fn rule(
        self,
        g: &mut Graph,
        rule: &Shared<Rule>,
        args: &[Value],
    ) -> Result<Vec<Value>> {
        let (inputs, values) = args.split_at(rule.inputs);
        let is_mapped = inputs[..rule.declared].iter().map(|input| input.is_mapped).collect();
        let callbacks: Callbacks = match rule.callbacks.downcast_ref::<Equation>() {
            Some(equation) => Box::new(equation.mapped(self, is_mapped)),
            None => Box::new(MappedRule { of_element: rule.clone(), batch: self, is_mapped }),
        };
        let inputs: Vec<NodeId> = inputs.iter().map(|input| input.node).collect();
        let values = values.iter().map(|&value| self.rows(g, value)).collect::<Result<Vec<_>>>()?;
        let results = g.apply_rule(Rule { callbacks, ..**rule }, &inputs, &values)?;
        Ok(results.into_iter().map(Value::mapped).collect())
    }
}

impl MappedRule {
    /// As [`Tracer::call_rule`].
    pub fn call(
        &self,
        cx: &mut dyn Tracer,
        direction: Direction,
        [inputs, outputs, seeds]: [&[NodeId]; 3],
    ) -> Result<Vec<NodeId>> {
        let all = vec![true; outputs.len()];
        let (of_seeds, of_results) = match direction {
            Direction::Forward => (&self.is_mapped, &all),
            Direction::Reverse => (&all, &self.is_mapped),
        };
        let nodes = inputs.iter().chain(outputs).chain(seeds);
        let flags = self.is_mapped.iter().chain(&all).chain(of_seeds);
        let values: Vec<Value> =
            nodes.zip(flags).map(|(&node, &is_mapped)| Value { node, is_mapped }).collect();
        let for_element = |cx: &mut dyn Tracer, own: &[NodeId]| {
            let (inputs, rest) = own.split_at(inputs.len());
            let (outputs, seeds) = rest.split_at(outputs.len());
            let results = cx.call_rule(&self.of_element, direction, inputs, outputs, seeds)?;
            let owners = if direction == Direction::Forward { outputs } else { inputs };
            fit_rule_results(cx, &results, owners)?
                .into_iter()
                .zip(owners)
                .map(|(result, &owner)| or_zeros(cx, result, owner))
                .collect()
        };
        let results = match Batch::record(cx, &values, for_element)? {
            Some((program, ports)) => self.batch.apply(cx, &program, &ports)?,
            None => self.batch.one_by_one(cx, &values, for_element)?,
        };
        let owners = if direction == Direction::Forward { outputs } else { inputs };
        let finish = |((result, &is_mapped), &owner): ((Value, &bool), &NodeId)| {
            let mut result = self.batch.rows(cx, result)?;
            let dtype = cx[owner].dtype;
            if !is_mapped && dtype.is_float() {
                // A shared input's cotangent is the sum of the elements'.
                let axes: Vec<bool> = (0..cx[result].shape.rank()).map(|axis| axis == 0).collect();
                result = cx.reduce(Combine::Add, result, &axes, false)?;
            }
            cx.cast(result, dtype)
        };
        results.into_iter().zip(of_results).zip(owners).map(finish).collect()
    }
}
