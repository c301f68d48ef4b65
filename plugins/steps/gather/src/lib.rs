//! Stands for its parts: it passes once they have, and their findings hold up the steps that need it.

use tidegate_sdk::{NoSettings, Outcome, Result, Step};

struct Gather;

impl Step for Gather {
    type Settings = NoSettings;

    fn run(_: NoSettings) -> Result<Outcome> {
        Ok(Outcome::Passed)
    }
}

tidegate_sdk::export_step!(Gather);
