//! The difference between two outlines' symbols.

use std::collections::BTreeMap;

use tidegate_analysis::roles::among;
use tidegate_sdk::report::{ChangedSymbol, SymbolChange};
use tidegate_sdk::syntax::{FileOutline, Symbol};

/// A symbol's kind when a file only passes it on.
pub const REEXPORT: &str = "export";

type Key = (Option<String>, String);

pub fn diff(before: Option<&FileOutline>, after: Option<&FileOutline>) -> Vec<ChangedSymbol> {
    let (mut old, mut new) = (by_key(before), by_key(after));
    let mut changed = Vec::new();
    let mut compare_shared = |old: &mut BTreeMap<Key, Symbol>, new: &mut BTreeMap<Key, Symbol>| {
        for key in old.keys().filter(|key| new.contains_key(*key)).cloned().collect::<Vec<_>>() {
            changed.extend(old.remove(&key).zip(new.remove(&key)).and_then(|(old, new)| compare(&old, &new)));
        }
    };
    compare_shared(&mut old, &mut new);

    let mut renames = Vec::new();
    // Outermost first, so that a renamed class's members are found under its new name.
    while let Some((from, to)) = renamed_pair(&old, &new) {
        let (was, is) = (old.remove(&from).expect("it is a key"), new.remove(&to).expect("it is a key"));
        let adopt = |(key, symbol): (Key, Symbol)| {
            (if key.0.as_ref() == Some(&was.name) { (Some(is.name.clone()), key.1) } else { key }, symbol)
        };
        old = std::mem::take(&mut old).into_iter().map(adopt).collect();
        compare_shared(&mut old, &mut new);
        renames.push(ChangedSymbol {
            old_name: Some(was.name.clone()),
            exported: was.exported || is.exported,
            ..described(&is, Some(&was), SymbolChange::Renamed)
        });
    }
    changed.extend(renames);
    for (symbols, change) in [(&new, SymbolChange::Added), (&old, SymbolChange::Removed)] {
        // A new class stands for its members.
        let names: Vec<&String> = symbols.keys().map(|key| &key.1).collect();
        let outermost =
            symbols.values().filter(|symbol| symbol.parent.as_ref().is_none_or(|parent| !names.contains(&parent)));
        changed.extend(outermost.map(|symbol| described(symbol, None, change)));
    }
    changed.sort_by_key(|symbol| (symbol.change == SymbolChange::Removed, symbol.line));
    changed
}

/// Overloads, and a getter with its setter, count as one symbol.
fn by_key(outline: Option<&FileOutline>) -> BTreeMap<Key, Symbol> {
    let mut symbols: BTreeMap<Key, Symbol> = BTreeMap::new();
    let Some(outline) = outline else { return symbols };
    for symbol in outline.symbols.iter().filter(|symbol| !outline.in_test_section(symbol.line)) {
        let key = (symbol.parent.clone(), symbol.name.clone());
        let merged = symbols.get(&key).map_or_else(
            || symbol.clone(),
            |earlier| Symbol {
                exported: earlier.exported || symbol.exported,
                line: if symbol.line <= earlier.end_line + 30 { earlier.line } else { symbol.line },
                interface_hash: earlier.interface_hash.wrapping_add(symbol.interface_hash),
                code_hash: earlier.code_hash.wrapping_add(symbol.code_hash),
                ..if symbol.kind == "type" { earlier.clone() } else { symbol.clone() }
            },
        );
        symbols.insert(key, merged);
    }
    // Python passes on all that it imports, which is meant only in a module that does nothing else.
    let deliberate = outline.language != "python" || outline.symbols.iter().all(|symbol| symbol.name.starts_with("__"));
    let passed_on = outline.imports.iter().filter(|import| import.reexport && deliberate);
    for (binding, line) in passed_on.flat_map(|import| import.bindings.iter().map(|binding| (binding, import.line))) {
        if !among("* default", &binding.alias) {
            symbols
                .entry((None, binding.alias.clone()))
                .or_insert_with(|| reexport(&binding.alias, &binding.name, line));
        }
    }
    symbols
}

fn reexport(alias: &str, name: &str, line: u32) -> Symbol {
    let hash = name.bytes().fold(0_u64, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
    Symbol {
        name: alias.into(),
        kind: REEXPORT.into(),
        parent: None,
        exported: true,
        line,
        end_line: line,
        signature: alias.into(),
        parameters: Vec::new(),
        interface_hash: 0,
        code_hash: hash,
        shape_hash: hash,
        doc: String::new(),
    }
}

fn compare(old: &Symbol, new: &Symbol) -> Option<ChangedSymbol> {
    let moved = (old.kind == REEXPORT) != (new.kind == REEXPORT);
    let change = match (old.exported, new.exported) {
        // Still exported here, though defined elsewhere now.
        _ if moved => SymbolChange::Body,
        (false, true) if new.parent.is_none() => SymbolChange::Added,
        (true, false) if new.parent.is_none() => return Some(described(old, None, SymbolChange::Removed)),
        _ if old.interface_hash != new.interface_hash => SymbolChange::Signature,
        _ if old.code_hash != new.code_hash => SymbolChange::Body,
        _ => return None,
    };
    Some(described(new, Some(old), change))
}

/// A symbol that left, and one that came with the same code or in the same place.
fn renamed_pair(old: &BTreeMap<Key, Symbol>, new: &BTreeMap<Key, Symbol>) -> Option<(Key, Key)> {
    const MAX_PAIRS: usize = 250_000;
    if old.len() * new.len() > MAX_PAIRS {
        return None;
    }
    let members = |symbols: &BTreeMap<Key, Symbol>, parent: &Symbol| {
        let held = symbols.keys().filter(|key| key.0.as_ref() == Some(&parent.name));
        held.map(|key| key.1.clone()).collect::<Vec<_>>()
    };
    let pairs = || {
        old.iter()
            .flat_map(|was| new.iter().map(move |is| (was, is)))
            .filter(|(was, is)| was.0.0 == is.0.0 && was.1.kind == is.1.kind)
    };
    let same_code = |was: &Symbol, is: &Symbol| {
        // `limit: number` is the same code in every type, so such a symbol must also be where the other was.
        let telling = was.kind != "field" || was.line.abs_diff(is.line) <= 3;
        was.shape_hash == is.shape_hash && telling && members(old, was) == members(new, is)
    };
    let same_place = |was: &Symbol, is: &Symbol| {
        was.line == is.line && !was.parameters.is_empty() && was.parameters == is.parameters
    };
    let found = pairs()
        .find(|(was, is)| same_code(was.1, is.1))
        .or_else(|| pairs().find(|(was, is)| same_place(was.1, is.1) && old.len() == 1));
    found.map(|(was, is)| (was.0.clone(), is.0.clone()))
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
