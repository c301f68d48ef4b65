//! Reading a reviewer's reply. Whatever is in doubt is no review.

use serde::Deserialize;
use serde_json::Value;
use tidegate_sdk::report::Priority;

const REFUSALS: [&str; 4] = ["fail", "reject", "block", "change"];

#[derive(Deserialize)]
pub struct Remark {
    /// That of an earlier finding which still holds.
    pub id: Option<String>,
    priority: String,
    pub path: Option<String>,
    pub line: Option<u32>,
    pub message: String,
    action: Option<String>,
}

impl Remark {
    /// One that is not known blocks.
    pub fn priority(&self) -> Priority {
        let all = [Priority::Critical, Priority::High, Priority::Medium, Priority::Low];
        all.into_iter().find(|it| it.name().eq_ignore_ascii_case(&self.priority)).unwrap_or(Priority::High)
    }

    pub fn is_for_a_person(&self) -> bool {
        self.action.as_deref() != Some("auto-fix")
    }
}

/// The remarks of every verdict in the text, since models wrap theirs in prose and fences.
pub fn read(text: &str) -> Result<Vec<Remark>, String> {
    let (mut verdicts, mut rest) = (Vec::new(), text);
    while let Some(start) = rest.find('{') {
        let mut values = serde_json::Deserializer::from_str(&rest[start..]).into_iter::<Value>();
        let looks_like_one = rest[start + 1..].trim_start().starts_with("\"findings\"");
        match values.next() {
            Some(Ok(value)) => {
                let stands_alone = rest[..start]
                    .rsplit('\n')
                    .next()
                    .is_some_and(|before| before.trim().trim_start_matches("```json").is_empty());
                let says_no = |key: &&str| {
                    value[key] == false
                        || value[key]
                            .as_str()
                            .is_some_and(|it| REFUSALS.iter().any(|no| it.to_lowercase().contains(no)))
                };
                match value.get("findings") {
                    Some(Value::Array(none))
                        if none.is_empty() && ["verdict", "approved", "status"].iter().any(says_no) =>
                    {
                        return Err("it rejects the change, and gives no finding".into());
                    }
                    // An approval in the middle of a sentence may be an example.
                    Some(Value::Array(none)) if none.is_empty() && !stands_alone => {}
                    findings => verdicts.extend(findings.cloned()),
                }
                rest = &rest[start + values.byte_offset()..];
            }
            Some(Err(error)) if looks_like_one => return Err(format!("its JSON is broken: {error}")),
            _ => rest = &rest[start + 1..],
        }
    }
    if verdicts.is_empty() {
        return Err(if text.trim().is_empty() {
            "it is empty"
        } else {
            "no line of it starts a JSON object with `findings`"
        }
        .into());
    }
    let lists = verdicts.into_iter().map(serde_json::from_value::<Vec<Remark>>).collect::<Result<Vec<_>, _>>();
    Ok(lists.map_err(|error| format!("its findings are malformed: {error}"))?.into_iter().flatten().collect())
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
        for text in ["", "LGTM", "{}", r#"{"findings": null}"#, r#"{"findings": ["fine"]}"#, &cut_short] {
            assert!(read(text).is_err(), "{text}");
        }
        assert!(
            read(r#"{"verdict": "fail", "findings": []}"#)
                .and(Ok(()))
                .or(read(r#"Not {"findings": []}"#).map(drop))
                .is_err()
        );
        assert!(read(r#"{"findings": []}"#).unwrap().is_empty());
    }
}
