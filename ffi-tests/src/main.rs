//! The harness is all C, from `main` in c/harness.c on; build.rs links it in.
#![no_main]
