//! An optimiser as bytes.

use serde::{Deserialize, Serialize};

use super::{Method, Optimizer, Parameter, Settings, State};
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::exchange::envelope::{Format, append};
use crate::graph::{NodeId, Shape};
use crate::library::check_outside_bodies;
use crate::runtime::Session;
use crate::runtime::context::Object;

const FORMAT: Format = Format { kind: 2, version: 1, contents: "an optimiser" };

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
    settings: Settings,
    biases: [f64; 2],
    value: Vec<u8>,
    moments: Vec<Vec<u8>>,
}

impl SavedParameter {
    fn of(session: &mut Session<'_>, parameter: &Parameter) -> Result<Self> {
        let Parameter { variable, ref state, settings, .. } = *parameter;
        let moments = state.moments.iter().map(|&moment| session.read_to_vec(moment));
        Ok(Self {
            moments: moments.collect::<Result<_>>()?,
            value: session.read_to_vec(state.value)?,
            dtype: session[variable].dtype,
            dims: session[variable].shape.dims().to_vec(),
            settings,
            biases: state.biases,
        })
    }

    fn restore(&self, session: &mut Session<'_>, method: Method) -> Result<Parameter> {
        let (dtype, shape) = (self.dtype.working(), Shape::new(&self.dims)?);
        let has_size = |bytes: &Vec<u8>| bytes.len() == shape.len() * dtype.size();
        ensure!(
            dtype.is_float()
                && self.moments.len() == method.moments()
                && self.moments.iter().chain([&self.value]).all(has_size),
            Format,
            "the data is damaged: a parameter's state does not fit its type and shape"
        );
        let mut upload = |bytes: &Vec<u8>| session.upload(dtype, shape.clone(), bytes);
        let moments: Vec<NodeId> = self.moments.iter().map(&mut upload).collect::<Result<_>>()?;
        let state = State { value: upload(&self.value)?, moments, biases: self.biases };
        Parameter::new(session, self.dtype, state, self.settings)
    }
}

impl Optimizer {
    pub fn export(&self, session: &mut Session<'_>) -> Result<Vec<u8>> {
        let saved = self.parameters.iter().map(|parameter| SavedParameter::of(session, parameter));
        let parameters = saved.collect::<Result<_>>()?;
        let mut payload = Vec::new();
        append(&mut payload, &Snapshot { method: self.method, steps: self.steps, parameters })?;
        FORMAT.seal(&payload)
    }

    pub fn import(session: &mut Session<'_>, sealed: &[u8]) -> Result<Self> {
        check_outside_bodies(session, "import an optimiser")?;
        let Snapshot { method, steps, parameters } = postcard::from_bytes(FORMAT.open(sealed)?)
            .map_err(|cause| error!(Format, "the data is damaged: {cause}"))?;
        let restored = parameters.iter().map(|saved| saved.restore(session, method));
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
