//! What `doctor` says of one part of the setup.

use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};

use crate::model::error::Error;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    Ok,
    /// It is not set up, which may well be meant.
    Off,
    Broken,
}

pub struct Diagnosis {
    pub health: Health,
    message: String,
    /// What the user can do about it.
    hints: Vec<String>,
}

impl Diagnosis {
    pub(super) fn ok(message: impl Into<String>) -> Self {
        Self { health: Health::Ok, message: message.into(), hints: Vec::new() }
    }

    pub(super) fn off(message: impl Into<String>) -> Self {
        Self { health: Health::Off, message: message.into(), hints: Vec::new() }
    }

    pub(super) fn broken(error: &Error) -> Self {
        Self { health: Health::Broken, message: error.message(), hints: error.hints().to_vec() }
    }

    pub(super) fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }

    /// The message, and a line for each hint.
    pub fn text(&self) -> String {
        let mut text = self.message.clone();
        for hint in &self.hints {
            text += &format!("\nhint: {hint}");
        }
        text
    }
}

pub struct Verdict {
    pub subject: &'static str,
    pub diagnosis: Diagnosis,
}

/// In JSON, the hints are lines of the message.
impl Serialize for Verdict {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Verdict", 3)?;
        fields.serialize_field("subject", self.subject)?;
        fields.serialize_field("health", &self.diagnosis.health)?;
        fields.serialize_field("message", &self.diagnosis.text())?;
        fields.end()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_has_the_hints_in_the_message() {
        let verdict = Verdict { subject: "cache", diagnosis: Diagnosis::broken(&Error::new("full").hint("empty it")) };
        let expected = r#"{"subject":"cache","health":"broken","message":"full\nhint: empty it"}"#;
        assert_eq!(serde_json::to_string(&verdict).unwrap(), expected);
    }
}
