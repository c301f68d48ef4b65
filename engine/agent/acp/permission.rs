//! Answering an agent that asks whether it may use a tool.

use std::path::{Component, Path};

use serde_json::{Value, json};

/// Allows reading, and editing where the step may, of named files inside the agent's own tree. Nothing else.
pub fn decide(request: &Value, root: &Path, may_edit: bool) -> Value {
    let call = &request["toolCall"];
    let locations = call["locations"].as_array().map(Vec::as_slice).unwrap_or_default();
    let is_its_own = |location: &Value| location["path"].as_str().is_some_and(|path| is_inside(root, path));
    let stays_inside = !locations.is_empty() && locations.iter().all(is_its_own);
    let is_allowed = match call["kind"].as_str() {
        Some("think") => true,
        Some("read" | "search") => stays_inside,
        Some("edit" | "delete" | "move") => stays_inside && may_edit,
        _ => false,
    };
    let wanted = if is_allowed { "allow_once" } else { "reject_once" };
    match request["options"].as_array().into_iter().flatten().find(|option| option["kind"] == wanted) {
        Some(option) => json!({"outcome": "selected", "optionId": option["optionId"]}),
        None => json!({"outcome": "cancelled"}),
    }
}

/// git's own folder does not count, and neither does what a link leads out to.
fn is_inside(root: &Path, path: &str) -> bool {
    let file = root.join(path);
    let Some(existing) = file.ancestors().find(|above| above.symlink_metadata().is_ok()) else { return false };
    let Ok(real) = existing.canonicalize() else { return false };
    let real = real.join(file.strip_prefix(existing).unwrap_or(&file));
    let is_plain = |part: Component| matches!(part, Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
    !path.starts_with('~') && real.strip_prefix(root).is_ok_and(|inside| inside.components().all(is_plain))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_reading_and_granted_editing_inside_the_tree_are_allowed() {
        for (kind, path, may_edit, expected) in [
            ("read", "/copy/a.js", false, "yes"),
            ("edit", "a.js", true, "yes"),
            ("edit", "a.js", false, "no"),
            ("edit", "/copy/../home/a.js", true, "no"),
            ("read", "/home/.ssh/key", true, "no"),
            ("execute", "a.js", true, "no"),
            ("edit", ".git/config", true, "no"),
            ("edit", "", true, "no"),
        ] {
            let options = [("always", "allow_always"), ("yes", "allow_once"), ("no", "reject_once")];
            let locations = if path.is_empty() { json!([]) } else { json!([{"path": path}]) };
            let request = json!({
                "toolCall": {"kind": kind, "locations": locations},
                "options": options.map(|(id, kind)| json!({"optionId": id, "kind": kind})),
            });
            assert_eq!(decide(&request, Path::new("/copy"), may_edit)["optionId"], expected, "{kind} {path}");
        }
    }
}
