//! The `syntax` capability.

use rayon::prelude::*;
use wasmtime::Result;

use super::Guest;
use super::host::Host;
use super::replay::Call;
use crate::syntax;
use crate::wit::repo::Tree;
use crate::wit::syntax::{Capture, FileOutline, Mention, Part};

impl crate::wit::syntax::Host for Guest {
    fn extensions(&mut self) -> Result<Vec<String>> {
        self.observe(Call::Extensions(), |_| Ok(syntax::extensions()))
    }

    fn outline(
        &mut self,
        tree: Tree,
        paths: Vec<String>,
        parts: Vec<Part>,
    ) -> Result<Vec<Result<FileOutline, String>>> {
        self.observe(Call::Outline(tree, paths.clone(), parts.clone()), |host| {
            host.outlines(tree, &paths, &parts, |outline| outline)
        })
    }

    fn find_mentions(&mut self, tree: Tree, paths: Vec<String>, mut names: Vec<String>) -> Result<Vec<Vec<Mention>>> {
        names.sort();
        let wanted = |outline: Result<FileOutline, String>| {
            let mentions = outline.into_iter().flat_map(|outline| outline.mentions);
            mentions.filter(|mention| names.binary_search(&mention.name).is_ok()).collect()
        };
        self.observe(Call::FindMentions(tree, paths.clone(), names.clone()), |host| {
            host.outlines(tree, &paths, &[Part::Mentions], wanted)
        })
    }

    fn resolve(&mut self, tree: Tree, imports: Vec<(String, String)>) -> Result<Vec<Vec<String>>> {
        self.observe(Call::Resolve(tree, imports.clone()), |host| {
            syntax::resolve(&syntax::Files { snapshot: &host.snapshot(tree)?, index: &host.stage.index }, &imports)
        })
    }

    fn query(&mut self, tree: Tree, paths: Vec<String>, query: String) -> Result<Vec<Result<Vec<Capture>, String>>> {
        self.observe(Call::Query(tree, paths.clone(), query.clone()), |host| {
            syntax::query(&host.snapshot(tree)?, &paths, &query)
        })
    }
}

impl Host {
    fn outlines<T: Send>(
        &self,
        tree: Tree,
        paths: &[String],
        parts: &[Part],
        keep: impl Fn(Result<FileOutline, String>) -> T + Sync,
    ) -> anyhow::Result<Vec<T>> {
        let snapshot = self.snapshot(tree)?;
        let one = |path: &String| self.check_time().and_then(|()| Ok(keep(syntax::outline(&snapshot, path, parts)?)));
        paths.par_iter().map(one).collect()
    }
}
