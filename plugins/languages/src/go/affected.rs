//! How a change reaches Go's tests.

use tidegate_language::affecting::{Affecting, Reach};

use super::{Go, MODULE_FILE};

impl Affecting for Go {
    fn reach(&self) -> &'static Reach {
        &Reach { project_files: &[MODULE_FILE], project_order: 20, program_starters: &["os/exec"], ..Reach::NONE }
    }
}
