//! The proof as an artifact.

use tidegate_analysis::plan::{code, escaped, or_none};
use tidegate_runners::baseline::Blame;
use tidegate_runners::{Counts, Results};

use crate::proof::{Proof, Witness};

pub fn markdown(proof: &Proof) -> String {
    let mut text = String::from("| | Passed | Failed | Skipped | Files that do not load |\n|---|---|---|---|---|\n");
    text += &row("Before", &proof.baseline.results);
    if let Some(confirmed) = &proof.confirmed {
        text += &row("After", confirmed);
    }

    text += &section("Affected test files", proof.baseline.files.iter().map(|path| code(path)));
    text += &section("Broken by the commit", failures(proof, Blame::Commit));
    text += &section("Failing on the parent too (these do not block)", failures(proof, Blame::Older));
    text += &section("Could not be compared with the parent", failures(proof, Blame::Unknown));
    text += &section("Failed once, then passed", failures(proof, Blame::Flaky));
    text += &section("Proven", proof.kept_witnesses().map(proven));
    let refused =
        proof.failures.iter().map(|failure| format!("{}: {}", code(&failure.path), escaped(failure.summary())));
    text += &section("Refused", refused);
    text += &section("Written but not run", proof.unrun.iter().map(|unrun| code(&unrun.path)));
    text
}

fn row(label: &str, results: &Results) -> String {
    let Counts { passed, failed, skipped } = results.counts();
    format!("| {label} | {passed} | {failed} | {skipped} | {} |\n", results.broken.len())
}

fn section(title: &str, items: impl IntoIterator<Item = String>) -> String {
    let list = items.into_iter().map(|item| format!("- {item}\n")).collect();
    format!("\n## {title}\n\n{}", or_none(list))
}

fn failures(proof: &Proof, blame: Blame) -> Vec<String> {
    let mut items = Vec::new();
    for failing in proof.baseline.failing_with(blame) {
        let name = if failing.case.is_whole_file() { "does not load".into() } else { escaped(&failing.case.name) };
        items.push(format!("{}: {name}", code(&failing.case.file)));
    }
    items
}

fn proven(Witness { case, how, .. }: &Witness) -> String {
    format!("{} in {} fails {}", escaped(&case.name), code(&case.file), escaped(how))
}
