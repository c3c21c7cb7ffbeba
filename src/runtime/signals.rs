//! Lets a signal break into a call, for a host that runs its handlers only between calls.
//!
//! A session *listens* from the point where it may have to wait, until it ends or runs the host's
//! code. That takes a system call for each signal, so it does so only in a context that has had a
//! loop, without which every call ends by itself.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use super::context::Context;
use super::session::Session;
use crate::error::{Cause, Result};

/// The numbers of signals are below this.
pub const SIGNALS: usize = 32;

/// Hears signals, and cancels the call that keeps their handlers waiting.
pub trait Listener: Send + Sync {
    /// Returns false if this thread is not the one that runs handlers, or is listening already.
    /// `restarts` is how often the call has started again, or `None` if it cannot.
    fn begin(&'static self, cancel: &Arc<AtomicBool>, restarts: Option<u32>) -> bool;
    fn end(&self);
    /// Whether it cancelled the call only to let the handlers run.
    fn wants_restart(&self) -> bool;
    fn run_handlers(&self) -> Result<()>;
}

pub static LISTENER: OnceLock<&'static dyn Listener> = OnceLock::new();

/// The listener hears signals for this thread's call while this lives.
pub(super) struct Listening(&'static dyn Listener);

impl Listening {
    #[inline]
    pub fn begin(context: &Context, restarts: u32) -> Option<Self> {
        if !context.has_had_loops.load(Ordering::Relaxed) {
            return None;
        }
        let listener = *LISTENER.get()?;
        let restarts = (!context.is_asynchronous).then_some(restarts);
        listener.begin(&context.cancel, restarts).then(|| Self(listener))
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        self.0.end();
    }
}

impl Session<'_> {
    pub(super) fn listen(&mut self) {
        if self.listening.is_none() {
            self.listening = Listening::begin(self.context, self.restarts);
        }
    }

    /// Runs `work`. If a signal cancels it, runs the host's handlers and then `work` again.
    pub fn restarting<T>(&mut self, mut work: impl FnMut(&mut Self) -> Result<T>) -> Result<T> {
        self.listen();
        loop {
            match (work(self), &self.listening) {
                (Err(error), &Some(Listening(listener)))
                    if error.cause == Cause::Cancelled && listener.wants_restart() =>
                {
                    self.restarts += 1;
                    self.suspended(|| listener.run_handlers())?;
                    self.context.cancel.store(false, Ordering::Release);
                }
                (result, _) => return result,
            }
        }
    }
}
