//! Builds a flat array from small parts by copies alone, with no plan and no kernel.

use std::sync::Arc;

use super::evaluate::host_buffer;
use super::session::Session;
use crate::buffer::{PendingFault, Stored};
use crate::dtype::{DType, Scalar};
use crate::error::Result;
use crate::graph::NodeId;

impl Session<'_> {
    /// An array that repeats each value so many times.
    pub fn store_runs(
        &mut self,
        dtype: DType,
        runs: impl Iterator<Item = (Scalar, usize)> + Clone,
    ) -> Result<Arc<Stored>> {
        let len: usize = runs.clone().map(|run| run.1).sum();
        let mut bytes: Vec<u8> = host_buffer(len * dtype.size())?;
        let mut start = 0;
        for (value, count) in runs.filter(|run| run.1 > 0) {
            // Each copy doubles the elements that are in place.
            let (run, mut done) = (&mut bytes[start..][..count * dtype.size()], dtype.size());
            run[..done].copy_from_slice(&value.bits.to_le_bytes()[..done]);
            while done < run.len() {
                run.copy_within(..done.min(run.len() - done), done);
                done *= 2;
            }
            start += run.len();
        }
        self.store(dtype, &bytes)
    }

    /// The elements of `parts`, one after another. They have one type, and each is known.
    pub fn join_computed(&mut self, parts: &[NodeId]) -> Result<Arc<Stored>> {
        let dtype = self[parts[0]].dtype;
        let run = |&part: &NodeId| {
            (self.literal_value(part).unwrap_or(Scalar::zero(dtype)), self[part].shape.len())
        };
        let runs: Vec<(Scalar, usize)> = parts.iter().map(run).collect();
        let buffer = if parts.iter().all(|&part| self[part].stored.is_some()) {
            Arc::new(self.state().device.allocate(dtype, runs.iter().map(|run| run.1).sum())?)
        } else {
            self.store_runs(dtype, runs.iter().copied())?.buffer.clone()
        };
        let state = self.state();
        let mut start = 0;
        for (&part, &(_, len)) in parts.iter().zip(&runs) {
            if let Some(stored) = &state.graph[part].stored {
                state.device.copy_part((&stored.buffer, 0), (&buffer, start), len)?;
            }
            start += len;
        }
        let computed = parts.iter().filter_map(|&part| state.graph[part].stored.as_ref());
        let pending_faults = PendingFault::merge(computed.flat_map(|it| &it.pending_faults));
        Ok(Arc::new(Stored { buffer, pending_faults }))
    }
}
