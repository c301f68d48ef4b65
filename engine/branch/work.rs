//! Having the agent edit the branch, and taking all that it did as a git tree.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use git2::Oid;

use super::commit;
use crate::agent::{self, Job, prompt};
use crate::git::cli::Git;
use crate::git::subject::Subject;
use crate::git::{MAX_FILE_BYTES, Repo};
use crate::globs::Globs;
use crate::run::Run;
use crate::wit::agent::{AgentError, Prompt, Reply};
use crate::workspace::bench::{Bench, Purpose};
use crate::workspace::edits::{AgentEdit, AgentEdits};

pub struct Work {
    pub answer: Result<Reply, AgentError>,
    /// None if no edit was accepted.
    pub tree: Option<Oid>,
}

/// The agent starts from the subject's head.
pub fn ask(run: &Run, step: &str, subject: &Subject, prompt: &Prompt) -> Result<Work> {
    if let Some(reason) = agent::unavailable(run)? {
        return Ok(Work { answer: Err(AgentError::Unavailable(reason)), tree: None });
    }
    let (repo, files) = (&run.plan.repo, subject.head()?);
    let (text, bench) = (prompt::render(run, subject, prompt)?, Bench::lease(repo, Purpose::Agent)?);
    let job =
        Job { step, role: &prompt.role, prompt: &text, root: &bench.root, may_edit: true, time_left: Duration::MAX };
    let mut before = None;
    let answer = agent::ask(run, &job, || {
        bench.show(subject, &files)?;
        before = Some(bench.mark()?);
        Ok(())
    })?;
    let Some(before) = before else {
        return Ok(Work { answer: Err(answer.err().context("no agent ran")?.error), tree: None });
    };
    let AgentEdits { edits: mut changes, patch } = bench.edits_since(&before, repo.checkout.as_deref())?;
    run.log_file(step, "agent.patch", &patch)?;

    let (scope, filters) = (Globs::new(&prompt.scope)?, local_filters(repo, &bench)?);
    let (mut edited, mut refused, mut entries) = (Vec::new(), Vec::new(), Vec::new());
    changes.retain(|change| match check(run, subject, &bench, (&scope, &filters), change) {
        Ok(()) => true,
        Err(reason) => {
            run.log(step, &format!("dropped the agent's edit: {reason}"));
            refused.push(change.path());
            false
        }
    });
    bench.hand_over(repo, &changes)?;
    for change in changes {
        edited.push(change.path());
        entries.extend(change.as_index_entry());
    }
    let start = files.tree.context("the branch has no commit")?;
    let tree = Some(commit::tree_with(repo, start, entries)?).filter(|tree| *tree != start);

    // An agent that committed and then never exited has finished, and real checks can say how well.
    let is_checked = run.plan.request.task.as_ref().is_none_or(|task| task.is_checked());
    let answer = match answer {
        Err(failure) if failure.ran_out_of_time && is_checked && Some(repo.oid(&bench.head()?)?) != subject.head_id => {
            run.log(step, "the agent ran out of time after it had committed, so its work is judged as it stands");
            Ok(String::new())
        }
        answer => answer.map_err(|failure| failure.error),
    };
    Ok(Work { answer: answer.map(|text| Reply { text, edited, refused }), tree })
}

fn check(
    run: &Run,
    subject: &Subject,
    bench: &Bench,
    (scope, filters): (&Globs, &[String]),
    change: &AgentEdit,
) -> Result<()> {
    let path = change.path();
    change.check_not_ignored()?;
    run.plan.check_editable(&subject.base, &path)?;
    ensure!(!change.is_submodule(), "{path} is a repository of its own");
    ensure!(scope.admits(&path), "{path} is outside what it was asked to edit");
    let Some(content) = bench.content(change)? else { return Ok(()) };
    if !filters.is_empty() {
        let filter =
            Git::at(&bench.root).args(["check-attr", "-z", "filter", "--", &path]).fields()?.pop().unwrap_or_default();
        ensure!(
            !filters.contains(&filter),
            "{path} has to pass the git filter `{filter}`, which only your checkout has"
        );
    }
    let original = subject.head()?.bytes(&path, MAX_FILE_BYTES)?.unwrap_or_default();
    let [original, content] = [&original, &content].map(|bytes| String::from_utf8_lossy(bytes));
    let leaks = run.secrets()?.leaked(&run.plan.repo, subject.base_id, &original, &content);
    ensure!(!leaks, "{path} holds a value from an environment file");
    Ok(())
}

/// The filters, such as git-crypt's, that a private copy lacks.
fn local_filters(repo: &Repo, bench: &Bench) -> Result<Vec<String>> {
    let names = |git: Git| {
        let (_, keys) =
            git.args(["config", "--name-only", "--get-regexp", r"^filter\..*\.(clean|process)$"]).yes_or_no()?;
        let keys = String::from_utf8_lossy(&keys);
        anyhow::Ok(
            keys.lines().filter_map(|key| Some(key.strip_prefix("filter.")?.rsplit_once('.')?.0.into())).collect(),
        )
    };
    let (mut local, shared): (Vec<String>, Vec<String>) = (names(repo.git())?, names(Git::at(&bench.root))?);
    local.retain(|name| !shared.contains(name));
    Ok(local)
}
