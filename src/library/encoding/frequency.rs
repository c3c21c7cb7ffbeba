//! NeRF's positional encoding (Mildenhall et al. 2020).

use std::f64::consts::TAU;

use super::{cast_all, point};
use crate::error::{Result, ensure};
use crate::graph::{Graph, NodeId};
use crate::op::Binary::Mul;
use crate::op::{Elementary, Unary};

/// The next octave would have no bit of an f64 near 1 left to encode.
const MAX_OCTAVES: usize = 53;

/// For each coordinate x, and for each k below `octaves`: sin(2ᵏπx) and cos(2ᵏπx).
pub fn frequencies(g: &mut Graph, coordinates: &[NodeId], octaves: usize) -> Result<Vec<NodeId>> {
    ensure!(
        (1..=MAX_OCTAVES).contains(&octaves),
        InvalidArgument,
        "a frequency encoding has from 1 to {MAX_OCTAVES} octaves, not {octaves}"
    );
    let (dtype, point) = point(g, coordinates)?;
    let mut features = Vec::with_capacity(2 * octaves * point.len());
    for x in point {
        for octave in 0..octaves as i32 {
            // Whole turns are dropped exactly, so a high octave is as accurate as the first.
            let turns = g.with_number(Mul, x, 2_f64.powi(octave - 1))?;
            let rest = g.unary(Unary::Rint, turns).and_then(|whole| g.sub(turns, whole))?;
            let angle = g.with_number(Mul, rest, TAU)?;
            features.push(g.elementary(Elementary::Sin, angle)?);
            features.push(g.elementary(Elementary::Cos, angle)?);
        }
    }
    cast_all(g, &features, dtype)
}
