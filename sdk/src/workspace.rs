//! Edits to the step's draft. Needs `grant.write`.

pub use crate::bindings::tidegate::step::workspace::*;

/// Writes one file.
pub fn write_text(path: &str, text: impl Into<String>) {
    write(&[Edit { path: path.into(), text: Some(text.into()) }]);
}
