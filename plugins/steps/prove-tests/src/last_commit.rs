//! Keeps the results of one commit's tests, so that its child need not run them on it again.

use serde::{Deserialize, Serialize};
use tidegate_runners::Results;
use tidegate_sdk::{Result, repo, report};

#[derive(Serialize, Deserialize)]
struct LastCommit {
    id: String,
    results: Results,
}

/// Empty unless the last commit that was measured is this change's parent.
pub fn results_of_parent() -> Results {
    let Some(text) = report::recall() else { return Results::default() };
    match serde_json::from_str::<LastCommit>(&text) {
        Ok(last) if repo::current_change().base.as_ref() == Some(&last.id) => last.results,
        _ => Results::default(),
    }
}

pub fn remember(results: &Results) -> Result<()> {
    // Uncommitted work has no child.
    if let Some(id) = repo::current_change().head {
        report::remember(&serde_json::to_string(&LastCommit { id, results: results.clone() })?);
    }
    Ok(())
}
