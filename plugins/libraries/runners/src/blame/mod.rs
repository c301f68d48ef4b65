//! Learns whose doing each failure is, by running it again and on the parent. `verdict.rs` weighs the results.

mod unsteady;
mod verdict;

use serde::{Deserialize, Serialize};
use tidegate_sdk::repo::{self, ChangedFile, Tree};
use tidegate_sdk::report;
use tidegate_text::words;

use crate::{Case, Results, Revision, Tester, declared, may_change_dependencies};
pub use verdict::Blame;
use verdict::Runs;

/// How often a case must fail on the commit to be its doing.
const FAILURES_TO_BLAME: usize = 3;
/// The same, where a case of its file has been seen both to pass and to fail.
const FAILURES_TO_BLAME_IF_UNSTEADY: usize = 8;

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
    /// It is flaky on the commit and steady on the parent. This says how often it failed, as in "6 of 11 runs".
    #[serde(default)]
    pub newly_flaky: Option<String>,
}

impl Failing {
    pub fn new(case: Case, said: &str, blame: Blame) -> Self {
        Self { subject: case.label(), case, said: said.into(), blame, has_vanished: false, newly_flaky: None }
    }

    /// Whether other results still have it.
    pub fn persists(&self, results: &Results) -> bool {
        if self.has_vanished { !results.passed(&self.case) } else { results.fails(&self.case) }
    }

    /// For where its file is already named.
    pub(crate) fn short_name(&self) -> &String {
        if self.case.is_whole_file() { &self.subject } else { &self.case.name }
    }
}

/// Each failure in `head`, which has the results of `all_files` on the commit. `repeated` is a second run of the
/// files that failed, if there has been one.
pub fn judge(tester: &mut Tester, all_files: &[String], head: &Results, repeated: Option<Results>) -> Vec<Failing> {
    let mut failures = failures_of(head);
    if failures.is_empty() {
        return failures;
    }
    report::log("running the failing tests again, and on the parent");
    let cases: Vec<Case> = failures.iter().map(|failing| failing.case.clone()).collect();
    let crashed_files = head.crashes.iter().flat_map(|crash| &crash.files);
    let mut files = words::distinct(cases.iter().map(|case| &case.file).chain(crashed_files).cloned());
    let mut again = match repeated {
        Some(results) => results,
        None => {
            start_on_parent(tester, &files);
            tester.run(&files, &Revision::of(Tree::Head))
        }
    };
    // A case may fail only after some other, or may not be found under its file's name.
    if cases.iter().any(|case| !again.fails(case)) && all_files.iter().any(|file| !files.contains(file)) {
        files = all_files.into();
        again = tester.run(&files, &Revision::of(Tree::Head));
    }
    let mut parent = run_on_parent(tester, &files);
    // It may have shared the machine, and a timeout for that reason must not excuse the commit.
    if cases.iter().any(|case| parent.has_timed_out(case)) {
        parent = run_on_parent(tester, &files);
    }

    let runs = Runs { head, again: &again, parent: &parent };
    let blames = verdict::blame_all(&cases, &runs);
    for (failing, blame) in failures.iter_mut().zip(blames) {
        failing.blame = blame;
        // It may have been failing for long, behind whatever kept its file from running.
        let is_unrun_on_parent = parent.trouble(&failing.case.file).is_some() && !parent.passed(&failing.case);
        if blame == Blame::Commit && is_unrun_on_parent && !is_new(&failing.case) {
            failing.blame = Blame::Unknown;
        }
        // The first run may have had probes, which the runner would quote.
        if let Some(said) = again.failure(&failing.case).or(again.trouble(&failing.case.file)) {
            failing.said = said.into();
        }
    }
    watch_older_failures(tester, &failures);
    excuse_those_that_pass(tester, &files, &runs, &mut failures);
    unsteady::mark_those_new_to_the_commit(tester, &parent, &mut failures);
    failures
}

/// Whether the commit wrote a case, or its file.
fn is_new(case: &Case) -> bool {
    let old_file = old_name(&repo::changed_files(), &case.file);
    let is_declared = |tree, file| declared::declaration_of(&declared::cases(tree, file), &case.name).is_some();
    !repo::exists(Tree::Base, &old_file) || (is_declared(Tree::Head, &case.file) && !is_declared(Tree::Base, &old_file))
}

/// A test that confinement cuts off fails on the parent too, and need not say why. The host sees what it tries to
/// reach or open, and then calls the step unchecked.
fn watch_older_failures(tester: &mut Tester, failures: &[Failing]) {
    let changed = repo::changed_files();
    let older = failures.iter().filter(|failing| failing.blame == Blame::Older);
    let files = words::distinct(older.map(|failing| old_name(&changed, &failing.case.file)));
    if !files.is_empty() {
        tester.run(&files, &Revision { is_watched: true, ..Revision::of(Tree::Base) });
    }
}

/// A case that fails half the time fails twice in a row, and passes on the parent, in one of eight runs.
fn excuse_those_that_pass(tester: &mut Tester, files: &[String], runs: &Runs, failures: &mut [Failing]) {
    let is_doubtful = |failing: &Failing| failing.blame == Blame::Commit && runs.parent.passed(&failing.case);
    let mut is_unsteady = failures.iter().any(|failing| is_doubtful(failing) && runs.is_unsteady(&failing.case.file));
    let mut failed_runs = 2;
    while failures.iter().any(is_doubtful) {
        if failed_runs >= if is_unsteady { FAILURES_TO_BLAME_IF_UNSTEADY } else { FAILURES_TO_BLAME } {
            break;
        }
        let results = tester.run(files, &Revision::of(Tree::Head));
        for failing in failures.iter_mut().filter(|failing| is_doubtful(failing) && results.passed(&failing.case)) {
            failing.blame = Blame::Flaky;
            is_unsteady = true;
        }
        failed_runs += 1;
    }
}

fn failures_of(results: &Results) -> Vec<Failing> {
    let mut failures = Vec::new();
    for failed in results.failures() {
        failures.push(Failing::new(failed.case.clone(), failed.said, Blame::Commit));
    }
    for (file, said) in &results.broken {
        failures.push(Failing::new(Case::whole_file(file), said, Blame::Commit));
    }
    for crash in &results.crashes {
        let failing =
            Failing::new(Case::whole_file(likeliest_cause(&crash.files, results)), &crash.said, Blame::Commit);
        failures.push(Failing { subject: crash.command.clone(), ..failing });
    }
    failures
}

/// Of the files of a run that failed as a whole. The parent is asked about it, so it should be one that the parent has.
fn likeliest_cause<'a>(files: &'a [String], results: &Results) -> &'a String {
    let changed = repo::changed_files();
    let unlikelihood = |file: &&String| {
        let is_edited = changed.iter().any(|other| other.path == **file);
        (!repo::exists(Tree::Base, file), !is_edited, !results.has_cases_in(file))
    };
    files.iter().min_by_key(unlikelihood).expect("a run has files")
}

/// Starts on another core what [`run_on_parent`] will need.
pub fn start_on_parent(tester: &mut Tester, files: &[String]) {
    // Getting ready for the parent would install its dependencies over the commit's.
    if repo::current_change().base.is_some() && !may_change_dependencies() {
        let changed = repo::changed_files();
        let old_files: Vec<String> = files.iter().map(|file| old_name(&changed, file)).collect();
        tester.run_ahead(&old_files, &Revision::of(Tree::Base));
    }
}

/// Gives the results under the names that the files have now.
pub fn run_on_parent(tester: &mut Tester, files: &[String]) -> Results {
    if repo::current_change().base.is_none() {
        return Results::default();
    }
    let mut renamed = repo::changed_files();
    renamed.retain(|file| file.old_path.is_some());
    let old_files: Vec<String> = files.iter().map(|file| old_name(&renamed, file)).collect();
    let old = tester.run(&old_files, &Revision::of(Tree::Base));

    let mut results = Results::default();
    for (case, verdict) in old.cases {
        results.cases.insert(Case { file: new_name(&renamed, &case.file), name: case.name }, verdict);
    }
    for (file, said) in old.broken {
        results.broken.insert(new_name(&renamed, &file), said);
    }
    for mut crash in old.crashes {
        crash.files = crash.files.iter().map(|file| new_name(&renamed, file)).collect();
        results.crashes.push(crash);
    }
    tester.seen_on_parent.forget(files);
    tester.seen_on_parent.merge(results.clone());
    results
}

fn old_name(renamed: &[ChangedFile], path: &str) -> String {
    renamed.iter().find(|file| file.path == path).map_or(path, ChangedFile::base_path).into()
}

fn new_name(renamed: &[ChangedFile], path: &str) -> String {
    renamed.iter().find(|file| file.base_path() == path).map_or(path, |file| &file.path).into()
}
