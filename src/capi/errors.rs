//! The calling thread's last error. None of these fails.

use std::cell::RefCell;
use std::ffi::{CString, c_char};

use super::types::*;
use crate::error::{Cause, Error};

thread_local! {
    static LAST: RefCell<Option<(tuff_status, CString)>> = const { RefCell::new(None) };
}

pub fn status_of(cause: Cause) -> tuff_status {
    match cause {
        Cause::InvalidHandle | Cause::ZeroHandle => TUFF_ERROR_INVALID_HANDLE,
        Cause::InvalidArgument => TUFF_ERROR_INVALID_ARGUMENT,
        Cause::Type => TUFF_ERROR_TYPE,
        Cause::Shape => TUFF_ERROR_SHAPE,
        Cause::Index => TUFF_ERROR_INDEX,
        Cause::State => TUFF_ERROR_STATE,
        Cause::Derivative => TUFF_ERROR_DERIVATIVE,
        Cause::Unsupported => TUFF_ERROR_UNSUPPORTED,
        Cause::OutOfMemory => TUFF_ERROR_OUT_OF_MEMORY,
        Cause::Device => TUFF_ERROR_DEVICE,
        Cause::Limit => TUFF_ERROR_LIMIT,
        Cause::Format => TUFF_ERROR_FORMAT,
        Cause::Callback => TUFF_ERROR_CALLBACK,
        Cause::Cancelled => TUFF_ERROR_CANCELLED,
        Cause::NotANumber => TUFF_ERROR_NAN,
        Cause::Internal => TUFF_ERROR_INTERNAL,
    }
}

/// Makes `error` the last error, unless it only passes on the one that stands.
pub fn report(call: &str, error: &Error) -> tuff_status {
    let standing = tuff_last_status();
    if error.cause == Cause::ZeroHandle && standing != TUFF_OK {
        return standing;
    }
    let status = status_of(error.cause);
    let message = CString::new(format!("{call}: {error}").replace('\0', "\\0")).unwrap_or_default();
    replace(Some((status, message)));
    status
}

/// A thread that is ending has no last error.
pub fn replace(error: Option<(tuff_status, CString)>) -> Option<(tuff_status, CString)> {
    LAST.try_with(|last| last.replace(error)).ok().flatten()
}

/// The status of this thread's last failure, or `TUFF_OK` if it has none.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_last_status() -> tuff_status {
    LAST.try_with(|last| last.borrow().as_ref().map(|last| last.0))
        .ok()
        .flatten()
        .unwrap_or(TUFF_OK)
}

/// The message of this thread's last failure, or "". It lasts until the thread's next failure or
/// `tuff_clear_error`.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_last_error() -> *const c_char {
    let message = LAST.try_with(|last| last.borrow().as_ref().map(|last| last.1.as_ptr()));
    message.ok().flatten().unwrap_or(c"".as_ptr())
}

/// Forgets this thread's last failure.
#[unsafe(no_mangle)]
pub extern "C" fn tuff_clear_error() {
    replace(None);
}
