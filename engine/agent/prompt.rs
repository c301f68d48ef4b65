//! From a step's template to the text that an agent reads.

use anyhow::{Context, Result};
use minijinja::Environment;
use serde_json::{Map, Value};

use crate::git::compare;
use crate::git::subject::Subject;
use crate::rules::RULES_FOLDER;
use crate::run::Run;
use crate::wit::agent::Prompt;

/// The start of the store's keys for what steps have learned.
pub const GUARDRAILS_KEY: &str = "guardrails/";
const MAX_DIFF_BYTES: usize = 50_000;
const MAX_GUARDRAILS_BYTES: usize = 20_000;
const MAX_PROMPT_BYTES: usize = 1 << 20;
const MAX_NAMED_FILES: usize = 40;
/// A template runs in the host, so it too must end.
const TEMPLATE_FUEL: u64 = 1_000_000;

pub fn render(run: &Run, subject: &Subject, prompt: &Prompt) -> Result<String> {
    let path = format!("{RULES_FOLDER}/prompts/{}.md", prompt.name);
    let own = run.plan.rules.text(&path)?;
    let mut values: Map<String, Value> =
        serde_json::from_str(&prompt.values).context("a prompt's values are not a JSON object")?;
    values.insert("diff".into(), capped_diff(subject, &prompt.diff_paths)?.into());
    values.insert("guardrails".into(), guardrails(run)?.into());

    let mut templates = Environment::new();
    templates.set_trim_blocks(true);
    templates.set_keep_trailing_newline(true);
    templates.set_fuel(Some(TEMPLATE_FUEL));
    templates.add_filter("fenced", fenced);
    let name = if own.is_some() { &path } else { &prompt.name };
    templates
        .add_template(name, own.as_deref().unwrap_or(&prompt.template))
        .with_context(|| format!("the prompt {name} is not a valid template"))?;
    let mut text = vec![0; MAX_PROMPT_BYTES];
    let mut written = std::io::Cursor::new(&mut text[..]);
    let rendered = templates.get_template(name)?.render_captured_to(values, &mut written).map(drop);
    rendered.with_context(|| format!("cannot fill in the prompt {name} within {} MiB", MAX_PROMPT_BYTES >> 20))?;
    let length = written.position() as usize;
    run.mask(&String::from_utf8_lossy(&text[..length]))
}

/// A code block that the text cannot close.
pub fn fenced(text: &str, language: Option<&str>) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{}\n{}\n{fence}", language.unwrap_or_default(), text.trim_end())
}

fn guardrails(run: &Run) -> Result<String> {
    let own = run.plan.pipeline.guardrails.as_ref().map(|path| run.plan.rules.text(path)).transpose()?.flatten();
    let all: Vec<String> = run
        .plan
        .config
        .agent
        .guidance
        .clone()
        .into_iter()
        .chain(own)
        .chain(run.store()?.recall_all(GUARDRAILS_KEY)?)
        .collect();
    let capped = |text: &String| match text.len() > MAX_GUARDRAILS_BYTES {
        true => format!("{}\n[The rest is left out.]", &text[..text.floor_char_boundary(MAX_GUARDRAILS_BYTES)]),
        false => text.trim().into(),
    };
    Ok(all.iter().map(capped).collect::<Vec<_>>().join("\n\n").trim().into())
}

/// Whole files in the order given for as long as they fit, then the names of the rest.
fn capped_diff(subject: &Subject, paths: &[String]) -> Result<String> {
    // Room for the note at the end.
    let budget = MAX_DIFF_BYTES - 5000;
    let (files, head) = (subject.files()?, subject.head()?);
    let (mut diff, mut left_out, mut seen) = (String::new(), Vec::new(), std::collections::HashSet::new());
    for path in paths.iter().filter(|path| seen.insert(*path)) {
        let Some(file) = files.iter().find(|file| file.path == *path) else { continue };
        let patch = compare::patch(&subject.base, &head, file)?;
        if diff.len() + patch.len() <= budget {
            diff.push_str(&patch);
        } else if diff.is_empty() {
            let start = &patch[..patch.floor_char_boundary(budget / 2)];
            diff.push_str(&start[..start.rfind('\n').map_or(0, |end| end + 1)]);
            left_out.push(format!("the rest of {path:.100}"));
        } else {
            left_out.push(format!("{path:.100}"));
        }
    }
    if !left_out.is_empty() {
        let others = left_out.len().saturating_sub(MAX_NAMED_FILES);
        left_out.truncate(MAX_NAMED_FILES);
        left_out.extend((others > 0).then(|| format!("{others} more files")));
        diff.push_str(&format!("[Left out, to keep this diff under 50 KB: {}.]\n", left_out.join(", ")));
    }
    Ok(diff)
}
