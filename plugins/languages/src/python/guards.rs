//! The ways to make Python's tests and checkers ask for less.

use tidegate_language::guarding::{Guarding, Silencing};

use super::Python;
use super::project::PYPROJECT;

impl Guarding for Python {
    fn build_settings(&self) -> &'static [&'static str] {
        &["requirements"]
    }

    fn redefinition_replaces(&self) -> bool {
        true
    }
}

impl Silencing for Python {
    fn silencing_marks(&self) -> &'static [&'static str] {
        &["type: ignore", "mypy: ignore", "pyright: ", "noqa"]
    }

    fn checker_settings(&self) -> &'static [&'static str] {
        &["mypy.ini", ".mypy.ini", "pyrightconfig", "ruff.toml", ".ruff.toml", "setup.cfg"]
    }

    fn manifests_with_settings(&self) -> &'static [&'static str] {
        &[PYPROJECT]
    }

    fn setting_words(&self) -> &'static [&'static str] {
        &["mypy", "pyright", "ruff"]
    }
}
