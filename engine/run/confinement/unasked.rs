//! The files that runners and their toolchains try of their own accord. Being refused one explains no failure.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::{credentials, other_programs};
use crate::sandbox::denial::Unasked;

/// From the home folder. Chromium looks for certificates there.
const OF_BROWSERS: [&str; 2] = [".pki", ".local/share/pki"];
/// The names of the folders in which Python keeps compiled code and Java its counters start so.
const OF_INTERPRETERS: [&str; 2] = ["__pycache__", "hsperfdata_"];

pub struct ToolsOwnFiles;

impl Unasked for ToolsOwnFiles {
    fn reads(&self, path: &Path) -> bool {
        let inside = below_home(path);
        let is_an_interpreters =
            |name: &OsStr| OF_INTERPRETERS.iter().any(|start| name.to_string_lossy().starts_with(start));
        let is_a_login = |login: &credentials::Login| below_home(&login.file) == inside;
        inside.iter().any(is_an_interpreters)
            || credentials::OF_SHELLS.iter().chain(&OF_BROWSERS).any(|start| inside.starts_with(start))
            || other_programs::belongs_to_a_toolchain(&inside)
            || credentials::registry_logins().iter().any(is_a_login)
    }

    fn writes(&self, path: &Path) -> bool {
        let is_a_cache = |name: &OsStr| {
            let name = name.to_string_lossy();
            name == "Caches" || (name.starts_with('.') && name.contains("cache"))
        };
        below_home(path).iter().any(is_a_cache) || self.reads(path)
    }
}

/// Where a path would be from the home folder, had no variable or link moved it. Any other is left as it is.
fn below_home(path: &Path) -> PathBuf {
    let mut usual_folders = credentials::moved_folders();
    usual_folders.push("");
    for usual in usual_folders {
        for place in credentials::places_of(Path::new(usual)) {
            let real = place.canonicalize().unwrap_or(place.clone());
            if let Ok(rest) = path.strip_prefix(&place).or(path.strip_prefix(&real)) {
                return Path::new(usual).join(rest);
            }
        }
    }
    path.into()
}
