//! Whose doing each failure is, learnt by running it again and on the parent.

use serde::{Deserialize, Serialize};
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::report;
use tidegate_text::words;

use crate::{Case, Ground, Results, Tester};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Blame {
    Commit,
    /// The same case fails on the parent.
    Older,
    /// It passed when run again.
    Flaky,
    /// It cannot be run on one tree or on both, so nothing is known.
    Unknown,
}

/// A failing case. With no name, a file that does not load or a run that crashed.
#[derive(Clone, Serialize, Deserialize)]
pub struct Failing {
    pub case: Case,
    /// The case, the file or the command, for people.
    pub subject: String,
    pub said: String,
    pub blame: Blame,
    /// It did not fail: it no longer runs.
    pub has_vanished: bool,
}

impl Failing {
    /// Whether other results still have it.
    pub fn persists(&self, results: &Results) -> bool {
        if self.has_vanished { !results.passed(&self.case) } else { results.fails(&self.case) }
    }
}

pub fn judge(tester: &mut Tester, all_files: &[String], head: &Results) -> Vec<Failing> {
    let mut failing = failures_of(head);
    if failing.is_empty() {
        return failing;
    }
    report::log("running the failing tests again, and on the parent");
    let mut files = words::distinct(
        failing.iter().map(|it| it.case.file.clone()).chain(head.crashes.iter().flat_map(|it| it.files.clone())),
    );
    let mut again = tester.run(&files, &Ground::on(Tree::Head));
    // A case may fail only after some other, or may not be found under its file's name.
    if failing.iter().any(|it| !again.fails(&it.case)) && all_files.iter().any(|file| !files.contains(file)) {
        files = all_files.into();
        again = tester.run(&files, &Ground::on(Tree::Head));
    }
    let parent = run_on_parent(tester, &files);
    for it in &mut failing {
        it.blame = blame(&it.case, head, &again, &parent);
    }
    // Where nothing can run at all, a file that the commit added fails for that reason too.
    if !head.any_passed() && failing.iter().any(|it| it.blame == Blame::Unknown) {
        for it in failing.iter_mut().filter(|it| it.case.name.is_empty() && !parent.any_passed()) {
            it.blame = Blame::Unknown;
        }
    }
    failing
}

fn failures_of(results: &Results) -> Vec<Failing> {
    let mut failing = Vec::new();
    let mut add = |case: Case, subject: Option<&str>, said: &str| {
        let subject = subject.map_or_else(|| case.label(), String::from);
        failing.push(Failing { case, subject, said: said.into(), blame: Blame::Commit, has_vanished: false });
    };
    let whole = |file: &String| Case { file: file.clone(), name: String::new() };
    for (case, said) in results.failures() {
        add(case.clone(), None, said);
    }
    for (file, said) in &results.broken {
        add(whole(file), None, said);
    }
    for crash in &results.crashes {
        // The parent is asked about this file, so it should be one that the parent has.
        let file = crash.files.iter().find(|file| repo::exists(Tree::Base, file)).unwrap_or(&crash.files[0]);
        add(whole(file), Some(&crash.command), &crash.said);
    }
    failing
}

/// Gives the results under the names that the files have now.
pub fn run_on_parent(tester: &mut Tester, files: &[String]) -> Results {
    if repo::current_change().base.is_none() {
        return Results::default();
    }
    let renames: Vec<(String, String)> =
        repo::changed_files().into_iter().filter_map(|file| Some((file.old_path?, file.path))).collect();
    let old_name = |file: &String| renames.iter().find(|(_, new)| new == file).map_or(file, |(old, _)| old).clone();
    let new_name = |file: String| renames.iter().find(|(old, _)| *old == file).map_or(file, |(_, new)| new.clone());
    let mut results = tester.run(&files.iter().map(old_name).collect::<Vec<_>>(), &Ground::on(Tree::Base));
    results.cases = results
        .cases
        .into_iter()
        .map(|(case, verdict)| (Case { file: new_name(case.file), ..case }, verdict))
        .collect();
    results.broken = results.broken.into_iter().map(|(file, said)| (new_name(file), said)).collect();
    for crash in &mut results.crashes {
        crash.files = crash.files.drain(..).map(new_name).collect();
    }
    results
}

fn blame(case: &Case, head: &Results, again: &Results, parent: &Results) -> Blame {
    let never_started = |results: &Results| results.crash_of(&case.file).is_some_and(|crash| crash.is_in_setup);
    if never_started(head) {
        return Blame::Unknown;
    }
    let has_failure = |results: &Results| results.of_file(&case.file).any(|(other, _)| results.fails(other));
    if case.name.is_empty() {
        return if again.trouble(&case.file).is_none() && !has_failure(again) && again.any_passed() {
            Blame::Flaky
        } else if parent.trouble(&case.file).is_some() {
            Blame::Unknown
        } else {
            Blame::Commit
        };
    }
    if again.passed(case) {
        return Blame::Flaky;
    }
    if parent.failure(case).is_some() {
        return Blame::Older;
    }
    if never_started(parent) {
        return Blame::Unknown;
    }
    // A name with a time or a random value in it is new in each run, so only the number of failures can be compared.
    let count_failures = |results: &Results| {
        results
            .of_file(&case.file)
            .filter(|(other, _)| results.fails(other) && !again.cases.contains_key(other))
            .count()
    };
    if !again.cases.contains_key(case) && has_failure(again) && count_failures(parent) >= count_failures(head) {
        return Blame::Older;
    }
    Blame::Commit
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Verdict;
    use crate::results::Crash;

    /// `+a` passed and `-a` failed. `broken` is a file that did not load, and `uninstalled` a run that never started.
    fn results(text: &str) -> Results {
        let mut results = Results::default();
        for word in text.split_whitespace() {
            match word.split_at(1) {
                ("+", name) => results.add("t", name, Verdict::Passed),
                ("-", name) => results.add("t", name, Verdict::Failed(String::new())),
                _ if word == "broken" => results.break_file("t", ""),
                _ => results.crashes.push(Crash {
                    command: String::new(),
                    files: vec!["t".into()],
                    said: String::new(),
                    is_in_setup: true,
                }),
            }
        }
        results
    }

    #[test]
    fn only_a_case_that_fails_on_both_trees_is_an_older_failure() {
        for (name, head, again, parent, expected) in [
            ("a", "-a", "-a", "+a", Blame::Commit),
            ("a", "-a", "-a", "", Blame::Commit),
            ("a", "-a", "-a", "-a", Blame::Older),
            ("a", "-a", "+a", "+a", Blame::Flaky),
            ("a", "-a", "", "+a", Blame::Commit),
            ("a", "-a", "-a", "broken", Blame::Commit),
            ("a", "-a", "-a", "uninstalled", Blame::Unknown),
            ("at1", "-at1", "-at2", "+at3", Blame::Commit),
            ("at1", "-at1", "-at2", "-at3", Blame::Older),
            ("at1", "-at1 -b", "-at2 -b", "+at3 -b", Blame::Commit),
            ("", "broken", "broken", "+a", Blame::Commit),
            ("", "broken", "broken", "broken", Blame::Unknown),
            ("", "broken", "+a", "+a", Blame::Flaky),
            ("", "broken", "", "+a", Blame::Commit),
            ("", "uninstalled", "uninstalled", "+a", Blame::Unknown),
        ] {
            let case = Case { file: "t".into(), name: name.into() };
            let found = blame(&case, &results(head), &results(again), &results(parent));
            assert_eq!(found, expected, "{head}, then {again}, after {parent}");
        }
    }
}
