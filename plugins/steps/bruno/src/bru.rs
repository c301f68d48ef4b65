//! The `.bru` format.

use std::fmt::Write;

use crate::request::{Content, Pairs, Request};

const METHODS: [&str; 10] = ["get", "post", "put", "patch", "delete", "options", "head", "connect", "trace", "http"];

struct Block<'a> {
    name: &'a str,
    /// Its lines in the file, from 0, with the opening and the closing one.
    lines: std::ops::Range<usize>,
    body: Vec<&'a str>,
}

fn blocks(text: &str) -> Result<Vec<Block<'_>>, String> {
    let (mut blocks, mut lines) = (Vec::new(), text.lines().enumerate());
    while let Some((first, line)) = lines.find(|(_, line)| !line.trim().is_empty()) {
        let opening = line
            .trim_end()
            .strip_suffix('{')
            .map(|name| (name, '}'))
            .or_else(|| Some((line.trim_end().strip_suffix('[')?, ']')));
        let (name, closer) = opening.ok_or_else(|| format!("line {} is outside any block", first + 1))?;
        let mut body = Vec::new();
        // Only a bracket in the first column closes a block, so JSON and scripts need no parsing.
        let last = lines.find(|(_, line)| {
            line.starts_with(closer) || {
                body.push(*line);
                false
            }
        });
        let (last, _) = last.ok_or_else(|| format!("the block on line {} is never closed", first + 1))?;
        blocks.push(Block { name: name.trim(), lines: first..last + 1, body });
    }
    Ok(blocks)
}

impl Block<'_> {
    /// The enabled pairs. A value of several lines keeps its line ends.
    fn pairs(&self) -> Pairs {
        let (mut pairs, mut lines) = (Vec::new(), self.body.iter().map(|line| line.trim()));
        while let Some(line) = lines.next() {
            let Some((key, value)) = line.split_once(':').filter(|_| !line.starts_with('@')) else { continue };
            let value = match value.trim() {
                "'''" => lines.by_ref().take_while(|line| !line.starts_with("'''")).collect::<Vec<_>>().join("\n"),
                "[" => lines.by_ref().take_while(|line| *line != "]").collect::<Vec<_>>().join("\n"),
                value => value.into(),
            };
            pairs.extend((!key.starts_with('~')).then(|| (key.trim().into(), value)));
        }
        pairs
    }

    fn value(&self, key: &str) -> Option<String> {
        self.pairs().into_iter().find(|pair| pair.0 == key).map(|pair| pair.1)
    }
}

/// None for a request that is not HTTP.
pub fn parse(path: &str, text: &str) -> Result<Option<Request>, String> {
    let blocks = blocks(text)?;
    let block = |name: &str| blocks.iter().find(|block| block.name == name);
    let meta = |key: &str| block("meta").and_then(|meta| meta.value(key)).unwrap_or_default();
    let Some(call) = blocks.iter().find(|block| METHODS.contains(&block.name)) else {
        return if matches!(meta("type").as_str(), "grpc" | "ws") {
            Ok(None)
        } else {
            Err("it has no block for a method".into())
        };
    };
    Ok(Some(Request {
        path: path.into(),
        name: meta("name"),
        seq: meta("seq").parse().unwrap_or(0),
        tags: meta("tags").lines().map(String::from).collect(),
        method: call.value("method").unwrap_or_else(|| call.name.into()).to_uppercase(),
        url: call.value("url").ok_or("it has no URL")?,
        inherits_auth: call.value("auth").is_some_and(|mode| mode != "none"),
        path_values: block("params:path").map(Block::pairs).unwrap_or_default(),
    }))
}

/// The variables of an environment or a collection.
pub fn variables(text: &str) -> Pairs {
    blocks(text)
        .unwrap_or_default()
        .iter()
        .filter(|block| matches!(block.name, "vars" | "vars:pre-request"))
        .flat_map(Block::pairs)
        .collect()
}

pub fn write(request: &Request, content: &Content) -> String {
    let (body, auth) = (
        if content.json_body.is_some() { "json" } else { "none" },
        if request.inherits_auth { "inherit" } else { "none" },
    );
    let method = request.method.to_lowercase();
    let mut blocks = vec![
        block("meta", [format!("name: {}", request.name), "type: http".into(), format!("seq: {}", request.seq)]),
        block(&method, [format!("url: {}", request.url), format!("body: {body}"), format!("auth: {auth}")]),
        block("params:query", content.query.iter().map(|name| format!("~{name}: "))),
        path_block(request),
        block("body:json", content.json_body.iter().flat_map(|json| json.lines()).map(String::from)),
        block("assert", [format!("res.status: {} {}", content.status.0, content.status.1)]),
    ];
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n")
}

/// Gives a file the method, URL and path values of `request`, and keeps all else.
pub fn update(text: &str, request: &Request) -> Option<String> {
    let blocks = blocks(text).ok()?;
    let mut lines: Vec<String> = text.lines().map(|line| format!("{line}\n")).collect();
    let call = blocks.iter().find(|block| METHODS.contains(&block.name) && block.name != "http")?;
    let url = call.lines.clone().find(|at| lines[*at].trim_start().starts_with("url:"))?;
    lines[url] = format!("  url: {}\n", request.url);
    lines[call.lines.start] = format!("{} {{\n", request.method.to_lowercase());
    match blocks.iter().find(|block| block.name == "params:path") {
        Some(old) if old.pairs() == request.path_values => {}
        Some(old) => drop(lines.splice(old.lines.clone(), [path_block(request)])),
        None if request.path_values.is_empty() => {}
        None => lines.insert(call.lines.end, format!("\n{}", path_block(request))),
    }
    Some(lines.concat())
}

fn path_block(request: &Request) -> String {
    block("params:path", request.path_values.iter().map(|(name, value)| format!("{name}: {value}")))
}

/// Empty if it would have no lines.
fn block(name: &str, lines: impl IntoIterator<Item = String>) -> String {
    let body = lines.into_iter().fold(String::new(), |mut body, line| {
        let _ = writeln!(body, "  {line}");
        body
    });
    if body.is_empty() { body } else { format!("{name} {{\n{body}}}\n") }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;

    use super::*;

    const UPLOAD: &str = "meta {\n  name: Upload\n  seq: 2\n  tags: [\n    dry-run\n  ]\n}\n\n\
        body:multipart-form {\n  data: '''\n    {\n      \"url\": 1\n    }\n  ''' @contentType(application/json)\n}\n\n\
        post {\n  @description('x: y')\n  ~url: off\n  url: {{host}}/files\n}\n\nexample {\n  request: {\n    url: /other\n  }\n}\n";

    #[test]
    fn multi_line_values_and_unknown_blocks_do_not_hide_a_request() {
        let request = parse("a.bru", UPLOAD).unwrap().unwrap();
        assert_eq!((request.method.as_str(), request.url.as_str(), request.seq), ("POST", "{{host}}/files", 2));
        assert!(request.is_safe_to_send());
    }

    #[test]
    fn an_update_changes_only_what_differs() {
        let request = parse("a.bru", UPLOAD).unwrap().unwrap();
        assert_eq!(update(UPLOAD, &request).unwrap(), UPLOAD);
        let moved = Request {
            method: "PUT".into(),
            url: "{{host}}/files/:id".into(),
            path_values: vec![("id".into(), "1".into())],
            ..request
        };
        assert_eq!(parse("a.bru", &update(UPLOAD, &moved).unwrap()).unwrap().unwrap(), moved);
    }

    proptest! {
        #[test]
        fn no_text_panics(text in "((meta|get|post|params:path|vars) [{\\[]\n|[}\\]]\n|  (url|seq|tags|id): |'''|[~@:\\[\n ]|\\PC){0,50}") {
            let _ = (variables(&text), crate::yaml::parse("a.yml", &text));
            if let Ok(Some(request)) = parse("a.bru", &text) {
                prop_assert!(!request.method.contains(char::is_lowercase));
                let _ = update(&text, &request);
            }
        }

        #[test]
        fn what_is_written_or_updated_reads_back_in_both_formats(first in request(), second in request()) {
            let content = Content { status: ("eq", 200), ..Content::default() };
            let moved = Request { name: first.name.clone(), seq: first.seq, ..second };
            let (bru, yaml) = (write(&first, &content), crate::yaml::write(&first, &content));
            for (read, wanted) in [
                (parse("", &bru), &first),
                (crate::yaml::parse("", &yaml), &first),
                (parse("", &update(&bru, &moved).unwrap()), &moved),
            ] {
                prop_assert_eq!(&read.unwrap().unwrap(), wanted);
            }
            // In YAML, a renamed value keeps the sample that it had.
            let gist = |it: Request| (it.method, it.url, it.path_values.into_iter().map(|pair| pair.0).collect::<BTreeSet<_>>());
            let updated = crate::yaml::parse("", &crate::yaml::update(&yaml, &moved).unwrap());
            prop_assert_eq!(gist(updated.unwrap().unwrap()), gist(moved));
        }
    }

    fn request() -> impl Strategy<Value = Request> {
        let values = prop::collection::btree_map("[a-z]{1,5}", "[a-z0-9]{1,4}", 0..3).prop_map(Vec::from_iter);
        let parts = (
            "[A-Z][a-zé:#' ]{0,12}[a-z]",
            1..99_u32,
            "GET|POST|PUT|DELETE",
            "\\{\\{host\\}\\}(/:?[a-z]{1,6}){1,3}",
            values,
        );
        parts.prop_map(|(name, seq, method, url, path_values)| Request {
            name,
            seq,
            method,
            url,
            path_values,
            ..Request::default()
        })
    }

    #[test]
    fn deep_nesting_is_refused() {
        assert!(crate::yaml::parse("a.yml", &"- ".repeat(100_000)).unwrap_err().contains("nested"));
    }

    #[test]
    fn no_cut_of_a_file_panics() {
        let readable = (0..UPLOAD.len()).filter(|end| parse("a.bru", &UPLOAD[..*end]).is_ok()).count();
        assert!(readable > 0 && readable < UPLOAD.len() / 2);
    }
}
