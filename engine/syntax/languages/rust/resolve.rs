//! From a module's path to its file.

use crate::git::snapshot::Snapshot;
use crate::model::error::Result;
use crate::syntax::Files;
use crate::syntax::grammar::Resolver;

struct Crate {
    name: String,
    /// With a closing `/`, or empty at the root.
    folder: String,
    library: String,
}

pub fn resolver<'a>(files: &'a Files) -> Result<Resolver<'a>> {
    let mut crates = Vec::new();
    for path in files.matching(&["**/Cargo.toml"])? {
        let manifest: toml::Table =
            files.snapshot.text(&path)?.ok().and_then(|text| text.parse().ok()).unwrap_or_default();
        let setting = |table: &str, key: &str| manifest.get(table)?.get(key)?.as_str();
        let folder = path.trim_end_matches("Cargo.toml").to_string();
        let library = format!("{folder}{}", setting("lib", "path").unwrap_or("src/lib.rs"));
        crates.extend(setting("lib", "name").or(setting("package", "name")).map(|name| Crate {
            name: name.replace('-', "_"),
            folder,
            library,
        }));
    }
    crates.sort_by_key(|it| std::cmp::Reverse(it.folder.len()));
    Ok(Box::new(move |from, specifier| {
        let mut file = Some(from.to_string());
        for (at, segment) in specifier.split("::").enumerate() {
            let Some(current) = &file else { break };
            file = match segment {
                "self" => continue,
                "crate" => first_present(files.snapshot, roots(&crates, from))?,
                "super" => first_present(files.snapshot, parents(current))?,
                _ => {
                    let library = crates.iter().filter(|it| at == 0 && it.name == segment).map(|it| it.library.clone());
                    first_present(files.snapshot, children(current, segment).into_iter().chain(library))?
                }
            };
        }
        Ok(file.into_iter().filter(|file| file != from).collect())
    }))
}

fn first_present(snapshot: &Snapshot, paths: impl IntoIterator<Item = String>) -> Result<Option<String>> {
    for path in paths {
        let path = path.trim_start_matches('/');
        if snapshot.entry(path)?.is_some() {
            return Ok(Some(path.into()));
        }
    }
    Ok(None)
}

fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// Whether a file's child modules lie beside it, not in a folder of its name.
fn heads_its_folder(path: &str) -> bool {
    let (folder, name) = split(path);
    matches!(name, "lib.rs" | "main.rs" | "mod.rs")
        || matches!(split(folder).1, "tests" | "examples" | "benches" | "bin")
}

fn children(path: &str, name: &str) -> [String; 2] {
    let folder = if heads_its_folder(path) { split(path).0 } else { path.trim_end_matches(".rs") };
    [format!("{folder}/{name}.rs"), format!("{folder}/{name}/mod.rs")]
}

fn parents(path: &str) -> [String; 4] {
    let (folder, name) = split(path);
    let folder = if name == "mod.rs" { split(folder).0 } else { folder };
    [format!("{folder}/mod.rs"), format!("{folder}.rs"), format!("{folder}/lib.rs"), format!("{folder}/main.rs")]
}

fn roots(crates: &[Crate], from: &str) -> Vec<String> {
    let above = std::iter::successors(Some(split(from).0), |inner| (!inner.is_empty()).then(|| split(inner).0));
    let own = crates.iter().find(|it| from.starts_with(&it.folder));
    let inside = above.take_while(|folder| own.is_none_or(|it| format!("{folder}/").starts_with(&it.folder)));
    let mut roots: Vec<String> =
        inside.flat_map(|folder| ["lib.rs", "main.rs"].map(|name| format!("{folder}/{name}"))).collect();
    roots.extend(own.map(|it| it.library.clone()));
    roots
}
