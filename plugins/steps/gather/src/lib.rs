//! Groups several steps under one id. It does nothing itself: it passes once the steps that it needs have passed, so
//! later steps can need this one in place of them all.

use tidegate_sdk::{NoSettings, Outcome, Result, Step};

struct Gather;

impl Step for Gather {
    type Settings = NoSettings;

    fn run(_: NoSettings) -> Result<Outcome> {
        Ok(Outcome::Passed)
    }
}

tidegate_sdk::export_step!(Gather);
