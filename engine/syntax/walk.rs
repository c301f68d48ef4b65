//! One pass over a syntax tree, which turns it into tokens and lets the language note what it finds.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use tree_sitter::{Node, Tree, TreeCursor};
use xxhash_rust::xxh3::xxh3_64;

use super::behaviour::{self, Bearing};
use super::grammar::{Grammar, Role, StringPart};
use super::nodes::{Syntax, one_line};
use super::notes::{Declaration, PendingCall, Test, TestSection};
use super::tokens::{CLOSE, OPEN, Token};
use crate::model::outline::{Binding, Dependency, FileOutline, Literal};

/// A deeper file is listed as not analysed.
const MAX_DEPTH: usize = 1000;
const MAX_LITERAL_CHARS: usize = 300;
pub const QUOTES: [char; 3] = ['"', '\'', '`'];

pub struct Walk<'t> {
    pub language: &'static dyn Grammar,
    pub source: &'t str,
    /// From the root down to the parent of the node being visited.
    pub ancestors: Vec<Node<'t>>,
    /// The kind of each of them, since tree-sitter measures and checks that text each time that it is asked.
    ancestor_kinds: Vec<&'t str>,
    pub tokens: Vec<Token>,
    /// That of the node being visited, which is never more than that of a node around it.
    bearing: Bearing,
    /// Each named node's tokens, by its id.
    pub token_ranges: FxHashMap<usize, Range<usize>>,
    /// The ids of names that declare a variable where their parent alone does not show it.
    pub locals: FxHashSet<usize>,
    pub comments: Vec<Node<'t>>,
    pub declarations: Vec<Declaration<'t>>,
    /// Top-level names that are exported away from their declaration.
    pub exported_names: HashSet<String>,
    pub imports: Vec<Dependency>,
    /// Statements that only import or export.
    pub import_statements: Vec<Node<'t>>,
    pub calls: Vec<PendingCall<'t>>,
    pub literals: Vec<Literal>,
    pub tests: Vec<Test<'t>>,
    pub test_sections: Vec<TestSection<'t>>,
    pub assertions: Vec<Node<'t>>,
    pub mentions: HashMap<&'t str, Vec<u32>>,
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
            ancestor_kinds: Vec::new(),
            tokens: Vec::new(),
            bearing: Bearing::Logic,
            token_ranges: FxHashMap::default(),
            locals: FxHashSet::default(),
            comments: Vec::new(),
            declarations: Vec::new(),
            exported_names: HashSet::new(),
            imports: Vec::new(),
            import_statements: Vec::new(),
            calls: Vec::new(),
            literals: Vec::new(),
            tests: Vec::new(),
            test_sections: Vec::new(),
            assertions: Vec::new(),
            mentions: HashMap::new(),
        };
        walk.node(tree.root_node(), &mut tree.walk())?;
        if let Some(code) = embedded {
            walk.token(hash_outside_code(file, code));
        }
        Ok(walk.finish(tree.root_node().has_error()))
    }

    /// The cursor is at the node.
    fn node(&mut self, node: Node<'t>, cursor: &mut TreeCursor<'t>) -> Result<(), String> {
        if self.ancestors.len() > MAX_DEPTH {
            return Err(format!("nested deeper than the limit of {MAX_DEPTH} levels"));
        }
        let first_token = self.tokens.len();
        let kind = node.kind();
        let is_named = node.is_named();
        let role = self.language.role(node, kind);
        if is_named && role != Role::Comment {
            self.language.visit(self, node, kind);
        }
        let outer_bearing = self.bearing;
        let own_bearing = if role == Role::Prose { Bearing::Surface } else { self.language.bearing(self, node, kind) };
        if own_bearing < outer_bearing {
            self.bearing = own_bearing;
        }
        match role {
            Role::Comment => self.comments.push(node),
            Role::Layout => {}
            Role::Text => {
                self.string(node);
                let language = self.language;
                self.children(node, kind, cursor, |part| language.string_part(part.kind()) == StringPart::Computed)?;
            }
            Role::Variable => self.name(node, role, cursor.field_name()),
            Role::Member => self.name(node, role, None),
            Role::Wrapper => self.children(node, kind, cursor, |_| true)?,
            Role::Number => {
                self.literals.push(Literal { value: self.text(node).into(), is_text: false, line: node.line() });
                self.token(xxh3_64(self.text(node).to_ascii_lowercase().as_bytes()));
            }
            Role::Prose => {
                for word in self.text(node).split_whitespace() {
                    self.token(xxh3_64(word.as_bytes()));
                }
            }
            _ if node.child_count() == 0 => self.leaf(node),
            _ => {
                self.token(OPEN);
                self.children(node, kind, cursor, |_| true)?;
                self.token(CLOSE);
            }
        }
        self.bearing = outer_bearing;
        if is_named {
            self.token_ranges.insert(node.id(), first_token..self.tokens.len());
        }
        Ok(())
    }

    fn children(
        &mut self,
        parent: Node<'t>,
        kind: &'t str,
        cursor: &mut TreeCursor<'t>,
        wanted: impl Fn(Node) -> bool,
    ) -> Result<(), String> {
        self.ancestors.push(parent);
        self.ancestor_kinds.push(kind);
        if cursor.goto_first_child() {
            // Counting them spares a search for a sibling after the last.
            for number in 0..parent.child_count() {
                if number > 0 && !cursor.goto_next_sibling() {
                    break;
                }
                let child = cursor.node();
                if wanted(child) {
                    self.node(child, cursor)?;
                }
            }
            cursor.goto_parent();
        }
        self.ancestors.pop();
        self.ancestor_kinds.pop();
        Ok(())
    }

    fn leaf(&mut self, node: Node<'t>) {
        let text = self.text(node);
        if !text.is_empty() {
            self.token(xxh3_64(text.as_bytes()));
        }
    }

    fn string(&mut self, node: Node<'t>) {
        let value = self.string_value(node);
        // The kind of quote is a formatter's choice, but a prefix before it changes the meaning.
        let prefix = self.text(node).split(QUOTES).next().unwrap_or_default();
        self.token(xxh3_64([prefix, "\"", &value].concat().as_bytes()));
        if self.bearing == Bearing::Logic
            && behaviour::is_wording(&value)
            && let Some(token) = self.tokens.last_mut()
        {
            token.bearing = Bearing::Surface;
        }
        if !value.is_empty() {
            let value = value.chars().take(MAX_LITERAL_CHARS).collect();
            self.literals.push(Literal { value, is_text: true, line: node.line() });
        }
    }

    fn name(&mut self, node: Node<'t>, role: Role, field: Option<&str>) {
        let text = self.text(node);
        let parent = self.parent_kind(0);
        let is_variable = role == Role::Variable && !self.language.names_a_member(parent, field);
        let declares = is_variable && self.language.declares(parent, field);
        self.tokens.push(Token {
            hash: xxh3_64(text.as_bytes()),
            bearing: self.bearing,
            is_variable,
            declares: declares || self.locals.contains(&node.id()),
        });
        let lines = self.mentions.entry(text).or_default();
        if lines.last() != Some(&node.line()) {
            lines.push(node.line());
        }
    }

    fn token(&mut self, hash: u64) {
        self.tokens.push(Token { hash, bearing: self.bearing, is_variable: false, declares: false });
    }

    pub fn text(&self, node: Node) -> &'t str {
        self.source.get(node.byte_range()).unwrap_or_default()
    }

    pub fn role(&self, node: Node) -> Role {
        self.language.role(node, node.kind())
    }

    /// A string's content, with `{}` for each computed part.
    pub fn string_value(&self, node: Node) -> String {
        let mut value = String::new();
        for part in node.parts() {
            match self.language.string_part(part.kind()) {
                StringPart::Content => value.push_str(self.text(part)),
                StringPart::Computed => value.push_str("{}"),
                StringPart::Delimiter => {}
            }
        }
        if value.contains('\\') { value.replace("\\'", "'").replace("\\\"", "\"") } else { value }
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
        self.ancestor_kinds.iter().rev().nth(up).copied().unwrap_or_default()
    }

    /// The innermost declaration so far that holds the node.
    pub fn declaration_around(&self, node: Node) -> Option<&Declaration<'t>> {
        Some(&self.declarations[self.index_of_declaration_around(node)?])
    }

    fn index_of_declaration_around(&self, node: Node) -> Option<usize> {
        let mut index = self.declarations.len().checked_sub(1)?;
        while !self.declarations[index].node.encloses(node) {
            index = self.declarations[index].around?;
        }
        Some(index)
    }

    pub fn declare(&mut self, mut declaration: Declaration<'t>) {
        declaration.around = self.index_of_declaration_around(declaration.node);
        self.declarations.push(declaration);
    }

    pub fn import(&mut self, node: Node, specifier: &str, bindings: Vec<Binding>, reexport: bool) {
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

/// A hash of all that was blanked out of `file` to leave `code`, less its white space.
fn hash_outside_code(file: &str, code: &str) -> u64 {
    let mut outside = Vec::new();
    for (in_file, in_code) in file.bytes().zip(code.bytes()) {
        if in_file != in_code && !in_file.is_ascii_whitespace() {
            outside.push(in_file);
        }
    }
    xxh3_64(&outside)
}
