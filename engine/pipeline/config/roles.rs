//! The `[paths]` table.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::error::{Error, Result};
use crate::util::globs::Globs;

/// What a project's files are for. These outrank every guess, and of two that match, the later key here decides.
#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PathsConfig {
    source: Vec<Glob>,
    docs: Vec<Glob>,
    examples: Vec<Glob>,
    tests: Vec<Glob>,
    generated: Vec<Glob>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline)]
struct Glob(String);

impl TryFrom<String> for Glob {
    type Error = Error;

    fn try_from(written: String) -> Result<Self> {
        let glob = written.trim_start_matches("./").trim_matches('/');
        Globs::new([glob])?;
        Ok(Self(glob.into()))
    }
}
