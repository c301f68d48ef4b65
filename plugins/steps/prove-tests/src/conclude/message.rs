//! The message of the commit that holds the written tests: what they cover, and how that was shown.

use tidegate_text::words;

use crate::proof::{Proof, RUNS, Witness};

const MAX_SUBJECT_CHARS: usize = 72;
const MAX_LISTED: usize = 20;

pub fn of_tests(proof: &Proof, formatters: &[String]) -> String {
    let mut message = subject(proof) + "\n\n";
    for shown in words::distinct(proof.kept_witnesses().map(how_it_was_shown)).iter().take(MAX_LISTED) {
        message += &format!("- {shown}\n");
    }
    let passed = words::distinct(formatters.iter().chain(&proof.checked.passed).map(String::as_str));
    if !passed.is_empty() {
        message += &format!("\nChecked with {}.\n", passed.join(", "));
    }
    if let Some(not_run) = checkers_not_run(proof) {
        message += &format!("\n{not_run}\n");
    }
    message.replace("\n\n\n", "\n\n").trim_end().into()
}

pub fn checkers_not_run(proof: &Proof) -> Option<String> {
    let sentences = words::distinct(proof.checked.not_run.clone());
    if sentences.is_empty() { None } else { Some(sentences.join(" ")) }
}

pub fn how_it_was_shown(Witness { case, how, .. }: &Witness) -> String {
    format!("\"{}\" in {} passed {RUNS} times running, and fails {how}.", case.name, case.file)
}

fn subject(proof: &Proof) -> String {
    let mut covered = Vec::new();
    for gap in proof.gaps {
        let mut witnesses = proof.witnesses.get(gap.id.as_str()).into_iter().flatten();
        if witnesses.any(|witness| proof.is_kept(&witness.case)) {
            covered.push(gap.finding.symbol.as_ref().unwrap_or(&gap.finding.path));
        }
    }
    if covered.is_empty() {
        return "test: bring the tests up to date with the change".into();
    }
    let subject = format!("test: cover {}", words::listed(&words::distinct(covered)).replace('`', ""));
    if subject.len() > MAX_SUBJECT_CHARS { "test: cover what the change left untested".into() } else { subject }
}
