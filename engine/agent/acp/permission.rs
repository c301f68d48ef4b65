//! Answering an agent that asks whether it may use a tool.

use std::path::{Component, Path};

use serde_json::{Value, json};

/// Allows reading, and editing where the step may, inside the agent's own tree. Nothing else.
pub fn decide(request: &Value, root: &Path, may_edit: bool) -> Value {
    let call = &request["toolCall"];
    let is_inside = |path: &str| {
        root.join(path).starts_with(root) && Path::new(path).components().all(|part| part != Component::ParentDir)
    };
    let mut locations = call["locations"].as_array().into_iter().flatten();
    let stays_inside = locations.all(|location| location["path"].as_str().is_some_and(is_inside));
    let is_allowed_kind = match call["kind"].as_str() {
        Some("read" | "search" | "think") => true,
        Some("edit" | "delete" | "move") => may_edit,
        _ => false,
    };
    let wanted = if stays_inside && is_allowed_kind { "allow_once" } else { "reject_once" };
    match request["options"].as_array().into_iter().flatten().find(|option| option["kind"] == wanted) {
        Some(option) => json!({"outcome": "selected", "optionId": option["optionId"]}),
        None => json!({"outcome": "cancelled"}),
    }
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
        ] {
            let options = [("always", "allow_always"), ("yes", "allow_once"), ("no", "reject_once")];
            let request = json!({
                "toolCall": {"kind": kind, "locations": [{"path": path}]},
                "options": options.map(|(id, kind)| json!({"optionId": id, "kind": kind})),
            });
            assert_eq!(decide(&request, Path::new("/copy"), may_edit)["optionId"], expected, "{kind} {path}");
        }
    }
}
