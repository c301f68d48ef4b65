//! Which file a stopped system call looks for, opens or makes.

use std::path::{Path, PathBuf};

use nix::libc::{self, c_long};

use super::call::Call;

/// Those that start at an open folder, which are all that newer processors have.
const FROM_A_FOLDER: [c_long; 6] = [
    libc::SYS_openat,
    libc::SYS_mkdirat,
    libc::SYS_newfstatat,
    libc::SYS_statx,
    libc::SYS_faccessat,
    libc::SYS_faccessat2,
];
#[cfg(target_arch = "x86_64")]
const OLDER: &[c_long] = &[libc::SYS_open, libc::SYS_mkdir, libc::SYS_stat, libc::SYS_lstat, libc::SYS_access];
#[cfg(not(target_arch = "x86_64"))]
const OLDER: &[c_long] = &[];
/// What lies in these is the kernel's or a service's, and differs inside namespaces.
const OF_THE_SYSTEM: [&str; 4] = ["/dev", "/proc", "/run", "/sys"];

pub struct FileUse {
    pub path: PathBuf,
    pub writes: bool,
}

pub fn calls() -> Vec<c_long> {
    [&FROM_A_FOLDER, OLDER].concat()
}

impl FileUse {
    /// None for any call but one of [`calls`].
    pub fn of(call: &Call) -> Option<Self> {
        let [first, second, third, ..] = call.arguments;
        let (path, flags) = if FROM_A_FOLDER.contains(&call.number) {
            (call.lasting_path_at(first, second)?, third)
        } else if OLDER.contains(&call.number) {
            (call.lasting_path_at(libc::AT_FDCWD as u64, first)?, second)
        } else {
            return None;
        };
        if OF_THE_SYSTEM.iter().any(|folder| path.starts_with(Path::new(folder))) {
            return None;
        }
        let opens_to_write = flags as i32 & libc::O_ACCMODE != libc::O_RDONLY;
        let writes = match call.number {
            libc::SYS_openat => opens_to_write,
            libc::SYS_mkdirat => !path.exists(),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_open => opens_to_write,
            #[cfg(target_arch = "x86_64")]
            libc::SYS_mkdir => !path.exists(),
            _ => false,
        };
        Some(Self { path, writes })
    }
}
