//! Rust.

mod affected;
mod checkers;
mod commands;
mod files;
mod guards;
mod proof;
mod public_api;
mod routes;
mod runner;
mod semantics;
mod test_layout;
mod validation;

pub struct Rust;

const CARGO_MANIFEST: &str = "Cargo.toml";
