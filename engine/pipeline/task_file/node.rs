//! YAML and JSON as one kind of tree, in which each value knows where it is written.

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::{Marker, TScalarStyle};

use super::Fault;

const MAX_DEPTH: usize = 64;

pub struct Node {
    pub offset: usize,
    pub value: Value,
}

pub enum Value {
    Null,
    /// A number is its text, so that `01` stays `01`.
    Text(String),
    List(Vec<Node>),
    Map(Vec<(Node, Node)>),
}

impl Node {
    /// Keys are alike whatever their case, `_` and `-`.
    pub fn pair(&self, names: &[&str]) -> Option<&(Node, Node)> {
        let Value::Map(pairs) = &self.value else { return None };
        let plain = |key: &Node| key.text().unwrap_or_default().replace(['_', '-', ' '], "").to_lowercase();
        names.iter().find_map(|name| pairs.iter().find(|pair| plain(&pair.0) == *name))
    }

    pub fn get(&self, names: &[&str]) -> Option<&Node> {
        self.pair(names).map(|pair| &pair.1).filter(|node| !matches!(node.value, Value::Null))
    }

    pub fn text(&self) -> Option<&str> {
        if let Value::Text(text) = &self.value { Some(text.trim()) } else { None }
    }

    /// Anything but a list counts as a list of itself.
    pub fn items(&self) -> &[Node] {
        match &self.value {
            Value::List(items) => items,
            Value::Null => &[],
            _ => std::slice::from_ref(self),
        }
    }
}

pub fn of_json(text: &str) -> Result<Node, Fault> {
    let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default());
    let parsed = parsed.map_err(|error| Fault::at(error.range().start, format!("it is not JSON: {}", error.kind())))?;
    Ok(parsed.value.map_or(Node { offset: 0, value: Value::Null }, json_node))
}

fn json_node(json: ast::Value) -> Node {
    let offset = json.start();
    let pair = |pair: ast::ObjectProp| {
        (Node { offset: pair.start(), value: Value::Text(pair.name.into_string()) }, json_node(pair.value))
    };
    let value = match json {
        ast::Value::StringLit(it) => Value::Text(it.value.into()),
        ast::Value::NumberLit(it) => Value::Text(it.value.into()),
        ast::Value::BooleanLit(it) => Value::Text(it.value.to_string()),
        ast::Value::NullKeyword(_) => Value::Null,
        ast::Value::Array(it) => Value::List(it.elements.into_iter().map(json_node).collect()),
        ast::Value::Object(it) => Value::Map(it.properties.into_iter().map(pair).collect()),
    };
    Node { offset, value }
}

pub fn of_yaml(text: &str) -> Result<Node, Fault> {
    let starts = [0].into_iter().chain(text.match_indices('\n').map(|found| found.0 + 1));
    let mut offsets = Offsets { text, line_starts: starts.collect(), last: (0, 0, 0) };
    let mut parser = Parser::new_from_str(text);
    // Each list or map that is open: where it starts, and its values so far.
    let mut open: Vec<(usize, Vec<Node>)> = Vec::new();
    let mut root = Node { offset: 0, value: Value::Null };
    loop {
        let next = parser.next_token();
        let (event, marker) =
            next.map_err(|error| Fault::at(offsets.of(error.marker()), format!("it is not YAML: {}", error.info())))?;
        let offset = offsets.of(&marker);
        let node = match event {
            Event::StreamEnd => return Ok(root),
            Event::Alias(_) => {
                return Err(Fault::at(offset, "a task file cannot use YAML's aliases").hint("write the value out"));
            }
            Event::SequenceStart(..) | Event::MappingStart(..) if open.len() == MAX_DEPTH => {
                return Err(Fault::at(offset, format!("it is nested more than {MAX_DEPTH} deep")));
            }
            Event::SequenceStart(..) | Event::MappingStart(..) => {
                open.push((offset, Vec::new()));
                continue;
            }
            Event::Scalar(text, TScalarStyle::Plain, ..) if ["", "~", "null"].contains(&&*text) => {
                Node { offset, value: Value::Null }
            }
            Event::Scalar(text, ..) => Node { offset, value: Value::Text(text) },
            Event::SequenceEnd | Event::MappingEnd => {
                let (offset, items) = open.pop().unwrap_or_default();
                let mut rest = items.into_iter();
                let value = match event {
                    Event::SequenceEnd => Value::List(rest.collect()),
                    _ => Value::Map(std::iter::from_fn(|| rest.next().zip(rest.next())).collect()),
                };
                Node { offset, value }
            }
            _ => continue,
        };
        match open.last_mut() {
            Some((_, items)) => items.push(node),
            None if matches!(node.value, Value::Null) => {}
            None if matches!(root.value, Value::Null) => root = node,
            None => return Err(Fault::at(node.offset, "a second document starts here").hint("list all tasks in one")),
        }
    }
}

/// The parser counts columns in characters.
struct Offsets<'a> {
    text: &'a str,
    line_starts: Vec<usize>,
    /// The line, column and offset last asked for, so that a long line is walked once.
    last: (usize, usize, usize),
}

impl Offsets<'_> {
    fn of(&mut self, marker: &Marker) -> usize {
        let (line, column) = (marker.line().saturating_sub(1), marker.col());
        let (from_column, from) = match self.last {
            (last_line, last_column, offset) if last_line == line && last_column <= column => (last_column, offset),
            _ => (0, self.line_starts.get(line).copied().unwrap_or(self.text.len())),
        };
        let offset =
            self.text[from..].char_indices().nth(column - from_column).map_or(self.text.len(), |it| from + it.0);
        self.last = (line, column, offset);
        offset
    }
}
