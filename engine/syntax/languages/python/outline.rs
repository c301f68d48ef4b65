//! How Python files are outlined.

use tree_sitter::Node;

use crate::model::error::Result;
use crate::model::outline::Parameter;
use crate::syntax::Files;
use crate::syntax::grammar::{Grammar, Resolver, Role};
use crate::syntax::nodes::Syntax;
use crate::syntax::walk::{Declaration, Test, Walk};

pub struct Python;

impl Grammar for Python {
    fn name(&self) -> &'static str {
        "python"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["py", "pyi"]
    }

    fn grammar(&self) -> tree_sitter::Language {
        tree_sitter_python::LANGUAGE.into()
    }

    fn role(&self, node: Node, kind: &str) -> Role {
        match kind {
            ";" | "," | "(" | ")" | "line_continuation" => Role::Layout,
            _ if !node.is_named() => Role::Other,
            "comment" => Role::Comment,
            "expression_statement" if is_docstring(node) => Role::Comment,
            "parenthesized_expression" => Role::Wrapper,
            "string" => Role::Text,
            "integer" | "float" => Role::Number,
            "identifier" => Role::Variable,
            "attribute" => Role::Path,
            "call" => Role::Call,
            "lambda" => Role::Function,
            "list" | "tuple" | "set" => Role::List,
            "keyword_argument" => Role::Pair,
            "list_splat" | "dictionary_splat" => Role::Spread,
            _ => Role::Other,
        }
    }

    /// Not a parameter: callers can pass one by its name.
    fn declares(&self, parent: &str, field: Option<&str>) -> bool {
        matches!(
            (parent, field),
            ("assignment" | "for_statement" | "for_in_clause", Some("left"))
                | ("pattern_list" | "tuple_pattern" | "as_pattern_target" | "lambda_parameters", _)
        )
    }

    fn assignment_target<'t>(&self, parent: Node<'t>) -> Option<Node<'t>> {
        parent.field("left").filter(|_| parent.kind() == "assignment")
    }

    fn visit<'t>(&self, walk: &mut Walk<'t>, node: Node<'t>, kind: &str) -> Option<()> {
        match kind {
            "function_definition" | "class_definition" => definition(walk, node)?,
            "assignment" => variable(walk, node)?,
            "import_statement" | "import_from_statement" => import(walk, node)?,
            "call" => call(walk, node)?,
            "assert_statement" => walk.assertion(node),
            _ => {}
        }
        None
    }

    fn resolver<'a>(&self, files: &'a Files, _: &[(String, String)]) -> Result<Resolver<'a>> {
        let manifests = files.matching(&["**/pyproject.toml", "**/setup.py"])?;
        let mut projects: Vec<String> = manifests.iter().map(|path| folder_of(path).into()).collect();
        projects.sort_by_key(String::len);
        Ok(Box::new(move |from, specifier| resolve(files, &projects, from, specifier)))
    }
}

fn is_docstring(statement: Node) -> bool {
    statement.named_child_count() == 1 && statement.named_child(0).is_some_and(|only| only.kind() == "string")
}

fn is_public(name: &str) -> bool {
    !name.starts_with('_') || matches!(name, "__init__" | "__call__")
}

fn definition<'t>(walk: &mut Walk<'t>, node: Node<'t>) -> Option<()> {
    let (name, body) = (walk.text(node.field("name")?), node.field("body")?);
    let outer = walk.parent(0).filter(|parent| parent.kind() == "decorated_definition").unwrap_or(node);
    let attributes: Vec<Node> = outer.parts().into_iter().filter(|part| part.kind() == "decorator").collect();
    let around = walk.declaration_around(node).map(|at| walk.declarations[at].0.kind);
    let kind = match (node.kind(), around) {
        ("class_definition", _) => "class",
        (_, Some("class")) => "method",
        _ => "function",
    };
    let decorated = |marks: &[&str]| {
        attributes
            .iter()
            .any(|it| marks.iter().any(|mark| walk.text(*it).split('(').next().is_some_and(|it| it.ends_with(mark))))
    };
    let takes_self = kind == "method" && !decorated(&["staticmethod"]);
    let listed = node.field("parameters").map(Syntax::parts).unwrap_or_default();
    let parameters = listed.iter().filter_map(|it| parameter(walk, *it)).skip(usize::from(takes_self)).collect();
    let (skipped, is_fixture) = (decorated(&["skip", "xfail"]), decorated(&["fixture"]));
    if kind == "class" || name.starts_with("test") && around != Some("function") && !is_fixture {
        walk.tests.push(Test {
            name: name.into(),
            node: outer,
            line: outer.line(),
            is_suite: kind == "class",
            skipped,
            focused: false,
        });
    }
    let docstring = body.parts().first().filter(|first| is_docstring(**first)).and_then(|it| it.named_child(0));
    walk.declare(Declaration {
        public: is_public(name) && matches!(around, None | Some("class")),
        interface: listed.into_iter().chain(node.field("return_type")).collect(),
        doc: docstring.map(|string| walk.string_value(string).trim().into()),
        outer,
        attributes,
        body: Some(body),
        parameters,
        ..Declaration::new(name, kind, node)
    });
    None
}

fn parameter(walk: &Walk, node: Node) -> Option<Parameter> {
    let written = walk.text(node).split([':', '=']).next()?.trim();
    let (name, variadic) = (written.trim_start_matches(['*', '/']), written.starts_with('*'));
    (!name.is_empty()).then(|| Parameter {
        name: name.into(),
        optional: variadic || node.field("value").is_some(),
        variadic,
    })
}

fn variable<'t>(walk: &mut Walk<'t>, node: Node<'t>) -> Option<()> {
    let name = walk.text(node.field("left").filter(|left| left.kind() == "identifier")?);
    let kind = match (walk.parent_kind(1), walk.parent_kind(2)) {
        ("module", _) => "constant",
        ("block", "class_definition") => "field",
        _ => return None,
    };
    let (outer, interface) = (walk.parent(0)?, node.field("type").into_iter().collect());
    walk.declare(Declaration { public: is_public(name), outer, interface, ..Declaration::new(name, kind, node) });
    None
}

fn import<'t>(walk: &mut Walk<'t>, node: Node<'t>) -> Option<()> {
    let module = node.field("module_name").map(|it| walk.text(it));
    let at_top = walk.declaration_around(node).is_none();
    let named =
        |part: Node| (walk.text(part.field("name").unwrap_or(part)), part.field("alias").map(|alias| walk.text(alias)));
    let names: Vec<(&str, Option<&str>)> = node.children_by_field_name("name", &mut node.walk()).map(named).collect();
    if let Some(module) = module {
        let bindings = names.iter().map(|(name, alias)| (name.to_string(), alias.unwrap_or(name).into()));
        walk.import(node, module, bindings.chain(names.is_empty().then(|| ("*".into(), "*".into()))).collect(), at_top);
    }
    for (name, alias) in names {
        // What is taken from a package may be one of its modules.
        let specifier =
            module.map_or(name.into(), |it| format!("{it}{}{name}", if it.ends_with('.') { "" } else { "." }));
        if !name.starts_with(char::is_uppercase) {
            let alias = alias.or(name.split('.').next())?;
            walk.import(node, &specifier, vec![("*".into(), alias.into())], at_top && module.is_some());
        }
    }
    walk.wiring.push(node);
    None
}

fn call<'t>(walk: &mut Walk<'t>, node: Node<'t>) -> Option<()> {
    let callee = node.field("function")?;
    let name = callee.field("attribute").unwrap_or(callee);
    walk.call(node, callee.field("object"), name, node.field("arguments"));
    if walk.parent_kind(0) == "decorator" {
        walk.decorates(walk.parent(1)?.field("definition")?.field("name"));
    }
    match (walk.text(callee), walk.text(name)) {
        ("pytest.skip" | "self.skipTest", _) => walk.skip_test_around(node),
        (_, name) if name.starts_with("assert") || matches!(name, "raises" | "warns" | "fail") => walk.assertion(node),
        _ => {}
    }
    None
}

fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |parts| parts.0)
}

/// As Python would, with each project's folder and its `src` on the path.
fn resolve(files: &Files, projects: &[String], from: &str, specifier: &str) -> Result<Vec<String>> {
    let module = specifier.trim_start_matches('.');
    let above = std::iter::successors(Some(folder_of(from)), |inner| (!inner.is_empty()).then(|| folder_of(inner)));
    let exists = |path: &str| Result::<_>::Ok(files.snapshot.entry(path.trim_start_matches('/'))?.is_some());
    let mut roots: Vec<String> = Vec::new();
    match specifier.len() - module.len() {
        0 => {
            for folder in above.chain(projects.iter().map(String::as_str)) {
                // A package's own folder is not on the path, or its `types.py` would hide Python's.
                if folder.is_empty() || !exists(&format!("{folder}/__init__.py"))? {
                    roots.extend([folder.into(), format!("{folder}/src")]);
                }
            }
        }
        dots => roots.extend(above.skip(dots - 1).take(1).map(String::from)),
    }
    for root in roots {
        let stem = format!("{root}/{}", module.replace('.', "/"));
        for path in [".py", "/__init__.py", ".pyi"].map(|ending| format!("{}{ending}", stem.trim_end_matches('/'))) {
            if exists(&path)? {
                return Ok(vec![path.trim_start_matches('/').into()]);
            }
        }
    }
    Ok(Vec::new())
}
