//! Batching the routines of linear algebra and their rules, which take any leading axes as a batch.
//!
//! A system whose matrix is shared gets the elements' right-hand sides as more columns.

use super::{Batch, Value};
use crate::dense::{Dense, Routine};
use crate::error::Result;
use crate::graph::{Graph, NodeId};
use crate::matrix::folding::Folding;
use crate::matrix::rules::MatrixRule;

impl Batch {
    pub(super) fn dense(self, g: &mut Graph, dense: Dense, args: &[Value]) -> Result<NodeId> {
        let is_system = matches!(dense.routine, Routine::Substitute(_) | Routine::SolveLu { .. });
        let apply = |g: &mut Graph, args: &[NodeId]| Ok(vec![g.dense(dense.routine, args)?]);
        Ok(self.of_matrices(g, is_system, args, apply)?[0])
    }

    /// The rule's results.
    pub(super) fn matrix_rule(
        self,
        g: &mut Graph,
        rule: MatrixRule,
        args: &[Value],
    ) -> Result<Vec<Value>> {
        let results = self.of_matrices(g, rule.is_system(), args, |g, args| {
            let (inputs, values) = args.split_at(rule.inputs());
            rule.attach(g, inputs, values)
        })?;
        Ok(results.into_iter().map(Value::mapped).collect())
    }

    fn of_matrices(
        self,
        g: &mut Graph,
        is_system: bool,
        args: &[Value],
        apply: impl FnOnce(&mut Graph, &[NodeId]) -> Result<Vec<NodeId>>,
    ) -> Result<Vec<NodeId>> {
        let mut nodes = args.iter().map(|&arg| self.rows(g, arg)).collect::<Result<Vec<_>>>()?;
        if !is_system || args[0].is_mapped {
            return apply(g, &nodes);
        }
        let folding = Folding::new(g, args[0].node, nodes[1])?;
        nodes[0] = args[0].node;
        nodes[1..].iter_mut().try_for_each(|side| folding.fold(g, *side).map(|it| *side = it))?;
        apply(g, &nodes)?.into_iter().map(|x| folding.unfold(g, x)).collect()
    }
}
