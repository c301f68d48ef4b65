//! Repairing a conflict in a rebase or a merge. The agent has one try.

use git2::Oid;

use super::{Loop, Repair, Tried};
use crate::git::change::Change;
use crate::git::commit::NewCommit;
use crate::git::replay::Conflict;
use crate::git::snapshot::Snapshot;
use crate::host::services::BranchWork;
use crate::model::agent::{Answer, Prompt};
use crate::model::error::Result;
use crate::run::{Run, agent_edits};

/// The tree that settles it, if the agent has edited each file in conflict and left no marker.
pub fn resolve(run: &Run, step: &str, conflict: &Conflict) -> Result<Option<Oid>> {
    match Loop::default().attempt("", || ask(run, step, conflict))? {
        Repair::Repaired(tree) => return Ok(Some(tree)),
        Repair::GaveUp(reason) => run.records.log(step, &format!("the conflict stands: {reason}")),
        Repair::NotAttempted => {}
    }
    Ok(None)
}

fn ask(run: &Run, step: &str, conflict: &Conflict) -> Result<Tried<Oid>> {
    let repo = &run.plan.repo;
    let marked = NewCommit { tree: conflict.tree, parents: &[conflict.onto], message: b"Conflict", author_of: None };
    let change = Change::between(repo, Some(conflict.onto), marked.create_unsigned(repo)?)?;
    let state = run.journal.state();
    let values = serde_json::json!({
        "brief": state.brief(),
        "message": repo.message_of(conflict.commit)?,
        "paths": conflict.paths,
        "instructions": state.ordered_fix.as_ref().and_then(|order| order.instructions.as_ref()),
    });
    let prompt = Prompt {
        role: "fix".into(),
        name: "conflict".into(),
        template: include_str!("../prompts/conflict.md").into(),
        values: values.to_string(),
        diff_paths: conflict.paths.clone(),
        scope: conflict.paths.iter().map(|path| globset::escape(path).replace('\\', "\\\\")).collect(),
    };
    let BranchWork { answer, tree } = agent_edits::edit_branch(run, step, &change, &prompt)?;
    let tree = match tree {
        Some(tree) => repo.oid(&tree)?,
        None => conflict.tree,
    };
    if let Answer::Replied(reply) = &answer {
        let files = Snapshot::of_tree(repo, Some(tree));
        for path in &conflict.paths {
            // Without markers, only a person's word tells a file that is right as it is from one that was not looked at.
            let was_looked_at = reply.edited.contains(path) || state.ordered_fix.is_some();
            if !was_looked_at || has_markers(&files, path)? {
                return Ok(Tried { answer: Answer::Failed(format!("the agent left {path} unresolved")), work: None });
            }
        }
    }
    Ok(Tried { answer, work: Some(tree) })
}

fn has_markers(files: &Snapshot, path: &str) -> Result<bool> {
    let text = files.text(path)?.unwrap_or_default();
    Ok(text.lines().any(|line| line.starts_with("<<<<<<< ") || line.starts_with(">>>>>>> ")))
}
