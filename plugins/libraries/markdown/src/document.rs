//! What a Markdown file links to, names and is divided into.

use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd};

#[derive(Default)]
pub struct Document {
    pub text: String,
    pub headings: Vec<Heading>,
    pub links: Vec<Link>,
    pub code: Vec<Code>,
    /// The `id`s and `name`s of HTML elements, and attribute lists' ids.
    pub html_anchors: Vec<String>,
    pub front_matter: String,
    /// Some of it is pulled in when the site is built, so its anchors cannot all be known.
    pub has_includes: bool,
}

pub struct Heading {
    pub line: u32,
    pub level: usize,
    pub text: String,
    /// From `{#id}` after the text.
    pub id: Option<String>,
}

pub struct Link {
    pub line: u32,
    /// As written.
    pub target: String,
    /// From raw HTML, which site generators pass through unchanged.
    pub in_html: bool,
}

/// A code span, or one line of a code block.
pub struct Code {
    pub line: u32,
    pub text: String,
    pub in_block: bool,
}

const INCLUDES: [&str; 6] = ["--8<--", "<!--@include", "{% include", "{{#include", "{{<", "```{include}"];

impl Document {
    pub fn parse(text: &str) -> Self {
        let source = as_common_mark(text);
        let starts: Vec<usize> = source.match_indices('\n').map(|found| found.0).collect();
        let line_at = |offset: usize| starts.partition_point(|end| *end < offset) as u32 + 1;
        let generated = |line: &str| {
            line.starts_with("::: ") && line.contains('.') || line.starts_with("import ") && line.contains(".md")
        };
        let has_includes = INCLUDES.iter().any(|mark| text.contains(mark)) || text.lines().any(generated);
        let mut document = Self { text: text.into(), has_includes, ..Self::default() };

        let options = Options::ENABLE_TABLES
            | Options::ENABLE_FOOTNOTES
            | Options::ENABLE_STRIKETHROUGH
            | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
        let parser = Parser::new_ext(&source, options);
        for (_, definition) in parser.reference_definitions().iter() {
            document.links.push(Link {
                line: line_at(definition.span.end - 1),
                target: definition.dest.to_string(),
                in_html: false,
            });
        }
        let (mut in_heading, mut in_block, mut in_metadata, mut in_image) = (false, false, false, false);
        for (event, range) in parser.into_offset_iter() {
            let line = line_at(range.start);
            if let (Event::Text(text) | Event::Code(text), Some(heading), true) =
                (&event, document.headings.last_mut(), in_heading && !in_image)
            {
                heading.text.push_str(text);
            }
            match event {
                Event::Start(Tag::Heading { level, .. }) => {
                    document.headings.push(Heading { line, level: level as usize, text: String::new(), id: None });
                    in_heading = true;
                }
                Event::Start(Tag::Link { link_type: LinkType::Inline, dest_url, .. }) => {
                    document.link(&source, range, &dest_url, line_at)
                }
                Event::Start(Tag::Image { link_type, dest_url, .. }) => {
                    in_image = true;
                    if link_type == LinkType::Inline {
                        document.link(&source, range, &dest_url, line_at);
                    }
                }
                Event::Start(Tag::CodeBlock(_)) => in_block = true,
                Event::Start(Tag::MetadataBlock(_)) => in_metadata = true,
                Event::End(TagEnd::Image) => in_image = false,
                Event::End(TagEnd::Heading(_) | TagEnd::CodeBlock | TagEnd::MetadataBlock(_)) => {
                    (in_heading, in_block, in_metadata) = (false, false, false)
                }
                Event::Text(text) if in_metadata => document.front_matter.push_str(&text),
                Event::Text(text) if in_block => {
                    document.code.extend(text.lines().zip(line..).map(|(text, line)| Code {
                        line,
                        text: text.into(),
                        in_block,
                    }));
                }
                Event::Text(text) => document.html_anchors.extend(attribute_id(&text).map(|it| it.1.into())),
                Event::Code(text) => document.code.push(Code { line, text: text.to_string(), in_block }),
                Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) => {
                    document.html(&source[range.clone()], |at| line_at(range.start + at))
                }
                _ => {}
            }
        }
        for heading in &mut document.headings {
            if let Some((text, id)) = attribute_id(&heading.text) {
                (heading.id, heading.text) = (Some(id.into()), text.trim_end().into());
            }
        }
        document.links.sort_by(|a, b| (a.line, &a.target).cmp(&(b.line, &b.target)));
        document
    }

    fn link(&mut self, source: &str, range: std::ops::Range<usize>, target: &str, line_at: impl Fn(usize) -> u32) {
        // The text may wrap, and it is the target that has to be edited.
        let at = source[range.clone()].rfind("](").map_or(range.start, |at| range.start + at);
        self.links.push(Link { line: line_at(at), target: target.into(), in_html: false });
    }

    fn html(&mut self, html: &str, line_at: impl Fn(usize) -> u32) {
        let commented = |at: usize| html[..at].rfind("<!--") > html[..at].rfind("-->");
        for (at, _) in html.match_indices('=').filter(|found| !commented(found.0)) {
            let name = html[..at].rsplit(char::is_whitespace).next().unwrap_or_default();
            let rest = &html[at + 1..];
            let quote = rest.chars().next().filter(|first| matches!(first, '"' | '\''));
            let value = quote
                .map_or_else(|| rest.split([' ', '>', '\n']).next(), |quote| rest[1..].split(quote).next())
                .unwrap_or_default();
            match name {
                "id" | "name" => self.html_anchors.push(value.into()),
                "href" | "src" => self.links.push(Link { line: line_at(at), target: value.into(), in_html: true }),
                _ => {}
            }
        }
    }

    /// The first and last line of the section that holds a line, its subsections included.
    pub fn section_around(&self, line: u32) -> (u32, u32) {
        let at = self.headings.partition_point(|heading| heading.line <= line);
        let own = at.checked_sub(1).map(|at| &self.headings[at]);
        let next = self.headings[at..].iter().find(|heading| own.is_none_or(|own| heading.level <= own.level));
        (own.map_or(1, |heading| heading.line), next.map_or(u32::MAX, |heading| heading.line - 1))
    }
}

/// The text before a closing `{#id}` or `{: #id .class}`, and the id.
fn attribute_id(text: &str) -> Option<(&str, &str)> {
    let (before, list) = text.trim_end().strip_suffix('}')?.rsplit_once('{')?;
    Some((before, list.split([' ', ':']).find_map(|attribute| attribute.strip_prefix('#'))?))
}

/// Line for line, without what CommonMark would misread: MkDocs indents the body of a note or tab, which
/// would be code, and an MDX comment would start a paragraph that swallows the link definitions after it.
fn as_common_mark(text: &str) -> String {
    let mut inside = false;
    let dedent = |line| {
        let line: &str = line;
        let body = line.strip_prefix("    ").filter(|_| inside);
        inside = body.is_some()
            || inside && line.trim().is_empty()
            || ["!!! ", "??? ", "???+ ", "=== \""].iter().any(|it| line.starts_with(it));
        if line.starts_with("{/*") && line.trim_end().ends_with("*/}") { "\n" } else { body.unwrap_or(line) }
    };
    text.split_inclusive('\n').map(dedent).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn links_are_found_on_the_line_of_their_target_and_never_in_code() {
        let text = "[a\nb](one.md) `[c](no.md)`\n\n```\n[d](no.md)\n```\n\n[e]: two.md\n\n<img\n src=\"three.png\">\n\n\
                    <!-- <a href=\"no.md\"> -->\n\n!!! note\n\n    [f](four.md)\n";
        let found: Vec<_> = Document::parse(text).links.into_iter().map(|link| (link.line, link.target)).collect();
        assert_eq!(
            found,
            [(2, "one.md".into()), (8, "two.md".into()), (11, "three.png".into()), (17, "four.md".into())]
        );
    }

    #[test]
    fn only_an_id_is_taken_off_a_heading() {
        let document = Document::parse("# Setup {#go}\n\n## GET /orders/{id}\n");
        let found: Vec<_> = document.headings.iter().map(|it| (it.text.as_str(), it.id.as_deref())).collect();
        assert_eq!(found, [("Setup", Some("go")), ("GET /orders/{id}", None)]);
    }
}
