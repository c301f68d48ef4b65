//! What a run's commands rest on besides the files that it judges.

use std::sync::Arc;

use anyhow::Result;

use super::Run;
use crate::git::subject::Target;
use crate::workspace::untracked::Untracked;

impl Run {
    fn untracked(&self) -> Result<Arc<Untracked>> {
        self.untracked.get_or(|| Ok(Arc::new(Untracked::of(&self.plan.repo)?)))
    }

    /// A pass stands only while this is the same.
    pub fn surroundings(&self) -> Result<String> {
        self.surroundings.get_or(|| Ok(self.untracked()?.surroundings_digest(&self.plan.config.env)))
    }

    /// The checkout's untracked paths that a private copy gets, in the order that they are copied.
    pub fn borrowed(&self) -> Result<Vec<String>> {
        let (config, untracked) = (&self.plan.config, self.untracked()?);
        let is_working_tree = self.plan.stage.subject.target == Target::Worktree;
        let mut paths: Vec<String> = config.env.copy.iter().map(|path| path.0.clone()).collect();
        // A copy of the working tree stands in for it, so it has what was generated there. A commit builds its own.
        if is_working_tree {
            paths.extend(untracked.generated());
        }
        if is_working_tree || config.param("commands.install").is_none() {
            paths.extend(untracked.dependencies.iter().cloned());
        }
        Ok(paths)
    }

    /// What the checkout has installed may not suit a commit whose lock file is among these.
    pub fn differs_from_checkout(&self) -> Result<Vec<String>> {
        let repo = &self.plan.repo;
        match self.stage().subject.head_id {
            Some(head) if repo.checkout.is_some() => {
                let diff =
                    ["diff", "--name-only", "-z", "--no-renames", "--ignore-submodules", &head.to_string(), "--"];
                repo.git().args(diff).fields()
            }
            _ => Ok(Vec::new()),
        }
    }
}
