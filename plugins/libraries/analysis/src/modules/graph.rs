//! Which files use which others.

use std::collections::{BTreeSet, HashMap};

use tidegate_text::words;

use super::Modules;

/// How many files `reached_from` reads before it gives up on going deeper.
const MAX_REACH: usize = 600;

/// Who imports whom, among some files and all that they load.
pub struct Importers {
    by_target: HashMap<String, Vec<String>>,
    files: BTreeSet<String>,
}

impl Importers {
    pub fn files(&self) -> &BTreeSet<String> {
        &self.files
    }

    /// Those of `files` that are among `changed`, or load any of them, directly or not.
    pub fn dependents(&self, changed: &[String], files: &[String]) -> Vec<String> {
        let mut affected: BTreeSet<&String> = changed.iter().collect();
        let mut frontier: Vec<&String> = changed.iter().collect();
        while let Some(path) = frontier.pop() {
            let Some(importers) = self.by_target.get(path) else { continue };
            for importer in importers {
                if affected.insert(importer) {
                    frontier.push(importer);
                }
            }
        }
        files.iter().filter(|path| affected.contains(path)).cloned().collect()
    }
}

impl Modules {
    /// The files that `path` uses directly. A file that only passes a name on gives way to the one that defines it.
    pub fn direct(&mut self, path: &str) -> Vec<String> {
        let module = self.get(path);
        self.load(module.targets());
        let mut files = Vec::new();
        for import in &module.imports {
            let mut defining_files = Vec::new();
            let mut is_traced = !import.dependency.bindings.is_empty();
            for binding in &import.dependency.bindings {
                let origins = self.follow_exports(&import.targets, &binding.name, 0);
                if origins.is_empty() {
                    is_traced = false;
                }
                defining_files.extend(origins.into_iter().map(|origin| origin.path));
            }
            if !is_traced {
                files.extend_from_slice(&import.targets);
            }
            files.extend(defining_files);
        }
        words::distinct(files)
    }

    pub fn uses_directly(&mut self, path: &str, other: &str) -> bool {
        self.direct(path).iter().any(|direct| direct == other)
    }

    /// Follows every import from these files.
    pub fn importers(&mut self, files: &[String]) -> Importers {
        let mut by_target: HashMap<String, Vec<String>> = HashMap::new();
        let mut seen: BTreeSet<String> = files.iter().cloned().collect();
        let mut frontier = files.to_vec();
        while !frontier.is_empty() {
            self.load(&frontier);
            for path in std::mem::take(&mut frontier) {
                for target in self.loaded[&path].targets() {
                    by_target.entry(target.clone()).or_default().push(path.clone());
                    if seen.insert(target.clone()) {
                        frontier.push(target.clone());
                    }
                }
            }
        }
        Importers { by_target, files: seen }
    }

    /// All that the files use, directly or not, and the files themselves.
    pub fn reached_from(&mut self, start: &[String]) -> BTreeSet<String> {
        let mut reached: BTreeSet<String> = start.iter().cloned().collect();
        let mut frontier = start.to_vec();
        while !frontier.is_empty() && reached.len() < MAX_REACH + start.len() * 2 {
            self.load(&frontier);
            // One batch for the whole level, in place of one for each file.
            let targets: Vec<String> = frontier.iter().flat_map(|path| self.loaded[path].targets()).cloned().collect();
            self.load(targets);
            for path in std::mem::take(&mut frontier) {
                for used in self.direct(&path) {
                    if reached.insert(used.clone()) {
                        frontier.push(used);
                    }
                }
            }
        }
        reached
    }
}
