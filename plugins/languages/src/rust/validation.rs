//! How Rust's projects are usually validated.

use tidegate_language::commands::LineInFolder;
use tidegate_language::validating::{Stack, UsualTests, Validating};

use super::{CARGO_MANIFEST, Rust, checkers};

impl Validating for Rust {
    fn stacks(&self) -> &'static [Stack] {
        &[Stack { name: "Rust", mark: CARGO_MANIFEST }]
    }

    fn usual_tests(&self) -> UsualTests {
        let mut lines = Vec::new();
        for workspace in checkers::workspaces() {
            lines.push(LineInFolder { dir: workspace.dir, line: "cargo test --workspace".into() });
        }
        UsualTests::Lines(lines)
    }

    fn usual_tests_order(&self) -> u8 {
        20
    }
}
