//! Failures counted across runs, and the Signs that the repeated ones become.

use serde::{Deserialize, Serialize};
use tidegate_outputs::{Failure, Fault};
use tidegate_text::words;

use crate::advice;

const RUNS_BEFORE_A_SIGN: u32 = 2;
const MAX_SIGNS: usize = 20;
const MAX_PATTERNS: usize = 200;
const MAX_EXAMPLE_CHARS: usize = 240;

/// The most recently seen pattern comes first.
#[derive(Default, Serialize, Deserialize)]
pub struct Memory {
    patterns: Vec<Pattern>,
}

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
    pub fn note(&mut self, failures: &[Failure], run: &str, commit: &str) {
        for failure in failures {
            // Both the fault as such, and its particular cause, can be what repeats.
            for cause in words::distinct([String::new(), cause_of(failure)]) {
                let known = self
                    .patterns
                    .iter()
                    .position(|it| it.fault == failure.fault && it.cause == cause)
                    .map(|at| self.patterns.remove(at));
                let runs = known.map_or(1, |known| known.runs + u32::from(known.last_run != run));
                let example = format!("{:.MAX_EXAMPLE_CHARS$}", format!("{}: {}", failure.path, failure.summary()));
                self.patterns.insert(
                    0,
                    Pattern {
                        fault: failure.fault,
                        cause,
                        runs,
                        last_run: run.into(),
                        last_commit: commit.into(),
                        example,
                    },
                );
            }
        }
        self.patterns.truncate(MAX_PATTERNS);
    }

    pub fn general(&self) -> impl Iterator<Item = &Pattern> {
        self.patterns.iter().filter(|pattern| pattern.cause.is_empty())
    }

    pub fn signs(&self) -> Option<String> {
        let repeated = self.patterns.iter().filter(|pattern| pattern.runs >= RUNS_BEFORE_A_SIGN);
        let signs: Vec<String> = repeated.take(MAX_SIGNS).map(Pattern::sign).collect();
        (!signs.is_empty()).then(|| signs.join("\n"))
    }
}

impl Pattern {
    fn sign(&self) -> String {
        let advice = advice::on(self.fault);
        let (name, instruction) = match self.cause.as_str() {
            "" => (advice.name.to_string(), advice.instruction.to_string()),
            cause => (
                format!("{} ({:.60})", advice.name, cause),
                format!("This keeps being refused here, so avoid it: {cause}"),
            ),
        };
        format!(
            "### Sign: {name}\n- **Trigger**: Writing {} for this project\n- **Instruction**: {instruction}\n\
             - **Added after**: {} runs failed this way, the last on {}\n- **Example**: {}\n",
            advice.prompt, self.runs, self.last_commit, self.example
        )
    }
}

/// The part of a failure that is about the project, not about one test's name or line.
fn cause_of(failure: &Failure) -> String {
    let cause = match failure.fault {
        Fault::TestFails => {
            let telling =
                |line: &&str| ["Error", "expected", "Expected", "!==", "assert"].iter().any(|word| line.contains(word));
            let mut lines = failure
                .detail
                .lines()
                .skip(1)
                .map(str::trim)
                .filter(|line| !line.is_empty())
                .skip_while(|line| !telling(line));
            let first = lines.next().unwrap_or_default();
            if first.ends_with(':') { format!("{first} {}", lines.next().unwrap_or_default()) } else { first.into() }
        }
        Fault::DocInvents | Fault::DocHasBrokenLink => {
            failure.summary().splitn(3, ' ').nth(2).unwrap_or_default().into()
        }
        Fault::OutOfScope => format!("editing {}", failure.path),
        _ => String::new(),
    };
    format!("{cause:.MAX_EXAMPLE_CHARS$}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sign_takes_two_runs_and_stands_once() {
        let failure = Failure::new(Fault::TestWeakened, "a.test.js", "It removes a test.");
        let mut memory = Memory::default();
        memory.note(&[failure.clone(), failure.clone()], "run-1", "abc");
        assert_eq!(memory.signs(), None);
        for run in ["run-2", "run-3"] {
            memory.note(std::slice::from_ref(&failure), run, "def");
        }
        assert_eq!(memory.signs().unwrap().matches("### Sign:").count(), 1);
    }

    #[test]
    fn signs_are_bounded() {
        let failures: Vec<_> =
            (0..50).map(|n| Failure::new(Fault::OutOfScope, &format!("src/{n}.js"), "Dropped.")).collect();
        let mut memory = Memory::default();
        ["run-1", "run-2"].iter().for_each(|run| memory.note(&failures, run, "abc"));
        assert_eq!(memory.signs().unwrap().matches("### Sign:").count(), MAX_SIGNS);
    }
}
