//! Results are written as `Results::from_notation` reads them. The agent's test file is `new`, and `old` is a test
//! file that it left alone. `code` is the product, and `helper` a fixture.

use tidegate_runners::baseline::{Blame, Failing};

use super::*;

fn kept(paths: &str) -> Vec<KeptFile> {
    let file = |path: &str| KeptFile {
        path: path.into(),
        is_test_file: path.starts_with("new"),
        edits_product: path.starts_with("code"),
        edits_old_helper: path == "helper",
    };
    paths.split(' ').map(file).collect()
}

/// Each failure in it is the commit's doing.
fn baseline(notation: &str) -> Baseline {
    let results = Results::from_notation(notation);
    let mut cases: Vec<Case> = results.failures().map(|failed| failed.case.clone()).collect();
    cases.extend(results.broken.keys().map(|file| Case::whole_file(file)));
    let failing = cases.into_iter().map(|case| Failing::new(case, "", Blame::Commit)).collect();
    Baseline { files: vec!["old".into()], results, failing, ..Baseline::default() }
}

/// Judges a first run. `new:witness` is a witness if `new` is kept, and `new:stale` may be replaced.
fn refused(before: &str, edited: &str, now: &str) -> String {
    let baseline = baseline(before);
    let kept = kept(edited);
    let mut witnesses = vec![Case::new("new", "witness")];
    witnesses.retain(|case| is_in_kept_test_file(&kept, case));
    let run = TestRun {
        is_first: true,
        files: &files_to_run(&baseline, &kept, &[], true),
        results: &Results::from_notation(now),
        witnesses: &witnesses,
        replaced: &[Case::new("new", "stale")],
    };
    let Verdict::Refused(refusals) = judge(&baseline, &kept, &run) else { return "nothing".into() };
    let reason = |refusal: &Failure| match refusal.fault {
        Fault::TestWeakened => format!("{} broke a test", refusal.path),
        Fault::TestIsFlaky => format!("{} is flaky", refusal.path),
        _ => format!("{} repairs nothing", refusal.path),
    };
    refusals.iter().map(reason).collect::<Vec<_>>().join(", ")
}

#[test]
fn edits_are_kept_only_if_they_pass_and_break_nothing() {
    // The baseline, the kept files, this run, and what is refused.
    for (before, edited, now, expected) in [
        ("+old:a", "new", "+old:a +new:witness", "nothing"),
        // A witness must pass. Being skipped or absent is no pass.
        ("+old:a", "new", "+old:a -new:witness", "new is flaky"),
        ("+old:a", "new", "+old:a ~new:witness", "new is flaky"),
        ("+old:a", "new", "+old:a", "new is flaky"),
        ("+old:a", "new", "+old:a broken:new", "new is flaky"),
        // Nor is a pass that a new crash follows.
        ("+old:a", "new", "+old:a +new:witness crashed:new", "new is flaky"),
        ("+old:a crashed:old", "new", "+old:a crashed:old +new:witness", "nothing"),
        // A failure in a written file costs that file. One elsewhere costs all.
        ("", "new new2", "+new:witness -new2:b", "new2 is flaky"),
        ("+old:a", "new new2", "-old:a +new:witness", "new broke a test, new2 broke a test"),
        ("+old:a", "new", "~old:a +new:witness", "new broke a test"),
        ("+old:a", "new", "+new:witness", "new broke a test"),
        // A case of a file that was not run is not missed.
        ("+unaffected:a", "new", "+new:witness", "nothing"),
        // What was already failing may go on failing, but a written case may not.
        ("-old:a", "new", "-old:a +new:witness", "nothing"),
        ("-old:a", "new", "-old:a -old:b +new:witness", "new is flaky"),
        ("broken:old", "new", "-old:a +new:witness", "nothing"),
        ("broken:new", "new", "-new:b +new:witness", "new is flaky"),
        // A replaced case may be absent, but may not fail.
        ("+new:stale", "new", "+new:witness", "nothing"),
        ("+new:stale", "new", "-new:stale +new:witness", "new broke a test"),
        ("+new:other", "new", "+new:witness", "new broke a test"),
    ] {
        assert_eq!(refused(before, edited, now), expected, "{before}, then with {edited}: {now}");
    }
}

#[test]
fn a_repair_must_repair_something() {
    for (before, edited, now, expected) in [
        ("-old:a", "code", "+old:a", "nothing"),
        ("-old:a -old:b", "code", "+old:a -old:b", "nothing"),
        ("-old:a", "code", "-old:a", "code repairs nothing"),
        ("-old:a", "code", "broken:old", "code repairs nothing"),
        ("-old:a", "code code2", "-old:a", "code repairs nothing"),
        ("-old:a +old:b", "code", "+old:a -old:b", "code broke a test"),
        ("-never_run:a", "code", "", "code repairs nothing"),
        ("-old:a", "helper", "-old:a", "helper repairs nothing"),
        ("-old:a", "helper new", "-old:a +new:witness", "nothing"),
        ("-old:a", "code new", "-old:a -new:witness", "new is flaky, code repairs nothing"),
    ] {
        assert_eq!(refused(before, edited, now), expected, "{before}, then with {edited}: {now}");
    }
}

#[test]
fn later_runs_leave_out_the_tests_that_the_commit_did_not_break() {
    assert_eq!(files_to_run(&baseline("+old:a"), &kept("code new"), &[], true), ["new", "old"]);
    assert_eq!(files_to_run(&baseline("+old:a"), &kept("code new"), &[], false), ["new"]);
    assert_eq!(files_to_run(&baseline("-old:a"), &kept("code new"), &[], false), ["new", "old"]);
}
