//! Runs a shell line, which must exit with 0. A step's `run` key is short for this.

use schemars::JsonSchema;
use serde::Deserialize;
use tidegate_sdk::process::{self, Command};
use tidegate_sdk::report::{self, Finding, Priority};
use tidegate_sdk::{Outcome, Result, Step};

/// Of each stream.
const EVIDENCE_BYTES: usize = 8000;

struct RunCommand;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Settings {
    /// The shell line.
    run: String,
    /// The folder to run it in, from the repository's root.
    #[serde(default)]
    dir: String,
}

impl Step for RunCommand {
    type Settings = Settings;

    const GRANT: &str = r#"{ run = [["sh", "-c"]] }"#;

    fn run(Settings { run, dir }: Settings) -> Result<Outcome> {
        let finished = process::run(&Command::new(["sh", "-c", &run]).dir(&dir))?;
        if finished.succeeded() {
            return Ok(Outcome::Passed);
        }
        if let Some(output) = finished.missing_program() {
            return Err(format!("`{run}` needs a program that is not installed, or not on PATH: {output}").into());
        }
        let failure = format!("`{run}` {}", finished.ending());
        Finding::new("COMMAND_FAILED", Priority::High, &dir, format!("{failure}."))
            .key(report::param("step").unwrap_or_default())
            .evidence(finished.output_tails(EVIDENCE_BYTES))
            .advice("Mend what it reports, and run it again.")
            .report();
        Ok(Outcome::Failed(failure))
    }
}

tidegate_sdk::export_step!(RunCommand);
