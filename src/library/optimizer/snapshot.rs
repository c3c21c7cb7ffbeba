//! An optimiser as bytes: a [`Snapshot`], and then, from version 2 on, a [`SavedVariant`] for each
//! parameter.

use serde::{Deserialize, Serialize};

use super::{Method, Optimizer, Parameter, Settings, State, one_for_each_row};
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::exchange::envelope::{Format, append};
use crate::graph::{NodeId, Shape};
use crate::library::check_outside_bodies;
use crate::runtime::Session;
use crate::runtime::context::Object;

const FORMAT: Format = Format { kind: 2, version: 2, contents: "an optimiser" };

#[derive(Serialize, Deserialize)]
struct Snapshot {
    method: Method,
    steps: u64,
    parameters: Vec<SavedParameter>,
}

#[derive(Serialize, Deserialize)]
struct SavedParameter {
    dtype: DType,
    dims: Vec<usize>,
    /// The settings that are numbers.
    numbers: [f64; 8],
    biases: [f64; 2],
    value: Vec<u8>,
    moments: Vec<Vec<u8>>,
}

#[derive(Default, Serialize, Deserialize)]
struct SavedVariant {
    switches: [bool; 2],
    row_weights: Vec<Vec<u8>>,
}

impl SavedParameter {
    fn of(session: &mut Session<'_>, parameter: &Parameter) -> Result<(Self, SavedVariant)> {
        let Parameter { variable, ref state, settings, .. } = *parameter;
        let mut read = |arrays: &[NodeId]| -> Result<Vec<Vec<u8>>> {
            arrays.iter().map(|&array| session.read_to_vec(array)).collect()
        };
        let [numbers @ .., uniform, sparse] = settings.0;
        let switches = [uniform, sparse].map(|switch| switch != 0.0);
        let variant = SavedVariant { switches, row_weights: read(&state.row_weights)? };
        let saved = Self {
            moments: read(&state.moments)?,
            value: session.read_to_vec(state.value)?,
            dtype: session[variable].dtype,
            dims: session[variable].shape.dims().to_vec(),
            numbers,
            biases: state.biases,
        };
        Ok((saved, variant))
    }

    fn restore(
        &self,
        session: &mut Session<'_>,
        method: Method,
        variant: &SavedVariant,
    ) -> Result<Parameter> {
        let (dtype, shape) = (self.dtype.working(), Shape::new(&self.dims)?);
        let mut settings = Settings::new(method);
        let (numbers, switches) = settings.0.split_at_mut(self.numbers.len());
        numbers.copy_from_slice(&self.numbers);
        switches.copy_from_slice(&variant.switches.map(f64::from));
        let has_weights = method.corrects_bias() && settings.variant().is_sparse;
        let rows = one_for_each_row(&shape)?;
        let fits = |bytes: &Vec<u8>, shape: &Shape| bytes.len() == shape.len() * dtype.size();
        ensure!(
            dtype.is_float()
                && self.moments.len() == method.moments()
                && self.moments.iter().chain([&self.value]).all(|bytes| fits(bytes, &shape))
                && variant.row_weights.len() == if has_weights { method.moments() } else { 0 }
                && variant.row_weights.iter().all(|bytes| fits(bytes, &rows)),
            Format,
            "the data is damaged: a parameter's state does not fit its type and shape"
        );
        let mut upload = |arrays: &[Vec<u8>], shape: &Shape| -> Result<Vec<NodeId>> {
            arrays.iter().map(|bytes| session.upload(dtype, shape.clone(), bytes)).collect()
        };
        let state = State {
            moments: upload(&self.moments, &shape)?,
            row_weights: upload(&variant.row_weights, &rows)?,
            value: session.upload(dtype, shape, &self.value)?,
            biases: self.biases,
        };
        Parameter::new(session, self.dtype, state, settings)
    }
}

impl Optimizer {
    pub fn export(&self, session: &mut Session<'_>) -> Result<Vec<u8>> {
        let saved = self.parameters.iter().map(|parameter| SavedParameter::of(session, parameter));
        let (parameters, variants): (Vec<_>, Vec<_>) = saved.collect::<Result<_>>()?;
        let mut payload = Vec::new();
        append(&mut payload, &Snapshot { method: self.method, steps: self.steps, parameters })?;
        append(&mut payload, &variants)?;
        FORMAT.seal(&payload)
    }

    pub fn import(session: &mut Session<'_>, sealed: &[u8]) -> Result<Self> {
        check_outside_bodies(session, "import an optimiser")?;
        let damaged = |cause| error!(Format, "the data is damaged: {cause}");
        let (Snapshot { method, steps, parameters }, rest) =
            postcard::take_from_bytes(FORMAT.open(sealed)?).map_err(damaged)?;
        let variants: Vec<SavedVariant> = match rest {
            [] => parameters.iter().map(|_| SavedVariant::default()).collect(),
            _ => postcard::from_bytes(rest).map_err(damaged)?,
        };
        ensure!(
            variants.len() == parameters.len(),
            Format,
            "the data is damaged: its parts differ in length"
        );
        let restored = parameters
            .iter()
            .zip(&variants)
            .map(|(saved, variant)| saved.restore(session, method, variant));
        let optimizer = Self {
            method,
            steps,
            parameters: restored.collect::<Result<_>>()?,
            packs: Vec::new(),
            trace: None,
        };
        optimizer.arrays().into_iter().for_each(|node| session.hold(node));
        Ok(optimizer)
    }
}
