//! The report for a person: the verdict, then what to do about it.
//!
//! It is a list of sections, each a list of lines. Empty sections are left out.

mod audit;
mod changes;
mod delivery;
mod findings;
mod layout;
mod steps;
mod verdict;

use crate::model::state::{RunState, Status};
use layout::Limits;
pub use steps::task_row;
pub use verdict::{plain_verdict, status_style, tallies, verdict};

pub fn render(state: &RunState, detailed: bool) -> String {
    let limits = if detailed { Limits::NONE } else { Limits::SHORT };
    let mut sections = vec![verdict::section(state)];
    sections.extend(steps::broken_without_findings(state));
    if let Some(audit) = &state.audit {
        sections.extend(audit::sections(state, audit, limits.rows));
        if !detailed {
            return layout::join(sections);
        }
    }
    sections.extend(findings::sections(state, limits));
    sections.extend(findings::caveats(state, limits.rows));
    if detailed || !is_plain_pass(state) {
        sections.push(changes::section(state, limits.rows));
        sections.push(steps::section(state, detailed));
        sections.push(delivery::section(state));
    }
    sections.push(findings::deferred_earlier(state));
    layout::join(sections)
}

/// The run found nothing and wrote nothing, so its verdict says all.
fn is_plain_pass(state: &RunState) -> bool {
    state.status == Status::Clean
        && state.findings.iter().all(|found| found.is_hint())
        && state.delivered.is_none()
        && !state.works_on_a_branch()
}
