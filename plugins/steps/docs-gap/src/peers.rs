//! Whether the project documents things like a new one: its *peers*, which are the older things of its kind nearby.

use std::collections::HashMap;
use std::rc::Rc;

use tidegate_analysis::change::{File, is_callable};
use tidegate_analysis::kinds::ROUTE;
use tidegate_analysis::modules::Modules;
use tidegate_analysis::routes::Routes;
use tidegate_analysis::{roles, settings};
use tidegate_sdk::repo::{self, Tree};
use tidegate_sdk::report::ChangedSymbol;
use tidegate_text::{paths, words};

use crate::docs::{Docs, Mention, names_of};

const MAX_PEERS: usize = 40;
/// Reading a file's settings is slow.
const MAX_FILES_WITH_SETTINGS: usize = 8;
/// So many documented peers make a list.
const MIN_LISTED: usize = 3;

#[derive(Default)]
pub struct Peers {
    pub count: usize,
    /// Where the docs name them.
    pub mentions: Vec<Mention>,
}

impl Peers {
    fn documented(&self) -> usize {
        names_of(&self.mentions).len()
    }

    /// A third of them or more are.
    pub fn are_often_documented(&self) -> bool {
        self.documented() > 0 && self.documented() * 3 >= self.count
    }

    /// Most are, and they are enough to be no accident.
    pub fn are_listed(&self) -> bool {
        self.documented() >= MIN_LISTED && self.documented() * 3 >= self.count * 2
    }
}

#[derive(PartialEq, Eq, Hash)]
struct Sort {
    path: String,
    kind: String,
    parent: Option<String>,
    is_in_capitals: bool,
}

/// Among a class's fields, such a name is a constant.
fn is_in_capitals(name: &str) -> bool {
    !name.contains(char::is_lowercase)
}

pub struct PeerFinder {
    base: Modules,
    known: HashMap<Sort, Rc<Peers>>,
}

impl PeerFinder {
    pub fn new() -> Self {
        Self { base: Modules::new(Tree::Base), known: HashMap::new() }
    }

    /// Those in the symbol's own file, or else in the files beside it, or else in the folders beside its own.
    pub fn of(&mut self, file: &File, like: &ChangedSymbol, docs: &mut Docs) -> Rc<Peers> {
        let sort = Sort {
            path: file.path().into(),
            kind: like.kind.clone(),
            parent: like.parent.clone(),
            is_in_capitals: is_in_capitals(&like.name),
        };
        if let Some(known) = self.known.get(&sort) {
            return known.clone();
        }
        let mut names = self.names_in(&[file.diff.base_path().into()], like);
        let folder = paths::folder(file.path());
        for glob in
            [paths::join(&paths::as_glob(folder), "*"), paths::join(&paths::as_glob(paths::folder(folder)), "*/*")]
        {
            if names.is_empty() {
                let mut beside = repo::files(Tree::Base, &[glob]);
                beside.retain(|path| roles::is_source(path) && roles::family(path) == roles::family(file.path()));
                beside.truncate(MAX_PEERS);
                names = self.names_in(&beside, like);
            }
        }
        let peers = Peers { count: names.len(), mentions: docs.mentioning(&names).into_iter().flatten().collect() };
        self.known.entry(sort).or_insert(Rc::new(peers)).clone()
    }

    fn names_in(&mut self, paths: &[String], like: &ChangedSymbol) -> Vec<String> {
        let mut names = Vec::new();
        if like.kind == ROUTE {
            names.extend(Routes::new(Tree::Base).under(paths).iter().map(|route| route.endpoint.to_string()));
        } else if settings::is_setting(&like.kind) {
            for path in paths.iter().take(MAX_FILES_WITH_SETTINGS) {
                names.extend(settings::names_in(Tree::Base, path, &like.kind));
            }
        } else {
            self.base.load(paths);
            for path in paths {
                for symbol in &self.base.get(path).symbols {
                    let is_alike = symbol.kind == like.kind
                        || (like.parent.is_none()
                            && is_callable(like)
                            && matches!(&*symbol.kind, "function" | "class"))
                        || (like.kind == "export" && symbol.kind != "type");
                    let is_named_alike =
                        like.kind != "field" || is_in_capitals(&symbol.name) == is_in_capitals(&like.name);
                    if symbol.exported && symbol.parent == like.parent && is_alike && is_named_alike {
                        names.push(symbol.name.clone());
                    }
                }
            }
        }
        words::distinct(names).into_iter().take(MAX_PEERS).collect()
    }
}
