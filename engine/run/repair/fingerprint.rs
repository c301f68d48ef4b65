//! Telling whether a failure is the one that the agent was already asked to repair.

use crate::model::finding::RecordedFinding;
use crate::model::state::StepRow;

/// A longer number is a time or an id.
const MAX_MEANINGFUL_DIGITS: usize = 8;
const AFTER_A_MEASURE: [&str; 4] = ["ms", "s", "seconds", "|"];
const BEFORE_A_MEASURE: [&str; 3] = ["line", "duration_ms", "duration_ms:"];

/// The same for two failures that differ only in times, positions and temporary names.
pub fn of(failed: &[&StepRow], findings: &[RecordedFinding]) -> String {
    let mut texts: Vec<&str> = Vec::new();
    for StepRow { outcome, .. } in failed {
        texts.push(&outcome.id);
        // A step's findings say all that its reason does.
        if findings.iter().all(|found| found.step != outcome.id) {
            texts.extend(outcome.reason.as_deref());
        }
    }
    for RecordedFinding { finding, .. } in findings {
        texts.extend([&finding.kind, &finding.path, &finding.message].map(String::as_str));
        texts.extend(finding.symbol.as_deref());
        texts.extend(finding.evidence.iter().map(String::as_str));
    }
    let words: Vec<&str> = texts.into_iter().flat_map(lasting_words).collect();
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(words.join(" ").as_bytes()))
}

/// The words that would be the same if the same failure happened again.
fn lasting_words(text: &str) -> Vec<&str> {
    let words: Vec<&str> = text.split_whitespace().collect();
    let mut lasting = Vec::new();
    for (index, &word) in words.iter().enumerate() {
        let bare = word.trim_matches(|character: char| character.is_ascii_punctuation());
        let has_digit = bare.bytes().any(|byte| byte.is_ascii_digit());
        let is_small_number = bare.len() <= MAX_MEANINGFUL_DIGITS && bare.bytes().all(|byte| byte.is_ascii_digit());
        let is_measure =
            words.get(index + 1).is_some_and(|next| AFTER_A_MEASURE.contains(&next.trim_matches([')', ','])))
                || index > 0 && BEFORE_A_MEASURE.contains(&words[index - 1]);
        if !has_digit || is_small_number && !is_measure {
            lasting.push(word);
        }
    }
    lasting
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_and_positions_do_not_make_a_new_failure_but_results_do() {
        let failure = |time, line, got| {
            lasting_words(&format!("a.js:{line}:3 expected 5, got {got} ({time} ms) at 10:0{time}")).join(" ")
        };
        assert_eq!(failure(1, 7, 4), failure(2, 9, 4));
        assert_ne!(failure(1, 7, 4), failure(1, 7, 3));
    }
}
