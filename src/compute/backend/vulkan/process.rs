//! The two events after which the driver must not be called: `fork`, and `exit`.

use std::convert::Infallible;
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::backend::per_process::PerProcess;

/// How long `exit` waits for other threads to come out of the driver.
const PATIENCE_WITH_CALLS: Duration = Duration::from_secs(2);

/// Work that runs outside the host's threads.
pub trait InFlight: Send + Sync {
    /// Asks the work to stop, and waits a bounded time for it.
    fn settle(&self);
}

/// One for each process: a forked child starts another, and so inherits no lock.
#[derive(Default)]
pub struct Process {
    exiting: AtomicBool,
    /// Threads that are inside a device now.
    calls: AtomicUsize,
    watched: Mutex<Watched>,
    turns: Mutex<()>,
}

#[derive(Default)]
struct Watched {
    work: Vec<Weak<dyn InFlight>>,
    threads: Vec<JoinHandle<()>>,
}

/// While this lives, `exit` holds back the driver's destructors.
pub struct Call(&'static Process);

impl Drop for Call {
    fn drop(&mut self) {
        self.0.calls.fetch_sub(1, Ordering::SeqCst);
    }
}

static CURRENT: PerProcess<Process> = PerProcess::new();

static AFTER_BACKGROUND: OnceLock<fn()> = OnceLock::new();

/// Has each background task end with `deliver`, which tells the host of what the task has dropped.
pub fn after_background_drops(deliver: fn()) {
    AFTER_BACKGROUND.get_or_init(|| deliver);
}

impl Process {
    pub fn current() -> &'static Self {
        let Ok(current) = CURRENT.get_or_make(|| Ok::<_, Infallible>(Self::default()));
        current
    }

    /// Check `is_running` after this, so that `exit` sees the call or the call sees `exit`.
    pub fn begin_call(&'static self) -> Call {
        self.calls.fetch_add(1, Ordering::SeqCst);
        Call(self)
    }

    pub fn is_parent(&self) -> bool {
        CURRENT.get().is_none_or(|current| !ptr::eq(self, current))
    }

    /// Whether the driver's objects that this process made can still be used.
    pub fn is_running(&self) -> bool {
        !self.is_parent() && !self.exiting.load(Ordering::SeqCst)
    }

    /// Runs a call that makes or destroys an instance or a device. Drivers set up and tear down state
    /// that the whole process shares there, so threads take turns.
    pub fn in_turn<T>(&self, call: impl FnOnce() -> T) -> T {
        let _turn = self.turns.lock().unwrap_or_else(PoisonError::into_inner);
        call()
    }

    fn watched(&self) -> MutexGuard<'_, Watched> {
        self.watched.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Has `exit` settle the work, before the driver's own static objects are destroyed.
    pub fn watch(&self, work: Weak<dyn InFlight>) {
        let mut watched = self.watched();
        watched.work.retain(|work| work.strong_count() > 0);
        watched.work.push(work);
        self.renew_exit_hook();
    }

    /// Handlers run last first, and drivers and layers make static objects as they go. So this is
    /// repeated once they have done some work, a bounded number of times.
    pub fn renew_exit_hook(&self) {
        static LEFT: AtomicU8 = AtomicU8::new(16);
        if LEFT.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |n| n.checked_sub(1)).is_ok() {
            // SAFETY: the handler is a plain function that does not unwind, and may run again.
            unsafe { libc::atexit(settle_all) };
        }
    }

    /// Runs a task that ends soon after `is_running` turns false. Without a thread to run it, the
    /// task is leaked.
    pub fn in_background(&'static self, task: impl FnOnce() + Send + 'static) {
        let task = std::mem::ManuallyDrop::new(task);
        let spawned = thread::Builder::new().name("tuff-vulkan".into()).spawn(move || {
            std::mem::ManuallyDrop::into_inner(task)();
            AFTER_BACKGROUND.get().filter(|_| self.is_running()).into_iter().for_each(|it| it());
        });
        let mut watched = self.watched();
        watched.threads.retain(|thread| !thread.is_finished());
        watched.threads.extend(spawned);
    }
}

extern "C" fn settle_all() {
    let process = Process::current();
    let Watched { work, threads } = std::mem::take(&mut *process.watched());
    let work: Vec<Arc<dyn InFlight>> = work.iter().filter_map(Weak::upgrade).collect();
    process.exiting.store(true, Ordering::SeqCst);
    work.iter().for_each(|work| work.settle());
    let deadline = Instant::now() + PATIENCE_WITH_CALLS;
    while process.calls.load(Ordering::SeqCst) > 0 && Instant::now() < deadline {
        thread::sleep(Duration::from_millis(1));
    }
    for thread in threads {
        drop(thread.join());
    }
}
