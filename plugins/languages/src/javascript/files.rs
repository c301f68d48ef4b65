//! Which files are JavaScript's and TypeScript's.

use tidegate_language::Language;
use tidegate_language::files::{Files, TestFiles};

use super::JavaScript;

static FILES: Files = Files {
    family: "js",
    extensions: &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte"],
    erased_type_marks: &[".ts"],
    declaration_marks: &[".d."],
    lock_files: &["package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "bun.lockb"],
    build_stems: &["gulpfile", "Gruntfile"],
    dependency_folders: &["node_modules", ".yarn"],
    example_marks: &[".stories."],
    tests: TestFiles {
        infixes: &["test-d", "tst", "e2e-spec", "cy"],
        folder_words: &["cypress"],
        type_test_infixes: &["test-d", "tst", "spec-d"],
        type_test_folders: &["types", "test-dts", "test-d"],
        browser_marks: &["playwright", "cypress", "cy"],
        ..TestFiles::NONE
    },
    ..Files::NONE
};

impl Language for JavaScript {
    fn files(&self) -> &'static Files {
        &FILES
    }
}
