//! Which files are Python's.

use tidegate_language::Language;
use tidegate_language::files::{Files, TestFiles};

use super::Python;

static FILES: Files = Files {
    family: "py",
    extensions: &["py", "pyi"],
    indented_extensions: &["py"],
    config_files: &["Pipfile", "setup.py", "hatch_build.py", "MANIFEST.in"],
    config_prefixes: &["requirements"],
    build_stems: &["noxfile"],
    generated_marks: &["_pb2"],
    tests: TestFiles {
        module_extensions: &["py"],
        named_only_extensions: &["py"],
        support_files: &["conftest.py"],
        ..TestFiles::NONE
    },
    ..Files::NONE
};

impl Language for Python {
    fn files(&self) -> &'static Files {
        &FILES
    }
}
