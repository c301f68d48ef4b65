//! Whether users of the project can reach a symbol, as against its own other files.

use std::collections::HashMap;

use tidegate_analysis::modules::{DEFAULT, Modules, Origin};
use tidegate_analysis::roles;
use tidegate_language::public_api::PublicApi;
use tidegate_languages::{PUBLIC_APIS, for_path};
use tidegate_sdk::repo::Tree;
use tidegate_text::paths;

#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// A package's entry point exports it.
    Public,
    Internal,
    /// The project does not say what its interface is.
    Undeclared,
}

pub struct Interface {
    pub modules: Modules,
    /// What `PublicApi::entry_points` gave, by family and folder.
    entry_points: HashMap<(&'static str, String), Option<Vec<String>>>,
}

impl Interface {
    pub fn new() -> Self {
        Self { modules: Modules::new(Tree::Head), entry_points: HashMap::new() }
    }

    /// `name` is a top-level name of the file.
    pub fn reach(&mut self, path: &str, name: &str) -> Reach {
        if let Some(language) = for_path(PUBLIC_APIS, path) {
            let entry_points = self.entry_points_above(path, language);
            let origin = Origin::new(path, name);
            for entry_point in &entry_points {
                if [name, DEFAULT].iter().any(|export| self.modules.exported(entry_point, export).contains(&origin)) {
                    return Reach::Public;
                }
            }
            if language.entry_points_are_exhaustive() && !entry_points.is_empty() {
                return Reach::Internal;
            }
        }
        if roles::is_in_private_folder(path) { Reach::Internal } else { Reach::Undeclared }
    }

    fn entry_points_above(&mut self, path: &str, language: &dyn PublicApi) -> Vec<String> {
        let mut found = Vec::new();
        for folder in paths::ancestors(path) {
            let known = self.entry_points.entry((language.files().family, folder.into()));
            let Some(of_package) = known.or_insert_with(|| language.entry_points(folder, roles::role)) else {
                continue;
            };
            found.extend_from_slice(of_package);
            if language.entry_points_are_exhaustive() {
                break;
            }
        }
        found
    }
}
