//! What a confined process may read, write and connect to.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{helper, listeners};

/// Where other programs keep their sockets and their temporary files.
const SHARED_FOLDERS: [&str; 3] = ["/tmp", "/var/tmp", RUN];
const RUN: &str = "/run";
/// These lie in `/run` on some systems, and programs need them.
const SYSTEM_FILES: [&str; 4] = ["/etc/resolv.conf", "/run/current-system", "/run/opengl-driver", "/run/wrappers"];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Access {
    Hidden,
    Read,
    Write,
}

/// A path has the access of the nearest entry at or above it. With none, it can be read.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Policy {
    entries: BTreeMap<PathBuf, Access>,
    /// The hidden entries that [`Self::reveal`] may undo.
    #[serde(skip)]
    revealable: BTreeSet<PathBuf>,
    /// It has the host's network. Otherwise it has its own loopback, and `ports`.
    pub network: bool,
    /// Of the host's loopback.
    pub ports: Vec<u16>,
    /// Where to list the files that it tries, and the addresses other than those of its own servers. Only Linux can.
    pub attempts_file: Option<PathBuf>,
}

/// A path whose access is not that of the folder above it.
pub struct Rule<'a> {
    pub path: &'a Path,
    pub access: Access,
}

impl Policy {
    /// Nothing can be written, and what other programs have left in shared places is hidden.
    pub fn strict() -> Self {
        let mut policy = Self::default();
        for folder in SHARED_FOLDERS {
            policy.set(folder, Access::Hidden);
        }
        for file in SYSTEM_FILES {
            policy.reveal(file);
        }
        if let Ok(tidegate) = helper::own_program() {
            policy.reveal(tidegate);
        }
        policy
    }

    /// A read-only mount does not stop a connection to a socket, wherever it lies.
    pub fn hide_sockets(&mut self) {
        for socket in listeners::socket_files() {
            self.set(socket, Access::Hidden);
        }
    }

    /// It applies to what a link leads to. A path that does not exist is passed over.
    pub fn set(&mut self, path: impl AsRef<Path>, access: Access) {
        if let Ok(real) = path.as_ref().canonicalize() {
            self.revealable.remove(&real);
            self.entries.insert(real, access);
        }
    }

    /// Hides a path that is no secret in itself, and that a program may turn out to need.
    pub fn hide_unless_revealed(&mut self, path: PathBuf) {
        if self.access(&path) == Access::Read && !self.entries.contains_key(&path) {
            self.entries.insert(path.clone(), Access::Hidden);
            self.revealable.insert(path);
        }
    }

    /// Whether it is hidden by [`Self::hide_unless_revealed`], and for no other reason.
    pub fn is_hidden_unless_revealed(&self, path: &Path) -> bool {
        let Ok(real) = path.canonicalize() else { return false };
        let nearest = real.ancestors().find(|above| self.entries.contains_key(*above));
        nearest.is_some_and(|entry| self.revealable.contains(entry))
    }

    /// Lets a path inside a hidden folder be read. It never undoes what [`Self::set`] hid at that very path.
    pub fn reveal(&mut self, path: impl AsRef<Path>) {
        let path = path.as_ref();
        let Ok(real) = path.canonicalize() else { return };
        if self.revealable.remove(&real) {
            self.entries.remove(&real);
        }
        if self.entries.get(&real) == Some(&Access::Hidden) {
            return;
        }
        // Version managers and NixOS keep links there, which must go on leading somewhere.
        if path.starts_with(RUN) && self.access(path) == Access::Hidden {
            self.entries.insert(path.into(), Access::Read);
        }
        if self.access(&real) == Access::Hidden {
            self.entries.insert(real, Access::Read);
        }
    }

    pub fn access(&self, path: &Path) -> Access {
        path.ancestors().find_map(|above| self.entries.get(above).copied()).unwrap_or(Access::Read)
    }

    /// A folder's rule comes before those inside it.
    pub fn rules(&self) -> Vec<Rule<'_>> {
        let mut rules = Vec::new();
        for (path, &access) in &self.entries {
            let above = path.parent().map_or(Access::Read, |folder| self.access(folder));
            if above != access {
                rules.push(Rule { path, access });
            }
        }
        rules
    }

    /// The same policy, without the entries that change nothing.
    pub(super) fn shortened(&self) -> Self {
        let entries = self.rules().iter().map(|rule| (rule.path.into(), rule.access)).collect();
        Self { entries, ..self.clone() }
    }

    #[cfg(test)]
    pub(super) fn example(entries: &[(&str, Access)]) -> Self {
        Self { entries: entries.iter().map(|(path, access)| (path.into(), *access)).collect(), ..Self::default() }
    }
}

#[cfg(test)]
mod tests {
    use super::Access::{Hidden, Read, Write};
    use super::*;

    #[test]
    fn the_nearest_entry_decides_and_only_changes_are_rules() {
        let policy = Policy::example(&[("/a", Hidden), ("/a/b", Hidden), ("/a/b/c", Write), ("/d", Read)]);
        for (path, expected) in [("/a/x", Hidden), ("/a/b/c/x", Write), ("/a/b/cd", Hidden), ("/ab", Read)] {
            assert_eq!(policy.access(Path::new(path)), expected, "{path}");
        }
        let paths: Vec<&Path> = policy.rules().iter().map(|rule| rule.path).collect();
        assert_eq!(paths, ["/a", "/a/b/c"].map(Path::new));
    }
}
