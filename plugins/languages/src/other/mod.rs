//! The languages whose files are recognised by their paths, and never parsed or run.

use tidegate_language::Language;
use tidegate_language::files::{Files, TestFiles};
use tidegate_language::semantics::{Semantics, Vocabulary};
use tidegate_language::test_layout::TestLayout;

/// Answers for a file that is in no supported language, with each trait's defaults.
pub struct Other;

impl Language for Other {
    fn files(&self) -> &'static Files {
        &FILES
    }
}

impl Semantics for Other {
    fn vocabulary(&self) -> &'static Vocabulary {
        &VOCABULARY
    }
}

impl TestLayout for Other {}

/// The words that these languages use, or that most languages share.
static VOCABULARY: Vocabulary = Vocabulary {
    keywords: &["return", "import", "true", "false", "type", "string", "int", "bool", "class"],
    built_ins: &["if", "for", "while", "return", "import", "main", "printf", "max", "min", "abs"],
    ..Vocabulary::NONE
};

/// They have no family: each extension stands by itself.
pub(crate) static FILES: Files = Files {
    extensions: &[
        "astro", "rb", "kt", "kts", "scala", "cs", "fs", "swift", "m", "mm", "c", "h", "cc", "cpp", "cxx", "hpp",
        "php", "ex", "exs", "erl", "hs", "ml", "lua", "pl", "r", "dart", "zig", "clj", "nim", "sh", "bash", "sql",
    ],
    indented_extensions: &["nim", "hs"],
    lock_files: &["packages.lock.json"],
    config_files: &["Gemfile"],
    config_extensions: &["csproj", "gemspec"],
    build_stems: &["Rakefile", "CMakeLists"],
    tests: TestFiles {
        class_extensions: &["kt", "cs", "php", "swift", "scala"],
        named_only_extensions: &["rb"],
        ..TestFiles::NONE
    },
    ..Files::NONE
};

/// Code that is tooling unless it is in `bin/` or `src/`.
pub const SHELL_EXTENSIONS: &[&str] = &["sh", "bash"];

/// Code that is tooling when it is in `migrations/`.
pub const MIGRATION_EXTENSIONS: &[&str] = &["sql"];

/// Code that no build or runner starts by itself, so that among tests it may be only their data.
pub const SAMPLE_EXTENSIONS: &[&str] = &["sql"];

/// Files whose change makes the user's own install command run again.
pub const DEPENDENCY_FILES: &[&str] = &["Gemfile.lock", "composer.lock"];

/// Programs that run the script which is their first argument.
pub const INTERPRETERS: &[&str] = &["sh", "bash", "zsh", "ruby", "perl"];

/// What starts a comment in a file with this extension, where that is known.
pub fn line_comment(extension: &str) -> Option<&'static str> {
    if extension == "rb" { Some("#") } else { None }
}
