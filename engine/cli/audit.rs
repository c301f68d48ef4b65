//! `audit`.

use std::sync::Arc;

use clap::Args;

use super::output::Output;
use crate::gates::audit::{self, Shard};
use crate::git::Repo;
use crate::model::error::Result;

#[derive(Args)]
#[command(after_help = "Examples:
  tidegate audit v1.0..HEAD
  tidegate audit v1.0..HEAD --shard 2/4 --format json >shard-2.json
  tidegate report --merge shard-*.json")]
pub struct Audit {
    /// The commits to check, each by itself. Merges are left out
    #[arg(value_name = "A..B")]
    range: String,
    /// Check every Nth commit, starting with the Ith
    #[arg(long, value_name = "I/N", default_value = "1/1", value_parser = parse_shard)]
    shard: Shard,
    #[command(flatten)]
    output: Output,
}

impl Audit {
    pub fn execute(self, repo: &Arc<Repo>) -> Result<u8> {
        self.output.show(&audit::run(repo, &self.range, self.shard, self.output.verbosity())?)
    }
}

fn parse_shard(text: &str) -> Result<Shard, &'static str> {
    if let Some((number, count)) = text.split_once('/')
        && let Ok(number) = number.parse()
        && let Ok(count) = count.parse()
        && (1..=count).contains(&number)
    {
        return Ok(Shard { number, count });
    }
    Err("write it as 2/4, counting from 1")
}
