//! The type of one changed file of product code.

use tidegate_analysis::change::{full_name, is_callable};
use tidegate_analysis::kinds::{BUGFIX, CHANGED_BEHAVIOR, CHORE, NEW_FEATURE, REFACTOR, ROUTE, TEST_CHANGE};
use tidegate_analysis::message::Intent;
use tidegate_sdk::repo::Status;
use tidegate_sdk::report::{ChangedSymbol, ClassifiedFile, SymbolChange};
use tidegate_text::words;

use crate::intent::Purpose;
use crate::source::{Depth, Source};
use crate::symbols::REEXPORT;

const CERTAIN: u8 = 100;
const STATED: u8 = 90;
const GUESSED: u8 = 55;

pub fn of(source: &Source, purpose: &Purpose) -> ClassifiedFile {
    let (change_type, confidence, reason) = match (source.depth, &source.file.old_path) {
        (Depth::Generated, _) => (CHORE, CERTAIN, "generated".into()),
        (Depth::Release, _) => (CHORE, CERTAIN, "only a version number changed".into()),
        (Depth::Formatting | Depth::Shape, Some(old)) => (REFACTOR, CERTAIN, format!("moved from {old}")),
        (Depth::Formatting, None) => (CHORE, CERTAIN, "only its formatting or comments changed".into()),
        (Depth::InlineTests, _) => (TEST_CHANGE, CERTAIN, "only the tests inside it changed".into()),
        (Depth::Shape, None) => {
            (REFACTOR, CERTAIN, "only local names, imports or the order of its code changed".into())
        }
        (Depth::Code, _) => {
            let (change_type, reason) = by_code(source, purpose);
            (change_type, if purpose.stated { STATED } else { GUESSED }, reason)
        }
    };
    ClassifiedFile {
        path: source.file.path.clone(),
        old_path: source.file.old_path.clone(),
        change_type: change_type.into(),
        confidence,
        reason,
        not_analysed: source.not_analysed.clone(),
        symbols: source.symbols.clone(),
    }
}

fn by_code(source: &Source, purpose: &Purpose) -> (&'static str, String) {
    let named = |change, wanted: &dyn Fn(&ChangedSymbol) -> bool| -> Option<String> {
        let names: Vec<String> =
            source.own_symbols(change).filter(|it| it.exported && wanted(it)).map(full_name).collect();
        (!names.is_empty()).then(|| words::listed(&names))
    };
    let is_route = |symbol: &ChangedSymbol| symbol.kind == ROUTE;
    let broken = |wanted: &dyn Fn(&ChangedSymbol) -> bool| {
        let renamed = named(SymbolChange::Renamed, wanted).map(|names| format!("renames to {names}"));
        let signature = || {
            named(SymbolChange::Signature, &|it| wanted(it) && breaks_callers(it))
                .map(|it| format!("changes the parameters of {it}"))
        };
        renamed
            .or_else(|| named(SymbolChange::Removed, wanted).map(|names| format!("removes {names}")))
            .or_else(signature)
    };
    let is_interface = |symbol: &ChangedSymbol| is_callable(symbol) || symbol.kind == REEXPORT;
    let edit = edit_summary(source);

    // A route is served to the outside, whatever the message says.
    if let Some(routes) = named(SymbolChange::Added, &is_route) {
        return (NEW_FEATURE, format!("adds the route {routes}"));
    }
    if let Some(how) = broken(&is_route) {
        return (CHANGED_BEHAVIOR, how);
    }
    if purpose.breaking && named(SymbolChange::Added, &is_interface).is_none() {
        return (CHANGED_BEHAVIOR, format!("{edit}, and the message calls the change breaking"));
    }
    let basis = if purpose.stated { "the message says it is" } else { "the commit looks like" };
    match (purpose.intent, broken(&|it| is_interface(it) && !source.adapted.contains(&it.name))) {
        (Intent::Feature, how) => match (named(SymbolChange::Added, &|_| true), how) {
            (Some(names), _) => (NEW_FEATURE, format!("adds {names}")),
            (None, Some(how)) => (CHANGED_BEHAVIOR, how),
            (None, None) if source.file.status == Status::Added => {
                (NEW_FEATURE, format!("{edit}, and {basis} a feature"))
            }
            (None, None) => (CHANGED_BEHAVIOR, format!("{edit}, and {basis} a feature")),
        },
        (_, Some(how)) => (CHANGED_BEHAVIOR, how),
        (Intent::Fix, None) => (BUGFIX, format!("{edit}, and {basis} a fix")),
        (Intent::Tidy, None) => (REFACTOR, format!("{edit}, and {basis} a tidy-up")),
    }
}

fn edit_summary(source: &Source) -> String {
    let names: Vec<String> = source.symbols.iter().map(full_name).collect();
    match source.file.status {
        Status::Added => "is new".into(),
        Status::Deleted => "is deleted".into(),
        _ if names.is_empty() => "changes code".into(),
        _ => format!("changes {}", words::listed(&names)),
    }
}

pub fn changes_parameters(symbol: &ChangedSymbol) -> bool {
    symbol.exported && symbol.parameters.len() != symbol.old_parameters.len()
}

/// A call that was right before is now short of an argument, or has one too many.
fn breaks_callers(symbol: &ChangedSymbol) -> bool {
    let [old, new] = [&symbol.old_parameters, &symbol.parameters];
    let required = |parameters: &[tidegate_sdk::syntax::Parameter]| parameters.iter().filter(|it| !it.optional).count();
    required(new) > required(old) || new.len() < old.len() && !new.iter().any(|it| it.variadic)
}
