//! The anchors that each renderer gives a page's headings.

use std::collections::HashSet;

use crate::{Document, Renderer};

/// One anchor for each heading, in order.
pub fn of_headings(document: &Document, renderer: Renderer) -> Vec<String> {
    let (slug, separator): (fn(&str) -> String, _) = match renderer {
        Renderer::MkDocs => (python_markdown, '_'),
        Renderer::VitePress => (vitepress, '-'),
        Renderer::GitHub | Renderer::Docusaurus | Renderer::Unknown => (github, '-'),
    };
    let mut taken = HashSet::new();
    let anchor = |heading: &crate::Heading| {
        let base = match &heading.id {
            // GitHub shows an explicit id as part of the heading, but such a page was written for a site.
            Some(id) => id.clone(),
            None => slug(heading.text.trim()),
        };
        let mut numbered =
            std::iter::once(base.clone()).chain((1..).map(|number| format!("{base}{separator}{number}")));
        numbered.find(|anchor| taken.insert(anchor.clone())).unwrap_or_default()
    };
    document.headings.iter().map(anchor).collect()
}

pub fn has(document: &Document, renderer: Renderer, fragment: &str) -> bool {
    // GitHub looks an anchor up in lower case.
    let lenient = matches!(renderer, Renderer::GitHub | Renderer::Unknown);
    let same = |anchor: &String| anchor == fragment || lenient && anchor.to_lowercase() == fragment.to_lowercase();
    let renderers = if renderer == Renderer::Unknown {
        &[Renderer::GitHub, Renderer::MkDocs, Renderer::VitePress][..]
    } else {
        &[renderer]
    };
    let is_line = fragment.strip_prefix('L').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    let built_in =
        matches!(fragment, "" | "top") || lenient && (is_line || fragment == "readme") || fragment.starts_with(":~:");
    built_in
        || document.html_anchors.iter().any(same)
        || renderers.iter().any(|it| of_headings(document, *it).iter().any(same))
}

fn github(text: &str) -> String {
    let kept = |c: &char| c.is_alphanumeric() || matches!(c, '-' | '_' | ' ' | '\u{fe0f}' | '\u{300}'..='\u{36f}');
    text.to_lowercase().chars().filter(kept).map(|c| if c == ' ' { '-' } else { c }).collect()
}

fn python_markdown(text: &str) -> String {
    let kept: String = unaccented(text).filter(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | ' ')).collect();
    collapsed(kept.trim(), |c| matches!(c, '-' | ' '))
}

fn vitepress(text: &str) -> String {
    let slug = collapsed(&unaccented(text).collect::<String>(), |c| {
        c.is_whitespace() || c.is_ascii_punctuation() || "“”‘’".contains(c)
    });
    let slug = slug.trim_matches('-');
    if slug.starts_with(|c: char| c.is_ascii_digit()) { format!("_{slug}") } else { slug.into() }
}

/// In lower case.
fn unaccented(text: &str) -> impl Iterator<Item = char> {
    use unicode_normalization::UnicodeNormalization;
    text.nfkd().filter(|c| !('\u{300}'..='\u{36f}').contains(c)).flat_map(char::to_lowercase)
}

/// Turns each run of separators into one hyphen.
fn collapsed(text: &str, separates: impl Fn(char) -> bool) -> String {
    let mut characters: Vec<char> = text.chars().map(|c| if separates(c) { '-' } else { c }).collect();
    characters.dedup_by(|a, b| *a == '-' && *b == '-');
    characters.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_renderer_has_its_own_slugs() {
        let document = Document::parse("# Build — fast\n# x\n# x\n# x-1\n# 🚀 Go\n# 1. `Café.open()`\n");
        assert_eq!(of_headings(&document, Renderer::GitHub), ["build--fast", "x", "x-1", "x-1-1", "-go", "1-caféopen"]);
        assert_eq!(of_headings(&document, Renderer::MkDocs), ["build-fast", "x", "x_1", "x-1", "go", "1-cafeopen"]);
        assert_eq!(
            of_headings(&document, Renderer::VitePress),
            ["build-—-fast", "x", "x-1", "x-1-1", "🚀-go", "_1-cafe-open"]
        );
    }
}
