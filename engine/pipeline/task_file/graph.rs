//! Whether a file's tasks can all be put in order.

use std::collections::{HashMap, HashSet};

use super::{Entry, Fault};
use crate::pipeline::toml_file::choice_hint;

pub const MAX_TASKS: usize = 1000;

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
            return Err(
                Fault::at(entry.offset, format!("two tasks have the id `{}`", entry.id)).hint("give each its own id")
            );
        }
    }
    for entry in entries {
        if let Some((id, offset)) = entry.needs.iter().find(|need| !by_id.contains_key(&*need.0)) {
            let message = format!("task `{}` depends on `{id}`, but no task has that id", entry.id);
            return Err(
                Fault::at(*offset, message).hint(choice_hint(id, entries.iter().map(|it| it.id.as_str()).take(30)))
            );
        }
    }

    let mut cleared: HashSet<&str> = HashSet::new();
    for entry in entries {
        let mut trail = vec![(entry, entry.needs.iter())];
        while let Some((last, needs)) = trail.last_mut() {
            let Some((id, offset)) = needs.find(|need| !cleared.contains(&*need.0)) else {
                cleared.insert(&last.id);
                trail.pop();
                continue;
            };
            if let Some(start) = trail.iter().position(|it| it.0.id == *id) {
                let ids: Vec<&str> = trail[start..].iter().map(|it| it.0.id.as_str()).collect();
                return Err(Fault::at(
                    *offset,
                    format!("these tasks depend on each other in a cycle: {} → {id}", ids.join(" → ")),
                ));
            }
            trail.push((by_id[&**id], by_id[&**id].needs.iter()));
        }
    }
    Ok(())
}
