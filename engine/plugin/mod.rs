//! Writing, testing and installing steps.

pub mod add;
pub mod build;
pub mod fetch;
pub mod fixtures;
pub mod template;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

/// What `plugin build` leaves in a step's folder.
pub const BUILT: &str = "step.wasm";

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Language {
    Rust,
    Python,
    Js,
}

pub fn built_file(folder: &Path) -> Result<PathBuf> {
    let file = folder.join(BUILT);
    ensure!(file.is_file(), "{} is not built yet\nhint: run `tidegate plugin build {0}`", folder.display());
    Ok(file)
}

/// A name is a step's id, a file's name and a crate's name.
pub fn check_name(name: &str) -> Result<()> {
    let fits = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    ensure!(
        fits && name.len() <= 64,
        "`{name}` cannot be a step's name\nhint: start with a letter, and use letters, digits, - and _"
    );
    Ok(())
}
