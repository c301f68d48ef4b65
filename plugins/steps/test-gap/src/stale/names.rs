//! Tests that use a symbol or a file which is no longer there.

use tidegate_analysis::change::{self, Change};
use tidegate_analysis::kinds::ROUTE;
use tidegate_analysis::modules::Modules;
use tidegate_analysis::roles::{self, Role};
use tidegate_analysis::usage::{self, Target};
use tidegate_sdk::repo::{self, Matching, Tree};
use tidegate_sdk::report::{Finding, Priority, Replacement};
use tidegate_sdk::syntax;
use tidegate_text::{paths, words};

use super::stale;

pub fn find(change: &Change, head: &mut Modules) -> Vec<Finding> {
    let mut base = Modules::new(Tree::Base);
    let mut findings = lost_files(change, &mut base, head);
    let symbols = change.sources().flat_map(|file| file.class.symbols.iter().map(move |symbol| (file, symbol)));
    let gone: Vec<_> = symbols
        .filter(|it| it.1.kind != ROUTE)
        .filter_map(|(file, it)| Some((file, it, change::former_name(it)?)))
        .collect();
    let targets: Vec<Target> = gone
        .iter()
        .map(|(file, it, name)| Target::new(file.diff.base_path(), name, &it.kind, it.parent.as_ref()))
        .collect();
    for (((file, symbol, name), target), uses) in gone.iter().zip(&targets).zip(usage::direct_uses(&mut base, &targets))
    {
        if target.name != *name || target.owner.is_some() && is_declared_anywhere(name, file.path(), head) {
            continue;
        }
        for found in uses.iter().filter(|it| roles::is_test_side(&it.path)) {
            let mention = syntax::find_mentions(Tree::Head, std::slice::from_ref(&found.path), &[name.to_string()])
                .concat()
                .pop();
            let Some(mention) = mention.filter(|_| {
                findings.iter().all(|it| it.path != found.path || it.symbol.as_deref() != Some(file.diff.base_path()))
            }) else {
                continue;
            };
            if target.owner.is_none() && !is_dangling(&found.path, name, head) {
                continue;
            }
            let fate =
                if symbol.old_name.is_some() { format!("is now `{}`", symbol.name) } else { "was removed".into() };
            // A member's owner is a guess, since types are not known.
            let priority = if target.owner.is_none() { Priority::Critical } else { Priority::Medium };
            let mut finding = stale(
                priority,
                &found.path,
                mention.lines[0],
                name,
                format!("This test uses `{name}`, which {fate} in {}.", file.path()),
            );
            let rename = |line: &u32| Replacement {
                path: found.path.clone(),
                line: *line,
                old: name.to_string(),
                new: symbol.name.clone(),
            };
            finding.fixes = mention
                .lines
                .iter()
                .filter(|_| symbol.old_name.is_some() && target.owner.is_none())
                .map(rename)
                .collect();
            findings.push(finding.confidence(95).advice(match symbol.old_name {
                Some(_) => format!("Use `{}` instead.", symbol.name),
                None => "Remove or rewrite the cases that use it.".into(),
            }));
        }
    }
    findings
}

/// The test takes the name from this repository, and nothing there has it.
fn is_dangling(test: &str, name: &str, head: &mut Modules) -> bool {
    let module = head.get(test);
    let named: Vec<_> =
        module.imports.iter().filter(|it| it.dependency.bindings.iter().any(|binding| binding.name == name)).collect();
    let sources: Vec<_> = if named.is_empty() { module.imports.iter().collect() } else { named };
    let targets: Vec<&String> = sources.iter().flat_map(|import| &import.targets).collect();
    let is_own = module.symbols.iter().any(|symbol| symbol.name == name);
    // A file that did not parse, or that passes on a package's names, may have it after all.
    let passes_on_a_package = |it: &tidegate_analysis::modules::Import| {
        it.dependency.reexport
            && it.targets.is_empty()
            && !it.dependency.specifier.is_empty()
            && it.dependency.bindings.iter().any(|it| it.alias == "*" || it.alias == name)
    };
    let lacks = |target: &&String| {
        let exports = head.exported(target, name);
        let is_visible = |origin: &(String, String), head: &mut Modules| {
            roles::family(test) != "js"
                || origin.1 == "*"
                || head.get(&origin.0).symbols.iter().any(|it| it.name == origin.1 && it.exported)
        };
        let hidden = exports.iter().all(|origin| !is_visible(origin, head));
        let module = head.get(target);
        hidden
            && !module.imports.iter().any(passes_on_a_package)
            && (module.whole || !words::contains(&repo::text(Tree::Head, target).unwrap_or_default(), name))
    };
    !is_own && !targets.is_empty() && targets.iter().all(lacks)
}

fn is_declared_anywhere(name: &str, like: &str, head: &mut Modules) -> bool {
    let holders = repo::search(Tree::Head, &[name.into()], Matching::Exact, &roles::family_globs(like));
    let paths: Vec<String> =
        holders.into_iter().map(|file| file.path).filter(|path| roles::role(path) == Role::Source).collect();
    syntax::find_mentions(head.tree, &paths, &[name.into()]).iter().any(|mentions| !mentions.is_empty())
}

/// Imports that led to a file which was moved or deleted, and now lead nowhere.
fn lost_files(change: &Change, base: &mut Modules, head: &mut Modules) -> Vec<Finding> {
    let lost: Vec<_> = change
        .files
        .iter()
        .filter(|it| it.role == Role::Source && (it.is_deleted() || it.diff.old_path.is_some()))
        .collect();
    let names = words::distinct(
        lost.iter().flat_map(|file| words::words(paths::module_name(file.diff.base_path()))).map(String::from),
    );
    let holders = if names.is_empty() {
        Vec::new()
    } else {
        repo::search(Tree::Head, &names, Matching::Exact, &roles::code_globs())
    };
    let tests: Vec<String> =
        holders.into_iter().map(|file| file.path).filter(|path| roles::role(path) == Role::Test).collect();
    head.load(&tests);
    let mut findings = Vec::new();
    for test in &tests {
        let module = head.get(test);
        let dangling: Vec<_> =
            module.imports.iter().filter(|import| import.targets.is_empty()).map(|import| &import.dependency).collect();
        let before = syntax::resolve(
            base.tree,
            &dangling.iter().map(|it| (test.clone(), it.specifier.clone())).collect::<Vec<_>>(),
        );
        for (import, targets) in dangling.iter().zip(before) {
            let Some(file) = lost.iter().find(|file| targets.iter().any(|target| target == file.diff.base_path()))
            else {
                continue;
            };
            let was = file.diff.base_path();
            let (fate, advice) = match file.is_deleted() {
                true => ("was deleted".into(), "Remove the test, or point it at what took the file's place."),
                false => (format!("moved to {}", file.path()), "Import it from its new place."),
            };
            let finding =
                stale(Priority::Critical, test, import.line, was, format!("This test imports {was}, which {fate}."));
            findings.push(finding.confidence(95).advice(advice));
        }
    }
    findings
}
