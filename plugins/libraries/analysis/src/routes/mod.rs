//! HTTP routes with their full mounted paths.

mod file;
mod go;
mod javascript;
mod python;
pub mod requests;
mod rust;
mod shape;

use std::collections::HashMap;
use std::rc::Rc;

use tidegate_sdk::repo::{self, Matching, Tree};
use tidegate_sdk::syntax::{self, Part};

use crate::modules::Modules;
use crate::roles::{self, Role};
use file::{Link, RouteFile, Router};
pub use javascript::page_url;
pub use shape::{ANY, Endpoint, VERBS, verb};
use tidegate_text::{paths, words};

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
type Node = (String, Router);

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
            let mut next = Vec::new();
            for path in &frontier {
                for mount in &self.file(path).mounts {
                    next.extend(self.follow(path, &mount.child, 0).into_iter().map(|node| node.0));
                }
            }
            frontier = words::distinct(next).into_iter().filter(|path| !reached.contains(path)).collect();
            reached.extend(frontier.iter().cloned());
        }
        reached.iter().flat_map(|path| self.declared_in(path)).collect()
    }

    fn declared_in(&mut self, path: &str) -> Vec<Route> {
        let (file, mut routes) = (self.file(path), Vec::new());
        for declared in &file.endpoints {
            let nodes = self.follow(path, &declared.router, 0);
            for prefix in words::distinct(nodes.iter().flat_map(|node| self.prefixes(node, 0)).collect::<Vec<_>>()) {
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
    fn prefixes(&mut self, node: &Node, depth: usize) -> Vec<String> {
        let own = self.file(&node.0).own_prefix(&node.1).to_string();
        let mut found = Vec::new();
        let mounters = if depth < MAX_DEPTH { self.mounters(&node.0) } else { Rc::default() };
        for path in mounters.iter() {
            for mount in &self.file(path).mounts {
                if !self.follow(path, &mount.child, 0).contains(node) {
                    continue;
                }
                let tail = if mount.replaces_prefix { mount.prefix.clone() } else { format!("{}/{own}", mount.prefix) };
                for parent in self.follow(path, &mount.parent, 0).iter().filter(|parent| *parent != node) {
                    found.extend(self.prefixes(parent, depth + 1).iter().map(|above| format!("{above}/{tail}")));
                }
            }
        }
        if found.is_empty() { vec![own] } else { words::distinct(found) }
    }

    /// The files that may mount a router of this one: itself, and those that name it.
    fn mounters(&mut self, path: &str) -> Rc<Vec<String>> {
        if let Some(known) = self.mounters.get(path) {
            return known.clone();
        }
        let names = self.file(path).exposed.iter().map(|it| it.0.clone()).collect::<Vec<_>>();
        let folder = paths::name(paths::folder(path));
        let own_words = [paths::stem(path), folder].into_iter().flat_map(words::words).map(String::from).chain(names);
        let own_words = words::distinct(own_words.filter(|word| !roles::among("src index default", word)));
        let query: Vec<String> =
            own_words.iter().cloned().chain(file::mounting_words(path).split(' ').map(String::from)).collect();
        let mut matched = repo::search(self.modules.tree, &query, Matching::Exact, &roles::family_globs(path));
        let own_hits =
            |file: &repo::MatchedFile| file.hits.iter().filter(|hit| (hit.word as usize) < own_words.len()).count();
        matched
            .retain(|file| (1..file.hits.len()).contains(&own_hits(file)) && roles::role(&file.path) == Role::Source);
        matched.sort_by_key(|file| std::cmp::Reverse((own_hits(file), paths::shared_depth(path, &file.path))));
        let others = matched.into_iter().take(MAX_MOUNTING_FILES).map(|file| file.path);
        let found = Rc::new(words::distinct([path.to_string()].into_iter().chain(others)));
        self.load(&found);
        self.mounters.insert(path.into(), found.clone());
        found
    }

    /// The routers that a link in a file stands for.
    fn follow(&mut self, path: &str, link: &Link, depth: usize) -> Vec<Node> {
        let origins = match link {
            Link::Own(router) => return vec![(path.into(), router.clone())],
            _ if depth > MAX_DEPTH => return Vec::new(),
            Link::Named(name) => match self.modules.used(path, name) {
                // A method, called on a value whose type is not known.
                origins if origins.is_empty() => vec![(path.into(), name.rsplit('.').next().unwrap_or(name).into())],
                origins => origins,
            },
            Link::Module(specifier) => {
                let files = syntax::resolve(self.modules.tree, &[(path.into(), specifier.clone())]).concat();
                let default = |file: String| {
                    self.modules.exported(&file, "default").first().cloned().unwrap_or((file, "*".into()))
                };
                files.into_iter().map(default).collect()
            }
        };
        let mut nodes = Vec::new();
        for (file, name) in origins {
            for (_, inner) in self.file(&file).exposed.iter().filter(|exposed| exposed.0 == name) {
                nodes.extend(self.follow(&file, inner, depth + 1));
            }
        }
        nodes
    }

    fn file(&mut self, path: &str) -> Rc<RouteFile> {
        self.load(&[path.into()]);
        self.files[path].clone()
    }

    fn load(&mut self, paths: &[String]) {
        let unread: Vec<String> = paths.iter().filter(|path| !self.files.contains_key(*path)).cloned().collect();
        if !unread.is_empty() {
            let outlines = syntax::outline(self.modules.tree, &unread, &[Part::Symbols, Part::Imports, Part::Calls]);
            for (path, outline) in unread.into_iter().zip(outlines) {
                let file =
                    outline.map(|outline| RouteFile::read(&path, &outline, self.modules.tree)).unwrap_or_default();
                self.files.insert(path, Rc::new(file));
            }
        }
    }
}
