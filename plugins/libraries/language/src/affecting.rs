//! How a change to a file reaches a language's tests.

use tidegate_sdk::syntax::Call;

use crate::Language;
use crate::files::RoleOf;

pub trait Affecting: Language {
    fn reach(&self) -> &'static Reach;

    /// Globs for the files that a runner may load for every test, though no test imports them.
    fn set_up_globs(&self) -> Vec<String> {
        Vec::new()
    }

    /// The names under which the repository's own packages are imported.
    fn own_packages(&self) -> Vec<String> {
        Vec::new()
    }
}

/// Start from [`Reach::NONE`].
pub struct Reach {
    /// The files that make their folder a project.
    pub project_files: &'static [&'static str],
    /// A folder with the files of several languages counts as the project of the lowest.
    pub project_order: u8,
    /// Set if tests are chosen by package. Otherwise imports are traced.
    pub packages: Option<Packages>,
    /// A file that is not named like a test may hold cases if it has one of these words. Empty if it never can.
    pub case_words: &'static [&'static str],
    /// How the names of settings start that no test run reads.
    pub unread_settings: &'static [&'static str],

    /// Text in the path of a runner's configuration, besides `test`.
    pub runner_config_marks: &'static [&'static str],
    /// A set-up file applies to the tests under its folder. Otherwise it applies to those of its project.
    pub set_up_covers_its_folder: bool,

    /// What may stand before the name of a built-in module.
    pub builtin_prefix: Option<&'static str>,
    /// How an import of the repository's own code starts.
    pub own_import_starts: &'static [&'static str],
    /// A test that imports one of these may start the product as a program.
    pub program_starters: &'static [&'static str],
    /// Code that imports one of these, or a module inside it, loads other code by name.
    pub loaders: &'static [&'static str],
    /// How the modules inside a loader start that load no code.
    pub not_loaders: &'static [&'static str],
    /// Whether a call loads code that is none of the file's traced imports, which are given.
    pub loads_untraced_code: Option<fn(&Call, &[&str]) -> bool>,
}

/// For a language that builds and tests each package as one.
pub struct Packages {
    pub manifest: &'static str,
    pub lock_file: &'static str,
    /// The folder of a file's package, and of each package that depends on it.
    pub affected_by: fn(&str, RoleOf) -> Vec<String>,
}

impl Reach {
    pub const NONE: Self = Self {
        project_files: &[],
        project_order: u8::MAX,
        packages: None,
        case_words: &[],
        unread_settings: &[],
        runner_config_marks: &[],
        set_up_covers_its_folder: false,
        builtin_prefix: None,
        own_import_starts: &[],
        program_starters: &[],
        loaders: &[],
        not_loaders: &[],
        loads_untraced_code: None,
    };
}
