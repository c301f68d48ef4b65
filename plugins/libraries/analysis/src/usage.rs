//! Which code uses a symbol, by name or through its callers.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use tidegate_sdk::repo::{self, Matching};
use tidegate_sdk::syntax::{self, FileOutline, Mention, Part, Symbol};

use crate::modules::Modules;
use crate::roles::{self, Role};
use tidegate_text::{paths, words};

/// A name that more files hold is followed only into those that hold it most.
const MAX_FILES_PER_NAME: usize = 40;
const MAX_CALLERS: usize = 12;

/// A symbol to look for.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Target {
    pub path: String,
    pub name: String,
    /// The class or type that it is a member of.
    pub owner: Option<String>,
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

impl Target {
    pub fn new(path: &str, name: &str, kind: &str, parent: Option<&String>) -> Self {
        let owner = parent.filter(|_| matches!(kind, "method" | "field")).cloned();
        // A constructor runs when its class is named.
        let is_constructor = matches!(name, "constructor" | "__init__" | "__post_init__" | "__new__");
        match owner {
            Some(class) if is_constructor => Self { path: path.into(), name: class, owner: None },
            owner => Self { path: path.into(), name: name.into(), owner },
        }
    }

    fn of(path: &str, symbol: &Symbol) -> Self {
        Self::new(path, &symbol.name, &symbol.kind, symbol.parent.as_ref())
    }
}

/// For each target, the other files whose code names it.
pub fn direct_uses(modules: &mut Modules, targets: &[Target]) -> Vec<Vec<Use>> {
    let candidates = candidates(modules, targets);
    let files = words::distinct(candidates.iter().flatten().cloned());
    modules.load(&files);
    let local_names = |(target, files): (&Target, Vec<String>)| {
        let named = files.into_iter().map(|file| (names_in(modules, &file, target), file));
        named.flat_map(|(names, file)| names.into_iter().map(move |name| (file.clone(), name))).collect::<Vec<_>>()
    };
    let wanted: Vec<Vec<(String, String)>> = targets.iter().zip(candidates).map(local_names).collect();

    let files = words::distinct(wanted.iter().flatten().map(|pair| pair.0.clone()));
    let names = words::distinct(wanted.iter().flatten().map(|pair| pair.1.clone()));
    let mentions: HashMap<&String, Vec<Mention>> =
        files.iter().zip(syntax::find_mentions(modules.tree, &files, &names)).collect();
    let mut used = |(path, name): &(String, String)| {
        let module = modules.get(path);
        let mut lines = mentions[path].iter().find(|mention| mention.name == *name)?.lines.clone();
        // Importing a name is not using it.
        let imported_at =
            module.imports.iter().filter(|it| it.dependency.bindings.iter().any(|binding| binding.alias == *name));
        if let Some(line) =
            imported_at.map(|import| import.dependency.line).min().filter(|_| roles::family(path) != "rs")
        {
            lines.iter().position(|mention| *mention >= line).map(|at| lines.remove(at));
        }
        (!lines.is_empty()).then(|| Use { path: path.clone(), name: name.clone(), lines, hops: 0 })
    };
    wanted.iter().map(|pairs| pairs.iter().filter_map(&mut used).collect()).collect()
}

fn names_in(modules: &mut Modules, file: &str, target: &Target) -> Vec<String> {
    match &target.owner {
        None => modules.local_names(file, &(target.path.clone(), target.name.clone())),
        // The receiver's type is unknown, so a member counts where its file is used, or where its name is its own.
        Some(_) if words::is_compound(&target.name) || modules.direct(file).contains(&target.path) => {
            vec![target.name.clone()]
        }
        Some(_) => Vec::new(),
    }
}

/// The files that hold each target's name, or a name that it is exported under.
fn candidates(modules: &mut Modules, targets: &[Target]) -> Vec<Vec<String>> {
    modules.load(targets.iter().map(|target| &target.path));
    let globs = words::distinct(
        words::distinct(targets.iter().map(|it| roles::family(&it.path)))
            .iter()
            .flat_map(|it| roles::family_globs(&format!("x.{it}"))),
    );
    let spellings = |target: &Target| {
        let module = modules.get(&target.path);
        let own = module
            .imports
            .iter()
            .filter(|import| import.dependency.specifier.is_empty())
            .flat_map(|it| &it.dependency.bindings);
        let aliases = own.filter(|binding| binding.name == target.name).map(|binding| match binding.alias.as_str() {
            // An importer names a default export as it likes, but must name the file.
            "default" => words::words(paths::module_name(&target.path)).last().unwrap_or_default().into(),
            alias => alias.to_string(),
        });
        words::distinct(aliases.chain([target.name.clone()]).filter(|name| name != "default"))
    };
    let mut spellings: Vec<Vec<String>> = targets.iter().map(spellings).collect();
    let mut holders = holders_of(modules, spellings.iter().flatten(), &globs);

    // A barrel may export it under yet another name.
    let barrels = holders.values().flatten().filter(|path| paths::module_name(path) != paths::stem(path));
    modules.load(barrels.cloned().collect::<Vec<_>>());
    for (target, names) in targets.iter().zip(&mut spellings) {
        let barrels =
            names.iter().flat_map(|name| &holders[name]).filter(|path| paths::module_name(path) != paths::stem(path));
        for barrel in barrels.cloned().collect::<Vec<_>>() {
            let module = modules.get(&barrel);
            let bindings =
                module.imports.iter().filter(|it| it.dependency.reexport).flat_map(|it| &it.dependency.bindings);
            let origin = (target.path.clone(), target.name.clone());
            let renamed = bindings.filter(|it| {
                it.alias != it.name && it.alias != "default" && modules.exported(&barrel, &it.alias).contains(&origin)
            });
            names.extend(renamed.map(|binding| binding.alias.clone()).collect::<Vec<_>>());
        }
    }
    let unsearched: Vec<&String> = spellings.iter().flatten().filter(|name| !holders.contains_key(*name)).collect();
    holders.extend(holders_of(modules, unsearched.into_iter(), &globs));

    let files_of = |(target, names): (&Target, &Vec<String>)| {
        let mut files =
            words::distinct(names.iter().flat_map(|name| &holders[name]).filter(|path| **path != target.path));
        let module = paths::module_name(&target.path);
        files.sort_by_key(|path| !paths::name(path).contains(module));
        files.into_iter().take(MAX_FILES_PER_NAME).cloned().collect()
    };
    targets.iter().zip(&spellings).map(files_of).collect()
}

/// The source and test files that hold each name, those with most first.
fn holders_of<'a>(
    modules: &Modules,
    names: impl Iterator<Item = &'a String>,
    globs: &[String],
) -> BTreeMap<String, Vec<String>> {
    let names = words::distinct(names.cloned());
    let mut holders = vec![Vec::new(); names.len()];
    let matched =
        if names.is_empty() { Vec::new() } else { repo::search(modules.tree, &names, Matching::Exact, globs) };
    for file in
        matched.iter().filter(|it| matches!(roles::role(&it.path), Role::Source | Role::Test | Role::TestSupport))
    {
        file.hits.iter().for_each(|hit| holders[hit.word as usize].push((std::cmp::Reverse(hit.count), &file.path)));
    }
    let ordered = holders.into_iter().map(|mut files| {
        files.sort();
        files.into_iter().map(|file| file.1.clone()).collect()
    });
    names.into_iter().zip(ordered).collect()
}

/// A target, then the symbols of its own file that lead to it, nearest first, each with its distance.
pub fn callers_within(outline: &FileOutline, target: &Target) -> Vec<(Target, usize)> {
    let mut found = vec![(target.clone(), 0)];
    let mut at = 0;
    while at < found.len() && found.len() < MAX_CALLERS {
        let (inner, hops) = found[at].clone();
        let lines =
            outline.mentions.iter().filter(|mention| mention.name == inner.name).flat_map(|mention| &mention.lines);
        let users = lines.filter(|line| !outline.in_test_section(**line)).filter_map(|line| outline.symbol_at(*line));
        // What a function holds runs when the function does.
        let own = outline.symbols.iter().filter(|symbol| symbol.name == inner.name);
        let around = own.flat_map(|own| {
            outline
                .symbols
                .iter()
                .filter(move |it| Some(&it.name) == own.parent.as_ref() && it.kind != "class" && it.kind != "type")
        });
        for caller in users.chain(around).map(|symbol| Target::of(&target.path, symbol)) {
            if found.iter().all(|known| known.0 != caller) {
                found.push((caller, hops + 1));
            }
        }
        at += 1;
    }
    found
}

/// For each target, the tests that use it or its callers, through at most `max_files` other files.
pub fn tests_using(modules: &mut Modules, targets: &[Target], max_files: usize) -> Vec<Vec<Use>> {
    let mut tests = vec![Vec::new(); targets.len()];
    let mut seen: BTreeSet<(usize, Target)> = BTreeSet::new();
    let mut frontier: Vec<(usize, Target, usize)> =
        targets.iter().cloned().enumerate().map(|(at, it)| (at, it, 0)).collect();
    for _ in 0..=max_files {
        let files = words::distinct(frontier.iter().map(|(_, target, _)| target.path.clone()));
        let outlines = syntax::outline(modules.tree, &files, &[Part::Symbols, Part::Mentions]);
        let outlines: HashMap<_, _> =
            files.iter().zip(outlines).filter_map(|(path, it)| Some((path, it.ok()?))).collect();
        let mut level = Vec::new();
        for (at, target, hops) in frontier.drain(..) {
            let Some(outline) = outlines.get(&target.path) else { continue };
            for (caller, distance) in
                callers_within(outline, &target).into_iter().filter(|it| seen.insert((at, it.0.clone())))
            {
                let own =
                    outline.mentions.iter().filter(|mention| mention.name == caller.name).flat_map(|it| &it.lines);
                let lines: Vec<u32> = own.copied().filter(|line| outline.in_test_section(*line)).collect();
                let inline = Use { path: caller.path.clone(), name: caller.name.clone(), lines, hops: hops + distance };
                tests[at].extend((!inline.lines.is_empty()).then_some(inline));
                level.push((at, caller, hops + distance));
            }
        }
        let wanted = words::distinct(level.iter().map(|it| it.1.clone()));
        let uses: BTreeMap<&Target, Vec<Use>> = wanted.iter().zip(direct_uses(modules, &wanted)).collect();
        let mut followed = vec![0; targets.len()];
        for (at, target, hops) in &level {
            for found in &uses[target] {
                if roles::role(&found.path) == Role::Test {
                    tests[*at].push(Use { hops: *hops, ..found.clone() });
                    continue;
                }
                let module = modules.get(&found.path);
                let holding = |line: &u32| {
                    module.symbols.iter().filter(|it| it.holds(*line)).min_by_key(|it| it.end_line - it.line)
                };
                let callers =
                    words::distinct(found.lines.iter().filter_map(holding).map(|it| Target::of(&found.path, it)));
                for caller in callers.into_iter().take(MAX_CALLERS.saturating_sub(followed[*at])) {
                    followed[*at] += 1;
                    frontier.push((*at, caller, hops + 1));
                }
            }
        }
    }
    tests.iter_mut().for_each(|uses| uses.sort_by_key(|found| found.hops));
    tests
}
