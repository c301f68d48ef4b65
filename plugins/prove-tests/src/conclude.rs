//! From a trial to findings, a delivery, and what to tell the agent.

use serde_json::json;
use tidegate_analysis::change::File;
use tidegate_analysis::failures::{self, Failure};
use tidegate_analysis::kinds::{EXPECTATION_CHANGED, STALE_TEST};
use tidegate_analysis::message::Intent;
use tidegate_analysis::{paths, roles, words};
use tidegate_sdk::Result;
use tidegate_sdk::agent::{self, Prompt};
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::report::{self, Finding, Priority, RecordedFinding, State};
use tidegate_sdk::workspace::{self, Edit};

use crate::baseline::{self, Failing};
use crate::trial::{RUNS, Trial};
use crate::written::{Side, Written};

const BROKEN_TEST: &str = "BROKEN_TEST";
const MAX_SHOWN: usize = 10;
const MAX_EDIT_LINES: usize = 20;

pub fn settle_and_deliver(trial: &Trial) -> Result<()> {
    let tried = report::outputs::<Vec<String>>("tests-tried")?.concat();
    let refusals: Vec<Failure> = failures::earlier()?.into_iter().chain(trial.failures.clone()).collect();
    let mut unmet = Vec::new();
    for gap in trial.gaps {
        let evidence = if gap.finding.kind == STALE_TEST {
            repair_evidence(trial, &gap.finding)
        } else {
            proof_evidence(trial, gap)
        };
        let unrun =
            trial.unrun.iter().filter(|_| gap.finding.suggested_path.as_deref().is_some_and(roles::is_end_to_end));
        let waiting: Vec<String> = unrun.map(|path| format!("Written as the artifact deferred/{path}, but not run: the Playwright configuration starts no server.")).collect();
        match () {
            () if !evidence.is_empty() => report::settle(&gap.id, State::Fixed, &evidence),
            () if !waiting.is_empty() => report::settle(&gap.id, State::Deferred, &waiting),
            () if tried.contains(&gap.id) => {
                let why = refusals.iter().take(3).map(|failure| format!("Not closed: {}", failure.summary()));
                let why: Vec<String> = why
                    .chain(refusals.is_empty().then(|| "Not closed: no written test notices this change.".into()))
                    .collect();
                report::settle(&gap.id, State::Deferred, &why);
                unmet.push(&gap.finding);
            }
            () => {}
        }
    }
    trial.unrun.iter().for_each(|path| {
        report::artifact(&format!("deferred/{path}"), &repo::text(Tree::Draft, path).unwrap_or_default())
    });
    let still_broken = report_broken_tests(trial);
    trial.kept().filter_map(|file| changed_expectation(trial, file)).for_each(|finding| drop(finding.report()));
    deliver(trial);
    // A refused extra is not worth a call once every gap is closed.
    if !still_broken.is_empty() || !unmet.is_empty() && !trial.files.is_empty() {
        agent::request_fix(&feedback(trial, &unmet, &still_broken)?);
    }
    Ok(())
}

fn proof_evidence(trial: &Trial, gap: &RecordedFinding) -> Vec<String> {
    let witnesses = trial.proofs.get(gap.id.as_str()).into_iter().flatten().filter(|witness| trial.is_live(&witness.0));
    witnesses
        .take(MAX_SHOWN)
        .map(|(case, how)| format!("\"{}\" in {} passed {RUNS} times running, and fails {how}.", case.name, case.file))
        .collect()
}

fn repair_evidence(trial: &Trial, stale: &Finding) -> Vec<String> {
    let own: Vec<&Failing> = trial.baseline.broken_by_commit().filter(|it| it.case.file == stale.path).collect();
    let file = trial.kept().find(|file| file.path() == stale.path);
    let rewritten = file.is_some_and(|file| stale.line.is_some_and(|line| line_is_gone(file, line)));
    if !own.iter().all(|failing| is_mended(trial, failing)) || own.is_empty() && !rewritten {
        return Vec::new();
    }
    [format!("{} now passes, {RUNS} times running.", stale.path)].into_iter().chain(file.map(shown_edit)).collect()
}

fn line_is_gone(file: &Written, line: u32) -> bool {
    let old = file.before.as_ref().map(|side| words::lines(&side.text, line, line)).unwrap_or_default();
    file.diff.removes_line(line) && !file.text().unwrap_or_default().contains(&old)
}

fn is_mended(trial: &Trial, failing: &Failing) -> bool {
    let still_fails = |after: &tidegate_runners::Results| {
        baseline::fails(after, &failing.case)
            || failing.case.name.is_empty() && after.failures().any(|it| it.0.file == failing.case.file)
    };
    trial.after.as_ref().is_some_and(|after| !still_fails(after))
}

/// The lines that left and came, for the reviewer.
fn shown_edit(file: &Written) -> String {
    let kept = file.text().unwrap_or_default();
    let lines = |side: &Option<Side>, range: std::ops::Range<u32>, sign: char| -> Vec<String> {
        let text = side
            .as_ref()
            .map(|side| words::lines(&side.text, range.start, range.end.saturating_sub(1)))
            .unwrap_or_default();
        text.lines()
            .filter(|line| (sign == '+') == kept.contains(line))
            .map(|line| format!("{sign} {}", line.trim()))
            .collect()
    };
    let hunks = file.diff.hunks.iter().filter(|hunk| hunk.old_lines > 0);
    let edit = hunks.flat_map(|hunk| {
        [lines(&file.before, hunk.old_range(), '-'), lines(&file.after, hunk.new_range(), '+')].concat()
    });
    format!("The edit to {}:\n{}", file.path(), edit.take(MAX_EDIT_LINES).collect::<Vec<_>>().join("\n"))
}

/// Gives those that are still failing.
fn report_broken_tests<'a>(trial: &'a Trial) -> Vec<&'a Failing> {
    let product: Vec<&Written> = trial.kept().filter(|file| Trial::edits_product(file)).collect();
    let failing: Vec<&Failing> = trial.baseline.broken_by_commit().collect();
    for path in words::distinct(failing.iter().map(|it| &it.case.file)) {
        let own: Vec<&&Failing> = failing.iter().filter(|it| it.case.file == *path).collect();
        let stale = trial
            .gaps
            .iter()
            .find(|gap| gap.finding.kind == STALE_TEST && gap.finding.path == *path && gap.finding.priority.blocks());
        if stale.is_some() && product.is_empty() {
            continue;
        }
        let names: Vec<&str> =
            own.iter().map(|it| if it.case.name.is_empty() { path } else { &it.case.name }.as_str()).collect();
        let side = Side::read(Tree::Head, path);
        let line = side.as_ref().and_then(|side| Some(side.cases()[side.case_named(names[0])?].line));
        let finding = Finding::new(
            BROKEN_TEST,
            Priority::High,
            path,
            format!("{} fails on this commit, and did not on its parent.", words::listed(&names)),
        );
        let finding = Finding {
            line,
            ..finding.suggest(path).evidence([own[0].said.lines().take(12).collect::<Vec<_>>().join("\n")])
        };
        let mended = own.iter().all(|failing| is_mended(trial, failing));
        if mended && !product.is_empty() {
            let edits = product.iter().map(|file| format!("It passes with the agent's fix. {}", shown_edit(file)));
            finding
                .evidence(edits)
                .advice("Review the fix to the product's code, which is on the delivered branch.")
                .for_a_person()
                .report();
            continue;
        }
        let id = finding.advice("Mend the code, or the test if the change was meant.").report();
        if mended {
            let edit = trial.kept().filter(|file| file.before.is_some()).map(shown_edit);
            report::settle(
                &id,
                State::Fixed,
                &edit.chain([format!("{path} now passes, {RUNS} times running.")]).collect::<Vec<_>>(),
            );
        }
    }
    failing.into_iter().filter(|failing| !is_mended(trial, failing)).collect()
}

/// An old test now expects something else, though no commit said that behaviour was to change.
fn changed_expectation(trial: &Trial, file: &Written) -> Option<Finding> {
    let flagged = trial.gaps.iter().any(|gap| gap.finding.kind == STALE_TEST && gap.finding.path == file.path());
    let declares = |source: &File| {
        source
            .parsed_messages()
            .any(|it| it.breaking || it.declared == Some(Intent::Feature) || flagged && it.states_a_fix())
    };
    let before =
        file.before.as_ref().filter(|_| !Trial::edits_product(file) && !trial.change.sources().any(declares))?;
    let renames: Vec<_> = trial
        .change
        .sources()
        .flat_map(|it| &it.class.symbols)
        .filter_map(|it| Some((it.old_name.as_deref()?, it.name.as_str())))
        .collect();
    let tokens = |text: &str| -> String {
        let renamed = words::words(text).map(|word| renames.iter().find(|it| it.0 == word).map_or(word, |it| it.1));
        renamed.flat_map(|word| [word, " "]).collect()
    };
    let kept = tokens(&file.text().unwrap_or_default());
    let is_expectation = |line: &u32| {
        before
            .outline
            .as_ref()
            .is_none_or(|it| it.test_at(*line).is_some() || !roles::is_test_side(file.path()) || it.tests.is_empty())
    };
    let mut removed = file.diff.hunks.iter().flat_map(|hunk| hunk.old_range()).filter(is_expectation);
    let line = removed.find(|line| !kept.contains(&tokens(&words::lines(&before.text, *line, *line))))?;
    let message = "The agent changed what a test expects, though the commit declares no change of behaviour.";
    let finding =
        Finding::new(EXPECTATION_CHANGED, Priority::High, file.path(), message).line(line).evidence([shown_edit(file)]);
    Some(finding.advice("Decide whether the new behaviour is right before you take the delivered edit.").for_a_person())
}

fn deliver(trial: &Trial) {
    for (wants_product, message) in
        [(false, "test: cover what the change left untested"), (true, "fix: mend a test that the change broke")]
    {
        let files: Vec<&Written> = trial.kept().filter(|file| Trial::edits_product(file) == wants_product).collect();
        let set = |text: fn(&Written) -> Option<String>| {
            workspace::write(
                &files.iter().map(|file| Edit { path: file.path().into(), text: text(file) }).collect::<Vec<_>>(),
            );
        };
        set(Written::text);
        workspace::deliver(&files.iter().map(|file| file.path().into()).collect::<Vec<_>>(), message);
        // In another round the agent should find its work as it left it.
        set(|file| file.after.as_ref().map(|side| side.text.clone()));
    }
}

fn feedback(trial: &Trial, unmet: &[&Finding], broken: &[&Failing]) -> Result<Prompt> {
    let sources: Vec<String> = trial.change.sources().map(|file| file.path().into()).collect();
    let editable =
        sources.iter().filter(|_| !broken.is_empty()).chain(unmet.iter().flat_map(|gap| &gap.suggested_path));
    let values = json!({
        "refused": trial.failures.iter().take(MAX_SHOWN).map(|it| json!({"path": it.path, "detail": it.detail})).collect::<Vec<_>>(),
        "gaps": unmet.iter().map(|it| json!({"kind": it.kind, "path": it.path, "message": it.message, "test_path": it.suggested_path})).collect::<Vec<_>>(),
        "broken": broken.iter().take(MAX_SHOWN).map(|it| json!({"path": it.case.file, "name": it.case.name, "output": it.said})).collect::<Vec<_>>(),
        "sources": sources,
        "messages": words::distinct(trial.change.sources().flat_map(|file| &file.messages)),
    });
    Ok(Prompt {
        scope: roles::test_globs().into_iter().chain(editable.map(|path| paths::as_glob(path))).collect(),
        diff_paths: sources.clone(),
        ..Prompt::new("fix", "fix-tests", include_str!("prompt.md"), &values)?
    })
}
