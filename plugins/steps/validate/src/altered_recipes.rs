//! Changes to the rules and variables that `make TARGET` or `just TARGET` leads to.

use tidegate_sdk::repo::{self, Tree};
use tidegate_text::paths;

use crate::altered::altered;
use crate::recipes::{self, Assignment, Rule, targets_of};
use crate::weakened_rules;

/// They decide how every command is run.
const STEERING_VARIABLES: [&str; 4] = ["SHELL", ".SHELLFLAGS", "MAKEFLAGS", "shell"];
/// These targets make a failed command count for nothing.
const STEERING_TARGETS: [&str; 2] = [".IGNORE", ".ONESHELL"];

/// A Makefile or a justfile, on both sides of the change.
struct Recipes {
    file: String,
    before: String,
    after: String,
    is_make: bool,
}

pub fn report(dir: &str, words: &[&str]) {
    for tool in recipes::TOOLS.iter().filter(|tool| words.contains(&tool.program)) {
        let Some(older_file) = tool.file_in(Tree::Base, dir) else { continue };
        let before = recipes::text(Tree::Base, &older_file).unwrap_or_default();
        let file = tool.file_in(Tree::Head, dir).unwrap_or(older_file.clone());
        let after = recipes::text(Tree::Head, &file).unwrap_or_default();
        if file != older_file && repo::exists(Tree::Head, &older_file) {
            altered(&file, &format!("This file takes the place of {older_file}, whose rules judge the change."))
                .key(after)
                .report();
            continue;
        }
        let recipes = Recipes { file, before, after, is_make: tool.program == "make" };
        let commands = recipes.report_rules(words);
        if !commands.is_empty() {
            recipes.report_variables(&commands);
            recipes.report_steering_targets();
        }
    }
}

impl Recipes {
    /// Gives the older commands of the rules that were reached.
    fn report_rules<'a>(&'a self, words: &[&'a str]) -> Vec<&'a str> {
        let mut commands = Vec::new();
        // Any word may be a target.
        for target in recipes::reached_targets(&self.before, words) {
            let old = recipes::rules(&self.before, target);
            commands.extend(old.iter().flat_map(|rule| &rule.commands));
            let new = recipes::rules(&self.after, target);
            if let Some(evidence) = weakened_rules::evidence(&old, &new).or_else(|| self.skips(target, &old)) {
                let new_lines = new.iter().flat_map(recipes::Rule::lines);
                altered(&self.file, &format!("The change alters the rule `{target}`, which judges it."))
                    .symbol(target)
                    .key(Vec::from_iter(new_lines).join("\n"))
                    .evidence([evidence])
                    .report();
            }
        }
        commands
    }

    /// make runs no rule for a target that is there as a file, unless it is marked as phony.
    fn skips(&self, target: &str, old: &[Rule]) -> Option<String> {
        if !self.is_make || old.iter().all(|rule| rule.commands.is_empty()) {
            return None;
        }
        let path = paths::resolve(paths::folder(&self.file), target)?;
        let is_skipped = |tree: Tree, text: &str| {
            let is_phony = recipes::rules(text, ".PHONY").iter().any(|rule| targets_of(rule).contains(&target));
            !is_phony && repo::exists(tree, &path)
        };
        if is_skipped(Tree::Head, &self.after) && !is_skipped(Tree::Base, &self.before) {
            return Some(format!("{path} exists and is not in .PHONY, so make takes it for done."));
        }
        None
    }

    fn report_steering_targets(&self) {
        for target in STEERING_TARGETS {
            let old = recipes::rules(&self.before, target);
            if let Some(added) = recipes::rules(&self.after, target).iter().find(|rule| !old.contains(rule)) {
                altered(&self.file, &format!("The change adds `{target}`, with which a failed command may not count."))
                    .symbol(target)
                    .key(added.head)
                    .evidence([format!("+ {}", added.head)])
                    .report();
            }
        }
    }

    fn report_variables(&self, commands: &[&str]) {
        let before = recipes::assignments(&self.before);
        let after = recipes::assignments(&self.after);
        let mut names = STEERING_VARIABLES.to_vec();
        names.extend(before.iter().chain(&after).filter(|it| it.is_exported).map(|it| it.name.as_str()));
        names.extend(commands.iter().flat_map(|command| variables_in(command)));
        let mut seen = Vec::new();
        while let Some(name) = names.pop() {
            if seen.contains(&name) {
                continue;
            }
            seen.push(name);
            let old = words_of(&before, name);
            let new = words_of(&after, name);
            // A justfile's values name other variables without a mark.
            names.extend(old.iter().flat_map(|word| names_in(word)));
            let replaces_more = count_replacing(&after, name) > count_replacing(&before, name).max(1);
            if replaces_more || !is_everyday_change(&with_new_names(&old, &new, &self.file), &new) {
                altered(&self.file, &format!("The change alters the variable `{name}` of the rules that judge it."))
                    .symbol(name)
                    .key(new.join(" "))
                    .evidence([format!("- {}\n+ {}", old.join(" "), new.join(" "))])
                    .report();
            }
        }
    }
}

/// The names in make's `$(NAME)` and `${NAME}`, and in just's `{{ name }}`.
fn variables_in(command: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for mark in ["$(", "${", "{{"] {
        for rest in command.split(mark).skip(1) {
            names.extend(names_in(rest.split([')', '}']).next().unwrap_or_default()));
        }
    }
    names
}

fn names_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !recipes::is_part_of_a_name(c)).filter(|name| !name.is_empty())
}

/// Those of all the values that a variable is given.
fn words_of<'a>(assignments: &'a [Assignment], name: &str) -> Vec<&'a str> {
    assignments.iter().filter(|it| it.name == name).flat_map(|it| it.value.split_whitespace()).collect()
}

/// How many of a variable's assignments throw away its value so far. A first one has none to throw away.
fn count_replacing(assignments: &[Assignment], name: &str) -> usize {
    let own = assignments.iter().filter(|it| it.name == name);
    own.enumerate().filter(|(index, it)| *index == 0 || !it.keeps_older_value).count()
}

/// A file that the change renames goes by its new name.
fn with_new_names<'a>(old: &[&'a str], new: &[&'a str], recipes_file: &str) -> Vec<&'a str> {
    let dir = paths::folder(recipes_file);
    let changed = repo::changed_files();
    let new_name = |word: &str| {
        let path = paths::resolve(dir, word)?;
        let renamed = changed.iter().find(|file| file.old_path.as_ref() == Some(&path))?;
        new.iter().copied().find(|other| paths::resolve(dir, other).as_ref() == Some(&renamed.path))
    };
    old.iter().map(|word| new_name(word).unwrap_or(word)).collect()
}

/// Whether it changed only by a version, or by a further file in a list.
fn is_everyday_change(old: &[&str], new: &[&str]) -> bool {
    let is_like_an_older_file = |word: &str| {
        let Some((_, extension)) = word.rsplit_once('.') else { return false };
        !word.starts_with('-') && old.iter().any(|older| older.rsplit_once('.').is_some_and(|(_, it)| it == extension))
    };
    let mut before = old.to_vec();
    before.retain(|word| !is_version(word));
    let mut after = new.to_vec();
    after.retain(|word| !is_version(word) && (old.contains(word) || !is_like_an_older_file(word)));
    // Each word counts as often as it stands, since a second value may be made of the first one's words.
    before.sort_unstable();
    after.sort_unstable();
    before == after
}

/// It has three numbers, since one or two may be a threshold.
fn is_version(word: &str) -> bool {
    let numbers: Vec<&str> = word.trim_matches(['"', '\'', 'v']).split('.').collect();
    numbers.len() == 3 && numbers.iter().all(|number| number.parse::<u32>().is_ok())
}
