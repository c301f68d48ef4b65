//! Finds PostgreSQL migrations that lose data, lock a table or break running code.

mod hazards;
mod statements;

use schemars::JsonSchema;
use serde::Deserialize;
use tidegate_sdk::repo::{self, ChangedFile, Tree};
use tidegate_sdk::report::{Finding, Priority};
use tidegate_sdk::{Outcome, Result, Step};

use hazards::Risk;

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

impl Step for Migrations {
    type Settings = Settings;

    fn run(settings: Settings) -> Result<Outcome> {
        let migrations = repo::files(Tree::Head, &settings.paths);
        for file in repo::changed_files() {
            if migrations.contains(&file.path) && !file.path.ends_with("down.sql") {
                check(&file)?;
            }
        }
        Ok(Outcome::Passed)
    }
}

fn check(file: &ChangedFile) -> Result<()> {
    let Some(sql) = repo::text(Tree::Head, &file.path) else {
        return Err(format!("{} is not text", file.path).into());
    };
    let statements = statements::split(&sql);
    // A table that the same migration creates has no rows, and no code uses it yet.
    let mut new_tables = Vec::new();
    for statement in &statements {
        let words = hazards::significant_words(statement);
        if let Some(table) = hazards::created_table(&words) {
            new_tables.push(table);
        }
        if !file.adds_line(statement.line) {
            continue;
        }
        for Risk { table, hazard } in hazards::risks(&words) {
            if new_tables.contains(&table) {
                continue;
            }
            let message = format!("This change to `{table}` {}.", hazard.harm);
            Finding::new("UNSAFE_MIGRATION", Priority::High, &file.path, message)
                .line(statement.line)
                .symbol(table)
                .key(format!("{}: {}", hazard.harm, words.join(" ")))
                .advice(hazard.advice)
                .report();
        }
    }
    Ok(())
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
