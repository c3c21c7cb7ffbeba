//! Tells a process from its forks.

use crate::error::{Result, error};

/// Differs between a process and each of its descendants.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Generation(u32);

pub fn generation() -> Generation {
    Generation(std::process::id())
}

/// A number that no other process draws.
pub fn random_id() -> Result<u128> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes)
        .map_err(|cause| error!(Internal, "the system gave no random numbers: {cause}"))?;
    Ok(u128::from_le_bytes(bytes))
}
