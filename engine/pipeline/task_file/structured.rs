//! The YAML format, and Ralph's PRD in JSON. They differ in little but their words.

use super::node::{Node, Value};
use super::{Entry, Fault, Slot, Status, TaskFile, duration, graph};

const YAML_WORDS: [&str; 5] = ["pending", "in_progress", "completed", "failed", "skipped"];
/// A PRD has no word for a failure: the story is open again.
const PRD_WORDS: [&str; 5] = ["open", "in_progress", "done", "open", "open"];

pub fn read(text: &str, root: &Node, is_json: bool) -> Result<TaskFile, Fault> {
    let is_prd = root.pair(&["stories"]).is_some();
    let listed = if matches!(root.value, Value::List(_)) { Some(root) } else { root.get(&["stories", "tasks"]) };
    let mut entries = Vec::new();
    for (position, node) in listed.map_or(&[][..], Node::items).iter().enumerate().take(graph::MAX_TASKS + 1) {
        let slot = Slot { words: if is_prd { PRD_WORDS } else { YAML_WORDS }, ..slot(text, node, is_json)? };
        entries.push(Entry { slot, ..entry(node, position)? });
    }
    if let Some(Node { value: Value::Map(pairs), .. }) = root.get(&["dependencies"]) {
        for (key, needs) in pairs {
            let id = words(key)?;
            let entry = entries.iter_mut().find(|entry| entry.id == id);
            entry.ok_or_else(|| Fault::at(key.offset, format!("no task has the id `{id}`")))?.needs.extend(ids(needs)?);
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

fn entry(node: &Node, position: usize) -> Result<Entry, Fault> {
    let field = |names: &[&str]| node.get(names).map(words).transpose();
    let title = field(&["title", "name"])?.filter(|title| !title.is_empty());
    let criteria: String = lines(node.get(&["acceptancecriteria"]))?.iter().map(|line| format!("\n- {line}")).collect();
    let criteria = if criteria.is_empty() { criteria } else { format!("\n\nIt is done when:\n{criteria}") };
    let timeout = node.get(&["timeout"]).map(|it| {
        it.text()
            .and_then(duration)
            .ok_or_else(|| Fault::at(it.offset, "this timeout is no length of time").hint("write `30s` or `10m`"))
    });
    let is_ticked = node.get(&["completed", "done", "passes"]).and_then(Node::text) == Some("true");
    Ok(Entry {
        has_own_id: node.get(&["id"]).is_some(),
        id: field(&["id"])?.unwrap_or_else(|| format!("{position:02}")),
        title: title.ok_or_else(|| Fault::at(node.offset, "this task has no `title`"))?,
        description: field(&["description"])?.unwrap_or_default() + &criteria,
        spec: field(&["file"])?,
        status: node
            .get(&["status"])
            .map_or(Ok(if is_ticked { Status::Completed } else { Status::Pending }), status)?,
        needs: node.get(&["dependson", "dependencies", "depends", "needs", "blockedby"]).map_or(Ok(Vec::new()), ids)?,
        timeout: timeout.transpose()?.filter(|span| !span.is_zero()),
        offset: node.get(&["id"]).unwrap_or(node).offset,
        ..Entry::default()
    })
}

fn words(node: &Node) -> Result<String, Fault> {
    let text = node.text().ok_or_else(|| Fault::at(node.offset, "this should be text").hint("put it in quotes"))?;
    Ok(text.lines().map(str::trim_end).collect::<Vec<_>>().join("\n"))
}

fn lines(list: Option<&Node>) -> Result<Vec<String>, Fault> {
    let all = list.map_or(&[][..], Node::items).iter().map(words);
    all.filter(|line| !line.as_ref().is_ok_and(String::is_empty)).collect()
}

fn ids(list: &Node) -> Result<Vec<(String, usize)>, Fault> {
    let mut found = Vec::new();
    for item in list.items() {
        found.extend(
            words(item)?.split(',').map(str::trim).filter(|id| !id.is_empty()).map(|id| (id.into(), item.offset)),
        );
    }
    Ok(found)
}

fn status(node: &Node) -> Result<Status, Fault> {
    Ok(match words(node)?.to_lowercase().replace(['-', ' '], "_").as_str() {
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

fn slot(text: &str, task: &Node, is_json: bool) -> Result<Slot, Fault> {
    let Some(first_keys) = (if let Value::Map(pairs) = &task.value { pairs.get(1).or(pairs.first()) } else { None })
    else {
        return Err(Fault::at(task.offset, "a task needs a `title`, under a key of that name"));
    };
    let quote = if is_json { "\"" } else { "" };
    let (span, before, after) = match task.pair(&["status"]) {
        Some((_, Node { offset, value: Value::Text(word) })) => {
            let start = offset + usize::from(text[*offset..].starts_with(['"', '\'']));
            let is_as_written = text[start..].starts_with(word.as_str());
            let span = is_as_written.then_some(start..start + word.len());
            (span.ok_or_else(|| Fault::at(*offset, "a status must be one plain word"))?, String::new(), String::new())
        }
        Some((key, _)) => {
            let start = text[key.offset..].find(':').map_or(text.len(), |colon| key.offset + colon + 1);
            let rest = text[start..].trim_start_matches([' ', '\t']);
            let null = ["null", "~"].into_iter().find_map(|null| rest.strip_prefix(null));
            (start..null.map_or(start, |rest| text.len() - rest.len()), format!(" {quote}"), quote.into())
        }
        // A new key goes before the second, in the layout that this one has.
        None => {
            let at = first_keys.0.offset;
            let lead = text[..at].rsplit('\n').next().unwrap_or_default();
            let comma = if is_json || text[task.offset..].starts_with('{') { "," } else { "" };
            let gap = match comma.is_empty() || lead.trim().is_empty() {
                true => format!("\n{}", lead.replace('-', " ")),
                false => " ".into(),
            };
            (at..at, format!("{quote}status{quote}: {quote}"), format!("{quote}{comma}{gap}"))
        }
    };
    Ok(Slot { span, before, after, ..Slot::default() })
}
