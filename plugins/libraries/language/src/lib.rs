//! What a language tells the built-in steps, and the tools that all languages share for that.
//!
//! A language is a unit struct that implements [`Language`], and one more trait for each job.

pub mod affecting;
pub mod checking;
pub mod commands;
pub mod files;
pub mod guarding;
pub mod installing;
pub mod project_files;
pub mod proving;
pub mod public_api;
pub mod routes;
pub mod runners;
pub mod semantics;
pub mod test_layout;
pub mod validating;

pub use files::{Files, Role};

/// What every job needs to know of a language. Each job's trait extends this one.
pub trait Language: Sync {
    fn files(&self) -> &'static Files;
}
