//! The imports between files, each read only when it is needed.

mod graph;
mod names;

pub use graph::Importers;
pub use names::Origin;

use std::collections::HashMap;
use std::rc::Rc;

use tidegate_sdk::repo::Tree;
use tidegate_sdk::syntax::{self, Binding, Dependency, Part, Symbol};
use tidegate_text::words;

use crate::batches::FILES_PER_BATCH;

/// What an outline calls all of a module, and its default export.
pub const ALL: &str = "*";
pub const DEFAULT: &str = "default";

#[derive(Default)]
pub struct Module {
    pub imports: Vec<Import>,
    pub symbols: Vec<Declared>,
    /// False where it has no outline, or only part of one.
    pub whole: bool,
}

/// A symbol without its signature and its doc, since those of a whole change may be held.
pub struct Declared {
    pub name: String,
    pub kind: String,
    pub parent: Option<String>,
    pub exported: bool,
    pub line: u32,
    pub end_line: u32,
}

impl From<Symbol> for Declared {
    fn from(Symbol { name, kind, parent, exported, line, end_line, .. }: Symbol) -> Self {
        Self { name, kind, parent, exported, line, end_line }
    }
}

impl Module {
    fn defines(&self, name: &str) -> bool {
        self.symbols.iter().any(|symbol| symbol.name == name && symbol.parent.is_none())
    }

    /// The imports whose names it exports again.
    pub fn reexports(&self) -> impl Iterator<Item = &Import> {
        self.imports.iter().filter(|import| import.dependency.reexport)
    }

    /// The repository's files that it imports.
    pub fn targets(&self) -> impl Iterator<Item = &String> {
        self.imports.iter().flat_map(|import| &import.targets)
    }
}

pub struct Import {
    pub dependency: Dependency,
    /// The repository's files that it names.
    pub targets: Vec<String>,
}

impl Import {
    /// Its bindings that have this name in the importing file.
    fn bindings_as(&self, alias: &str) -> impl Iterator<Item = &Binding> {
        self.dependency.bindings.iter().filter(move |binding| binding.alias == alias)
    }

    pub fn binds(&self, alias: &str) -> bool {
        self.bindings_as(alias).next().is_some()
    }

    /// It imports nothing, and exports a name that the file already has.
    pub fn is_local_export(&self) -> bool {
        self.dependency.specifier.is_empty()
    }
}

pub struct Modules {
    pub tree: Tree,
    loaded: HashMap<String, Rc<Module>>,
    /// For each name that a file exports, where it is defined.
    definitions: HashMap<Origin, Rc<Vec<Origin>>>,
}

impl Modules {
    pub fn new(tree: Tree) -> Self {
        Self { tree, loaded: HashMap::new(), definitions: HashMap::new() }
    }

    /// Reads files in one batch, ahead of asking about them one by one.
    pub fn load<S: AsRef<str>>(&mut self, paths: impl IntoIterator<Item = S>) {
        let unread = paths.into_iter().filter(|path| !self.loaded.contains_key(path.as_ref()));
        let paths = words::distinct(unread.map(|path| path.as_ref().to_string()));
        for batch in paths.chunks(FILES_PER_BATCH) {
            self.read(batch);
        }
    }

    fn read(&mut self, paths: &[String]) {
        let outlines = syntax::outline(self.tree, paths, &[Part::Symbols, Part::Imports]);
        let mut specifiers = Vec::new();
        for (path, outline) in paths.iter().zip(&outlines) {
            let Ok(outline) = outline else { continue };
            specifiers.extend(outline.imports.iter().map(|import| (path.clone(), import.specifier.clone())));
        }
        let mut resolved = syntax::resolve(self.tree, &specifiers).into_iter();
        for (path, outline) in paths.iter().zip(outlines) {
            let mut module = Module::default();
            if let Ok(outline) = outline {
                for (dependency, targets) in outline.imports.into_iter().zip(&mut resolved) {
                    module.imports.push(Import { dependency, targets });
                }
                module.symbols = outline.symbols.into_iter().map(Declared::from).collect();
                module.symbols.shrink_to_fit();
                module.imports.shrink_to_fit();
                module.whole = !outline.partial;
            }
            self.loaded.insert(path.clone(), Rc::new(module));
        }
    }

    pub fn get(&mut self, path: &str) -> Rc<Module> {
        self.load([path]);
        self.loaded[path].clone()
    }
}
