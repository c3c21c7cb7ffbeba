//! Signals, for an interpreter that runs their handlers only between calls, as Python does. Other
//! hosts can call `tuff_context_cancel` themselves.

use std::ffi::c_void;

use super::call::status;
use super::callback::Payload;
use super::pointers;
use super::types::*;
#[cfg(unix)]
use super::watcher::{self, Host};
use crate::error::{bail, ensure};
use crate::runtime::signals::SIGNALS;

/// How many more seconds a call may run, now that `signal` has come `count` times during it;
/// infinity lets it finish. `restarts` is how often the call has started again, or -1 if it cannot.
/// A thread of Tuff's own calls this.
pub type tuff_patience_callback =
    Option<unsafe extern "C-unwind" fn(signal: i32, count: u32, restarts: i32) -> f64>;

/// Runs the handlers of the signals that have come. If it fails, so does the interrupted call.
pub type tuff_handlers_callback =
    Option<unsafe extern "C-unwind" fn(payload: *mut c_void) -> tuff_status>;

/// Lets `signals` cancel the calls that `thread`, a `pthread_t`, makes in a context that has had a
/// loop. In a forked child that is the thread that forked. While such a call computes or waits, a
/// handler of Tuff's calls the host's and counts the signal. A signal is left alone if it has no
/// handler, or one with SA_SIGINFO.
///
/// When its patience with SIGINT ends, the call fails with `TUFF_ERROR_CANCELLED`. So it does for
/// another signal on Vulkan, while on the CPU Tuff calls `run_handlers` and starts the evaluation
/// again. Only the first use of this function in a process has an effect. On Windows it is
/// TUFF_ERROR_UNSUPPORTED.
#[cfg_attr(not(unix), expect(unused_variables))]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tuff_watch_signals(
    thread: u64,
    signals: *const u32,
    count: u64,
    patience: tuff_patience_callback,
    run_handlers: tuff_handlers_callback,
    payload: *mut c_void,
) -> tuff_status {
    status("tuff_watch_signals", || {
        ensure!(cfg!(unix), Unsupported, "this needs POSIX signals; use tuff_context_cancel");
        let (Some(patience), Some(run_handlers)) = (patience, run_handlers) else {
            bail!(InvalidArgument, "a callback is NULL; give both");
        };
        // SAFETY: the header's contract for pointers.
        let signals = unsafe { pointers::list(signals, count, "signals")? };
        let mut signals: Vec<usize> = signals.into_iter().map(|signal| signal as usize).collect();
        signals.sort_unstable();
        signals.dedup();
        ensure!(
            signals.iter().all(|signal| (1..SIGNALS).contains(signal)),
            InvalidArgument,
            "a signal's number must be above 0 and below {SIGNALS}"
        );
        let payload = Payload { pointer: payload, destroy: None };
        #[cfg(unix)]
        watcher::install(thread, Host { signals, patience, run_handlers, payload });
        Ok(())
    })
}
