//! Applying the fixes that findings offer.

use tidegate_sdk::report::RecordedFinding;
use tidegate_sdk::workspace;

/// Edits the draft, and gives the ids of the findings whose fixes all fitted.
pub fn apply(findings: &[RecordedFinding], may_edit: impl Fn(&str) -> bool) -> Vec<String> {
    let mut fixed = Vec::new();
    for recorded in findings {
        let fixes = &recorded.finding.fixes;
        if fixes.iter().all(|fix| may_edit(&fix.path)) && workspace::apply_fixes(fixes) {
            fixed.push(recorded.id.clone());
        }
    }
    fixed
}
