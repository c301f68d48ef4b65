//! `plugin`.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use clap::Subcommand;
use indicatif::ProgressBar;
use serde_json::Value;

use super::{repo, say};
use crate::cache::Cache;
use crate::files::put_file;
use crate::gates::plugin::add::{self, Installed};
use crate::gates::plugin::{self, Language, build, fetch, fixtures, template};
use crate::git::Repo;
use crate::host::Host;
use crate::model::error::{Context, Result};
use crate::model::manifest::Manifest;
use crate::pipeline::rules::Rules;
use crate::pipeline::{self, Component, component, toml_file};
use crate::util::paths;
use crate::util::text::printable;

#[derive(Subcommand)]
#[command(after_help = "Example:
  tidegate plugin new house-rules --lang python
  tidegate plugin build house-rules
  tidegate plugin test house-rules
  tidegate plugin add house-rules --pipeline check")]
pub enum Plugin {
    /// Start a step in a new folder
    New {
        name: PathBuf,
        #[arg(long, value_enum)]
        lang: Language,
    },
    /// Build a step's folder into FOLDER/step.wasm
    Build { folder: PathBuf },
    /// Run a built step on its fixtures
    Test { folder: PathBuf },
    /// Install a step in this repository, pinned to its digest
    Add {
        /// A step's folder, a .wasm file, an https:// URL or an oci:// reference
        source: String,
        /// Also add it to this pipeline
        #[arg(long, value_name = "NAME")]
        pipeline: Option<String>,
        /// Give it the grant that it asks for
        #[arg(long, requires = "pipeline")]
        grant: bool,
    },
    /// List this repository's steps
    List,
    /// Download the pinned remote steps that this machine lacks
    Fetch,
}

impl Plugin {
    pub fn execute(self) -> Result<u8> {
        match self {
            Self::New { name, lang } => {
                template::create(&name, lang)?;
                let name = paths::shell_word(&name.to_string_lossy());
                say([
                    format!("Created {name}, a checker for lines marked DO NOT MERGE. Next:"),
                    format!("  tidegate plugin build {name}"),
                ])
            }
            Self::Build { folder } => {
                let file = build::build(&folder)?;
                let (manifest, _) = describe(user_cache(), &of_file(&file)?)?;
                say([format!("Built {} {} as {}.", manifest.name, manifest.version, file.display())])
            }
            Self::Test { folder } => test(&folder),
            Self::Add { source, pipeline, grant } => install(&repo()?, &source, pipeline.as_deref(), grant),
            Self::List => list(&repo()?),
            Self::Fetch => fetch_missing(&repo()?),
        }
    }
}

/// A step's folder need not be in a repository.
fn user_cache() -> Cache {
    repo().map_or_else(|_| Cache::at(Cache::user_dir()), |repo| repo.cache.clone())
}

fn of_file(file: &Path) -> Result<Component> {
    Ok(Component::of_bytes(&file.to_string_lossy(), component::read(file)?))
}

/// Compiles it if that is not done yet, which for a large component takes a while.
fn describe(cache: Cache, component: &Component) -> Result<(Manifest, Arc<Host>)> {
    let spinner = ProgressBar::new_spinner();
    let (shown, name) = (spinner.clone(), component.name.clone());
    let host = Host::new(cache, move |compiling| {
        if compiling == name {
            eprintln!("Compiling {} for this machine; later runs skip this.", printable(compiling));
            shown.enable_steady_tick(Duration::from_millis(100));
        }
    })?;
    let manifest = host.describe(component);
    spinner.finish_and_clear();
    Ok((manifest?, Arc::new(host)))
}

fn test(folder: &Path) -> Result<u8> {
    let (built, cases) = (plugin::built_file(folder)?, fixtures::cases(folder)?);
    let (manifest, host) = describe(user_cache(), &of_file(&built)?)?;
    let mut failed = 0;
    for case in &cases {
        let differences = fixtures::run_case(case, &built, &manifest, &host)?;
        failed += usize::from(!differences.is_empty());
        let verdict = format!(
            "{} {}",
            if differences.is_empty() { "ok    " } else { "FAILED" },
            case.file_name().unwrap_or_default().display()
        );
        say([verdict]
            .into_iter()
            .chain(differences.iter().flat_map(|it| it.lines()).map(|line| format!("         {line}"))))?;
    }
    say([format!("{} passed, {failed} failed", cases.len() - failed)]).map(|_| u8::from(failed > 0))
}

fn install(repo: &Arc<Repo>, source: &str, pipeline: Option<&str>, give_grant: bool) -> Result<u8> {
    let (checkout, rules, local) = (repo.checkout()?, Rules::local(repo)?, Path::new(source));
    let bytes = match () {
        () if component::is_remote(source) => fetch::download(source, None)?,
        () if local.is_dir() => component::read(&plugin::built_file(local)?)?,
        () => component::read(local)?,
    };
    let component = Component::of_bytes(source, bytes.clone());
    let (manifest, _) = describe(repo.cache.clone(), &component)?;
    plugin::check_name(&manifest.name)?;
    let (wanted, stem) = (add::wanted_grant(&manifest)?, format!("{}/{}", add::FOLDER, manifest.name));
    let installed = Installed {
        uses: if component::is_remote(source) { source.into() } else { format!("{stem}.wasm") },
        sha256: component.sha256,
    };

    // Worked out before anything is written, so that a pipeline that cannot be edited leaves no half-installed step.
    let edit = pipeline.map(|name| {
        let path = format!("{}/{name}.toml", pipeline::FOLDER);
        let old = rules.bytes(&path, toml_file::MAX_BYTES)?.map(String::from_utf8).transpose()?;
        let current = pipeline::names(&rules)?.iter().any(|known| known == name).then(|| pipeline::load(&rules, name));
        // It may fail to load only because this very step is missing or out of date.
        let is_update = old.as_ref().is_some_and(|text| text.contains(&format!("\"{}\"", manifest.name)));
        let current = current.filter(|loaded| loaded.is_ok() || !is_update).transpose()?;
        let grant = wanted.as_ref().filter(|_| give_grant).map(|it| it.0.clone());
        let text = add::into_pipeline(old.as_deref(), name, current.as_ref(), &manifest, &installed, grant);
        Result::<_>::Ok((text.with_context(|| format!("cannot edit {path}"))?, path))
    });
    let edit = edit.transpose()?;
    if component::is_remote(source) { fetch::keep(&bytes) } else { put_file(checkout, &installed.uses, Some(&bytes)) }?;
    put_file(checkout, &format!("{stem}.toml"), Some(installed.to_toml().as_bytes()))?;

    let mut lines = summary(&manifest, &installed.uses, &installed.sha256)?;
    match edit {
        Some((text, path)) => {
            lines.push(put_file(checkout, &path, Some(text.as_bytes())).map(|()| format!("Added to {path}."))?)
        }
        None => lines.push("Installed. To run it, add it again with `--pipeline check`.".into()),
    }
    lines.extend(
        (wanted.is_some() && !give_grant)
            .then(|| "It has not been given that grant. If you trust it, add it again with `--grant`.".into()),
    );
    say(lines)
}

fn summary(manifest: &Manifest, source: &str, sha256: &str) -> Result<Vec<String>> {
    let grants = add::wanted_grant(manifest)?.map(|(_, grant)| format!("asks to {}", grant.summary().join(", ")));
    let schema: Value = serde_json::from_str(&manifest.settings_schema).unwrap_or_default();
    let setting = |(name, about): (&String, &Value)| {
        format!("{name}{}", about["description"].as_str().map(|it| format!(": {it}")).unwrap_or_default())
    };
    let mut settings: Vec<String> = schema["properties"].as_object().into_iter().flatten().map(setting).collect();
    settings.extend(settings.is_empty().then(|| "none".into()));
    let facts = [
        ("source", source.to_string()),
        ("sha256", sha256.into()),
        ("grants", grants.unwrap_or_else(|| "none".into())),
    ];
    let facts = facts.into_iter().chain(settings.into_iter().map(|setting| ("settings", setting)));
    let title = format!("{} {}  {}", manifest.name, manifest.version, manifest.description);
    Ok([title].into_iter().chain(facts.map(|(label, value)| format!("  {label:8}  {value}"))).collect())
}

fn list(repo: &Arc<Repo>) -> Result<u8> {
    let (rules, mut lines) = (Rules::local(repo)?, Vec::new());
    let mut sources = Installed::all(&rules)?;
    sources.dedup_by(|a, b| a.0 == b.0 && !component::is_remote(&a.0));
    for (uses, pin) in sources {
        let described = Component::find(&rules, &uses, pin.as_deref())
            .and_then(|it| summary(&describe(repo.cache.clone(), &it)?.0, &uses, &it.sha256));
        lines.extend(described.unwrap_or_else(|error| format!("{uses}: {error}").lines().map(String::from).collect()));
    }
    lines.extend(
        lines
            .is_empty()
            .then(|| "This repository has no steps of its own. Start one with `tidegate plugin new`.".into()),
    );
    say(lines)
}

fn fetch_missing(repo: &Arc<Repo>) -> Result<u8> {
    let rules = Rules::local(repo)?;
    for (uses, pin) in Installed::all(&rules)?.into_iter().filter(|it| component::is_remote(&it.0)) {
        let pin = pin.with_context(|| format!("{uses} has no `sha256`, so it is not fetched"))?;
        if Component::find(&rules, &uses, Some(&pin)).and_then(|it| it.bytes().map(drop)).is_err() {
            fetch::keep(&fetch::download(&uses, Some(&pin))?)?;
        }
        describe(repo.cache.clone(), &Component::find(&rules, &uses, Some(&pin))?)?;
    }
    say(["Every pinned step is on this machine.".into()])
}
