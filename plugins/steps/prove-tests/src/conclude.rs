//! From a trial to findings, a delivery, and what to tell the agent.

use serde_json::json;
use tidegate_analysis::change::File;
use tidegate_analysis::kinds::{EXPECTATION_CHANGED, STALE_TEST};
use tidegate_analysis::message::Intent;
use tidegate_analysis::roles;
use tidegate_outputs::{FAILURES, Failure, TESTS_TRIED};
use tidegate_runners::baseline::{self, Failing};
use tidegate_runners::{Results, declared};
use tidegate_sdk::Result;
use tidegate_sdk::agent::{self, Prompt};
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::report::{self, Finding, Priority, RecordedFinding, State};
use tidegate_sdk::workspace::{self, Edit};
use tidegate_text::{paths, words};

use crate::trial::{RUNS, Trial};
use crate::written::{Side, Written};

const MAX_SHOWN: usize = 10;
const MAX_EDIT_LINES: usize = 20;

pub fn settle_and_deliver(trial: &Trial) -> Result<()> {
    let tried = TESTS_TRIED.joined()?;
    let refusals: Vec<Failure> = FAILURES.joined()?.into_iter().chain(trial.failures.clone()).collect();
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
    if trial.baseline.can_run_tests() && (!still_broken.is_empty() || !unmet.is_empty() && !trial.files.is_empty()) {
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
    let (Some(after), file) = (&trial.after, &failing.case.file) else { return false };
    if failing.persists(after) {
        return false;
    }
    if failing.case.name.is_empty() {
        return after.any_passed() && after.failures().all(|(case, _)| case.file != *file);
    }
    // A case that no longer runs is not mended. One that was renamed or deleted has been vetted as that.
    let cases = declared::cases(Tree::Draft, file);
    let Some(table) = declared::case_named(&cases, &failing.case.name) else {
        let was_declared = declared::case_named(&declared::cases(Tree::Head, file), &failing.case.name).is_some();
        return after.passed(&failing.case) || was_declared && trial.kept().any(|written| written.path() == file);
    };
    let rows = |results: &Results| {
        results
            .of_file(file)
            .filter(|(case, _)| results.ran(case) && declared::case_named(&cases, &case.name) == Some(table))
            .count()
    };
    after.passed(&failing.case) || rows(after) >= rows(&trial.baseline.results).max(1)
}

/// The lines that left and came, for the reviewer.
fn shown_edit(file: &Written) -> String {
    let kept = file.text().unwrap_or_default();
    let lines = |side: &Option<Side>, range: std::ops::Range<u32>, sign: char| -> Vec<String> {
        let text = side
            .as_ref()
            .map(|side| words::lines(&side.text, range.start, range.end.saturating_sub(1)))
            .unwrap_or_default();
        let before = file.before.as_ref().map_or("", |side| side.text.as_str());
        let is_gone = |line: &str| kept.matches(line).count() < before.matches(line).count();
        text.lines()
            .filter(|line| if sign == '+' { kept.contains(line) } else { is_gone(line) })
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
    for own in baseline::by_file(trial.baseline) {
        let path = &own[0].case.file;
        let stale = trial
            .gaps
            .iter()
            .find(|gap| gap.finding.kind == STALE_TEST && gap.finding.path == *path && gap.finding.priority.blocks());
        let finding = baseline::broken_test(&own);
        let mended = own.iter().all(|failing| is_mended(trial, failing));
        // The stale test's own finding has the evidence of its repair.
        if stale.is_some() && mended && product.is_empty() {
            continue;
        }
        if mended && !product.is_empty() {
            let edits = product.iter().map(|file| format!("It passes with the agent's fix. {}", shown_edit(file)));
            finding
                .evidence(edits)
                .advice("Review the fix to the product's code, which is on the delivered branch.")
                .for_a_person()
                .report();
            continue;
        }
        let id = finding.report();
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
        let Some(outline) = &before.outline else { return true };
        // A table or a helper outside the cases says what they expect, too.
        let is_shared = trial.has_broken_case(file) && outline.imports.iter().all(|import| import.line < *line);
        outline.test_at(*line).is_some() || is_shared || !roles::is_test_side(file.path()) || outline.tests.is_empty()
    };
    let mut removed = file.diff.hunks.iter().flat_map(|hunk| hunk.old_range()).filter(is_expectation);
    // Another case may have the very same line, so a line is looked for in its own case.
    let is_kept = |line: u32| {
        let old = before.outline.as_ref().and_then(|outline| outline.test_at(line));
        let successor = (0..file.cases().len()).find(|at| old.is_some() && file.original(*at) == old);
        let wanted = tokens(&words::lines(&before.text, line, line));
        match (successor, old, &file.after) {
            (Some(at), ..) if file.dropped.contains(&at) => true,
            (Some(at), Some(old), Some(after)) => {
                let [old, new] =
                    [before.source_of(old), after.source_of(&file.cases()[at])].map(|source| tokens(&source));
                wanted.is_empty() || new.matches(&wanted).count() >= old.matches(&wanted).count()
            }
            _ => wanted.is_empty() || kept.matches(&wanted).count() >= tokens(&before.text).matches(&wanted).count(),
        }
    };
    let line = removed.find(|line| !is_kept(*line))?;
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
