//! Finds a repository's projects, and runs each one's type checker or linter. It uses only the public SDK.

mod fingerprint;
mod problems;
pub mod projects;
mod tools;

use std::collections::HashSet;

use tidegate_sdk::repo::Tree;
use tidegate_sdk::report::{self, Finding, Priority};
use tidegate_sdk::{Outcome, Result};

use problems::Problem;
use projects::Project;
use tools::Installed;
pub use tools::Tool;

const REMEMBERED_RESULTS: usize = 200;
/// More would bury the first ones, which often cause the rest.
const MAX_FINDINGS: usize = 500;

/// What each fingerprint gave, newest last.
type Memory = Vec<(u64, Vec<Problem>)>;

/// Checks each of the tool's projects, and reports what is wrong. It has failed if any error is not an older one.
pub fn check(tool: Tool) -> Result<Outcome> {
    let projects = tool.projects();
    let mut memory: Memory = report::recall().and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
    let (mut failures, mut seen) = (Vec::new(), HashSet::new());
    for project in &projects {
        let checker = Checker { installed: tool.find(project)?, project, all: &projects };
        let Some(problems) = checker.problems(Tree::Head, &mut memory)? else {
            failures.push(format!("{} is unchecked, since {} ran out of time", project.name(), checker.installed.name));
            break;
        };
        let judged_by_session = !problems.is_empty() && report::param("session").is_some();
        // If the older state cannot be checked, no error is known to be older.
        let older = judged_by_session.then(|| checker.problems(Tree::Base, &mut memory).ok().flatten());
        let mut older = older.flatten().unwrap_or_default();
        let mut new = 0;
        for problem in problems.into_iter().filter(|it| it.line.is_none() || seen.insert(it.clone())) {
            let was_there = older.iter().position(|it| it.is_like(&problem)).map(|at| older.remove(at)).is_some();
            new += usize::from(!was_there);
            if new <= MAX_FINDINGS {
                finding(&checker.installed.name, problem, was_there).report();
            }
        }
        failures.extend((new > 0).then(|| format!("{} found errors in {}", checker.installed.name, project.name())));
    }
    Ok(match () {
        () if projects.is_empty() => Outcome::Skipped(tool.why_not_used()),
        () if failures.is_empty() => Outcome::Passed,
        () => Outcome::Failed(failures.join("; ")),
    })
}

struct Checker<'a> {
    installed: Installed,
    project: &'a Project,
    all: &'a [Project],
}

impl Checker<'_> {
    /// None if it ran out of time.
    fn problems(&self, tree: Tree, memory: &mut Memory) -> Result<Option<Vec<Problem>>> {
        let version = self.installed.version.as_deref();
        let print = version.map(|version| fingerprint::of(tree, self.project, self.all, version));
        let known = memory.iter().rev().find(|it| Some(it.0) == print).map(|it| it.1.clone());
        // A failure is always tried again, since installing a dependency can mend it.
        if let Some(known) = known.filter(|known| known.is_empty() || tree == Tree::Base) {
            report::log(&format!("{} is as when {} last checked it", self.project.name(), self.installed.name));
            return Ok(Some(known));
        }
        let finished = self.installed.run(self.project, tree)?;
        let problems = (!finished.timed_out).then(|| problems::read(&finished, tree, &self.project.dir));
        if let Some(result) = print.zip(problems.clone()).filter(|it| it.1.len() <= MAX_FINDINGS) {
            memory.retain(|it| it.0 != result.0);
            memory.push(result);
            memory.drain(..memory.len().saturating_sub(REMEMBERED_RESULTS));
            report::remember(&serde_json::to_string(memory)?);
        }
        Ok(problems)
    }
}

fn finding(tool: &str, problem: Problem, was_there: bool) -> Finding {
    let (kind, priority) = if was_there { ("OLDER_ERROR", Priority::Low) } else { ("CHECKER_ERROR", Priority::High) };
    let message = format!("{tool}: {}", problem.message);
    let finding = Finding::new(kind, priority, &problem.path, &message).key(message).evidence(problem.details);
    Finding { line: problem.line, ..finding }
}
