//! The host's loss, as a function of one vector that holds all its parameters.

use hashbrown::HashSet;

use super::vector::{Vector, briefly, read_number};
use crate::ad;
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::graph::{Graph, NodeId, Shape};
use crate::library::shapes::concatenate;
use crate::op::Domain;
use crate::runtime::{Handle, Session};

/// Takes handles to the parameters, and fills in one that it gives up.
pub type LossCallback<'a> = dyn Fn(&[Handle], &mut Handle) -> Result<()> + 'a;

pub struct Objective<'a> {
    callback: &'a LossCallback<'a>,
    shapes: Vec<Shape>,
    pub evaluations: u64,
    /// The caller's variables that the loss has depended on. Not counted as references.
    pub outer_variables: HashSet<NodeId>,
}

pub struct Point {
    pub place: Vector,
    pub loss: f64,
    pub gradient: Vector,
    pub gradient_norm: f64,
}

impl Point {
    pub fn is_finite(&self) -> bool {
        self.loss.is_finite() && self.gradient_norm.is_finite()
    }
}

/// The loss and its gradients at one place, not yet computed.
pub struct Recording {
    pub variables: Vec<NodeId>,
    loss: NodeId,
    pub gradients: Vec<NodeId>,
}

fn join(g: &mut Graph, parts: &[NodeId]) -> Result<NodeId> {
    let flat = parts.iter().map(|&part| g.detach(part).and_then(|part| g.flatten(part)));
    let flat = flat.collect::<Result<Vec<_>>>()?;
    concatenate(g, &flat, 0)
}

impl<'a> Objective<'a> {
    /// Also gives `initial` as a vector.
    pub fn new(
        session: &mut Session<'_>,
        callback: &'a LossCallback<'a>,
        initial: &[NodeId],
    ) -> Result<(Self, Vector)> {
        ensure!(
            session.common_type(Domain::Floats, initial)? != DType::F16,
            Type,
            "f16 is too coarse for a line search; cast the parameters to f32"
        );
        let shapes = initial.iter().map(|&part| session[part].shape.clone()).collect();
        let start = join(session, initial).and_then(|start| Vector::of(session, start))?;
        Ok((Self { callback, shapes, evaluations: 0, outer_variables: HashSet::new() }, start))
    }

    /// An array for each parameter.
    pub fn split(&self, g: &mut Graph, vector: &Vector) -> Result<Vec<NodeId>> {
        let (whole, mut end) = (vector.node(g)?, 0);
        let next = |shape: &Shape| {
            end += shape.len();
            g.slice(whole, 0, end - shape.len(), shape.len(), 1).and_then(|x| g.reshape(x, shape))
        };
        self.shapes.iter().map(next).collect()
    }

    pub fn evaluate(&mut self, session: &mut Session<'_>, place: Vector) -> Result<Point> {
        let (loss, gradient) = self.with_recording(session, &place, |session, _, recording| {
            let (loss, gradient) = (recording.loss, join(session, &recording.gradients)?);
            session.evaluate(&[loss, gradient])?;
            Ok((read_number(session, loss)?, Vector::of(session, gradient)?))
        })?;
        let gradient_norm = gradient.dot(session, &gradient)?.sqrt();
        Ok(Point { place, loss, gradient, gradient_norm })
    }

    pub fn with_recording<T>(
        &mut self,
        session: &mut Session<'_>,
        place: &Vector,
        action: impl FnOnce(&mut Session<'_>, &Self, &Recording) -> Result<T>,
    ) -> Result<T> {
        self.evaluations = self.evaluations.saturating_add(1);
        briefly(session, |session| {
            let values = self.split(session, place)?;
            let variables = values.into_iter().map(|value| session.variable(value));
            let variables = variables.collect::<Result<Vec<_>>>()?;
            // History that leads to no held variable is dropped as it is computed.
            variables.iter().for_each(|&variable| session.hold(variable));
            let result = self.record_loss(session, &variables).and_then(|loss| {
                self.outer_variables.extend(session.variables_behind(&[loss], &variables));
                let gradients = ad::grad(session, loss, &variables)?;
                action(session, self, &Recording { variables: variables.clone(), loss, gradients })
            });
            variables.iter().for_each(|&variable| session.let_go(variable));
            result
        })
    }

    fn record_loss(&self, session: &mut Session<'_>, variables: &[NodeId]) -> Result<NodeId> {
        let lent = variables.iter().map(|&variable| session.issue_as_is(variable));
        let (lent, mut result) = (lent.collect::<Result<Vec<_>>>()?, 0);
        let loss = session.suspended(|| (self.callback)(&lent, &mut result)).and_then(|()| {
            ensure!(!session.in_body(), State, "the callback left a body open; end it");
            ensure!(result != 0, Callback, "the callback left the loss unset");
            session.array(result)
        });
        lent.into_iter().chain([result]).for_each(|handle| session.release_handle(handle));
        loss
    }

    /// The Hessian times `vector`: the derivative of the gradient along it.
    pub fn curvature(
        &self,
        session: &mut Session<'_>,
        recording: &Recording,
        vector: &Vector,
    ) -> Result<Vector> {
        briefly(session, |session| {
            let tangents = self.split(session, vector)?;
            let parts = ad::jvp(session, &recording.gradients, &recording.variables, &tangents)?;
            join(session, &parts).and_then(|product| Vector::of(session, product))
        })
    }
}
