//! The OpenCollection YAML format.

use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::{Yaml, YamlLoader};

use super::editable_lines;
use crate::request::{Content, Pair, Request, StatusCheck};

/// Anchors can make a small file expand without bound.
const MAX_ALIASES: usize = 8;
/// The loader recurses, so deep nesting would overflow the stack.
const MAX_DEPTH: i32 = 64;

fn load(text: &str) -> Result<Yaml, String> {
    if text.contains('&') && count_aliases(text) > MAX_ALIASES {
        return Err(format!("it has more than {MAX_ALIASES} YAML aliases"));
    }
    if is_too_deep(text) {
        return Err(format!("it is nested more than {MAX_DEPTH} deep"));
    }
    let documents = YamlLoader::load_from_str(text).map_err(|error| error.to_string())?;
    documents.into_iter().next().ok_or_else(|| "it is empty".into())
}

fn count_aliases(text: &str) -> usize {
    let starred = text.split([' ', '[', ',']).filter_map(|word| word.strip_prefix('*'));
    starred.filter(|name| name.starts_with(char::is_alphanumeric)).count()
}

/// It uses the parser alone, which does not recurse.
fn is_too_deep(text: &str) -> bool {
    let mut parser = Parser::new_from_str(text);
    let mut depth = 0;
    while let Ok((event, _)) = parser.next_token() {
        match event {
            Event::SequenceStart(..) | Event::MappingStart(..) => depth += 1,
            Event::SequenceEnd | Event::MappingEnd => depth -= 1,
            Event::StreamEnd => break,
            _ => {}
        }
        if depth > MAX_DEPTH {
            return true;
        }
    }
    false
}

fn scalar(value: &Yaml) -> Option<String> {
    match value {
        Yaml::String(text) => Some(text.clone()),
        Yaml::Integer(number) => Some(number.to_string()),
        _ => None,
    }
}

fn enabled_items(list: &Yaml) -> impl Iterator<Item = &Yaml> {
    list.as_vec().into_iter().flatten().filter(|item| item["disabled"].as_bool() != Some(true))
}

fn pair(item: &Yaml) -> Option<Pair> {
    Some(Pair { name: scalar(&item["name"])?, value: scalar(&item["value"]).unwrap_or_default() })
}

pub fn parse(path: &str, text: &str) -> Result<Option<Request>, String> {
    let file = load(text)?;
    let info = &file["info"];
    let http = &file["http"];
    if http.is_badvalue() {
        return Ok(None);
    }
    let path_params = enabled_items(&http["params"]).filter(|param| param["type"].as_str() == Some("path"));
    Ok(Some(Request {
        path: path.into(),
        name: scalar(&info["name"]).unwrap_or_default(),
        seq: info["seq"].as_i64().unwrap_or(0) as u32,
        tags: enabled_items(&info["tags"]).filter_map(scalar).collect(),
        method: http["method"].as_str().unwrap_or("GET").to_uppercase(),
        url: scalar(&http["url"]).ok_or("it has no URL")?,
        inherits_auth: !http["auth"].is_badvalue() && http["auth"].as_str() != Some("none"),
        path_values: path_params.filter_map(pair).collect(),
    }))
}

pub fn variables(text: &str) -> Vec<Pair> {
    let Ok(file) = load(text) else { return Vec::new() };
    let of_environment = enabled_items(&file["variables"]);
    let of_collection = enabled_items(&file["request"]["variables"]);
    of_environment.chain(of_collection).filter_map(pair).collect()
}

/// JSON's strings are YAML's too.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

pub fn write(request: &Request, content: &Content) -> String {
    let mut text = format!("info:\n  name: {}\n  type: http\n  seq: {}\n\n", quoted(&request.name), request.seq);
    text += &format!("http:\n  method: {}\n  url: {}\n", request.method, quoted(&request.url));
    if !content.query.is_empty() || !request.path_values.is_empty() {
        text += "  params:\n";
    }
    for name in &content.query {
        text += &format!("    - name: {}\n      value: \"\"\n      type: query\n      disabled: true\n", quoted(name));
    }
    for pair in &request.path_values {
        text += &path_param_text(pair, "  ");
    }
    if let Some(json) = &content.json_body {
        text += "  body:\n    type: json\n    data: |-\n";
        for line in json.lines() {
            text += &format!("      {line}\n");
        }
    }
    if request.inherits_auth {
        text += "  auth: inherit\n";
    }
    let StatusCheck { operator, value } = content.status;
    text += "\nruntime:\n  assertions:\n";
    text += &format!("    - expression: res.status\n      operator: {operator}\n      value: \"{value}\"\n");
    text
}

/// `indent` is that of the `params` key.
fn path_param_text(pair: &Pair, indent: &str) -> String {
    let name = quoted(&pair.name);
    let value = quoted(&pair.value);
    format!("{indent}  - name: {name}\n{indent}    value: {value}\n{indent}    type: path\n")
}

/// It edits lines, since loading and saving the file would lose its comments.
pub fn update(text: &str, request: &Request) -> Option<String> {
    let Ok(Some(old)) = parse(&request.path, text) else { return None };
    let mut editor = Editor::new(text)?;
    editor.set_url_and_method(request);
    // Path parameters are matched by position, so one that is renamed keeps its value.
    for dropped in old.path_values.iter().skip(request.path_values.len()) {
        editor.remove_param(&dropped.name)?;
    }
    for (before, after) in old.path_values.iter().zip(&request.path_values) {
        if before.name != after.name {
            editor.rename_param(&before.name, &after.name)?;
        }
    }
    if request.path_values.len() > old.path_values.len() {
        editor.add_params(&request.path_values[old.path_values.len()..]);
    }

    // Line edits do not suit every layout, so the result is read back.
    let updated = editor.lines.concat();
    let Ok(Some(read_back)) = parse(&request.path, &updated) else { return None };
    if read_back.method != request.method || read_back.url != request.url {
        return None;
    }
    Some(updated)
}

/// Edits the `http` section of a request's file.
struct Editor {
    lines: Vec<String>,
    /// The index of the line that starts the section.
    http: usize,
    /// The index of the line with the URL, before any edit.
    url: usize,
    /// What stands before each key of the section.
    indent: String,
}

impl Editor {
    fn new(text: &str) -> Option<Self> {
        let lines = editable_lines(text);
        let http = lines.iter().position(|line| line.starts_with("http:"))?;
        let url = find_key(&lines, http, "url:")?;
        let indent = lines[url][..indent_width(&lines[url])].to_string();
        Some(Self { lines, http, url, indent })
    }

    fn set_url_and_method(&mut self, request: &Request) {
        self.lines[self.url] = format!("{}url: {}\n", self.indent, quoted(&request.url));
        if let Some(method) = find_key(&self.lines, self.http, "method:") {
            self.lines[method] = format!("{}method: {}\n", self.indent, request.method);
        }
    }

    fn find_name(&self, name: &str) -> Option<usize> {
        (self.http..self.lines.len()).find(|&index| match self.lines[index].split_once("name:") {
            Some((_, value)) => value.trim().trim_matches(['"', '\'']) == name,
            None => false,
        })
    }

    fn remove_param(&mut self, name: &str) -> Option<()> {
        let named = self.find_name(name)?;
        let lines = &mut self.lines;
        let mut start = (self.http..=named).rfind(|&index| starts_item(&lines[index]))?;
        let item_indent = indent_width(&lines[start]);
        let next = (start + 1..lines.len()).find(|&index| indent_width(&lines[index]) <= item_indent);
        // The `params` key goes with its only item.
        let is_first = lines[start - 1].trim() == "params:";
        let is_last = next.is_none_or(|next| !starts_item(&lines[next]));
        if is_first && is_last {
            start -= 1;
        }
        let end = next.unwrap_or(lines.len());
        lines.drain(start..end);
        Some(())
    }

    fn rename_param(&mut self, old_name: &str, new_name: &str) -> Option<()> {
        let index = self.find_name(old_name)?;
        let (before_key, _) = self.lines[index].split_once("name:")?;
        self.lines[index] = format!("{before_key}name: {}\n", quoted(new_name));
        Some(())
    }

    fn add_params(&mut self, pairs: &[Pair]) {
        let items: String = pairs.iter().map(|pair| path_param_text(pair, &self.indent)).collect();
        match find_key(&self.lines, self.http, "params:") {
            Some(params) => self.lines.insert(params + 1, items),
            None => self.lines.insert(self.url + 1, format!("{}params:\n{items}", self.indent)),
        }
    }
}

/// The index of the first line with this key in the section that starts at line `section`.
fn find_key(lines: &[String], section: usize, key: &str) -> Option<usize> {
    for (index, line) in lines.iter().enumerate().skip(section + 1) {
        let is_in_section = line.starts_with([' ', '\n', '#']);
        if !is_in_section {
            break;
        }
        if line.trim_start().starts_with(key) {
            return Some(index);
        }
    }
    None
}

fn starts_item(line: &str) -> bool {
    line.trim_start().starts_with('-')
}

fn indent_width(line: &str) -> usize {
    line.len() - line.trim_start().len()
}
