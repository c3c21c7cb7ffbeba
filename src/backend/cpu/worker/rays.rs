//! The step that searches a tree of triangles.

use std::slice;
use std::sync::atomic::Ordering;

use super::super::plan::Intersect;
use super::super::rays::{Search, search};
use super::Worker;
use crate::buffer::FaultReport;
use crate::kernel::rays::NO_FACE;

impl Worker<'_> {
    pub(super) unsafe fn intersect(&mut self, it: &Intersect) {
        let tree = self.common.buffers[it.tree.index()];
        // SAFETY: see the module. The tree's slot holds u32, and is only read.
        unsafe {
            let faces = self.write(self.data(it.target).cast());
            if self.common.cancel.load(Ordering::Relaxed) {
                self.faults |= FaultReport::CANCELLED;
                return faces.fill(NO_FACE);
            }
            let tree = slice::from_raw_parts(tree.data.0.cast(), tree.len);
            let (axes, rays) = (self.read(it.axis), it.ray.map(|part| self.read(part)));
            search(self.common.plan.isa, Search { tree, any: it.any, axes, rays, faces });
        }
    }
}
