//! Whose doing a failure is. It runs and reads nothing itself.
//!
//! A test has failed on the commit. It has been run on the commit again, and on the commit's parent. The commit is to
//! blame unless those runs show otherwise: the test passed the second time, fails on the parent too, or could not be
//! started at all.

use serde::{Deserialize, Serialize};

use crate::{Case, Results};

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

pub struct Runs<'a> {
    /// The first run on the commit.
    pub head: &'a Results,
    /// The second run on the commit.
    pub again: &'a Results,
    pub parent: &'a Results,
}

impl Runs<'_> {
    /// Whether a case of a file passed in one run on the commit, and failed in the other.
    pub fn is_unsteady(&self, file: &str) -> bool {
        let differs = |one: &Results, other: &Results, case: &Case| one.passed(case) && other.failure(case).is_some();
        self.head
            .cases_in(file)
            .any(|case| differs(self.head, self.again, case) || differs(self.again, self.head, case))
    }
}

/// The blame for each of the first run's failures. A case with no name stands for a file that did not load or finish.
pub fn blame_all(failures: &[Case], runs: &Runs) -> Vec<Blame> {
    let mut blames: Vec<Blame> = failures.iter().map(|case| blame(case, runs)).collect();

    // Where nothing can run on either tree, a file that the commit added fails for that reason too.
    let nothing_runs = blames.contains(&Blame::Unknown) && !runs.head.any_passed() && !runs.parent.any_passed();
    if nothing_runs {
        for (case, blame) in failures.iter().zip(&mut blames) {
            if case.is_whole_file() {
                *blame = Blame::Unknown;
            }
        }
    }
    blames
}

fn blame(case: &Case, runs: &Runs) -> Blame {
    if never_started(runs.head, &case.file) {
        Blame::Unknown
    } else if case.is_whole_file() {
        blame_for_file(&case.file, runs)
    } else {
        blame_for_case(case, runs)
    }
}

fn blame_for_file(file: &str, runs: &Runs) -> Blame {
    let passed_again =
        runs.again.trouble(file).is_none() && !runs.again.has_failure_in(file) && runs.again.any_passed();
    if passed_again {
        return Blame::Flaky;
    }
    // Never `Older`: the file's cases did not run on either tree, so the commit may have broken any of them.
    if runs.parent.trouble(file).is_some() {
        return Blame::Unknown;
    }
    Blame::Commit
}

fn blame_for_case(case: &Case, runs: &Runs) -> Blame {
    if runs.again.passed(case) {
        return Blame::Flaky;
    }
    if runs.parent.failure(case).is_some() {
        // An exit status stands for many cases, and an older failure among them would hide any new one.
        return if case.is_whole_run() { Blame::Unknown } else { Blame::Older };
    }
    if never_started(runs.parent, &case.file) {
        return Blame::Unknown;
    }
    if fails_on_parent_under_another_name(case, runs) {
        return Blame::Older;
    }
    Blame::Commit
}

/// A name with a time or a random value in it is new in each run, so only the number of such failures can be compared.
fn fails_on_parent_under_another_name(case: &Case, runs: &Runs) -> bool {
    let has_changing_name = |case: &Case| !runs.again.cases.contains_key(case);
    let count = |results: &Results| {
        results.cases_in(&case.file).filter(|other| results.fails(other) && has_changing_name(other)).count()
    };
    has_changing_name(case) && runs.again.has_failure_in(&case.file) && count(runs.parent) >= count(runs.head)
}

/// Installing the dependencies failed, or the runner could not be started.
fn never_started(results: &Results, file: &str) -> bool {
    results.crash_of(file).is_some_and(|crash| crash.is_in_setup)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The three runs are written as `Results::from_notation` reads them.
    fn blames(failures: &[Case], runs: [&str; 3]) -> Vec<Blame> {
        let [head, again, parent] = runs.map(Results::from_notation);
        blame_all(failures, &Runs { head: &head, again: &again, parent: &parent })
    }

    #[test]
    fn only_a_case_that_fails_on_both_trees_is_an_older_failure() {
        // The commit, the commit again, and the parent.
        for (runs, expected) in [
            (["-t:a", "-t:a", "+t:a"], Blame::Commit),
            (["-t:a", "-t:a", "-t:a"], Blame::Older),
            (["-t:a", "+t:a", "+t:a"], Blame::Flaky),
            (["-t:a", "+t:a", "-t:a"], Blame::Flaky),
            // Being absent or skipped is neither a pass nor a failure.
            (["-t:a", "", "+t:a"], Blame::Commit),
            (["-t:a", "~t:a", "+t:a"], Blame::Commit),
            (["-t:a", "-t:a", ""], Blame::Commit),
            (["-t:a", "-t:a", "~t:a"], Blame::Commit),
            (["-t:a", "-t:a", "-t:b"], Blame::Commit),
            (["-t:a", "-t:a", "broken:t"], Blame::Commit),
            (["-t:a", "-t:a", "uninstalled:t"], Blame::Unknown),
            // Its name differs in each run.
            (["-t:a", "-t:a2", "+t:a3"], Blame::Commit),
            (["-t:a", "-t:a2", "-t:a3"], Blame::Older),
            (["-t:a -t:b", "-t:a2 -t:b", "+t:a3 -t:b"], Blame::Commit),
        ] {
            assert_eq!(blames(&[Case::new("t", "a")], runs), [expected], "{runs:?}");
        }
    }

    #[test]
    fn an_exit_status_alone_is_never_an_older_failure() {
        let whole_run = Case::new("t", tidegate_language::runners::WHOLE_RUN);
        let mut failed = Results::from_notation("+u:a");
        failed.add("t", &whole_run.name, crate::Verdict::Failed(String::new()));
        let runs = Runs { head: &failed, again: &failed, parent: &failed };
        assert_eq!(blame_all(&[whole_run], &runs), [Blame::Unknown]);
    }

    #[test]
    fn a_file_that_does_not_load_is_never_an_older_failure() {
        for (runs, expected) in [
            (["broken:t", "broken:t", "+t:a"], Blame::Commit),
            (["crashed:t", "crashed:t", "+t:a"], Blame::Commit),
            (["broken:t", "broken:t", "broken:t"], Blame::Unknown),
            (["broken:t", "+t:a", "+t:a"], Blame::Flaky),
            (["broken:t", "+t:a -t:b", "+t:a"], Blame::Commit),
            (["broken:t", "", "+t:a"], Blame::Commit),
            (["uninstalled:t", "uninstalled:t", "+t:a"], Blame::Unknown),
        ] {
            assert_eq!(blames(&[Case::whole_file("t")], runs), [expected], "{runs:?}");
        }
    }

    #[test]
    fn a_new_file_is_excused_only_where_nothing_runs() {
        let failures = [Case::whole_file("old"), Case::whole_file("new")];
        let both = "broken:old broken:new";
        assert_eq!(blames(&failures, [both, both, "broken:old"]), [Blame::Unknown, Blame::Unknown]);
        assert_eq!(blames(&failures, [both, both, "broken:old +t:a"]), [Blame::Unknown, Blame::Commit]);
    }
}
