//! Where Python's tests go.

use tidegate_language::test_layout::TestLayout;
use tidegate_text::paths;

use super::Python;

impl TestLayout for Python {
    /// pytest takes fixtures from each `conftest.py` above a test.
    fn implicit_imports(&self, test: &str) -> Vec<String> {
        paths::ancestors(test).map(|folder| paths::join(folder, "conftest.py")).collect()
    }
}
