//! Runs a project's tests, and reads each one's result. It uses only the public SDK.

pub mod affected;
pub mod baseline;
mod blame;
mod canary;
mod cargo;
pub mod declared;
pub mod environment;
mod go;
mod install;
mod javascript;
pub mod judges;
mod junit;
pub mod packages;
mod python;
mod results;
pub mod shell;
mod suite;
mod suites;
mod tester;
mod vanished;

pub use results::{Case, Results, Verdict};
pub use suite::{Runner, Suite};
pub use suites::Suites;
pub use tester::{Ground, Tester};

use tidegate_sdk::repo::{self, Tree};
use tidegate_text::paths;

/// The nearest folder above a file that holds any of these names.
fn nearest<'a>(tree: Tree, file: &'a str, names: &[&str]) -> Option<&'a str> {
    paths::ancestors(file).find(|folder| names.iter().any(|name| repo::exists(tree, &paths::join(folder, name))))
}
