//! Drops, loss, `fork` and `exit`.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use super::super::device::Vulkan;
use super::{
    counting, expect_success, increment, open, open_with, queue, role, spawn_self, subject,
};
use crate::backend::tests::Subject;
use crate::backend::{Device, Options};
use crate::buffer::Buffer;
use crate::dtype::DType;
use crate::error::Cause;
use crate::ir::Expr;
use crate::op::{Elementary, Unary};

/// Submits loops that run until they are stopped, and gives the buffers that they write.
fn start_endless_work(device: &mut Vulkan) -> Vec<Buffer> {
    let mut job = counting(60, u32::MAX);
    // A driver that compiles as it runs is kept busy with this for a while.
    let x = job.param(1f32);
    let gamma = job.define(DType::F32, Expr::Unary(Unary::Elementary(Elementary::Lgamma), x));
    job.store(gamma);
    let buffers = job.upload(device);
    queue(device, &job, &[&buffers[0], &buffers[1]]).unwrap();
    device.flush().unwrap();
    buffers
}

#[test]
fn a_busy_device_is_dropped_and_later_destroyed() {
    let Some(mut device) = open() else { return };
    let gpu = Arc::downgrade(&device.engine.gpu);
    let buffers = start_endless_work(&mut device);
    drop(device);
    drop(buffers);
    for _ in 0..6000 {
        if gpu.strong_count() > 0 {
            thread::sleep(Duration::from_millis(10));
        }
    }
    assert_eq!(gpu.strong_count(), 0);
}

#[test]
fn a_lost_device_fails_and_a_new_one_works() {
    let Some(mut device) = open_with(&Options::default(), |it| it.lose_after = Some(2)) else {
        return;
    };
    let buffers = start_endless_work(&mut device);
    let mut submit = |_| device.fill(&buffers[0], 1f32.into()).and_then(|()| device.flush());
    assert_eq!((0..2).try_for_each(&mut submit).unwrap_err().cause, Cause::Device);
    assert_eq!(device.sync().unwrap_err().cause, Cause::Device);
    assert_eq!(device.read(&buffers[0], &mut [0; 240]).unwrap_err().cause, Cause::Device);
    drop(device);
    increment(10).check(&mut [subject(open().unwrap())], "after a loss");
}

#[test]
fn a_small_stack_is_enough() {
    let work = || open().map(|device| counting(10, 5).check(&mut [subject(device)], "small stack"));
    thread::Builder::new().stack_size(128 << 10).spawn(work).unwrap().join().unwrap();
}

#[test]
fn exit_with_work_in_flight_is_clean() {
    let Some(role) = role() else {
        let roles = ["held 0", "held 30", "held 100", "dropped 0", "dropped 10"];
        return roles.map(spawn_self).into_iter().for_each(expect_success);
    };
    let Some(mut device) = open() else { return };
    let (fate, delay) = role.split_once(' ').unwrap();
    let _buffers = start_endless_work(&mut device);
    thread::sleep(Duration::from_millis(delay.parse().unwrap()));
    if fate == "dropped" {
        drop(device);
    }
    std::process::exit(0);
}

#[cfg(unix)]
#[test]
fn the_child_of_a_fork_is_refused_and_starts_afresh() {
    // Other tests' threads would hold the loader's locks across the fork.
    if role().is_none() {
        return expect_success(spawn_self("alone"));
    }
    let Some(mut device) = open() else { return };
    let job = increment(10);
    let (buffers, program) = (job.upload(&mut device), device.compile(&job.kernel).unwrap());
    job.launch(&mut device, &buffers).unwrap();
    // SAFETY: the child leaves through `_exit`, and no other thread is inside a library.
    let child = unsafe { libc::fork() };
    if child == 0 {
        crate::process::note_fork();
        let checks = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            assert!(device.read(&buffers[1], &mut [0; 40]).unwrap_err().message.contains("fork"));
            let is_gpu = device.description().is_gpu;
            drop((device, buffers, program));
            let absent = super::super::open(99, &Options::default()).err().unwrap();
            assert!(!absent.message.contains("fork"), "{}", absent.message);
            match super::super::open(0, &Options::default()) {
                Ok(device) => job
                    .check(&mut [Subject { name: "vulkan".into(), device, exact: false }], "child"),
                // NVIDIA's driver does not start again.
                Err(refusal) => assert!(is_gpu && refusal.message.contains("before a fork")),
            }
        }));
        // SAFETY: it ends the process.
        unsafe { libc::_exit(checks.is_err().into()) };
    }
    let mut status = -1;
    // SAFETY: `status` is a local.
    unsafe { libc::waitpid(child, &raw mut status, 0) };
    assert_eq!(status, 0);
    job.check(&mut [subject(device)], "parent");
}
