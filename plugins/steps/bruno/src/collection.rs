//! A collection: its requests, and the variables that their URLs start with.

use tidegate_analysis::roles::{self, Role};
use tidegate_analysis::routes::Endpoint;
use tidegate_sdk::repo::{self, Tree};
use tidegate_text::{paths, words};

use crate::format::Format;
use crate::request::{Pair, Request};

/// The files that mark a folder as a collection.
const YAML_MARK: &str = "opencollection.yml";
const BRU_MARK: &str = "bruno.json";
/// The stems of the files that hold the settings and scripts of a folder or of the collection.
pub const SETTINGS_STEMS: [&str; 3] = ["folder", "collection", "opencollection"];
const TEST_DATA_FOLDERS: [&str; 2] = ["fixtures", "testdata"];

pub struct Collection {
    pub root: String,
    pub format: Format,
    pub requests: Vec<Request>,
    pub unreadable: Vec<UnreadableFile>,
    /// `.bru` requests that Bruno ignores, because the folder is also marked as YAML.
    pub hidden: Vec<String>,
    /// Their names.
    pub environments: Vec<String>,
    /// Those of all environments and folders together.
    pub variables: Vec<Pair>,
}

pub struct UnreadableFile {
    pub path: String,
    pub reason: String,
}

impl Collection {
    /// The folder of each of the project's own collections.
    pub fn roots() -> Vec<String> {
        let mut roots = Vec::new();
        for mark in repo::files(Tree::Head, &[format!("**/{BRU_MARK}"), format!("**/{YAML_MARK}")]) {
            let is_test_data = paths::folders(&mark).any(|folder| TEST_DATA_FOLDERS.contains(&folder));
            if !is_test_data && roles::role(&mark) != Role::Foreign {
                roots.push(paths::folder(&mark).to_string());
            }
        }
        words::distinct(roots)
    }

    pub fn read(root: &str) -> Self {
        let is_yaml = repo::exists(Tree::Head, &paths::join(root, YAML_MARK));
        let format = if is_yaml { Format::Yaml } else { Format::Bru };
        let mut collection = Self {
            root: root.into(),
            format,
            requests: Vec::new(),
            unreadable: Vec::new(),
            hidden: Vec::new(),
            environments: Vec::new(),
            variables: Vec::new(),
        };
        if is_yaml {
            let mut hidden = collection.files_in(Format::Bru);
            hidden.retain(|path| collection.is_request(path));
            collection.hidden = hidden;
        }
        let files = collection.files_in(format);
        for (path, text) in files.iter().zip(repo::read(Tree::Head, &files)) {
            collection.add_file(path, &text.unwrap_or_default());
        }
        collection
    }

    fn files_in(&self, format: Format) -> Vec<String> {
        let glob = paths::join(&paths::as_glob(&self.root), &format!("**/*.{}", format.extension()));
        repo::files(Tree::Head, &[glob])
    }

    fn is_environment(&self, path: &str) -> bool {
        paths::folder(path) == paths::join(&self.root, "environments")
    }

    fn is_request(&self, path: &str) -> bool {
        !self.is_environment(path) && !SETTINGS_STEMS.contains(&paths::stem(path))
    }

    fn add_file(&mut self, path: &str, text: &str) {
        if self.is_request(path) {
            match self.format.parse(path, text) {
                Ok(Some(request)) => self.requests.push(request),
                Ok(None) => {}
                Err(reason) => self.unreadable.push(UnreadableFile { path: path.into(), reason }),
            }
            return;
        }
        self.variables.extend(self.format.variables(text));
        if self.is_environment(path) {
            self.environments.push(paths::stem(path).into());
        }
    }

    /// The path that a request's base variable holds in each environment, as segments. The empty path is always one.
    pub fn base_paths(&self, request: &Request) -> Vec<Vec<String>> {
        let mut base_paths = Vec::new();
        for variable in &self.variables {
            if request.base_variable() == Some(&variable.name)
                && let Some(base) = Endpoint::requested("GET", &variable.value)
            {
                base_paths.push(base.segments);
            }
        }
        base_paths.push(Vec::new());
        words::distinct(base_paths)
    }

    /// The route without the part that the request's base URL holds, if the request is for that route.
    pub fn as_requested(&self, request: &Request, route: &Endpoint) -> Option<Endpoint> {
        let requested = request.endpoint()?;
        for base in self.base_paths(request) {
            if let Some(relative) = route.without_prefix(&base)
                && relative.serves(&requested)
            {
                return Some(relative);
            }
        }
        None
    }
}
