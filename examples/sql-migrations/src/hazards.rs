//! The statements that are unsafe on a table in use.

use crate::statements::Statement;

/// These do not change what a statement risks, and would shift the words that do.
const MODIFIERS: [&str; 4] = ["if", "exists", "only", "unique"];

pub struct Hazard {
    /// It follows "This change to the table".
    pub harm: &'static str,
    pub advice: &'static str,
}

const DROPS: Hazard = Hazard {
    harm: "deletes data that running code may still read",
    advice: "Stop using it in one release, and drop it in the next.",
};
const RENAMES: Hazard = Hazard {
    harm: "breaks running code that uses the old name",
    advice: "Add the new name, move the code over, then drop the old.",
};
const REWRITES: Hazard = Hazard {
    harm: "may rewrite the table under a lock",
    advice: "Add a column of the new type, and fill it in batches.",
};
const REQUIRES: Hazard = Hazard { harm: "fails if the table has rows", advice: "Give the column a DEFAULT." };
const LOCKS: Hazard = Hazard {
    harm: "blocks writes until the index is built",
    advice: "Use CREATE INDEX CONCURRENTLY, outside a transaction.",
};

pub struct Risk<'a> {
    pub table: &'a str,
    pub hazard: Hazard,
}

pub fn significant_words(statement: &Statement) -> Vec<&str> {
    statement.words.iter().map(String::as_str).filter(|word| !MODIFIERS.contains(word)).collect()
}

pub fn created_table<'a>(words: &[&'a str]) -> Option<&'a str> {
    match *words {
        // `not` is what is left of `IF NOT EXISTS`.
        ["create", "table", "not", table, ..] | ["create", "table", table, ..] => Some(table),
        _ => None,
    }
}

pub fn risks<'a>(words: &[&'a str]) -> Vec<Risk<'a>> {
    let mut risks = Vec::new();
    match *words {
        ["drop" | "truncate", "table", table, ..] | ["truncate", table, ..] => {
            risks.push(Risk { table, hazard: DROPS });
        }
        ["create", "index", "concurrently", ..] => {}
        ["create", "index", ..] => {
            for pair in words.windows(2) {
                if let ["on", table] = *pair {
                    risks.push(Risk { table, hazard: LOCKS });
                }
            }
        }
        ["alter", "table", table, ref actions @ ..] => {
            for action in actions.split(|word| *word == ",") {
                if let Some(hazard) = hazard_of_action(action) {
                    risks.push(Risk { table, hazard });
                }
            }
        }
        _ => {}
    }
    risks
}

/// For one of the actions of an `ALTER TABLE`.
fn hazard_of_action(words: &[&str]) -> Option<Hazard> {
    let has = |phrase: &[&str]| words.windows(phrase.len()).any(|window| window == phrase);
    match words {
        [_, "constraint", ..] => None,
        ["drop", ..] => Some(DROPS),
        ["rename", ..] => Some(RENAMES),
        ["alter", "column", _, "type", ..] | ["alter", _, "type", ..] => Some(REWRITES),
        ["alter", ..] if has(&["data", "type"]) => Some(REWRITES),
        ["add", ..] if has(&["not", "null"]) && !has(&["default"]) => Some(REQUIRES),
        _ => None,
    }
}
