//! Lists the tests that a change can affect, as the output `paths`.

use tidegate_analysis::change::Change;
use tidegate_outputs::PATHS;
use tidegate_runners::affected;
use tidegate_sdk::{NoSettings, Outcome, Result, Step};

struct AffectedTests;

impl Step for AffectedTests {
    type Settings = NoSettings;

    fn run(_: NoSettings) -> Result<Outcome> {
        PATHS.give(&affected::select(&Change::load()?).tests)?;
        Ok(Outcome::Passed)
    }
}

tidegate_sdk::export_step!(AffectedTests);
