//! Changes to the scripts that validation commands lead to. A command is only as frozen as those are.

use serde_json::Value;
use tidegate_analysis::roles::{self, Role};
use tidegate_language::validating::PackageScripts;
use tidegate_languages::{VALIDATING, other};
use tidegate_sdk::repo::{self, Status, Tree};
use tidegate_sdk::report::{Finding, Priority};
use tidegate_text::{paths, words};

use crate::sources::Line;
use crate::{altered_recipes, recipes};

/// The scripts of one package, on both sides of the change.
struct Package {
    scripts: &'static PackageScripts,
    before: Value,
    after: Value,
    /// The names of those that a validation command leads to.
    reached: Vec<String>,
}

pub fn report(lines: &[Line]) {
    for dir in words::distinct(lines.iter().map(|line| &line.dir)) {
        let all_scripts = VALIDATING.iter().filter_map(|language| language.package_scripts());
        let mut packages: Vec<Package> = all_scripts.map(|scripts| Package::read(scripts, dir)).collect();
        let mut waiting: Vec<String> =
            lines.iter().filter(|line| line.dir == *dir).map(|line| line.shell.clone()).collect();
        // Two lines may lead to one rule, which is reported once.
        let mut recipe_words = Vec::new();
        while let Some(line) = waiting.pop() {
            let words: Vec<&str> = line.split([' ', ';', '&', '|']).collect();
            report_files(dir, &words);
            if recipes::TOOLS.iter().any(|tool| words.contains(&tool.program)) {
                recipe_words.extend(words.iter().map(|word| word.to_string()));
            }
            for package in &mut packages {
                waiting.extend(package.follow(&words));
            }
        }
        altered_recipes::report(dir, &words::distinct(recipe_words.iter().map(String::as_str)));
        for package in &packages {
            package.report_altered(dir);
        }
    }
}

impl Package {
    fn read(scripts: &'static PackageScripts, dir: &str) -> Self {
        let before = (scripts.table)(Tree::Base, dir).unwrap_or_default();
        let after = (scripts.table)(Tree::Head, dir).unwrap_or_default();
        Self { scripts, before, after, reached: Vec::new() }
    }

    /// The older lines of the scripts that these words call, and that were not reached before.
    fn follow(&mut self, words: &[&str]) -> Vec<String> {
        let Some(table) = self.before.as_object() else { return Vec::new() };
        if !words.iter().any(|word| self.scripts.managers.contains(word)) {
            return Vec::new();
        }
        let mut lines = Vec::new();
        for (name, line) in table {
            if words.contains(&name.as_str()) && !self.reached.contains(name) {
                self.reached.push(name.clone());
                lines.extend(line.as_str().map(String::from));
            }
        }
        lines
    }

    fn report_altered(&self, dir: &str) {
        for name in &self.reached {
            let Some(old) = self.before[name].as_str() else { continue };
            let new = &self.after[name];
            if new == old || (self.scripts.is_placeholder)(old) {
                continue;
            }
            let message = format!("The change alters the `{name}` script, which judges it.");
            altered(&paths::join(dir, self.scripts.manifest), &message)
                .symbol(name)
                .key(new.to_string())
                .evidence([format!("- {old}\n+ {}", new.as_str().unwrap_or_default())])
                .report();
        }
    }
}

fn report_files(dir: &str, words: &[&str]) {
    let programs = files_run_as_programs(dir, words);
    for file in repo::changed_files() {
        let is_run = programs.iter().any(|path| path == file.base_path());
        if !is_run || file.status == Status::Added || roles::role(&file.path) == Role::Test {
            continue;
        }
        let content = repo::stat(Tree::Head, std::slice::from_ref(&file.path)).remove(0).map(|entry| entry.id);
        altered(&file.path, "The change alters this script, which judges it.")
            .key(content.unwrap_or_default())
            .report();
    }
}

/// As against the files that a shell line reads or tests.
fn files_run_as_programs(dir: &str, words: &[&str]) -> Vec<String> {
    let mut files = Vec::new();
    let mut expects_program = true;
    for word in words.iter().filter(|word| !word.is_empty()) {
        if expects_program || word.ends_with(".sh") {
            files.extend(paths::resolve(dir, word));
        }
        expects_program = other::INTERPRETERS.contains(word)
            || VALIDATING.iter().any(|language| language.interpreters().contains(word));
    }
    files
}

pub fn altered(path: &str, message: &str) -> Finding {
    Finding::new("COMMAND_CHANGED", Priority::High, path, message)
        .advice("Decide whether it still checks as much.")
        .for_a_person()
}
