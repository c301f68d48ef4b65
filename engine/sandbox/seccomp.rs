//! Stops some of a program's system calls until they have been judged. See `seccomp_unotify(2)`.
//!
//! A program could change an argument after it was read. That takes intent, and confinement is meant for accidents.

use std::mem::offset_of;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::sync::mpsc::{self, Sender};

use nix::errno::Errno;
use nix::libc::{self, seccomp_data, seccomp_notif, seccomp_notif_resp, sock_filter};

use super::call::Call;
use crate::model::error::{Context, Result, ensure};

/// The kernel's `AUDIT_ARCH_` number. The calls of any other kind of program are numbered differently.
const ARCHITECTURE: Option<u32> = if cfg!(target_arch = "x86_64") {
    Some(0xC000_003E)
} else if cfg!(target_arch = "aarch64") {
    Some(0xC000_00B7)
} else {
    None
};
/// From 2 on, not even an ancestor can read a process's memory.
const TRACING_SETTING: &str = "/proc/sys/kernel/yama/ptrace_scope";
/// Each call that opens a file, with the place of its flags among the arguments.
const OPENING_CALLS: &[(libc::c_long, usize)] = &[
    (libc::SYS_openat, 2),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_open, 1),
];

/// A thread that judges the calls of another, and of all that the other starts.
pub struct Supervisor {
    handover: Sender<OwnedFd>,
    stopped_calls: Vec<libc::c_long>,
}

impl Supervisor {
    /// Call this before the thread is confined, since the new one must be able to read its descendants' memory.
    pub fn start(
        stopped_calls: Vec<libc::c_long>,
        judge: impl FnMut(&Call) -> Result<(), Errno> + Send + 'static,
    ) -> Result<Self> {
        let tracing = std::fs::read_to_string(TRACING_SETTING).unwrap_or_default();
        ensure!(!matches!(tracing.trim(), "2" | "3"), "{TRACING_SETTING} forbids reading what a program asks for");
        // Yama lets only an ancestor read a process's memory, and a daemon would otherwise get another parent.
        nix::sys::prctl::set_child_subreaper(true)?;
        let (handover, received) = mpsc::channel();
        std::thread::spawn(move || {
            if let Ok(listener) = received.recv() {
                answer_calls(&listener, judge);
            }
        });
        Ok(Self { handover, stopped_calls })
    }

    /// The thread must already have given up new privileges.
    pub fn watch_this_thread(self, landlock_judges_emptying: bool) -> Result<()> {
        let architecture = ARCHITECTURE.context("it cannot filter system calls on this processor")?;
        let mut filter = filter(architecture, &self.stopped_calls, landlock_judges_emptying);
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

fn filter(architecture: u32, stopped_calls: &[libc::c_long], landlock_judges_emptying: bool) -> Vec<sock_filter> {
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
    // An older Landlock sees only a read where a file is opened for reading and emptied, which no program needs.
    if !landlock_judges_emptying {
        // Its flags are out of a filter's reach. Programs that can use it also work without.
        filter.extend([skip_one_unless(libc::SYS_openat2 as u32), no_such_call]);
        for &(call, place) in OPENING_CALLS {
            let check = [
                load(offset_of!(seccomp_data, args) + place * size_of::<u64>()),
                instruction(libc::BPF_ALU | libc::BPF_AND | libc::BPF_K, (libc::O_ACCMODE | libc::O_TRUNC) as u32),
                skip_one_unless((libc::O_RDONLY | libc::O_TRUNC) as u32),
                answer(libc::SECCOMP_RET_ERRNO | libc::EACCES as u32),
                load(offset_of!(seccomp_data, nr)),
            ];
            filter.push(sock_filter { jf: check.len() as u8, ..compare(call as u32) });
            filter.extend(check);
        }
    }
    for &call in stopped_calls {
        filter.extend([skip_one_unless(call as u32), answer(libc::SECCOMP_RET_USER_NOTIF)]);
    }
    let allow = answer(libc::SECCOMP_RET_ALLOW);
    // A program that hid its memory could not be judged, so asking for that succeeds and does nothing.
    filter.extend([skip_one_if(libc::SYS_prctl as u32), allow, load(offset_of!(seccomp_data, args))]);
    filter.extend([skip_one_unless(libc::PR_SET_DUMPABLE as u32), answer(libc::SECCOMP_RET_ERRNO), allow]);
    filter
}

/// Once this returns and the listener is closed, every filtered call fails.
fn answer_calls(listener: &OwnedFd, mut judge: impl FnMut(&Call) -> Result<(), Errno>) {
    loop {
        // SAFETY: it holds only numbers, and the kernel wants them zeroed.
        let mut notice: seccomp_notif = unsafe { std::mem::zeroed() };
        // SAFETY: this request fills in a `seccomp_notif`.
        match Errno::result(unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut notice) }) {
            Ok(_) => {}
            // A signal came, to this thread or to the caller.
            Err(Errno::EINTR | Errno::ENOENT) => continue,
            Err(_) => return,
        }
        let mut response = seccomp_notif_resp { id: notice.id, val: 0, error: 0, flags: 0 };
        match judge(&Call::of(&notice)) {
            Ok(()) => response.flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32,
            Err(error) => response.error = -(error as i32),
        }
        // SAFETY: this request reads a `seccomp_notif_resp`. It fails only if the caller no longer waits.
        unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &mut response) };
    }
}
