//! Changes of shape, which move no data until a kernel reads them. An axis counts from the end if
//! it is negative; one that the array lacks is TUFF_ERROR_SHAPE. A slice that runs past the end of
//! its axis is TUFF_ERROR_INDEX. A value of a body is one lane's scalar, so to reshape, transpose,
//! slice or join it is TUFF_ERROR_STATE.

use super::call::{self, handle, record};
use super::pointers;
use super::types::*;
use crate::error::{Result, ensure};
use crate::graph::{Graph, NodeId};
use crate::library::shapes;
use crate::runtime::{Session, with_session};

/// The same elements, row-major, in another shape.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_reshape(x: tuff_array, dims: *const u64, rank: u64) -> tuff_array {
    record("tuff_reshape", [x], |g, [x]| {
        // SAFETY: the header's contract for pointers.
        shapes::reshape(g, x, &unsafe { pointers::shape(dims, rank) }?)
    })
}

/// `x`, repeated along the axes that it lacks or has a size of 1 in.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_broadcast_to(
    x: tuff_array,
    dims: *const u64,
    rank: u64,
) -> tuff_array {
    record("tuff_broadcast_to", [x], |g, [x]| {
        // SAFETY: the header's contract for pointers.
        shapes::broadcast_to(g, x, &unsafe { pointers::shape(dims, rank) }?)
    })
}

/// Axis i of the result is axis `axes[i]` of `x`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_transpose(x: tuff_array, axes: *const i64, rank: u64) -> tuff_array {
    record("tuff_transpose", [x], |g, [x]| {
        // SAFETY: the header's contract for pointers.
        shapes::transpose(g, x, &unsafe { pointers::list(axes, rank, "axes") }?)
    })
}

/// `count` elements along `axis`, from `start` and `step` apart. The step may be negative.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_slice(
    x: tuff_array,
    axis: i64,
    start: u64,
    count: u64,
    step: i64,
) -> tuff_array {
    record("tuff_slice", [x], |g, [x]| {
        let axis = shapes::axis_of(g, x, axis)?;
        g.slice(x, axis, pointers::size(start), pointers::size(count), step as isize)
    })
}

pub(super) unsafe fn join(
    name: &str,
    (arrays, count): (*const tuff_array, u64),
    build: impl FnOnce(&mut Graph, &[NodeId]) -> Result<NodeId>,
) -> tuff_array {
    handle(name, || {
        ensure!(count > 0, InvalidArgument, "there are no arrays; give at least one");
        // SAFETY: passed on from the caller.
        unsafe {
            call::with_lists([(arrays, count, "arrays")], |session, [arrays]| {
                build(session, &arrays).and_then(|joined| session.issue(joined))
            })
        }
    })
}

/// The arrays, one after another along `axis`. They agree in every other axis.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_concatenate(
    arrays: *const tuff_array,
    count: u64,
    axis: i64,
) -> tuff_array {
    // SAFETY: the header's contract for pointers.
    unsafe { join("tuff_concatenate", (arrays, count), |g, all| shapes::concatenate(g, all, axis)) }
}

/// The arrays, which have one shape, along a new axis that is number `axis` of the result.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_stack(
    arrays: *const tuff_array,
    count: u64,
    axis: i64,
) -> tuff_array {
    // SAFETY: the header's contract for pointers.
    unsafe { join("tuff_stack", (arrays, count), |g, all| shapes::stack(g, all, axis)) }
}

/// The reverse of `tuff_stack`: writes each slice of `x` along `axis` to `out`, without that axis.
/// `count` is the size of the axis. The slices of a vector are its elements, for scalar code.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_unstack(
    x: tuff_array,
    axis: i64,
    out: *mut tuff_array,
    count: u64,
) -> tuff_status {
    let unstack = |session: &mut Session<'_>| {
        let x = session.array(x)?;
        let axis = shapes::axis_of(session, x, axis)?;
        let size = session[x].shape.dims()[axis];
        ensure!(size as u64 == count, Shape, "axis {axis} has {size} slices, and not {count}");
        shapes::unstack(session, x, axis).and_then(|slices| session.issue_all(&slices))
    };
    // SAFETY: the header's contract for pointers.
    unsafe { call::handles_out("tuff_unstack", out, count, || with_session(x, unstack)) }
}
