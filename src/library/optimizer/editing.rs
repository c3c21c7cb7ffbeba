//! Reads and changes a parameter's state between steps: its moments, and which rows it has.

use super::Optimizer;
use crate::dtype::DType;
use crate::error::{Cause, Error, Result, ensure, error};
use crate::graph::{Graph, NodeId};
use crate::library::{check_outside_bodies, ordering, rows};
use crate::runtime::Session;

impl Optimizer {
    pub fn moment(&mut self, index: usize, which: usize) -> Result<NodeId> {
        let moments = &self.at(index)?.state.moments;
        ensure!(
            which < moments.len(),
            Index,
            "there is no moment {which}; this method has {}, counted from 0",
            moments.len()
        );
        Ok(moments[which])
    }

    pub fn set_moment(
        &mut self,
        g: &mut Graph,
        (index, which): (usize, usize),
        written: NodeId,
    ) -> Result<()> {
        check_outside_bodies(g, "change an optimiser")?;
        let (old, parameter) = (self.moment(index, which)?, self.at(index)?);
        let mut new = parameter.clone();
        new.state.moments[which] = super::admit(g, old, written, "moment", index)?;
        parameter.replace(g, new);
        Ok(())
    }

    /// Each of the `choices` is a parameter's index, and the rows that it is to have. Nothing changes
    /// until all have succeeded.
    pub fn take_rows(
        &mut self,
        session: &mut Session<'_>,
        choices: &[(usize, NodeId)],
    ) -> Result<()> {
        check_outside_bodies(session, "change an optimiser")?;
        let (mut changed, mut is_named) = (Vec::new(), vec![false; self.count()]);
        for &(index, choice) in choices {
            let old = self.at(index)?;
            let is_repeated = std::mem::replace(&mut is_named[index], true);
            ensure!(
                !is_repeated,
                InvalidArgument,
                "parameter {index} is named twice; name it once"
            );
            let places = row_numbers(session, old.variable, choice, index)?;
            let taken = old.state.arrays().map(|array| rows::take(session, array, places, 0));
            let state = old.state.with_arrays(taken.collect::<Result<Vec<_>>>()?);
            changed.push((index, old.with_state(session, state)?));
        }
        if !session.is_freezing() {
            let results: Vec<NodeId> = changed.iter().flat_map(|(_, new)| new.arrays()).collect();
            let outcome =
                session.evaluate(&results).and_then(|_| session.check_faults_of(&results));
            outcome.map_err(blame_the_rows)?;
        } else if let Some(trace) = &mut self.trace {
            trace.progress.takes_rows = true;
        }
        changed.into_iter().for_each(|(index, new)| self.parameters[index].replace(session, new));
        self.packs.clear();
        Ok(())
    }
}

/// A kernel's report speaks of a gather, which the caller did not write.
fn blame_the_rows(fault: Error) -> Error {
    if fault.cause != Cause::Index {
        return fault;
    }
    error!(
        Index,
        "a row's number is out of range, or was computed with an index that is; name only rows \
         that each parameter has, and count none from the end"
    )
}

/// The rows of parameter `index` that `choice` names by number, or by a mask.
fn row_numbers(
    session: &mut Session<'_>,
    parameter: NodeId,
    choice: NodeId,
    index: usize,
) -> Result<NodeId> {
    let (own, given) = (&session[parameter].shape, &session[choice].shape);
    ensure!(own.rank() > 0, Shape, "parameter {index} is a scalar, and has no rows; leave it out");
    ensure!(given.rank() == 1, Shape, "rows are named by a vector, not by shape {given}");
    if session[choice].dtype != DType::Bool {
        return Ok(choice);
    }
    ensure!(
        given.len() == own.dims()[0],
        Shape,
        "parameter {index} has shape {own} and its mask has {given}; give a flag for each row"
    );
    ordering::compress(session, choice)
}
