//! The rules of a Makefile, and the recipes of a justfile.

use std::str::Lines;

use tidegate_sdk::repo::{self, Tree};
use tidegate_text::paths;

const CALLS_OF_A_RULE: [&str; 4] = ["$(MAKE)", "${MAKE}", "make", "just"];

pub struct Tool {
    pub program: &'static str,
    /// In the order that it looks for them.
    pub files: &'static [&'static str],
}

pub const TOOLS: &[Tool] = &[
    Tool { program: "make", files: &["GNUmakefile", "makefile", "Makefile"] },
    Tool { program: "just", files: &["justfile", "Justfile", ".justfile"] },
];
const INCLUDE_WORDS: &[&str] = &["include", "-include", "sinclude", "import", "import?"];
const CONDITION_WORDS: &[&str] = &["ifdef", "ifndef", "ifeq", "ifneq", "else", "endif"];
const DESCRIBING_ATTRIBUTES: &[&str] = &["[doc", "[group", "[private]"];

impl Tool {
    /// The one that it would read in a folder.
    pub fn file_in(&self, tree: Tree, dir: &str) -> Option<String> {
        self.files.iter().map(|name| paths::join(dir, name)).find(|file| repo::exists(tree, file))
    }
}

/// With the files that it includes by name or by a glob, and those that they include.
pub fn text(tree: Tree, file: &str) -> Option<String> {
    let mut text = repo::text(tree, file)?;
    let mut seen = vec![file.to_string()];
    loop {
        let globs = included_globs(&text, paths::folder(file));
        let mut files = if globs.is_empty() { Vec::new() } else { repo::files(tree, &globs) };
        files.retain(|path| !seen.contains(path));
        if files.is_empty() {
            return Some(text);
        }
        for included in repo::read(tree, &files).into_iter().flatten() {
            text += &format!("\n{included}");
        }
        seen.extend(files);
    }
}

fn included_globs(text: &str, dir: &str) -> Vec<String> {
    let mut globs = Vec::new();
    for line in text.lines() {
        let mut words = line.split_whitespace();
        if !words.next().is_some_and(|first| INCLUDE_WORDS.contains(&first)) {
            continue;
        }
        for word in words {
            let name = word.trim_matches(['\'', '"']);
            let is_computed = name.contains(['$', '(', ')', '[', '{']);
            if !is_computed {
                globs.extend(paths::resolve(&paths::as_glob(dir), name));
            }
        }
    }
    globs
}

/// A line that names a target, with what belongs to it.
#[derive(PartialEq)]
pub struct Rule<'a> {
    /// What decides whether it counts: make's conditions around it, and just's attributes above it.
    pub conditions: Vec<&'a str>,
    pub head: &'a str,
    /// The indented lines under it, and any conditions among those.
    pub commands: Vec<&'a str>,
}

impl<'a> Rule<'a> {
    pub fn lines(&self) -> Vec<&'a str> {
        [&self.conditions[..], &[self.head], &self.commands].concat()
    }
}

pub fn rules<'a>(text: &'a str, target: &str) -> Vec<Rule<'a>> {
    let mut rules = Vec::new();
    let lines: Vec<&str> = text.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#')).collect();
    let mut around = Conditions::default();
    for (index, &head) in lines.iter().enumerate() {
        around.read(head);
        if !names(head, target) {
            continue;
        }
        let mut conditions = around.lines();
        let attributes = lines[..index].iter().rev().take_while(|line| line.starts_with('['));
        conditions.extend(attributes.filter(|line| !DESCRIBING_ATTRIBUTES.iter().any(|start| line.starts_with(start))));

        let is_indented = |line: &str| line.starts_with(char::is_whitespace);
        let below = lines[index + 1..].iter().take_while(|line| is_indented(line) || is_a_condition(line));
        let mut commands: Vec<&str> = below.copied().collect();
        commands.truncate(commands.iter().rposition(|line| is_indented(line)).map_or(0, |last| last + 1));
        rules.push(Rule { conditions, head, commands });
    }
    rules
}

/// Some targets, and all that their rules need or call.
pub fn reached_targets<'a>(text: &'a str, first: &[&'a str]) -> Vec<&'a str> {
    let mut targets = first.to_vec();
    let mut next = 0;
    while let Some(&target) = targets.get(next) {
        next += 1;
        for other in rules(text, target).iter().flat_map(targets_of) {
            if !targets.contains(&other) {
                targets.push(other);
            }
        }
    }
    targets
}

/// Its prerequisites, and the words of its lines that call another rule.
pub fn targets_of<'a>(rule: &Rule<'a>) -> Vec<&'a str> {
    let after_target = rule.head.split_once(':').map_or("", |(_, rest)| rest);
    let prerequisites = after_target.split('#').next().unwrap_or_default();
    let mut targets: Vec<&str> = prerequisites.split_whitespace().collect();
    for command in &rule.commands {
        let words = command.split_whitespace();
        targets.extend(words.skip_while(|word| !CALLS_OF_A_RULE.contains(&word.trim_start_matches(['@', '+']))));
    }
    targets
}

/// Whether a command does nothing but call other rules of the same text.
pub fn only_calls_rules(text: &str, command: &str) -> bool {
    let words: Vec<&str> = command.split_whitespace().collect();
    let [program, targets @ ..] = &words[..] else { return false };
    CALLS_OF_A_RULE.contains(program) && targets.iter().all(|target| !rules(text, target).is_empty())
}

pub fn is_a_condition(line: &str) -> bool {
    !line.starts_with('\t') && CONDITION_WORDS.contains(&first_word(line))
}

fn first_word(line: &str) -> &str {
    line.trim_start().split([' ', '(']).next().unwrap_or_default()
}

/// For each `if` of make that is open at some line, that `if` and each `else` since.
#[derive(Default)]
struct Conditions<'a>(Vec<Vec<&'a str>>);

impl<'a> Conditions<'a> {
    fn read(&mut self, line: &'a str) {
        if !is_a_condition(line) {
            return;
        }
        match (first_word(line), self.0.last_mut()) {
            ("endif", _) => drop(self.0.pop()),
            ("else", Some(innermost)) => innermost.push(line.trim()),
            _ => self.0.push(vec![line.trim()]),
        }
    }

    fn lines(&self) -> Vec<&'a str> {
        self.0.concat()
    }
}

/// A line that gives a variable a value, or adds to it.
pub struct Assignment {
    pub name: String,
    /// After the conditions that it stands under.
    pub value: String,
    /// It adds to the value so far, or counts only where there is none.
    pub keeps_older_value: bool,
    /// Every command gets it.
    pub is_exported: bool,
}

pub fn assignments(text: &str) -> Vec<Assignment> {
    let mut assignments = Vec::new();
    let joined = text.replace("\\\r\n", " ").replace("\\\n", " ");
    let mut lines = joined.lines();
    let mut around = Conditions::default();
    while let Some(line) = lines.next() {
        around.read(line);
        let line = as_one_line(line, &mut lines);
        let Some((left, value)) = line.split_once('=') else { continue };
        let words: Vec<&str> = left.trim_end_matches([':', '?', '+', '!']).split_whitespace().collect();
        let ([name] | ["export" | "override" | "set", name]) = words[..] else { continue };
        if !line.starts_with('\t') && name.chars().all(is_part_of_a_name) {
            let value = value.split('#').next().unwrap_or_default().trim();
            let value = [around.lines(), vec![value]].concat().join(" ");
            let keeps_older_value = left.ends_with(['+', '?']);
            let is_exported = words[0] == "export";
            assignments.push(Assignment { name: name.into(), value, keeps_older_value, is_exported });
        }
    }
    assignments
}

/// Turns a `define` block, which it takes from `rest`, and an `undefine` into plain assignments.
fn as_one_line(line: &str, rest: &mut Lines) -> String {
    let words: Vec<&str> = line.split_whitespace().collect();
    match words[..] {
        ["undefine", name] | ["override", "undefine", name] => format!("{name} ="),
        ["define", ..] | ["export" | "override", "define", ..] if !line.starts_with('\t') => {
            let head = line.replacen("define", "", 1);
            let body: Vec<&str> = rest.take_while(|line| !line.trim_start().starts_with("endef")).collect();
            let without_comments: Vec<&str> = body.iter().filter_map(|line| line.split('#').next()).collect();
            format!("{}{} {}", head.trim(), if head.contains('=') { "" } else { " =" }, without_comments.join(" "))
        }
        _ => line.into(),
    }
}

pub fn is_part_of_a_name(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '-' | '.')
}

fn names(line: &str, target: &str) -> bool {
    let Some((head, rest)) = line.split_once(':') else { return false };
    if line.starts_with(char::is_whitespace) || rest.starts_with('=') || head.contains('#') {
        return false;
    }
    let words: Vec<&str> = head.split_whitespace().map(|word| word.trim_start_matches('@')).collect();
    match words[..] {
        [_, "=" | "?=" | "+=" | "!=", ..] => false,
        // What follows a recipe's name are its parameters, which may have defaults.
        [name, ..] if head.contains('=') => name == target,
        _ => words.contains(&target),
    }
}

#[cfg(test)]
mod tests {
    use super::names;

    #[test]
    fn a_rule_is_told_from_a_variable() {
        for line in ["test:", "check test: build", "@test *args=\"\":", "test target='a:b':"] {
            assert!(names(line, "test"), "{line}");
        }
        for line in ["test := a", "test = a:b", "test=a:b", ".PHONY: test", "# test: old", "\ttest: a"] {
            assert!(!names(line, "test"), "{line}");
        }
    }
}
