//! `plugin add`: installing a step in a repository, pinned to its digest.

use std::path::Path;
use std::sync::Arc;

use super::describe::{describe, summary, wanted_grant};
use super::installed::{FOLDER, Installed};
use super::pipeline_edit::{self, NewStep};
use super::{built_file, check_name, download};
use crate::files::put_file;
use crate::git::Repo;
use crate::model::error::{Context, Result};
use crate::pipeline::rules::Rules;
use crate::pipeline::{self, Component, component, toml_file};

struct EditedPipeline {
    path: String,
    text: String,
}

/// `source` is a step's folder, a file or an address. Gives what to tell the user.
pub fn add(repo: &Arc<Repo>, source: &str, pipeline: Option<&str>, give_grant: bool) -> Result<Vec<String>> {
    let checkout = repo.checkout()?;
    let rules = Rules::local(repo)?;
    let bytes = read_source(source)?;
    let component = Component::of_bytes(source, bytes.clone());
    let manifest = describe(repo.cache.clone(), &component)?.manifest;
    check_name(&manifest.name)?;
    let wanted = wanted_grant(&manifest)?;
    let is_remote = component::is_remote(source);
    let stem = format!("{FOLDER}/{}", manifest.name);
    let uses = if is_remote { source.into() } else { format!("{stem}.wasm") };
    let installed = Installed { uses, sha256: component.sha256 };

    // Worked out before anything is written, so that a pipeline that cannot be edited leaves no half-installed step.
    let mut edited = None;
    if let Some(name) = pipeline {
        let grant = match &wanted {
            Some(wanted) if give_grant => Some(wanted.written.clone()),
            _ => None,
        };
        edited = Some(edit_pipeline(&rules, name, NewStep { manifest: &manifest, installed: &installed, grant })?);
    }
    if is_remote {
        download::keep(&bytes)?;
    } else {
        put_file(checkout, &installed.uses, Some(&bytes))?;
    }
    put_file(checkout, &format!("{stem}.toml"), Some(installed.to_toml().as_bytes()))?;

    let mut lines = summary(&manifest, &installed.uses, &installed.sha256)?;
    if let Some(EditedPipeline { path, text }) = edited {
        put_file(checkout, &path, Some(text.as_bytes()))?;
        lines.push(format!("Added to {path}."));
    } else {
        lines.push("Installed. To run it, add it again with `--pipeline check`.".into());
    }
    if wanted.is_some() && !give_grant {
        lines.push("It has not been given that grant. If you trust it, add it again with `--grant`.".into());
    }
    Ok(lines)
}

fn read_source(source: &str) -> Result<Vec<u8>> {
    if component::is_remote(source) {
        return download::download(source, None);
    }
    let path = Path::new(source);
    if path.is_dir() { component::read(&built_file(path)?) } else { component::read(path) }
}

fn edit_pipeline(rules: &Rules, name: &str, step: NewStep) -> Result<EditedPipeline> {
    let path = format!("{}/{name}.toml", pipeline::FOLDER);
    let old_text = match rules.bytes(&path, toml_file::MAX_BYTES)? {
        Some(bytes) => Some(String::from_utf8(bytes)?),
        None => None,
    };
    let mut current = None;
    if pipeline::names(rules)?.iter().any(|known| known == name) {
        let has_the_step = old_text.as_ref().is_some_and(|text| text.contains(&format!("\"{}\"", step.manifest.name)));
        match pipeline::load(rules, name) {
            Ok(loaded) => current = Some(loaded),
            // It may fail to load only because this very step is missing or out of date.
            Err(_) if has_the_step => {}
            Err(error) => return Err(error),
        }
    }
    let text = pipeline_edit::with_step(old_text.as_deref(), name, current.as_ref(), step)
        .with_context(|| format!("cannot edit {path}"))?;
    Ok(EditedPipeline { path, text })
}
