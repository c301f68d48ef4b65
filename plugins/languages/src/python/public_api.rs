//! What a Python package offers to its users.

use tidegate_language::files::RoleOf;
use tidegate_language::public_api::PublicApi;
use tidegate_text::paths;

use super::Python;

impl PublicApi for Python {
    fn entry_points(&self, folder: &str, _: RoleOf) -> Option<Vec<String>> {
        Some(vec![paths::join(folder, "__init__.py")])
    }
}
