//! Finding faults: messages for the host's log, and the history of launches.

use std::collections::VecDeque;
use std::fmt::Write;
use std::sync::Arc;
use std::time::Duration;

use super::context::State;
use super::evaluate::host_buffer;
use super::session::Session;
use crate::buffer::Buffer;
use crate::error::Result;

/// How many of the latest launches the history keeps.
const HISTORY_LENGTH: usize = 1024;

#[derive(Clone, Copy)]
pub enum Topic {
    Print,
    Compile,
}

pub type LogCallback = Arc<dyn Fn(Topic, &str) + Send + Sync>;

#[derive(Default)]
pub struct Diagnostics {
    pub log: Option<LogCallback>,
    /// Queued until no lock is held, since the log's callback may call Tuff.
    messages: Vec<(Topic, String)>,
    history: VecDeque<LaunchRecord>,
}

pub struct LaunchRecord {
    pub lanes: usize,
    pub compiling: Option<Duration>,
    pub running: Duration,
    pub source: String,
}

impl Diagnostics {
    pub fn say(&mut self, topic: Topic, message: impl FnOnce() -> String) {
        if self.log.is_some() {
            self.messages.push((topic, message()));
        }
    }

    pub fn remember(&mut self, launch: LaunchRecord) {
        if self.history.len() == HISTORY_LENGTH {
            self.history.pop_front();
        }
        self.history.push_back(launch);
    }

    /// The launches since this was last called.
    pub fn take_history(&mut self) -> String {
        let milliseconds = |time: Duration| time.as_secs_f64() * 1e3;
        let mut text = String::new();
        for LaunchRecord { lanes, compiling, running, source } in std::mem::take(&mut self.history)
        {
            let origin = compiling.map_or("cached".into(), |time| {
                format!("compiled in {:.3} ms", milliseconds(time))
            });
            writeln!(
                text,
                "kernel: {lanes} lanes, ran in {:.3} ms, {origin}\n{source}",
                milliseconds(running)
            )
            .expect("a string takes any text");
        }
        text
    }
}

impl State {
    pub(super) fn elements(&mut self, buffer: &Buffer) -> Result<Vec<u8>> {
        let mut bytes = host_buffer(buffer.len * buffer.dtype.size())?;
        self.device.read(buffer, &mut bytes)?;
        Ok(bytes)
    }
}

impl Session<'_> {
    pub(super) fn deliver_messages(&mut self) {
        let diagnostics = &mut self.state().diagnostics;
        if let (false, Some(log)) = (diagnostics.messages.is_empty(), &diagnostics.log) {
            let (log, messages) = (log.clone(), std::mem::take(&mut diagnostics.messages));
            // A log cannot fail, so a signal that has come must still be able to cancel the call.
            let listening = self.listening.take();
            self.suspended(|| messages.iter().for_each(|(topic, message)| log(*topic, message)));
            self.listening = listening.or(self.listening.take());
        }
    }
}
