//! Divides a batch of products among the threads.
//!
//! A small result of a long product is split along the depth too, by its shape alone, so the bits do
//! not depend on the threads.

use std::ops::Range;

use super::super::super::isa::Isa;
use super::super::super::join::{Slabs, reducer};
use super::super::super::launch::Resources;
use super::super::super::memory::Shared;
use crate::error::Result;
use crate::math::scalar::Number;
use crate::op::Combine;

pub const TASK_ROWS: usize = 384;
/// The depth is split, into parts no shorter than this, until there are this many tasks.
pub const SHORTEST_PART: usize = 1024;
const ENOUGH_TASKS: usize = 64;
/// A part is a whole number of the routines' panels.
const PART_UNIT: usize = 64;

pub struct Division {
    pub batch: usize,
    pub height: usize,
    pub width: usize,
    pub depth: usize,
    pub strip_width: usize,
    pub shortest_part: usize,
    /// The cost of one element of the right operand, in products.
    pub steps: usize,
}

/// One task's share of the work.
pub struct Share<T> {
    /// The number of its product in the batch.
    pub pair: usize,
    /// The first element of the whole matrix that it writes into.
    pub product: *mut T,
    pub rows: Range<usize>,
    pub depth: Range<usize>,
    pub columns: Range<usize>,
}

impl Division {
    /// # Safety
    /// `output` has room for the batch, nothing else uses it, and `task` writes all of its share.
    pub unsafe fn run<T: Number>(
        &self,
        resources: &Resources,
        isa: Isa,
        output: *mut T,
        task: &(dyn Fn(Share<T>) + Sync),
    ) -> Result<()> {
        let &Self { batch, height, width, depth, strip_width, shortest_part, steps } = self;
        let (bands, strips) = (height.div_ceil(TASK_ROWS), width.div_ceil(strip_width));
        let part_depth = depth.div_ceil(ENOUGH_TASKS.div_ceil(batch * bands * strips));
        let part_depth = part_depth.max(shortest_part).next_multiple_of(PART_UNIT);
        let (parts, len) = (depth.div_ceil(part_depth), batch * height * width);
        let later_parts =
            (parts > 1).then(|| resources.pool.allocate((parts - 1) * len, size_of::<T>()));
        let later_parts = later_parts.transpose()?;
        let later = later_parts.as_ref().map_or(output, |parts| parts.data().cast());
        let (first, later) = (Shared(output), Shared(later));

        let products = (batch * steps * width.max(16)) as u64 * depth as u64;
        let span =
            |index: usize, step: usize, end: usize| index * step..end.min((index + 1) * step);
        resources.threads.for_work(products / 32).share(
            parts * batch * bands * strips,
            &|_, queue| {
                for item in queue.items() {
                    let (item, strip) = (item / strips, item % strips);
                    let (item, band) = (item / bands, item % bands);
                    let (part, pair) = (item / batch, item % batch);
                    let products = if part == 0 { first.at(0) } else { later.at((part - 1) * len) };
                    task(Share {
                        pair,
                        product: products.wrapping_add(pair * height * width),
                        rows: span(band, TASK_ROWS, height),
                        depth: span(part, part_depth, depth),
                        columns: span(strip, strip_width, width),
                    });
                }
            },
        );
        if let Some(later_parts) = &later_parts {
            let (source, target) = (later_parts.data().cast_const(), output.cast());
            let slabs = Slabs { source, target, slabs: 1, rows: parts - 1, width: len };
            // SAFETY: every part has been written.
            unsafe { reducer(isa, T::DTYPE, Combine::Add)(&slabs) };
        }
        Ok(())
    }
}
