//! What Go needs before a shell line or a test runs.

use tidegate_language::commands::{Commands, LineInFolder};
use tidegate_language::installing::{InstallState, Installation, Installer, Installing};
use tidegate_language::project_files::{glob_in, nearest_from};
use tidegate_sdk::repo::{self, Matching, Tree};

use super::{Go, MODULE_FILE};

impl Commands for Go {
    fn shell_code(&self) -> &'static str {
        include_str!("support/environment.sh")
    }
}

impl Installing for Go {
    fn project_around(&self, dir: &str) -> Option<String> {
        nearest_from(Tree::Head, dir, &[MODULE_FILE]).map(String::from)
    }

    fn installation(&self, _state: &mut InstallState, tree: Tree, dir: &str) -> Installation {
        let Some(dir) = nearest_from(tree, dir, &[MODULE_FILE]) else { return Installation::default() };
        let decided_by = repo::files(tree, &["**/go.{mod,sum,work}".into()]);
        let installer = Installer { dir: dir.into(), line: "tidegate_fetch_go_modules".into(), decided_by };
        Installation { installer: Some(installer), activation: None }
    }

    fn builds(&self, tree: Tree, dir: &str) -> Vec<LineInFolder> {
        let matches = repo::search(tree, &["generate".into()], Matching::Exact, &[glob_in(dir, "**/*.go")]);
        let files: Vec<String> = matches.into_iter().map(|file| file.path).collect();
        if !repo::read(tree, &files).iter().flatten().any(|text| text.contains("//go:generate ")) {
            return Vec::new();
        }
        vec![LineInFolder { dir: dir.into(), line: "go generate ./...".into() }]
    }
}
