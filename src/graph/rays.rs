//! The search of a tree of triangles, which `kernel::rays` defines.

use super::{Graph, NodeId, Op};
use crate::dtype::DType;
use crate::error::{Result, ensure};

impl Graph {
    /// The face that each ray meets first or, for `any`, one that it meets. `ray` is the u32 axis
    /// that serves as z, and then eight f32. A lane whose axis is above 2 meets none.
    pub fn intersect(&mut self, any: bool, tree: NodeId, ray: &[NodeId]) -> Result<NodeId> {
        let are = |dtype, operands: &[NodeId]| operands.iter().all(|&it| self[it].dtype == dtype);
        ensure!(
            ray.len() == 9 && are(DType::U32, &[tree, ray[0]]) && are(DType::F32, &ray[1..]),
            Type,
            "a search takes a tree, an axis and eight f32"
        );
        self.check_table(tree)?;
        let (shape, mut args) = self.align(ray)?;
        if shape.len() == 0 {
            return self.literal(0_u32.into(), shape);
        }
        args.insert(0, tree);
        self.make(Op::Intersect { any }, DType::U32, shape, &args)
    }
}
