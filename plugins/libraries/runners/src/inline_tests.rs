//! Source files that hold their own tests.

use tidegate_sdk::syntax::FileOutline;

#[derive(Default)]
pub struct Split {
    /// The text without its test sections.
    pub code: String,
    /// The test sections alone.
    pub tests: String,
}

pub fn split(text: &str, outline: &FileOutline) -> Split {
    let mut split = Split::default();
    for (line, number) in text.split_inclusive('\n').zip(1..) {
        if outline.in_test_section(number) {
            split.tests += line;
        } else {
            split.code += line;
        }
    }
    split
}
