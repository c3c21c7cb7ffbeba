//! The choices that are made when a device opens. Only hardware offers most of the alternatives.

use std::cell::Cell;

use ash::vk::{self, MemoryPropertyFlags as Memory, QueueFlags as Queue};

use super::super::features::best_family;
use super::super::stop::memory_types;
use super::super::trial::{first_that_works, runs_commands};
use super::open;

#[test]
fn a_family_that_only_computes_is_preferred() {
    let best = |flags: &[Queue]| {
        let family = |&queue_flags| vk::QueueFamilyProperties { queue_flags, ..Default::default() };
        best_family(&flags.iter().map(family).collect::<Vec<_>>())
    };
    let all = Queue::GRAPHICS | Queue::COMPUTE | Queue::TRANSFER;
    assert_eq!(best(&[all, Queue::TRANSFER, Queue::COMPUTE | Queue::TRANSFER]), Some(2));
    assert_eq!(best(&[Queue::TRANSFER, all, all]), Some(1));
    assert_eq!(best(&[Queue::GRAPHICS]), None);
}

#[test]
fn the_stop_word_is_uncached_if_that_is_enabled() {
    let mapped = Memory::HOST_VISIBLE | Memory::HOST_COHERENT;
    let uncached = Memory::DEVICE_COHERENT_AMD | Memory::DEVICE_UNCACHED_AMD;
    let local = Memory::DEVICE_LOCAL;
    let types = [local, mapped, mapped | local, local | uncached, mapped | uncached]
        .map(|property_flags| vk::MemoryType { property_flags, heap_index: 0 });
    assert_eq!(memory_types(&types, !0, true), [4, 2, 1]);
    assert_eq!(memory_types(&types, !0, false), [2, 1]);
    assert_eq!(memory_types(&types, 0b11, true), [1]);
}

#[test]
fn a_device_that_fails_its_trial_is_replaced() {
    for (lost, kept) in [(0, 1), (1, 2), (9, 3)] {
        let opened = Cell::new(0);
        let open = || Ok(opened.replace(opened.get() + 1) + 1);
        assert_eq!(first_that_works(open, |&number| Ok(number > lost)), Ok(kept));
    }
    let Some(device) = open() else { return };
    assert_eq!(runs_commands(&device.engine.gpu), Ok(true));
}
