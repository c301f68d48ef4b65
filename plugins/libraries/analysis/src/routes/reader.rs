//! Reads one file's routes, by following its routers through variables and chains of calls.

use tidegate_language::routes::calls::last_name;
use tidegate_language::routes::{Declared, Exposed, Link, Meaning, Mount, RouteFile, Router, Routing, SourceFile};
use tidegate_languages::{ROUTING, for_path};
use tidegate_sdk::repo::Tree;
use tidegate_sdk::syntax::{ArgumentKind, Call, FileOutline, Symbol};

use crate::roles;

/// Chains and reassignments are followed this far.
const MAX_STEPS: usize = 300;

pub fn read(tree: Tree, path: &str, outline: &FileOutline) -> RouteFile {
    let mut file = RouteFile::default();
    let Some(language) = for_path(ROUTING, path) else { return file };
    let reader = Reader::new(language, outline);
    if reader.meanings.iter().any(Option::is_some) {
        for index in 0..outline.calls.len() {
            reader.add_call(index, &mut file);
        }
        reader.expose_variables(&mut file);
        reader.expose_routers_made_by_functions(&mut file);
        expose_routers_given_to_functions(&mut file);
    }
    language.add_other_routes(&SourceFile { tree, path, outline, role_of: roles::role }, &mut file);
    file
}

/// Calls are known by their index in the outline.
struct Reader<'a> {
    language: &'static dyn Routing,
    outline: &'a FileOutline,
    /// For each call.
    meanings: Vec<Option<Meaning>>,
    /// The calls whose results are kept in variables.
    assignments: Vec<usize>,
}

impl<'a> Reader<'a> {
    fn new(language: &'static dyn Routing, outline: &'a FileOutline) -> Self {
        let mut meanings = Vec::new();
        let mut assignments = Vec::new();
        for (index, call) in outline.calls.iter().enumerate() {
            meanings.push(if outline.in_test_section(call.line) { None } else { language.meaning(call, outline) });
            if call.assigned_to.is_some() {
                assignments.push(index);
            }
        }
        Self { language, outline, meanings, assignments }
    }

    fn add_call(&self, index: usize, file: &mut RouteFile) {
        let Some(meaning) = &self.meanings[index] else { return };
        let call = &self.outline.calls[index];
        match meaning {
            Meaning::NewRouter { prefix } => file.prefixes.push((Router::Made(index), prefix.clone())),
            Meaning::Subrouter { prefix } | Meaning::Scope { prefix } => {
                let Some(parent) = self.receiver(index, 0) else { return };
                file.mount(parent, made_by(index), prefix);
            }
            Meaning::Mount { prefix, replaces_prefix } => {
                let Some(parent) = self.receiver(index, 0) else { return };
                for child in self.arguments(index) {
                    let replaces_prefix = *replaces_prefix;
                    file.mounts.push(Mount { parent: parent.clone(), child, prefix: prefix.clone(), replaces_prefix });
                }
            }
            Meaning::Wrap { prefix } => {
                for child in self.arguments(index) {
                    file.mount(made_by(index), child, prefix);
                }
            }
            Meaning::PassesRouters => {
                let function = format!("{}.{}", call.receiver, call.name);
                for router in self.arguments(index) {
                    if let Link::Own(_) = router {
                        file.mount(router, Link::Named(function.trim_start_matches('.').into()), "");
                    }
                }
            }
            Meaning::Endpoints { methods, paths } => {
                let Some(router) = self.receiver(index, 0) else { return };
                for method in methods {
                    for path in paths {
                        file.endpoints.push(Declared::by(call, self.outline, router.clone(), method, path));
                    }
                }
            }
        }
    }

    fn expose_variables(&self, file: &mut RouteFile) {
        for &index in &self.assignments {
            let call = &self.outline.calls[index];
            if self.function_at(call.line).is_none()
                && let Some(variable) = &call.assigned_to
                && let Some(router) = self.result(index, 0)
            {
                let name = if self.language.is_default_export(variable) { "default" } else { last_name(variable) };
                file.expose(name, router);
            }
        }
    }

    /// A function is taken to return each router that it makes and does not mount.
    fn expose_routers_made_by_functions(&self, file: &mut RouteFile) {
        for (index, call) in self.outline.calls.iter().enumerate() {
            if matches!(self.meanings[index], Some(Meaning::NewRouter { .. }))
                && file.mounts.iter().all(|mount| mount.child != made_by(index))
                && let Some(function) = self.function_at(call.line)
            {
                file.expose(&function.name, made_by(index));
            }
        }
    }

    /// The router that a call is made on.
    fn receiver(&self, index: usize, steps: usize) -> Option<Link> {
        if steps > MAX_STEPS {
            return None;
        }
        let call = &self.outline.calls[index];
        match call.on {
            Some(earlier) => self.result(earlier as usize, steps + 1),
            None => self.variable(index, &call.receiver, steps + 1),
        }
    }

    /// The router that a call gives. Most methods of a router give it back.
    fn result(&self, index: usize, steps: usize) -> Option<Link> {
        let call = &self.outline.calls[index];
        match &self.meanings[index] {
            Some(Meaning::NewRouter { .. } | Meaning::Wrap { .. }) => Some(made_by(index)),
            Some(Meaning::Subrouter { .. }) => self.receiver(index, steps).and(Some(made_by(index))),
            _ if self.language.loads_module(call) => Some(Link::Module(call.text_at(0)?.into())),
            Some(Meaning::Scope { .. } | Meaning::Endpoints { .. } | Meaning::Mount { .. }) => {
                self.receiver(index, steps)
            }
            None | Some(Meaning::PassesRouters) => match self.receiver(index, steps) {
                Some(Link::Named(owner)) if call.on.is_none() => Some(Link::Named(format!("{owner}.{}", call.name))),
                // A wrapper around a router, or a function that makes one.
                None if call.on.is_none() && call.receiver.is_empty() => Some(Link::Named(call.name.clone())),
                link => link,
            },
        }
    }

    /// The routers that a call's arguments may be.
    fn arguments(&self, index: usize) -> Vec<Link> {
        let mut routers = Vec::new();
        for argument in &self.outline.calls[index].arguments {
            match (argument.kind, argument.call) {
                (ArgumentKind::Name, _) => routers.extend(self.variable(index, &argument.value, 1)),
                (ArgumentKind::Call, Some(inner)) => routers.extend(self.result(inner as usize, 1)),
                _ => {}
            }
        }
        routers
    }

    /// The router that a name stands for at a call. The innermost scope that has the name decides.
    fn variable(&self, index: usize, name: &str, steps: usize) -> Option<Link> {
        if name.is_empty() {
            return None;
        }
        let call = &self.outline.calls[index];
        if let Some(outer) = self.callback_taking(call, name) {
            if let Some(Meaning::Scope { .. }) = self.meanings[outer] {
                return Some(made_by(outer));
            }
            // A plugin wrapped in a helper, such as `helper(async (app) => …)`.
            return self.parameter(call, self.outline.symbol_at(call.line)?);
        }
        let function = self.function_at(call.line);
        if let Some(assignment) = self.last_assignment(name, function, Some(index)) {
            return self.result(assignment, steps + 1);
        }
        if let Some(function) = function {
            if function.parameters.iter().any(|parameter| parameter.name == name) {
                return self.parameter(call, function);
            }
            // A function runs after all of the file's top-level code.
            if let Some(assignment) = self.last_assignment(name, None, None) {
                return self.result(assignment, steps + 1);
            }
        }
        Some(Link::Named(name.into()))
    }

    /// The nearest call around this one that is given a function whose first parameter has this name.
    fn callback_taking(&self, call: &Call, name: &str) -> Option<usize> {
        let mut around = call.inside;
        while let Some(index) = around {
            let outer = &self.outline.calls[index as usize];
            if outer.arguments.iter().any(|argument| argument.kind == ArgumentKind::Function && argument.value == name)
            {
                return Some(index as usize);
            }
            around = outer.inside;
        }
        None
    }

    /// The router that a function is given, if the parameter that the call is made on is one.
    fn parameter(&self, call: &Call, function: &Symbol) -> Option<Link> {
        if !self.language.takes_router(call, function) {
            return None;
        }
        Some(Link::Own(Router::Of(function.name.clone())))
    }

    /// The last call that assigns to a name in a function, or at the top level. A field may be assigned anywhere.
    fn last_assignment(&self, name: &str, scope: Option<&Symbol>, before: Option<usize>) -> Option<usize> {
        let is_field = name.contains('.');
        self.assignments.iter().copied().rfind(|&assignment| {
            let call = &self.outline.calls[assignment];
            call.assigned_to.as_deref() == Some(name)
                // In `app = app.route(…)`, the receiver is the earlier value.
                && before.is_none_or(|user| assignment < user && !self.is_chained_on(assignment, user))
                && (is_field || self.function_at(call.line) == scope)
        })
    }

    fn is_chained_on(&self, later: usize, earlier: usize) -> bool {
        let mut chain = std::iter::successors(Some(later as u32), |index| self.outline.calls[*index as usize].on);
        chain.any(|index| index as usize == earlier)
    }

    fn function_at(&self, line: u32) -> Option<&Symbol> {
        let around = self.outline.symbols.iter().filter(|symbol| symbol.holds(line));
        let functions = around.filter(|symbol| matches!(symbol.kind.as_str(), "function" | "method"));
        functions.min_by_key(|symbol| symbol.end_line - symbol.line)
    }
}

fn made_by(index: usize) -> Link {
    Link::Own(Router::Made(index))
}

/// Other files mount such a router by calling the function, or by passing it on.
fn expose_routers_given_to_functions(file: &mut RouteFile) {
    let declared_on = file.endpoints.iter().map(|endpoint| &endpoint.router);
    let mounted_on = file.mounts.iter().map(|mount| &mount.parent);
    for router in declared_on.chain(mounted_on) {
        let Link::Own(Router::Of(function)) = router else { continue };
        let exposed = Exposed { name: function.clone(), router: router.clone() };
        if !file.exposed.contains(&exposed) {
            file.exposed.push(exposed);
        }
    }
}
