//! Finding a pipeline's files: the one that is named, and each that it extends.

use std::sync::Arc;

use toml::Spanned;

use super::built_in;
use super::file::PipelineFile;
use super::rules::Rules;
use super::toml_file::{self, TomlFile, choice_hint};
use crate::files::read_limited;
use crate::model::error::{Context, Result, failure};

pub const FOLDER: &str = ".tidegate/pipelines";

/// One of the files that make up a pipeline.
pub struct Layer {
    pub file: Arc<TomlFile>,
    pub content: PipelineFile,
    pub built_in: bool,
}

impl Layer {
    fn parse(file: TomlFile, built_in: bool) -> Result<Self> {
        Ok(Self { content: file.parse()?, file: Arc::new(file), built_in })
    }
}

/// The named file first, then each that it extends. `name` is a pipeline's name, or the path of its file.
pub fn find(rules: &Rules, name: &str) -> Result<Vec<Layer>> {
    let mut layers = vec![top_layer(rules, name)?];
    while let Some(last) = layers.last()
        && let Some(parent) = &last.content.extends
    {
        let parent_name = parent.get_ref();
        if let Some(next) = by_name(rules, parent_name, &layers)? {
            layers.push(next);
        } else if names(rules)?.contains(parent_name) {
            let message = format!("extending `{parent_name}` makes a cycle");
            return Err(last.file.error_at(parent.span(), &message, "take out one `extends`"));
        } else {
            let message = format!("no pipeline is named `{parent_name}`");
            return Err(last.file.error_at(parent.span(), &message, &name_hint(rules, parent_name)?));
        }
    }
    Ok(layers)
}

/// The built-in pipelines' names and the repository's.
pub fn names(rules: &Rules) -> Result<Vec<String>> {
    let mut names: Vec<String> = built_in::PIPELINES.iter().map(|(name, _)| name.to_string()).collect();
    for file_name in rules.names_in(FOLDER)? {
        if let Some(name) = file_name.strip_suffix(".toml") {
            names.push(name.into());
        }
    }
    names.sort();
    names.dedup();
    Ok(names)
}

/// What the repository's pipelines use that is no built-in, each with its pin.
pub fn components_named(rules: &Rules) -> Result<Vec<(String, Option<String>)>> {
    let mut components = Vec::new();
    for name in names(rules)? {
        let Some(layer) = by_name(rules, &name, &[])? else { continue };
        for step in layer.content.steps {
            if let Some(uses) = step.uses
                && built_in::step(uses.get_ref()).is_none()
            {
                components.push((uses.into_inner(), step.sha256.map(Spanned::into_inner)));
            }
        }
    }
    Ok(components)
}

fn top_layer(rules: &Rules, name: &str) -> Result<Layer> {
    if name.contains('/') || name.ends_with(".toml") {
        let bytes = read_limited(name.as_ref(), toml_file::MAX_BYTES).with_context(|| format!("cannot read {name}"))?;
        return Layer::parse(TomlFile::new(name, &bytes)?, false);
    }
    match by_name(rules, name, &[])? {
        Some(layer) => Ok(layer),
        None => Err(failure!("no pipeline is named `{name}`").hint(name_hint(rules, name)?)),
    }
}

/// The repository's pipeline of that name, else the built-in one. Those in use are left out, so that a file can extend
/// the built-in of its own name.
fn by_name(rules: &Rules, name: &str, in_use: &[Layer]) -> Result<Option<Layer>> {
    let is_unused = |file: &TomlFile| in_use.iter().all(|layer| layer.file.name != file.name);
    if let Some(file) = rules.toml(&format!("{FOLDER}/{name}.toml"))?
        && is_unused(&file)
    {
        return Ok(Some(Layer::parse(file, false)?));
    }
    let Some(text) = built_in::pipeline(name) else { return Ok(None) };
    let file = TomlFile { name: format!("built-in {name}.toml"), text: text.into() };
    if !is_unused(&file) {
        return Ok(None);
    }
    Ok(Some(Layer::parse(file, true)?))
}

fn name_hint(rules: &Rules, typed: &str) -> Result<String> {
    Ok(choice_hint(typed, names(rules)?.iter().map(String::as_str)))
}
