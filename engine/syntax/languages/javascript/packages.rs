//! The repository's own packages. A snapshot has neither their links in `node_modules` nor their builds, so an import
//! of one is traced to its source by convention.

use std::cmp::Reverse;
use std::collections::HashMap;

use serde_json::Value;

use crate::model::error::Result;
use crate::syntax::Files;

/// Folders that a build fills from `src`, and that are seldom committed.
const BUILD_FOLDERS: [&str; 6] = ["dist", "lib", "build", "out", "esm", "cjs"];

struct Package {
    /// With a closing `/`, or empty at the root.
    folder: String,
    manifest: Value,
}

#[derive(Default)]
pub struct Packages {
    by_name: HashMap<String, Package>,
}

/// Where a module's source may be.
pub struct Candidates<'p> {
    pub folder: &'p str,
    /// Relative to `folder`, the likeliest first.
    pub specifiers: Vec<String>,
}

impl Packages {
    pub fn read(files: &Files) -> Result<Self> {
        let mut manifests = files.matching(&["**/package.json"])?;
        // Where two share a name, the shallower is the real one and the other a fixture.
        manifests.sort_by_key(|path| Reverse(path.len()));
        let mut by_name = HashMap::new();
        for path in manifests {
            let text = files.snapshot.text(&path)?.unwrap_or_default();
            let manifest: Value = serde_json::from_str(&text).unwrap_or_default();
            let folder = path.trim_end_matches("package.json").to_string();
            let name = manifest["name"].as_str().unwrap_or(&folder).to_string();
            by_name.insert(name, Package { folder, manifest });
        }
        Ok(Self { by_name })
    }

    /// None if the specifier is neither a conventional alias nor in one of these packages.
    pub fn candidates(&self, from: &str, specifier: &str) -> Option<Candidates<'_>> {
        if let Some(path) = behind_alias(specifier) {
            let specifiers = vec![format!("./src/{path}"), format!("./{path}")];
            return Some(Candidates { folder: self.folder_around(from), specifiers });
        }
        let (name, subpath) = specifier.split_at(package_name_length(specifier));
        let package = self.by_name.get(name)?;
        let stem = source_stem(built_file(&package.manifest, subpath));
        let specifiers = vec![
            format!("./src/{stem}"),
            format!("./src{subpath}"),
            format!(".{subpath}"),
            format!(".{subpath}/index"),
        ];
        Some(Candidates { folder: &package.folder, specifiers })
    }

    /// The folder of the innermost package that holds a file.
    fn folder_around(&self, path: &str) -> &str {
        let folders = self.by_name.values().map(|package| package.folder.as_str());
        folders.filter(|folder| path.starts_with(folder)).max_by_key(|folder| folder.len()).unwrap_or("")
    }
}

/// Frameworks set these aliases in configuration that is code, or is generated.
fn behind_alias(specifier: &str) -> Option<String> {
    if let Some(path) = specifier.strip_prefix("@/").or(specifier.strip_prefix("~/")) {
        return Some(path.into());
    }
    Some(format!("lib{}", specifier.strip_prefix("$lib")?))
}

fn package_name_length(specifier: &str) -> usize {
    let mut slashes = specifier.match_indices('/').map(|(offset, _)| offset);
    // A scope is part of the name.
    if specifier.starts_with('@') {
        slashes.next();
    }
    slashes.next().unwrap_or(specifier.len())
}

/// The file that a manifest gives for a subpath, which is empty or starts with `/`.
fn built_file<'a>(manifest: &'a Value, subpath: &'a str) -> &'a str {
    let mut target = &manifest["exports"][format!(".{subpath}")];
    while let Some(conditions) = target.as_object() {
        target = ["import", "default", "require"].iter().find_map(|name| conditions.get(*name)).unwrap_or(&Value::Null);
    }
    match target.as_str() {
        Some(exported) => exported,
        None if subpath.is_empty() => manifest["main"].as_str().unwrap_or(subpath),
        None => subpath,
    }
}

/// `cart/index`, for `./dist/esm/cart/index.min.js`.
fn source_stem(built: &str) -> String {
    let parts: Vec<&str> =
        built.split('/').skip_while(|part| matches!(*part, "" | ".") || BUILD_FOLDERS.contains(part)).collect();
    parts.join("/").split('.').next().unwrap_or_default().into()
}
