//! Tests that call a function the way its old signature allowed.

use tidegate_analysis::change::{Change, full_name};
use tidegate_analysis::modules::Modules;
use tidegate_analysis::roles;
use tidegate_analysis::usage::{self, Target};
use tidegate_sdk::repo::Tree;
use tidegate_sdk::report::{Finding, Priority, SymbolChange};
use tidegate_sdk::syntax::{self, Call, Parameter, Part};
use tidegate_text::{paths, words};

use super::stale;

pub fn find(change: &Change, modules: &mut Modules) -> Vec<Finding> {
    let changed =
        change.sources().flat_map(|file| file.symbols(SymbolChange::Signature).map(move |symbol| (file, symbol)));
    let changed: Vec<_> = changed.filter(|(_, symbol)| symbol.parameters != symbol.old_parameters).collect();
    let targets: Vec<Target> =
        changed.iter().map(|(file, it)| Target::new(file.path(), &it.name, &it.kind, it.parent.as_ref())).collect();
    let mut findings = Vec::new();
    for (((file, symbol), target), uses) in changed.iter().zip(&targets).zip(usage::direct_uses(modules, &targets)) {
        let inline = (roles::family(file.path()) == "rs").then(|| (file.path(), target.name.as_str()));
        let tests =
            uses.iter().filter(|it| roles::is_test_side(&it.path)).map(|it| (it.path.as_str(), it.name.as_str()));
        for (test, name) in tests.chain(inline) {
            let Some(outline) = syntax::outline_of(Tree::Head, test, &[Part::Calls]) else { continue };
            let keywords = roles::family(test) == "py";
            let edited = |call: &Call| change.file(test).is_some_and(|it| it.diff.touches(call.line, call.end_line));
            let mut calls = outline.calls.iter().filter(|it| {
                it.name == name && !edited(it) && (test != file.path() || outline.in_test_section(it.line))
            });
            let Some(call) =
                calls.find(|it| fits(it, &symbol.old_parameters, keywords) && !fits(it, &symbol.parameters, keywords))
            else {
                continue;
            };
            // JavaScript lets any argument be left out, and a member's owner is a guess.
            let enforced =
                !paths::extension(file.path()).contains("js") || file.parsed_messages().any(|message| message.breaking);
            let known_owner = target.owner.is_none() || words::is_compound(name);
            let priority = if enforced && known_owner { Priority::Critical } else { Priority::Medium };
            let message =
                format!("This test calls `{}` the old way; it is now `{}`.", full_name(symbol), symbol.signature);
            findings.push(
                stale(priority, test, call.line, &full_name(symbol), message)
                    .confidence(85)
                    .advice("Pass what the new signature asks for."),
            );
        }
    }
    findings
}

fn fits(call: &Call, parameters: &[Parameter], keywords: bool) -> bool {
    let Some(arity) = call.arity() else { return true };
    let takes_any = parameters.iter().any(|parameter| parameter.variadic);
    let mut keys =
        call.arguments.iter().filter_map(|argument| argument.key.as_ref()).filter(|_| keywords && !takes_any);
    let required = parameters.iter().filter(|parameter| !parameter.optional).count();
    arity >= required
        && (takes_any || arity <= parameters.len())
        && keys.all(|key| parameters.iter().any(|it| it.name == *key))
}
