//! Has the agent review the whole change.

mod raised;
mod reply;

use serde_json::json;
use tidegate_analysis::plan::{code, escaped, or_none, place};
use tidegate_analysis::roles::{self, Role};
use tidegate_sdk::agent::{self, AgentError, Prompt};
use tidegate_sdk::report::{self, State};
use tidegate_sdk::{NoSettings, Outcome, Result, Step, branch, repo};

use raised::Raised;

/// A model that ignored the form once usually keeps to it when told.
const TRIES: usize = 2;
const MAX_OWN_FINDINGS: usize = 15;

struct Review;

impl Step for Review {
    type Settings = NoSettings;

    const GRANT: &str = "{ agent = true }";

    fn run(_: NoSettings) -> Result<Outcome> {
        if report::param("agent").is_none() {
            return Ok(Outcome::Skipped("no agent is configured, so nothing was reviewed".into()));
        }
        let (earlier, mut fault) = (Raised::all(), String::new());
        for _ in 0..TRIES {
            let reply = match agent::ask(&prompt(&earlier, &fault)?) {
                Ok(reply) => reply,
                Err(AgentError::Unavailable(reason) | AgentError::Failed(reason)) => {
                    return Err(format!("there was no review: {reason}").into());
                }
            };
            match reply::read(&reply.text) {
                Ok(remarks) => {
                    record(&raised::report_all(&remarks, earlier));
                    return Ok(Outcome::Passed);
                }
                Err(reason) => fault = reason,
            }
        }
        Err(format!("there was no review, since the reply cannot be read: {fault}").into())
    }
}

fn prompt(earlier: &[Raised], fault: &str) -> Result<Prompt> {
    let mut files = repo::changed_files();
    // What comes last is the first to be left out of the diff.
    files.sort_by_key(|file| {
        let lines: u32 = file.hunks.iter().map(|hunk| hunk.old_lines + hunk.new_lines).sum();
        (matches!(roles::role(&file.path), Role::Lock | Role::Foreign), lines)
    });
    let own = report::earlier_findings().into_iter().filter(|found| found.state == State::Open);
    let own = own.map(|it| format!("{} at {}: {:.200}", it.finding.kind, place(&it.finding), it.finding.message));
    let recalled = |it: &Raised| {
        let is_approved = it.answer().is_some_and(|answer| answer == "approve");
        json!({"id": it.id, "path": it.path, "message": format!("{:.200}", it.message), "approved": is_approved})
    };
    let values = json!({
        "brief": branch::brief()?,
        "own": own.take(MAX_OWN_FINDINGS).collect::<Vec<_>>(),
        "earlier": earlier.iter().map(recalled).collect::<Vec<_>>(),
        "fault": fault,
    });
    let prompt = Prompt::new("review", "review", include_str!("prompt.md"), &values)?;
    Ok(Prompt { diff_paths: files.into_iter().map(|file| file.path).collect(), ..prompt })
}

fn record(findings: &[Raised]) {
    let head = repo::current_change().head.unwrap_or_default();
    let row = |it: &Raised| format!("- {} {}: {}\n", it.id, code(&it.path), escaped(&it.message));
    let rows = or_none(findings.iter().map(row).collect());
    report::artifact(&format!("review-{head:.7}.md"), &format!("# Review of {head}\n\n{rows}"));
}

tidegate_sdk::export_step!(Review);
