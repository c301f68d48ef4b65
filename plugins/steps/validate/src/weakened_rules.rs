//! Whether the rules for one target of make or just check less than they did. It reads nothing itself.

use crate::recipes::{self, Rule};

/// The line that makes it check less, as in a diff. A further command or prerequisite checks no less.
pub fn evidence(old: &[Rule], new: &[Rule]) -> Option<String> {
    for rule in old {
        // Another source file among the prerequisites is everyday work.
        let keeps_head = |other: &Rule| words_of(rule.head).iter().all(|word| words_of(other.head).contains(word));
        if !new.iter().any(keeps_head) {
            return Some(format!("- {}", rule.head));
        }
        if let Some(lost) = rule.commands.iter().find(|line| !has_command(new, line)) {
            return Some(format!("- {}", lost.trim()));
        }
    }
    if old.is_empty() {
        return None;
    }
    let count_recipes = |rules: &[Rule]| rules.iter().filter(|rule| !rule.commands.is_empty()).count();
    for rule in new.iter().filter(|rule| !old.contains(rule)) {
        // Of two recipes for a target, only the later is run.
        let is_a_second_recipe = !rule.commands.is_empty() && count_recipes(new) > count_recipes(old).max(1);
        let has_new_conditions = old.iter().all(|older| older.conditions != rule.conditions);
        let has_new_variable = sets_a_variable(rule) && old.iter().all(|older| older.head != rule.head);
        if is_a_second_recipe || has_new_conditions || has_new_variable {
            return Some(format!("+ {}", rule.lines().join("\n+ ")));
        }
        let is_a_script = rule.commands.first().is_some_and(|first| first.trim().starts_with("#!"));
        let mut added = rule.commands.iter().filter(|line| !has_command(old, line));
        if let Some(line) = added.find(|line| is_a_script || bears_on_an_older_line(line, old, rule)) {
            return Some(format!("+ {}", line.trim()));
        }
    }
    None
}

/// What follows `#` is a comment, or help text.
fn words_of(head: &str) -> Vec<&str> {
    head.split('#').next().unwrap_or_default().split_whitespace().collect()
}

fn has_command(rules: &[Rule], line: &str) -> bool {
    rules.iter().flat_map(|rule| &rule.commands).any(|command| command.trim() == line.trim())
}

/// As in `test: export CI=`.
fn sets_a_variable(rule: &Rule) -> bool {
    words_of(rule.head).concat().split_once(':').is_some_and(|(_, rest)| rest.contains('='))
}

/// Each line has a shell of its own, unless a backslash joins it to another.
fn bears_on_an_older_line(line: &str, old: &[Rule], rule: &Rule) -> bool {
    let from_it_on = || rule.commands.iter().skip_while(|command| **command != line);
    let mut joined_to_it = from_it_on().zip(from_it_on().skip(1)).take_while(|(above, _)| above.ends_with('\\'));
    let above_it = rule.commands.iter().take_while(|command| **command != line).last();
    recipes::is_a_condition(line)
        || joined_to_it.any(|(_, below)| has_command(old, below))
        || above_it.is_some_and(|above| above.ends_with('\\') && has_command(old, above))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_may_gain_only_what_leaves_its_commands_as_they_ran() {
        let before = "test: a.c\n\trun\n\tone \\\n\t  two\n";
        for (after, is_weaker) in [
            ("# All of them\ntest: a.c b.c ## Use N=1 for one\n\tfirst\n\trun\n\tone \\\n\t  two\n\tlast", false),
            ("test: a.c\n\tnew \\\n\t  command\n\trun\n\tone \\\n\t  two\nifdef CI\nA = 1\nendif", false),
            ("[group('ci')]\ntest: a.c\n\trun\n\tone \\\n\t  two\ntest: more", false),
            ("test:\n\trun\n\tone \\\n\t  two", true),
            ("test: a.c\n\texit 0; \\\n\trun\n\tone \\\n\t  two", true),
            ("test: a.c\n\trun\n\tone \\\n\t  || true\n\t  two", true),
            ("test: a.c\n\t#!/bin/true\n\trun\n\tone \\\n\t  two", true),
            ("test: a.c\nifdef NEVER\n\trun\nendif\n\tone \\\n\t  two", true),
            ("ifdef NEVER\ntest: a.c\n\trun\n\tone \\\n\t  two\nendif\ntest:", true),
            ("[windows]\ntest: a.c\n\trun\n\tone \\\n\t  two\n[unix]\ntest:", true),
            ("test: a.c\n\trun\n\tone \\\n\t  two\ntest: export GOFLAGS=-run=NONE", true),
            ("test: a.c\n\trun\n\tone \\\n\t  two\ntest:\n\ttrue", true),
        ] {
            let found = evidence(&recipes::rules(before, "test"), &recipes::rules(after, "test"));
            assert_eq!(found.is_some(), is_weaker, "{after}");
        }
    }
}
