//! Steps that reach memory by an index: gathers, scatters and locals.

use super::super::lanes;
use super::super::layout::pitch;
use super::super::plan::{Cell, Place, Register};
use super::super::scatter::Scatterer;
use super::Worker;
use crate::ir::Slot;

impl<'a> Worker<'a> {
    pub(super) fn scatterer(&self, slot: Slot) -> &'a Scatterer {
        self.common.scatterers[slot.index()].as_ref().expect("the slot is for scatters")
    }

    /// The positions of the lanes that are active and in range, or `None` if all are. Reports any
    /// active lane that is out of range.
    unsafe fn admit<'b>(&mut self, place: Place, indices: &[u32]) -> Option<&'b [u32]> {
        let isa = self.common.plan.isa;
        let len = self.common.buffers[place.slot.index()].len;
        // SAFETY: see the module.
        unsafe {
            let mask = place.mask.map(|mask| self.read::<u8>(mask));
            if (lanes::largest(isa, indices) as usize) < len {
                let mask = mask.filter(|mask| lanes::common(isa, mask) != Some(1))?;
                return Some(lanes::positions(isa, mask, true, 0, self.list(0)));
            }
            let admitted = self.write(self.list(1).cast::<u8>());
            lanes::tabulate(isa, admitted, |lane| {
                u8::from((*indices.get_unchecked(lane) as usize) < len)
            });
            let mut strays = u8::from(mask.is_none());
            for (admitted, &active) in admitted.iter_mut().zip(mask.unwrap_or_default()) {
                strays |= active & !*admitted;
                *admitted &= active;
            }
            self.faults |= u32::from(strays) << place.site;
            Some(lanes::positions(isa, admitted, true, 0, self.list(0)))
        }
    }

    /// The indices of the admitted lanes.
    pub(super) unsafe fn pack_indices<'b>(&self, indices: &[u32], admitted: &[u32]) -> &'b [u32] {
        let (isa, list) = (self.common.plan.isa, self.list(1));
        // SAFETY: see the module.
        unsafe {
            lanes::take(isa, size_of::<u32>(), indices.as_ptr().cast(), admitted, list.cast());
            std::slice::from_raw_parts(list, admitted.len())
        }
    }

    pub(super) unsafe fn gather(&mut self, target: Register, place: Place, indices: &[u32]) {
        let (isa, size, target) = (self.common.plan.isa, self.size(target), self.data(target));
        let source = self.common.buffers[place.slot.index()].data.0;
        // SAFETY: see the module. Only admitted lanes' indices are used.
        unsafe {
            let Some(admitted) = self.admit(place, indices) else {
                return lanes::take(isa, size, source, indices, target);
            };
            let lanes = admitted.iter().map(|&lane| lane as usize);
            target.write_bytes(0, self.lanes * size);
            lanes::transfer(size, source, target, lanes.map(|lane| (indices[lane] as usize, lane)));
        }
    }

    pub(super) unsafe fn scatter(&mut self, value: Register, place: Place, indices: &[u32]) {
        let scatterer = self.scatterer(place.slot);
        // SAFETY: see the module. Only admitted lanes' indices are used, and the third and fourth lists
        // together hold a block of any type.
        unsafe {
            let stride = place.stride.map(|uniform| self.common.uniforms[uniform as usize]);
            let first = indices[0] as usize;
            if (stride, place.mask) == (Some(1), None)
                && scatterer.join_run(self.thread, first..first + self.lanes, self.data(value))
            {
                return;
            }
            match self.admit(place, indices) {
                None => scatterer.scatter(self.thread, indices, self.data(value)),
                Some([]) => {}
                Some(admitted) => {
                    let (isa, values) = (self.common.plan.isa, self.list(2).cast());
                    lanes::take(isa, self.size(value), self.data(value), admitted, values);
                    scatterer.scatter(self.thread, self.pack_indices(indices, admitted), values);
                }
            }
        }
    }

    /// Where the lanes' cells are: an address, and unless they lie there in order, their indices.
    /// A local is stored as rows, each with one cell for every lane of the block.
    unsafe fn locate<'b>(&self, cell: Cell) -> (*mut u8, Option<&'b [u32]>) {
        let (plan, pitch) = (self.common.plan, pitch(self.common.block));
        let local = plan.locals[cell.local as usize];
        let rows = self.data(plan.local(cell.local));
        // After a cancelled loop, an index may be anything.
        let last = local.len.saturating_sub(1);
        // SAFETY: see the module.
        unsafe {
            let positions = self.read::<u32>(cell.position);
            if let Some(index) = self.agreed::<u32>(cell.index) {
                let row = rows.add((index as u32).min(last) as usize * pitch * local.dtype.size());
                return (row, (!self.in_place).then_some(positions));
            }
            let indices = self.read::<u32>(cell.index.register().expect("lanes differ"));
            let list = self.write(self.list(0));
            lanes::tabulate(plan.isa, list, |lane| {
                (*indices.get_unchecked(lane)).min(last) * pitch as u32
                    + positions.get_unchecked(lane)
            });
            (rows, Some(list))
        }
    }

    pub(super) unsafe fn load_local(&mut self, target: Register, cell: Cell) {
        let (size, target) = (self.size(target), self.data(target));
        // SAFETY: see the module. `locate` stays within the local.
        unsafe {
            match self.locate(cell) {
                (row, None) => target.copy_from_nonoverlapping(row, self.lanes * size),
                (rows, Some(list)) => lanes::take(self.common.plan.isa, size, rows, list, target),
            }
        }
    }

    pub(super) unsafe fn store_local(&mut self, value: Register, cell: Cell) {
        let (size, value) = (self.size(value), self.data(value));
        // SAFETY: see the module. `locate` stays within the local.
        unsafe {
            match self.locate(cell) {
                (row, None) => row.copy_from_nonoverlapping(value, self.lanes * size),
                (rows, Some(list)) => lanes::put(size, value, list, rows),
            }
        }
    }
}
