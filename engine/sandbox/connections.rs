//! Where a process that shares the host's network may connect or send to.
//!
//! Landlock knows ports and no addresses, so `seccomp.rs` stops each such call, and it is judged here.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::net::{IpAddr, SocketAddr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use nix::errno::Errno;
use nix::libc;

use super::call::Call;
use super::file_changes::SHARED_MEMORY;
use super::listeners;
use super::policy::{Access, Policy};

pub const CALLS: [libc::c_long; 6] =
    [libc::SYS_bind, libc::SYS_listen, libc::SYS_connect, libc::SYS_sendto, libc::SYS_sendmsg, libc::SYS_sendmmsg];
/// The kernel sends no more in one call.
const MAX_MESSAGES: u64 = 1024;
/// A file's time is that of the kernel's last tick.
const FILE_CLOCK_LAG: Duration = Duration::from_millis(20);
const FIRST_UNPRIVILEGED_PORT: u16 = 1024;
/// The usual ports of databases, queues, mail and Docker.
const SERVICE_PORTS: [u16; 18] =
    [1433, 1521, 2375, 2376, 2525, 3306, 5432, 5671, 5672, 6379, 6380, 6443, 6543, 9042, 9092, 9200, 11211, 27017];

#[derive(Debug, PartialEq)]
pub enum Destination {
    Internet(SocketAddr),
    SocketFile(PathBuf),
    AbstractSocket(String),
    /// Such as the kernel's own netlink.
    Other,
}

impl Destination {
    /// Reads a `sockaddr`. A relative path starts at `folder`. The kernel itself refuses an address that is cut short.
    pub fn parse(bytes: &[u8], folder: &Path) -> Self {
        let Some((family, rest)) = bytes.split_first_chunk::<2>() else { return Self::Other };
        match (i32::from(u16::from_ne_bytes(*family)), rest) {
            (libc::AF_INET, [high, low, host @ ..]) => Self::internet(host.first_chunk::<4>(), [*high, *low]),
            // Four bytes about the flow come between.
            (libc::AF_INET6, [high, low, _, _, _, _, host @ ..]) => {
                Self::internet(host.first_chunk::<16>(), [*high, *low])
            }
            (libc::AF_UNIX, [0, name @ ..]) => {
                // As `/proc/net/unix` writes it.
                Self::AbstractSocket(String::from_utf8_lossy(name).replace('\0', "@"))
            }
            (libc::AF_UNIX, _) => {
                let path = rest.split(|byte| *byte == 0).next().unwrap_or_default();
                Self::SocketFile(folder.join(OsStr::from_bytes(path)))
            }
            _ => Self::Other,
        }
    }

    fn internet(host: Option<&(impl Into<IpAddr> + Copy)>, port: [u8; 2]) -> Self {
        let Some(&host) = host else { return Self::Other };
        Self::Internet(SocketAddr::new(host.into().to_canonical(), u16::from_be_bytes(port)))
    }
}

/// The sockets that a command has made, and that others could connect or send to.
#[derive(Default)]
pub struct OwnSockets {
    pub inodes: HashSet<u64>,
}

impl OwnSockets {
    /// Takes in one of [`CALLS`], and gives where it connects or sends to.
    pub fn follow(&mut self, call: &Call) -> Result<Vec<Destination>, Errno> {
        let [socket, second, third, _flags, fifth, sixth] = call.arguments;
        let mut destinations = Vec::new();
        match call.number {
            libc::SYS_bind | libc::SYS_listen => self.inodes.extend(call.inode_of(socket)),
            libc::SYS_connect => destinations.extend(destination_at(call, second, third as u32)?),
            libc::SYS_sendto => destinations.extend(destination_at(call, fifth, sixth as u32)?),
            libc::SYS_sendmsg => destinations.extend(destination_of_message(call, second)?),
            _ => {
                for index in 0..third.min(MAX_MESSAGES) {
                    let place = second.wrapping_add(index * size_of::<libc::mmsghdr>() as u64);
                    destinations.extend(destination_of_message(call, place)?);
                }
            }
        }
        // Its first datagram gives a socket a port, to which an answer may come.
        if !destinations.is_empty() {
            self.inodes.extend(call.inode_of(socket));
        }
        Ok(destinations)
    }
}

/// A policy, and the sockets that the command has made.
pub struct Connections {
    policy: Policy,
    own_sockets: OwnSockets,
    started: SystemTime,
}

impl Connections {
    pub fn new(policy: &Policy) -> Self {
        Self { policy: policy.clone(), own_sockets: OwnSockets::default(), started: SystemTime::now() - FILE_CLOCK_LAG }
    }

    /// The call is one of [`CALLS`].
    pub fn judge(&mut self, call: &Call) -> Result<(), Errno> {
        for destination in self.own_sockets.follow(call)? {
            self.check(&destination)?;
        }
        Ok(())
    }

    /// The error is the one that a network namespace would give, so that a denial reads the same under each method.
    fn check(&self, destination: &Destination) -> Result<(), Errno> {
        match destination {
            Destination::Internet(_) if self.policy.network => Ok(()),
            Destination::Internet(address) if !listeners::is_on_this_machine(*address) => Err(Errno::ENETUNREACH),
            Destination::Internet(address) if self.is_closed(address.port())? => Err(Errno::ECONNREFUSED),
            Destination::SocketFile(path) if self.is_hidden(path) => Err(Errno::EACCES),
            Destination::AbstractSocket(name) if self.is_the_hosts(name) => Err(Errno::ECONNREFUSED),
            _ => Ok(()),
        }
    }

    /// It is asked anew for each call, since the host may have opened the port after the command started.
    fn is_closed(&self, port: u16) -> Result<bool, Errno> {
        if self.policy.ports.contains(&port) {
            return Ok(false);
        }
        // A firewall can forward a port that nothing listens on, as Docker does for DNS.
        if port < FIRST_UNPRIVILEGED_PORT || SERVICE_PORTS.contains(&port) {
            return Ok(true);
        }
        Ok(listeners::inodes_on(port)?.iter().any(|inode| !self.own_sockets.inodes.contains(inode)))
    }

    /// Each connection that a server has accepted is listed under its name too.
    fn is_the_hosts(&self, name: &str) -> bool {
        let inodes = listeners::abstract_sockets_named(name);
        !inodes.is_empty() && !inodes.iter().any(|inode| self.own_sockets.inodes.contains(inode))
    }

    /// The policy hides the host's sockets by name, which leaves those that the host has made since.
    fn is_hidden(&self, path: &Path) -> bool {
        let Ok(real) = path.canonicalize() else { return false };
        match self.policy.access(&real) {
            Access::Hidden => true,
            // Any command may make one there.
            Access::Read if real.starts_with(SHARED_MEMORY) => false,
            Access::Read => real.metadata().and_then(|facts| facts.modified()).is_ok_and(|made| made > self.started),
            Access::Write => false,
        }
    }
}

/// A `msghdr` starts with the place of its address, and then that address's length.
fn destination_of_message(call: &Call, place: u64) -> Result<Option<Destination>, Errno> {
    let mut header = [0; 12];
    call.read(place, &mut header)?;
    let [address @ .., _, _, _, _] = header;
    let [_, _, _, _, _, _, _, _, length @ ..] = header;
    destination_at(call, u64::from_ne_bytes(address), u32::from_ne_bytes(length))
}

/// With no address, it goes where the socket is connected, which has been judged.
fn destination_at(call: &Call, place: u64, length: u32) -> Result<Option<Destination>, Errno> {
    if place == 0 {
        return Ok(None);
    }
    let mut bytes = vec![0; size_of::<libc::sockaddr_storage>().min(length as usize)];
    call.read(place, &mut bytes)?;
    Ok(Some(Destination::parse(&bytes, &call.folder())))
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;
    use std::os::linux::net::SocketAddrExt;
    use std::os::unix;
    use std::os::unix::net::UnixListener;

    use super::*;

    #[test]
    fn only_the_commands_own_servers_and_named_ports_are_reached() {
        let mut policy = Policy::default();
        policy.ports = vec![5432];
        let mut allowed = Connections::new(&policy);
        let [own, hosts] = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        allowed.own_sockets.inodes.insert(nix::sys::stat::fstat(&own).unwrap().st_ino);
        let [own_address, hosts_address] = [&own, &hosts].map(|server| server.local_addr().unwrap().to_string());
        for (address, expected) in [
            (own_address.as_str(), Ok(())),
            ("[::1]:5432", Ok(())),
            ("0.0.0.0:53", Err(Errno::ECONNREFUSED)),
            ("127.0.0.53:53", Err(Errno::ECONNREFUSED)),
            (hosts_address.as_str(), Err(Errno::ECONNREFUSED)),
            ("127.0.0.1:25", Err(Errno::ECONNREFUSED)),
            ("127.0.0.1:6379", Err(Errno::ECONNREFUSED)),
            ("192.0.2.1:8080", Err(Errno::ENETUNREACH)),
            ("192.0.2.1:5432", Err(Errno::ENETUNREACH)),
            ("[2001:db8::1]:8080", Err(Errno::ENETUNREACH)),
        ] {
            assert_eq!(allowed.check(&Destination::Internet(address.parse().unwrap())), expected, "{address}");
        }
        let name = format!("tidegate-test-{}", std::process::id());
        let bus = UnixListener::bind_addr(&unix::net::SocketAddr::from_abstract_name(&name).unwrap()).unwrap();
        assert_eq!(allowed.check(&Destination::AbstractSocket(name.clone())), Err(Errno::ECONNREFUSED));
        allowed.own_sockets.inodes.insert(nix::sys::stat::fstat(&bus).unwrap().st_ino);
        assert_eq!(allowed.check(&Destination::AbstractSocket(name)), Ok(()));
    }

    #[test]
    fn each_family_of_address_is_read() {
        let parse = |family: i32, rest: &[u8]| {
            Destination::parse(&[&(family as u16).to_ne_bytes(), rest].concat(), Path::new("/work"))
        };
        let loopback = Destination::Internet("127.0.0.1:258".parse().unwrap());
        assert_eq!(parse(libc::AF_INET, &[1, 2, 127, 0, 0, 1, 0, 0]), loopback);
        let as_version_six = [&[1, 2][..], &[0; 14], &[255, 255, 127, 0, 0, 1]].concat();
        assert_eq!(parse(libc::AF_INET6, &as_version_six), loopback);
        assert_eq!(parse(libc::AF_UNIX, b"a.sock\0junk"), Destination::SocketFile("/work/a.sock".into()));
        assert_eq!(parse(libc::AF_UNIX, b"\0bus"), Destination::AbstractSocket("bus".into()));
        assert_eq!(parse(libc::AF_INET, &[1, 2, 127]), Destination::Other);
    }
}
