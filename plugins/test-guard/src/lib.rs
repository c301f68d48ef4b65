//! Reports the tests that a change deletes, skips or weakens.

mod cases;

use tidegate_analysis::change::Change;
use tidegate_analysis::kinds::EXPECTATION_CHANGED;
use tidegate_analysis::roles::{self, Role};
use tidegate_analysis::{paths, words};
use tidegate_sdk::repo::{ChangedFile, Status, Tree};
use tidegate_sdk::report::{Finding, Priority};
use tidegate_sdk::{NoSettings, Outcome, Result, Step, branch, repo};

use cases::Case;

const TEST_WEAKENED: &str = "TEST_WEAKENED";
const RESTORE: &str = "Put the test back as it was, and mend the code instead.";

struct TestGuard;

impl Step for TestGuard {
    type Settings = NoSettings;

    fn run(_: NoSettings) -> Result<Outcome> {
        let files = repo::changed_files();
        let may_hold_tests = |path: &&str| roles::role(path) == Role::Test || roles::family(path) == "rs";
        let side = |tree, absent, path: fn(&ChangedFile) -> &str| {
            let present = files.iter().filter(|file| file.status != absent).map(path);
            cases::read(tree, &present.filter(may_hold_tests).map(String::from).collect::<Vec<_>>())
        };
        let (before, unread) = side(Tree::Base, Status::Added, ChangedFile::base_path);
        let (mut after, _) = side(Tree::Head, Status::Deleted, |file| &file.path);
        // Tests may follow the code that they test, but not a failure of that code.
        let changes_code = files.iter().any(|file| roles::role(&file.path) == Role::Source);
        let unless_mending = if branch::fixes() == 0 { Priority::Medium } else { Priority::High };
        let doubt = if changes_code { unless_mending } else { Priority::High };

        for focused in
            after.iter().filter(|it| it.focused && before.iter().all(|old| !old.focused || old.name != it.name))
        {
            weakened(focused, "is focused, which keeps the others from running").report();
        }
        let renames = renames();
        let code = |case: &Case| -> Vec<String> { case.assertions.iter().map(|it| spelled(it, &renames)).collect() };
        for old in &before {
            let same_name = |new: &Case| spelled(&new.name, &renames) == spelled(&old.name, &renames);
            let is_new = |new: &Case| before.iter().all(|it| it.name != new.name);
            // It may have moved to another file, or have a new name.
            let successor = (after.iter().position(|new| same_name(new) && new.path == old.path))
                .or_else(|| after.iter().position(|new| same_name(new) && code(new) == code(old)))
                .or_else(|| after.iter().position(|new| is_new(new) && code(new) == code(old)))
                .or_else(|| after.iter().position(same_name));
            let finding = match successor.map(|at| after.remove(at)) {
                _ if old.skipped => continue,
                None => weakened(old, "was deleted").evidence(old.assertions.clone()),
                Some(new) if new.skipped => weakened(&new, "is now skipped"),
                Some(new) if new.escapes > old.escapes && new.assertions.len() <= old.assertions.len() => {
                    weakened(&new, "can now end without its assertions")
                }
                Some(new) if naming(&new.path) != naming(&old.path) && code(&new) == code(old) => {
                    let message = format!(
                        "The test \"{}\" moved here from {}. Its runner may not look here.",
                        new.name, old.path
                    );
                    changed(&new.path, doubt, message).line(new.line).symbol(&new.name)
                }
                Some(new) if code(old).iter().all(|it| code(&new).contains(it)) => continue,
                Some(new) if new.strength().0 < old.strength().0 || new.strength().1 < old.strength().1 => {
                    weakened(&new, "checks less than it did").evidence([shown(old, &new)])
                }
                Some(new) => {
                    let message = format!("The test \"{}\" expects something else than it did.", new.name);
                    let finding = changed(&new.path, doubt, message).line(new.line).symbol(&new.name);
                    finding.evidence([shown(old, &new)])
                }
            };
            finding.report();
        }

        for file in
            files.iter().filter(|file| file.hunks.iter().any(|it| it.old_lines > 0) || file.unreadable.is_some())
        {
            let role = roles::role(file.base_path());
            let is_opaque = role == Role::Test && unread.iter().any(|path| path == file.base_path());
            if is_opaque && file.status == Status::Deleted {
                Finding::new(TEST_WEAKENED, Priority::High, &file.path, "This test file was deleted.")
                    .advice(RESTORE)
                    .report();
            } else if (is_opaque || role == Role::TestSupport) && file.status != Status::Added {
                changed(&file.path, doubt, "What tests rely on was altered here.".into()).report();
            }
        }
        for file in files.iter().filter(|file| configures_a_runner(&file.path)) {
            changed(&file.path, unless_mending, "This sets which tests run, and how.".into()).report();
        }
        Ok(Outcome::Passed)
    }
}

fn configures_a_runner(path: &str) -> bool {
    let is_for_one = roles::among("jest vitest playwright .mocharc pytest .pytest tox nextest", paths::stem(path));
    is_for_one && !matches!(roles::role(path), Role::Source | Role::Doc)
}

/// What a runner finds a test file by: its top folder, and the end of its name.
fn naming(path: &str) -> (Option<&str>, Option<&str>) {
    (paths::folders(path).next(), paths::name(path).split_once('.').map(|it| it.1))
}

/// Each renamed symbol's old and new name, if a classifier came first.
fn renames() -> Vec<(String, String)> {
    let files = Change::load().map(|change| change.files).unwrap_or_default();
    files.into_iter().flat_map(|file| file.class.symbols).filter_map(|it| Some((it.old_name?, it.name))).collect()
}

/// Code without its spaces, and with the names that symbols have now.
fn spelled(code: &str, renames: &[(String, String)]) -> String {
    let pieces = code.split_inclusive(|character| !words::is_word_char(character)).map(|piece| {
        let word = piece.trim_end_matches(|character| !words::is_word_char(character));
        let now = renames.iter().find(|it| it.0 == word).map_or(word, |it| &it.1);
        format!("{now}{}", piece[word.len()..].trim_matches([' ', ';']))
    });
    pieces.collect::<String>().replace(",)", ")")
}

fn weakened(case: &Case, how: &str) -> Finding {
    let message = format!("The test \"{}\" {how}.", case.name);
    Finding::new(TEST_WEAKENED, Priority::High, &case.path, message).line(case.line).symbol(&case.name).advice(RESTORE)
}

fn changed(path: &str, priority: Priority, message: String) -> Finding {
    Finding::new(EXPECTATION_CHANGED, priority, path, message).advice("Unless the work calls for that, put it back.")
}

fn shown(old: &Case, new: &Case) -> String {
    let only = |sign: char, ours: &Case, theirs: &Case| -> Vec<String> {
        ours.assertions.iter().filter(|it| !theirs.assertions.contains(it)).map(|it| format!("{sign} {it}")).collect()
    };
    [only('-', old, new), only('+', new, old)].concat().join("\n")
}

tidegate_sdk::export_step!(TestGuard);
