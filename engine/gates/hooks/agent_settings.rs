//! Putting the Stop hook into an agent's settings, and taking it out.

use std::path::Path;

use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::files::{read_limited, rewrite_file};
use crate::model::error::{Context, Result, failure};
use crate::pipeline::toml_file;
use crate::util::{paths, text};

const PROGRAM: &str = "tidegate";
/// Gemini ends a hook after a minute, and `stop.timeout` may be longer. The other agents allow ten.
const GEMINI_TIMEOUT_MS: u32 = 10 * 60 * 1000;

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

    /// What it calls the moment at which the agent wants to stop.
    fn stop_event(self) -> &'static str {
        match self {
            Self::Claude | Self::Codex => "Stop",
            Self::Gemini => "AfterAgent",
        }
    }
}

/// One of our entries in the settings.
struct OurHook {
    /// Of `tidegate hook`.
    subcommand: &'static str,
    shell_line: String,
    /// Where the agent's own default is too short.
    timeout_ms: Option<u32>,
}

impl OurHook {
    /// Whether an entry is this hook, even if it names a tidegate in another place.
    fn matches(&self, entry: &Value) -> bool {
        let Some(line) = entry["command"].as_str() else { return false };
        if line == self.shell_line {
            return true;
        }
        let words = shlex::split(line).unwrap_or_default();
        let [program, command, subcommand] = &words[..] else { return false };
        paths::file_name(program) == PROGRAM && command == "hook" && subcommand == self.subcommand
    }

    /// An entry that is there already is brought up to date in its place.
    fn add_to(&self, groups: &mut Vec<Value>) {
        for entries in groups.iter_mut().filter_map(entries_of) {
            if let Some(entry) = entries.iter_mut().find(|entry| self.matches(entry)) {
                return self.fill_in(entry);
            }
        }
        let mut entry = json!({"type": "command"});
        self.fill_in(&mut entry);
        groups.push(json!({"hooks": [entry]}));
    }

    fn fill_in(&self, entry: &mut Value) {
        entry["command"] = json!(self.shell_line);
        if let Some(timeout_ms) = self.timeout_ms
            && entry.get("timeout").is_none()
        {
            entry["timeout"] = json!(timeout_ms);
        }
    }

    /// A group that had nothing else goes too.
    fn remove_from(&self, groups: &mut Vec<Value>) {
        groups.retain_mut(|group| {
            let Some(entries) = entries_of(group) else { return true };
            let was_empty = entries.is_empty();
            entries.retain(|entry| !self.matches(entry));
            was_empty || !entries.is_empty()
        });
    }
}

/// The settings have a list of groups for each event, and each group has a list of entries.
fn entries_of(group: &mut Value) -> Option<&mut Vec<Value>> {
    group.get_mut("hooks")?.as_array_mut()
}

/// Says whether the file changed.
pub fn set_installed(checkout: &Path, agent: AgentCli, is_wanted: bool) -> Result<bool> {
    let file = checkout.join(agent.file());
    let file = file.canonicalize().unwrap_or(file);
    let old_text = read_text(&file)?;
    let old_settings = parse(&old_text)?;
    let program = program()?;

    let mut settings = old_settings.clone();
    let hooks = settings.entry("hooks").or_insert(json!({})).as_object_mut().context("`hooks` is not an object")?;
    for (event, subcommand) in [("SessionStart", "session-start"), (agent.stop_event(), "stop")] {
        let groups = hooks.entry(event).or_insert(json!([]));
        let groups = groups.as_array_mut().with_context(|| format!("`{event}` is not a list"))?;
        let timeout_ms = if agent == AgentCli::Gemini { Some(GEMINI_TIMEOUT_MS) } else { None };
        let hook = OurHook { subcommand, shell_line: format!("{program} hook {subcommand}"), timeout_ms };
        if is_wanted {
            hook.add_to(groups);
        } else {
            hook.remove_from(groups);
        }
        if groups.is_empty() {
            hooks.shift_remove(event);
        }
    }
    if hooks.is_empty() {
        settings.shift_remove("hooks");
    }
    if settings == old_settings {
        return Ok(false);
    }
    let new_text = indented_like(&text::normalise(&old_text), &settings)?;
    rewrite_file(&file, &text::styled_like(&old_text, &new_text))?;
    Ok(true)
}

/// A missing file is empty.
fn read_text(file: &Path) -> Result<String> {
    if !file.exists() {
        return Ok(String::new());
    }
    Ok(String::from_utf8(read_limited(file, toml_file::MAX_BYTES)?)?)
}

fn parse(json: &str) -> Result<Map<String, Value>> {
    let json = text::normalise(json);
    if json.trim().is_empty() {
        return Ok(Map::new());
    }
    Ok(serde_json::from_str(&json)?)
}

fn read_settings(file: &Path) -> Result<Value> {
    Ok(Value::Object(parse(&read_text(file)?)?))
}

/// Whether it is installed. An error says why it will not fire all the same.
pub fn check(checkout: &Path, agent: AgentCli) -> Result<bool> {
    let name = agent.file();
    let file = checkout.join(name);
    if !std::fs::read_to_string(&file).is_ok_and(|text| text.contains(" hook stop")) {
        return Ok(false);
    }
    let shared = read_settings(&file).with_context(|| format!("it will not fire: {name} cannot be read"))?;
    let Some(program) = stop_hook_program(&shared, agent) else { return Ok(false) };
    if which::which(&program).is_err() {
        let error = failure!("it will not fire: {name} names {program}, which cannot be found");
        return Err(error.hint("run `tidegate hook install stop` again"));
    }
    let local = read_settings(&file.with_extension("local.json")).unwrap_or_default();
    if turns_hooks_off(&shared) || turns_hooks_off(&local) {
        let error = failure!("it will not fire: the settings in or beside {name} turn all hooks off");
        return Err(error.hint("take that setting out"));
    }
    Ok(true)
}

/// The program that the first `hook stop` entry runs.
fn stop_hook_program(settings: &Value, agent: AgentCli) -> Option<String> {
    for group in settings["hooks"][agent.stop_event()].as_array()? {
        let Some(entries) = group["hooks"].as_array() else { continue };
        for entry in entries {
            if let Some(line) = entry["command"].as_str()
                && let Some(start) = line.strip_suffix(" hook stop")
                && let Some(program) = shlex::split(start).unwrap_or_default().pop()
            {
                return Some(program);
            }
        }
    }
    None
}

fn turns_hooks_off(settings: &Value) -> bool {
    settings["disableAllHooks"] == true || settings["hooksConfig"]["enabled"] == false
}

/// The bare name where that finds this program, since the file is shared with the team.
fn program() -> Result<String> {
    let own = std::env::current_exe()?;
    let is_on_path = which::which(PROGRAM).is_ok_and(|found| found.canonicalize().is_ok_and(|real| real == own));
    Ok(if is_on_path { PROGRAM.into() } else { paths::shell_word(&own.to_string_lossy()) })
}

fn indented_like(old: &str, settings: &Map<String, Value>) -> Result<String> {
    let mut indents = old.lines().map(|line| &line[..line.len() - line.trim_start().len()]);
    let indent = indents.find(|indent| !indent.is_empty()).unwrap_or("  ");
    let mut bytes = Vec::new();
    let formatter = serde_json::ser::PrettyFormatter::with_indent(indent.as_bytes());
    settings.serialize(&mut serde_json::Serializer::with_formatter(&mut bytes, formatter))?;
    Ok(String::from_utf8(bytes)? + "\n")
}
