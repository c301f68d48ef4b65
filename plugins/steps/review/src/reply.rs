//! Reading a reviewer's reply. A reply that could be read in two ways is refused, so that it never counts as approval.

use serde::Deserialize;
use serde_json::Value;
use tidegate_sdk::report::Priority;

/// Most urgent first.
pub const PRIORITIES: [Priority; 4] = [Priority::Critical, Priority::High, Priority::Medium, Priority::Low];

/// The keys under which a model may add an overall verdict, though none is asked for.
const VERDICT_KEYS: [&str; 3] = ["verdict", "approved", "status"];
const REJECTING_WORDS: [&str; 4] = ["fail", "reject", "block", "change"];

#[derive(Deserialize)]
pub struct Remark {
    /// The id of the earlier finding that it repeats.
    pub id: Option<String>,
    priority: String,
    pub path: Option<String>,
    line: Option<u32>,
    pub message: String,
    action: Option<String>,
}

impl Remark {
    /// A priority that is not known counts as high, so that it blocks.
    pub fn priority(&self) -> Priority {
        let known = PRIORITIES.into_iter().find(|priority| priority.name().eq_ignore_ascii_case(&self.priority));
        known.unwrap_or(Priority::High)
    }

    /// Empty if it is about no file.
    pub fn path(&self) -> &str {
        self.path.as_deref().unwrap_or_default()
    }

    /// Line 0 stands for no line.
    pub fn line(&self) -> Option<u32> {
        if self.line == Some(0) { None } else { self.line }
    }

    pub fn is_for_a_person(&self) -> bool {
        self.action.as_deref() != Some("auto-fix")
    }
}

/// The remarks in a reply. An error says why it cannot be read.
pub fn read(text: &str) -> Result<Vec<Remark>, String> {
    if text.trim().is_empty() {
        return Err("it is empty".into());
    }
    let lists = finding_lists(text)?;
    if lists.is_empty() {
        return Err("no line of it starts a JSON object with `findings`".into());
    }
    let mut remarks = Vec::new();
    for list in lists {
        let listed: Vec<Remark> =
            serde_json::from_value(list).map_err(|error| format!("its findings are malformed: {error}"))?;
        remarks.extend(listed);
    }
    Ok(remarks)
}

/// The `findings` of every JSON object in the text, since models wrap their answer in prose and fences.
fn finding_lists(text: &str) -> Result<Vec<Value>, String> {
    let mut lists = Vec::new();
    let mut rest = text;
    while let Some(start) = rest.find('{') {
        let (before, from_brace) = rest.split_at(start);
        let after_brace = &from_brace[1..];
        let mut values = serde_json::Deserializer::from_str(from_brace).into_iter::<Value>();
        let object = match values.next() {
            Some(Ok(object)) => object,
            Some(Err(error)) if after_brace.trim_start().starts_with("\"findings\"") => {
                return Err(format!("its JSON is broken: {error}"));
            }
            // It is only a brace in prose.
            _ => {
                rest = after_brace;
                continue;
            }
        };
        rest = &from_brace[values.byte_offset()..];

        let Some(findings) = object.get("findings") else { continue };
        let is_approval = findings.as_array().is_some_and(Vec::is_empty);
        if is_approval && rejects(&object) {
            return Err("it rejects the change, and gives no finding".into());
        }
        // An approval in the middle of a sentence may be an example.
        if is_approval && !ends_at_start_of_line(before) {
            continue;
        }
        lists.push(findings.clone());
    }
    Ok(lists)
}

fn ends_at_start_of_line(text: &str) -> bool {
    let last_line = text.rsplit('\n').next().unwrap_or_default();
    last_line.trim().trim_start_matches("```json").is_empty()
}

fn rejects(object: &Value) -> bool {
    VERDICT_KEYS.iter().any(|key| match &object[key] {
        Value::Bool(is_approved) => !is_approved,
        Value::String(verdict) => REJECTING_WORDS.iter().any(|word| verdict.to_lowercase().contains(word)),
        _ => false,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const OBJECTION: &str = r#"{"findings": [{"priority": "blocker", "message": "No"}]}"#;

    #[test]
    fn an_approval_elsewhere_in_the_text_hides_no_objection() {
        let remarks = read(&format!("I {{looked}}.\n```json\n{OBJECTION}\n```\nNot {{\"findings\": []}}")).unwrap();
        assert!(matches!(&remarks[..], [only] if only.priority().blocks() && only.is_for_a_person()));
    }

    #[test]
    fn only_a_list_of_findings_is_a_review() {
        let cut_short = format!("{{\"findings\": []}} or rather {}", &OBJECTION[..30]);
        let refused = [
            "",
            "LGTM",
            "{}",
            r#"{"findings": null}"#,
            r#"{"findings": ["fine"]}"#,
            r#"{"verdict": "fail", "findings": []}"#,
            r#"{"approved": false, "findings": []}"#,
            r#"Not {"findings": []}"#,
            &cut_short,
        ];
        for text in refused {
            assert!(read(text).is_err(), "{text}");
        }
        assert!(read(r#"{"findings": []}"#).unwrap().is_empty());
    }
}
