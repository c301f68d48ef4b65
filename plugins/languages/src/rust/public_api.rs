//! What a crate offers to its users.

use tidegate_language::files::RoleOf;
use tidegate_language::public_api::PublicApi;
use tidegate_text::paths;

use super::Rust;

impl PublicApi for Rust {
    fn entry_points(&self, folder: &str, _: RoleOf) -> Option<Vec<String>> {
        Some(vec![paths::join(folder, "lib.rs")])
    }
}
