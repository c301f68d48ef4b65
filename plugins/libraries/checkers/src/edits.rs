//! The errors that some edits to the commit bring in.

use tidegate_analysis::roles;
use tidegate_language::checking::{Project, Purpose};
use tidegate_runners::{Revision, Script, Tester};
use tidegate_sdk::repo::Tree;
use tidegate_sdk::report;
use tidegate_text::{paths, words};

use crate::lines::{self, Check};
use crate::older::without_numbers;
use crate::problems::{self, Reading};
use crate::{Problem, Tool};

/// Why a tool gave no answer.
enum NoAnswer {
    CannotStart,
    /// So the user could not run it either.
    GivesUpOnTheCommitToo,
    TimedOut,
}

#[derive(Default)]
pub struct Checked {
    /// The names of the tools that found nothing new.
    pub passed: Vec<String>,
    /// A sentence for each one that is missing, or gives up on the commit too.
    pub not_run: Vec<String>,
    pub errors: Vec<NewError>,
}

pub struct NewError {
    pub tool: String,
    pub problem: Problem,
}

/// Runs each tool of these purposes that applies to any of `files`. If those are all tests, which nothing else uses,
/// only their own errors count. One that runs out of time is reported as unchecked.
pub fn check(tester: &mut Tester, purposes: &[Purpose], files: &[String], revision: Revision) -> Checked {
    let revision = Revision { timeout_ms: tester.checker_timeout_ms, ..revision };
    let mut checked = Checked::default();
    for tool in Tool::all().into_iter().filter(|tool| purposes.contains(&tool.purpose())) {
        for project in tool.projects().iter().filter(|project| applies(tool, project, files)) {
            report::log(&format!("running {}", tool.name()));
            match new_errors_in(tester, tool, project, files, &revision) {
                Err(NoAnswer::CannotStart) => {
                    checked.not_run.push(format!("Not checked with {}, which could not be started.", tool.name()));
                }
                Err(NoAnswer::GivesUpOnTheCommitToo) => {
                    checked.not_run.push(format!("Not checked with {}, which fails on the commit too.", tool.name()));
                }
                Err(NoAnswer::TimedOut) => report::unchecked(&format!(
                    "{} ran out of time on {}.\nhint: raise the step's `checker_seconds`, or set a quicker command \
                     under [commands]",
                    tool.name(),
                    words::listed(files)
                )),
                Ok(errors) if errors.is_empty() => checked.passed.push(tool.name()),
                Ok(errors) => {
                    checked.errors.extend(errors.into_iter().map(|problem| NewError { tool: tool.name(), problem }));
                }
            }
        }
    }
    checked
}

fn applies(tool: Tool, project: &Project, files: &[String]) -> bool {
    let is_in_its_language = |path: &str| match tool {
        Tool::Detected { language, .. } => roles::family(path) == language.files().family,
        Tool::Command { .. } => true,
    };
    files.iter().any(|path| paths::is_under(path, &project.dir) && is_in_its_language(path))
}

fn new_errors_in(
    tester: &mut Tester,
    tool: Tool,
    project: &Project,
    files: &[String],
    revision: &Revision,
) -> Result<Vec<Problem>, NoAnswer> {
    let prepared = tester.prepare_folder(&project.dir).map_err(|_| NoAnswer::CannotStart)?;
    for check in lines::checks(tool, project) {
        let Reading { mut problems, is_complete } = read(tool, &check, &prepared, revision)?;
        // A recipe may have stopped at the first of its tools.
        let is_complete = is_complete && (problems.is_empty() || !check.may_run_several);
        if is_complete && files.iter().all(|path| roles::is_test(path)) {
            problems.retain(|problem| files.contains(&problem.path));
        }
        if problems.is_empty() {
            continue;
        }
        let commit = Revision { timeout_ms: revision.timeout_ms, ..Revision::of(Tree::Head) };
        // Each error that the commit has excuses one.
        for old in read(tool, &check, &prepared, &commit)?.problems {
            let is_same =
                |new: &Problem| new.path == old.path && without_numbers(&new.message) == without_numbers(&old.message);
            if let Some(at) = problems.iter().position(is_same) {
                problems.remove(at);
            }
        }
        if !problems.is_empty() {
            return Ok(problems);
        }
        if !is_complete {
            return Err(NoAnswer::GivesUpOnTheCommitToo);
        }
    }
    Ok(Vec::new())
}

fn read(tool: Tool, check: &Check, prepared: &Script, revision: &Revision) -> Result<Reading, NoAnswer> {
    let finished = check.run_on(prepared, revision).map_err(|_| NoAnswer::CannotStart)?;
    if finished.timed_out {
        return Err(NoAnswer::TimedOut);
    }
    if finished.missing_program().is_some() {
        return Err(NoAnswer::CannotStart);
    }
    Ok(problems::read(tool, &finished, revision.tree, &check.dir))
}
