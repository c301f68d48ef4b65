//! Findings as a Markdown artifact.

use tidegate_sdk::report::{self, Finding};

/// Reports findings, most urgent first, and lists them in an artifact if one is named.
pub fn publish(mut findings: Vec<Finding>, artifact: Option<&str>, title: &str) {
    findings.sort_by_key(|finding| (finding.priority as u8, std::cmp::Reverse(finding.confidence)));
    let entries: Vec<String> = findings.iter().map(|finding| entry(&finding.report(), finding)).collect();
    if let Some(name) = artifact {
        report::artifact(name, &format!("# {title}\n\n{}", or_none(entries.join("\n"))));
    }
}

pub fn entry(id: &str, finding: &Finding) -> String {
    let mut lines = vec![format!("## {} ({}) in {}\n", finding.kind, finding.priority.name(), code(&place(finding)))];
    lines.push(format!("{}\n", escaped(&finding.message)));
    lines.push(format!("- Id: {id}"));
    lines.extend(finding.suggested_path.iter().map(|path| format!("- File to edit or create: {}", code(path))));
    lines.extend(finding.evidence.iter().map(|evidence| format!("- Evidence: {}", escaped(evidence))));
    lines.extend((!finding.advice.is_empty()).then(|| format!("- Next: {}", escaped(&finding.advice))));
    lines.join("\n") + "\n"
}

pub fn place(finding: &Finding) -> String {
    finding.line.map_or_else(|| finding.path.clone(), |line| format!("{}:{line}", finding.path))
}

pub fn or_none(text: String) -> String {
    if text.is_empty() { "None.\n".into() } else { text }
}

/// A code span that the text cannot close.
pub fn code(text: &str) -> String {
    let ticks = "`".repeat(text.split(|character| character != '`').map(str::len).max().unwrap_or(0) + 1);
    let padding = if ticks.len() > 1 { " " } else { "" };
    format!("{ticks}{padding}{}{padding}{ticks}", text.replace('\n', " "))
}

/// One line in which code spans stay code, and nothing else is markup.
pub fn escaped(text: &str) -> String {
    let text = text.replace('\n', " ");
    let balanced = text.matches('`').count().is_multiple_of(2) && !text.contains("``");
    let (mut shown, mut in_code) = (String::new(), false);
    for character in text.chars() {
        if character == '`' && balanced {
            in_code = !in_code;
        } else if !in_code && "\\`*[]<>|&".contains(character) {
            shown.push('\\');
        }
        shown.push(character);
    }
    shown
}
