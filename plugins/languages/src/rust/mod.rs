//! Rust.

mod files;
mod public_api;
mod routes;
mod semantics;
mod test_layout;

pub struct Rust;
