//! How Go's projects are usually validated.

use tidegate_language::commands::LineInFolder;
use tidegate_language::validating::{Stack, UsualTests, Validating};

use super::{Go, MODULE_FILE, checkers};

impl Validating for Go {
    fn stacks(&self) -> &'static [Stack] {
        &[Stack { name: "Go", mark: MODULE_FILE }]
    }

    fn usual_tests(&self) -> UsualTests {
        let modules = checkers::modules().into_iter();
        UsualTests::Lines(
            modules.map(|module| LineInFolder { dir: module.dir, line: "go test ./...".into() }).collect(),
        )
    }

    fn usual_tests_order(&self) -> u8 {
        30
    }
}
