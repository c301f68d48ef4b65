//! Which file a stopped system call looks for, opens, makes or deletes.

use std::path::PathBuf;

use nix::libc::{self, c_long};

use super::call::Call;

/// What lies in these is the kernel's or a service's, and differs inside namespaces.
const OF_THE_SYSTEM: [&str; 4] = ["/dev", "/proc", "/run", "/sys"];

#[derive(Clone, Copy)]
enum Action {
    Look,
    /// Its flags come after the path.
    Open,
    Make,
    /// It deletes or renames the file.
    Remove,
}

struct FileCall {
    number: c_long,
    action: Action,
    /// The place of the path among its arguments.
    path: usize,
    /// The argument before the path is the open folder at which a relative one starts.
    has_folder: bool,
}

impl FileCall {
    const fn with_folder(number: c_long, action: Action) -> Self {
        Self { number, action, path: 1, has_folder: true }
    }

    /// Newer processors lack these calls.
    #[cfg(target_arch = "x86_64")]
    const fn plain(number: c_long, action: Action) -> Self {
        Self { number, action, path: 0, has_folder: false }
    }
}

const FILE_CALLS: &[FileCall] = &[
    FileCall::with_folder(libc::SYS_newfstatat, Action::Look),
    FileCall::with_folder(libc::SYS_statx, Action::Look),
    FileCall::with_folder(libc::SYS_faccessat, Action::Look),
    FileCall::with_folder(libc::SYS_faccessat2, Action::Look),
    FileCall::with_folder(libc::SYS_openat, Action::Open),
    FileCall::with_folder(libc::SYS_mkdirat, Action::Make),
    FileCall { path: 2, ..FileCall::with_folder(libc::SYS_symlinkat, Action::Make) },
    FileCall::with_folder(libc::SYS_unlinkat, Action::Remove),
    FileCall::with_folder(libc::SYS_renameat, Action::Remove),
    FileCall::with_folder(libc::SYS_renameat2, Action::Remove),
];

#[cfg(target_arch = "x86_64")]
const PLAIN_FILE_CALLS: &[FileCall] = &[
    FileCall::plain(libc::SYS_stat, Action::Look),
    FileCall::plain(libc::SYS_lstat, Action::Look),
    FileCall::plain(libc::SYS_access, Action::Look),
    FileCall::plain(libc::SYS_open, Action::Open),
    FileCall::plain(libc::SYS_mkdir, Action::Make),
    FileCall { path: 1, ..FileCall::plain(libc::SYS_symlink, Action::Make) },
    FileCall::plain(libc::SYS_unlink, Action::Remove),
    FileCall::plain(libc::SYS_rmdir, Action::Remove),
    FileCall::plain(libc::SYS_rename, Action::Remove),
];
#[cfg(not(target_arch = "x86_64"))]
const PLAIN_FILE_CALLS: &[FileCall] = &[];

pub struct FileUse {
    pub path: PathBuf,
    pub writes: bool,
}

pub fn calls() -> Vec<c_long> {
    FILE_CALLS.iter().chain(PLAIN_FILE_CALLS).map(|known| known.number).collect()
}

impl FileUse {
    /// None for any call but one of [`calls`].
    pub fn of(call: &Call) -> Option<Self> {
        let known = FILE_CALLS.iter().chain(PLAIN_FILE_CALLS).find(|known| known.number == call.number)?;
        let folder = if known.has_folder { call.arguments[known.path - 1] } else { libc::AT_FDCWD as u64 };
        let path = call.lasting_path_at(folder, call.arguments[known.path])?;
        if OF_THE_SYSTEM.iter().any(|folder| path.starts_with(folder)) {
            return None;
        }
        let writes = match known.action {
            Action::Look => false,
            Action::Open => call.arguments[known.path + 1] as i32 & libc::O_ACCMODE != libc::O_RDONLY,
            Action::Make => !path.exists(),
            Action::Remove => path.exists(),
        };
        Some(Self { path, writes })
    }
}
