//! Gives each changed file a type and a reason, from its symbols and the commit messages together.

mod by_path;
mod depth;
mod intent;
mod routes;
mod source;
mod symbols;
#[cfg(test)]
mod tests;
mod verdict;

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::Deserialize;
use tidegate_analysis::batches::FILES_PER_BATCH;
use tidegate_analysis::change::{Touching, full_name};
use tidegate_analysis::plan::{code, escaped, or_none};
use tidegate_sdk::repo::{self, ChangedFile, Commit};
use tidegate_sdk::report::{self, ClassifiedFile, SymbolChange};
use tidegate_sdk::{Outcome, Result, Step};

use intent::Purpose;
use source::Source;

struct Classifier;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Settings {
    /// The artifact to list the changes in.
    artifact: Option<String>,
}

impl Step for Classifier {
    type Settings = Settings;

    fn run(settings: Settings) -> Result<Outcome> {
        let files = repo::changed_files();
        let commits = repo::current_change().commits;
        let mut sources = Source::read_all(&files);
        routes::add(&mut sources);
        for source in &mut sources {
            if source.depth == depth::Depth::Code && source.not_analysed.is_none() {
                source.symbols.extend(tidegate_analysis::settings::changed(source.file));
            }
        }

        let mut classified = classify_sources(&sources, &files, &commits);
        classified.extend(files.iter().filter_map(by_path::classify));
        classified.sort_by(|a, b| a.path.cmp(&b.path));

        if let Some(name) = &settings.artifact {
            let entries: String = classified.iter().map(entry).collect();
            report::artifact(name, &format!("# Commit analysis\n\n{}", or_none(entries)));
        }
        for batch in classified.chunks(FILES_PER_BATCH) {
            report::classify(batch);
        }
        Ok(Outcome::Passed)
    }
}

/// Each file is judged by the commit with the strongest purpose among those that touched it.
fn classify_sources(sources: &[Source], files: &[ChangedFile], commits: &[Commit]) -> Vec<ClassifiedFile> {
    if commits.is_empty() {
        let purpose = Purpose::of(None, files, sources);
        return sources.iter().map(|source| verdict::of(source, &purpose)).collect();
    }
    let touching = Touching::new(commits);
    let mut purposes: HashMap<usize, Purpose> = HashMap::new();
    let mut classified = Vec::new();
    for source in sources {
        let own_commits = touching.commits(source.file);
        for &index in &own_commits {
            purposes.entry(index).or_insert_with(|| Purpose::of(Some(&commits[index]), files, sources));
        }
        let own_purposes = own_commits.iter().map(|index| &purposes[index]);
        if let Some(strongest) = own_purposes.max_by_key(|purpose| (purpose.rank(), purpose.breaking)) {
            classified.push(verdict::of(source, strongest));
        }
    }
    classified
}

/// A file's lines in the artifact.
fn entry(file: &ClassifiedFile) -> String {
    let mut text = format!("- **{}** {}: {}\n", file.change_type, code(&file.path), escaped(&file.reason));
    if let Some(why) = &file.not_analysed {
        text.push_str(&format!("  - not fully analysed: {}\n", escaped(why)));
    }
    for symbol in &file.symbols {
        let change = match symbol.change {
            SymbolChange::Added => "added",
            SymbolChange::Removed => "removed",
            SymbolChange::Renamed => "renamed",
            SymbolChange::Signature => "signature changed",
            SymbolChange::Body => "body changed",
        };
        text.push_str(&format!("  - {} {}: {change}\n", symbol.kind, code(&full_name(symbol))));
    }
    text
}

tidegate_sdk::export_step!(Classifier);
