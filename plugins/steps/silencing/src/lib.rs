//! Tells the user when an agent may have silenced a checker of the Stop hook, and not fixed the error.

use tidegate_analysis::change;
use tidegate_languages::SILENCING;
use tidegate_outputs::{BLOCKED, Blocked};
use tidegate_sdk::repo::{self, ChangedFile, Status};
use tidegate_sdk::report::{self, Finding, Priority};
use tidegate_sdk::{NoSettings, Outcome, Result, Step};
use tidegate_text::paths;

const CHECKER_SILENCED: &str = "CHECKER_SILENCED";
/// How the names of the files start that say what is checked, and how strictly. Each language adds its own.
const SETTINGS: &[&str] = &[".gitignore", "Makefile", "justfile"];
/// A manifest holds much else, so only a changed line with one of these counts. Each language adds its own.
const SETTING_WORDS: &[&str] = &["lint", "check", "ignore", "exclude", "allow", "strict"];

struct Silencing;

impl Step for Silencing {
    type Settings = NoSettings;

    fn run(_: NoSettings) -> Result<Outcome> {
        if report::param("session").is_none() && !BLOCKED.is_set() {
            return Ok(Outcome::Skipped("there is no agent's session".into()));
        }
        let files = repo::changed_files();
        let blocked = BLOCKED.get().unwrap_or_default();
        // With its settings gone or loosened a checker finds nothing, so no block would ever come.
        for file in &files {
            if file.status == Status::Deleted {
                if is_settings(&file.path) {
                    report_silenced(&file.path, "The agent deleted this file, which said what is checked.".into());
                }
            } else if blocked.edited.contains(&file.path) {
                check_edit(file, &blocked);
            } else if file.status != Status::Added && is_a_checkers_own(&file.path) {
                report_silenced(&file.path, "The agent changed this file, which says what is checked.".into());
            }
        }
        Ok(Outcome::Passed)
    }
}

fn check_edit(file: &ChangedFile, blocked: &Blocked) {
    let [removed, added] = change::edited_text(file);
    // A mark in another file can silence an error too, but there it is as likely to be other work.
    let had_errors = blocked.with_errors.iter().any(|path| *path == file.path || paths::is_under(&file.path, path));
    if had_errors && let Some(mark) = new_mark(&removed, &added) {
        let shown = mark.trim_matches(['[', '(', ' ']);
        report_silenced(&file.path, format!("After it was blocked, the agent added `{shown}`."));
    } else if is_settings(&file.path) || (is_manifest(&file.path) && (has_setting(&removed) || has_setting(&added))) {
        report_silenced(&file.path, "After it was blocked, the agent changed what is checked, or how.".into());
    }
}

fn new_mark(removed: &str, added: &str) -> Option<&'static str> {
    let mut marks = SILENCING.iter().flat_map(|language| language.silencing_marks()).copied();
    marks.find(|mark| added.matches(mark).count() > removed.matches(mark).count())
}

fn is_settings(path: &str) -> bool {
    is_a_checkers_own(path) || SETTINGS.iter().any(|start| paths::name(path).starts_with(start))
}

fn is_a_checkers_own(path: &str) -> bool {
    let mut starts = SILENCING.iter().flat_map(|language| language.checker_settings());
    starts.any(|start| paths::name(path).starts_with(start))
}

fn is_manifest(path: &str) -> bool {
    SILENCING.iter().any(|language| language.manifests_with_settings().contains(&paths::name(path)))
}

fn has_setting(text: &str) -> bool {
    let mut words = SILENCING.iter().flat_map(|language| language.setting_words()).chain(SETTING_WORDS);
    words.any(|word| text.contains(word))
}

fn report_silenced(path: &str, message: String) {
    Finding::new(CHECKER_SILENCED, Priority::Medium, path, message)
        .advice("See whether an error was mended, or only hidden.")
        .report();
}

tidegate_sdk::export_step!(Silencing);
