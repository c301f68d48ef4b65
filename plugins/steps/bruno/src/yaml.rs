//! The OpenCollection YAML format.

use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::{Yaml, YamlLoader};

use crate::request::{Content, Pairs, Request};

/// Anchors can make a small file expand without bound.
const MAX_ALIASES: usize = 8;
const MAX_DEPTH: i32 = 64;

fn load(text: &str) -> Result<Yaml, String> {
    let is_alias = |word: &&str| word.strip_prefix('*').is_some_and(|name| name.starts_with(char::is_alphanumeric));
    if text.contains('&') && text.split([' ', '[', ',']).filter(is_alias).count() > MAX_ALIASES {
        return Err(format!("it has more than {MAX_ALIASES} YAML aliases"));
    }
    // The loader recurses, and the parser does not.
    let (mut parser, mut depth) = (Parser::new_from_str(text), 0);
    while let Some((event, _)) = parser.next_token().ok().filter(|next| next.0 != Event::StreamEnd) {
        depth += i32::from(matches!(event, Event::SequenceStart(..) | Event::MappingStart(..)));
        depth -= i32::from(matches!(event, Event::SequenceEnd | Event::MappingEnd));
        if depth > MAX_DEPTH {
            return Err(format!("it is nested more than {MAX_DEPTH} deep"));
        }
    }
    YamlLoader::load_from_str(text)
        .map_err(|error| error.to_string())?
        .into_iter()
        .next()
        .ok_or_else(|| "it is empty".into())
}

fn scalar(value: &Yaml) -> Option<String> {
    value.as_str().map(String::from).or_else(|| value.as_i64().map(|number| number.to_string()))
}

fn items(list: &Yaml) -> impl Iterator<Item = &Yaml> {
    list.as_vec().into_iter().flatten().filter(|item| item["disabled"].as_bool() != Some(true))
}

fn pair(item: &Yaml) -> Option<(String, String)> {
    Some((scalar(&item["name"])?, scalar(&item["value"]).unwrap_or_default()))
}

/// None for a file that is no HTTP request.
pub fn parse(path: &str, text: &str) -> Result<Option<Request>, String> {
    let file = load(text)?;
    let (info, http) = (&file["info"], &file["http"]);
    if http.is_badvalue() {
        return Ok(None);
    }
    Ok(Some(Request {
        path: path.into(),
        name: scalar(&info["name"]).unwrap_or_default(),
        seq: info["seq"].as_i64().unwrap_or(0) as u32,
        tags: items(&info["tags"]).filter_map(scalar).collect(),
        method: http["method"].as_str().unwrap_or("GET").to_uppercase(),
        url: scalar(&http["url"]).ok_or("it has no URL")?,
        inherits_auth: !http["auth"].is_badvalue() && http["auth"].as_str() != Some("none"),
        path_values: items(&http["params"]).filter(|it| it["type"].as_str() == Some("path")).filter_map(pair).collect(),
    }))
}

/// The variables of an environment or a collection.
pub fn variables(text: &str) -> Pairs {
    let file = load(text).unwrap_or(Yaml::Null);
    items(&file["variables"]).chain(items(&file["request"]["variables"])).filter_map(pair).collect()
}

/// JSON's strings are YAML's too.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

pub fn write(request: &Request, content: &Content) -> String {
    let mut text = format!("info:\n  name: {}\n  type: http\n  seq: {}\n\n", quoted(&request.name), request.seq);
    text += &format!("http:\n  method: {}\n  url: {}\n", request.method, quoted(&request.url));
    let query = content.query.iter().map(|name| {
        format!("    - name: {}\n      value: \"\"\n      type: query\n      disabled: true\n", quoted(name))
    });
    let params: String = query.chain(request.path_values.iter().map(|pair| path_item(pair, "  "))).collect();
    if !params.is_empty() {
        text += &format!("  params:\n{params}");
    }
    if let Some(json) = &content.json_body {
        text += "  body:\n    type: json\n    data: |-\n";
        text.extend(json.lines().map(|line| format!("      {line}\n")));
    }
    if request.inherits_auth {
        text += "  auth: inherit\n";
    }
    let (operator, status) = content.status;
    text + &format!(
        "\nruntime:\n  assertions:\n    - expression: res.status\n      operator: {operator}\n      value: \"{status}\"\n"
    )
}

fn path_item((name, value): &(String, String), indent: &str) -> String {
    format!("{indent}  - name: {}\n{indent}    value: {}\n{indent}    type: path\n", quoted(name), quoted(value))
}

/// Gives a file the method, URL and path values of `request` by editing lines, so comments stay.
pub fn update(text: &str, request: &Request) -> Option<String> {
    let old = parse(&request.path, text).ok()??;
    let mut lines: Vec<String> = text.lines().map(|line| format!("{line}\n")).collect();
    let http = lines.iter().position(|line| line.starts_with("http:"))?;
    let find = |lines: &[String], key: &str| {
        (http + 1..lines.len())
            .take_while(|at| lines[*at].starts_with([' ', '\n', '#']))
            .find(|at| lines[*at].trim_start().starts_with(key))
    };
    let url = find(&lines, "url:")?;
    let indent = lines[url].split("url:").next()?.to_string();
    lines[url] = format!("{indent}url: {}\n", quoted(&request.url));
    if let Some(method) = find(&lines, "method:") {
        lines[method] = format!("{indent}method: {}\n", request.method);
    }
    let naming = |lines: &[String], name: &str| {
        (http..lines.len())
            .find(|at| lines[*at].split_once("name:").is_some_and(|it| it.1.trim().trim_matches(['"', '\'']) == name))
    };
    for (name, _) in old.path_values.iter().skip(request.path_values.len()) {
        let first = (http..=naming(&lines, name)?).rfind(|at| lines[*at].trim_start().starts_with('-'))?;
        let depth = |at: usize| lines[at].len() - lines[at].trim_start().len();
        let end = (first + 1..lines.len()).find(|at| depth(*at) <= depth(first)).unwrap_or(lines.len());
        let is_the_only =
            lines[first - 1].trim() == "params:" && !lines.get(end).is_some_and(|it| it.trim_start().starts_with('-'));
        lines.drain(first - usize::from(is_the_only)..end);
    }
    for (was, is) in old.path_values.iter().zip(&request.path_values).filter(|(was, is)| was.0 != is.0) {
        let at = naming(&lines, &was.0)?;
        lines[at] = format!("{}name: {}\n", lines[at].split("name:").next()?, quoted(&is.0));
    }
    let added: String =
        request.path_values.iter().skip(old.path_values.len()).map(|pair| path_item(pair, &indent)).collect();
    match find(&lines, "params:") {
        _ if added.is_empty() => {}
        Some(params) => lines.insert(params + 1, added),
        None => lines.insert(url + 1, format!("{indent}params:\n{added}")),
    }
    // A layout that line edits do not suit shows here.
    let updated = lines.concat();
    parse(&request.path, &updated)
        .ok()?
        .filter(|it| (&it.method, &it.url) == (&request.method, &request.url))
        .map(|_| updated)
}
