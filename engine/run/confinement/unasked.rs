//! The files that runners and their toolchains try of their own accord. Being refused one explains no failure.

use std::path::Path;

use super::{credentials, other_programs};

/// From the home folder. Chromium looks for certificates there.
const OF_BROWSERS: [&str; 2] = [".pki", ".local/share/pki"];
/// Java writes its counters to a folder whose name starts so.
const OF_JAVA: &str = "hsperfdata";

pub fn is_tried_unasked(path: &Path) -> bool {
    let home = std::env::home_dir().unwrap_or_default();
    let real_home = home.canonicalize().unwrap_or(home.clone());
    let below_home = path.strip_prefix(&real_home).or(path.strip_prefix(&home)).unwrap_or(path);
    let is_a_cache = below_home.iter().any(|name| {
        let name = name.to_string_lossy().to_lowercase();
        name.contains("cache") || name.starts_with(OF_JAVA)
    });
    is_a_cache
        || credentials::OF_SHELLS.iter().chain(&OF_BROWSERS).any(|start| below_home.starts_with(start))
        || other_programs::belongs_to_a_toolchain(path, &real_home)
        || credentials::registry_logins().iter().any(|login| login.file == path || login.file == home.join(below_home))
}
