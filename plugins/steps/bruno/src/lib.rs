//! Finds routes that a Bruno collection has no request for, and can write and run those requests.

mod collection;
mod compose;
mod format;
mod gaps;
mod handler;
mod request;
mod send;

use schemars::JsonSchema;
use serde::Deserialize;
use tidegate_analysis::change::Change;
use tidegate_analysis::plan;
use tidegate_sdk::report::{self, State};
use tidegate_sdk::{Outcome, Result, Step, workspace};

use collection::Collection;
use request::RequestFile;
use send::Sent;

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
        let roots = Collection::roots();
        if roots.is_empty() {
            write_artifact(&settings, "Skipped: the repository has no Bruno collection.\n");
            return Ok(Outcome::Skipped("no Bruno collection".into()));
        }
        let change = Change::load()?;
        // Most changes touch no route, and so need not pay for reading the requests.
        let mut collections = Vec::new();
        if change.routes().next().is_some() {
            collections = roots.iter().map(|root| Collection::read(root)).collect();
        }

        let mut entries = Vec::new();
        let mut delivered = Vec::new();
        for gap in gaps::find(&change, &mut collections) {
            let id = gap.finding.report();
            entries.push(plan::entry(&id, &gap.finding));
            let Some(remedy) = gap.remedy else { continue };
            if !settings.write || report::state_of(&id) != Some(State::Open) {
                continue;
            }
            let written = write_and_send(&collections[remedy.collection], &remedy.files)?;
            report::settle(&id, written.state, &written.notes);
            for note in &written.notes {
                entries.push(format!("- Result: {}\n", plan::escaped(note)));
            }
            if written.state == State::Fixed {
                delivered.extend(remedy.files.into_iter().map(|file| file.request.path));
            }
        }
        if !delivered.is_empty() {
            workspace::deliver(&delivered, "test: bring the API collection up to date");
        }
        write_artifact(&settings, &plan::or_none(entries.join("\n")));
        Ok(Outcome::Passed)
    }
}

/// What came of writing one gap's requests.
struct Written {
    /// Fixed, unless a request was sent and failed.
    state: State,
    notes: Vec<String>,
}

fn write_and_send(collection: &Collection, files: &[RequestFile]) -> Result<Written> {
    let mut written = Written { state: State::Fixed, notes: Vec::new() };
    for file in files {
        workspace::write_text(&file.request.path, &file.text);
        written.notes.push(format!("Wrote {}.", file.request.path));
    }
    for file in files {
        match send::send(collection, &file.request)? {
            Sent::No(note) | Sent::Passed(note) => written.notes.push(note),
            Sent::Failed(note) => {
                written.state = State::Deferred;
                written.notes.push(note);
            }
        }
    }
    Ok(written)
}

fn write_artifact(settings: &Settings, text: &str) {
    if let Some(name) = &settings.artifact {
        report::artifact(name, &format!("# API collection\n\n{text}"));
    }
}

tidegate_sdk::export_step!(Bruno);
