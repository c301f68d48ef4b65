//! Where a process that shares the host's network may connect or send to.
//!
//! Landlock knows ports and no addresses, so `seccomp.rs` stops each such call, and it is judged here.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::net::{IpAddr, SocketAddr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::libc;

use super::listeners;
use super::policy::{Access, Policy};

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

/// A policy, with what listened on the host when the command started.
pub struct Allowed {
    policy: Policy,
    host_ports: BTreeSet<u16>,
    abstract_sockets: BTreeSet<String>,
}

impl Allowed {
    pub fn now(policy: &Policy) -> Self {
        let mut host_ports = listeners::tcp_ports();
        host_ports.extend(listeners::udp_ports());
        Self { policy: policy.clone(), host_ports, abstract_sockets: listeners::abstract_sockets() }
    }

    /// The error is the one that a network namespace would give, so that a denial reads the same under each method.
    pub fn check(&self, destination: &Destination) -> Result<(), Errno> {
        match destination {
            Destination::Internet(_) if self.policy.network => Ok(()),
            Destination::Internet(address) if !address.ip().is_loopback() && !address.ip().is_unspecified() => {
                Err(Errno::ENETUNREACH)
            }
            Destination::Internet(address) if self.is_closed(address.port()) => Err(Errno::ECONNREFUSED),
            Destination::SocketFile(path) if self.is_hidden(path) => Err(Errno::EACCES),
            Destination::AbstractSocket(name) if self.abstract_sockets.contains(name) => Err(Errno::ECONNREFUSED),
            _ => Ok(()),
        }
    }

    /// For a program whose memory cannot be read. One that may use the network must not lose it.
    pub fn check_unknown(&self) -> Result<(), Errno> {
        if self.policy.network { Ok(()) } else { Err(Errno::EACCES) }
    }

    fn is_closed(&self, port: u16) -> bool {
        // A firewall can forward a port that nothing listens on, as Docker does for DNS.
        let may_be_forwarded = port < FIRST_UNPRIVILEGED_PORT || SERVICE_PORTS.contains(&port);
        (may_be_forwarded || self.host_ports.contains(&port)) && !self.policy.ports.contains(&port)
    }

    fn is_hidden(&self, path: &Path) -> bool {
        path.canonicalize().is_ok_and(|real| self.policy.access(&real) == Access::Hidden)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_commands_own_servers_and_named_ports_are_reached() {
        let mut policy = Policy::default();
        policy.ports = vec![5432];
        let allowed = Allowed { policy, host_ports: [53, 3000, 5432].into(), abstract_sockets: ["bus".into()].into() };
        for (address, expected) in [
            ("127.0.0.1:8080", Ok(())),
            ("[::1]:5432", Ok(())),
            ("0.0.0.0:53", Err(Errno::ECONNREFUSED)),
            ("127.0.0.53:53", Err(Errno::ECONNREFUSED)),
            ("127.0.0.1:3000", Err(Errno::ECONNREFUSED)),
            ("127.0.0.1:25", Err(Errno::ECONNREFUSED)),
            ("127.0.0.1:6379", Err(Errno::ECONNREFUSED)),
            ("192.0.2.1:8080", Err(Errno::ENETUNREACH)),
            ("192.0.2.1:5432", Err(Errno::ENETUNREACH)),
            ("[2001:db8::1]:8080", Err(Errno::ENETUNREACH)),
        ] {
            assert_eq!(allowed.check(&Destination::Internet(address.parse().unwrap())), expected, "{address}");
        }
        assert_eq!(allowed.check(&Destination::AbstractSocket("bus".into())), Err(Errno::ECONNREFUSED));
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
