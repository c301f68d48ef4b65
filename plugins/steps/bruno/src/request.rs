//! A saved request, in either format.

use tidegate_analysis::routes::Endpoint;

/// A variable, or the value of a parameter.
#[derive(Clone, Debug, PartialEq)]
pub struct Pair {
    pub name: String,
    pub value: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Request {
    /// The path of its file.
    pub path: String,
    pub name: String,
    /// Its place among the requests of its folder.
    pub seq: u32,
    pub tags: Vec<String>,
    /// In capitals.
    pub method: String,
    pub url: String,
    pub inherits_auth: bool,
    /// The value for each `:name` in the URL.
    pub path_values: Vec<Pair>,
}

/// A request, with the text to save it as.
pub struct RequestFile {
    pub request: Request,
    pub text: String,
}

/// What a new request sends and expects, beyond its URL.
#[derive(Debug, PartialEq)]
pub struct Content {
    pub query: Vec<String>,
    pub json_body: Option<String>,
    pub status: StatusCheck,
}

/// An assertion on the response's status.
#[derive(Debug, PartialEq)]
pub struct StatusCheck {
    /// One of Bruno's, such as `eq` or `lt`.
    pub operator: &'static str,
    pub value: u32,
}

impl Request {
    /// The variable that its URL starts with.
    pub fn base_variable(&self) -> Option<&str> {
        let (name, _) = self.url.strip_prefix("{{")?.split_once("}}")?;
        Some(name.trim())
    }

    /// The URL up to its path. A URL parser would refuse the variables in it.
    pub fn origin(&self) -> &str {
        let host_start = self.url.find("://").map_or(0, |scheme_end| scheme_end + "://".len());
        match self.url[host_start..].find(['/', '?']) {
            Some(host_length) => &self.url[..host_start + host_length],
            None => &self.url,
        }
    }

    /// What it requests, from its base URL.
    pub fn endpoint(&self) -> Option<Endpoint> {
        Endpoint::requested(&self.method, &self.url)
    }

    pub fn is_safe_to_send(&self) -> bool {
        matches!(self.method.as_str(), "GET" | "HEAD" | "OPTIONS") || self.tags.iter().any(|tag| tag == "dry-run")
    }
}
