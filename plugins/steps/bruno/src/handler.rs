//! What a route's handler reads and answers, as far as its text shows.

use serde_json::{Map, Value};
use tidegate_text::words;

use crate::request::{Content, StatusCheck};

/// How handlers refer to a request's body, and to its query.
const BODY_SOURCES: [&str; 3] = [".body", "req.json", "request.json"];
const QUERY_SOURCES: [&str; 2] = [".query", "request.args"];
/// What can stand between a source and the name of one of its fields.
const ACCESSORS: [&str; 5] = [".get(", "?.", ".", "[", "("];

pub fn content(method: &str, handler: &str) -> Content {
    let mut json_body = None;
    if matches!(method, "POST" | "PUT" | "PATCH") {
        let mut body = Map::new();
        for name in fields(handler, &BODY_SOURCES) {
            body.insert(name, "".into());
        }
        json_body = Some(format!("{:#}", Value::Object(body)));
    }
    Content { query: fields(handler, &QUERY_SOURCES), json_body, status: expected_status(handler) }
}

fn expected_status(handler: &str) -> StatusCheck {
    let mut numbers = words::words(handler).filter_map(|word| word.parse().ok());
    match numbers.find(|number| (200..=204).contains(number)) {
        Some(status) => StatusCheck { operator: "eq", value: status },
        None => StatusCheck { operator: "lt", value: 400 },
    }
}

fn fields(handler: &str, sources: &[&str]) -> Vec<String> {
    let mut fields = Vec::new();
    for source in sources {
        let mut names = accessed_fields(handler, source);
        names.extend(destructured_fields(handler, source));
        fields.extend(words::distinct(names).into_iter().map(String::from));
    }
    fields
}

/// As in `req.body.name` or `request.args.get("name")`.
fn accessed_fields<'a>(handler: &'a str, source: &'a str) -> Vec<&'a str> {
    let mut names = Vec::new();
    for start in words::positions(handler, source) {
        let after_source = &handler[start + source.len()..];
        let Some(rest) = ACCESSORS.iter().find_map(|accessor| after_source.strip_prefix(accessor)) else { continue };
        let rest = rest.trim_start_matches(['"', '\'']);
        if rest.starts_with(words::is_word_char) {
            names.extend(words::words(rest).next());
        }
    }
    names
}

/// As in `const { name, size = 1 } = req.body`.
fn destructured_fields<'a>(handler: &'a str, source: &str) -> Vec<&'a str> {
    let mut names = Vec::new();
    for statement in handler.split([';', '\n']) {
        if !statement.trim_end().trim_end_matches("()").ends_with(source) {
            continue;
        }
        let Some((before_close, _)) = statement.rsplit_once('}') else { continue };
        let Some((_, pattern)) = before_close.rsplit_once('{') else { continue };
        for field in pattern.split(',') {
            names.extend(words::words(field).next());
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields_are_found_however_they_are_read() {
        let cases: [(&str, &[&str]); 5] = [
            ("save(req.body.name, req.body?.size, req.body.name)", &["name", "size"]),
            ("request.json['name'] + request.json.get(\"size\")", &["name", "size"]),
            ("const { name, size = 1 } = req.body;", &["name", "size"]),
            ("const { name } = await req.json()", &["name"]),
            ("save(req.body, req.bodyText.length)", &[]),
        ];
        for (handler, expected) in cases {
            assert_eq!(fields(handler, &BODY_SOURCES), expected, "{handler}");
        }
    }

    #[test]
    fn the_first_success_status_is_expected_or_else_any_that_is_no_error() {
        assert_eq!(expected_status("fail(404); res.status(201)"), StatusCheck { operator: "eq", value: 201 });
        assert_eq!(expected_status("fail(404)"), StatusCheck { operator: "lt", value: 400 });
    }
}
