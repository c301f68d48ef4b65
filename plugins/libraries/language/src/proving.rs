//! What is needed to prove a written test: wrong versions of code, and the words that give a bad test away.

use tidegate_sdk::syntax::Dependency;

use crate::Language;

pub trait Proving: Language {
    fn mutation(&self) -> &'static Mutation;

    fn test_words(&self) -> &'static TestWords;

    /// What starts a comment at the end of one of its files, if anything does.
    fn line_comment(&self, _path: &str) -> Option<&'static str> {
        Some("//")
    }

    /// Whether a file that was `written` no longer compiles with an import, now that cases were taken out of it.
    fn must_remove_import(&self, _import: &Dependency, _written: &str, _pruned: &str) -> bool {
        false
    }
}

pub struct Mutation {
    /// A tree-sitter query. It may capture `@operator`, `@condition`, `@boolean`, `@number`, `@text` and `@result`.
    pub query: &'static str,
    /// Operators and constants to put in each other's place, besides those that most languages share.
    pub opposites: &'static [[&'static str; 2]],
    /// A `@condition`, turned round. None if that cannot be done.
    pub negate: fn(&str) -> Option<String>,
    /// What to put in place of a `@result`.
    pub empty_result: Option<&'static str>,
}

/// Negates a condition in a language that has `!`.
pub fn negate_with_bang(condition: &str) -> Option<String> {
    // One that binds a pattern is no expression.
    if condition.starts_with("let ") { None } else { Some(format!("(!({condition}))")) }
}

/// Every test is read with the words of all languages. Start from [`TestWords::NONE`].
pub struct TestWords {
    /// How the runtime says that a name is not there.
    pub missing_name_errors: &'static [&'static str],
    /// Functions that group cases.
    pub groups: &'static [&'static str],

    /// Functions that read a file, or start a program that may.
    pub readers: &'static [&'static str],
    /// Functions that give the source of a function.
    pub stringifiers: &'static [&'static str],
    /// How an import ends that gives a file's text.
    pub text_import_suffixes: &'static [&'static str],
    /// The attributes in which a module has its file's path.
    pub module_path_attributes: &'static [&'static str],
    /// Programs that run a source file.
    pub interpreters: &'static [&'static str],
    /// Variables that hold the path of such a program.
    pub interpreter_variables: &'static [&'static str],
}

impl TestWords {
    pub const NONE: Self = Self {
        missing_name_errors: &[],
        groups: &[],
        readers: &[],
        stringifiers: &[],
        text_import_suffixes: &[],
        module_path_attributes: &[],
        interpreters: &[],
        interpreter_variables: &[],
    };
}
