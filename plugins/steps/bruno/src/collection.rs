//! A collection: its requests, and the variables that their URLs start with.

use tidegate_analysis::roles::{self, Role, among};
use tidegate_analysis::routes::Endpoint;
use tidegate_sdk::repo::{self, Tree};
use tidegate_text::{paths, words};

use crate::request::{Format, Pairs, Request};
use crate::{bru, yaml};

const YAML_MARK: &str = "opencollection.yml";
const BRU_MARK: &str = "bruno.json";

pub struct Collection {
    pub root: String,
    pub format: Format,
    pub requests: Vec<Request>,
    /// Each path, with the reason.
    pub unreadable: Vec<(String, String)>,
    /// `.bru` requests that Bruno ignores, because the folder is also marked as YAML.
    pub hidden: Vec<String>,
    pub environments: Vec<String>,
    pub variables: Pairs,
}

impl Collection {
    pub fn roots() -> Vec<String> {
        let marks = repo::files(Tree::Head, &[format!("**/{BRU_MARK}"), format!("**/{YAML_MARK}")]);
        let is_real = |mark: &&String| {
            roles::role(mark) != Role::Foreign && !paths::folders(mark).any(|it| among("fixtures testdata", it))
        };
        words::distinct(marks.iter().filter(is_real).map(|mark| paths::folder(mark).into()))
    }

    pub fn read(root: &str) -> Self {
        let format = if repo::exists(Tree::Head, &paths::join(root, YAML_MARK)) { Format::Yaml } else { Format::Bru };
        let files = |format: Format| {
            repo::files(Tree::Head, &[paths::join(&paths::as_glob(root), &format!("**/*.{}", format.extension()))])
        };
        let is_environment = |path: &str| paths::folder(path) == paths::join(root, "environments");
        let is_request =
            |path: &str| !is_environment(path) && !among("collection folder opencollection", paths::stem(path));
        let hidden = if format == Format::Yaml {
            files(Format::Bru).into_iter().filter(|path| is_request(path)).collect()
        } else {
            Vec::new()
        };
        let mut collection = Self {
            root: root.into(),
            format,
            requests: Vec::new(),
            unreadable: Vec::new(),
            hidden,
            environments: Vec::new(),
            variables: Vec::new(),
        };
        let paths = files(format);
        for (path, text) in paths.iter().zip(repo::read(Tree::Head, &paths)) {
            let text = text.unwrap_or_default();
            if is_request(path) {
                match if format == Format::Bru { bru::parse(path, &text) } else { yaml::parse(path, &text) } {
                    Ok(request) => collection.requests.extend(request),
                    Err(reason) => collection.unreadable.push((path.clone(), reason)),
                }
                continue;
            }
            collection.variables.extend(if format == Format::Bru {
                bru::variables(&text)
            } else {
                yaml::variables(&text)
            });
            collection.environments.extend(is_environment(path).then(|| paths::stem(path).into()));
        }
        collection
    }

    /// The path segments that a request's base variable holds, in each environment.
    pub fn base_paths(&self, request: &Request) -> Vec<Vec<String>> {
        let values = self.variables.iter().filter(|(name, _)| Some(name.as_str()) == request.base_variable());
        let prefixes = values.filter_map(|(_, value)| Endpoint::requested("GET", value)).map(|base| base.segments);
        words::distinct(prefixes.chain([Vec::new()]))
    }

    /// The route as the request's base URL sees it, if the request is for that route.
    pub fn seen_by(&self, request: &Request, route: &Endpoint) -> Option<Endpoint> {
        let requested = request.endpoint()?;
        self.base_paths(request)
            .iter()
            .filter_map(|base| route.without_prefix(base))
            .find(|route| route.serves(&requested))
    }
}
