//! The conformance suite: every device must do what a plain evaluator of the kernel does.
//!
//! `TUFF_TEST_SEEDS` sets the number of random kernels, and `TUFF_TEST_DEVICES` keeps only the
//! devices whose names here contain it.

mod collectives;
mod control;
mod cpu_only;
mod expansion;
mod memory;
mod operations;
mod products;
mod random;
mod rays;
mod reductions;
mod rows;
mod shortcuts;
mod views;

pub(super) mod job;
mod reference;

use super::cpu::{Cpu, Generation, Isa, Level};
use super::{Device, Options, vulkan};

pub(super) struct Subject {
    pub name: String,
    pub device: Box<dyn Device>,
    /// False if it may flush subnormals, and differ in the last bits of division, `sqrt` and `fma`.
    pub exact: bool,
}

fn cpus(options: &Options) -> Vec<Subject> {
    let generated = || Isa::available().filter(|isa| isa.level() != Level::Baseline);
    let kinds = Isa::available().map(|isa| (isa, Generation::Never, "routines"));
    let kinds = kinds.chain(generated().map(|isa| (isa, Generation::Always, "generated")));
    // Scalar code is the same for every instruction set that has it.
    let kinds = kinds.chain(generated().last().map(|isa| (isa, Generation::Scalar, "scalar")));
    let subjects = kinds.map(|(isa, generation, kind)| Subject {
        name: format!("cpu {:?} {kind}", isa.level()),
        device: Box::new(Cpu::new(options, isa, generation)),
        exact: true,
    });
    subjects.filter(|subject| is_wanted(&subject.name)).collect()
}

fn subjects_with(options: &Options) -> Vec<Subject> {
    let mut subjects = cpus(options);
    if is_wanted("vulkan") && !vulkan::list().is_empty() {
        let device = vulkan::open(0, options).unwrap();
        subjects.push(Subject { name: "vulkan".into(), device, exact: false });
    }
    subjects
}

fn subjects() -> Vec<Subject> {
    subjects_with(&Options::default())
}

fn is_wanted(name: &str) -> bool {
    name.contains(&std::env::var("TUFF_TEST_DEVICES").unwrap_or_default())
}
