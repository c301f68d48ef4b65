//! Where in a pipeline's file a value was written, so that an error can point at it.

use std::ops::Range;
use std::sync::Arc;

use toml::Spanned;

use super::toml_file::TomlFile;
use crate::model::error::Error;

#[derive(Clone)]
pub struct Place {
    file: Arc<TomlFile>,
    span: Range<usize>,
}

#[derive(Clone)]
pub struct Placed<T> {
    pub value: T,
    pub place: Place,
}

impl Place {
    pub fn error(&self, message: &str, hint: &str) -> Error {
        self.file.error_at(self.span.clone(), message, hint)
    }

    /// Says that an error is about this place.
    pub fn locate(&self, error: Error) -> Error {
        let located = self.error(&error.message(), "");
        error.with_message(located)
    }

    pub fn is_in(&self, file: &Arc<TomlFile>) -> bool {
        Arc::ptr_eq(&self.file, file)
    }
}

impl<T> Placed<T> {
    pub fn new(written: Spanned<T>, file: &Arc<TomlFile>) -> Self {
        let place = Place { file: file.clone(), span: written.span() };
        Self { value: written.into_inner(), place }
    }
}
