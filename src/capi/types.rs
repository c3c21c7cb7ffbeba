//! Versions, handles, statuses and element types. No number here ever changes.

use std::ffi::c_void;

use crate::dtype::DType;
use crate::error::{Result, error};

/// The version of this header. It works with any library that has the same major version and is no
/// older.
pub const TUFF_VERSION_MAJOR: u32 = 0;
pub const TUFF_VERSION_MINOR: u32 = 2;
pub const TUFF_VERSION_PATCH: u32 = 0;

/// The most axes that an array can have.
pub const TUFF_MAX_RANK: u32 = 32;

/// One device, one graph and its kernels.
pub type tuff_context = u64;
/// An immutable, shaped value.
pub type tuff_array = u64;
/// Releases in bulk the handles that its thread makes while it is open.
pub type tuff_scope = u64;
/// A loop, a switch or a mapped function that is being recorded.
pub type tuff_body = u64;
/// Bytes or UTF-8 text, for `tuff_blob_size` and `tuff_blob_read`.
pub type tuff_blob = u64;

/// Called once, when Tuff no longer needs a payload, even if the call that took it failed.
pub type tuff_destructor = Option<unsafe extern "C-unwind" fn(payload: *mut c_void)>;

/// `TUFF_OK`, or the cause of a failure.
pub type tuff_status = i32;
pub const TUFF_OK: tuff_status = 0;
/// A handle is 0, released, made up, of the wrong kind or of another context.
pub const TUFF_ERROR_INVALID_HANDLE: tuff_status = 1;
/// A null pointer, an unknown constant, a short buffer or a value out of its range.
pub const TUFF_ERROR_INVALID_ARGUMENT: tuff_status = 2;
/// Operands differ in type, or have one that the operation does not take.
pub const TUFF_ERROR_TYPE: tuff_status = 3;
/// Shapes do not broadcast or fit, or an axis does not exist.
pub const TUFF_ERROR_SHAPE: tuff_status = 4;
/// An index was out of range.
pub const TUFF_ERROR_INDEX: tuff_status = 5;
/// The call is not allowed now, as when a body is open.
pub const TUFF_ERROR_STATE: tuff_status = 6;
/// The derivative that was asked for cannot be given.
pub const TUFF_ERROR_DERIVATIVE: tuff_status = 7;
/// The device, or Tuff, lacks a feature.
pub const TUFF_ERROR_UNSUPPORTED: tuff_status = 8;
/// The device or the host is full, or the context has reached its limit.
pub const TUFF_ERROR_OUT_OF_MEMORY: tuff_status = 9;
/// The device failed or was lost.
pub const TUFF_ERROR_DEVICE: tuff_status = 10;
/// A stated limit was passed, or the driver cut a loop short.
pub const TUFF_ERROR_LIMIT: tuff_status = 11;
/// Stored data is damaged, or from a newer version.
pub const TUFF_ERROR_FORMAT: tuff_status = 12;
/// One of the host's callbacks failed.
pub const TUFF_ERROR_CALLBACK: tuff_status = 13;
/// `tuff_context_cancel` stopped the evaluation.
pub const TUFF_ERROR_CANCELLED: tuff_status = 14;
/// A fault in Tuff itself. Please report it.
pub const TUFF_ERROR_INTERNAL: tuff_status = 15;
/// An operation made a NaN, in a context with the option `check_nan`.
pub const TUFF_ERROR_NAN: tuff_status = 16;

/// The type of an array's elements.
pub type tuff_dtype = u32;
/// One byte, which is true unless it is 0.
pub const TUFF_BOOL: tuff_dtype = 1;
pub const TUFF_I32: tuff_dtype = 2;
pub const TUFF_U32: tuff_dtype = 3;
pub const TUFF_I64: tuff_dtype = 4;
pub const TUFF_U64: tuff_dtype = 5;
/// IEEE 754 binary16.
pub const TUFF_F16: tuff_dtype = 6;
pub const TUFF_F32: tuff_dtype = 7;
pub const TUFF_F64: tuff_dtype = 8;
/// The integers of 8 and 16 bits are computed in 32, and wrap after each operation.
pub const TUFF_I8: tuff_dtype = 9;
pub const TUFF_U8: tuff_dtype = 10;
pub const TUFF_I16: tuff_dtype = 11;
pub const TUFF_U16: tuff_dtype = 12;

const DTYPE_CODES: [tuff_dtype; 12] = [
    TUFF_BOOL, TUFF_I32, TUFF_U32, TUFF_I64, TUFF_U64, TUFF_F16, TUFF_F32, TUFF_F64, TUFF_I8,
    TUFF_U8, TUFF_I16, TUFF_U16,
];

const _: () = assert!(TUFF_MAX_RANK as usize == crate::graph::MAX_RANK);

pub fn dtype_from(code: tuff_dtype) -> Result<DType> {
    let found = DTYPE_CODES.iter().position(|&known| known == code).map(|index| DType::ALL[index]);
    found.ok_or_else(|| {
        error!(InvalidArgument, "{code} is not a type; use TUFF_F32 or one of its like")
    })
}

pub fn dtype_code(dtype: DType) -> tuff_dtype {
    DTYPE_CODES[dtype as usize]
}
