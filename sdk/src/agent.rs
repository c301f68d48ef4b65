//! The user's coding agent. Needs `grant.agent`.

use crate::Result;
pub use crate::bindings::tidegate::step::agent::*;

impl Prompt {
    pub fn new(role: &str, name: &str, template: &str, values: &impl serde::Serialize) -> Result<Self> {
        Ok(Self {
            role: role.into(),
            name: name.into(),
            template: template.into(),
            values: serde_json::to_string(values)?,
            diff_paths: Vec::new(),
            scope: Vec::new(),
        })
    }
}
