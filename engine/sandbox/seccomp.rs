//! Stops each system call that names an address until `connections.rs` has judged it. See `seccomp_unotify(2)`.
//!
//! A program could change the address after it was read. That takes intent, and confinement is meant for accidents.

use std::fs::File;
use std::mem::offset_of;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::mpsc::{self, Sender};

use nix::errno::Errno;
use nix::libc::{self, seccomp_data, seccomp_notif, seccomp_notif_resp, sock_filter};

use super::connections::{Allowed, Destination};
use crate::model::error::{Context, Result};

/// The kernel's `AUDIT_ARCH_` number. The calls of any other kind of program are numbered differently.
const ARCHITECTURE: Option<u32> = if cfg!(target_arch = "x86_64") {
    Some(0xC000_003E)
} else if cfg!(target_arch = "aarch64") {
    Some(0xC000_00B7)
} else {
    None
};
const CALLS_WITH_ADDRESSES: [libc::c_long; 4] =
    [libc::SYS_connect, libc::SYS_sendto, libc::SYS_sendmsg, libc::SYS_sendmmsg];
/// The kernel sends no more in one call.
const MAX_MESSAGES: u64 = 1024;

/// A thread that judges the calls of another, and of all that the other starts.
pub struct Supervisor {
    handover: Sender<OwnedFd>,
}

impl Supervisor {
    /// Call this before the thread is confined, since the new one must be able to read its descendants' memory.
    pub fn start(allowed: Allowed) -> Result<Self> {
        // Yama lets only an ancestor read a process's memory, and a daemon would otherwise get another parent.
        nix::sys::prctl::set_child_subreaper(true)?;
        let (handover, received) = mpsc::channel();
        std::thread::spawn(move || {
            if let Ok(listener) = received.recv() {
                answer_calls(&listener, &allowed);
            }
        });
        Ok(Self { handover })
    }

    /// The thread must already have given up new privileges.
    pub fn watch_this_thread(self) -> Result<()> {
        let mut filter = filter(ARCHITECTURE.context("it cannot filter system calls on this processor")?);
        let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
        let (mode, flags) = (libc::SECCOMP_SET_MODE_FILTER, libc::SECCOMP_FILTER_FLAG_NEW_LISTENER);
        // SAFETY: the program and its instructions outlive the call, which copies them.
        let answer = unsafe { libc::syscall(libc::SYS_seccomp, mode, flags, &program) };
        let descriptor = Errno::result(answer).context("it cannot filter system calls")?;
        // SAFETY: the kernel has just made it, and nothing else owns it.
        let listener = unsafe { OwnedFd::from_raw_fd(descriptor as i32) };
        Ok(self.handover.send(listener)?)
    }
}

fn filter(architecture: u32) -> Vec<sock_filter> {
    let instruction = |code: u32, k: u32| sock_filter { code: code as u16, jt: 0, jf: 0, k };
    let load = |offset: usize| instruction(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, offset as u32);
    let answer = |action: u32| instruction(libc::BPF_RET | libc::BPF_K, action);
    let compare = |value: u32| instruction(libc::BPF_JMP | libc::BPF_JEQ | libc::BPF_K, value);
    let skip_one_if = |value: u32| sock_filter { jt: 1, ..compare(value) };
    let skip_one_unless = |value: u32| sock_filter { jf: 1, ..compare(value) };
    let no_such_call = answer(libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32);

    let mut filter = vec![load(offset_of!(seccomp_data, arch)), skip_one_if(architecture), no_such_call];
    filter.push(load(offset_of!(seccomp_data, nr)));
    // A ring connects and sends without these calls. Programs that can use one also work without.
    filter.extend([skip_one_unless(libc::SYS_io_uring_setup as u32), no_such_call]);
    for call in CALLS_WITH_ADDRESSES {
        filter.extend([skip_one_unless(call as u32), answer(libc::SECCOMP_RET_USER_NOTIF)]);
    }
    filter.push(answer(libc::SECCOMP_RET_ALLOW));
    filter
}

/// Once this returns and the listener is closed, every filtered call fails.
fn answer_calls(listener: &OwnedFd, allowed: &Allowed) {
    loop {
        // SAFETY: it holds only numbers, and the kernel wants them zeroed.
        let mut call: seccomp_notif = unsafe { std::mem::zeroed() };
        // SAFETY: this request fills in a `seccomp_notif`.
        match Errno::result(unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut call) }) {
            Ok(_) => {}
            // A signal came, to this thread or to the caller.
            Err(Errno::EINTR | Errno::ENOENT) => continue,
            Err(_) => return,
        }
        let mut response = seccomp_notif_resp { id: call.id, val: 0, error: 0, flags: 0 };
        match judge(&call, allowed) {
            Ok(()) => response.flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32,
            Err(error) => response.error = -(error as i32),
        }
        // SAFETY: this request reads a `seccomp_notif_resp`. It fails only if the caller no longer waits.
        unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &mut response) };
    }
}

fn judge(call: &seccomp_notif, allowed: &Allowed) -> Result<(), Errno> {
    let [_socket, second, third, _flags, fifth, sixth] = call.data.args;
    let number = libc::c_long::from(call.data.nr);
    // This is a plain `send`, which names no address.
    if number == libc::SYS_sendto && fifth == 0 {
        return Ok(());
    }
    let Ok(memory) = File::open(format!("/proc/{}/mem", call.pid)) else { return allowed.check_unknown() };
    let caller = Caller { thread: call.pid, memory, allowed };
    match number {
        libc::SYS_connect => caller.check_address(second, third as u32),
        libc::SYS_sendto => caller.check_address(fifth, sixth as u32),
        libc::SYS_sendmsg => caller.check_message(second),
        _ => {
            for index in 0..third.min(MAX_MESSAGES) {
                caller.check_message(second.wrapping_add(index * size_of::<libc::mmsghdr>() as u64))?;
            }
            Ok(())
        }
    }
}

struct Caller<'a> {
    thread: u32,
    memory: File,
    allowed: &'a Allowed,
}

impl Caller<'_> {
    /// A `msghdr` starts with the place of its address, and then that address's length.
    fn check_message(&self, place: u64) -> Result<(), Errno> {
        let mut address = [0; 8];
        let mut length = [0; 4];
        self.read(place, &mut address)?;
        self.read(place.wrapping_add(address.len() as u64), &mut length)?;
        self.check_address(u64::from_ne_bytes(address), u32::from_ne_bytes(length))
    }

    fn check_address(&self, place: u64, length: u32) -> Result<(), Errno> {
        // It goes where the socket is connected, which has been judged.
        if place == 0 {
            return Ok(());
        }
        let mut bytes = vec![0; size_of::<libc::sockaddr_storage>().min(length as usize)];
        self.read(place, &mut bytes)?;
        self.allowed.check(&Destination::parse(&bytes, Path::new(&format!("/proc/{}/cwd", self.thread))))
    }

    fn read(&self, place: u64, bytes: &mut [u8]) -> Result<(), Errno> {
        self.memory.read_exact_at(bytes, place).map_err(|_| Errno::EFAULT)
    }
}
