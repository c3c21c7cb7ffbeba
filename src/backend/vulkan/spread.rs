//! Relief for a small scatter target that many lanes combine into: work groups scatter into copies
//! of it, each in cache lines of its own, and a last pass merges the copies. On a software driver
//! each invocation may have a copy, and then needs no atomics.

use std::sync::Arc;

use super::compiler::Routine;
use super::engine::{Engine, Work, binding};
use super::pipeline::Pipeline;
use super::shader::Binding;
use super::shader::scatter::{COPIES, neutral};
use crate::buffer::Buffer;
use crate::error::Result;
use crate::op::Combine;

const LINE_BYTES: usize = 128;
/// A larger target has enough lines to keep its writers apart.
const LARGEST_TARGET_BYTES: usize = 16 << 10;
/// The lanes for each element of the copies that pay for filling and merging them.
const LANES_PER_ELEMENT: usize = 32;
/// The same for private copies, which save more.
const LANES_PER_PRIVATE_ELEMENT: usize = 4;

pub struct Spread<'a> {
    target: &'a Buffer,
    copies: Buffer,
    pitch: usize,
    pub is_private: bool,
    merge: Arc<Pipeline>,
}

impl<'a> Spread<'a> {
    /// `None` if it would not pay. `invocations` is how many would run at once with private copies.
    pub fn plan(
        engine: &mut Engine,
        how: Combine,
        target: &'a Buffer,
        lanes: usize,
        invocations: Option<usize>,
    ) -> Result<Option<Self>> {
        let (dtype, size) = (target.dtype, target.dtype.size());
        let private = invocations.filter(|n| lanes >= n * target.len * LANES_PER_PRIVATE_ELEMENT);
        let is_private = private.is_some();
        let pitch = target.len.next_multiple_of(if is_private { 1 } else { LINE_BYTES / size });
        let len = pitch * private.unwrap_or(COPIES as usize);
        let pays = size >= 4
            && (1..=LARGEST_TARGET_BYTES / size).contains(&target.len)
            && (is_private || lanes >= len * LANES_PER_ELEMENT)
            && engine.bytes(dtype, len) <= engine.pool.room() / 16;
        if !pays {
            return Ok(None);
        }
        let merge = engine.compiler.routine(Routine::MergeCopies(how, dtype))?;
        let copies = engine.scratch(dtype, len)?;
        engine.fill(&copies, neutral(how, dtype))?;
        Ok(Some(Self { target, copies, pitch, is_private, merge }))
    }

    /// Stands in for the target.
    pub fn binding(&self) -> Binding<'_> {
        Binding {
            len: self.target.len as u32,
            pitch: self.pitch as u32,
            ..binding(&self.copies, true)
        }
    }

    pub fn merge(&self, engine: &mut Engine) -> Result<()> {
        let bindings = [binding(&self.copies, false), binding(self.target, true)];
        let (invocations, cost) = (self.target.len, 8 * self.copies.len / self.pitch);
        engine.run(
            &self.merge,
            &bindings,
            &Work { invocations, cost, sizes: &[self.pitch, self.copies.len], params: &[] },
        )
    }
}
