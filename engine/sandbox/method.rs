//! The ways to enforce a policy, and what each leaves open.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

use super::helper::Task;
use super::policy::{Access, Policy};
use super::ports::{Forwarding, HostSide};
use super::{bubblewrap, seatbelt};
use crate::process::Launch;

#[derive(Clone, Debug, PartialEq)]
pub enum Method {
    Namespaces,
    /// Namespaces made by this program, which a system may allow where it refuses them to others.
    Bubblewrap(PathBuf),
    Landlock {
        version: u8,
    },
    Seatbelt,
    /// The user has turned confinement off.
    Off,
    /// No method works here, and why.
    Unavailable(String),
}

/// A program that is ready to be started.
pub struct Confined {
    pub launch: Launch,
    /// It must be kept while the program runs.
    pub forwarding: Option<HostSide>,
}

impl Method {
    /// As reports give it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Namespaces | Self::Bubblewrap(_) => "namespaces",
            Self::Landlock { .. } => "landlock",
            Self::Seatbelt => "seatbelt",
            Self::Off => "off",
            Self::Unavailable(_) => "none",
        }
    }

    pub fn confines(&self) -> bool {
        !matches!(self, Self::Off | Self::Unavailable(_))
    }

    pub fn cuts_the_network(&self) -> bool {
        matches!(self, Self::Namespaces | Self::Bubblewrap(_))
    }

    /// The parts of a policy that it cannot enforce.
    pub fn limits(&self) -> Option<String> {
        let limit = match self {
            Self::Namespaces | Self::Bubblewrap(_) | Self::Off => return None,
            Self::Landlock { .. } => {
                "It shares the host's loopback and /dev/shm, so made-up code gets no env file.".into()
            }
            Self::Seatbelt => "The host's loopback can be reached, so made-up code gets no env file.".into(),
            Self::Unavailable(reason) => format!("Nothing is confined: {reason}."),
        };
        Some(limit)
    }

    /// Fails as starting the program would, if there is no such program.
    pub fn confine(&self, mut launch: Launch, policy: &Policy) -> io::Result<Confined> {
        if self.confines() {
            launch.find_program()?;
        }
        let mut policy = policy.shortened();
        let mut host_side = None;
        let mut forwarding = None;
        if self.cuts_the_network() && !policy.network && !policy.ports.is_empty() {
            let started = HostSide::start(&policy.ports)?;
            policy.set(started.folder(), Access::Write);
            forwarding = Some(Forwarding { folder: started.folder().into(), ports: policy.ports.clone() });
            host_side = Some(started);
        }
        // Landlock's helper stops each connection anyway, and a program can have only one watcher.
        if self.cuts_the_network()
            && let Some(file) = &policy.attempts_file
        {
            launch = launch.through(Task::Watch { attempts_file: file.clone() }.command_line()?);
        }
        let words: Vec<OsString> = match self {
            Self::Namespaces => Task::Namespaces { policy, forwarding }.command_line()?,
            Self::Bubblewrap(program) => {
                let mut words = bubblewrap::command_line(program, &policy);
                if let Some(forwarding) = forwarding {
                    words.extend(Task::Forward(forwarding).command_line()?);
                }
                words
            }
            Self::Landlock { version } => Task::Landlock { policy, version: *version }.command_line()?,
            Self::Seatbelt => seatbelt::command_line(&policy),
            Self::Off | Self::Unavailable(_) => Vec::new(),
        };
        Ok(Confined { launch: launch.through(words), forwarding: host_side })
    }
}
