//! Applying the fixes that findings offer.

use std::collections::BTreeMap;

use anyhow::Result;

use super::host::Host;
use super::workspace;
use crate::globs::Globs;
use crate::wit::repo::Tree;
use crate::wit::report::Replacement;
use crate::wit::workspace::Edit;

impl Host {
    /// Makes all of one finding's replacements in the draft, or none if one is out of scope or does not fit.
    pub fn apply_fixes(&mut self, scope: &Globs, fixes: &[Replacement]) -> Result<bool> {
        let draft = self.snapshot(Tree::Draft)?;
        let mut texts: BTreeMap<&str, String> = BTreeMap::new();
        for (at, fix) in fixes.iter().enumerate().filter(|(at, fix)| !fixes[..*at].contains(fix)) {
            let text = match texts.remove(fix.path.as_str()) {
                Some(text) => Some(text),
                None => draft.text(&fix.path)?.ok().filter(|_| self.check_write(scope, &fix.path).is_ok()),
            };
            let Some(text) = text.and_then(|text| replaced(&text, &fixes[at])) else { return Ok(false) };
            texts.insert(&fix.path, text);
        }
        let edits = texts.into_iter().map(|(path, text)| Edit { path: path.into(), text: Some(text) }).collect();
        let Ok(stored) = workspace::as_stored(&draft, edits) else { return Ok(false) };
        self.gathered.edits.extend(stored);
        Ok(!fixes.is_empty())
    }
}

fn replaced(text: &str, fix: &Replacement) -> Option<String> {
    let mut lines: Vec<String> = text.split_inclusive('\n').map(String::from).collect();
    let line = lines.get_mut((fix.line as usize).checked_sub(1)?).filter(|_| !fix.old.is_empty())?;
    let in_word = |character: char| character.is_alphanumeric() || matches!(character, '_' | '$');
    // `cart.md` must not match the end of `old/cart.md`, nor the start of `cart.md#totals`.
    let is_path = fix.old.contains(['/', '.', '#']) && !fix.old.starts_with(['/', '`']) && !fix.old.contains(' ');
    let stands_alone = |at: &usize| {
        let (before, after) = (&line[..*at], &line[at + fix.old.len()..]);
        let joins_word = before.ends_with(in_word) && fix.old.starts_with(in_word)
            || fix.old.ends_with(in_word) && after.starts_with(in_word);
        let joins_path =
            before.ends_with(['/', '-', '.']) && !before.ends_with("`./") || after.starts_with(['#', '-', '/']);
        !(joins_word || is_path && joins_path)
    };
    let places: Vec<usize> = line.match_indices(&fix.old).map(|found| found.0).filter(stands_alone).collect();
    places.iter().rev().for_each(|&at| line.replace_range(at..at + fix.old.len(), &fix.new));
    (!places.is_empty()).then(|| lines.concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_whole_target_on_that_line_is_replaced() {
        let fix = Replacement { path: String::new(), line: 2, old: "cart.md".into(), new: "basket.md".into() };
        let text = "[a](cart.md)\n[b](cart.md) [c](old/cart.md) [d](cart.md#x) [e](my-cart.md) [f](cart.mdx)\n";
        assert_eq!(replaced(text, &fix).unwrap(), text.replace("[b](cart.md)", "[b](basket.md)"));
    }
}
