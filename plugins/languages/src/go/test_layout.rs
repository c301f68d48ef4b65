//! Where Go's tests go.

use tidegate_language::test_layout::TestLayout;
use tidegate_text::paths;

use super::Go;

impl TestLayout for Go {
    fn fixed_test_path(&self, source: &str) -> Option<String> {
        Some(paths::join(paths::folder(source), &format!("{}_test.go", paths::stem(source))))
    }
}
