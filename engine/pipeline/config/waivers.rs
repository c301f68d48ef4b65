//! The `[[waive]]` tables.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::error::{Error, Result, ensure};
use crate::model::finding::Finding;
use crate::util::globs::Globs;

#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(try_from = "Written")]
#[schemars(with = "Written")]
pub struct Waiver {
    kind: String,
    /// A glob.
    path: String,
    id: Option<String>,
    pub reason: String,
    #[serde(skip)]
    compiled: Globs,
}

/// Silences the findings of one kind, under a file, a folder or a glob.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Written {
    kind: String,
    path: Option<String>,
    /// Only the finding with this id, which `tidegate waive` fills in.
    id: Option<String>,
    reason: String,
}

impl TryFrom<Written> for Waiver {
    type Error = Error;

    fn try_from(Written { kind, path, id, reason }: Written) -> Result<Self> {
        ensure!(!reason.trim().is_empty(), "a waiver needs a reason, which the report shows");
        let path = path.unwrap_or_else(|| "**".into());
        let compiled = Globs::new([path.clone(), format!("{}/**", path.trim_end_matches('/'))])?;
        Ok(Self { kind, path, id, reason, compiled })
    }
}

impl Waiver {
    pub fn names_just(&self, path: &str) -> bool {
        self.path == path
    }

    /// Whether it covers every finding of a kind in a file.
    pub fn covers_all(&self, kind: &str, path: &str) -> bool {
        self.id.is_none() && self.is_about(kind, path)
    }

    pub fn covers(&self, finding: &Finding) -> bool {
        self.is_about(&finding.kind, &finding.path) && self.id.as_ref().is_none_or(|id| *id == finding.identity())
    }

    fn is_about(&self, kind: &str, path: &str) -> bool {
        self.kind.eq_ignore_ascii_case(kind) && self.compiled.matches(path)
    }
}
