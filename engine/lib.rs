//! tidegate: a quality gate for code that people and coding agents write.
//!
//! The modules are listed in layers, from the top. Each uses only those in the layers below its own, which
//! `tests/layers.rs` checks. docs/architecture.md is the map.

mod cli;
#[doc(hidden)]
pub mod testing;

mod gates;

mod report;
mod run;

mod agent;
mod checkout;
mod host;
mod store;

mod pipeline;
mod syntax;

mod git;
mod sandbox;

mod cache;
mod files;
mod process;

mod util;

mod model;

pub use cli::main;
