//! What only the Vulkan back end has to get right. The conformance suite covers the rest.

mod cache;
mod kernels;
mod lifetime;
mod opening;
mod pace;
mod queue;
mod short_axes;

use std::process::{Child, Command, Stdio};

use super::device::Vulkan;
use super::switches::Switches;
use crate::backend::tests::Subject;
use crate::backend::tests::job::Job;
use crate::backend::{Device, Launch, Options, Program};
use crate::buffer::{Buffer, FaultReport};
use crate::dtype::DType;
use crate::error::Result;
use crate::op::Binary;

/// The best device, with the environment's switches as `change` leaves them.
fn open_with(options: &Options, change: impl FnOnce(&mut Switches)) -> Option<Vulkan> {
    if super::list().is_empty() {
        eprintln!("skipped: there is no Vulkan device");
        return None;
    }
    let mut switches = Switches::from_environment();
    change(&mut switches);
    Some(Vulkan::open(0, options, switches).unwrap())
}

fn open() -> Option<Vulkan> {
    open_with(&Options::default(), |_| {})
}

fn subject(device: Vulkan) -> Subject {
    Subject { name: "vulkan".into(), device: Box::new(device), exact: false }
}

/// Queues the job, and does not wait for it.
fn queue(device: &mut Vulkan, job: &Job, buffers: &[&Buffer]) -> Result<FaultReport> {
    let program = device.compile(&job.kernel)?;
    queue_program(device, &program, job, buffers)
}

fn queue_program(
    device: &mut Vulkan,
    program: &Program,
    job: &Job,
    buffers: &[&Buffer],
) -> Result<FaultReport> {
    let report = FaultReport::default();
    let (lanes, axis, params) = (job.lanes, job.axis, &job.params);
    device.launch(program, &Launch { lanes, axis, buffers, params, report: Some(&report) })?;
    Ok(report)
}

/// Adds 1 to each of the numbers below `lanes`.
fn increment(lanes: usize) -> Job {
    let mut job = Job::new(lanes);
    let input = job.load(DType::U32, (0..lanes as u64).collect());
    let output = job.with(Binary::Add, input, 1u32);
    job.store(output);
    job
}

/// Counts in each lane to `trips`, three at a time.
fn counting(lanes: usize, trips: u32) -> Job {
    let mut job = Job::new(lanes);
    let (trips, zero) = (job.param(trips), job.param(0f32));
    let total =
        job.count(trips, &[zero], |job, _, state| vec![job.with(Binary::Add, state[0], 3f32)]);
    job.store(total[0]);
    job
}

const ROLE: &str = "TUFF_TEST_CHILD";

/// Runs the calling test again in a process of its own, where `role` gives `argument`.
fn spawn_self(argument: impl AsRef<std::ffi::OsStr>) -> Child {
    let test = std::thread::current().name().unwrap().to_owned();
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", &test, "--include-ignored"]).env(ROLE, argument);
    command.stdout(Stdio::piped()).spawn().unwrap()
}

fn role() -> Option<String> {
    std::env::var(ROLE).ok()
}

fn expect_success(child: Child) {
    let output = child.wait_with_output().unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(
        output.status.success() && text.contains("running 1 test"),
        "{}: {text}",
        output.status
    );
}
