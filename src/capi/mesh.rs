//! Triangle meshes, and rays against them. A mesh holds its arrays, so their handles may be
//! released.

use super::call::{self, handle, status};
use super::pointers;
use super::types::*;
use crate::error::Result;
use crate::graph::NodeId;
use crate::ir::rays;
use crate::library::mesh::{Mesh, Rays};
use crate::runtime::{Session, with_session};

/// Triangles, and a bounding volume hierarchy (the tree) over them.
pub type tuff_mesh = u64;

/// The face of a ray that misses.
pub const TUFF_NO_FACE: u32 = 0xffff_ffff;
const _: () = assert!(TUFF_NO_FACE == rays::NO_FACE);

/// Where rays meet a mesh. Each member is a handle that the caller owns.
#[repr(C)]
pub struct tuff_hit {
    /// The point is `origin + t * direction`. Infinite for a miss.
    pub t: tuff_array,
    /// u32, and `TUFF_NO_FACE` for a miss.
    pub face: tuff_array,
    /// The face's corners have the weights `1 - u - v`, `u` and `v`. Both are 0 for a miss.
    pub u: tuff_array,
    pub v: tuff_array,
    /// bool, and false for a miss.
    pub valid: tuff_array,
}

/// Points on silhouettes. Each member is a handle that the caller owns. Where none was found, `hit`
/// is a miss and the rest are 0.
#[repr(C)]
pub struct tuff_silhouette {
    /// x, y and z. It has derivatives for the vertices, as a point that is fixed on its edge.
    pub point: [tuff_array; 3],
    /// The unit vector at right angles to the edge and to the line of sight that points away from
    /// the edge's faces. It has no derivative.
    pub normal: [tuff_array; 3],
    /// The reciprocal of the point's density for each radian of silhouette, as the viewpoint sees
    /// it. It has no derivative.
    pub weight: tuff_array,
    /// The point on one of the edge's faces. `t` is its distance from the viewpoint.
    pub hit: tuff_hit,
}

/// A mesh of f32 or f64 `vertices`, of shape [vertices, 3], and `faces`, which are [faces, 3]
/// integers. It reads both to build its tree, and fails with `TUFF_ERROR_INDEX` for a face with a
/// vertex index out of range. It holds the vertices, and a graph reset keeps them. No ray hits a
/// face with a coordinate that is NaN or beyond 2^60.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_mesh_create(vertices: tuff_array, faces: tuff_array) -> tuff_mesh {
    handle("tuff_mesh_create", || {
        with_session(if faces == 0 { 0 } else { vertices }, |session| {
            let (vertices, faces) = (session.array(vertices)?, session.array(faces)?);
            let mesh = Mesh::new(session, vertices, faces)?;
            session.issue_object(mesh)
        })
    })
}

/// The vertices that the mesh holds. If they are a variable, the result is that variable.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_mesh_vertices(mesh: tuff_mesh) -> tuff_array {
    handle("tuff_mesh_vertices", || {
        call::with_object(mesh, |session, own: &mut Mesh| session.issue_as_is(own.vertices()))
    })
}

/// Runs an action that does not read the vertices, so that a frozen function may go on to set them.
fn with_faces<R>(
    mesh: tuff_mesh,
    action: impl FnOnce(&mut Session<'_>, &mut Mesh) -> Result<R>,
) -> Result<R> {
    with_session(mesh, |session| session.with_fixed_part(mesh, action))
}

/// The mesh's faces, as u32.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_mesh_faces(mesh: tuff_mesh) -> tuff_array {
    handle("tuff_mesh_faces", || with_faces(mesh, |session, own| session.issue(own.faces())))
}

/// Gives later calls other vertices, of the same type and shape. It reads nothing back to the host,
/// and only refits the old tree's boxes. That is correct for any vertices, but once faces have
/// moved far from their old neighbours, a new mesh is faster.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_mesh_set_vertices(mesh: tuff_mesh, vertices: tuff_array) -> tuff_status {
    status("tuff_mesh_set_vertices", || {
        with_session(mesh, |session| {
            let vertices = session.array(vertices)?;
            session.check_may_change(mesh)?;
            session.use_stand_in(mesh, |session, own: &mut Mesh| Ok(own.stand_in(session)))?;
            session.with_object(mesh, |session, own: &mut Mesh| own.set_vertices(session, vertices))
        })
    })
}

fn nodes<const N: usize>(session: &mut Session<'_>, arrays: &[tuff_array]) -> Result<[NodeId; N]> {
    session.arrays(arrays).map(|nodes| std::array::from_fn(|index| nodes[index]))
}

/// Gives a handle to each array that `query` records.
unsafe fn trace<const N: usize>(
    mesh: tuff_mesh,
    [origin, direction]: [*const tuff_array; 2],
    [t_min, t_max, mask]: [tuff_array; 3],
    query: impl FnOnce(&Mesh, &mut Session<'_>, &Rays) -> Result<[NodeId; N]>,
) -> Result<Vec<tuff_array>> {
    // SAFETY: passed on from the caller.
    let (origin, direction) = unsafe {
        (pointers::list(origin, 3, "origin")?, pointers::list(direction, 3, "direction")?)
    };
    call::with_object(mesh, |session, own: &mut Mesh| {
        let rays = Rays {
            origin: nodes(session, &origin)?,
            direction: nodes(session, &direction)?,
            range: nodes(session, &[t_min, t_max])?,
            mask: session.array(mask)?,
        };
        let results = query(own, session, &rays)?;
        session.issue_all(&results)
    })
}

/// The first hit of each ray `origin + t * direction` with t from `t_min` to `t_max`, both
/// included. `origin` and `direction` are three arrays each: x, y and z. All the operands
/// broadcast, and all except the mask have the vertices' type. Both sides of a face count, and a
/// tie goes to the lowest face. A ray misses if its mask is false, its direction is 0 or infinite,
/// or any part of it is NaN. It works inside a body. t, u and v have derivatives for the origin,
/// the direction and the vertices; which face is hit has none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_mesh_intersect(
    mesh: tuff_mesh,
    origin: *const tuff_array,
    direction: *const tuff_array,
    t_min: tuff_array,
    t_max: tuff_array,
    mask: tuff_array,
    out: *mut tuff_hit,
) -> tuff_status {
    // SAFETY: the header's contract for pointers. A hit is five handles.
    unsafe {
        call::handles_out("tuff_mesh_intersect", out.cast(), 5, || {
            trace(mesh, [origin, direction], [t_min, t_max, mask], |own, session, rays| {
                own.intersect(session, rays)
            })
        })
    }
}

/// The `valid` of `tuff_mesh_intersect` alone, which is quicker to find.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_mesh_occluded(
    mesh: tuff_mesh,
    origin: *const tuff_array,
    direction: *const tuff_array,
    t_min: tuff_array,
    t_max: tuff_array,
    mask: tuff_array,
) -> tuff_array {
    let query = |own: &Mesh, session: &mut Session<'_>, rays: &Rays| {
        own.occluded(session, rays).map(|is_hit| [is_hit])
    };
    handle("tuff_mesh_occluded", || {
        // SAFETY: the header's contract for pointers.
        Ok(unsafe { trace(mesh, [origin, direction], [t_min, t_max, mask], query)? }[0])
    })
}

unsafe fn interpolate(
    name: &str,
    mesh: tuff_mesh,
    (values, corners): (tuff_array, Option<tuff_array>),
    point: [tuff_array; 3],
    (out, channels): (*mut tuff_array, u64),
) -> tuff_status {
    let blend = |session: &mut Session<'_>, own: &mut Mesh| {
        let corners = corners.map(|corners| session.array(corners)).transpose()?;
        let (attribute, point) = ((session.array(values)?, corners), nodes(session, &point)?);
        let blended = own.interpolate(session, attribute, point, pointers::size(channels))?;
        session.issue_all(&blended)
    };
    // SAFETY: passed on from the caller.
    unsafe { call::handles_out(name, out, channels, || call::with_object(mesh, blend)) }
}

/// Blends `values`, of shape [vertices] or [vertices, channels], at the points that `face`, `u` and
/// `v` name as a hit does, and writes an array for each of the `channels` to `out`. `u` and `v`
/// have the values' type. `TUFF_NO_FACE` gives 0, and any other face that is out of range is a
/// fault, as in `tuff_gather`. It works inside a body, and has derivatives for `values`, `u` and
/// `v`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_mesh_interpolate(
    mesh: tuff_mesh,
    values: tuff_array,
    face: tuff_array,
    u: tuff_array,
    v: tuff_array,
    out: *mut tuff_array,
    channels: u64,
) -> tuff_status {
    // SAFETY: the header's contract for pointers.
    unsafe {
        interpolate("tuff_mesh_interpolate", mesh, (values, None), [face, u, v], (out, channels))
    }
}

/// As `tuff_mesh_interpolate`, for `values` of any number of rows, such as texture coordinates.
/// `corners` has the shape of the faces, and names the row for each corner.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_mesh_interpolate_indexed(
    mesh: tuff_mesh,
    values: tuff_array,
    corners: tuff_array,
    face: tuff_array,
    u: tuff_array,
    v: tuff_array,
    out: *mut tuff_array,
    channels: u64,
) -> tuff_status {
    let name = "tuff_mesh_interpolate_indexed";
    // SAFETY: the header's contract for pointers.
    unsafe { interpolate(name, mesh, (values, Some(corners)), [face, u, v], (out, channels)) }
}

/// Writes x, y and z of each `face`'s unit normal to `out`. It points to the side from which the
/// corners run anticlockwise, and is 0 for `TUFF_NO_FACE` and for a face without area. It works
/// inside a body, and has derivatives for the vertices.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_mesh_normal(
    mesh: tuff_mesh,
    face: tuff_array,
    out: *mut tuff_array,
) -> tuff_status {
    let normal = |session: &mut Session<'_>, own: &mut Mesh| {
        let normal = session.array(face).and_then(|face| own.normal(session, face))?;
        session.issue_all(&normal)
    };
    // SAFETY: the header's contract for pointers.
    unsafe { call::handles_out("tuff_mesh_normal", out, 3, || call::with_object(mesh, normal)) }
}

/// `image`, with the derivatives that come from the motion of silhouettes, intersections and creases
/// between its pixels, for the vertices and the rays. Its values keep every bit. It is floats of
/// shape [..., height, width, channels], and each pixel shows what its ray hits first. `origin` and
/// `direction` are three arrays each, of the vertices' type, that broadcast to [..., height, width].
/// Neighbouring pixels have neighbouring rays. The motion of an edge is right to first order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_mesh_edge_gradients(
    mesh: tuff_mesh,
    image: tuff_array,
    origin: *const tuff_array,
    direction: *const tuff_array,
) -> tuff_array {
    handle("tuff_mesh_edge_gradients", || {
        // SAFETY: the header's contract for pointers.
        let (origin, direction) = unsafe {
            (pointers::list(origin, 3, "origin")?, pointers::list(direction, 3, "direction")?)
        };
        call::with_object(mesh, |session, own: &mut Mesh| {
            let image = session.array(image)?;
            let rays = [nodes(session, &origin)?, nodes(session, &direction)?];
            own.edge_gradients(session, image, rays).and_then(|result| session.issue(result))
        })
    })
}

/// Draws a point on the edges that are silhouettes from each `viewpoint`, hidden ones included.
/// `viewpoint` is three arrays, and `random` is two of uniform numbers from 0 to 1: the first picks
/// the edge, and the second the point on it. All broadcast, and have the vertices' type. The mean of
/// `weight * f(point)` is the integral of f over the angle that the silhouettes span. If `with_seams`
/// is not 0, edges also count where faces meet that do not share their vertices, since attributes may
/// jump there. It works inside a body, and its cost grows as the logarithm of the number of faces.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_mesh_sample_silhouette(
    mesh: tuff_mesh,
    viewpoint: *const tuff_array,
    random: *const tuff_array,
    with_seams: u32,
    out: *mut tuff_silhouette,
) -> tuff_status {
    let members = (size_of::<tuff_silhouette>() / size_of::<tuff_array>()) as u64;
    // SAFETY: the header's contract for pointers. A silhouette holds only handles.
    unsafe {
        call::handles_out("tuff_mesh_sample_silhouette", out.cast(), members, || {
            let viewpoint = pointers::list(viewpoint, 3, "viewpoint")?;
            let random = pointers::list(random, 2, "random")?;
            call::with_object(mesh, |session, own: &mut Mesh| {
                let (viewpoint, random) = (nodes(session, &viewpoint)?, nodes(session, &random)?);
                let results = own.sample_silhouette(session, viewpoint, random, with_seams != 0)?;
                session.issue_all(&results)
            })
        })
    }
}

/// The unit normal at each vertex, as [vertices, 3]: the mean of its faces' normals, weighted by
/// their areas. It is 0 where no face has an area. Vertices that lay in one place on open edges when
/// the mesh was made form a seam, and count as one. It has derivatives for the vertices.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_mesh_vertex_normals(mesh: tuff_mesh) -> tuff_array {
    handle("tuff_mesh_vertex_normals", || {
        call::with_object(mesh, |session, own: &mut Mesh| {
            own.vertex_normals(session).and_then(|normals| session.issue(normals))
        })
    })
}

/// For `values` with a row of floats for each vertex: the sum of each row's differences from the
/// rows of its neighbours. That is the graph's Laplacian, which is positive semi-definite. The
/// vertices of a seam count as one, with the mean of their rows.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_mesh_laplacian(mesh: tuff_mesh, values: tuff_array) -> tuff_array {
    handle("tuff_mesh_laplacian", || {
        with_faces(mesh, |session, own| {
            let values = session.array(values)?;
            own.laplacian(session, values).and_then(|result| session.issue(result))
        })
    })
}

/// The x for which `x + weight * laplacian(x)` is `values`, by conjugate gradients. `weight` is a
/// scalar of the values' type, and at least 0. An optimiser that steps `values`, and takes x for the
/// vertices, makes the "Large Steps" of Nicolet, Jacobson and Jakob. It has derivatives for both
/// arrays, and is NaN if the solve fails.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_mesh_smooth(
    mesh: tuff_mesh,
    values: tuff_array,
    weight: tuff_array,
) -> tuff_array {
    handle("tuff_mesh_smooth", || {
        with_faces(mesh, |session, own| {
            let [values, weight] = nodes(session, &[values, weight])?;
            own.smooth(session, values, weight).and_then(|result| session.issue(result))
        })
    })
}
