//! The engine's parser and index, for native tests of steps. The SDK's test harness asks them in JSON.

use std::collections::BTreeMap;

use serde_json::{Value, from_value, json};
use tempfile::TempDir;

use crate::cache::Cache;
use crate::files::temporary_folder;
use crate::git::Repo;
use crate::git::snapshot::Snapshot;
use crate::model::error::{Result, bail};
use crate::model::outline::Part;
use crate::syntax;
use crate::syntax::index::Index;
use crate::util::globs::Globs;

/// One state of a repository's files.
pub struct Files {
    snapshot: Snapshot,
    index: Index,
    _folder: TempDir,
}

impl Files {
    /// Takes each file's text by its path.
    pub fn new(files: &BTreeMap<String, String>) -> Self {
        Self::in_new_repository(files).expect("a temporary repository can be made")
    }

    fn in_new_repository(files: &BTreeMap<String, String>) -> Result<Self> {
        let folder = temporary_folder()?;
        let git = git2::Repository::init_bare(folder.path())?;
        let empty = git.find_tree(git.treebuilder(None)?.write()?)?;
        let mut tree = git2::build::TreeUpdateBuilder::new();
        for (path, text) in files {
            tree.upsert(path, git.blob(text.as_bytes())?, git2::FileMode::Blob)?;
        }
        let repo = Repo::with_cache(folder.path(), Cache::at(Some(folder.path().join("cache"))))?;
        let snapshot = Snapshot::of_tree(&repo, Some(tree.create_updated(&git, &empty)?));
        Ok(Self { index: Index::new(snapshot.clone()), snapshot, _folder: folder })
    }

    /// Answers a function of the WIT. `arguments` is a list of its arguments, less the tree.
    pub fn call(&self, function: &str, arguments: Value) -> Value {
        self.answer(function, arguments).expect("the call can be answered")
    }

    fn answer(&self, function: &str, arguments: Value) -> Result<Value> {
        let Self { snapshot, index, .. } = self;
        Ok(match function {
            "extensions" => json!(syntax::extensions()),
            "outline" => {
                let (paths, parts): (Vec<String>, Vec<Part>) = from_value(arguments)?;
                json!(paths.iter().map(|path| syntax::outline(snapshot, path, &parts)).collect::<Result<Vec<_>>>()?)
            }
            "behaviours" => {
                let (paths,): (Vec<String>,) = from_value(arguments)?;
                let outlines =
                    paths.iter().map(|path| syntax::outline(snapshot, path, &[])).collect::<Result<Vec<_>>>()?;
                outlines.into_iter().map(|outline| json!(outline.ok().map(|outline| outline.behaviour))).collect()
            }
            "resolve" => {
                let (imports,): (Vec<(String, String)>,) = from_value(arguments)?;
                json!(syntax::resolve(&syntax::Files { snapshot, index }, &imports)?)
            }
            "query" => {
                let (paths, query): (Vec<String>, String) = from_value(arguments)?;
                json!(syntax::query(snapshot, &paths, &query)?)
            }
            "files" => {
                let (globs,): (Vec<String>,) = from_value(arguments)?;
                json!(index.files(snapshot, &Globs::new(globs)?)?)
            }
            "search" => {
                let (words, matching, globs): (Vec<String>, _, Vec<String>) = from_value(arguments)?;
                json!(index.search(snapshot, &words, matching, &Globs::new(globs)?)?)
            }
            _ => bail!("there is no function `{function}`"),
        })
    }
}
