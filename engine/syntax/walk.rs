//! One pass over a syntax tree, which turns it into tokens and lets the language note what it finds.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use tree_sitter::{Node, Tree, TreeCursor};
use xxhash_rust::xxh3::xxh3_64;

use super::nodes::{Syntax, one_line};
use crate::model::outline::{Binding, Call, Dependency, FileOutline, Literal, Parameter};
use crate::syntax::grammar::{Grammar, Role};

/// A deeper file is listed as not analysed.
const MAX_DEPTH: usize = 1000;
const MAX_LITERAL_CHARS: usize = 300;
const OPEN: u64 = 1;
const CLOSE: u64 = 2;

/// Code as it would be after any formatter.
#[derive(Clone, Copy)]
pub struct Token {
    pub hash: u64,
    pub is_variable: bool,
    pub declares: bool,
}

pub struct Declaration<'t> {
    pub name: String,
    pub kind: &'static str,
    /// Defaults to the declaration around it.
    pub parent: Option<String>,
    /// A member is exported only if what it belongs to is too.
    pub public: bool,
    pub node: Node<'t>,
    /// With its keywords and decorators.
    pub outer: Node<'t>,
    /// Decorators and attributes, which are part of its code though outside its node.
    pub attributes: Vec<Node<'t>>,
    pub body: Option<Node<'t>>,
    /// The nodes that callers depend on.
    pub interface: Vec<Node<'t>>,
    pub parameters: Vec<Parameter>,
    /// Defaults to the comment above it.
    pub doc: Option<String>,
}

impl<'t> Declaration<'t> {
    pub fn new(name: &str, kind: &'static str, node: Node<'t>) -> Self {
        Self {
            name: name.into(),
            kind,
            parent: None,
            public: false,
            node,
            outer: node,
            attributes: Vec::new(),
            body: None,
            interface: Vec::new(),
            parameters: Vec::new(),
            doc: None,
        }
    }
}

/// A test, or a group of tests.
pub struct Test<'t> {
    pub name: String,
    pub node: Node<'t>,
    /// With its decorators and attributes.
    pub line: u32,
    pub is_suite: bool,
    pub skipped: bool,
    pub focused: bool,
}

/// A call whose links to other calls are still node ids.
pub struct PendingCall<'t> {
    pub node: Node<'t>,
    pub call: Call,
    pub on: Option<usize>,
    pub arguments: Option<Node<'t>>,
    pub argument_nodes: Vec<usize>,
}

pub struct Walk<'t> {
    pub language: &'static dyn Grammar,
    pub source: &'t str,
    /// From the root down to the parent of the node being visited.
    pub ancestors: Vec<Node<'t>>,
    pub tokens: Vec<Token>,
    /// Each named node's tokens, by its id.
    pub token_ranges: HashMap<usize, Range<usize>>,
    /// The ids of names that declare a variable where their parent alone does not show it.
    pub locals: HashSet<usize>,
    pub comments: Vec<Node<'t>>,
    /// Each with the index of the one around it.
    pub declarations: Vec<(Declaration<'t>, Option<usize>)>,
    /// Top-level names that are exported away from their declaration.
    pub exported_names: HashSet<String>,
    pub imports: Vec<Dependency>,
    /// Statements that only import or export.
    pub wiring: Vec<Node<'t>>,
    pub calls: Vec<PendingCall<'t>>,
    pub literals: Vec<Literal>,
    pub tests: Vec<Test<'t>>,
    /// Each with the line of its first attribute.
    pub test_sections: Vec<(u32, Node<'t>)>,
    pub assertions: Vec<Node<'t>>,
    pub mentions: BTreeMap<&'t str, Vec<u32>>,
}

impl<'t> Walk<'t> {
    /// `embedded` is the part of `file` that was parsed, if not all of it was.
    pub fn outline(
        language: &'static dyn Grammar,
        tree: &'t Tree,
        file: &'t str,
        embedded: Option<&'t str>,
    ) -> Result<FileOutline, String> {
        let mut walk = Self {
            language,
            source: embedded.unwrap_or(file),
            ancestors: Vec::new(),
            tokens: Vec::new(),
            token_ranges: HashMap::new(),
            locals: HashSet::new(),
            comments: Vec::new(),
            declarations: Vec::new(),
            exported_names: HashSet::new(),
            imports: Vec::new(),
            wiring: Vec::new(),
            calls: Vec::new(),
            literals: Vec::new(),
            tests: Vec::new(),
            test_sections: Vec::new(),
            assertions: Vec::new(),
            mentions: BTreeMap::new(),
        };
        walk.node(&mut tree.walk())?;
        if let Some(code) = embedded {
            let outside =
                file.bytes().zip(code.bytes()).filter(|(all, code)| all != code && !all.is_ascii_whitespace());
            walk.token(xxh3_64(&outside.map(|pair| pair.0).collect::<Vec<_>>()));
        }
        Ok(walk.finish(tree.root_node().has_error()))
    }

    fn node(&mut self, cursor: &mut TreeCursor<'t>) -> Result<(), String> {
        if self.ancestors.len() > MAX_DEPTH {
            return Err(format!("nested deeper than the limit of {MAX_DEPTH} levels"));
        }
        let (node, first_token) = (cursor.node(), self.tokens.len());
        let kind = node.kind();
        let role = self.language.role(node, kind);
        if node.is_named() && role != Role::Comment {
            self.language.visit(self, node, kind);
        }
        match role {
            Role::Comment => self.comments.push(node),
            Role::Layout => {}
            Role::Text => self.string(cursor)?,
            Role::Variable | Role::Member => self.name(node, role, cursor.field_name()),
            Role::Wrapper => self.children(cursor, |_| true)?,
            Role::Number => {
                self.literals.push(Literal { value: self.text(node).into(), is_text: false, line: node.line() });
                self.token(xxh3_64(self.text(node).to_ascii_lowercase().as_bytes()));
            }
            _ if node.child_count() == 0 => self.leaf(node),
            _ => {
                self.token(OPEN);
                self.children(cursor, |_| true)?;
                self.token(CLOSE);
            }
        }
        if node.is_named() {
            self.token_ranges.insert(node.id(), first_token..self.tokens.len());
        }
        Ok(())
    }

    fn children(&mut self, cursor: &mut TreeCursor<'t>, wanted: fn(Node) -> bool) -> Result<(), String> {
        self.ancestors.push(cursor.node());
        if cursor.goto_first_child() {
            loop {
                if wanted(cursor.node()) {
                    self.node(cursor)?;
                }
                if !cursor.goto_next_sibling() {
                    break;
                }
            }
            cursor.goto_parent();
        }
        self.ancestors.pop();
        Ok(())
    }

    fn leaf(&mut self, node: Node<'t>) {
        let text = self.text(node);
        if node.kind() == "jsx_text" {
            text.split_whitespace().for_each(|word| self.token(xxh3_64(word.as_bytes())));
        } else if !text.is_empty() {
            self.token(xxh3_64(text.as_bytes()));
        }
    }

    fn string(&mut self, cursor: &mut TreeCursor<'t>) -> Result<(), String> {
        let node = cursor.node();
        let value = self.string_value(node);
        let prefix = self.text(node).split(['"', '\'', '`']).next().unwrap_or_default();
        self.token(xxh3_64(format!("{prefix}\"{value}").as_bytes()));
        if !value.is_empty() {
            let value = value.chars().take(MAX_LITERAL_CHARS).collect();
            self.literals.push(Literal { value, is_text: true, line: node.line() });
        }
        self.children(cursor, is_interpolation)
    }

    fn name(&mut self, node: Node<'t>, role: Role, field: Option<&str>) {
        let (text, is_variable) = (self.text(node), role == Role::Variable);
        let declares = is_variable && self.parent(0).is_some_and(|it| self.language.declares(it.kind(), field));
        self.tokens.push(Token {
            hash: xxh3_64(text.as_bytes()),
            is_variable,
            declares: declares || self.locals.contains(&node.id()),
        });
        let lines = self.mentions.entry(text).or_default();
        if lines.last() != Some(&node.line()) {
            lines.push(node.line());
        }
    }

    fn token(&mut self, hash: u64) {
        self.tokens.push(Token { hash, is_variable: false, declares: false });
    }

    pub fn text(&self, node: Node) -> &'t str {
        self.source.get(node.byte_range()).unwrap_or_default()
    }

    pub fn role(&self, node: Node) -> Role {
        self.language.role(node, node.kind())
    }

    /// A string's content, with `{}` for each computed part.
    pub fn string_value(&self, node: Node) -> String {
        let piece = |part: Node| match part.kind() {
            _ if is_interpolation(part) => "{}",
            "string_start" | "string_end" => "",
            _ => self.text(part),
        };
        node.parts().into_iter().map(piece).collect::<String>().replace("\\'", "'").replace("\\\"", "\"")
    }

    /// A name as written, or a string's content.
    pub fn label(&self, node: Node) -> String {
        match self.role(node) {
            Role::Text => self.string_value(node),
            _ => one_line(self.text(node), MAX_LITERAL_CHARS),
        }
    }

    /// The visited node's parent at 0, its grandparent at 1, and so on.
    pub fn parent(&self, up: usize) -> Option<Node<'t>> {
        self.ancestors.iter().rev().nth(up).copied()
    }

    pub fn parent_kind(&self, up: usize) -> &'t str {
        self.parent(up).map_or("", |parent| parent.kind())
    }

    /// The innermost declaration so far that holds the node.
    pub fn declaration_around(&self, node: Node) -> Option<usize> {
        let mut outwards = std::iter::successors(self.declarations.len().checked_sub(1), |&at| self.declarations[at].1);
        outwards.find(|&at| self.declarations[at].0.node.encloses(node))
    }

    pub fn declare(&mut self, declaration: Declaration<'t>) {
        let around = self.declaration_around(declaration.node);
        self.declarations.push((declaration, around));
    }

    pub fn import(&mut self, node: Node, specifier: &str, bindings: Vec<(String, String)>, reexport: bool) {
        let bindings = bindings.into_iter().map(|(name, alias)| Binding { name, alias }).collect();
        self.imports.push(Dependency { specifier: specifier.into(), line: node.line(), bindings, reexport });
    }

    /// Notes an assertion, unless it is a part of the last one.
    pub fn assertion(&mut self, node: Node<'t>) {
        if self.assertions.last().is_none_or(|last| last.start_byte() != node.start_byte()) {
            self.assertions.push(node);
        }
    }

    /// Marks the innermost test around the node as skipped.
    pub fn skip_test_around(&mut self, node: Node) {
        if let Some(test) = self.tests.iter_mut().rfind(|test| test.node.encloses(node)) {
            test.skipped = true;
        }
    }
}

fn is_interpolation(node: Node) -> bool {
    matches!(node.kind(), "interpolation" | "template_substitution")
}
