//! The slash commands that let a person start the gate from inside Claude Code.

use std::path::Path;

use crate::files::put_file;
use crate::model::error::Result;

const COMMANDS: [(&str, &str); 2] = [
    ("post-commit-loop-bootstrap", include_str!("post-commit-loop-bootstrap.md")),
    ("quality-gate", include_str!("quality-gate.md")),
];

/// Gives a line about each. A file that is there is left as it is.
pub fn install(checkout: &Path) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    for (name, text) in COMMANDS {
        let path = format!(".claude/commands/{name}.md");
        if checkout.join(&path).symlink_metadata().is_ok() {
            lines.push(format!("{path} is there already, and is left as it is."));
        } else {
            put_file(checkout, &path, Some(text.as_bytes()))?;
            lines.push(format!("Wrote {path}, for /{name}."));
        }
    }
    Ok(lines)
}
