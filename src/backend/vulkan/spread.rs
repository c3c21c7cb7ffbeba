//! Relief for a small scatter target that many lanes combine into: work groups scatter into copies
//! of it, each in cache lines of its own, and a last pass merges the copies.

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

pub struct Spread<'a> {
    target: &'a Buffer,
    copies: Buffer,
    merge: Arc<Pipeline>,
}

impl<'a> Spread<'a> {
    /// `None` if it would not pay.
    pub fn plan(
        engine: &mut Engine,
        how: Combine,
        target: &'a Buffer,
        lanes: usize,
    ) -> Result<Option<Self>> {
        let (dtype, size) = (target.dtype, target.dtype.size());
        let len = target.len.next_multiple_of(LINE_BYTES / size) * COPIES as usize;
        let pays = size >= 4
            && (1..=LARGEST_TARGET_BYTES / size).contains(&target.len)
            && lanes >= len * LANES_PER_ELEMENT
            && engine.bytes(dtype, len) <= engine.pool.room() / 16;
        if !pays {
            return Ok(None);
        }
        let merge = engine.compiler.routine(Routine::MergeCopies(how, dtype))?;
        let copies = engine.scratch(dtype, len)?;
        engine.fill(&copies, neutral(how, dtype))?;
        Ok(Some(Self { target, copies, merge }))
    }

    fn pitch(&self) -> usize {
        self.copies.len / COPIES as usize
    }

    /// Stands in for the target.
    pub fn binding(&self) -> Binding<'_> {
        Binding {
            len: self.target.len as u32,
            pitch: self.pitch() as u32,
            ..binding(&self.copies, true)
        }
    }

    pub fn merge(&self, engine: &mut Engine) -> Result<()> {
        let bindings = [binding(&self.copies, false), binding(self.target, true)];
        let (invocations, cost) = (self.target.len, 8 * COPIES as usize);
        engine.run(
            &self.merge,
            &bindings,
            &Work { invocations, cost, sizes: &[self.pitch()], params: &[] },
        )
    }
}
