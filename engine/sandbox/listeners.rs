//! What listens on this machine. Only Linux says, so elsewhere the lists are empty.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::path::PathBuf;

#[cfg(target_os = "linux")]
pub use super::socket_query::tcp_listeners as tcp;

pub struct Listener {
    pub port: u16,
    /// It tells the socket from all others.
    #[cfg(target_os = "linux")]
    pub inode: u64,
}

pub fn is_on_this_machine(address: SocketAddr) -> bool {
    address.ip().is_loopback() || address.ip().is_unspecified()
}

#[cfg(not(target_os = "linux"))]
pub fn tcp() -> nix::Result<Vec<Listener>> {
    Ok(Vec::new())
}

/// The inodes of the TCP and UDP sockets that listen on a port.
#[cfg(target_os = "linux")]
pub fn inodes_on(port: u16) -> nix::Result<Vec<u64>> {
    let all = tcp()?.into_iter().chain(udp());
    Ok(all.filter(|listener| listener.port == port).map(|listener| listener.inode).collect())
}

/// The UDP sockets that take datagrams from anywhere.
#[cfg(target_os = "linux")]
fn udp() -> Vec<Listener> {
    const UNCONNECTED: &str = "07";
    let mut listeners = Vec::new();
    for table in ["/proc/net/udp", "/proc/net/udp6"] {
        for row in std::fs::read_to_string(table).unwrap_or_default().lines() {
            let fields: Vec<&str> = row.split_whitespace().collect();
            if let [_number, local, _remote, UNCONNECTED, _queues, _timer, _retries, _user, _timeout, inode, ..] =
                fields[..]
                && let Some((_address, port)) = local.rsplit_once(':')
                && let (Ok(port), Ok(inode)) = (u16::from_str_radix(port, 16), inode.parse())
            {
                listeners.push(Listener { port, inode });
            }
        }
    }
    listeners
}

/// The path is a row's last field, and the only one that can start with a slash.
pub fn socket_files() -> BTreeSet<PathBuf> {
    let table = unix_table();
    table.lines().filter_map(|row| Some(PathBuf::from(&row[row.find(" /")? + 1..]))).collect()
}

/// The inodes of the Unix sockets that have a name and no file.
#[cfg(target_os = "linux")]
pub fn abstract_sockets_named(name: &str) -> Vec<u64> {
    let mut inodes = Vec::new();
    for row in unix_table().lines() {
        if let Some((fields, listed)) = row.split_once(" @")
            && listed == name
        {
            inodes.extend(fields.rsplit(' ').next().and_then(|inode| inode.parse::<u64>().ok()));
        }
    }
    inodes
}

fn unix_table() -> String {
    String::from_utf8_lossy(&std::fs::read("/proc/net/unix").unwrap_or_default()).into()
}
