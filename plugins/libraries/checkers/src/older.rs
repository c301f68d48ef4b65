//! Whether an error was there when the agent's session began.

use tidegate_language::checking::Project;
use tidegate_sdk::repo::{self, ChangedFile, Status, Tree};
use tidegate_sdk::report;
use tidegate_text::words;

use crate::Tool;
use crate::lines::Check;
use crate::problems::{self, Problem, output_forms};

pub enum Age {
    New,
    Older,
    Unknown,
}

/// The errors of the tree that the session began with. Outside a session there are none, so every error is new.
#[derive(Default)]
pub struct Older {
    /// Those that have not been matched yet.
    problems: Vec<Problem>,
    /// Why the list may lack some, if it may.
    doubt: Option<String>,
    changed: Vec<ChangedFile>,
}

impl Older {
    pub fn of(tool: Tool, project: &Project, check: &Check) -> Self {
        let mut older = Self::default();
        if report::param("session").is_none() {
            return older;
        }
        older.changed = repo::changed_files();
        // A project that the agent made has no older errors. One that it only gave a checker may well have.
        if !project.dir.is_empty() && !repo::exists(Tree::Base, &project.dir) {
            return older;
        }
        match check.run(Tree::Base) {
            Err(reason) => older.doubt = Some(reason),
            Ok(finished) if finished.timed_out => {
                older.doubt = Some("the session's start is still being checked".into());
            }
            Ok(finished) => {
                let reading = problems::read(tool, &finished, Tree::Base, &check.dir);
                older.problems = reading.problems;
                if !reading.is_complete {
                    older.doubt = Some("it could not check all of the tree that the session began with".into());
                }
            }
        }
        older
    }

    pub fn doubt(&self) -> &str {
        self.doubt.as_deref().unwrap_or_default()
    }

    /// Whether the agent edited a file that the checker cannot parse, and so reads no further.
    pub fn hides_edits(&self, problem: &Problem) -> bool {
        let message = problem.message.to_lowercase();
        let is_unparsed = output_forms().flat_map(|forms| forms.unparsed_file_marks).any(|mark| message.contains(mark));
        is_unparsed && self.changed_file(problem).is_some()
    }

    /// Each older error excuses only one of today's.
    pub fn age_of(&mut self, problem: &Problem) -> Age {
        let file = self.changed_file(problem);
        if !problem.is_whole_output
            && let Some(at) = self.problems.iter().position(|old| is_same_error(old, problem, file))
        {
            self.problems.remove(at);
            return Age::Older;
        }
        // With a list that may lack some, only what the agent wrote itself is sure to be its own.
        if self.doubt.is_none() || self.is_in_agents_work(problem) { Age::New } else { Age::Unknown }
    }

    fn changed_file(&self, problem: &Problem) -> Option<&ChangedFile> {
        self.changed.iter().find(|file| file.path == problem.path)
    }

    fn is_in_agents_work(&self, problem: &Problem) -> bool {
        if let Some(file) = self.changed_file(problem) {
            return match problem.line {
                Some(line) => file.adds_line(line),
                None => file.status == Status::Added,
            };
        }
        let is_named = |file: &ChangedFile| problem.details.iter().any(|text| text.contains(&file.path));
        problem.is_whole_output && self.changed.iter().any(|file| file.status == Status::Added && is_named(file))
    }
}

/// An error is the same wherever edits around it have moved it. `edit` is the change to the newer one's file.
fn is_same_error(old: &Problem, new: &Problem, edit: Option<&ChangedFile>) -> bool {
    let old_path = edit.map_or(new.path.as_str(), ChangedFile::base_path);
    old.path == old_path
        && without_numbers(&old.message) == without_numbers(&new.message)
        && edit.is_none_or(|edit| can_be_the_same_line(edit, old.line, new.line))
        && (without_places(&old.message) == without_places(&new.message) || is_a_measure_of_the_same(old, new, edit))
}

/// Its words, less each number that follows the word "line" or a colon.
fn without_places(message: &str) -> Vec<&str> {
    let mut kept: Vec<&str> = Vec::new();
    for piece in message.split_inclusive([' ', ':', ',', '(', ')', '.']) {
        let is_number = piece.starts_with(|c: char| c.is_ascii_digit());
        let follows_a_place =
            kept.last().is_some_and(|last| last.ends_with(':') || matches!(*last, "line " | "lines "));
        if !(is_number && follows_a_place) {
            kept.push(piece);
        }
    }
    kept
}

/// A length or a complexity that was over its limit changes with each edit to its own file, and is still the older
/// error. A number that changes in a file which the agent left alone, such as a count of arguments, is the agent's doing.
fn is_a_measure_of_the_same(old: &Problem, new: &Problem, edit: Option<&ChangedFile>) -> bool {
    let Some(edit) = edit else { return false };
    let (Some(old_line), Some(new_line)) = (old.line, new.line) else { return true };
    edit.adds_line(new_line) || old_line == new_line || old_line == edit.base_line(new_line)
}

/// A message may name another line, which edits move. A rule's code, such as `E501`, is kept.
pub fn without_numbers(message: &str) -> Vec<&str> {
    let is_number = |piece: &str| piece.bytes().all(|byte| byte.is_ascii_digit());
    message.split([' ', ':', ',', '(', ')', '.']).filter(|piece| !is_number(piece)).collect()
}

/// A line that the agent wrote has an older error only if it took that line's place, or is that line moved.
fn can_be_the_same_line(edit: &ChangedFile, old: Option<u32>, new: Option<u32>) -> bool {
    let (Some(old), Some(new)) = (old, new) else { return true };
    if !edit.adds_line(new) {
        return true;
    }
    let took_its_place =
        edit.hunks.iter().any(|hunk| hunk.old_range().contains(&old) && hunk.new_range().contains(&new));
    took_its_place || trimmed_line(Tree::Base, edit.base_path(), old) == trimmed_line(Tree::Head, &edit.path, new)
}

fn trimmed_line(tree: Tree, path: &str, line: u32) -> String {
    words::lines(&repo::text(tree, path).unwrap_or_default(), line, line).trim().into()
}
