//! The fast path for recording and releasing, in a few dozen instructions.
//!
//! It takes the usual cases, such as `x * y` on floats of one shape. Where the general builders
//! would broadcast, fold or report an error, it declines and the caller uses them.

use super::{Graph, NodeId, Op, Role, Shape, Source};
use crate::dtype::{DType, Scalar};
use crate::op::Domain;

/// The most nodes that a release frees on the fast path.
const BRIEF: usize = 16;

impl Graph {
    /// A unary or binary operation outside bodies, with one more holder.
    #[inline(always)]
    pub fn hold_elementwise<const N: usize>(
        &mut self,
        op: Op,
        args: [NodeId; N],
    ) -> Option<NodeId> {
        let (first, last) = (self.node(args[0]), self.node(args[N - 1]));
        let (domain, dtype): (Domain, DType) = match op {
            Op::Unary(op) => (op.domain(), first.dtype),
            Op::Binary(op) => (op.domain(), op.result(first.dtype)),
            _ => return None,
        };
        let shape = if first.shape.is_scalar() { &last.shape } else { &first.shape };
        let is_usual = match (&first.op, &last.op) {
            (Op::Escaped, _) | (_, Op::Escaped) | (Op::Literal(..), Op::Literal(..)) => false,
            _ => first.dtype == last.dtype && domain.contains(first.dtype),
        };
        if !is_usual || !(last.shape.is_scalar() || last.shape == *shape) || shape.len() == 0 {
            return None;
        }
        let known = self.find_numbered(&op, dtype, shape, Role::Lane, &args);
        // Cloning and dropping a shape take an atomic operation each; reusing one saves both.
        let shape = match self.spare_shape.is(shape) {
            true => std::mem::take(&mut self.spare_shape),
            false => shape.clone(),
        };
        self.hold_numbered(known, op, dtype, shape, &args)
    }

    /// A user's number of rank 0 outside bodies, with one more holder.
    pub fn hold_scalar(&mut self, Scalar { dtype, bits }: Scalar) -> Option<NodeId> {
        let op = Op::Literal(bits, Source::User);
        let known = self.find_numbered(&op, dtype, &Shape::SCALAR, Role::Lane, &[]);
        self.hold_numbered(known, op, dtype, Shape::SCALAR, &[])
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
        if !self.has_room() {
            return None;
        }
        let id = self.insert(op, dtype, shape, Role::Lane, args);
        self.node_mut(id).holders = 1;
        self.enter_numbered(id, args);
        Some(id)
    }

    /// As `let_go`, but frees only a few nodes, and none that owns a buffer or a callback. Returns
    /// false if it has left the rest for [`Graph::end_call`].
    #[inline(always)]
    pub fn let_go_briefly(&mut self, id: NodeId) -> bool {
        self.drop_holder(id);
        let (mut next, mut is_done) = (Some(id), true);
        for _ in 0..BRIEF {
            let Some(id) = next.take() else { return is_done };
            let node = self.node_mut(id);
            if node.references > 1 {
                node.references -= 1;
                return is_done;
            }
            let is_light = node.op.folds() || matches!(node.op, Op::Literal(..));
            if !is_light || node.stored.is_some() || !self.labels.is_empty() {
                self.touched.push(id);
                return false;
            }
            self.unnumber(id);
            self.pass_conversion_on(id);
            let node = self.node_mut(id);
            let (args, shape) = (std::mem::take(&mut node.args), std::mem::take(&mut node.shape));
            // The node owns nothing now, so its destructor can be skipped.
            std::mem::forget(self.nodes.remove(id));
            if !shape.is_scalar() {
                self.spare_shape = shape;
            }
            for &arg in &args {
                let operand = self.node_mut(arg);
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
