//! Which file a name comes from, through imports and re-exports. Files are read only as needed.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use tidegate_sdk::repo::Tree;
use tidegate_sdk::syntax::{self, Dependency, FileOutline, Part, Symbol};

use tidegate_text::words;

const ALL: &str = "*";
/// Re-exports can go round in a circle.
const MAX_HOPS: usize = 8;
/// How many files `reached_from` reads before it gives up on going deeper.
const MAX_REACH: usize = 600;

#[derive(Default)]
pub struct Module {
    pub imports: Vec<Import>,
    pub symbols: Vec<Symbol>,
    /// False where it has no outline, or only part of one.
    pub whole: bool,
}

pub struct Import {
    pub dependency: Dependency,
    /// The repository's files that it names.
    pub targets: Vec<String>,
}

/// A file, and a top-level name in it. The name is `*` for the file as a whole.
pub type Origin = (String, String);

pub struct Modules {
    pub tree: Tree,
    loaded: HashMap<String, Rc<Module>>,
    origins: HashMap<Origin, Rc<Vec<Origin>>>,
}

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
            frontier
                .extend(self.by_target.get(path).into_iter().flatten().filter(|importer| affected.insert(importer)));
        }
        files.iter().filter(|path| affected.contains(path)).cloned().collect()
    }
}

impl Modules {
    pub fn new(tree: Tree) -> Self {
        Self { tree, loaded: HashMap::new(), origins: HashMap::new() }
    }

    /// Reads files in one batch, ahead of asking about them one by one.
    pub fn load<S: AsRef<str>>(&mut self, paths: impl IntoIterator<Item = S>) {
        let unread = paths.into_iter().filter(|path| !self.loaded.contains_key(path.as_ref()));
        let paths = words::distinct(unread.map(|path| path.as_ref().to_string()));
        if paths.is_empty() {
            return;
        }
        let outlines = syntax::outline(self.tree, &paths, &[Part::Symbols, Part::Imports]);
        let wanted = paths.iter().zip(&outlines).flat_map(|(path, outline)| {
            outline.iter().flat_map(|outline| &outline.imports).map(|import| (path.clone(), import.specifier.clone()))
        });
        let mut resolved = syntax::resolve(self.tree, &wanted.collect::<Vec<_>>()).into_iter();
        for (path, outline) in paths.into_iter().zip(outlines) {
            let module = outline.map(|FileOutline { imports, symbols, partial, .. }| {
                let imports =
                    imports.into_iter().zip(&mut resolved).map(|(dependency, targets)| Import { dependency, targets });
                Module { imports: imports.collect(), symbols, whole: !partial }
            });
            self.loaded.insert(path, Rc::new(module.unwrap_or_default()));
        }
    }

    pub fn get(&mut self, path: &str) -> Rc<Module> {
        self.load([path]);
        self.loaded[path].clone()
    }

    /// Where the name that `path` exports is defined.
    pub fn exported(&mut self, path: &str, name: &str) -> Rc<Vec<Origin>> {
        self.follow(path, name, 0)
    }

    fn follow(&mut self, path: &str, name: &str, hops: usize) -> Rc<Vec<Origin>> {
        let key = (path.to_string(), name.to_string());
        if let Some(known) = self.origins.get(&key) {
            return known.clone();
        }
        self.origins.insert(key.clone(), Rc::default());
        let module = self.get(path);
        let mut found = Vec::new();
        if name == ALL || module.symbols.iter().any(|symbol| symbol.name == name && symbol.parent.is_none()) {
            found.push(key.clone());
        } else if hops < MAX_HOPS {
            let reexports = || module.imports.iter().filter(|import| import.dependency.reexport);
            for import in reexports() {
                for binding in import.dependency.bindings.iter().filter(|binding| binding.alias == name) {
                    match import.dependency.specifier.as_str() {
                        "" => found.extend(self.imported(path, &binding.name, hops + 1)),
                        _ => found.extend(self.follow_all(&import.targets, &binding.name, hops + 1)),
                    }
                }
            }
            let everything =
                reexports().filter(|import| import.dependency.bindings.iter().any(|binding| binding.alias == ALL));
            if found.is_empty() {
                let targets: Vec<String> = everything.flat_map(|import| import.targets.clone()).collect();
                found = self.follow_all(&targets, name, hops + 1);
            }
        }
        let found = Rc::new(words::distinct(found));
        self.origins.insert(key, found.clone());
        found
    }

    fn follow_all(&mut self, targets: &[String], name: &str, hops: usize) -> Vec<Origin> {
        self.load(targets);
        targets.iter().flat_map(|target| self.follow(target, name, hops).to_vec()).collect()
    }

    /// Where a name that is used in `path` is defined. It may be dotted, as in `orders.router`.
    pub fn used(&mut self, path: &str, dotted: &str) -> Vec<Origin> {
        let mut names = dotted.split('.');
        let mut origins = self.imported(path, names.next().unwrap_or_default(), 0);
        for name in names {
            let inner = origins.iter().flat_map(|(file, _)| self.exported(file, name).to_vec()).collect::<Vec<_>>();
            // Otherwise it is a method of the value, or a package on the way to a module.
            origins = if inner.is_empty() { origins } else { inner };
        }
        origins
    }

    fn imported(&mut self, path: &str, name: &str, hops: usize) -> Vec<Origin> {
        let module = self.get(path);
        if module.symbols.iter().any(|symbol| symbol.name == name && symbol.parent.is_none()) {
            return vec![(path.into(), name.into())];
        }
        for wanted in [name, ALL] {
            let mut found = Vec::new();
            for import in &module.imports {
                for binding in import.dependency.bindings.iter().filter(|binding| binding.alias == wanted) {
                    found.extend(self.follow_all(
                        &import.targets,
                        if wanted == ALL { name } else { &binding.name },
                        hops,
                    ));
                    // A whole CommonJS module and its default export are one value.
                    match (wanted, binding.name.as_str()) {
                        (ALL, _) => {}
                        (_, ALL) => found.extend(self.follow_all(&import.targets, "default", hops)),
                        (_, "default") if found.is_empty() => found.extend(self.follow_all(&import.targets, ALL, hops)),
                        _ => {}
                    }
                }
            }
            if !found.is_empty() {
                return found;
            }
        }
        Vec::new()
    }

    /// The names under which `path` can use a top-level symbol of another file.
    pub fn local_names(&mut self, path: &str, origin: &Origin) -> Vec<String> {
        let module = self.get(path);
        let mut names = Vec::new();
        for import in module.imports.iter().filter(|import| !import.targets.is_empty()) {
            for binding in &import.dependency.bindings {
                let whole = matches!(binding.name.as_str(), ALL | "default");
                let own_name = if whole { "default" } else { &binding.name };
                let bound = self.follow_all(&import.targets, own_name, 0);
                if binding.alias != ALL && bound.contains(origin) {
                    names.push(binding.alias.clone());
                }
                let namespaces = bound.into_iter().filter(|it| it.1 == ALL).map(|it| it.0);
                let namespaces: Vec<_> = namespaces.chain(import.targets.iter().filter(|_| whole).cloned()).collect();
                if self.follow_all(&namespaces, &origin.1, 0).contains(origin) {
                    names.push(origin.1.clone());
                }
            }
        }
        words::distinct(names)
    }

    /// The files that `path` uses directly. A barrel counts only for the names that are taken from it.
    pub fn direct(&mut self, path: &str) -> Vec<String> {
        let module = self.get(path);
        self.load(module.imports.iter().flat_map(|import| &import.targets));
        let mut files = Vec::new();
        for import in &module.imports {
            let bindings = &import.dependency.bindings;
            let origins: Vec<_> =
                bindings.iter().map(|binding| self.follow_all(&import.targets, &binding.name, 0)).collect();
            if origins.is_empty() || origins.iter().any(Vec::is_empty) {
                files.extend(import.targets.iter().cloned());
            }
            files.extend(origins.into_iter().flatten().map(|origin| origin.0));
        }
        words::distinct(files)
    }

    /// Follows every import from these files.
    pub fn importers(&mut self, files: &[String]) -> Importers {
        let mut importers: HashMap<String, Vec<String>> = HashMap::new();
        let (mut seen, mut frontier): (BTreeSet<String>, _) = (files.iter().cloned().collect(), files.to_vec());
        while !frontier.is_empty() {
            self.load(&frontier);
            for path in std::mem::take(&mut frontier) {
                for target in self.loaded[&path].imports.iter().flat_map(|import| &import.targets) {
                    importers.entry(target.clone()).or_default().push(path.clone());
                    frontier.extend(seen.insert(target.clone()).then(|| target.clone()));
                }
            }
        }
        Importers { by_target: importers, files: seen }
    }

    /// All that the files use, directly or not, and the files themselves.
    pub fn reached_from(&mut self, start: &[String]) -> BTreeSet<String> {
        let (mut reached, mut frontier): (BTreeSet<String>, _) = (start.iter().cloned().collect(), start.to_vec());
        while !frontier.is_empty() && reached.len() < MAX_REACH + start.len() * 2 {
            self.load(&frontier);
            let targets: Vec<_> =
                frontier.iter().flat_map(|path| &self.loaded[path].imports).flat_map(|it| it.targets.clone()).collect();
            self.load(targets);
            let next: Vec<String> = frontier.iter().flat_map(|path| self.direct(path)).collect();
            frontier = next.into_iter().filter(|path| reached.insert(path.clone())).collect();
        }
        reached
    }
}
