//! CHANGELOG_NEEDED: a fix or a feature with no entry, where the project writes one by hand for such changes.

use tidegate_analysis::change::{Change, Effect, File};
use tidegate_analysis::kinds::CHANGELOG_NEEDED;
use tidegate_analysis::message::{Intent, Message};
use tidegate_analysis::{history, roles};
use tidegate_sdk::repo::{self, Commit, Tree};
use tidegate_sdk::report::{Finding, Priority};
use tidegate_text::paths;

const MAX_FILES: usize = 10;
/// Fewer earlier changes show no habit.
const MIN_COMMITS: usize = 4;

pub fn find(change: &Change) -> Option<Finding> {
    if change.files.iter().any(|file| roles::is_change_note(file.path())) {
        return None;
    }
    let is_for_users = |file: &&File| {
        file.changes_behaviour()
            && file.parsed_messages().any(|message| is_notable(&message))
            && file.effect() == Effect::Logic
    };
    let files: Vec<&File> = change.files.iter().filter(is_for_users).take(MAX_FILES).collect();
    let first = files.first()?;
    let earlier = history::earlier_commits(&files, is_notable);
    let notes: Vec<&String> = earlier.iter().filter_map(note_in).collect();
    if notes.len() < MIN_COMMITS || notes.len() * 4 < earlier.len() * 3 {
        return None;
    }
    let evidence =
        format!("{} of the last {} fixes and features in these files came with one.", notes.len(), earlier.len());
    let finding =
        Finding::new(CHANGELOG_NEEDED, Priority::Medium, first.path(), "This change has no entry in the changelog.");
    let finding = finding.line(first.first_line(None)).confidence(75).evidence([evidence]);
    let usual = notes.iter().max_by_key(|note| notes.iter().filter(|other| other == note).count())?;
    let is_one_file = notes.iter().filter(|note| *note == usual).count() > 1;
    if !is_one_file {
        return Some(finding.advice(format!("Add a file for it in {}.", paths::folder(usual))));
    }
    if repo::exists(Tree::Head, usual) {
        Some(finding.advice(format!("Add one to {usual}.")).suggest(*usual))
    } else {
        None
    }
}

fn is_notable(message: &Message) -> bool {
    message.states_a_fix() || message.declared == Some(Intent::Feature)
}

fn note_in(commit: &Commit) -> Option<&String> {
    commit.paths.iter().find(|path| roles::is_change_note(path))
}
