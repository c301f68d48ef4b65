//! An outline in the cache. Each of its lists is a section of its own, so a reader decodes only those that it wants.

use serde::Serialize;

use crate::cache::{self, Entry};
use crate::model::outline::{FileOutline, Part};

/// In the order of their sections. Section 0 is the outline without them.
const PARTS: [Part; 6] = [Part::Symbols, Part::Imports, Part::Calls, Part::Literals, Part::Tests, Part::Mentions];

/// Encodes all of the outline, and leaves only the wanted parts in it.
pub fn encode_and_trim(outline: &mut FileOutline, wanted: &[Part]) -> Vec<Vec<u8>> {
    let without_lists = FileOutline {
        language: outline.language.clone(),
        test_sections: outline.test_sections.clone(),
        symbols: Vec::new(),
        imports: Vec::new(),
        calls: Vec::new(),
        literals: Vec::new(),
        tests: Vec::new(),
        mentions: Vec::new(),
        ..*outline
    };
    let mut sections = vec![cache::encode(&without_lists)];
    for part in PARTS {
        let is_wanted = wanted.contains(&part);
        sections.push(match part {
            Part::Symbols => encode_list(&mut outline.symbols, is_wanted),
            Part::Imports => encode_list(&mut outline.imports, is_wanted),
            Part::Calls => encode_list(&mut outline.calls, is_wanted),
            Part::Literals => encode_list(&mut outline.literals, is_wanted),
            Part::Tests => encode_list(&mut outline.tests, is_wanted),
            Part::Mentions => encode_list(&mut outline.mentions, is_wanted),
        });
    }
    sections
}

fn encode_list<T: Serialize>(list: &mut Vec<T>, is_wanted: bool) -> Vec<u8> {
    let section = cache::encode(list);
    if !is_wanted {
        *list = Vec::new();
    }
    section
}

/// None if a section that is needed is damaged.
pub fn load(entry: &Entry, wanted: &[Part]) -> Option<FileOutline> {
    let mut outline: FileOutline = entry.value(0)?;
    for (section, part) in (1..).zip(PARTS) {
        if !wanted.contains(&part) {
            continue;
        }
        match part {
            Part::Symbols => outline.symbols = entry.value(section)?,
            Part::Imports => outline.imports = entry.value(section)?,
            Part::Calls => outline.calls = entry.value(section)?,
            Part::Literals => outline.literals = entry.value(section)?,
            Part::Tests => outline.tests = entry.value(section)?,
            Part::Mentions => outline.mentions = entry.value(section)?,
        }
    }
    Some(outline)
}
