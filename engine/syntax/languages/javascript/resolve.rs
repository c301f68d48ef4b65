//! Module resolution by oxc_resolver, over a snapshot instead of a disk.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use oxc_resolver::{FileMetadata, FileSystem, ResolveError, ResolveOptions, ResolverGeneric, TsconfigDiscovery};
use serde_json::Value;

use crate::git::snapshot::Snapshot;
use crate::model::change::EntryKind;
use crate::model::error::Result;
use crate::syntax::Files;
use crate::syntax::grammar::Resolver;

const EXTENSIONS: [&str; 11] = [".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".d.ts", ".vue", ".json"];
/// Folders that a build fills from `src`, and that are seldom committed.
const BUILD_FOLDERS: [&str; 6] = ["dist", "lib", "build", "out", "esm", "cjs"];

pub fn resolver<'a>(files: &'a Files, imports: &[(String, String)]) -> Result<Resolver<'a>> {
    let may_name_a_package = imports.iter().any(|(_, it)| !it.starts_with('.') && !it.starts_with("node:"));
    let packages = if may_name_a_package { workspace_packages(files)? } else { HashMap::new() };
    let oxc = ResolverGeneric::new_with_file_system(SnapshotFs(Some(files.snapshot.clone())), options());
    let without_tsconfig = oxc.clone_with_options(ResolveOptions { tsconfig: None, ..options() });
    Ok(Box::new(move |from, specifier| {
        let importer = Path::new("/").join(from);
        let inside = |path: &Path| Some(path.strip_prefix("/").ok()?.to_str()?.to_string());
        let from_folder =
            |folder: &Path, specifier: &str| inside(without_tsconfig.resolve(folder, specifier).ok()?.path());
        let found = match specifier {
            _ if specifier.is_empty() || specifier.starts_with("node:") => None,
            _ if specifier.starts_with('.') => importer.parent().and_then(|folder| from_folder(folder, specifier)),
            _ => match oxc.resolve_file(&importer, specifier).ok().and_then(|it| inside(it.path())) {
                None => unbuilt_candidates(&packages, from, specifier).and_then(|(folder, candidates)| {
                    let folder = Path::new("/").join(folder);
                    from_folder(&folder, specifier)
                        .or_else(|| candidates.iter().find_map(|it| from_folder(&folder, it)))
                }),
                found => found,
            },
        };
        Ok(found.into_iter().collect())
    }))
}

fn options() -> ResolveOptions {
    let strings = |list: &[&str]| list.iter().map(|it| it.to_string()).collect::<Vec<_>>();
    ResolveOptions {
        cwd: Some("/".into()),
        tsconfig: Some(TsconfigDiscovery::Auto),
        extensions: strings(&EXTENSIONS),
        extension_alias: vec![
            (".js".into(), strings(&[".ts", ".tsx", ".js", ".jsx", ".d.ts"])),
            (".jsx".into(), strings(&[".tsx", ".jsx"])),
            (".mjs".into(), strings(&[".mts", ".mjs"])),
            (".cjs".into(), strings(&[".cts", ".cjs"])),
        ],
        condition_names: strings(&["source", "node", "import", "require"]),
        main_fields: strings(&["source", "main", "module"]),
        symlinks: false,
        node_path: false,
        ..ResolveOptions::default()
    }
}

/// Each package's folder and manifest, by name.
fn workspace_packages(files: &Files) -> Result<HashMap<String, (String, Value)>> {
    let mut packages = HashMap::new();
    let mut manifests = files.matching(&["**/package.json"])?;
    // Where two share a name, the shallower is the real one and the other a fixture.
    manifests.sort_by_key(|path| std::cmp::Reverse(path.len()));
    for path in manifests {
        let manifest: Value =
            files.snapshot.text(&path)?.ok().and_then(|it| serde_json::from_str(&it).ok()).unwrap_or_default();
        let folder = path.trim_end_matches("package.json").to_string();
        packages.insert(manifest["name"].as_str().unwrap_or(&folder).to_string(), (folder, manifest));
    }
    Ok(packages)
}

/// Where the source of a workspace package's module, or of a conventional alias, may be.
fn unbuilt_candidates<'p>(
    packages: &'p HashMap<String, (String, Value)>,
    from: &str,
    specifier: &str,
) -> Option<(&'p str, Vec<String>)> {
    let alias = ["@/", "~/"].iter().find_map(|it| specifier.strip_prefix(it)).map(String::from);
    if let Some(rest) = alias.or_else(|| specifier.strip_prefix("$lib").map(|rest| format!("lib{rest}"))) {
        let around = packages.values().map(|it| it.0.as_str()).filter(|folder| from.starts_with(folder));
        return Some((
            around.max_by_key(|it| it.len()).unwrap_or(""),
            vec![format!("./src/{rest}"), format!("./{rest}")],
        ));
    }
    let split =
        specifier.match_indices('/').nth(usize::from(specifier.starts_with('@'))).map_or(specifier.len(), |it| it.0);
    let (name, subpath) = specifier.split_at(split);
    let (folder, manifest) = packages.get(name)?;
    let mut target = &manifest["exports"][format!(".{subpath}")];
    while let Some(conditions) = target.as_object() {
        target = ["import", "default", "require"].iter().find_map(|it| conditions.get(*it)).unwrap_or(&Value::Null);
    }
    let built = target.as_str().or(manifest["main"].as_str().filter(|_| subpath.is_empty())).unwrap_or(subpath);
    let unbuilt: Vec<_> =
        built.split('/').skip_while(|it| matches!(*it, "" | ".") || BUILD_FOLDERS.contains(it)).collect();
    let stem = unbuilt.join("/").split('.').next().unwrap_or_default().to_string();
    Some((
        folder,
        vec![format!("./src/{stem}"), format!("./src{subpath}"), format!(".{subpath}"), format!(".{subpath}/index")],
    ))
}

/// The snapshot as a file system whose root is the repository's.
struct SnapshotFs(Option<Snapshot>);

impl SnapshotFs {
    fn locate<'a>(&'a self, path: &'a Path) -> io::Result<(&'a Snapshot, &'a str)> {
        let inside = path.to_str().map(|path| path.trim_matches('/'));
        self.0.as_ref().zip(inside).ok_or(io::ErrorKind::NotFound.into())
    }
}

impl FileSystem for SnapshotFs {
    fn new() -> Self {
        Self(None)
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.read_to_string(path).map(String::into_bytes)
    }

    fn read_to_string(&self, path: &Path) -> io::Result<String> {
        let (snapshot, path) = self.locate(path)?;
        snapshot
            .text(path)
            .map_err(|error| io::Error::other(error.message()))?
            .map_err(|_| io::ErrorKind::NotFound.into())
    }

    fn metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        let (snapshot, path) = self.locate(path)?;
        let kind = snapshot
            .entry(path)
            .map_err(|error| io::Error::other(error.message()))?
            .ok_or(io::ErrorKind::NotFound)?
            .kind();
        Ok(FileMetadata::new(kind == EntryKind::File, kind == EntryKind::Directory, false))
    }

    fn symlink_metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        self.metadata(path)
    }

    fn read_link(&self, path: &Path) -> Result<PathBuf, ResolveError> {
        Err(ResolveError::NotFound(path.display().to_string()))
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        Ok(path.into())
    }
}
