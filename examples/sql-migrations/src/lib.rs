//! Finds PostgreSQL migrations that lose data, lock a table or break running code.

mod statements;

use schemars::JsonSchema;
use serde::Deserialize;
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::report::{Finding, Priority};
use tidegate_sdk::{Outcome, Result, Step};

struct Migrations;

#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    /// Globs for the migrations. Those that end in `down.sql` are left out.
    paths: Vec<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { paths: vec!["**/{migrations,migrate}/**/*.sql".into()] }
    }
}

/// What a statement does, and the safe way.
type Hazard = (&'static str, &'static str);

const DROPS: Hazard =
    ("deletes data that running code may still read", "Stop using it in one release, and drop it in the next.");
const RENAMES: Hazard =
    ("breaks running code that uses the old name", "Add the new name, move the code over, then drop the old.");
const REWRITES: Hazard =
    ("may rewrite the table under a lock", "Add a column of the new type, and fill it in batches.");
const REQUIRES: Hazard = ("fails if the table has rows", "Give the column a DEFAULT.");
const LOCKS: Hazard =
    ("blocks writes until the index is built", "Use CREATE INDEX CONCURRENTLY, outside a transaction.");

impl Step for Migrations {
    type Settings = Settings;

    fn run(settings: Settings) -> Result<Outcome> {
        let migrations = repo::files(Tree::Head, &settings.paths);
        for file in
            repo::changed_files().iter().filter(|it| migrations.contains(&it.path) && !it.path.ends_with("down.sql"))
        {
            let sql = repo::text(Tree::Head, &file.path).ok_or_else(|| format!("{} is not text", file.path))?;
            let (statements, mut new_tables) = (statements::split(&sql), Vec::new());
            for statement in &statements {
                let words = statement.words.iter().map(String::as_str);
                let words: Vec<&str> =
                    words.filter(|word| !["if", "exists", "only", "unique"].contains(word)).collect();
                if let ["create", "table", "not", table, ..] | ["create", "table", table, ..] = words[..] {
                    new_tables.push(table);
                }
                let found = hazards(&words).into_iter().filter(|(table, _)| !new_tables.contains(table));
                for (table, (harm, advice)) in found.filter(|_| file.adds_line(statement.line)) {
                    Finding::new(
                        "UNSAFE_MIGRATION",
                        Priority::High,
                        &file.path,
                        format!("This change to `{table}` {harm}."),
                    )
                    .line(statement.line)
                    .symbol(table)
                    .key(format!("{harm}: {}", words.join(" ")))
                    .advice(advice)
                    .report();
                }
            }
        }
        Ok(Outcome::Passed)
    }
}

/// Each with its table.
fn hazards<'a>(words: &[&'a str]) -> Vec<(&'a str, Hazard)> {
    match *words {
        ["drop" | "truncate", "table", table, ..] | ["truncate", table, ..] => vec![(table, DROPS)],
        ["create", "index", "concurrently", ..] => Vec::new(),
        ["create", "index", ..] => {
            words.windows(2).filter(|pair| pair[0] == "on").map(|pair| (pair[1], LOCKS)).collect()
        }
        ["alter", "table", table, ref actions @ ..] => {
            actions.split(|word| *word == ",").filter_map(action_hazard).map(|hazard| (table, hazard)).collect()
        }
        _ => Vec::new(),
    }
}

fn action_hazard(words: &[&str]) -> Option<Hazard> {
    let has = |phrase: &[&str]| words.windows(phrase.len()).any(|it| it == phrase);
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

tidegate_sdk::export_step!(Migrations);

#[cfg(test)]
mod tests {
    use tidegate_sdk::testing::Change;

    use super::*;

    fn count(sql: &str) -> usize {
        Change::default().after("db/migrations/1.sql", sql).run::<Migrations>(Settings::default()).findings.len()
    }

    #[test]
    fn each_action_of_a_statement_is_judged() {
        assert_eq!(count("ALTER TABLE a ADD b numeric(4, 2) NOT NULL, ADD c int NOT NULL DEFAULT 0, DROP d;"), 2);
    }

    #[test]
    fn comments_and_quoted_text_are_not_statements() {
        assert_eq!(
            count("-- x; DROP TABLE a;\nSELECT '; DROP TABLE a;', $f$; DROP TABLE a; $f$ /* ; DROP TABLE a */;"),
            0
        );
    }
}
