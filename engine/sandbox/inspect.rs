//! Whether a component is a step, and whether its settings suit it, before it runs.

use anyhow::{Context, Result, anyhow, bail};
use boon::{ErrorKind, InstanceToken, ValidationError};
use serde_json::Value;
use wasmtime::component::{Component, Linker};

use super::{Guest, Sandbox};
use crate::cache::Cache;
use crate::pipeline::{Step, Written, component};
use crate::toml_file::choice_hint;
use crate::wit::StepPre;

const PACKAGE: &str = "tidegate:step/";
/// Versions that start like this are compatible.
const VERSION: &str = "0.1.";

pub(super) fn link(linker: &Linker<Guest>, component: &Component, name: &str) -> Result<StepPre<Guest>> {
    let shape = component.component_type();
    for (import, _) in shape.imports(linker.engine()) {
        let version = import.strip_prefix(PACKAGE).and_then(|rest| rest.split_once('@')).map(|it| it.1);
        if let Some(version) = version.filter(|version| !version.starts_with(VERSION)) {
            bail!(
                "{name} was built for version {version} of the step interface, and this tidegate has {VERSION}x\n\
                 hint: rebuild it against this version's WIT, or use the tidegate that it was built for"
            );
        }
    }
    if let Some(missing) =
        ["describe", "run"].into_iter().find(|export| component.get_export_index(None, *export).is_none())
    {
        bail!("{name} is not a step: it does not export `{missing}`\nhint: build it for the world tidegate:step/step");
    }
    let linked = linker.instantiate_pre(component).and_then(StepPre::new);
    linked.map_err(|error| anyhow!("{name} does not fit the step interface: {error:#}\nhint: a step may import only tidegate:step and WASI 0.2, without wasi:http"))
}

/// Checks a step that the user wrote or changed.
pub fn check(sandbox: &Sandbox, step: &Step, written: &Written) -> Result<()> {
    // A large component takes far longer to load than a cached run of it does.
    let key = Cache::facts_key(
        "checked",
        &component::digest(format!("{}{}", step.component.sha256, step.settings).as_bytes()),
    );
    if sandbox.cache.open(&key).is_some() {
        return Ok(());
    }
    let at_uses = |error: anyhow::Error| written.uses.locate(&error);
    sandbox.load(&step.component).map_err(at_uses)?;
    // A step that crashes here will crash in the run too, where that stops only the steps that need it.
    let Ok(manifest) = sandbox.describe(&step.component) else { return Ok(()) };
    let schema: Value =
        serde_json::from_str(&manifest.settings_schema).context("its settings schema is not JSON").map_err(at_uses)?;
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    // With no loaders, a `$ref` cannot make the host read a file.
    compiler.use_loader(Box::new(boon::SchemeUrlLoader::new()));
    let invalid = |error| at_uses(anyhow!("its settings schema is invalid: {error}"));
    compiler.add_resource("urn:settings", schema.clone()).map_err(invalid)?;
    let compiled = compiler.compile("urn:settings", &mut schemas).map_err(invalid)?;
    schemas.validate(&step.settings, compiled).map_err(|error| refusal(&error, step, written, &schema))?;
    sandbox.cache.put_value(&key, &());
    Ok(())
}

fn refusal(mut error: &ValidationError, step: &Step, written: &Written, schema: &Value) -> anyhow::Error {
    while let Some(cause) = error.causes.first() {
        error = cause;
    }
    let place = |key: &str| written.settings.iter().find(|it| it.0 == key).map_or(&written.uses, |it| &it.1);
    let name = &step.component.name;
    match (error.instance_location.tokens.first(), &error.kind) {
        (None, ErrorKind::AdditionalProperties { got }) => {
            let known = schema["properties"].as_object().into_iter().flat_map(|it| it.keys()).map(String::as_str);
            place(&got[0]).error(&format!("{name} has no setting `{}`", got[0]), &choice_hint(&got[0], known))
        }
        (Some(InstanceToken::Prop(key)), kind) => {
            place(key).error(&format!("the setting `{key}` of {name} is wrong: {kind}"), "")
        }
        (_, kind) => written.uses.error(&format!("the settings of {name} are wrong: {kind}"), "set them in `with`"),
    }
}
