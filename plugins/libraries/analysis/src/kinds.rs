//! The names of change types and gaps, which reports and later steps rely on.

pub const NEW_FEATURE: &str = "NEW_FEATURE";
pub const CHANGED_BEHAVIOR: &str = "CHANGED_BEHAVIOR";
pub const BUGFIX: &str = "BUGFIX";
pub const REFACTOR: &str = "REFACTOR";
pub const CONFIG_CHANGE: &str = "CONFIG_CHANGE";
pub const TEST_CHANGE: &str = "TEST_CHANGE";
pub const DOC_CHANGE: &str = "DOC_CHANGE";
pub const CHORE: &str = "CHORE";

pub const STALE_TEST: &str = "STALE_TEST";
pub const REGRESSION_GAP: &str = "REGRESSION_GAP";
pub const INTEGRATION_GAP: &str = "INTEGRATION_GAP";
pub const E2E_GAP: &str = "E2E_GAP";
pub const UNIT_GAP: &str = "UNIT_GAP";
pub const WEAK_TEST: &str = "WEAK_TEST";
pub const TEST_GAPS: [&str; 6] = [STALE_TEST, REGRESSION_GAP, INTEGRATION_GAP, E2E_GAP, UNIT_GAP, WEAK_TEST];

pub const COMMIT_DOUBTED: &str = "COMMIT_DOUBTED";

pub const EXPECTATION_CHANGED: &str = "EXPECTATION_CHANGED";

pub const API_COLLECTION_GAP: &str = "API_COLLECTION_GAP";

pub const BROKEN_LINK: &str = "BROKEN_LINK";
pub const STALE_DOC: &str = "STALE_DOC";
pub const NEW_DOC_NEEDED: &str = "NEW_DOC_NEEDED";
pub const README_NEEDED: &str = "README_NEEDED";
pub const INCOMPLETE_DOC: &str = "INCOMPLETE_DOC";
pub const CHANGELOG_NEEDED: &str = "CHANGELOG_NEEDED";
pub const DOC_GAPS: [&str; 6] =
    [BROKEN_LINK, STALE_DOC, NEW_DOC_NEEDED, README_NEEDED, INCOMPLETE_DOC, CHANGELOG_NEEDED];

/// A symbol's kind when it is an HTTP route.
pub const ROUTE: &str = "route";

/// How the evidence begins that says why a gap is low. A step that raises the gap takes it out.
pub const ONLY_A_HINT: &str = "It is only a hint, since";
