//! The difference between two outlines' symbols.

use std::collections::BTreeMap;

use tidegate_analysis::languages;
use tidegate_analysis::modules::{ALL, DEFAULT};
use tidegate_sdk::repo::ChangedFile;
use tidegate_sdk::report::{ChangedSymbol, SymbolChange};
use tidegate_sdk::syntax::{Binding, FileOutline, Parameter, Symbol};

/// A symbol's kind when a file only passes it on.
pub const REEXPORT: &str = "export";

/// With more ways than this to pair old and new symbols, no renames are looked for.
const MAX_PAIRS: usize = 250_000;
/// Declarations of one name that are no more lines apart than this count as one span.
const MAX_OVERLOAD_GAP: u32 = 30;

/// What makes a symbol the same one on both sides.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub parent: Option<String>,
    pub name: String,
}

impl Key {
    pub fn of(symbol: &ChangedSymbol) -> Self {
        Self { parent: symbol.parent.clone(), name: symbol.name.clone() }
    }
}

type Symbols = BTreeMap<Key, Symbol>;

pub fn diff(file: &ChangedFile, before: Option<&FileOutline>, after: Option<&FileOutline>) -> Vec<ChangedSymbol> {
    // Symbols are taken out of both as they are paired.
    let mut old = before.map(|outline| by_key(file.base_path(), outline)).unwrap_or_default();
    let mut new = after.map(|outline| by_key(&file.path, outline)).unwrap_or_default();
    let mut changed = take_shared(&mut old, &mut new);
    if let (Some(before), Some(after)) = (before, after) {
        for symbol in &mut changed {
            narrow_to_edited_overload(symbol, before, after);
        }
    }

    let mut renames = Vec::new();
    // Outermost first, so that a renamed class's members are found under its new name.
    while let Some((old_key, new_key)) = find_rename(&old, &new) {
        let was = old.remove(&old_key).expect("it is a key");
        let now = new.remove(&new_key).expect("it is a key");
        rename_parent(&mut old, &was.name, &now.name);
        changed.extend(take_shared(&mut old, &mut new));
        renames.push(ChangedSymbol {
            old_name: Some(was.name.clone()),
            exported: was.exported || now.exported,
            ..described(&now, Some(&was), SymbolChange::Renamed)
        });
    }
    changed.extend(renames);
    changed.extend(outermost(&new, SymbolChange::Added));
    changed.extend(outermost(&old, SymbolChange::Removed));
    changed.sort_by_key(|symbol| (symbol.change == SymbolChange::Removed, symbol.line));
    changed
}

fn by_key(path: &str, outline: &FileOutline) -> Symbols {
    let mut symbols = Symbols::new();
    for symbol in outline.symbols.iter().filter(|symbol| !outline.in_test_section(symbol.line)) {
        let key = Key { parent: symbol.parent.clone(), name: symbol.name.clone() };
        let symbol = match symbols.get(&key) {
            Some(earlier) => merged(earlier, symbol),
            None => symbol.clone(),
        };
        symbols.insert(key, symbol);
    }
    if !languages::semantics(path).reexports_are_deliberate(outline) {
        return symbols;
    }
    for import in outline.imports.iter().filter(|import| import.reexport) {
        for binding in import.bindings.iter().filter(|binding| binding.alias != ALL && binding.alias != DEFAULT) {
            let key = Key { parent: None, name: binding.alias.clone() };
            symbols.entry(key).or_insert_with(|| reexport(binding, import.line));
        }
    }
    symbols
}

/// Overloads, and a getter with its setter, count as one symbol.
fn merged(earlier: &Symbol, later: &Symbol) -> Symbol {
    let main = if later.kind == "type" { earlier } else { later };
    Symbol {
        exported: earlier.exported || later.exported,
        line: if later.line <= earlier.end_line + MAX_OVERLOAD_GAP { earlier.line } else { later.line },
        interface_hash: earlier.interface_hash.wrapping_add(later.interface_hash),
        code_hash: earlier.code_hash.wrapping_add(later.code_hash),
        parameters: fitting_both(&earlier.parameters, &later.parameters),
        ..main.clone()
    }
}

/// Where just one of several declarations was edited, the change is on its lines.
fn narrow_to_edited_overload(changed: &mut ChangedSymbol, before: &FileOutline, after: &FileOutline) {
    let is_namesake = |symbol: &&Symbol| symbol.name == changed.name && symbol.parent == changed.parent;
    let old_hashes: Vec<u64> = before.symbols.iter().filter(is_namesake).map(|symbol| symbol.code_hash).collect();
    let namesakes = after.symbols.iter().filter(is_namesake);
    let edited: Vec<&Symbol> = namesakes.filter(|symbol| !old_hashes.contains(&symbol.code_hash)).collect();
    if let [only] = edited[..] {
        changed.line = only.line;
        changed.end_line = only.end_line;
    }
}

/// Parameters that take every call which either list takes.
fn fitting_both(earlier: &[Parameter], later: &[Parameter]) -> Vec<Parameter> {
    let (longer, shorter) = if earlier.len() > later.len() { (earlier, later) } else { (later, earlier) };
    let mut parameters = longer.to_vec();
    for (position, parameter) in parameters.iter_mut().enumerate() {
        parameter.optional |= shorter.get(position).is_none_or(|other| other.optional);
    }
    if let Some(last) = parameters.last_mut() {
        last.variadic |= shorter.iter().any(|other| other.variadic);
    }
    parameters
}

/// Its code is the name that it passes on.
fn reexport(binding: &Binding, line: u32) -> Symbol {
    let hash = binding.name.bytes().fold(0_u64, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
    Symbol {
        name: binding.alias.clone(),
        kind: REEXPORT.into(),
        parent: None,
        exported: true,
        line,
        end_line: line,
        signature: binding.alias.clone(),
        parameters: Vec::new(),
        interface_hash: 0,
        code_hash: hash,
        shape_hash: hash,
        doc: String::new(),
    }
}

/// Takes out the symbols that both sides have, and gives those of them that changed.
fn take_shared(old: &mut Symbols, new: &mut Symbols) -> Vec<ChangedSymbol> {
    let mut changed = Vec::new();
    old.retain(|key, was| {
        let Some(now) = new.remove(key) else { return true };
        changed.extend(compare(was, &now));
        false
    });
    changed
}

fn compare(old: &Symbol, new: &Symbol) -> Option<ChangedSymbol> {
    let definition_moved = (old.kind == REEXPORT) != (new.kind == REEXPORT);
    let change = if definition_moved {
        SymbolChange::Body
    } else if old.exported != new.exported && new.parent.is_none() {
        // To other files, it came or went.
        if old.exported {
            return Some(described(old, None, SymbolChange::Removed));
        }
        SymbolChange::Added
    } else if is_value_for_function(old, new) || is_value_for_function(new, old) {
        SymbolChange::Body
    } else if old.interface_hash != new.interface_hash {
        SymbolChange::Signature
    } else if old.code_hash != new.code_hash {
        SymbolChange::Body
    } else {
        return None;
    };
    Some(described(new, Some(old), change))
}

/// A value such as `memoize(total)` can be called as well, and its parameters are not known.
fn is_value_for_function(value: &Symbol, function: &Symbol) -> bool {
    matches!(value.kind.as_str(), "constant" | "field") && matches!(function.kind.as_str(), "function" | "method")
}

/// The keys of a symbol that left, and of one that came with the same code or in the same place.
fn find_rename(old: &Symbols, new: &Symbols) -> Option<(Key, Key)> {
    if old.len() * new.len() > MAX_PAIRS {
        return None;
    }
    let same_code = find_pair(old, new, |was, now| {
        // `limit: number` is the same code in every type, so a field must also be where the other was.
        let is_telling = was.kind != "field" || was.line.abs_diff(now.line) <= 3;
        was.shape_hash == now.shape_hash && is_telling && members(old, was).eq(members(new, now))
    });
    if same_code.is_some() || old.len() != 1 {
        return same_code;
    }
    find_pair(old, new, |was, now| {
        was.line == now.line && !was.parameters.is_empty() && was.parameters == now.parameters
    })
}

fn find_pair(old: &Symbols, new: &Symbols, fits: impl Fn(&Symbol, &Symbol) -> bool) -> Option<(Key, Key)> {
    for (old_key, was) in old {
        for (new_key, now) in new {
            if old_key.parent == new_key.parent && was.kind == now.kind && fits(was, now) {
                return Some((old_key.clone(), new_key.clone()));
            }
        }
    }
    None
}

fn members<'a>(symbols: &'a Symbols, parent: &'a Symbol) -> impl Iterator<Item = &'a String> {
    symbols.keys().filter(|key| key.parent.as_ref() == Some(&parent.name)).map(|key| &key.name)
}

fn rename_parent(symbols: &mut Symbols, old_name: &str, new_name: &str) {
    for (mut key, symbol) in std::mem::take(symbols) {
        if key.parent.as_deref() == Some(old_name) {
            key.parent = Some(new_name.into());
        }
        symbols.insert(key, symbol);
    }
}

/// A class that came or went stands for its members.
fn outermost(symbols: &Symbols, change: SymbolChange) -> Vec<ChangedSymbol> {
    let names: Vec<&String> = symbols.keys().map(|key| &key.name).collect();
    let is_outermost = |symbol: &&Symbol| symbol.parent.as_ref().is_none_or(|parent| !names.contains(&parent));
    symbols.values().filter(is_outermost).map(|symbol| described(symbol, None, change)).collect()
}

fn described(symbol: &Symbol, old: Option<&Symbol>, change: SymbolChange) -> ChangedSymbol {
    ChangedSymbol {
        name: symbol.name.clone(),
        kind: symbol.kind.clone(),
        change,
        parent: symbol.parent.clone(),
        exported: symbol.exported,
        line: symbol.line,
        end_line: symbol.end_line,
        signature: symbol.signature.clone(),
        parameters: symbol.parameters.clone(),
        old_name: None,
        old_signature: old.map(|old| old.signature.clone()),
        old_parameters: old.map(|old| old.parameters.clone()).unwrap_or_default(),
    }
}
