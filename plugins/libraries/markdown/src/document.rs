//! What a Markdown file links to, names and is divided into.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use crate::Renderer;
use crate::mentions::ShownRequest;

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
    /// Those of its headings, for each renderer that was asked about.
    pub(crate) anchors: RefCell<HashMap<Renderer, Rc<Vec<String>>>>,
    pub(crate) line_starts: OnceCell<Vec<usize>>,
    pub(crate) requests: OnceCell<Vec<ShownRequest>>,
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

impl Document {
    pub fn parse(text: &str) -> Self {
        crate::parse::parse(text)
    }

    /// The first and last line of the section that holds a line, its subsections included.
    pub fn section_around(&self, line: u32) -> (u32, u32) {
        let (above, below) = self.headings.split_at(self.headings.partition_point(|heading| heading.line <= line));
        let (first, next_heading) = match above.last() {
            Some(own) => (own.line, below.iter().find(|heading| heading.level <= own.level)),
            None => (1, below.first()),
        };
        (first, next_heading.map_or(u32::MAX, |heading| heading.line - 1))
    }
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
        let found: Vec<_> =
            document.headings.iter().map(|heading| (heading.text.as_str(), heading.id.as_deref())).collect();
        assert_eq!(found, [("Setup", Some("go")), ("GET /orders/{id}", None)]);
    }
}
