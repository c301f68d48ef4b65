//! Tells the user when an agent that the Stop hook blocked has silenced the checker, and not mended the error.

use tidegate_analysis::change;
use tidegate_outputs::BLOCKED;
use tidegate_sdk::report::{self, Finding, Priority};
use tidegate_sdk::{NoSettings, Outcome, Result, Step, repo};
use tidegate_text::paths;

const CHECKER_SILENCED: &str = "CHECKER_SILENCED";
/// What turns a checker off for a line or a file.
const MARKS: [&str; 16] = [
    "@ts-nocheck",
    "@ts-ignore",
    "@ts-expect-error",
    "eslint-disable",
    "oxlint-disable",
    "biome-ignore",
    "prettier-ignore",
    "svelte-ignore",
    "type: ignore",
    "mypy: ignore",
    "pyright: ",
    "noqa",
    "nolint",
    "go:build ignore",
    "[allow(",
    "[expect(",
];
/// The starts of the names of files that say what is checked, and how strictly.
const SETTINGS: [&str; 19] = [
    "tsconfig",
    "eslint.config",
    ".eslint",
    "biome.json",
    ".oxlint",
    "oxlint.config",
    ".prettier",
    "mypy.ini",
    ".mypy.ini",
    "pyrightconfig",
    "ruff.toml",
    ".ruff.toml",
    "clippy.toml",
    ".clippy.toml",
    ".golangci",
    ".gitignore",
    "Makefile",
    "justfile",
    "setup.cfg",
];
/// These hold much else, so only a changed line with one of `SETTING_WORDS` counts.
const MANIFESTS: [&str; 3] = ["package.json", "pyproject.toml", "Cargo.toml"];
const SETTING_WORDS: [&str; 10] =
    ["lint", "check", "tsc", "mypy", "pyright", "ruff", "ignore", "exclude", "allow", "strict"];

struct Silencing;

impl Step for Silencing {
    type Settings = NoSettings;

    fn run(_: NoSettings) -> Result<Outcome> {
        if report::param("session").is_none() && !BLOCKED.is_set() {
            return Ok(Outcome::Skipped("there is no agent's session".into()));
        }
        // With its settings gone a checker is not run, so no block would ever come.
        for file in repo::changed_files().iter().filter(|file| file.status == repo::Status::Deleted) {
            if is_settings(&file.path) {
                report_silenced(&file.path, "The agent deleted this file, which said what is checked.".into());
            }
        }
        let blocked = BLOCKED.get().unwrap_or_default();
        for file in repo::changed_files().iter().filter(|file| blocked.edited.contains(&file.path)) {
            if file.status == repo::Status::Deleted {
                continue;
            }
            let (name, [removed, added]) = (paths::name(&file.path), change::edited_text(file));
            let changes_a_setting = is_settings(&file.path)
                || MANIFESTS.contains(&name)
                    && SETTING_WORDS.iter().any(|word| removed.contains(word) || added.contains(word));
            // A mark in another file can silence an error too, but there it is as likely to be other work.
            let has_had_errors =
                blocked.with_errors.iter().any(|path| *path == file.path || paths::is_under(&file.path, path));
            let new_mark = MARKS
                .iter()
                .find(|mark| has_had_errors && added.matches(*mark).count() > removed.matches(*mark).count());
            let message = match new_mark {
                Some(mark) => {
                    format!("After it was blocked, the agent added `{}`.", mark.trim_matches(['[', '(', ' ']))
                }
                None if changes_a_setting => "After it was blocked, the agent changed what is checked, or how.".into(),
                None => continue,
            };
            report_silenced(&file.path, message);
        }
        Ok(Outcome::Passed)
    }
}

fn is_settings(path: &str) -> bool {
    SETTINGS.iter().any(|start| paths::name(path).starts_with(start))
}

fn report_silenced(path: &str, message: String) {
    Finding::new(CHECKER_SILENCED, Priority::Medium, path, message)
        .advice("See whether an error was mended, or only hidden.")
        .report();
}

tidegate_sdk::export_step!(Silencing);
