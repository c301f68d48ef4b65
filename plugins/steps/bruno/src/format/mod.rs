//! The two file formats of a collection.

mod bru;
#[cfg(test)]
mod tests;
mod yaml;

use crate::request::{Content, Pair, Request};

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Bru,
    /// OpenCollection YAML.
    Yaml,
}

impl Format {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Bru => "bru",
            Self::Yaml => "yml",
        }
    }

    /// None for a file that is no HTTP request. An error says why the file cannot be read.
    pub fn parse(self, path: &str, text: &str) -> Result<Option<Request>, String> {
        match self {
            Self::Bru => bru::parse(path, text),
            Self::Yaml => yaml::parse(path, text),
        }
    }

    /// The variables of an environment, a folder or a collection.
    pub fn variables(self, text: &str) -> Vec<Pair> {
        match self {
            Self::Bru => bru::variables(text),
            Self::Yaml => yaml::variables(text),
        }
    }

    pub fn write(self, request: &Request, content: &Content) -> String {
        match self {
            Self::Bru => bru::write(request, content),
            Self::Yaml => yaml::write(request, content),
        }
    }

    /// Gives a file the method, URL and path values of `request`, and keeps all else, comments included. None if the
    /// file's layout does not allow that.
    pub fn update(self, text: &str, request: &Request) -> Option<String> {
        match self {
            Self::Bru => bru::update(text, request),
            Self::Yaml => yaml::update(text, request),
        }
    }
}

/// The lines of a file to edit, each with its line end.
fn editable_lines(text: &str) -> Vec<String> {
    text.lines().map(|line| format!("{line}\n")).collect()
}
