//! A package's scripts as validation commands.

use serde_json::{Value, json};
use tidegate_language::commands::shell::{self, Word};
use tidegate_language::validating::{COMMAND_NAMES, NamedCommand, PackageScripts, Stack, UsualTests, Validating};
use tidegate_sdk::Result;
use tidegate_sdk::repo::{self, Tree};
use tidegate_text::paths;

use super::JavaScript;
use super::commands::expand;
use super::package_json::{self, MANAGERS, MANIFEST, Workspace};

/// With one of these, a linter passes by rewriting the files.
const REWRITING_FLAGS: &[&str] = &["--fix", "--write", "--apply", "--unsafe"];
/// Where `lint` rewrites, one of these scripts may only check.
const CHECKING_LINT_SCRIPTS: &[&str] = &["lint:check", "lint:ci", "check:lint"];

static SCRIPTS: PackageScripts = PackageScripts {
    manifest: MANIFEST,
    managers: MANAGERS,
    test_line: "npm test",
    table: script_table,
    is_placeholder: package_json::is_placeholder,
    commands,
};

impl Validating for JavaScript {
    fn stacks(&self) -> &'static [Stack] {
        &[Stack { name: "Node", mark: MANIFEST }, Stack { name: "TypeScript", mark: "tsconfig.json" }]
    }

    fn interpreters(&self) -> &'static [&'static str] {
        &["node"]
    }

    fn package_scripts(&self) -> Option<&'static PackageScripts> {
        Some(&SCRIPTS)
    }

    /// There is no usual runner, so only a script says how tests are run.
    fn usual_tests(&self) -> UsualTests {
        UsualTests::Lines(Vec::new())
    }

    fn usual_tests_order(&self) -> u8 {
        10
    }
}

fn script_table(tree: Tree, dir: &str) -> Result<Value> {
    let file = paths::join(dir, MANIFEST);
    let Some(text) = repo::text(tree, &file) else { return Ok(Value::Null) };
    let manifest: Value = serde_json::from_str(&text).map_err(|error| format!("{file} is not valid JSON: {error}"))?;
    Ok(manifest["scripts"].clone())
}

fn commands(tree: Tree, dir: &str) -> Result<Vec<NamedCommand>> {
    let manifest = json!({"scripts": script_table(tree, dir)?});
    let manager = Workspace::of(tree, dir).manager;
    let mut commands = Vec::new();
    for name in COMMAND_NAMES {
        if package_json::script(&manifest, name).is_none() {
            continue;
        }
        let shell =
            if name == "lint" { lint_line(tree, dir, &manifest, manager) } else { format!("{manager} run {name}") };
        commands.push(NamedCommand { name, shell });
    }
    Ok(commands)
}

/// A line that lints without rewriting any file.
fn lint_line(tree: Tree, dir: &str, manifest: &Value, manager: &str) -> String {
    for name in ["lint"].iter().chain(CHECKING_LINT_SCRIPTS) {
        let line = format!("{manager} run {name}");
        if package_json::script(manifest, name).is_some() && !rewrites_files(tree, dir, &line) {
            return line;
        }
    }
    without_rewriting(tree, dir, &format!("{manager} run lint"))
}

fn rewrites_files(tree: Tree, dir: &str, line: &str) -> bool {
    let invocations = expand(tree, dir, line).invocations;
    invocations
        .iter()
        .flat_map(|invocation| &invocation.words)
        .any(|word| REWRITING_FLAGS.contains(&word.text.as_str()))
}

/// The script's own commands, made to report what they would have rewritten.
fn without_rewriting(tree: Tree, dir: &str, line: &str) -> String {
    let mut commands = Vec::new();
    for mut invocation in expand(tree, dir, line).invocations {
        if invocation.words.iter().any(|word| word.program() == "prettier") {
            invocation.words.push(Word::written("--check"));
        }
        invocation.words = shell::without_flags(&invocation.words, REWRITING_FLAGS, &["--fix-type"]);
        let folder = paths::relative(dir, &invocation.dir);
        if folder.is_empty() {
            commands.push(invocation.line());
        } else {
            commands.push(format!("(cd {} && {})", shell::quote(&folder), invocation.line()));
        }
    }
    commands.join(" && ")
}
