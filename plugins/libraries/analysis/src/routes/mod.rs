//! HTTP routes with their full paths, found by following routers to the files that mount them.

mod reader;
pub mod requests;

pub use tidegate_language::routes::{ANY, Endpoint, VERBS, verb};

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use tidegate_language::routes::calls::last_name;
use tidegate_language::routes::{Link, RouteFile, Router};
use tidegate_languages::{ROUTING, for_path};
use tidegate_sdk::repo::{self, MatchedFile, Matching, Tree};
use tidegate_sdk::syntax::{self, Part};
use tidegate_text::{paths, words};

use crate::batches::FILES_PER_BATCH;
use crate::modules::{ALL, DEFAULT, Modules, Origin};
use crate::roles;

/// Routers can be mounted in a circle.
const MAX_DEPTH: usize = 6;
const MAX_MOUNTING_FILES: usize = 60;
/// With more files than this that have a mounting word, naming each would not narrow a search.
const MAX_NAMED_FILES: usize = 200;

#[derive(Clone)]
pub struct Route {
    pub endpoint: Endpoint,
    /// Where it is declared.
    pub path: String,
    pub line: u32,
    pub end_line: u32,
    /// The names among its handlers.
    pub handlers: Vec<String>,
}

/// A router, and the file that makes it.
#[derive(Clone, PartialEq, Eq, Hash)]
struct FileRouter {
    path: String,
    router: Router,
}

/// For each router that one file mounts, the indexes of its mounts.
type MountsByChild = HashMap<FileRouter, Vec<usize>>;

pub struct Routes {
    modules: Modules,
    files: HashMap<String, Rc<RouteFile>>,
    mounters: HashMap<String, Rc<Vec<String>>>,
    mounts: HashMap<String, Rc<MountsByChild>>,
    /// By router and depth.
    prefixes: HashMap<(FileRouter, usize), Rc<Vec<String>>>,
    /// For each family, globs that match every file with a mounting word.
    mounting_globs: HashMap<String, Rc<Vec<String>>>,
}

impl Routes {
    pub fn new(tree: Tree) -> Self {
        Self {
            modules: Modules::new(tree),
            files: HashMap::new(),
            mounters: HashMap::new(),
            mounts: HashMap::new(),
            prefixes: HashMap::new(),
            mounting_globs: HashMap::new(),
        }
    }

    /// The routes that the files declare, or that they mount from other files.
    pub fn under(&mut self, start: &[String]) -> Vec<Route> {
        self.files_under(start).iter().flat_map(|path| self.declared_in(path)).collect()
    }

    /// The files themselves, and then those that they mount, directly or not.
    pub fn files_under(&mut self, start: &[String]) -> Vec<String> {
        let mut reached = start.to_vec();
        let mut seen: HashSet<String> = start.iter().cloned().collect();
        let mut frontier = reached.clone();
        for _ in 0..MAX_DEPTH {
            self.load(&frontier);
            let mut mounted = Vec::new();
            for path in &frontier {
                for mount in &self.file(path).mounts {
                    mounted.extend(self.follow(path, &mount.child, 0).into_iter().map(|child| child.path));
                }
            }
            mounted.retain(|path| seen.insert(path.clone()));
            reached.extend_from_slice(&mounted);
            frontier = mounted;
        }
        reached
    }

    fn declared_in(&mut self, path: &str) -> Vec<Route> {
        let mut routes = Vec::new();
        for declared in &self.file(path).endpoints {
            let mut prefixes = Vec::new();
            for router in self.follow(path, &declared.router, 0) {
                prefixes.extend_from_slice(&self.prefixes(&router, 0));
            }
            for prefix in words::distinct(prefixes) {
                routes.push(Route {
                    endpoint: Endpoint::new(&declared.method, &format!("{prefix}/{}", declared.path)),
                    path: path.into(),
                    line: declared.line,
                    end_line: declared.end_line,
                    handlers: declared.handlers.clone(),
                });
            }
        }
        routes
    }

    /// Every path that a router is served under.
    fn prefixes(&mut self, router: &FileRouter, depth: usize) -> Rc<Vec<String>> {
        let key = (router.clone(), depth);
        if let Some(known) = self.prefixes.get(&key) {
            return known.clone();
        }
        let found = Rc::new(self.find_prefixes(router, depth));
        self.prefixes.insert(key, found.clone());
        found
    }

    fn find_prefixes(&mut self, router: &FileRouter, depth: usize) -> Vec<String> {
        let own = self.file(&router.path).own_prefix(&router.router).to_string();
        if depth >= MAX_DEPTH {
            return vec![own];
        }
        let mut found = Vec::new();
        for path in self.mounters(&router.path).iter() {
            let file = self.file(path);
            for index in self.mounts_in(path).get(router).into_iter().flatten() {
                let mount = &file.mounts[*index];
                let tail = if mount.replaces_prefix { mount.prefix.clone() } else { format!("{}/{own}", mount.prefix) };
                for parent in self.follow(path, &mount.parent, 0).iter().filter(|parent| *parent != router) {
                    found.extend(self.prefixes(parent, depth + 1).iter().map(|above| format!("{above}/{tail}")));
                }
            }
        }
        if found.is_empty() { vec![own] } else { words::distinct(found) }
    }

    fn mounts_in(&mut self, path: &str) -> Rc<MountsByChild> {
        if let Some(known) = self.mounts.get(path) {
            return known.clone();
        }
        let mut by_child = MountsByChild::new();
        for (index, mount) in self.file(path).mounts.iter().enumerate() {
            for child in self.follow(path, &mount.child, 0) {
                by_child.entry(child).or_default().push(index);
            }
        }
        self.mounts.entry(path.into()).or_insert(Rc::new(by_child)).clone()
    }

    fn mounting_globs(&mut self, path: &str, mounting_words: &[String]) -> Rc<Vec<String>> {
        let find = || {
            let family = roles::family_globs(path);
            let files = repo::search(self.modules.tree, mounting_words, Matching::Exact, &family);
            if files.len() > MAX_NAMED_FILES {
                return Rc::new(family);
            }
            // No globs at all would match every file.
            let paths = files.iter().map(|file| file.path.as_str()).chain([path]);
            Rc::new(paths.map(paths::as_glob).collect())
        };
        self.mounting_globs.entry(roles::family(path).into()).or_insert_with(find).clone()
    }

    /// The files that may mount a router of this one: itself, and those that name it and have a mounting word.
    fn mounters(&mut self, path: &str) -> Rc<Vec<String>> {
        if let Some(known) = self.mounters.get(path) {
            return known.clone();
        }
        let names = self.names_for(path);
        let mut query = names.clone();
        if let Some(language) = for_path(ROUTING, path) {
            query.extend(language.mounting_words().iter().map(|word| word.to_string()));
        }
        let globs = self.mounting_globs(path, &query[names.len()..]);
        let name_hits = |file: &MatchedFile| file.hits.iter().filter(|hit| (hit.word as usize) < names.len()).count();
        let mut matched = repo::search(self.modules.tree, &query, Matching::Exact, &globs);
        matched.retain(|file| {
            let has_mounting_word = name_hits(file) < file.hits.len();
            name_hits(file) > 0 && has_mounting_word && roles::is_source(&file.path)
        });
        matched.sort_by_key(|file| Reverse((name_hits(file), paths::shared_depth(path, &file.path))));

        let mut found = vec![path.to_string()];
        found.extend(matched.into_iter().take(MAX_MOUNTING_FILES).map(|file| file.path));
        let found = Rc::new(words::distinct(found));
        self.load(&found);
        self.mounters.insert(path.into(), found.clone());
        found
    }

    /// The words by which another file could refer to this one's routers.
    fn names_for(&mut self, path: &str) -> Vec<String> {
        let mut names: Vec<String> = words::words(paths::stem(path)).map(String::from).collect();
        names.extend(words::words(paths::name(paths::folder(path))).map(String::from));
        names.extend(self.file(path).exposed.iter().map(|exposed| exposed.name.clone()));
        names.retain(|name| !matches!(name.as_str(), "src" | "index" | DEFAULT));
        words::distinct(names)
    }

    /// The routers that a link in a file stands for.
    fn follow(&mut self, path: &str, link: &Link, depth: usize) -> Vec<FileRouter> {
        let origins = match link {
            Link::Own(router) => return vec![FileRouter { path: path.into(), router: router.clone() }],
            _ if depth > MAX_DEPTH => return Vec::new(),
            Link::Named(name) => self.origins_of_name(path, name),
            Link::Module(specifier) => self.origins_of_module(path, specifier),
        };
        let mut routers = Vec::new();
        for origin in origins {
            for exposed in self.file(&origin.path).exposed.iter().filter(|exposed| exposed.name == origin.name) {
                routers.extend(self.follow(&origin.path, &exposed.router, depth + 1));
            }
        }
        routers
    }

    fn origins_of_name(&mut self, path: &str, name: &str) -> Vec<Origin> {
        let origins = self.modules.used(path, name);
        if origins.is_empty() {
            // A method, called on a value whose type is not known.
            return vec![Origin::new(path, last_name(name))];
        }
        origins
    }

    fn origins_of_module(&mut self, path: &str, specifier: &str) -> Vec<Origin> {
        let mut origins = Vec::new();
        for file in syntax::resolve(self.modules.tree, &[(path.into(), specifier.into())]).concat() {
            let default = self.modules.exported(&file, DEFAULT).first().cloned();
            origins.push(default.unwrap_or_else(|| Origin::new(&file, ALL)));
        }
        origins
    }

    fn file(&mut self, path: &str) -> Rc<RouteFile> {
        if !self.files.contains_key(path) {
            self.load(&[path.into()]);
        }
        self.files[path].clone()
    }

    fn load(&mut self, paths: &[String]) {
        let unread: Vec<String> = paths.iter().filter(|path| !self.files.contains_key(*path)).cloned().collect();
        let tree = self.modules.tree;
        for batch in unread.chunks(FILES_PER_BATCH) {
            let outlines = syntax::outline(tree, batch, &[Part::Symbols, Part::Imports, Part::Calls]);
            for (path, outline) in batch.iter().zip(outlines) {
                let file = match outline {
                    Ok(outline) => reader::read(tree, path, &outline),
                    Err(_) => RouteFile::default(),
                };
                self.files.insert(path.clone(), Rc::new(file));
            }
        }
    }
}
