//! Failures counted across runs, and the Signs that the repeated ones become.

use serde::{Deserialize, Serialize};
use tidegate_outputs::{Failure, Fault};

use crate::advice;

const RUNS_BEFORE_A_SIGN: u32 = 2;
const MAX_SIGNS: usize = 20;
const MAX_PATTERNS: usize = 200;
const MAX_EXAMPLE_CHARS: usize = 240;
/// A line of a test's output with one of these says what went wrong.
const ERROR_WORDS: [&str; 5] = ["Error", "expected", "Expected", "!==", "assert"];

/// The most recently seen pattern comes first.
#[derive(Default, Serialize, Deserialize)]
pub struct Memory {
    patterns: Vec<Pattern>,
}

/// One way of failing, and how often it was seen.
#[derive(Serialize, Deserialize)]
pub struct Pattern {
    pub fault: Fault,
    /// What makes two failures of this fault the same one. Empty where the fault says it all.
    cause: String,
    pub runs: u32,
    last_run: String,
    last_commit: String,
    pub example: String,
}

impl Memory {
    pub fn record(&mut self, failures: &[Failure], run: &str, commit: &str) {
        for failure in failures {
            // Both the fault as such, and its particular cause, can be what repeats.
            self.count(failure, String::new(), run, commit);
            let cause = cause_of(failure);
            if !cause.is_empty() {
                self.count(failure, cause, run, commit);
            }
        }
        self.patterns.truncate(MAX_PATTERNS);
    }

    /// Moves the failure's pattern to the front. A run counts once, however often it fails in the same way.
    fn count(&mut self, failure: &Failure, cause: String, run: &str, commit: &str) {
        let position = self.patterns.iter().position(|known| known.fault == failure.fault && known.cause == cause);
        let mut runs = 1;
        if let Some(position) = position {
            let known = self.patterns.remove(position);
            runs = if known.last_run == run { known.runs } else { known.runs + 1 };
        }
        let example = format!("{}: {}", failure.path, failure.summary());
        let pattern = Pattern {
            fault: failure.fault,
            cause,
            runs,
            last_run: run.into(),
            last_commit: commit.into(),
            example: format!("{example:.MAX_EXAMPLE_CHARS$}"),
        };
        self.patterns.insert(0, pattern);
    }

    /// The patterns that stand for a fault, whatever its cause.
    pub fn general_patterns(&self) -> impl Iterator<Item = &Pattern> {
        self.patterns.iter().filter(|pattern| pattern.cause.is_empty())
    }

    /// Each Sign as Markdown.
    pub fn signs(&self) -> Vec<String> {
        let repeated = self.patterns.iter().filter(|pattern| pattern.runs >= RUNS_BEFORE_A_SIGN);
        repeated.take(MAX_SIGNS).map(Pattern::sign).collect()
    }
}

impl Pattern {
    fn sign(&self) -> String {
        let advice = advice::on(self.fault);
        let mut name = advice.name.to_string();
        let mut instruction = advice.instruction.to_string();
        if !self.cause.is_empty() {
            name += &format!(" ({:.60})", self.cause);
            instruction = format!("This keeps being refused here, so avoid it: {}", self.cause);
        }
        format!(
            "### Sign: {name}\n- **Trigger**: Writing {} for this project\n- **Instruction**: {instruction}\n\
             - **Added after**: {} runs failed this way, the last on {}\n- **Example**: {}\n",
            advice.prompt, self.runs, self.last_commit, self.example
        )
    }
}

/// The part of a failure that is about the project, not about one test's name or line. It may be empty.
fn cause_of(failure: &Failure) -> String {
    let cause = match failure.fault {
        Fault::TestFails => first_error(&failure.detail),
        // The summary's first two words say where in the page it is.
        Fault::DocInvents | Fault::DocHasBrokenLink => {
            failure.summary().splitn(3, ' ').nth(2).unwrap_or_default().into()
        }
        Fault::OutOfScope => format!("editing {}", failure.path),
        _ => String::new(),
    };
    format!("{cause:.MAX_EXAMPLE_CHARS$}")
}

/// The first error in the test output that follows a failure's summary.
fn first_error(detail: &str) -> String {
    let mut lines = detail.lines().skip(1).map(str::trim).filter(|line| !line.is_empty());
    let Some(error) = lines.find(|line| ERROR_WORDS.iter().any(|word| line.contains(word))) else {
        return String::new();
    };
    if error.ends_with(':') {
        return format!("{error} {}", lines.next().unwrap_or_default());
    }
    error.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sign_takes_two_runs_and_is_given_once() {
        let failure = Failure::new(Fault::TestWeakened, "a.test.js", "It removes a test.");
        let mut memory = Memory::default();
        memory.record(&[failure.clone(), failure.clone()], "run-1", "abc");
        assert!(memory.signs().is_empty());
        for run in ["run-2", "run-3"] {
            memory.record(std::slice::from_ref(&failure), run, "def");
            assert_eq!(memory.signs().len(), 1);
        }
    }

    #[test]
    fn signs_are_bounded() {
        let failures: Vec<_> =
            (0..50).map(|n| Failure::new(Fault::OutOfScope, &format!("src/{n}.js"), "Dropped.")).collect();
        let mut memory = Memory::default();
        memory.record(&failures, "run-1", "abc");
        memory.record(&failures, "run-2", "abc");
        assert_eq!(memory.signs().len(), MAX_SIGNS);
    }

    #[test]
    fn a_cause_leaves_out_what_is_particular_to_one_test() {
        let cases = [
            (Fault::TestFails, "`adds` fails.\n  at a.js:3\n  TypeError: no total\n  more", "TypeError: no total"),
            (
                Fault::TestFails,
                "`adds` fails.\nExpected values to be equal:\n\n1 != 2",
                "Expected values to be equal: 1 != 2",
            ),
            (Fault::TestFails, "`asserts` fails.\nkilled", ""),
            (Fault::DocInvents, "Line 3 names `ghost`.", "names `ghost`."),
            (Fault::OutOfScope, "Dropped.", "editing src/a.js"),
            (Fault::TestIsFlaky, "It failed once.", ""),
        ];
        for (fault, detail, expected) in cases {
            assert_eq!(cause_of(&Failure::new(fault, "src/a.js", detail)), expected);
        }
    }
}
