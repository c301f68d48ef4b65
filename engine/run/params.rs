//! The facts about a run that a step can ask for.

use anyhow::Result;
use serde_json::json;

use super::{Run, answers};
use crate::agent;
use crate::branch::address;
use crate::branch::remote::Push;
use crate::pipeline::Step;

impl Run {
    pub fn param(&self, step: &Step, name: &str) -> Result<Option<String>> {
        let (plan, request) = (&self.plan, &self.plan.request);
        Ok(match name.split_once('.').unwrap_or((name, "")) {
            ("run", "") => Some(self.id.clone()),
            ("pipeline", "") => Some(plan.pipeline.name.clone()),
            ("session", "") => request.session.as_ref().map(|start| start.tree.clone()),
            ("recording", "") => plan.records_start.then(String::new),
            ("blocked", "") => plan.blocked.as_ref().map(serde_json::to_string).transpose()?,
            ("borrowed", "") if step.grant.runs_commands() => Some(json!(self.borrowed()?).to_string()),
            ("surroundings", "") if step.grant.runs_commands() => Some(self.surroundings()?),
            ("differs-from-checkout", "") if step.grant.runs_commands() => {
                Some(json!(self.differs_from_checkout()?).to_string())
            }
            ("step", "") => Some(step.id.clone()),
            ("agent", "") => agent::is_configured(plan).then(String::new),
            ("fixes", "") => Some(self.report().fixes().len().to_string()),
            ("task", "") => request.task.as_ref().map(|task| task.as_param()),
            ("push", "") => request.push.as_deref().map(|push| self.push_param(push)).transpose()?,
            ("answer", id) if answers::waiver(self, id)?.is_some() => Some("approve".into()),
            ("answer", id) => self.report().ordered_findings.iter().any(|it| it == id).then(|| "fix".into()),
            _ => plan.config.param(name),
        })
    }

    fn push_param(&self, push: &Push) -> Result<String> {
        let config = &self.plan.config.push;
        let [poll_ms, checks_timeout_ms, no_checks_timeout_ms] =
            [config.poll, config.checks_timeout, config.no_checks_timeout].map(|span| span.as_millis() as u64);
        let urls = address::of_remote(&self.plan.repo, &push.remote)?;
        let facts = json!({
            "branch": push.branch, "base_branch": push.base_branch, "url": urls.last(), "urls": urls,
            "intent": push.intent, "is_pushed": self.report().published == Some(self.tip()?.head),
            "forge": config.forge, "ignore_checks": config.ignore_checks, "poll_ms": poll_ms,
            "checks_timeout_ms": checks_timeout_ms, "no_checks_timeout_ms": no_checks_timeout_ms,
        });
        Ok(facts.to_string())
    }

    /// What decisions and passes are remembered for: a pushed branch, or else this run alone.
    pub fn line_of_work(&self) -> String {
        self.plan.request.push.as_ref().map_or_else(|| self.id.clone(), |push| push.line_of_work())
    }
}
