//! Which code uses a symbol, by name or through its callers.

mod callers;
mod candidates;

pub use callers::{Caller, callers_within, tests_using};

use std::collections::HashMap;

use tidegate_sdk::report::ChangedSymbol;
use tidegate_sdk::syntax::{self, Mention, Symbol};
use tidegate_text::words;

use crate::languages::{self, in_vocabulary};
use crate::modules::{Modules, Origin};

/// Bounds what is held while symbols are looked for.
const TARGETS_PER_BATCH: usize = 4096;

/// A symbol to look for.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Target {
    pub path: String,
    pub name: String,
    /// The class or type that it is a member of.
    pub owner: Option<String>,
}

impl Target {
    pub fn new(path: &str, name: &str, kind: &str, parent: Option<&String>) -> Self {
        match parent {
            Some(class) if matches!(kind, "method" | "field") => Self::member(path, class, name),
            _ => Self::top_level(path, name),
        }
    }

    pub fn top_level(path: &str, name: &str) -> Self {
        Self { path: path.into(), name: name.into(), owner: None }
    }

    pub fn changed(path: &str, symbol: &ChangedSymbol) -> Self {
        Self::new(path, &symbol.name, &symbol.kind, symbol.parent.as_ref())
    }

    fn declared(path: &str, symbol: &Symbol) -> Self {
        Self::new(path, &symbol.name, &symbol.kind, symbol.parent.as_ref())
    }

    fn member(path: &str, class: &str, name: &str) -> Self {
        // A constructor runs when its class is named.
        if in_vocabulary(name, |words| words.constructors) {
            return Self::top_level(path, class);
        }
        Self { path: path.into(), name: name.into(), owner: Some(class.into()) }
    }

    fn origin(&self) -> Origin {
        Origin::new(&self.path, &self.name)
    }
}

#[derive(Clone)]
pub struct Use {
    pub path: String,
    /// What the file calls it.
    pub name: String,
    pub lines: Vec<u32>,
    /// How many callers lie between.
    pub hops: usize,
}

/// For each target, the other files whose code names it.
pub fn direct_uses(modules: &mut Modules, targets: &[Target]) -> Vec<Vec<Use>> {
    targets.chunks(TARGETS_PER_BATCH).flat_map(|batch| direct_uses_of_batch(modules, batch)).collect()
}

fn direct_uses_of_batch(modules: &mut Modules, targets: &[Target]) -> Vec<Vec<Use>> {
    let candidates = candidates::files_that_may_use(modules, targets);
    modules.load(candidates.iter().flatten());

    // First each name that a file could use a target by, and then in one batch the lines on which it does.
    let mut uses: Vec<Vec<Use>> = Vec::new();
    for (target, files) in targets.iter().zip(candidates) {
        let mut possible = Vec::new();
        for path in files {
            for name in names_in(modules, &path, target) {
                possible.push(Use { path: path.clone(), name, lines: Vec::new(), hops: 0 });
            }
        }
        uses.push(possible);
    }
    let files = words::distinct(uses.iter().flatten().map(|possible| possible.path.clone()));
    let names = words::distinct(uses.iter().flatten().map(|possible| possible.name.clone()));
    let mentions: HashMap<&String, Vec<Mention>> =
        files.iter().zip(syntax::find_mentions(modules.tree, &files, &names)).collect();
    for of_target in &mut uses {
        for possible in of_target.iter_mut() {
            if let Some(mention) = mentions[&possible.path].iter().find(|mention| mention.name == possible.name) {
                possible.lines = lines_of_use(modules, &possible.path, mention);
            }
        }
        of_target.retain(|possible| !possible.lines.is_empty());
        of_target.shrink_to_fit();
    }
    uses
}

/// Whether a line starts by giving a value to a variable of this name, as `name := 1` or `let a, name = f()` do.
pub fn declares_variable(line: &str, name: &str) -> bool {
    let Some((left, right)) = line.split_once('=') else { return false };
    let is_a_list_of_names = !left.contains(['(', '.', '[', '{', '<', '>', '!']) && !right.starts_with(['=', '>']);
    // After a colon comes its type.
    is_a_list_of_names && words::contains(left.split(':').next().unwrap_or(left), name)
}

fn names_in(modules: &mut Modules, file: &str, target: &Target) -> Vec<String> {
    if target.owner.is_none() {
        return modules.local_names(file, &target.origin());
    }
    // The receiver's type is unknown, so a member counts where its file is used, or where its name is distinctive.
    if words::is_compound(&target.name) || modules.uses_directly(file, &target.path) {
        return vec![target.name.clone()];
    }
    Vec::new()
}

/// Importing a name is not using it, so that mention is left out.
fn lines_of_use(modules: &mut Modules, path: &str, mention: &Mention) -> Vec<u32> {
    let mut lines = mention.lines.clone();
    let module = modules.get(path);
    let imports = module.imports.iter().filter(|import| import.binds(&mention.name));
    if languages::semantics(path).imports_are_mentions()
        && let Some(import_line) = imports.map(|import| import.dependency.line).min()
        && let Some(index) = lines.iter().position(|line| *line >= import_line)
    {
        lines.remove(index);
    }
    lines
}
