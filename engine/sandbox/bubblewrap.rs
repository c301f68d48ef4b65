//! Enforcing a policy with the system's bubblewrap.

use std::ffi::OsString;
use std::path::Path;

use super::policy::{Access, Policy, Rule};

/// The program and its arguments are to follow.
pub fn command_line(bubblewrap: &Path, policy: &Policy) -> Vec<OsString> {
    let mut words = vec![OsString::from(bubblewrap)];
    let mut add = |more: &[&str]| words.extend(more.iter().map(OsString::from));
    add(&["--unshare-user", "--unshare-pid", "--unshare-ipc", "--die-with-parent", "--new-session"]);
    add(&["--cap-drop", "ALL", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]);
    if !policy.network {
        add(&["--unshare-net"]);
    }
    for Rule { path, access } in policy.rules() {
        let before_path: &[OsString] = match access {
            Access::Hidden if path.is_dir() => &["--tmpfs".into()],
            Access::Hidden => &["--dev-bind".into(), "/dev/null".into()],
            Access::Read => &["--ro-bind".into(), path.into()],
            Access::Write if path.starts_with("/dev") => &["--dev-bind".into(), path.into()],
            Access::Write => &["--bind".into(), path.into()],
        };
        words.extend_from_slice(before_path);
        words.push(path.into());
    }
    words.push("--".into());
    words
}
