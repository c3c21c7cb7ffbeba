//! The steps for lane products.

use smallvec::SmallVec;

use super::super::plan::{Outer, Product, Register};
use super::super::products::{AddOuter, Multiply};
use super::super::tiles::{Real, routine};
use super::Worker;
use crate::dtype::DType;
use crate::ir::Slot;

impl Worker<'_> {
    pub(super) unsafe fn product(&self, it: &Product) {
        // SAFETY: see the module.
        unsafe {
            match self.common.plan.dtype(it.matrix) {
                DType::F32 => self.product_of::<f32>(it),
                _ => self.product_of::<f64>(it),
            }
        }
    }

    pub(super) unsafe fn add_outer(&self, it: &Outer) {
        // SAFETY: see the module.
        unsafe {
            match self.common.plan.dtype(it.target) {
                DType::F32 => self.add_outer_of::<f32>(it),
                _ => self.add_outer_of::<f64>(it),
            }
        }
    }

    unsafe fn product_of<T: Real>(&self, it: &Product) {
        let (vector, results) = (self.addresses::<T>(&it.vector), self.addresses(&it.results));
        let work = Multiply {
            matrix: self.matrix(it.matrix, vector.len() * results.len()).cast(),
            steps: if it.transposed { [1, vector.len()] } else { [results.len(), 1] },
            chain: it.chain,
            vector: &vector,
            results: &results,
            lanes: self.lanes,
        };
        // SAFETY: see the module. A granule is a whole number of vectors.
        unsafe { routine::<T, Multiply<T>>(self.common.plan.isa)(&work) }
    }

    unsafe fn add_outer_of<T: Real>(&self, it: &Outer) {
        let (column, row) = (self.addresses::<T>(&it.column), self.addresses(&it.row));
        self.matrix(it.target, column.len() * row.len());
        let work = AddOuter {
            target: self.scatterer(it.target),
            thread: self.thread,
            column: &column,
            row: &row,
            lanes: self.lanes,
        };
        // SAFETY: see the module.
        unsafe { routine::<T, AddOuter<T>>(self.common.plan.isa)(&work) }
    }

    /// The slot's elements, once it is sure that there are `len`.
    fn matrix(&self, slot: Slot, len: usize) -> *const u8 {
        let buffer = self.common.buffers[slot.index()];
        assert!(buffer.len >= len, "a lane product reaches beyond its matrix");
        buffer.data.0
    }

    fn addresses<T>(&self, registers: &[Register]) -> SmallVec<[*mut T; 64]> {
        registers.iter().map(|&register| self.data(register).cast()).collect()
    }
}
