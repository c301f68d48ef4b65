//! Small tools that know nothing of runs or repositories.

pub mod clock;
pub mod globs;
pub mod markdown;
pub mod memory;
pub mod paths;
pub mod sync;
pub mod text;

use sha2::{Digest, Sha256};

/// Walking a deeply nested file recurses, on whichever thread does it.
pub const THREAD_STACK_BYTES: usize = 32 << 20;

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}
