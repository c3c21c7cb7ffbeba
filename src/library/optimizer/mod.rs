//! First-order optimisers, which hold their parameters and the state that goes with each.

mod editing;
mod pack;
mod settings;
mod snapshot;
mod stand_in;
mod update;

use serde::{Deserialize, Serialize};

use super::check_outside_bodies;
use crate::ad;
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure, error};
use crate::graph::dropped::ParameterId;
use crate::graph::steering::Parameters;
use crate::graph::{Dims, Graph, NodeId, Op, Shape};
use crate::op::Domain;
use crate::runtime::Session;
use crate::runtime::context::{Named, Object};
pub use settings::{Setting, Settings};
pub use stand_in::{Progress, Reading};

/// Snapshots hold these by position: add at the end only.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Method {
    Sgd,
    Adam,
    AdamW,
    RmsProp,
}

impl Method {
    pub fn moments(self) -> usize {
        if self == Self::Sgd { 1 } else { 2 }
    }

    fn corrects_bias(self) -> bool {
        matches!(self, Self::Adam | Self::AdamW)
    }
}

pub struct Optimizer {
    pub method: Method,
    pub steps: u64,
    parameters: Vec<Parameter>,
    packs: Vec<pack::Pack>,
    /// Present in the copy that a frozen function changes while it is recorded.
    trace: Option<stand_in::TraceState>,
}

#[derive(Clone)]
struct Parameter {
    id: ParameterId,
    /// What the host computes with.
    variable: NodeId,
    state: State,
    settings: Settings,
}

/// Constants, in f32 for an f16 parameter, so that small updates add up.
#[derive(Clone)]
struct State {
    value: NodeId,
    /// The velocity or the running mean of the gradient; then, but for SGD, that of its square.
    moments: Vec<NodeId>,
    /// Of a sparse parameter under Adam: for each running mean, the weight that each row's gradients
    /// have in it. A row that is seldom seen so starts as a new parameter would.
    row_weights: Vec<NodeId>,
    /// For each running mean, the weight that its initial zero still has.
    biases: [f64; 2],
}

impl State {
    fn arrays(&self) -> impl Iterator<Item = NodeId> {
        [self.value].into_iter().chain(self.moments.iter().chain(&self.row_weights).copied())
    }

    /// Puts others in the place of its arrays, in the order of [`State::arrays`].
    fn with_arrays(&self, arrays: impl IntoIterator<Item = NodeId>) -> Self {
        let mut new = self.clone();
        let places = [&mut new.value].into_iter().chain(&mut new.moments);
        places.chain(&mut new.row_weights).zip(arrays).for_each(|(place, array)| *place = array);
        new
    }
}

/// The shape of one number for each row of an array of `shape`, which broadcasts against it.
fn one_for_each_row(shape: &Shape) -> Result<Shape> {
    let size = |(axis, &size): (usize, &usize)| if axis == 0 { size } else { 1 };
    Shape::new(&shape.dims().iter().enumerate().map(size).collect::<Dims>())
}

impl Parameter {
    fn new(g: &mut Graph, dtype: DType, state: State, settings: Settings) -> Result<Self> {
        let variable = g.cast(state.value, dtype).and_then(|value| g.variable(value))?;
        let parameter = Self { id: g.new_parameter(), variable, state, settings };
        parameter.claim_variable(g);
        Ok(parameter)
    }

    /// The same parameter at a later step.
    fn with_state(&self, g: &mut Graph, state: State) -> Result<Self> {
        let dtype = g[self.variable].dtype;
        let variable = g.cast(state.value, dtype).and_then(|value| g.variable(value))?;
        Ok(Self { variable, state, ..*self })
    }

    /// Marks the variable, so that a loss from it is known to be stale after the next step.
    fn claim_variable(&self, g: &mut Graph) {
        g.claim_variable(self.variable, self.id);
    }

    /// Marks a user's variable that gave the parameter its value, as an earlier step of it.
    fn claim_source(&self, g: &mut Graph, source: NodeId) {
        g.variable_info_mut(source).into_iter().for_each(|it| it.copied_to = Some(self.id));
        g.note_steering(&[source], Parameters::only(self.id), g[self.variable].serial);
    }

    fn arrays(&self) -> impl Iterator<Item = NodeId> {
        [self.variable].into_iter().chain(self.state.arrays())
    }

    fn replace(&mut self, g: &mut Graph, new: Self) {
        new.claim_variable(g);
        if new.variable != self.variable {
            g.note_replaced(self.variable);
        }
        new.arrays().for_each(|node| g.hold(node));
        std::mem::replace(self, new).arrays().for_each(|node| g.let_go(node));
    }
}

/// `x`, which must have the type and shape of `like`, as a constant of the state's type.
fn admit(g: &mut Graph, like: NodeId, x: NodeId, noun: &str, index: usize) -> Result<NodeId> {
    let (own, given) = (&g[like], &g[x]);
    ensure!(
        own.dtype == given.dtype,
        Type,
        "parameter {index} needs a {noun} of {}, not of {}; cast it",
        own.dtype,
        given.dtype
    );
    ensure!(
        own.shape == given.shape,
        Shape,
        "parameter {index} has shape {} and its {noun} has {}; reshape it",
        own.shape,
        given.shape
    );
    g.detach(x).and_then(|x| g.widen(x))
}

/// The f32 constant that an f16 gradient was rounded from. That of a mean over a large texture is
/// too small for f16.
fn unrounded(g: &mut Graph, gradient: NodeId) -> Result<Option<NodeId>> {
    let (mut x, shape) = (gradient, g[gradient].shape.clone());
    while matches!(g[x].op, Op::Copy | Op::Detach) {
        x = g[x].args[0];
    }
    match (&g[x].op, g[x].dtype, g[x].args.as_slice()) {
        (Op::Cast, DType::F16, &[wide]) if g[wide].dtype == DType::F32 => {
            g.detach(wide).and_then(|wide| g.copy_as(wide, &shape)).map(Some)
        }
        _ => Ok(None),
    }
}

impl Object for Optimizer {
    fn arrays(&self) -> Vec<NodeId> {
        self.parameters.iter().flat_map(Parameter::arrays).collect()
    }
}

impl Named for Optimizer {
    const KIND: &'static str = "an optimiser";
}

impl Optimizer {
    pub fn new(method: Method) -> Self {
        Self { method, steps: 0, parameters: Vec::new(), packs: Vec::new(), trace: None }
    }

    pub fn count(&self) -> usize {
        self.parameters.len()
    }

    fn at(&mut self, index: usize) -> Result<&mut Parameter> {
        let count = self.count();
        self.parameters.get_mut(index).ok_or_else(|| {
            error!(
                Index,
                "there is no parameter {index}; the optimiser has {count}, counted from 0"
            )
        })
    }

    fn check_is_no_stand_in(&self, what: &str) -> Result<()> {
        ensure!(
            self.trace.is_none(),
            State,
            "a frozen function cannot {what} of an optimiser from outside it; do that between its calls, each of which sees the change"
        );
        Ok(())
    }

    pub fn add(&mut self, g: &mut Graph, initial: NodeId, rate: f64) -> Result<()> {
        self.check_is_no_stand_in("add to the parameters")?;
        check_outside_bodies(g, "change an optimiser")?;
        let dtype = g.common_type(Domain::Floats, &[initial])?;
        let settings = Settings::new(self.method).with(self.method, Setting::Rate, rate)?;
        let value = g.detach(initial).and_then(|value| g.widen(value))?;
        let moments = vec![g.full_like(value, 0.0)?; self.method.moments()];
        let state = State { value, moments, row_weights: Vec::new(), biases: [1.0; 2] };
        let parameter = Parameter::new(g, dtype, state, settings)?;
        parameter.claim_source(g, initial);
        parameter.arrays().for_each(|node| g.hold(node));
        self.parameters.push(parameter);
        Ok(())
    }

    pub fn variable(&mut self, index: usize) -> Result<NodeId> {
        Ok(self.at(index)?.variable)
    }

    pub fn write(&mut self, g: &mut Graph, index: usize, written: NodeId) -> Result<()> {
        check_outside_bodies(g, "change an optimiser")?;
        let parameter = self.at(index)?;
        let dtype = g[parameter.variable].dtype;
        let mut value = admit(g, parameter.variable, written, "new value", index)?;
        if dtype == DType::F16 {
            // Or a projection between steps would round every small update away.
            let is_unchanged = g.eq(written, parameter.variable)?;
            value = g.select(is_unchanged, parameter.state.value, value)?;
        }
        let state = State { value, ..parameter.state.clone() };
        let new = parameter.with_state(g, state)?;
        new.claim_variable(g);
        new.claim_source(g, written);
        parameter.replace(g, new);
        Ok(())
    }

    pub fn get(&mut self, index: usize, setting: Setting) -> Result<f64> {
        setting.check_applies(self.method)?;
        let value = self.at(index)?.settings[setting];
        if let Some(trace) = &mut self.trace {
            trace.readings.push(Reading { index, setting, value });
        }
        Ok(value)
    }

    pub fn set(&mut self, g: &mut Graph, index: usize, setting: Setting, value: f64) -> Result<()> {
        self.check_is_no_stand_in("change the settings")?;
        let (method, parameter) = (self.method, self.at(index)?);
        let settings = parameter.settings.with(method, setting, value)?;
        let is_sparse = settings.variant().is_sparse;
        if method.corrects_bias() && is_sparse != parameter.settings.variant().is_sparse {
            let mut new = parameter.clone();
            let State { value, biases, ref mut row_weights, .. } = new.state;
            row_weights.clear();
            for bias in biases.into_iter().filter(|_| is_sparse) {
                let weight = Scalar::from_f64(g[value].dtype, 1.0 - bias);
                row_weights.push(g.user_literal(weight, one_for_each_row(&g[value].shape)?)?);
            }
            parameter.replace(g, new);
        }
        parameter.settings = settings;
        Ok(())
    }

    fn variables(&self) -> Vec<NodeId> {
        self.parameters.iter().map(|parameter| parameter.variable).collect()
    }

    /// A step down the gradient of `loss`, which it computes too.
    pub fn descend(
        &mut self,
        session: &mut Session<'_>,
        loss: NodeId,
        also: &[NodeId],
    ) -> Result<()> {
        check_outside_bodies(session, "step an optimiser")?;
        let (gradients, is_related) = ad::gradients_of(session, loss, &self.variables())?;
        // An empty batch gives a constant loss, and rightly a gradient of zero.
        let is_in_empty_batch = |own: &Parameter| session.may_be_behind_empty_array(own.variable);
        ensure!(
            is_related
                || self.parameters.iter().any(is_in_empty_batch)
                || session.leave_to_plain_call(),
            Derivative,
            "the loss depends on none of the optimiser's parameters; compute it from the \
             parameters that the optimiser gives, and ask for them again after each step"
        );
        self.step(session, &gradients, &[&[loss], also].concat())
    }

    /// Computes the updates, and `also`, together. Nothing changes until all have succeeded.
    pub fn step(
        &mut self,
        session: &mut Session<'_>,
        gradients: &[NodeId],
        also: &[NodeId],
    ) -> Result<()> {
        check_outside_bodies(session, "step an optimiser")?;
        ensure!(
            gradients.len() == self.count(),
            InvalidArgument,
            "the optimiser has {} parameters, and there are {} gradients; give one for each",
            self.count(),
            gradients.len()
        );
        ad::check_gradients(session, gradients, &self.variables())?;
        let ids = self.parameters.iter().map(|own| Parameters::only(own.id));
        if let Some(parameters) = ids.reduce(Parameters::join) {
            let now = session.now();
            session.note_steering(gradients, parameters, now);
        }
        let as_constant = |(index, (old, &gradient)): (usize, (&Parameter, &NodeId))| {
            // The gradient of an f16 parameter may also be f32, as its state is.
            let is_wide = session[gradient].dtype == session[old.state.value].dtype;
            let like = if is_wide { old.state.value } else { old.variable };
            let rounded = admit(session, like, gradient, "gradient", index)?;
            Ok(unrounded(session, gradient)?.unwrap_or(rounded))
        };
        let gradients: Vec<NodeId> = self
            .parameters
            .iter()
            .zip(gradients)
            .enumerate()
            .map(as_constant)
            .collect::<Result<_>>()?;
        let updated = self.advance(session, &gradients, also)?;
        for (index, new) in updated {
            self.parameters[index].replace(session, new);
        }
        self.steps = self.steps.saturating_add(1);
        Ok(())
    }

    /// Each parameter's index and its next step, which is computed unless a function is being frozen.
    fn advance(
        &mut self,
        session: &mut Session<'_>,
        gradients: &[NodeId],
        also: &[NodeId],
    ) -> Result<Vec<(usize, Parameter)>> {
        let (method, parameters) = (self.method, &self.parameters);
        let next = |old: &Parameter| {
            let biases = update::next_biases(method, &old.settings, old.state.biases);
            (biases, update::factors(method, &old.settings, biases))
        };
        let (biases, factors): (Vec<_>, Vec<_>) = parameters.iter().map(next).unzip();

        // A replay has a port for each array, and the search for a NaN should name a parameter's own.
        let may_pack = !session.is_freezing() && !session.state().settings.check_nan;
        let (mut packed, mut is_packed) = (Vec::new(), vec![false; parameters.len()]);
        for members in if may_pack { pack::choose(session, parameters) } else { Vec::new() } {
            members.iter().for_each(|&index| is_packed[index] = true);
            let pack = (members, &self.packs[..]);
            packed.push(pack::Update::record(
                session, method, pack, parameters, gradients, &factors,
            )?);
        }

        let (mut updated, mut all_factors) = (Vec::with_capacity(gradients.len()), Vec::new());
        for (index, old) in parameters.iter().enumerate().filter(|it| !is_packed[it.0]) {
            let (first, gradient) = (all_factors.len(), gradients[index]);
            for &factor in &factors[index] {
                let factor = session.varying_number(gradient, factor)?;
                all_factors.push(match self.trace {
                    Some(_) => session.placeholder(factor)?,
                    None => factor,
                });
            }
            let (rule, arrays) = ((method, old.settings.variant()), old.state.arrays());
            let arrays: Vec<NodeId> = arrays.collect();
            let arrays = update::advance(session, rule, &all_factors[first..], &arrays, gradient)?;
            let state = State { biases: biases[index], ..old.state.with_arrays(arrays) };
            updated.push((index, old.with_state(session, state)?));
        }

        if !session.is_freezing() {
            let mut results = also.to_vec();
            results.extend(updated.iter().flat_map(|(_, new)| new.arrays()));
            results.extend(packed.iter().flat_map(|update| &update.results));
            session.evaluate(&results)?;
            // A faulty result would mark every later value of its parameter.
            session.check_faults_of(&results)?;
        } else if let Some(trace) = &mut self.trace {
            trace.placeholders.extend(all_factors);
            trace.progress.steps += 1;
        }
        let mut packs = Vec::new();
        for update in packed {
            let (pack, states) = update.finish(session, parameters, &biases)?;
            for (index, state) in states {
                updated.push((index, parameters[index].with_state(session, state)?));
            }
            packs.push(pack);
        }
        self.packs = packs;
        Ok(updated)
    }
}
