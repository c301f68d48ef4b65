//! Rust.

mod files;

pub struct Rust;
