//! The `[sandbox]` table.

use std::num::NonZeroU16;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::error::{Context, Error, Result, ensure};
use crate::model::sandbox::Choice;

const VARIABLE: &str = "TIDEGATE_SANDBOX";

/// What confined commands may do besides the defaults. A repository's settings count once they are trusted.
#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SandboxConfig {
    /// Only in the personal file: auto, namespaces, bubblewrap, landlock, landlock:VERSION, seatbelt or off.
    pub method: Option<String>,
    /// The host's loopback ports that tests may reach.
    pub ports: Vec<NonZeroU16>,
    /// Gives tests the host's network.
    pub network: bool,
    /// Further writable paths.
    pub write: Vec<HostPath>,
    /// Hidden paths that may be read.
    pub read: Vec<HostPath>,
    /// Secret-looking variables that tests and installs still get. A name may end in `*`.
    pub env: Vec<String>,
}

impl SandboxConfig {
    pub fn choice(&self) -> Result<Choice> {
        if let Ok(name) = std::env::var(VARIABLE)
            && !name.is_empty()
        {
            return name.parse::<Choice>().context(VARIABLE);
        }
        self.method.as_deref().unwrap_or("auto").parse::<Choice>().context("`sandbox.method`")
    }
}

/// An absolute path, or one that starts with `~/`.
#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(inline)]
pub struct HostPath(String);

impl TryFrom<String> for HostPath {
    type Error = Error;

    fn try_from(written: String) -> Result<Self> {
        let is_anchored = written.starts_with('/') || written.starts_with("~/") || written == "~";
        ensure!(is_anchored, "`{written}` must start with `/` or `~/`");
        ensure!(!written.contains('*'), "`{written}` is a glob: name each file, or the folder that holds them");
        Ok(Self(written))
    }
}

impl HostPath {
    pub fn absolute(&self) -> PathBuf {
        match self.0.strip_prefix('~') {
            Some(rest) => std::env::home_dir().unwrap_or_default().join(rest.trim_start_matches('/')),
            None => self.0.as_str().into(),
        }
    }
}
