//! Putting the Stop hook into an agent's settings, and taking it out.

use std::path::Path;

use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::files::{read_limited, rewrite_file};
use crate::model::error::{Context, Result, failure};
use crate::pipeline::toml_file;
use crate::util::{paths, text};

const PROGRAM: &str = "tidegate";
const COMMANDS: [&str; 2] = ["session-start", "stop"];

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum AgentCli {
    Claude,
    Codex,
    Gemini,
}

impl AgentCli {
    pub fn file(self) -> &'static str {
        match self {
            Self::Claude => ".claude/settings.json",
            Self::Codex => ".codex/hooks.json",
            Self::Gemini => ".gemini/settings.json",
        }
    }

    /// One for each of `COMMANDS`.
    fn events(self) -> [&'static str; 2] {
        ["SessionStart", if self == Self::Gemini { "AfterAgent" } else { "Stop" }]
    }
}

/// Says whether the file changed.
pub fn set_installed(checkout: &Path, host: AgentCli, is_wanted: bool) -> Result<bool> {
    let file = checkout.join(host.file());
    let file = file.canonicalize().unwrap_or(file);
    let (old, before) = read(&file)?;
    let (mut settings, program) = (before.clone(), program()?);
    let hooks = settings.entry("hooks").or_insert(json!({})).as_object_mut().context("`hooks` is not an object")?;
    for (event, command) in host.events().into_iter().zip(COMMANDS) {
        let groups = hooks
            .entry(event)
            .or_insert(json!([]))
            .as_array_mut()
            .with_context(|| format!("`{event}` is not a list"))?;
        let line = format!("{program} hook {command}");
        let is_ours = |hook: &Value| hook["command"] == *line || calls(hook, command);
        groups.retain_mut(|group| match group.get_mut("hooks").and_then(Value::as_array_mut) {
            Some(list) if list.iter().any(is_ours) && !is_wanted => {
                list.retain(|hook| !is_ours(hook));
                !list.is_empty()
            }
            _ => true,
        });
        let lists = groups.iter_mut().filter_map(|group| group.get_mut("hooks")?.as_array_mut());
        match lists.flatten().find(|hook| is_ours(hook)) {
            Some(hook) => hook["command"] = json!(line),
            None => groups.extend(is_wanted.then(|| json!({"hooks": [{"type": "command", "command": line}]}))),
        }
        if groups.is_empty() {
            hooks.shift_remove(event);
        }
    }
    if hooks.is_empty() {
        settings.shift_remove("hooks");
    }
    let is_changed = settings != before;
    if is_changed {
        rewrite_file(&file, &text::styled_like(&old, &indented_like(&text::normalise(&old), &settings)?))?;
    }
    Ok(is_changed)
}

/// The file's text, and what it says. A missing one is empty.
fn read(file: &Path) -> Result<(String, Map<String, Value>)> {
    let bytes = if file.exists() { read_limited(file, toml_file::MAX_BYTES)? } else { Vec::new() };
    let text = String::from_utf8(bytes)?;
    let plain = text::normalise(&text);
    Ok((text, if plain.trim().is_empty() { Map::new() } else { serde_json::from_str(&plain)? }))
}

/// Whether it is installed. An error says why it will not fire all the same.
pub fn check(checkout: &Path, host: AgentCli) -> Result<bool> {
    let (name, file) = (host.file(), checkout.join(host.file()));
    let settings = |file: &Path| read(file).map(|it| Value::Object(it.1));
    if !std::fs::read_to_string(&file).is_ok_and(|text| text.contains(" hook stop")) {
        return Ok(false);
    }
    let shared = settings(&file).with_context(|| format!("it will not fire: {name} cannot be read"))?;
    let groups = shared["hooks"][host.events()[1]].as_array().into_iter().flatten();
    let lines =
        groups.filter_map(|group| group["hooks"].as_array()).flatten().filter_map(|hook| hook["command"].as_str());
    let Some(program) = lines.filter_map(|line| shlex::split(line.strip_suffix(" hook stop")?)?.pop()).next() else {
        return Ok(false);
    };
    let is_found = which::which(&program).is_ok();
    if !is_found {
        return Err(failure!("it will not fire: {name} names {program}, which cannot be found")
            .hint("run `tidegate hook install stop` again"));
    }
    let local = settings(&file.with_extension("local.json")).unwrap_or_default();
    let is_off =
        [&shared, &local].iter().any(|it| it["disableAllHooks"] == true || it["hooksConfig"]["enabled"] == false);
    if is_off {
        return Err(failure!("it will not fire: the settings in or beside {name} turn all hooks off")
            .hint("take that setting out"));
    }
    Ok(true)
}

/// The bare name where that finds this program, since the file is shared with the team.
fn program() -> Result<String> {
    let own = std::env::current_exe()?;
    let is_on_path = which::which(PROGRAM).is_ok_and(|found| found.canonicalize().is_ok_and(|real| real == own));
    Ok(if is_on_path { PROGRAM.into() } else { paths::shell_word(&own.to_string_lossy()) })
}

fn calls(hook: &Value, command: &str) -> bool {
    let words = hook["command"].as_str().and_then(shlex::split).unwrap_or_default();
    matches!(&words[..], [program, hook, last] if paths::file_name(program) == PROGRAM && hook == "hook" && last == command)
}

fn indented_like(old: &str, settings: &Map<String, Value>) -> Result<String> {
    let indents = old.lines().map(|line| &line[..line.len() - line.trim_start().len()]);
    let indent = indents.into_iter().find(|indent| !indent.is_empty()).unwrap_or("  ");
    let mut bytes = Vec::new();
    let formatter = serde_json::ser::PrettyFormatter::with_indent(indent.as_bytes());
    settings.serialize(&mut serde_json::Serializer::with_formatter(&mut bytes, formatter))?;
    Ok(String::from_utf8(bytes)? + "\n")
}
