//! Mutants, probes and the formatter for Rust.

use tidegate_language::project_files::text_in;
use tidegate_language::proving::{Formatter, Mutation, ProbedText, Probing, Proving, TestWords, negate_with_bang};
use tidegate_sdk::process;
use tidegate_sdk::repo::Tree;
use tidegate_sdk::workspace::Edit;
use tidegate_text::paths;

use super::{CARGO_MANIFEST, Rust};

static MUTATION: Mutation = Mutation {
    query: "(binary_expression operator: _ @operator) (compound_assignment_expr operator: _ @operator) \
            (if_expression condition: (_) @condition) (boolean_literal) @boolean [(integer_literal) (float_literal)] @number \
            (string_content) @text (function_item body: (block [(call_expression) (field_expression)] @result .)) \
            (expression_statement [(call_expression) (try_expression) (assignment_expression left: (field_expression))]) \
                @deletion",
    opposites: &[],
    negate: negate_with_bang,
    empty_statement: "",
    empty_result: Some("Default::default()"),
    needs_no_test: &["unreachable!", "unimplemented!", "todo!", "debug_assert", "with_capacity", "fn fmt("],
    machine_checks: &["cfg!"],
};

/// A probe after an attribute would take that attribute, and code under `cfg` may not be compiled at all.
static PROBING: Probing = Probing {
    query: r#"(function_item) @function
              (block [(expression_statement) (let_declaration) (_expression)] @statement)
              ((match_arm value: (_) @expression) (#not-match? @expression "^[{]"))
              (block (attribute_item) . (_) @unprobed)
              ((attribute_item (attribute (identifier) @attribute)) . (_) @unprobed (#eq? @attribute "cfg"))
              [(const_item) (static_item) (const_block) (function_item (function_modifiers "const"))] @unprobed"#,
    recorder: &|hits| {
        process::support_file("probe.rs", &include_str!("support/probe.rs").replace("\"HITS\"", &format!("{hits:?}")))
    },
    // No one place in a crate can be named from all of its modules, so each probe brings its own.
    call: |recorder, number| format!("{{ #[path = {recorder:?}] mod tidegate_probe; tidegate_probe::ran({number}); }}"),
    around_expression: ["{ ", "; ", " }"],
    // Nothing runs when a Rust file is loaded.
    finish: |ProbedText { path, text, .. }| vec![Edit { path: path.into(), text: Some(text) }],
};

impl Proving for Rust {
    fn mutation(&self) -> &'static Mutation {
        &MUTATION
    }

    fn probing(&self, _path: &str) -> Option<&'static Probing> {
        Some(&PROBING)
    }

    fn test_words(&self) -> &'static TestWords {
        &TestWords::NONE
    }

    fn formatter(&self, path: &str) -> Option<Formatter> {
        let edition = paths::ancestors(path).find_map(edition_in).unwrap_or(2015);
        Some(Formatter { name: "rustfmt", line: format!("rustfmt --edition {edition}") })
    }
}

fn edition_in(folder: &str) -> Option<u32> {
    let manifest: toml::Table = text_in(Tree::Head, folder, CARGO_MANIFEST).parse().ok()?;
    let shared = manifest.get("workspace").and_then(|workspace| workspace.get("package"));
    let mut packages = manifest.get("package").into_iter().chain(shared);
    packages.find_map(|package| package.get("edition")?.as_str()?.parse().ok())
}
