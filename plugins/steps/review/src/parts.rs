//! Divides the changed files among as many reviews as it takes to show each one's diff whole.

use tidegate_analysis::roles::{self, Role};
use tidegate_sdk::agent::{self, Prompt};
use tidegate_sdk::repo::{self, ChangedFile, Status};
use tidegate_text::paths;

use crate::ROLE;

/// More would use up a run's calls, and leave none for the mending.
const MAX_PARTS: usize = 10;
const DATA_EXTENSIONS: &[&str] = &["json", "jsonl", "csv", "tsv", "snap", "svg", "po", "txt", "xml", "map"];

/// The files of each review, of which there is at least one. An error says why the change cannot be shown.
pub fn of_change() -> Result<Vec<Vec<String>>, String> {
    let mut files = repo::changed_files();
    files.sort_by_key(|file| file.hunks.iter().map(|hunk| hunk.old_lines + hunk.new_lines).sum::<u32>());
    let others: Vec<String> = files.extract_if(.., |file| !must_be_shown(file)).map(|file| file.path).collect();
    let mut waiting: Vec<String> = files.into_iter().map(|file| file.path).collect();

    let mut parts = Vec::new();
    while !waiting.is_empty() {
        if parts.len() == MAX_PARTS {
            return Err(format!("the change is too long for {MAX_PARTS} reviews"));
        }
        let left_out = files_left_out(&waiting);
        if left_out.first() == waiting.first() {
            return Err(format!("the change to {} is too long for a review", waiting[0]));
        }
        let mut shown = std::mem::replace(&mut waiting, left_out);
        shown.retain(|path| !waiting.contains(path));
        parts.push(shown);
    }
    // The first review gets as many of these as it has room for, and the names of the rest.
    match parts.first_mut() {
        Some(first) => first.extend(others),
        None => parts.push(others),
    }
    Ok(parts)
}

fn files_left_out(paths: &[String]) -> Vec<String> {
    agent::files_left_out(&Prompt {
        role: ROLE.into(),
        name: String::new(),
        template: String::new(),
        values: String::new(),
        diff_paths: paths.into(),
        scope: Vec::new(),
    })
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
