//! L-BFGS. Its first guess at the inverse Hessian is a diagonal that it learns, after Gilbert and
//! Lemaréchal, so parameters of very different scales cost few more steps.

use std::collections::VecDeque;

use super::line_search::search;
use super::objective::{Objective, Point};
use super::vector::Vector;
use crate::error::Result;
use crate::graph::{Graph, NodeId};
use crate::library::products::dot;
use crate::op::Binary::{Div, Max, Sub};
use crate::runtime::Session;

/// The least share of its curvature that an entry of the diagonal keeps in one update.
const LEAST_KEPT: f64 = 1e-12;

#[derive(Default)]
pub struct Lbfgs {
    pairs: VecDeque<Pair>,
    diagonal: Option<Vector>,
}

struct Pair {
    step: Vector,
    /// Of the gradient, over the step.
    change: Vector,
    /// Their dot product, which is positive.
    curvature: f64,
}

impl Lbfgs {
    pub fn step(
        &mut self,
        session: &mut Session<'_>,
        objective: &mut Objective<'_>,
        from: &Point,
        history: usize,
    ) -> Result<Option<Point>> {
        loop {
            let direction = self.direction(session, from)?;
            if let Some(next) = search(session, objective, from, &direction)? {
                self.learn(session, from, &next, history)?;
                return Ok(Some(next));
            }
            // What was learnt may mislead, so the gradient alone has a last try.
            if std::mem::take(self).pairs.is_empty() {
                return Ok(None);
            }
        }
    }

    fn direction(&self, session: &mut Session<'_>, at: &Point) -> Result<Vector> {
        let Some(diagonal) = &self.diagonal else {
            return at.gradient.times(session, -1.0 / at.gradient_norm);
        };
        let mut direction = at.gradient.times(session, -1.0)?;
        let mut shares = Vec::with_capacity(self.pairs.len());
        for pair in self.pairs.iter().rev() {
            let share = pair.step.dot(session, &direction)? / pair.curvature;
            direction = direction.plus(session, -share, &pair.change)?;
            shares.push(share);
        }
        direction = Vector::compute(session, [&direction, diagonal], |g, [a, b]| g.mul(a, b))?;
        for (pair, share) in self.pairs.iter().zip(shares.into_iter().rev()) {
            let excess = pair.change.dot(session, &direction)? / pair.curvature;
            direction = direction.plus(session, share - excess, &pair.step)?;
        }
        Ok(direction)
    }

    fn learn(
        &mut self,
        session: &mut Session<'_>,
        from: &Point,
        to: &Point,
        history: usize,
    ) -> Result<()> {
        let step = to.place.plus(session, -1.0, &from.place)?;
        let change = to.gradient.plus(session, -1.0, &from.gradient)?;
        let curvature = step.dot(session, &change)?;
        if curvature <= 0.0 || !curvature.is_finite() {
            return Ok(());
        }
        let old = match self.diagonal.take() {
            Some(diagonal) => diagonal,
            None => Vector::compute(session, [&step], |g, [step]| g.full_like(step, 1.0))?,
        };
        let update = |g: &mut Graph, operands| next_diagonal(g, operands, curvature);
        self.diagonal = Some(Vector::compute(session, [&old, &step, &change], update)?);
        if self.pairs.len() == history {
            self.pairs.pop_front();
        }
        self.pairs.push_back(Pair { step, change, curvature });
        Ok(())
    }
}

/// Scales the inverse diagonal to fit the pair, and takes the diagonal of its BFGS update.
fn next_diagonal(
    g: &mut Graph,
    [old, step, change]: [NodeId; 3],
    curvature: f64,
) -> Result<NodeId> {
    let fit = g.mul(old, change).and_then(|image| dot(g, image, change))?;
    let direct = g.with_number(Div, fit, curvature).and_then(|scale| g.div(scale, old))?;

    let pull = g.mul(direct, step)?;
    let (own, total) = (g.mul(pull, step)?, dot(g, pull, step)?);
    let share = g.div(own, total).and_then(|explored| g.number_with(Sub, 1.0, explored))?;
    let kept = g.with_number(Max, share, LEAST_KEPT).and_then(|share| g.mul(direct, share))?;
    let learnt = g.mul(change, change).and_then(|square| g.with_number(Div, square, curvature))?;
    g.add(kept, learnt).and_then(|direct| g.number_with(Div, 1.0, direct))
}
