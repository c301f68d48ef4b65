//! The HTTP requests that test code makes.

use tidegate_language::routes::calls::chain;
use tidegate_sdk::repo::Tree;
use tidegate_sdk::syntax::{self, ArgumentKind, Call, FileOutline, Part};
use tidegate_text::words;

use super::{Endpoint, verb};
use crate::languages::in_vocabulary;
use crate::{roles, search};

/// What the key or the builder method that takes a URL is called.
const URL_NAMES: &[&str] = &["url", "path", "uri"];
/// A route such as `/` has no word of its own, so tests of it are found by these.
const REQUEST_WORDS: &[&str] = &["get", "Get", "GET", "post", "fetch", "goto", "request", "inject"];

pub struct Request {
    pub endpoint: Endpoint,
    pub path: String,
    pub line: u32,
}

/// The requests of every test file that could name one of these routes.
pub fn near(endpoints: &[Endpoint]) -> Vec<Request> {
    let mut query = Vec::new();
    for endpoint in endpoints {
        match endpoint.fixed_segments().next_back() {
            Some(last) => query.extend(words::words(last).map(String::from)),
            None => query.extend(REQUEST_WORDS.iter().map(|word| word.to_string())),
        }
    }
    in_files(search::files_with_any(&words::distinct(query), &roles::code_globs()))
}

/// Those of the tests among some files.
pub fn in_files(mut paths: Vec<String>) -> Vec<Request> {
    paths.retain(|path| roles::is_test_side(path) || roles::has_inline_tests(path));

    let mut requests = Vec::new();
    for (path, outline) in paths.iter().zip(syntax::outline(Tree::Head, &paths, &[Part::Calls, Part::Tests])) {
        let Ok(outline) = outline else { continue };
        let is_test_file = roles::is_test_side(path);
        for (index, call) in outline.calls.iter().enumerate() {
            if (is_test_file || outline.in_test_section(call.line))
                && let Some(endpoint) = requested_by(&outline, index)
                && outline.test_at(call.line).is_none_or(|test| !test.skipped)
            {
                requests.push(Request { endpoint, path: path.clone(), line: call.line });
            }
        }
    }
    requests
}

fn requested_by(outline: &FileOutline, index: usize) -> Option<Endpoint> {
    let call = &outline.calls[index];
    let texts = call.arguments.iter().filter(|argument| argument.kind == ArgumentKind::Text);
    let mut urls = texts.filter(|text| text.key.as_deref().is_none_or(|key| URL_NAMES.contains(&key)));
    let mut endpoint = urls.find_map(|url| Endpoint::requested("GET", &url.value))?;
    match method_of(outline, index) {
        Some(method) => endpoint.method = method.into(),
        None if gets_by_default(call) => {}
        None => return None,
    }
    Some(endpoint)
}

fn gets_by_default(call: &Call) -> bool {
    URL_NAMES.contains(&call.name.as_str())
        || in_vocabulary(&call.name, |words| words.request_senders)
        || in_vocabulary(&call.name, |words| words.formatters)
}

/// From the call itself, the chain that it is in, or the call that it builds a URL for.
fn method_of(outline: &FileOutline, index: usize) -> Option<&'static str> {
    let call = &outline.calls[index];
    if let Some(method) = own_method(call) {
        return Some(method);
    }
    let only_sets_url = URL_NAMES.contains(&call.name.as_str());
    for other in chain(outline, call.on).chain(later_in_chain(outline, index)) {
        if (only_sets_url || other.name == "method")
            && let Some(method) = own_method(other)
        {
            return Some(method);
        }
    }
    if in_vocabulary(&call.name, |words| words.formatters) {
        return own_method(&outline.calls[call.inside? as usize]);
    }
    None
}

/// From its name, as in `client.post(…)`, or from an argument, as in `request("POST", …)` or `{method: "post"}`.
fn own_method(call: &Call) -> Option<&'static str> {
    // As in `postForEntity`.
    if let Some(method) = verb(call.name.split_once("For").map_or(&call.name, |(start, _)| start)) {
        return Some(method);
    }
    let mut candidates = call.arguments.iter().filter(|argument| match &argument.key {
        Some(key) => key == "method",
        None => argument.value.contains(char::is_uppercase),
    });
    candidates.find_map(|argument| verb(&argument.value))
}

/// The calls made on this one's result. An outline lists each of them just before the call that it is made on.
fn later_in_chain(outline: &FileOutline, mut index: usize) -> Vec<&Call> {
    let mut later = Vec::new();
    while index > 0 && outline.calls[index - 1].on == Some(index as u32) {
        index -= 1;
        later.push(&outline.calls[index]);
    }
    later
}
