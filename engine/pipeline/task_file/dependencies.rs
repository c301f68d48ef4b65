//! The lines under Fio's `Dependencies` heading.

use std::collections::HashSet;

use super::{Entry, Fault, Need, duration, unless_zero};

const FORMS: &str = "write `01 -> 02`, `02 depends on 01` or `01 must be done before 02`";
const FILLERS: [&str; 8] = ["", "and", "&", "also", "task", "tasks", "none", "nothing"];

/// `2b` is `02b`. None if it is no id.
pub fn padded(id: &str) -> Option<String> {
    let digits = id.strip_suffix(|c: char| c.is_ascii_lowercase()).unwrap_or(id);
    if !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let number: u64 = digits.parse().ok()?;
    Some(format!("{number:02}{}", &id[digits.len()..]))
}

/// A line that names no task is prose. One that does, and cannot be read, is refused: its order would be lost.
pub fn apply(written: &str, offset: usize, entries: &mut [Entry]) -> Result<(), Fault> {
    let line = simplified(written);
    if !has_a_digit(&line) {
        return Ok(());
    }
    if let Some((list, timeout)) = line.split_once("[timeout]") {
        let Some(timeout) = duration(timeout.trim_start_matches([' ', '=', ':'])) else {
            return Err(Fault::at(offset, "this timeout is no length of time"));
        };
        for id in ids(list) {
            find(entries, &id, offset)?.timeout = unless_zero(timeout);
        }
        return Ok(());
    }
    let Some(groups) = groups_in_order(&line) else {
        if ids(&line).first().is_some_and(|first| padded(first).is_some()) {
            return Err(Fault::at(offset, "this dependency cannot be read").hint(FORMS));
        }
        return Ok(());
    };
    // An id that becomes a need is checked with the whole graph. Here the first group's become none.
    if groups.get(1).is_none_or(Vec::is_empty) {
        for id in &groups[0] {
            find(entries, id, offset)?;
        }
    }
    for [earlier, later] in groups.array_windows() {
        for id in later {
            let needs = earlier.iter().map(|needed| Need { id: needed.clone(), offset });
            find(entries, id, offset)?.needs.extend(needs);
        }
    }
    Ok(())
}

/// Each once. Words after the last number are a remark.
pub fn ids(list: &str) -> Vec<String> {
    let words = list.split([',', ' ', ';', ':']).map(|word| word.trim_end_matches('.'));
    let mut words: Vec<&str> = words.filter(|word| !FILLERS.contains(word)).collect();
    if let Some(last_number) = words.iter().rposition(|word| has_a_digit(word)) {
        words.truncate(last_number + 1);
    }
    let mut ids = Vec::new();
    let mut seen = HashSet::new();
    for word in words {
        let id = padded(word).unwrap_or_else(|| word.into());
        if seen.insert(id.clone()) {
            ids.push(id);
        }
    }
    ids
}

/// In lower case, with one kind of arrow, and without markup, notes in brackets or a label.
fn simplified(line: &str) -> String {
    let mut parts = line.split('(');
    let mut outside_notes = parts.next().unwrap_or_default().to_string();
    for part in parts {
        if let Some((_, after_note)) = part.split_once(')') {
            outside_notes += after_note;
        }
    }
    let plain = outside_notes.to_lowercase().replace(['`', '*', '#'], "").replace("-->", "→").replace("->", "→");
    let unlabelled = match plain.split_once(':') {
        // As in `Critical path: 01 -> 02`.
        Some((label, rest)) if !has_a_digit(label) => rest,
        _ => &plain,
    };
    unlabelled.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The ids that a line names, in groups that each need the group before. None if it has no known form.
fn groups_in_order(line: &str) -> Option<Vec<Vec<String>>> {
    let split_at = |phrases: &[&str]| phrases.iter().find_map(|phrase| line.split_once(phrase));
    if let Some((later, earlier)) = split_at(&[" depends on ", " depend on "]) {
        return Some(vec![ids(earlier), ids(later)]);
    }
    if let Some((earlier, later)) = split_at(&[" must be done before "]) {
        return Some(vec![ids(earlier), ids(later)]);
    }
    if let Some((together, _)) = split_at(&[" can be done in parallel", " has no dependenc", " have no dependenc"]) {
        return Some(vec![ids(together)]);
    }
    if line.contains('→') {
        return Some(line.split('→').map(ids).collect());
    }
    None
}

fn find<'a>(entries: &'a mut [Entry], id: &str, offset: usize) -> Result<&'a mut Entry, Fault> {
    let entry = entries.iter_mut().find(|entry| entry.id == id);
    entry.ok_or_else(|| Fault::at(offset, format!("no task has the id `{id}`")).hint(FORMS))
}

fn has_a_digit(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
}
