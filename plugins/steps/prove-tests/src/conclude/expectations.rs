//! An old test that now expects something else, though no commit said that behaviour was to change.

use tidegate_analysis::change::Change;
use tidegate_analysis::kinds::EXPECTATION_CHANGED;
use tidegate_analysis::message::Intent;
use tidegate_analysis::roles;
use tidegate_sdk::report::{Finding, Priority};
use tidegate_text::words;

use super::repairs::shown_edit;
use crate::proof::Proof;
use crate::written::{Version, Written};

pub fn undeclared_change(proof: &Proof, file: &Written) -> Option<Finding> {
    let before = file.before.as_ref()?;
    if file.edits_product() || declares_new_behaviour(proof, file) {
        return None;
    }
    let comparison = Comparison::new(proof.change, file, before);
    let line =
        file.removed_lines().find(|line| is_expectation(proof, file, before, *line) && !comparison.keeps(*line))?;

    let message = "The agent changed what a test expects, though the commit declares no change of behaviour.";
    let finding = Finding::new(EXPECTATION_CHANGED, Priority::High, file.path(), message)
        .line(line)
        .evidence([shown_edit(file)])
        .advice("Decide whether the new behaviour is right before you take the delivered edit.");
    Some(finding.for_a_person())
}

fn declares_new_behaviour(proof: &Proof, test: &Written) -> bool {
    let was_found_stale = proof.stale_findings(test.path()).next().is_some();
    let mut messages = proof.change.sources().flat_map(|source| source.parsed_messages());
    messages.any(|message| {
        message.breaking || message.declared == Some(Intent::Feature) || (was_found_stale && message.states_a_fix())
    })
}

fn is_expectation(proof: &Proof, file: &Written, before: &Version, line: u32) -> bool {
    let Some(outline) = &before.outline else { return true };
    if outline.test_at(line).is_some() || outline.tests.is_empty() || !roles::is_test_side(file.path()) {
        return true;
    }
    // A table or a helper outside the cases says what they expect, too.
    proof.has_broken_case(file) && outline.imports.iter().all(|import| import.line < line)
}

/// Compares a test file with the commit's version by its words, so that layout and renamed symbols do not count.
struct Comparison<'a> {
    change: &'a Change,
    file: &'a Written,
    before: &'a Version,
    words_before: String,
    words_kept: String,
}

impl<'a> Comparison<'a> {
    fn new(change: &'a Change, file: &'a Written, before: &'a Version) -> Self {
        let words_before = current_words(change, &before.text);
        let words_kept = current_words(change, &file.text().unwrap_or_default());
        Self { change, file, before, words_before, words_kept }
    }

    /// Whether a line of the commit's version is still there.
    fn keeps(&self, line: u32) -> bool {
        let wanted = current_words(self.change, &self.before.line(line));
        if wanted.is_empty() {
            return true;
        }
        let count = |words: &str| words.matches(&wanted).count();

        // Another case may have the very same line, so a line is looked for in its own case.
        if let Some(old) = self.before.outline.as_ref().and_then(|outline| outline.test_at(line))
            && let Some(index) = self.file.successor(old)
            && let Some(after) = &self.file.after
        {
            let old_words = current_words(self.change, &self.before.source_of(old));
            let new_words = current_words(self.change, &after.source_of(&after.cases()[index]));
            return self.file.dropped.contains(&index) || count(&new_words) >= count(&old_words);
        }
        count(&self.words_kept) >= count(&self.words_before)
    }
}

/// The words of a text, each followed by a space, with the names that symbols have now.
fn current_words(change: &Change, text: &str) -> String {
    let symbols = change.sources().flat_map(|file| &file.class.symbols);
    let renamed: Vec<_> = symbols.filter(|symbol| symbol.old_name.is_some()).collect();
    let mut current = String::new();
    for word in words::words(text) {
        let symbol = renamed.iter().find(|symbol| symbol.old_name.as_deref() == Some(word));
        current += symbol.map_or(word, |symbol| &symbol.name);
        current.push(' ');
    }
    current
}
