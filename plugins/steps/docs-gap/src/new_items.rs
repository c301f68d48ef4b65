//! Which of a change's new symbols users would look for in the docs.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap};

use tidegate_analysis::change::{Change, File, is_callable};
use tidegate_analysis::kinds::{NEW_FEATURE, ROUTE};
use tidegate_analysis::usage::{self, Target};
use tidegate_analysis::{roles, settings};
use tidegate_sdk::repo::{self, Matching, Tree};
use tidegate_sdk::report::{ChangedSymbol, SymbolChange};
use tidegate_sdk::syntax::{self, Part};
use tidegate_text::{paths, words};

use crate::docs::{Docs, Mention};
use crate::peers::Peers;
use crate::public::{Interface, Reach};

/// With these, a page has a site generator publish what the source's own comments say.
const PUBLISHES_COMMENTS: [&str; 3] = ["autoclass", "automodule", ":::"];

/// A new exported symbol, and what is known of it.
pub struct Added<'a> {
    pub file: &'a File,
    pub symbol: &'a ChangedSymbol,
    pub mentions: Vec<Mention>,
    /// The top-level symbol that it is, or belongs to.
    owner: Target,
    /// Other product code uses its owner.
    is_used_inside: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ForUsers {
    /// It is public, its peers are documented, and it came with a feature.
    Surely,
    Likely,
    /// It is public, but the project does not document its like.
    Perhaps,
    /// A page publishes its doc comment, and it has none.
    InItsComment,
    No,
}

/// In the order of their files.
pub fn added_symbols<'a>(change: &'a Change, docs: &mut Docs, interface: &mut Interface) -> Vec<Added<'a>> {
    let removed = change.sources().flat_map(|file| file.symbols(SymbolChange::Removed));
    let moved: BTreeSet<&String> = removed.map(|symbol| &symbol.name).collect();
    let mut all = Vec::new();
    for file in change.sources().filter(|file| !file.is_reverted()) {
        let own_use = LazyCell::new(|| OwnUse::of(file));
        for symbol in file.symbols(SymbolChange::Added) {
            if symbol.exported
                && !moved.contains(&symbol.name)
                && is_really_new(file, symbol)
                && !own_use.internal.contains(&symbol.line)
            {
                let is_used_inside = symbol.kind == "class" && !file.is_added() && own_use.is_named_outside(symbol);
                let owner = Target::top_level(file.path(), symbol.parent.as_ref().unwrap_or(&symbol.name));
                all.push(Added { file, symbol, mentions: Vec::new(), owner, is_used_inside });
            }
        }
    }
    if all.is_empty() || docs.all().is_empty() {
        return Vec::new();
    }
    let owners: Vec<Target> = all.iter().map(|added| added.owner.clone()).collect();
    for (added, uses) in all.iter_mut().zip(usage::direct_uses(&mut interface.modules, &owners)) {
        added.is_used_inside |= uses.iter().any(|found| roles::is_source(&found.path));
    }
    let names: Vec<String> = all.iter().map(|added| added.symbol.name.clone()).collect();
    for (added, mentions) in all.iter_mut().zip(docs.mentioning(&names)) {
        added.mentions = mentions;
    }
    all
}

/// What a file shows of whether its symbols are for itself.
#[derive(Default)]
struct OwnUse {
    /// The lines of the symbols whose comment calls them internal.
    internal: BTreeSet<u32>,
    /// The lines that have each name.
    mentions: HashMap<String, Vec<u32>>,
}

impl OwnUse {
    fn of(file: &File) -> Self {
        let Some(outline) = syntax::outline_of(Tree::Head, file.path(), &[Part::Symbols, Part::Mentions]) else {
            return Self::default();
        };
        let internal = outline.symbols.iter().filter(|symbol| symbol.doc.contains("@internal"));
        Self {
            internal: internal.map(|symbol| symbol.line).collect(),
            mentions: outline.mentions.into_iter().map(|mention| (mention.name, mention.lines)).collect(),
        }
    }

    /// A class that other code of its file uses mostly holds that code's data.
    fn is_named_outside(&self, symbol: &ChangedSymbol) -> bool {
        let mut lines = self.mentions.get(&symbol.name).into_iter().flatten();
        lines.any(|line| !(symbol.line..=symbol.end_line).contains(line))
    }
}

/// A field may only have gained a declaration, and other files may have read a variable all along.
fn is_really_new(file: &File, symbol: &ChangedSymbol) -> bool {
    if symbol.kind == settings::VARIABLE {
        let holders =
            repo::search(Tree::Base, std::slice::from_ref(&symbol.name), Matching::Exact, &roles::code_globs());
        return !holders.iter().any(|holder| roles::is_source(&holder.path));
    }
    if symbol.kind != "field" {
        return true;
    }
    !words::contains(&repo::text(Tree::Base, file.diff.base_path()).unwrap_or_default(), &symbol.name)
}

impl Added<'_> {
    pub fn is_for_users(&self, peers: &Peers, docs: &mut Docs, interface: &mut Interface) -> ForUsers {
        let kind = self.symbol.kind.as_str();
        let is_feature = self.file.is(NEW_FEATURE);
        let is_outside_code = kind == ROUTE || settings::is_setting(kind);
        let is_public =
            if is_outside_code { self.file.changes_behaviour() } else { is_feature && self.is_offered(interface) };
        // Error codes are listed, however internal their file.
        let may_be_listed = is_outside_code || self.is_a_code_or_an_error() || (is_feature && !self.is_a_helper());
        let joins_a_list =
            may_be_listed && self.mentions.is_empty() && peers.are_listed() && self.file.changes_behaviour();
        if !is_public && !joins_a_list {
            return ForUsers::No;
        }
        if !is_outside_code && self.is_published_from_its_comment(docs) {
            return if self.lacks_the_usual_comment() { ForUsers::InItsComment } else { ForUsers::No };
        }
        // Many a key is read from something called options, so one is a setting only by its peers.
        let is_first_of_its_kind = peers.count == 0 && kind != settings::OPTION;
        let is_documented_here =
            if kind == settings::OPTION { peers.are_listed() } else { peers.are_often_documented() };
        if !is_documented_here {
            return if is_first_of_its_kind && is_feature { ForUsers::Likely } else { ForUsers::Perhaps };
        }
        if is_feature && kind != settings::OPTION { ForUsers::Surely } else { ForUsers::Likely }
    }

    /// A type, or a function or a class that the project's own code uses.
    fn is_a_helper(&self) -> bool {
        self.symbol.kind == "type" || (self.symbol.parent.is_none() && is_callable(self.symbol) && self.is_used_inside)
    }

    fn is_a_code_or_an_error(&self) -> bool {
        let name = &self.symbol.name;
        self.symbol.kind == "constant" || !name.contains(char::is_lowercase) || name.ends_with("Error")
    }

    /// Users can call it. Where the project declares no interface, a function that it never calls must be for them.
    fn is_offered(&self, interface: &mut Interface) -> bool {
        match interface.reach(&self.owner.path, &self.owner.name) {
            Reach::Public => is_callable(self.symbol) || self.symbol.kind == "export",
            Reach::Undeclared => is_callable(self.symbol) && self.symbol.parent.is_none() && !self.is_used_inside,
            Reach::Internal => false,
        }
    }

    /// It has no doc comment, and most of the others of its kind beside it have one.
    fn lacks_the_usual_comment(&self) -> bool {
        let Some(outline) = syntax::outline_of(Tree::Head, self.file.path(), &[Part::Symbols]) else { return false };
        let ChangedSymbol { name, kind, parent, .. } = self.symbol;
        let alike = outline.symbols.iter().filter(|any| any.exported && any.kind == *kind && any.parent == *parent);
        let (own, others): (Vec<_>, Vec<_>) = alike.partition(|any| any.name == *name);
        let commented = others.iter().filter(|other| !other.doc.is_empty()).count();
        is_callable(self.symbol) && own.iter().all(|any| any.doc.is_empty()) && commented * 2 > others.len()
    }

    /// Whether a page pulls in its class or its module as a whole.
    fn is_published_from_its_comment(&self, docs: &mut Docs) -> bool {
        let module = paths::module_name(self.file.path());
        let wholes: Vec<String> = self.symbol.parent.iter().cloned().chain([module.into()]).collect();
        for found in repo::search(Tree::Head, &wholes, Matching::Exact, &roles::prose_globs()) {
            let document = docs.library.document(&found.path).unwrap_or_default();
            for line in document.text.lines().filter(|line| PUBLISHES_COMMENTS.iter().any(|mark| line.contains(mark))) {
                if words::words(line).last().is_some_and(|last| wholes.iter().any(|whole| whole == last)) {
                    return true;
                }
            }
        }
        false
    }
}
