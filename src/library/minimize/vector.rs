//! Computed, flat arrays that belong to no node, so that a solver's state keeps no history.

use std::sync::Arc;

use crate::buffer::Stored;
use crate::dtype::{DType, Scalar};
use crate::error::Result;
use crate::graph::{Graph, NodeId, Shape};
use crate::library::products;
use crate::op::Binary::Mul;
use crate::runtime::Session;

#[derive(Clone)]
pub struct Vector(Arc<Stored>);

/// Frees the nodes that `action` makes as it ends, and not as the whole call does.
pub fn briefly<T>(session: &mut Session<'_>, action: impl FnOnce(&mut Session<'_>) -> T) -> T {
    let outer = session.suspend_call();
    let result = action(session);
    session.resume_call(outer);
    result
}

pub fn read_number(session: &mut Session<'_>, x: NodeId) -> Result<f64> {
    let dtype = session[x].dtype;
    Ok(Scalar::from_bytes(dtype, &session.read_to_vec(x)?).to_f64())
}

impl Vector {
    pub fn of(session: &mut Session<'_>, x: NodeId) -> Result<Self> {
        session.evaluate(&[x])?;
        if let Some(stored) = &session[x].stored {
            return Ok(Self(stored.clone()));
        }
        // A literal has no buffer.
        let (dtype, bytes) = (session[x].dtype, session.read_to_vec(x)?);
        session.store(dtype, &bytes).map(Self)
    }

    pub fn compute<const N: usize>(
        session: &mut Session<'_>,
        operands: [&Self; N],
        record: impl FnOnce(&mut Graph, [NodeId; N]) -> Result<NodeId>,
    ) -> Result<Self> {
        briefly(session, |session| {
            let mut nodes = [NodeId::default(); N];
            for (node, operand) in nodes.iter_mut().zip(operands) {
                *node = operand.node(session)?;
            }
            record(session, nodes).and_then(|result| Self::of(session, result))
        })
    }

    pub fn len(&self) -> usize {
        self.0.buffer.len
    }

    pub fn dtype(&self) -> DType {
        self.0.buffer.dtype
    }

    pub fn node(&self, g: &mut Graph) -> Result<NodeId> {
        g.data(self.0.clone(), Shape::new(&[self.len()])?)
    }

    pub fn dot(&self, session: &mut Session<'_>, other: &Self) -> Result<f64> {
        briefly(session, |session| {
            let (a, b) = (self.node(session)?, other.node(session)?);
            products::dot(session, a, b).and_then(|dot| read_number(session, dot))
        })
    }

    pub fn times(&self, session: &mut Session<'_>, factor: f64) -> Result<Self> {
        Self::compute(session, [self], |g, [x]| g.with_number(Mul, x, factor))
    }

    /// `self + factor * other`
    pub fn plus(&self, session: &mut Session<'_>, factor: f64, other: &Self) -> Result<Self> {
        Self::compute(session, [self, other], |g, [x, y]| {
            g.with_number(Mul, y, factor).and_then(|scaled| g.add(x, scaled))
        })
    }
}
