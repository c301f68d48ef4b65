//! STALE_DOC: a doc that describes what the code did before.

mod signatures;
mod values;

use tidegate_analysis::change::{Change, Effect, File};
use tidegate_analysis::kinds::{BUGFIX, STALE_DOC};
use tidegate_analysis::message::Intent;
use tidegate_analysis::{history, roles};
use tidegate_sdk::repo::Commit;
use tidegate_sdk::report::{Finding, Priority};

use crate::docs::Docs;
use crate::placement::{self, Page};

const MAX_DOCS_PER_CAUSE: usize = 3;
const MAX_WEIGHED_FILES: usize = 10;
const MIN_DOCUMENTED_FEATURES: usize = 4;

pub fn find(change: &Change, docs: &mut Docs) -> Vec<Finding> {
    let mut findings = signatures::find(change, docs);
    findings.extend(values::find(change, docs));
    findings
}

/// Where behaviour changed with no doc edited, the pages that cover it and have no finding yet.
pub fn pages_to_review(change: &Change, docs: &mut Docs, known: &[Finding]) -> Vec<Finding> {
    let changed = change.files.iter().filter(|file| file.changes_behaviour() && !file.is_reverted());
    let changed = changed.filter(|file| file.effect() != Effect::Surface);
    let files: Vec<&File> = changed.take(MAX_WEIGHED_FILES).collect();
    if files.is_empty() || change.files.iter().any(|file| roles::describes_product(file.path())) {
        return Vec::new();
    }
    let mut pages = placement::pages_for(&files, &[], docs);
    if files.iter().all(|file| file.is(BUGFIX)) {
        // A fix mostly makes the code do what its docs already say, so more must point at a page.
        pages.retain(|page| page.is_close);
    } else {
        pages.retain(|page| page.is_tied);
    }
    pages.truncate(MAX_DOCS_PER_CAUSE);
    pages.retain(|page| known.iter().all(|finding| finding.suggested_path.as_ref() != Some(&page.path)));
    let mut findings: Vec<Finding> = pages.into_iter().map(review_finding).collect();
    if let Some(first) = findings.first_mut()
        && known.iter().all(|finding| finding.priority == Priority::Low)
        && let Some(habit) = habit_of_documenting(&files)
    {
        first.priority = Priority::Medium;
        first.evidence.push(habit);
    }
    findings
}

/// For a feature in files whose earlier features mostly came with docs, a sentence that says so.
fn habit_of_documenting(files: &[&File]) -> Option<String> {
    let mut featured = files.to_vec();
    featured.retain(|file| file.is_stated_feature() && file.effect() == Effect::Logic);
    let earlier = history::earlier_commits(&featured, |message| message.declared == Some(Intent::Feature));
    let has_docs = |commit: &&Commit| commit.paths.iter().any(|path| roles::describes_product(path));
    let documented = earlier.iter().filter(has_docs).count();
    if documented < MIN_DOCUMENTED_FEATURES || documented * 3 < earlier.len() * 2 {
        return None;
    }
    Some(format!("{documented} of the last {} features in these files came with docs.", earlier.len()))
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
