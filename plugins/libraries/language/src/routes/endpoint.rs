//! A method and a path, in one spelling for all frameworks.

use std::fmt;

/// The method of a route that takes all.
pub const ANY: &str = "ANY";
pub const VERBS: [&str; 7] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];

/// The HTTP method that a name such as `get`, `Post` or `http.MethodPut` stands for.
pub fn verb(name: &str) -> Option<&'static str> {
    let last = super::calls::last_name(name);
    let bare = last.strip_prefix("Method").unwrap_or(last);
    VERBS.into_iter().find(|verb| verb.eq_ignore_ascii_case(bare))
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Endpoint {
    pub method: String,
    /// A parameter is `{name}`, and one that takes the rest of the path `{*name}`.
    pub segments: Vec<String>,
}

impl Endpoint {
    /// From a route as any framework declares it.
    pub fn new(method: &str, path: &str) -> Self {
        let mut segments = Vec::new();
        for segment in split(path) {
            let is_only_an_anchor = matches!(segment, "^" | "$" | "^$" | "{$}");
            if !segment.is_empty() && !is_only_an_anchor {
                segments.push(normalised(segment));
            }
        }
        Self { method: method.to_uppercase(), segments }
    }

    /// From a route symbol's name.
    pub fn parse(name: &str) -> Self {
        let (method, path) = name.split_once(' ').unwrap_or((ANY, name));
        Self::new(method, path)
    }

    /// From a URL in a test, a doc or a saved request. The origin, or what stands for it, is dropped.
    pub fn requested(method: &str, url: &str) -> Option<Self> {
        let url = url.trim().split(['?', '#']).next()?;
        let starts_with_origin = url.starts_with(['/', '{', '$', '%']) || url.starts_with("localhost");
        let origin_and_path = match url.split_once("://") {
            Some((_, rest)) => rest,
            None if starts_with_origin => url,
            None => return None,
        };
        let path = origin_and_path.find('/').map_or("/", |slash| &origin_and_path[slash..]);
        if path.contains(char::is_whitespace) {
            return None;
        }
        Some(Self::new(method, &path.replace("{{", "{").replace("}}", "}")))
    }

    pub fn path(&self) -> String {
        format!("/{}", self.segments.join("/"))
    }

    pub fn parameters(&self) -> impl Iterator<Item = &str> {
        let names = self.segments.iter().filter_map(|segment| between(segment, '{', '}'));
        names.map(|name| name.trim_start_matches('*'))
    }

    pub fn fixed_segments(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.segments.iter().map(String::as_str).filter(|segment| !segment.contains('{'))
    }

    /// The same route, whatever its parameters are called.
    pub fn same_shape(&self, other: &Self) -> bool {
        self.segments.len() == other.segments.len() && self.serves(other) && other.serves(self)
    }

    pub fn serves(&self, request: &Self) -> bool {
        self.serves_if(request, str::eq)
    }

    pub fn serves_in_any_case(&self, request: &Self) -> bool {
        self.serves_if(request, str::eq_ignore_ascii_case)
    }

    fn serves_if(&self, request: &Self, is_same: fn(&str, &str) -> bool) -> bool {
        let same_method = self.method == request.method || self.method == ANY || request.method == ANY;
        let length_fits = match self.segments.iter().position(|segment| segment.starts_with("{*")) {
            Some(rest) => request.segments.len() >= rest,
            None => request.segments.len() == self.segments.len(),
        };
        let mut pairs = self.segments.iter().zip(&request.segments);
        same_method && length_fits && pairs.all(|(ours, theirs)| is_same(ours, theirs) || ours.contains('{'))
    }

    pub fn in_lower_case(&self) -> Self {
        let segments = self.segments.iter().map(|segment| segment.to_lowercase()).collect();
        Self { method: self.method.clone(), segments }
    }

    /// The route as seen from a base URL that already holds its first segments.
    pub fn without_prefix(&self, prefix: &[String]) -> Option<Self> {
        Some(Self { method: self.method.clone(), segments: self.segments.strip_prefix(prefix)?.to_vec() })
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {}", self.method, self.path())
    }
}

/// Splits at each `/` that is not inside a parameter's pattern.
fn split(path: &str) -> Vec<&str> {
    let mut depth = 0_i32;
    let separator = |character| {
        match character {
            '{' | '(' => depth += 1,
            '}' | ')' => depth -= 1,
            _ => {}
        }
        character == '/' && depth <= 0
    };
    path.split(separator).collect()
}

/// Docs and tests write a parameter in any framework's way, so all of those are read everywhere.
fn normalised(segment: &str) -> String {
    let segment = segment.trim_start_matches('^').trim_end_matches('$');
    if let Some(text) = between(segment, '{', '}')
        // `{name}.{extension}` is two parameters, and stays as it is.
        && !text.contains("}.")
        && !text.contains("}-")
    {
        let takes_rest = text.starts_with('*') || ["...", ":path", ":.*"].iter().any(|end| text.ends_with(end));
        return if takes_rest { rest_parameter(text) } else { parameter(text) };
    }
    if let Some(text) = between(segment, '<', '>') {
        return match text.strip_prefix("path:") {
            Some(name) => rest_parameter(name),
            None => parameter(text.rsplit(':').next().unwrap_or(text)),
        };
    }
    if let Some(text) = between(segment, '[', ']') {
        return if text.contains("...") { rest_parameter(text) } else { parameter(text) };
    }
    if let Some(text) = segment.strip_prefix(':').or(segment.strip_prefix("(?P<")) {
        return parameter(text);
    }
    if segment.starts_with('*') {
        return rest_parameter(segment);
    }
    if matches!(segment, "%s" | "%d" | "%v") {
        return parameter("");
    }
    segment.into()
}

fn between(text: &str, open: char, close: char) -> Option<&str> {
    text.strip_prefix(open)?.strip_suffix(close)
}

fn parameter(text: &str) -> String {
    format!("{{{}}}", leading_name(text))
}

fn rest_parameter(text: &str) -> String {
    format!("{{*{}}}", leading_name(text.trim_start_matches(['*', '.', '['])))
}

fn leading_name(text: &str) -> &str {
    text.split(|character: char| !character.is_alphanumeric() && character != '_').next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_frameworks_parameters_get_one_spelling() {
        for (declared, wanted) in [
            ("/a/:id", "/a/{id}"),
            ("a//{id}/", "/a/{id}"),
            ("/a/<int:id>", "/a/{id}"),
            ("/a/[id]", "/a/{id}"),
            ("/a/{id:[0-9]+}", "/a/{id}"),
            ("/a/:id(\\d+)", "/a/{id}"),
            ("^a/(?P<id>[^/]+)/$", "/a/{id}"),
            ("/a/{rest...}", "/a/{*rest}"),
            ("/a/{rest:path}", "/a/{*rest}"),
            ("/a/<path:rest>", "/a/{*rest}"),
            ("/a/[[...rest]]", "/a/{*rest}"),
            ("/a/*rest", "/a/{*rest}"),
            ("/a/%d", "/a/{}"),
            ("/a/{name}.{extension}", "/a/{name}.{extension}"),
            ("/{$}", "/"),
        ] {
            assert_eq!(Endpoint::new("get", declared).to_string(), format!("GET {wanted}"), "{declared}");
        }
    }

    #[test]
    fn requests_match_by_method_and_shape() {
        for (route, method, url, wanted) in [
            ("GET /orders/{id}", "GET", "{{baseUrl}}/orders/7?full=1", true),
            ("GET /files/{*path}", "GET", "http://localhost:3000/files/a/b", true),
            ("ANY /orders", "POST", "localhost:3000/orders", true),
            ("GET /", "GET", "https://example.com", true),
            ("GET /orders/{id}", "POST", "/orders/7", false),
            ("GET /orders/{id}", "GET", "/orders", false),
            ("GET /orders/new", "GET", "/orders/:id", false),
        ] {
            let request = Endpoint::requested(method, url).unwrap();
            assert_eq!(Endpoint::parse(route).serves(&request), wanted, "{route} and {url}");
        }
    }

    #[test]
    fn other_text_is_no_request() {
        for text in ["orders/7", "/ means division", ""] {
            assert_eq!(Endpoint::requested("GET", text), None, "{text}");
        }
    }
}
