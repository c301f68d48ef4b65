//! Writing, testing and installing steps.

pub mod add;
pub mod build;
pub mod fetch;
pub mod fixtures;
pub mod template;

use std::path::{Path, PathBuf};

use crate::model::error::{Result, failure};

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
    if !file.is_file() {
        let folder = folder.display();
        return Err(failure!("{folder} is not built yet").hint(format!("run `tidegate plugin build {folder}`")));
    }
    Ok(file)
}

/// A name is a step's id, a file's name and a crate's name.
pub fn check_name(name: &str) -> Result<()> {
    let fits = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    if !(fits && name.len() <= 64) {
        return Err(
            failure!("`{name}` cannot be a step's name").hint("start with a letter, and use letters, digits, - and _")
        );
    }
    Ok(())
}
