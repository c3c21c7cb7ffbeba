//! After `make`, `cargo test -p tuff-ffi-tests` runs the harness on the machine's own devices.
//! `make test` runs it in more configurations: see harness.mk.

use std::process::Command;

fn run_on(device: &str) {
    let status = Command::new(env!("CARGO_BIN_EXE_harness")).arg(device).current_dir("..").status();
    assert!(status.expect("the harness starts").success(), "the harness failed on {device}");
}

#[test]
fn cpu() {
    run_on("cpu");
}

#[test]
fn vulkan() {
    run_on("vulkan");
}
