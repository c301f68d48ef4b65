//! Asking the agent to settle a conflict.

use anyhow::Result;
use git2::Oid;

use super::commit::NewCommit;
use super::replay::Conflict;
use super::work;
use crate::git::snapshot::Snapshot;
use crate::git::subject::Subject;
use crate::run::Run;
use crate::wit::agent::{AgentError, Prompt};

/// The tree that settles it: the agent has edited each file in conflict, and left no marker.
pub fn resolve(run: &Run, step: &str, conflict: &Conflict) -> Result<Option<Oid>> {
    let repo = &run.plan.repo;
    let marked = NewCommit { tree: conflict.tree, parents: &[conflict.onto], message: b"Conflict", author_of: None };
    let subject = Subject::between(repo, Some(conflict.onto), marked.create_unsigned(repo)?)?;
    let report = run.report();
    // Without markers, only a person's word tells a file that is right as it is from one that was not looked at.
    let is_ordered = report.ordered_fix.is_some();
    let values = serde_json::json!({
        "brief": report.brief(),
        "message": repo.message_of(conflict.commit)?,
        "paths": conflict.paths,
        "instructions": report.ordered_fix.and_then(|order| order.instructions),
    });
    let prompt = Prompt {
        role: "fix".into(),
        name: "conflict".into(),
        template: include_str!("conflict.md").into(),
        values: values.to_string(),
        diff_paths: conflict.paths.clone(),
        scope: conflict.paths.iter().map(|path| globset::escape(path).replace('\\', "\\\\")).collect(),
    };
    let work = work::ask(run, step, &subject, &prompt)?;
    let files = Snapshot::of_tree(repo, work.tree.or(Some(conflict.tree)));
    let is_marked = |path: &str| {
        let text = files.text(path).ok().and_then(Result::ok).unwrap_or_default();
        text.lines().any(|line| line.starts_with("<<<<<<< ") || line.starts_with(">>>>>>> "))
    };
    let reason = match work.answer {
        Err(AgentError::Unavailable(reason) | AgentError::Failed(reason)) => reason,
        Ok(reply) => {
            match conflict.paths.iter().find(|path| !is_ordered && !reply.edited.contains(path) || is_marked(path)) {
                Some(path) => format!("the agent left {path} unresolved"),
                None => return Ok(files.tree),
            }
        }
    };
    run.log(step, &format!("the conflict stands: {reason}"));
    Ok(None)
}
