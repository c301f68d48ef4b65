//! Mutants, probes and formatters for Python.

use tidegate_language::checking::projects::automation_lines;
use tidegate_language::project_files::{nearest, text_in};
use tidegate_language::proving::{Formatter, Mutation, ProbedText, Probing, Proving, TestWords};
use tidegate_sdk::repo::Tree;
use tidegate_sdk::workspace::Edit;
use tidegate_text::paths;

use super::Python;
use super::project::PYPROJECT;

static MUTATION: Mutation = Mutation {
    query: "(binary_operator operator: _ @operator) (boolean_operator operator: _ @operator) \
            (comparison_operator operators: _ @operator) (augmented_assignment operator: _ @operator) \
            (if_statement condition: (_) @condition) (elif_clause condition: (_) @condition) \
            [(true) (false)] @boolean [(integer) (float)] @number (string_content) @text (return_statement (_) @result) \
            (expression_statement [(call) (await) (assignment left: [(attribute) (subscript)] right: (_))]) @deletion \
            (raise_statement) @deletion",
    opposites: &[["and", "or"], ["in", "not in"], ["is", "is not"], ["True", "False"]],
    negate: |condition| Some(format!("not ({condition})")),
    empty_statement: "pass",
    empty_result: Some("None"),
    needs_no_test: &["no cover", "nocover", "TYPE_CHECKING", "NotImplemented", "ImportError", "__repr__"],
    machine_checks: &["sys.platform", "os.name", "platform.system", "sys.version_info", "IS_WINDOWS", "is_windows"],
};

/// No statement can go before a compound one on its line, so those get their probe in an expression.
static PROBING: Probing = Probing {
    query: "(function_definition) @function \
            (block [(expression_statement) (return_statement) (raise_statement) (assert_statement) (delete_statement) \
                (break_statement) (continue_statement)] @statement) \
            (if_statement condition: (_) @expression) (elif_clause condition: (_) @expression) \
            (while_statement condition: (_) @expression) (for_statement right: (_) @expression) \
            (expression_statement . [(string) (ellipsis)] .) @unprobed",
    recorder: &|hits| include_str!("support/probe.py").replace("\"HITS\"", &format!("{hits:?}")),
    call,
    around_expression: ["(", " or (", "))"],
    finish: |ProbedText { path, text, loading_call, .. }| {
        vec![Edit { path: path.into(), text: Some(format!("{text}\n{loading_call}\n")) }]
    },
};

/// A probe may run before the end of its module, and in a test that watches imports or mocks `open`. So each carries
/// the recorder's text, and the first to run keeps the function among the module's names.
fn call(recorder: &str, number: usize) -> String {
    let names = "(lambda: 0).__globals__";
    let known = format!("{names}.get('_tidegate_ran')");
    format!("({known} or exec({recorder:?}, {{'__name__': 'tidegate', 'MODULE': {names}}}) or {known})({number})")
}

static TEST_WORDS: TestWords = TestWords {
    missing_name_errors: &["ImportError", "has no attribute", "ModuleNotFoundError", "NameError"],
    ..TestWords::NONE
};

impl Proving for Python {
    fn types_query(&self, _path: &str) -> Option<&'static str> {
        // Other annotations may hold what runs, such as a field's limits.
        Some(r#"((type) @type (#match? @type "^([a-z]+[.])?Literal[^A-Za-z]"))"#)
    }

    fn mutation(&self) -> &'static Mutation {
        &MUTATION
    }

    fn probing(&self, path: &str) -> Option<&'static Probing> {
        // A stub is never run.
        if paths::extension(path) == "py" { Some(&PROBING) } else { None }
    }

    fn test_words(&self) -> &'static TestWords {
        &TEST_WORDS
    }

    fn formatter(&self, path: &str) -> Option<Formatter> {
        let settings = text_in(Tree::Head, nearest(Tree::Head, path, &[PYPROJECT]).unwrap_or(""), PYPROJECT);
        let is_run = |tool| !automation_lines(tool).is_empty();
        if settings.contains("[tool.ruff.format]") || is_run("ruff format") || is_run("ruff-format") {
            return Some(Formatter {
                name: "ruff format",
                line: "ruff format --no-cache --stdin-filename \"$1\"".into(),
            });
        }
        if settings.contains("[tool.black]") || is_run("psf/black") {
            return Some(Formatter { name: "Black", line: "black --quiet --stdin-filename \"$1\" -".into() });
        }
        None
    }

    fn line_comment(&self, _path: &str) -> Option<&'static str> {
        Some("#")
    }
}
