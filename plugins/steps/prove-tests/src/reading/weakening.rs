//! Whether the agent's edit takes anything from the tests that were there.

use tidegate_sdk::syntax::{Assertion, TestCase};
use tidegate_text::words;

use crate::written::{Version, Written};

const IMPORT_WORDS: &[&str] = &["import", "require", "use"];

/// What the agent may change in a file, because the commit made it out of date.
pub struct Allowances<'a> {
    /// The old cases that may be rewritten or renamed.
    pub stale: Vec<&'a TestCase>,
    /// The stale cases that test something which the commit removed. They may be deleted.
    pub obsolete: Vec<&'a TestCase>,
    pub has_broken_case: bool,
}

/// How the file is weakened, if it is.
pub fn find(file: &Written, allowed: &Allowances) -> Option<String> {
    let before = file.before.as_ref()?;
    if file.cases().iter().any(|case| case.focused) && !file.old_cases().iter().any(|case| case.focused) {
        return Some("It focuses one test, which keeps the others from running.".into());
    }
    for old in file.old_cases() {
        if let Some(how) = weakened_case(file, old, allowed)
            && super::table_made_from(file, old).is_none()
        {
            return Some(how);
        }
    }

    // The repair of a case may be in what the cases share.
    if allowed.has_broken_case || !allowed.stale.is_empty() {
        return None;
    }
    let after = file.after.as_ref()?;
    let line = file.removed_lines().find(|line| is_shared_code(before, *line) && !has_moved(before, after, *line))?;
    Some(format!("It alters line {line}, which the other tests rely on."))
}

fn weakened_case(file: &Written, old: &TestCase, allowed: &Allowances) -> Option<String> {
    let name = &old.name;
    let is_stale = allowed.stale.contains(&old);
    let Some(new_index) = file.successor(old) else {
        // A stale test may be renamed along with what it tests.
        let is_renamed = is_stale && file.cases().len() >= file.old_cases().len();
        if is_renamed || allowed.obsolete.contains(&old) {
            return None;
        }
        return Some(format!("It removes the test \"{name}\"."));
    };
    let new = &file.cases()[new_index];
    if new.skipped && !old.skipped {
        return Some(format!("It skips the test \"{name}\"."));
    }
    let has_fewer_assertions = new.assertions.len() < old.assertions.len();
    let alters_an_assertion = old.assertions.iter().any(|assertion| count(new, assertion) < count(old, assertion));
    if has_fewer_assertions || (alters_an_assertion && !is_stale) {
        return Some(format!("It removes or alters an assertion of the test \"{name}\"."));
    }
    None
}

fn count(case: &TestCase, wanted: &Assertion) -> usize {
    case.assertions.iter().filter(|assertion| assertion.code_hash == wanted.code_hash).count()
}

/// Whether a line is outside every case, and is no import.
fn is_shared_code(file: &Version, line: u32) -> bool {
    let text = file.line(line);
    if text.trim().is_empty() || words::words(&text).any(|word| IMPORT_WORDS.contains(&word)) {
        return false;
    }
    let Some(outline) = &file.outline else { return true };
    let starts = outline.symbols.iter().map(|symbol| symbol.line).chain(outline.tests.iter().map(|case| case.line));
    let is_among_imports = line < starts.min().unwrap_or(0);
    !is_among_imports && outline.test_at(line).is_none()
}

fn has_moved(before: &Version, after: &Version, line: u32) -> bool {
    let text = before.line(line);
    after.text.lines().any(|kept| kept.trim() == text.trim())
}
