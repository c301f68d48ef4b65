//! Recording an installed step, and putting it into a pipeline without disturbing the rest of the file.

use serde::Deserialize;
use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table, value};

use crate::model::error::{Context, Result};
use crate::model::manifest::Manifest;
use crate::pipeline::grant::Grant;
use crate::pipeline::rules::Rules;
use crate::pipeline::{self, Pipeline};
use crate::util::text;

/// Holds `NAME.toml` for each installed step, and `NAME.wasm` for each that is not remote.
pub const FOLDER: &str = ".tidegate/plugins";
/// The built-in that says what changed, which most steps want to come after.
const CLASSIFIER: &str = "classifier";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Installed {
    pub uses: String,
    pub sha256: String,
}

impl Installed {
    pub fn to_toml(&self) -> String {
        format!("uses = {}\nsha256 = \"{}\"\n", toml::Value::from(self.uses.as_str()), self.sha256)
    }

    /// Those that `plugin add` recorded, and those that pipelines use.
    pub fn all(rules: &Rules) -> Result<Vec<(String, Option<String>)>> {
        let mut found = Vec::new();
        for name in rules.names_in(FOLDER)?.iter().filter(|name| name.ends_with(".toml")) {
            let record: Option<Self> = rules.toml(&format!("{FOLDER}/{name}"))?.map(|file| file.parse()).transpose()?;
            found.extend(record.map(|record| (record.uses, Some(record.sha256))));
        }
        found.extend(pipeline::components_named(rules)?);
        found.sort();
        found.dedup();
        Ok(found)
    }
}

pub fn wanted_grant(manifest: &Manifest) -> Result<Option<(InlineTable, Grant)>> {
    if manifest.grant.trim().is_empty() {
        return Ok(None);
    }
    let table = manifest.grant.parse::<toml_edit::Value>().ok().and_then(|value| value.as_inline_table().cloned());
    let grant = manifest.grant.parse::<toml::Value>().ok().and_then(|value| value.try_into().ok());
    table.zip(grant).map(Some).with_context(|| format!("the grant that it asks for is not valid: {}", manifest.grant))
}

/// The pipeline file's new text. `current` is the pipeline as it loads now, if it does.
pub fn into_pipeline(
    old: Option<&str>,
    name: &str,
    current: Option<&Pipeline>,
    manifest: &Manifest,
    step: &Installed,
    grant: Option<InlineTable>,
) -> Result<String> {
    let mut document: DocumentMut = text::normalise(old.unwrap_or_default()).parse()?;
    if old.is_none() && current.is_some() {
        document["extends"] = value(name);
    }
    // What stood at the end of the file would otherwise move below the new step.
    let trailing = document.trailing().as_str().unwrap_or_default().to_string();
    let is_blank = document.to_string().trim().is_empty();
    let steps = document.entry("step").or_insert(Item::ArrayOfTables(ArrayOfTables::new()));
    let steps = steps.as_array_of_tables_mut().context("its steps are not written as [[step]] tables")?;
    let existing = steps.iter().position(|table| table.get("id").and_then(Item::as_str) == Some(&manifest.name));
    if existing.is_none() {
        let mut table = Table::new();
        table.decor_mut().set_prefix(format!("{trailing}{}", if is_blank { "" } else { "\n" }));
        table["id"] = value(&manifest.name);
        steps.push(table);
    }
    let table = steps.get_mut(existing.unwrap_or(steps.len() - 1)).context("the step is gone")?;
    table.remove("run");
    for (key, text) in [("uses", &step.uses), ("sha256", &step.sha256)] {
        let decor = table.get(key).and_then(Item::as_value).map(|old| old.decor().clone());
        table[key] = value(text);
        table[key].as_value_mut().into_iter().zip(decor).for_each(|(new, decor)| *new.decor_mut() = decor);
    }
    // A step that takes a built-in's id takes its place too.
    if let Some(pipeline) = current.filter(|pipeline| pipeline.step(&manifest.name).is_err()) {
        let using = |names: &[&str]| -> Array {
            pipeline
                .steps
                .iter()
                .filter(|it| names.contains(&it.component.name.as_str()))
                .map(|it| it.id.as_str())
                .collect()
        };
        let before: Vec<&str> = manifest.runs_before.iter().map(String::as_str).collect();
        for (key, ids) in
            [("needs", using(&[CLASSIFIER])), ("before", using(&before))].into_iter().filter(|it| !it.1.is_empty())
        {
            table[key] = value(ids);
        }
    }
    if let Some(grant) = grant {
        table["grant"] = value(grant);
    }
    if existing.is_none() {
        document.set_trailing("");
    }
    Ok(text::styled_like(old.unwrap_or_default(), &document.to_string()))
}
