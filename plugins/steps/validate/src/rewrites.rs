//! Commands that pass by mending what they judge, as `eslint --fix` and `jest -u` do.

use tidegate_analysis::roles::{self, Role};
use tidegate_sdk::process;
use tidegate_sdk::report::{Finding, Priority};

const MAX_FILES: usize = 20;
const MAX_PATCH_CHARS: usize = 4000;

/// `shell` has just passed, on files that are then no longer those of the commit.
pub fn report(shell: &str) {
    let is_judged = |path: &str| !matches!(roles::role(path), Role::Lock | Role::Foreign | Role::Asset);
    for (path, patch) in process::rewritten().into_iter().filter(|file| is_judged(&file.0)).take(MAX_FILES) {
        let message = format!("`{shell}` rewrote this file, so what passed is not what is committed.");
        Finding::new("COMMAND_REWRITES", Priority::High, &path, message)
            .symbol(shell)
            .evidence([format!("{patch:.MAX_PATCH_CHARS$}")])
            .advice("Make the same edit, and commit it.")
            .report();
    }
}
