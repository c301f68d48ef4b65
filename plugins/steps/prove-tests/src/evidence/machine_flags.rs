//! The names that a project gives to checks of the machine, as in `WIN = sys.platform == "win32"`.

use tidegate_analysis::{roles, search};
use tidegate_languages::{PROVING, for_path};
use tidegate_sdk::repo::{self, Tree};
use tidegate_text::words;

/// For each check. Such names are mostly in one small file.
const MAX_READ: usize = 50;
const COMPARISONS: [&str; 8] = ["==", "!=", "<", ">", " in ", "startswith(", "startsWith(", "includes("];

/// Those of the language that a file is in.
pub fn known_to(path: &str) -> Vec<String> {
    let Some(language) = for_path(PROVING, path) else { return Vec::new() };
    let mut flags = Vec::new();
    for check in language.mutation().machine_checks {
        let check_words: Vec<String> = words::words(check).map(String::from).collect();
        let files = search::files_with_all(&check_words, &roles::family_globs(path));
        for file in files.iter().filter(|file| roles::is_source(file)).take(MAX_READ) {
            let text = repo::text(Tree::Head, file).unwrap_or_default();
            flags.extend(text.lines().filter_map(|line| name_given_to(check, line)).map(String::from));
        }
    }
    words::distinct(flags)
}

/// A name inside a function is not the project's, and may mean something else in the next one.
fn name_given_to<'a>(check: &str, line: &'a str) -> Option<&'a str> {
    let (declaration, value) = line.split_once(" = ")?;
    if line.starts_with([' ', '\t']) || !words::contains(value, check) || !is_true_or_false(value) {
        return None;
    }
    // After a colon comes its type.
    words::words(declaration.split(':').next()?).last()
}

/// `npm = process.platform === "win32" ? "npm.cmd" : "npm"` names a program, and no check.
fn is_true_or_false(value: &str) -> bool {
    let chooses = value.contains(['?', '{']) || value.contains("=>") || words::contains(value, "if");
    !chooses && COMPARISONS.iter().any(|comparison| value.contains(comparison))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_name_outside_functions_counts() {
        for (line, expected) in [
            ("WIN: bool = os.platform == 'win32'", Some("WIN")),
            ("export const onMac = os.platform() === 'darwin';", Some("onMac")),
            ("    kind = os.platform", None),
            ("WIN = 3", None),
            ("const command = os.platform() === 'win32' ? 'npm.cmd' : 'npm';", None),
            ("name = os.platform", None),
        ] {
            assert_eq!(name_given_to("os.platform", line), expected, "{line}");
        }
    }
}
