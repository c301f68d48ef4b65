//! What the `checker` step can run: a language's checker, or one of the user's `[commands]`.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer};
use tidegate_language::checking::{Checker, Checking, Project, Purpose};
use tidegate_languages::CHECKING;
use tidegate_sdk::repo::Tree;
use tidegate_sdk::report;

use crate::fingerprint;
use crate::lines::Check;

const PURPOSES: [Purpose; 2] = [Purpose::Typecheck, Purpose::Lint];
const SAID_BYTES: usize = 500;

#[derive(Clone, Copy)]
pub enum Tool {
    Detected {
        language: &'static dyn Checking,
        checker: &'static Checker,
    },
    /// The user's command for that purpose.
    Command(Purpose),
}

/// In the order that their checkers run.
pub fn languages() -> Vec<&'static dyn Checking> {
    let mut languages = CHECKING.to_vec();
    languages.sort_by_key(|language| language.checking_order());
    languages
}

/// Its key in `[commands]`.
fn key_of(purpose: Purpose) -> &'static str {
    match purpose {
        Purpose::Typecheck => "typecheck",
        Purpose::Lint => "lint",
    }
}

impl Tool {
    /// The checkers of all languages, in the order that they run.
    pub fn all_detected() -> Vec<Self> {
        let mut tools = Vec::new();
        for language in languages() {
            tools.extend(language.checkers().iter().map(|checker| Self::Detected { language, checker }));
        }
        tools
    }

    /// The detected ones and the user's commands, which take their place.
    pub fn all() -> Vec<Self> {
        let mut all = Self::all_detected();
        all.extend(PURPOSES.map(Self::Command));
        all
    }

    pub(crate) fn purpose(self) -> Purpose {
        match self {
            Self::Detected { checker, .. } => checker.purpose,
            Self::Command(purpose) => purpose,
        }
    }

    /// What a pipeline calls it.
    fn id(self) -> &'static str {
        match self {
            Self::Detected { checker, .. } => checker.id,
            Self::Command(purpose) => key_of(purpose),
        }
    }

    /// For people.
    pub(crate) fn name(self) -> String {
        match self {
            Self::Detected { checker, .. } => checker.name.into(),
            Self::Command(_) => format!("`{}`", self.configured_line().unwrap_or_default()),
        }
    }

    pub(crate) fn is_required(self) -> bool {
        matches!(self, Self::Detected { checker, .. } if checker.is_required)
    }

    /// The key of `[commands]` that is this tool, or takes its place.
    fn setting(self) -> String {
        format!("commands.{}", key_of(self.purpose()))
    }

    pub(crate) fn configured_line(self) -> Option<String> {
        report::param(&self.setting())
    }

    pub(crate) fn projects(self) -> Vec<Project> {
        match (self, self.configured_line()) {
            (Self::Detected { checker, .. }, None) => (checker.projects)(),
            (Self::Command(_), Some(_)) => vec![Project::default()],
            _ => Vec::new(),
        }
    }

    pub(crate) fn why_not_used(self) -> String {
        match (self, self.configured_line()) {
            (_, Some(_)) => format!("{} takes its place", self.setting()),
            (Self::Detected { checker, .. }, None) => format!("no project uses {}", checker.name),
            (Self::Command(_), None) => format!("{} is not set", self.setting()),
        }
    }

    /// None for a user's command, whose result may depend on anything. An error says how to get the tool.
    pub(crate) fn fingerprint(self, project: &Project, all: &[Project]) -> Result<Option<u64>, String> {
        let Self::Detected { language, checker } = self else { return Ok(None) };
        let version = version(language, checker, project)?;
        Ok(Some(fingerprint::of(language.files().family, project, all, &version)))
    }
}

fn version(language: &dyn Checking, checker: &Checker, project: &Project) -> Result<String, String> {
    let answer = Check::in_project(language, project, checker.version_line).run(Tree::Draft)?;
    if answer.succeeded() || answer.timed_out {
        return Ok(answer.stdout);
    }
    let needed = format!("{} is needed for {}", checker.name, project.name());
    let cure = format!("Install it with {}", checker.how_to_get);
    if answer.missing_program().is_some() {
        return Err(format!("{needed}, and is missing. {cure}."));
    }
    Err(format!("{needed}, and does not start. {cure}. It said: {}", answer.output_tails(SAID_BYTES).join("\n")))
}

impl<'de> Deserialize<'de> for Tool {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let id = String::deserialize(input)?;
        let all = Self::all();
        if let Some(tool) = all.iter().find(|tool| tool.id() == id) {
            return Ok(*tool);
        }
        let known: Vec<String> = all.iter().map(|tool| format!("`{}`", tool.id())).collect();
        Err(serde::de::Error::custom(format!("unknown variant `{id}`, expected one of {}", known.join(", "))))
    }
}

impl JsonSchema for Tool {
    fn schema_name() -> Cow<'static, str> {
        "Tool".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let detected: Vec<&str> = Self::all_detected().into_iter().map(Self::id).collect();
        let mut choices = vec![json_schema!({"type": "string", "enum": detected})];
        for key in PURPOSES.map(key_of) {
            let description = format!("The `{key}` of `[commands]`.");
            choices.push(json_schema!({"description": description, "type": "string", "const": key}));
        }
        json_schema!({"oneOf": choices})
    }
}
