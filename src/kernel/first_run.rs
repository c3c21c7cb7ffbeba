//! Runs a short loop once where a kernel has both the loop and its reverse.
//!
//! The reverse begins with a run of the loop that keeps each trip's state. That run can give the loop's
//! own results too, so it is written in the loop's place, and the rest of the reverse in its own.

use hashbrown::HashMap;

use super::emit::{Emitter, Instance, Operand};
use super::plan::Plan;
use crate::graph::control::{Control, Kind};
use crate::graph::dependence::Link;
use crate::graph::listing::Position;
use crate::graph::{Op, Role};
use crate::ir::Block;

/// For each loop among `steps` whose reverse is there too and has a first run: the indices of both.
pub fn pairs(plan: &Plan, steps: &[Position]) -> HashMap<usize, usize> {
    let (mut reverses, mut pairs) = (HashMap::new(), HashMap::new());
    for (index, &at) in steps.iter().enumerate().rev() {
        let Op::Control(control) = &plan.listing[at].op else { continue };
        // A reverse has a dummy in the place of each of its loop's targets.
        let run_of = |of: &Control| {
            let read = of.ports.iter().zip(plan.args(at)).filter(|it| it.0.role != Role::Target);
            (std::ptr::from_ref(of), read.map(|it| it.1).collect::<Vec<_>>())
        };
        match &control.kind {
            Kind::Reverse { of, .. } if control.first_run().is_some() => {
                reverses.insert(run_of(of), index);
            }
            Kind::Loop { .. } if !reverses.is_empty() => {
                pairs.extend(reverses.remove(&run_of(control)).map(|reverse| (index, reverse)));
            }
            _ => {}
        }
    }
    pairs
}

impl Emitter {
    /// Writes the first run of `reverse`, for its `wanted` outputs and for those of its loop, which are
    /// no targets. Gives the loop's outputs, and what has been written of the reverse.
    pub(super) fn first_run<'a>(
        &mut self,
        block: &mut Block,
        (of, of_wanted): (&Control, &[usize]),
        (reverse, wanted): (&'a Control, &[usize]),
        args: &[Operand],
    ) -> (Vec<Operand>, Instance<'a>) {
        let Kind::Loop { carried } = &of.kind else { unreachable!("only a loop has a reverse") };
        let (listing, (at, run)) =
            (&reverse.bodies[0], reverse.first_run().expect("they are a pair"));
        let ends = wanted.iter().map(|&output| listing.outputs[output]);
        let is_needed = listing.needed_for(Link::Value, ends, |_| false);
        let as_checkpoints = |member: Position| match listing[member].op {
            Op::Output(index) if is_needed[member as usize] && listing.args(member)[0] == at => {
                Some((member, index as usize))
            }
            _ => None,
        };
        let checkpoints: Vec<_> = listing.positions().filter_map(as_checkpoints).collect();
        let changing: Vec<usize> = of.changing_state().map(|(_, output)| output).collect();
        let state = (0..changing.len()).filter(|&index| of_wanted.contains(&changing[index]));
        let outputs: Vec<usize> = state.chain(checkpoints.iter().map(|it| it.1)).collect();

        let mut instance = Instance::new(listing);
        let mut results: Vec<Operand> = carried.iter().map(|&port| args[port as usize]).collect();
        if outputs.is_empty() {
            return (results, instance);
        }
        let is_read = run.dependence.ports_for(Link::Value, outputs.iter().copied());
        let read = listing.args(at).iter().zip(is_read).filter(|it| it.1).map(|it| *it.0);
        self.steps(block, &mut instance, args, read);
        let found = self.control(block, run, &listing.pick(at, &instance.operands), &outputs);
        for (member, output) in checkpoints {
            (instance.operands[member as usize], instance.written[member as usize]) =
                (found[output], true);
        }
        changing.into_iter().zip(found).for_each(|(output, value)| results[output] = value);
        (results, instance)
    }
}
