//! Reading a checker's output. The usual tools all say where an error is in one of a few ways.

use tidegate_analysis::roles::{self, Role};
use tidegate_sdk::process::Finished;
use tidegate_sdk::repo::{self, Tree};
use tidegate_text::paths;

use crate::Tool;

const MAX_DETAIL_LINES: usize = 8;
const OUTPUT_BYTES: usize = 4000;
const LESSER_LEVELS: [&str; 4] = ["warning", "note", "information", "help"];

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Problem {
    pub path: String,
    pub line: Option<u32>,
    pub message: String,
    pub details: Vec<String>,
    /// The output named no place, and `details` is that output.
    pub is_whole_output: bool,
}

pub struct Reading {
    /// Empty exactly when the command passed.
    pub problems: Vec<Problem>,
    /// False if the tool gave up, so that there may be errors which it never came to.
    pub is_complete: bool,
}

/// Where a line of output says that something is wrong.
struct Place {
    path: String,
    line: Option<u32>,
    message: String,
}

struct Reader<'a> {
    tree: Tree,
    dir: &'a str,
    root: String,
}

pub fn read(tool: Tool, finished: &Finished, tree: Tree, dir: &str) -> Reading {
    // gofmt lists the files that it would change, and exits with 0.
    if finished.succeeded() && (tool != Tool::Gofmt || finished.stdout.trim().is_empty()) {
        return Reading { problems: Vec::new(), is_complete: true };
    }
    let reader = Reader { tree, dir, root: format!("{}/", finished.root) };
    let lines: Vec<&str> = finished.stdout.lines().chain(finished.stderr.lines()).collect();
    let (warnings, mut problems): (Vec<Problem>, Vec<Problem>) = reader
        .placed(&lines)
        .into_iter()
        .partition(|it| LESSER_LEVELS.iter().any(|level| it.message.starts_with(level)));
    if tool == Tool::Gofmt || problems.is_empty() && tool.is_a_command() {
        problems.extend(reader.named_files(&lines, &problems, tool));
    }
    // The project allows no warnings, then.
    if problems.is_empty() && finished.exit_code == Some(1) {
        problems = warnings;
    }
    if problems.is_empty() {
        let details = finished.output_tails(OUTPUT_BYTES).iter().map(|tail| tail.replace(&reader.root, "")).collect();
        let message = format!("it {}.", finished.ending());
        let whole = Problem { path: dir.into(), line: None, message, details, is_whole_output: true };
        return Reading { problems: vec![whole], is_complete: false };
    }
    let is_about_code = problems.iter().any(|problem| roles::role(&problem.path) != Role::Config);
    let is_complete = is_about_code && tool.has_checked_all(finished, &problems);
    Reading { problems, is_complete }
}

impl Reader<'_> {
    fn file(&self, written: &str) -> Option<String> {
        let path = written.strip_prefix(&self.root).map(String::from).or_else(|| paths::resolve(self.dir, written))?;
        (!paths::extension(&path).is_empty() && repo::exists(self.tree, &path)).then_some(path)
    }

    fn placed(&self, lines: &[&str]) -> Vec<Problem> {
        let mut problems: Vec<Problem> = Vec::new();
        let (mut heading, mut previous, mut is_continued): (Option<String>, _, _) = (None, "", false);
        for written in lines {
            let line = written.trim().trim_start_matches("vet: ");
            // eslint names a file once, above its errors.
            let under_heading = || {
                let (number, rest) = split_number(line)?;
                Some(Place { path: heading.clone()?, line: Some(number), message: rest.into() })
            };
            if let Some(Place { path, line, message }) = self.place(line, previous).or_else(under_heading) {
                let message = message.replace(&self.root, "").split_whitespace().collect::<Vec<_>>().join(" ");
                problems.push(Problem { path, line, message, details: Vec::new(), is_whole_output: false });
                is_continued = true;
            } else if written.starts_with(char::is_whitespace) && is_continued {
                if let Some(last) = problems.last_mut()
                    && last.details.len() < MAX_DETAIL_LINES
                {
                    last.details.push(line.replace(&self.root, ""));
                }
            } else {
                (heading, is_continued) = (self.file(line), false);
            }
            previous = line;
        }
        problems
    }

    fn place(&self, line: &str, previous: &str) -> Option<Place> {
        // rustc and ruff put the message on the line before.
        if let Some(place) = line.strip_prefix("--> ") {
            let (path, number, _) = split_place(place)?;
            return Some(Place { path: self.file(path)?, line: Some(number), message: previous.into() });
        }
        // GitHub's form, which Biome and oxlint write: `::error file=a.js,line=1,title=rule::message`.
        if let Some((head, text)) = line.strip_prefix("::").and_then(|rest| rest.split_once("::")) {
            let (level, properties) = head.split_once(' ')?;
            let property = |name: &str| properties.split(',').find_map(|it| it.strip_prefix(name)?.strip_prefix('='));
            let level = if level == "notice" { "note" } else { level };
            let message = format!("{level} {}: {text}", property("title").unwrap_or_default());
            return Some(Place { path: self.file(property("file")?)?, line: property("line")?.parse().ok(), message });
        }
        // svelte-check's: `1590680326283 ERROR "a.svelte" 1:16 "message"`.
        if let Some((level, rest)) =
            line.split_once(" \"").and_then(|(head, rest)| Some((head.split_once(' ')?.1, rest)))
            && ["ERROR", "WARNING"].contains(&level)
        {
            let (path, rest) = rest.split_once("\" ")?;
            let (number, text) = split_number(rest)?;
            return Some(Place {
                path: self.file(path)?,
                line: Some(number),
                message: format!("{} {text}", level.to_lowercase()),
            });
        }
        let (path, number, rest) = split_place(line)?;
        Some(Place { path: self.file(path)?, line: Some(number), message: rest.into() })
    }

    /// A formatter names only the file, as in `[warn] src/a.js`.
    fn named_files(&self, lines: &[&str], known: &[Problem], tool: Tool) -> Vec<Problem> {
        let mut problems = Vec::new();
        // A package manager echoes the command, whose arguments are no errors.
        for line in lines.iter().filter(|line| !line.starts_with(['>', '$'])) {
            let Some(path) = line.split([' ', ':']).take(4).find_map(|word| self.file(word)) else { continue };
            if known.iter().all(|problem| problem.path != path) {
                let message = if tool == Tool::Gofmt {
                    "it is not formatted".into()
                } else {
                    line.replace(&self.root, "").trim().into()
                };
                problems.push(Problem { path, line: None, message, details: Vec::new(), is_whole_output: false });
            }
        }
        problems
    }
}

/// Reads `path:1:2: message`, `path:1 - message` and `path(1,2): message`.
fn split_place(line: &str) -> Option<(&str, u32, &str)> {
    line.match_indices([':', '(']).find_map(|(at, _)| {
        let (number, rest) = split_number(&line[at + 1..])?;
        Some((&line[..at], number, rest))
    })
}

fn split_number(text: &str) -> Option<(u32, &str)> {
    let (digits, rest) = text.split_at(text.find([':', ','])?);
    let rest = rest.trim_start_matches(|c: char| c.is_ascii_digit() || ":,)".contains(c));
    Some((digits.parse().ok()?, rest.trim_start_matches([' ', '-'])))
}
