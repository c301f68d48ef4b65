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
    Map(Vec<Pair>),
}

pub struct Pair {
    pub key: Node,
    pub value: Node,
}

impl Node {
    /// The pair with the first of these keys that it has. Keys are alike whatever their case, `_` and `-`.
    pub fn pair(&self, names: &[&str]) -> Option<&Pair> {
        let plain = |key: &Node| key.text().unwrap_or_default().replace(['_', '-', ' '], "").to_lowercase();
        names.iter().find_map(|name| self.pairs().iter().find(|pair| plain(&pair.key) == *name))
    }

    /// Empty for anything but a map.
    pub fn pairs(&self) -> &[Pair] {
        if let Value::Map(pairs) = &self.value { pairs } else { &[] }
    }

    /// That pair's value, unless it is null.
    pub fn get(&self, names: &[&str]) -> Option<&Node> {
        let node = &self.pair(names)?.value;
        if matches!(node.value, Value::Null) { None } else { Some(node) }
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
    let pair = |property: ast::ObjectProp| Pair {
        key: Node { offset: property.start(), value: Value::Text(property.name.into_string()) },
        value: json_node(property.value),
    };
    let value = match json {
        ast::Value::StringLit(string) => Value::Text(string.value.into()),
        ast::Value::NumberLit(number) => Value::Text(number.value.into()),
        ast::Value::BooleanLit(boolean) => Value::Text(boolean.value.to_string()),
        ast::Value::NullKeyword(_) => Value::Null,
        ast::Value::Array(array) => Value::List(array.elements.into_iter().map(json_node).collect()),
        ast::Value::Object(object) => Value::Map(object.properties.into_iter().map(pair).collect()),
    };
    Node { offset, value }
}

/// A list or a map whose end has not been read yet.
#[derive(Default)]
struct Unclosed {
    offset: usize,
    /// For a map, keys and values by turns.
    items: Vec<Node>,
}

pub fn of_yaml(text: &str) -> Result<Node, Fault> {
    let mut offsets = Offsets::new(text);
    let mut parser = Parser::new_from_str(text);
    let mut open: Vec<Unclosed> = Vec::new();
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
                open.push(Unclosed { offset, items: Vec::new() });
                continue;
            }
            Event::Scalar(text, TScalarStyle::Plain, ..) if ["", "~", "null"].contains(&&*text) => {
                Node { offset, value: Value::Null }
            }
            Event::Scalar(text, ..) => Node { offset, value: Value::Text(text) },
            Event::SequenceEnd => {
                let list = open.pop().unwrap_or_default();
                Node { offset: list.offset, value: Value::List(list.items) }
            }
            Event::MappingEnd => {
                let map = open.pop().unwrap_or_default();
                Node { offset: map.offset, value: Value::Map(in_pairs(map.items)) }
            }
            _ => continue,
        };
        match open.last_mut() {
            Some(parent) => parent.items.push(node),
            None if matches!(node.value, Value::Null) => {}
            None if matches!(root.value, Value::Null) => root = node,
            None => return Err(Fault::at(node.offset, "a second document starts here").hint("list all tasks in one")),
        }
    }
}

fn in_pairs(items: Vec<Node>) -> Vec<Pair> {
    let mut items = items.into_iter();
    let mut pairs = Vec::new();
    while let Some(key) = items.next()
        && let Some(value) = items.next()
    {
        pairs.push(Pair { key, value });
    }
    pairs
}

/// Turns the parser's lines and columns, which count characters, into offsets in bytes.
struct Offsets<'a> {
    text: &'a str,
    line_starts: Vec<usize>,
    /// What was last asked for, so that a long line is walked once.
    last: Position,
}

#[derive(Clone, Copy, Default)]
struct Position {
    line: usize,
    column: usize,
    offset: usize,
}

impl<'a> Offsets<'a> {
    fn new(text: &'a str) -> Self {
        let mut line_starts = vec![0];
        line_starts.extend(text.match_indices('\n').map(|(line_end, _)| line_end + 1));
        Self { text, line_starts, last: Position::default() }
    }

    fn of(&mut self, marker: &Marker) -> usize {
        let line = marker.line().saturating_sub(1);
        let column = marker.col();
        let from = if self.last.line == line && self.last.column <= column {
            self.last
        } else {
            Position { line, column: 0, offset: self.line_starts.get(line).copied().unwrap_or(self.text.len()) }
        };
        let offset = match self.text[from.offset..].char_indices().nth(column - from.column) {
            Some((distance, _)) => from.offset + distance,
            None => self.text.len(),
        };
        self.last = Position { line, column, offset };
        offset
    }
}
