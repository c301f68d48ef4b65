//! What listens on this machine. Only Linux says, so elsewhere the lists are empty.

use std::collections::BTreeSet;
use std::path::PathBuf;

const LISTENING: &str = "0A";
/// The state of a UDP socket that takes datagrams from anywhere.
#[cfg(target_os = "linux")]
const UNCONNECTED: &str = "07";

pub fn tcp_ports() -> BTreeSet<u16> {
    ports_in(["/proc/net/tcp", "/proc/net/tcp6"], LISTENING)
}

#[cfg(target_os = "linux")]
pub fn udp_ports() -> BTreeSet<u16> {
    ports_in(["/proc/net/udp", "/proc/net/udp6"], UNCONNECTED)
}

fn ports_in(tables: [&str; 2], wanted_state: &str) -> BTreeSet<u16> {
    let mut ports = BTreeSet::new();
    for table in tables {
        for row in std::fs::read_to_string(table).unwrap_or_default().lines() {
            let fields: Vec<&str> = row.split_whitespace().collect();
            if let [_number, local, _remote, state, ..] = fields[..]
                && state == wanted_state
                && let Some((_address, port)) = local.rsplit_once(':')
            {
                ports.extend(u16::from_str_radix(port, 16));
            }
        }
    }
    ports
}

pub fn socket_files() -> BTreeSet<PathBuf> {
    unix_sockets(" /").iter().map(|path| PathBuf::from(format!("/{path}"))).collect()
}

/// The names of the Unix sockets that have no file.
#[cfg(target_os = "linux")]
pub fn abstract_sockets() -> BTreeSet<String> {
    unix_sockets(" @")
}

/// The name is a row's last field, and the only one that can start with a slash or an at sign.
fn unix_sockets(start: &str) -> BTreeSet<String> {
    let table = std::fs::read("/proc/net/unix").unwrap_or_default();
    let mut names = BTreeSet::new();
    for row in String::from_utf8_lossy(&table).lines() {
        if let Some((_, name)) = row.split_once(start) {
            names.insert(name.into());
        }
    }
    names
}
