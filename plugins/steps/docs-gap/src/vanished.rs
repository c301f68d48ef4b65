//! BROKEN_LINK: a doc that names a symbol, route or file which the change renamed or removed.

use tidegate_analysis::change::{self, Change, File};
use tidegate_analysis::kinds::{BROKEN_LINK, ROUTE};
use tidegate_analysis::roles::{self, Role};
use tidegate_analysis::routes::Endpoint;
use tidegate_sdk::repo::{self, Matching, Tree};
use tidegate_sdk::report::{ChangedSymbol, Finding, Priority, Replacement};
use tidegate_sdk::syntax::{self, Part};
use tidegate_text::{paths, words};

use crate::docs::{self, Docs, Mention};

/// A line with one of these says itself that the thing is gone.
const OBITUARY: [&str; 6] = ["deprecated", "removed", "renamed", "formerly", "no longer", "previously"];

struct Gone<'a> {
    file: &'a File,
    name: String,
    /// What it is now called.
    successor: Option<String>,
    firm: bool,
}

pub fn find(change: &Change, docs: &mut Docs) -> Vec<Finding> {
    let symbols = change.sources().flat_map(|file| file.class.symbols.iter().map(move |symbol| (file, symbol)));
    let former = symbols
        .filter(|it| it.1.exported)
        .filter_map(|(file, symbol)| Some((file, symbol, change::former_name(symbol)?)));
    let (routes, code): (Vec<_>, Vec<_>) = former.partition(|it| it.1.kind == ROUTE);
    let gone = |file, symbol: &ChangedSymbol, name: &str, firm| Gone {
        file,
        name: name.into(),
        successor: symbol.old_name.as_ref().map(|_| symbol.name.clone()),
        firm,
    };
    let mut found: Vec<(Gone, Vec<Mention>)> = Vec::new();

    let mentions = docs.naming(&code.iter().map(|it| it.2.to_string()).collect::<Vec<_>>());
    for ((file, symbol, name), mentions) in code.into_iter().zip(mentions).filter(|it| !it.1.is_empty()) {
        if found.iter().all(|known| known.0.name != name) {
            found.extend(absence(name, symbol).map(|firm| (gone(file, symbol, name, firm), mentions)));
        }
    }
    let reshaped = |(_, route, was): &(&File, &ChangedSymbol, &str)| {
        route.old_name.is_none() || !Endpoint::parse(was).same_shape(&Endpoint::parse(&route.name))
    };
    let routes: Vec<_> = routes.into_iter().filter(reshaped).collect();
    let mentions = docs.showing(&routes.iter().map(|it| it.2.to_string()).collect::<Vec<_>>());
    found.extend(routes.into_iter().map(|(file, route, was)| gone(file, route, was, true)).zip(mentions));

    // A bare file name could be the reader's own file.
    let files: Vec<&File> = change
        .files
        .iter()
        .filter(|it| (it.is_deleted() || it.diff.old_path.is_some()) && it.diff.base_path().contains('/'))
        .collect();
    let mentions = docs.naming(&files.iter().map(|file| file.diff.base_path().to_string()).collect::<Vec<_>>());
    for (file, mut mentions) in files.into_iter().zip(mentions) {
        let was = file.diff.base_path();
        for Mention { path, lines } in &mut mentions {
            let document = docs.library.document(path).unwrap_or_default();
            let linked = |line: &u32| {
                document.links.iter().any(|link| link.line == *line && link.target.contains(paths::name(was)))
            };
            lines.retain(|line| {
                !linked(line)
                    && document.code.iter().any(|code| code.line == *line && code.text.trim_start_matches("./") == was)
            });
        }
        found.push((
            Gone {
                file,
                name: was.into(),
                successor: file.diff.old_path.as_ref().map(|_| file.path().into()),
                firm: true,
            },
            mentions,
        ));
    }
    found
        .iter()
        .flat_map(|(gone, mentions)| mentions.iter().map(move |it| (gone, it)))
        .filter_map(|(gone, it)| finding(change, docs, gone, it))
        .collect()
}

/// Whether the name is surely gone, perhaps gone, or (none) still offered.
fn absence(name: &str, symbol: &ChangedSymbol) -> Option<bool> {
    let query: Vec<String> = words::words(name).map(String::from).collect();
    let holders = repo::search(Tree::Head, &query, Matching::Exact, &roles::code_globs()).into_iter();
    let paths: Vec<String> = holders
        .filter(|it| it.hits.len() == query.len() && roles::role(&it.path) == Role::Source)
        .map(|it| it.path)
        .collect();
    let mut used = false;
    for outline in syntax::outline(Tree::Head, &paths, &[Part::Symbols, Part::Imports, Part::Mentions, Part::Literals])
    {
        let outline = outline.ok()?;
        let mut passed_on = outline.imports.iter().filter(|import| import.reexport).flat_map(|import| &import.bindings);
        if outline.symbols.iter().any(|it| it.name == name && it.exported)
            || passed_on.any(|binding| binding.alias == name)
        {
            return None;
        }
        used |= outline.mentions.iter().any(|it| it.name == name) || outline.literals.iter().any(|it| it.value == name);
    }
    let is_top_level = symbol.parent.is_none() && change::is_callable(symbol);
    (!used || is_top_level).then_some(is_top_level || words::is_compound(name))
}

fn finding(change: &Change, docs: &mut Docs, gone: &Gone, mention: &Mention) -> Option<Finding> {
    let (path, document) = (&mention.path, docs.library.document(&mention.path)?);
    let outdated = |line: &&u32| {
        let text = words::lines(&document.text, **line, **line);
        let has_successor =
            gone.successor.as_ref().is_some_and(|new| words::contains(&text, new.rsplit(' ').next().unwrap_or(new)));
        let deliberate = change.file(path).is_some_and(|doc| doc.diff.adds_line(**line))
            || OBITUARY.iter().any(|it| text.to_lowercase().contains(it));
        !deliberate && !has_successor
    };
    let lines: Vec<u32> = mention.lines.iter().filter(outdated).copied().collect();
    let first = *lines.first().filter(|_| !docs::is_about_the_past(path))?;
    let (fate, advice) = match &gone.successor {
        Some(new) => (format!("is now `{new}`"), format!("Write `{new}` instead.")),
        None => (format!("was removed from {}", gone.file.path()), "Take it out, or say what to use instead.".into()),
    };
    let fate = if gone.successor.is_none() && gone.name == gone.file.path() { "was deleted".into() } else { fate };
    let priority = if gone.firm { Priority::Critical } else { Priority::Medium };
    let mut finding = Finding::new(BROKEN_LINK, priority, path, format!("This names `{}`, which {fate}.", gone.name));
    if let Some(new) = gone.successor.as_ref().filter(|_| gone.firm) {
        let replace = |line: &u32| {
            replacements(&document, *line, &gone.name, new)
                .into_iter()
                .map(|(old, new)| Replacement { path: path.clone(), line: *line, old, new })
                .collect::<Vec<_>>()
        };
        finding.fixes = lines.iter().flat_map(replace).collect();
    }
    let others = (lines.len() > 1).then(|| {
        format!(
            "Also on {}.",
            lines[1..].iter().take(10).map(|line| format!("line {line}")).collect::<Vec<_>>().join(", ")
        )
    });
    Some(
        finding
            .line(first)
            .symbol(&gone.name)
            .suggest(path)
            .confidence(90)
            .advice(advice)
            .evidence([docs.quote(path, first)])
            .evidence(others),
    )
}

/// What to replace on a line, such that an ordinary word in the prose around it is left alone.
fn replacements(document: &tidegate_markdown::Document, line: u32, old: &str, new: &str) -> Vec<(String, String)> {
    if old.contains(' ') {
        let fixed = |route: &str| {
            route.split_once(' ').map_or("", |it| it.1).split("/{").next().unwrap_or_default().to_string()
        };
        let same_rest = Endpoint::parse(old).path().strip_prefix(&fixed(old))
            == Endpoint::parse(new).path().strip_prefix(&fixed(new));
        return (same_rest && fixed(old).len() > 1).then(|| (fixed(old), fixed(new))).into_iter().collect();
    }
    let spans: Vec<_> = document.code.iter().filter(|code| code.line == line && !code.in_block).collect();
    if words::is_compound(old) || spans.is_empty() {
        return vec![(old.into(), new.into())];
    }
    let renamed = |text: &str| {
        words::positions(text, old).collect::<Vec<_>>().iter().rev().fold(text.to_string(), |mut text, at| {
            text.replace_range(*at..at + old.len(), new);
            text
        })
    };
    spans
        .iter()
        .filter(|code| words::contains(&code.text, old))
        .map(|code| (format!("`{}`", code.text), format!("`{}`", renamed(&code.text))))
        .collect()
}
