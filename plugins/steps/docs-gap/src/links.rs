//! BROKEN_LINK: a link that the change wrote wrong, or whose target it moved or removed.

use tidegate_analysis::change::{Change, File};
use tidegate_analysis::kinds::BROKEN_LINK;
use tidegate_analysis::roles;
use tidegate_markdown::{Broken, Library, Link, Resolution, split_target};
use tidegate_sdk::repo::{self, Matching, Status, Tree};
use tidegate_sdk::report::{Finding, Priority, Replacement};
use tidegate_text::{paths, words};

pub fn find(change: &Change, head: &mut Library) -> Vec<Finding> {
    let mut base = Library::new(Tree::Base);
    let edited = change.files.iter().filter(|file| !file.is_deleted() && roles::is_living_doc(file.path()));
    let clues = clues(change, &mut base, head);
    let holders = if clues.is_empty() {
        Vec::new()
    } else {
        repo::search(Tree::Head, &clues, Matching::Exact, &roles::markdown_globs())
    };
    let pages = holders
        .into_iter()
        .map(|file| file.path)
        .filter(|path| roles::is_living_doc(path))
        .chain(edited.map(|file| file.path().into()));

    let mut findings: Vec<Finding> = Vec::new();
    for page in words::distinct(pages) {
        let (Some(document), file) = (head.document(&page), change.file(&page)) else { continue };
        let old_page = file.map_or(page.as_str(), |file| file.diff.base_path());
        let may_have_broken = |link: &&Link| {
            let own = file.is_some_and(|file| file.diff.old_path.is_some() || file.diff.adds_line(link.line));
            own || words::words(&link.target.replace("%20", " ")).any(|word| clues.iter().any(|clue| clue == word))
        };
        for link in document.links.iter().filter(may_have_broken) {
            let now = head.resolve(&page, link);
            if matches!(now, Resolution::Found(_) | Resolution::External) {
                continue;
            }
            let was_there =
                base.document(old_page).is_some_and(|old| old.links.iter().any(|it| it.target == link.target));
            let before = if let Resolution::Found(path) = base.resolve(old_page, link) { Some(path) } else { None };
            let broken = match (now, &before) {
                (Resolution::Broken(broken), _) if before.is_some() || !was_there => broken,
                (Resolution::Unverified, Some(path)) if !repo::exists(Tree::Head, path) => Broken::NoFile(path.clone()),
                _ => continue,
            };
            let (message, mended) = match &broken {
                Broken::NoFile(path) => no_file(change, &page, link, path, before.as_deref()),
                Broken::NoAnchor { page, anchor } => no_anchor(&mut base, head, link, page, anchor),
            };
            let works = |target: &String| {
                matches!(head.resolve(&page, &Link { target: target.clone(), ..*link }), Resolution::Found(_))
            };
            let mended = mended.filter(works);
            let fix = mended.iter().map(|new| Replacement {
                path: page.clone(),
                line: link.line,
                old: link.target.clone(),
                new: new.clone(),
            });
            if let Some(known) = findings.iter_mut().find(|it| it.path == page && it.key == link.target) {
                known.evidence.push(format!("Also on line {}.", link.line));
                known.fixes.extend(fix);
                continue;
            }
            let advice = mended
                .as_ref()
                .map_or("Point it at what is there, or remove it.".into(), |new| format!("Link to {new} instead."));
            let finding = Finding::new(BROKEN_LINK, Priority::Critical, &page, message)
                .line(link.line)
                .key(&link.target)
                .suggest(&page);
            let quoted = format!("{}: {}", link.line, words::quote_line(&document.text, link.line));
            findings.push(Finding { fixes: fix.collect(), ..finding.advice(advice).evidence([quoted]) });
        }
    }
    findings
}

/// Words that a link to anything which the change took away must hold.
fn clues(change: &Change, base: &mut Library, head: &mut Library) -> Vec<String> {
    let longest = |text: &str| words::words(text).max_by_key(|word| word.len()).map(String::from);
    let mut clues = Vec::new();
    for file in &change.files {
        let was = file.diff.base_path();
        if file.is_deleted() || file.diff.old_path.is_some() {
            let folders = paths::ancestors(was).take_while(|folder| !repo::exists(Tree::Head, folder)).map(paths::name);
            clues.extend(folders.chain([paths::stem(was), paths::module_name(was)]).filter_map(longest));
        } else if file.diff.status == Status::Modified
            && roles::among("md mdx markdown", paths::extension(was))
            && removes_anchor(file)
        {
            let anchors = |library: &mut Library| {
                let in_html = library.document(was).map(|document| document.html_anchors.clone());
                [library.heading_anchors(was), in_html.unwrap_or_default()].concat()
            };
            let kept = anchors(head);
            let lost = anchors(base).into_iter().filter(|anchor| !kept.contains(anchor));
            // A fragment may be percent-encoded or in another case, so the page's name is a clue too.
            clues.extend(lost.flat_map(|anchor| [longest(&anchor), longest(paths::module_name(was))]).flatten());
        }
    }
    words::distinct(clues)
}

fn removes_anchor(file: &File) -> bool {
    file.diff.hunks.iter().any(|hunk| hunk.old_lines > 0)
}

/// The message, and the target to use instead if there is one.
fn no_file(change: &Change, page: &str, link: &Link, named: &str, before: Option<&str>) -> (String, Option<String>) {
    let Some(was) = before else { return (format!("This links to {named}, which does not exist."), None) };
    let moved_with = |file: &File| {
        let inside =
            file.diff.old_path.as_ref()?.strip_prefix(was).filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
        Some(file.path().strip_suffix(inside)?.to_string())
    };
    let Some(now) =
        change.files.iter().find_map(moved_with).or_else(|| repo::exists(Tree::Head, was).then(|| was.into()))
    else {
        return (format!("This links to {was}, which was deleted."), None);
    };
    let message = match now == was {
        true => format!("This page moved, so its link to {was} now leads to {named}."),
        false => format!("This links to {was}, which moved to {now}."),
    };
    let (written, rest) = split_target(&link.target);
    // The new link keeps the old one's style: from the root or not, with an extension or not.
    let mut path = if written.starts_with('/') {
        let root = was.rsplit_once(written.trim_matches('/').trim_end_matches(".html")).map_or("", |it| it.0);
        format!("/{}", now.strip_prefix(root).unwrap_or(&now))
    } else {
        let relative = paths::relative(paths::folder(page), &now);
        if written.starts_with("./") && !relative.starts_with('.') { format!("./{relative}") } else { relative }
    };
    if paths::extension(written) != paths::extension(was) {
        path = format!(
            "{}{}",
            path.rsplit_once('.').map_or(path.as_str(), |it| it.0),
            if written.ends_with(".html") { ".html" } else { "" }
        );
    }
    let slash = if written.ends_with('/') && !path.ends_with('/') { "/" } else { "" };
    (message, Some(format!("{}{slash}{rest}", path.replace(' ', "%20").replace('(', "%28").replace(')', "%29"))))
}

fn no_anchor(
    base: &mut Library,
    head: &mut Library,
    link: &Link,
    page: &str,
    anchor: &str,
) -> (String, Option<String>) {
    let (old, new) = (base.heading_anchors(page), head.heading_anchors(page));
    let Some(at) = old.iter().position(|known| known == anchor) else {
        return (format!("{page} has no heading or anchor `#{anchor}`."), None);
    };
    // Reworded, if the headings are as many as before and this one is new in its place.
    let reworded = new.get(at).filter(|now| old.len() == new.len() && !old.contains(now));
    let fate = reworded.map_or("was removed".into(), |now| format!("is now `#{now}`"));
    (
        format!("The heading `#{anchor}` of {page} {fate}."),
        reworded.map(|now| format!("{}#{now}", split_target(&link.target).0)),
    )
}
