//! The findings of earlier reviews, so that each keeps its id however it is worded next time.

use serde::{Deserialize, Serialize};
use tidegate_outputs::PUSH;
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::report::{self, Finding};
use tidegate_text::words;

use crate::reply::{PRIORITIES, Remark};

const KIND: &str = "REVIEW";
/// Of the words in either message, in percent.
const MIN_SHARED_WORDS: usize = 70;
const MAX_REMEMBERED: usize = 40;
const MAX_MESSAGE_CHARS: usize = 1500;

/// A finding that a review raised. It is stored between runs under these field names.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Raised {
    pub id: String,
    pub path: String,
    pub line: Option<u32>,
    pub message: String,
    /// Its first wording.
    key: String,
    /// The line that it is about.
    code: String,
    /// Its priority, as an index into `PRIORITIES`.
    rank: u8,
    for_a_person: bool,
    /// The last run that reported it.
    run: String,
}

impl Raised {
    pub fn recall_all() -> Vec<Self> {
        let Some(json) = report::recall() else { return Vec::new() };
        serde_json::from_str(&json).unwrap_or_default()
    }

    /// It has no id until it is reported.
    fn new(remark: &Remark, run: &str) -> Self {
        let message = format!("{:.MAX_MESSAGE_CHARS$}", remark.message.trim());
        let rank = remark.priority() as u8;
        Self {
            id: String::new(),
            path: remark.path().into(),
            line: remark.line(),
            key: format!("{rank} {message}"),
            message,
            code: code_at(remark),
            rank,
            for_a_person: remark.is_for_a_person(),
            run: run.into(),
        }
    }

    pub fn is_approved(&self) -> bool {
        self.answer().as_deref() == Some("approve")
    }

    /// What a person has answered to it.
    fn answer(&self) -> Option<String> {
        report::param(&format!("answer.{}", self.id))
    }

    /// `code` is the line that the remark is about.
    fn likeness_to(&self, remark: &Remark, code: &str) -> Likeness {
        if self.path != remark.path() {
            return Likeness::Different;
        }
        let is_worded_alike = are_worded_alike(&self.message, &remark.message);
        let is_same_code = !self.code.is_empty() && self.code == code;
        let is_named = remark.id.as_ref() == Some(&self.id);
        let is_same = is_named || remark.message.trim() == self.message || (is_worded_alike && is_same_code);
        let is_graver = (remark.priority() as u8) < self.rank;
        if is_same && !is_graver {
            Likeness::Same
        } else if is_same || is_worded_alike {
            Likeness::Similar
        } else {
            Likeness::Different
        }
    }

    fn is_repeated_by(&self, remark: &Remark, code: &str) -> bool {
        match self.likeness_to(remark, code) {
            Likeness::Same => true,
            // A person's answer must not carry over to other code, or to something graver.
            Likeness::Similar => self.answer().is_none(),
            Likeness::Different => false,
        }
    }

    fn is_duplicate_of(&self, other: &Self) -> bool {
        self.path == other.path && self.line == other.line && self.message == other.message
    }

    fn report(&mut self) {
        let priority = PRIORITIES[usize::from(self.rank)];
        let finding = Finding::new(KIND, priority, &self.path, &self.message).key(&self.key);
        self.id = Finding { line: self.line, needs_person: self.for_a_person, ..finding }.report();
    }
}

/// How a new remark compares with an earlier finding.
#[derive(Debug, PartialEq)]
enum Likeness {
    Same,
    /// The same complaint, but graver or about other code.
    Similar,
    Different,
}

fn are_worded_alike(first: &str, second: &str) -> bool {
    let first = words::distinct(words::parts(first));
    let second = words::distinct(words::parts(second));
    let shared = first.iter().filter(|word| second.contains(word)).count();
    let in_either = first.len() + second.len() - shared;
    shared * 100 >= in_either.max(1) * MIN_SHARED_WORDS
}

/// The line that a remark is about. Empty if it names none that exists.
fn code_at(remark: &Remark) -> String {
    if let Some(path) = &remark.path
        && let Some(line) = remark.line()
        && let Some(text) = repo::text(Tree::Head, path)
    {
        return words::quote_line(&text, line);
    }
    String::new()
}

/// Reports a review's remarks, and the questions of this run that nobody has answered yet. Gives all of those.
pub fn report_all(remarks: &[Remark], mut earlier: Vec<Raised>) -> Vec<Raised> {
    let run = report::param("run").unwrap_or_default();
    let mut current: Vec<Raised> = Vec::new();
    for remark in remarks {
        let mut raised = Raised::new(remark, &run);
        if let Some(position) = earlier.iter().position(|known| known.is_repeated_by(remark, &raised.code)) {
            // The id is made from the key.
            raised.key = earlier.remove(position).key;
        }
        if !current.iter().any(|other| raised.is_duplicate_of(other)) {
            current.push(raised);
        }
    }
    // In a push, a question for a person stays open even if the next review does not repeat it.
    if PUSH.is_set() {
        let is_unanswered = |raised: &mut Raised| raised.for_a_person && raised.run == run && raised.answer().is_none();
        current.extend(earlier.extract_if(.., is_unanswered));
    }
    for raised in &mut current {
        raised.report();
    }

    earlier.retain(Raised::is_approved);
    let remembered: Vec<&Raised> = current.iter().chain(&earlier).take(MAX_REMEMBERED).collect();
    report::remember(&serde_json::json!(remembered).to_string());
    current
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use tidegate_sdk::report::Priority;

    use super::*;

    #[test]
    fn a_remark_is_the_same_finding_only_for_the_same_code_and_nothing_graver() {
        let message = "The total ignores the quantity of each item";
        let reworded = "Total ignores the quantity of each cart item";
        let earlier = Raised {
            id: "f1".into(),
            path: "cart.js".into(),
            message: message.into(),
            code: "sum += price".into(),
            rank: Priority::High as u8,
            ..Raised::default()
        };
        let cases = [
            ("cart.js", None, "high", message, "other()", Likeness::Same),
            ("cart.js", Some("f1"), "low", "Still wrong", "", Likeness::Same),
            ("cart.js", None, "high", reworded, "sum += price", Likeness::Same),
            ("cart.js", None, "high", reworded, "other()", Likeness::Similar),
            ("cart.js", Some("f1"), "critical", "Still wrong", "", Likeness::Similar),
            ("cart.js", None, "high", "A password is logged", "sum += price", Likeness::Different),
            ("order.js", Some("f1"), "high", message, "sum += price", Likeness::Different),
        ];
        for (path, id, priority, message, code, expected) in cases {
            let written = json!({"id": id, "priority": priority, "path": path, "message": message});
            let remark: Remark = serde_json::from_value(written.clone()).unwrap();
            assert_eq!(earlier.likeness_to(&remark, code), expected, "{written} about `{code}`");
        }
    }
}
