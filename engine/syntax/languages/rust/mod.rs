//! Rust.

mod items;
mod outline;
mod paths;
mod resolve;

use super::Language;

pub static LANGUAGE: Language = Language {
    grammars: &[&outline::Rust],
    manifests: &["Cargo.toml"],
    replaceable_folders: &["target"],
    build_caches: &["target"],
    ..Language::NOTHING
};
