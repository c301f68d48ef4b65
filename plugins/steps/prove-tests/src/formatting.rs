//! Puts written tests through the project's formatter, before they are proven.

use tidegate_analysis::roles;
use tidegate_language::commands::shell::quote;
use tidegate_language::proving::Formatter;
use tidegate_languages::{PROVING, for_path};
use tidegate_runners::Tester;
use tidegate_sdk::process;
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::workspace::{self, Edit};
use tidegate_text::{paths, words};

use crate::written;

/// Gives the names of the formatters that were used.
pub fn format_written_tests(tester: &mut Tester) -> Vec<String> {
    let mut used = Vec::new();
    for file in repo::compare(Tree::Head, Tree::Draft) {
        let path = file.path;
        if (roles::is_test_side(&path) || written::holds_tests(&path))
            && let Some(formatter) = for_path(PROVING, &path).and_then(|language| language.formatter(&path))
            && let Some(text) = formatted(tester, &formatter, &path)
        {
            workspace::write(&[Edit { path, text: Some(text) }]);
            used.push(formatter.name.to_string());
        }
    }
    words::distinct(used)
}

/// None if the formatter does not run, or would rewrite more than the agent's lines.
fn formatted(tester: &mut Tester, formatter: &Formatter, path: &str) -> Option<String> {
    let written = repo::text(Tree::Draft, path)?;
    let before = repo::text(Tree::Head, path).unwrap_or_default();
    let format = |name: &str, text: &str| {
        let input = quote(&process::support_file(name, text));
        format!("{} <{input} >{}/{name}", formatter.line, quote(&process::scratch_dir()))
    };
    let line = format!("{} && {}", format("written", &written), format("before", &before));
    let folder = paths::ancestors(path).find(|folder| folder.is_empty() || repo::exists(Tree::Head, folder))?;
    let script = tester.prepare_folder(folder).ok()?.then_stated(folder, &line);
    let command = process::Command { tree: Tree::Head, ..script.command(&[paths::relative(folder, path)]) };
    let finished = process::run(&command).ok().filter(process::Finished::succeeded)?;

    let text = finished.scratch_file("written")?;
    let was_formatted = before.is_empty() || finished.scratch_file("before") == Some(&before);
    if was_formatted && has_same_words(text, &written) { Some(text.into()) } else { None }
}

/// What a command leaves has its secrets masked, and a mask must not end up in a test.
fn has_same_words(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(|text| words::words(text).collect::<std::collections::BTreeSet<_>>());
    one == other
}
