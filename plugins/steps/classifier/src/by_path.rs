//! Files that are not product code, whose path says what they are.

use tidegate_analysis::change::edited_text;
use tidegate_analysis::kinds::{CHORE, CONFIG_CHANGE, DOC_CHANGE, TEST_CHANGE};
use tidegate_analysis::roles::{self, Role, among};
use tidegate_sdk::repo::{ChangedFile, Status, Tree};
use tidegate_sdk::report::ClassifiedFile;
use tidegate_sdk::syntax;
use tidegate_text::paths;

/// None for product code.
pub fn classify(file: &ChangedFile) -> Option<ClassifiedFile> {
    let (change_type, what) = match roles::role(&file.path) {
        Role::Source => return None,
        Role::Test => (TEST_CHANGE, "tests"),
        Role::TestSupport => (TEST_CHANGE, "test data or helpers"),
        Role::Doc => (DOC_CHANGE, "documentation"),
        Role::Example => (DOC_CHANGE, "an example, or part of a docs site"),
        Role::Config => (CONFIG_CHANGE, "configuration"),
        Role::Lock => (CHORE, "a lock file"),
        Role::Foreign => (CHORE, "generated or vendored"),
        Role::Tooling => (CHORE, "build or CI tooling"),
        Role::Asset => (CHORE, "not code"),
    };
    let (change_type, reason) = match (file.status, &file.old_path) {
        (_, Some(old)) => (change_type, format!("{what}, moved from {old}")),
        (Status::Added, _) => (change_type, format!("{what}, new")),
        (Status::Deleted, _) => (change_type, format!("{what}, deleted")),
        _ if change_type != CHORE && only_formatted(file) => (CHORE, "only its formatting changed".into()),
        _ => (change_type, what.into()),
    };
    Some(ClassifiedFile {
        path: file.path.clone(),
        old_path: file.old_path.clone(),
        change_type: change_type.into(),
        confidence: 100,
        reason,
        not_analysed: file.unreadable.clone(),
        symbols: Vec::new(),
    })
}

fn only_formatted(file: &ChangedFile) -> bool {
    // Parsing is slow, and a formatter leaves the letters as they were.
    let letters = |text: &String| text.chars().filter(|character| character.is_alphanumeric()).collect::<String>();
    let edited = edited_text(file);
    if file.unreadable.is_some() || letters(&edited[0]) != letters(&edited[1]) {
        return false;
    }
    match [Tree::Base, Tree::Head].map(|tree| syntax::outline_of(tree, &file.path, &[])) {
        [Some(before), Some(after)] => before.code_hash == after.code_hash,
        _ => same_but_for_spacing(&file.path, &edited),
    }
}

/// For a file that has no parser. Spacing inside quotes counts, and so does indentation where it nests.
pub fn same_but_for_spacing(path: &str, edited: &[String; 2]) -> bool {
    let indents = among("yml yaml py nim hs md mdx rst", paths::extension(path)) || paths::name(path) == "Makefile";
    let squeezed = |text: &String| -> String {
        if indents {
            return text
                .lines()
                .map(str::trim_end)
                .filter(|line| !line.is_empty())
                .flat_map(|line| [line, "\n"])
                .collect();
        }
        let unquoted = |(at, piece): (usize, &str)| {
            if at % 2 == 0 { piece.split_whitespace().collect() } else { format!("\"{piece}\"") }
        };
        text.lines().flat_map(|line| line.split(['"', '\'']).enumerate().map(unquoted)).collect()
    };
    squeezed(&edited[0]) == squeezed(&edited[1])
}
