//! Which of a change's new symbols users would look for in the docs.

use std::collections::BTreeSet;

use tidegate_analysis::change::{Change, File, is_callable};
use tidegate_analysis::kinds::NEW_FEATURE;
use tidegate_analysis::roles;
use tidegate_analysis::usage::{self, Target};
use tidegate_sdk::report::{ChangedSymbol, SymbolChange};
use tidegate_text::words;

use crate::docs::{Docs, Mention};
use crate::public::{Interface, Reach};

pub const MAX_PEERS: usize = 40;
/// So many documented siblings make a list.
const MIN_LISTED: usize = 3;
/// The kinds of symbol that are code, as against flags, settings and routes.
const CODE_KINDS: &[&str] = &["function", "method", "class", "type", "field", "constant", "export"];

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
    Surely,
    Perhaps,
    No,
}

/// In the order of their files.
pub fn added_symbols<'a>(change: &'a Change, docs: &mut Docs, interface: &mut Interface) -> Vec<Added<'a>> {
    let removed = change.sources().flat_map(|file| file.symbols(SymbolChange::Removed));
    let moved: BTreeSet<&String> = removed.map(|symbol| &symbol.name).collect();
    let mut all = Vec::new();
    for file in change.sources().filter(|file| !file.is_reverted()) {
        for symbol in
            file.symbols(SymbolChange::Added).filter(|symbol| symbol.exported && !moved.contains(&symbol.name))
        {
            let owner = Target::top_level(file.path(), symbol.parent.as_ref().unwrap_or(&symbol.name));
            all.push(Added { file, symbol, mentions: Vec::new(), owner, is_used_inside: false });
        }
    }
    if all.is_empty() || docs.all().is_empty() {
        return Vec::new();
    }
    let owners: Vec<Target> = all.iter().map(|added| added.owner.clone()).collect();
    for (added, uses) in all.iter_mut().zip(usage::direct_uses(&mut interface.modules, &owners)) {
        added.is_used_inside = uses.iter().any(|found| roles::is_source(&found.path));
    }
    let names: Vec<String> = all.iter().map(|added| added.symbol.name.clone()).collect();
    for (added, mentions) in all.iter_mut().zip(docs.mentioning(&names)) {
        added.mentions = mentions;
    }
    all
}

impl Added<'_> {
    /// With `weigh`, its siblings are looked up in the docs too, which is slow.
    pub fn is_for_users(&self, weigh: bool, docs: &mut Docs, interface: &mut Interface) -> ForUsers {
        let is_feature = self.file.is(NEW_FEATURE);
        let kind = self.symbol.kind.as_str();
        if !CODE_KINDS.contains(&kind) && self.file.changes_behaviour() {
            return if is_feature && kind != "option" { ForUsers::Surely } else { ForUsers::Perhaps };
        }
        if is_feature && self.is_offered(interface) {
            return ForUsers::Surely;
        }
        if weigh && self.mentions.is_empty() && self.joins_a_documented_list(docs, interface) {
            return if is_feature { ForUsers::Surely } else { ForUsers::Perhaps };
        }
        ForUsers::No
    }

    /// Users can call it. Where the project declares no interface, a function that it never calls must be for them.
    fn is_offered(&self, interface: &mut Interface) -> bool {
        match interface.reach(&self.owner.path, &self.owner.name) {
            Reach::Public => is_callable(self.symbol) || self.symbol.kind == "export",
            Reach::Undeclared => is_callable(self.symbol) && self.symbol.parent.is_none() && !self.is_used_inside,
            Reach::Internal => false,
        }
    }

    /// Most of its siblings are in the docs, as error codes are, however internal their file.
    fn joins_a_documented_list(&self, docs: &mut Docs, interface: &mut Interface) -> bool {
        let mut siblings = Vec::new();
        for other in &interface.modules.get(self.file.path()).symbols {
            let is_alike = other.exported && other.parent == self.symbol.parent && other.kind == self.symbol.kind;
            if is_alike
                && siblings.len() < MAX_PEERS
                && other.name != self.symbol.name
                && words::is_compound(&other.name)
            {
                siblings.push(other.name.clone());
            }
        }
        if siblings.len() < MIN_LISTED {
            return false;
        }
        let documented = docs.naming(&siblings).iter().filter(|mentions| !mentions.is_empty()).count();
        documented >= MIN_LISTED && documented * 3 >= siblings.len() * 2
    }
}
