//! Recording loops and switches, from their beginning to their end.

use super::control::{Control, Kind, Port};
use super::{Draft, Graph, NodeId, Role, Shape};
use crate::dtype::DType;
use crate::error::{Result, ensure};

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
        self.finish(draft, Kind::Loop { carried: (0..count as u32).collect() })
    }

    /// Ends a switch whose selector entered `draft`, once each of its cases is closed.
    pub fn end_switch(&mut self, draft: &mut Draft) -> Result<Vec<NodeId>> {
        let cases = draft.bodies.len();
        let is_cond = draft.ports[0].dtype == DType::Bool;
        ensure!(cases > 0, State, "a switch needs a case");
        ensure!(!is_cond || cases == 2, State, "a bool chooses between 2 cases, not {cases}");
        self.finish(draft, Kind::Switch)
    }

    fn finish(&mut self, draft: &mut Draft, kind: Kind) -> Result<Vec<NodeId>> {
        let args = [&draft.entering, draft.captures()].concat();
        args.iter().try_for_each(|&arg| self.check_visible(arg))?;
        let mut lanes = Shape::SCALAR;
        for (index, (&arg, port)) in args.iter().zip(&draft.ports).enumerate() {
            let shape = self.shape_here(arg);
            if port.role == Role::Lane && (index < draft.entering.len() || shape.len() != 1) {
                lanes = lanes.broadcast(&shape)?;
            }
        }
        let control = Control::new(kind, draft.ports.clone(), std::mem::take(&mut draft.bodies))?;
        self.apply(&control, &args, &lanes)
    }
}
