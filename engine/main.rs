//! tidegate: a quality gate for code that people and coding agents write.

mod agent;
mod branch;
mod built_in;
mod cache;
mod cli;
mod config;
mod files;
mod git;
mod globs;
mod hooks;
mod index;
mod paths;
mod pipeline;
mod plugin;
mod process;
mod report;
mod rules;
mod run;
mod sandbox;
mod setup;
mod store;
mod sync;
mod syntax;
mod tasks;
mod tls;
mod toml_file;
mod waivers;
mod wit;
mod workspace;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

/// Walking a deeply nested file recurses, on whichever thread does it.
const THREAD_STACK_BYTES: usize = 32 << 20;

fn main() -> ExitCode {
    let arguments = cli::Arguments::parse();
    let code = start().and_then(|()| cli::dispatch(arguments)).unwrap_or_else(|error| cli::fail(&error));
    process::orphans::end_all();
    ExitCode::from(code)
}

fn start() -> Result<()> {
    git::cli::leave_hook_environment();
    git::initialise()?;
    Ok(rayon::ThreadPoolBuilder::new().stack_size(THREAD_STACK_BYTES).build_global()?)
}
