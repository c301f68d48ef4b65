//! Which files are Rust's.

use tidegate_language::Language;
use tidegate_language::files::{Files, TestFiles};

use super::Rust;

static FILES: Files = Files {
    family: "rs",
    extensions: &["rs"],
    build_files: &["build.rs"],
    tests: TestFiles { inline: true, module_extensions: &["rs"], ..TestFiles::NONE },
    ..Files::NONE
};

impl Language for Rust {
    fn files(&self) -> &'static Files {
        &FILES
    }
}
