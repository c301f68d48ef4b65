//! Divides the change among as many reviews as it takes to show all of its code.

use tidegate_analysis::roles::{self, Role};
use tidegate_sdk::agent;
use tidegate_sdk::repo::{self, ChangedFile, Status};
use tidegate_text::paths;

/// More would use up a run's calls, and leave none for the mending.
pub const MAX_PARTS: u32 = 10;
const MAX_NAMED_FILES: usize = 100;
const DATA_EXTENSIONS: &[&str] = &["json", "jsonl", "csv", "tsv", "snap", "svg", "po", "txt", "xml", "map"];

/// What one call is to review.
pub enum Part {
    /// All the changed files. Those that need not be shown come last, and are left out if there is no room.
    Whole(Vec<String>),
    Piece(String),
}

/// None if it would take more than [`MAX_PARTS`].
pub fn of_change() -> Option<Vec<Part>> {
    let mut files = repo::changed_files();
    files.sort_by_key(|file| file.hunks.iter().map(|hunk| hunk.old_lines + hunk.new_lines).sum::<u32>());
    let others: Vec<String> = files.extract_if(.., |file| !must_be_shown(file)).map(|file| file.path).collect();
    let to_show: Vec<String> = files.into_iter().map(|file| file.path).collect();

    let diffs = agent::diff_parts(&to_show, MAX_PARTS);
    if diffs.len() > MAX_PARTS as usize {
        return None;
    }
    if diffs.len() <= 1 {
        return Some(vec![Part::Whole([to_show, others].concat())]);
    }
    Some(diffs.into_iter().map(Part::Piece).collect())
}

/// A line for each changed file that no piece has. Deleted files come first, since the reviewer cannot find those.
pub fn not_in_pieces() -> Vec<String> {
    let mut files = repo::changed_files();
    files.retain(|file| !must_be_shown(file));
    files.sort_by_key(|file| (file.status != Status::Deleted, roles::role(&file.path) != Role::Source));
    let mut lines = Vec::new();
    for file in files.iter().take(MAX_NAMED_FILES) {
        let status = if file.status == Status::Deleted { " (deleted)" } else { "" };
        lines.push(format!("{:.100}{status}", file.path));
    }
    if files.len() > MAX_NAMED_FILES {
        lines.push(format!("{} more files", files.len() - MAX_NAMED_FILES));
    }
    lines
}

/// Nobody reads line by line what is deleted, what a program writes, or data.
fn must_be_shown(file: &ChangedFile) -> bool {
    if file.status == Status::Deleted {
        return false;
    }
    match roles::role(&file.path) {
        Role::Lock | Role::Foreign => false,
        Role::Asset | Role::TestSupport => !DATA_EXTENSIONS.contains(&paths::extension(&file.path)),
        Role::Source | Role::Test | Role::Doc | Role::Example | Role::Config | Role::Tooling => true,
    }
}
