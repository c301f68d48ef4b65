//! `demo`: the real post-commit gate, on a repository made for the purpose.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::execute::{Verbosity, execute_with_progress};
use super::post_commit::PIPELINE;
use crate::files::put_file;
use crate::git::Repo;
use crate::git::cli::Git;
use crate::model::error::Result;
use crate::model::request::{Gate, Request};
use crate::model::state::RunState;
use crate::pipeline;
use crate::run::journal::Journal;
use crate::run::plan::{self, Plan};
use crate::store::Store;

/// `=== MESSAGE` starts a commit, and `--- PATH` a file of it. A file with no content is deleted.
const HISTORY: &str = include_str!("history.txt");
const NEEDS: &str = include_str!("needs.toml");

/// What the sample needs of the machine. `needs.toml` explains each key.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Needs {
    program: String,
    pipeline_without_it: String,
}

/// Gives the sample's folder, which is left for the user to look at.
pub fn create_sample() -> Result<PathBuf> {
    let root = tempfile::Builder::new().prefix("tidegate-demo-").tempdir()?.keep().join("shop");
    std::fs::create_dir(&root)?;
    Git::init_scratch(&root)?;
    for commit in HISTORY.split("=== ").skip(1) {
        make_commit(&root, commit)?;
    }
    let needs: Needs = toml::from_str(NEEDS)?;
    if which::which(&needs.program).is_err() {
        let path = format!("{}/{PIPELINE}.toml", pipeline::FOLDER);
        put_file(&root, &path, Some(needs.pipeline_without_it.as_bytes()))?;
    }
    Ok(root)
}

fn make_commit(root: &Path, commit: &str) -> Result<()> {
    let mut parts = commit.split("--- ");
    let message = parts.next().unwrap_or_default();
    for file in parts {
        let Some((path, text)) = file.split_once('\n') else { continue };
        let content = if text.is_empty() { None } else { Some(text.as_bytes()) };
        put_file(root, path, content)?;
    }
    Git::commit_everything(root, message)?;
    Ok(())
}

pub fn run(sample: &Path, verbosity: Verbosity) -> Result<RunState> {
    let repo = Repo::discover(sample)?;
    // The user's own agent would cost money, so the demo shows what needs none.
    let request = Request { agents: Some(Vec::new()), quiet: true, ..plan::request(&repo, PIPELINE, Gate::Run) };
    execute_with_progress(Plan::new(&repo, request)?, verbosity, || Journal::create(&Store::open(&repo)?))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pipeline::Pipeline;

    #[test]
    fn the_pipeline_for_a_bare_machine_skips_one_real_step() {
        let needs: Needs = toml::from_str(NEEDS).unwrap();
        let pipeline = Pipeline::example(&needs.pipeline_without_it);
        assert_eq!(pipeline.steps.iter().filter(|step| step.skip.is_some()).count(), 1);
    }
}
