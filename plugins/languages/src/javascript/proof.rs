//! Mutants of JavaScript, and the words that give a bad test away.

use tidegate_language::proving::{Mutation, Proving, TestWords, negate_with_bang};

use super::JavaScript;

static MUTATION: Mutation = Mutation {
    query: "(binary_expression operator: _ @operator) (augmented_assignment_expression operator: _ @operator) \
            (if_statement condition: (_) @condition) (ternary_expression condition: (_) @condition) \
            [(true) (false)] @boolean (number) @number (string_fragment) @text (return_statement (_) @result) \
            (arrow_function body: [(call_expression) (member_expression) (identifier)] @result) \
            (expression_statement (call_expression) @result)",
    opposites: &[["===", "!=="], ["??", "&&"]],
    negate: negate_with_bang,
    empty_result: Some("undefined"),
};

static TEST_WORDS: TestWords = TestWords {
    missing_name_errors: &[
        "is not a function",
        "is not defined",
        "is not a constructor",
        "does not provide an export",
        "Cannot find module",
    ],
    groups: &["describe", "suite"],
    readers: &["readFile", "readFileSync", "createReadStream", "exec", "execSync", "spawnSync"],
    stringifiers: &["toString", "String"],
    text_import_suffixes: &["?raw"],
    interpreters: &["node"],
    interpreter_variables: &["execPath"],
    ..TestWords::NONE
};

impl Proving for JavaScript {
    fn mutation(&self) -> &'static Mutation {
        &MUTATION
    }

    fn test_words(&self) -> &'static TestWords {
        &TEST_WORDS
    }

    fn line_comment(&self, path: &str) -> Option<&'static str> {
        if super::is_component(path) { None } else { Some("//") }
    }
}
