//! Mutants of Go, and the words that give a bad test away.

use tidegate_language::proving::{Mutation, Proving, TestWords, negate_with_bang};
use tidegate_sdk::syntax::Dependency;

use super::Go;

static MUTATION: Mutation = Mutation {
    query: "(binary_expression operator: _ @operator) (assignment_statement operator: _ @operator) \
            (if_statement condition: (_) @condition) [(true) (false)] @boolean [(int_literal) (float_literal)] @number \
            (interpreted_string_literal_content) @text",
    opposites: &[],
    negate: negate_with_bang,
    empty_result: None,
};

static TEST_WORDS: TestWords = TestWords { readers: &["ReadFile", "ParseFile", "Command"], ..TestWords::NONE };

impl Proving for Go {
    fn mutation(&self) -> &'static Mutation {
        &MUTATION
    }

    fn test_words(&self) -> &'static TestWords {
        &TEST_WORDS
    }

    /// Go does not compile with an unused import.
    fn must_remove_import(&self, import: &Dependency, written: &str, pruned: &str) -> bool {
        let Some(binding) = import.bindings.first() else { return false };
        uses_package(written, &binding.alias) && !uses_package(pruned, &binding.alias)
    }
}

fn uses_package(text: &str, alias: &str) -> bool {
    let usage = format!("{alias}.");
    let continues_a_name = |character: char| character.is_alphanumeric() || "_./".contains(character);
    for line in text.lines().filter(|line| !line.trim_start().starts_with("//")) {
        if line.match_indices(&usage).any(|(at, _)| !line[..at].ends_with(continues_a_name)) {
            return true;
        }
    }
    false
}
