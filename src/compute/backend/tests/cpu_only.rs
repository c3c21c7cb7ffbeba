//! What the CPU back end promises beyond other devices.

use super::job::{Job, Random, bits_of, download};
use super::{collectives, control, cpus};
use crate::backend::Options;
use crate::backend::cpu::{self, float_control};
use crate::dtype::{DType, Scalar};
use crate::error::Cause;
use crate::ir::{Access, Address, Axis, Collective, Expr};
use crate::op::{Binary, Combine};

/// Long enough to be shared among threads, and with sums that round.
fn long_sum(outer: usize, length: usize, inner: usize) -> Job {
    let mut job = Job::along(Axis { outer, length, inner });
    let value = job.load(DType::F32, Random(12).values(DType::F32, job.lanes));
    let square = job.binary(Binary::Mul, value, value);
    job.reduce(Combine::Add, square);
    job
}

#[test]
fn sums_have_the_same_bits_on_any_threads_and_instruction_set() {
    for job in [long_sum(1, 500_001, 1), long_sum(5, 70_001, 1), long_sum(2, 30_001, 7)] {
        let threads = [Some(1), None].map(|threads| Options { threads, ..Options::default() });
        let subjects = threads.iter().flat_map(cpus);
        let outcomes: Vec<_> = subjects.map(|mut it| job.run(&mut *it.device)).collect();
        assert!(outcomes.iter().all(|outcome| *outcome == outcomes[0]));
    }
}

#[test]
fn prefix_sums_of_non_negative_terms_never_decrease() {
    let (axis, mut random) = (Axis { outer: 1, length: 200_000, inner: 1 }, Random(13));
    let terms = bits_of(DType::F32, (0..axis.length).map(|_| random.pick(&[0.0, 0.1, 1e-3, 7.7])));
    for mut subject in cpus(&Options::default()) {
        let work = Collective::Scan { combine: Combine::Add, axis, reverse: false };
        let sums = collectives::run(&mut subject, work, DType::F32, &[&terms], axis.length);
        for (pair, &term) in sums.windows(2).zip(&terms[1..]) {
            assert!(if term == 0 { pair[0] == pair[1] } else { pair[0].bits <= pair[1].bits });
        }
    }
}

#[test]
fn a_scatter_into_one_cell_does_not_stall() {
    let mut device = cpu::open(&Options::default()).unwrap();
    for len in [1, 100_000] {
        let mut job = Job::new(1 << 25);
        let slot = job.slot(DType::F32, Access::Scatter(Some(Combine::Add)), vec![0; len]);
        let (index, one) = (job.param(0u32), job.param(1f32));
        job.scatter(slot, index, one);
        assert_eq!(job.run(&mut *device).buffers[0][0], Scalar::from(33_554_432f32).bits);
    }
}

#[test]
fn a_loop_of_one_lane_does_not_stall_in_one_cell() {
    let mut job = Job::new(1);
    let slot = job.slot(DType::F32, Access::Scatter(Some(Combine::Add)), vec![0; 2]);
    let (trips, index, one) = (job.param(1u32 << 25), job.param(1u32), job.param(1f32));
    job.count(trips, &[], |job, _, _| {
        job.scatter(slot, index, one);
        Vec::new()
    });
    let sums = job.run(&mut *cpu::open(&Options::default()).unwrap()).buffers.remove(0);
    assert_eq!(sums, bits_of(DType::F32, [0.0, 33_554_432.0]));
}

#[test]
fn gathers_reach_indices_with_the_top_bit_set() {
    let len = (1 << 31) + 64;
    for mut subject in cpus(&Options::default()) {
        let device = &mut *subject.device;
        // Only a few of its pages are ever touched, but the system may still refuse it.
        let Ok(table) = device.allocate(DType::U32, len) else {
            return eprintln!("skipped: no room for {len} elements");
        };
        let indices = |job: &mut Job| {
            let lane = job.lane();
            job.with(Binary::Add, lane, (1u32 << 31) - 50)
        };
        let (mut writer, mut reader) = (Job::new(100), Job::new(100));
        let (slot, index) =
            (writer.slot(DType::U32, Access::Scatter(None), vec![]), indices(&mut writer));
        writer.scatter(slot, index, index);
        let (slot, index) = (reader.slot(DType::U32, Access::Read, vec![]), indices(&mut reader));
        let value =
            reader.define(DType::U32, Expr::Gather(Address { slot, index, mask: None, site: 0 }));
        reader.store(value);
        let buffers = [table, device.allocate(DType::U32, 100).unwrap()];
        assert_eq!(writer.launch(device, &buffers[..1]), Ok(0));
        assert_eq!(reader.launch(device, &buffers), Ok(0));
        assert!(
            download(device, &buffers[1]).into_iter().eq((0..100).map(|it| it + (1 << 31) - 50))
        );
    }
}

#[test]
fn sixty_four_bodies_nest_on_a_small_stack() {
    let mut job = Job::new(100);
    let lane = job.lane();
    let result = control::nest(&mut job, lane, lane, 64);
    job.store(result);
    let thread = std::thread::Builder::new().stack_size(192 << 10);
    let check = move || job.check(&mut cpus(&Options::default()), "64 bodies");
    thread.spawn(check).unwrap().join().unwrap();
}

#[test]
fn the_hosts_flush_to_zero_is_neither_used_nor_lost() {
    let flushing =
        float_control::DEFAULT | if cfg!(target_arch = "x86_64") { 0x8040 } else { 1 << 24 };
    let mut job = Job::new(300_000);
    let tiny = job.load(DType::F32, vec![3; job.lanes]);
    let doubled = job.with(Binary::Mul, tiny, 2f32);
    job.store(doubled);
    for mut subject in cpus(&Options::default()) {
        float_control::set(flushing);
        let outcome = job.run(&mut *subject.device);
        let after = float_control::get() & !float_control::STATUS;
        float_control::set(float_control::DEFAULT);
        assert_eq!(after, flushing);
        assert!(outcome.buffers[1].iter().all(|&bits| bits == 6), "{}", subject.name);
    }
}

#[test]
fn a_launch_without_room_for_its_scratch_writes_nothing() {
    let mut job = Job::new(100);
    job.local(DType::F64, 200_000);
    let lane = job.lane();
    job.store(lane);
    for mut subject in cpus(&Options { memory_limit: Some(1 << 20), ..Options::default() }) {
        let device = &mut *subject.device;
        let buffers = job.upload(device);
        assert_eq!(job.launch(device, &buffers).unwrap_err().cause, Cause::OutOfMemory);
        assert_eq!(download(device, &buffers[0]), [0; 100]);
    }
}

#[test]
fn the_pool_is_bounded() {
    let mut device = cpu::open(&Options::default()).unwrap();
    for len in (1..2000).map(|step| step * 4099) {
        drop(device.allocate(DType::F32, len).unwrap());
    }
    assert!((1..80 << 20).contains(&device.memory().pooled));
}

#[cfg(unix)]
#[test]
fn many_threads_and_the_child_of_a_fork_share_the_helpers() {
    let job = long_sum(1, 400_000, 1);
    let run = || job.run(&mut *cpu::open(&Options::default()).unwrap());
    let expected = run();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..3).for_each(|_| assert!(run() == expected)));
        }
        let mut status = -1;
        // SAFETY: the child only computes, and leaves without running the parent's destructors.
        unsafe {
            match libc::fork() {
                0 => libc::_exit(i32::from(run() != expected)),
                child => libc::waitpid(child, &raw mut status, 0),
            };
        }
        assert_eq!(status, 0);
    });
}
