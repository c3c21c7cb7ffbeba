//! Pads: arrays that are made by placing smaller ones, with zeros wherever none lies.
//!
//! A pad is the transpose of a view. The adjoint of `x[1:-1]` is a pad of one piece, and
//! `concatenate` is a pad whose pieces leave no gap.

use std::sync::Arc;

use super::index_map::IndexMap;
use super::view::Layout;
use super::{Graph, NodeId, Op, Shape};
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure};

/// An array, and where each of its elements goes.
pub type Piece = (NodeId, Layout);

impl Graph {
    /// Fails if a piece leaves the result, or may share an element with another.
    pub fn pad(&mut self, dtype: DType, shape: &Shape, mut pieces: Vec<Piece>) -> Result<NodeId> {
        pieces.retain(|(piece, _)| self[*piece].shape.len() > 0);
        for &(piece, ref layout) in &pieces {
            self.check_table(piece)?;
            let dims = self[piece].shape.dims();
            let repeats = dims.iter().zip(&layout.strides).any(|(&n, &step)| n > 1 && step == 0);
            ensure!(
                self[piece].dtype == dtype && layout.fits(dims, shape.len()) && !repeats,
                Shape,
                "a piece of shape {dims:?} does not fit its place in an array of shape {shape}"
            );
        }
        ensure!(self.lie_apart(&pieces), Shape, "the pieces of an array overlap");
        if pieces.is_empty() {
            return self.constant(Scalar::zero(dtype), shape.clone());
        }
        let (args, layouts): (Vec<NodeId>, Vec<Layout>) = pieces.into_iter().unzip();
        let op = Op::Pad(Arc::new(layouts));
        self.outside_bodies(|graph| graph.make(op, dtype, shape.clone(), &args))
    }

    /// Whether the pieces certainly share no element. They must lie one after another, either in
    /// the whole array or within each of its rows.
    pub fn lie_apart(&self, pieces: &[Piece]) -> bool {
        let axis = |(piece, layout): &Piece, axis: usize| {
            Some((*self[*piece].shape.dims().get(axis)?, *layout.strides.get(axis)?))
        };
        let mut skipped = 0;
        while pieces.len() > 1 {
            let place = |(piece, Layout { offset, strides }): &Piece| {
                let layout = Layout { offset: *offset, strides: strides[skipped..].to_vec() };
                IndexMap::of_view(&layout, &self[*piece].shape.dims()[skipped..])
            };
            let places: Vec<IndexMap> = pieces.iter().map(place).collect();
            let fit_row = |(_, row): (usize, isize)| {
                places.iter().map(IndexMap::bounds).all(|(low, high)| low >= 0 && high < row as i64)
            };
            if skipped > 0 && !axis(&pieces[0], skipped - 1).is_some_and(fit_row) {
                return false;
            }
            let strides = places[0].axes.iter().map(|axis| axis.stride.abs());
            if [i64::MAX].into_iter().chain(strides).any(|it| lie_apart_within(&places, it)) {
                return true;
            }
            // Pieces that all have one leading axis, as in a batch, need only lie apart in its first row.
            let leading = axis(&pieces[0], skipped);
            if leading.is_none() || pieces.iter().any(|piece| axis(piece, skipped) != leading) {
                return false;
            }
            skipped += 1;
        }
        true
    }
}

/// Whether the places lie apart even when indices are taken modulo `period`.
fn lie_apart_within(places: &[IndexMap], period: i64) -> bool {
    let span = |place: &IndexMap| {
        let within = place.axes.iter().copied().filter(|axis| axis.stride % period != 0);
        let (low, high) = IndexMap::new(place.offset, within).bounds();
        (low % period, low % period + high - low)
    };
    let mut spans: Vec<(i64, i64)> = places.iter().map(span).collect();
    spans.sort_unstable();
    spans.windows(2).all(|pair| pair[0].1 < pair[1].0) && spans.iter().all(|span| span.1 < period)
}
