//! Making arrays, asking about them, and reading them. A value that its type cannot hold, or a
//! buffer that is too short, is TUFF_ERROR_INVALID_ARGUMENT.

use std::ffi::c_void;

use super::call::{self, handle, record, status};
use super::pointers::{self, Growable};
use super::types::*;
use crate::dtype::{DType, Scalar};
use crate::error::{Result, ensure};
use crate::graph::{Graph, NodeId, Op, Shape};
use crate::runtime::{Session, with_context, with_session};

#[repr(C)]
pub struct tuff_array_info {
    pub size: u64,
    /// Elements in all. A value of a body has rank 0.
    pub count: u64,
    pub rank: u64,
    pub dims: [u64; 32],
    pub dtype: tuff_dtype,
    pub is_variable: u32,
    /// Reading it would launch no kernel.
    pub is_evaluated: u32,
    /// It is a value of a body that is being recorded.
    pub is_in_body: u32,
}

// SAFETY: it starts with its size and holds only integers.
unsafe impl Growable for tuff_array_info {}

/// The description of a type and a shape alone.
pub(super) fn info_of(dtype: DType, shape: &Shape) -> tuff_array_info {
    tuff_array_info {
        size: 0,
        count: shape.len() as u64,
        rank: shape.rank() as u64,
        dims: std::array::from_fn(|axis| shape.dims().get(axis).map_or(0, |&dim| dim as u64)),
        dtype: dtype_code(dtype),
        is_variable: 0,
        is_evaluated: 0,
        is_in_body: 0,
    }
}

pub(super) fn exact_scalar(dtype: DType, value: f64) -> Result<Scalar> {
    let scalar = Scalar::from_f64(dtype, value);
    // A cast saturates, and the largest 64-bit integers round up on the way back.
    let is_saturated = dtype.size() == 8 && scalar == Scalar::from_f64(dtype, f64::INFINITY);
    ensure!(
        dtype.is_float() || (scalar.to_f64() == value && !is_saturated),
        InvalidArgument,
        "{dtype} cannot hold {value:?} exactly; round it, or use another type"
    );
    Ok(scalar)
}

/// An entry point that makes an array from nothing.
pub(super) fn create(
    name: &str,
    context: tuff_context,
    dtype: tuff_dtype,
    build: impl FnOnce(&mut Session<'_>, DType) -> Result<NodeId>,
) -> tuff_array {
    handle(name, || {
        with_context(context, |session| {
            build(session, dtype_from(dtype)?).and_then(|node| session.issue(node))
        })
    })
}

/// Copies `count` elements into a new array of rank 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_from_host(
    context: tuff_context,
    dtype: tuff_dtype,
    data: *const c_void,
    count: u64,
) -> tuff_array {
    create("tuff_from_host", context, dtype, |session, dtype| {
        let shape = Shape::new(&[pointers::size(count)])?;
        // SAFETY: the header's contract for pointers.
        let bytes = unsafe { pointers::bytes(data, shape.len() * dtype.size())? };
        session.upload(dtype, shape, bytes)
    })
}

/// An array of rank 1 with `count` copies of `value`. An integer type must hold it exactly.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_full(
    context: tuff_context,
    dtype: tuff_dtype,
    value: f64,
    count: u64,
) -> tuff_array {
    create("tuff_full", context, dtype, |g, dtype| {
        g.user_literal(exact_scalar(dtype, value)?, Shape::new(&[pointers::size(count)])?)
    })
}

/// `value` as an array of rank 0. An integer type must hold it exactly.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_scalar(context: tuff_context, dtype: tuff_dtype, value: f64) -> tuff_array {
    create("tuff_scalar", context, dtype, |g, dtype| g.user_scalar(exact_scalar(dtype, value)?))
}

/// The one element at `data` as an array of rank 0: for integers that a double cannot hold.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_scalar_from_host(
    context: tuff_context,
    dtype: tuff_dtype,
    data: *const c_void,
) -> tuff_array {
    create("tuff_scalar_from_host", context, dtype, |g, dtype| {
        // SAFETY: the header's contract for pointers.
        g.user_scalar(Scalar::from_bytes(dtype, unsafe { pointers::bytes(data, dtype.size())? }))
    })
}

/// `value` as an array of rank 0, with the context and type of `like`.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_scalar_like(like: tuff_array, value: f64) -> tuff_array {
    let quick = |g: &mut Graph, [like]: [NodeId; 1]| {
        let like = g.get(like).filter(|like| !matches!(like.op, Op::Escaped))?;
        g.hold_scalar(exact_scalar(like.dtype, value).ok()?)
    };
    call::record_quickly("tuff_scalar_like", [like], quick, |g, [like]| {
        exact_scalar(g[like].dtype, value).and_then(|value| g.user_scalar(value))
    })
}

/// Copies of `value`, with the context, type and shape of `like`.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_full_like(like: tuff_array, value: f64) -> tuff_array {
    record("tuff_full_like", [like], |g, [like]| {
        let (value, shape) = (exact_scalar(g[like].dtype, value)?, g[like].shape.clone());
        g.user_literal(value, shape)
    })
}

/// 0, 1, ..., `count` - 1. An integer type must hold them all.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_arange(context: tuff_context, dtype: tuff_dtype, count: u64) -> tuff_array {
    create("tuff_arange", context, dtype, |g, dtype| {
        let index = g.iota(Shape::new(&[pointers::size(count)])?)?;
        exact_scalar(dtype, count.saturating_sub(1) as f64)?;
        g.outside_bodies(|g| g.cast(index, dtype))
    })
}

/// Describes an array, and computes nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_describe(
    array: tuff_array,
    out: *mut tuff_array_info,
) -> tuff_status {
    let describe = |session: &mut Session<'_>| {
        let id = session.node(array)?;
        let node = &session[id];
        Ok(tuff_array_info {
            is_variable: (node.op == Op::Variable).into(),
            is_evaluated: node.is_known().into(),
            is_in_body: node.body.is_some().into(),
            ..info_of(node.dtype, &node.shape)
        })
    };
    // SAFETY: the header's contract for pointers.
    unsafe { call::struct_out("tuff_describe", out, || with_session(array, describe)) }
}

/// Computes the arrays together, in as few kernels as it can. It does not wait for the device.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_eval(arrays: *const tuff_array, count: u64) -> tuff_status {
    // SAFETY: the header's contract for pointers.
    status("tuff_eval", || unsafe {
        call::with_lists([(arrays, count, "arrays")], |session, [arrays]| {
            if session.is_recording() && !session.in_body() {
                Ok(())
            } else {
                session.evaluate(&arrays)
            }
        })
    })
}

/// Computes an array if need be, waits for it, and copies its elements, row-major, to `out`, which
/// has room for `bytes`. It fails if a kernel that the array was computed from found a fault.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_read(array: tuff_array, out: *mut c_void, bytes: u64) -> tuff_status {
    status("tuff_read", || {
        with_session(array, |session| {
            let node = session.array(array)?;
            let needed = session[node].shape.len() * session[node].dtype.size();
            session.note_plain_read();
            // SAFETY: the header's contract for pointers.
            session.read(node, unsafe { pointers::bytes_mut(out, bytes, needed)? })
        })
    })
}
