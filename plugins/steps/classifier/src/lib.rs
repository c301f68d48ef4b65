//! Gives each changed file a type and a reason, from its symbols and the commit messages together.

mod by_path;
mod intent;
mod routes;
mod source;
mod surface;
mod symbols;
mod verdict;

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::Deserialize;
use tidegate_analysis::change::{Touching, full_name};
use tidegate_analysis::plan::{code, escaped, or_none};
use tidegate_sdk::report::{self, ClassifiedFile, SymbolChange};
use tidegate_sdk::{Outcome, Result, Step, repo};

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
        let (files, commits) = (repo::changed_files(), repo::current_change().commits);
        let mut sources = Source::read_all(&files);
        routes::add(&mut sources);
        surface::add(&mut sources);

        let touching = Touching::new(&commits);
        let mut purposes: HashMap<Option<usize>, Purpose> = HashMap::new();
        let mut classified: Vec<ClassifiedFile> = Vec::new();
        for source in &sources {
            let own: Vec<Option<usize>> = touching.commits(source.file).into_iter().map(Some).collect();
            let own = if own.is_empty() { vec![None] } else { own };
            for &at in &own {
                purposes.entry(at).or_insert_with(|| Purpose::of(at.map(|at| &commits[at]), &files, &sources));
            }
            let purpose = own.iter().map(|at| &purposes[at]).max_by_key(|purpose| purpose.strength());
            classified.extend(purpose.map(|purpose| verdict::of(source, purpose)));
        }
        classified.extend(files.iter().filter_map(by_path::classify));
        classified.sort_by(|a, b| a.path.cmp(&b.path));

        if let Some(name) = &settings.artifact {
            let entries: String = classified.iter().map(entry).collect();
            report::artifact(name, &format!("# Commit analysis\n\n{}", or_none(entries)));
        }
        report::classify(&classified);
        Ok(Outcome::Passed)
    }
}

fn entry(file: &ClassifiedFile) -> String {
    let mut text = format!("- **{}** {}: {}\n", file.change_type, code(&file.path), escaped(&file.reason));
    text.extend(file.not_analysed.iter().map(|why| format!("  - not fully analysed: {}\n", escaped(why))));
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
