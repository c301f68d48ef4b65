//! What a language's code means, beyond what its outline says.

use tidegate_sdk::syntax::{Call, FileOutline};

use crate::Language;

/// Each default is what holds for most languages.
pub trait Semantics: Language {
    fn vocabulary(&self) -> &'static Vocabulary;

    /// Whether an outline counts the import of a name as a mention of it.
    fn imports_are_mentions(&self) -> bool {
        true
    }

    /// Whether the names that this file passes on from other files are meant as its interface.
    fn reexports_are_deliberate(&self, _outline: &FileOutline) -> bool {
        true
    }

    /// Whether even a test cannot use a top-level name that is not exported.
    fn hides_unexported_names(&self) -> bool {
        false
    }

    /// Whether a file has the top-level names of the others in its folder, with no import.
    fn shares_names_in_a_folder(&self) -> bool {
        false
    }

    /// Whether an argument's key must be the name of a parameter.
    fn has_keyword_arguments(&self) -> bool {
        false
    }

    /// Whether it is an error to call this file's functions with too few or too many arguments.
    fn checks_argument_count(&self, _path: &str) -> bool {
        true
    }

    /// Whether methods of one name can differ in their parameters, also between a class and its parent.
    fn has_overloads(&self) -> bool {
        false
    }

    /// The command-line flag that a call declares, without dashes. [`Vocabulary::flag_makers`] covers simple cases.
    fn declared_flag(&self, _call: &Call, _outline: &FileOutline) -> Option<String> {
        None
    }
}

/// Whether a word could be a flag's name, after its dashes.
pub fn is_flag_name(word: &str) -> bool {
    word.starts_with(char::is_alphabetic)
        && word.chars().all(|character| character.is_alphanumeric() || character == '-')
}

/// Names from a language and its common libraries. Start from [`Vocabulary::NONE`].
///
/// Docs mix languages and libraries copy each other's names, so all vocabularies apply to every file.
pub struct Vocabulary {
    /// Keywords so common that they say nothing of what a change is about.
    pub keywords: &'static [&'static str],
    /// Keywords that come just before a name that is being declared.
    pub declaring_keywords: &'static [&'static str],
    /// Names that a doc may use though no repository declares them.
    pub built_ins: &'static [&'static str],
    /// The language's own command-line programs.
    pub programs: &'static [&'static str],
    /// Its formatters and linters. A commit that names one is a tidy-up.
    pub tidying_tools: &'static [&'static str],
    /// The stems, without underscores, of files that stand for their folder.
    pub entry_stems: &'static [&'static str],
    /// Functions with which a module serves names that it does not declare.
    pub dynamic_exporters: &'static [&'static str],
    /// Text in a test that checks types.
    pub type_assertions: &'static [&'static str],
    /// Text in the line that opens the handling of a call's failure, where each call needs one.
    pub failure_checks: &'static [&'static str],
    /// Text that comes just before a name which the platform may lack.
    pub presence_checks: &'static [&'static str],
    /// Such names, where they start with a small letter.
    pub platform_globals: &'static [&'static str],
    /// Methods that run when their class is called.
    pub constructors: &'static [&'static str],

    /// Functions that declare a command-line flag.
    pub flag_makers: &'static [&'static str],
    /// Text that comes just before the name of an environment variable that is read.
    pub environment_readers: &'static [&'static str],
    /// Environment variables that belong to the language, and not to a project.
    pub standard_variables: &'static [&'static str],
    /// Text in a field's declaration that comes just before its name in a settings file.
    pub setting_tags: &'static [&'static str],

    /// Names that show a test to drive the product from outside, as a program or a server.
    pub black_box_names: &'static [&'static str],
    /// Functions that take a URL and, unless told otherwise, get it.
    pub request_senders: &'static [&'static str],
    /// Functions that fill in a text, such as a URL.
    pub formatters: &'static [&'static str],
    /// Text in a handler that answers with a page.
    pub page_renderers: &'static [&'static str],
}

impl Vocabulary {
    pub const NONE: Self = Self {
        keywords: &[],
        declaring_keywords: &[],
        built_ins: &[],
        programs: &[],
        tidying_tools: &[],
        entry_stems: &[],
        dynamic_exporters: &[],
        type_assertions: &[],
        failure_checks: &[],
        presence_checks: &[],
        platform_globals: &[],
        constructors: &[],
        flag_makers: &[],
        environment_readers: &[],
        standard_variables: &[],
        setting_tags: &[],
        black_box_names: &[],
        request_senders: &[],
        formatters: &[],
        page_renderers: &[],
    };
}
