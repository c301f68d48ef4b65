//! The lines under Fio's `Dependencies` heading.

use std::collections::HashSet;

use super::{Entry, Fault, duration};

const FORMS: &str = "write `01 -> 02`, `02 depends on 01` or `01 must be done before 02`";

/// `2b` is `02b`. None if it is no id.
pub fn padded(id: &str) -> Option<String> {
    let digits = id.strip_suffix(|it: char| it.is_ascii_lowercase()).unwrap_or(id);
    let number: u64 = digits.parse().ok().filter(|_| digits.bytes().all(|it| it.is_ascii_digit()))?;
    Some(format!("{number:02}{}", &id[digits.len()..]))
}

/// A line that names no task is prose. One that does, and cannot be read, is refused: its order would be lost.
pub fn apply(line: &str, offset: usize, entries: &mut [Entry]) -> Result<(), Fault> {
    let outside_notes = line
        .split('(')
        .enumerate()
        .map(|(at, part)| if at == 0 { part } else { part.split_once(')').map_or("", |it| it.1) });
    let plain = outside_notes
        .collect::<String>()
        .to_lowercase()
        .replace(['`', '*', '#'], "")
        .replace("-->", "→")
        .replace("->", "→");
    // As in `Critical path: 01 -> 02`.
    let is_label = |start: &str| !start.contains(|it: char| it.is_ascii_digit());
    let plain = plain.split_once(':').filter(|it| is_label(it.0)).map_or(&*plain, |it| it.1);
    let line = plain.split_whitespace().collect::<Vec<_>>().join(" ");
    if !line.contains(|it: char| it.is_ascii_digit()) {
        return Ok(());
    }
    let find = |entries: &[Entry], id: &str| {
        entries
            .iter()
            .position(|entry| entry.id == id)
            .ok_or_else(|| Fault::at(offset, format!("no task has the id `{id}`")).hint(FORMS))
    };
    if let Some((id, span)) = line.split_once("[timeout]") {
        let span = duration(span.trim_start_matches([' ', '=', ':']))
            .ok_or_else(|| Fault::at(offset, "this timeout is no length of time"))?;
        return ids(id).iter().try_for_each(|id| {
            find(entries, id).map(|at| entries[at].timeout = Some(span).filter(|it| !it.is_zero()))
        });
    }
    let halves = |phrases: &[&str]| phrases.iter().find_map(|phrase| line.split_once(phrase));
    let chain: Vec<Vec<String>> = if let Some((later, earlier)) = halves(&[" depends on ", " depend on "]) {
        vec![ids(earlier), ids(later)]
    } else if let Some((earlier, later)) = halves(&[" must be done before "]) {
        vec![ids(earlier), ids(later)]
    } else if let Some((together, _)) = halves(&[" can be done in parallel", " has no dependenc", " have no dependenc"])
    {
        vec![ids(together)]
    } else if line.contains('→') {
        line.split('→').map(ids).collect()
    } else if ids(&line).first().is_some_and(|first| padded(first).is_some()) {
        return Err(Fault::at(offset, "this dependency cannot be read").hint(FORMS));
    } else {
        return Ok(());
    };
    chain[0]
        .iter()
        .filter(|_| chain.len() == 1 || chain[1].is_empty())
        .try_for_each(|id| find(entries, id).map(drop))?;
    for pair in chain.windows(2) {
        for later in &pair[1] {
            let at = find(entries, later)?;
            entries[at].needs.extend(pair[0].iter().map(|id| (id.clone(), offset)));
        }
    }
    Ok(())
}

/// Each once. Words after the last number are a remark.
pub fn ids(list: &str) -> Vec<String> {
    let is_filler = |word: &&str| ["", "and", "&", "also", "task", "tasks", "none", "nothing"].contains(word);
    let words = list.split([',', ' ', ';', ':']).map(|word| word.trim_end_matches('.'));
    let mut words: Vec<&str> = words.filter(|word| !is_filler(word)).collect();
    let is_number = |word: &&str| word.contains(|it: char| it.is_ascii_digit());
    words.truncate(words.iter().rposition(is_number).map_or(words.len(), |last| last + 1));
    let mut seen = HashSet::new();
    words
        .into_iter()
        .map(|word| padded(word).unwrap_or_else(|| word.into()))
        .filter(|id| seen.insert(id.clone()))
        .collect()
}
