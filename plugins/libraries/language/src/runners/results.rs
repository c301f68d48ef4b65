//! What happened to each test.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tidegate_sdk::process::Finished;

use super::Hit;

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
    /// Empty unless the code had probes.
    #[serde(skip)]
    pub hits: Vec<Hit>,
    /// The count of runs for each line of each file, where the command wrote LCOV.
    #[serde(skip)]
    pub line_counts: BTreeMap<String, BTreeMap<u32, u64>>,
}

pub struct FailedCase<'a> {
    pub case: &'a Case,
    pub said: &'a str,
}

#[derive(Default)]
pub struct Counts {
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
}

/// A line that one of our reporters wrote.
#[derive(Deserialize)]
struct ReportLine {
    file: String,
    name: Vec<String>,
    status: String,
    said: String,
}

impl Case {
    pub fn new(file: &str, name: &str) -> Self {
        Self { file: file.into(), name: name.into() }
    }

    /// A case with no name, which stands for a file that did not load or a run that crashed.
    pub fn whole_file(file: &str) -> Self {
        Self::new(file, "")
    }

    pub fn is_whole_file(&self) -> bool {
        self.name.is_empty()
    }

    pub fn is_whole_run(&self) -> bool {
        self.name == WHOLE_RUN
    }

    pub fn label(&self) -> String {
        if self.is_whole_file() { self.file.clone() } else { format!("{}: {}", self.file, self.name) }
    }
}

/// Recording results.
impl Results {
    /// A second case of one name is numbered, so that neither result is lost.
    pub fn add(&mut self, file: &str, name: &str, verdict: Verdict) {
        let mut case = Case::new(file, name);
        let mut number = 2;
        while self.cases.contains_key(&case) {
            case.name = format!("{name} #{number}");
            number += 1;
        }
        self.cases.insert(case, verdict);
    }

    pub fn break_file(&mut self, file: &str, said: &str) {
        self.broken.entry(file.into()).or_insert_with(|| said.into());
    }

    /// Reads the report of one of our own reporters. `root` is the folder that the run's files are in.
    pub(super) fn from_lines(report: &str, root: &str) -> Self {
        let mut results = Self::default();
        for line in report.lines() {
            let Ok(line) = serde_json::from_str::<ReportLine>(line) else { continue };
            let file = line.file.strip_prefix(root).unwrap_or(&line.file).trim_matches('/');
            let name = line.name.join(" > ");
            let said = line.said.replace(&format!("{root}/"), "");
            match line.status.as_str() {
                "passed" => results.add(file, &name, Verdict::Passed),
                "skipped" => results.add(file, &name, Verdict::Skipped),
                "broken" => results.break_file(file, &said),
                _ => results.add(file, &name, Verdict::Failed(said)),
            }
        }
        results
    }

    /// For tables of cases in unit tests. `+t:a` says that case `a` of file `t` passed, `-t:a` that it failed, and
    /// `~t:a` that it was skipped. `broken:t` did not load, `crashed:t` crashed, and `uninstalled:t` never started.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn from_notation(notation: &str) -> Self {
        let mut results = Self::default();
        for word in notation.split_whitespace() {
            let (head, tail) = word.split_once(':').expect("each word has a colon");
            let crash = |is_in_setup| Crash {
                command: String::new(),
                files: vec![tail.into()],
                said: String::new(),
                is_in_setup,
            };
            match (head, head.split_at(1)) {
                ("broken", _) => results.break_file(tail, ""),
                ("crashed", _) => results.crashes.push(crash(false)),
                ("uninstalled", _) => results.crashes.push(crash(true)),
                (_, ("+", file)) => results.add(file, tail, Verdict::Passed),
                (_, ("-", file)) => results.add(file, tail, Verdict::Failed(String::new())),
                (_, ("~", file)) => results.add(file, tail, Verdict::Skipped),
                _ => panic!("`{word}` is no result"),
            }
        }
        results
    }

    /// A run whose exit status says that it failed did not pass, whatever its report says.
    pub(super) fn check_exit(&mut self, command: &str, files: &[String], finished: &Finished) {
        if finished.succeeded() {
            return;
        }
        let report_shows_why = !self.broken.is_empty() || self.failures().next().is_some();
        // Such a run has cases that it never came to.
        let was_cut_short = finished.exit_code.is_none();
        if report_shows_why && !was_cut_short {
            return;
        }
        let output =
            finished.output_tails(MAX_MESSAGE_BYTES / 2).join("\n").replace(&format!("{}/", finished.root), "");
        let said = format!("It {}.\n{output}", finished.ending());
        self.crashes.push(Crash { command: command.into(), files: files.into(), said, is_in_setup: false });
    }

    /// Cuts all that the runner said down to what is worth showing.
    pub fn shorten_messages(&mut self, is_noise: fn(&str) -> bool) {
        for verdict in self.cases.values_mut() {
            if let Verdict::Failed(said) = verdict {
                *said = shortened(said, is_noise);
            }
        }
        for said in self.broken.values_mut() {
            *said = shortened(said, is_noise);
        }
        for crash in &mut self.crashes {
            crash.said = shortened(&crash.said, is_noise);
        }
    }

    /// Takes out all that is said of these files.
    pub fn forget(&mut self, files: &[String]) {
        self.cases.retain(|case, _| !files.contains(&case.file));
        self.broken.retain(|file, _| !files.contains(file));
        self.crashes.retain(|crash| !crash.files.iter().any(|file| files.contains(file)));
    }

    /// A file that an earlier runner has reported is not counted again.
    pub fn merge(&mut self, mut other: Self) {
        other.cases.retain(|case, _| !self.has_cases_in(&case.file));
        other.broken.retain(|file, _| !self.has_cases_in(file));
        self.cases.append(&mut other.cases);
        self.broken.append(&mut other.broken);
        self.crashes.append(&mut other.crashes);
        self.hits.append(&mut other.hits);
        self.line_counts.append(&mut other.line_counts);
    }
}

/// Asking about results.
impl Results {
    pub fn cases_in<'a>(&'a self, file: &'a str) -> impl Iterator<Item = &'a Case> {
        let from_file_on = self.cases.range(Case::whole_file(file)..).map(|(case, _)| case);
        from_file_on.take_while(move |case| case.file == file)
    }

    /// Those that have cases, in order. It skips from file to file, since it is asked for each hit.
    pub fn files(&self) -> Vec<&String> {
        let mut files = Vec::new();
        let mut from = Case::whole_file("");
        while let Some((case, _)) = self.cases.range(&from..).next() {
            files.push(&case.file);
            from = Case::whole_file(&format!("{}\0", case.file));
        }
        files
    }

    pub fn has_cases_in(&self, file: &str) -> bool {
        self.cases_in(file).next().is_some()
    }

    pub fn has_failure_in(&self, file: &str) -> bool {
        self.cases_in(file).any(|case| self.fails(case))
    }

    pub fn crash_of(&self, file: &str) -> Option<&Crash> {
        self.crashes.iter().find(|crash| crash.files.iter().any(|own| own == file))
    }

    /// What the runner said, if a file did not load or its run crashed.
    pub fn trouble(&self, file: &str) -> Option<&str> {
        match self.broken.get(file) {
            Some(said) => Some(said),
            None => Some(&self.crash_of(file)?.said),
        }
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

    pub fn has_timed_out(&self, case: &Case) -> bool {
        let said = self.failure(case).unwrap_or_default().to_lowercase();
        said.contains("timeout") || said.contains("timed out")
    }

    /// What the runner said, if the case itself ran and failed.
    pub fn failure(&self, case: &Case) -> Option<&str> {
        match self.cases.get(case) {
            Some(Verdict::Failed(said)) => Some(said),
            None if case.is_whole_run() => self.trouble(&case.file),
            _ => None,
        }
    }

    /// Whether a case failed, or did not pass in a file that had trouble.
    pub fn fails(&self, case: &Case) -> bool {
        self.failure(case).is_some() || (self.trouble(&case.file).is_some() && !self.passed(case))
    }

    pub fn failures(&self) -> impl Iterator<Item = FailedCase<'_>> {
        self.cases.iter().filter_map(|(case, verdict)| match verdict {
            Verdict::Failed(said) => Some(FailedCase { case, said }),
            _ => None,
        })
    }

    pub fn counts(&self) -> Counts {
        let mut counts = Counts::default();
        for (case, verdict) in &self.cases {
            if case.is_whole_run() {
                continue;
            }
            match verdict {
                Verdict::Passed => counts.passed += 1,
                Verdict::Failed(_) => counts.failed += 1,
                Verdict::Skipped => counts.skipped += 1,
            }
        }
        counts
    }
}

/// Runners put what went wrong at the start or at the end, with a stack in between.
fn shortened(said: &str, is_noise: fn(&str) -> bool) -> String {
    // Colour is taken out here, since turning it off would change what the project's tests see.
    let said = &anstream::adapter::strip_str(said).to_string();
    let text = said.trim().lines().filter(|line| !is_noise(line)).collect::<Vec<_>>().join("\n");
    if text.len() <= MAX_MESSAGE_BYTES {
        return text;
    }
    let start = &text[..text.floor_char_boundary(MAX_MESSAGE_BYTES / 2)];
    let end = &text[text.ceil_char_boundary(text.len() - MAX_MESSAGE_BYTES / 2)..];
    format!("{start}\n…\n{end}")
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
