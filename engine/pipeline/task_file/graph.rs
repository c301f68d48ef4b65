//! Whether a file's tasks can all be put in order.

use std::collections::{HashMap, HashSet};
use std::slice;

use super::{Entry, Fault, Need};
use crate::pipeline::toml_file::choice_hint;

pub const MAX_TASKS: usize = 1000;
const MAX_IDS_IN_HINT: usize = 30;

/// A task on the path that the search for a cycle has taken.
struct Visit<'a> {
    id: &'a str,
    needs_left: slice::Iter<'a, Need>,
}

impl<'a> Visit<'a> {
    fn to(entry: &'a Entry) -> Self {
        Self { id: &entry.id, needs_left: entry.needs.iter() }
    }
}

pub fn check(entries: &[Entry]) -> Result<(), Fault> {
    if entries.is_empty() {
        return Err(Fault::at(0, "it has no tasks").hint("list each as `- [ ] a title`, or under `tasks` or `stories`"));
    }
    if let Some(extra) = entries.get(MAX_TASKS) {
        return Err(Fault::at(extra.offset, format!("a file can have at most {MAX_TASKS} tasks")));
    }
    let mut by_id = HashMap::new();
    for entry in entries {
        if by_id.insert(entry.id.as_str(), entry).is_some() {
            let message = format!("two tasks have the id `{}`", entry.id);
            return Err(Fault::at(entry.offset, message).hint("give each its own id"));
        }
    }
    for entry in entries {
        if let Some(need) = entry.needs.iter().find(|need| !by_id.contains_key(need.id.as_str())) {
            let message = format!("task `{}` depends on `{}`, but no task has that id", entry.id, need.id);
            let known = entries.iter().map(|known| known.id.as_str()).take(MAX_IDS_IN_HINT);
            return Err(Fault::at(need.offset, message).hint(choice_hint(&need.id, known)));
        }
    }
    check_for_cycles(entries, &by_id)
}

fn check_for_cycles(entries: &[Entry], by_id: &HashMap<&str, &Entry>) -> Result<(), Fault> {
    // The tasks from which no cycle can be reached.
    let mut cleared = HashSet::new();
    for entry in entries {
        let mut path = vec![Visit::to(entry)];
        while let Some(visit) = path.last_mut() {
            let Some(need) = visit.needs_left.find(|need| !cleared.contains(need.id.as_str())) else {
                cleared.insert(visit.id);
                path.pop();
                continue;
            };
            if let Some(start) = path.iter().position(|earlier| earlier.id == need.id) {
                let ids: Vec<&str> = path[start..].iter().map(|visit| visit.id).collect();
                let message = format!("these tasks depend on each other in a cycle: {} → {}", ids.join(" → "), need.id);
                return Err(Fault::at(need.offset, message));
            }
            path.push(Visit::to(by_id[need.id.as_str()]));
        }
    }
    Ok(())
}
