//! HTTP routes with their full paths, found by following routers to the files that mount them.

mod reader;
pub mod requests;

pub use tidegate_language::routes::{ANY, Endpoint, VERBS, verb};

use std::cmp::Reverse;
use std::collections::HashMap;
use std::rc::Rc;

use tidegate_language::routes::calls::last_name;
use tidegate_language::routes::{Link, RouteFile, Router};
use tidegate_languages::{ROUTING, for_path};
use tidegate_sdk::repo::{self, MatchedFile, Matching, Tree};
use tidegate_sdk::syntax::{self, Part};
use tidegate_text::{paths, words};

use crate::modules::{ALL, DEFAULT, Modules, Origin};
use crate::roles;

/// Routers can be mounted in a circle.
const MAX_DEPTH: usize = 6;
const MAX_MOUNTING_FILES: usize = 60;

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
#[derive(PartialEq)]
struct FileRouter {
    path: String,
    router: Router,
}

pub struct Routes {
    modules: Modules,
    files: HashMap<String, Rc<RouteFile>>,
    mounters: HashMap<String, Rc<Vec<String>>>,
}

impl Routes {
    pub fn new(tree: Tree) -> Self {
        Self { modules: Modules::new(tree), files: HashMap::new(), mounters: HashMap::new() }
    }

    /// The routes that the files declare, or that they mount from other files.
    pub fn under(&mut self, start: &[String]) -> Vec<Route> {
        let mut reached = start.to_vec();
        let mut frontier = reached.clone();
        for _ in 0..MAX_DEPTH {
            self.load(&frontier);
            let mut mounted = Vec::new();
            for path in &frontier {
                for mount in &self.file(path).mounts {
                    mounted.extend(self.follow(path, &mount.child, 0).into_iter().map(|child| child.path));
                }
            }
            frontier = words::distinct(mounted);
            frontier.retain(|path| !reached.contains(path));
            reached.extend_from_slice(&frontier);
        }
        reached.iter().flat_map(|path| self.declared_in(path)).collect()
    }

    fn declared_in(&mut self, path: &str) -> Vec<Route> {
        let mut routes = Vec::new();
        for declared in &self.file(path).endpoints {
            let mut prefixes = Vec::new();
            for router in self.follow(path, &declared.router, 0) {
                prefixes.extend(self.prefixes(&router, 0));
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
    fn prefixes(&mut self, router: &FileRouter, depth: usize) -> Vec<String> {
        let own = self.file(&router.path).own_prefix(&router.router).to_string();
        if depth >= MAX_DEPTH {
            return vec![own];
        }
        let mut found = Vec::new();
        for path in self.mounters(&router.path).iter() {
            for mount in &self.file(path).mounts {
                if !self.follow(path, &mount.child, 0).contains(router) {
                    continue;
                }
                let tail = if mount.replaces_prefix { mount.prefix.clone() } else { format!("{}/{own}", mount.prefix) };
                for parent in self.follow(path, &mount.parent, 0).iter().filter(|parent| *parent != router) {
                    found.extend(self.prefixes(parent, depth + 1).iter().map(|above| format!("{above}/{tail}")));
                }
            }
        }
        if found.is_empty() { vec![own] } else { words::distinct(found) }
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
        let name_hits = |file: &MatchedFile| file.hits.iter().filter(|hit| (hit.word as usize) < names.len()).count();
        let mut matched = repo::search(self.modules.tree, &query, Matching::Exact, &roles::family_globs(path));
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
        self.load(&[path.into()]);
        self.files[path].clone()
    }

    fn load(&mut self, paths: &[String]) {
        let unread: Vec<String> = paths.iter().filter(|path| !self.files.contains_key(*path)).cloned().collect();
        if unread.is_empty() {
            return;
        }
        let tree = self.modules.tree;
        let outlines = syntax::outline(tree, &unread, &[Part::Symbols, Part::Imports, Part::Calls]);
        for (path, outline) in unread.into_iter().zip(outlines) {
            let file = match outline {
                Ok(outline) => reader::read(tree, &path, &outline),
                Err(_) => RouteFile::default(),
            };
            self.files.insert(path, Rc::new(file));
        }
    }
}
