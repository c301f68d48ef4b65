//! The small scripts in the git directory through which hooks start this tidegate.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::files::rewrite_file;
use crate::model::error::Result;
use crate::util::paths::shell_word;

pub const SHEBANG: &str = "#!/bin/sh\n";

/// A GUI client has a short `PATH`, so the launcher brings the one that it was installed with.
pub fn write_launcher(file: &Path, arguments: &str) -> Result<()> {
    let [program, path] = [std::env::current_exe()?.into_os_string(), std::env::var_os("PATH").unwrap_or_default()]
        .map(|it| shell_word(&it.to_string_lossy()));
    let script = format!(
        "{SHEBANG}export PATH=\"$PATH\":{path}\nprogram={program}\n[ -x \"$program\" ] || program=tidegate\nexec \"$program\" {arguments}\n"
    );
    write_script(file, &script)
}

/// Whether a launcher can be run, and finds a tidegate.
pub fn launches(launcher: &Path) -> bool {
    let script = std::fs::read_to_string(launcher).unwrap_or_default();
    let program = script.lines().find_map(|line| shlex::split(line.strip_prefix("program=")?)?.pop());
    which::which(launcher).is_ok() && program.into_iter().chain(["tidegate".into()]).any(|it| which::which(it).is_ok())
}

pub fn write_script(file: &Path, text: &str) -> Result<()> {
    rewrite_file(file, text)?;
    Ok(std::fs::set_permissions(file, PermissionsExt::from_mode(0o755))?)
}
