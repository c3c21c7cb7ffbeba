//! What each operation computes.

pub mod fold;
pub mod slices;

pub mod scalar;
