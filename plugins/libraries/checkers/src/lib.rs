//! Finds a repository's projects, and runs each one's type checker or linter. It uses only the public SDK.

mod fingerprint;
mod lines;
mod older;
mod problems;
pub mod projects;
mod tools;

use std::collections::HashSet;

use tidegate_sdk::process::{self, Command, Finished};
use tidegate_sdk::repo::Tree;
use tidegate_sdk::report::{self, Finding, Priority};
use tidegate_sdk::{Outcome, Result};

use lines::Check;
use older::{Age, Older};
use problems::{Problem, Reading};
use projects::Project;
pub use tools::Tool;

const REMEMBERED_PASSES: usize = 200;
/// More would bury the first ones, which often cause the rest.
const MAX_FINDINGS: usize = 500;
const SAID_BYTES: usize = 500;

/// Checks each of the tool's projects, and reports what is wrong. It has failed if any error is not an older one.
pub fn check(tool: Tool) -> Result<Outcome> {
    let projects = tool.projects();
    if projects.is_empty() {
        return Ok(Outcome::Skipped(tool.why_not_used()));
    }
    if report::param("recording").is_some() {
        for check in projects.iter().flat_map(|project| lines::checks(tool, project)) {
            // The host keeps the result. One that cannot start is found out at the first stop.
            let _ = process::run(&Command { tree: Tree::Base, ..check.command() });
        }
        return Ok(Outcome::Passed);
    }

    let mut passes: Vec<u64> = report::recall().and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
    let mut checker = Checker { tool, name: tool.name(), seen: HashSet::new(), new_errors: 0 };
    let mut failures = Vec::new();
    for project in &projects {
        let version = match tool.version(project) {
            Ok(version) => version,
            Err(missing) if tool.is_required() => return Err(missing.into()),
            Err(missing) => {
                report::unchecked(&missing);
                continue;
            }
        };
        let fingerprint = version.map(|version| fingerprint::of(Tree::Head, project, &projects, &version));
        if fingerprint.is_some_and(|known| passes.contains(&known)) {
            report::log(&format!("{} is as when {} last checked it", project.name(), checker.name));
            continue;
        }
        match checker.check(project)? {
            Verdict::Clean => {
                passes.extend(fingerprint);
                passes.drain(..passes.len().saturating_sub(REMEMBERED_PASSES));
                report::remember(&serde_json::to_string(&passes)?);
            }
            Verdict::NothingNew => {}
            Verdict::NewErrors => failures.push(format!("{} found errors in {}", checker.name, project.name())),
            Verdict::OutOfTime => {
                report::unchecked(&format!(
                    "{} ran out of time on {}.\nhint: raise `stop.timeout`",
                    checker.name,
                    project.name()
                ));
                break;
            }
        }
    }
    Ok(if failures.is_empty() { Outcome::Passed } else { Outcome::Failed(failures.join("; ")) })
}

enum Verdict {
    Clean,
    /// It has errors, and none is known to be new.
    NothingNew,
    NewErrors,
    OutOfTime,
}

struct Checker {
    tool: Tool,
    name: String,
    /// Projects can overlap.
    seen: HashSet<Problem>,
    new_errors: usize,
}

impl Checker {
    /// A command of several parts goes on past one that has only older errors, which would hide the rest.
    fn check(&mut self, project: &Project) -> Result<Verdict> {
        let mut verdict = Verdict::Clean;
        for check in lines::checks(self.tool, project) {
            let finished = process::run(&Command { tree: Tree::Head, ..check.command() })?;
            if finished.timed_out {
                return Ok(Verdict::OutOfTime);
            }
            if let Some(said) = finished.missing_program() {
                return Err(format!(
                    "{} needs a program that is missing. Install it, or put it on PATH: {said}",
                    self.name
                )
                .into());
            }
            let reading = problems::read(self.tool, &finished, Tree::Head, &check.dir);
            if reading.problems.is_empty() {
                continue;
            }
            let before = self.new_errors;
            self.report(project, &check, reading, &finished);
            if self.new_errors > before {
                return Ok(Verdict::NewErrors);
            }
            verdict = Verdict::NothingNew;
        }
        Ok(verdict)
    }

    fn report(&mut self, project: &Project, check: &Check, reading: Reading, finished: &Finished) {
        let mut older = Older::of(self.tool, project, check);
        let (new_before, mut of_unknown_age) = (self.new_errors, Vec::new());
        let is_complete = reading.is_complete && !reading.problems.iter().any(|problem| older.hides_edits(problem));
        for problem in reading.problems {
            if problem.line.is_some() && !self.seen.insert(problem.clone()) {
                continue;
            }
            let (kind, priority) = match older.age_of(&problem) {
                Age::New => ("CHECKER_ERROR", Priority::High),
                Age::Older => ("OLDER_ERROR", Priority::Low),
                Age::Unknown => {
                    of_unknown_age.push(problem);
                    continue;
                }
            };
            self.new_errors += usize::from(priority == Priority::High);
            if self.new_errors <= MAX_FINDINGS {
                let message = format!("{}: {}", self.name, problem.message);
                let finding =
                    Finding::new(kind, priority, &problem.path, &message).key(message).evidence(problem.details);
                Finding { line: problem.line, ..finding }.report();
            }
        }

        let (name, place) = (&self.name, project.name());
        if !is_complete && self.new_errors == new_before {
            let said = finished.output_tails(SAID_BYTES).join("\n").replace(&format!("{}/", finished.root), "");
            report::unchecked(&format!(
                "{name} stops before it has checked {place}, and not for anything new.\nhint: make it pass; it {}. {said}",
                finished.ending()
            ));
        } else if check.may_run_several && self.new_errors == new_before {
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
    }
}
