//! What listens on this machine. Only Linux says, so elsewhere the lists are empty.

use std::collections::BTreeSet;
use std::path::PathBuf;

const LISTENING: &str = "0A";

pub fn tcp_ports() -> BTreeSet<u16> {
    let mut ports = BTreeSet::new();
    for table in ["/proc/net/tcp", "/proc/net/tcp6"] {
        for row in std::fs::read_to_string(table).unwrap_or_default().lines() {
            let fields: Vec<&str> = row.split_whitespace().collect();
            if let [_number, local, _remote, LISTENING, ..] = fields[..]
                && let Some((_address, port)) = local.rsplit_once(':')
            {
                ports.extend(u16::from_str_radix(port, 16));
            }
        }
    }
    ports
}

pub fn socket_files() -> BTreeSet<PathBuf> {
    let table = std::fs::read("/proc/net/unix").unwrap_or_default();
    let mut files = BTreeSet::new();
    // The path is the last field, and the only one that can start with a slash.
    for row in String::from_utf8_lossy(&table).lines() {
        if let Some((_, path)) = row.split_once(" /") {
            files.insert(PathBuf::from(format!("/{path}")));
        }
    }
    files
}
