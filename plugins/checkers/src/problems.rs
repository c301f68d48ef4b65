//! Reading a checker's output. The usual tools all say where an error is in one of a few ways.

use serde::{Deserialize, Serialize};
use tidegate_analysis::paths;
use tidegate_sdk::process::Finished;
use tidegate_sdk::repo::{self, Tree};

const MAX_DETAIL_LINES: usize = 8;
const OUTPUT_BYTES: usize = 4000;

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Problem {
    pub path: String,
    /// None where the output named no place, and `details` is the output.
    pub line: Option<u32>,
    pub message: String,
    pub details: Vec<String>,
}

impl Problem {
    /// The same error, wherever edits around it have moved it.
    pub fn is_like(&self, other: &Self) -> bool {
        (&self.path, &self.message) == (&other.path, &other.message)
            && (self.line.is_some() || self.details == other.details)
    }
}

/// Empty exactly when the command passed.
pub fn read(finished: &Finished, tree: Tree, dir: &str) -> Vec<Problem> {
    if finished.succeeded() {
        return Vec::new();
    }
    let root = format!("{}/", finished.root);
    let file = |written: &str| {
        let path = written.strip_prefix(&root).map(String::from).or_else(|| paths::resolve(dir, written));
        path.filter(|path| !paths::extension(path).is_empty() && repo::exists(tree, path))
    };
    let mut problems: Vec<Problem> = Vec::new();
    let (mut heading, mut previous, mut is_continued) = (None, "", false);
    for written in finished.stdout.lines().chain(finished.stderr.lines()) {
        let line = written.trim().trim_start_matches("vet: ");
        let located = match line.strip_prefix("--> ") {
            // rustc puts the message on the line before.
            Some(place) => split_place(place).and_then(|(path, number, _)| Some((file(path)?, number, previous))),
            None => split_place(line).and_then(|(path, number, rest)| Some((file(path)?, number, rest))),
        };
        // eslint names a file once, above its errors.
        let located = located
            .or_else(|| split_number(line).zip(heading.clone()).map(|((number, rest), path)| (path, number, rest)));
        match located {
            Some((path, number, message)) => {
                is_continued = !["warning", "note", "information", "help"].iter().any(|it| message.starts_with(it));
                let message = message.replace(&root, "").split_whitespace().collect::<Vec<_>>().join(" ");
                problems.extend(is_continued.then(|| Problem {
                    path,
                    line: Some(number),
                    message,
                    details: Vec::new(),
                }));
            }
            None if written.starts_with(char::is_whitespace) && is_continued => {
                let details = problems.last_mut().map(|it| &mut it.details).filter(|it| it.len() < MAX_DETAIL_LINES);
                details.into_iter().for_each(|details| details.push(line.replace(&root, "")));
            }
            None => (heading, is_continued) = (file(line), false),
        }
        previous = line;
    }
    let details = finished.output_tails(OUTPUT_BYTES).iter().map(|tail| tail.replace(&root, "")).collect();
    let whole = Problem { path: dir.into(), line: None, message: format!("it {}.", finished.ending()), details };
    if problems.is_empty() { vec![whole] } else { problems }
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
