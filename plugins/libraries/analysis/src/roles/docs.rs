//! Which files are docs, and of what sort.

use tidegate_text::{paths, words};

use super::folders::is_within;
use super::{PathParts, Role, role};

const MARKDOWN_EXTENSIONS: &[&str] = &["md", "mdx", "markdown"];
const OTHER_PROSE_EXTENSIONS: &[&str] = &["rst", "adoc"];

/// The stems of docs that often have no extension.
const PROJECT_PAPERS: &[&str] = &[
    "readme",
    "license",
    "licence",
    "copying",
    "notice",
    "authors",
    "contributors",
    "changelog",
    "changes",
    "history",
    "news",
    "contributing",
];

/// A record tells what was true when it was written, and is not kept up to date.
const RECORD_STEMS: &[&str] =
    &["changelog", "changes", "history", "news", "releases", "release-notes", "release_notes", "releasenotes"];
const RECORD_FOLDERS: &[&str] = &[
    "blog",
    "posts",
    "_posts",
    "news",
    "releases",
    "changelog",
    "changelogs",
    ".changeset",
    ".changes",
    "adr",
    "adrs",
    "rfcs",
    "archive",
    "plans",
    "proposals",
    "decisions",
];

/// The stems of docs about working on the project.
const CONTRIBUTOR_DOCS: &[&str] = &[
    "agents",
    "claude",
    "gemini",
    "code_of_conduct",
    "code-of-conduct",
    "contributing",
    "governance",
    "license",
    "licence",
    "security",
    "sponsors",
    "maintainers",
    "authors",
    "codeowners",
    "support",
    "pull_request_template",
];

pub(super) fn is_prose(file: &PathParts) -> bool {
    MARKDOWN_EXTENSIONS.contains(&file.extension)
        || OTHER_PROSE_EXTENSIONS.contains(&file.extension)
        || (!file.is_code && has_stem(file.name, PROJECT_PAPERS))
}

pub fn is_markdown(path: &str) -> bool {
    MARKDOWN_EXTENSIONS.contains(&paths::extension(path))
}

/// Markdown that is meant to stay true: no fixture, changelog or blog.
pub fn is_living_doc(path: &str) -> bool {
    is_markdown(path)
        && role(path) == Role::Doc
        && !has_stem(path, RECORD_STEMS)
        && !is_within(path, RECORD_FOLDERS)
        && !is_dated(path)
}

/// Whether its name or a folder's starts with a date, as a plan's or a post's does.
fn is_dated(path: &str) -> bool {
    path.split('/')
        .any(|name| matches!(name.as_bytes(), [b'2', b'0', _, _, b'-', b'0' | b'1', _, b'-', b'0'..=b'3', ..]))
}

/// A changelog, or one of the files that a tool makes one from.
pub fn is_change_note(path: &str) -> bool {
    let folders = [".changeset", ".changes", "changelog.d", "newsfragments"];
    role(path) != Role::Source && (has_stem(path, RECORD_STEMS) || is_within(path, &folders))
}

/// A living doc about the product, not about working on it.
pub fn is_product_doc(path: &str) -> bool {
    let is_hidden = paths::folders(path).any(|folder| folder.starts_with('.') || folder == "versioned_docs");
    is_living_doc(path) && !is_hidden && !has_stem(path, CONTRIBUTOR_DOCS)
}

/// Like `is_product_doc`, for a doc in any markup.
pub fn describes_product(path: &str) -> bool {
    let without_extension = path.rsplit_once('.').map_or(path, |(start, _)| start);
    role(path) == Role::Doc && is_product_doc(&format!("{without_extension}.md"))
}

/// A doc that tells of old versions on purpose.
pub fn is_about_the_past(path: &str) -> bool {
    let parts = words::parts(path);
    parts.iter().any(|part| ["migrat", "upgrad", "deprecat"].iter().any(|start| part.starts_with(start)))
}

pub fn is_readme(path: &str) -> bool {
    paths::stem(path).eq_ignore_ascii_case("readme")
}

/// The page that introduces its folder.
pub fn is_index_page(path: &str) -> bool {
    has_stem(path, &["index", "readme", "_index"])
}

pub fn markdown_globs() -> Vec<String> {
    MARKDOWN_EXTENSIONS.iter().map(|extension| format!("**/*.{extension}")).collect()
}

/// Globs for docs in any markup.
pub fn prose_globs() -> Vec<String> {
    MARKDOWN_EXTENSIONS.iter().chain(OTHER_PROSE_EXTENSIONS).map(|extension| format!("**/*.{extension}")).collect()
}

fn has_stem(path: &str, lower_case_stems: &[&str]) -> bool {
    lower_case_stems.contains(&paths::stem(path).to_lowercase().as_str())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn docs_are_told_apart_by_their_purpose() {
        // Path, living Markdown, about the product.
        for (path, living, product) in [
            ("README.md", true, true),
            ("docs/cart.rst", false, true),
            ("CONTRIBUTING.md", true, false),
            (".github/help.md", true, false),
            ("CHANGELOG.md", false, false),
            ("docs/blog/launch.md", false, false),
            ("tests/fixtures/page.md", false, false),
        ] {
            assert_eq!(is_living_doc(path), living, "{path}");
            assert_eq!(describes_product(path), product, "{path}");
            assert_eq!(is_product_doc(path), living && product, "{path}");
        }
    }
}
