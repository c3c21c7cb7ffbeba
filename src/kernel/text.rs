//! A plan as text. For `x / sum(x)`:
//!
//! ```text
//! 2 kernels, at most 4004 bytes beyond the inputs
//! %0 = input f32[1000]
//! kernel of 1000 lanes
//!     %1 = reduce_add f32[] %0  -> stored: the result of a reduction
//! kernel of 1000 lanes
//!     %2 = div f32[1000] %0 %1  -> stored: an output
//!     frees %1
//! yield %2
//! ```

use std::fmt::{self, Write};

use super::plan::{Chain, Plan, Task, Work};
use crate::error::Result;
use crate::graph::listing::Position;
use crate::graph::{Op, print};
use crate::headroom;
use crate::ir::Axis;

/// A long line, in a string that grows by doubling.
const BYTES_PER_LINE: usize = 256;

/// Gives a step's label, if it has one.
type Labels<'a> = &'a dyn Fn(Position) -> Option<&'a str>;

impl Plan {
    pub fn text(&self, labels: Labels<'_>) -> Result<String> {
        let lines = self.tasks.iter().map(|task| task.steps.len() + 2).sum::<usize>();
        headroom::check(lines + self.inputs().count(), BYTES_PER_LINE)?;
        let mut text = String::new();
        self.write(&mut text, labels).expect("a string takes any text");
        Ok(text)
    }

    fn write(&self, text: &mut String, labels: Labels<'_>) -> fmt::Result {
        let (kernels, bytes) = (counted(self.kernels(), "kernel"), self.peak_bytes());
        writeln!(text, "{kernels}, at most {bytes} bytes beyond the inputs")?;
        for (at, _) in self.inputs() {
            let step = &self.listing[at];
            writeln!(text, "%{at} = input {}{}{}", step.dtype, step.shape, label(labels, at))?;
        }
        for Chain { tasks, rows } in self.runs() {
            if tasks.len() > 1 {
                writeln!(text, "the next {} kernels run together, over {rows} rows", tasks.len())?;
            }
            self.tasks[tasks].iter().try_for_each(|task| self.write_task(text, task, labels))?;
        }
        let outputs = self.listing.outputs.iter().map(|&at| format!(" %{}", self.source(at)));
        writeln!(text, "yield{}", outputs.collect::<String>())
    }

    fn write_task(&self, text: &mut String, task: &Task, labels: Labels<'_>) -> fmt::Result {
        match task.work {
            Work::Fill => writeln!(text, "fill")?,
            Work::Call => writeln!(text, "loop")?,
            Work::Collective(_) => writeln!(text, "collective")?,
            Work::Kernel { lanes, axis: Some(Axis { length, inner, .. }) } if length < lanes => {
                writeln!(
                    text,
                    "kernel of {lanes} lanes, reducing {length} that lie {inner} apart"
                )?;
            }
            Work::Kernel { lanes, .. } => writeln!(text, "kernel of {}", counted(lanes, "lane"))?,
        }
        for &at in &task.steps {
            write!(text, "    %{at} = {}", print::describe(&self.listing, at))?;
            match &self.listing[at].op {
                Op::Load(map) | Op::Index(map) | Op::Inside(map) => write!(text, " ({map})")?,
                Op::Put(maps) => maps.iter().try_for_each(|map| write!(text, " ({map})"))?,
                _ => {}
            }
            for arg in self.args(at) {
                match self.listing[arg].op {
                    Op::Literal(..) if self.reasons[arg as usize].is_none() => {
                        write!(text, " {}", self.literal(arg))?;
                    }
                    Op::Iota if self.reasons[arg as usize].is_none() => write!(text, " iota")?,
                    _ => write!(text, " %{arg}")?,
                }
            }
            write!(text, "{}", label(labels, at))?;
            if task.writes.binary_search(&at).is_ok() {
                write!(text, "  -> stored: {}", self.reason(at))?;
            }
            writeln!(text)?;
        }
        let temporaries = task.frees.iter().filter(|&&at| !self.is_input(at));
        let frees: String = temporaries.map(|at| format!(" %{at}")).collect();
        if frees.is_empty() { Ok(()) } else { writeln!(text, "    frees{frees}") }
    }

    fn literal(&self, at: Position) -> String {
        let described = print::describe(&self.listing, at);
        described.strip_suffix("[]").map_or_else(|| described.clone(), str::to_owned)
    }
}

fn label(labels: Labels<'_>, at: Position) -> String {
    labels(at).map(|label| format!("  {label:?}")).unwrap_or_default()
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
