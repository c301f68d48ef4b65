//! BROKEN_LINK: a link that the change wrote wrong, or whose target it moved or removed.

use tidegate_analysis::change::{Change, File};
use tidegate_analysis::kinds::BROKEN_LINK;
use tidegate_analysis::{roles, search};
use tidegate_markdown::{Broken, Document, Library, Link, Resolution};
use tidegate_sdk::repo::{self, Status, Tree};
use tidegate_sdk::report::{Finding, Priority, Replacement};
use tidegate_text::{paths, words};

use crate::docs::{self, longest_word};
use crate::link_repair::{self, Breakage};
use crate::served_anyway;

pub fn find(change: &Change, head: &mut Library) -> Vec<Finding> {
    let mut checker = Checker { change, base: Library::new(Tree::Base), head };
    let clues = checker.clues();
    let mut pages = search::files_with_any(&clues, &roles::markdown_globs());
    pages.extend(change.files.iter().filter(|file| !file.is_deleted()).map(|file| file.path().to_string()));
    pages.retain(|page| roles::is_living_doc(page));
    words::distinct(pages).iter().flat_map(|page| checker.check_page(page, &clues)).collect()
}

struct BrokenLink {
    breakage: Breakage,
    /// None if only its anchor is missing.
    missing_file: Option<String>,
}

struct Checker<'a> {
    change: &'a Change,
    base: Library,
    head: &'a mut Library,
}

impl Checker<'_> {
    /// Words that a link to anything which the change took away must hold.
    fn clues(&mut self) -> Vec<String> {
        let mut lost: Vec<String> = Vec::new();
        for file in &self.change.files {
            let old_path = file.diff.base_path();
            if file.left_its_path() {
                let lost_folders = paths::ancestors(old_path).take_while(|folder| !repo::exists(Tree::Head, folder));
                lost.extend(lost_folders.map(|folder| paths::name(folder).into()));
                lost.push(paths::stem(old_path).into());
                lost.push(paths::module_name(old_path).into());
            } else if may_lose_anchors(file) {
                let kept = anchors(self.head, old_path);
                for anchor in anchors(&mut self.base, old_path).into_iter().filter(|anchor| !kept.contains(anchor)) {
                    lost.push(anchor);
                    // A fragment may be percent-encoded or in another case, so the page's name is a clue too.
                    lost.push(paths::module_name(old_path).into());
                }
            }
        }
        words::distinct(lost.iter().filter_map(|name| longest_word(name)).map(String::from))
    }

    /// One finding for each broken target, however often the page links to it.
    fn check_page(&mut self, page: &str, clues: &[String]) -> Vec<Finding> {
        let mut findings: Vec<Finding> = Vec::new();
        let Some(document) = self.head.document(page) else { return findings };
        let edit = self.change.file(page);
        let old_page = edit.map_or(page, |file| file.diff.base_path());
        for link in document.links.iter().filter(|link| may_have_broken(link, edit, clues)) {
            let Some(BrokenLink { mut breakage, missing_file }) = self.broken_link(page, old_page, link) else {
                continue;
            };
            if let Some(target) = &breakage.new_target
                && !matches!(self.head.resolve(page, &Link { target: target.clone(), ..*link }), Resolution::Found(_))
            {
                breakage.new_target = None;
            }
            match findings.iter_mut().find(|finding| finding.key == link.target) {
                Some(known) => {
                    known.evidence.push(format!("Also on line {}.", link.line));
                    if known.priority != Priority::Low {
                        known.fixes.extend(fix(page, link, &breakage));
                    }
                }
                None => {
                    let mut finding = finding(page, &document, link, &breakage);
                    if let Some(why) = missing_file.and_then(|path| served_anyway::why(link, &path)) {
                        finding.priority = Priority::Low;
                        finding.evidence.push(why);
                        finding.fixes.clear();
                    }
                    findings.push(finding);
                }
            }
        }
        findings
    }

    /// None for a link that works, or that was broken before the change.
    fn broken_link(&mut self, page: &str, old_page: &str, link: &Link) -> Option<BrokenLink> {
        let now = self.head.resolve(page, link);
        if matches!(now, Resolution::Found(_) | Resolution::External) {
            return None;
        }
        let old_document = self.base.document(old_page).unwrap_or_default();
        let is_new_link = old_document.links.iter().all(|old| old.target != link.target);
        let old_target = match self.base.resolve(old_page, link) {
            Resolution::Found(path) => Some(path),
            _ => None,
        };
        let broken = match (now, &old_target) {
            (Resolution::Broken(broken), _) if old_target.is_some() || is_new_link => broken,
            (Resolution::Unverified, Some(path)) if !repo::exists(Tree::Head, path) => Broken::NoFile(path.clone()),
            _ => return None,
        };
        Some(match broken {
            Broken::NoFile(path) => {
                let breakage = link_repair::no_file(self.change, page, link, &path, old_target.as_deref());
                BrokenLink { breakage, missing_file: Some(path) }
            }
            Broken::NoAnchor { page: target, anchor } => {
                let old_anchors = self.base.heading_anchors(&target);
                let new_anchors = self.head.heading_anchors(&target);
                let breakage = link_repair::no_anchor(link, &target, &anchor, &old_anchors, &new_anchors);
                BrokenLink { breakage, missing_file: None }
            }
        })
    }
}

fn may_lose_anchors(file: &File) -> bool {
    file.diff.status == Status::Modified
        && roles::is_markdown(file.path())
        && file.diff.hunks.iter().any(|hunk| hunk.old_lines > 0)
}

fn anchors(library: &mut Library, page: &str) -> Vec<String> {
    let mut anchors = library.heading_anchors(page);
    if let Some(document) = library.document(page) {
        anchors.extend_from_slice(&document.html_anchors);
    }
    anchors
}

/// The change wrote the link, moved its page, or took away something that it names.
fn may_have_broken(link: &Link, edit: Option<&File>, clues: &[String]) -> bool {
    if edit.is_some_and(|file| file.diff.old_path.is_some() || file.diff.adds_line(link.line)) {
        return true;
    }
    words::words(&link.target.replace("%20", " ")).any(|word| clues.iter().any(|clue| clue == word))
}

fn fix(page: &str, link: &Link, breakage: &Breakage) -> Option<Replacement> {
    let new = breakage.new_target.clone()?;
    Some(Replacement { path: page.into(), line: link.line, old: link.target.clone(), new })
}

fn finding(page: &str, document: &Document, link: &Link, breakage: &Breakage) -> Finding {
    let advice = match &breakage.new_target {
        Some(target) => format!("Link to {target} instead."),
        None => "Point it at what is there, or remove it.".into(),
    };
    let mut finding = Finding::new(BROKEN_LINK, Priority::Critical, page, &breakage.message)
        .line(link.line)
        .key(&link.target)
        .suggest(page)
        .advice(advice)
        .evidence([docs::quote(document, link.line)]);
    finding.fixes.extend(fix(page, link, breakage));
    finding
}
