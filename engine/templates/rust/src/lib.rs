//! Finds new lines that are marked as not to be merged.

use schemars::JsonSchema;
use serde::Deserialize;
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::report::{Finding, Priority};
use tidegate_sdk::{Outcome, Result, Step};

struct Markers;

#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    /// The texts that mark a line.
    markers: Vec<String>,
}

impl Default for Settings {
    fn default() -> Self {
        // In two parts, so that this line is not itself marked.
        Self { markers: vec![["DO NOT", "MERGE"].join(" ")] }
    }
}

impl Step for Markers {
    type Settings = Settings;

    fn run(settings: Settings) -> Result<Outcome> {
        for file in repo::changed_files().iter().filter(|file| !file.path.contains("fixtures/")) {
            let text = repo::text(Tree::Head, &file.path).unwrap_or_default();
            for (line, number) in text.lines().zip(1..).filter(|(_, number)| file.adds_line(*number)) {
                if let Some(marker) = settings.markers.iter().find(|marker| line.contains(*marker)) {
                    Finding::new("DO_NOT_MERGE", Priority::High, &file.path, format!("This line is marked {marker}."))
                        .line(number)
                        .key(line.trim())
                        .advice("Finish the line, or take it out.")
                        .report();
                }
            }
        }
        Ok(Outcome::Passed)
    }
}

tidegate_sdk::export_step!(Markers);

#[cfg(test)]
mod tests {
    use tidegate_sdk::testing::Change;

    use super::*;

    #[test]
    fn only_a_new_line_is_reported() {
        let change = Change::default().before("a.txt", "HACK one\n").after("a.txt", "HACK one\nHACK two\n");
        let findings = change.run::<Markers>(Settings { markers: vec!["HACK".into()] }).findings;
        assert_eq!(findings.iter().map(|finding| finding.line).collect::<Vec<_>>(), [Some(2)]);
    }
}
