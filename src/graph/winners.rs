//! Derivatives for a shared target that a body scatters into by overwriting, `min` or `max`.
//!
//! If three lanes write 1, 7 and 7 to one element with `max`, exactly one write must get the
//! element's derivative. So the control is recorded three more times, with its scatters rewritten.
//! The first finds the winning lane for each element, the second finds which of that lane's writes
//! won, and the third *adds* that write alone to a blank target. Scatter-add has an ordinary
//! derivative.

use super::control::{Control, Kind};
use super::listing::Listing;
use super::{Graph, NodeId, Op, Shape};
use crate::dtype::{DType, Scalar};
use crate::error::{Result, bail};
use crate::op::{Binary, Combine};

/// One scatter of a body, as it runs.
struct Write {
    target: NodeId,
    index: NodeId,
    value: NodeId,
    mask: NodeId,
    /// How many writes the lane has made into this target, including this one.
    number: NodeId,
}

type Rewrite<'a> = &'a dyn Fn(&mut Graph, Write) -> Result<NodeId>;

/// A version of the target, and how many writes the lane has made to reach it.
type Counted = (NodeId, NodeId);

impl Graph {
    /// The target that the control yields as `output`, rebuilt as a sum of the winning writes.
    /// `raced` is its value from the original control.
    pub(super) fn with_winners(
        &mut self,
        control: &Control,
        args: &[NodeId],
        lanes: &Shape,
        output: usize,
        raced: NodeId,
    ) -> Result<NodeId> {
        let chain = control.results[output].chain;
        let port = chain.port.expect("a target entered at a port") as usize;
        let cells = self[raced].shape.clone();
        let before = self.identity(Op::Copy, args[port], cells.clone())?;
        let extreme = self.detach(raced)?;
        let kept = self.gave(before, extreme)?;
        let lane =
            self.iota(lanes.clone()).and_then(|lane| self.with_number(Binary::Add, lane, 1.0))?;
        let nobody = self.literal(Scalar::zero(DType::U32), cells)?;
        let run = |g: &mut Self, start: NodeId, rewrite: Rewrite<'_>| {
            let start = (g.shared(start)?, g.literal(Scalar::zero(DType::U32), lanes.clone())?);
            Ok(g.rewrite_control(control, args, port, start, rewrite)?.0[output])
        };

        let contends = |g: &mut Self, write: &Write| {
            if chain.writes == Some(None) {
                return Ok(write.mask);
            }
            let is_extreme = g
                .gather(extreme, write.index, Some(write.mask))
                .and_then(|best| g.gave(write.value, best))?;
            let changed =
                g.gather(kept, write.index, Some(write.mask)).and_then(|kept| g.not(kept))?;
            g.and(is_extreme, changed).and_then(|both| g.and(both, write.mask))
        };
        let matches = |g: &mut Self, table: NodeId, key: NodeId, write: &Write, among: NodeId| {
            let equal = g
                .gather(table, write.index, Some(write.mask))
                .and_then(|found| g.eq(found, key))?;
            g.and(equal, among)
        };
        let owners = run(self, nobody, &|g, write| {
            let mask = contends(g, &write)?;
            g.scatter(Some(Combine::Max), write.target, write.index, lane, Some(mask))
        })?;
        let owns = |g: &mut Self, write: &Write| {
            contends(g, write).and_then(|among| matches(g, owners, lane, write, among))
        };
        let numbers = run(self, nobody, &|g, write| {
            let mask = owns(g, &write)?;
            g.scatter(Some(Combine::Max), write.target, write.index, write.number, Some(mask))
        })?;
        // Adding to -0 changes no value, not even a zero's sign.
        let (untouched, blank) =
            (self.with_number(Binary::Eq, owners, 0.0)?, self.number(before, -0.0)?);
        let start = self.select(untouched, before, blank)?;
        run(self, start, &|g, write| {
            let mask = owns(g, &write)
                .and_then(|among| matches(g, numbers, write.number, &write, among))?;
            g.scatter(Some(Combine::Add), write.target, write.index, write.value, Some(mask))
        })
    }

    /// Whether `candidate` is what a minimum or maximum chose: equal to it, or a NaN, which spreads.
    pub fn gave(&mut self, candidate: NodeId, extreme: NodeId) -> Result<NodeId> {
        let (equal, is_nan) = (self.eq(candidate, extreme)?, self.ne(candidate, candidate)?);
        self.or(equal, is_nan)
    }

    /// Records a control again with another target at `port`, and with `rewrite` in place of each
    /// scatter into it. Returns the outputs, and the lane's count of writes.
    fn rewrite_control(
        &mut self,
        control: &Control,
        args: &[NodeId],
        port: usize,
        (target, count): Counted,
        rewrite: Rewrite<'_>,
    ) -> Result<(Vec<NodeId>, NodeId)> {
        let mut inputs = args.to_vec();
        inputs[port] = target;
        let carried = match &control.kind {
            Kind::Loop { carried } => Some(carried),
            Kind::Switch => None,
            Kind::Reverse { .. } | Kind::Product(_) => {
                bail!(Internal, "a reverse or a product only adds to its targets")
            }
        };
        let entering: Vec<NodeId> = match carried {
            Some(carried) => {
                carried.iter().map(|&state| inputs[state as usize]).chain([count]).collect()
            }
            None => vec![inputs[0]],
        };
        let output =
            control.results.iter().position(|result| result.chain.port == Some(port as u32));
        let mut draft = self.draft_for(&entering);
        let mut record = || {
            let Some(carried) = carried else {
                for case in &control.bodies {
                    self.open_body(&mut draft)?;
                    let (yields, count) =
                        self.rewrite_body(case, &inputs, (port, output), count, rewrite)?;
                    self.close_body(&mut draft, &[yields, vec![count]].concat())?;
                }
                return self.finish(&mut draft, Kind::Switch, self[count].shape.clone());
            };
            let inside = self.open_body(&mut draft)?;
            carried.iter().zip(&inside).for_each(|(&state, &value)| inputs[state as usize] = value);
            let (mut yields, count) = self.rewrite_body(
                &control.bodies[0],
                &inputs,
                (port, output),
                inside[carried.len()],
                rewrite,
            )?;
            yields.insert(carried.len(), count);
            self.close_body(&mut draft, &yields)?;
            self.finish(
                &mut draft,
                Kind::Loop { carried: (0..=carried.len() as u32).collect() },
                Shape::SCALAR,
            )
        };
        let outputs = record();
        self.discard(&mut draft);
        let mut outputs = outputs?.1;
        let count = outputs.pop().expect("the count is an output");
        Ok((outputs, count))
    }

    fn rewrite_body(
        &mut self,
        body: &Listing,
        inputs: &[NodeId],
        (port, output): (usize, Option<usize>),
        count: NodeId,
        rewrite: Rewrite<'_>,
    ) -> Result<(Vec<NodeId>, NodeId)> {
        body.check_room_for_pass()?;
        let mut nodes: Vec<NodeId> = Vec::with_capacity(body.len());
        // The count of writes so far, at each version of the target and each control that writes to
        // it.
        let mut counts: Vec<Option<NodeId>> = vec![None; body.len()];
        let mut tuples = hashbrown::HashMap::new();
        for at in body.positions() {
            let (step, operands, args) = (&body[at], body.args(at), body.pick(at, &nodes));
            let counted = operands
                .iter()
                .enumerate()
                .find_map(|(index, &arg)| Some((index, counts[arg as usize]?)));
            let (node, reached) = match (&step.op, counted) {
                (&Op::Input(input), _) => {
                    (inputs[input as usize], (input as usize == port).then_some(count))
                }
                (Op::Scatter(_), Some((_, count))) => {
                    let number = self.with_number(Binary::Add, count, 1.0)?;
                    let mask = args.get(3).copied().map_or_else(|| self.scalar(true), Ok)?;
                    (
                        rewrite(
                            self,
                            Write { target: args[0], index: args[1], value: args[2], mask, number },
                        )?,
                        Some(number),
                    )
                }
                (Op::Control(inner), Some((index, count))) => {
                    let (outputs, count) =
                        self.rewrite_control(inner, &args, index, (args[index], count), rewrite)?;
                    tuples.insert(at, (outputs, inner, index as u32));
                    (count, Some(count))
                }
                (&Op::Output(index), Some((_, count))) => {
                    let (outputs, inner, port) = &tuples[&operands[0]];
                    let is_target = inner.results[index as usize].chain.port == Some(*port);
                    (outputs[index as usize], is_target.then_some(count))
                }
                _ => (self.record_step(step, &args)?, None),
            };
            nodes.push(node);
            counts[at as usize] = reached;
        }
        let last = output.and_then(|output| counts[body.outputs[output] as usize]);
        Ok((body.outputs.iter().map(|&at| nodes[at as usize]).collect(), last.unwrap_or(count)))
    }
}
