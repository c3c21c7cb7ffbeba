//! Gathers and scatter-adds of whole rows.

use std::ops::Range;

use super::super::lanes;
use super::super::plan::{Place, Row};
use super::super::routines::with_word;
use super::super::transpose::{Columns, ROW_BYTES, columns_at_once};
use super::{SHIFTED, Worker};

/// The positions of the row's elements that move together. `count` says how many of so many
/// neighbours are next.
fn parts(row: &Row, count: impl Fn(usize) -> usize) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let first = *row.offsets.get(start)?;
        let neighbours = row.offsets[start..].iter().zip(first..).take_while(|(a, b)| *a == b);
        let part = start..start + count(neighbours.count());
        start = part.end;
        Some(part)
    })
}

impl Worker<'_> {
    /// The mask, unless it is true in every lane.
    unsafe fn mask<'b>(&self, place: Place) -> Option<&'b [u8]> {
        // SAFETY: see the module.
        let mask = unsafe { self.read::<u8>(place.mask?) };
        (lanes::common(self.common.plan.isa, mask) != Some(1)).then_some(mask)
    }

    /// The place and the indices of one element of the row, as if it stood alone.
    unsafe fn alone<'b>(&self, row: &Row, element: usize) -> (Place, &'b [u32]) {
        // SAFETY: see the module.
        unsafe {
            let (bases, offset) = (self.read::<u32>(row.place.index), row.offsets[element]);
            let indices = self.write(self.list(SHIFTED));
            lanes::tabulate(self.common.plan.isa, indices, |lane| {
                bases.get_unchecked(lane).wrapping_add(offset)
            });
            (Place { site: row.sites[element], ..row.place }, indices)
        }
    }

    /// How many elements the buffer has beyond the last of any of these rows, if they all fit.
    fn slack(&self, row: &Row, bases: &[u32]) -> Option<usize> {
        let last = lanes::largest(self.common.plan.isa, bases).checked_add(*row.offsets.last()?)?;
        self.common.buffers[row.place.slot.index()].len.checked_sub(last as usize + 1)
    }

    pub(super) unsafe fn gather_row(&mut self, row: &Row) {
        let (isa, size) = (self.common.plan.isa, self.size(row.values[0]));
        let table = self.common.buffers[row.place.slot.index()].data;
        // SAFETY: see the module. Rows are read only if all are in range.
        unsafe {
            let (mut bases, mask) = (self.read::<u32>(row.place.index), self.mask(row.place));
            // Idle lanes read the first row, and are cleared afterwards.
            if let Some(mask) = mask {
                let active = self.write(self.list(0));
                lanes::tabulate(isa, active, |lane| {
                    bases.get_unchecked(lane) & u32::from(*mask.get_unchecked(lane)).wrapping_neg()
                });
                bases = active;
            }
            let Some(slack) = self.slack(row, bases) else {
                for (element, &target) in row.values.iter().enumerate() {
                    let (place, indices) = self.alone(row, element);
                    self.gather(target, place, indices);
                }
                return;
            };
            for part in parts(row, |left| columns_at_once(size, left)) {
                let (offset, count) = (row.offsets[part.start] as usize, part.len());
                let columns =
                    [0, 1, 2, 3].map(|at| self.data(row.values[part.start + at.min(count - 1)]));
                let columns = Columns { isa, size, columns: &columns[..count], lanes: self.lanes };
                columns.gather(
                    table.at(offset * size),
                    bases,
                    slack * size >= ROW_BYTES - count * size,
                );
            }
            let Some(mask) = mask else { return };
            for &target in &row.values {
                with_word!(size, W => isa.run(#[inline(always)] || {
                    let values = self.write(self.data(target).cast::<W>());
                    values.iter_mut().zip(mask).for_each(|(it, &on)| *it &= W::from(on).wrapping_neg());
                }));
            }
        }
    }

    pub(super) unsafe fn scatter_row(&mut self, row: &Row) {
        let (isa, size) = (self.common.plan.isa, self.size(row.values[0]));
        let scatterer = self.scatterer(row.place.slot);
        // SAFETY: see the module. Rows are added only if all are in range. The four lists from the
        // third on hold the columns of one part.
        unsafe {
            let all = self.read::<u32>(row.place.index);
            let active =
                self.mask(row.place).map(|it| lanes::positions(isa, it, true, 0, self.list(0)));
            let bases = active.map_or(all, |active| self.pack_indices(all, active));
            if bases.is_empty() {
                return;
            }
            // The elements before this one are done.
            let mut done = 0;
            let fit = self.slack(row, bases).is_some();
            for part in parts(row, |left| left.min(ROW_BYTES / size)).take_while(|_| fit) {
                let mut columns = [std::ptr::null_mut(); 4];
                for (at, &value) in row.values[part.clone()].iter().enumerate() {
                    columns[at] = self.data(value);
                    if let Some(active) = active {
                        let packed = self.list(2 + at * size / size_of::<u32>()).cast();
                        lanes::take(isa, size, columns[at], active, packed);
                        columns[at] = packed;
                    }
                }
                let columns =
                    Columns { isa, size, columns: &columns[..part.len()], lanes: bases.len() };
                if !scatterer.add_rows(self.thread, bases, row.offsets[part.start], columns) {
                    break;
                }
                done = part.end;
            }
            for element in done..row.values.len() {
                let (place, indices) = self.alone(row, element);
                self.scatter(row.values[element], place, indices);
            }
        }
    }
}
