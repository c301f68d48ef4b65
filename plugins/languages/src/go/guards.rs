//! The ways to make Go's tests and checkers ask for less.

use tidegate_language::guarding::{Guarding, Silencing};

use super::{Go, MODULE_FILE};

impl Guarding for Go {
    fn build_settings(&self) -> &'static [&'static str] {
        &[MODULE_FILE, "go.work"]
    }
}

impl Silencing for Go {
    fn silencing_marks(&self) -> &'static [&'static str] {
        &["nolint", "go:build ignore"]
    }

    fn checker_settings(&self) -> &'static [&'static str] {
        &[".golangci"]
    }
}
