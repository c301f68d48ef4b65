//! Whether an edited page closes a gap.

use tidegate_analysis::change::{Change, full_name};
use tidegate_analysis::kinds::{BROKEN_LINK, INCOMPLETE_DOC, NEW_DOC_NEEDED, README_NEEDED};
use tidegate_analysis::roles;
use tidegate_analysis::routes::Endpoint;
use tidegate_markdown::{Document, Library, Resolution};
use tidegate_sdk::repo::{self, ChangedFile, Tree};
use tidegate_sdk::report::Finding;
use tidegate_text::words;

/// A name with fewer words than this around it is listed, not described.
const MIN_WORDS: usize = 5;

pub fn closes(change: &Change, gap: &Finding, file: &ChangedFile, library: &mut Library) -> bool {
    let Some(document) = library.document(&file.path) else { return false };
    let symbol = change.sources().flat_map(|it| it.present_symbols()).find(|it| Some(full_name(it)) == gap.symbol);
    let naming = |name: &str| {
        if name.contains(" /") { document.lines_showing(&Endpoint::parse(name)) } else { document.lines_naming(name) }
    };
    let old_text = repo::text(Tree::Head, &file.path).unwrap_or_default();
    let line_rewritten = gap.line.is_some_and(|line| file.removes_line(line));
    match gap.kind.as_str() {
        NEW_DOC_NEEDED | README_NEEDED => {
            let right_page = gap.suggested_path.as_ref() == Some(&file.path)
                || gap.kind == NEW_DOC_NEEDED && roles::is_product_doc(&file.path);
            let named = symbol.is_some_and(|symbol| naming(&symbol.name).iter().any(|line| file.adds_line(*line)));
            right_page && named && words::words(&written_text(file, &document)).count() >= MIN_WORDS
        }
        _ if gap.path != file.path => false,
        BROKEN_LINK => match &gap.symbol {
            Some(name) => {
                line_rewritten
                    && naming(name).iter().all(|line| {
                        file.adds_line(*line) && !old_text.contains(&words::lines(&document.text, *line, *line))
                    })
            }
            None => {
                let same = document.links.iter().filter(|link| link.target == gap.key);
                same.into_iter().all(|link| matches!(library.resolve(&file.path, link), Resolution::Found(_)))
            }
        },
        kind => {
            let mut parameters =
                symbol.into_iter().flat_map(|it| &it.parameters).flat_map(|parameter| words::words(&parameter.name));
            let explained = !gap.key.is_empty() || parameters.all(|name| words::contains(&document.text, name));
            let old_value_gone = kind == INCOMPLETE_DOC
                || gap.key.is_empty()
                || !words::contains(&written_text(file, &document), &gap.key);
            let edited = line_rewritten
                || kind == INCOMPLETE_DOC && words::words(&written_text(file, &document)).count() >= MIN_WORDS;
            edited && explained && old_value_gone
        }
    }
}

/// An index that only points at a new page is kept along with it.
pub fn links_to_any(file: &ChangedFile, pages: &[&ChangedFile], library: &mut Library) -> bool {
    let document = library.document(&file.path).unwrap_or_default();
    let mut written = document.links.iter().filter(|link| file.adds_line(link.line));
    written.any(|link| matches!(library.resolve(&file.path, link), Resolution::Found(path) if pages.iter().any(|page| page.path == path)))
}

fn written_text(file: &ChangedFile, document: &Document) -> String {
    document.text.split_inclusive('\n').zip(1..).filter(|(_, line)| file.adds_line(*line)).map(|pair| pair.0).collect()
}
