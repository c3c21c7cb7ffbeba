//! Encodings of a point or a direction, as the inputs of a neural field.
//!
//! Each takes an array for each coordinate and gives one for each feature, so it works in a body too.

mod frequency;
mod harmonics;
mod hash_grid;

pub use frequency::frequencies;
pub use harmonics::spherical_harmonics;
pub use hash_grid::{HashGrid, Interpolation};

use crate::dtype::DType;
use crate::error::Result;
use crate::graph::{Graph, NodeId, Shape};
use crate::op::Domain;

/// The coordinates' type, and the coordinates in one shape and in the type to compute in. There is
/// at least one.
fn point(g: &mut Graph, coordinates: &[NodeId]) -> Result<(DType, Vec<NodeId>)> {
    let dtype = g.common_type(Domain::Floats, coordinates)?;
    let wide = coordinates.iter().map(|&x| g.widen(x)).collect::<Result<Vec<_>>>()?;
    if g.in_body() {
        wide.iter().try_for_each(|&x| g.use_in_lanes(x))?;
        return Ok((dtype, wide));
    }
    let shape = wide.iter().try_fold(Shape::SCALAR, |shape, &x| shape.broadcast(&g[x].shape))?;
    Ok((dtype, wide.into_iter().map(|x| g.broadcast_to(x, &shape)).collect::<Result<_>>()?))
}

fn cast_all(g: &mut Graph, features: &[NodeId], dtype: DType) -> Result<Vec<NodeId>> {
    features.iter().map(|&feature| g.cast(feature, dtype)).collect()
}
