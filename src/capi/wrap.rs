//! Arrays in the host's own memory, which stays the host's. Memory that is not aligned is
//! TUFF_ERROR_INVALID_ARGUMENT.

use std::ffi::c_void;
use std::sync::Arc;

use super::array::create;
use super::call::{self, status};
use super::callback::Payload;
use super::guard::guard;
use super::pointers::{self, Growable};
use super::types::*;
use crate::graph::Shape;
use crate::runtime::{HostView, Session, with_session};

/// An array of rank 1 that reads `count` elements where they are, with no copy. They are aligned
/// to their size, and a bool is 0 or 1. Tuff never writes to them.
///
/// They must stay as they are until `release` is called: once no array, unevaluated result,
/// derivative history or object needs them, or by `tuff_unwrap`. A device other than the CPU
/// copies them, and calls it at once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_wrap_host(
    context: tuff_context,
    dtype: tuff_dtype,
    data: *const c_void,
    count: u64,
    payload: *mut c_void,
    release: tuff_destructor,
) -> tuff_array {
    let loan = Arc::new(Payload { pointer: payload, destroy: release });
    create("tuff_wrap_host", context, dtype, |session, dtype| {
        let len = Shape::new(&[pointers::size(count)])?.len();
        // SAFETY: the header's contract for pointers.
        session.wrap_host(dtype, unsafe { pointers::bytes(data, len * dtype.size())? }, loan)
    })
}

/// Releases the handle of a wrapped array, or of a reshaping of one, and ends Tuff's use of the
/// wrapped memory: whatever still needs the elements gets a copy, so no result changes. On the CPU
/// the memory is the host's again when it returns. If it fails, the handle stays valid.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_unwrap(array: tuff_array) -> tuff_status {
    status("tuff_unwrap", || with_session(array, |session| session.unwrap_array(array)))
}

/// An array's elements, row-major, for the host to read but never to write.
#[repr(C)]
pub struct tuff_host_view {
    pub size: u64,
    pub data: *const c_void,
    pub bytes: u64,
    pub payload: *mut c_void,
    /// Call it once, with `payload`, from any thread.
    pub release: tuff_destructor,
}

// SAFETY: it starts with its size, and its other fields may be zero.
unsafe impl Growable for tuff_host_view {}

/// Computes an array on the CPU if need be, and shows its elements where they are, with no copy.
/// They stay as they are until the view's `release` is called, even if the context is released
/// first. A wrapped array shows the host's own memory, and puts off that memory's `release`. On
/// another device it is TUFF_ERROR_UNSUPPORTED.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_view_host(
    array: tuff_array,
    out: *mut tuff_host_view,
) -> tuff_status {
    unsafe extern "C-unwind" fn release(payload: *mut c_void) {
        // SAFETY: the host passes the box from below, once.
        let view = unsafe { Box::from_raw(payload.cast::<HostView>()) };
        // The guard runs the destructor of wrapped memory, if this was the last to hold that.
        _ = guard(|| {
            drop(view);
            Ok(())
        });
    }
    let view = |session: &mut Session<'_>| {
        let node = session.array(array)?;
        let view = session.view_host(node)?;
        Ok(tuff_host_view {
            size: 0,
            data: view.data.cast(),
            bytes: (view.buffer.len * view.buffer.dtype.size()) as u64,
            payload: Box::into_raw(Box::new(view)).cast(),
            release: Some(release),
        })
    };
    // SAFETY: the header's contract for pointers.
    unsafe { call::struct_out("tuff_view_host", out, || with_session(array, view)) }
}

/// Computes an array if need be, waits for the device, and fails if `tuff_read` would. It copies
/// nothing, so use it for an array whose elements stay on the device.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_verify(array: tuff_array) -> tuff_status {
    status("tuff_verify", || {
        with_session(array, |session| session.array(array).and_then(|node| session.verify(node)))
    })
}
