//! One file's routers, what it declares on them, and how it mounts them.

use tidegate_sdk::repo::Tree;
use tidegate_sdk::syntax::{Argument, ArgumentKind, Call, FileOutline, Symbol};

use super::{go, javascript, python, rust};
use crate::roles;

#[derive(Clone, PartialEq)]
pub enum Router {
    /// Made by the call at this index.
    Made(usize),
    /// Given to this function, or standing for this handler or class.
    Of(String),
}

#[derive(Clone, PartialEq)]
pub enum Link {
    Own(Router),
    /// A name to look up through the file's imports.
    Named(String),
    /// What a module exports by default.
    Module(String),
}

/// What a call does, as a framework's reader sees it.
pub enum Meaning {
    /// Makes a router, with a prefix of its own.
    Root(String),
    /// Gives a router under the receiver.
    Branch(String),
    /// Hands a router under the receiver to the function written in it.
    Scope(String),
    /// Declares each method and path on the receiver.
    Endpoints(Vec<(String, String)>),
    /// Puts the routers among its arguments under the receiver.
    Mount { prefix: String, replaces_prefix: bool },
    /// Makes a router that serves those among its arguments under a prefix.
    Wrap { prefix: String },
    /// Hands the routers among its arguments to the function that it calls.
    Lend,
}

pub struct Declared {
    pub router: Link,
    pub method: String,
    pub path: String,
    pub line: u32,
    pub end_line: u32,
    pub handlers: Vec<String>,
}

pub struct Mount {
    pub parent: Link,
    pub child: Link,
    pub prefix: String,
    pub replaces_prefix: bool,
}

#[derive(Default)]
pub struct RouteFile {
    pub endpoints: Vec<Declared>,
    pub mounts: Vec<Mount>,
    /// The top-level names by which other files can reach routers.
    pub exposed: Vec<(String, Link)>,
    pub prefixes: Vec<(Router, String)>,
}

/// How one language's frameworks spell things.
pub struct Dialect {
    /// A file that mounts routers holds one of these words.
    pub mounting_words: &'static str,
    pub meaning: fn(&Call, &FileOutline) -> Option<Meaning>,
    /// Whether a function's parameter is a router, given a call on it.
    pub takes_router: fn(&Call, &Symbol) -> bool,
    /// Adds the routes that are not declared by calls on a router.
    pub conventions: fn(&mut RouteFile, &str, &FileOutline, Tree),
}

fn dialect(path: &str) -> Option<&'static Dialect> {
    match roles::family(path) {
        "js" => Some(&javascript::DIALECT),
        "py" => Some(&python::DIALECT),
        "go" => Some(&go::DIALECT),
        "rs" => Some(&rust::DIALECT),
        _ => None,
    }
}

pub fn mounting_words(path: &str) -> &'static str {
    dialect(path).map_or("", |dialect| dialect.mounting_words)
}

struct Reader<'a> {
    dialect: &'static Dialect,
    outline: &'a FileOutline,
    meanings: Vec<Option<Meaning>>,
    /// The indexes of the calls whose results are kept in variables.
    assignments: Vec<usize>,
}

impl RouteFile {
    pub fn read(path: &str, outline: &FileOutline, tree: Tree) -> Self {
        let mut file = Self::default();
        let Some(dialect) = dialect(path) else { return file };
        let meaning = |call: &Call| (dialect.meaning)(call, outline).filter(|_| !outline.in_test_section(call.line));
        let assignments = (0..outline.calls.len()).filter(|&at| outline.calls[at].assigned_to.is_some()).collect();
        let reader = Reader { dialect, outline, meanings: outline.calls.iter().map(meaning).collect(), assignments };
        for (at, meaning) in reader.meanings.iter().enumerate() {
            meaning.as_ref().map(|meaning| file.add(&reader, at, meaning));
        }
        if reader.meanings.iter().any(Option::is_some) {
            file.expose(&reader);
        }
        (dialect.conventions)(&mut file, path, outline, tree);
        file
    }

    pub fn own_prefix(&self, router: &Router) -> &str {
        self.prefixes.iter().find(|it| it.0 == *router).map_or("", |it| &it.1)
    }

    fn add(&mut self, reader: &Reader, at: usize, meaning: &Meaning) -> Option<()> {
        let call = &reader.outline.calls[at];
        let mut mount = |child, prefix: &String, replaces_prefix| {
            self.mounts.push(Mount { parent: reader.receiver(at, 0)?, child, prefix: prefix.clone(), replaces_prefix });
            Some(())
        };
        match meaning {
            Meaning::Root(prefix) => self.prefixes.push((Router::Made(at), prefix.clone())),
            Meaning::Branch(prefix) | Meaning::Scope(prefix) => mount(Link::Own(Router::Made(at)), prefix, false)?,
            Meaning::Mount { prefix, replaces_prefix } => {
                for child in call.arguments.iter().filter_map(|argument| reader.argument(at, argument, 0)) {
                    mount(child, prefix, *replaces_prefix)?;
                }
            }
            Meaning::Wrap { prefix } => {
                let (parent, children) =
                    (Link::Own(Router::Made(at)), call.arguments.iter().filter_map(|it| reader.argument(at, it, 0)));
                self.mounts.extend(children.map(|child| Mount {
                    parent: parent.clone(),
                    child,
                    prefix: prefix.clone(),
                    replaces_prefix: false,
                }));
            }
            Meaning::Lend => {
                let child = Link::Named([call.receiver.as_str(), &call.name].join(".").trim_start_matches('.').into());
                let routers = call
                    .arguments
                    .iter()
                    .filter_map(|it| reader.argument(at, it, 0))
                    .filter(|it| matches!(it, Link::Own(_)));
                self.mounts.extend(routers.map(|parent| Mount {
                    parent,
                    child: child.clone(),
                    prefix: String::new(),
                    replaces_prefix: false,
                }));
            }
            Meaning::Endpoints(endpoints) => {
                let router = reader.receiver(at, 0)?;
                self.endpoints.extend(
                    endpoints
                        .iter()
                        .map(|(method, path)| Declared::by(call, reader.outline, router.clone(), method, path)),
                );
            }
        }
        Some(())
    }

    /// A variable exposes its router, and a function the routers that it is given or makes.
    fn expose(&mut self, reader: &Reader) {
        for &at in &reader.assignments {
            let call = &reader.outline.calls[at];
            if let (None, Some(name), Some(link)) =
                (reader.function_at(call.line), &call.assigned_to, reader.result(at, 0))
            {
                let name = if name == "module.exports" { "default" } else { name.rsplit('.').next().unwrap_or(name) };
                self.exposed.push((name.into(), link));
            }
        }
        for (at, call) in reader.outline.calls.iter().enumerate() {
            let link = Link::Own(Router::Made(at));
            let is_root = matches!(reader.meanings[at], Some(Meaning::Root(_)))
                && self.mounts.iter().all(|mount| mount.child != link);
            self.exposed.extend(
                reader.function_at(call.line).filter(|_| is_root).map(|function| (function.name.clone(), link)),
            );
        }
        let used = self.endpoints.iter().map(|it| &it.router).chain(self.mounts.iter().map(|it| &it.parent));
        let given = used.filter_map(|link| {
            if let Link::Own(Router::Of(name)) = link { Some((name.clone(), link.clone())) } else { None }
        });
        for exposed in given.collect::<Vec<_>>() {
            if !self.exposed.contains(&exposed) {
                self.exposed.push(exposed);
            }
        }
    }
}

impl Declared {
    pub fn by(call: &Call, outline: &FileOutline, router: Link, method: &str, path: &str) -> Self {
        let decorated =
            outline.symbols.iter().find(|it| Some(&it.name) == call.decorates.as_ref() && it.end_line >= call.line);
        let names = call.arguments.iter().filter(|argument| argument.kind == ArgumentKind::Name);
        let names = names.filter_map(|argument| argument.value.rsplit('.').next()).map(String::from);
        Self {
            router,
            method: method.into(),
            path: path.into(),
            line: call.line,
            end_line: decorated.map_or(call.end_line, |symbol| symbol.end_line),
            handlers: names.chain(call.decorates.clone()).collect(),
        }
    }
}

impl Reader<'_> {
    /// Chains and reassignments are followed this far.
    const MAX_STEPS: usize = 300;

    /// The router that a call is made on.
    fn receiver(&self, at: usize, steps: usize) -> Option<Link> {
        let call = &self.outline.calls[at];
        match call.on {
            _ if steps > Self::MAX_STEPS => None,
            Some(on) => self.result(on as usize, steps + 1),
            None => self.variable(at, &call.receiver, steps + 1),
        }
    }

    /// The router that a call gives. Most methods of a router give it back.
    fn result(&self, at: usize, steps: usize) -> Option<Link> {
        let call = &self.outline.calls[at];
        match &self.meanings[at] {
            Some(Meaning::Root(_) | Meaning::Wrap { .. }) => Some(Link::Own(Router::Made(at))),
            Some(Meaning::Branch(_)) => self.receiver(at, steps).map(|_| Link::Own(Router::Made(at))),
            _ if matches!(call.name.as_str(), "require" | "import") => {
                call.text_at(0).map(|it| Link::Module(it.into()))
            }
            Some(Meaning::Scope(_) | Meaning::Endpoints(_) | Meaning::Mount { .. }) => self.receiver(at, steps),
            None | Some(Meaning::Lend) => match self.receiver(at, steps) {
                Some(Link::Named(owner)) if call.on.is_none() => Some(Link::Named(format!("{owner}.{}", call.name))),
                // A wrapper around a router, or a function that makes one.
                None if call.on.is_none() && call.receiver.is_empty() => Some(Link::Named(call.name.clone())),
                link => link,
            },
        }
    }

    fn variable(&self, at: usize, name: &str, steps: usize) -> Option<Link> {
        let calls = &self.outline.calls;
        let call = &calls[at];
        let takes = |outer: &usize| {
            calls[*outer].arguments.iter().any(|it| it.kind == ArgumentKind::Function && it.value == name)
        };
        let mut outwards =
            std::iter::successors(call.inside, |outer| calls[*outer as usize].inside).map(|outer| outer as usize);
        if name.is_empty() {
            return None;
        }
        if let Some(outer) = outwards.find(takes) {
            return match &self.meanings[outer] {
                Some(Meaning::Scope(_)) => Some(Link::Own(Router::Made(outer))),
                // A plugin wrapped in a helper, such as `fp(async (app) => …)`.
                _ => self
                    .outline
                    .symbol_at(call.line)
                    .filter(|it| (self.dialect.takes_router)(call, it))
                    .map(|it| Link::Own(Router::Of(it.name.clone()))),
            };
        }
        let function = self.function_at(call.line);
        let assigned_within = |scope: Option<&Symbol>| {
            let mut named =
                self.assignments.iter().copied().filter(|&it| calls[it].assigned_to.as_deref() == Some(name));
            let precedes = |it: usize| it < at && !self.is_chained_on(it, at) || scope != function;
            named.rfind(|&it| precedes(it) && (name.contains('.') || self.function_at(calls[it].line) == scope))
        };
        if let Some(assignment) = assigned_within(function) {
            return self.result(assignment, steps + 1);
        }
        if let Some(function) = function.filter(|it| it.parameters.iter().any(|parameter| parameter.name == name)) {
            return (self.dialect.takes_router)(call, function).then(|| Link::Own(Router::Of(function.name.clone())));
        }
        assigned_within(None)
            .map_or_else(|| Some(Link::Named(name.into())), |assignment| self.result(assignment, steps + 1))
    }

    /// In `app = app.route(…)`, the receiver is the earlier value.
    fn is_chained_on(&self, outer: usize, inner: usize) -> bool {
        std::iter::successors(Some(outer as u32), |at| self.outline.calls[*at as usize].on)
            .any(|at| at as usize == inner)
    }

    fn argument(&self, at: usize, argument: &Argument, steps: usize) -> Option<Link> {
        match argument.kind {
            ArgumentKind::Name => self.variable(at, &argument.value, steps + 1),
            ArgumentKind::Call => self.result(argument.call? as usize, steps + 1),
            _ => None,
        }
    }

    fn function_at(&self, line: u32) -> Option<&Symbol> {
        let around = self
            .outline
            .symbols
            .iter()
            .filter(|it| it.holds(line) && matches!(it.kind.as_str(), "function" | "method"));
        around.min_by_key(|symbol| symbol.end_line - symbol.line)
    }
}

/// The text under any of these keys, or else nothing.
pub fn keyed_text(call: &Call, keys: &[&str]) -> Option<String> {
    call.keyed(keys).find(|argument| argument.kind == ArgumentKind::Text).map(|argument| argument.value.clone())
}

/// Each method under any of these keys.
pub fn keyed_methods(call: &Call, keys: &[&str]) -> Vec<String> {
    call.keyed(keys).filter_map(|argument| super::verb(&argument.value)).map(String::from).collect()
}

pub fn has_function(call: &Call) -> bool {
    call.arguments.iter().any(|argument| argument.kind == ArgumentKind::Function)
}

pub fn imports_any(outline: &FileOutline, packages: &str) -> bool {
    let parts = outline.imports.iter().flat_map(|import| import.specifier.split(['/', '.', ':', '@']));
    parts.into_iter().any(|part| roles::among(packages, part))
}
