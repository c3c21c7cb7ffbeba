//! The jump in colour at a boundary.
//!
//! Two pixels also differ by the smooth shading between their centres, which has a derivative
//! already. So each side's colour is first continued to the boundary. That is done by distance along
//! the surface: near the outline of a ball, one pixel covers much of it.

use super::boundary::Boundary;
use super::grid::Grid;
use crate::ir::rays::Real;
use crate::library::mesh::term::Term;
use crate::op::Binary;

/// A colour is continued by at most this many times its last difference.
const MAX_REACH: f64 = 4.0;
/// The last slope counts up to this many times the slope before it. Shading grows steeper towards a
/// silhouette, where a surface bends most.
const MAX_STEEPENING: f64 = 4.0;

/// The one of two slopes that is nearer to 0, or 0 if their signs differ. Noise, or a line in a
/// texture, then counts as no slope.
fn minmod<'r, 'g>(a: Term<'r, 'g>, b: Term<'r, 'g>) -> Term<'r, 'g> {
    a.least(b).with(Binary::Max, 0.0) + a.greatest(b).with(Binary::Min, 0.0)
}

/// Each link's `gain` in area times the jump in each channel, as [4, views, height, width, channels].
pub fn gains<'r, 'g>(
    grid: &Grid<'r, 'g>,
    boundary: &Boundary<'r, 'g>,
    (image, channels): (Term<'r, 'g>, usize),
    gain: Term<'r, 'g>,
) -> Term<'r, 'g> {
    let Boundary { exists, is_joined, place, stretch, spacing, .. } = *boundary;
    // The links that lead away from the boundary: from this pixel, and from the one behind it.
    let first = grid.link(grid.back(), grid.pixel);
    let second = first - grid.stride;
    let has_first = first.look_up(is_joined.node, Some(exists));
    let has_second = second.look_up(is_joined.node, Some(has_first));
    let first_spacing = first.look_up(spacing.node, Some(has_first));
    let growth = first_spacing / second.look_up(spacing.node, Some(has_second));
    let reach =
        stretch.is_positive().select(stretch / first_spacing, place).with(Binary::Min, MAX_REACH);

    let [views, height, width] = grid.dims;
    let by_channel = |x: Term<'r, 'g>| x.reshape(&[4, views, height, width, 1]);
    let as_colour = |x: Term<'r, 'g>| by_channel(x.then(|g, x| g.cast(x, g[image.node].dtype)));
    let channel = image.recorder.iota(&[channels]);
    let at = |table: Term<'r, 'g>, row: Term<'r, 'g>, mask: Term<'r, 'g>| {
        (by_channel(row) * channels as f64 + channel).look_up(table.node, Some(by_channel(mask)))
    };

    let (own, fixed) = (image.reshape(&[views, height, width, channels]), image.detach());
    let behind = at(fixed, grid.pixel - grid.stride, has_first);
    let further = at(fixed, grid.pixel - grid.stride * 2.0, has_second);
    let (slope, earlier) = (own.detach() - behind, (behind - further) * as_colour(growth));
    // At a crease the slope is a plain difference, so that a texture's lines cancel on average.
    let slope = by_channel(is_joined).select(slope, minmod(slope, earlier * MAX_STEEPENING));
    let rise = slope * as_colour(reach);
    let is_known = by_channel(has_first & (is_joined | has_second));
    let rise = rise.or_else(is_known & rise.is_finite(), 0.0);

    let neighbour = grid.pixel + grid.stride;
    let other_rise = at(rise, grid.link(grid.back(), neighbour), exists);
    let jump = own - at(image, neighbour, exists) + (rise - other_rise);
    let counts = by_channel(exists) & jump.is_finite();
    (jump.or_else(counts, 0.0) * by_channel(gain)).or_else(counts, 0.0)
}
