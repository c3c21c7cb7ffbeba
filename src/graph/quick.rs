//! The usual cases of recording and of releasing, in a few dozen instructions. Each gives way to
//! the general builders wherever those would check, broadcast, fold or fail.

use super::{Graph, MAX_NODES, NodeId, Op, Role, Shape};
use crate::dtype::{DType, Scalar};
use crate::op::Domain;

/// The most nodes that a brief release frees.
const BRIEF: usize = 16;

impl Graph {
    /// A unary or binary operation outside bodies, with one more holder.
    #[inline(always)]
    pub fn hold_elementwise<const N: usize>(
        &mut self,
        op: Op,
        args: [NodeId; N],
    ) -> Option<NodeId> {
        let operands = args.map(|arg| &self.nodes[arg]);
        let (operand_type, mut shape) = (operands[0].dtype, &operands[0].shape);
        let (domain, dtype): (Domain, DType) = match op {
            Op::Unary(op) => (op.domain(), operand_type),
            Op::Binary(op) => (op.domain(), op.result(operand_type)),
            _ => return None,
        };
        let mut folds = true;
        for operand in operands {
            if shape.is_scalar() {
                shape = &operand.shape;
            }
            let fits = operand.shape.is_scalar() || operand.shape == *shape;
            if !fits || operand.dtype != operand_type || matches!(operand.op, Op::Escaped) {
                return None;
            }
            folds &= matches!(operand.op, Op::Literal(_));
        }
        if folds || !domain.contains(operand_type) || shape.len() == 0 {
            return None;
        }
        let known = self.find_numbered(&op, dtype, shape, Role::Lane, &args);
        let shape = known.is_none().then(|| shape.clone()).unwrap_or_default();
        self.hold_numbered(known, op, dtype, shape, &args)
    }

    /// A literal of rank 0 outside bodies, with one more holder.
    pub fn hold_scalar(&mut self, Scalar { dtype, bits }: Scalar) -> Option<NodeId> {
        let known = self.find_numbered(&Op::Literal(bits), dtype, &Shape::SCALAR, Role::Lane, &[]);
        self.hold_numbered(known, Op::Literal(bits), dtype, Shape::SCALAR, &[])
    }

    #[inline(always)]
    fn hold_numbered(
        &mut self,
        known: Option<NodeId>,
        op: Op,
        dtype: DType,
        shape: Shape,
        args: &[NodeId],
    ) -> Option<NodeId> {
        if let Some(id) = known {
            self.hold(id);
            return Some(id);
        }
        if self.nodes.len() >= MAX_NODES {
            return None;
        }
        let id = self.insert(op, dtype, shape, Role::Lane, args);
        self.nodes[id].holders = 1;
        self.enter_numbered(id, args);
        Some(id)
    }

    /// As `let_go`, but frees only a few nodes that hold no memory and none of the host's code.
    /// False if it has left more for [`Graph::end_call`].
    #[inline(always)]
    pub fn let_go_briefly(&mut self, id: NodeId) -> bool {
        self.drop_holder(id);
        let (mut next, mut is_done) = (Some(id), true);
        for _ in 0..BRIEF {
            let Some(id) = next.take() else { return is_done };
            let node = &mut self.nodes[id];
            if node.references > 1 {
                node.references -= 1;
                return is_done;
            }
            let is_light = node.op.folds() || matches!(node.op, Op::Literal(_));
            if !is_light || node.stored.is_some() || !self.labels.is_empty() {
                self.touched.push(id);
                return false;
            }
            self.unnumber(id);
            let node = self.nodes.remove(id).expect("a counted node exists");
            for &arg in &node.args {
                let operand = &mut self.nodes[arg];
                if operand.references > 1 {
                    operand.references -= 1;
                } else if let Some(other) = next.replace(arg) {
                    self.touched.push(other);
                    is_done = false;
                }
            }
        }
        self.touched.extend(next);
        is_done && next.is_none()
    }
}
