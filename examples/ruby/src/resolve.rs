//! From a required path, or a constant, to its file.

use std::collections::HashMap;

use tidegate_sdk::repo::{self, Tree};

/// The folders that a project puts on its load path.
const LOAD_PATH: [&str; 3] = ["lib", "test", "spec"];

/// Written by themselves these are Ruby's own, though a project may have a file of such a name.
const STANDARD_CLASSES: &[&str] = &[
    "Array",
    "Base64",
    "Class",
    "Data",
    "Date",
    "Digest",
    "Dir",
    "Encoding",
    "Exception",
    "File",
    "Hash",
    "IO",
    "Integer",
    "JSON",
    "Kernel",
    "Logger",
    "Method",
    "Module",
    "Mutex",
    "Object",
    "Process",
    "Queue",
    "Random",
    "Range",
    "Regexp",
    "Set",
    "Socket",
    "String",
    "Struct",
    "Symbol",
    "Thread",
    "Time",
    "Timeout",
    "URI",
];

pub fn all(tree: Tree, imports: &[(String, String)]) -> Vec<Vec<String>> {
    let paths = repo::files(tree, &["**/*.rb".into()]);
    let mut by_name: HashMap<String, Vec<&String>> = HashMap::new();
    for path in &paths {
        by_name.entry(squeezed(path.rsplit('/').next().unwrap_or_default())).or_default().push(path);
    }

    let mut resolved = Vec::new();
    for (from, specifier) in imports {
        let last_name = specifier.rsplit(['/', ':']).next().unwrap_or_default();
        let mut namesakes = by_name.get(&squeezed(last_name)).cloned().unwrap_or_default();
        namesakes.retain(|path| *path != from);
        let file = format!("{}.rb", specifier.trim_end_matches(".rb"));
        if STANDARD_CLASSES.contains(&specifier.as_str()) {
            namesakes.retain(|path| beside(path, "") == beside(from, ""));
        } else if specifier.starts_with(char::is_uppercase) {
            namesakes.retain(|path| may_be_in_its_module(tree, path, specifier));
            keep_nearest(&mut namesakes, from, specifier);
        } else if specifier.starts_with('.') {
            namesakes.retain(|path| **path == beside(from, &file));
        } else {
            namesakes.retain(|path| {
                LOAD_PATH.iter().any(|folder| format!("/{path}").ends_with(&format!("/{folder}/{file}")))
            });
        }
        resolved.push(namesakes.into_iter().cloned().collect());
    }
    resolved
}

/// The same for a file's name and for its constant: `mock_request.rb` and `MockRequest`.
fn squeezed(name: &str) -> String {
    name.trim_end_matches(".rb").replace('_', "").to_lowercase()
}

/// `Query::Params` is not the `Params` of a file that has nothing to do with `Query`.
fn may_be_in_its_module(tree: Tree, path: &str, constant: &str) -> bool {
    let Some(module) = constant.rsplit("::").nth(1) else { return true };
    path.split('/').any(|folder| squeezed(folder) == squeezed(module))
        || repo::text(tree, path).is_some_and(|text| text.contains(module))
}

/// Keeps the file whose folders best fit the constant's modules, and then is nearest to the one that names it.
fn keep_nearest(files: &mut Vec<&String>, from: &str, constant: &str) {
    let fit = |path: &&String| {
        let pairs = path.rsplit('/').zip(constant.rsplit("::"));
        let modules = pairs.take_while(|(folder, module)| squeezed(folder) == squeezed(module)).count();
        (modules, path.split('/').zip(from.split('/')).take_while(|(one, other)| one == other).count())
    };
    *files = Vec::from_iter(files.iter().copied().max_by_key(fit));
}

fn beside(file: &str, relative: &str) -> String {
    let mut parts: Vec<&str> = file.split('/').collect();
    parts.pop();
    for part in relative.split('/').filter(|part| *part != ".") {
        if part == ".." {
            parts.pop();
        } else {
            parts.push(part);
        }
    }
    parts.join("/")
}
