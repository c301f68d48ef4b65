//! How Go files are outlined.

use tree_sitter::Node;

use crate::model::change::EntryKind;
use crate::model::error::Result;
use crate::model::outline::Parameter;
use crate::syntax::Files;
use crate::syntax::grammar::{Grammar, Resolver, Role};
use crate::syntax::nodes::Syntax;
use crate::syntax::walk::{Declaration, Test, Walk};

/// The specifier for a file's own package, all of which it can use.
const OWN_PACKAGE: &str = ".";

pub struct Go;

impl Grammar for Go {
    fn name(&self) -> &'static str {
        "go"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["go"]
    }

    fn grammar(&self) -> tree_sitter::Language {
        tree_sitter_go::LANGUAGE.into()
    }

    fn role(&self, node: Node, kind: &str) -> Role {
        match kind {
            ";" | "," | "(" | ")" | "\n" => Role::Layout,
            _ if !node.is_named() => Role::Other,
            "comment" => Role::Comment,
            "parenthesized_expression" | "literal_element" => Role::Wrapper,
            "expression_list" if node.named_child_count() == 1 => Role::Wrapper,
            "interpreted_string_literal" | "raw_string_literal" => Role::Text,
            "int_literal" | "float_literal" => Role::Number,
            "identifier" => Role::Variable,
            "field_identifier" | "type_identifier" | "package_identifier" => Role::Member,
            "selector_expression" => Role::Path,
            "call_expression" => Role::Call,
            "func_literal" => Role::Function,
            "composite_literal" => Role::List,
            "keyed_element" => Role::Pair,
            "variadic_argument" => Role::Spread,
            _ => Role::Other,
        }
    }

    fn declares(&self, parent: &str, field: Option<&str>) -> bool {
        matches!(
            (parent, field),
            ("parameter_declaration" | "variadic_parameter_declaration" | "var_spec", Some("name"))
        )
    }

    fn assignment_target<'t>(&self, parent: Node<'t>) -> Option<Node<'t>> {
        match parent.kind() {
            "short_var_declaration" | "assignment_statement" => parent.field("left")?.named_child(0),
            "var_spec" => parent.field("name"),
            _ => None,
        }
    }

    fn visit<'t>(&self, walk: &mut Walk<'t>, node: Node<'t>, kind: &str) -> Option<()> {
        match kind {
            "package_clause" => walk.import(node, OWN_PACKAGE, vec![("*".into(), "*".into())], false),
            "import_declaration" => walk.wiring.push(node),
            "short_var_declaration" | "range_clause" => {
                walk.locals.extend(node.field("left").into_iter().flat_map(Syntax::parts).map(|it| it.id()))
            }
            "import_spec" => import(walk, node)?,
            "function_declaration" | "method_declaration" | "method_elem" => function(walk, node)?,
            "type_spec" | "type_alias" | "const_spec" | "var_spec" | "field_declaration" => named(walk, node)?,
            "call_expression" => call(walk, node)?,
            _ => {}
        }
        None
    }

    fn resolver<'a>(&self, files: &'a Files, _: &[(String, String)]) -> Result<Resolver<'a>> {
        let mut modules = Vec::new();
        for manifest in files.matching(&["**/go.mod"])? {
            let text = files.snapshot.text(&manifest)?.unwrap_or_default();
            let name = text.lines().find_map(|line| line.trim().strip_prefix("module ")?.split_whitespace().next());
            modules.extend(
                name.map(|name| (name.trim_matches('"').to_string(), manifest.trim_end_matches("go.mod").to_string())),
            );
        }
        modules.sort_by_key(|module| std::cmp::Reverse(module.0.len()));
        Ok(Box::new(move |from, specifier| resolve(files, &modules, from, specifier)))
    }
}

fn is_exported(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}

fn import<'t>(walk: &mut Walk<'t>, node: Node<'t>) -> Option<()> {
    let path = walk.label(node.field("path")?);
    let is_version = |part: &&str| part.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
    let alias = match node.field("name").map(|name| walk.text(name)) {
        Some(".") => "*",
        named => named.or(path.rsplit('/').find(|part| !is_version(part)))?,
    };
    walk.import(node, &path, vec![("*".into(), alias.into())], false);
    None
}

fn function<'t>(walk: &mut Walk<'t>, node: Node<'t>) -> Option<()> {
    let (name, listed) = (walk.text(node.field("name")?), node.field("parameters")?);
    let receiver = node.field("receiver").and_then(|list| list.named_child(0)?.field("type"));
    let parent = receiver.and_then(|it| walk.text(it).trim_start_matches('*').split('[').next()).map(String::from);
    let names_of = |part: Node| {
        let variadic = part.kind() == "variadic_parameter_declaration";
        let mut names: Vec<&str> =
            part.children_by_field_name("name", &mut part.walk()).map(|it| walk.text(it)).collect();
        names.extend(names.is_empty().then_some("_"));
        names.into_iter().map(move |name| Parameter { name: name.into(), optional: variadic, variadic })
    };
    let parameters = listed.parts().into_iter().flat_map(names_of).collect();
    if ["Test", "Fuzz"].iter().any(|start| name.starts_with(start))
        && name != "TestMain"
        && (parent.is_some() || walk.text(listed).contains("testing."))
    {
        walk.tests.push(Test {
            name: name.into(),
            node,
            line: node.line(),
            is_suite: false,
            skipped: false,
            focused: false,
        });
    }
    walk.declare(Declaration {
        public: is_exported(name),
        body: node.field("body"),
        interface: [listed].into_iter().chain(node.field("result")).collect(),
        parent,
        parameters,
        ..Declaration::new(name, if node.kind() == "function_declaration" { "function" } else { "method" }, node)
    });
    None
}

fn named<'t>(walk: &mut Walk<'t>, node: Node<'t>) -> Option<()> {
    let name = walk.text(node.field("name")?);
    let around = walk.declaration_around(node).map(|at| walk.declarations[at].0.kind);
    let kind = match (node.kind(), around) {
        ("field_declaration", Some("type" | "field")) => "field",
        ("type_spec" | "type_alias", None) => "type",
        ("const_spec" | "var_spec", None) => "constant",
        _ => return None,
    };
    let outer = walk.parent(0).filter(|parent| kind != "field" && parent.named_child_count() == 1).unwrap_or(node);
    let body = node.field("type").and_then(|it| it.child_of_kind("field_declaration_list").or(it.child_of_kind("{")));
    let interface = node.field("type").filter(|_| kind == "field" && body.is_none()).into_iter().collect();
    walk.declare(Declaration {
        public: is_exported(name),
        outer,
        body,
        interface,
        ..Declaration::new(name, kind, node)
    });
    None
}

fn call<'t>(walk: &mut Walk<'t>, node: Node<'t>) -> Option<()> {
    let callee = node.field("function")?;
    let (receiver, name) = (callee.field("operand"), callee.field("field").unwrap_or(callee));
    walk.call(node, receiver, name, node.field("arguments"));
    match (walk.text(receiver?), walk.text(name)) {
        ("t", "Skip" | "Skipf" | "SkipNow") if walk.ancestors.iter().all(|it| it.kind() != "if_statement") => {
            walk.skip_test_around(node)
        }
        // What is asserted is the condition around it.
        ("t", "Error" | "Errorf" | "Fatal" | "Fatalf" | "Fail" | "FailNow") => {
            walk.assertion(walk.ancestors.iter().copied().rfind(|it| it.kind() == "if_statement").unwrap_or(node));
        }
        ("assert" | "require" | "is", _) => walk.assertion(node),
        (_, name) if name.starts_with("Assert") || name == "Expect" => walk.assertion(node),
        _ => {}
    }
    None
}

/// `modules` holds each module's name, longest first, and its folder with a closing `/`.
fn resolve(files: &Files, modules: &[(String, String)], from: &str, specifier: &str) -> Result<Vec<String>> {
    let inside = |(name, folder): &(String, String)| {
        let rest = specifier.strip_prefix(name.as_str()).filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
        Some(format!("{folder}{}", rest.trim_start_matches('/')).trim_end_matches('/').to_string())
    };
    let own = (specifier == OWN_PACKAGE).then(|| from.rsplit_once('/').map_or("", |parts| parts.0).to_string());
    let Some(folder) = own.or_else(|| modules.iter().find_map(inside)) else { return Ok(Vec::new()) };
    let Some(entry) = files.snapshot.entry(&folder)?.filter(|it| it.kind() == EntryKind::Directory && !it.id.is_zero())
    else {
        return Ok(Vec::new());
    };
    let names = files.snapshot.repo.folder(entry.id)?;
    let sources = names.keys().filter(|name| name.ends_with(".go") && !name.ends_with("_test.go"));
    Ok(sources
        .map(|name| format!("{folder}/{name}").trim_start_matches('/').to_string())
        .filter(|path| path != from)
        .collect())
}
