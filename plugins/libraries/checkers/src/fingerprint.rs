//! A hash of all that a project's result can depend on. Where that is in doubt, it takes in too much.

use std::hash::{DefaultHasher, Hash, Hasher};

use tidegate_analysis::roles;
use tidegate_sdk::repo::{self, Matching, Tree};
use tidegate_sdk::report;
use tidegate_text::paths;

use crate::projects::Project;

pub fn of(tree: Tree, project: &Project, all: &[Project], tool_version: &str) -> u64 {
    let (used, unused) = split_by_use(tree, project, all);
    let is_in = |projects: &[&Project], path: &str| projects.iter().any(|it| paths::is_under(path, &it.dir));
    // Lock files and shared settings are in the folders above.
    let is_above = |path: &str| paths::ancestors(&project.config).any(|dir| dir == paths::folder(path));
    let may_be_imported =
        |path: &str| roles::family(path) == project.family || roles::among("json toml mod", paths::extension(path));
    let mut files = repo::files(tree, &[]);
    files.retain(|path| {
        is_in(&used, path)
            || is_above(path) && roles::role(path) != roles::Role::Doc
            || may_be_imported(path) && !is_in(&unused, path)
    });
    let mut hasher = DefaultHasher::new();
    // Dependencies, generated code and submodules are in no tree.
    (&project.config, tool_version, &files, report::param("surroundings")).hash(&mut hasher);
    repo::stat(tree, &files).iter().flatten().for_each(|entry| entry.id.hash(&mut hasher));
    hasher.finish()
}

/// The project with those that it names, directly or not; and the others beside it.
fn split_by_use<'a>(tree: Tree, project: &'a Project, all: &'a [Project]) -> (Vec<&'a Project>, Vec<&'a Project>) {
    let is_beside = |other: &&Project| {
        !paths::is_under(&project.config, &other.dir) && !paths::is_under(&other.config, &project.dir)
    };
    let (mut used, mut unused) = (vec![project], all.iter().filter(is_beside).collect::<Vec<_>>());
    while !unused.is_empty() {
        // Path aliases are often declared above.
        let aliases = paths::ancestors(&project.config).map(|dir| paths::join(&paths::as_glob(dir), "tsconfig*.json"));
        let globs: Vec<_> = used.iter().map(|it| paths::join(&paths::as_glob(&it.dir), "**")).chain(aliases).collect();
        let is_named = |other: &mut &Project| {
            let names = names_of(tree, other);
            names.is_empty() || !repo::search(tree, &names, Matching::Part, &globs).is_empty()
        };
        let named: Vec<_> = unused.extract_if(.., is_named).collect();
        if named.is_empty() {
            break;
        }
        used.extend(named);
    }
    (used, unused)
}

/// The last word of its folder's name, and of each name that its manifests declare. None if one is too short to search for.
fn names_of(tree: Tree, project: &Project) -> Vec<String> {
    let manifests =
        ["package.json", "Cargo.toml", "go.mod", "pyproject.toml"].map(|name| paths::join(&project.dir, name));
    let texts = repo::read(tree, &manifests);
    let declares = |line: &&str| ["\"name\"", "name", "module "].iter().any(|key| line.trim().starts_with(key));
    let declared = texts.iter().flatten().filter_map(|text| text.lines().find(declares));
    let last_word =
        |text: &str| text.rsplit(|c: char| !c.is_alphanumeric()).find(|word| !word.is_empty()).map(String::from);
    let names: Option<Vec<_>> =
        declared.chain([project.dir.as_str()]).map(|it| last_word(it).filter(|word| word.len() > 2)).collect();
    names.unwrap_or_default()
}
