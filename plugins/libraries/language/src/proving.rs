//! What is needed to learn what tests show of some code: probes that say which lines ran, and wrong versions of it.

use tidegate_sdk::languages::Mutant;
use tidegate_sdk::repo::Tree;
use tidegate_sdk::syntax::{self, Capture, Dependency};
use tidegate_sdk::workspace::Edit;

use crate::Language;

/// Each is put in place of the other. The first pair that has an operator decides.
const OPPOSITES: &[[&str; 2]] = &[
    ["+", "-"],
    ["*", "/"],
    ["<", ">="],
    [">", "<="],
    ["==", "!="],
    ["&&", "||"],
    ["+=", "-="],
    ["true", "false"],
    ["%", "*"],
];

pub trait Proving: Language {
    fn mutation(&self) -> &'static Mutation;

    /// All of a file's, in the order of its text.
    fn mutants(&self, tree: Tree, path: &str) -> Vec<Mutant> {
        let mutation = self.mutation();
        let captured_by = |query: &str| -> Vec<Capture> {
            syntax::query(tree, &[path.into()], query).into_iter().flatten().flatten().collect()
        };
        let mut captures = captured_by(mutation.query);
        if let Some(query) = self.types_query(path) {
            for a_type in captured_by(query) {
                let bytes = a_type.start..a_type.start + a_type.text.len() as u32;
                captures.retain(|capture| !bytes.contains(&capture.start));
            }
        }
        captures.into_iter().filter_map(|old| Some(Mutant { new: mutation.wrong_version(&old)?, old })).collect()
    }

    /// A tree-sitter query for the types that may hold a value, such as `true`. No test would notice a mutant of that.
    fn types_query(&self, _path: &str) -> Option<&'static str> {
        None
    }

    /// What [`Probing::query`] captures. None if that cannot be known.
    fn probe_places(&self, tree: Tree, path: &str) -> Option<Vec<Capture>> {
        let query = format!("{} (ERROR) @unprobed", self.probing(path)?.query);
        syntax::query(tree, &[path.into()], &query).pop()?.ok()
    }

    /// None for a file that cannot take probes.
    fn probing(&self, path: &str) -> Option<&'static Probing>;

    fn test_words(&self) -> &'static TestWords;

    /// The one that the project uses for this file, if any.
    fn formatter(&self, path: &str) -> Option<Formatter>;

    /// What starts a comment at the end of one of its files, if anything does.
    fn line_comment(&self, _path: &str) -> Option<&'static str> {
        Some("//")
    }

    /// Whether a line on which an outline has an import only imports. A mere use of a name may count as one too.
    fn is_import_statement(&self, _line: &str) -> bool {
        true
    }

    /// Whether a file that was `written` no longer compiles with an import, now that cases were taken out of it.
    fn must_remove_import(&self, _import: &Dependency, _written: &str, _pruned: &str) -> bool {
        false
    }
}

pub struct Mutation {
    /// A tree-sitter query. It may capture `@operator`, `@condition`, `@deletion`, `@boolean`, `@number`, `@text` and
    /// `@result`.
    pub query: &'static str,
    /// Operators and constants to put in each other's place, besides those that most languages share.
    pub opposites: &'static [[&'static str; 2]],
    /// A `@condition`, turned round. None if that cannot be done.
    pub negate: fn(&str) -> Option<String>,
    /// What to put in place of a `@deletion`.
    pub empty_statement: &'static str,
    /// What to put in place of a `@result`.
    pub empty_result: Option<&'static str>,
    /// Text in a line that nobody expects a test to check, along with the block that it opens.
    pub needs_no_test: &'static [&'static str],
    /// Text in a condition that depends on the machine. Only its branches that run here are expected to have a test.
    pub machine_checks: &'static [&'static str],
}

impl Mutation {
    fn wrong_version(&self, old: &Capture) -> Option<String> {
        match old.name.as_str() {
            "operator" | "boolean" => opposite(self.opposites, &old.text).map(String::from),
            "deletion" => Some(self.empty_statement.into()),
            "condition" => (self.negate)(&old.text),
            "number" => next_number(&old.text),
            "text" => Some(format!("{}x", old.text)),
            "result" => self.empty_result.map(String::from),
            _ => None,
        }
    }
}

fn opposite(of_language: &'static [[&'static str; 2]], old: &str) -> Option<&'static str> {
    for [first, second] in OPPOSITES.iter().chain(of_language) {
        if old == *first {
            return Some(second);
        }
        if old == *second {
            return Some(first);
        }
    }
    None
}

fn next_number(old: &str) -> Option<String> {
    if let Ok(whole) = old.parse::<u32>() {
        return Some((u64::from(whole) + 1).to_string());
    }
    let fraction: f64 = old.parse().ok()?;
    Some(format!("{:?}", fraction + 1.0))
}

/// Negates a condition in a language that has `!`.
pub fn negate_with_bang(condition: &str) -> Option<String> {
    // One that binds a pattern is no expression.
    if condition.starts_with("let ") { None } else { Some(format!("(!({condition}))")) }
}

/// A *probe* is a call, put into the code for one run, that appends a line to a file of *hits*: its own number, the
/// running test's file or folder, and that test's name, with tabs between them. Either of the last two may be empty.
pub struct Probing {
    /// A tree-sitter query. It captures each `@function`, and the places for probes: a `@statement` in a block, a
    /// `@lone_statement` that is a body by itself, and an `@expression`. Nothing within `@unprobed` gets one.
    pub query: &'static str,
    /// Makes the code that records hits, given the path of their file. Its result is handed to `call` and `finish`.
    pub recorder: &'static (dyn Fn(&str) -> String + Sync),
    /// A probe of this number, as an expression on one line.
    pub call: fn(&str, usize) -> String,
    /// What goes before a probe, between it and an `@expression`, and after both.
    pub around_expression: [&'static str; 3],
    /// Adds what the probes need to work, and a probe for the loading of the file.
    pub finish: fn(ProbedText) -> Vec<Edit>,
}

pub struct ProbedText<'a> {
    pub path: &'a str,
    pub text: String,
    pub recorder: &'a str,
    /// The probe to run when the file is loaded.
    pub loading_call: String,
}

pub struct Formatter {
    pub name: &'static str,
    /// A shell line that formats its input. It runs in the file's folder, and `$1` is the file's name.
    pub line: String,
}

/// Every test is read with the words of all languages. Start from [`TestWords::NONE`].
pub struct TestWords {
    /// How the runtime says that a name is not there.
    pub missing_name_errors: &'static [&'static str],
    /// Functions that group cases.
    pub groups: &'static [&'static str],
}

impl TestWords {
    pub const NONE: Self = Self { missing_name_errors: &[], groups: &[] };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_operator_in_two_pairs_goes_by_the_first() {
        for (old, new) in [("*", "/"), ("%", "*"), ("&&", "||"), ("??", "&&"), (">=", "<")] {
            assert_eq!(opposite(&[["??", "&&"]], old), Some(new));
        }
        assert_eq!(opposite(&[], "in"), None);
    }

    #[test]
    fn a_number_keeps_its_type() {
        for (old, new) in [("0", Some("1")), ("1.0", Some("2.0")), ("4294967295", Some("4294967296")), ("0xff", None)] {
            assert_eq!(next_number(old).as_deref(), new);
        }
    }
}
