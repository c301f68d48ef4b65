//! What only a test's source shows: that it asserts less, or is hidden by another test.

use tidegate_analysis::roles::{self, Role};
use tidegate_languages::{GUARDING, for_path};
use tidegate_sdk::repo::{ChangedFile, Status, Tree};
use tidegate_sdk::report::{Finding, Priority};

use crate::cases::{self, Case};
use crate::succession::{self, Succession};
use crate::{changed, weakened};

pub struct Reading {
    pub findings: Vec<Finding>,
    pub successions: Vec<Succession>,
}

/// `change_priority` is for a test that expects something else, and no less.
pub fn compare(files: &[ChangedFile], change_priority: Priority) -> Reading {
    let mut old_paths = Vec::new();
    let mut new_paths = Vec::new();
    for file in files {
        if file.status != Status::Added && roles::may_hold_tests(file.base_path()) {
            old_paths.push(file.base_path().to_string());
        }
        if file.status != Status::Deleted && roles::may_hold_tests(&file.path) {
            new_paths.push(file.path.clone());
        }
    }
    let before = cases::read(Tree::Base, &old_paths);
    let after = cases::read(Tree::Head, &new_paths);

    let mut findings = Vec::new();
    for case in &after.cases {
        if case.focused && !before.cases.iter().any(|old| old.focused && old.name == case.name) {
            findings.push(weakened_case(case, "is focused, which keeps the others from running"));
        }
        if is_newly_redefined(case, &before.cases, &after.cases) {
            findings.push(weakened_case(case, "is replaced by a second definition of its name"));
        }
    }
    for file in files {
        if before.unread.iter().any(|path| path == file.base_path()) && roles::role(&file.path) == Role::Test {
            findings.extend(judge_unread_file(file, change_priority));
        }
    }
    let successions = succession::follow(before.cases, after.cases);
    findings.extend(successions.iter().filter_map(|succession| judge(succession, change_priority)));
    Reading { findings, successions }
}

fn is_newly_redefined(case: &Case, before: &[Case], after: &[Case]) -> bool {
    for_path(GUARDING, &case.path).is_some_and(|language| language.redefinition_replaces())
        && after.iter().any(|other| other.has_same_full_name(case) && other.line > case.line)
        && before.iter().filter(|old| old.has_same_full_name(case)).count() == 1
}

fn judge_unread_file(file: &ChangedFile, change_priority: Priority) -> Option<Finding> {
    if file.status == Status::Deleted {
        return Some(weakened(&file.path, "This test file was deleted.".into()));
    }
    if file.hunks.iter().any(|hunk| hunk.old_lines > 0) {
        let message = "This test file, whose cases cannot be read, was altered.";
        return Some(changed(&file.path, change_priority, message.into()));
    }
    None
}

fn judge(succession: &Succession, change_priority: Priority) -> Option<Finding> {
    let old = &succession.old;
    if old.skipped {
        return None;
    }
    let Some(new) = &succession.new else {
        return Some(weakened_case(old, "was deleted").evidence(old.assertions.clone()));
    };
    if new.skipped {
        return Some(weakened_case(new, "is now skipped"));
    }
    if new.must_fail && !old.must_fail {
        return Some(weakened_case(new, "is now expected to fail"));
    }
    if new.escapes > old.escapes && new.assertions.len() <= old.assertions.len() {
        return Some(weakened_case(new, "can now end without its assertions"));
    }
    if succession.asserts_the_same {
        return None;
    }
    let finding = if new.checks_less_than(old) {
        weakened_case(new, "checks less than it did")
    } else {
        let message = format!("The test \"{}\" expects something else than it did.", new.name);
        changed(&new.path, change_priority, message).line(new.line).symbol(&new.name)
    };
    Some(finding.evidence([succession.shown_edit()]))
}

fn weakened_case(case: &Case, how: &str) -> Finding {
    weakened(&case.path, format!("The test \"{}\" {how}.", case.name)).line(case.line).symbol(&case.name)
}
