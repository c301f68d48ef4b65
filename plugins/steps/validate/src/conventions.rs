//! The commands of a project that lists none: its scripts and recipes, and what its languages usually run.

use tidegate_language::checking::projects;
use tidegate_language::commands::LineInFolder;
use tidegate_language::validating::{COMMAND_NAMES, NamedCommand, PackageScripts, UsualTests, Validating};
use tidegate_languages::VALIDATING;
use tidegate_runners::{Suite, Suites, suites_in_line, test_files};
use tidegate_sdk::Result;
use tidegate_sdk::repo::{self, Tree};
use tidegate_text::{paths, words};

use crate::recipes;
use crate::sources::Line;

/// The source of a command that no file states.
pub const USUAL: &str = "each stack's usual ones";

/// No test is run by one of these.
const FILE_TOOLS: [&str; 7] = ["#", "echo", "mkdir", "rm", "cp", "mv", "touch"];
/// `make` and `just` may run the tests of another folder.
const TESTING_WORDS: [&str; 7] = ["test", "spec", "check", "e2e", "ci", "make", "just"];
const SHELLS: [&str; 2] = ["sh", "bash"];

/// The root's command of each name, and then the tests that those leave out.
pub fn lines(tree: Tree) -> Result<Vec<Line>> {
    let mut lines = stated_at_root(tree)?;
    let test_at_root = lines.iter().find(|line| line.name == "test");
    let shell_at_root = test_at_root.map(|test| test.shell.clone());
    let covered = match test_at_root {
        Some(test) => families_tested_at_root(tree, test),
        None => Vec::new(),
    };
    let names_at_root: Vec<String> = lines.iter().map(|line| line.name.clone()).collect();

    let mut uncovered = VALIDATING.to_vec();
    uncovered.retain(|language| !covered.contains(&language.files().family));
    uncovered.sort_by_key(|language| language.usual_tests_order());
    for language in &uncovered {
        for usual in usual_tests(tree, *language) {
            let is_roots = |line: &Line| line.dir.is_empty() && shell_at_root.as_ref() == Some(&line.shell);
            let own_recipe =
                recipes_in(tree, &usual.dir).into_iter().find(|line| line.name == "test" && !is_roots(line));
            lines.push(own_recipe.unwrap_or(Line::new("test", usual.line, &usual.dir, USUAL)));
        }
    }
    for scripts in uncovered.iter().filter_map(|language| language.package_scripts()) {
        for package in projects::with_file(scripts.manifest).iter().filter(|package| !package.dir.is_empty()) {
            let mut own = scripts_in(tree, &package.dir, scripts)?;
            own.retain(|line| line.name == "test" || !names_at_root.contains(&line.name));
            lines.extend(own);
        }
    }
    Ok(lines)
}

/// For each name: a package's script, or else a recipe, or else the command of a language's task tool.
fn stated_at_root(tree: Tree) -> Result<Vec<Line>> {
    let mut candidates = Vec::new();
    for scripts in VALIDATING.iter().filter_map(|language| language.package_scripts()) {
        candidates.extend(scripts_in(tree, "", scripts)?);
    }
    candidates.extend(recipes_in(tree, ""));
    for tool in VALIDATING.iter().filter_map(|language| language.task_tool()) {
        candidates.extend(as_lines((tool.commands)(tree), "", tool.name));
    }

    let mut lines: Vec<Line> = Vec::new();
    for candidate in candidates {
        if lines.iter().all(|line| line.name != candidate.name) {
            lines.push(candidate);
        }
    }
    Ok(lines)
}

fn scripts_in(tree: Tree, dir: &str, scripts: &PackageScripts) -> Result<Vec<Line>> {
    Ok(as_lines((scripts.commands)(tree, dir)?, dir, scripts.manifest))
}

fn as_lines(commands: Vec<NamedCommand>, dir: &str, source: &str) -> Vec<Line> {
    commands.into_iter().map(|command| Line::new(command.name, command.shell, dir, source)).collect()
}

/// The targets of a Makefile or a justfile that bear our names.
fn recipes_in(tree: Tree, dir: &str) -> Vec<Line> {
    let mut lines = Vec::new();
    for tool in recipes::TOOLS {
        let Some(file) = tool.file_in(tree, dir) else { continue };
        let text = recipes::text(tree, &file).unwrap_or_default();
        for name in COMMAND_NAMES {
            if !recipes::rules(&text, name).is_empty() {
                lines.push(Line::new(name, format!("{} {name}", tool.program), dir, paths::name(&file)));
            }
        }
    }
    lines
}

fn families_tested_at_root(tree: Tree, test: &Line) -> Vec<&'static str> {
    for language in VALIDATING.iter() {
        let mut families = vec![language.files().family];
        if let Some(scripts) = language.package_scripts()
            && scripts.manifest == test.source
        {
            families.extend(families_tested_by(tree, scripts.test_line));
            return families;
        }
        if language.task_tool().is_some_and(|tool| tool.name == test.source) {
            return families;
        }
    }
    families_tested_by_recipe(tree, &test.source)
}

/// A recipe that may run tests which cannot be read is the project's own word on how all of it is tested.
fn families_tested_by_recipe(tree: Tree, file: &str) -> Vec<&'static str> {
    let text = recipes::text(tree, file).unwrap_or_default();
    let targets = recipes::reached_targets(&text, &["test"]);
    let mut families = Vec::new();
    let mut unread = Vec::new();
    for rule in targets.iter().flat_map(|target| recipes::rules(&text, target)) {
        for command in rule.commands.iter().map(|command| command.trim().trim_start_matches('@')) {
            if only_prepares(command) || recipes::only_calls_rules(&text, command) {
                continue;
            }
            let mut tested = families_tested_by(tree, command);
            tested.extend(families_tested_by_script(tree, command));
            if tested.is_empty() {
                for part in command.split("&&") {
                    let inside = families_tested_inside(tree, part);
                    if inside.is_empty() {
                        unread.push(part);
                    }
                    tested.extend(inside);
                }
            }
            families.extend(tested);
        }
    }
    if !unread.is_empty() && (families.is_empty() || unread.into_iter().any(speaks_of_testing)) {
        return VALIDATING.iter().map(|language| language.files().family).collect();
    }
    families
}

/// Beside a known runner, a command that does not speak of testing mostly starts a database or waits for one.
fn speaks_of_testing(command: &str) -> bool {
    let is_a_settings_file = |word: &&str| matches!(paths::extension(word), "yml" | "yaml" | "env");
    let mut terms = command.split_whitespace().filter(|word| !is_a_settings_file(word)).flat_map(words::terms);
    terms.any(|term| TESTING_WORDS.contains(&term.as_str()))
}

/// For a command that starts another, as `docker compose run api pytest` does.
fn families_tested_inside(tree: Tree, command: &str) -> Vec<&'static str> {
    let without_quotes = command.replace(['"', '\''], "");
    let words: Vec<&str> = without_quotes.split_whitespace().collect();
    let mut families = Vec::new();
    for start in 0..words.len() {
        let inner = words[start..].join(" ");
        families.extend(families_tested_by(tree, &inner));
        families.extend(families_tested_by_script(tree, &inner));
    }
    families
}

/// For a command that starts a shell script of the repository.
fn families_tested_by_script(tree: Tree, command: &str) -> Vec<&'static str> {
    let program = command.split_whitespace().find(|word| !SHELLS.contains(word) && !word.starts_with('-'));
    let Some(script) = program.and_then(|path| repo::text(tree, &paths::resolve("", path)?)) else { return Vec::new() };
    let lines = script.lines().map(|line| line.trim().trim_start_matches("exec "));
    lines.filter(|line| !only_prepares(line)).flat_map(|line| families_tested_by(tree, line)).collect()
}

fn only_prepares(command: &str) -> bool {
    let words: Vec<&str> = command.split_whitespace().collect();
    let is_one_command = !command.contains([';', '&', '|']);
    let handles_files = words.first().is_none_or(|program| FILE_TOOLS.contains(program));
    is_one_command && (handles_files || words.contains(&"install"))
}

fn families_tested_by(tree: Tree, line: &str) -> Vec<&'static str> {
    suites_in_line(tree, "", line).iter().filter_map(|suite| suite.runner.family).collect()
}

fn usual_tests(tree: Tree, language: &dyn Validating) -> Vec<LineInFolder> {
    if let UsualTests::Lines(lines) = language.usual_tests() {
        return lines;
    }
    let mut suites = Suites::detected(tree);
    let mut lines = Vec::new();
    for test in test_files::all(tree, Some(language.files().family)) {
        if let Some(suite) = suites.of(&test).into_iter().find(Suite::calls_known_runner) {
            lines.push(LineInFolder { dir: suite.dir().into(), line: suite.line() });
        }
    }
    words::distinct(lines)
}
