//! Mutants of Rust, and the words that give a bad test away.

use tidegate_language::proving::{Mutation, Proving, TestWords, negate_with_bang};

use super::Rust;

static MUTATION: Mutation = Mutation {
    query: "(binary_expression operator: _ @operator) (compound_assignment_expr operator: _ @operator) \
            (if_expression condition: (_) @condition) (boolean_literal) @boolean [(integer_literal) (float_literal)] @number \
            (string_content) @text (function_item body: (block [(call_expression) (field_expression)] @result .))",
    opposites: &[],
    negate: negate_with_bang,
    empty_result: Some("Default::default()"),
};

static TEST_WORDS: TestWords = TestWords { readers: &["include_str", "read_to_string"], ..TestWords::NONE };

impl Proving for Rust {
    fn mutation(&self) -> &'static Mutation {
        &MUTATION
    }

    fn test_words(&self) -> &'static TestWords {
        &TEST_WORDS
    }
}
