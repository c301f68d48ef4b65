//! A saved request, in either format.

use tidegate_analysis::routes::Endpoint;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Bru,
    /// OpenCollection YAML.
    Yaml,
}

impl Format {
    pub fn extension(self) -> &'static str {
        if self == Self::Bru { "bru" } else { "yml" }
    }
}

pub type Pairs = Vec<(String, String)>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Request {
    pub path: String,
    pub name: String,
    pub seq: u32,
    pub tags: Vec<String>,
    /// In capitals.
    pub method: String,
    pub url: String,
    pub inherits_auth: bool,
    pub path_values: Pairs,
}

/// What a new request sends and expects, beyond its URL.
#[derive(Default)]
pub struct Content {
    pub query: Vec<String>,
    pub json_body: Option<String>,
    /// An operator and a value for the status.
    pub status: (&'static str, u32),
}

impl Request {
    /// The variable that its URL starts with.
    pub fn base_variable(&self) -> Option<&str> {
        Some(self.url.strip_prefix("{{")?.split_once("}}")?.0.trim())
    }

    /// The URL up to its path.
    pub fn origin(&self) -> &str {
        let host = self.url.find("://").map_or(0, |at| at + 3);
        self.url[host..].find(['/', '?']).map_or(&self.url, |at| &self.url[..host + at])
    }

    /// What it requests, from its base URL.
    pub fn endpoint(&self) -> Option<Endpoint> {
        Endpoint::requested(&self.method, &self.url)
    }

    pub fn is_safe_to_send(&self) -> bool {
        matches!(self.method.as_str(), "GET" | "HEAD" | "OPTIONS") || self.tags.iter().any(|tag| tag == "dry-run")
    }
}
