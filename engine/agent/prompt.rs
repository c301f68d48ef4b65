//! From a step's template to the text that an agent reads.

use minijinja::Environment;
use serde_json::{Map, Value};

use crate::git::change::Change;
use crate::git::diff_parts::{self, Patch};
use crate::model::agent::Prompt;
use crate::model::error::{Context, Result};
use crate::pipeline::rules::{RULES_FOLDER, Rules};
use crate::util::markdown::fenced;

const MAX_GUARDRAIL_BYTES: usize = 20_000;
const MAX_PROMPT_BYTES: usize = 1 << 20;
const MAX_NAMED_FILES: usize = 40;
/// A template runs in the host, so it too must end.
const TEMPLATE_FUEL: u64 = 1_000_000;

/// `guardrails` is the standing guidance from each of its sources.
pub fn render(prompt: &Prompt, rules: &Rules, change: &Change, guardrails: &[String]) -> Result<String> {
    let mut values: Map<String, Value> =
        serde_json::from_str(&prompt.values).context("a prompt's values are not a JSON object")?;
    if !prompt.diff_paths.is_empty() || !values.contains_key("diff") {
        values.insert("diff".into(), capped_diff(change, &prompt.diff_paths)?.into());
    }
    values.insert("guardrails".into(), capped_guardrails(guardrails).into());

    let path = format!("{RULES_FOLDER}/prompts/{}.md", prompt.name);
    match rules.text(&path)? {
        Some(own) => fill_in(&path, &own, values),
        None => fill_in(&prompt.name, &prompt.template, values),
    }
}

fn fill_in(name: &str, template: &str, values: Map<String, Value>) -> Result<String> {
    let mut templates = Environment::new();
    templates.set_trim_blocks(true);
    templates.set_keep_trailing_newline(true);
    templates.set_fuel(Some(TEMPLATE_FUEL));
    templates.add_filter("fenced", fenced);
    templates.add_template(name, template).with_context(|| format!("the prompt {name} is not a valid template"))?;
    // A buffer that cannot grow is what limits the text.
    let mut buffer = vec![0; MAX_PROMPT_BYTES];
    let mut cursor = std::io::Cursor::new(&mut buffer[..]);
    templates
        .get_template(name)?
        .render_captured_to(values, &mut cursor)
        .with_context(|| format!("cannot fill in the prompt {name} within {} MiB", MAX_PROMPT_BYTES >> 20))?;
    let length = cursor.position() as usize;
    Ok(String::from_utf8_lossy(&buffer[..length]).into())
}

fn capped_guardrails(guardrails: &[String]) -> String {
    let mut parts = Vec::new();
    for text in guardrails {
        if text.len() > MAX_GUARDRAIL_BYTES {
            parts.push(format!("{}\n[The rest is left out.]", &text[..text.floor_char_boundary(MAX_GUARDRAIL_BYTES)]));
        } else {
            parts.push(text.trim().into());
        }
    }
    parts.join("\n\n").trim().into()
}

/// Whole files in the order given for as long as they fit, then the names of the rest.
fn capped_diff(change: &Change, paths: &[String]) -> Result<String> {
    // With the names, it stays under 50 KB.
    let room = diff_parts::MAX_PART_BYTES;
    let mut diff = String::new();
    let mut left_out = Vec::new();
    for patch in diff_parts::patches(change, paths)? {
        let Patch { path, text: patch } = patch?;
        if diff.len() + patch.len() <= room {
            diff.push_str(&patch);
        } else if diff.is_empty() {
            let start = &patch[..patch.floor_char_boundary(room / 2)];
            let whole_lines = start.rfind('\n').map_or(0, |end| end + 1);
            diff.push_str(&start[..whole_lines]);
            left_out.push(format!("the rest of {path:.100}"));
        } else {
            left_out.push(format!("{path:.100}"));
        }
    }
    if left_out.len() > MAX_NAMED_FILES {
        let unnamed = left_out.split_off(MAX_NAMED_FILES);
        left_out.push(format!("{} more files", unnamed.len()));
    }
    if !left_out.is_empty() {
        diff.push_str(&format!("[Left out, to keep this diff under 50 KB: {}.]\n", left_out.join(", ")));
    }
    Ok(diff)
}
