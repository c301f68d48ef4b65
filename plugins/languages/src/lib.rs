//! The built-in languages, a folder each. Only this file lists them.

mod go;
mod javascript;
pub mod other;
mod python;
mod rust;

use tidegate_language::affecting::Affecting;
use tidegate_language::checking::Checking;
use tidegate_language::commands::Commands;
use tidegate_language::guarding::{Guarding, Silencing};
use tidegate_language::installing::Installing;
use tidegate_language::proving::Proving;
use tidegate_language::public_api::PublicApi;
use tidegate_language::routes::Routing;
use tidegate_language::runners::{FindingRunners, Running};
use tidegate_language::semantics::Semantics;
use tidegate_language::test_layout::TestLayout;
use tidegate_language::validating::Validating;
use tidegate_language::{Files, Language};
use tidegate_text::paths;

/// Makes one list of all languages for each job. A step links only the lists that it uses, and so stays small.
///
/// To add a language, make its folder and name its struct in the call below. The compiler then asks for each trait.
///
/// To add a job, define `trait Job: Language` in `tidegate-language`, implement it in each language's folder, and add
/// `pub static JOB: &[&dyn Job] = &[$(&$language),*];` here. Steps then call `for_path(JOB, path)`, or loop over `JOB`.
macro_rules! register {
    ($($language:path),*) => {
        pub static LANGUAGES: &[&dyn Language] = &[$(&$language),*];
        pub static SEMANTICS: &[&dyn Semantics] = &[$(&$language),*];
        pub static ROUTING: &[&dyn Routing] = &[$(&$language),*];
        pub static TEST_LAYOUTS: &[&dyn TestLayout] = &[$(&$language),*];
        pub static PUBLIC_APIS: &[&dyn PublicApi] = &[$(&$language),*];
        pub static COMMANDS: &[&dyn Commands] = &[$(&$language),*];
        pub static FINDING_RUNNERS: &[&dyn FindingRunners] = &[$(&$language),*];
        pub static RUNNING: &[&dyn Running] = &[$(&$language),*];
        pub static INSTALLING: &[&dyn Installing] = &[$(&$language),*];
        pub static AFFECTING: &[&dyn Affecting] = &[$(&$language),*];
        pub static PROVING: &[&dyn Proving] = &[$(&$language),*];
        pub static GUARDING: &[&dyn Guarding] = &[$(&$language),*];
        pub static SILENCING: &[&dyn Silencing] = &[$(&$language),*];
        pub static CHECKING: &[&dyn Checking] = &[$(&$language),*];
        pub static VALIDATING: &[&dyn Validating] = &[$(&$language),*];

        /// The file patterns of every language, and then those of the languages that are only recognised.
        #[inline]
        pub fn file_patterns() -> impl Iterator<Item = &'static Files> {
            [$($language.files(),)* &other::FILES].into_iter()
        }
    };
}

register!(javascript::JavaScript, python::Python, go::Go, rust::Rust);

/// The language in a list that a file is written in.
pub fn for_path<Job: Language + ?Sized>(list: &[&'static Job], path: &str) -> Option<&'static Job> {
    let extension = paths::extension(path);
    list.iter().copied().find(|language| language.files().extensions.contains(&extension))
}

/// The language in a list that has this [`Files::family`].
pub fn for_family<Job: Language + ?Sized>(list: &[&'static Job], family: &str) -> Option<&'static Job> {
    list.iter().copied().find(|language| language.files().family == family)
}
