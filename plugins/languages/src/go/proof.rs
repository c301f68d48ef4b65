//! Mutants, probes and the formatter for Go.

use tidegate_language::proving::{Formatter, Mutation, ProbedText, Probing, Proving, TestWords, negate_with_bang};
use tidegate_sdk::syntax::Dependency;
use tidegate_sdk::workspace::Edit;
use tidegate_text::paths;

use super::Go;

static MUTATION: Mutation = Mutation {
    query: "(binary_expression operator: _ @operator) (assignment_statement operator: _ @operator) \
            (if_statement condition: (_) @condition) [(true) (false)] @boolean [(int_literal) (float_literal)] @number \
            (interpreted_string_literal_content) @text \
            (statement_list [(expression_statement) (inc_statement) (dec_statement) \
                (assignment_statement left: (expression_list [(selector_expression) (index_expression)]))] @deletion)",
    opposites: &[],
    negate: negate_with_bang,
    empty_statement: "{}",
    empty_result: None,
    needs_no_test: &["err != nil", "Lock()", "Unlock()", "panic("],
    machine_checks: &["runtime.GOOS", "runtime.GOARCH"],
};

static PROBING: Probing = Probing {
    query: "[(function_declaration) (method_declaration) (func_literal)] @function \
            (statement_list (_) @statement) (comment) @unprobed",
    recorder: &|hits| include_str!("support/probe.go").replace("\"HITS\"", &format!("{hits:?}")),
    call: |_, number| format!("tidegateRan({number})"),
    around_expression: ["", "", ""],
    finish,
};

/// The recorder is a file of its own in the same package.
fn finish(ProbedText { path, text, recorder, loading_call }: ProbedText) -> Vec<Edit> {
    let package = text.lines().find(|line| line.starts_with("package ")).unwrap_or_default();
    vec![
        Edit {
            path: paths::join(paths::folder(path), "tidegate_probe.go"),
            text: Some(recorder.replace("package probe", package)),
        },
        Edit { path: path.into(), text: Some(format!("{text}\nfunc init() {{ {loading_call} }}\n")) },
    ]
}

impl Proving for Go {
    fn mutation(&self) -> &'static Mutation {
        &MUTATION
    }

    fn test_words(&self) -> &'static TestWords {
        &TestWords::NONE
    }

    fn probing(&self, _path: &str) -> Option<&'static Probing> {
        Some(&PROBING)
    }

    fn formatter(&self, _path: &str) -> Option<Formatter> {
        Some(Formatter { name: "gofmt", line: "gofmt".into() })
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
