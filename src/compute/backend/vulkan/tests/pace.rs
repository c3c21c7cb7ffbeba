//! How launches are cut into submissions. The probes run on models of devices, so nothing is timed.

use std::time::Duration;

use super::super::features::Features;
use super::super::pace::{Pace, TARGET};
use super::{counting, open, queue_program};
use crate::backend::Device;
use crate::backend::tests::job::download;
use crate::dtype::DType;

/// Probes a loop on a GPU that runs `width` work groups at once, each in `latency`. Gives the
/// longest slice, and the groups that later submissions get.
fn probe(features: &Features, groups: u32, width: u32, latency: Duration) -> (Duration, u32) {
    let features = &Features { cores: None, ..features.clone() };
    let mut probe = Pace::of(&counting(1, 1).kernel).probe(features, 1000);
    let (mut left, mut longest) = (groups, Duration::ZERO);
    while left > 0 {
        let slice = probe.groups.min(left);
        let time = latency * slice.div_ceil(width);
        probe.note(slice, time);
        (left, longest) = (left - slice, longest.max(time));
    }
    (longest, probe.finish(1000).groups(features, 1000))
}

#[test]
fn slices_follow_the_measured_time() {
    let Some(device) = open() else { return };
    let (features, milliseconds) = (&device.engine.gpu.features, Duration::from_millis);
    // A small GPU, on which 512 groups would take 1.3 s.
    let (longest, groups) = probe(features, 4096, 8, milliseconds(20));
    assert!(longest <= TARGET && (32..=40).contains(&groups), "{longest:?} {groups}");
    // A large GPU is filled, although no slice can meet the target.
    let (longest, groups) = probe(features, 20_000, 1024, milliseconds(150));
    assert!(
        longest <= milliseconds(300) && (1024..=1280).contains(&groups),
        "{longest:?} {groups}"
    );
    // Quick work is left whole.
    assert!(probe(features, 4096, 1024, Duration::from_micros(30)).1 >= 4096);
}

#[test]
fn a_loop_is_measured_again_for_other_scalars_and_after_an_overrun() {
    let Some(device) = open() else { return };
    let (features, size) = (&device.engine.gpu.features, (1 << 20, 1000));
    let pace = Pace::of(&counting(1, 1).kernel);
    let is_known = |trips, size| pace.slice(features, &counting(1, trips).params, size).is_some();
    assert!(!is_known(100, size) && is_known(100, (1, 1000)));
    let mut probe = pace.probe(features, 1000);
    probe.note(8, TARGET);
    pace.remember(&counting(1, 100).params, probe.finish(1000));
    assert!(is_known(100, size) && is_known(120, size) && !is_known(1000, size));
    pace.note_overrun();
    assert!(!is_known(100, size) && !is_known(100, (1, 1000)));
}

#[test]
fn a_measurement_serves_only_floats_within_a_factor_of_four() {
    let Some(device) = open() else { return };
    let (features, kernel) = (&device.engine.gpu.features, counting(1, 1).kernel);
    assert_eq!(kernel.params[..2], [DType::U32, DType::F32]);
    let (pace, params) = (Pace::of(&kernel), |float: f32| [100, float.to_bits().into()]);
    let mut probe = pace.probe(features, 1000);
    probe.note(8, TARGET);
    pace.remember(&params(1.0), probe.finish(1000));
    let is_known = |float| pace.slice(features, &params(float), (1 << 20, 1000)).is_some();
    assert_eq!([0.9, 1.0, 3.9, 4.0].map(is_known), [false, true, true, false]);
}

#[test]
fn the_first_launch_of_a_loop_runs_in_slices() {
    let Some(mut device) = open() else { return };
    let features = &device.engine.gpu.features;
    let lanes = 6 * features.cores.unwrap_or(8) as usize * features.group_size as usize - 1;
    let job = counting(lanes, 5);
    let (buffers, program) = (job.upload(&mut device), device.compile(&job.kernel).unwrap());
    let before = device.submissions();
    let report = queue_program(&mut device, &program, &job, &[&buffers[0]]).unwrap();
    assert!(device.submissions() >= before + 3);
    assert_eq!(download(&mut device, &buffers[0]), vec![u64::from(15_f32.to_bits()); lanes]);
    assert_eq!(report.faults(), Some(0));
}
