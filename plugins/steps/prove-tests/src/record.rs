//! The trial as an artifact.

use tidegate_analysis::plan::{code, escaped, or_none};
use tidegate_runners::Results;
use tidegate_runners::baseline::Blame;

use crate::trial::Trial;

pub fn markdown(trial: &Trial) -> String {
    let row = |label: &str, results: &Results| {
        let [passed, failed, skipped] = results.counts();
        format!("| {label} | {passed} | {failed} | {skipped} | {} |\n", results.broken.len())
    };
    let failing = |blame: Blame| -> String {
        let own = trial.baseline.failing.iter().filter(|failing| failing.blame == blame);
        own.map(|it| {
            format!(
                "- {}: {}\n",
                code(&it.case.file),
                if it.case.name.is_empty() { "does not load".into() } else { escaped(&it.case.name) }
            )
        })
        .collect()
    };
    let witnesses = trial.proofs.values().flatten().filter(|witness| trial.is_live(&witness.0));
    let sections = [
        ("Affected test files", trial.baseline.files.iter().map(|path| format!("- {}\n", code(path))).collect()),
        ("Broken by the commit", failing(Blame::Commit)),
        ("Failing on the parent too (these do not block)", failing(Blame::Older)),
        ("Could not be compared with the parent", failing(Blame::Unknown)),
        ("Failed once, then passed", failing(Blame::Flaky)),
        (
            "Proven",
            witnesses
                .map(|(case, how)| {
                    format!("- {} in {} fails {}\n", escaped(&case.name), code(&case.file), escaped(how))
                })
                .collect(),
        ),
        (
            "Refused",
            trial
                .failures
                .iter()
                .map(|failure| format!("- {}: {}\n", code(&failure.path), escaped(failure.summary())))
                .collect(),
        ),
        ("Written but not run", trial.unrun.iter().map(|path| format!("- {}\n", code(path))).collect()),
    ];
    let mut text = String::from("| | Passed | Failed | Skipped | Files that do not load |\n|---|---|---|---|---|\n");
    text += &row("Before", &trial.baseline.results);
    text.extend(trial.after.iter().map(|after| row("After", after)));
    text.extend(sections.map(|(title, body)| format!("\n## {title}\n\n{}", or_none(body))));
    text
}
