//! Finds routes that a Bruno collection has no request for, and can write and run those requests.

mod bru;
mod collection;
mod compose;
mod gaps;
mod request;
mod send;
mod yaml;

use schemars::JsonSchema;
use serde::Deserialize;
use tidegate_analysis::change::Change;
use tidegate_analysis::plan;
use tidegate_sdk::report::{self, State};
use tidegate_sdk::{Outcome, Result, Step, workspace};

use collection::Collection;

struct Bruno;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Settings {
    /// Write the missing requests, and run them if `servers.api` is set. Needs a grant.
    #[serde(default)]
    write: bool,
    /// The artifact to list the results in.
    artifact: Option<String>,
}

impl Step for Bruno {
    type Settings = Settings;

    fn run(settings: Settings) -> Result<Outcome> {
        let record = |text: String| {
            settings.artifact.iter().for_each(|name| report::artifact(name, &format!("# API collection\n\n{text}")))
        };
        let roots = Collection::roots();
        if roots.is_empty() {
            record("Skipped: the repository has no Bruno collection.\n".into());
            return Ok(Outcome::Skipped("no Bruno collection".into()));
        }
        let change = Change::load()?;
        let mut collections: Vec<Collection> =
            roots.iter().filter(|_| change.routes().next().is_some()).map(|root| Collection::read(root)).collect();
        let (mut entries, mut delivered) = (Vec::new(), Vec::new());
        for gap in gaps::find(&change, &mut collections) {
            let id = gap.finding.report();
            entries.push(plan::entry(&id, &gap.finding));
            let Some(remedy) = gap.remedy.filter(|_| settings.write && report::state_of(&id) == Some(State::Open))
            else {
                continue;
            };
            remedy.files.iter().for_each(|(request, text)| workspace::write_text(&request.path, text));
            let mut notes: Vec<String> =
                remedy.files.iter().map(|(request, _)| format!("Wrote {}.", request.path)).collect();
            let mut works = true;
            for (request, _) in &remedy.files {
                let sent = send::try_out(&collections[remedy.collection], request)?;
                works &= sent.is_ok();
                notes.push(sent.unwrap_or_else(|why| why));
            }
            report::settle(&id, if works { State::Fixed } else { State::Deferred }, &notes);
            entries.extend(notes.iter().map(|note| format!("- Result: {}\n", plan::escaped(note))));
            delivered.extend(remedy.files.into_iter().filter(|_| works).map(|(request, _)| request.path));
        }
        if !delivered.is_empty() {
            workspace::deliver(&delivered, "test: bring the API collection up to date");
        }
        record(plan::or_none(entries.join("\n")));
        Ok(Outcome::Passed)
    }
}

tidegate_sdk::export_step!(Bruno);
