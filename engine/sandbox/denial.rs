//! Telling what confinement refused a failed command, and which setting would allow that.
//!
//! The kernel tells only the program. So its words suggest a denial, and the policy and the host confirm it. A command
//! that was watched has also left a list of the addresses and files that it tried.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::path::Path;
use std::sync::LazyLock;

use nix::unistd::{AccessFlags, access};
use regex::Regex;

use super::listeners;
use super::policy::{Access, Policy};

const FILE_ERRORS: [&str; 5] = ["read-only file system", "erofs", "permission denied", "eacces", "not permitted"];
/// In namespaces a hidden folder is empty.
const ABSENCE_ERRORS: [&str; 2] = ["no such file", "enoent"];
const CONNECTION_ERRORS: [&str; 5] = ["connection refused", "econnrefused", "permission denied", "eacces", "eperm"];
const NETWORK_ERRORS: [&str; 8] = [
    "enetunreach",
    "network is unreachable",
    "getaddrinfo eai_again",
    "getaddrinfo enotfound",
    "failure in name resolution",
    "could not resolve host",
    "dial tcp: lookup",
    "java.net.unknownhostexception:",
];
/// The C library and browsers try these unasked, and do without them.
const SYSTEM_SOCKETS: [&str; 6] =
    ["/run/nscd", "/run/systemd", "/run/avahi-daemon", "/run/dbus", "/var/lib/sss", "/dev/log"];
/// In a list of attempts, these come before a file's path.
pub(super) const READ_MARK: &str = "read ";
pub(super) const WRITE_MARK: &str = "write ";
const DNS_PORT: u16 = 53;
const MAX_DENIALS: usize = 3;
const MAX_LINE_BYTES: usize = 1000;

static PATH: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"(?:^|[\s'"`‘(])(/[^\s'"`’:,)\\]+)"#).expect("valid"));
static PORT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?:localhost|127\.0\.0\.1|::1\]?)(?::|', |\D{0,20}port[ =])([0-9]{2,5})").expect("valid")
});

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Denial {
    Write(String),
    /// A new entry in the home folder itself.
    CreateInHome(String),
    Read(String),
    Port(u16),
    /// It was withheld, and the project's code names it.
    Variable(String),
    Network,
}

/// Tells the paths that programs try of their own accord, and do without.
pub trait Unasked {
    fn reads(&self, path: &Path) -> bool;
    fn writes(&self, path: &Path) -> bool;
}

impl Denial {
    pub fn describe(&self) -> String {
        let (what, line) = match self {
            Self::Write(path) | Self::CreateInHome(path) => (format!("write {path}"), format!("write = [{path:?}]")),
            Self::Read(path) => (format!("read {path}"), format!("read = [{path:?}]")),
            Self::Port(port) => (format!("reach the host's port {port}"), format!("ports = [{port}]")),
            Self::Variable(name) => (format!("see the variable {name}"), format!("env = [{name:?}]")),
            Self::Network => ("use the network".into(), "network = true".into()),
        };
        // A missing path under `write` is made as a folder.
        let when = if matches!(self, Self::CreateInHome(_)) { "if it is a folder" } else { "to allow it" };
        let mut text =
            format!("A command failed, and was not allowed to {what}.\nhint: {when}, add `{line}` under [sandbox]");
        // The network, or the whole home folder, is much to give to mutants for the sake of a few tests.
        if matches!(self, Self::Network | Self::CreateInHome(_)) {
            text += ", or set `commands.test` to a command that leaves out the tests which need it";
        }
        text
    }
}

pub fn find<'a>(policy: &Policy, outputs: impl Iterator<Item = &'a str>, unasked: &dyn Unasked) -> Vec<Denial> {
    let host_ports = listeners::tcp().unwrap_or_default().iter().map(|listener| listener.port).collect();
    let mut denials = BTreeSet::new();
    if let Some(file) = &policy.attempts_file {
        for line in std::fs::read_to_string(file).unwrap_or_default().lines() {
            if let Ok(address) = line.parse() {
                denials.extend(of_attempt(policy, &host_ports, address));
            } else if let Some(path) = line.strip_prefix(READ_MARK).map(Path::new) {
                if is_wholly_hidden(policy, path) && !unasked.reads(path) {
                    denials.insert(Denial::Read(path.display().to_string()));
                }
            } else if let Some(path) = line.strip_prefix(WRITE_MARK).map(Path::new) {
                if let Some(denial) = of_write(policy, path)
                    && !unasked.writes(path)
                {
                    denials.insert(denial);
                }
            } else {
                denials.extend(of_socket(policy, line));
            }
        }
    }
    // In a JSON report, a message's lines end in an escape.
    for line in outputs.flat_map(str::lines).flat_map(|line| line.split("\\n")) {
        let line = &line[line.ceil_char_boundary(line.len().saturating_sub(MAX_LINE_BYTES))..];
        denials.extend(in_line(policy, &host_ports, line));
    }
    denials.into_iter().take(MAX_DENIALS).collect()
}

fn of_attempt(policy: &Policy, host_ports: &BTreeSet<u16>, address: SocketAddr) -> Option<Denial> {
    if policy.network {
        return None;
    }
    // Many systems have their name server on the loopback.
    if !listeners::is_on_this_machine(address) || address.port() == DNS_PORT {
        return Some(Denial::Network);
    }
    of_port(policy, host_ports, address.port())
}

fn of_socket(policy: &Policy, path: &str) -> Option<Denial> {
    let real = Path::new(path).canonicalize().ok()?;
    let is_only_looked_for = SYSTEM_SOCKETS.iter().any(|start| real.starts_with(start));
    // Landlock takes a connection for a write.
    if policy.access(&real) == Access::Hidden && !is_only_looked_for {
        return Some(Denial::Write(real.display().to_string()));
    }
    None
}

fn of_port(policy: &Policy, host_ports: &BTreeSet<u16>, port: u16) -> Option<Denial> {
    if host_ports.contains(&port) && !policy.ports.contains(&port) { Some(Denial::Port(port)) } else { None }
}

fn in_line(policy: &Policy, host_ports: &BTreeSet<u16>, line: &str) -> Option<Denial> {
    let lower = line.to_lowercase();
    let has_any = |errors: &[&str]| errors.iter().any(|error| lower.contains(error));
    if !policy.network {
        if has_any(&CONNECTION_ERRORS)
            && let Some(port) = PORT.captures(line).and_then(|found| found[1].parse().ok())
            && let Some(denial) = of_port(policy, host_ports, port)
        {
            return Some(denial);
        }
        if has_any(&NETWORK_ERRORS) {
            return Some(Denial::Network);
        }
    }
    let was_refused = has_any(&FILE_ERRORS);
    if !was_refused && !has_any(&ABSENCE_ERRORS) {
        return None;
    }
    // The program may name itself first.
    let found = PATH.captures_iter(line).last()?;
    let path = Path::new(&found[1]);
    if is_hidden_from_reading(policy, path) {
        return Some(Denial::Read(found[1].into()));
    }
    if !was_refused {
        return None;
    }
    let real = nearest_existing(path)?.canonicalize().ok()?;
    if policy.access(&real) != Access::Write {
        return of_write(policy, path);
    }
    // Landlock cannot let a file be made beside one that it hides.
    let rules = policy.rules();
    let hidden = rules.iter().find(|rule| rule.access == Access::Hidden && rule.path.starts_with(&real))?;
    Some(Denial::Read(hidden.path.display().to_string()))
}

/// Whether the user could read it, and the command could not.
fn is_hidden_from_reading(policy: &Policy, path: &Path) -> bool {
    let is_hidden = path.canonicalize().is_ok_and(|real| policy.access(&real) == Access::Hidden);
    is_hidden && access(path, AccessFlags::R_OK).is_ok()
}

/// Programs look at each folder on the way to what they may use. A socket is judged when it is connected to.
fn is_wholly_hidden(policy: &Policy, path: &Path) -> bool {
    if !is_hidden_from_reading(policy, path) {
        return false;
    }
    let Ok(real) = path.canonicalize() else { return false };
    let leads_to_more = policy.rules().iter().any(|rule| rule.access != Access::Hidden && rule.path.starts_with(&real));
    real.is_file() || (real.is_dir() && !leads_to_more)
}

/// None unless the user could write it, and the command could not.
fn of_write(policy: &Policy, path: &Path) -> Option<Denial> {
    let existing = nearest_existing(path)?;
    if policy.access(&existing.canonicalize().ok()?) == Access::Write || access(existing, AccessFlags::W_OK).is_err() {
        return None;
    }
    // Only its first missing folder need be named.
    let named = path.ancestors().take_while(|above| *above != existing).last().unwrap_or(path);
    if named != path || path.exists() {
        return Some(Denial::Write(named.display().to_string()));
    }
    if is_the_home_folder(existing) {
        return Some(Denial::CreateInHome(path.display().to_string()));
    }
    Some(Denial::Write(existing.display().to_string()))
}

fn is_the_home_folder(folder: &Path) -> bool {
    let Some(Ok(home)) = std::env::home_dir().map(|home| home.canonicalize()) else { return false };
    folder.canonicalize().is_ok_and(|real| real == home)
}

fn nearest_existing(path: &Path) -> Option<&Path> {
    path.ancestors().find(|above| above.exists())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_attempt_is_a_denial_if_the_host_could_have_made_it() {
        let mut policy = Policy::default();
        policy.ports = vec![6379];
        for (address, expected) in [
            ("192.0.2.1:443", Some(Denial::Network)),
            ("[2001:db8::1]:6379", Some(Denial::Network)),
            ("127.0.0.53:53", Some(Denial::Network)),
            ("[::1]:5432", Some(Denial::Port(5432))),
            ("127.0.0.1:6379", None),
            ("127.0.0.1:8080", None),
        ] {
            assert_eq!(of_attempt(&policy, &[5432, 6379].into(), address.parse().unwrap()), expected, "{address}");
        }
    }

    #[test]
    fn a_denial_needs_both_the_words_and_the_facts() {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().canonicalize().unwrap().display().to_string();
        std::fs::create_dir(format!("{home}/copy")).unwrap();
        std::fs::write(format!("{home}/key"), "").unwrap();
        let policy =
            Policy::example(&[(&format!("{home}/copy"), Access::Write), (&format!("{home}/key"), Access::Hidden)]);
        let write = |path: &str| Some(Denial::Write(format!("{home}{path}")));
        for (line, expected) in [
            (format!("Error: EROFS: read-only file system, open '{home}/a.txt'"), write("")),
            (format!("/bin/sh: 1: cannot create {home}/.tool/a/b: Permission denied"), write("/.tool")),
            (
                format!("PermissionError: [Errno 13] Permission denied: '{home}/key'"),
                Some(Denial::Read(format!("{home}/key"))),
            ),
            (format!("open {home}/copy/a: permission denied"), None),
            (format!("wrote {home}/a.txt"), None),
            (format!("ENOENT: no such file, open '{home}/key'"), Some(Denial::Read(format!("{home}/key")))),
            (format!("ENOENT: no such file, open '{home}/a.txt'"), None),
            ("connect ECONNREFUSED 127.0.0.1:5432".into(), Some(Denial::Port(5432))),
            (
                "server at \"localhost\" (127.0.0.1), port 5432 failed: Connection refused".into(),
                Some(Denial::Port(5432)),
            ),
            ("connect ECONNREFUSED 127.0.0.1:5433".into(), None),
            ("getaddrinfo EAI_AGAIN db.invalid".into(), Some(Denial::Network)),
            ("java.net.UnknownHostException: db.invalid".into(), Some(Denial::Network)),
            ("    raise metadata.PackageNotFoundError(name)".into(), None),
            ("ModuleNotFoundError: No module named 'yaml'".into(), None),
            ("  > 12 |   if (error.code === 'ENOTFOUND') retry();".into(), None),
        ] {
            assert_eq!(in_line(&policy, &[5432].into(), &line), expected, "{line}");
        }
    }
}
