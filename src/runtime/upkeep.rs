//! Upkeep of a long run: resets, statistics, and the report of what holds memory.

use std::cmp::Reverse;
use std::fmt::Write;
use std::sync::Arc;

use hashbrown::HashSet;

use super::handles::{Entry, Handle};
use super::session::Session;
use crate::error::{Result, ensure};
use crate::graph::{NodeId, print};
use crate::headroom;

/// The memory that the report needs for each node or handle, in tables that grow by doubling.
const BYTES_PER_REPORTED: usize = 128;

pub struct Stats {
    pub live_nodes: u64,
    pub live_handles: u64,
    pub device_bytes: u64,
    pub pooled_bytes: u64,
    pub kernels_compiled: u64,
    pub kernels_launched: u64,
    pub kernels_cached: u64,
    pub submissions: u64,
}

impl Session<'_> {
    fn check_idle(&mut self) -> Result<()> {
        ensure!(
            self.state().suspended_calls == 0,
            State,
            "a callback is running; wait until its call has returned"
        );
        let is_open = self.any_body_open() || self.any_recording();
        ensure!(!is_open, State, "a body is open; end or release it first");
        Ok(())
    }

    fn entries(&self) -> Result<Vec<(Handle, Entry)>> {
        let (table, mut entries) = (self.context.table.lock(), Vec::new());
        headroom::reserve(&mut entries, table.entries.len())?;
        entries.extend(table.entries.iter());
        Ok(entries)
    }

    /// The nodes that a handle holds.
    pub(super) fn roots(&mut self, entry: Entry) -> Vec<NodeId> {
        match entry {
            Entry::Context => Vec::new(),
            Entry::Array { node, .. } => vec![node],
            Entry::Object { key, .. } => self
                .state()
                .objects
                .get(key)
                .into_iter()
                .flatten()
                .flat_map(|object| object.arrays())
                .collect(),
        }
    }

    pub fn reset(&mut self, keep: &[Handle]) -> Result<()> {
        self.check_idle()?;
        self.arrays(keep)?;
        let keep: HashSet<Handle> = keep.iter().copied().collect();
        let is_kept = |&(handle, entry): &(Handle, Entry)| {
            keep.contains(&handle) || !matches!(entry, Entry::Array { pinned: false, .. })
        };
        // A host function may pin or make arrays while the kept ones are evaluated.
        loop {
            let mut pending: Vec<NodeId> =
                self.entries()?.into_iter().filter(is_kept).flat_map(|e| self.roots(e.1)).collect();
            pending.retain(|&node| !self[node].is_known() && self.check_visible(node).is_ok());
            if pending.is_empty() {
                break;
            }
            // The table's order is arbitrary, and would otherwise change the kernels from run to
            // run.
            pending.sort_unstable_by_key(|&node| self[node].serial);
            pending.iter().for_each(|&node| self.touch(node));
            self.evaluate(&pending)?;
            self.check_idle()?;
        }
        self.entries()?
            .into_iter()
            .filter(|entry| !is_kept(entry))
            .for_each(|entry| self.release_handle(entry.0));
        self.detach_all();
        self.disown_foreign_variables();
        Ok(())
    }

    pub fn detach_graph(&mut self) -> Result<()> {
        self.check_idle()?;
        self.check_room_to_scan()?;
        self.detach_all();
        Ok(())
    }

    pub fn trim(&mut self) -> Result<()> {
        self.sweep();
        self.shrink();
        self.context.table.lock().entries.shrink_to_fit();
        let state = self.state();
        (state.plans, state.host_copies) = Default::default();
        state.device.trim()
    }

    pub fn stats(&mut self) -> Stats {
        self.sweep();
        let live_handles = self.context.table.lock().entries.len().saturating_sub(1) as u64;
        let state = self.state();
        let memory = state.device.memory();
        Stats {
            live_nodes: state.graph.len() as u64,
            live_handles,
            device_bytes: memory.in_use,
            pooled_bytes: memory.pooled,
            kernels_compiled: state.kernels.compiled,
            kernels_launched: state.kernels_launched,
            kernels_cached: state.kernels.len() as u64,
            submissions: state.device.submissions(),
        }
    }

    /// Totals, and the `most` handles that hold the most memory. Memory that several handles hold
    /// is counted for the oldest.
    pub fn live_report(&mut self, most: usize) -> Result<String> {
        let stats = self.stats();
        let mut entries = self.entries()?;
        headroom::check(self.len() + entries.len(), BYTES_PER_REPORTED)?;
        entries.sort_unstable_by_key(|entry| entry.0);
        let (mut seen, mut buffers) = (HashSet::new(), HashSet::new());
        let mut holders = Vec::new();
        for (handle, entry) in
            entries.into_iter().filter(|entry| !matches!(entry.1, Entry::Context))
        {
            let (mut nodes, mut bytes) = (0_usize, 0);
            let mut pending = self.roots(entry);
            while let Some(id) = pending.pop() {
                if seen.insert(id) {
                    let node = &self[id];
                    let stored = node
                        .stored
                        .as_ref()
                        .filter(|stored| buffers.insert(Arc::as_ptr(&stored.buffer)));
                    bytes += stored.map_or(0, |stored| stored.bytes());
                    nodes += 1;
                    pending.extend_from_slice(&node.args);
                }
            }
            holders.push((bytes, nodes, handle, entry));
        }
        holders.sort_by_key(|&(bytes, nodes, ..)| {
            Reverse(bytes + nodes * size_of::<crate::graph::Node>())
        });

        let mut text = format!(
            "{} handles hold {} nodes and {} bytes; {} more bytes are pooled\n{:>14} {:>10}  holder\n",
            stats.live_handles,
            stats.live_nodes,
            stats.device_bytes,
            stats.pooled_bytes,
            "bytes",
            "nodes"
        );
        for &(bytes, nodes, handle, entry) in holders.iter().take(most) {
            let what = match entry {
                Entry::Array { node: id, pinned } => {
                    let node = &self[id];
                    let label =
                        self.label(id).map(|label| format!(" {label:?}")).unwrap_or_default();
                    let pin = if pinned { ", pinned" } else { "" };
                    format!("{} {}{}{label}{pin}", print::name(&node.op), node.dtype, node.shape)
                }
                other => other.kind().into(),
            };
            writeln!(text, "{bytes:>14} {nodes:>10}  {what} (handle {handle})")
                .expect("a string takes any text");
        }
        Ok(text)
    }
}
