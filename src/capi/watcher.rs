//! What stands behind `tuff_watch_signals`: a handler that counts signals, and a thread that
//! cancels a call when the host's patience with them ends.
//!
//! The host may change its handlers between any two calls. So each call that listens puts `count`
//! in front of them as it begins, and takes it away as it ends.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicU64, AtomicUsize};
use std::sync::{Arc, OnceLock};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use super::callback::{Payload, call_host, without_unwinding};
use super::types::tuff_status;
use crate::error::Result;
use crate::runtime::lock::Lock;
use crate::runtime::signals::{LISTENER, Listener, SIGNALS};

/// How often an overdue call is cancelled again, since each new evaluation clears the request.
const REPEAT: Duration = Duration::from_millis(50);

/// The arguments of `tuff_watch_signals`.
pub struct Host {
    pub signals: Vec<usize>,
    pub patience: unsafe extern "C-unwind" fn(i32, u32, i32) -> f64,
    pub run_handlers: unsafe extern "C-unwind" fn(*mut c_void) -> tuff_status,
    pub payload: Payload,
}

static HOST: OnceLock<Host> = OnceLock::new();
/// The thread that runs the host's handlers.
static MAIN_THREAD: AtomicU64 = AtomicU64::new(0);
/// Null until a call first listens. It is never freed.
static WATCHER: AtomicPtr<Watcher> = AtomicPtr::new(null_mut());
/// The address of the host's handler for each signal.
static HANDLERS: [AtomicUsize; SIGNALS] = [const { AtomicUsize::new(0) }; SIGNALS];
/// How often each signal has come during the call that is listening.
static COUNTS: [AtomicU32; SIGNALS] = [const { AtomicU32::new(0) }; SIGNALS];

pub fn install(main_thread: u64, host: Host) {
    if HOST.set(host).is_ok() {
        MAIN_THREAD.store(main_thread, Relaxed);
        LISTENER.get_or_init(|| HOST.get().expect("it has just been set"));
    }
}

/// Called in the child of a fork, which has lost the watcher's thread.
pub fn note_fork() {
    MAIN_THREAD.store(this_thread(), Relaxed);
    WATCHER.store(null_mut(), Release);
}

fn this_thread() -> u64 {
    // SAFETY: it has no preconditions.
    (unsafe { libc::pthread_self() }) as _
}

/// Tuff's handler. It takes no lock: to unpark a thread is to wake a futex.
extern "C" fn count(signal: i32) {
    // SAFETY: `stand_in_front` stored a handler of this type before it installed this one.
    let handler: extern "C" fn(i32) =
        unsafe { std::mem::transmute(HANDLERS[signal as usize].load(Acquire)) };
    handler(signal);
    COUNTS[signal as usize].fetch_add(1, Release);
    Watcher::get().inspect(|watcher| watcher.thread.unpark());
}

/// Gives the signal's action, and replaces it with `new` if there is one.
fn exchange_action(signal: usize, new: Option<&libc::sigaction>) -> libc::sigaction {
    // SAFETY: zeros are the default action, and a new one is the host's own or has `count`.
    unsafe {
        let mut old = std::mem::zeroed();
        libc::sigaction(signal as i32, new.map_or(null(), |new| new), &mut old);
        old
    }
}

fn address_of_count() -> usize {
    count as *const () as usize
}

/// Puts `count` in front of the signal's handler, if it has a plain one. Returns what to restore.
fn stand_in_front(signal: usize) -> Option<(usize, libc::sigaction)> {
    let mut action = exchange_action(signal, None);
    let handler = std::mem::replace(&mut action.sa_sigaction, address_of_count());
    if matches!(handler, libc::SIG_DFL | libc::SIG_IGN) || action.sa_flags & libc::SA_SIGINFO != 0 {
        return None;
    }
    COUNTS[signal].store(0, Relaxed);
    // A child that was forked during a call inherits `count`.
    if handler != address_of_count() {
        HANDLERS[signal].store(handler, Release);
        exchange_action(signal, Some(&action));
    }
    action.sa_sigaction = HANDLERS[signal].load(Relaxed);
    Some((signal, action))
}

impl Listener for Host {
    fn begin(&'static self, cancel: &Arc<AtomicBool>, restarts: Option<u32>) -> bool {
        if this_thread() != MAIN_THREAD.load(Relaxed) {
            return false;
        }
        let Some(watcher) = Watcher::get().or_else(|| Watcher::start(self)) else { return false };
        let mut call = watcher.call.lock();
        if call.cancel.is_some() {
            return false;
        }
        *call = Call {
            serial: call.serial + 1,
            cancel: Some(Arc::clone(cancel)),
            restarts,
            actions: self.signals.iter().filter_map(|&signal| stand_in_front(signal)).collect(),
            deadline: None,
        };
        true
    }

    fn end(&self) {
        let Some(mut call) = Watcher::get().map(|watcher| watcher.call.lock()) else { return };
        call.cancel = None;
        for (signal, action) in call.actions.drain(..) {
            let found = exchange_action(signal, Some(&action));
            if found.sa_sigaction != address_of_count() {
                // The host has changed it meanwhile.
                exchange_action(signal, Some(&found));
            }
        }
    }

    fn wants_restart(&self) -> bool {
        let Some(call) = Watcher::get().map(|watcher| watcher.call.lock()) else { return false };
        let is_due = |(time, signal)| time <= Instant::now() && signal != libc::SIGINT;
        call.restarts.is_some() && call.deadline.is_some_and(is_due)
    }

    fn run_handlers(&self) -> Result<()> {
        // SAFETY: the host gave this callback for this payload.
        call_host(|| unsafe { (self.run_handlers)(self.payload.pointer) })
    }
}

struct Watcher {
    thread: Thread,
    call: Arc<Lock<Call>>,
}

/// The latest call that has listened.
#[derive(Default)]
struct Call {
    serial: u64,
    /// Its context's flag, until it ends.
    cancel: Option<Arc<AtomicBool>>,
    restarts: Option<u32>,
    /// The signals that it listens for, with the host's actions.
    actions: Vec<(usize, libc::sigaction)>,
    /// When to cancel it, and for which signal.
    deadline: Option<(Instant, i32)>,
}

impl Watcher {
    fn get() -> Option<&'static Self> {
        // SAFETY: it is null or leaked.
        unsafe { WATCHER.load(Acquire).as_ref() }
    }

    /// `None` if the system has no thread to give.
    fn start(host: &'static Host) -> Option<&'static Self> {
        let call = Arc::new(Lock::default());
        let shared = Arc::clone(&call);
        let watch = move || {
            loop {
                set_deadline(host, &shared);
                thread::park_timeout(cancel_if_due(&shared).unwrap_or(Duration::MAX));
            }
        };
        let started = thread::Builder::new().name("tuff-signals".into()).spawn::<_, ()>(watch);
        let thread = started.ok()?.thread().clone();
        WATCHER.store(Box::leak(Box::new(Self { thread, call })), Release);
        Self::get()
    }
}

/// Asks the host how long the signals that have come may wait.
fn set_deadline(host: &Host, shared: &Lock<Call>) {
    let call = shared.lock();
    let counts = call.actions.iter().map(|&(at, _)| (at as i32, COUNTS[at].load(Acquire)));
    let heard: Vec<(i32, u32)> = counts.filter(|&(_, count)| count > 0).collect();
    let (serial, restarts) = (call.serial, call.restarts.map_or(-1, u32::cast_signed));
    // The host's code may wait for a lock of its own, and the call must be able to end.
    drop(call);
    let deadline = |(signal, count)| {
        // SAFETY: the host gave this callback.
        let seconds = without_unwinding(|| unsafe { (host.patience)(signal, count, restarts) });
        let patience = Duration::try_from_secs_f64(seconds.max(0.0)).ok()?;
        Some((Instant::now().checked_add(patience)?, signal))
    };
    let earliest = heard.into_iter().filter_map(deadline).min();
    let mut call = shared.lock();
    if call.serial == serial {
        call.deadline = call.deadline.into_iter().chain(earliest).min();
    }
}

/// Returns how long to wait before looking again; `None` for as long as no signal comes.
fn cancel_if_due(shared: &Lock<Call>) -> Option<Duration> {
    let call = shared.lock();
    let (cancel, (time, _)) = call.cancel.as_ref().zip(call.deadline)?;
    let left = time.checked_duration_since(Instant::now());
    if left.is_none() {
        cancel.store(true, Release);
    }
    left.or(Some(REPEAT))
}
