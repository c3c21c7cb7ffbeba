//! Gives an image the derivatives that come from the motion of its edges (after Pidhorskyi, Simon,
//! Schwartz, Wen and Saragih, "Rasterized Edge Gradients", 2024).
//!
//! If an edge between two pixels of a row moves a distance along that row, the image gains that
//! distance times the jump in colour. Rows and columns together give the integral along the edge.
//! So each pixel has a lane for each of its four neighbours, called a *link*.
//!
//! - `grid` has the rays and the links.
//! - `walk` follows a pixel's surface towards its neighbour, to see whether it ends.
//! - `boundary` says from both pixels' walks what lies between them, and how that moves.
//! - `jump` finds the difference in colour there.

mod boundary;
mod grid;
mod jump;
mod walk;

use super::corners::CornerTable;
use super::term::{Recorder, Term};
use super::vector::Vector;
use super::{Mesh, Rays};
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure};
use crate::graph::{Graph, NodeId, Shape};
use crate::ir::rays::Precision;
use crate::library::{check_outside_bodies, check_whole};
use crate::op::{Binary, Combine, Domain};
use crate::runtime::Session;
use boundary::Boundary;
use grid::{Grid, Pixels};
use walk::Walk;

/// Gives the shape of the pixels, which is the image's without its channels.
fn check_shapes(g: &Graph, image: NodeId, rays: &[NodeId]) -> Result<Shape> {
    let shape = &g[image].shape;
    ensure!(
        shape.rank() >= 3,
        Shape,
        "an image has the shape [..., height, width, channels], not {shape}; give one channel an \
         axis of its own"
    );
    let pixels = Shape::new(&shape.dims()[..shape.rank() - 1])?;
    let mut given = Shape::SCALAR;
    for &coordinate in rays {
        check_whole(g, coordinate)?;
        given = given.broadcast(&g[coordinate].shape)?;
    }
    ensure!(
        given.broadcast(&pixels).is_ok_and(|both| both == pixels),
        Shape,
        "a grid of {given} rays does not broadcast to the {pixels} pixels of an image of shape \
         {shape}, whose last axis holds its channels"
    );
    Ok(pixels)
}

/// `motion`, which is 0, with a second derivative that overflows. The true one would need to know how
/// the edge turns and lengthens, so a finite number would be wrong.
fn first_order_only<'r, 'g>(motion: Term<'r, 'g>, float: DType) -> Term<'r, 'g> {
    // First derivatives meet this factor once, and stay finite. Second ones meet it twice.
    let steep = motion.with(Binary::Mul, Precision::of(float).range[1].powf(0.75));
    motion + steep * steep
}

impl Mesh {
    pub fn edge_gradients(
        &self,
        session: &mut Session<'_>,
        image: NodeId,
        [origin, direction]: [[NodeId; 3]; 2],
    ) -> Result<NodeId> {
        check_outside_bodies(session, "compare the pixels of an image")?;
        check_whole(session, image)?;
        let dtype = session.common_type(Domain::Floats, &[image])?;
        let coordinates = [origin, direction].concat();
        let shape = check_shapes(session, image, &coordinates)?;
        let float = session[self.vertices].dtype;
        let [near, far] = [0.0, f64::INFINITY].map(|t| session.scalar(Scalar::from_f64(float, t)));
        let rays = Rays { origin, direction, range: [near?, far?], mask: session.scalar(true)? };
        let hit = self.intersect(session, &rays)?;
        let moves = [&[self.vertices][..], &coordinates]
            .map(|arrays| arrays.iter().any(|&array| session.is_traced(array)));
        if session[image].shape.len() == 0 || !moves.contains(&true) {
            return Ok(image);
        }

        let opposite = self.connectivity.opposite(session)?;
        let (dims, colours) = (session[image].shape.dims().to_vec(), session.widen(image)?);
        let r = Recorder::new(session);
        let (table, grid) = (CornerTable::new(&r, self, opposite), Grid::new(&r, shape.dims()));
        let pixels = Pixels::new(&grid, table, &rays, hit);
        let walk = Walk::new(&grid, table, &pixels);
        let boundary = Boundary::new(&grid, &pixels, &walk);

        let own = first_order_only(self.motion(&grid, &pixels, &boundary, moves), float);
        let outward = own - grid.reverse(own, boundary.exists);
        // The two pixels share an edge by how near it is to each.
        let gain = (outward * (-boundary.place + 1.0)).cast(dtype.working());
        let colours = r.term(colours);
        let gains = jump::gains(&grid, &boundary, (colours, dims[dims.len() - 1]), gain);
        let is_link = [true, false, false, false, false];
        let gain = gains.then(|g, x| g.reduce(Combine::Add, x, &is_link, false)).reshape(&dims);
        // This subtracts +0, which changes no bit. Adding would turn -0 into +0.
        let result = (colours - (gain.detach() - gain)).cast(dtype).node;
        r.finish(result)
    }

    /// 0, with the derivatives of how far each link's own surface moves the boundary towards the
    /// neighbour, in pixels. `moves` says whether the vertices, and the rays, have derivatives.
    fn motion<'r, 'g>(
        &self,
        grid: &Grid<'r, 'g>,
        pixels: &Pixels<'r, 'g>,
        boundary: &Boundary<'r, 'g>,
        [vertices_move, rays_move]: [bool; 2],
    ) -> Term<'r, 'g> {
        let Boundary { handle, pulls, .. } = *boundary;
        let mut shift = Vector([handle.u.number(0.0); 3]);
        if vertices_move {
            shift = self.corners(handle.face).blend(handle.u, handle.v).map(Term::change);
        }
        if rays_move {
            let [origin, direction] = pixels.moving_ray.map(|own| {
                let own = own.map(Term::change);
                own.lerp(own.map(|x| grid.neighbour(x, pulls)), handle.place)
            });
            shift = shift - (origin + direction * handle.distance);
        }
        handle.leverage.dot(shift).or_else(pulls, 0.0)
    }
}
