//! The branch that a task or a push works on. Needs `grant.branch`.

pub use crate::bindings::tidegate::step::branch::*;
use crate::{Result, report};

/// The name of the output that says what the work is for. The engine gives it to each agent that repairs the branch.
const BRIEF: &str = "brief";

/// Says what the work is for, to later steps and to the agent.
pub fn set_brief(text: &str) -> Result<()> {
    report::output(BRIEF, &text)
}

/// What the work is for. Empty if no step that this one needs has said so.
pub fn brief() -> Result<String> {
    Ok(report::outputs::<String>(BRIEF)?.join("\n\n"))
}

/// Says how far the branch has come. The report shows the last one.
#[derive(serde::Serialize)]
pub struct Milestone<'a> {
    /// For programs, such as `checks-passed`.
    pub name: &'a str,
    pub link: Option<&'a str>,
    /// Once the run has ended, the engine runs this step now and then, and resumes the run if the step fails.
    pub watch: bool,
}

impl Milestone<'_> {
    pub fn reach(&self) -> Result<()> {
        report::output("milestone", self)
    }
}

/// How often the agent has repaired the branch in this run.
pub fn fixes() -> u32 {
    let Some(count) = report::param("fixes") else { return 0 };
    count.parse().unwrap_or(0)
}

/// Whether a commit's message marks it as the gate's own.
pub fn is_by_the_gate(message: &str) -> bool {
    message.lines().any(|line| line.starts_with("Tidegate-Run: "))
}
