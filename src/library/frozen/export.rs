//! A frozen function to bytes, and back.
//!
//! An export uses none of the function's recordings, since those may assume that an argument has no
//! derivative. It traces the function again, with a variable for each float.

use std::sync::Arc;

use hashbrown::HashSet;

use super::{Call, Frozen, Function, plain_call};
use crate::error::{Result, bail, ensure};
use crate::exchange;
use crate::graph::{Graph, NodeId, Role};
use crate::program::stored::StoredFunction;
use crate::program::template::Template;
use crate::program::{Form, form_of};
use crate::runtime::{Handle, Session};

/// The room that the host's function gets for its results.
pub(super) const MAX_RESULTS: usize = 1 << 16;

impl Frozen {
    pub fn stored(&self) -> Result<Arc<StoredFunction>> {
        let Function::Stored(stored) = &self.function else {
            bail!(
                State,
                "only an imported function has fixed inputs and results; export this one, and import it"
            );
        };
        Ok(stored.clone())
    }
}

pub fn export(
    session: &mut Session<'_>,
    frozen: Handle,
    key: u64,
    examples: &[NodeId],
) -> Result<Vec<u8>> {
    ensure!(
        !session.in_body() && !session.is_recording(),
        State,
        "a body or another function is being recorded; export before or after it"
    );
    let function = session.with_object(frozen, |_, own: &mut Frozen| Ok(own.function.clone()))?;
    let stored = match &function {
        Function::Stored(stored) if examples.is_empty() => stored.clone(),
        Function::Stored(stored) => {
            stored.check_arguments(session, examples).map(|()| stored.clone())?
        }
        Function::Host(_) => {
            let forms = examples.iter().map(|&example| form_of(session, example)).collect();
            Arc::new(session.freezing(|session| trace(session, &function, key, forms))?)
        }
    };
    // Computing the constants may run the host's code, which may release their holders.
    stored.constants.iter().for_each(|&constant| session.touch(constant));
    let structure = session.with_object(frozen, |_, own: &mut Frozen| Ok(own.structure.clone()))?;
    exchange::export_function(session, &stored, &structure)
}

fn trace(
    session: &mut Session<'_>,
    function: &Function,
    key: u64,
    forms: Vec<Form>,
) -> Result<StoredFunction> {
    let freezing = Graph::freezing(session);
    freezing.is_for_export = true;
    let (recording, mut arguments, mut inputs) = (freezing.recording, Vec::new(), Vec::new());
    for (dtype, shape) in forms {
        let argument =
            session.add_placeholder(recording, (dtype, shape, Role::Lane), dtype.is_float())?;
        arguments.push(argument);
        inputs.push(if dtype.is_float() { session.variable(argument)? } else { argument });
    }
    let outputs = plain_call(session, function, Call { key, inputs: &inputs, room: MAX_RESULTS })?;
    let Template { program, captures, .. } = Template::new(session, &arguments, &outputs)?;
    let variables: HashSet<&NodeId> = session.recording(recording)?.differentiated.iter().collect();
    let ports = (0..).zip(&inputs).filter(|(_, input)| variables.contains(input));
    let differentiated = ports.map(|(port, _)| port).collect();
    Ok(StoredFunction { program, constants: captures, differentiated })
}

pub fn import(session: &mut Session<'_>, sealed: &[u8]) -> Result<Handle> {
    let (stored, structure) = exchange::import_function(session, sealed)?;
    stored.constants.iter().for_each(|&constant| session.hold(constant));
    session.issue_object(Frozen { structure, ..Frozen::new(Function::Stored(Arc::new(stored))) })
}
