//! STALE_DOC: a doc that describes what the code did before.

mod signatures;
mod values;

use tidegate_analysis::change::{Change, File};
use tidegate_analysis::kinds::{BUGFIX, STALE_DOC};
use tidegate_analysis::roles;
use tidegate_sdk::report::{Finding, Priority};

use crate::docs::Docs;
use crate::placement::{self, Page};

const MAX_DOCS_PER_CAUSE: usize = 3;
const MAX_WEIGHED_FILES: usize = 10;

pub fn find(change: &Change, docs: &mut Docs) -> Vec<Finding> {
    let mut findings = signatures::find(change, docs);
    findings.extend(values::find(change, docs));
    findings
}

/// Where behaviour changed with no doc edited, the pages that cover it and have no finding yet.
pub fn pages_to_review(change: &Change, docs: &mut Docs, known: &[Finding]) -> Vec<Finding> {
    let changed = change.files.iter().filter(|file| file.changes_behaviour() && !file.is_reverted());
    let files: Vec<&File> = changed.take(MAX_WEIGHED_FILES).collect();
    if files.is_empty() || change.files.iter().any(|file| roles::describes_product(file.path())) {
        return Vec::new();
    }
    let mut pages = placement::pages_for(&files, &[], docs);
    if files.iter().all(|file| file.is(BUGFIX)) {
        // A fix mostly makes the code do what its docs already say, so more must point at a page.
        pages.retain(|page| page.is_close);
    } else {
        pages.retain(|page| page.is_tied || change.file(&page.source).is_some_and(|file| !file.is_added()));
    }
    pages.truncate(MAX_DOCS_PER_CAUSE);
    pages.retain(|page| known.iter().all(|finding| finding.suggested_path.as_ref() != Some(&page.path)));
    pages.into_iter().map(review_finding).collect()
}

fn review_finding(page: Page) -> Finding {
    let message = format!("This page covers {}, whose behaviour changed, and no doc changed with it.", page.source);
    let finding = Finding::new(STALE_DOC, Priority::Low, &page.path, message)
        .suggest(&page.path)
        .confidence(page.confidence())
        .evidence(page.evidence)
        .advice("Check that it is still right, and describe what is new.");
    Finding { line: page.line, ..finding }
}
