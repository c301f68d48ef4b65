//! The `.bru` format: a list of named blocks, most of which hold `key: value` lines.

use std::ops::Range;

use super::editable_lines;
use crate::request::{Content, Pair, Request};

/// The names of the block that holds the URL. An `http` block states its method inside.
const METHODS: [&str; 10] = ["get", "post", "put", "patch", "delete", "options", "head", "connect", "trace", "http"];
const PATH_VALUES: &str = "params:path";
const MULTI_LINE_QUOTE: &str = "'''";

struct Block<'a> {
    name: &'a str,
    /// Its lines in the file, from 0, with the opening and the closing one.
    lines: Range<usize>,
    body: Vec<&'a str>,
}

fn parse_blocks(text: &str) -> Result<Vec<Block<'_>>, String> {
    let lines: Vec<&str> = text.lines().collect();
    let mut blocks = Vec::new();
    let mut first = 0;
    while first < lines.len() {
        let opening = lines[first].trim_end();
        if opening.is_empty() {
            first += 1;
            continue;
        }
        let (name, closer) = if let Some(name) = opening.strip_suffix('{') {
            (name, '}')
        } else if let Some(name) = opening.strip_suffix('[') {
            (name, ']')
        } else {
            return Err(format!("line {} is outside any block", first + 1));
        };
        // Only a bracket in the first column closes a block, so JSON and scripts need no parsing.
        let Some(last) = (first + 1..lines.len()).find(|&index| lines[index].starts_with(closer)) else {
            return Err(format!("the block on line {} is never closed", first + 1));
        };
        blocks.push(Block { name: name.trim(), lines: first..last + 1, body: lines[first + 1..last].to_vec() });
        first = last + 1;
    }
    Ok(blocks)
}

impl Block<'_> {
    /// The enabled pairs. A value of several lines keeps its line ends.
    fn pairs(&self) -> Vec<Pair> {
        let mut pairs = Vec::new();
        let mut lines = self.body.iter().map(|line| line.trim());
        while let Some(line) = lines.next() {
            let is_annotation = line.starts_with('@');
            if is_annotation {
                continue;
            }
            let Some((name, value)) = line.split_once(':') else { continue };
            let value = match value.trim() {
                MULTI_LINE_QUOTE => join_until(&mut lines, |line| line.starts_with(MULTI_LINE_QUOTE)),
                "[" => join_until(&mut lines, |line| line == "]"),
                value => value.into(),
            };
            let is_disabled = name.starts_with('~');
            if !is_disabled {
                pairs.push(Pair { name: name.trim().into(), value });
            }
        }
        pairs
    }

    fn value(&self, name: &str) -> Option<String> {
        let pair = self.pairs().into_iter().find(|pair| pair.name == name)?;
        Some(pair.value)
    }
}

/// It takes the closing line too, and leaves it out of the text.
fn join_until<'a>(lines: &mut impl Iterator<Item = &'a str>, closes: fn(&str) -> bool) -> String {
    let taken: Vec<&str> = lines.take_while(|line| !closes(line)).collect();
    taken.join("\n")
}

pub fn parse(path: &str, text: &str) -> Result<Option<Request>, String> {
    let blocks = parse_blocks(text)?;
    let named = |name: &str| blocks.iter().find(|block| block.name == name);
    let meta = |key: &str| named("meta").and_then(|meta| meta.value(key)).unwrap_or_default();
    let Some(call) = blocks.iter().find(|block| METHODS.contains(&block.name)) else {
        if matches!(meta("type").as_str(), "grpc" | "ws") {
            return Ok(None);
        }
        return Err("it has no block for a method".into());
    };
    Ok(Some(Request {
        path: path.into(),
        name: meta("name"),
        seq: meta("seq").parse().unwrap_or(0),
        tags: meta("tags").lines().map(String::from).collect(),
        method: call.value("method").unwrap_or_else(|| call.name.into()).to_uppercase(),
        url: call.value("url").ok_or("it has no URL")?,
        inherits_auth: call.value("auth").is_some_and(|mode| mode != "none"),
        path_values: named(PATH_VALUES).map(Block::pairs).unwrap_or_default(),
    }))
}

pub fn variables(text: &str) -> Vec<Pair> {
    let mut variables = Vec::new();
    for block in parse_blocks(text).unwrap_or_default() {
        if matches!(block.name, "vars" | "vars:pre-request") {
            variables.extend(block.pairs());
        }
    }
    variables
}

pub fn write(request: &Request, content: &Content) -> String {
    let body = if content.json_body.is_some() { "json" } else { "none" };
    let auth = if request.inherits_auth { "inherit" } else { "none" };
    let meta = [format!("name: {}", request.name), "type: http".into(), format!("seq: {}", request.seq)];
    let call = [format!("url: {}", request.url), format!("body: {body}"), format!("auth: {auth}")];
    let json = content.json_body.as_deref().unwrap_or_default();
    let mut blocks = vec![
        block_text("meta", meta),
        block_text(&request.method.to_lowercase(), call),
        block_text("params:query", content.query.iter().map(|name| format!("~{name}: "))),
        path_values_text(request),
        block_text("body:json", json.lines().map(String::from)),
        block_text("assert", [format!("res.status: {} {}", content.status.operator, content.status.value)]),
    ];
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n")
}

pub fn update(text: &str, request: &Request) -> Option<String> {
    let blocks = parse_blocks(text).ok()?;
    let mut lines = editable_lines(text);
    let call = blocks.iter().find(|block| METHODS.contains(&block.name) && block.name != "http")?;
    let url = call.lines.clone().find(|&index| lines[index].trim_start().starts_with("url:"))?;
    lines[url] = format!("  url: {}\n", request.url);
    lines[call.lines.start] = format!("{} {{\n", request.method.to_lowercase());

    if let Some(old) = blocks.iter().find(|block| block.name == PATH_VALUES) {
        if old.pairs() != request.path_values {
            lines.splice(old.lines.clone(), [path_values_text(request)]);
        }
    } else if !request.path_values.is_empty() {
        lines.insert(call.lines.end, format!("\n{}", path_values_text(request)));
    }
    Some(lines.concat())
}

fn path_values_text(request: &Request) -> String {
    block_text(PATH_VALUES, request.path_values.iter().map(|pair| format!("{}: {}", pair.name, pair.value)))
}

/// Empty if the block would have no lines.
fn block_text(name: &str, lines: impl IntoIterator<Item = String>) -> String {
    let mut body = String::new();
    for line in lines {
        body += &format!("  {line}\n");
    }
    if body.is_empty() { body } else { format!("{name} {{\n{body}}}\n") }
}
