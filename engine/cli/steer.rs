//! `apply`, `resume`, `watch`, `abort` and `clean`.

use std::sync::Arc;

use clap::Args;

use super::SUCCESS;
use super::output::{Output, say, say_all};
use crate::gates::push::watch;
use crate::gates::{abort, apply, clean, resume};
use crate::git::Repo;
use crate::model::error::Result;

#[derive(Args)]
pub struct Apply {
    /// A run's id, or the start of one [default: the newest that delivered a branch]
    run: Option<String>,
}

impl Apply {
    pub fn execute(self, repo: &Arc<Repo>) -> Result<u8> {
        say_all(&apply::run(repo, self.run.as_deref())?)?;
        Ok(SUCCESS)
    }
}

#[derive(Args)]
pub struct Resume {
    /// A run's id, or the start of one [default: the newest]
    run: Option<String>,
    /// This process was started for the run, and has its lock as stdin
    #[arg(long, hide = true)]
    detached: bool,
    #[command(flatten)]
    output: Output,
}

impl Resume {
    pub fn execute(self, repo: &Arc<Repo>) -> Result<u8> {
        self.output.show(&resume::run(repo, self.run.as_deref(), self.detached, self.output.verbosity())?)
    }

    pub fn watch(self, repo: &Arc<Repo>) -> Result<u8> {
        match watch::run(repo, self.run.as_deref(), self.output.verbosity())? {
            Some(state) => self.output.show(&state),
            None => Ok(SUCCESS),
        }
    }
}

#[derive(Args)]
pub struct Abort {
    /// A run's id, or the start of one [default: the newest that is running]
    run: Option<String>,
}

impl Abort {
    pub fn execute(self, repo: &Arc<Repo>) -> Result<u8> {
        say(&abort::run(repo, self.run.as_deref())?)?;
        Ok(SUCCESS)
    }
}

pub fn clean(repo: &Arc<Repo>) -> Result<u8> {
    say_all(&clean::run(repo)?)?;
    Ok(SUCCESS)
}
