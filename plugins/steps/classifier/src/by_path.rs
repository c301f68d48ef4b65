//! Files that are not product code, whose path says what they are.

use tidegate_analysis::kinds::{CHORE, CONFIG_CHANGE, DOC_CHANGE, TEST_CHANGE};
use tidegate_analysis::roles::{self, Role};
use tidegate_sdk::repo::{ChangedFile, Status};
use tidegate_sdk::report::ClassifiedFile;

use crate::depth;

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
        _ if change_type != CHORE && depth::is_only_formatted(file) => (CHORE, "only its formatting changed".into()),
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
