//! Applying the fixes that findings offer.

use tidegate_sdk::report::RecordedFinding;
use tidegate_sdk::workspace;

/// Edits the draft, and gives the ids of the findings whose fixes all fitted.
pub fn apply(findings: &[RecordedFinding], may_edit: impl Fn(&str) -> bool) -> Vec<String> {
    let in_scope = findings.iter().filter(|found| found.finding.fixes.iter().all(|fix| may_edit(&fix.path)));
    in_scope.filter(|found| workspace::apply_fixes(&found.finding.fixes)).map(|found| found.id.clone()).collect()
}
