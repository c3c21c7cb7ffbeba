//! Computing arrays, and moving their elements to and from the host.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::execute::plan_for;
use super::loops::text_of_loops;
use super::plan_cache;
use super::session::Session;
use crate::buffer::{FaultReport, Stored};
use crate::dtype::DType;
use crate::error::{Result, bail, ensure};
use crate::exchange::Storage;
use crate::graph::listing::{Follow, Listing};
use crate::graph::{Node, NodeId, Op, Shape};
use crate::rewrite::{cost, reduced_columns};

/// More values than this that other work continues from are a tape, such as a loss shares with its
/// gradient, and none is kept.
const MAX_RESTING_PLACES: usize = 8;

/// Who needs the values that an evaluation computes.
#[derive(Clone, Copy, PartialEq)]
enum Reader {
    Device,
    /// The host waits for one element, so it may as well compute a little itself.
    Host,
}

impl Session<'_> {
    /// Computes `roots`, and starts the device on it without waiting.
    pub fn evaluate(&mut self, roots: &[NodeId]) -> Result<()> {
        self.evaluate_for(Reader::Device, roots)
    }

    fn evaluate_for(&mut self, reader: Reader, roots: &[NodeId]) -> Result<()> {
        self.prepare_to_compute(roots)?;
        let is_known = roots.iter().all(|&root| self[root].is_known());
        if is_known { Ok(()) } else { self.run_epoch(reader, roots) }
    }

    /// As `evaluate`, but it begins an epoch even if there is nothing to compute. It is for values
    /// that arrive in another way: from a frozen function's launches, or from an import.
    pub fn evaluate_as_epoch(&mut self, roots: &[NodeId]) -> Result<()> {
        self.prepare_to_compute(roots)?;
        self.run_epoch(Reader::Device, roots)
    }

    fn prepare_to_compute(&mut self, roots: &[NodeId]) -> Result<()> {
        ensure!(
            !self.in_body(),
            State,
            "a body is being recorded, and nothing can be evaluated or read inside one; use \
             `select` or `cond` to branch on a value, or read it before or after"
        );
        self.check_not_freezing(
            "read or compute an array",
            "return the array and read it after the call, or branch with `select` or `cond`",
        )?;
        if self.is_recording() {
            let (_, nodes) = self.list_pending(roots)?;
            ensure!(
                !self.note_read_of(&nodes),
                State,
                "the function of a vmap, scan or iterate is recorded once for all its elements or \
                 trips, so this array has no value to read; branch with `where` (`select` in C) or \
                 `cond`, index only Tuff arrays with it, as in x[i + arange(2)] for a slice, or \
                 give it as a result and read it afterwards"
            );
        }
        if self.context.cancel.load(Ordering::Acquire) {
            // The request to cancel was meant for earlier work.
            self.state().device.sync()?;
            self.context.cancel.store(false, Ordering::Release);
        }
        Ok(())
    }

    fn run_epoch(&mut self, reader: Reader, roots: &[NodeId]) -> Result<()> {
        let bytes_in_use = self.state().device.memory().in_use;
        let overdue = self.begin_epoch(bytes_in_use);
        let computed = self.restarting(|session| {
            // Nobody asked for these, so a failure waits until somebody does.
            _ = session.compute(reader, &overdue);
            session.compute(reader, roots)
        });
        self.deliver_messages();
        computed
    }

    fn compute(&mut self, reader: Reader, roots: &[NodeId]) -> Result<()> {
        if roots.iter().all(|&root| self[root].is_known()) {
            return Ok(());
        }
        let (mut listing, mut nodes) = self.list_pending(roots)?;
        if calls_host(&listing) {
            self.run_host_calls(&listing, &nodes)?;
            (listing, nodes) = self.list_pending(roots)?;
        }
        if listing.len() > 0 {
            self.add_resting_places(&mut listing, &nodes);
            if reader == Reader::Device || !self.fold_on_host(&listing, &nodes)? {
                let cancel = &self.context.cancel;
                plan_cache::compute(self.state(), listing, &nodes, cancel)?;
                self.state().device.keep_busy()?;
            }
            self.sweep_if_due(nodes.len());
        }
        Ok(())
    }

    /// The plan by which `evaluate` would compute `roots` now, as text. Nothing runs.
    pub fn plan_text(&mut self, roots: &[NodeId]) -> Result<String> {
        ensure!(
            !self.in_body(),
            State,
            "a body is being recorded, and has no plan of its own; ask for that of its results"
        );
        let (mut listing, nodes) = self.list_pending(roots)?;
        ensure!(
            !calls_host(&listing),
            State,
            "the plan starts from the results of a host function that has not run; evaluate those first"
        );
        let asked_for = listing.outputs.len();
        self.add_resting_places(&mut listing, &nodes);
        let mut plan = plan_for(self.state(), listing)?;
        plan.note_resting_places(asked_for);
        let text = plan.text(&|at| self.label(nodes[plan.origins.of(at)? as usize]))?;
        Ok(text + &text_of_loops(self.state(), &plan)?)
    }

    /// Ends the launches of a frozen function of `steps` operations, as one submission.
    pub fn finish_replay(&mut self, steps: usize) -> Result<()> {
        let flushed = self.state().device.flush();
        self.sweep_if_due(steps);
        self.deliver_messages();
        flushed
    }

    /// Counts an import as an epoch, since a process may do nothing but add up what workers send.
    pub fn finish_import(&mut self, arrays: &[NodeId]) {
        arrays.iter().for_each(|&array| self.note_imported(array));
        // It asks for nothing, so it fails only where nothing may be computed now.
        _ = self.evaluate_as_epoch(&[]);
    }

    /// Adds as outputs the last steps of a long listing that other pending work continues from.
    ///
    /// A user may record `x = f(x)` a thousand times, and then read `sum(x)` of each step in turn.
    /// Without these, each read would run the chain from its start.
    fn add_resting_places(&self, listing: &mut Listing, nodes: &[NodeId]) {
        // Like any long reduction, one that runs column by column is kept for its derivative.
        let is_kept =
            |&at: &u32| self[nodes[at as usize]].traced && reduced_columns(listing, at).is_some();
        let sums: Vec<u32> = listing.positions().filter(is_kept).collect();
        listing.outputs.extend(sums);
        if !cost::worth_resting(listing.len()) {
            return;
        }
        let mut uses = vec![0_u32; listing.len()];
        listing
            .positions()
            .flat_map(|at| listing.args(at))
            .chain(&listing.outputs)
            .for_each(|&at| uses[at as usize] += 1);
        let is_continued = |&at: &u32| {
            let node = &self[nodes[at as usize]];
            matches!(listing[at].op, Op::Unary(_) | Op::Binary(_) | Op::Fma | Op::Select)
                && node.users() > uses[at as usize]
        };
        let places: Vec<u32> =
            listing.positions().rev().filter(is_continued).take(MAX_RESTING_PLACES + 1).collect();
        if places.len() <= MAX_RESTING_PLACES {
            listing.outputs.extend(places);
        }
    }

    fn list_pending(&mut self, roots: &[NodeId]) -> Result<(Listing, Vec<NodeId>)> {
        let pending: Vec<NodeId> =
            roots.iter().copied().filter(|&root| !self[root].is_known()).collect();
        let follow =
            |node: &Node| if node.stored.is_some() { Follow::Nothing } else { Follow::Value };
        let (listing, nodes) = self.list(&pending, follow)?;
        let has_calls = listing.positions().any(|at| matches!(listing[at].op, Op::Call(_)));
        if !has_calls {
            return Ok((listing, nodes));
        }
        let results = self.pending_results(&nodes);
        self.list(&[pending, results].concat(), follow)
    }

    /// Copies an array's elements into `out`, which has room for exactly those.
    pub fn read(&mut self, node: NodeId, out: &mut [u8]) -> Result<()> {
        let reader = if self[node].shape.len() == 1 { Reader::Host } else { Reader::Device };
        self.evaluate_for(reader, &[node])?;
        if let Some(copy) = self.state().host_copies.get(node) {
            out.copy_from_slice(copy);
            return Ok(());
        }
        if let Some(value) = self.literal_value(node) {
            let size = value.dtype.size();
            out.chunks_exact_mut(size)
                .for_each(|element| element.copy_from_slice(&value.bits.to_le_bytes()[..size]));
            return Ok(());
        }
        let stored = self[node].stored.clone().expect("an evaluated array has a value");
        self.state().device.read(&stored.buffer, out)?;
        self.check_faults(&stored).inspect_err(|_| out.fill(0))
    }

    pub fn read_to_vec(&mut self, node: NodeId) -> Result<Vec<u8>> {
        let mut bytes = host_buffer(self[node].shape.len() * self[node].dtype.size())?;
        self.read(node, &mut bytes)?;
        Ok(bytes)
    }

    /// Checks each of the nodes that has been computed.
    pub fn check_faults_of(&mut self, nodes: &[NodeId]) -> Result<()> {
        nodes.iter().try_for_each(|&node| {
            let unchecked =
                self[node].stored.as_ref().filter(|stored| !stored.pending_faults.is_empty());
            unchecked.cloned().map_or(Ok(()), |stored| self.check_faults(&stored))
        })
    }

    /// Waits for the launches behind a value, and fails if one of them found a fault.
    pub fn check_faults(&mut self, stored: &Stored) -> Result<()> {
        if stored.pending_faults.iter().any(|pending| pending.faults().is_none()) {
            self.state().device.sync()?;
        }
        let faults = stored
            .pending_faults
            .iter()
            .fold(0, |all, pending| all | pending.faults().unwrap_or(0));
        check_fault_bits(faults)
    }

    pub fn upload(&mut self, dtype: DType, shape: Shape, bytes: &[u8]) -> Result<NodeId> {
        let stored = self.store(dtype, bytes)?;
        self.data(stored, shape)
    }

    pub fn store(&mut self, dtype: DType, bytes: &[u8]) -> Result<Arc<Stored>> {
        let device = &mut self.state().device;
        let buffer = device.allocate(dtype, bytes.len() / dtype.size())?;
        device.write(&buffer, bytes)?;
        Ok(Stored::new(buffer))
    }
}

impl Storage for Session<'_> {
    fn evaluate(&mut self, nodes: &[NodeId]) -> Result<()> {
        Session::evaluate(self, nodes)
    }

    fn download(&mut self, node: NodeId) -> Result<Vec<u8>> {
        self.read_to_vec(node)
    }

    fn store(&mut self, dtype: DType, bytes: &[u8]) -> Result<Arc<Stored>> {
        Session::store(self, dtype, bytes)
    }
}

/// The error for what kernels have reported, if they have reported anything.
pub(super) fn check_fault_bits(faults: u32) -> Result<()> {
    if faults & FaultReport::CANCELLED != 0 {
        bail!(Cancelled, "the computation of this array was cancelled; record it again");
    } else if faults & FaultReport::LOOP_CUT != 0 {
        bail!(
            Limit,
            "the driver cut a loop short while computing this array; use fewer trips in one \
             kernel, a newer driver or the CPU, where a reverse takes up to 2^38 - 128 trips"
        );
    }
    ensure!(
        faults == 0,
        Index,
        "a gather, scatter or switch that this array was computed from had an index out of \
         range; clamp the index, or mask those lanes off"
    );
    Ok(())
}

fn calls_host(listing: &Listing) -> bool {
    listing.positions().any(|at| matches!(listing[at].op, Op::Host(_)))
}

/// Zeroed host memory, or an error where a plain allocation would abort.
pub fn host_buffer<T: Default + Clone>(len: usize) -> Result<Vec<T>> {
    let mut buffer = Vec::new();
    ensure!(
        buffer.try_reserve_exact(len).is_ok(),
        OutOfMemory,
        "the host has no room for a copy of the array"
    );
    buffer.resize(len, T::default());
    Ok(buffer)
}
