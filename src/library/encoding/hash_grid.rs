//! The multiresolution hash grid of Müller et al. 2022.
//!
//! The levels are the trips of one loop, so a kernel holds the code for a level once. A lane cannot
//! index its state, so each trip shifts the features along, and appends those of its level:
//!
//! ```text
//! (0, 0, 0, 0)  ->  (0, 0, a0, a1)  ->  (a0, a1, b0, b1)
//! ```

use super::{cast_all, point};
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure};
use crate::graph::{Graph, MAX_ELEMENTS, NodeId, Shape};
use crate::library::check_whole;
use crate::op::Binary::{Add, Lt, Min, Mul, Ne, Sub};
use crate::op::{Domain, Unary};
use crate::runtime::Session;

/// The hash of a vertex is the exclusive or of its coordinates, each times one of these.
const HASH_FACTORS: [u32; 4] = [1, 2_654_435_761, 805_459_861, 3_674_653_429];
/// An f32 still tells the cells of such an axis apart.
const MAX_RESOLUTION: usize = 1 << 23;
/// Each feature is a value of the loop's state, and its derivatives need several times as many.
const MAX_FEATURES: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Interpolation {
    Linear,
    /// Its slope is continuous, and 0 on the faces of the cells.
    Smoothstep,
}

#[derive(Clone, Copy)]
pub struct HashGrid {
    pub dimensions: usize,
    pub levels: usize,
    /// The most rows of one level.
    pub table_size: usize,
    /// The cells along an axis, in the first level and in the last.
    pub coarsest: usize,
    pub finest: usize,
    pub interpolation: Interpolation,
}

/// Where a level's vertices lie in the table.
pub struct Level {
    pub resolution: usize,
    pub first_row: usize,
    pub rows: usize,
    /// Otherwise each vertex has a row of its own.
    pub is_hashed: bool,
}

/// A level as the loop reads it, in u32 scalars.
struct Layout {
    resolution: NodeId,
    /// The place in the flat table of the first row.
    start: NodeId,
    /// None if every level is.
    is_hashed: Option<NodeId>,
    /// What each coordinate of a vertex, from the second on, is multiplied by.
    factors: Vec<NodeId>,
}

impl HashGrid {
    /// Checks the grid too.
    pub fn levels(self) -> Result<Vec<Level>> {
        let Self { dimensions, levels, table_size, coarsest, finest, .. } = self;
        ensure!(
            (1..=HASH_FACTORS.len()).contains(&dimensions),
            InvalidArgument,
            "a hash grid has from 1 to 4 dimensions, not {dimensions}"
        );
        ensure!(
            (1..=MAX_FEATURES).contains(&levels),
            InvalidArgument,
            "a hash grid has from 1 to {MAX_FEATURES} levels, not {levels}"
        );
        ensure!(
            table_size.is_power_of_two() && table_size <= MAX_ELEMENTS,
            InvalidArgument,
            "a level's table size is a power of two below 2^32, not {table_size}"
        );
        ensure!(
            1 <= coarsest && coarsest <= finest && finest <= MAX_RESOLUTION,
            InvalidArgument,
            "resolutions rise from 1 or more to at most {MAX_RESOLUTION}, not from {coarsest} to {finest}"
        );
        let (growth, mut end) = (finest as f64 / coarsest as f64, 0);
        let level = |number: usize| {
            let exact = coarsest as f64 * growth.powf(number as f64 / (levels - 1).max(1) as f64);
            // A whole number that `powf` has just missed must not lose a cell.
            let resolution = (exact * (1.0 + 1e-12)) as usize;
            let vertices = (resolution + 1).saturating_pow(dimensions as u32);
            let rows = vertices.min(table_size);
            end += rows;
            Level { resolution, first_row: end - rows, rows, is_hashed: vertices > table_size }
        };
        Ok((0..levels).map(level).collect())
    }

    /// The features of each level in turn, from a table with a row of features for each vertex.
    pub fn encode(
        self,
        session: &mut Session<'_>,
        table: NodeId,
        coordinates: &[NodeId],
    ) -> Result<Vec<NodeId>> {
        let (levels, own, given) = (self.levels()?, self.dimensions, coordinates.len());
        ensure!(own == given, Shape, "the grid takes {own} coordinates, not {given}");
        let width = self.check_table(session, table, &levels)?;
        let (stored, (dtype, point)) = (session[table].dtype, point(session, coordinates)?);
        ensure!(
            dtype == stored || dtype == stored.working(),
            Type,
            "the table is {stored} and the coordinates are {dtype}; cast one of them"
        );
        let words: Vec<u32> = levels.iter().flat_map(|level| self.words(level, width)).collect();
        let layouts = session.store(DType::U32, bytemuck::cast_slice(&words))?;
        let g: &mut Graph = session;
        let layouts = g.outside_bodies(|g| g.data(layouts, Shape::new(&[words.len()])?))?;
        let point = point.into_iter().map(|x| within_cube(g, x)).collect::<Result<Vec<_>>>()?;

        let mut entering = vec![g.number(point[0], 0.0)?; 1 + self.levels * width];
        entering[0] = g.scalar(0_u32)?;
        let mut draft = g.draft_for(&entering);
        let last = g.open_body(&mut draft).and_then(|state| {
            let layout = self.layout(g, layouts, state[0], &levels)?;
            let features = self.interpolate(g, (table, width), &layout, &point)?;
            let next =
                [&[g.with_number(Add, state[0], 1.0)?], &state[1 + width..], &features].concat();
            let goes_on = g.with_number(Lt, state[0], self.levels as f64)?;
            g.end_loop(&mut draft, goes_on, &next)
        });
        g.discard(&mut draft);
        cast_all(g, &last?[1..], dtype)
    }

    /// The features in a row.
    fn check_table(self, g: &Graph, table: NodeId, levels: &[Level]) -> Result<usize> {
        check_whole(g, table)?;
        g.common_type(Domain::Floats, &[table])?;
        let (shape, rows) = (&g[table].shape, levels.iter().map(|level| level.rows).sum::<usize>());
        ensure!(
            matches!(*shape.dims(), [own, width] if own == rows && width > 0),
            Shape,
            "this grid's table has {rows} rows of one feature or more, and the shape is {shape}"
        );
        let width = shape.dims()[1];
        ensure!(
            self.levels * width <= MAX_FEATURES,
            Limit,
            "{} levels of {width} features are above the limit of {MAX_FEATURES} in all; use two grids",
            self.levels
        );
        Ok(width)
    }

    /// The members of a [`Layout`], in order.
    fn words(self, level: &Level, width: usize) -> Vec<u32> {
        let Level { resolution, first_row, is_hashed, .. } = *level;
        let factor = |axis: usize| match is_hashed {
            true => HASH_FACTORS[axis],
            false => (resolution as u32 + 1).pow(axis as u32),
        };
        let head = [resolution as u32, (first_row * width) as u32, is_hashed.into()];
        head.into_iter()
            .chain(
                (1..self.dimensions).map(|axis| factor(axis).wrapping_mul(spacing(width) as u32)),
            )
            .collect()
    }

    fn layout(
        self,
        g: &mut Graph,
        layouts: NodeId,
        number: NodeId,
        levels: &[Level],
    ) -> Result<Layout> {
        let count = self.dimensions + 2;
        let first = g.with_number(Mul, number, count as f64)?;
        let words = row(g, layouts, first, count)?;
        let is_hashed =
            (!levels[0].is_hashed).then(|| g.with_number(Ne, words[2], 0.0)).transpose()?;
        Ok(Layout {
            resolution: words[0],
            start: words[1],
            is_hashed,
            factors: words[3..].to_vec(),
        })
    }

    /// One level's features at a point of the unit cube.
    fn interpolate(
        self,
        g: &mut Graph,
        (table, width): (NodeId, usize),
        layout: &Layout,
        point: &[NodeId],
    ) -> Result<Vec<NodeId>> {
        let dtype = g[point[0]].dtype;
        let corners = self.corners(g, layout, point, spacing(width))?;
        // All the places and then all the loads, so that the CPU runs each stage as one piece of code.
        let place = |corner: &Corner| {
            let mut place = layout
                .is_hashed
                .map_or(Ok(corner.hash), |it| g.select(it, corner.hash, corner.sum))?;
            if spacing(width) != width {
                place = g.with_number(Mul, place, width as f64)?;
            }
            g.add(place, layout.start)
        };
        let places = corners.iter().map(place).collect::<Result<Vec<_>>>()?;
        let rows = places.into_iter().map(|first| row(g, table, first, width));
        let rows = rows.collect::<Result<Vec<_>>>()?;
        let blend = |feature: usize| {
            let first =
                g.cast(rows[0][feature], dtype).and_then(|it| g.mul(corners[0].weight, it))?;
            corners.iter().zip(&rows).skip(1).try_fold(first, |sum, (corner, row)| {
                g.cast(row[feature], dtype).and_then(|value| g.fma(corner.weight, value, sum))
            })
        };
        (0..width).map(blend).collect()
    }

    /// The corners of the point's cell.
    fn corners(
        self,
        g: &mut Graph,
        layout: &Layout,
        point: &[NodeId],
        spacing: usize,
    ) -> Result<Vec<Corner>> {
        let cells = g.bitcast(layout.resolution, DType::I32)?;
        let cells = g.cast(cells, g[point[0]].dtype)?;
        let last = g.with_number(Sub, cells, 1.0)?;
        let wrap = g.scalar((self.table_size * spacing - 1) as u32)?;
        let mut corners: Vec<Corner> = Vec::new();
        for (axis, &x) in point.iter().enumerate() {
            let position = g.mul(x, cells)?;
            let cell = g.detach(position).and_then(|it| g.unary(Unary::Floor, it))?;
            let cell = g.binary(Min, cell, last)?;
            let mut t = g.sub(position, cell)?;
            if self.interpolation == Interpolation::Smoothstep {
                let rest = g.add(t, t).and_then(|twice| g.number_with(Sub, 3.0, twice))?;
                t = g.mul(t, t).and_then(|square| g.mul(square, rest))?;
            }
            let number = g.cast(cell, DType::I32).and_then(|it| g.bitcast(it, DType::U32))?;
            let step = if axis == 0 { g.scalar(spacing as u32)? } else { layout.factors[axis - 1] };
            let below = g.mul(number, step)?;
            let (above, rest) = (g.add(below, step)?, g.number_with(Sub, 1.0, t)?);
            // Wrapping each term wraps their hash, and changes no term of a level that is not hashed.
            let mut side = |term, weight| {
                g.and(term, wrap).map(|term| Corner { sum: term, hash: term, weight })
            };
            let sides = [side(below, rest)?, side(above, t)?];
            let pairs = sides.iter().flat_map(|side| corners.iter().map(move |it| (side, it)));
            corners = match axis {
                0 => sides.into(),
                _ => pairs.map(|(side, corner)| corner.with(g, side)).collect::<Result<_>>()?,
            };
        }
        Ok(corners)
    }
}

/// A vertex, along some of the axes.
struct Corner {
    /// Its row times the [`spacing`], in a level that is not hashed and in one that is.
    sum: NodeId,
    hash: NodeId,
    weight: NodeId,
}

impl Corner {
    fn with(&self, g: &mut Graph, other: &Self) -> Result<Self> {
        let (sum, hash) = (g.add(self.sum, other.sum)?, g.xor(self.hash, other.hash)?);
        Ok(Self { sum, hash, weight: g.mul(self.weight, other.weight)? })
    }
}

/// What the rows' numbers are computed in multiples of. A power of two passes through the hash, and so
/// saves a product for each corner.
fn spacing(width: usize) -> usize {
    if width.is_power_of_two() { width } else { 1 }
}

/// Unlike `clip`, it leaves a coordinate on the cube's face its whole derivative.
fn within_cube(g: &mut Graph, x: NodeId) -> Result<NodeId> {
    let (zero, one) = (g.number(x, 0.0)?, g.number(x, 1.0)?);
    let (is_below, is_above) = (g.lt(x, zero)?, g.lt(one, x)?);
    g.select(is_above, one, x).and_then(|x| g.select(is_below, zero, x))
}

/// The elements from `first` on. Their offsets are constants, so a back end can move them together.
fn row(g: &mut Graph, table: NodeId, first: NodeId, count: usize) -> Result<Vec<NodeId>> {
    let element = |offset: u32| {
        let place = match offset {
            0 => first,
            _ => g.constant(Scalar::from(offset), Shape::SCALAR).and_then(|it| g.add(first, it))?,
        };
        g.gather(table, place, None)
    };
    (0..count as u32).map(element).collect()
}
