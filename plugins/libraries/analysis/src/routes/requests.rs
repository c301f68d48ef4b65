//! The HTTP requests that test code makes.

use tidegate_sdk::repo::{self, Matching, Tree};
use tidegate_sdk::syntax::{self, ArgumentKind, Call, FileOutline, Part};

use super::{Endpoint, verb};
use crate::roles::{self, among};
use tidegate_text::words;

/// Calls that take a URL and, unless told otherwise, get it.
const SENDERS: &str =
    "fetch request inject goto visit open uri url path Request NewRequest NewRequestWithContext Sprintf format";

pub struct Request {
    pub endpoint: Endpoint,
    pub path: String,
    pub line: u32,
}

pub struct Requests {
    pub all: Vec<Request>,
}

impl Requests {
    /// The requests of every test file that could name one of these routes.
    pub fn near(endpoints: &[Endpoint]) -> Self {
        let own_words = |endpoint: &Endpoint| match endpoint.fixed_segments().next_back() {
            Some(last) => words::words(last).map(String::from).collect(),
            None => ["get", "Get", "GET", "post", "fetch", "goto", "request", "inject"].map(String::from).to_vec(),
        };
        let query = words::distinct(endpoints.iter().flat_map(own_words));
        let matched = if query.is_empty() {
            Vec::new()
        } else {
            repo::search(Tree::Head, &query, Matching::Exact, &roles::code_globs())
        };
        let paths: Vec<String> = matched
            .into_iter()
            .map(|it| it.path)
            .filter(|it| roles::is_test_side(it) || roles::family(it) == "rs")
            .collect();
        let mut all = Vec::new();
        for (path, outline) in paths.iter().zip(syntax::outline(Tree::Head, &paths, &[Part::Calls, Part::Tests])) {
            let Ok(outline) = outline else { continue };
            let runs = |line: u32| {
                (roles::is_test_side(path) || outline.in_test_section(line))
                    && outline.test_at(line).is_none_or(|it| !it.skipped)
            };
            all.extend(requests(&outline).into_iter().filter(|it| runs(it.1)).map(|(endpoint, line)| Request {
                endpoint,
                path: path.clone(),
                line,
            }));
        }
        Self { all }
    }
}

/// Each request, with its line.
fn requests(outline: &FileOutline) -> Vec<(Endpoint, u32)> {
    let request = |(at, call): (usize, &Call)| {
        let texts = call.arguments.iter().filter(|it| {
            it.kind == ArgumentKind::Text && it.key.as_deref().is_none_or(|key| among("url path uri", key))
        });
        let url = texts.filter_map(|text| Endpoint::requested("GET", &text.value)).next()?;
        let method = method_of(outline, at).or_else(|| among(SENDERS, &call.name).then_some("GET"))?;
        Some((Endpoint { method: method.into(), ..url }, call.line))
    };
    outline.calls.iter().enumerate().filter_map(request).collect()
}

/// From the call itself, the chain that it is in, or the call that it builds a URL for.
fn method_of(outline: &FileOutline, at: usize) -> Option<&'static str> {
    let (calls, call) = (&outline.calls, &outline.calls[at]);
    let own = |call: &Call| {
        let given = call.arguments.iter().filter(|it| it.key.as_deref().is_none_or(|key| key == "method"));
        verb(&call.name).or_else(|| {
            given.filter(|it| it.value.contains(char::is_uppercase) || it.key.is_some()).find_map(|it| verb(&it.value))
        })
    };
    let earlier = std::iter::successors(call.on, |on| calls[*on as usize].on).map(|on| &calls[on as usize]);
    let later = std::iter::successors(Some(at), |inner| {
        inner.checked_sub(1).filter(|outer| calls[*outer].on == Some(*inner as u32))
    });
    let chained = earlier
        .chain(later.skip(1).map(|outer| &calls[outer]))
        .filter(|other| other.name == "method" || among("uri url path", &call.name));
    let around = call.inside.map(|outer| &calls[outer as usize]).filter(|_| among("Sprintf format", &call.name));
    own(call).or_else(|| chained.chain(around).find_map(own))
}
