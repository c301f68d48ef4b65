//! Mutants of Python, and the words that give a bad test away.

use tidegate_language::proving::{Mutation, Proving, TestWords};

use super::Python;

static MUTATION: Mutation = Mutation {
    query: "(binary_operator operator: _ @operator) (boolean_operator operator: _ @operator) \
            (comparison_operator operators: _ @operator) (augmented_assignment operator: _ @operator) \
            (if_statement condition: (_) @condition) [(true) (false)] @boolean [(integer) (float)] @number \
            (string_content) @text (return_statement (_) @result) (expression_statement (call) @result)",
    opposites: &[["and", "or"], ["in", "not in"], ["is", "is not"], ["True", "False"]],
    negate: |condition| Some(format!("not ({condition})")),
    empty_result: Some("None"),
};

static TEST_WORDS: TestWords = TestWords {
    missing_name_errors: &["ImportError", "has no attribute", "ModuleNotFoundError", "NameError"],
    readers: &["open", "read_text", "read_bytes", "getsource", "getsourcelines", "check_output"],
    stringifiers: &["getsource", "getsourcelines"],
    module_path_attributes: &["__file__"],
    interpreters: &["python", "python3"],
    interpreter_variables: &["executable"],
    ..TestWords::NONE
};

impl Proving for Python {
    fn mutation(&self) -> &'static Mutation {
        &MUTATION
    }

    fn test_words(&self) -> &'static TestWords {
        &TEST_WORDS
    }

    fn line_comment(&self, _path: &str) -> Option<&'static str> {
        Some("#")
    }
}
