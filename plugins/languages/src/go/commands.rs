//! What Go needs before a shell line or a test runs. It fetches its dependencies by itself.

use tidegate_language::commands::{Commands, LineInFolder};
use tidegate_language::installing::Installing;
use tidegate_language::project_files::glob_in;
use tidegate_sdk::repo::{self, Matching, Tree};

use super::Go;

impl Commands for Go {}

impl Installing for Go {
    fn builds(&self, tree: Tree, dir: &str) -> Vec<LineInFolder> {
        let matches = repo::search(tree, &["generate".into()], Matching::Exact, &[glob_in(dir, "**/*.go")]);
        let files: Vec<String> = matches.into_iter().map(|file| file.path).collect();
        if !repo::read(tree, &files).iter().flatten().any(|text| text.contains("//go:generate ")) {
            return Vec::new();
        }
        vec![LineInFolder { dir: dir.into(), line: "go generate ./...".into() }]
    }
}
