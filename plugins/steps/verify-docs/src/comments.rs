//! Doc comments that the agent wrote in a source file.

use tidegate_analysis::change::Change;
use tidegate_analysis::kinds::NEW_DOC_NEEDED;
use tidegate_markdown::Document;
use tidegate_outputs::{Failure, Fault};
use tidegate_sdk::repo::{ChangedFile, Hunk, Tree};
use tidegate_sdk::report::Finding;
use tidegate_sdk::syntax::{self, Part, Symbol};

use crate::accuracy;

pub fn describes(gap: &Finding, file: &ChangedFile) -> bool {
    let name = gap.symbol.as_deref().and_then(|name| name.rsplit('.').next());
    gap.kind == NEW_DOC_NEEDED
        && gap.suggested_path.as_ref() == Some(&file.path)
        && newly_commented(&file.path).iter().any(|symbol| Some(symbol.name.as_str()) == name)
}

pub fn faults(change: &Change, file: &ChangedFile, closes_a_gap: bool) -> Vec<Failure> {
    let path = &file.path;
    let code_in = |tree| syntax::outline_of(tree, path, &[]).map(|outline| (outline.code_hash, outline.partial));
    if code_in(Tree::Head) != code_in(Tree::Draft) || file.hunks.iter().any(|hunk| hunk.old_lines > 0) {
        return vec![Failure::new(Fault::OutOfScope, path, format!("It does more to {path} than add comments."))];
    }
    if !closes_a_gap {
        return vec![Failure::new(Fault::DocMissesTheGap, path, format!("The edit to {path} closes no gap."))];
    }
    let comments: Vec<String> = newly_commented(path).into_iter().map(|symbol| symbol.doc).collect();
    let document = Document::parse(&comments.join("\n\n"));
    let all_of_it = Hunk { old_start: 0, old_lines: 0, new_start: 1, new_lines: document.text.lines().count() as u32 };
    accuracy::faults(change, &ChangedFile { hunks: vec![all_of_it], ..file.clone() }, &document)
}

fn newly_commented(path: &str) -> Vec<Symbol> {
    let symbols_in =
        |tree| syntax::outline_of(tree, path, &[Part::Symbols]).map(|outline| outline.symbols).unwrap_or_default();
    let pairs = symbols_in(Tree::Draft).into_iter().zip(symbols_in(Tree::Head));
    pairs.filter(|(now, before)| now.doc != before.doc).map(|(now, _)| now).collect()
}
