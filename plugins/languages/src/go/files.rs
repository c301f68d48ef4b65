//! Which files are Go's.

use tidegate_language::Language;
use tidegate_language::files::{Files, TestFiles};

use super::Go;

static FILES: Files = Files {
    family: "go",
    extensions: &["go"],
    lock_files: &["go.sum", "go.work.sum"],
    config_files: &["go.mod", "go.work"],
    build_stems: &["magefile"],
    generated_marks: &["_gen.go"],
    tests: TestFiles { named_only_extensions: &["go"], ..TestFiles::NONE },
    ..Files::NONE
};

impl Language for Go {
    fn files(&self) -> &'static Files {
        &FILES
    }
}
