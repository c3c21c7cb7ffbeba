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

/// The mesh's faces, as u32.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_mesh_faces(mesh: tuff_mesh) -> tuff_array {
    handle("tuff_mesh_faces", || {
        call::with_object(mesh, |session, own: &mut Mesh| session.issue(own.faces()))
    })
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
