//! What Rust needs before a shell line or a test runs.

use tidegate_language::commands::Commands;
use tidegate_language::installing::{InstallState, Installation, Installer, Installing};
use tidegate_language::project_files::nearest_from;
use tidegate_sdk::repo::{self, Tree};

use super::{CARGO_MANIFEST, Rust};

impl Commands for Rust {
    fn shell_code(&self) -> &'static str {
        include_str!("support/environment.sh")
    }
}

impl Installing for Rust {
    fn project_around(&self, dir: &str) -> Option<String> {
        nearest_from(Tree::Head, dir, &[CARGO_MANIFEST]).map(String::from)
    }

    fn installation(&self, _state: &mut InstallState, tree: Tree, dir: &str) -> Installation {
        let Some(dir) = nearest_from(tree, dir, &[CARGO_MANIFEST]) else { return Installation::default() };
        let decided_by = repo::files(tree, &["**/Cargo.{toml,lock}".into()]);
        let installer = Installer { dir: dir.into(), line: "tidegate_fetch_crates".into(), decided_by };
        Installation { installer: Some(installer), activation: None }
    }
}
