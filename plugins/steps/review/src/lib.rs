//! Has the agent review the whole change.

mod parts;
mod raised;
mod reply;

use serde_json::{Value, json};
use tidegate_analysis::plan::{code, escaped, or_none, place};
use tidegate_sdk::agent::{self, AgentError, Prompt};
use tidegate_sdk::report::{self, RecordedFinding, State};
use tidegate_sdk::{NoSettings, Outcome, Result, Step, branch, repo};

use parts::{MAX_PARTS, Part};
use raised::Raised;
use reply::Remark;

const CURE: &str = "hint: divide the change, name what a program writes in `generated` under [paths], or go without \
                    the review";
/// A model that ignored the form once usually keeps to it when told.
const TRIES: usize = 2;
const MAX_OWN_FINDINGS: usize = 15;
/// Of a finding's message in the prompt.
const MAX_QUOTED_CHARS: usize = 200;

struct Review;

impl Step for Review {
    type Settings = NoSettings;

    const GRANT: &str = "{ agent = true }";

    fn run(_: NoSettings) -> Result<Outcome> {
        if report::param("agent").is_none() {
            return Ok(Outcome::Skipped("no agent is configured, so nothing was reviewed".into()));
        }
        let earlier = Raised::recall_all();
        let Some(parts) = parts::of_change() else {
            return Ok(report::could_not_check(&format!("the change is too long for {MAX_PARTS} reviews\n{CURE}")));
        };
        let mut remarks = Vec::new();
        for part in &parts {
            remarks.extend(review(part, &earlier)?);
        }
        write_artifact(&raised::report_all(&remarks, earlier));
        Ok(Outcome::Passed)
    }
}

fn review(part: &Part, earlier: &[Raised]) -> Result<Vec<Remark>> {
    // Why the last reply could not be read.
    let mut fault = String::new();
    for _ in 0..TRIES {
        let reply = match agent::ask(&prompt(part, earlier, &fault)?) {
            Ok(reply) => reply,
            Err(AgentError::Unavailable(reason) | AgentError::Failed(reason)) => {
                return Err(format!("there was no review: {reason}").into());
            }
        };
        match reply::read(&reply.text) {
            Ok(remarks) => return Ok(remarks),
            Err(reason) => fault = reason,
        }
    }
    Err(format!("there was no review, since the reply cannot be read: {fault}").into())
}

fn prompt(part: &Part, earlier: &[Raised], fault: &str) -> Result<Prompt> {
    let mut values = json!({
        "brief": branch::brief()?,
        "own": findings_of_other_steps(),
        "earlier": earlier.iter().map(reminder).collect::<Value>(),
        "fault": fault,
    });
    let mut diff_paths = Vec::new();
    match part {
        Part::Whole(paths) => diff_paths.clone_from(paths),
        Part::Piece(diff) => {
            values["diff"] = json!(diff);
            values["in_parts"] = json!(true);
            values["not_shown"] = json!(parts::not_in_pieces());
        }
    }
    let prompt = Prompt::new("review", "review", include_str!("prompt.md"), &values)?;
    Ok(Prompt { diff_paths, ..prompt })
}

/// A line for each open finding that the gate already has.
fn findings_of_other_steps() -> Vec<String> {
    let mut findings = report::earlier_findings();
    findings.retain(|found| found.state == State::Open && found.finding.priority != report::Priority::Low);
    let mut lines = Vec::new();
    for RecordedFinding { finding, .. } in findings.iter().take(MAX_OWN_FINDINGS) {
        lines.push(format!("{} at {}: {:.MAX_QUOTED_CHARS$}", finding.kind, place(finding), finding.message));
    }
    lines
}

fn reminder(raised: &Raised) -> Value {
    json!({
        "id": raised.id,
        "path": raised.path,
        "message": format!("{:.MAX_QUOTED_CHARS$}", raised.message),
        "approved": raised.is_approved(),
    })
}

fn write_artifact(reported: &[Raised]) {
    let head = repo::current_change().head.unwrap_or_default();
    let mut rows = String::new();
    for raised in reported {
        rows += &format!("- {} {}: {}\n", raised.id, code(&raised.path), escaped(&raised.message));
    }
    report::artifact(&format!("review-{head:.7}.md"), &format!("# Review of {head}\n\n{}", or_none(rows)));
}

tidegate_sdk::export_step!(Review);
