//! Where Rust's tests go.

use tidegate_language::test_layout::TestLayout;

use super::Rust;

impl TestLayout for Rust {
    /// In a module of the file itself.
    fn fixed_test_path(&self, source: &str) -> Option<String> {
        Some(source.into())
    }
}
