//! JUnit XML, as runners really write it.

use roxmltree::{Document, Node};
use tidegate_text::paths;

use crate::{Results, Verdict};

pub struct RawCase<'a> {
    pub suites: Vec<&'a str>,
    pub class: &'a str,
    pub name: &'a str,
    pub file: &'a str,
}

impl RawCase<'_> {
    /// The file that its attributes name, or else the first.
    pub fn file_among(&self, files: &[String]) -> Option<String> {
        let hints: Vec<String> = [self.file, self.class]
            .iter()
            .chain(&self.suites)
            .map(|hint| format!("/{}/", hint.replace('.', "/")))
            .collect();
        let named = |file: &&String, key: &str| {
            hints.iter().any(|hint| hint.contains(&format!("/{}/", key.replace('.', "/")))) && !file.is_empty()
        };
        let by_path = files.iter().find(|file| named(file, file.rsplit_once('.').map_or(file, |it| it.0)));
        by_path.or_else(|| files.iter().find(|file| named(file, paths::stem(file)))).or(files.first()).cloned()
    }

    pub fn full_name(&self) -> String {
        [self.class, self.name].iter().filter(|part| !part.is_empty()).copied().collect::<Vec<_>>().join(" > ")
    }
}

/// `identify` gives each case's file and name. An empty name means that the case stands for a file that did not load.
pub fn read(xml: &str, results: &mut Results, identify: impl Fn(&RawCase) -> Option<(String, String)>) {
    // Failure messages carry terminal codes, which XML does not allow.
    let xml = xml.replace(|character: char| character.is_control() && !character.is_whitespace(), "");
    let Ok(document) = Document::parse(&xml) else { return };
    for node in document.descendants().filter(|node| node.has_tag_name("testcase")) {
        let mut suites: Vec<&str> =
            node.ancestors().filter(|it| it.has_tag_name("testsuite")).filter_map(|it| it.attribute("name")).collect();
        suites.reverse();
        let attribute = |name| node.attribute(name).unwrap_or_default();
        let raw = RawCase { suites, class: attribute("classname"), name: attribute("name"), file: attribute("file") };
        match (identify(&raw), verdict(node)) {
            (Some((file, name)), Verdict::Failed(said)) if name.is_empty() => results.break_file(&file, &said),
            (Some((file, name)), verdict) if !name.is_empty() => results.add(&file, &name, verdict),
            _ => {}
        }
    }
}

fn verdict(case: Node) -> Verdict {
    let child = |names: &[&str]| case.children().find(|child| names.contains(&child.tag_name().name()));
    match (child(&["skipped"]), child(&["failure", "error"])) {
        (Some(_), _) => Verdict::Skipped,
        (None, Some(failure)) => {
            let (message, body) =
                (failure.attribute("message").unwrap_or_default(), failure.text().unwrap_or_default().trim());
            Verdict::Failed(if body.contains(message.lines().next().unwrap_or_default()) {
                body.into()
            } else {
                format!("{message}\n{body}")
            })
        }
        (None, None) => Verdict::Passed,
    }
}
