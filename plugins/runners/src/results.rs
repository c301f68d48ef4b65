//! What happened to each test.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tidegate_sdk::process::Finished;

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

#[derive(Default)]
pub struct Results {
    pub cases: BTreeMap<Case, Verdict>,
    /// The files that did not load, build or finish, each with what the runner said.
    pub broken: BTreeMap<String, String>,
}

impl Results {
    pub(crate) fn add(&mut self, file: &str, name: &str, verdict: Verdict) {
        let names = std::iter::once(name.to_string()).chain((2..).map(|number| format!("{name} #{number}")));
        let case = names.map(|name| Case { file: file.into(), name }).find(|case| !self.cases.contains_key(case));
        let verdict = if let Verdict::Failed(said) = verdict { Verdict::Failed(shortened(&said)) } else { verdict };
        self.cases.extend(case.map(|case| (case, verdict)));
    }

    pub(crate) fn break_file(&mut self, file: &str, said: &str) {
        self.broken.entry(file.into()).or_insert_with(|| shortened(said));
    }

    /// A run that failed with no failing test to show for it did not pass, whatever its report says.
    pub(crate) fn close(&mut self, files: &[String], finished: &Finished) {
        let explained = files.iter().any(|file| {
            self.broken.contains_key(file) || self.of_file(file).any(|it| matches!(it.1, Verdict::Failed(_)))
        });
        let said =
            format!("The run {}.\n{}", finished.ending(), finished.output_tails(MAX_MESSAGE_BYTES / 2).join("\n"));
        // A coverage threshold fails any run of a few files.
        let only_coverage =
            said.to_lowercase().contains("coverage") && files.iter().any(|file| self.of_file(file).next().is_some());
        let found_none =
            ["no test files found", "no tests found", "no tests ran"].iter().any(|it| said.to_lowercase().contains(it));
        if !finished.succeeded() && !explained && !only_coverage && !found_none {
            files.iter().for_each(|file| self.break_file(file, &said));
        }
    }

    pub fn of_file<'a>(&'a self, file: &'a str) -> impl Iterator<Item = (&'a Case, &'a Verdict)> {
        self.cases
            .range(Case { file: file.into(), name: String::new() }..)
            .take_while(move |(case, _)| case.file == file)
    }

    pub fn passed(&self, case: &Case) -> bool {
        self.cases.get(case) == Some(&Verdict::Passed)
    }

    pub fn failure(&self, case: &Case) -> Option<&str> {
        if let Verdict::Failed(said) = self.cases.get(case)? { Some(said) } else { None }
    }

    pub fn failures(&self) -> impl Iterator<Item = (&Case, &str)> {
        self.cases.keys().filter_map(|case| Some((case, self.failure(case)?)))
    }

    /// How many passed, failed and were skipped.
    pub fn counts(&self) -> [usize; 3] {
        let passed = self.cases.values().filter(|verdict| **verdict == Verdict::Passed).count();
        let failed = self.failures().count();
        [passed, failed, self.cases.len() - passed - failed]
    }
}

/// The start says what was expected, and the rest is a stack.
fn shortened(said: &str) -> String {
    let lines = said.trim().lines().filter(|line| !line.contains("node:internal") && !line.contains("node_modules/"));
    let text = lines.collect::<Vec<_>>().join("\n");
    text[..text.floor_char_boundary(MAX_MESSAGE_BYTES)].into()
}
