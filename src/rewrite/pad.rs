//! Reads a pad without making it: each lane takes its element from the piece that holds it.
//!
//! Column 1 of `stack([x, y, z], axis=1)` is simply `y`. The adjoint of `u[1:]` is a load of the
//! cotangent, one place back, that gives the first lane a zero.

use super::compose::{Overlap, overlap};
use super::maps::{MapId, Maps};
use crate::graph::index_map::IndexMap;
use crate::graph::listing::{Listing, Position};
use crate::graph::{Op, Source};
use crate::op::Binary;

/// Every lane computes each piece that any lane meets, so more than these go through memory.
const MAX_PARTS: usize = 4;
/// Each request is tried on every piece, so a pad of more pieces goes through memory too.
const MAX_PIECES: usize = 256;

/// A piece that some lanes of a request meet.
pub struct Part {
    pub piece: Position,
    /// Each lane's element of the piece.
    pub map: MapId,
    /// The box of those lanes, unless they are all.
    pub inside: Option<MapId>,
}

/// Each piece of the pad, and where its elements lie.
pub fn places(listing: &Listing, at: Position) -> impl Iterator<Item = (Position, IndexMap)> {
    let Op::Pad(layouts) = &listing[at].op else { unreachable!("a pad") };
    let place = |(&piece, layout)| (piece, IndexMap::of_view(layout, listing[piece].shape.dims()));
    listing.args(at).iter().zip(layouts.iter()).map(place)
}

/// Whether the pad's pieces leave no gap.
pub fn is_covered(listing: &Listing, at: Position) -> bool {
    let lengths = listing.args(at).iter().map(|&piece| listing[piece].shape.len());
    lengths.sum::<usize>() == listing[at].shape.len()
}

/// Whether the pieces are the columns of gathered rows. They all fault alike, so any one will do.
pub fn is_row_gather(listing: &Listing, at: Position) -> bool {
    let row = |&piece: &Position| {
        let gather = if listing[piece].op == Op::Copy { listing.args(piece)[0] } else { piece };
        let (Op::Gather, &[table, index]) = (&listing[gather].op, listing.args(gather)) else {
            return None;
        };
        let is_column = |at: Position| matches!(listing[at].op, Op::Literal(_, Source::Constant));
        Some(match (&listing[index].op, listing.args(index)) {
            (Op::Binary(Binary::Add), &[base, column]) if is_column(column) => (table, base),
            _ => (table, index),
        })
    };
    let first = row(&listing.args(at)[0]);
    first.is_some() && listing.args(at).iter().all(|piece| row(piece) == first)
}

/// The pieces that a request meets; `None` if the pad must be made in memory.
pub fn parts(listing: &Listing, at: Position, map: MapId, maps: &mut Maps) -> Option<Vec<Part>> {
    if listing.args(at).len() > MAX_PIECES {
        return None;
    }
    let mut parts = Vec::new();
    for (piece, place) in places(listing, at) {
        match overlap(&maps[map], &place)? {
            Overlap::Nowhere => {}
            Overlap::Everywhere(within) => {
                return Some(vec![Part { piece, map: maps.request(within), inside: None }]);
            }
            Overlap::Partly(within) => {
                let inside = Some(maps.id(within.sides()));
                parts.push(Part { piece, map: maps.request(within), inside });
            }
        }
    }
    (parts.len() <= MAX_PARTS).then_some(parts)
}
