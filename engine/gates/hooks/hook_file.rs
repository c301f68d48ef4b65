//! The marked block that calls our launcher: putting it into a hook's script or lefthook's file, and taking it out.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use super::launcher::{SHEBANG, write_script};
use crate::files::rewrite_file;
use crate::model::error::{Result, ensure, failure};

pub const HOOK: &str = "post-commit";
const BEGIN: &str = "# tidegate begin\n";
const END: &str = "# tidegate end\n";
const CALL: &str = r#"tidegate_hook="$(git rev-parse --git-common-dir)/tidegate/post-commit"; [ ! -x "$tidegate_hook" ] || "$tidegate_hook" </dev/null || true"#;
/// The part of the call that reads the same however a file quotes it.
const LAUNCHER: &str = "--git-common-dir)/tidegate/post-commit";
/// A hook that is no shell script is renamed with this extension, and ours calls it.
const SET_ASIDE: &str = "before-tidegate";
const SHELLS: [&str; 4] = ["sh", "bash", "dash", "zsh"];

pub fn calls_launcher(file: &Path) -> bool {
    std::fs::read_to_string(file).is_ok_and(|text| text.contains(LAUNCHER))
}

/// `is_sourced` says that a shell runs the file whatever its first line and mode.
pub fn add_to_script(file: &Path, is_sourced: bool) -> Result<()> {
    let block = format!("{BEGIN}{CALL}\n{END}");
    let Ok(metadata) = file.symlink_metadata() else { return write_script(file, &format!("{SHEBANG}{block}")) };
    let text = std::fs::read_to_string(file).unwrap_or_default();
    if text.contains(BEGIN) {
        return Ok(());
    }
    let (shebang, body) = split_shebang(&text);
    let names_a_shell = shebang.split([' ', '/', '\n']).any(|word| SHELLS.contains(&word));
    let is_executable = metadata.permissions().mode() & 0o100 != 0;
    let is_run_by_a_shell = is_sourced || (names_a_shell && is_executable);
    if metadata.is_file() && !text.is_empty() && is_run_by_a_shell {
        // At the top, since the script may well end in `exit` or `exec`.
        return rewrite_file(file, &format!("{shebang}{block}{body}"));
    }
    let aside = file.with_added_extension(SET_ASIDE);
    ensure!(aside.symlink_metadata().is_err(), "{} is in the way", aside.display());
    std::fs::rename(file, aside)?;
    let call_theirs = format!("[ ! -x \"$0.{SET_ASIDE}\" ] || exec \"$0.{SET_ASIDE}\" \"$@\"");
    write_script(file, &format!("{SHEBANG}{BEGIN}{CALL}\n{call_theirs}\n{END}"))
}

/// The `#!` line with its line end, which is empty if there is none, and the rest.
fn split_shebang(script: &str) -> (&str, &str) {
    match script.find('\n') {
        Some(line_end) if script.starts_with("#!") => script.split_at(line_end + 1),
        _ => ("", script),
    }
}

pub fn add_to_lefthook(file: &Path) -> Result<()> {
    let text = if file.exists() { std::fs::read_to_string(file)? } else { String::new() };
    if text.contains(BEGIN) || text.contains(LAUNCHER) {
        return Ok(());
    }
    if file.extension().is_some_and(|format| format != "yml" && format != "yaml") {
        let hint = format!("add a `{HOOK}` command to it that runs this, and install again:\n{CALL}");
        return Err(failure!("it is not YAML").hint(hint));
    }
    let job = format!("    tidegate:\n      run: '{CALL}'\n");
    if text.lines().any(|line| line.starts_with(&format!("{HOOK}:"))) {
        let hint = format!("add this to that hook's `commands`, and install again:\n{job}");
        return Err(failure!("it has a `{HOOK}` of its own").hint(hint));
    }
    let document_start = if text.starts_with("---\n") { "---\n" } else { "" };
    let rest = &text[document_start.len()..];
    rewrite_file(file, &format!("{document_start}{BEGIN}{HOOK}:\n  commands:\n{job}{END}{rest}"))
}

/// False if the file has no block.
pub fn remove_block(file: &Path) -> Result<bool> {
    let text = std::fs::read_to_string(file).unwrap_or_default();
    let Some((before, from_block)) = text.split_once(BEGIN) else { return Ok(false) };
    let Some((_block, after)) = from_block.split_once(END) else { return Ok(false) };
    let rest = format!("{before}{after}");
    let aside = file.with_added_extension(SET_ASIDE);
    if !rest.is_empty() && rest != SHEBANG {
        rewrite_file(file, &rest)?;
    } else if aside.symlink_metadata().is_ok() {
        std::fs::rename(aside, file)?;
    } else {
        std::fs::remove_file(file)?;
    }
    Ok(true)
}
