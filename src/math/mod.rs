//! What each operation computes.

pub mod fold;
