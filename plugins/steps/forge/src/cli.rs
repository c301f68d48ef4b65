//! Running a forge's command-line program, which holds the user's login.

use serde::de::DeserializeOwned;
use tidegate_sdk::Result;
use tidegate_sdk::process::{self, Command, Finished};

const TIMEOUT_MS: u64 = 120_000;
/// Of each stream.
const ERROR_BYTES: usize = 600;

pub fn run(command: Command) -> Result<Finished> {
    Ok(process::run(&Command { timeout_ms: Some(TIMEOUT_MS), ..command })?)
}

/// It is an error if the program failed.
pub fn stdout(program: &str, finished: Finished) -> Result<String> {
    if !finished.succeeded() {
        let output = finished.output_tails(ERROR_BYTES).join("\n");
        return Err(format!("{program} {}: {output}", finished.ending()).into());
    }
    Ok(finished.stdout)
}

pub fn json<T: DeserializeOwned>(program: &str, finished: Finished) -> Result<T> {
    let text = stdout(program, finished)?;
    serde_json::from_str(&text).map_err(|error| format!("{program}'s answer: {error}").into())
}
