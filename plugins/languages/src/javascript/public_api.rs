//! What `package.json` offers to a package's users.

use serde_json::Value;
use tidegate_language::Role;
use tidegate_language::files::RoleOf;
use tidegate_language::public_api::PublicApi;
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::syntax;
use tidegate_text::{paths, words};

use super::JavaScript;

impl PublicApi for JavaScript {
    fn entry_points(&self, folder: &str, role_of: RoleOf) -> Option<Vec<String>> {
        let text = repo::text(Tree::Head, &paths::join(folder, "package.json"))?;
        let manifest: Value = serde_json::from_str(&text).unwrap_or_default();
        let is_importable = ["exports", "main", "module", "types"].iter().any(|key| !manifest[key].is_null());
        match manifest["name"].as_str() {
            Some(name) if is_importable => Some(exported_files(folder, name, &manifest, role_of)),
            _ => Some(Vec::new()),
        }
    }

    fn entry_points_are_exhaustive(&self) -> bool {
        true
    }
}

fn exported_files(folder: &str, package: &str, manifest: &Value, role_of: RoleOf) -> Vec<String> {
    // The resolver knows which source file a built one comes from, so import the package as one of its files would.
    let importer = paths::join(folder, "index.js");
    let mut imports = Vec::new();
    let mut patterns = Vec::new();
    if let Some(exports) = manifest["exports"].as_object() {
        for subpath in exports.keys().filter_map(|key| key.strip_prefix('.')) {
            if subpath.contains('*') {
                patterns.push(subpath);
            } else {
                imports.push((importer.clone(), format!("{package}{subpath}")));
            }
        }
    }
    imports.push((importer.clone(), package.into()));
    for key in ["types", "typings"] {
        if let Some(file) = manifest[key].as_str() {
            imports.push((importer.clone(), format!("./{file}")));
        }
    }

    let mut entries = syntax::resolve(Tree::Head, &imports).concat();
    for pattern in patterns {
        let glob = paths::join(&paths::as_glob(folder), &format!("src{}.*", pattern.trim_end_matches(".js")));
        let files = repo::files(Tree::Head, &[glob]);
        entries.extend(files.into_iter().filter(|file| !matches!(role_of(file), Role::Test | Role::TestSupport)));
    }
    words::distinct(entries)
}
