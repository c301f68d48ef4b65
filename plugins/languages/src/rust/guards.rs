//! The ways to make Rust's tests and checkers ask for less.

use tidegate_language::guarding::{Guarding, Silencing};

use super::{CARGO_MANIFEST, Rust};

impl Guarding for Rust {
    fn build_settings(&self) -> &'static [&'static str] {
        &[CARGO_MANIFEST]
    }

    fn can_leave_out_tests(&self, path: &str) -> bool {
        path.ends_with(CARGO_MANIFEST)
    }

    fn must_fail_marks(&self) -> &'static [&'static str] {
        &["#[should_panic"]
    }
}

impl Silencing for Rust {
    fn silencing_marks(&self) -> &'static [&'static str] {
        &["[allow(", "[expect("]
    }

    fn checker_settings(&self) -> &'static [&'static str] {
        &["clippy.toml", ".clippy.toml"]
    }

    fn manifests_with_settings(&self) -> &'static [&'static str] {
        &[CARGO_MANIFEST]
    }
}
