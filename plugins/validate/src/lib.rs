//! Runs the project's validation commands in order, up to the first failure.

mod agents_md;

use schemars::JsonSchema;
use serde::Deserialize;
use tidegate_checkers::{Tool, projects};
use tidegate_sdk::process::{self, Command};
use tidegate_sdk::repo::{self, ReadError, Tree};
use tidegate_sdk::report::{self, Finding, Priority};
use tidegate_sdk::{Outcome, Result, Step};

/// Of each stream.
const EVIDENCE_BYTES: usize = 8000;
const NAMES: [&str; 4] = ["test", "lint", "build", "typecheck"];
const AGENTS_FILE: &str = "AGENTS.md";
const NOTHING: &str = "there is nothing to validate\nhint: put commands under [commands] in tidegate.toml, \
    or under a \"Validation Commands\" heading in AGENTS.md";

struct Validate;

#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    /// How long each command may take.
    seconds: u32,
}

impl Default for Settings {
    fn default() -> Self {
        Self { seconds: 300 }
    }
}

/// A shell line, and its folder.
type Line = (String, String);

impl Step for Validate {
    type Settings = Settings;

    fn run(settings: Settings) -> Result<Outcome> {
        let (mut lines, mut has_checked) = (stated()?, false);
        if lines.is_empty() {
            for tool in Tool::DETECTED {
                match tidegate_checkers::check(tool)? {
                    Outcome::Failed(reason) => return Ok(Outcome::Failed(reason)),
                    outcome => has_checked |= outcome == Outcome::Passed,
                }
            }
            lines = usual_tests()?;
        }
        if lines.is_empty() && !has_checked {
            return Err(NOTHING.into());
        }
        for (line, dir) in lines {
            report::log(&line);
            let timeout_ms = Some(u64::from(settings.seconds) * 1000);
            let finished = process::run(&Command { timeout_ms, ..Command::new(["sh", "-c", &line]).dir(&dir) })?;
            if !finished.succeeded() {
                let failure = format!("`{line}` {}", finished.ending());
                Finding::new("COMMAND_FAILED", Priority::High, &dir, format!("{failure}."))
                    .symbol(line)
                    .evidence(finished.output_tails(EVIDENCE_BYTES))
                    .report();
                return Ok(Outcome::Failed(failure));
            }
        }
        Ok(Outcome::Passed)
    }
}

/// From the first source that has any.
fn stated() -> Result<Vec<Line>> {
    let configured = NAMES.iter().chain(&["e2e"]).filter_map(|name| report::param(&format!("commands.{name}")));
    let mut lines: Vec<String> = configured.collect();
    if lines.is_empty() {
        lines = match repo::read(Tree::Head, &[AGENTS_FILE.into()]).remove(0) {
            Ok(text) => agents_md::commands(&text),
            Err(ReadError::Absent) => Vec::new(),
            Err(ReadError::Unreadable(reason)) => {
                return Err(
                    format!("cannot read {AGENTS_FILE}: {reason}\nhint: put the commands in tidegate.toml").into()
                );
            }
        };
    }
    if lines.is_empty() { scripts("") } else { Ok(lines.into_iter().map(|line| (line, String::new())).collect()) }
}

fn scripts(dir: &str) -> Result<Vec<Line>> {
    let file = tidegate_analysis::paths::join(dir, "package.json");
    if !repo::exists(Tree::Head, &file) {
        return Ok(Vec::new());
    }
    let manifest = tidegate_runners::manifest(dir).ok_or_else(|| format!("{file} is not valid JSON"))?;
    // `npm init` writes a test script that only fails.
    let has = |name: &&&str| manifest["scripts"][**name].as_str().is_some_and(|it| !it.contains("no test specified"));
    let manager = tidegate_runners::package_manager(dir).1;
    Ok(NAMES.iter().filter(has).map(|name| (format!("{manager} run {name}"), dir.into())).collect())
}

fn usual_tests() -> Result<Vec<Line>> {
    let mut python = projects::with_file("{pyproject.toml,setup.cfg,setup.py,pytest.ini}", "py");
    python.retain(|project| project.has("**/{test_*,*_test}.py"));
    let pytest = "PATH=.venv/bin:$PATH python3 -m pytest";
    let stacks = [(projects::cargo(), "cargo test --workspace"), (projects::go(), "go test ./..."), (python, pytest)];
    let mut lines: Vec<Line> =
        stacks.into_iter().flat_map(|(all, line)| all.into_iter().map(|it| (line.into(), it.dir))).collect();
    lines.dedup();
    for package in projects::with_file("package.json", "js") {
        lines.extend(scripts(&package.dir)?);
    }
    Ok(lines)
}

tidegate_sdk::export_step!(Validate);
