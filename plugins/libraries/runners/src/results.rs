//! What happened to each test.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tidegate_sdk::process::Finished;

/// The name of the one case that a file has under a runner which gives only an exit status.
pub const WHOLE_RUN: &str = "the whole run";
const MAX_MESSAGE_BYTES: usize = 3000;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Case {
    pub file: String,
    /// Its groups and its own name, joined by ` > `.
    pub name: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Verdict {
    Passed,
    /// With what the runner said.
    Failed(String),
    Skipped,
}

/// A run that failed with no case or file to show for it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Crash {
    /// The command, for people.
    pub command: String,
    pub files: Vec<String>,
    pub said: String,
    /// The tests were never started, so this says nothing about the code.
    pub is_in_setup: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Results {
    #[serde(with = "as_pairs")]
    pub cases: BTreeMap<Case, Verdict>,
    /// The files that did not load, build or get through their set-up, each with what the runner said.
    pub broken: BTreeMap<String, String>,
    pub crashes: Vec<Crash>,
}

/// A line that one of our reporters wrote.
#[derive(Deserialize)]
struct Line {
    file: String,
    name: Vec<String>,
    status: String,
    said: String,
}

impl Case {
    pub fn is_whole_run(&self) -> bool {
        self.name == WHOLE_RUN
    }

    pub fn label(&self) -> String {
        if self.name.is_empty() { self.file.clone() } else { format!("{}: {}", self.file, self.name) }
    }
}

impl Results {
    pub(crate) fn add(&mut self, file: &str, name: &str, verdict: Verdict) {
        let mut case = Case { file: file.into(), name: name.into() };
        for number in 2.. {
            if !self.cases.contains_key(&case) {
                break;
            }
            case.name = format!("{name} #{number}");
        }
        let verdict = if let Verdict::Failed(said) = verdict { Verdict::Failed(shortened(&said)) } else { verdict };
        self.cases.insert(case, verdict);
    }

    pub(crate) fn break_file(&mut self, file: &str, said: &str) {
        self.broken.entry(file.into()).or_insert_with(|| shortened(said));
    }

    /// Reads the report of one of our own reporters. `root` is the folder that the run's files are in.
    pub(crate) fn from_lines(report: &str, root: &str) -> Self {
        let mut results = Self::default();
        for line in report.lines().filter_map(|line| serde_json::from_str::<Line>(line).ok()) {
            let file = line.file.strip_prefix(root).unwrap_or(&line.file).trim_matches('/');
            let (name, said) = (line.name.join(" > "), line.said.replace(&format!("{root}/"), ""));
            match line.status.as_str() {
                "passed" => results.add(file, &name, Verdict::Passed),
                "skipped" => results.add(file, &name, Verdict::Skipped),
                "broken" => results.break_file(file, &said),
                _ => results.add(file, &name, Verdict::Failed(said)),
            }
        }
        results
    }

    /// A run whose exit status says that it failed did not pass, whatever its report says.
    pub(crate) fn check_exit(&mut self, command: &str, files: &[String], finished: &Finished) {
        let is_explained = !self.broken.is_empty() || self.failures().next().is_some();
        // A run that was cut short has cases that it never came to.
        if !finished.succeeded() && (!is_explained || finished.exit_code.is_none()) {
            let output =
                finished.output_tails(MAX_MESSAGE_BYTES / 2).join("\n").replace(&format!("{}/", finished.root), "");
            let said = shortened(&format!("It {}.\n{output}", finished.ending()));
            self.crashes.push(Crash { command: command.into(), files: files.into(), said, is_in_setup: false });
        }
    }

    /// A file that an earlier runner has reported is not counted again.
    pub fn merge(&mut self, mut other: Self) {
        other.cases.retain(|case, _| self.of_file(&case.file).next().is_none());
        other.broken.retain(|file, _| self.of_file(file).next().is_none());
        self.cases.append(&mut other.cases);
        self.broken.append(&mut other.broken);
        self.crashes.append(&mut other.crashes);
    }

    pub fn of_file<'a>(&'a self, file: &'a str) -> impl Iterator<Item = (&'a Case, &'a Verdict)> {
        self.cases
            .range(Case { file: file.into(), name: String::new() }..)
            .take_while(move |(case, _)| case.file == file)
    }

    pub fn crash_of(&self, file: &str) -> Option<&Crash> {
        self.crashes.iter().find(|crash| crash.files.iter().any(|own| own == file))
    }

    /// What the runner said, if a file did not load or its run crashed.
    pub fn trouble(&self, file: &str) -> Option<&str> {
        self.broken.get(file).or(self.crash_of(file).map(|crash| &crash.said)).map(String::as_str)
    }

    pub fn has_trouble(&self) -> bool {
        !self.broken.is_empty() || !self.crashes.is_empty()
    }

    pub fn passed(&self, case: &Case) -> bool {
        self.cases.get(case) == Some(&Verdict::Passed)
    }

    /// Whether it came to a pass or a failure.
    pub fn ran(&self, case: &Case) -> bool {
        self.cases.get(case).is_some_and(|verdict| *verdict != Verdict::Skipped)
    }

    pub fn any_passed(&self) -> bool {
        self.cases.values().any(|verdict| *verdict == Verdict::Passed)
    }

    pub fn failure(&self, case: &Case) -> Option<&str> {
        match self.cases.get(case) {
            Some(Verdict::Failed(said)) => Some(said),
            None if case.is_whole_run() => self.trouble(&case.file),
            _ => None,
        }
    }

    /// Whether a case failed, or could not run. One with no name stands for its file.
    pub fn fails(&self, case: &Case) -> bool {
        self.failure(case).is_some() || self.trouble(&case.file).is_some() && !self.passed(case)
    }

    pub fn failures(&self) -> impl Iterator<Item = (&Case, &str)> {
        self.cases.keys().filter_map(|case| Some((case, self.failure(case)?)))
    }

    /// How many passed, failed and were skipped.
    pub fn counts(&self) -> [usize; 3] {
        let mut counts = [0; 3];
        for (_, verdict) in self.cases.iter().filter(|(case, _)| !case.is_whole_run()) {
            match verdict {
                Verdict::Passed => counts[0] += 1,
                Verdict::Failed(_) => counts[1] += 1,
                Verdict::Skipped => counts[2] += 1,
            }
        }
        counts
    }
}

/// Runners put what went wrong at the start or at the end, with a stack in between.
fn shortened(said: &str) -> String {
    let is_foreign_frame = |line: &&str| {
        line.trim_start().starts_with("at ") && (line.contains("node:") || line.contains("node_modules/"))
    };
    let text = said.trim().lines().filter(|line| !is_foreign_frame(line)).collect::<Vec<_>>().join("\n");
    if text.len() <= MAX_MESSAGE_BYTES {
        return text;
    }
    let half = MAX_MESSAGE_BYTES / 2;
    format!("{}\n…\n{}", &text[..text.floor_char_boundary(half)], &text[text.ceil_char_boundary(text.len() - half)..])
}

/// JSON has only text for keys.
mod as_pairs {
    use serde::{Deserializer, Serializer};

    use super::{BTreeMap, Case, Deserialize, Verdict};

    pub fn serialize<S: Serializer>(cases: &BTreeMap<Case, Verdict>, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(cases)
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(input: D) -> Result<BTreeMap<Case, Verdict>, D::Error> {
        Ok(Vec::<(Case, Verdict)>::deserialize(input)?.into_iter().collect())
    }
}
