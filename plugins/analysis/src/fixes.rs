//! Applying the fixes that findings offer.

use std::collections::BTreeMap;

use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::report::{RecordedFinding, Replacement};

use crate::words;

/// The new text of each file, and the ids of the findings whose fixes all fitted.
pub fn apply(findings: &[RecordedFinding], may_edit: impl Fn(&str) -> bool) -> (BTreeMap<String, String>, Vec<String>) {
    let (mut texts, mut mended): (BTreeMap<String, String>, _) = (BTreeMap::new(), Vec::new());
    for found in findings.iter().filter(|found| !found.finding.fixes.is_empty()) {
        let mut trial: BTreeMap<String, String> = BTreeMap::new();
        let fitted = words::distinct(found.finding.fixes.iter().map(|it| (&it.path, it.line, &it.old, &it.new)))
            .into_iter()
            .all(|(path, line, old, new)| {
                let text = trial
                    .get(path)
                    .or(texts.get(path))
                    .cloned()
                    .or_else(|| repo::text(Tree::Draft, path))
                    .filter(|_| may_edit(path));
                let fix = Replacement { path: path.clone(), line, old: old.clone(), new: new.clone() };
                text.and_then(|text| replaced(&text, &fix)).map(|text| trial.insert(path.clone(), text)).is_some()
            });
        if fitted {
            texts.extend(trial);
            mended.push(found.id.clone());
        }
    }
    (texts, mended)
}

fn replaced(text: &str, fix: &Replacement) -> Option<String> {
    let mut lines: Vec<String> = text.split_inclusive('\n').map(String::from).collect();
    let line = lines.get_mut((fix.line as usize).checked_sub(1)?)?;
    // `cart.md` must not match the end of `old/cart.md`, nor the start of `cart.md#totals`.
    let is_path = fix.old.contains(['/', '.', '#']) && !fix.old.starts_with(['/', '`']);
    let stands_alone = |at: &usize| {
        let (before, after) = (&line[..*at], &line[at + fix.old.len()..]);
        !is_path
            || !(before.ends_with(['/', '-', '.']) && !before.ends_with("`./") || after.starts_with(['#', '-', '/']))
    };
    let places: Vec<usize> = words::positions(line, &fix.old).filter(stands_alone).collect();
    places.iter().rev().for_each(|&at| line.replace_range(at..at + fix.old.len(), &fix.new));
    (!places.is_empty()).then(|| lines.concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_whole_target_on_that_line_is_replaced() {
        let fix = Replacement { path: String::new(), line: 2, old: "cart.md".into(), new: "basket.md".into() };
        let text = "[a](cart.md)\n[b](cart.md) [c](old/cart.md) [d](cart.md#x) [e](my-cart.md)\n";
        assert_eq!(replaced(text, &fix).unwrap(), text.replace("[b](cart.md)", "[b](basket.md)"));
    }
}
