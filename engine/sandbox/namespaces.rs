//! Enforcing a policy with Linux namespaces of the helper's own.

use std::fs::File;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::process::Command;

use nix::NixPath;
use nix::errno::Errno;
use nix::libc;
use nix::mount::{MsFlags, mount};
use nix::sched::{CloneFlags, unshare};
use nix::sys::signal::{SigHandler, Signal, signal};
use nix::unistd::{ForkResult, fork, getegid, geteuid};

use super::policy::{Access, Policy, Rule};
use super::ports::Forwarding;
use super::{helper, privileges};
use crate::model::error::{Context, Result};

const NULL_DEVICE: &str = "/dev/null";
const DEVICES: [&str; 5] = [NULL_DEVICE, "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"];
const DEVICE_LINKS: [[&str; 2]; 5] = [
    ["/dev/fd", "/proc/self/fd"],
    ["/dev/stdin", "/proc/self/fd/0"],
    ["/dev/stdout", "/proc/self/fd/1"],
    ["/dev/stderr", "/proc/self/fd/2"],
    ["/dev/ptmx", "pts/ptmx"],
];
/// Root can write these without any capability.
const KERNEL_SETTINGS: [&str; 4] = ["/proc/sys", "/proc/sysrq-trigger", "/proc/irq", "/proc/bus"];
const NOTHING: Option<&str> = None;

pub fn run(policy: &Policy, forwarding: Option<Forwarding>, command: Command) -> Result<u8> {
    let is_root = geteuid().is_root();
    enter(policy).context("cannot make namespaces")?;
    // Only a child is in the new PID namespace. It is the first process there, and when it ends so do all the others.
    // SAFETY: this process has no other thread.
    if let ForkResult::Parent { child } = unsafe { fork() }? {
        // The program gets the signal too, and may need a moment to end.
        // SAFETY: no handler is installed.
        unsafe { signal(Signal::SIGTERM, SigHandler::SigIgn) }?;
        return helper::wait_for(child);
    }
    nix::sys::prctl::set_pdeathsig(Signal::SIGKILL)?;

    let folder = std::env::current_dir()?;
    mount_all(policy, is_root).context("cannot mount")?;
    // The folder that it is in belongs to a mount that has since been covered.
    std::env::set_current_dir(folder)?;
    if !policy.network {
        bring_loopback_up().context("cannot bring up the loopback")?;
    }
    let listening = forwarding.map(Forwarding::listen).transpose()?;
    privileges::drop_all()?;
    if let Some(listening) = listening {
        listening.serve_in_background();
    }
    helper::run_to_its_end(command)
}

fn enter(policy: &Policy) -> Result<()> {
    let user = geteuid();
    let group = getegid();
    let mut kinds =
        CloneFlags::CLONE_NEWUSER | CloneFlags::CLONE_NEWNS | CloneFlags::CLONE_NEWPID | CloneFlags::CLONE_NEWIPC;
    if !policy.network {
        kinds |= CloneFlags::CLONE_NEWNET;
    }
    unshare(kinds)?;
    std::fs::write("/proc/self/setgroups", "deny")?;
    std::fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
    Ok(std::fs::write("/proc/self/gid_map", format!("{group} {group} 1"))?)
}

fn mount_all(policy: &Policy, is_root: bool) -> Result<()> {
    mount(NOTHING, "/", NOTHING, MsFlags::MS_REC | MsFlags::MS_PRIVATE, NOTHING)?;
    // Everything is taken hold of first, since a mount may cover the source of a later one.
    let mut mounts = vec![Mount::Empty("/dev".into())];
    for device in DEVICES {
        mounts.push(Mount::of(device.as_ref(), device.as_ref(), Access::Read)?);
    }
    for Rule { path, access } in policy.rules() {
        mounts.push(match access {
            Access::Hidden if path.is_dir() => Mount::Empty(path.into()),
            Access::Hidden => Mount::of(NULL_DEVICE.as_ref(), path, Access::Read)?,
            Access::Read | Access::Write => Mount::of(path, path, access)?,
        });
    }
    make_read_only(&File::open("/")?.into())?;
    for each in mounts {
        each.attach()?;
    }

    for [link, target] in DEVICE_LINKS {
        std::os::unix::fs::symlink(target, link)?;
    }
    std::fs::create_dir_all("/dev/shm")?;
    std::fs::create_dir_all("/dev/pts")?;
    mount(Some("devpts"), "/dev/pts", Some("devpts"), MsFlags::MS_NOSUID, Some("newinstance,ptmxmode=0666"))?;
    mount(Some("proc"), "/proc", Some("proc"), MsFlags::MS_NOSUID | MsFlags::MS_NODEV | MsFlags::MS_NOEXEC, NOTHING)?;
    if is_root {
        for path in KERNEL_SETTINGS.map(Path::new).into_iter().filter(|path| path.exists()) {
            Mount::of(path, path, Access::Read)?.attach()?;
        }
    }
    Ok(())
}

enum Mount {
    /// A folder in memory, which ends with the program.
    Empty(PathBuf),
    Bound {
        source: OwnedFd,
        is_folder: bool,
        target: PathBuf,
    },
}

impl Mount {
    fn of(source: &Path, target: &Path, access: Access) -> Result<Self> {
        let flags = libc::OPEN_TREE_CLONE | libc::OPEN_TREE_CLOEXEC | libc::AT_RECURSIVE as u32;
        // SAFETY: the path ends in a zero byte, and outlives the call.
        let opened = source.with_nix_path(|path| unsafe {
            libc::syscall(libc::SYS_open_tree, libc::AT_FDCWD, path.as_ptr(), flags)
        })?;
        let descriptor = Errno::result(opened).with_context(|| source.display().to_string())?;
        // SAFETY: the call has just opened it, and nothing else holds it.
        let tree = unsafe { OwnedFd::from_raw_fd(descriptor as i32) };
        if access != Access::Write {
            make_read_only(&tree)?;
        }
        Ok(Self::Bound { source: tree, is_folder: source.is_dir(), target: target.into() })
    }

    fn attach(self) -> Result<()> {
        match self {
            Self::Empty(target) => {
                // In a sticky folder, which is the default, the kernel would refuse `>/dev/null` to all but root.
                let mounted = mount(Some("tmpfs"), &target, Some("tmpfs"), MsFlags::MS_NOSUID, Some("mode=755"));
                mounted.with_context(|| target.display().to_string())
            }
            Self::Bound { source, is_folder, target } => {
                if !target.exists() {
                    make_mount_point(&target, is_folder)?;
                }
                let from = source.as_raw_fd();
                let flags = libc::MOVE_MOUNT_F_EMPTY_PATH;
                // SAFETY: both paths end in a zero byte, and outlive the call.
                let moved = target.with_nix_path(|to| unsafe {
                    libc::syscall(libc::SYS_move_mount, from, c"".as_ptr(), libc::AT_FDCWD, to.as_ptr(), flags)
                })?;
                Errno::result(moved).with_context(|| target.display().to_string())?;
                Ok(())
            }
        }
    }
}

/// It is inside an empty folder of ours, since the host has the path.
fn make_mount_point(path: &Path, is_folder: bool) -> Result<()> {
    if is_folder {
        return Ok(std::fs::create_dir_all(path)?);
    }
    std::fs::create_dir_all(path.parent().unwrap_or(path))?;
    Ok(std::fs::write(path, "")?)
}

/// With all the mounts below it.
fn make_read_only(tree: &OwnedFd) -> Result<()> {
    let change = libc::mount_attr { attr_set: libc::MOUNT_ATTR_RDONLY, attr_clr: 0, propagation: 0, userns_fd: 0 };
    let flags = libc::AT_EMPTY_PATH | libc::AT_RECURSIVE;
    // SAFETY: the size is that of the structure, which outlives the call.
    Errno::result(unsafe {
        libc::syscall(libc::SYS_mount_setattr, tree.as_raw_fd(), c"".as_ptr(), flags, &change, size_of_val(&change))
    })?;
    Ok(())
}

fn bring_loopback_up() -> Result<()> {
    let socket = std::net::UdpSocket::bind("0.0.0.0:0")?;
    // SAFETY: the request is zeroed, and then has the two fields that this call reads.
    Errno::result(unsafe {
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
        request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
        libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request)
    })?;
    Ok(())
}
