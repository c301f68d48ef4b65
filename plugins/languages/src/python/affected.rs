//! How a change reaches Python's tests.

use tidegate_language::affecting::{Affecting, Reach};

use super::Python;
use super::project::PROJECT_FILES;

static REACH: Reach = Reach {
    project_files: PROJECT_FILES,
    project_order: 40,
    case_words: &["test", "TestCase"],
    set_up_covers_its_folder: true,
    program_starters: &["subprocess", "pexpect", "runpy"],
    loaders: &["importlib", "pkgutil", "django"],
    not_loaders: &["importlib."],
    ..Reach::NONE
};

impl Affecting for Python {
    fn reach(&self) -> &'static Reach {
        &REACH
    }

    fn set_up_globs(&self) -> Vec<String> {
        vec!["**/conftest.py".into(), "**/{test,tests}/**/__init__.py".into()]
    }
}
