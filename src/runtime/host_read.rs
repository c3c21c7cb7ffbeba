//! Computes a read of one element on the host, so that `if x > 0` plans and launches nothing.
//!
//! It applies if all the pending work is arithmetic on single elements, which folds to the same bits
//! as a kernel gives. Its inputs are literals, or elements of computed arrays. From a GPU those are
//! fetched once, in place of the result, and a copy serves every later read.

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::devices::DeviceName;
use super::session::Session;
use crate::buffer::Stored;
use crate::dtype::{DType, Scalar};
use crate::error::Result;
use crate::graph::listing::{Listing, Position};
use crate::graph::{Class, NodeId, Op, Role};

/// Longer work may well repeat, and then runs faster as a kernel.
const MAX_STEPS: usize = 1024;
/// The most arrays that one read fetches from a GPU, and the largest.
const MAX_FETCHES: usize = 2;
const MAX_FETCHED_BYTES: usize = 16 << 10;
/// The most that the copies take together, and what each takes beyond its elements.
const MAX_COPIED_BYTES: usize = 256 << 10;
const BYTES_PER_COPY: usize = 64;

/// The elements of small arrays that lie on a GPU. A node's value never changes and its id is not
/// used again, so no copy goes stale.
#[derive(Default)]
pub struct HostCopies {
    copies: HashMap<NodeId, SmallVec<[u8; 16]>>,
    bytes: usize,
}

impl HostCopies {
    pub fn get(&self, node: NodeId) -> Option<&[u8]> {
        self.copies.get(&node).map(|copy| copy.as_slice())
    }

    fn insert(&mut self, node: NodeId, copy: SmallVec<[u8; 16]>) {
        self.bytes += BYTES_PER_COPY + copy.len();
        self.copies.insert(node, copy);
    }

    fn forget_if_full(&mut self) {
        if self.bytes > MAX_COPIED_BYTES {
            *self = Self::default();
        }
    }
}

/// Whether the step's elements are all one value, which the host can fold from its operands'.
fn can_fold(listing: &Listing, at: Position) -> bool {
    let step = &listing[at];
    let is_array =
        |&arg: &Position| matches!(listing[arg].op, Op::Input(_)) && listing[arg].shape.len() != 1;
    step.role == Role::Lane
        && match (&step.op, step.op.class()) {
            (Op::Input(_) | Op::Literal(..), _) => true,
            (Op::View(_), _) => step.shape.len() == 1,
            (_, Class::Arithmetic | Class::Identity) => !listing.args(at).iter().any(is_array),
            _ => false,
        }
}

fn has_no_fault(stored: &Stored) -> bool {
    stored.pending_faults.iter().all(|pending| pending.faults() == Some(0))
}

impl Session<'_> {
    /// Gives the listing's outputs to their nodes. False if that takes a kernel.
    pub(super) fn fold_on_host(&mut self, listing: &Listing, nodes: &[NodeId]) -> Result<bool> {
        if listing.len() > MAX_STEPS
            || self.state().settings.check_nan
            || listing.outputs.iter().any(|&at| listing[at].shape.len() != 1)
            || !listing.positions().all(|at| can_fold(listing, at))
            || !self.fetch_inputs(listing, nodes)?
        {
            return Ok(false);
        }
        let mut values: Vec<Scalar> = Vec::with_capacity(listing.len());
        for at in listing.positions() {
            let (step, args) = (&listing[at], listing.args(at));
            values.push(match &step.op {
                &Op::Literal(bits, _) => Scalar { dtype: step.dtype, bits },
                Op::Input(_) if step.shape.len() == 1 => self.element(nodes[at as usize], 0)?,
                // Only views read it.
                Op::Input(_) => Scalar::zero(step.dtype),
                Op::View(layout) if matches!(listing[args[0]].op, Op::Input(_)) => {
                    self.element(nodes[args[0] as usize], layout.offset)?
                }
                op if op.folds() => op.fold(step.dtype, &listing.pick(at, &values)),
                _ => values[args[0] as usize],
            });
        }
        for &at in &listing.outputs {
            self.give_value(nodes[at as usize], values[at as usize])?;
        }
        Ok(true)
    }

    fn is_on_cpu(&mut self) -> bool {
        matches!(self.state().device_name, DeviceName::Cpu)
    }

    /// Brings the inputs within the host's reach. False if that costs more than a launch, or if one
    /// has a fault, which only a launch passes on.
    fn fetch_inputs(&mut self, listing: &Listing, nodes: &[NodeId]) -> Result<bool> {
        let is_on_cpu = self.is_on_cpu();
        let state = self.state();
        state.host_copies.forget_if_full();
        let mut missing = SmallVec::<[(NodeId, &Stored); MAX_FETCHES]>::new();
        for at in listing.positions().filter(|&at| matches!(listing[at].op, Op::Input(_))) {
            let node = nodes[at as usize];
            let Some(stored) = &state.graph[node].stored else { return Ok(false) };
            if is_on_cpu {
                if !has_no_fault(stored) {
                    return Ok(false);
                }
            } else if state.host_copies.get(node).is_none() {
                let is_cheap = stored.bytes() <= MAX_FETCHED_BYTES && !stored.buffer.is_borrowed();
                if !is_cheap || missing.len() == MAX_FETCHES {
                    return Ok(false);
                }
                missing.push((node, stored));
            }
        }
        for (node, stored) in missing {
            let mut copy = SmallVec::from_elem(0, stored.bytes());
            state.device.read(&stored.buffer, &mut copy)?;
            if !has_no_fault(stored) {
                return Ok(false);
            }
            state.host_copies.insert(node, copy);
        }
        Ok(true)
    }

    fn element(&mut self, node: NodeId, index: usize) -> Result<Scalar> {
        let state = self.state();
        let buffer = &state.graph[node].stored.as_ref().expect("an input is computed").buffer;
        let (dtype, size) = (buffer.dtype, buffer.dtype.size());
        if let Some(copy) = state.host_copies.get(node) {
            return Ok(Scalar::from_bytes(dtype, &copy[index * size..][..size]));
        }
        let bytes = &mut [0; size_of::<u64>()][..size];
        if buffer.len == 1 {
            state.device.read(buffer, bytes)?;
        } else {
            let one = state.device.allocate(dtype, 1)?;
            state.device.copy_part((buffer, index), (&one, 0), 1)?;
            state.device.read(&one, bytes)?;
        }
        Ok(Scalar::from_bytes(dtype, bytes))
    }

    fn give_value(&mut self, node: NodeId, value: Scalar) -> Result<()> {
        // Cutting an earlier output from its history may have freed this one.
        if self.get(node).is_none_or(|node| node.is_known()) {
            return Ok(());
        }
        // A branch's condition is seldom used again, so it is not worth a buffer.
        if value.dtype == DType::Bool {
            self.set_literal(node, value);
            return Ok(());
        }
        let bytes = &value.bits.to_le_bytes()[..value.dtype.size()];
        let stored = self.store(value.dtype, bytes)?;
        self.set_value(node, stored);
        if !self.is_on_cpu() {
            self.state().host_copies.insert(node, bytes.into());
        }
        Ok(())
    }
}
