//! Calls into the host's code: its derivative rules, and its functions.
//!
//! The host may call Tuff again, so each callback runs with the context unlocked. For
//! `y = host_function(f, x)`, evaluating `y` computes `x`, copies it to host memory, calls `f`, and
//! uploads the result as the value of `y`.

use super::evaluate::host_buffer;
use super::handles::Handle;
use super::session::Session;
use crate::ad::passes::Seed;
use crate::ad::{Direction, Surroundings, Tracer};
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::graph::call::Call;
use crate::graph::host::{HostFunction, Rule};
use crate::graph::listing::Listing;
use crate::graph::{NodeId, Op, Shape};
use crate::program::batch::rules::MappedRule;
use crate::program::derivatives;
use crate::program::implicit::equation::Equation;

/// Takes handles to the inputs, the outputs and the seeds, and writes handles to its results. The
/// caller releases those.
pub type RuleCallback =
    Box<dyn Fn(Direction, [&[Handle]; 3], &mut [Handle]) -> Result<()> + Send + Sync>;

/// Reads its inputs and fills its outputs.
pub type HostCallback = Box<dyn Fn(&mut [HostArray], &mut [HostArray]) -> Result<()> + Send + Sync>;

pub struct HostArray {
    pub dtype: DType,
    pub shape: Shape,
    /// The elements, stored as words so that every type is aligned.
    words: Vec<u64>,
}

impl HostArray {
    fn zeroed(dtype: DType, shape: Shape) -> Result<Self> {
        Ok(Self { words: host_buffer((shape.len() * dtype.size()).div_ceil(8))?, dtype, shape })
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(&mut self.words)[..self.shape.len() * self.dtype.size()]
    }
}

impl Tracer for Session<'_> {
    fn call_rule(
        &mut self,
        rule: &Rule,
        direction: Direction,
        inputs: &[NodeId],
        outputs: &[NodeId],
        seeds: &[NodeId],
    ) -> Result<Vec<NodeId>> {
        if let Some(mapped) = rule.callbacks.downcast_ref::<MappedRule>() {
            return mapped.call(self, direction, [inputs, outputs, seeds]);
        }
        if let Some(equation) = rule.callbacks.downcast_ref::<Equation>() {
            return equation.call(self, direction, [inputs, outputs, seeds]);
        }
        let callback: &RuleCallback =
            rule.callbacks.downcast_ref().expect("the ABI made this rule");
        let lent = [self.issue_all(inputs)?, self.issue_all(outputs)?, self.issue_all(seeds)?];
        let room = if direction == Direction::Forward { outputs.len() } else { inputs.len() };
        self.let_host_record("a rule", &lent.concat(), room, |results| {
            callback(direction, lent.each_ref().map(Vec::as_slice), results)
        })
    }

    fn memory_limit(&mut self) -> Option<u64> {
        self.state().memory_limit
    }

    fn checks_nan(&mut self) -> bool {
        self.state().settings.check_nan
    }

    fn derive_call(
        &mut self,
        call: (&Call, &Surroundings),
        direction: Direction,
        args: &[NodeId],
        seeds: &[Seed],
        wanted: &[bool],
    ) -> Result<Vec<Seed>> {
        derivatives::derive(self, call, direction, args, seeds, wanted)
    }
}

impl Session<'_> {
    /// Runs host code that records operations on the handles `lent` to it. It writes up to `room`
    /// handles of results, and shortens the list to their number. Both sets of handles are
    /// released.
    pub fn let_host_record(
        &mut self,
        who: &str,
        lent: &[Handle],
        room: usize,
        record: impl FnOnce(&mut Vec<Handle>) -> Result<()>,
    ) -> Result<Vec<NodeId>> {
        let (mut results, body) = (vec![0; room], (self.body(), self.innermost_recording()));
        let nodes = self.suspended(|| record(&mut results)).and_then(|()| {
            ensure!(
                (self.body(), self.innermost_recording()) == body,
                State,
                "{who} left a body open, or ended one that it did not begin"
            );
            ensure!(
                !results.contains(&0),
                Callback,
                "{who} left one of its results unset; give zeros for it"
            );
            self.arrays(&results)
        });
        lent.iter().chain(&results).for_each(|&handle| self.release_handle(handle));
        nodes
    }

    /// Runs each host function in a listing of pending work, in order.
    pub(super) fn run_host_calls(&mut self, listing: &Listing, nodes: &[NodeId]) -> Result<()> {
        let host_of = |at| match (&listing[at].op, listing.args(at)) {
            (Op::Output(_), &[tuple]) if matches!(listing[tuple].op, Op::Host(_)) => Some(tuple),
            _ => None,
        };
        let members: Vec<NodeId> = listing
            .positions()
            .filter(|&at| host_of(at).is_some())
            .map(|at| nodes[at as usize])
            .collect();
        members.iter().for_each(|&member| self.touch(member));
        // A tuple's outputs were recorded together, so they are adjacent in the listing.
        let mut rest = members.as_slice();
        while let Some(&first) = rest.first() {
            let tuple = self[first].args.first().copied().filter(|_| self[first].stored.is_none());
            let count = 1 + rest[1..]
                .iter()
                .take_while(|&&other| tuple.is_some() && self[other].args.first() == tuple.as_ref())
                .count();
            let (same, after) = rest.split_at(count);
            rest = after;
            if let Some(tuple) = tuple
                && let Op::Host(function) = self[tuple].op.clone()
            {
                self.run_host_call(&function, tuple, same)?;
            }
        }
        Ok(())
    }

    fn run_host_call(
        &mut self,
        function: &HostFunction,
        tuple: NodeId,
        members: &[NodeId],
    ) -> Result<()> {
        let callback: &HostCallback =
            function.callbacks.downcast_ref().expect("the ABI made this call");
        self.touch(tuple);
        let args = self[tuple].args.clone();
        self.evaluate(&args)?;
        let mut inputs = Vec::new();
        for arg in args {
            let mut input = HostArray::zeroed(self[arg].dtype, self[arg].shape.clone())?;
            self.read(arg, input.bytes())?;
            inputs.push(input);
        }
        let outputs =
            function.outputs.iter().map(|(dtype, shape)| HostArray::zeroed(*dtype, shape.clone()));
        let mut outputs = outputs.collect::<Result<Vec<_>>>()?;
        self.suspended(|| callback(&mut inputs, &mut outputs))?;

        // Outputs that nobody has asked for yet get their values too, so the host runs once.
        let mut members = members.to_vec();
        for index in 0..outputs.len() as u32 {
            members.push(self.output(tuple, index)?);
        }
        for member in members {
            if let (&Op::Output(index), None) = (&self[member].op, &self[member].stored) {
                let output = &mut outputs[index as usize];
                let stored = self.store(output.dtype, output.bytes())?;
                self.set_value(member, stored);
            }
        }
        Ok(())
    }
}
