//! A method and a path, in one spelling for all frameworks.

use std::fmt;

/// The method of a route that takes all.
pub const ANY: &str = "ANY";
pub const VERBS: [&str; 7] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];

/// The HTTP method that a name such as `get`, `Post` or `http.MethodPut` stands for.
pub fn verb(name: &str) -> Option<&'static str> {
    let last = name.rsplit('.').next().unwrap_or(name);
    VERBS.into_iter().find(|verb| verb.eq_ignore_ascii_case(last.strip_prefix("Method").unwrap_or(last)))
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
        let segments = split(path)
            .into_iter()
            .filter(|it| !matches!(*it, "" | "^" | "$" | "^$" | "{$}"))
            .map(normalised)
            .collect();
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
        let path = match url.split_once("://") {
            Some((_, rest)) => rest.find('/').map_or("/", |at| &rest[at..]),
            None if url.starts_with('/') => url,
            None if url.starts_with(['{', '$', '%']) || url.starts_with("localhost") => {
                url.find('/').map_or("/", |at| &url[at..])
            }
            None => return None,
        };
        (!path.contains(char::is_whitespace)).then(|| Self::new(method, &path.replace("{{", "{").replace("}}", "}")))
    }

    pub fn path(&self) -> String {
        format!("/{}", self.segments.join("/"))
    }

    pub fn parameters(&self) -> impl Iterator<Item = &str> {
        self.segments
            .iter()
            .filter_map(|segment| Some(segment.strip_prefix('{')?.strip_suffix('}')?.trim_start_matches('*')))
    }

    pub fn fixed_segments(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.segments.iter().map(String::as_str).filter(|segment| !segment.contains('{'))
    }

    /// The same route, whatever its parameters are called.
    pub fn same_shape(&self, other: &Self) -> bool {
        self.segments.len() == other.segments.len() && self.serves(other) && other.serves(self)
    }

    pub fn serves(&self, request: &Self) -> bool {
        let same_method = self.method == request.method || self.method == ANY || request.method == ANY;
        let rest = self.segments.iter().position(|segment| segment.starts_with("{*"));
        let fits = |(ours, theirs): (&String, &String)| ours == theirs || ours.contains('{');
        let long_enough = rest.map_or(request.segments.len() == self.segments.len(), |at| request.segments.len() >= at);
        same_method && long_enough && self.segments.iter().zip(&request.segments).all(fits)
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
        depth += i32::from(matches!(character, '{' | '(')) - i32::from(matches!(character, '}' | ')'));
        character == '/' && depth <= 0
    };
    path.split(separator).collect()
}

fn normalised(segment: &str) -> String {
    let segment = segment.trim_start_matches('^');
    let segment = segment.trim_end_matches('$');
    let name = |text: &str| text.chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect::<String>();
    let inside = |open: &str, close: char| segment.strip_prefix(open)?.strip_suffix(close);
    let rest = |text: &str| format!("{{*{}}}", name(text.trim_start_matches(['*', '.', '['])));
    if let Some(text) = inside("{", '}').filter(|text| !text.contains("}.") && !text.contains("}-")) {
        let takes_rest =
            text.starts_with('*') || text.ends_with("...") || text.ends_with(":path") || text.ends_with(":.*");
        if takes_rest { rest(text) } else { format!("{{{}}}", name(text)) }
    } else if let Some(text) = inside("<", '>') {
        text.strip_prefix("path:")
            .map_or_else(|| format!("{{{}}}", name(text.rsplit(':').next().unwrap_or(text))), rest)
    } else if let Some(text) = inside("[", ']') {
        if text.contains("...") { rest(text) } else { format!("{{{}}}", name(text)) }
    } else if let Some(text) = segment.strip_prefix(':').or_else(|| segment.strip_prefix("(?P<")) {
        format!("{{{}}}", name(text))
    } else if segment.starts_with('*') {
        rest(segment)
    } else if matches!(segment, "%s" | "%d" | "%v") {
        "{}".into()
    } else {
        segment.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_frameworks_parameters_get_one_spelling() {
        for path in
            ["/a/:id", "a//{id}/", "/a/<int:id>", "/a/[id]", "/a/{id:[0-9]+}", "/a/:id(\\d+)", "^a/(?P<id>[^/]+)/$"]
        {
            assert_eq!(Endpoint::new("get", path).to_string(), "GET /a/{id}", "{path}");
        }
    }

    #[test]
    fn requests_match_by_method_and_shape() {
        let serves = |route, method, url| Endpoint::parse(route).serves(&Endpoint::requested(method, url).unwrap());
        assert!(serves("GET /orders/{id}", "GET", "{{baseUrl}}/orders/7?full=1"));
        assert!(serves("GET /files/{*path}", "GET", "http://localhost:3000/files/a/b"));
        assert!(!serves("GET /orders/{id}", "POST", "/orders/7"));
        assert!(!serves("GET /orders/{id}", "GET", "/orders"));
        assert!(!serves("GET /orders/new", "GET", "/orders/:id"));
    }
}
