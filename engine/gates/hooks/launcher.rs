//! The small scripts in the git directory through which hooks start this tidegate.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::files::rewrite_file;
use crate::model::error::Result;
use crate::util::paths::shell_word;

pub const SHEBANG: &str = "#!/bin/sh\n";

/// A GUI client has a short `PATH`, so the launcher brings the one that it was installed with.
pub fn write_launcher(file: &Path, arguments: &str) -> Result<()> {
    let program = shell_word(&std::env::current_exe()?.to_string_lossy());
    let path = shell_word(&std::env::var_os("PATH").unwrap_or_default().to_string_lossy());
    let script = format!(
        "{SHEBANG}export PATH=\"$PATH\":{path}\nprogram={program}\n[ -x \"$program\" ] || program=tidegate\nexec \"$program\" {arguments}\n"
    );
    write_script(file, &script)
}

/// Whether a launcher can be run, and finds a tidegate.
pub fn launches(launcher: &Path) -> bool {
    if which::which(launcher).is_err() {
        return false;
    }
    let script = std::fs::read_to_string(launcher).unwrap_or_default();
    let named = script.lines().find_map(|line| shlex::split(line.strip_prefix("program=")?)?.pop());
    named.is_some_and(|program| which::which(program).is_ok()) || which::which("tidegate").is_ok()
}

pub fn write_script(file: &Path, text: &str) -> Result<()> {
    rewrite_file(file, text)?;
    Ok(std::fs::set_permissions(file, PermissionsExt::from_mode(0o755))?)
}
