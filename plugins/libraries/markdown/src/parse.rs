//! From Markdown text to a [`Document`].

use std::ops::Range;

use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd};

use crate::{Code, Document, Heading, Link};

/// How site generators pull another file into a page.
const INCLUDE_MARKS: [&str; 6] = ["--8<--", "<!--@include", "{% include", "{{#include", "{{<", "```{include}"];
/// How MkDocs starts a note or a tab.
const INDENTED_BLOCK_MARKS: [&str; 4] = ["!!! ", "??? ", "???+ ", "=== \""];

pub fn parse(text: &str) -> Document {
    let source = as_common_mark(text);
    let mut builder = Builder {
        source: &source,
        line_ends: source.match_indices('\n').map(|(offset, _)| offset).collect(),
        block: Block::Other,
        in_image: false,
        document: Document { text: text.into(), has_includes: has_includes(text), ..Document::default() },
    };
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
    let parser = Parser::new_ext(&source, options);
    for (_, definition) in parser.reference_definitions().iter() {
        let line = builder.line_at(definition.span.end - 1);
        builder.document.links.push(Link { line, target: definition.dest.to_string(), in_html: false });
    }
    for (event, range) in parser.into_offset_iter() {
        builder.add_event(event, range);
    }
    builder.finish()
}

struct Builder<'a> {
    source: &'a str,
    /// The offset of each `\n`.
    line_ends: Vec<usize>,
    block: Block,
    in_image: bool,
    document: Document,
}

/// The kind of block that the parser is in.
#[derive(PartialEq)]
enum Block {
    Heading,
    Code,
    FrontMatter,
    Other,
}

impl Builder<'_> {
    fn line_at(&self, offset: usize) -> u32 {
        self.line_ends.partition_point(|end| *end < offset) as u32 + 1
    }

    fn add_event(&mut self, event: Event, range: Range<usize>) {
        let line = self.line_at(range.start);
        match event {
            Event::Start(Tag::Heading { level, .. }) => {
                self.document.headings.push(Heading { line, level: level as usize, text: String::new(), id: None });
                self.block = Block::Heading;
            }
            Event::Start(Tag::CodeBlock(_)) => self.block = Block::Code,
            Event::Start(Tag::MetadataBlock(_)) => self.block = Block::FrontMatter,
            Event::End(TagEnd::Heading(_) | TagEnd::CodeBlock | TagEnd::MetadataBlock(_)) => self.block = Block::Other,
            Event::Start(Tag::Link { link_type: LinkType::Inline, dest_url, .. }) => self.add_link(range, &dest_url),
            Event::Start(Tag::Image { link_type, dest_url, .. }) => {
                self.in_image = true;
                if link_type == LinkType::Inline {
                    self.add_link(range, &dest_url);
                }
            }
            Event::End(TagEnd::Image) => self.in_image = false,
            Event::Text(text) => self.add_text(&text, line),
            Event::Code(text) => {
                self.add_to_heading(&text);
                self.document.code.push(Code { line, text: text.to_string(), in_block: false });
            }
            Event::Start(Tag::HtmlBlock) | Event::InlineHtml(_) => self.add_html(range),
            _ => {}
        }
    }

    fn add_text(&mut self, text: &str, first_line: u32) {
        match self.block {
            Block::FrontMatter => self.document.front_matter.push_str(text),
            Block::Code => {
                for (line, text) in (first_line..).zip(text.lines()) {
                    self.document.code.push(Code { line, text: text.into(), in_block: true });
                }
            }
            Block::Heading | Block::Other => {
                self.add_to_heading(text);
                if let Some((_, id)) = split_attribute_id(text) {
                    self.document.html_anchors.push(id.into());
                }
            }
        }
    }

    /// An image's description is no part of a heading's text.
    fn add_to_heading(&mut self, text: &str) {
        if self.block == Block::Heading
            && !self.in_image
            && let Some(heading) = self.document.headings.last_mut()
        {
            heading.text.push_str(text);
        }
    }

    fn add_link(&mut self, range: Range<usize>, target: &str) {
        // A link's text may wrap, and it is the target's line that has to be edited.
        let target_offset = range.start + self.source[range].rfind("](").unwrap_or(0);
        let line = self.line_at(target_offset);
        self.document.links.push(Link { line, target: target.into(), in_html: false });
    }

    fn add_html(&mut self, range: Range<usize>) {
        let html = &self.source[range.clone()];
        for (offset, _) in html.match_indices('=') {
            let before = &html[..offset];
            let is_in_comment = before.rfind("<!--") > before.rfind("-->");
            if is_in_comment {
                continue;
            }
            let value = attribute_value(&html[offset + 1..]);
            match before.rsplit(char::is_whitespace).next() {
                Some("id" | "name") => self.document.html_anchors.push(value.into()),
                Some("href" | "src") => {
                    let line = self.line_at(range.start + offset);
                    self.document.links.push(Link { line, target: value.into(), in_html: true });
                }
                _ => {}
            }
        }
    }

    fn finish(mut self) -> Document {
        for heading in &mut self.document.headings {
            if let Some((text, id)) = split_attribute_id(&heading.text) {
                heading.id = Some(id.into());
                heading.text = text.trim_end().into();
            }
        }
        self.document.links.sort_by(|a, b| (a.line, &a.target).cmp(&(b.line, &b.target)));
        self.document
    }
}

/// The value that starts right after an HTML attribute's `=`.
fn attribute_value(text: &str) -> &str {
    let value = match text.chars().next() {
        Some(quote @ ('"' | '\'')) => text[1..].split(quote).next(),
        _ => text.split([' ', '>', '\n']).next(),
    };
    value.unwrap_or_default()
}

/// The text before a closing `{#id}` or `{: #id .class}`, and the id.
fn split_attribute_id(text: &str) -> Option<(&str, &str)> {
    let (before, list) = text.trim_end().strip_suffix('}')?.rsplit_once('{')?;
    let id = list.split([' ', ':']).find_map(|attribute| attribute.strip_prefix('#'))?;
    Some((before, id))
}

fn has_includes(text: &str) -> bool {
    if INCLUDE_MARKS.iter().any(|mark| text.contains(mark)) {
        return true;
    }
    text.lines().any(|line| {
        let is_generated_reference = line.starts_with("::: ") && line.contains('.');
        let is_imported_page = line.starts_with("import ") && line.contains(".md");
        is_generated_reference || is_imported_page
    })
}

/// The same lines, without what CommonMark would misread.
fn as_common_mark(text: &str) -> String {
    let mut source = String::with_capacity(text.len());
    let mut in_indented_block = false;
    for line in text.split_inclusive('\n') {
        // MkDocs indents the body of a note or tab, which CommonMark would take for code.
        if in_indented_block && let Some(body) = line.strip_prefix("    ") {
            source += body;
            continue;
        }
        if !line.trim().is_empty() {
            in_indented_block = INDENTED_BLOCK_MARKS.iter().any(|mark| line.starts_with(mark));
        }
        // An MDX comment would start a paragraph that swallows the link definitions after it.
        let is_mdx_comment = line.starts_with("{/*") && line.trim_end().ends_with("*/}");
        source += if is_mdx_comment { "\n" } else { line };
    }
    source
}
