//! Mutants, probes and formatters for JavaScript.

use tidegate_language::project_files::{glob_in, text_in};
use tidegate_language::proving::{Formatter, Mutation, ProbedText, Probing, Proving, TestWords, negate_with_bang};
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::workspace::Edit;
use tidegate_text::paths;

use super::JavaScript;
use super::package_json::MANIFEST;

static MUTATION: Mutation = Mutation {
    query: "(binary_expression operator: _ @operator) (augmented_assignment_expression operator: _ @operator) \
            (if_statement condition: (_) @condition) (ternary_expression condition: (_) @condition) \
            [(true) (false)] @boolean (number) @number (string_fragment) @text (return_statement (_) @result) \
            (arrow_function body: [(call_expression) (member_expression) (identifier)] @result) \
            (expression_statement [(call_expression) (await_expression) (update_expression) \
                (assignment_expression left: [(member_expression) (subscript_expression)])]) @deletion \
            (throw_statement) @deletion",
    opposites: &[["===", "!=="], ["??", "&&"]],
    negate: negate_with_bang,
    empty_statement: "{}",
    empty_result: Some("undefined"),
    needs_no_test: &["istanbul ignore", "c8 ignore", "v8 ignore", "NODE_ENV", "import.meta.env"],
    machine_checks: &["process.platform", "os.platform", "isWindows"],
};

/// Declarations are left out, since those after a `return` are never reached.
macro_rules! statements {
    () => {
        "[(expression_statement) (return_statement) (throw_statement) (lexical_declaration) (variable_declaration) \
         (if_statement) (for_statement) (for_in_statement) (while_statement) (do_statement) (switch_statement) \
         (try_statement) (break_statement) (continue_statement)]"
    };
}

static PROBING: Probing = Probing {
    query: concat!(
        "[(function_declaration) (function_expression) (arrow_function) (method_definition) (generator_function) \
         (generator_function_declaration)] @function ",
        "(statement_block ",
        statements!(),
        " @statement) ",
        "(switch_case body: ",
        statements!(),
        " @statement) ",
        "(switch_default body: ",
        statements!(),
        " @statement) ",
        "(if_statement consequence: ",
        statements!(),
        " @lone_statement) ",
        "(else_clause ",
        statements!(),
        " @lone_statement) ",
        r#"((arrow_function body: (_) @expression) (#not-match? @expression "^[{]")) "#,
        "(expression_statement (string)) @unprobed",
    ),
    recorder: &|hits| {
        let source = include_str!("support/probe.cjs").replace("\"HITS\"", &serde_json::json!(hits).to_string());
        serde_json::json!(source).to_string()
    },
    call: |_, number| format!("__tidegate({number})"),
    around_expression: ["(", ", ", ")"],
    finish,
};

/// The added function is valid as JavaScript and as strict TypeScript, so the recorder's own code is only a text in it.
fn finish(ProbedText { path, text, recorder, loading_call }: ProbedText) -> Vec<Edit> {
    let text = format!(
        "{text}\n;function __tidegate(probe = 0) {{ try {{ \
         if (!Reflect.has(globalThis, '__tidegateRan')) Function({recorder})(); \
         Reflect.get(globalThis, '__tidegateRan')(probe); }} catch (error) {{}} }}\n{loading_call};\n"
    );
    vec![Edit { path: path.into(), text: Some(text) }]
}

static TEST_WORDS: TestWords = TestWords {
    missing_name_errors: &[
        "is not a function",
        "is not defined",
        "is not a constructor",
        "does not provide an export",
        "Cannot find module",
    ],
    groups: &["describe", "suite"],
};

impl Proving for JavaScript {
    fn types_query(&self, path: &str) -> Option<&'static str> {
        let is_typescript = [".ts", ".tsx", ".mts", ".cts"].iter().any(|ending| path.ends_with(ending));
        if is_typescript { Some("(literal_type) @type") } else { None }
    }

    fn mutation(&self) -> &'static Mutation {
        &MUTATION
    }

    fn probing(&self, path: &str) -> Option<&'static Probing> {
        if super::is_component(path) { None } else { Some(&PROBING) }
    }

    fn test_words(&self) -> &'static TestWords {
        &TEST_WORDS
    }

    fn formatter(&self, path: &str) -> Option<Formatter> {
        for folder in paths::ancestors(path) {
            let has = |glob| !repo::files(Tree::Head, &[glob_in(folder, glob)]).is_empty();
            if has("{.prettierrc*,prettier.config.*}")
                || text_in(Tree::Head, folder, MANIFEST).contains("\"prettier\":")
            {
                return Some(Formatter { name: "Prettier", line: "prettier --stdin-filepath \"$1\"".into() });
            }
            if has("biome.{json,jsonc}") {
                return Some(Formatter { name: "Biome", line: "biome format --stdin-file-path=\"$1\"".into() });
            }
        }
        None
    }

    fn line_comment(&self, path: &str) -> Option<&'static str> {
        if super::is_component(path) { None } else { Some("//") }
    }
}
