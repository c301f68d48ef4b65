//! The YAML format, and Ralph's PRD in JSON. They differ in little but their words.

use std::time::Duration;

use super::node::{Node, Pair, Value};
use super::{Entry, Fault, Need, Slot, Status, TaskFile, duration, graph, unless_zero};

const YAML_WORDS: [&str; 5] = ["pending", "in_progress", "completed", "failed", "skipped"];
/// A PRD has no word for a failure: the story is open again.
const PRD_WORDS: [&str; 5] = ["open", "in_progress", "done", "open", "open"];

pub fn read(text: &str, root: &Node, is_json: bool) -> Result<TaskFile, Fault> {
    let is_prd = root.pair(&["stories"]).is_some();
    let listed = if matches!(root.value, Value::List(_)) { Some(root) } else { root.get(&["stories", "tasks"]) };
    let mut entries = Vec::new();
    for (position, task) in items(listed).iter().enumerate().take(graph::MAX_TASKS + 1) {
        let slot = Slot { words: if is_prd { PRD_WORDS } else { YAML_WORDS }, ..slot(text, task, is_json)? };
        entries.push(Entry { slot, ..entry(task, position)? });
    }
    if let Some(dependencies) = root.get(&["dependencies"]) {
        for Pair { key, value } in dependencies.pairs() {
            let id = text_of(key)?;
            let Some(entry) = entries.iter_mut().find(|entry| entry.id == id) else {
                return Err(Fault::at(key.offset, format!("no task has the id `{id}`")));
            };
            entry.needs.extend(needs(Some(value))?);
        }
    }
    Ok(TaskFile {
        objective: root.get(&["objective", "overview"]).and_then(Node::text).map(String::from),
        exit_criteria: lines(root.get(&["exitcriteria"]))?,
        gates: lines(root.get(&["qualitygates"]))?,
        entries,
        ..TaskFile::default()
    })
}

fn entry(task: &Node, position: usize) -> Result<Entry, Fault> {
    let field = |names: &[&str]| task.get(names).map(text_of).transpose();
    let title = field(&["title", "name"])?.unwrap_or_default();
    let criteria = lines(task.get(&["acceptancecriteria"]))?;
    let id = field(&["id"])?;
    if title.is_empty() {
        return Err(Fault::at(task.offset, "this task has no `title`"));
    }
    let mut description = field(&["description"])?.unwrap_or_default();
    if !criteria.is_empty() {
        description += &format!("\n\nIt is done when:\n\n- {}", criteria.join("\n- "));
    }
    Ok(Entry {
        has_own_id: id.is_some(),
        id: id.unwrap_or_else(|| format!("{position:02}")),
        title,
        description,
        spec: field(&["file"])?,
        status: status(task)?,
        needs: needs(task.get(&["dependson", "dependencies", "depends", "needs", "blockedby"]))?,
        timeout: timeout(task)?,
        offset: task.get(&["id"]).unwrap_or(task).offset,
        ..Entry::default()
    })
}

fn items(list: Option<&Node>) -> &[Node] {
    list.map(Node::items).unwrap_or_default()
}

fn text_of(node: &Node) -> Result<String, Fault> {
    let text = node.text().ok_or_else(|| Fault::at(node.offset, "this should be text").hint("put it in quotes"))?;
    Ok(text.lines().map(str::trim_end).collect::<Vec<_>>().join("\n"))
}

fn lines(list: Option<&Node>) -> Result<Vec<String>, Fault> {
    let mut lines = items(list).iter().map(text_of).collect::<Result<Vec<_>, _>>()?;
    lines.retain(|line| !line.is_empty());
    Ok(lines)
}

fn needs(list: Option<&Node>) -> Result<Vec<Need>, Fault> {
    let mut needs = Vec::new();
    for item in items(list) {
        for id in text_of(item)?.split(',').map(str::trim).filter(|id| !id.is_empty()) {
            needs.push(Need { id: id.into(), offset: item.offset });
        }
    }
    Ok(needs)
}

fn timeout(task: &Node) -> Result<Option<Duration>, Fault> {
    let Some(node) = task.get(&["timeout"]) else { return Ok(None) };
    match node.text().and_then(duration) {
        Some(timeout) => Ok(unless_zero(timeout)),
        None => Err(Fault::at(node.offset, "this timeout is no length of time").hint("write `30s` or `10m`")),
    }
}

fn status(task: &Node) -> Result<Status, Fault> {
    let Some(node) = task.get(&["status"]) else {
        let is_ticked = task.get(&["completed", "done", "passes"]).and_then(Node::text) == Some("true");
        return Ok(if is_ticked { Status::Completed } else { Status::Pending });
    };
    Ok(match text_of(node)?.to_lowercase().replace(['-', ' '], "_").as_str() {
        "" | "pending" | "open" | "todo" => Status::Pending,
        "in_progress" => Status::InProgress,
        "completed" | "complete" | "done" => Status::Completed,
        "failed" => Status::Failed,
        "skipped" => Status::Skipped,
        other => {
            let hint = format!("choose from open, done, {}", YAML_WORDS.join(", "));
            return Err(Fault::at(node.offset, format!("`{other}` is no status")).hint(hint));
        }
    })
}

/// Where a task's status is to be written, whether it has one, an empty one or no such key.
fn slot(text: &str, task: &Node, is_json: bool) -> Result<Slot, Fault> {
    let ([_, neighbour, ..] | [neighbour]) = task.pairs() else {
        return Err(Fault::at(task.offset, "a task needs a `title`, under a key of that name"));
    };
    let quote = if is_json { "\"" } else { "" };
    match task.pair(&["status"]) {
        Some(Pair { value: Node { offset, value: Value::Text(word) }, .. }) => slot_of_word(text, *offset, word),
        Some(Pair { key, .. }) => Ok(slot_after_key(text, key.offset, quote)),
        None => {
            let has_commas = is_json || text[task.offset..].starts_with('{');
            Ok(slot_for_new_key(text, neighbour.key.offset, quote, has_commas))
        }
    }
}

fn slot_of_word(text: &str, offset: usize, word: &str) -> Result<Slot, Fault> {
    let is_quoted = text[offset..].starts_with(['"', '\'']);
    let start = if is_quoted { offset + 1 } else { offset };
    if !text[start..].starts_with(word) {
        return Err(Fault::at(offset, "a status must be one plain word"));
    }
    Ok(Slot { span: start..start + word.len(), ..Slot::default() })
}

/// It takes in a null that is spelled out.
fn slot_after_key(text: &str, key_offset: usize, quote: &str) -> Slot {
    let start = text[key_offset..].find(':').map_or(text.len(), |colon| key_offset + colon + 1);
    let value = text[start..].trim_start_matches([' ', '\t']);
    let end = match value.strip_prefix("null").or(value.strip_prefix('~')) {
        Some(after_null) => text.len() - after_null.len(),
        None => start,
    };
    Slot { span: start..end, before: format!(" {quote}"), after: quote.into(), ..Slot::default() }
}

/// The new key goes before the one at `offset`, in the layout that this one has.
fn slot_for_new_key(text: &str, offset: usize, quote: &str, has_commas: bool) -> Slot {
    let line_so_far = text[..offset].rsplit('\n').next().unwrap_or_default();
    let comma = if has_commas { "," } else { "" };
    let shares_a_line = has_commas && !line_so_far.trim().is_empty();
    let gap = if shares_a_line { " ".into() } else { format!("\n{}", line_so_far.replace('-', " ")) };
    Slot {
        span: offset..offset,
        before: format!("{quote}status{quote}: {quote}"),
        after: format!("{quote}{comma}{gap}"),
        ..Slot::default()
    }
}
