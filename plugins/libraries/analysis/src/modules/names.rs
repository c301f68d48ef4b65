//! Which file a name comes from, through imports and re-exports.

use std::rc::Rc;

use tidegate_sdk::syntax::Binding;
use tidegate_text::words;

use super::{ALL, DEFAULT, Import, Module, Modules};

/// Re-exports can go round in a circle.
const MAX_HOPS: usize = 8;

/// A top-level name in a file. The name is `*` for the file as a whole.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Origin {
    pub path: String,
    pub name: String,
}

impl Origin {
    pub fn new(path: &str, name: &str) -> Self {
        Self { path: path.into(), name: name.into() }
    }
}

impl Modules {
    /// Where the name that `path` exports is defined.
    pub fn exported(&mut self, path: &str, name: &str) -> Rc<Vec<Origin>> {
        self.follow_export(path, name, 0)
    }

    /// Where a name that is used in `path` is defined. It may be dotted, as in `orders.router`.
    pub fn used(&mut self, path: &str, dotted: &str) -> Vec<Origin> {
        let mut names = dotted.split('.');
        let mut origins = self.follow_local_name(path, names.next().unwrap_or_default(), 0);
        for name in names {
            let mut inner = Vec::new();
            for origin in &origins {
                inner.extend_from_slice(&self.exported(&origin.path, name));
            }
            // Otherwise it is a method of the value, or a package on the way to a module.
            if !inner.is_empty() {
                origins = inner;
            }
        }
        origins
    }

    /// The names under which `path` can use a top-level symbol of another file.
    pub fn local_names(&mut self, path: &str, origin: &Origin) -> Vec<String> {
        let module = self.get(path);
        let mut names = Vec::new();
        for import in module.imports.iter().filter(|import| !import.targets.is_empty()) {
            for binding in &import.dependency.bindings {
                let is_whole_module = matches!(binding.name.as_str(), ALL | DEFAULT);
                let exported_name = if is_whole_module { DEFAULT } else { &binding.name };
                let bound = self.follow_exports(&import.targets, exported_name, 0);
                if binding.alias != ALL && bound.contains(origin) {
                    names.push(binding.alias.clone());
                }
                // Through a module that is imported whole, the symbol goes by its own name.
                let mut namespaces: Vec<String> =
                    bound.into_iter().filter(|bound| bound.name == ALL).map(|bound| bound.path).collect();
                if is_whole_module {
                    namespaces.extend_from_slice(&import.targets);
                }
                if self.follow_exports(&namespaces, &origin.name, 0).contains(origin) {
                    names.push(origin.name.clone());
                }
            }
        }
        words::distinct(names)
    }

    pub(super) fn follow_exports(&mut self, paths: &[String], name: &str, hops: usize) -> Vec<Origin> {
        self.load(paths);
        let mut found = Vec::new();
        for path in paths {
            found.extend_from_slice(&self.follow_export(path, name, hops));
        }
        found
    }

    fn follow_export(&mut self, path: &str, name: &str, hops: usize) -> Rc<Vec<Origin>> {
        let export = Origin::new(path, name);
        if let Some(known) = self.definitions.get(&export) {
            return known.clone();
        }
        // A circle of re-exports ends when it meets this empty entry.
        self.definitions.insert(export.clone(), Rc::default());
        let module = self.get(path);
        let found = if name == ALL || module.defines(name) {
            vec![export.clone()]
        } else if hops < MAX_HOPS {
            words::distinct(self.follow_reexport(&module, &export, hops + 1))
        } else {
            Vec::new()
        };
        let found = Rc::new(found);
        self.definitions.insert(export, found.clone());
        found
    }

    /// Looks at what the module passes on by name, and then at the modules that it passes on whole.
    fn follow_reexport(&mut self, module: &Module, export: &Origin, hops: usize) -> Vec<Origin> {
        let mut found = Vec::new();
        for import in module.reexports() {
            for binding in import.bindings_as(&export.name) {
                if import.is_local_export() {
                    found.extend(self.follow_local_name(&export.path, &binding.name, hops));
                } else {
                    found.extend(self.follow_exports(&import.targets, &binding.name, hops));
                }
            }
        }
        if !found.is_empty() {
            return found;
        }
        let wildcards = module.reexports().filter(|import| import.binds(ALL));
        let targets: Vec<String> = wildcards.flat_map(|import| import.targets.clone()).collect();
        self.follow_exports(&targets, &export.name, hops)
    }

    /// Looks in the file itself, then at what it imports by name, and then at the modules that it imports all of.
    fn follow_local_name(&mut self, path: &str, name: &str, hops: usize) -> Vec<Origin> {
        let module = self.get(path);
        if module.defines(name) {
            return vec![Origin::new(path, name)];
        }
        let mut found = Vec::new();
        for import in &module.imports {
            for binding in import.bindings_as(name) {
                self.follow_binding(import, binding, hops, &mut found);
            }
        }
        if found.is_empty() {
            for import in module.imports.iter().filter(|import| import.binds(ALL)) {
                found.extend(self.follow_exports(&import.targets, name, hops));
            }
        }
        found
    }

    fn follow_binding(&mut self, import: &Import, binding: &Binding, hops: usize, found: &mut Vec<Origin>) {
        found.extend(self.follow_exports(&import.targets, &binding.name, hops));
        // A whole module and its default export may be one value.
        if binding.name == ALL {
            found.extend(self.follow_exports(&import.targets, DEFAULT, hops));
        } else if binding.name == DEFAULT && found.is_empty() {
            found.extend(self.follow_exports(&import.targets, ALL, hops));
        }
    }
}
