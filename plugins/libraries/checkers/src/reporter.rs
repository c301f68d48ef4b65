//! Reports a checker's errors as findings, and says what it has left unchecked.

use std::collections::HashSet;

use tidegate_language::checking::Project;
use tidegate_sdk::process::Finished;
use tidegate_sdk::report::{self, Finding, Priority};

use crate::Tool;
use crate::lines::Check;
use crate::older::{Age, Older};
use crate::problems::{Problem, Reading};

/// More would bury the first ones, which often cause the rest.
const MAX_FINDINGS: usize = 500;
const SAID_BYTES: usize = 500;

pub struct Reporter {
    tool: Tool,
    name: String,
    /// Projects can overlap, and so report the same error.
    seen: HashSet<Problem>,
    /// In all projects so far.
    all_new_errors: usize,
}

impl Reporter {
    pub fn new(tool: Tool) -> Self {
        Self { tool, name: tool.name(), seen: HashSet::new(), all_new_errors: 0 }
    }

    /// Reports the problems of one run, and gives the number of those that are new.
    pub fn report(&mut self, project: &Project, check: &Check, reading: Reading, finished: &Finished) -> usize {
        let mut older = Older::of(self.tool, project, check);
        let is_complete = reading.is_complete && !reading.problems.iter().any(|problem| older.hides_edits(problem));
        let mut new_errors = 0;
        let mut of_unknown_age = Vec::new();
        for problem in reading.problems {
            if problem.line.is_some() && !self.seen.insert(problem.clone()) {
                continue;
            }
            match older.age_of(&problem) {
                Age::New => {
                    new_errors += 1;
                    self.all_new_errors += 1;
                    self.add_finding("CHECKER_ERROR", Priority::High, problem);
                }
                Age::Older => self.add_finding("OLDER_ERROR", Priority::Low, problem),
                Age::Unknown => of_unknown_age.push(problem),
            }
        }

        let name = &self.name;
        let place = project.name();
        if new_errors == 0 && !is_complete {
            let said = finished.output_tails(SAID_BYTES).join("\n").replace(&format!("{}/", finished.root), "");
            report::unchecked(&format!(
                "{name} stops before it has checked {place}, and not for anything new.\nhint: make it pass; it {}. {said}",
                finished.ending()
            ));
        } else if new_errors == 0 && check.may_run_several {
            report::unchecked(&format!(
                "{name} fails for older errors, and may have stopped there.\nhint: mend them, or join its commands with `&&` in tidegate.toml"
            ));
        } else if let Some(first) = of_unknown_age.first() {
            report::unchecked(&format!(
                "{name} has {} more error(s) in {place}, off the changed lines, which may or may not be new: {}.\nThe first is in {}: {}",
                of_unknown_age.len(),
                older.doubt(),
                first.path,
                first.message
            ));
        }
        new_errors
    }

    fn add_finding(&self, kind: &str, priority: Priority, problem: Problem) {
        if self.all_new_errors > MAX_FINDINGS {
            return;
        }
        let message = format!("{}: {}", self.name, problem.message);
        let finding = Finding::new(kind, priority, &problem.path, &message).key(message).evidence(problem.details);
        Finding { line: problem.line, ..finding }.report();
    }
}
