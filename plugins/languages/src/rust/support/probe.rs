//! Records which test ran one probe. It must compile in any edition, and in a crate without `std`.

#![allow(warnings, unused, unreachable_pub, unused_extern_crates, unused_qualifications)]

extern crate std as library;

use self::library::cell::Cell;
use self::library::io::Write;

self::library::thread_local!(static HAS_RUN: Cell<bool> = Cell::new(false));

/// Each test has a thread of its own, which is named after it.
pub fn ran(probe: usize) {
    if HAS_RUN.try_with(|has_run| has_run.replace(true)).unwrap_or(true) {
        return;
    }
    let hit = self::library::format!("{}\t\t{}\n", probe, self::library::thread::current().name().unwrap_or(""));
    let hits = self::library::fs::OpenOptions::new().append(true).create(true).open("HITS");
    let _ = hits.and_then(|mut hits| hits.write_all(hit.as_bytes()));
}
