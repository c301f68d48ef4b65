//! Commands that pass by rewriting what they judge, as a linter does with `--fix`.

use tidegate_analysis::roles::{self, Role};
use tidegate_sdk::process;
use tidegate_sdk::report::{Finding, Priority};

const MAX_FILES: usize = 20;
const MAX_PATCH_CHARS: usize = 4000;

/// `shell` has just passed, on files that are then no longer those of the commit.
pub fn report(shell: &str) {
    let mut rewritten = process::rewritten();
    rewritten.retain(|(path, _)| !matches!(roles::role(path), Role::Lock | Role::Foreign | Role::Asset));
    for (path, patch) in rewritten.iter().take(MAX_FILES) {
        let message = format!("`{shell}` rewrote this file, so what passed is not what is committed.");
        Finding::new("COMMAND_REWRITES", Priority::High, path, message)
            .symbol(shell)
            .evidence([format!("{patch:.MAX_PATCH_CHARS$}")])
            .advice("Make the same edit, and commit it.")
            .report();
    }
}
