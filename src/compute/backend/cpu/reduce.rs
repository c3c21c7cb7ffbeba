//! Reductions along an axis.
//!
//! The lanes are cut into *pieces*, each of which one thread joins, a *tile* at a time. Where a
//! piece is not the whole length of the axis, the pieces' results are reduced in the same way. The
//! cuts depend on the axis alone, so the bits do not depend on threads, blocks or instruction set.

use std::ops::Range;
use std::sync::Arc;

use super::isa::{Isa, Routine};
use super::join::{Slabs, reducer};
use super::lanes;
use super::memory::{Allocation, Pool, Shared};
use super::plan::TILE;
use crate::dtype::{DType, Scalar};
use crate::error::Result;
use crate::ir::Axis;
use crate::op::Combine;

/// The fewest rows in a piece, and so the least by which each round shrinks the data.
const PIECE_ROWS: usize = 128;

#[derive(Clone, Copy)]
pub struct Tiling {
    axis: Axis,
    /// Of the launch's slabs, it covers `axis.outer` from this one on.
    first_slab: usize,
    slabs_per_tile: usize,
    rows_per_tile: usize,
    rows_per_piece: usize,
    /// Pieces along the axis, and across it.
    groups: usize,
    strips: usize,
}

/// Consecutive lanes, `slabs × rows × width` of them.
#[derive(Clone, Copy)]
pub struct Tile {
    pub first_lane: usize,
    slabs: usize,
    rows: usize,
    width: usize,
    /// Where its results go, among `outer × groups × inner`.
    result: usize,
    begins_piece: bool,
}

impl Tile {
    pub fn lanes(&self) -> usize {
        self.slabs * self.rows * self.width
    }
}

impl Tiling {
    pub fn new(axis: Axis) -> Self {
        let rows_per_tile = (TILE / axis.inner).max(1);
        let rows_per_piece = PIECE_ROWS.next_multiple_of(rows_per_tile);
        Self {
            axis,
            first_slab: 0,
            slabs_per_tile: (rows_per_tile / axis.length).max(1),
            rows_per_tile,
            rows_per_piece,
            groups: axis.length.div_ceil(rows_per_piece),
            strips: axis.inner.div_ceil(TILE),
        }
    }

    /// The part for some of `count` equal shares of the slabs. A slab's result is the same in both.
    pub fn part(&self, shares: Range<usize>, count: usize) -> Self {
        let slabs = self.axis.outer / count;
        let axis = Axis { outer: shares.len() * slabs, ..self.axis };
        Self { axis, first_slab: shares.start * slabs, ..*self }
    }

    /// Whether it has one slab, so that a chain's rows lie along the axis and not beside it.
    pub fn is_across_rows(&self) -> bool {
        self.axis.outer == 1
    }

    /// With the axis in `count` equal shares: the fewest shares that are whole tiles, and the
    /// fewest that are whole pieces.
    pub fn grains(&self, count: usize) -> [usize; 2] {
        let share = self.axis.length / count;
        [self.rows_per_tile, self.rows_per_piece].map(|rows| lcm(rows, share) / share)
    }

    /// The tiles of a tiling with one slab that begin among these lanes, each piece's in order.
    pub fn tiles_among(&self, lanes: Range<usize>) -> impl Iterator<Item = Tile> {
        let in_group = self.rows_per_piece * self.axis.inner;
        let pieces =
            lanes.start / in_group * self.strips..lanes.end.div_ceil(in_group) * self.strips;
        pieces.flat_map(|piece| self.tiles(piece)).filter(move |it| lanes.contains(&it.first_lane))
    }

    pub fn pieces(&self) -> usize {
        self.axis.outer.div_ceil(self.slabs_per_tile) * self.groups * self.strips
    }

    pub fn tiles(&self, piece: usize) -> impl Iterator<Item = Tile> {
        let Axis { outer, length, inner } = self.axis;
        let (piece, column) = divide(piece, self.strips);
        let (slab, group) = divide(piece, self.groups);
        let (slab, column) = (slab * self.slabs_per_tile, column * TILE);
        let rows = group * self.rows_per_piece..length.min((group + 1) * self.rows_per_piece);
        let mut next_row = rows.start;
        std::iter::from_fn(move || {
            let row = next_row;
            next_row += self.rows_per_tile;
            (row < rows.end).then(|| Tile {
                first_lane: ((self.first_slab + slab) * length + row) * inner + column,
                slabs: self.slabs_per_tile.min(outer - slab),
                rows: self.rows_per_tile.min(rows.end - row),
                width: TILE.min(inner - column),
                result: ((self.first_slab + slab) * self.groups + group) * inner + column,
                begins_piece: row == rows.start,
            })
        })
    }

    /// The round that reduces this one's results, if they are not the last.
    fn next_round(&self) -> Option<Self> {
        let axis = Axis { length: self.groups, ..self.axis };
        (self.groups > 1).then(|| Self { first_slab: self.first_slab, ..Self::new(axis) })
    }

    fn results(&self) -> usize {
        self.axis.outer * self.groups * self.axis.inner
    }
}

pub fn lcm(a: usize, b: usize) -> usize {
    let (mut divisor, mut rest) = (a, b);
    while rest > 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    a / divisor * b
}

/// Skips the division in the usual cases, since a piece may be only a hundred cycles of work.
fn divide(a: usize, b: usize) -> (usize, usize) {
    match b {
        1 => (a, 0),
        _ if a < b => (0, a),
        _ => (a / b, a % b),
    }
}

/// One reduction of one launch.
pub struct Reducer {
    reduce: Routine<Slabs>,
    identity: Scalar,
    output: Shared<u8>,
    /// The results of each round but the last.
    partials: Vec<Allocation>,
}

impl Reducer {
    pub fn new(
        pool: &Arc<Pool>,
        isa: Isa,
        tiling: &Tiling,
        (dtype, combine): (DType, Combine),
        output: *mut u8,
    ) -> Result<Self> {
        let rounds = std::iter::successors(Some(*tiling), Tiling::next_round);
        let partials = rounds.filter(|round| round.groups > 1);
        let partials = partials.map(|round| pool.allocate(round.results(), dtype.size()));
        Ok(Self {
            reduce: reducer(isa, dtype, combine),
            identity: combine.identity(dtype),
            output: Shared(output),
            partials: partials.collect::<Result<_>>()?,
        })
    }

    /// # Safety
    /// `values` has the tile's lanes, and one thread absorbs each piece's tiles, in order.
    pub unsafe fn absorb(&self, tile: &Tile, values: *const u8) {
        // SAFETY: the caller vouches for it.
        unsafe { self.absorb_in_round(0, tile, values) }
    }

    unsafe fn absorb_in_round(&self, round: usize, tile: &Tile, source: *const u8) {
        let size = self.identity.dtype.size();
        let results = self.partials.get(round).map_or(self.output.0, Allocation::data);
        let Tile { slabs, rows, width, .. } = *tile;
        // SAFETY: the piece's results are within the round's, and no other piece has them.
        unsafe {
            let target = results.add(tile.result * size);
            if tile.begins_piece {
                lanes::fill(target, size, slabs * width, self.identity.bits);
            }
            (self.reduce)(&Slabs { source, target, slabs, rows, width });
        }
    }

    /// # Safety
    /// Every tile of the tiling, which made this or is part of the one that did, has been absorbed.
    pub unsafe fn finish(&self, tiling: &Tiling) {
        let rounds = std::iter::successors(tiling.next_round(), Tiling::next_round);
        for (before, tiling) in rounds.enumerate() {
            for tile in (0..tiling.pieces()).flat_map(|piece| tiling.tiles(piece)) {
                let offset = tile.first_lane * self.identity.dtype.size();
                // SAFETY: this round's lanes are the results of the round before.
                unsafe {
                    self.absorb_in_round(
                        before + 1,
                        &tile,
                        self.partials[before].data().add(offset),
                    );
                }
            }
        }
    }
}
