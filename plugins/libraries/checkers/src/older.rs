//! Whether an error was there when the agent's session began.

use tidegate_sdk::process::{self, Command};
use tidegate_sdk::repo::{self, ChangedFile, Status, Tree};
use tidegate_sdk::report;
use tidegate_text::words;

use crate::Tool;
use crate::lines::Check;
use crate::problems::{self, Problem};
use crate::projects::Project;

/// What ESLint, ruff and Biome call one.
const SYNTAX_ERRORS: [&str; 4] = ["parsing error", "invalid-syntax", "syntaxerror", "error parse:"];

pub enum Age {
    New,
    Older,
    Unknown,
}

pub struct Older {
    /// Those that have not been matched yet.
    problems: Vec<Problem>,
    /// Why the list may lack some, if it may.
    doubt: Option<String>,
    changed: Vec<ChangedFile>,
}

impl Older {
    pub fn of(tool: Tool, project: &Project, check: &Check) -> Self {
        let mut older = Self { problems: Vec::new(), doubt: None, changed: Vec::new() };
        if report::param("session").is_none() {
            return older;
        }
        older.changed = repo::changed_files();
        // A project that the agent made has no older errors. One that it only gave a checker may well have.
        if !project.dir.is_empty() && !repo::exists(Tree::Base, &project.dir) {
            return older;
        }
        match process::run(&Command { tree: Tree::Base, ..check.command() }) {
            Err(reason) => older.doubt = Some(reason),
            Ok(finished) if finished.timed_out => {
                older.doubt = Some("the session's start is still being checked".into())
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
        SYNTAX_ERRORS.iter().any(|words| message.contains(words))
            && self.changed.iter().any(|it| it.path == problem.path)
    }

    /// An error is the same wherever edits around it have moved it.
    pub fn age_of(&mut self, problem: &Problem) -> Age {
        let file = self.changed.iter().find(|file| file.path == problem.path);
        let old_path = file.map_or(problem.path.as_str(), ChangedFile::base_path);
        let is_same = |old: &Problem| {
            old.path == old_path
                && without_numbers(&old.message) == without_numbers(&problem.message)
                && file.is_none_or(|file| can_be_the_same_line(file, old.line, problem.line))
        };
        if !problem.is_whole_output
            && let Some(at) = self.problems.iter().position(is_same)
        {
            self.problems.remove(at);
            return Age::Older;
        }
        if self.doubt.is_none() {
            return Age::New;
        }
        // With nothing to compare, only what the agent wrote itself is sure to be its own.
        let is_own = match (file, problem.line) {
            (Some(file), Some(line)) => file.adds_line(line),
            (Some(file), None) => file.status == Status::Added,
            (None, _) => {
                let is_named = |file: &ChangedFile| problem.details.iter().any(|text| text.contains(&file.path));
                problem.is_whole_output
                    && self.changed.iter().any(|file| file.status == Status::Added && is_named(file))
            }
        };
        if is_own { Age::New } else { Age::Unknown }
    }
}

/// A message may name another line, which edits move. A rule's code, such as `E501`, is kept.
fn without_numbers(message: &str) -> Vec<&str> {
    let is_number = |piece: &&str| piece.bytes().all(|byte| byte.is_ascii_digit());
    message.split([' ', ':', ',', '(', ')', '.']).filter(|piece| !is_number(piece)).collect()
}

/// A line that the agent wrote has an older error only if it took that line's place, or is that line moved.
fn can_be_the_same_line(file: &ChangedFile, old: Option<u32>, new: Option<u32>) -> bool {
    let (Some(old), Some(new)) = (old, new.filter(|line| file.adds_line(*line))) else { return true };
    let text = |tree: Tree, path: &str, line: u32| {
        words::lines(&repo::text(tree, path).unwrap_or_default(), line, line).trim().to_string()
    };
    file.hunks.iter().any(|hunk| hunk.old_range().contains(&old) && hunk.new_range().contains(&new))
        || text(Tree::Base, file.base_path(), old) == text(Tree::Head, &file.path, new)
}
