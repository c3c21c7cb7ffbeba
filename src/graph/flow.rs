//! Recording a loop or a switch, from its first body to its results.
//!
//! ```text
//! let mut draft = g.draft_for(&[x]);              // the state that enters
//! let x = g.open_body(&mut draft)?[0];            // the state as one lane sees it
//! let (go_on, next) = (g.lt(x, limit)?, g.mul(x, x)?);
//! let last = g.end_loop(&mut draft, go_on, &[next]);
//! g.discard(&mut draft);                          // also after an error
//! ```

use super::control::{Control, Kind, Port};
use super::{Draft, Graph, NodeId, Role, Shape, Shared};
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::op::Combine;

impl Graph {
    /// A draft whose declared ports take `entering`.
    pub fn draft_for(&mut self, entering: &[NodeId]) -> Draft {
        let port = |&x: &NodeId| Port { dtype: self[x].dtype, role: self[x].role };
        let mut draft = Draft::new(entering.iter().map(port).collect());
        entering.iter().for_each(|&x| self.retain(x));
        draft.entering = entering.to_vec();
        draft
    }

    pub fn check_selector(&self, selector: NodeId) -> Result<()> {
        let dtype = self[selector].dtype;
        ensure!(
            dtype.is_integer() || dtype == DType::Bool,
            Type,
            "a case is chosen by an integer or a bool, not {dtype}; cast it"
        );
        self.check_readable(selector)
    }

    /// Ends the body of a loop whose state entered `draft`, and returns the last state.
    pub fn end_loop(
        &mut self,
        draft: &mut Draft,
        condition: NodeId,
        next: &[NodeId],
    ) -> Result<Vec<NodeId>> {
        let (count, yielded) = (draft.entering.len(), next.len());
        ensure!(
            count == yielded,
            InvalidArgument,
            "the loop began with {count} values of state, and its body yields {yielded}"
        );
        self.close_body(draft, &[next, &[condition]].concat())?;
        self.end(draft, Kind::Loop { carried: (0..count as u32).collect() })
    }

    /// As `end_loop`, for a body that writes each element of its targets at most once, into constants.
    /// No write has a race to win, so each has the derivative of an addition.
    pub fn end_loop_without_races(
        &mut self,
        draft: &mut Draft,
        condition: NodeId,
        next: &[NodeId],
    ) -> Result<Vec<NodeId>> {
        self.close_body(draft, &[next, &[condition]].concat())?;
        let kind = Kind::Loop { carried: (0..next.len() as u32).collect() };
        Ok(self.finish(draft, kind, Shape::SCALAR)?.1)
    }

    /// Ends a switch whose selector entered `draft`, once each of its cases is closed.
    pub fn end_switch(&mut self, draft: &mut Draft) -> Result<Vec<NodeId>> {
        let cases = draft.bodies.len();
        let is_cond = draft.ports[0].dtype == DType::Bool;
        ensure!(cases > 0, State, "a switch needs a case");
        ensure!(!is_cond || cases == 2, State, "a bool chooses between 2 cases, not {cases}");
        self.end(draft, Kind::Switch)
    }

    fn end(&mut self, draft: &mut Draft, kind: Kind) -> Result<Vec<NodeId>> {
        let (Applied { control, args, lanes }, mut outputs) =
            self.finish(draft, kind, Shape::SCALAR)?;
        for (index, (output, result)) in outputs.iter_mut().zip(&control.results).enumerate() {
            let is_raced = result.chain.writes.is_some_and(|combine| combine != Some(Combine::Add));
            if is_raced && !self.in_body() && self.is_traced(*output) {
                *output = self.with_winners(&control, &args, &lanes, index, *output)?;
            }
        }
        Ok(outputs)
    }

    /// Turns the draft into a control and records a run of it, over the broadcast of `lanes` and of
    /// its operands' shapes.
    pub(super) fn finish(
        &mut self,
        draft: &mut Draft,
        kind: Kind,
        mut lanes: Shape,
    ) -> Result<(Applied, Vec<NodeId>)> {
        let args = [&draft.entering, draft.captures()].concat();
        args.iter().try_for_each(|&arg| self.check_visible(arg))?;
        lanes = lanes.broadcast(&draft.lanes)?;
        for (&arg, _) in args.iter().zip(&draft.ports).filter(|(_, port)| port.role == Role::Lane) {
            self.use_in_lanes(arg)?;
            lanes = lanes.broadcast(&self.shape_here(arg))?;
        }
        let control = Control::new(kind, draft.ports.clone(), std::mem::take(&mut draft.bodies))?;
        let outputs = self.apply_with_wide_sums(&control, &args, &lanes)?;
        Ok((Applied { control, args, lanes }, outputs))
    }
}

pub(super) struct Applied {
    control: Shared<Control>,
    args: Vec<NodeId>,
    lanes: Shape,
}
