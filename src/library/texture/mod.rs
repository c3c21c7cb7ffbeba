//! Textures: filtered lookups in a grid of texels.

mod mipmap;
mod taps;

use smallvec::SmallVec;

use super::arithmetic::{clip, lerp};
use super::check_whole;
use super::shapes::{stack, unstack};
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::graph::{Graph, NodeId};
use crate::op::{Binary, Domain, Unary};
use crate::runtime::Session;
use crate::runtime::context::{Named, Object};
use mipmap::Pyramid;
pub use taps::{Filter, Wrap};
use taps::{Tap, taps};

/// An f32 still tells the texels of such an axis apart.
const MAX_SIZE: usize = 1 << 23;

pub struct Texture {
    texels: NodeId,
    channels: usize,
    filter: Filter,
    /// For x, y and z.
    wraps: [Wrap; 3],
    /// Recorded by the first lookup that has a level.
    pyramid: Option<Pyramid>,
}

/// Where a lane finds its texels.
struct Grid {
    table: NodeId,
    /// The index in the table of the first texel, if that is not 0.
    start: Option<NodeId>,
    /// For x, y and z, as u32.
    sizes: SmallVec<[NodeId; 3]>,
}

impl Object for Texture {
    fn arrays(&self) -> Vec<NodeId> {
        [self.texels].into_iter().chain(self.pyramid.iter().flat_map(Pyramid::arrays)).collect()
    }
}

impl Named for Texture {
    const KIND: &'static str = "a texture";
}

fn check_texels(g: &Graph, texels: NodeId) -> Result<()> {
    check_whole(g, texels)?;
    g.common_type(Domain::Floats, &[texels])?;
    let shape = &g[texels].shape;
    ensure!(
        (2..=4).contains(&shape.rank()) && shape.len() > 0,
        Shape,
        "texels have 1, 2 or 3 axes and then one of channels, none empty, and the shape is \
         {shape}; reshape them"
    );
    ensure!(
        shape.dims().iter().all(|&size| size <= MAX_SIZE),
        Limit,
        "shape {shape} is above a texture's limit of {MAX_SIZE} on an axis; use a gather"
    );
    Ok(())
}

impl Texture {
    pub fn new(g: &mut Graph, texels: NodeId, filter: Filter, wraps: [Wrap; 3]) -> Result<Self> {
        check_texels(g, texels)?;
        g.hold(texels);
        let dims = g[texels].shape.dims();
        Ok(Self { texels, channels: dims[dims.len() - 1], filter, wraps, pyramid: None })
    }

    /// A copy, for a frozen function to change while it is recorded.
    pub fn stand_in(&self, g: &mut Graph) -> Result<Self> {
        Self::new(g, self.texels, self.filter, self.wraps)
    }

    pub fn texels(&self) -> NodeId {
        self.texels
    }

    pub fn set_texels(&mut self, g: &mut Graph, texels: NodeId) -> Result<()> {
        check_texels(g, texels)?;
        let (old, new) = (&g[self.texels].shape, &g[texels].shape);
        ensure!(
            old.rank() == new.rank() && old.dims().last() == new.dims().last(),
            Shape,
            "texels of shape {new} cannot replace those of shape {old}, which have another rank \
             or other channels; make a new texture"
        );
        g.hold(texels);
        self.dispose(g);
        (self.texels, self.pyramid) = (texels, None);
        Ok(())
    }

    /// One array for each of the `channels`.
    pub fn sample(
        &mut self,
        session: &mut Session<'_>,
        coordinates: &[NodeId],
        level: Option<NodeId>,
        channels: usize,
    ) -> Result<Vec<NodeId>> {
        let dtype = self.check_lookup(session, coordinates, level, channels)?;
        let point = coordinates.iter().map(|&u| session.widen(u)).collect::<Result<Vec<_>>>()?;
        let values = match level {
            Some(level) => self.blend_levels(session, &point, level)?,
            None => {
                self.finest_grid(session).and_then(|grid| self.filter(session, &grid, &point))?
            }
        };
        values.into_iter().map(|value| session.cast(value, dtype)).collect()
    }

    /// Takes the coordinates along the last axis of `points`, and gives the channels there.
    pub fn sample_points(
        &mut self,
        session: &mut Session<'_>,
        points: NodeId,
        level: Option<NodeId>,
    ) -> Result<NodeId> {
        ensure!(
            !session.in_body(),
            State,
            "a lane of a body has no axes; give the texture its coordinates one by one"
        );
        let (shape, axes) = (&session[points].shape, session[self.texels].shape.rank() - 1);
        ensure!(
            shape.dims().last() == Some(&axes),
            Shape,
            "the texture takes {axes} coordinates, one by one or along the last axis of an array, \
             and the points have shape {shape}"
        );
        let last = shape.rank() - 1;
        let coordinates = unstack(session, points, last)?;
        let channels = self.sample(session, &coordinates, level, self.channels)?;
        stack(session, &channels, -1)
    }

    /// The type of the results.
    fn check_lookup(
        &self,
        g: &Graph,
        coordinates: &[NodeId],
        level: Option<NodeId>,
        channels: usize,
    ) -> Result<DType> {
        let (shape, stored) = (&g[self.texels].shape, g[self.texels].dtype);
        let (axes, own_channels) = (shape.rank() - 1, self.channels);
        ensure!(
            (coordinates.len(), channels) == (axes, own_channels),
            Shape,
            "texels of shape {shape} take {axes} coordinates and give {own_channels} channels, \
             not {} and {channels}",
            coordinates.len()
        );
        let operands: SmallVec<[NodeId; 4]> = coordinates.iter().copied().chain(level).collect();
        let dtype = g.common_type(Domain::Floats, &operands)?;
        ensure!(
            dtype == stored || dtype == stored.working(),
            Type,
            "the texels are {stored} and the coordinates are {dtype}; cast one of them"
        );
        Ok(dtype)
    }

    fn finest_grid(&self, g: &mut Graph) -> Result<Grid> {
        let shape = g[self.texels].shape.clone();
        let sizes = shape.dims().iter().rev().skip(1).map(|&size| g.scalar(size as u32));
        Ok(Grid { table: self.texels, start: None, sizes: sizes.collect::<Result<_>>()? })
    }

    fn pyramid(&mut self, session: &mut Session<'_>) -> Result<Pyramid> {
        // A reset or a detach cuts the pyramid off from texels that stay a variable. One may come
        // between a frozen function's replays, so that records a pyramid of its own.
        if session.is_freezing() && session[self.texels].traced {
            return Pyramid::record(session, self.texels);
        }
        let is_current =
            |pyramid: &Pyramid| session[pyramid.table].traced == session[self.texels].traced;
        if let Some(pyramid) = self.pyramid.filter(is_current) {
            return Ok(pyramid);
        }
        let pyramid = Pyramid::record(session, self.texels)?;
        session.share_between_replays(pyramid.table, self.texels);
        pyramid.arrays().into_iter().for_each(|node| session.hold(node));
        let old = self.pyramid.replace(pyramid);
        old.iter().flat_map(Pyramid::arrays).for_each(|node| session.let_go(node));
        Ok(pyramid)
    }

    fn blend_levels(
        &mut self,
        session: &mut Session<'_>,
        point: &[NodeId],
        level: NodeId,
    ) -> Result<Vec<NodeId>> {
        let Pyramid { table, starts } = self.pyramid(session)?;
        let g: &mut Graph = session;
        let (finest, level) = (self.finest_grid(g)?, g.widen(level)?);
        let last = (g[starts].shape.len() - 1) as f64;
        let (lowest, highest) = (g.number(level, 0.0)?, g.number(level, last)?);
        let level = clip(g, level, lowest, highest)?;
        let whole = g.unary(Unary::Floor, level)?;
        let (fraction, fine) = (g.sub(level, whole)?, g.cast(whole, DType::U32)?);
        let next = g.with_number(Binary::Add, fine, 1.0)?;
        let coarse = g.with_number(Binary::Min, next, last)?;

        let mut filter_level = |level: NodeId| {
            let halved = |&size: &NodeId| {
                g.shr(size, level).and_then(|size| g.with_number(Binary::Max, size, 1.0))
            };
            let sizes = finest.sizes.iter().map(halved).collect::<Result<_>>()?;
            let start = Some(g.gather(starts, level, None)?);
            self.filter(g, &Grid { table, start, sizes }, point)
        };
        let (fine, coarse) = (filter_level(fine)?, filter_level(coarse)?);
        fine.into_iter().zip(coarse).map(|(a, b)| lerp(g, a, b, fraction)).collect()
    }

    fn filter(&self, g: &mut Graph, grid: &Grid, point: &[NodeId]) -> Result<Vec<NodeId>> {
        let footprint = self.footprint(g, grid, point)?;
        let dtype = g[point[0]].dtype;
        let mut filter_channel = |channel: usize| {
            let mut sum = None;
            for &Tap { mut index, weight } in &footprint {
                if channel > 0 {
                    index = g.with_number(Binary::Add, index, channel as f64)?;
                }
                let texel = g.gather(grid.table, index, None).and_then(|raw| g.cast(raw, dtype))?;
                sum = Some(match (weight, sum) {
                    (None, _) => texel,
                    (Some(weight), None) => g.mul(weight, texel)?,
                    (Some(weight), Some(sum)) => g.fma(weight, texel, sum)?,
                });
            }
            Ok(sum.expect("a filter has a tap"))
        };
        (0..self.channels).map(&mut filter_channel).collect()
    }

    /// The taps of all axes together, each at the first channel of its texel.
    fn footprint(&self, g: &mut Graph, grid: &Grid, point: &[NodeId]) -> Result<Vec<Tap>> {
        let mut footprint: Vec<Tap> = Vec::new();
        let mut stride = g.scalar(self.channels as u32)?;
        for (axis, (&u, &size)) in point.iter().zip(&grid.sizes).enumerate() {
            let mut along = taps(g, self.filter, self.wraps[axis], u, size)?;
            for Tap { index, .. } in &mut along {
                if axis > 0 || self.channels > 1 {
                    *index = g.mul(*index, stride)?;
                }
                if let (0, Some(start)) = (axis, grid.start) {
                    *index = g.add(*index, start)?;
                }
            }
            stride = g.mul(stride, size)?;
            footprint = if axis == 0 {
                along
            } else {
                let pairs = along.iter().flat_map(|a| footprint.iter().map(move |b| (a, b)));
                pairs.map(|(a, b)| a.with(g, b)).collect::<Result<_>>()?
            };
        }
        Ok(footprint)
    }
}
