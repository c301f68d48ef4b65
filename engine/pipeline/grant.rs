//! What a step may do beyond reading and reporting.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::model::error::{Result, failure};

#[derive(Clone, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Grant {
    /// Each is a program and the arguments that a command must start with.
    pub run: Vec<Vec<String>>,
    /// Names from `[commands]`.
    pub commands: Vec<String>,
    /// The variables that it may set for a command.
    pub env: Vec<String>,
    pub write: Vec<String>,
    /// It may also write the files that the change touched.
    pub write_changed: bool,
    pub agent: bool,
    /// What it may do with the run's own branch.
    pub branch: Vec<Action>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Work,
    Rebase,
    Merge,
    Push,
    Pause,
}

impl Grant {
    /// It may merge or push.
    pub fn publishes(&self) -> bool {
        self.branch.contains(&Action::Merge) || self.branch.contains(&Action::Push)
    }

    pub fn runs_commands(&self) -> bool {
        !self.run.is_empty() || !self.commands.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn writes(&self) -> bool {
        self.write_changed || !self.write.is_empty()
    }

    pub fn check_run(&self, argv: &[String]) -> Result<()> {
        let allowed = self.run.iter().any(|prefix| !prefix.is_empty() && argv.starts_with(prefix));
        let prefix = &argv[..argv.len().min(2)];
        require(allowed, &format!("run `{}`", argv.join(" ")), "run", json!([prefix]))
    }

    pub fn check_command(&self, name: &str) -> Result<()> {
        let allowed = self.commands.iter().any(|granted| granted == name);
        require(allowed, &format!("run the configured command `{name}`"), "commands", json!([name]))
    }

    pub fn check_env(&self, name: &str) -> Result<()> {
        let allowed = self.env.iter().any(|granted| granted == name);
        require(allowed, &format!("set {name} for a command"), "env", json!([name]))
    }

    pub fn check_agent(&self) -> Result<()> {
        require(self.agent, "use the agent", "agent", true.into())
    }

    pub fn check_branch(&self, action: Action) -> Result<()> {
        let name = json!(action);
        require(self.branch.contains(&action), &format!("call the branch's {name}"), "branch", json!([name]))
    }

    /// What it allows, in a few words each. Trust keys are made from these, so a change has every user asked again.
    pub fn summary(&self) -> Vec<String> {
        let mut powers = Vec::new();
        powers.extend(self.run.iter().map(|prefix| format!("run `{}`", prefix.join(" "))));
        powers.extend(self.commands.iter().map(|name| format!("run commands.{name}")));
        powers.extend(self.env.iter().map(|name| format!("set {name}")));
        powers.extend(self.write.iter().map(|glob| format!("write {glob}")));
        if self.write_changed {
            powers.push("write changed files".into());
        }
        if self.agent {
            powers.push("use the agent".into());
        }
        powers.extend(self.branch.iter().map(|action| format!("call the branch's {}", json!(action))));
        powers
    }
}

/// A refusal shows the line that would allow the request.
pub fn require(allowed: bool, action: &str, key: &str, value: serde_json::Value) -> Result<()> {
    if !allowed {
        return Err(failure!("it tried to {action}, which is not granted")
            .hint(format!("to allow it, add `grant = {{ {key} = {value} }}`")));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prefix_matches_whole_arguments_only() {
        let grant = Grant { run: vec![vec!["npx".into(), "prisma".into()], vec![]], ..Grant::default() };
        let allows = |line: &str| grant.check_run(&line.split(' ').map(String::from).collect::<Vec<_>>()).is_ok();
        assert!(allows("npx prisma validate"));
        assert!(!allows("npx prisma-evil") && !allows("npx") && !allows("sh"));
    }
}
