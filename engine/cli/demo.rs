//! `demo`: the real gate on a repository made for the purpose.

use clap::Args;

use super::{Output, gate};
use crate::files::put_file;
use crate::git::Repo;
use crate::git::cli::Git;
use crate::model::error::Result;
use crate::model::request::Request;
use crate::model::state::Status;
use crate::pipeline;
use crate::report::Format;
use crate::report::terminal::{DIM, paint};
use crate::run::journal::Journal;
use crate::run::plan::Plan;
use crate::store::Store;

/// `=== MESSAGE` starts a commit, and `--- PATH` a file of it. A file with no content is deleted.
const HISTORY: &str = include_str!("demo.txt");

#[derive(Args)]
pub struct Demo {
    #[command(flatten)]
    output: Output,
}

impl Demo {
    pub fn execute(self) -> Result<u8> {
        let root = tempfile::Builder::new().prefix("tidegate-demo-").tempdir()?.keep().join("shop");
        std::fs::create_dir(&root)?;
        Git::init_scratch(&root)?;
        for commit in HISTORY.split("=== ").skip(1) {
            let mut parts = commit.split("--- ");
            let message = parts.next().unwrap_or_default();
            for (path, content) in parts.filter_map(|file| file.split_once('\n')) {
                put_file(&root, path, Some(content.as_bytes()).filter(|content| !content.is_empty()))?;
            }
            Git::commit_everything(&root, message)?;
        }
        if which::which("npm").is_err() {
            let skip = "extends = \"post-commit\"\n[[step]]\nid = \"PC04\"\nskip = \"the sample's tests need Node, which is not installed\"\n";
            put_file(&root, &format!("{}/post-commit.toml", pipeline::FOLDER), Some(skip.as_bytes()))?;
        }
        if self.output.format == Format::Human && !self.output.quiet {
            let note = format!("A sample shop is in {}. Its last commit leaves gaps on purpose.", root.display());
            anstream::eprintln!("{}\n", paint(DIM, note));
        }

        let repo = Repo::discover(&root)?;
        // The user's own agent would cost money, so the demo shows what needs none.
        let plan = Plan::new(
            &repo,
            Request {
                agents: Some(Vec::new()),
                quiet: true,
                ..crate::run::plan::request(&repo, "post-commit", crate::model::request::Gate::Run)
            },
        )?;
        let report = gate::execute(plan, self.output, || Journal::create(&Store::open(&repo)?))?;
        let code = self.output.show(&report)?;
        // Finding the planted gaps is the demo working.
        Ok(if report.status == Status::NeedsAttention { 0 } else { code })
    }
}
