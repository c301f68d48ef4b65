//! Giving up the capabilities with which root, or the maker of a namespace, could undo its confinement.

use nix::errno::Errno;
use nix::libc;

use crate::model::error::Result;

const CAPABILITY_VERSION_3: u32 = 0x2008_0522;

pub fn drop_all() -> Result<()> {
    // Without this, root gets them all back with the next program that it starts.
    nix::sys::prctl::set_no_new_privs()?;
    let this_process = [CAPABILITY_VERSION_3, 0];
    let empty_sets = [0_u32; 6];
    // SAFETY: version 3 reads a header of two words, and two structures of three.
    Errno::result(unsafe { libc::syscall(libc::SYS_capset, &this_process, &empty_sets) })?;
    Ok(())
}
