//! The line coverage that a project's own command writes.

use std::collections::BTreeMap;

use tidegate_language::commands::shell::quote;
use tidegate_sdk::process::{self, Finished};
use tidegate_text::paths;

const SCRATCH_FILE: &str = "lcov";
const USUAL_PLACES: &str = "lcov.info coverage/lcov.info";

/// Shell code to go before the command. A file in a usual place counts only if the command itself wrote it.
pub fn collecting() -> String {
    let file = quote(&format!("{}/{SCRATCH_FILE}", process::scratch_dir()));
    let keep = format!(
        "find {USUAL_PLACES} -newer \"$TIDEGATE_LCOV.start\" -exec cat {{}} + >>\"$TIDEGATE_LCOV\" 2>/dev/null"
    );
    format!("export TIDEGATE_LCOV={file}; : >\"$TIDEGATE_LCOV.start\"; trap {} EXIT", quote(&keep))
}

/// `dir` is the folder that the command ran in.
pub fn line_counts(finished: &Finished, dir: &str) -> BTreeMap<String, BTreeMap<u32, u64>> {
    let mut files: BTreeMap<String, BTreeMap<u32, u64>> = BTreeMap::new();
    let mut path = None;
    for line in finished.scratch_file(SCRATCH_FILE).unwrap_or_default().lines() {
        if let Some(written) = line.strip_prefix("SF:") {
            path = match written.strip_prefix(&format!("{}/", finished.root)) {
                Some(from_root) => Some(from_root.into()),
                None => paths::resolve(dir, written),
            };
        } else if let Some(path) = &path
            && let Some(fields) = line.strip_prefix("DA:")
            && let [number, count, ..] = fields.split(',').collect::<Vec<_>>()[..]
            && let (Ok(number), Ok(count)) = (number.parse(), count.parse::<u64>())
        {
            let total = files.entry(path.clone()).or_default().entry(number).or_default();
            *total = total.saturating_add(count);
        }
    }
    files
}
