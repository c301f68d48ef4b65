//! Enforcing a policy with Landlock, which needs no namespace.
//!
//! Landlock can only allow, and what it allows for a folder holds for all inside it. So a folder that holds something
//! hidden is not allowed as a whole: each of its other entries is.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use landlock::{
    ABI, Access as _, AccessFs, PathBeneath, PathFd, Ruleset, RulesetAttr, RulesetCreated, RulesetCreatedAttr,
    RulesetStatus, Scope,
};
use nix::libc;
use nix::sys::signal::{SigHandler, Signal, signal};
use nix::unistd::Pid;

use super::attempts::Attempts;
use super::connections::{self, Connections};
use super::file_changes::{FileChanges, SHARED_MEMORY};
use super::policy::{Access, Policy};
use super::seccomp::Supervisor;
use super::{helper, listeners, privileges};
use crate::model::error::{Context, Result, ensure};

/// The newest that this code was written for.
const NEWEST_VERSION: u8 = 9;
const ASK_FOR_VERSION: u32 = 1;
const WRITABLE_DEVICES: [&str; 6] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/ptmx", "/dev/pts", SHARED_MEMORY];

/// Zero where the kernel has no Landlock.
pub fn version() -> u8 {
    // SAFETY: with this flag the call reads no memory.
    let answer = unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0_usize, 0_usize, ASK_FOR_VERSION) };
    answer.clamp(0, NEWEST_VERSION.into()) as u8
}

pub fn run(policy: &Policy, version: u8, mut command: Command) -> Result<u8> {
    ensure!(version > 0, "this kernel has no Landlock");
    let abi = ABI::from(i32::from(version));
    let supervisor = start_supervisor(policy)?;
    let mut handled = Ruleset::default().handle_access(AccessFs::from_all(abi))?;
    if abi >= ABI::V6 {
        handled = handled.scope(Scope::from_all(abi))?;
    }

    let mut allowed = Allowed { ruleset: handled.create()?, abi, policy };
    allowed.add_all_paths()?;
    let status = allowed.ruleset.restrict_self()?;
    ensure!(status.ruleset == RulesetStatus::FullyEnforced, "the kernel enforces only a part of the rules");
    privileges::drop_all()?;
    supervisor.watch_this_thread(abi >= ABI::V3)?;
    let child = command.spawn().context("it cannot be started")?;
    // The program gets the signal too, and may need a moment to end.
    // SAFETY: no handler is installed.
    unsafe { signal(Signal::SIGTERM, SigHandler::SigIgn) }?;
    helper::wait_for(Pid::from_raw(child.id() as i32))
}

/// It judges the calls that Landlock cannot.
fn start_supervisor(policy: &Policy) -> Result<Supervisor> {
    listeners::tcp().context("the kernel does not say which ports are open")?;
    let mut connections = Connections::new(policy);
    let files = FileChanges::new(policy);
    let mut attempts = policy.attempts_file.as_deref().map(Attempts::listed_in).transpose()?;
    let changing_calls = files.calls();
    let other_calls = if attempts.is_some() { Attempts::calls() } else { connections::CALLS.into() };
    Supervisor::start([&other_calls[..], &changing_calls].concat(), move |call| {
        if let Some(attempts) = &mut attempts {
            attempts.note(call);
        }
        if changing_calls.contains(&call.number) {
            return files.judge(call);
        }
        if connections::CALLS.contains(&call.number) { connections.judge(call) } else { Ok(()) }
    })
}

struct Allowed<'a> {
    ruleset: RulesetCreated,
    abi: ABI,
    policy: &'a Policy,
}

impl Allowed<'_> {
    fn add_all_paths(&mut self) -> Result<()> {
        let root = Path::new("/");
        (&mut self.ruleset).add_rule(PathBeneath::new(PathFd::new(root)?, AccessFs::ReadDir))?;
        let rules = self.policy.rules();
        let mut above_hidden = BTreeSet::new();
        for rule in rules.iter().filter(|rule| rule.access == Access::Hidden) {
            above_hidden.extend(rule.path.ancestors());
        }
        self.add_tree(root, &above_hidden)?;
        for rule in &rules {
            self.add_tree(rule.path, &above_hidden)?;
        }
        for device in WRITABLE_DEVICES {
            self.add_path(device.as_ref(), Access::Write)?;
        }
        Ok(())
    }

    fn add_tree(&mut self, path: &Path, above_hidden: &BTreeSet<&Path>) -> Result<()> {
        let access = self.policy.access(path);
        if access == Access::Hidden {
            return Ok(());
        }
        if !above_hidden.contains(path) {
            return self.add_path(path, access);
        }
        for entry in std::fs::read_dir(path).into_iter().flatten().flatten() {
            // What a link leads to has the access of its own place.
            if entry.file_type().is_ok_and(|kind| !kind.is_symlink()) {
                self.add_tree(&entry.path(), above_hidden)?;
            }
        }
        Ok(())
    }

    fn add_path(&mut self, path: &Path, access: Access) -> Result<()> {
        // What cannot be opened needs no rule.
        let Ok(opened) = PathFd::new(path) else { return Ok(()) };
        let mut rights =
            if access == Access::Write { AccessFs::from_all(self.abi) } else { AccessFs::from_read(self.abi) };
        if !path.is_dir() {
            rights &= AccessFs::from_file(self.abi);
        }
        (&mut self.ruleset).add_rule(PathBeneath::new(opened, rights))?;
        Ok(())
    }
}
