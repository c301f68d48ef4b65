//! What only a test's source shows: that it asserts less, or is hidden by a second definition. It also finds which
//! of today's cases each older one has become.

use tidegate_analysis::change::Change;
use tidegate_analysis::roles::{self, Role};
use tidegate_sdk::repo::{ChangedFile, Status, Tree};
use tidegate_sdk::report::{Finding, Priority};
use tidegate_text::words;

use crate::cases::{self, Case};
use crate::{changed, weakened};

pub struct Reading {
    pub findings: Vec<Finding>,
    pub successions: Vec<Succession>,
}

/// An older case, and what it has become.
pub struct Succession {
    pub old: Case,
    /// None if it was deleted.
    pub new: Option<Case>,
    /// It asserts just what it did, but for symbols that the change renamed.
    pub asserts_the_same: bool,
}

struct Rename {
    old: String,
    new: String,
}

pub fn compare(files: &[ChangedFile], doubt: Priority) -> Reading {
    let may_hold_tests = |path: &&str| roles::role(path) == Role::Test || roles::family(path) == "rs";
    let side = |tree, absent, path: fn(&ChangedFile) -> &str| {
        let present = files.iter().filter(|file| file.status != absent).map(path);
        cases::read(tree, &present.filter(may_hold_tests).map(String::from).collect::<Vec<_>>())
    };
    let (before, unread) = side(Tree::Base, Status::Added, ChangedFile::base_path);
    let (after, _) = side(Tree::Head, Status::Deleted, |file| &file.path);

    let mut findings = Vec::new();
    for case in &after {
        let is_namesake =
            |other: &&Case| (&other.path, &other.suites, &other.name) == (&case.path, &case.suites, &case.name);
        if case.focused && !before.iter().any(|old| old.focused && old.name == case.name) {
            findings.push(about(case, "is focused, which keeps the others from running"));
        }
        let is_defined_again = after.iter().filter(is_namesake).any(|other| other.line > case.line);
        if roles::family(&case.path) == "py" && is_defined_again && before.iter().filter(is_namesake).count() == 1 {
            findings.push(about(case, "is replaced by a second definition of its name"));
        }
    }
    for file in files.iter().filter(|file| unread.iter().any(|path| path == file.base_path())) {
        if file.status == Status::Deleted && roles::role(&file.path) == Role::Test {
            findings.push(weakened(&file.path, "This test file was deleted.".into()));
        } else if roles::role(&file.path) == Role::Test && file.hunks.iter().any(|hunk| hunk.old_lines > 0) {
            findings.push(changed(
                &file.path,
                doubt,
                "This test file, whose cases cannot be read, was altered.".into(),
            ));
        }
    }
    let successions = follow(before, after);
    findings.extend(successions.iter().filter_map(|succession| judge(succession, doubt)));
    Reading { findings, successions }
}

/// A case may have moved to another file, or have a new name.
fn follow(before: Vec<Case>, mut after: Vec<Case>) -> Vec<Succession> {
    let renames = renames();
    let code = |case: &Case| -> Vec<String> { case.assertions.iter().map(|it| spelled(it, &renames)).collect() };
    let old_names: Vec<String> = before.iter().map(|case| case.name.clone()).collect();
    let mut successions = Vec::new();
    for old in before {
        let same_name = |new: &Case| spelled(&new.name, &renames) == spelled(&old.name, &renames);
        let is_new = |new: &Case| !old_names.contains(&new.name);
        let at = (after.iter().position(|new| same_name(new) && new.path == old.path))
            .or_else(|| after.iter().position(|new| same_name(new) && code(new) == code(&old)))
            .or_else(|| after.iter().position(|new| is_new(new) && code(new) == code(&old)))
            .or_else(|| after.iter().position(same_name));
        let new = at.map(|at| after.remove(at));
        let asserts_the_same = new.as_ref().is_some_and(|new| code(&old).iter().all(|it| code(new).contains(it)));
        successions.push(Succession { old, new, asserts_the_same });
    }
    successions
}

fn judge(Succession { old, new, asserts_the_same }: &Succession, doubt: Priority) -> Option<Finding> {
    if old.skipped {
        return None;
    }
    let Some(new) = new else { return Some(about(old, "was deleted").evidence(old.assertions.clone())) };
    if new.skipped {
        return Some(about(new, "is now skipped"));
    }
    if new.must_fail && !old.must_fail {
        return Some(about(new, "is now expected to fail"));
    }
    if new.escapes > old.escapes && new.assertions.len() <= old.assertions.len() {
        return Some(about(new, "can now end without its assertions"));
    }
    if *asserts_the_same {
        return None;
    }
    if new.strength().0 < old.strength().0 || new.strength().1 < old.strength().1 {
        return Some(about(new, "checks less than it did").evidence([shown(old, new)]));
    }
    let message = format!("The test \"{}\" expects something else than it did.", new.name);
    Some(changed(&new.path, doubt, message).line(new.line).symbol(&new.name).evidence([shown(old, new)]))
}

fn about(case: &Case, how: &str) -> Finding {
    weakened(&case.path, format!("The test \"{}\" {how}.", case.name)).line(case.line).symbol(&case.name)
}

/// Empty unless a classifier came first.
fn renames() -> Vec<Rename> {
    let files = Change::load().map(|change| change.files).unwrap_or_default();
    let symbols = files.into_iter().flat_map(|file| file.class.symbols);
    symbols.filter_map(|symbol| Some(Rename { old: symbol.old_name?, new: symbol.name })).collect()
}

/// Code without its spaces, and with the names that symbols have now.
fn spelled(code: &str, renames: &[Rename]) -> String {
    let pieces = code.split_inclusive(|character| !words::is_word_char(character)).map(|piece| {
        let word = piece.trim_end_matches(|character| !words::is_word_char(character));
        let now = renames.iter().find(|rename| rename.old == word).map_or(word, |rename| &rename.new);
        format!("{now}{}", piece[word.len()..].trim_matches([' ', ';']))
    });
    pieces.collect::<String>().replace(",)", ")")
}

pub fn shown(old: &Case, new: &Case) -> String {
    let only = |sign: char, ours: &Case, theirs: &Case| -> Vec<String> {
        ours.assertions.iter().filter(|it| !theirs.assertions.contains(it)).map(|it| format!("{sign} {it}")).collect()
    };
    [only('-', old, new), only('+', new, old)].concat().join("\n")
}
