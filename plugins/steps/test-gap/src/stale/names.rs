//! Tests that use a symbol which was renamed or removed.

use tidegate_analysis::change::{Change, File, former_name};
use tidegate_analysis::kinds::ROUTE;
use tidegate_analysis::languages::in_vocabulary;
use tidegate_analysis::modules::{ALL, Import, Modules, Origin};
use tidegate_analysis::usage::{self, Target};
use tidegate_analysis::{languages, roles, search};
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::report::{ChangedSymbol, Finding, Priority, Replacement};
use tidegate_sdk::syntax::{self, FileOutline, Part};
use tidegate_text::{paths, words};

use super::{is_reported, stale};

struct Gone<'a> {
    file: &'a File,
    symbol: &'a ChangedSymbol,
    /// What it was called.
    name: &'a str,
    target: Target,
}

/// `lost_files` are the findings for tests that import a lost file. Those need no finding for each of its symbols.
pub fn find(change: &Change, head: &mut Modules, lost_files: &[Finding]) -> Vec<Finding> {
    let mut all_gone = Vec::new();
    for (file, symbol) in change.source_symbols() {
        if symbol.kind != ROUTE
            && let Some(name) = former_name(symbol)
        {
            let target = Target::new(file.diff.base_path(), name, &symbol.kind, symbol.parent.as_ref());
            all_gone.push(Gone { file, symbol, name, target });
        }
    }
    // What is said of a top-level name is certain, and spares the guess about a member of the same name.
    all_gone.sort_by_key(|gone| gone.target.owner.is_some());
    let targets: Vec<Target> = all_gone.iter().map(|gone| gone.target.clone()).collect();
    let old_uses = usage::direct_uses(&mut Modules::new(Tree::Base), &targets);

    let mut findings = Vec::new();
    for (gone, uses) in all_gone.iter().zip(old_uses) {
        // A constructor's target is its class, which is still there.
        let is_constructor = gone.target.name != gone.name;
        let is_member = gone.target.owner.is_some();
        if is_constructor || is_still_a_namespace(gone) || (is_member && is_still_in_source(gone)) {
            continue;
        }
        for test in uses.iter().map(|found| &found.path).filter(|path| roles::is_test_side(path)) {
            let mut mentions =
                syntax::find_mentions(Tree::Head, std::slice::from_ref(test), &[gone.name.into()]).concat();
            if let Some(mention) = mentions.pop()
                && !is_reported(lost_files, test, gone.file.diff.base_path())
                && !(is_member && is_reported(&findings, test, gone.name))
                && (is_member
                    || (is_dangling(test, gone.name, head) && !has_moved_beside(test, gone.name, change, head)))
            {
                let lines = if is_member {
                    without_declarations(gone.name, test, mention.lines)
                } else {
                    lines_meaning(gone, test, mention.lines, change)
                };
                if !lines.is_empty() {
                    findings.push(finding(gone, test, &lines));
                }
            }
        }
    }
    findings
}

/// A class that has lost its last member may stay, to hold others.
fn is_still_a_namespace(gone: &Gone) -> bool {
    let was_removed = gone.symbol.old_name.is_none() && gone.symbol.kind == "class";
    was_removed
        && !syntax::find_mentions(Tree::Head, &[gone.file.path().into()], &[gone.name.into()]).concat().is_empty()
}

/// Whether a test now has the name from another test of its package.
fn has_moved_beside(test: &str, name: &str, change: &Change, head: &mut Modules) -> bool {
    if !languages::semantics(test).shares_names_in_a_folder() {
        return false;
    }
    let is_beside = |path: &&str| paths::folder(path) == paths::folder(test) && roles::is_test_side(path);
    let mut beside = change.files.iter().filter(|file| !file.is_deleted()).map(File::path).filter(is_beside);
    beside.any(|path| head.get(path).symbols.iter().any(|symbol| symbol.name == name && symbol.parent.is_none()))
}

/// After a dot it is another's name, whatever the function takes.
fn is_a_parameter(name: &str, line: u32, text: &str, outline: &FileOutline) -> bool {
    if words::lines(text, line, line).contains(&format!(".{name}")) {
        return false;
    }
    let around = outline.symbols.iter().filter(|symbol| symbol.holds(line));
    around.flat_map(|symbol| &symbol.parameters).any(|parameter| parameter.name == name)
}

/// A case that is a method is often named after the method that it tests, and a parameter after a field.
fn without_declarations(name: &str, test: &str, mut lines: Vec<u32>) -> Vec<u32> {
    let Some(outline) = syntax::outline_of(Tree::Head, test, &[Part::Symbols]) else { return lines };
    for namesake in outline.symbols.iter().filter(|symbol| symbol.name == name) {
        if let Some(first) = lines.iter().position(|line| namesake.holds(*line)) {
            lines.remove(first);
        }
    }
    let text = repo::text(Tree::Head, test).unwrap_or_default();
    lines.retain(|line| !is_a_parameter(name, *line, &text, &outline));
    lines
}

/// Leaves out the lines on which a top-level name is a local variable or a parameter, or the method that the function became.
fn lines_meaning(gone: &Gone, test: &str, mut lines: Vec<u32>, change: &Change) -> Vec<u32> {
    let text = repo::text(Tree::Head, test).unwrap_or_default();
    let Some(outline) = syntax::outline_of(Tree::Head, test, &[Part::Symbols, Part::Tests]) else { return lines };
    let scope_of =
        |line: u32| outline.test_at(line).map(|case| case.line).or(outline.symbol_at(line).map(|symbol| symbol.line));
    let declaring =
        lines.iter().filter(|line| usage::declares_variable(&words::lines(&text, **line, **line), gone.name));
    let shadowing: Vec<u32> = declaring.filter_map(|line| scope_of(*line)).collect();
    let is_now_a_method =
        change.source_symbols().any(|(_, symbol)| symbol.name == gone.name && symbol.kind == "method");
    lines.retain(|&line| {
        let is_shadowed = scope_of(line).is_some_and(|scope| shadowing.contains(&scope))
            || is_a_parameter(gone.name, line, &text, &outline);
        let calls_the_method = is_now_a_method && words::lines(&text, line, line).contains(&format!(".{}", gone.name));
        !is_shadowed && !calls_the_method
    });
    lines
}

fn finding(gone: &Gone, test: &str, lines: &[u32]) -> Finding {
    let Gone { file, symbol, name, target } = gone;
    let is_renamed = symbol.old_name.is_some();
    let (fate, advice) = if is_renamed {
        (format!("is now `{}`", symbol.name), format!("Use `{}` instead.", symbol.name))
    } else {
        ("was removed".into(), "Remove or rewrite the cases that use it.".into())
    };
    // A member's owner is a guess, since types are not known.
    let is_certain = target.owner.is_none();
    let priority = if is_certain { Priority::Critical } else { Priority::Medium };
    let message = format!("This test uses `{name}`, which {fate} in {}.", file.path());
    let mut finding = stale(priority, test, lines[0], name, message).confidence(95).advice(advice);
    if is_renamed && is_certain {
        for &line in lines {
            finding.fixes.push(Replacement {
                path: test.into(),
                line,
                old: name.to_string(),
                new: symbol.name.clone(),
            });
        }
    }
    finding
}

fn is_still_in_source(gone: &Gone) -> bool {
    let names = [gone.name.to_string()];
    let mut paths = search::files_with_any(&names, &roles::family_globs(gone.file.path()));
    paths.retain(|path| roles::is_source(path));
    syntax::find_mentions(Tree::Head, &paths, &names).iter().any(|mentions| !mentions.is_empty())
}

/// The test takes the name from this repository, and nothing there has it.
fn is_dangling(test: &str, name: &str, head: &mut Modules) -> bool {
    let module = head.get(test);
    if module.symbols.iter().any(|symbol| symbol.name == name) {
        return false;
    }
    let takes_name = |import: &&Import| import.dependency.bindings.iter().any(|binding| binding.name == name);
    let mut imports: Vec<&Import> = module.imports.iter().filter(takes_name).collect();
    // In `import { sum as total }`, `total` is the test's own name for something else.
    for import in &module.imports {
        // Python's `from cart import total` is also recorded as a whole module of that name, in case it is one.
        let mut bindings =
            import.dependency.bindings.iter().filter(|binding| imports.is_empty() || binding.name != ALL);
        if let Some(binding) = bindings.find(|binding| binding.alias == name && binding.name != name) {
            let is_lacking = |file: &String| !may_provide(file, &binding.name, test, head);
            return binding.name != ALL && !import.targets.is_empty() && import.targets.iter().all(is_lacking);
        }
    }
    if imports.is_empty() {
        imports = module.imports.iter().collect();
    }
    let files: Vec<&String> = imports.iter().flat_map(|import| &import.targets).collect();
    !files.is_empty() && !files.iter().any(|file| may_provide(file, name, test, head))
}

fn may_provide(file: &str, name: &str, test: &str, head: &mut Modules) -> bool {
    if head.exported(file, name).iter().any(|origin| is_visible(origin, test, head)) {
        return true;
    }
    // A file that passes on a package's names, or that did not parse, may have it after all.
    let module = head.get(file);
    let is_from_a_package = |import: &&Import| import.targets.is_empty() && !import.is_local_export();
    if module.reexports().filter(is_from_a_package).any(|import| import.binds(ALL) || import.binds(name)) {
        return true;
    }
    let serves_any_name =
        module.symbols.iter().any(|symbol| in_vocabulary(&symbol.name, |words| words.dynamic_exporters));
    (!module.whole || serves_any_name) && words::contains(&repo::text(Tree::Head, file).unwrap_or_default(), name)
}

fn is_visible(origin: &Origin, test: &str, head: &mut Modules) -> bool {
    !languages::semantics(test).hides_unexported_names()
        || origin.name == ALL
        || head.get(&origin.path).symbols.iter().any(|symbol| symbol.name == origin.name && symbol.exported)
}
