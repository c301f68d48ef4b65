//! Finding a pipeline's files, and laying each over the one that it extends.

use std::path::Path;
use std::sync::Arc;

use toml::Spanned;

use super::file::{Include, On, PipelineFile, Reuse, StepTable};
use super::grant::Grant;
use super::{Pipeline, Place, order, resolve};
use crate::files::read_limited;
use crate::model::error::{Context, Result, bail, failure};
use crate::pipeline::built_in;
use crate::pipeline::rules::Rules;
use crate::pipeline::toml_file::{self, TomlFile, choice_hint};

pub const FOLDER: &str = ".tidegate/pipelines";

pub type Placed<T> = (T, Place);

/// A step with the keys that all files gave it.
pub struct MergedStep {
    pub id: Placed<String>,
    pub title: Option<String>,
    pub uses: Option<Placed<String>>,
    pub sha256: Option<Placed<String>>,
    pub run: Option<Placed<String>>,
    pub needs: Vec<Placed<String>>,
    pub with: Vec<(Placed<String>, toml::Value)>,
    pub grant: Option<Placed<Grant>>,
    pub timeout: Option<std::time::Duration>,
    pub always: bool,
    pub skip: Option<String>,
    pub before: Vec<Placed<String>>,
    pub fix: Option<Placed<Vec<String>>>,
    pub fix_rounds: u32,
    pub advisory: bool,
    pub part_of: Option<Placed<String>>,
    pub redo: Option<u32>,
    pub reuse: Option<Reuse>,
    pub last_fix: bool,
    /// No file of the user's has a say in it.
    pub built_in: bool,
}

struct Layer {
    file: Arc<TomlFile>,
    content: PipelineFile,
    built_in: bool,
}

/// `name` is a pipeline's name, or the path of its file.
pub fn load(rules: &Rules, name: &str) -> Result<Pipeline> {
    let layers = layers(rules, name)?;
    let top = layers[0].file.name.clone();
    let mut pipeline = Pipeline {
        name: Path::new(name).file_name().unwrap_or_default().to_string_lossy().trim_end_matches(".toml").into(),
        description: String::new(),
        on: Default::default(),
        parks: false,
        guardrails: None,
        deliver: Default::default(),
        steps: Vec::new(),
    };
    let mut steps = Vec::new();
    for Layer { file, content, built_in } in layers.into_iter().rev() {
        pipeline.description = content.description.unwrap_or(pipeline.description);
        pipeline.on = content.on.unwrap_or(pipeline.on);
        pipeline.parks = content.park.unwrap_or(pipeline.parks);
        pipeline.guardrails = content.guardrails.or(pipeline.guardrails);
        pipeline.deliver = content.deliver.unwrap_or(pipeline.deliver);
        merge_steps(&mut steps, content.steps, &file, built_in)?;
        content.include.iter().try_for_each(|include| take_in(rules, include, &mut steps))?;
    }
    if steps.is_empty() {
        return Err(failure!("{top} has no steps, so it would check nothing")
            .hint("add a [[step]] with an `id`, and `run` or `uses`"));
    }
    let is_on_branch = pipeline.on == On::Branch;
    if !is_on_branch && let Some(step) = steps.iter().find(|step| step.needs_a_branch()) {
        let message = format!("step `{}` has a key that works only on a run's own branch", step.id.0);
        return Err(step
            .id
            .1
            .error(&message, "`redo`, `reuse`, `last_fix` and `grant.branch` are for `task` and `push`"));
    } else if !is_on_branch && pipeline.parks {
        bail!("{top} has `park`, which works only on a run's own branch");
    }
    for step in order::by_needs(steps)? {
        pipeline.steps.push(Arc::new(resolve::step(rules, step)?));
    }
    Ok(pipeline)
}

fn take_in(rules: &Rules, include: &Include, steps: &mut Vec<MergedStep>) -> Result<()> {
    let rename = |id: &mut Spanned<String>| include.ids.get(id.get_ref()).map(|here| id.get_mut().clone_from(here));
    for mut layer in layers(rules, &include.pipeline)?.into_iter().rev().filter(|layer| !layer.built_in) {
        for table in &mut layer.content.steps {
            table.needs.iter_mut().chain(&mut table.before).flatten().for_each(|id| _ = rename(id));
            if rename(&mut table.id).is_none() {
                let is_new = steps.iter().all(|step| step.id.0 != *table.id.get_ref());
                let owner = include.part_of.clone().filter(|_| is_new);
                table.part_of = owner.map(|id| Spanned::new(table.id.span(), id)).or(table.part_of.take());
                table
                    .before
                    .get_or_insert_default()
                    .extend(include.before.iter().map(|id| Spanned::new(table.id.span(), id.clone())));
            }
        }
        merge_steps(steps, layer.content.steps, &layer.file, false)?;
    }
    Ok(())
}

/// What the repository's pipelines use that is no built-in, each with its pin.
pub fn components_named(rules: &Rules) -> Result<Vec<(String, Option<String>)>> {
    let mut found = Vec::new();
    for name in names(rules)? {
        let steps = named(rules, &name, &[])?.into_iter().flat_map(|layer| layer.content.steps);
        found.extend(steps.filter_map(|step| Some((step.uses?.into_inner(), step.sha256.map(Spanned::into_inner)))));
    }
    found.retain(|(uses, _)| built_in::step(uses).is_none());
    Ok(found)
}

/// The built-in pipelines' names and the repository's.
pub fn names(rules: &Rules) -> Result<Vec<String>> {
    let own = rules.names_in(FOLDER)?.into_iter().filter_map(|name| Some(name.strip_suffix(".toml")?.to_string()));
    let mut names: Vec<String> = built_in::PIPELINES.iter().map(|it| it.0.into()).chain(own).collect();
    names.sort();
    names.dedup();
    Ok(names)
}

/// The named file first, then each that it extends.
fn layers(rules: &Rules, name: &str) -> Result<Vec<Layer>> {
    let unknown = |name: &str| Result::<_>::Ok(choice_hint(name, names(rules)?.iter().map(String::as_str)));
    let first = if name.contains('/') || name.ends_with(".toml") {
        let bytes = read_limited(name.as_ref(), toml_file::MAX_BYTES).with_context(|| format!("cannot read {name}"))?;
        Some(layer(TomlFile::new(name, &bytes)?, false)?)
    } else {
        named(rules, name, &[])?
    };
    let Some(first) = first else { return Err(failure!("no pipeline is named `{name}`").hint(unknown(name)?)) };
    let mut layers = vec![first];
    while let Some((last, parent)) = layers.last().and_then(|last| Some((last, last.content.extends.as_ref()?))) {
        let parent_name = parent.get_ref();
        let Some(next) = named(rules, parent_name, &layers)? else {
            let (message, hint) = match names(rules)?.contains(parent_name) {
                true => (format!("extending `{parent_name}` makes a cycle"), "take out one `extends`".into()),
                false => (format!("no pipeline is named `{parent_name}`"), unknown(parent_name)?),
            };
            return Err(last.file.error_at(parent.span(), &message, &hint));
        };
        layers.push(next);
    }
    Ok(layers)
}

/// The repository's pipeline of that name, else the built-in one, leaving out those already in use.
fn named(rules: &Rules, name: &str, in_use: &[Layer]) -> Result<Option<Layer>> {
    let unused = |file: &TomlFile| in_use.iter().all(|layer| layer.file.name != file.name);
    if let Some(file) = rules.toml(&format!("{FOLDER}/{name}.toml"))?.filter(unused) {
        return layer(file, false).map(Some);
    }
    let file =
        built_in::pipeline(name).map(|text| TomlFile { name: format!("built-in {name}.toml"), text: text.into() });
    file.filter(unused).map(|file| layer(file, true)).transpose()
}

fn layer(file: TomlFile, built_in: bool) -> Result<Layer> {
    Ok(Layer { content: file.parse()?, file: Arc::new(file), built_in })
}

fn merge_steps(
    steps: &mut Vec<MergedStep>,
    tables: Vec<StepTable>,
    file: &Arc<TomlFile>,
    built_in: bool,
) -> Result<()> {
    for table in tables {
        let id = placed(table.id, file);
        let at = match steps.iter().position(|step| step.id.0 == id.0) {
            Some(at) if Arc::ptr_eq(&steps[at].id.1.file, file) => {
                return Err(id.1.error(&format!("two steps have the id `{}`", id.0), "give each its own id"));
            }
            Some(at) => at,
            None => {
                steps.push(MergedStep::blank(id.clone()));
                steps.len() - 1
            }
        };
        let step = &mut steps[at];
        // What was set or granted for one component does not pass to another.
        let is_the_same = table.uses.as_ref().map(Spanned::get_ref) == step.uses.as_ref().map(|uses| &uses.0);
        if table.run.is_some() || !is_the_same && table.uses.is_some() {
            (step.uses, step.run) = (table.uses.map(|it| placed(it, file)), table.run.map(|it| placed(it, file)));
            (step.sha256, step.grant, step.with, step.fix_rounds) = (None, None, Vec::new(), 0);
        }
        for (key, value) in table.with.map(Spanned::into_inner).unwrap_or_default() {
            step.with.retain(|(earlier, _)| earlier.0 != *key.get_ref());
            step.with.push((placed(key, file), value));
        }
        if let Some(needs) = table.needs {
            step.needs = needs.into_iter().map(|need| placed(need, file)).collect();
        }
        step.before.extend(table.before.into_iter().flatten().map(|id| placed(id, file)));
        step.fix = table.fix.map(|it| placed(it, file)).or(step.fix.take());
        (step.id, step.built_in) = (id, built_in);
        step.title = table.title.or(step.title.take());
        step.sha256 = table.sha256.map(|it| placed(it, file)).or(step.sha256.take());
        step.grant = table.grant.map(|it| placed(it, file)).or(step.grant.take());
        step.timeout = table.timeout.or(step.timeout);
        step.always = table.always.unwrap_or(step.always);
        step.skip = table.skip.or(step.skip.take());
        step.fix_rounds = table.fix_rounds.unwrap_or(step.fix_rounds);
        step.advisory = table.advisory.unwrap_or(step.advisory);
        step.part_of = table.part_of.map(|it| placed(it, file)).or(step.part_of.take());
        step.redo = table.redo.or(step.redo);
        step.reuse = table.reuse.or(step.reuse);
        step.last_fix = table.last_fix.unwrap_or(step.last_fix);
    }
    Ok(())
}

fn placed<T>(value: Spanned<T>, file: &Arc<TomlFile>) -> Placed<T> {
    let place = Place { file: file.clone(), span: value.span() };
    (value.into_inner(), place)
}

impl MergedStep {
    fn needs_a_branch(&self) -> bool {
        let has_grant = self.grant.as_ref().is_some_and(|grant| !grant.0.branch.is_empty());
        has_grant || self.redo.is_some() || self.reuse.is_some() || self.last_fix
    }

    fn blank(id: Placed<String>) -> Self {
        Self {
            id,
            title: None,
            uses: None,
            sha256: None,
            run: None,
            needs: Vec::new(),
            with: Vec::new(),
            grant: None,
            timeout: None,
            always: false,
            skip: None,
            before: Vec::new(),
            fix: None,
            fix_rounds: 0,
            advisory: false,
            part_of: None,
            redo: None,
            reuse: None,
            last_fix: false,
            built_in: true,
        }
    }
}
