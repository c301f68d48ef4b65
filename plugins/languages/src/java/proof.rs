//! Mutants and probes for Java.

use tidegate_language::proving::{Formatter, Mutation, ProbedText, Probing, Proving, TestWords, negate_with_bang};
use tidegate_sdk::workspace::Edit;
use tidegate_text::paths;

use super::Java;

static MUTATION: Mutation = Mutation {
    query: "(binary_expression operator: _ @operator) (assignment_expression operator: _ @operator) \
            (if_statement condition: (_) @condition) (ternary_expression condition: (_) @condition) \
            [(true) (false)] @boolean (decimal_integer_literal) @number (string_fragment) @text \
            (return_statement (_) @result) \
            (block (expression_statement [(method_invocation) (update_expression) (assignment_expression)]) @deletion) \
            (if_statement consequence: (block (throw_statement) @deletion))",
    opposites: &[],
    negate: negate_with_bang,
    empty_statement: ";",
    empty_result: Some("null"),
    needs_no_test: &["UnsupportedOperationException", "InterruptedException", "String toString()"],
    machine_checks: &["os.name"],
};

static PROBING: Probing = Probing {
    query: "[(method_declaration) (constructor_declaration) (compact_constructor_declaration) (lambda_expression)] \
                @function \
            (block (statement) @statement) (constructor_body (statement) @statement) \
            (switch_block_statement_group (statement) @statement) \
            (if_statement consequence: [(expression_statement) (return_statement) (throw_statement)] @lone_statement) \
            (if_statement alternative: [(expression_statement) (return_statement) (throw_statement)] @lone_statement)",
    recorder: &|hits| include_str!("support/TidegateProbe.java").replace("\"HITS\"", &format!("{hits:?}")),
    call: |_, number| format!("TidegateProbe.ran({number})"),
    around_expression: ["", "", ""],
    finish,
};

/// The recorder is a class of its own in the same package. Nothing runs when a file is only loaded.
fn finish(ProbedText { path, text, recorder, .. }: ProbedText) -> Vec<Edit> {
    let package = text.lines().find(|line| line.starts_with("package ")).unwrap_or_default();
    vec![
        Edit {
            path: paths::join(paths::folder(path), "TidegateProbe.java"),
            text: Some(recorder.replace("package probe;", package)),
        },
        Edit { path: path.into(), text: Some(text) },
    ]
}

impl Proving for Java {
    fn mutation(&self) -> &'static Mutation {
        &MUTATION
    }

    fn probing(&self, _path: &str) -> Option<&'static Probing> {
        Some(&PROBING)
    }

    fn test_words(&self) -> &'static TestWords {
        &TestWords::NONE
    }

    fn formatter(&self, _path: &str) -> Option<Formatter> {
        None
    }

    fn is_import_statement(&self, line: &str) -> bool {
        line.starts_with("import ")
    }
}
