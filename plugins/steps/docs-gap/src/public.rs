//! Whether users of the project can reach a symbol, as against its own other files.

use std::collections::HashMap;

use serde_json::Value;
use tidegate_analysis::modules::Modules;
use tidegate_analysis::roles::{self, among};
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::syntax;
use tidegate_text::{paths, words};

#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// A package's entry point exports it.
    Public,
    Internal,
    /// The project does not say what its interface is.
    Undeclared,
}

pub struct Interface {
    pub modules: Modules,
    /// Each package's entry points, by its folder.
    entries: HashMap<String, Option<Vec<String>>>,
}

impl Interface {
    pub fn new() -> Self {
        Self { modules: Modules::new(Tree::Head), entries: HashMap::new() }
    }

    /// `name` is a top-level name of the file.
    pub fn reach(&mut self, path: &str, name: &str) -> Reach {
        let hidden = |folder: &str| among("internal private", folder) || folder.starts_with('_');
        let entries = match roles::family(path) {
            "js" => paths::ancestors(path).find_map(|folder| {
                self.entries.entry(folder.into()).or_insert_with(|| package_entries(folder)).clone()
            }),
            "py" => Some(paths::ancestors(path).map(|folder| paths::join(folder, "__init__.py")).collect()),
            "rs" => Some(paths::ancestors(path).map(|folder| paths::join(folder, "lib.rs")).collect()),
            _ => None,
        };
        let entries = entries.unwrap_or_default();
        let origin = (path.to_string(), name.to_string());
        let exports =
            |entry: &String| [name, "default"].iter().any(|it| self.modules.exported(entry, it).contains(&origin));
        match roles::family(path) {
            _ if entries.iter().any(exports) => Reach::Public,
            "js" if !entries.is_empty() => Reach::Internal,
            _ if paths::folders(path).any(hidden) => Reach::Internal,
            _ => Reach::Undeclared,
        }
    }
}

/// None where the folder is no package. Empty where it names no entry point that is in the repository.
fn package_entries(folder: &str) -> Option<Vec<String>> {
    let manifest_path = paths::join(folder, "package.json");
    let manifest: Value = serde_json::from_str(&repo::text(Tree::Head, &manifest_path)?).unwrap_or_default();
    let declared = ["exports", "main", "module", "types"].iter().any(|key| !manifest[key].is_null());
    let Some(name) = manifest["name"].as_str().filter(|_| declared) else { return Some(Vec::new()) };
    let subpaths = manifest["exports"]
        .as_object()
        .into_iter()
        .flat_map(|exports| exports.keys())
        .filter_map(|key| key.strip_prefix('.'));
    let (patterns, plain): (Vec<&str>, Vec<&str>) = subpaths.chain([""]).partition(|subpath| subpath.contains('*'));
    let typings = ["types", "typings"].iter().filter_map(|key| manifest[key].as_str()).map(|file| format!("./{file}"));
    let from = paths::join(folder, "index.js");
    let specifiers = plain
        .iter()
        .map(|subpath| format!("{name}{subpath}"))
        .chain(typings)
        .map(|specifier| (from.clone(), specifier));
    let mut entries = syntax::resolve(Tree::Head, &specifiers.collect::<Vec<_>>()).concat();
    for pattern in patterns {
        let files = repo::files(
            Tree::Head,
            &[paths::join(&paths::as_glob(folder), &format!("src{}.*", pattern.trim_end_matches(".js")))],
        );
        entries.extend(files.into_iter().filter(|file| !roles::is_test_side(file)));
    }
    Some(words::distinct(entries))
}
