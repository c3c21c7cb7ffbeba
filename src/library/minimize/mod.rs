//! Minimising a smooth loss that the host records, by L-BFGS or by Newton's method.

mod derivative;
mod lbfgs;
mod line_search;
mod newton;
mod objective;
mod vector;

use super::check_outside_bodies;
use crate::error::{Result, ensure};
use crate::graph::NodeId;
use crate::runtime::Session;
use lbfgs::Lbfgs;
pub use objective::LossCallback;
use objective::{Objective, Point};

/// Iterations that better neither the loss nor the gradient's norm, before rounding is blamed.
const PATIENCE: u32 = 10;

#[derive(Clone, Copy)]
pub enum Solver {
    Lbfgs { history: usize },
    NewtonCg,
}

pub struct Options {
    pub solver: Solver,
    pub max_iterations: u64,
    pub gradient_tolerance: f64,
    pub loss_tolerance: f64,
}

#[derive(Clone, Copy)]
pub enum Stop {
    Gradient,
    Loss,
    Stalled,
    Iterations,
}

pub struct Report {
    pub iterations: u64,
    pub evaluations: u64,
    pub loss: f64,
    pub gradient_norm: f64,
    pub stop: Stop,
}

/// Tells a run that still gains from one that only follows rounding errors.
struct Progress {
    least_loss: f64,
    least_norm: f64,
    idle: u32,
}

impl Progress {
    fn note(&mut self, point: &Point) {
        let gains = point.loss < self.least_loss || point.gradient_norm < self.least_norm;
        self.idle = if gains { 0 } else { self.idle + 1 };
        self.least_loss = self.least_loss.min(point.loss);
        self.least_norm = self.least_norm.min(point.gradient_norm);
    }
}

/// `initial` is not empty.
pub fn minimize(
    session: &mut Session<'_>,
    loss: &LossCallback<'_>,
    initial: &[NodeId],
    options: &Options,
) -> Result<(Vec<NodeId>, Report)> {
    check_outside_bodies(session, "minimise")?;
    ensure!(
        options.gradient_tolerance >= 0.0 && options.loss_tolerance >= 0.0,
        InvalidArgument,
        "a tolerance is negative or NaN; use 0 for none"
    );
    let (mut objective, start) = Objective::new(session, loss, initial)?;
    let start_norm = start.dot(session, &start)?.sqrt();
    let mut point = objective.evaluate(session, start)?;
    ensure!(
        point.is_finite(),
        InvalidArgument,
        "at the start the loss is {} and its gradient's norm is {}; start where both are finite",
        point.loss,
        point.gradient_norm
    );
    let first_norm = point.gradient_norm;
    let mut progress = Progress { least_loss: point.loss, least_norm: first_norm, idle: 0 };
    let (mut lbfgs, mut iterations, mut has_levelled) = (Lbfgs::default(), 0, false);

    let stop = loop {
        if point.gradient_norm <= options.gradient_tolerance {
            break Stop::Gradient;
        } else if has_levelled {
            break Stop::Loss;
        } else if progress.idle >= PATIENCE {
            break Stop::Stalled;
        } else if iterations == options.max_iterations {
            break Stop::Iterations;
        }
        let next = match options.solver {
            Solver::Lbfgs { history } => lbfgs.step(session, &mut objective, &point, history)?,
            Solver::NewtonCg => newton::step(session, &mut objective, &point, first_norm)?,
        };
        let Some(next) = next else { break Stop::Stalled };
        has_levelled = (point.loss - next.loss).abs() < options.loss_tolerance * point.loss.abs();
        progress.note(&next);
        (point, iterations) = (next, iterations + 1);
    };
    let is_by_tolerance = matches!(stop, Stop::Gradient | Stop::Loss);
    let found =
        derivative::minimiser(session, &mut objective, &point, start_norm, is_by_tolerance)?;
    let Point { loss, gradient_norm, .. } = point;
    let evaluations = objective.evaluations;
    Ok((found, Report { iterations, evaluations, loss, gradient_norm, stop }))
}
