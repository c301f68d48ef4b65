//! From a module's name to its file: as Python would, with each project's folder and its `src` on the path.

use crate::git::snapshot::Snapshot;
use crate::model::error::Result;
use crate::syntax::Files;
use crate::syntax::grammar::Resolver;
use crate::util::paths::{folder_of, folders_above};

pub fn resolver<'a>(files: &'a Files) -> Result<Resolver<'a>> {
    let manifests = files.matching(&["**/pyproject.toml", "**/setup.py"])?;
    let mut projects: Vec<String> = manifests.iter().map(|path| folder_of(path).into()).collect();
    projects.sort_by_key(String::len);
    Ok(Box::new(move |from, specifier| resolve(files.snapshot, &projects, from, specifier)))
}

fn resolve(snapshot: &Snapshot, projects: &[String], from: &str, specifier: &str) -> Result<Vec<String>> {
    let module = specifier.trim_start_matches('.');
    let leading_dots = specifier.len() - module.len();
    let roots = if leading_dots == 0 {
        search_path(snapshot, projects, from)?
    } else {
        Vec::from_iter(folders_above(from).nth(leading_dots - 1).map(String::from))
    };
    for root in roots {
        let stem = format!("{root}/{}", module.replace('.', "/"));
        for ending in [".py", "/__init__.py", ".pyi"] {
            let path = format!("{}{ending}", stem.trim_end_matches('/'));
            if exists(snapshot, &path)? {
                return Ok(vec![path.trim_start_matches('/').into()]);
            }
        }
    }
    Ok(Vec::new())
}

/// The folders in which an absolute import is looked for, in order.
fn search_path(snapshot: &Snapshot, projects: &[String], from: &str) -> Result<Vec<String>> {
    let mut roots = Vec::new();
    for folder in folders_above(from).chain(projects.iter().map(String::as_str)) {
        // A package's own folder is not on the path, or its `types.py` would hide Python's.
        if folder.is_empty() || !exists(snapshot, &format!("{folder}/__init__.py"))? {
            roots.extend([folder.into(), format!("{folder}/src")]);
        }
    }
    Ok(roots)
}

fn exists(snapshot: &Snapshot, path: &str) -> Result<bool> {
    Ok(snapshot.entry(path.trim_start_matches('/'))?.is_some())
}
