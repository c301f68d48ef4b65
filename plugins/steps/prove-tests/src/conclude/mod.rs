//! From a proof to findings, a delivery, and what to tell the agent.

mod expectations;
mod message;
mod repairs;

use serde_json::{Value, json};
use tidegate_analysis::kinds::STALE_TEST;
use tidegate_analysis::{prompts, roles};
use tidegate_outputs::{FAILURES, Failure, TESTS_TRIED};
use tidegate_runners::baseline::Failing;
use tidegate_sdk::Result;
use tidegate_sdk::agent::{self, Prompt};
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::report::{self, Finding, RecordedFinding, State};
use tidegate_sdk::workspace::{self, Edit};
use tidegate_text::{paths, words};

use crate::proof::{Proof, Unrun};
use crate::written::Written;

const MAX_SHOWN: usize = 10;
const MAX_REASONS: usize = 3;

/// `formatters` are those that the written tests have been through.
pub fn report_and_deliver(proof: &Proof, formatters: &[String]) -> Result<()> {
    let unclosed = settle_gaps(proof)?;
    for Unrun { path, .. } in &proof.unrun {
        report::artifact(&format!("deferred/{path}"), &repo::text(Tree::Draft, path).unwrap_or_default());
    }
    let still_broken = repairs::report_broken_tests(proof);
    for file in proof.kept() {
        if let Some(finding) = expectations::undeclared_change(proof, file) {
            finding.report();
        }
    }

    let (fixes, tests): (Vec<&Written>, Vec<&Written>) = proof.kept().partition(|file| file.edits_product());
    deliver(&tests, &message::of_tests(proof, formatters));
    deliver(&fixes, "fix: mend a test that the change broke");

    // A refused extra is not worth a call once every gap is closed.
    let can_close_more = !unclosed.is_empty() && !proof.files.is_empty();
    if report::param("agent").is_some()
        && proof.baseline.can_run_tests()
        && (can_close_more || !still_broken.is_empty())
    {
        agent::request_fix(&feedback(proof, &unclosed, &still_broken)?);
    }
    Ok(())
}

/// Gives the gaps that the agent was asked to close, and did not.
fn settle_gaps<'a>(proof: &'a Proof) -> Result<Vec<&'a Finding>> {
    let tried = TESTS_TRIED.joined()?;
    let mut refusals = FAILURES.joined()?;
    refusals.extend(proof.failures.iter().cloned());

    // They are named once, on the first gap that is closed.
    let mut cuts: Vec<String> =
        proof.failures.iter().map(|failure| format!("Left out: {}", failure.summary())).collect();
    cuts.extend(message::checkers_not_run(proof));
    let mut unclosed = Vec::new();
    for gap in proof.gaps {
        let mut evidence = if gap.finding.kind == STALE_TEST {
            repairs::evidence(proof, &gap.finding)
        } else {
            witness_evidence(proof, gap)
        };
        let needs_browser = gap.finding.suggested_path.as_deref().is_some_and(roles::is_end_to_end);
        if !evidence.is_empty() {
            evidence.append(&mut cuts);
            report::settle(&gap.id, State::Fixed, &evidence);
        } else if needs_browser && !proof.unrun.is_empty() {
            let reasons: Vec<String> = proof.unrun.iter().map(why_not_run).collect();
            report::settle(&gap.id, State::Deferred, &reasons);
        } else if tried.contains(&gap.id) {
            report::settle(&gap.id, State::Deferred, &why_not_closed(&refusals));
            if !proof.unprovable.contains(&gap.id.as_str()) {
                unclosed.push(&gap.finding);
            }
        }
    }
    Ok(unclosed)
}

fn witness_evidence(proof: &Proof, gap: &RecordedFinding) -> Vec<String> {
    let Some(witnesses) = proof.witnesses.get(gap.id.as_str()) else { return Vec::new() };
    let kept = witnesses.iter().filter(|witness| proof.is_kept(&witness.case));
    kept.take(MAX_SHOWN).map(message::how_it_was_shown).collect()
}

fn why_not_run(Unrun { path, runner }: &Unrun) -> String {
    format!("Written as the artifact deferred/{path}, but not run: the {runner} configuration starts no server.")
}

fn why_not_closed(refusals: &[Failure]) -> Vec<String> {
    if refusals.is_empty() {
        return vec!["Not closed: no written test notices this change.".into()];
    }
    refusals.iter().take(MAX_REASONS).map(|failure| format!("Not closed: {}", failure.summary())).collect()
}

fn deliver(files: &[&Written], message: &str) {
    write_all(files, Written::text);
    let paths: Vec<String> = files.iter().map(|file| file.path().into()).collect();
    workspace::deliver(&paths, message);
    // In another round the agent should find its work as it left it.
    write_all(files, Written::text_as_written);
}

fn write_all(files: &[&Written], text: fn(&Written) -> Option<String>) {
    let edits: Vec<Edit> = files.iter().map(|file| Edit { path: file.path().into(), text: text(file) }).collect();
    workspace::write(&edits);
}

fn feedback(proof: &Proof, unclosed: &[&Finding], broken: &[&Failing]) -> Result<Prompt> {
    let sources: Vec<String> = proof.change.sources().map(|file| file.path().into()).collect();
    let mut scope = roles::test_globs();
    if !broken.is_empty() {
        scope.extend(sources.iter().map(|path| paths::as_glob(path)));
    }
    scope.extend(unclosed.iter().filter_map(|gap| gap.suggested_path.as_deref()).map(paths::as_glob));

    let refusal = |failure: &Failure| json!({"path": failure.path, "detail": failure.detail});
    let gap = |gap: &&Finding| {
        json!({
            "kind": gap.kind,
            "path": gap.path,
            "message": gap.message,
            "evidence": gap.evidence,
            "test_path": gap.suggested_path,
        })
    };
    let test = |test: &&Failing| json!({"path": test.case.file, "name": test.case.name, "output": test.said});
    let values = json!({
        "refused": proof.failures.iter().take(MAX_SHOWN).map(refusal).collect::<Value>(),
        "gaps": unclosed.iter().map(gap).collect::<Value>(),
        "broken": broken.iter().take(MAX_SHOWN).map(test).collect::<Value>(),
        "sources": sources,
        "instructions": prompts::project_instructions(),
        "messages": words::distinct(proof.change.sources().flat_map(|file| &file.messages)),
    });
    Ok(Prompt { scope, diff_paths: sources, ..Prompt::new("fix", "fix-tests", include_str!("prompt.md"), &values)? })
}
