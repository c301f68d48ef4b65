//! Narrows a repository down to the files that may use a symbol, by the word index alone.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use tidegate_sdk::repo::{self, Matching, Tree};
use tidegate_text::{paths, words};

use super::Target;
use crate::modules::{DEFAULT, Modules};
use crate::roles::{self, Role};

/// A name that more files hold is followed only into those that hold it most.
const MAX_FILES_PER_NAME: usize = 40;

/// For each name, the source and test files that hold it, those with most first.
type Holders = BTreeMap<String, Vec<String>>;

/// For each target, the files that hold its name, or a name that it is exported under.
pub fn files_that_may_use(modules: &mut Modules, targets: &[Target]) -> Vec<Vec<String>> {
    modules.load(targets.iter().map(|target| &target.path));
    let globs = globs_for(targets);
    let mut spellings: Vec<Vec<String>> = targets.iter().map(|target| exported_names(modules, target)).collect();
    let mut holders = find_holders(modules.tree, spellings.concat(), &globs);

    modules.load(holders.values().flatten().filter(|path| is_entry_file(path)));
    for (target, names) in targets.iter().zip(&mut spellings) {
        let aliases = aliases_in_entry_files(modules, target, names, &holders);
        names.extend(aliases);
    }
    let mut unsearched = spellings.concat();
    unsearched.retain(|name| !holders.contains_key(name));
    holders.extend(find_holders(modules.tree, unsearched, &globs));

    targets.iter().zip(&spellings).map(|(target, names)| likeliest(target, names, &holders)).collect()
}

fn globs_for(targets: &[Target]) -> Vec<String> {
    let mut families = Vec::new();
    let mut globs = Vec::new();
    for target in targets {
        let family = roles::family(&target.path);
        if !families.contains(&family) {
            families.push(family);
            globs.extend(roles::family_globs(&target.path));
        }
    }
    globs
}

/// The words that an importer of the target's own file would write for it.
fn exported_names(modules: &mut Modules, target: &Target) -> Vec<String> {
    let mut names = Vec::new();
    for export in modules.get(&target.path).imports.iter().filter(|import| import.is_local_export()) {
        for binding in export.dependency.bindings.iter().filter(|binding| binding.name == target.name) {
            if binding.alias == DEFAULT {
                // An importer names a default export as it likes, but must name the file.
                names.push(words::words(paths::module_name(&target.path)).last().unwrap_or_default().into());
            } else {
                names.push(binding.alias.clone());
            }
        }
    }
    names.push(target.name.clone());
    names.retain(|name| name != DEFAULT);
    words::distinct(names)
}

/// A file that stands for its folder, and often passes on the names of the files in it.
fn is_entry_file(path: &str) -> bool {
    paths::module_name(path) != paths::stem(path)
}

/// The further names that entry files export the target under.
fn aliases_in_entry_files(modules: &mut Modules, target: &Target, names: &[String], holders: &Holders) -> Vec<String> {
    let origin = target.origin();
    let mut aliases = Vec::new();
    for path in names.iter().flat_map(|name| &holders[name]).filter(|path| is_entry_file(path)) {
        for binding in modules.get(path).reexports().flat_map(|import| &import.dependency.bindings) {
            let is_renamed = binding.alias != binding.name && binding.alias != DEFAULT;
            if is_renamed && modules.exported(path, &binding.alias).contains(&origin) {
                aliases.push(binding.alias.clone());
            }
        }
    }
    aliases
}

fn find_holders(tree: Tree, names: Vec<String>, globs: &[String]) -> Holders {
    let names = words::distinct(names);
    if names.is_empty() {
        return Holders::new();
    }
    let matched = repo::search(tree, &names, Matching::Exact, globs);
    let mut counted = vec![Vec::new(); names.len()];
    for file in &matched {
        if matches!(roles::role(&file.path), Role::Source | Role::Test | Role::TestSupport) {
            for hit in &file.hits {
                counted[hit.word as usize].push((Reverse(hit.count), &file.path));
            }
        }
    }
    let mut holders = Holders::new();
    for (name, mut files) in names.into_iter().zip(counted) {
        files.sort();
        holders.insert(name, files.into_iter().map(|(_, path)| path.clone()).collect());
    }
    holders
}

/// Those that are named after the target's file come first.
fn likeliest(target: &Target, names: &[String], holders: &Holders) -> Vec<String> {
    let mut files = words::distinct(names.iter().flat_map(|name| &holders[name]).filter(|path| **path != target.path));
    let module = paths::module_name(&target.path);
    files.sort_by_key(|path| !paths::name(path).contains(module));
    files.into_iter().take(MAX_FILES_PER_NAME).cloned().collect()
}
