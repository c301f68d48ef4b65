//! The type of one changed file of product code. It asks the host nothing.

use tidegate_analysis::change::{full_name, is_callable};
use tidegate_analysis::kinds::{BUGFIX, CHANGED_BEHAVIOR, CHORE, NEW_FEATURE, REFACTOR, ROUTE, TEST_CHANGE};
use tidegate_analysis::message::Intent;
use tidegate_sdk::repo::Status;
use tidegate_sdk::report::{ChangedSymbol, ClassifiedFile, SymbolChange};
use tidegate_sdk::syntax::Parameter;
use tidegate_text::words;

use crate::depth::Depth;
use crate::intent::Purpose;
use crate::source::Source;
use crate::symbols::REEXPORT;

const CERTAIN: u8 = 100;
const STATED: u8 = 90;
const GUESSED: u8 = 55;

struct Verdict {
    change_type: &'static str,
    reason: String,
}

fn verdict(change_type: &'static str, reason: impl Into<String>) -> Verdict {
    Verdict { change_type, reason: reason.into() }
}

pub fn of(source: &Source, purpose: &Purpose) -> ClassifiedFile {
    let Verdict { change_type, reason } = match (source.depth, &source.file.old_path) {
        (Depth::Generated, _) => verdict(CHORE, "generated"),
        (Depth::Release, _) => verdict(CHORE, "only a version number changed"),
        (Depth::Order, _) if purpose.stated && purpose.intent == Intent::Fix => {
            verdict(BUGFIX, "reorders its declarations, and the message says it is a fix")
        }
        (Depth::Formatting | Depth::Shape | Depth::Order, Some(old)) => verdict(REFACTOR, format!("moved from {old}")),
        (Depth::Formatting, None) => verdict(CHORE, "only its formatting or comments changed"),
        (Depth::InlineTests, _) => verdict(TEST_CHANGE, "only the tests inside it changed"),
        (Depth::Shape | Depth::Order, None) => {
            verdict(REFACTOR, "only local names, imports or the order of its code changed")
        }
        (Depth::Code, _) => of_changed_code(source, purpose),
    };
    let confidence = match source.depth {
        Depth::Code if purpose.stated => STATED,
        Depth::Code => GUESSED,
        _ => CERTAIN,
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

/// The first rule that fits decides.
fn of_changed_code(source: &Source, purpose: &Purpose) -> Verdict {
    // A route is served to the outside, whatever the message says.
    if let Some(routes) = exported_names(source, SymbolChange::Added, is_route) {
        return verdict(NEW_FEATURE, format!("adds the route {routes}"));
    }
    if let Some(how) = how_it_breaks_callers(source, is_route) {
        return verdict(CHANGED_BEHAVIOR, how);
    }
    let edit = edit_summary(source);
    if purpose.breaking && exported_names(source, SymbolChange::Added, is_interface).is_none() {
        return verdict(CHANGED_BEHAVIOR, format!("{edit}, and the message calls the change breaking"));
    }
    if purpose.intent == Intent::Feature
        && let Some(names) = exported_names(source, SymbolChange::Added, |_| true)
    {
        return verdict(NEW_FEATURE, format!("adds {names}"));
    }
    let is_public = |symbol: &ChangedSymbol| is_interface(symbol) && !source.adapted.contains(&symbol.name);
    if let Some(how) = how_it_breaks_callers(source, is_public) {
        return verdict(CHANGED_BEHAVIOR, how);
    }
    let (change_type, what) = match purpose.intent {
        Intent::Feature if source.file.status == Status::Added => (NEW_FEATURE, "a feature"),
        Intent::Feature => (CHANGED_BEHAVIOR, "a feature"),
        Intent::Fix => (BUGFIX, "a fix"),
        Intent::Tidy => (REFACTOR, "a tidy-up"),
    };
    let basis = if purpose.stated { "the message says it is" } else { "the commit looks like" };
    verdict(change_type, format!("{edit}, and {basis} {what}"))
}

fn is_route(symbol: &ChangedSymbol) -> bool {
    symbol.kind == ROUTE
}

fn is_interface(symbol: &ChangedSymbol) -> bool {
    is_callable(symbol) || symbol.kind == REEXPORT
}

/// The wanted symbols that changed in one way, listed for a sentence.
fn exported_names(source: &Source, change: SymbolChange, wanted: impl Fn(&ChangedSymbol) -> bool) -> Option<String> {
    let names: Vec<String> =
        source.own_symbols(change).filter(|symbol| symbol.exported && wanted(symbol)).map(full_name).collect();
    if names.is_empty() { None } else { Some(words::listed(&names)) }
}

fn how_it_breaks_callers(source: &Source, wanted: impl Fn(&ChangedSymbol) -> bool) -> Option<String> {
    if let Some(names) = exported_names(source, SymbolChange::Renamed, &wanted) {
        return Some(format!("renames to {names}"));
    }
    if let Some(names) = exported_names(source, SymbolChange::Removed, &wanted) {
        return Some(format!("removes {names}"));
    }
    let names = exported_names(source, SymbolChange::Signature, |symbol| wanted(symbol) && refuses_old_calls(symbol))?;
    Some(format!("changes the parameters of {names}"))
}

/// A call that was right before is now short of an argument, or has one too many.
fn refuses_old_calls(symbol: &ChangedSymbol) -> bool {
    let required = |parameters: &[Parameter]| parameters.iter().filter(|parameter| !parameter.optional).count();
    let needs_more = required(&symbol.parameters) > required(&symbol.old_parameters);
    let takes_fewer = symbol.parameters.len() < symbol.old_parameters.len()
        && !symbol.parameters.iter().any(|parameter| parameter.variadic);
    needs_more || takes_fewer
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

#[cfg(test)]
mod tests {
    use tidegate_analysis::message::Intent::{Feature, Fix, Tidy};
    use tidegate_sdk::repo::ChangedFile;
    use tidegate_sdk::report::SymbolChange::{Added, Body, Removed, Renamed, Signature};

    use super::*;

    fn edited_file() -> ChangedFile {
        let path = "src/cart.js".into();
        ChangedFile { path, old_path: None, status: Status::Modified, hunks: Vec::new(), unreadable: None }
    }

    fn stated(intent: Intent) -> Purpose {
        Purpose { intent, stated: true, breaking: false }
    }

    fn function(change: SymbolChange) -> ChangedSymbol {
        ChangedSymbol { exported: true, ..ChangedSymbol::new("total", "function", change, 1) }
    }

    fn route(change: SymbolChange) -> ChangedSymbol {
        ChangedSymbol { exported: true, ..ChangedSymbol::new("GET /cart", ROUTE, change, 1) }
    }

    fn with_new_parameter(optional: bool) -> ChangedSymbol {
        let parameter = Parameter { name: "tax".into(), optional, variadic: false };
        ChangedSymbol { parameters: vec![parameter], ..function(Signature) }
    }

    #[test]
    fn symbols_outweigh_the_message_only_where_callers_would_notice() {
        let private = |symbol| ChangedSymbol { exported: false, ..symbol };
        let breaking = |intent| Purpose { breaking: true, ..stated(intent) };
        let guessed = |intent| Purpose { stated: false, ..stated(intent) };
        let cases = [
            (function(Body), stated(Fix), BUGFIX, "changes `total`, and the message says it is a fix"),
            (function(Body), guessed(Tidy), REFACTOR, "changes `total`, and the commit looks like a tidy-up"),
            (function(Body), stated(Feature), CHANGED_BEHAVIOR, "the message says it is a feature"),
            (function(Body), breaking(Tidy), CHANGED_BEHAVIOR, "the message calls the change breaking"),
            (function(Added), stated(Feature), NEW_FEATURE, "adds `total`"),
            (function(Added), breaking(Feature), NEW_FEATURE, "adds `total`"),
            (function(Added), stated(Fix), BUGFIX, "a fix"),
            (function(Removed), stated(Tidy), CHANGED_BEHAVIOR, "removes `total`"),
            (function(Renamed), stated(Fix), CHANGED_BEHAVIOR, "renames to `total`"),
            (private(function(Removed)), stated(Tidy), REFACTOR, "a tidy-up"),
            (with_new_parameter(false), stated(Fix), CHANGED_BEHAVIOR, "changes the parameters of `total`"),
            (with_new_parameter(true), stated(Fix), BUGFIX, "a fix"),
            (route(Added), stated(Tidy), NEW_FEATURE, "adds the route `GET /cart`"),
            (route(Removed), stated(Fix), CHANGED_BEHAVIOR, "removes `GET /cart`"),
        ];
        let file = edited_file();
        for (symbol, purpose, change_type, reason) in cases {
            let found = of(&Source { symbols: vec![symbol], ..Source::new(&file) }, &purpose);
            assert!(found.reason.ends_with(reason), "{:?} should end with {reason:?}", found.reason);
            assert_eq!(found.change_type, change_type, "{reason}");
            assert_eq!(found.confidence, if purpose.stated { STATED } else { GUESSED }, "{reason}");
        }
    }

    #[test]
    fn a_symbol_that_moved_or_whose_callers_followed_breaks_nothing() {
        let file = edited_file();
        let removing = || Source { symbols: vec![function(Removed)], ..Source::new(&file) };
        for source in [
            Source { moved: ["total".into()].into(), ..removing() },
            Source { adapted: ["total".into()].into(), ..removing() },
        ] {
            assert_eq!(of(&source, &stated(Tidy)).change_type, REFACTOR);
        }
    }

    #[test]
    fn a_shallow_change_is_certain_whatever_the_message_says() {
        for (depth, old_path, change_type) in [
            (Depth::Generated, None, CHORE),
            (Depth::Release, None, CHORE),
            (Depth::Formatting, None, CHORE),
            (Depth::Formatting, Some("cart.js"), REFACTOR),
            (Depth::Shape, None, REFACTOR),
            (Depth::InlineTests, None, TEST_CHANGE),
        ] {
            let file = ChangedFile { old_path: old_path.map(String::from), ..edited_file() };
            let found = of(&Source { depth, ..Source::new(&file) }, &stated(Fix));
            assert_eq!((found.change_type.as_str(), found.confidence), (change_type, CERTAIN), "{}", found.reason);
        }
    }
}
