//! Listing the addresses and files that a command tries, so that a denial is known without the command's own words.

use std::collections::HashSet;
use std::fs::File;
use std::io::Write;
use std::net::SocketAddr;
use std::path::Path;
use std::process::Command;

use nix::libc::c_long;
use nix::unistd::{AccessFlags, access};

use super::call::Call;
use super::connections::{self, Destination, OwnSockets};
use super::denial::{READ_MARK, WRITE_MARK};
use super::file_uses::{self, FileUse};
use super::seccomp::Supervisor;
use super::{helper, listeners};
use crate::model::error::Result;

pub struct Attempts {
    /// It gets one address or path a line, at once, since the helper may be killed.
    file: File,
    seen: HashSet<String>,
    own_sockets: OwnSockets,
    /// This thread is in the command's namespaces, and so may write just what the command may.
    is_in_namespaces: bool,
}

impl Attempts {
    pub fn listed_in(file: &Path) -> Result<Self> {
        Ok(Self {
            file: File::create(file)?,
            seen: HashSet::new(),
            own_sockets: OwnSockets::default(),
            is_in_namespaces: false,
        })
    }

    pub fn calls() -> Vec<c_long> {
        [&connections::CALLS[..], &file_uses::calls()].concat()
    }

    pub fn note(&mut self, call: &Call) {
        if connections::CALLS.contains(&call.number) {
            self.note_destinations(call);
        } else if let Some(used) = FileUse::of(call) {
            self.note_file(&used);
        }
    }

    fn note_file(&mut self, FileUse { path, writes }: &FileUse) {
        let line = format!("{}{}", if *writes { WRITE_MARK } else { READ_MARK }, path.display());
        if line.contains('\n') || self.is_own_temporary_file(path) || !self.seen.insert(line.clone()) {
            return;
        }
        // Namespaces put an empty folder in place of a hidden one, so a write there succeeds and is no denial.
        let existing = path.ancestors().find(|above| above.exists()).unwrap_or(path);
        let succeeds = *writes && self.is_in_namespaces && access(existing, AccessFlags::W_OK).is_ok();
        if !succeeds {
            let _ = writeln!(self.file, "{line}");
        }
    }

    /// Whether the command has written it in its private `/tmp`. The host's may have a file of the same name.
    fn is_own_temporary_file(&self, path: &Path) -> bool {
        self.is_in_namespaces
            && path.starts_with("/tmp")
            && self.seen.contains(&format!("{WRITE_MARK}{}", path.display()))
    }

    fn note_destinations(&mut self, call: &Call) {
        for destination in self.own_sockets.follow(call).unwrap_or_default() {
            match destination {
                Destination::Internet(address) => {
                    if self.seen.insert(address.to_string()) && !self.is_own_server(address) {
                        let _ = writeln!(self.file, "{address}");
                    }
                }
                Destination::SocketFile(path) => {
                    let line = path.display().to_string();
                    if self.seen.insert(line.clone()) {
                        let _ = writeln!(self.file, "{line}");
                    }
                }
                Destination::AbstractSocket(_) | Destination::Other => {}
            }
        }
    }

    fn is_own_server(&self, address: SocketAddr) -> bool {
        let inodes = listeners::inodes_on(address.port()).unwrap_or_default();
        listeners::is_on_this_machine(address) && inodes.iter().any(|inode| self.own_sockets.inodes.contains(inode))
    }
}

/// Runs a command that is already confined, and refuses it nothing.
pub fn watch(file: &Path, command: Command) -> Result<u8> {
    let mut attempts = Attempts { is_in_namespaces: true, ..Attempts::listed_in(file)? };
    let supervisor = Supervisor::start(Attempts::calls(), move |call| {
        attempts.note(call);
        Ok(())
    });
    // Where the system forbids watching, what the command prints is all that there is to go by.
    if let Ok(supervisor) = supervisor {
        let _ = supervisor.watch_this_thread(true);
    }
    helper::run_to_its_end(command)
}
